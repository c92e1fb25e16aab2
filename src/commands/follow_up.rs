//! Taking in what was edited outside mem without waiting for the next write: it is recorded, the
//! index is repaired, the caps are applied, and secrets are reported.

use std::collections::BTreeMap;

use foldhash::HashSet;
use serde::Serialize;

use crate::agent::Agent;
use crate::error::{Outcome, Result, Warning, WarningKind};
use crate::snapshot::Snapshot;
use crate::store::history::Entry;
use crate::store::{Patch, layout};
use crate::text::lines;
use crate::transaction::{self, OperationKind, Transaction};

/// What was taken in.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct TakenIn {
    /// The files that were edited, created or deleted outside mem.
    pub edited: Vec<String>,
    /// The ids under which those edits are in the history.
    pub edits: Vec<String>,
    /// The archive files that a hard cap made.
    pub archived: Vec<String>,
}

/// Records hand edits, and changes no memory file.
pub(crate) fn record_hand_edits(agent: &Agent) -> Result<()> {
    transaction::run(agent, OperationKind::RecordEdits, |_| Ok(())).map(drop)
}

/// Takes in what a host's own tool has just done to the file at `path`. It is recorded under
/// this handle's actor, unless a person's edits are mixed up with it.
pub(crate) fn follow_up_host_edit(agent: &Agent, path: &str) -> Result<Outcome<TakenIn>> {
    follow_up(agent, |transaction| {
        let is_hosts = |entry: &&mut Entry| entry.patches.iter().all(|patch| patch.path == path);
        if let Some(entry) = transaction.hand_edit.as_mut().filter(is_hosts) {
            (entry.kind, entry.actor) =
                (OperationKind::HostEdit.name().to_owned(), agent.actor.clone());
        }
        Ok(Vec::new())
    })
}

/// Takes in the edits that `recorded` finds in the history, and those not yet there.
pub(crate) fn follow_up(
    agent: &Agent,
    recorded: impl Fn(&mut Transaction<'_>) -> Result<Vec<Entry>>,
) -> Result<Outcome<TakenIn>> {
    let changed = transaction::run(agent, OperationKind::FollowUp, |transaction| {
        let mut edits = recorded(transaction)?;
        edits.extend(transaction.hand_edit.clone());
        let mut by_file: BTreeMap<&str, Vec<&Patch>> = BTreeMap::new();
        for patch in edits.iter().flat_map(|entry| &entry.patches) {
            by_file.entry(&patch.path).or_default().push(patch);
        }
        for (path, patches) in &by_file {
            warn_of_secrets(transaction.snapshot, path);
            note_growth(transaction, path, patches)?;
        }
        // The index keeps a link to a missing file only if that never existed.
        for patch in by_file.values().flatten().filter(|patch| patch.after.is_none()) {
            transaction.old_descriptions.entry(patch.path.clone()).or_default();
        }
        transaction.reason = "followed up on an edit".to_owned();
        Ok(TakenIn {
            edited: by_file
                .keys()
                .map(|path| transaction.snapshot.scanner.redact_path(path))
                .collect(),
            edits: edits.iter().map(|entry| entry.id.clone()).collect(),
            archived: Vec::new(),
        })
    })?;
    let archived = changed.archived.iter().map(|file| file.info.path.clone()).collect();
    Ok(changed.outcome.map(|taken| TakenIn { archived, ..taken }))
}

fn warn_of_secrets(snapshot: &Snapshot<'_>, path: &str) {
    let file_set = if layout::is_archived(path) { Ok(snapshot.archive()) } else { snapshot.live() };
    let secrets =
        file_set.ok().and_then(|file_set| file_set.get(path)).map(|file| &file.info.secrets);
    for (line, kind) in secrets.into_iter().flatten() {
        let message = format!(
            "{path}:{line}: this looks like a secret ({kind}); it is redacted in every answer, and `mem check` shows it in its place"
        );
        snapshot.warn_verbatim(Warning::new(WarningKind::Secret, message));
    }
}

/// Has the caps apply to a file that the edits made larger, and move what was just typed last.
fn note_growth(transaction: &mut Transaction<'_>, path: &str, patches: &[&Patch]) -> Result<()> {
    let hunks = || patches.iter().flat_map(|patch| &patch.hunks);
    let added: Vec<&str> = hunks().flat_map(|hunk| &hunk.added).map(String::as_str).collect();
    let removed: usize = hunks().flat_map(|hunk| &hunk.removed).map(String::len).sum();
    let has_grown = added.iter().map(|line| line.len()).sum::<usize>() > removed;
    let Some(file) = transaction.snapshot.live()?.get(path).filter(|_| has_grown) else {
        return Ok(());
    };
    transaction.grown.insert(path.to_owned());
    let added: HashSet<&str> = added.into_iter().collect();
    let source = transaction.open(path)?.document().source().to_owned();
    let lines: Vec<&str> = lines::split(&source).collect();
    let is_typed = |line: usize| lines.get(line - 1).is_some_and(|line| added.contains(line));
    file.rows()
        .filter(|row| is_typed(row.line))
        .for_each(|row| transaction.mark_fresh(row.identity));
    Ok(())
}
