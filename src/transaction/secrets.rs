//! The last check for secrets: what a transaction adds, uncovers or destroys.
//!
//! Commands check their input first, for the sake of a precise message. This check is on the
//! files as they would be, so no command can get round it.

use std::collections::BTreeMap;

use super::Transaction;
use super::policy::SecretRule;
use crate::agent::input;
use crate::error::{Error, ErrorKind, Result, Warning, WarningKind};
use crate::guard::{self, Kind};
use crate::text::encoding::readable;
use crate::text::lines::{self, unstamped};
use crate::text::visible::{counted, excerpt};

/// How many values a refusal shows, and about how many characters on either side of each.
const SHOWN: usize = 10;
const AROUND: usize = 50;

/// How often a suspect value is flagged, over all changed files.
struct SecretCount<'a> {
    kind: Kind,
    before: usize,
    after: usize,
    path: &'a str,
    /// The text in which it was last seen, and where.
    seen_at: (&'a str, usize),
}

impl SecretCount<'_> {
    fn place(&self) -> String {
        format!("{}:{}", self.path, lines::number_at(self.seen_at.0, self.seen_at.1))
    }
}

fn tallies<'a>(transaction: &'a Transaction<'_>) -> BTreeMap<&'a str, SecretCount<'a>> {
    let mut tallies = BTreeMap::new();
    for open_file in transaction.changed() {
        let old = open_file.before.as_ref().map_or("", |file| &file.text);
        let new =
            (open_file.document().source(), open_file.findings(&transaction.snapshot.scanner));
        for ((text, findings), is_new) in
            [((old, &open_file.secrets_before[..]), false), (new, true)]
        {
            for found in findings {
                let (kind, seen_at) = (found.kind, (text, found.span.start));
                let tally =
                    SecretCount { kind, before: 0, after: 0, path: &open_file.path, seen_at };
                let tally = tallies.entry(&text[found.span.clone()]).or_insert(tally);
                *if is_new { &mut tally.after } else { &mut tally.before } += 1;
            }
        }
    }
    tallies
}

/// Returns how often a value is in the changed files before and afterwards, flagged or not.
fn occurrences(transaction: &Transaction<'_>, value: &str) -> (usize, usize) {
    let (mut before, mut after) = (0, 0);
    for open_file in transaction.changed() {
        before += open_file.before.as_ref().map_or(0, |file| file.text.matches(value).count());
        after += open_file.document().source().matches(value).count();
    }
    (before, after)
}

/// Tells whether fewer occurrences of a value are flagged though no fewer are in the files.
fn is_uncovered(transaction: &Transaction<'_>, value: &str, tally: &SecretCount<'_>) -> bool {
    let (before, after) = occurrences(transaction, value);
    after + tally.before > before + tally.after
}

/// Refuses a change that adds a suspect value, or takes one away from the words that give it away.
pub(crate) fn refuse_secrets(transaction: &Transaction<'_>, rule: SecretRule) -> Result<()> {
    // A purge must not be held up, and `cover_after_purge` sees to what it uncovers.
    if transaction.policy.erases() {
        return Ok(());
    }
    let is_copied = |value: &str| {
        let (before, after) = occurrences(transaction, value);
        after > before
    };
    for (value, tally) in tallies(transaction) {
        if tally.after > tally.before && (rule != SecretRule::MayMove || is_copied(value)) {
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
                "destroy the value with `mem check --fix --yes`, or accept it as `mem check` says",
            ));
        }
    }
    Ok(())
}

/// Refuses to destroy suspect values unless the owner has ordered that. Otherwise says which go, and
/// takes them out of the history, which holds them if they were written before the guard knew them.
pub(crate) fn account_for_destroyed(transaction: &mut Transaction<'_>) -> Result<()> {
    if transaction.policy.erases() {
        return Ok(());
    }
    let mut destroyed: Vec<_> = tallies(transaction).into_values().collect();
    destroyed.retain(|tally| tally.after < tally.before);
    destroyed.sort_by_key(|tally| (tally.path, tally.seen_at.1));
    if destroyed.is_empty() {
        return Ok(());
    }
    if transaction.policy.secrets != SecretRule::MayDestroy
        && !transaction.snapshot.agent.destroys_secrets
    {
        return Err(unconfirmed(transaction, &destroyed));
    }
    for tally in destroyed {
        let message = format!(
            "{}: a suspected secret ({}) is destroyed; undo brings back only its redacted form",
            tally.place(),
            tally.kind
        );
        transaction.snapshot.warn_verbatim(Warning::new(WarningKind::SecretDestroyed, message));
    }
    let redactions = Redactions::of(transaction);
    transaction.rewrite_history(
        |entry| {
            let runs = entry.patches.iter_mut().flat_map(|patch| patch.lines_mut());
            runs.flatten().for_each(|line| *line = redactions.apply(line));
            true
        },
        |_| true,
    )?;
    transaction.clears_caches = true;
    Ok(())
}

fn unconfirmed(transaction: &Transaction<'_>, destroyed: &[SecretCount<'_>]) -> Error {
    let shown =
        destroyed.iter().take(SHOWN).map(|SecretCount { path, seen_at: (text, at), .. }| {
            let (line, text) =
                (lines::number_at(text, *at), transaction.snapshot.scanner.redact_file(path, text));
            format!(
                "{path}:{line} {}",
                words_around(lines::split(&text).nth(line - 1).unwrap_or_default())
            )
        });
    Error::new(
        ErrorKind::Unconfirmed,
        format!(
            "this would destroy {} for good, which the guard suspects, at {}",
            counted(destroyed.len(), "value"),
            shown.collect::<Vec<_>>().join(", ")
        ),
        "nothing was changed; only the owner can order that, on the command line or in the dashboard",
    )
}

/// Quotes the words around the first mark in a redacted line, so that a person can judge the value.
pub(crate) fn words_around(line: &str) -> String {
    let line = readable(unstamped(line)).replace('`', "'");
    let mark = line.find(guard::REDACTION).unwrap_or(0);
    let start = line[..mark].char_indices().nth_back(AROUND).map_or(0, |(at, _)| at);
    let cut = if start > 0 { "…" } else { "" };
    format!("`{cut}{}`", excerpt(line[start..].trim_start_matches("- "), 3 * AROUND))
}

/// Destroys the suspect values that a purge has left without the words that gave them away. The
/// purge must not be held up, and they must not be served.
pub(crate) fn cover_after_purge(transaction: &mut Transaction<'_>) {
    if !transaction.policy.erases() {
        return;
    }
    let is_bare = |(value, tally): &(&str, SecretCount<'_>)| {
        tally.after < tally.before && is_uncovered(transaction, value, tally)
    };
    let values: Vec<String> = tallies(transaction)
        .into_iter()
        .filter(is_bare)
        .map(|(value, _)| value.to_owned())
        .collect();
    if values.is_empty() {
        return;
    }
    let mut redactions = Redactions::of(transaction);
    redactions.0.retain(|(raw, _)| {
        values.iter().any(|value| raw.contains(value) || value.contains(raw.trim()))
    });
    for open_file in transaction
        .open_files
        .values_mut()
        .filter(|open_file| open_file.is_changed() && open_file.exists())
    {
        open_file.set_text(
            lines::split(open_file.document().source())
                .map(|line| redactions.apply(line))
                .collect(),
        );
    }
    let message = "the purged words were all that marked a value near them as a secret, so that is destroyed too";
    transaction.snapshot.warn(Warning::new(WarningKind::SecretDestroyed, message));
}

/// The suspect lines that the changed files had, each as it was and redacted.
struct Redactions(Vec<(String, String)>);

impl Redactions {
    fn of(transaction: &Transaction<'_>) -> Self {
        let mut redactions = Vec::new();
        for open_file in transaction.changed() {
            let raw = open_file.before.as_ref().map_or("", |file| &file.text);
            let redacted = guard::redact(raw, &open_file.secrets_before);
            for (raw, redacted) in lines::split(raw)
                .zip(lines::split(&redacted))
                .filter(|(raw, redacted)| raw != redacted)
            {
                // Other versions of the line have other comments, unless the value is in the comment.
                let part =
                    if unstamped(raw) == unstamped(redacted) { str::trim_end } else { unstamped };
                redactions.push((part(raw).to_owned(), part(redacted).to_owned()));
            }
        }
        Self(redactions)
    }

    /// Returns a line redacted if it is one of these, and otherwise as it is.
    fn apply(&self, line: &str) -> String {
        let known = self.0.iter().find(|(raw, _)| raw == unstamped(line) || raw == line.trim_end());
        known.map_or_else(|| line.to_owned(), |(raw, redacted)| line.replacen(raw, redacted, 1))
    }
}
