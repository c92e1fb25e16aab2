//! Looking for edits that have not been followed up, without taking the write lock.

use std::cell::Cell;

use crate::agent::Agent;
use crate::commands::{self, TakenIn};
use crate::error::{Outcome, Result, Warning, WarningKind};
use crate::snapshot::{self, Snapshot};
use crate::store::base;
use crate::store::history::{Entry, History, probe};
use crate::text::names;
use crate::transaction::OperationKind;
use crate::transaction::hand_edits::{self, HandEdits};

/// How far in the history edits have been followed up; `None` before the first look.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct HistoryPosition(Option<u64>);

/// What one look found. mem's own writes leave nothing to find.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum PendingEdits {
    Nothing,
    /// A program has an edited file open for writing.
    Unfinished,
    Edits {
        /// Stays the same for as long as the edited files do.
        mark: u64,
        /// Whether a file is gone or empty, as it is for a moment when some editors save.
        is_doubtful: bool,
    },
}

/// Also returns a warning for each file whose edits cannot be recorded.
pub(crate) fn look_for_edits(
    agent: &Agent,
    position: &mut HistoryPosition,
) -> Result<(PendingEdits, Vec<Warning>)> {
    let looked = snapshot::read(agent, |snapshot| {
        let edits = HandEdits::find(snapshot)?;
        let mut entries = recorded(snapshot, *position, edits.history_length);
        entries.extend(edits.entry(snapshot));
        let patches = || entries.iter().flat_map(|entry| &entry.patches);
        let is_empty = |path: &str| {
            snapshot
                .view
                .folder()
                .and_then(|folder| folder.stat(path))
                .is_none_or(|stat| stat.size == 0)
        };
        let versions = patches().flat_map(|patch| {
            [&patch.path].into_iter().chain(patch.after.iter().map(|after| &after.hash))
        });
        let pending_edits = match () {
            () if !edits.unfinished.is_empty() => PendingEdits::Unfinished,
            () if entries.is_empty() => PendingEdits::Nothing,
            () => PendingEdits::Edits {
                mark: names::hash_parts(versions.map(String::as_str)),
                is_doubtful: patches().any(|patch| is_empty(&patch.path)),
            },
        };
        let is_new_to_mem = !edits.copies.is_empty() && base::seen(&snapshot.view)?.is_none();
        Ok((pending_edits, edits.history_length, is_new_to_mem, unrecordable(snapshot)?))
    });
    let (pending_edits, length, is_new_to_mem, warnings) = looked?.value;
    if is_new_to_mem {
        // Edits are told by the base, so there has to be one.
        commands::record_hand_edits(agent)?;
    }
    if pending_edits == PendingEdits::Nothing || position.0.is_none() {
        position.0 = Some(length);
    }
    Ok((pending_edits, warnings))
}

/// Takes in the hand edits that are not recorded yet, and those that other commands have
/// recorded since the position, which is moved on.
pub(crate) fn follow_up_since(
    agent: &Agent,
    position: &mut HistoryPosition,
) -> Result<Outcome<TakenIn>> {
    let reached = Cell::new(*position);
    let outcome = commands::follow_up(agent, |transaction| {
        let snapshot = transaction.snapshot;
        let (length, _) = probe(&snapshot.view)?;
        let own = transaction.hand_edit.as_ref().map_or(0, |entry| entry.line().len());
        reached.set(HistoryPosition(Some(length + own as u64)));
        Ok(recorded(snapshot, *position, length))
    })?;
    *position = reached.get();
    Ok(outcome)
}

fn unrecordable(snapshot: &Snapshot<'_>) -> Result<Vec<Warning>> {
    let live = snapshot.live()?;
    let misnamed = live.files.iter().filter_map(|file| {
        let kind = file.info.secret_in_name?;
        Some(Warning::new(
            WarningKind::Secret,
            format!("{}: its name looks like a secret ({kind}); rename the file", file.info.path),
        ))
    });
    let damaged = live.skipped.iter().map(|(_, error)| {
        Warning::new(
            WarningKind::Damaged,
            snapshot.agent.redact(&format!("{error}; {}", error.hint())),
        )
    });
    Ok(misnamed.chain(damaged).collect())
}

/// Returns the hand edits in the history between the position and `end`, and warns of what they took.
fn recorded(snapshot: &Snapshot<'_>, position: HistoryPosition, end: u64) -> Vec<Entry> {
    let mut at = position.0.unwrap_or(end);
    let mut edits = Vec::new();
    for entry in History::between(&snapshot.view, at..end) {
        let length = entry.line().len() as u64;
        if OperationKind::HandEdit.is_kind_of(&entry) {
            hand_edits::warn_of_losses(snapshot, &entry, at);
            edits.push(entry);
        }
        at += length;
    }
    edits
}
