//! Adding imported turns and states to what an agent has.

use std::collections::BTreeMap;

use chrono::{DateTime, Utc};
use foldhash::HashMap;

use super::RecordOutcome;
use super::removed::{PURGED, REMOVED};
use crate::agent::Agent;
use crate::conversation::transcript::{self};
use crate::conversation::transfer::is_id;
use crate::conversation::{Conversation, PortableState, State, StoredState, Utterance, state};
use crate::error::Result;
use crate::guard::{self, Kind};
use crate::snapshot::StoredTurn;
use crate::snapshot::removals::{RemovalKey, Removals};
use crate::store::layout::TRANSCRIPT;
use crate::text::encoding::readable;
use crate::text::{json, lines, names};
use crate::transaction::Transaction;

/// A turn from elsewhere.
pub(crate) struct IncomingTurn {
    /// The caller's number for it.
    pub record: usize,
    pub conversation: String,
    pub role: String,
    pub text: String,
    pub at: DateTime<Utc>,
    /// The id that it had with mem before. Turns that have one may repeat each other.
    pub id: Option<String>,
    /// Tells it from others with the same words, if its time is only borrowed; otherwise zero.
    pub place: usize,
}

impl IncomingTurn {
    pub fn new(conversation: &str, role: &str, text: &str, at: DateTime<Utc>) -> Self {
        let [conversation, role, text] = [conversation, role, text].map(str::to_owned);
        Self { record: 0, conversation, role, text, at, id: None, place: 0 }
    }

    /// Redacts the turn, and returns the kind of what it held. Fails if `log` would refuse it.
    pub fn fit(&mut self, agent: &Agent) -> Result<Option<Kind>> {
        // A turn that was typed into a transcript need not have a role.
        let role = if self.role.trim().is_empty() { "unknown" } else { &self.role };
        let mut turn = Utterance::new(&self.conversation, role, &self.text);
        turn.at = Some(self.at);
        turn.check()?;
        self.role = self.role.trim().to_owned();
        self.id.take_if(|id| !is_id(agent, id));
        let kinds = [&mut self.role, &mut self.text].map(|part| {
            let findings = agent.guard.scan(part);
            *part = guard::redact(part, &findings);
            Some(findings.first()?.kind)
        });
        Ok(kinds.into_iter().flatten().next())
    }
}

/// Adds the turns that the transcripts lack and no purge rules out. With `is_real`, a key for
/// aliases may be made.
pub(crate) fn take_turns(
    transaction: &mut Transaction<'_>,
    turns: &[IncomingTurn],
    removals: &Removals,
    is_real: bool,
) -> Result<Vec<(usize, RecordOutcome)>> {
    let mut by_id: BTreeMap<&str, BTreeMap<_, Vec<&IncomingTurn>>> = BTreeMap::new();
    for turn in turns {
        let days = by_id.entry(&turn.conversation).or_default();
        days.entry(turn.at.date_naive()).or_default().push(turn);
    }
    // An id and its alias lead to one file, which must be changed once.
    let mut files: BTreeMap<String, (Conversation, Vec<&IncomingTurn>)> = BTreeMap::new();
    for (id, days) in by_id {
        let conversation = conversation_for(transaction, id, is_real)?;
        for (day, turns) in days {
            let path = format!("{}/{day}{TRANSCRIPT}", conversation.folder());
            files.entry(path).or_insert_with(|| (conversation.clone(), Vec::new())).1.extend(turns);
        }
    }
    let mut outcomes = Vec::new();
    for (path, (conversation, turns)) in files {
        take_day(transaction, (&path, &conversation), &turns, removals, &mut outcomes)?;
    }
    Ok(outcomes)
}

fn take_day(
    transaction: &mut Transaction<'_>,
    (path, conversation): (&str, &Conversation),
    turns: &[&IncomingTurn],
    removals: &Removals,
    outcomes: &mut Vec<(usize, RecordOutcome)>,
) -> Result<()> {
    let before = transaction.snapshot.view.read_text(path)?;
    let (mut held, mut latest) = (HashMap::<String, usize>::default(), None);
    // The words of the turns that were timed as they were logged, by a hook for example. The host's
    // own transcript has other times for them, so only their words tell that they are the same.
    let mut logged = HashMap::<u64, usize>::default();
    let converted = before.as_ref().and_then(|file| json::as_lines(&file.bytes()));
    let text = converted.as_ref().or(before.as_ref().map(|file| &file.text));
    for line in lines::split(text.map_or("", String::as_str)).map(readable) {
        if let Some(line) = StoredTurn::parse(line.as_bytes()) {
            latest = latest.max(line.at);
            let timed =
                line.at.map(|at| transcript::id_of(conversation, at, 0, &line.role, &line.text));
            if timed.is_some_and(|id| id != line.id) {
                *logged.entry(words_of(&line.role, &line.text)).or_default() += 1;
            }
            let id = match line.id.is_empty() {
                true => transcript::to_turn(line, transaction.snapshot, path).id,
                false => line.id.into_owned(),
            };
            *held.entry(id).or_default() += 1;
        }
    }
    let mut coming = Vec::new();
    for IncomingTurn { record, role, text, at, id, place, .. } in turns {
        let keeps_repeats = id.is_some();
        let id = (id.clone())
            .unwrap_or_else(|| transcript::id_of(conversation, *at, *place as u64, role, text));
        let count = held.entry(id.clone()).or_default();
        let twins = logged.get_mut(&words_of(role, text)).filter(|left| **left > 0);
        let is_logged = twins.filter(|_| !keeps_repeats).map(|left| *left -= 1).is_some();
        let is_repeat = *count > 0 || is_logged;
        *count = if keeps_repeats { count.saturating_sub(1) } else { 1 };
        if is_repeat {
            outcomes.push((*record, RecordOutcome::Duplicate("already in the transcript")));
            continue;
        }
        if is_purged(removals, conversation, [role, text], Some(*at)) {
            outcomes.push((*record, PURGED));
            continue;
        }
        let line = StoredTurn {
            id: (&id).into(),
            at: Some(*at),
            role: role.into(),
            text: text.into(),
            conversation: conversation.label.clone(),
            latest: latest.filter(|latest| latest > at),
        };
        let line = serde_json::to_string(&line).unwrap_or_default() + "\n";
        latest = latest.max(Some(*at));
        coming.push((id, line));
        outcomes.push((*record, RecordOutcome::Added(None)));
    }
    transaction.add_turns(path, before, coming)
}

/// Hosts join the parts of a message in their own ways, so spacing does not count.
pub(crate) fn words_of(role: &str, text: &str) -> u64 {
    names::hash_parts([role, &text.split_whitespace().collect::<String>()])
}

/// Sets a state, unless the conversation has one that may be newer.
pub(crate) fn take_state(
    transaction: &mut Transaction<'_>,
    state: &PortableState,
    removals: &Removals,
    is_real: bool,
) -> Result<RecordOutcome> {
    let conversation = conversation_for(transaction, &state.conversation, is_real)?;
    let (own, now) = (
        StoredState::of(transaction.snapshot, &conversation)?.state,
        transaction.snapshot.agent.clock().now(),
    );
    let open_file = transaction.open(&conversation.state_path())?;
    let cleared = removals.times(RemovalKey::of_state(&open_file.path));
    if own.text == state.text {
        return Ok(RecordOutcome::Duplicate("already the conversation's state"));
    } else if is_purged(removals, &conversation, [&state.text], state.updated) {
        return Ok(PURGED);
    } else if cleared.is_removed()
        && state.updated.is_none_or(|at| at.timestamp_millis() <= cleared.left())
    {
        return Ok(REMOVED);
    } else if open_file.is_changed() || (!own.text.is_empty() && own.updated >= state.updated) {
        return Ok(RecordOutcome::Skipped(
            "the conversation has a state that may be newer; that stays",
        ));
    }
    let new = State::new(state.text.clone(), None);
    open_file.set_text(state::render(&new, state.updated.unwrap_or(now), state.after.as_deref()));
    Ok(RecordOutcome::Added((!own.text.is_empty()).then_some("replaces an older state")))
}

fn conversation_for(
    transaction: &Transaction<'_>,
    id: &str,
    is_real: bool,
) -> Result<Conversation> {
    Conversation::locate(
        &transaction.snapshot.agent.guard,
        transaction.snapshot.view.folder(),
        id,
        is_real,
    )
}

/// Tells whether what was said in a conversation `at` some time falls under a purge since.
fn is_purged<const N: usize>(
    removals: &Removals,
    conversation: &Conversation,
    said: [&String; N],
    at: Option<DateTime<Utc>>,
) -> bool {
    let parts = said.into_iter().chain([&conversation.name]).chain(&conversation.label);
    let mut purges = parts.flat_map(|part| removals.purged_in(part));
    purges.any(|(_, time)| at.is_none_or(|at| at.timestamp_millis() <= time))
}
