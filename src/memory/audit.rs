//! The gate's own look for secrets: what a transaction adds, uncovers or destroys.
//!
//! Commands check their input first, for the sake of a precise message. This check is on the
//! files as they would be, so no command can get round it.

use std::collections::BTreeMap;

use super::{Transaction, input};
use crate::error::{Error, ErrorKind, Result, Warning};
use crate::guard::{self, Kind};
use crate::text::lines::{self, unstamped};

/// How often a suspect value is flagged, over all changed files.
struct Tally<'a> {
    kind: Kind,
    before: usize,
    after: usize,
    path: &'a str,
    /// The text in which it was last seen, and where.
    seen_at: (&'a str, usize),
}

impl Tally<'_> {
    fn place(&self) -> String {
        format!("{}:{}", self.path, lines::number_at(self.seen_at.0, self.seen_at.1))
    }
}

fn tallies<'a>(transaction: &'a Transaction<'_>) -> BTreeMap<&'a str, Tally<'a>> {
    let mut tallies = BTreeMap::new();
    for page in transaction.changed() {
        let old = page.before.as_ref().map_or("", |file| &file.text);
        let new = (page.document().source(), page.findings(&transaction.snapshot.screen));
        for ((text, findings), is_new) in [((old, &page.secrets_before[..]), false), (new, true)] {
            for found in findings {
                let (kind, seen_at) = (found.kind, (text, found.span.start));
                let tally = Tally { kind, before: 0, after: 0, path: &page.path, seen_at };
                let tally = tallies.entry(&text[found.span.clone()]).or_insert(tally);
                *if is_new { &mut tally.after } else { &mut tally.before } += 1;
            }
        }
    }
    tallies
}

/// Tells whether fewer occurrences of a value are flagged though no fewer are in the files.
fn is_uncovered(transaction: &Transaction<'_>, value: &str, tally: &Tally<'_>) -> bool {
    let (mut before, mut after) = (0, 0);
    for page in transaction.changed() {
        before += page.before.as_ref().map_or(0, |file| file.text.matches(value).count());
        after += page.document().source().matches(value).count();
    }
    after + tally.before > before + tally.after
}

/// Refuses a change that adds a suspect value, or takes one away from the words that give it away.
pub(super) fn refuse_secrets(transaction: &Transaction<'_>) -> Result<()> {
    if transaction.moves_only || transaction.destroys {
        return Ok(());
    }
    for (value, tally) in tallies(transaction) {
        if tally.after > tally.before {
            let place = format!("at {}, read with the headings above it", tally.place());
            return Err(input::refusal("result", tally.kind, &place));
        }
        if tally.after < tally.before && is_uncovered(transaction, value, &tally) {
            return Err(Error::new(
                ErrorKind::Secret,
                format!(
                    "{}: this would hide a suspected {} from the guard",
                    tally.place(),
                    tally.kind
                ),
                "destroy the value with `mem check --fix`, or list it under guard.allow",
            ));
        }
    }
    Ok(())
}

/// Says which suspect values the change destroys, and takes them out of the history, which holds
/// them if they were written before the guard knew them.
pub(super) fn account_for_destroyed(transaction: &mut Transaction<'_>) -> Result<()> {
    if transaction.destroys {
        return Ok(());
    }
    let mut is_any_destroyed = false;
    for (value, tally) in tallies(transaction) {
        if tally.after < tally.before && !is_uncovered(transaction, value, &tally) {
            is_any_destroyed = true;
            let message = format!(
                "{}: a suspected secret ({}) is destroyed; undo brings back only its redacted form",
                tally.place(),
                tally.kind
            );
            transaction.snapshot.warn(Warning::new("secret-destroyed", message));
        }
    }
    if !is_any_destroyed {
        return Ok(());
    }
    let mut redactions = Vec::new();
    for page in transaction.changed() {
        let raw = page.before.as_ref().map_or("", |file| &file.text);
        let redacted = guard::redact(raw, &page.secrets_before);
        let pairs = lines::split(raw)
            .zip(lines::split(&redacted))
            .filter(|(raw, redacted)| raw != redacted);
        redactions.extend(pairs.map(|(raw, redacted)| {
            // Earlier versions of the line have other comments, unless the value is in the comment.
            let part =
                if unstamped(raw) == unstamped(redacted) { str::trim_end } else { unstamped };
            (part(raw).to_owned(), part(redacted).to_owned())
        }));
    }
    transaction.rewrite_history(
        |entry| {
            for line in entry.patches.iter_mut().flat_map(|patch| patch.lines_mut()).flatten() {
                if let Some((raw, redacted)) = redactions
                    .iter()
                    .find(|(raw, _)| raw == unstamped(line) || raw == line.trim_end())
                {
                    *line = line.replacen(raw, redacted, 1);
                }
            }
            true
        },
        |_| true,
    )?;
    transaction.clears_caches = true;
    Ok(())
}
