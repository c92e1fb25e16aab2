//! Bringing an operation's patches up to date with later changes that leave its meaning alone, so
//! that it can still be undone: a topic that was renamed, and a fact that was only confirmed.

use foldhash::{HashMap, HashSet};

use crate::document::{STUB_MARK, Stamp};
use crate::store::history::Entry;
use crate::store::layout::{self, ARCHIVE};
use crate::store::{Patch, View};
use crate::text::lines::{self, unstamped};

/// A live file that an operation gave another name.
pub(crate) struct Rename {
    paths: [String; 2],
    /// Its title line before and afterwards.
    titles: [Option<String>; 2],
}

/// Finds the files that an operation deleted and made again, with the same lines, under another name.
pub(crate) fn renames_in(entry: &Entry) -> Vec<Rename> {
    let live = entry.patches.iter().filter(|patch| {
        layout::topic_of(&patch.path).is_some() && !layout::is_archived(&patch.path)
    });
    let deleted = live.clone().filter(|patch| patch.after.is_none());
    let mut deleted: HashMap<_, _> = deleted.map(|patch| (body(patch), patch)).collect();
    let rename = |new: &Patch| {
        let old = deleted.remove(&body(new))?;
        Some(Rename {
            paths: [old, new].map(|patch| patch.path.clone()),
            titles: [old, new].map(|patch| all_lines(patch).find(|line| is_title(line)).cloned()),
        })
    };
    live.filter(|patch| patch.before.is_none()).filter_map(rename).collect()
}

fn all_lines(patch: &Patch) -> impl Iterator<Item = &String> {
    patch.hunks.iter().flat_map(|hunk| hunk.removed.iter().chain(&hunk.added))
}

fn is_title(line: &str) -> bool {
    line.starts_with("# ")
}

/// Returns the lines of a whole file, but for those that follow its name.
fn body(patch: &Patch) -> Vec<String> {
    all_lines(patch).filter(|line| !is_title(line) && !line.contains(STUB_MARK)).cloned().collect()
}

impl Rename {
    /// Points an earlier patch at the file's new name.
    pub fn apply(&self, patch: &mut Patch, view: &View<'_>) {
        let [old, new] = self.paths.each_ref().map(|path| layout::topic_of(path));
        if layout::topic_of(&patch.path) != old {
            return;
        }
        if !layout::is_archived(&patch.path) {
            patch.path.clone_from(&self.paths[1]);
        } else if view.exists(&patch.path) {
            // A file that was renamed by hand leaves its archive behind.
            return;
        } else {
            let name = patch.path.rsplit('/').next().unwrap_or_default();
            patch.path = format!("{ARCHIVE}/{}/{name}", new.unwrap_or_default());
        }
        if let [Some(old), Some(new)] = &self.titles {
            let titles = patch.lines_mut().flatten().filter(|line| *line == old);
            titles.for_each(|line| line.clone_from(new));
        }
    }
}

/// Respells the lines that a patch removes as the file has them now, where a confirmation has only
/// renewed their date or source. A line that takes the place of the same words keeps that date.
pub(crate) fn follow_confirmations(patch: &mut Patch, current: &[&str]) {
    let present: HashSet<&str> = current.iter().map(|line| line.trim_end()).collect();
    let mut by_words: HashMap<&str, Vec<&str>> = HashMap::default();
    current.iter().for_each(|line| by_words.entry(unstamped(line)).or_default().push(line));
    for hunk in &mut patch.hunks {
        for line in hunk.removed.iter_mut().filter(|line| !present.contains(line.trim_end())) {
            let then = stamp_of(line);
            let mut alike = by_words.get(unstamped(line)).into_iter().flatten();
            let is_confirmed = |line: &&&str| {
                let now = stamp_of(line);
                now.date >= then.date
                    && Stamp { date: then.date, source: then.source.clone(), ..now } == then
            };
            let Some(now) = alike.find(is_confirmed) else { continue };
            for old in hunk.added.iter_mut().filter(|old| unstamped(old) == unstamped(now)) {
                let stamp = Stamp { date: stamp_of(now).date, ..stamp_of(old) };
                *old = format!("{} {stamp}{}", unstamped(old), lines::ending(old));
            }
            (*now).clone_into(line);
        }
    }
}

fn stamp_of(line: &str) -> Stamp {
    let comment = line[unstamped(line).len()..].trim();
    Stamp::parse(comment.trim_start_matches("<!--").trim_end_matches("-->"))
}
