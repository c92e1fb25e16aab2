//! Destroying every fact, turn and record that holds a phrase.
//!
//! A fact or turn goes whole. So does a topic, section or conversation that is named with the phrase,
//! since all in it is about that.

mod named;
mod near;
mod order;
mod report;
pub mod scrub;
mod sweep;

pub(crate) use self::order::purge_files;
use self::order::{PhraseFinder, PurgeOrder};
pub use self::report::{Doomed, NearMatch, Purged, PurgedAgent, PurgedTenant};
use self::sweep::{Purge, purge_in};
use crate::agent::Agent;
use crate::error::{Error, ErrorKind, Outcome, Result, Warning, WarningKind};
use crate::snapshot::removals::{EventKind, RemovalKey, Removals};
use crate::store::{OWN_FOLDER, Root, TokenScope, layout};
use crate::text::phrase::Phrase;
use crate::text::visible::some_of;
use crate::transaction::{self, OperationKind, Transaction};

const OUT_OF_REACH: &str = "purge cannot reach remotes, backups, copies that editors keep, other agents, or what a model was already sent";
const STILL_ON_THE_REMOTE: &str = "the git remote still holds all that was pushed: the next `mem sync` \
    takes it out of its files. To clear the \
    remote's history too, replace the remote repository with an empty one, and sync again";
const SENT: &str = "Each other machine carries this purge out when it syncs";
const NOT_SENT: &str = "These words look like a secret, so not even their hash is sent; run the same \
    purge on each other machine that may hold them";

/// What the owner of this machine has said to the purges of others.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Consent {
    Given,
    Refused,
    Unasked,
}

pub(crate) fn purge(agent: &Agent, texts: &[&str], dry_run: bool) -> Result<Outcome<Purged>> {
    let phrases = phrases(texts)?;
    let edit = |transaction: &mut Transaction<'_>| {
        let mut result = Purged::default();
        for (text, phrase) in texts.iter().zip(&phrases) {
            let order = PurgeOrder::given(phrase.clone(), agent.clock().now());
            result = purge_now(transaction, text, &order, result)?;
        }
        result.near.retain(|it| !phrases.iter().any(|phrase| phrase.is_in(&it.words)));
        result.near.extend(near::find(transaction, texts)?);
        warn_of_what_stays(transaction, &phrases, &result.near);
        result.items.sort_by(|a, b| {
            (a.path.starts_with(OWN_FOLDER), &a.path)
                .cmp(&(b.path.starts_with(OWN_FOLDER), &b.path))
        });
        result.items.retain(|_| dry_run);
        Ok(result)
    };
    if dry_run {
        return Ok(transaction::rehearse(agent, OperationKind::Purge, edit)?.outcome);
    }
    let mut outcome = transaction::run(agent, OperationKind::Purge, edit)?.outcome;
    // Git's objects cannot be searched, so all go. A sync may be waiting for the agent's lock,
    // so this comes after that is given up.
    let git_data = agent.root.git_data(agent.writable_name()?);
    if let Err(error) = git_data.clear() {
        let message = format!("the local git data may hold it still: {error}; {}", error.hint());
        outcome.warnings.push(Warning::new(WarningKind::Unreached, agent.redact(&message)));
        outcome.value.unreached.push(agent.redact(&git_data.path().to_string_lossy()));
    }
    Ok(outcome)
}

/// `sign` names whoever orders the purge.
pub(crate) fn purge_tenant(
    root: &Root,
    tenant: &str,
    texts: &[&str],
    sign: impl Fn(Agent) -> Agent,
    dry_run: bool,
) -> Result<Outcome<PurgedTenant>> {
    phrases(texts)?;
    let Outcome { value: names, mut warnings, .. } = root.agents_in(tenant)?;
    let mut agents = Vec::new();
    for name in names {
        let agent = root.redact(&name.to_string());
        let (purged, error) =
            match Agent::open(root, &name).and_then(|it| purge(&sign(it), texts, dry_run)) {
                Ok(outcome) => {
                    let own = outcome.warnings.iter().filter(|it| {
                        ![WarningKind::OutOfReach, WarningKind::SoftCap].contains(&it.kind)
                    });
                    warnings.extend(own.map(|it| Warning::new(it.kind, format!("{agent}: {it}"))));
                    (outcome.value, None)
                }
                Err(error) => (Purged::default(), Some(error.map_text(|text| root.redact(text)))),
            };
        agents.push(PurgedAgent { agent, purged, error });
    }
    warnings.push(Warning::new(
        WarningKind::OutOfReach,
        OUT_OF_REACH.replace("other agents", "other tenants"),
    ));
    let removed = agents.iter().map(|it| it.purged.removed).sum();
    Ok(Outcome::new(PurgedTenant { removed, agents }, warnings))
}

fn warn_of_what_stays(transaction: &Transaction<'_>, phrases: &[Phrase], near: &[NearMatch]) {
    let snapshot = transaction.snapshot;
    if !near.is_empty() {
        let words = some_of(&Vec::from_iter(near.iter().map(|it| &it.words)), 5);
        let message =
            format!("near matches stay: {words}; add --also WORDS for each that should go too");
        snapshot.warn(Warning::new(WarningKind::NearMatch, message));
    }
    for token in snapshot.agent.root.tokens().unwrap_or_default() {
        let is_own = snapshot.agent.name().is_some_and(|name| match &token.scope {
            TokenScope::Agent(own) => *own == name.to_string(),
            TokenScope::Tenant(own) => own == name.tenant(),
        });
        if is_own && token.name.iter().any(|name| phrases.iter().any(|it| it.is_in(name))) {
            let message = format!(
                "the name of the token {0} holds the text, and stays; `mem token revoke {0}` deletes it",
                token.id
            );
            snapshot.warn(Warning::new(WarningKind::Unreached, message));
        }
    }
    if snapshot.agent.name().is_some_and(|name| phrases.iter().any(|it| it.is_in(name.agent()))) {
        let message = "the agent's own name holds the text, and stays; `mem agents remove` deletes the whole agent";
        snapshot.warn(Warning::new(WarningKind::Unreached, message));
    }
}

/// Carries out the purges that were ordered on other machines and are new here. `record_of`
/// gives those purges, and the record by which to tell what was stated since.
pub(crate) fn take_purges(
    agent: &Agent,
    record_of: impl Fn(&Transaction<'_>) -> Result<(Removals, Removals)>,
    consent: Consent,
) -> Result<Outcome<Purged>> {
    let changed = transaction::run(agent, OperationKind::RemotePurge, |transaction| {
        let (purges, record) = record_of(transaction)?;
        let (view, mut finder) = (&transaction.snapshot.view, PhraseFinder::of(&purges));
        let listed = [view.list("", "", &|_| true)?, view.list(OWN_FOLDER, "", &|_| true)?];
        let paths = listed.iter().flat_map(|listing| &listing.files).map(|file| &file.path);
        for path in
            paths.filter(|path| layout::stem(path).is_some() || path.ends_with(layout::TRANSCRIPT))
        {
            view.read_text(path).ok().flatten().inspect(|file| finder.look_in(path, file));
        }
        let mut result = Purged::default();
        let orders = finder.orders(&record, agent.clock().now());
        for (words, order) in orders.filter(|_| consent != Consent::Refused) {
            result = purge_in(transaction, &words, &order, result)?.result;
        }
        if consent == Consent::Unasked && result.files().next().is_some() {
            return Err(Error::new(
                ErrorKind::Unconfirmed,
                format!("the remote's memory had a purge that would destroy {}", result.summary()),
                "nothing was changed; sync with --yes to destroy that here too, or with --keep to keep it and send it",
            ));
        }
        if result.removed > 0 {
            transaction.reason.push_str(", as a purge on another machine ordered");
        }
        let mut own = Removals::clone(&*transaction.removals()?);
        own.join(&purges);
        transaction.set_removals(&own);
        Ok(result)
    })?;
    Ok(changed.outcome)
}

fn phrases(texts: &[&str]) -> Result<Vec<Phrase>> {
    let phrases = texts.iter().map(|text| Phrase::new(text)).collect::<Option<Vec<_>>>();
    phrases.filter(|all| !all.is_empty()).ok_or_else(|| {
        Error::usage(
            "the text to purge is empty or too long",
            "give a name, a value or a few words",
        )
    })
}

/// Carries out a purge that is ordered here, and records it for imports and other machines.
fn purge_now(
    transaction: &mut Transaction<'_>,
    text: &str,
    order: &PurgeOrder<'_>,
    result: Purged,
) -> Result<Purged> {
    let snapshot = transaction.snapshot;
    let Purge { result, aliases, is_in_a_turn, .. } = purge_in(transaction, text, order, result)?;
    // A guess can be tried against a hash, so a secret leaves none. It never travelled either.
    let is_secret = !snapshot.agent.guard.scan(text).is_empty()
        || transaction.changed().any(|open_file| {
            let before = open_file.before.as_ref().map_or("", |file| &file.text);
            let mut values =
                open_file.secrets_before.iter().map(|found| &before[found.span.clone()]);
            values.any(|value| order.phrase.is_in(value) || text.contains(value))
        });
    let travels = is_in_a_turn || !is_secret;
    if result.removed > 0 || snapshot.is_synced() {
        let words = aliases.iter().map(String::as_str).chain(travels.then_some(text));
        transaction
            .events
            .extend(words.map(|words| (EventKind::Purged, RemovalKey::of_phrase(words))));
    }
    snapshot.warn(Warning::new(WarningKind::OutOfReach, OUT_OF_REACH));
    if snapshot.is_synced() {
        let others = if travels { SENT } else { NOT_SENT };
        snapshot.warn_verbatim(Warning::new(
            WarningKind::Remote,
            format!("{STILL_ON_THE_REMOTE}. {others}"),
        ));
    }
    Ok(result)
}
