//! The lines by which two versions of a file differ.

pub mod merge;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use similar::DiffTag;

use self::merge::Anchors;
use super::folder::TextFile;
use crate::text::encoding::Encoding;
use crate::text::lines;

/// A change to one file. It is stored as JSON in the history and in the commit record.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Patch {
    pub path: String,
    /// `None` when the change creates the file.
    pub before: Option<Version>,
    /// `None` when the change deletes the file.
    pub after: Option<Version>,
    /// For a hand edit, when the file was saved, if that was on an earlier day than it was noticed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub saved: Option<DateTime<Utc>>,
    pub hunks: Vec<Hunk>,
}

/// What identifies a file's text, and what it takes to save it again.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Version {
    pub hash: String,
    pub encoding: Encoding,
    pub mode: u32,
}

/// A run of changed lines, each with its line end.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hunk {
    /// How many lines come before it, in the old and in the new version.
    pub at: (usize, usize),
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub removed: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub added: Vec<String>,
    pub near: Anchors,
    /// In the history, the unchanged lines of the facts that it changes a part of. They let a
    /// purge know which fact these lines belong to.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rest: Vec<String>,
}

impl Hunk {
    /// Returns each run of lines that it holds.
    pub fn lines_mut(&mut self) -> [&mut Vec<String>; 3] {
        [&mut self.removed, &mut self.added, &mut self.rest]
    }
}

impl Version {
    fn of(file: &TextFile) -> Self {
        Self { hash: format!("{:016x}", file.hash()), encoding: file.encoding, mode: file.mode }
    }
}

impl Patch {
    pub fn between(path: &str, before: Option<&TextFile>, after: Option<&TextFile>) -> Self {
        Self::aligned(path, [before, after], [before, after])
    }

    /// Returns the patch between two `redacted` versions, at the lines where the `raw` ones differ.
    /// Lines that are redacted alike would otherwise be taken for one another.
    pub fn aligned(
        path: &str,
        redacted: [Option<&TextFile>; 2],
        raw: [Option<&TextFile>; 2],
    ) -> Self {
        let ([before, after], [old, new], raw) =
            (redacted, redacted.map(lines_of), raw.map(lines_of));
        let is_line_for_line = (raw[0].len(), raw[1].len()) == (old.len(), new.len());
        let compared = if is_line_for_line { [&raw[0], &raw[1]] } else { [&old, &new] };
        let steps = lines::diff(compared[0], compared[1]);
        let owned = |lines: &[&str]| lines.iter().map(|line| (*line).to_owned()).collect();
        let mut hunks = Vec::new();
        let mut walk = merge::AnchorWalk::new(&new);
        let mut at = (0, 0);
        for (tag, gone, come) in steps.iter().map(|step| step.as_tag_tuple()) {
            let end = (at.0 + gone.len(), at.1 + come.len());
            if tag != DiffTag::Equal && old[at.0..end.0] != new[at.1..end.1] {
                let (removed, added) = (owned(&old[at.0..end.0]), owned(&new[at.1..end.1]));
                hunks.push(Hunk {
                    at,
                    removed,
                    added,
                    near: walk.around(at.1..end.1),
                    rest: Vec::new(),
                });
            }
            at = end;
        }
        Self {
            path: path.to_owned(),
            before: before.map(Version::of),
            after: after.map(Version::of),
            saved: None,
            hunks,
        }
    }

    /// Returns the patch that takes this one back.
    pub fn reversed(&self) -> Self {
        let reverse = |hunk: &Hunk| Hunk {
            at: (hunk.at.1, hunk.at.0),
            removed: hunk.added.clone(),
            added: hunk.removed.clone(),
            near: hunk.near,
            rest: hunk.rest.clone(),
        };
        Self {
            path: self.path.clone(),
            before: self.after.clone(),
            after: self.before.clone(),
            saved: None,
            hunks: self.hunks.iter().map(reverse).collect(),
        }
    }

    /// Tells whether `file` is the very version that the patch was made from.
    pub fn starts_from(&self, file: Option<&TextFile>) -> bool {
        same_text(self.before.as_ref(), file)
    }

    /// Applies the patch to whatever the file holds now, as far as it is not there already.
    /// This finishes an interrupted commit, so it never fails and may be repeated.
    pub fn finish(&self, file: Option<&TextFile>) -> Option<TextFile> {
        if same_text(self.after.as_ref(), file) {
            return file.cloned();
        }
        let current = lines_of(file);
        let merged = merge::apply(self, &current, self.starts_from(file));
        self.result(file, merge::join(merged.lines.iter().map(|line| line.render(&current))))
    }

    /// Returns the file that holds `text` after the patch, or `None` if it should not exist.
    pub fn result(&self, current: Option<&TextFile>, text: String) -> Option<TextFile> {
        if lines::is_blank(&text)
            && (self.after.is_none() || (current.is_none() && self.before.is_some()))
        {
            return None;
        }
        Some(match (current, self.after.as_ref()) {
            (Some(current), _) => current.with_text(text),
            (None, Some(version)) => {
                TextFile { text, encoding: version.encoding, mode: version.mode }
            }
            (None, None) => TextFile::new(text),
        })
    }

    /// Returns every run of lines that the patch holds.
    pub fn lines_mut(&mut self) -> impl Iterator<Item = &mut Vec<String>> {
        self.hunks.iter_mut().flat_map(Hunk::lines_mut)
    }
}

fn same_text(version: Option<&Version>, file: Option<&TextFile>) -> bool {
    version.map(|version| version.hash.clone()) == file.map(|file| Version::of(file).hash)
}

fn lines_of(file: Option<&TextFile>) -> Vec<&str> {
    file.map_or_else(Vec::new, |file| lines::split(&file.text).collect())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn file(text: &str) -> TextFile {
        TextFile::new(text.to_owned())
    }

    fn finish(before: &str, after: &str, current: &str) -> String {
        let patch = Patch::between("t.md", Some(&file(before)), Some(&file(after)));
        patch.finish(Some(&file(current))).unwrap().text
    }

    #[test]
    fn an_interrupted_change_merges_with_a_later_edit() {
        assert_eq!(finish("- a\n- b\n", "- a\n- c\n", "- new\n- a\n- b\n"), "- new\n- a\n- c\n");
    }

    #[test]
    fn a_change_that_is_there_already_is_not_made_twice() {
        assert_eq!(finish("- a\n", "- a\n- b\n", "- a\n- b\n- by hand\n"), "- a\n- b\n- by hand\n");
    }

    #[test]
    fn the_same_line_in_another_section_is_another_fact() {
        let (before, after) = ("## A\n- open\n\n## B\n- done\n", "## A\n- done\n\n## B\n- done\n");
        assert_eq!(finish(before, after, &format!("{before}- x\n")), format!("{after}- x\n"));
        let (before, after) = ("## A\n- open\n\n## B\n- open\n", "## A\n- done\n\n## B\n- open\n");
        assert_eq!(finish(before, after, &format!("{after}- x\n")), format!("{after}- x\n"));
    }

    #[test]
    fn a_line_lands_in_its_section_when_its_neighbours_are_gone() {
        let current = "## A\n- x\n\n## B\n- y\n";
        let merged = finish("## A\n- a\n- c\n", "## A\n- a\n- b\n- c\n", current);
        assert_eq!(merged, "## A\n- x\n- b\n\n## B\n- y\n");
    }

    proptest! {
        #[test]
        fn a_patch_and_its_reverse_are_exact(before in "([abc#]|\n|\r\n|\r){0,20}", after in "([abc#]|\n|\r\n|\r){0,20}") {
            let (before, after) = (file(&before), file(&after));
            let patch = Patch::between("t.md", Some(&before), Some(&after));
            prop_assert_eq!(patch.finish(Some(&before)), Some(after.clone()));
            prop_assert_eq!(patch.reversed().finish(Some(&after)), Some(before));
        }
    }
}
