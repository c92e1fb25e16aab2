//! Changed lines, laid out for someone who does not read Markdown or patches.

use crate::commands::Change;
use crate::document::STUB_MARK;
use crate::store::{self, layout};

/// How many lines of a file show before the rest is unfolded.
const OPEN: usize = 8;
/// How many lines of a file are on the page at all.
const MOST: usize = 400;

/// The changes to one file.
pub(super) struct Diff {
    pub path: String,
    lines: Vec<DiffLine>,
    /// How many changed lines are beyond [`MOST`].
    pub omitted: usize,
}

pub(super) struct DiffLine {
    pub is_added: bool,
    pub text: String,
    /// What its trailing comment says: the date and the flags.
    pub note: String,
}

impl Diff {
    pub fn of(change: &Change) -> Self {
        let mut diff = Self::new(&change.path);
        change.removed.iter().for_each(|line| diff.push(false, line));
        change.added.iter().for_each(|line| diff.push(true, line));
        diff
    }

    /// Reads a unified diff.
    pub fn all_in(unified: &str) -> Vec<Self> {
        let (mut diffs, mut lines) = (Vec::new(), unified.lines().peekable());
        while let Some(line) = lines.next() {
            let old = named(line, "--- ", "a/");
            let new = lines.peek().and_then(|next| named(next, "+++ ", "b/"));
            if let (Some(old), Some(new)) = (old, new) {
                lines.next();
                diffs.push(Self::new(if new.is_empty() { old } else { new }));
            } else if let (Some(diff), Some(text)) =
                (diffs.last_mut(), line.strip_prefix(['+', '-']))
            {
                diff.push(line.starts_with('+'), text);
            }
        }
        diffs
    }

    fn new(path: &str) -> Self {
        Self { path: path.to_owned(), lines: Vec::new(), omitted: 0 }
    }

    fn push(&mut self, is_added: bool, line: &str) {
        // The stub's own words are for an agent, and the comment on a state is for mem.
        let line = if line.contains(STUB_MARK) { "Older facts are in the archive." } else { line };
        let line = if line.starts_with("<!-- mem:") { "" } else { line.trim_end() };
        let commented = line.strip_suffix("-->").and_then(|rest| rest.rsplit_once("<!--"));
        let (text, note) = commented.unwrap_or((line, ""));
        let text = text.strip_prefix("- ").unwrap_or(text).trim_end();
        let keyed = text.strip_prefix("**").and_then(|rest| rest.split_once("**: "));
        let text = keyed.map_or_else(|| text.to_owned(), |(key, rest)| format!("{key}: {rest}"));
        match self.lines.len() {
            _ if line.is_empty() => {}
            MOST => self.omitted += 1,
            _ => self.lines.push(DiffLine { is_added, text, note: note.trim().to_owned() }),
        }
    }

    /// Returns the lines that show at once, and those that are folded away.
    pub fn parts(&self) -> (&[DiffLine], &[DiffLine]) {
        self.lines.split_at(self.lines.len().min(OPEN))
    }

    /// Returns the words of the lines that came, or of those that went, headings aside.
    pub fn facts(&self, is_added: bool) -> impl Iterator<Item = &str> {
        let own = self.lines.iter().filter(move |line| line.is_added == is_added);
        own.map(|line| line.text.as_str()).filter(|text| !text.starts_with('#'))
    }

    /// Tells whether it only follows from the other changes, as the index and the archive do.
    pub fn is_bookkeeping(&self) -> bool {
        self.path == store::INDEX || layout::is_archived(&self.path)
    }
}

/// Returns the path in a header line; it is empty for a file that does not exist.
fn named<'l>(line: &'l str, mark: &str, side: &str) -> Option<&'l str> {
    let name = line.strip_prefix(mark)?;
    if name == "/dev/null" { Some("") } else { name.strip_prefix(side) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_removed_rule_is_no_header() {
        let unified =
            "--- a/t.md\n+++ /dev/null\n@@ -1,3 +0,0 @@\n----\n-- **k**: v <!-- pinned -->\n-\n";
        let diffs = Diff::all_in(unified);
        let lines = diffs[0].lines.iter().map(|line| (line.text.as_str(), line.note.as_str()));
        assert_eq!((diffs.len(), diffs[0].path.as_str()), (1, "t.md"));
        assert_eq!(lines.collect::<Vec<_>>(), [("---", ""), ("k: v", "pinned")]);
    }
}
