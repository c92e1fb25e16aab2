//! Fetch, merge and push, and again for as long as another machine pushes first.

mod fetch;
mod lineage;

use std::time::Duration;

use super::fetched::Fetched;
use super::position::{SyncPosition, UnconfirmedPush};
use super::pull::Pull;
use super::push::Outgoing;
use super::remote::Remote;
use super::repository::{PushFailure, RemoteBranch, Repository};
use super::{Difference, OnLoss, SyncOptions, Synced, has_remote, keeps_own_remote, message};
use crate::agent::Agent;
use crate::commands;
use crate::commands::purge::Consent;
use crate::error::{Error, ErrorKind, Outcome, Result, Warning, WarningKind};
use crate::snapshot;
use crate::snapshot::memo::{self, Coverage};
use crate::text::names;
use crate::transaction::{self, OperationKind};

const MOST_ROUNDS: u32 = 25;
/// How often to push again to a remote that has not moved, but whose branch was locked.
const MOST_STALLS: u32 = 3;
const MEMO: &str = "synced";

pub struct Round<'a> {
    pub agent: &'a Agent,
    pub remote: &'a Remote,
    pub repository: &'a Repository<'a>,
    pub has_conversations: bool,
    pub options: &'a SyncOptions,
    /// Whether a file that was left unread has changed meanwhile, so that none is from now on.
    reads_all: bool,
    /// What all rounds so far have done.
    outcome: Outcome<Synced>,
}

/// How a round ended, short of failing.
enum RoundEnd {
    Done,
    PushFailed(PushFailure),
}

pub fn run(
    agent: &Agent,
    options: &SyncOptions,
    remote: &Remote,
    repository: &Repository<'_>,
) -> Result<Outcome<Synced>> {
    let synced = Synced { remote: agent.redact(&remote.url), ..Synced::default() };
    let mut round = Round {
        agent,
        remote,
        repository,
        has_conversations: options.conversations || agent.settings.syncs_conversations,
        options,
        reads_all: false,
        outcome: Outcome::new(synced, Vec::new()),
    };
    let mut done = round.repeat();
    let is_gits = |error: &Error| matches!(error.kind(), ErrorKind::Io | ErrorKind::Remote);
    if done.as_ref().is_err_and(is_gits) && repository.is_in_doubt() {
        done = repository.clear().and_then(|()| round.repeat());
    }
    let mut outcome = round.outcome;
    match done {
        Err(error) if outcome.value.received.files.is_empty() => return Err(error),
        done => outcome.value.failure = done.err().map(|error| agent.without_secrets(error)),
    }
    Ok(outcome)
}

impl Round<'_> {
    fn repeat(&mut self) -> Result<()> {
        let (mut head, mut stalls) = (self.repository.head()?, 0);
        for round in 1..=MOST_ROUNDS {
            let RoundEnd::PushFailed(PushFailure { error, was_locked }) = self.once(&head)? else {
                return Ok(());
            };

            pause(round);
            let Ok(next) = self.repository.head() else {
                return Err(error);
            };
            // A push that lost a race finds the remote changed. Any other would only fail again.
            if next.tip == head.tip {
                stalls += 1;
                if stalls > MOST_STALLS || !was_locked {
                    return Err(error);
                }
            }
            head = next;
        }
        let message = format!("other machines pushed first {MOST_ROUNDS} times in a row");
        Err(Error::new(ErrorKind::Remote, message, "sync again; nothing is lost"))
    }

    fn once(&mut self, head: &RemoteBranch) -> Result<RoundEnd> {
        let synced = &mut self.outcome.value;
        (synced.branch, synced.commit) = (head.branch.clone(), head.tip.clone());
        let saved = SyncPosition::of(self.agent)?;
        if self.is_up_to_date(head, &saved) {
            return self.remember_remote().map(|()| RoundEnd::Done);
        }
        let mut mark = saved.clone();
        if self.has_conversations && mark.machine.is_empty() {
            mark.machine = names::short_id(getrandom::u64().unwrap_or(0));
        }
        let fetched = self.fetch(head, &mut mark)?;
        if let Some(tip) = &head.tip {
            mark = mark.moved_to(&self.remote.id(), tip, self.has_conversations);
        }
        let (has_conversations, on_loss) = (self.has_conversations, self.options.on_loss);
        let pull = Pull { fetched: &fetched, marks: [&saved, &mark], has_conversations, on_loss };
        self.take_purges(&pull)?;
        self.remember_remote()?;
        match self.pull(&pull).and_then(|()| self.push(head, &fetched, &mark)) {
            Err(_) if fetched.unchanged.is_outdated() => {
                self.reads_all = true;
                self.once(head)
            }
            ended => ended,
        }
    }

    fn coverage(&self) -> Coverage {
        if self.has_conversations { Coverage::WithTurns } else { Coverage::WithoutTurns }
    }

    /// Tells, with no file read and no more of git, that neither side changed since the last sync.
    fn is_up_to_date(&self, head: &RemoteBranch, mark: &SyncPosition) -> bool {
        let memo = || memo::memo::<SyncPosition>(self.agent, MEMO, self.coverage());
        head.tip.is_some()
            && (&mark.facts, &mark.remote) == (&head.tip, &self.remote.id())
            && (!self.has_conversations || mark.conversations == head.tip)
            && memo().is_some_and(|memo| memo == *mark)
    }

    fn remember_remote(&mut self) -> Result<()> {
        if self.options.remote.is_none() || keeps_own_remote(self.agent, self.options) {
            return Ok(());
        }
        if self.remote.has_credentials() {
            let message =
                "the credentials in the URL are not remembered; use a git credential helper";
            self.note([Warning::new(WarningKind::Credentials, message)]);
        }
        // A template stays one, so that its guard holds in later syncs too.
        let url = serde_json::Value::from(self.remote.setting.as_str()).to_string();
        self.agent.root.set_for(self.agent.writable_name()?, &[("remote", &url)])
    }

    fn pull(&mut self, pull: &Pull<'_>) -> Result<()> {
        let changed = transaction::run(self.agent, OperationKind::Sync, |transaction| {
            pull.carry_out(transaction)
        });
        if changed.as_ref().is_err_and(|error| error.kind() == ErrorKind::Secret) {
            // The fetch made a copy of it.
            self.repository.clear()?;
        }
        let Outcome { value: (received, clashes), operation, warnings, .. } = changed?.outcome;
        self.note(pull.fetched.warnings.iter().cloned().chain(warnings));
        self.outcome.operation = operation.or(self.outcome.operation.take());
        self.outcome.value.received.add(received);
        self.outcome.value.conflicts.extend(clashes);
        Ok(())
    }

    /// Carries out the purges of other machines, each of which stays out of the history as it would
    /// here.
    fn take_purges(&mut self, pull: &Pull<'_>) -> Result<()> {
        let fetched = pull.fetched;
        let own =
            snapshot::read(self.agent, |snapshot| fetched.unchanged.own_record(snapshot))?.value;
        if fetched.theirs.removals.purges_new_to(&own).is_empty() {
            return Ok(());
        }
        self.repository.tidy_later()?;
        // Memory that joins a remote for the first time was not there when the purge was ordered.
        let is_joining = pull.marks[0].facts.is_none() && !has_remote(self.agent);
        let consent = match self.options.on_loss {
            OnLoss::Stop if is_joining => Consent::Unasked,
            OnLoss::Keep if is_joining => Consent::Refused,
            _ => Consent::Given,
        };
        let Outcome { value: purged, warnings, .. } =
            commands::take_purges(self.agent, |transaction| pull.purges(transaction), consent)?;
        self.note(warnings.into_iter().filter(|warning| warning.kind != WarningKind::NoAgent));
        let files = Vec::from_iter(purged.files().cloned());
        if !files.is_empty() {
            let message = format!(
                "a purge on another machine has destroyed {} here too; no undo reverses that",
                purged.summary()
            );
            self.note([Warning::new(WarningKind::Destroyed, message)]);
            let gone = Difference {
                removed: purged.facts,
                turns_removed: purged.turns,
                files,
                ..Difference::default()
            };
            self.outcome.value.received.add(gone);
        }
        Ok(())
    }

    fn push(
        &mut self,
        head: &RemoteBranch,
        fetched: &Fetched,
        mark: &SyncPosition,
    ) -> Result<RoundEnd> {
        let (agent, repository, tip) = (self.agent, self.repository, head.tip.as_deref());
        let untold = mark.follows.as_ref().filter(|commit| !fetched.notes.follows.contains(commit));
        let follows = if tip.is_none() { mark.facts.as_ref() } else { untold }.map(String::as_str);
        let Outcome { value: outgoing, warnings, .. } = snapshot::read(agent, |snapshot| {
            Outgoing::read(snapshot, fetched, mark, self.coverage())
        })?;
        self.note(warnings);
        let mut mark = mark.clone();
        if !outgoing.changes.is_empty() || tip.and(follows).is_some() {
            let now = agent.clock().now();
            let message = message::compose(agent.writable_name()?, tip.is_none(), follows);
            let commit = repository.commit(tip, &outgoing.changes, &message, now)?;
            let has_conversations = self.has_conversations;
            let offering =
                mark.offering(UnconfirmedPush { commit: commit.clone(), has_conversations });
            offering.save_over(&mark, agent)?;
            if let Err(failure) = repository.push(&commit, &head.branch) {
                return Ok(RoundEnd::PushFailed(failure));
            }
            mark = offering.moved_to(&self.remote.id(), &commit, has_conversations);
            mark.follows = None;
            mark.save_over(&offering, agent)?;
            self.outcome.value.sent = outgoing.sent;
            self.outcome.value.commit = Some(commit);
        }
        if let Some(commit) = &self.outcome.value.commit {
            repository.tidy(commit)?;
        }
        // A sync that is skipped could not repeat a warning.
        if let Some(directory_state) =
            outgoing.directory_state.filter(|_| self.outcome.warnings.is_empty())
        {
            memo::keep_memo(agent, MEMO, &directory_state, &mark);
        }
        Ok(RoundEnd::Done)
    }

    fn note(&mut self, warnings: impl IntoIterator<Item = Warning>) {
        for warning in warnings {
            if !self.outcome.warnings.contains(&warning) {
                self.outcome.warnings.push(warning);
            }
        }
    }
}

/// Waits for a random while, so that machines that collided once do not again.
fn pause(round: u32) {
    let longest = 20 << round.min(6);
    std::thread::sleep(Duration::from_millis(getrandom::u64().unwrap_or(0) % longest));
}
