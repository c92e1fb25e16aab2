//! Reversing an operation: its lines and no others, as an operation of its own.

mod rebase;
mod secrets;

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use schemars::JsonSchema;
use serde::Serialize;

use self::rebase::Rename;
use self::secrets::RemovedSecrets;
use super::history::Operation;
use crate::agent::Agent;
use crate::document::{Document, FactInContext, Gist, STUB_MARK};
use crate::error::{Error, ErrorKind, Outcome, Result, Warning, WarningKind};
use crate::snapshot;
use crate::store::history::Entry;
use crate::store::patch::merge::{self, MergedLine};
use crate::store::{INDEX, Patch, TextFile, layout};
use crate::text::lines;
use crate::text::visible::excerpt;
use crate::transaction::turn_edits::is_of_turns;
use crate::transaction::{self, OperationKind, Transaction, history, index};

/// The result of an undo.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Undone {
    /// The operation that was reversed; `None` if there was none to reverse.
    pub undone: Option<Operation>,
}

pub(crate) fn undo(agent: &Agent, operation: Option<&str>) -> Result<Outcome<Undone>> {
    let changed = transaction::run(agent, OperationKind::Undo, |transaction| {
        let Some(mut entry) = choose(transaction, operation)? else {
            return Ok(Undone { undone: None });
        };
        redact_what_returns(transaction, &mut entry)?;
        reverse(transaction, &entry)?;
        transaction.undoes = Some(entry.id.clone());
        transaction.reason = format!("reversed {} {}", entry.kind, entry.id);
        Ok(Undone { undone: Some(Operation::of(&transaction.snapshot.scanner, agent, entry)) })
    })?;
    Ok(changed.outcome)
}

fn choose(transaction: &Transaction<'_>, wanted: Option<&str>) -> Result<Option<Entry>> {
    let snapshot = transaction.snapshot;
    let wanted = wanted.map(|id| id.trim().to_ascii_lowercase());
    let mut undone: HashSet<String> = HashSet::default();
    let (mut renames, mut retention) = (Vec::<Rename>::new(), None::<Entry>);
    let entries = history::newest_first(snapshot, transaction.hand_edit.clone())?;
    for (newer, entry) in entries.enumerate() {
        let mut entry = entry?;
        let is_undone = undone.contains(&entry.id);
        let is_meant = match &wanted {
            Some(id) => entry.id == *id,
            None => !is_undone && !is_passed_over(&entry),
        };
        if !is_meant {
            renames.extend(rebase::renames_in(&entry));
            // An undo that was itself undone no longer counts.
            undone.extend(entry.undoes.take().filter(|_| !is_undone));
            retention = OperationKind::Retention.is_kind_of(&entry).then_some(entry).or(retention);
            continue;
        }
        let hint = "`mem history` lists the operations, and `mem undo ID` reverses one";
        let is_part = |retention: &Entry| {
            retention.at == entry.at && OperationKind::Consolidate.is_kind_of(&entry)
        };
        let is_retention = match retention {
            Some(retention) if is_part(&retention) => {
                snapshot.warn(Warning::new(
                    WarningKind::Retention,
                    format!("this stays so: {}", retention.reason),
                ));
                false
            }
            // Whoever has just seen retention at work does not mean an earlier change.
            Some(_) if wanted.is_none() && newer == 1 => true,
            _ => OperationKind::Retention.is_kind_of(&entry),
        };
        let obstacle = match () {
            () if is_retention => "is retention, which is final",
            () if OperationKind::Purge.is_kind_of(&entry) => "is a purge, which is final",
            _ if is_undone => "is undone already",
            _ => {
                for rename in renames.iter().rev() {
                    entry.patches.iter_mut().for_each(|patch| rename.apply(patch, &snapshot.view));
                }
                return Ok(Some(entry));
            }
        };
        if wanted.is_some() {
            let message = format!("operation {} {obstacle}", entry.id);
            return Err(Error::new(ErrorKind::Conflict, message, hint));
        }
        let kind = if is_retention { WarningKind::Retention } else { WarningKind::Purge };
        snapshot.warn(Warning::new(kind, format!("the last operation {obstacle}; {hint}")));
        return Ok(None);
    }
    wanted.map_or(Ok(None), |id| {
        let message =
            format!("there is no operation `{}`", excerpt(&snapshot.agent.redact(&id), 40));
        Err(Error::new(ErrorKind::NotFound, message, "`mem history` lists those that are kept"))
    })
}

/// Tells whether an operation is none that someone who asks for "the last one" could mean.
fn is_passed_over(entry: &Entry) -> bool {
    use OperationKind::{FollowUp, HandEdit, Init, Retention, Sync, Undo};
    [Undo, HandEdit, Init, Retention, Sync].iter().any(|kind| kind.is_kind_of(entry))
        || (FollowUp.is_kind_of(entry) && entry.patches.iter().all(|patch| patch.path == INDEX))
}

/// Redacts an entry, since the guard may have become stricter. Its lines are read without the
/// headings above them, so those that are harmless in their place are spared.
fn redact_what_returns(transaction: &mut Transaction<'_>, entry: &mut Entry) -> Result<()> {
    let (scanner, stored) = (&transaction.snapshot.scanner, entry.patches.clone());
    history::redact(scanner, entry);
    for (patch, stored) in entry.patches.iter_mut().zip(stored) {
        if *patch == stored || is_of_turns(patch) {
            continue;
        }
        let (reversed, file) =
            (stored.reversed(), transaction.open(&patch.path)?.redacted(scanner).1);
        let lines: Vec<&str> = file.iter().flat_map(|file| lines::split(&file.text)).collect();
        let merged = merge::apply(&reversed, &lines, reversed.starts_from(file.as_ref()));
        let text = merge::join(merged.lines.iter().map(|line| line.render(&lines)));
        if merged.missing.iter().all(|line| is_mems_own(&patch.path, line))
            && scanner.redact_file(&patch.path, &text) == text
        {
            *patch = stored;
        }
    }
    Ok(())
}

/// A file's text as it is, and as the history would spell it.
struct Current {
    raw: String,
    redacted: Option<TextFile>,
}

fn reverse(transaction: &mut Transaction<'_>, entry: &Entry) -> Result<()> {
    // What a sync brought of conversations was said elsewhere, and is nobody's mistake here.
    let patches = entry.patches.iter().filter(|patch| {
        !OperationKind::Sync.is_kind_of(entry) || layout::topic_of(&patch.path).is_some()
    });
    let (of_turns, of_open_files): (Vec<&Patch>, Vec<&Patch>) =
        patches.partition(|patch| is_of_turns(patch));
    of_turns.into_iter().try_for_each(|patch| transaction.reverse_turns(patch))?;
    let mut patches: Vec<Patch> = of_open_files.into_iter().map(Patch::reversed).collect();
    let scanner = &transaction.snapshot.scanner;
    let mut files = Vec::new();
    for patch in &mut patches {
        let open_file = transaction.open(&patch.path)?;
        let redacted = open_file.redacted(scanner).1;
        if let Some(file) = redacted.as_ref().filter(|file| !patch.starts_from(Some(file))) {
            rebase::follow_confirmations(patch, &lines::split(&file.text).collect::<Vec<_>>());
        }
        files.push(Current { raw: open_file.document().source().to_owned(), redacted });
    }
    let (mut taken, mut merges, mut is_exact) = (RemovedSecrets::default(), Vec::new(), true);
    for (patch, file) in patches.iter().zip(&files) {
        let raw: Vec<&str> = lines::split(&file.raw).collect();
        let redacted: Vec<&str> =
            file.redacted.iter().flat_map(|file| lines::split(&file.text)).collect();
        let fits = patch.starts_from(file.redacted.as_ref());
        let merged = merge::apply(patch, &redacted, fits);
        if let Some(line) = merged.missing.iter().find(|line| !is_mems_own(&patch.path, line)) {
            let (Entry { kind, id, .. }, line) =
                (entry, excerpt(lines::unstamped(line).trim(), 60));
            return Err(Error::new(
                ErrorKind::Conflict,
                format!(
                    "{kind} {id} cannot be undone: `{line}` in {} has changed since",
                    patch.path
                ),
                "undo the later change first; `mem history` lists it, and `mem undo ID` reverses it",
            ));
        }
        taken.add(&patch.path, &raw, &redacted, &merged.lines);
        is_exact &= fits;
        merges.push((raw, redacted, merged.lines));
    }
    for (patch, (raw, redacted, merged)) in patches.iter().zip(merges) {
        let spelled = taken.render(&patch.path, &raw, &redacted, &merged);
        let open_file = transaction.open(&patch.path)?;
        let text = match is_exact {
            true => merge::join(spelled.into_iter()),
            false => join_apart(&patch.path, open_file.document(), &merged, &spelled),
        };
        let keys = repeated_keys(open_file.document());
        open_file.set(patch.result(open_file.after().as_ref(), text));
        if !is_exact && repeated_keys(open_file.document()) > keys {
            let message =
                format!("{} now has two facts with one key; forget the outdated one", patch.path);
            transaction.snapshot.warn(Warning::new(WarningKind::RepeatedKey, message));
        }
    }
    // Where every file goes back to the very bytes that it had, the index is left as it was too.
    // A hand edit has no part in the index, which later operations brought in line with it.
    let is_outside_edit =
        OperationKind::HandEdit.is_kind_of(entry) || OperationKind::HostEdit.is_kind_of(entry);
    if is_exact && !is_outside_edit { Ok(()) } else { index::refresh(transaction) }
}

/// Joins lines that never stood side by side. Where that would run two facts into one, as an item
/// does with a paragraph right below it, they get a blank line at each seam.
fn join_apart(
    path: &str,
    before: &Document,
    merged: &[MergedLine<'_>],
    spelled: &[String],
) -> String {
    let is_seam = |at: usize| match (merged[at - 1], merged[at]) {
        _ if lines::is_blank(&spelled[at - 1]) || lines::is_blank(&spelled[at]) => false,
        (MergedLine::Kept(above), MergedLine::Kept(below)) => above + 1 != below,
        (above, below) => {
            matches!(above, MergedLine::New(_)) != matches!(below, MergedLine::New(_))
        }
    };
    let ending = lines::ending(before.source());
    let padded = spelled.iter().enumerate().map(|(at, line)| match at > 0 && is_seam(at) {
        true => format!("{ending}{line}"),
        false => line.clone(),
    });
    let [plain, padded] = [merge::join(spelled.iter().cloned()), merge::join(padded)]
        .map(|text| snapshot::parse(path, text));
    let count = |document: &Document| document.blocks().len();
    let intact = |document: &Document| {
        let texts: HashSet<&str> =
            document.facts().map(|(_, fact)| fact.wording.text.as_str()).collect();
        before.facts().filter(|(_, fact)| texts.contains(fact.wording.text.as_str())).count()
    };
    let is_better = count(&padded) > count(&plain) && intact(&padded) > intact(&plain);
    let mut joined = apart_from_lists(before, if is_better { padded } else { plain });
    if path == INDEX {
        drop_repeated_links(before, &mut joined);
    }
    joined.source().to_owned()
}

/// Sets apart the facts that have come under a lead-in, since the line that ended its list went.
fn apart_from_lists(before: &Document, after: Document) -> Document {
    let alone = |document: &Document, at: usize| Some(document.gist(at)?.under_any_lead_in());
    let [had, has] =
        [before, &after].map(|own| own.gists().map(|(_, gist)| gist).collect::<HashSet<_>>());
    let has_joined = |at: usize| {
        let is_old = |gist: Option<Gist>| gist.is_some_and(|gist| had.contains(&gist));
        alone(&after, at).is_some_and(|gist| had.contains(&gist) && !has.contains(&gist))
            && after.lead_ins(at).last().is_some_and(|lead_in| is_old(after.gist(lead_in)))
            && !is_old(after.gist(at))
    };
    let expected = after.facts().filter_map(|(at, _)| {
        let reading = after.reading(at)?;
        Some(if has_joined(at) { FactInContext { depth: 0, ..reading } } else { reading })
    });
    after.respelled(after.source().to_owned(), &expected.collect::<Vec<_>>()).unwrap_or(after)
}

/// Drops the links that come back to topics which a later change has listed anew. The line that
/// came back stays, since a person may have worded it.
fn drop_repeated_links(before: &Document, after: &mut Document) {
    let targets = |document: &Document| {
        let mut blocks: HashMap<String, Vec<usize>> = HashMap::default();
        snapshot::index::links(document)
            .for_each(|(at, link)| blocks.entry(link.target.clone()).or_default().push(at));
        blocks
    };
    let had = targets(before);
    let mut repeats = BTreeSet::new();
    for (target, mut blocks) in targets(after) {
        let Some(old) = had.get(&target) else { continue };
        blocks.sort_by_key(|at| old.iter().any(|own| before.lines_of(*own) == after.lines_of(*at)));
        repeats.extend(blocks.into_iter().skip(old.len()));
    }
    // Where that fails, a topic is listed twice and nothing is lost.
    let _ = after.remove(&repeats);
}

/// Tells whether mem keeps a line up to date by itself, so that its absence is no obstacle.
fn is_mems_own(path: &str, line: &str) -> bool {
    let line = snapshot::parse(path, line.to_owned());
    line.source().contains(STUB_MARK) || (path == INDEX && line.facts().next().is_none())
}

/// Counts the written facts whose key another fact of the section has.
fn repeated_keys(document: &Document) -> usize {
    let written = document.facts().filter(|(_, fact)| fact.wording.stamp.date.is_some());
    let keys = written.filter_map(|(at, _)| document.gist(at)?.of_key());
    let mut seen = HashSet::default();
    keys.filter(|key| !seen.insert(*key)).count()
}
