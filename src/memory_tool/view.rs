//! The `view` command: a folder's listing, or a file with line numbers.

use std::collections::BTreeMap;

use super::place::{ROOT, ToolPath, listed_name};
use super::{Answer, Refusal};
use crate::agent::Agent;
use crate::error::{ErrorKind, Outcome, Result};
use crate::snapshot::{self, Snapshot};
use crate::store::Listed;
use crate::store::layout::{self, CONVERSATIONS};
use crate::text::lines;
use crate::text::visible::{counted, passage};
use crate::transaction::caps::soft_warning;

pub(super) const FILE_HEADING: &str = "Here's the content of ";
/// How many characters the model expects at most.
const LONGEST: usize = 16_000;
/// Room for the line that says what is left out.
const NOTE: usize = 120;
const MOST_LINES: usize = 999_999;

pub(super) fn view(
    agent: &Agent,
    place: &ToolPath,
    range: Option<(i64, i64)>,
) -> Answer<Outcome<String>> {
    let outcome = snapshot::read(agent, |snapshot| {
        let files = visible_files(snapshot, place)?;
        let path = match place.is_kept_by_mem() {
            true => files.iter().map(|file| file.path.clone()).find(|path| *path == place.inner),
            false => place.file(snapshot)?,
        };
        Ok(match path.map(|path| snapshot.shown_file(&path)).transpose()?.flatten() {
            Some(text) => file(place, &text, range),
            None => folder(snapshot, place, &files)?
                .ok_or_else(|| place.missing("", ". Please provide a valid path.")),
        })
    })?;
    let Outcome { value, warnings, .. } = outcome;
    Ok(Outcome::new(value?, warnings))
}

/// Lists what the model may see of the part of the directory that a place is in.
fn visible_files(snapshot: &Snapshot<'_>, place: &ToolPath) -> Result<Vec<Listed>> {
    let listing = snapshot.live_listing()?;
    let (mut files, judge) = (listing.files.clone(), snapshot.left_out_test(listing));
    files.retain(|file| judge(&file.path).is_none());
    files.extend(snapshot.archive_listing().files.iter().cloned());
    // There may be thousands of conversations, and the model lists the root before every task.
    if place.inner.split('/').next() == Some(CONVERSATIONS) {
        for suffix in [layout::SUFFIX, layout::TRANSCRIPT] {
            files.extend(snapshot.view.list(CONVERSATIONS, suffix, &|_| true)?.files);
        }
    }
    Ok(files)
}

fn folder(snapshot: &Snapshot<'_>, place: &ToolPath, files: &[Listed]) -> Result<Option<String>> {
    let prefix = if place.inner.is_empty() { String::new() } else { format!("{}/", place.inner) };
    let (mut sizes, mut total): (BTreeMap<(bool, String), u64>, _) = (BTreeMap::new(), None);
    for file in files {
        let path = snapshot.scanner.redact_path(&file.path);
        let Some(inner) = listed_name(&path).strip_prefix(&prefix) else { continue };
        *total.get_or_insert(0) += file.stat.size;
        let ends = inner.match_indices('/').map(|(at, _)| at).chain([inner.len()]);
        for end in ends.take(2) {
            *sizes.entry((layout::is_archived(&path), inner[..end].to_owned())).or_default() +=
                file.stat.size;
        }
    }
    if total.is_none() && !prefix.is_empty() {
        return Ok(None);
    }
    soft_warning(&snapshot.agent.settings.caps, snapshot.live()?)
        .into_iter()
        .for_each(|warning| snapshot.warn(warning));
    let heading = format!(
        "Here're the files and directories up to 2 levels deep in {0}, excluding hidden items and node_modules:\n{1}\t{0}",
        place.shown,
        size(total.unwrap_or(0))
    );
    let entries =
        sizes.iter().map(|((_, path), bytes)| format!("{}\t{ROOT}/{prefix}{path}", size(*bytes)));
    Ok(Some(within_limit(heading, entries, |left| {
        format!("({} not shown)", counted(left, "more item"))
    })))
}

fn file(place: &ToolPath, text: &str, range: Option<(i64, i64)>) -> Answer {
    let count = lines::split(text).count();
    if count > MOST_LINES {
        let message = format!("File {} exceeds maximum line limit of 999,999 lines.", place.shown);
        return Err(Refusal::Worded(ErrorKind::Limit, message));
    }
    let (from, to) = range.unwrap_or((1, -1));
    let first = usize::try_from(from).unwrap_or(0).max(1);
    let last = if to == -1 { count } else { usize::try_from(to).unwrap_or(0).min(count) };
    if first > last && count > 0 {
        let message = format!(
            "Error: Invalid `view_range` parameter: [{from}, {to}]. It should be within the range of lines of the file: [1, {count}]"
        );
        return Err(Refusal::Worded(ErrorKind::Usage, message));
    }
    let heading = format!("{FILE_HEADING}{} with line numbers:", place.shown);
    let rest = |left: usize| {
        format!("(Truncated: view_range [{}, {last}] shows the rest.)", last + 1 - left)
    };
    Ok(within_limit(heading, numbered(text, first, last), rest))
}

/// Returns the lines from `first` to `last`, counted from 1, each with its number.
pub(super) fn numbered(text: &str, first: usize, last: usize) -> impl Iterator<Item = String> {
    let lines = lines::split(text).zip(1..=last).skip(first.saturating_sub(1));
    lines.map(|(line, number)| {
        format!("{number:>6}\t{}", passage(lines::content(line), "", LONGEST * 9 / 10))
    })
}

/// Adds lines to `text` while they fit, and then what `note` says of the number left out.
fn within_limit(
    mut text: String,
    mut lines: impl Iterator<Item = String>,
    note: impl Fn(usize) -> String,
) -> String {
    let mut length = text.chars().count();
    while let Some(line) = lines.next() {
        length += line.chars().count() + 1;
        if length > LONGEST - NOTE {
            return format!("{text}\n{}", note(lines.count() + 1));
        }
        text.extend(["\n", &line]);
    }
    text
}

/// Renders a size as `du -h` does.
fn size(bytes: u64) -> String {
    match bytes {
        0..1024 => format!("{bytes}B"),
        1024..1_048_576 => format!("{:.1}K", bytes as f64 / 1024.0),
        _ => format!("{:.1}M", bytes as f64 / 1_048_576.0),
    }
}
