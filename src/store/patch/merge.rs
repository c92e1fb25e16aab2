//! Applying a patch to a file that may have changed since the patch was made.
//!
//! Lines are found by their text and placed by their old neighbours. The rules know just enough
//! Markdown to keep a line in its section, and to keep a heading that newer lines now rely on.

use std::collections::HashMap;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{Hunk, Patch};
use crate::text::lines;

/// Short hashes of the line above a hunk, the line below it, and the section heading above it;
/// zero for none. They are too short to reveal those lines.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Anchors(u16, u16, u16);

impl Anchors {
    pub fn is_in_section(self) -> bool {
        self.2 != 0
    }
}

/// A line of the result.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum MergedLine<'a> {
    /// The current line with this index.
    Kept(usize),
    New(&'a str),
}

impl MergedLine<'_> {
    /// Returns its text, given the current lines.
    pub fn render(&self, current: &[&str]) -> String {
        match *self {
            Self::Kept(at) => current[at].to_owned(),
            Self::New(line) => line.to_owned(),
        }
    }
}

pub struct Merged<'a> {
    pub lines: Vec<MergedLine<'a>>,
    /// The lines of content that the patch removes but the file no longer has.
    pub missing: Vec<&'a str>,
}

/// Finds the anchors of successive hunks in one pass over the file.
pub(crate) struct AnchorWalk<'a> {
    lines: &'a [&'a str],
    passed: usize,
    heading: u16,
}

impl<'a> AnchorWalk<'a> {
    pub fn new(lines: &'a [&'a str]) -> Self {
        Self { lines, passed: 0, heading: 0 }
    }

    pub fn around(&mut self, hunk: Range<usize>) -> Anchors {
        let headings = self.lines[self.passed..hunk.start].iter().rfind(|line| level(line) > 1);
        self.heading = headings.map_or(self.heading, |line| anchor(line));
        self.passed = hunk.start;
        let above = self.lines[..hunk.start].iter().rfind(|line| !lines::is_blank(line));
        let below = self.lines[hunk.end..].iter().find(|line| !lines::is_blank(line));
        Anchors(
            above.map_or(0, |line| anchor(line)),
            below.map_or(0, |line| anchor(line)),
            self.heading,
        )
    }
}

/// Applies a patch to `current`. With `is_exact`, these are the lines that it was made from.
pub fn apply<'a>(patch: &'a Patch, current: &[&str], is_exact: bool) -> Merged<'a> {
    let mut merge = Merge::new(current);
    let fits = |hunk: &Hunk| {
        current
            .get(hunk.at.0..)
            .is_some_and(|rest| rest.iter().take(hunk.removed.len()).eq(&hunk.removed))
    };
    if is_exact && patch.hunks.iter().all(fits) {
        for hunk in &patch.hunks {
            merge.gone[hunk.at.0..][..hunk.removed.len()].fill(true);
            merge.come[hunk.at.0].extend(hunk.added.iter().map(String::as_str));
        }
    } else if patch.before.is_none() {
        return recreate(patch, current);
    } else {
        merge.index_lines();
        for hunk in &patch.hunks {
            merge.place(hunk);
        }
    }
    merge.finish()
}

/// Joins lines, closing any that lacked an end and is no longer last.
pub fn join(lines: impl Iterator<Item = String>) -> String {
    lines.fold(String::new(), |mut text, line| {
        if !lines::is_closed(&text) {
            text.push_str(lines::ending(&text));
        }
        text + &line
    })
}

struct Merge<'a, 'c> {
    current: &'c [&'c str],
    /// Where each line's content, and each anchor, occurs.
    by_content: HashMap<&'c str, Vec<usize>>,
    by_anchor: HashMap<u16, Vec<usize>>,
    gone: Vec<bool>,
    /// The lines that come before each current line, and after the last.
    come: Vec<Vec<&'a str>>,
    missing: Vec<&'a str>,
}

impl<'a, 'c> Merge<'a, 'c> {
    fn new(current: &'c [&'c str]) -> Self {
        Self {
            current,
            by_content: HashMap::new(),
            by_anchor: HashMap::new(),
            gone: vec![false; current.len()],
            come: vec![Vec::new(); current.len() + 1],
            missing: Vec::new(),
        }
    }

    fn index_lines(&mut self) {
        for (at, line) in self.current.iter().enumerate().filter(|(_, line)| !lines::is_blank(line))
        {
            self.by_content.entry(line.trim_end()).or_default().push(at);
            self.by_anchor.entry(anchor(line)).or_default().push(at);
        }
    }

    fn place(&mut self, hunk: &'a Hunk) {
        // A line that only gained or lost its line end has not changed.
        let same = hunk
            .removed
            .iter()
            .zip(&hunk.added)
            .take_while(|(a, b)| a.trim_end() == b.trim_end())
            .count();
        let (removed, added) = (&hunk.removed[same..], &hunk.added[same..]);
        // The same line may stand in another section, where it says something else.
        let scope = self.scope(hunk);
        let is_there = |run: &[String]| self.holds(run, &scope, hunk.near);
        if !lines::is_blank(&added.concat())
            && is_there(added)
            && (lines::is_blank(&removed.concat()) || !is_there(removed))
        {
            return;
        }
        let found = self.locate(removed, hunk, &scope);
        let added = if lines::is_blank(&added.concat()) { &[] } else { added };
        found.iter().for_each(|at| self.gone[*at] = true);
        if added.is_empty() {
            self.spare_frame(&found, hunk.near);
        }
        if let Some(first) = added.first() {
            let at = found.first().copied().unwrap_or_else(|| self.spot_for(first, hunk));
            self.come[at].extend(added.iter().map(String::as_str));
        }
    }

    /// Returns the lines of the section that a hunk was in. For one that spans sections, or whose
    /// heading is gone, that is the whole file.
    fn scope(&self, hunk: &Hunk) -> Range<usize> {
        let end = self.current.len();
        let start = if hunk.near.2 == 0 {
            Some(0)
        } else {
            self.nearest(hunk.near.2, hunk.at.0).map(|at| at + 1)
        };
        match start.filter(|_| !hunk.removed.iter().chain(&hunk.added).any(|line| level(line) > 1))
        {
            Some(start) => {
                start..(start..end).find(|at| level(self.current[*at]) > 1).unwrap_or(end)
            }
            None => 0..end,
        }
    }

    /// Tells whether a run of lines stands in `scope`, in one piece. Lines that are nested in a fact
    /// count only below the line that they were below.
    fn holds(&self, run: &[String], scope: &Range<usize>, near: Anchors) -> bool {
        let wanted = || run.iter().map(|line| line.trim_end()).filter(|line| !line.is_empty());
        let Some(first) = wanted().next() else {
            return false;
        };
        let starts =
            self.by_content.get(first).into_iter().flatten().filter(|at| scope.contains(at));
        starts
            .filter(|at| !first.starts_with([' ', '\t']) || self.neighbours(**at).0 == near.0)
            .any(|at| {
                let own = self.current[*at..]
                    .iter()
                    .map(|line| line.trim_end())
                    .filter(|line| !line.is_empty());
                own.take(wanted().count()).eq(wanted())
            })
    }

    /// Returns the anchors of the lines above and below one.
    fn neighbours(&self, at: usize) -> (u16, u16) {
        let is_content = |line: &&&str| !lines::is_blank(line);
        let (above, below) = (
            self.current[..at].iter().rfind(is_content),
            self.current[at + 1..].iter().find(is_content),
        );
        (above.map_or(0, |line| anchor(line)), below.map_or(0, |line| anchor(line)))
    }

    /// Finds the lines to remove, each nearest to where it is expected.
    fn locate(&mut self, removed: &'a [String], hunk: &Hunk, scope: &Range<usize>) -> Vec<usize> {
        let above =
            self.nearest(hunk.near.0, hunk.at.0).or_else(|| self.nearest(hunk.near.2, hunk.at.0));
        let mut expected = above.map_or(hunk.at.0, |at| at + 1);
        let mut found = Vec::new();
        for (number, line) in removed.iter().enumerate() {
            if lines::is_blank(line) {
                if !found.is_empty()
                    && self.current.get(expected).is_some_and(|line| lines::is_blank(line))
                {
                    found.push(expected);
                    expected += 1;
                }
                continue;
            }
            let places = self.by_content.get(line.trim_end()).into_iter().flatten().copied();
            // A person may have put a heading above the line since; its neighbours then vouch for it.
            let is_vouched_for = |at: usize| {
                let (above, below) = self.neighbours(at);
                (above != 0 && above == hunk.near.0)
                    || (below != 0 && below == hunk.near.1)
                    || (at == expected && !found.is_empty())
            };
            match places
                .filter(|at| !self.gone[*at] && (scope.contains(at) || is_vouched_for(*at)))
                .min_by_key(|at| (!scope.contains(at), *at < expected, at.abs_diff(expected)))
            {
                Some(at) => {
                    let opens_with_blank =
                        found.is_empty() && number > 0 && lines::is_blank(&removed[number - 1]);
                    found.extend(
                        at.checked_sub(1)
                            .filter(|at| opens_with_blank && lines::is_blank(self.current[*at])),
                    );
                    found.push(at);
                    self.gone[at] = true;
                    expected = at + 1;
                }
                // A heading that was reworded since stays, and stands in nobody's way.
                None if level(line) > 0 => {}
                None => self.missing.push(line),
            }
        }
        found
    }

    /// Keeps the headings and blank lines of a hunk where lines added since stand under them.
    fn spare_frame(&mut self, found: &[usize], near: Anchors) {
        let is_newer = |at: usize| {
            !self.gone[at]
                && !lines::is_blank(self.current[at])
                && anchor(self.current[at]) != near.1
        };
        let mut spared = Vec::new();
        let mut in_fence = false;
        for &at in found {
            in_fence ^= self.current[at].starts_with("```") || self.current[at].starts_with("~~~");
            let depth = if in_fence { 0 } else { level(self.current[at]) };
            let is_inside = |below: &usize| {
                !(1..=depth).contains(&level(self.current[*below]))
                    && anchor(self.current[*below]) != near.1
            };
            if depth > 0 && (at + 1..self.current.len()).take_while(is_inside).any(is_newer) {
                let beside = [at.wrapping_sub(1), at + 1].into_iter();
                spared.extend(
                    beside.filter(|at| {
                        self.current.get(*at).is_some_and(|line| lines::is_blank(line))
                    }),
                );
                spared.push(at);
            }
        }
        // The blank line that opened a list stays while the list goes on.
        let goes_on =
            found.last().is_some_and(|last| last + 1 < self.current.len() && is_newer(last + 1));
        spared.extend(
            found.first().filter(|first| goes_on && lines::is_blank(self.current[**first])),
        );
        spared.into_iter().for_each(|at| self.gone[at] = false);
    }

    /// Returns the index before which lines that open with `first` belong.
    fn spot_for(&self, first: &str, hunk: &Hunk) -> usize {
        let Anchors(above, below, heading) = hunk.near;
        let end = self.current.len();
        if let Some(above) = self.nearest(above, hunk.at.0) {
            // Lines nested under the neighbour since must stay with it.
            let is_nested = |line: &str| line.starts_with([' ', '\t']) && !lines::is_blank(line);
            let stays_above = |at: &usize| match self.current[*at] {
                line if lines::is_blank(line) => {
                    level(self.current[above]) > 0 && !lines::is_blank(first)
                }
                line => is_nested(line) && !is_nested(first),
            };
            return (above + 1..end).find(|at| !stays_above(at)).unwrap_or(end);
        }
        if above == 0 {
            return 0;
        }
        if let Some(below) =
            self.nearest(below, hunk.at.0).filter(|at| level(self.current[*at]) == 0)
        {
            return below;
        }
        let start = self.nearest(heading, hunk.at.0).map_or(0, |at| at + 1);
        let next_section = (start..end).find(|at| level(self.current[*at]) > 1).unwrap_or(end);
        (start..next_section)
            .rfind(|at| !lines::is_blank(self.current[*at]))
            .map_or(next_section, |at| at + 1)
    }

    fn nearest(&self, anchor: u16, to: usize) -> Option<usize> {
        self.by_anchor.get(&anchor)?.iter().copied().min_by_key(|at| at.abs_diff(to))
    }

    fn finish(self) -> Merged<'a> {
        let mut lines = Vec::with_capacity(self.current.len());
        for (at, come) in self.come.iter().enumerate() {
            lines.extend(come.iter().copied().map(MergedLine::New));
            lines.extend((self.gone.get(at) == Some(&false)).then_some(MergedLine::Kept(at)));
        }
        Merged { lines, missing: self.missing }
    }
}

/// Brings a whole file back where another has taken its name: the old lines first, and the new
/// file's lines outside any section before the old sections.
fn recreate<'a>(patch: &'a Patch, current: &[&str]) -> Merged<'a> {
    let old: Vec<&str> =
        patch.hunks.iter().flat_map(|hunk| &hunk.added).map(String::as_str).collect();
    let first_section =
        |lines: &[&str]| lines.iter().position(|line| level(line) > 1).unwrap_or(lines.len());
    let (old_top, old_sections) = old.split_at(first_section(&old));
    let split = first_section(current);
    // The new file's front matter and title stay in front, and displace the old title.
    let head = current[..split].iter().position(|line| level(line) == 1).map_or(0, |at| at + 1);
    let old_head = old_top.iter().position(|line| level(line) == 1).map_or(0, |at| at + 1);
    let is_new = |at: &usize| lines::is_blank(current[*at]) || !old_top.contains(&current[*at]);
    let mut lines: Vec<MergedLine<'a>> = Vec::new();
    if head > 1 || old_head == 0 {
        lines.extend((0..head).map(MergedLine::Kept));
        lines.extend(old_top[old_head..].iter().copied().map(MergedLine::New));
    } else {
        lines.extend(old_top.iter().copied().map(MergedLine::New));
    }
    lines.extend((head..split).filter(is_new).map(MergedLine::Kept));
    lines.extend(old_sections.iter().copied().map(MergedLine::New));
    if current[split..] != *old_sections {
        lines.extend((split..current.len()).map(MergedLine::Kept));
    }
    Merged { lines, missing: Vec::new() }
}

fn anchor(line: &str) -> u16 {
    (xxhash_rust::xxh3::xxh3_64(line.trim_end().as_bytes()) as u16).max(1)
}

/// Returns the level of a `#` heading, or zero for any other line.
fn level(line: &str) -> usize {
    let rest = line.trim_start_matches('#');
    if rest.starts_with([' ', '\t']) { line.len() - rest.len() } else { 0 }
}
