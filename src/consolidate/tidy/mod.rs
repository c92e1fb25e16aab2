//! The steps that need no judgement.

pub mod series;

use std::collections::BTreeSet;

use chrono::NaiveDate;
use foldhash::HashMap;

use super::step::Step;
use crate::config::Retention;
use crate::conversation::retention::{self, Expired};
use crate::document::{Document, Wording};
use crate::error::{ErrorKind, Result, Warning, WarningKind};
use crate::snapshot::ArchiveReason;
use crate::store::{history, layout};
use crate::text::visible::counted;
use crate::transaction::past::FROM_THE_HISTORY;
use crate::transaction::{OperationKind, Transaction};

type Tidy = fn(&mut Transaction<'_>, &str) -> Result<usize>;

/// Tidies the live file at `path`.
pub(super) fn topic(transaction: &mut Transaction<'_>, path: &str) -> Result<Vec<Step>> {
    // What has expired goes first, so that it cannot be the copy of a duplicate that stays.
    let tidies: [(&str, Tidy, &str, &str); 3] = [
        ("expired", archive_expired, "archived", "past their until date"),
        ("duplicates", drop_duplicates, "dropped", "that another repeats"),
        (
            "series",
            archive_logs,
            "archived",
            "of a log, over the soft cap; the newest three entries stay",
        ),
    ];
    let mut steps = Vec::new();
    for (op, tidy, verb, why) in tidies {
        match tidy(transaction, path) {
            Ok(0) => {}
            Ok(count) => steps.push(Step::new(
                op,
                layout::topic_of(path),
                format!("{verb} {} {why}", counted(count, "fact")),
            )),
            // One file that cannot be edited safely must not stop the others.
            Err(error) if error.kind() == ErrorKind::Damaged => {
                transaction
                    .snapshot
                    .warn(Warning::new(WarningKind::Damaged, format!("{error}; {}", error.hint())));
            }
            Err(error) => return Err(error),
        }
    }
    Ok(steps)
}

fn archive_expired(transaction: &mut Transaction<'_>, path: &str) -> Result<usize> {
    let today = transaction.snapshot.agent.clock().today();
    let document = transaction.open(path)?.document();
    let is_expired = |at: &usize| document.last_day(*at).is_some_and(|last| last < today);
    let expired = document.facts().map(|(at, _)| at).filter(is_expired).collect();
    transaction.move_to_archive(path, expired, ArchiveReason::Expired)
}

/// Returns each set of duplicates among the facts that `counts`, with their blocks in order.
pub(super) fn duplicate_sets(
    document: &Document,
    counts: impl Fn(usize) -> bool,
) -> Vec<Vec<(usize, &Wording)>> {
    let mut sets: HashMap<_, Vec<_>> = HashMap::default();
    // Two lists can have the same lead-in and be about different things, and a block id is a link's
    // end.
    for (at, fact) in
        document.facts().filter(|(at, _)| counts(*at) && !document.is_in_sequence(*at))
    {
        let wording = &fact.wording;
        let set = (document.gist(at), document.blocks()[at].lead_in, wording.done, &wording.asides);
        sets.entry(set).or_default().push((at, wording));
    }
    sets.into_values().filter(|set| set.len() > 1).collect()
}

/// Of each set of duplicates, keeps the pinned one, a person's first, else the one stated last. It takes the latest
/// date and the flags of them all, and holds for as long as any did.
fn drop_duplicates(transaction: &mut Transaction<'_>, path: &str) -> Result<usize> {
    let scanner = &transaction.snapshot.scanner;
    let open_file = transaction.open(path)?;
    let document = open_file.document();

    let (mut gone, mut renewed) = (BTreeSet::new(), Vec::new());
    // Dropping a suspect fact would destroy a value.
    for mut set in duplicate_sets(document, |at| {
        !open_file.is_suspect(scanner, at) && !open_file.is_tied(scanner, at)
    }) {
        set.sort_by_key(|(at, wording)| {
            (
                wording.stamp.pinned,
                !wording.stamp.is_pinned_by_model(),
                wording.stamp.date,
                std::cmp::Reverse(*at),
            )
        });
        let Some((at, survivor)) = set.pop() else { continue };
        let mut wording = survivor.clone();
        for (other, duplicate) in set {
            wording.stamp.date = wording.stamp.date.max(duplicate.stamp.date);
            wording.stamp.source = wording.stamp.source.or_else(|| duplicate.stamp.source.clone());
            let flags =
                duplicate.stamp.unknown.iter().filter(|flag| !wording.stamp.unknown.contains(flag));
            wording.stamp.unknown.extend(flags.cloned().collect::<Vec<_>>());
            wording.stamp.until =
                wording.stamp.until.zip(duplicate.stamp.until).map(|(a, b)| a.max(b));
            gone.insert(other);
        }
        // Whose pin it is does not pass from one to another.
        wording.stamp.take_pin_of(&survivor.stamp);
        renewed.extend((wording != *survivor).then_some((at, wording)));
    }
    if gone.is_empty() {
        return Ok(0);
    }
    renewed.sort_unstable_by_key(|(at, _)| *at);
    open_file.edit(|document| {
        // A new stamp adds no block, so the numbers hold.
        document.reword_all(&renewed).map_err(|(_, fault)| fault)?;
        document.remove(&gone)
    })?;
    Ok(gone.len())
}

fn archive_logs(transaction: &mut Transaction<'_>, path: &str) -> Result<usize> {
    let agent = transaction.snapshot.agent;
    let scanner = &transaction.snapshot.scanner;
    let open_file = transaction.open(path)?;
    if open_file
        .file_facts(scanner)
        .is_none_or(|file| file.info.bytes <= agent.settings.caps.topic.soft)
    {
        return Ok(0);
    }
    let older = series::older_entries(&open_file.path, open_file.document(), agent.clock().today());
    transaction.move_to_archive(path, older, ArchiveReason::Cap)
}

/// Destroys the history and the conversations that are older than the owner keeps them.
pub(super) fn retention(transaction: &mut Transaction<'_>) -> Result<Vec<Step>> {
    let agent = transaction.snapshot.agent;
    let cutoff = |days: Option<u32>| Some((days?, Retention::cutoff(days?, agent.clock().now())?));
    // What is taken, with the days and the conversations that it is of.
    let mut taken: Vec<(String, BTreeSet<NaiveDate>, Vec<String>)> = Vec::new();
    if let Some((days, cutoff)) = cutoff(agent.settings.retention.history)
        && history::earliest(&transaction.snapshot.view)?.is_some_and(|earliest| earliest < cutoff)
    {
        let mut times = Vec::new();
        transaction.rewrite_history(
            |entry| {
                // Otherwise each record of retention would leave another when its turn comes.
                let counts = entry.at < cutoff && !OperationKind::Retention.is_kind_of(entry);
                times.extend(counts.then(|| entry.at.date_naive()));
                entry.at >= cutoff
            },
            |_| true,
        )?;
        if !times.is_empty() {
            let operations = counted(times.len(), "operation");
            let what = format!("{operations} older than {days}{FROM_THE_HISTORY}");
            taken.push((what, times.into_iter().collect(), Vec::new()));
            // A cache may still hold an older version of a file.
            transaction.clears_caches = true;
        }
    }
    if let Some((days, cutoff)) = cutoff(agent.settings.retention.transcripts) {
        let Expired { turns, states, days: of, conversations } =
            retention::apply(transaction, cutoff)?;
        if turns + states > 0 {
            let (turns, states) = (counted(turns, "turn"), counted(states, "state"));
            taken.push((
                format!("{turns} and {states} older than {days} days"),
                of,
                Vec::from_iter(conversations),
            ));
        }
    }
    let mut steps = Vec::new();
    for (what, days, conversations) in taken {
        let mut reason = format!("retention takes {what}, for good");
        if let Some((first, last)) = days.first().zip(days.last()) {
            let span =
                if first == last { format!("{first}") } else { format!("{first} to {last}") };
            reason.push_str(&format!(" ({span})"));
            // A nightly run takes a day's worth, so this much may come from a slip in the settings.
            if (*last - *first).num_days() >= 7 {
                transaction.snapshot.warn(Warning::new(WarningKind::Retention, reason.clone()));
            }
        }
        steps.push(Step { conversations, ..Step::new("retention", None, reason) });
    }
    let reasons = steps.iter().map(|step| step.reason.replacen(" takes ", " took ", 1));
    transaction.retention = reasons.reduce(|first, second| format!("{first}; {second}"));
    Ok(steps)
}
