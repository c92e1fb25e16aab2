//! The one way in which memory changes: lock, re-read, edit, guard, apply caps, refresh the index,
//! record, commit.

use std::rc::Rc;

use super::hand_edits::HandEdits;
use super::policy::{HistoryRule, IndexRule, OperationKind, SecretRule};
use super::review::{self, Rules};
use super::turn_edits::TurnEdit;
use super::{Transaction, caps, events, history, index, keeps_changing, limits, secrets};
use crate::agent::Agent;
use crate::error::{Outcome, Result};
use crate::snapshot::file_set::cache;
use crate::snapshot::removals::{Event, REMOVALS};
use crate::snapshot::{self, FileFacts, FileSet, LIVE_CACHE, Snapshot};
use crate::store::history::{NOTHING, PATH};
use crate::store::{
    Commit, Committed, Folder, MOST_ATTEMPTS, TextFile, View, base, finish_pending, layout,
    let_editor_finish,
};

/// What a transaction did, or in a rehearsal would do.
pub(crate) struct Changed<T> {
    pub outcome: Outcome<T>,
    /// The live files afterwards.
    pub live: FileSet,
    /// The archive files that it made.
    pub archived: Vec<Rc<FileFacts>>,
    /// Each changed file before and after, redacted.
    pub versions: Vec<(String, Option<TextFile>, Option<TextFile>)>,
}

/// Makes a change, whole or not at all. `edit` may run more than once, each time on the files
/// as they are then.
pub(crate) fn run<T>(
    agent: &Agent,
    kind: OperationKind,
    edit: impl Fn(&mut Transaction<'_>) -> Result<T>,
) -> Result<Changed<T>> {
    let rules = Rules::of(agent, kind);
    let change = || {
        agent.writable_name()?;
        let folder = match agent.folder()? {
            Some(folder) => folder,
            // A change that is refused, or changes nothing, must not create the agent.
            None if !would_create(agent, kind, &edit)? => return rehearse(agent, kind, &edit),
            None => agent.create_folder()?,
        };
        let _lock = agent.lock(&folder)?;
        for attempt in 0..MOST_ATTEMPTS {
            let_editor_finish(attempt);
            finish_pending(&folder)?;
            if let Some(changed) = try_once(agent, &folder, (kind, &rules), &edit)? {
                return Ok(changed);
            }
        }
        Err(keeps_changing("a file of this agent"))
    };
    change().map_err(|error| agent.without_secrets(error))
}

/// Works out what a change would do, and does nothing.
pub(crate) fn rehearse<T>(
    agent: &Agent,
    kind: OperationKind,
    edit: impl Fn(&mut Transaction<'_>) -> Result<T>,
) -> Result<Changed<T>> {
    let Outcome { value: mut changed, warnings, .. } = snapshot::read(agent, |snapshot| {
        let mut transaction = Transaction::new(snapshot, kind);
        let value = prepare(&mut transaction, &Rules::default(), &edit)?;
        summarise(&transaction, value)
    })?;
    changed.outcome.warnings = warnings;
    Ok(changed)
}

fn would_create<T>(
    agent: &Agent,
    kind: OperationKind,
    edit: impl Fn(&mut Transaction<'_>) -> Result<T>,
) -> Result<bool> {
    let snapshot = Snapshot::new(agent, View::of_nothing());
    let mut transaction = Transaction::new(&snapshot, kind);
    edit(&mut transaction)?;
    secrets::refuse_secrets(&transaction, transaction.policy.secrets)?;
    caps::refuse_excess_pins(&transaction)?;
    Ok(kind == OperationKind::Init
        || transaction.has_changes()
        || !transaction.own_files.is_empty())
}

/// Returns `None` if an editor got in between.
fn try_once<T>(
    agent: &Agent,
    folder: &Folder,
    (kind, rules): (OperationKind, &Rules),
    edit: impl Fn(&mut Transaction<'_>) -> Result<T>,
) -> Result<Option<Changed<T>>> {
    let snapshot = Snapshot::new(agent, View::of(folder)?);
    snapshot.live()?;
    let mut by_hand = HandEdits::find(&snapshot)?;
    let mut transaction = Transaction::new(&snapshot, kind);
    transaction.old_descriptions = std::mem::take(&mut by_hand.old_descriptions);
    transaction.hand_edit = by_hand.entry(&snapshot);
    transaction.events_by_hand = by_hand.events(&snapshot);
    let value = match prepare(&mut transaction, rules, edit) {
        Err(_) if transaction.is_overtaken => return Ok(None),
        prepared => prepared?,
    };
    if transaction.changed().any(|open_file| by_hand.unfinished.contains(&open_file.path)) {
        return Ok(None);
    }
    let mut changed = summarise(&transaction, value)?;

    let mut commit = Commit::default();
    let mut entries = Vec::from_iter(transaction.hand_edit.take());
    for entry in entries.iter().filter(|entry| transaction.undoes.as_ref() != Some(&entry.id)) {
        by_hand.warn(&snapshot, entry);
    }
    if !transaction.own_files.contains_key(REMOVALS) {
        let events =
            [&transaction.events_by_hand[..], &events::of_transaction(&transaction)].concat();
        if !events.is_empty() {
            commit.append(REMOVALS, Event::render_all(&events));
        }
    }
    let mut copies = std::mem::take(&mut by_hand.copies);
    for open_file in transaction.changed() {
        commit.replace(&open_file.path, open_file.before.clone(), open_file.after());
    }
    for (path, text) in &transaction.own_files {
        let before = snapshot.view.read_text(path)?;
        if before.as_ref().map_or("", |file| &file.text) != text {
            commit.replace(path, before, Some(TextFile::new(text.clone())));
        }
    }
    for (path, _, after) in
        changed.versions.iter().filter(|(path, ..)| layout::topic_of(path).is_some())
    {
        copies.insert(path.clone(), after.as_ref().map(|file| file.text.clone()));
    }
    let mut of_turns = Vec::new();
    for TurnEdit { before, after, patch } in std::mem::take(&mut transaction.turn_edits) {
        commit.replace(&patch.path, before, after);
        of_turns.push(patch);
    }
    let policy = transaction.policy;
    let is_always_recorded =
        policy.history != HistoryRule::IfChanged && !transaction.reason.is_empty();
    if !changed.versions.is_empty() || !of_turns.is_empty() || is_always_recorded {
        let recorded = transaction.changed().zip(&changed.versions).filter(|_| !policy.erases());
        let patches = recorded.map(|(open_file, (path, before, after))| {
            history::patch(
                path,
                [before.as_ref(), after.as_ref()],
                [open_file.before.as_ref(), open_file.after().as_ref()],
            )
        });
        let patches = patches.filter(|patch| {
            !patch.hunks.is_empty() || patch.before.is_none() || patch.after.is_none()
        });
        let patches = patches.chain(of_turns).collect();
        let entry = history::entry(&transaction, by_hand.history_length, patches);
        changed.outcome.operation = Some(entry.id.clone());
        entries.push(entry);
    }
    if let Some(reason) = transaction.retention.take() {
        entries.push(history::retention(&snapshot, by_hand.history_length, reason));
    }
    if !entries.is_empty() {
        commit.append(PATH, entries.iter().map(|entry| entry.line()).collect());
    } else if !copies.is_empty() && by_hand.history_length == 0 {
        commit.append(PATH, NOTHING.to_owned());
    }
    // If a read failed, the snapshot is incomplete, so it must not be cached.
    folder.refuse_after_fault()?;
    // What is known of the base is saved before the commit, without the stats of the files that
    // change, so that it is valid whether or not the commit succeeds.
    for (path, copy) in &copies {
        let mark = by_hand.seen.entry(path.clone()).or_default();
        (mark.stat, mark.due) = (None, Some(base::hash(copy.as_deref())));
    }
    if by_hand.has_news || !copies.is_empty() {
        base::remember(folder, &by_hand.seen);
    }
    copies.into_iter().for_each(|(path, copy)| commit.copy_to_base(&path, copy));

    for (path, content) in std::mem::take(&mut transaction.erasures) {
        commit.erase(&path, content);
    }
    // The caches are cleared before the commit, so that no crash leaves destroyed text in them.
    let clears_caches = policy.erases() || transaction.clears_caches;
    if clears_caches {
        cache::clear_thread_cache();
        folder
            .remove(layout::CACHE_FOLDER)
            .map_err(|cause| folder.error("clear", layout::CACHE_FOLDER, &cause))?;
    }
    match commit.run(folder)? {
        Committed::Overtaken => return Ok(None),
        Committed::Unfinished(warning) => snapshot.warn(warning),
        Committed::Done => {}
    }
    if !clears_caches {
        changed.live.save(&snapshot, folder, LIVE_CACHE);
        snapshot.save_archive_cache();
    }
    changed.outcome.warnings = snapshot.take_warnings();
    Ok(Some(changed))
}

/// Runs a command's edit, then all that every change is subject to.
fn prepare<T>(
    transaction: &mut Transaction<'_>,
    rules: &Rules,
    edit: impl Fn(&mut Transaction<'_>) -> Result<T>,
) -> Result<T> {
    transaction.snapshot.live()?;
    let value = edit(transaction)?;
    secrets::refuse_secrets(transaction, transaction.policy.secrets)?;
    secrets::cover_after_purge(transaction);
    caps::refuse_excess_pins(transaction)?;
    review::hold(transaction, rules)?;
    caps::apply(transaction)?;
    match transaction.policy.index {
        IndexRule::Leave => {}
        IndexRule::RefreshIfChanged if !transaction.has_changes() => {}
        _ => index::refresh(transaction)?,
    }
    limits::refuse_excess(transaction)?;
    secrets::refuse_secrets(transaction, SecretRule::MayMove)?;
    secrets::account_for_destroyed(transaction)?;
    Ok(value)
}

fn summarise<T>(transaction: &Transaction<'_>, value: T) -> Result<Changed<T>> {
    let snapshot = transaction.snapshot;
    let live = transaction.live()?;
    caps::warn(snapshot, &live);
    let made = transaction.archived.iter().filter_map(|path| transaction.open_files.get(path));
    let versions = transaction.changed().map(|open_file| {
        let (before, after) = open_file.redacted(&snapshot.scanner);
        (open_file.path.clone(), before, after)
    });
    Ok(Changed {
        outcome: Outcome {
            proposed: transaction.proposed.clone(),
            ..Outcome::new(value, Vec::new())
        },
        live,
        archived: made.filter_map(|open_file| open_file.file_facts(&snapshot.scanner)).collect(),
        versions: versions.collect(),
    })
}
