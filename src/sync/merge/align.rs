//! Giving each file one path on all sides, and two files two paths.

use std::collections::BTreeSet;

use super::Sides;
use crate::store;
use crate::store::layout::{self, ARCHIVE, SUFFIX};
use crate::sync::files::{Files, contents};
use crate::text::names;

pub(super) fn paths(sides: &mut Sides<Files>) {
    follow_renames(&sides.ours, &mut sides.base, &mut sides.theirs);
    follow_renames(&sides.theirs, &mut sides.base, &mut sides.ours);
    take_their_spelling(sides);
    part_archive_files(sides);
}

fn topics(files: &Files) -> BTreeSet<String> {
    files.keys().filter_map(|path| layout::topic_of(path)).map(str::to_owned).collect()
}

/// Where `mover` renamed a topic, renames it on the other sides too, so that what was written to it
/// meanwhile follows it. A file is renamed if most facts of the old are most facts of the new.
fn follow_renames(mover: &Files, base: &mut Files, other: &mut Files) {
    let only_in = |files: &Files, but: &Files| -> Vec<_> {
        let is_live = |path: &str| !layout::is_archived(path) && path != store::INDEX;
        let own = files.iter().filter(|(path, _)| is_live(path) && !but.contains_key(*path));
        own.filter_map(|file| Some((layout::topic_of(file.0)?.to_owned(), contents([file]))))
            .collect()
    };
    let gone = only_in(base, mover);
    let mut come = if gone.is_empty() { Vec::new() } else { only_in(mover, base) };
    come.retain(|(topic, _)| !other.contains_key(&layout::live_path(topic)));
    for (old, before) in gone {
        let found = come.iter().position(|(new, after)| {
            let shared = before.intersection(after).count();
            names::same(&old, new) || 2 * shared > before.len().max(after.len())
        });
        if let Some((new, _)) = found.map(|at| come.remove(at)) {
            rename(base, &old, &new);
            rename(other, &old, &new);
        }
    }
}

/// `Site Roadmap` and `site-roadmap` are one topic, though two machines each began it.
fn take_their_spelling(sides: &mut Sides<Files>) {
    let Sides { base, ours, theirs } = sides.map(topics);
    for own in ours.iter().filter(|topic| !theirs.contains(*topic) && !base.contains(*topic)) {
        if let Some(twin) = theirs.difference(&ours).find(|topic| names::same(topic, own)) {
            rename(&mut sides.ours, own, twin);
        }
    }
}

/// Renames a topic's live file and its archive, where the new path is free.
fn rename(files: &mut Files, old: &str, new: &str) {
    let paths = files.keys().filter(|path| layout::topic_of(path) == Some(old));
    for path in paths.cloned().collect::<Vec<_>>() {
        let target = match path.strip_prefix(&format!("{ARCHIVE}/{old}")) {
            Some(rest) if layout::is_archived(&path) => format!("{ARCHIVE}/{new}{rest}"),
            _ => layout::live_path(new),
        };
        if !files.contains_key(&target)
            && let Some(file) = files.remove(&path)
        {
            files.insert(target, file);
        }
    }
}

/// Two machines that archived in the same second made two files, perhaps for different reasons.
fn part_archive_files(sides: &mut Sides<Files>) {
    let is_clash = |path: &&String| {
        let Sides { base, ours, theirs } = sides.at(path);
        // A file right in `archive/` is its topic's only by its name.
        layout::is_archived(path)
            && path.matches('/').count() > 1
            && base.is_none()
            && theirs.is_some_and(|theirs| Some(theirs) != ours)
    };
    for path in sides.ours.keys().filter(is_clash).cloned().collect::<Vec<_>>() {
        let free = free_archive_path(&path, sides, &Files::new());
        if let Some(file) = sides.ours.remove(&path) {
            sides.ours.insert(free, file);
        }
    }
}

/// Returns `wanted`, numbered if any side or the `merged` files have it.
pub(super) fn free_archive_path(wanted: &str, sides: &Sides<Files>, merged: &Files) -> String {
    let all = [&sides.base, &sides.ours, &sides.theirs, merged];
    let (stem, _) = layout::archive_order(wanted);
    let numbered = (2..).map(|number| format!("{stem}-{number}{SUFFIX}"));
    let mut paths = std::iter::once(wanted.to_owned()).chain(numbered);
    paths.find(|path| all.iter().all(|files| !files.contains_key(path))).unwrap_or_default()
}
