//! Changing one fact or line in place.
//!
//! Each edit lists a few ways to spell itself, tidiest first, and takes the first under which the
//! document reads as intended.

use std::collections::HashMap;
use std::ops::Range;

use super::parse::entries::{DIVIDER, has_divider};
use super::reading::FactInContext;
use super::stamp::Stamp;
use super::statement::{Form, Statement, Wording, stamp_gap};
use super::{Block, Body, Document, Role, SECTION_SEPARATOR, aside, front};
use crate::text::encoding::{spelled_like, spelling_of};
use crate::text::lines;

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
struct ExpectedChange<'a> {
    /// The block of the fact that goes or changes.
    replaces: Option<usize>,
    /// The fact that comes.
    adds: Option<FactInContext<'a>>,
}

impl Document {
    /// Adds a fact at the end of a section, which is created if need be, and under no lead-in.
    /// Returns its block.
    pub fn add(&mut self, section: Option<&str>, wording: &Wording) -> Result<usize, Unplaceable> {
        if self.has_entries {
            let wording = Wording { done: None, step: None, ..wording.clone() };
            return self.place(section, &wording, |_| wording.paragraph());
        }
        self.place(section, wording, |bullet| wording.item(bullet, "\n"))
    }

    /// Changes what a fact says, leaving its marker and, if the key stays, its label.
    pub fn reword(&mut self, block: usize, wording: &Wording) -> Result<usize, Unplaceable> {
        let line = self.blocks[block].line;
        let (wording, splices) = self.respellings(block, wording).ok_or(Unplaceable { line })?;
        let (section, depth) = (self.section_of(block).map(str::to_owned), self.depth(block));
        let adds = Some(FactInContext { section: section.as_deref(), depth, wording: &wording });
        let intent = ExpectedChange { replaces: Some(block), adds };
        for splice in splices {
            if let Some(at) = self.try_splice(splice.0.clone(), &splice.1, intent) {
                return Ok(at);
            }
            // New words can make or unmake a lead-in, which the gap beside it can make up for.
            if let Some(reworded) = self.spliced(&[(block, wording.clone(), splice)]) {
                let position = self.facts().take_while(|(at, _)| *at < block).count();
                *self = reworded;
                return Ok(self.facts().nth(position).map_or(block, |(at, _)| at));
            }
        }
        Err(Unplaceable { line })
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
        let tidiest = |(block, wording): &(usize, Wording)| {
            let (wording, splices) = self.respellings(*block, wording)?;
            Some((*block, wording, splices.into_iter().next()?))
        };
        self.spliced(&facts.iter().map(tidiest).collect::<Option<Vec<_>>>()?)
    }

    /// Returns the document with some splices made, if each block then has the wording beside it.
    fn spliced(&self, facts: &[(usize, Wording, Splice)]) -> Option<Self> {
        let (render, mut source, mut copied) = (spelling_of(&self.source), String::new(), 0);
        let mut wordings = HashMap::new();
        for (block, wording, (span, text)) in facts {
            source.extend([self.source.get(copied..span.start)?, &render(text)]);
            copied = span.end;
            wordings.insert(*block, wording);
        }
        source.push_str(&self.source[copied..]);
        let expected = (0..self.blocks.len()).filter_map(|at| {
            let old = self.reading(at)?;
            Some(FactInContext {
                wording: wordings.get(&at).copied().unwrap_or(old.wording),
                ..old
            })
        });
        self.respelled(source, &Vec::from_iter(expected))
    }

    /// Returns how a reworded fact should read, and the splices that may do it, tidiest first.
    fn respellings(&self, block: usize, wording: &Wording) -> Option<(Wording, Vec<Splice>)> {
        let (span, old) = (self.blocks[block].span.clone(), self.blocks[block].statement()?);
        let ending = self.ending();
        let wording = Wording { done: old.wording.done, step: old.wording.step, ..wording.clone() };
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
        let item = wording.item('-', ending) + ending;
        splices.push((span.clone(), item.clone()));
        splices.push((span.clone(), format!("{ending}{item}{}", self.wall())));
        splices.push((span, format!("{0}{item}{0}", self.wall())));
        Some((wording, splices))
    }

    /// Puts lines that are no facts after the block `after`, or at the very start.
    pub fn insert_lines(&mut self, after: Option<usize>, text: &str) -> Result<(), Unplaceable> {
        let placed = self.try_after(after, text, ExpectedChange::default());
        placed.map(drop).ok_or(Unplaceable { line: after.map_or(1, |at| self.blocks[at].line) })
    }

    /// Replaces a span that is outside every fact.
    pub fn replace_span(&mut self, span: Range<usize>, text: &str) -> Result<(), Unplaceable> {
        let line = lines::number_at(&self.source, span.start);
        self.try_splice(span, text, ExpectedChange::default()).map(drop).ok_or(Unplaceable { line })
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
                let text = match old.form {
                    Form::Figure | Form::Code => &self.source[old.lead..end],
                    _ => aside::before_block_ids(&self.source[old.lead..end]),
                };
                let end = old.lead + text.len();
                (end..end, format!("{}{stamp}", stamp_gap(text, old.form, self.ending())))
            }
        }
    }

    /// Puts the lines that `render` makes from a bullet into a section.
    fn place(
        &mut self,
        section: Option<&str>,
        wording: &Wording,
        render: impl Fn(char) -> String,
    ) -> Result<usize, Unplaceable> {
        let (headings, anchors) = self.anchors_for(section);
        let intent = ExpectedChange {
            replaces: None,
            adds: Some(FactInContext { section, depth: 0, wording }),
        };
        let line = anchors.first().copied().flatten().map_or(1, |at| self.blocks[at].line);
        let placed = anchors.into_iter().find_map(|after| {
            let bullet = bullet_after(self.item_marker(after));
            self.try_after(after, &format!("{headings}{}", render(bullet)), intent)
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

    fn try_after(
        &mut self,
        after: Option<usize>,
        text: &str,
        intent: ExpectedChange<'_>,
    ) -> Option<usize> {
        let ending = self.ending();
        let at = after.map_or(0, |block| self.blocks[block].span.end);
        let next = self.blocks.get(after.map_or(0, |block| block + 1));
        let close = if lines::is_closed(&self.source[..at]) { "" } else { ending };
        if self.has_entries {
            let text = lines::with_ending(&format!("{DIVIDER}\n{text}"), ending);
            return self.try_splice(at..at, &format!("{close}{text}"), intent);
        }
        let is_item = text.starts_with(['-', '*', '+']);
        let joins = |block: &Block| is_item && block.is_item();
        let above = if after.is_none_or(|block| joins(&self.blocks[block])) { "" } else { ending };
        let below = if next.is_some_and(|next| next.span.start == at && !joins(next)) {
            ending
        } else {
            ""
        };
        let text = lines::with_ending(text, ending);
        let wall = self.wall();
        [
            (above, below),
            (ending, ending),
            (above, &wall),
            (&wall, below),
            (&wall, ending),
            (&wall, &wall),
        ]
        .into_iter()
        .find_map(|(above, below)| {
            self.try_splice(at..at, &format!("{close}{above}{text}{below}"), intent)
        })
    }

    /// Splices `text` in and keeps it if the facts then read as intended. Returns the block of
    /// the fact that came, if one should.
    fn try_splice(
        &mut self,
        span: Range<usize>,
        text: &str,
        intent: ExpectedChange<'_>,
    ) -> Option<usize> {
        let text = spelled_like(&self.source, text);
        // Parsing resumes two blocks back, which keeps a long run of appends linear. An opening
        // `---` that is no front matter could become one, and a comment that has lost its end could
        // find another, and a `§` changes how the whole file reads, so then it starts from the top.
        let may_gain_front = self.source.starts_with("---") && self.front_matter().is_none();
        let may_end_comment = match text.split_once("<!--") {
            Some((first, _)) => first.contains("-->"),
            None => text.contains("-->") || self.source[span.clone()].contains("<!--"),
        };
        let may_pair = text.contains("%%") || self.source[span.clone()].contains("%%");
        let may_divide = self.has_entries
            || self.role == Role::MaybeEntries
            || has_divider(&text)
            || has_divider(&self.source);
        let before = self.blocks.partition_point(|block| block.span.start < span.start);
        let kept = if may_gain_front || may_end_comment || may_pair || may_divide {
            0
        } else {
            before.saturating_sub(2)
        };
        let (start, line) =
            if kept == 0 { (0, 1) } else { (self.blocks[kept].span.start, self.blocks[kept].line) };

        let place = |at: usize| (self.section_of(at).map(str::to_owned), self.depth(at));
        let old_places: Vec<_> = (kept..self.blocks.len()).map(place).collect();
        let (old_blocks, old_marks) =
            (self.blocks.split_off(kept), (self.first_heading, self.has_entries));
        let old_text = self.source[span.clone()].to_owned();
        self.source.replace_range(span.clone(), &text);
        self.parse_from(start, line);

        let mut expected = Vec::new();
        let mut position = 0;
        for (at, (block, (section, depth))) in old_blocks.iter().zip(&old_places).enumerate() {
            if let Some(statement) =
                block.statement().filter(|_| intent.replaces != Some(kept + at))
            {
                position += usize::from(block.span.start < span.start);
                expected.push(FactInContext {
                    section: section.as_deref(),
                    depth: *depth,
                    wording: &statement.wording,
                });
            }
        }
        expected.splice(position..position, intent.adds);
        let facts = || (kept..self.blocks.len()).filter_map(|at| Some((at, self.reading(at)?)));
        if facts().map(|(_, reading)| reading).eq(expected) {
            return Some(facts().nth(position).map_or(kept, |(at, _)| at));
        }
        self.source.replace_range(span.start..span.start + text.len(), &old_text);
        self.blocks.truncate(kept);
        self.blocks.extend(old_blocks);
        (self.first_heading, self.has_entries) = old_marks;
        None
    }
}

/// Returns the bullet that goes on with the list of an item that starts with `marker`.
pub(super) fn bullet_after(marker: Option<char>) -> char {
    marker.filter(|c| matches!(c, '*' | '+')).unwrap_or('-')
}
