//! Changing one fact or line in place.
//!
//! Each edit lists a few ways to spell itself, tidiest first, and takes the first under which the
//! document reads as intended.

use std::collections::HashMap;
use std::ops::Range;

use super::statement::stamp_gap;
use super::{Block, Body, Document, Form, SECTION_SEPARATOR, Stamp, Statement, Wording, front};
use crate::text::encoding::{spelled_like, spelling_of};
use crate::text::lines;

/// An empty comment, which keeps two blocks apart where a blank line would not.
pub const SEPARATOR: &str = "<!-- -->";

/// No spelling of an edit left the other facts as they were.
#[derive(Debug, PartialEq, Eq)]
pub struct Unplaceable {
    /// The line near which it was tried.
    pub line: usize,
}

/// A span of the source, and what takes its place.
type Splice = (Range<usize>, String);

/// What an edit should do to the facts.
#[derive(Clone, Copy, Default)]
struct Intent<'a> {
    /// The block of the fact that goes or changes.
    replaces: Option<usize>,
    /// The section and wording of the fact that comes.
    adds: Option<(Option<&'a str>, &'a Wording)>,
}

impl Document {
    /// Adds a fact at the end of a section, which is created if need be. Returns its block.
    pub fn add(&mut self, section: Option<&str>, wording: &Wording) -> Result<usize, Unplaceable> {
        let body = wording.item("\n");
        self.place(section, wording, |bullet| format!("{bullet} {body}"))
    }

    /// Adds a fact of another document as it is spelled there. Returns its block.
    pub fn adopt(
        &mut self,
        section: Option<&str>,
        from: &Self,
        block: usize,
    ) -> Result<usize, Unplaceable> {
        let line = from.blocks[block].line;
        let wording = &from.blocks[block].statement().ok_or(Unplaceable { line })?.wording;
        self.add_as(section, wording, from.lines_of(block))
    }

    pub(super) fn add_as(
        &mut self,
        section: Option<&str>,
        wording: &Wording,
        lines: &str,
    ) -> Result<usize, Unplaceable> {
        // A fence that is never closed can only be moved by spelling it afresh.
        self.place(section, wording, |_| lines.to_owned()).or_else(|_| self.add(section, wording))
    }

    /// Changes what a fact says, leaving its marker and, if the key stays, its label.
    pub fn reword(&mut self, block: usize, wording: &Wording) -> Result<usize, Unplaceable> {
        let line = self.blocks[block].line;
        let (wording, splices) = self.respellings(block, wording).ok_or(Unplaceable { line })?;
        let section = self.section_of(block).map(str::to_owned);
        let intent = Intent { replaces: Some(block), adds: Some((section.as_deref(), &wording)) };
        let reworded =
            splices.into_iter().find_map(|(span, text)| self.try_splice(span, &text, intent));
        reworded.ok_or(Unplaceable { line })
    }

    /// Rewords many facts, given in the order of their blocks. An error has the block at fault.
    pub fn reword_all(&mut self, facts: &[(usize, Wording)]) -> Result<(), (usize, Unplaceable)> {
        match facts {
            [] => {}
            [(block, wording)] => {
                _ = self.reword(*block, wording).map_err(|fault| (*block, fault))?
            }
            _ => match self.tidily_reworded(facts) {
                Some(reworded) => *self = reworded,
                // Halving finds those that need another spelling. The lower half goes first, so
                // that the numbers of the blocks above hold.
                None => {
                    let (upper, lower) = facts.split_at(facts.len() / 2);
                    self.reword_all(lower)?;
                    self.reword_all(upper)?;
                }
            },
        }
        Ok(())
    }

    /// Returns the document with each fact in its tidiest new spelling, if it reads as intended.
    fn tidily_reworded(&self, facts: &[(usize, Wording)]) -> Option<Self> {
        let (spell, mut source, mut copied) = (spelling_of(&self.source), String::new(), 0);
        let mut wordings = HashMap::new();
        for (block, wording) in facts {
            let (wording, splices) = self.respellings(*block, wording)?;
            let (span, text) = splices.first()?;
            source.extend([self.source.get(copied..span.start)?, &spell(text)]);
            copied = span.end;
            wordings.insert(*block, wording);
        }
        source.push_str(&self.source[copied..]);
        let expected = self
            .facts()
            .map(|(at, fact)| (self.section_of(at), wordings.get(&at).unwrap_or(&fact.wording)));
        let reworded = Self::parse_as(source, self.is_index);
        reworded.reads_as(&Vec::from_iter(expected)).then_some(reworded)
    }

    /// Returns how a reworded fact should read, and the splices that may do it, tidiest first.
    fn respellings(&self, block: usize, wording: &Wording) -> Option<(Wording, Vec<Splice>)> {
        let (span, old) = (self.blocks[block].span.clone(), self.blocks[block].statement()?);
        let ending = self.ending();
        let wording = Wording { done: old.wording.done, ..wording.clone() };
        let mut splices = Vec::new();
        if (&old.wording.key, &old.wording.text) == (&wording.key, &wording.text) {
            splices.push(self.restamp(old, &wording.stamp));
        }
        let end = old.text_span.end.max(old.stamp_span.as_ref().map_or(0, |stamp| stamp.end));
        let indent = if let Form::Item(indent) = old.form { indent } else { 0 };
        let label = match self.source[old.lead..old.text_span.start].trim_end() {
            label if !label.is_empty() && old.wording.key == wording.key => format!("{label} "),
            _ => wording.label(),
        };
        splices.push((old.lead..end, format!("{label}{}", wording.body(indent, ending))));
        let item = format!("- {}{ending}", wording.item(ending));
        splices.push((span.clone(), item.clone()));
        splices.push((span, format!("{ending}{item}{ending}{SEPARATOR}{ending}{ending}")));
        Some((wording, splices))
    }

    /// Puts lines that are no facts after the block `after`, or at the very start.
    pub fn insert_lines(&mut self, after: Option<usize>, text: &str) -> Result<(), Unplaceable> {
        let placed = self.try_after(after, text, Intent::default());
        placed.map(drop).ok_or(Unplaceable { line: after.map_or(1, |at| self.blocks[at].line) })
    }

    /// Replaces a span that is outside every fact.
    pub fn replace_span(&mut self, span: Range<usize>, text: &str) -> Result<(), Unplaceable> {
        let line = lines::number_at(&self.source, span.start);
        self.try_splice(span, text, Intent::default()).map(drop).ok_or(Unplaceable { line })
    }

    /// Replaces the lines of a block that is no fact.
    pub fn replace_lines(&mut self, block: usize, text: &str) -> Result<(), Unplaceable> {
        self.replace_span(self.blocks[block].span.clone(), &lines::with_ending(text, self.ending()))
    }

    /// Sets or removes a front matter field, leaving the other lines as they are.
    pub fn set_field(&mut self, name: &str, value: Option<&str>) -> Result<(), Unplaceable> {
        let ending = self.ending();
        let line = value.map_or_else(String::new, |value| front::field_line(name, value) + ending);
        match self.front_matter() {
            Some(front) => self.replace_span(front.place_for(name), &line),
            None if value.is_none() => Ok(()),
            None => self.replace_span(0..0, &format!("---{ending}{line}---{ending}")),
        }
    }

    fn restamp(&self, old: &Statement, stamp: &Stamp) -> Splice {
        let end = old.text_span.end;
        match &old.stamp_span {
            Some(span) if stamp.is_empty() => {
                (self.source[..span.start].trim_end().len()..span.end, String::new())
            }
            Some(span) => (span.clone(), stamp.to_string()),
            None if stamp.is_empty() => (end..end, String::new()),
            None => {
                let gap = stamp_gap(&self.source[old.lead..end], old.form, self.ending());
                (end..end, format!("{gap}{stamp}"))
            }
        }
    }

    /// Puts the lines that `spell` makes from a bullet into a section.
    fn place(
        &mut self,
        section: Option<&str>,
        wording: &Wording,
        spell: impl Fn(char) -> String,
    ) -> Result<usize, Unplaceable> {
        let (headings, anchors) = self.anchors_for(section);
        let intent = Intent { replaces: None, adds: Some((section, wording)) };
        let line = anchors.first().copied().flatten().map_or(1, |at| self.blocks[at].line);
        let placed = anchors.into_iter().find_map(|after| {
            let bullet = bullet_after(self.item_marker(after));
            self.try_after(after, &format!("{headings}{}", spell(bullet)), intent)
        });
        placed.ok_or(Unplaceable { line })
    }

    /// Returns the first character of a block, if it is a list item.
    pub(super) fn item_marker(&self, block: Option<usize>) -> Option<char> {
        self.lines_of(block.filter(|at| self.blocks[*at].is_item())?).chars().next()
    }

    /// Returns the headings that a section still needs, and the blocks after which its next fact
    /// could go, best first.
    fn anchors_for(&self, section: Option<&str>) -> (String, Vec<Option<usize>>) {
        let is_section = |at: &usize| matches!(self.blocks[*at].body, Body::Section(_));
        let level = |at: usize| self.blocks[at].heading().map_or(0, |heading| heading.level);
        let (parent, missing) = self.deepest_heading(section);
        let first = parent.map_or(0, |at| at + 1);
        let own_end = (first..self.blocks.len()).find(is_section).unwrap_or(self.blocks.len());
        if missing.is_empty() {
            let last_fact = (first..own_end).rfind(|at| self.blocks[*at].statement().is_some());
            let last = last_fact.map_or(own_end, |at| at + 1);
            // Earlier places are for when the last block never closes and would swallow the fact.
            return (
                String::new(),
                (first..=last).rev().take(4).map(|at| at.checked_sub(1)).collect(),
            );
        }
        let ends_parent =
            |at: &usize| is_section(at) && parent.is_some_and(|p| level(*at) <= level(p));
        let end = (first..self.blocks.len()).find(ends_parent).unwrap_or(self.blocks.len());
        let sibling = (first..end).rfind(|at| is_section(at) && self.blocks[*at].under == parent);
        let top = parent.map_or(2, |at| level(at) + 1).min(sibling.map_or(6, level));
        let heading =
            |(depth, text): (usize, &&str)| format!("{} {text}\n\n", "#".repeat(top + depth));
        let headings = missing.iter().enumerate().map(heading).collect();
        (headings, vec![end.checked_sub(1), own_end.checked_sub(1)])
    }

    /// Returns the heading for as much of a section's path as exists, and the rest of the path.
    fn deepest_heading<'s>(&self, section: Option<&'s str>) -> (Option<usize>, Vec<&'s str>) {
        let mut missing = Vec::new();
        let mut path = section;
        while let Some(wanted) = path {
            let is_wanted =
                |body: &Body| matches!(body, Body::Section(heading) if heading.path == wanted);
            if let Some(at) = self.find(is_wanted).next_back() {
                return (Some(at), missing);
            }
            let split = wanted.rsplit_once(SECTION_SEPARATOR);
            missing.insert(0, split.map_or(wanted, |(_, last)| last));
            path = split.map(|(parent, _)| parent);
        }
        (None, missing)
    }

    fn try_after(&mut self, after: Option<usize>, text: &str, intent: Intent<'_>) -> Option<usize> {
        let ending = self.ending();
        let at = after.map_or(0, |block| self.blocks[block].span.end);
        let next = self.blocks.get(after.map_or(0, |block| block + 1));
        let is_item = text.starts_with(['-', '*', '+']);
        let joins = |block: &Block| is_item && block.is_item();
        let close = if lines::is_closed(&self.source[..at]) { "" } else { ending };
        let above = if after.is_none_or(|block| joins(&self.blocks[block])) { "" } else { ending };
        let below = if next.is_some_and(|next| next.span.start == at && !joins(next)) {
            ending
        } else {
            ""
        };
        let text = lines::with_ending(text, ending);
        let wall = format!("{ending}{SEPARATOR}{ending}{ending}");
        [(above, below), (ending, ending), (above, &wall), (&wall, ending), (&wall, &wall)]
            .into_iter()
            .find_map(|(above, below)| {
                self.try_splice(at..at, &format!("{close}{above}{text}{below}"), intent)
            })
    }

    /// Splices `text` in and keeps it if the facts then read as intended. Returns the block of
    /// the fact that came, if one should.
    fn try_splice(&mut self, span: Range<usize>, text: &str, intent: Intent<'_>) -> Option<usize> {
        let text = spelled_like(&self.source, text);
        // Parsing resumes two blocks back, which keeps a long run of appends linear. An opening
        // `---` that is no front matter could become one, and a comment that has lost its end could
        // find another, so then it starts from the top.
        let may_gain_front = self.source.starts_with("---") && self.front_matter().is_none();
        let may_end_comment = match text.split_once("<!--") {
            Some((first, _)) => first.contains("-->"),
            None => text.contains("-->") || self.source[span.clone()].contains("<!--"),
        };
        let before = self.blocks.partition_point(|block| block.span.start < span.start);
        let kept = if may_gain_front || may_end_comment { 0 } else { before.saturating_sub(2) };
        let (start, line) =
            if kept == 0 { (0, 1) } else { (self.blocks[kept].span.start, self.blocks[kept].line) };

        let section = |at: usize| self.section_of(at).map(str::to_owned);
        let old_sections: Vec<_> = (kept..self.blocks.len()).map(section).collect();
        let (old_blocks, old_first_heading) = (self.blocks.split_off(kept), self.first_heading);
        let old_text = self.source[span.clone()].to_owned();
        self.source.replace_range(span.clone(), &text);
        self.parse_from(start, line);

        let mut expected = Vec::new();
        let mut position = 0;
        for (at, (block, section)) in old_blocks.iter().zip(&old_sections).enumerate() {
            if let Some(statement) =
                block.statement().filter(|_| intent.replaces != Some(kept + at))
            {
                position += usize::from(block.span.start < span.start);
                expected.push((section.as_deref(), &statement.wording));
            }
        }
        expected.splice(position..position, intent.adds);
        let facts =
            || (kept..self.blocks.len()).filter_map(|at| Some((at, self.blocks[at].statement()?)));
        if facts().map(|(at, statement)| (self.section_of(at), &statement.wording)).eq(expected) {
            return Some(facts().nth(position).map_or(kept, |(at, _)| at));
        }
        self.source.replace_range(span.start..span.start + text.len(), &old_text);
        self.blocks.truncate(kept);
        self.blocks.extend(old_blocks);
        self.first_heading = old_first_heading;
        None
    }
}

/// Returns the bullet that goes on with the list of an item that starts with `marker`.
pub(super) fn bullet_after(marker: Option<char>) -> char {
    marker.filter(|c| matches!(c, '*' | '+')).unwrap_or('-')
}
