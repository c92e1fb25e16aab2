//! Reversing an operation: its lines and no others, as an operation of its own.

use std::collections::VecDeque;

use foldhash::{HashMap, HashSet};
use serde::Serialize;

use super::history::{self, HAND_EDIT, INIT, PURGE, UNDO};
use super::layout::INDEX;
use super::{CapRule, Memory, Operation, Transaction};
use crate::document::STUB_MARK;
use crate::error::{Error, ErrorKind, Outcome, Result, Warning};
use crate::store::history::{Entry, History};
use crate::store::merge::{self, Line};
use crate::store::{Patch, TextFile};
use crate::text::visible::excerpt;
use crate::text::{lines, names};

/// The result of an undo.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Undone {
    /// The operation that was reversed; `None` if there was none to reverse.
    pub undone: Option<Operation>,
}

impl Memory {
    /// Reverses an operation. With `None` that is the last one that is neither an undo, a hand
    /// edit nor already undone, so repeated calls walk backwards. Caps are not applied.
    pub fn undo(&self, operation: Option<&str>) -> Result<Outcome<Undone>> {
        let changed = self.change(UNDO, |transaction| {
            transaction.caps = CapRule::Nowhere;
            transaction.refreshes_index = false;
            let Some(mut entry) = choose(transaction, operation)? else {
                return Ok(Undone { undone: None });
            };
            history::redact(&transaction.snapshot.screen, &mut entry);
            reverse(transaction, &entry)?;
            transaction.undoes = Some(entry.id.clone());
            transaction.moves_only = true;
            transaction.is_always_recorded = true;
            transaction.reason = format!("reversed {} {}", entry.kind, entry.id);
            Ok(Undone { undone: Some(Operation::of(&transaction.snapshot.screen, self, entry)) })
        })?;
        Ok(changed.outcome)
    }
}

fn choose(transaction: &Transaction<'_>, wanted: Option<&str>) -> Result<Option<Entry>> {
    let snapshot = transaction.snapshot;
    let history = History::read(&snapshot.view)?;
    let wanted = wanted.map(|id| id.trim().to_ascii_lowercase());
    let mut undone: HashSet<String> = HashSet::default();
    for entry in
        transaction.hand_edit.clone().into_iter().chain(history::newest_first(snapshot, &history))
    {
        let is_undone = undone.contains(&entry.id);
        let is_meant = match &wanted {
            Some(id) => entry.id == *id,
            None => !is_undone && ![UNDO, HAND_EDIT, INIT].contains(&entry.kind.as_str()),
        };
        if !is_meant {
            // An undo that was itself undone no longer counts.
            undone.extend(entry.undoes.filter(|_| !is_undone));
            continue;
        }
        let hint = "`mem history` lists the operations, and `mem undo ID` reverses one";
        if entry.kind == PURGE && wanted.is_none() {
            snapshot.warn(Warning::new(
                "purge",
                format!("the last operation is a purge, which is final; {hint}"),
            ));
            return Ok(None);
        }
        let obstacle =
            if entry.kind == PURGE { "is a purge, which is final" } else { "is undone already" };
        return match entry.kind == PURGE || is_undone {
            true => Err(Error::new(
                ErrorKind::Conflict,
                format!("operation {} {obstacle}", entry.id),
                hint,
            )),
            false => Ok(Some(entry)),
        };
    }
    wanted.map_or(Ok(None), |id| {
        let message =
            format!("there is no operation `{}`", excerpt(&snapshot.memory.redact(&id), 40));
        Err(Error::new(ErrorKind::NotFound, message, "`mem history` lists those that are kept"))
    })
}

/// A file's lines as they are, and as the history would spell them.
struct Current {
    raw: String,
    redacted: Option<TextFile>,
}

fn reverse(transaction: &mut Transaction<'_>, entry: &Entry) -> Result<()> {
    let patches: Vec<Patch> = entry.patches.iter().map(Patch::reversed).collect();
    let screen = &transaction.snapshot.screen;
    let mut files = Vec::new();
    for patch in &patches {
        let page = transaction.page(&patch.path)?;
        files.push(Current {
            raw: page.document().source().to_owned(),
            redacted: page.redacted(screen).1,
        });
    }
    // The history has only the redacted form of a suspect line. When the undo moves such a line,
    // as it does out of the archive, the value comes from the line that it takes away.
    let mut taken: HashMap<&str, VecDeque<&str>> = HashMap::default();
    let mut merges = Vec::new();
    let mut is_exact = entry.kind != HAND_EDIT;
    for (patch, file) in patches.iter().zip(&files) {
        let raw: Vec<&str> = lines::split(&file.raw).collect();
        let redacted: Vec<&str> =
            file.redacted.iter().flat_map(|file| lines::split(&file.text)).collect();
        let fits = patch.starts_from(file.redacted.as_ref());
        let merged = merge::apply(patch, &redacted, fits);
        if let Some(line) = merged.missing.iter().find(|line| !is_mems_own(&patch.path, line)) {
            return Err(Error::new(
                ErrorKind::Conflict,
                format!(
                    "{} {} cannot be undone: `{}` in {} has changed since",
                    entry.kind,
                    entry.id,
                    excerpt(line, 60),
                    patch.path
                ),
                "undo the later change first; `mem history` lists it, and `mem undo ID` reverses it",
            ));
        }
        let kept: HashSet<usize> = merged
            .lines
            .iter()
            .filter_map(|line| if let Line::Kept(at) = line { Some(*at) } else { None })
            .collect();
        for (_, (raw, redacted)) in raw
            .iter()
            .zip(&redacted)
            .enumerate()
            .filter(|(at, (raw, redacted))| raw != redacted && !kept.contains(at))
        {
            let (redacted, raw) = (lines::unstamped(redacted), lines::unstamped(raw));
            taken.entry(redacted).or_default().push_back(raw);
        }
        is_exact &= fits;
        merges.push((raw, merged.lines));
    }
    for (patch, (raw, merged)) in patches.iter().zip(merges) {
        let spell = |line: Line<'_>| match line {
            Line::Kept(at) => raw[at].to_owned(),
            Line::New(line) => {
                let own = lines::unstamped(line);
                let value = taken.get_mut(own).and_then(VecDeque::pop_front);
                format!("{}{}", value.unwrap_or(own), &line[own.len()..])
            }
        };
        let text = merge::join(merged.into_iter().map(spell));
        let page = transaction.page(&patch.path)?;
        let keys = repeated_keys(page.document());
        page.set(patch.result(page.after().as_ref(), text));
        if !is_exact && repeated_keys(page.document()) > keys {
            let message = format!(
                "{} now has two facts with one key; forget the one that is out of date",
                patch.path
            );
            transaction.snapshot.warn(Warning::new("repeated-key", message));
        }
    }
    // Where every file goes back to the very bytes that it had, the index is left as it was too.
    let changes_topics =
        patches.iter().any(|patch| patch.before.is_none() || patch.after.is_none());
    transaction.refreshes_index = !is_exact
        || (changes_topics
            && !patches.iter().any(|patch| patch.path == INDEX)
            && transaction.hand_edit.is_some());
    Ok(())
}

/// Tells whether mem keeps a line up to date by itself, so that its absence is no obstacle.
fn is_mems_own(path: &str, line: &str) -> bool {
    let line = super::page::parse(path, line.to_owned());
    line.source().contains(STUB_MARK) || (path == INDEX && line.facts().next().is_none())
}

/// Counts the written facts whose key another fact of the section has.
fn repeated_keys(document: &crate::document::Document) -> usize {
    let written = document.facts().filter(|(_, fact)| fact.wording.stamp.date.is_some());
    let keys = written.filter_map(|(at, fact)| {
        Some((document.section_of(at), names::fold(fact.wording.key.as_deref()?)))
    });
    let mut seen = HashSet::default();
    keys.filter(|key| !seen.insert(key.clone())).count()
}
