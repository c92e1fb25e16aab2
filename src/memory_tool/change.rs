//! The five commands that change files. They work on the redacted text that `view` shows, so that
//! whether `old_str` is found says nothing about a suspect value.

use std::cell::RefCell;

use super::place::{ROOT, ToolPath, listed_name};
use super::{Answer, Refusal, view};
use crate::agent::Agent;
use crate::commands::{capped, topic};
use crate::error::{Error, ErrorKind, Outcome};
use crate::store::{INDEX, layout};
use crate::text::visible::{excerpt, some_of};
use crate::text::{lines, names};
use crate::transaction::{self, OperationKind, Transaction};

/// How many lines are shown on each side of a replacement.
const AROUND: usize = 2;

pub(super) fn create(agent: &Agent, place: &ToolPath, text: &str) -> Answer<Outcome<String>> {
    change(agent, OperationKind::ToolCreate, &[place], |transaction| {
        let path = new_file(transaction, place, place.topic())?;
        let path =
            path.ok_or_else(|| conflict(format!("Error: File {} already exists", place.shown)))?;
        transaction.reason = format!("created {path}");
        transaction.save_text(&path, text)?;
        Ok(format!("File created successfully at: {}", place.shown))
    })
}

pub(super) fn replace(
    agent: &Agent,
    place: &ToolPath,
    old: &str,
    new: &str,
) -> Answer<Outcome<String>> {
    if old.is_empty() {
        return Err(
            Error::usage("old_str is empty", "give the text to replace, or use insert").into()
        );
    }
    let quoted = agent.redact(old);
    let quoted = if quoted.len() > 2000 { excerpt(&quoted, 200) } else { quoted };
    change(agent, OperationKind::ToolEdit, &[place], |transaction| {
        let path = place.file(transaction.snapshot)?;
        let path =
            path.ok_or_else(|| place.missing("Error: ", ". Please provide a valid path."))?;
        let text = transaction.shown_text(&path)?;
        // The view shows no line ends, so the model spells them all as line feeds.
        let old = if text.contains(old) { old.to_owned() } else { ended_like(&text, old) };
        let found: Vec<usize> = text.match_indices(&old).map(|(at, _)| at).collect();
        let at = match found[..] {
            [at] => at,
            [] => {
                return Err(conflict(format!(
                    "No replacement was performed, old_str `{quoted}` did not appear verbatim in {}.",
                    place.shown
                )));
            }
            _ => {
                return Err(conflict(format!(
                    "No replacement was performed. Multiple occurrences of old_str `{quoted}` in lines: {}. Please ensure it is unique",
                    some_of(&line_numbers(&text, &found), 50)
                )));
            }
        };
        let new = ended_like(&text, new);
        let edited = [&text[..at], &new, &text[at + old.len()..]].concat();
        transaction.reason = format!("edited {path}");
        transaction.save_text(&path, &edited)?;
        let [first, last] = [at, at + new.trim_end().len()].map(|at| lines::number_at(&edited, at));
        let snippet: Vec<String> =
            view::numbered(&edited, first.saturating_sub(AROUND), last.min(first + 40) + AROUND)
                .collect();
        Ok(format!(
            "The memory file has been edited. Here is the snippet showing the change (with line numbers):\n{}",
            snippet.join("\n")
        ))
    })
}

pub(super) fn insert(
    agent: &Agent,
    place: &ToolPath,
    after: i64,
    addition: &str,
) -> Answer<Outcome<String>> {
    change(agent, OperationKind::ToolEdit, &[place], |transaction| {
        let path = place.file(transaction.snapshot)?.ok_or_else(|| place.missing("Error: ", ""))?;
        let text = transaction.shown_text(&path)?;
        let (count, ending) = (lines::split(&text).count(), lines::ending(&text));
        let Some(after) = usize::try_from(after).ok().filter(|after| *after <= count) else {
            let message = format!(
                "Error: Invalid `insert_line` parameter: {after}. It should be within the range of lines of the file: [0, {count}]"
            );
            return Err(Refusal::Worded(ErrorKind::Usage, message));
        };
        let (above, below) = text.split_at(lines::split(&text).take(after).map(str::len).sum());
        let gap = if lines::is_closed(above) { "" } else { ending };
        let addition =
            lines::with_ending(if addition.is_empty() { "\n" } else { addition }, ending);
        transaction.reason = format!("edited {path}");
        transaction.save_text(&path, &[above, gap, &addition, below].concat())?;
        Ok(format!("The file {} has been edited.", place.shown))
    })
}

pub(super) fn delete(agent: &Agent, place: &ToolPath) -> Answer<Outcome<String>> {
    refuse_root(place, "delete")?;
    change(agent, OperationKind::ToolDelete, &[place], |transaction| {
        for (path, _) in existing(transaction, place)? {
            transaction.open(&path)?.set(None);
            if let Some(topic) = layout::topic_of(&path).filter(|_| !layout::is_archived(&path)) {
                capped::put_away(transaction, topic)?;
            }
        }
        transaction.reason = format!("deleted {}", place.shown);
        Ok(format!("Successfully deleted {}", place.shown))
    })
}

pub(super) fn rename(agent: &Agent, old: &ToolPath, new: &ToolPath) -> Answer<Outcome<String>> {
    refuse_root(old, "rename")?;
    change(agent, OperationKind::Rename, &[old, new], |transaction| {
        let taken = || conflict(format!("Error: The destination {} already exists", new.shown));
        let files = existing(transaction, old)?;
        if !new.files_under(transaction.snapshot)?.is_empty() {
            return Err(taken());
        }
        for (path, mut inner) in files {
            // As with `mv`, a file that is renamed to a folder keeps its own name.
            if inner.is_empty() && new.shown.ends_with('/') {
                inner = path.rsplit('/').next().unwrap_or_default().to_owned();
            }
            let name = if inner.is_empty() {
                new.topic().to_owned()
            } else {
                format!("{}/{inner}", new.inner)
            };
            let target = new_file(transaction, new, &name)?.ok_or_else(taken)?;
            if path == INDEX || target == INDEX {
                return Err(
                    Error::usage(format!("{INDEX} is the index"), "it keeps its name").into()
                );
            }
            let [from, to] =
                [&path, &target].map(|path| layout::topic_of(path).unwrap_or_default());
            topic::rename(transaction, from, to)?;
        }
        transaction.reason = format!("renamed {} to {}", old.shown, new.shown);
        Ok(format!("Successfully renamed {} to {}", old.shown, new.shown))
    })
}

/// Runs a command as one transaction, and adds what a hard cap did to its answer.
fn change(
    agent: &Agent,
    kind: OperationKind,
    places: &[&ToolPath],
    edit: impl Fn(&mut Transaction<'_>) -> Answer,
) -> Answer<Outcome<String>> {
    places.iter().try_for_each(|place| place.refuse_if_kept_by_mem())?;
    // The transaction knows only its own errors, and would redact the tool's sentences as a whole.
    let worded = RefCell::new(None);
    let changed = transaction::run(agent, kind, |transaction| {
        worded.take();
        edit(transaction).map_err(|refusal| match refusal {
            Refusal::Other(error) => error,
            refusal => {
                worded.replace(Some(refusal));
                Error::usage("", "")
            }
        })
    });
    let changed = changed.map_err(|error| worded.take().unwrap_or(Refusal::Other(error)))?;
    if !changed.outcome.proposed.is_empty() {
        return Ok(changed.outcome.map(|_| "The change is proposed to the owner.".to_owned()));
    }
    let archived =
        changed.archived.iter().map(|file| format!("{ROOT}/{}", listed_name(&file.info.path)));
    let archived: Vec<String> = archived.collect();
    Ok(changed.outcome.map(|text| match archived.is_empty() {
        true => text,
        false => format!(
            "{text}\n\nMemory was over its hard cap, so some facts moved to {}. View a file again before you edit it.",
            some_of(&archived, 5)
        ),
    }))
}

/// Returns the file or the folder's files that a place names, each with its path inside it.
fn existing(transaction: &Transaction<'_>, place: &ToolPath) -> Answer<Vec<(String, String)>> {
    let files = match place.file(transaction.snapshot)? {
        Some(path) => vec![(path, String::new())],
        None => place.files_under(transaction.snapshot)?,
    };
    if files.is_empty() { Err(place.missing("Error: ", "")) } else { Ok(files) }
}

/// Returns the path for a new topic at a place, or `None` if something is there.
fn new_file(
    transaction: &mut Transaction<'_>,
    place: &ToolPath,
    topic: &str,
) -> Answer<Option<String>> {
    let snapshot = transaction.snapshot;
    if place.inner.is_empty()
        || !place.files_under(snapshot)?.is_empty()
        || place.file(snapshot)?.is_some()
    {
        return Ok(None);
    }
    let path = match names::same(topic, layout::INDEX_TOPIC) {
        true => INDEX.to_owned(),
        false => snapshot.live_path(&transaction.topic_named(topic)?),
    };
    Ok((!transaction.open(&path)?.exists()).then_some(path))
}

fn refuse_root(place: &ToolPath, verb: &str) -> Answer<()> {
    match place.inner.is_empty() {
        true => Err(Refusal::Worded(
            ErrorKind::Usage,
            format!("Error: Cannot {verb} the {ROOT} directory itself"),
        )),
        false => Ok(()),
    }
}

fn conflict(sentence: String) -> Refusal {
    Refusal::Worded(ErrorKind::Conflict, sentence)
}

/// Gives the line feeds in `part` the line end that `text` uses.
fn ended_like(text: &str, part: &str) -> String {
    if part.contains('\r') { part.to_owned() } else { part.replace('\n', lines::ending(text)) }
}

/// Returns the number of the line that each of some rising offsets is in.
fn line_numbers(text: &str, offsets: &[usize]) -> Vec<String> {
    let ends: Vec<usize> = lines::split(text)
        .scan(0, |end, line| Some(*end + line.len()).inspect(|next| *end = *next))
        .collect();
    offsets.iter().map(|at| (ends.partition_point(|end| end <= at) + 1).to_string()).collect()
}
