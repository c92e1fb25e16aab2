//! Adding many facts at once, at a cost that is linear in their number.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use super::edit::bullet_after;
use super::{Body, Document, Form, SECTION_SEPARATOR, SEPARATOR, Unplaceable, Wording};
use crate::text::encoding::spelling_of;
use crate::text::lines;

/// A fact to add.
#[derive(Debug, Clone)]
pub struct Addition {
    pub section: Option<String>,
    pub wording: Wording,
    /// The kind of block that it should be. One that would not read back as such becomes an item.
    pub form: Form,
}

/// What sets added facts apart from each other and from those that were there.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Spacing {
    Plain,
    /// An empty comment, across which no fact is read together with another.
    Walled,
}

impl Addition {
    /// Returns a list item.
    pub fn item(wording: Wording) -> Self {
        Self { section: None, wording, form: Form::Item(2) }
    }

    /// Tells whether a file can hold it so that it reads back as it is.
    pub fn can_be_spelled(&self) -> bool {
        self.reads_back(&self.spell().text('-'))
    }

    fn spell(&self) -> Spelled<'_> {
        let Wording { text, stamp, .. } = &self.wording;
        let block = match self.form {
            Form::Item(_) => None,
            Form::Paragraph => Some(self.wording.label() + &self.wording.body(0, "\n")),
            Form::Figure | Form::Code if stamp.is_empty() => Some(text.clone()),
            Form::Figure | Form::Code => Some(format!("{text}\n{stamp}")),
        };
        let lines = block.filter(|block| self.reads_back(block));
        let (section, wording) = (self.section.as_deref(), &self.wording);
        Spelled { section, wording, is_item: lines.is_none(), lines }
    }

    fn reads_back(&self, spelled: &str) -> bool {
        // A block that never closes would swallow the fact after it.
        let trial = Document::parse(format!("# Trial\n\n{spelled}\n\nNext\n"));
        trial.blocks.len() == 3
            && trial.blocks[1].statement().is_some_and(|fact| fact.wording == self.wording)
    }
}

/// A fact to add, with its spelling settled.
pub(super) struct Spelled<'a> {
    pub section: Option<&'a str>,
    pub wording: &'a Wording,
    /// Its lines. With none, it becomes an item of the list that it joins.
    pub lines: Option<String>,
    pub is_item: bool,
}

impl Spelled<'_> {
    fn text(&self, bullet: char) -> String {
        self.lines.clone().unwrap_or_else(|| format!("{bullet} {}", self.wording.item("\n")))
    }
}

/// Where a section of the document takes more.
#[derive(Clone, Copy)]
struct Opening {
    level: usize,
    /// How many blocks come before its next fact, and before its next subsection.
    fact: usize,
    subsection: usize,
    /// The level of its next subsection.
    sublevel: usize,
    has_facts: bool,
}

/// The lines that go in at one place.
#[derive(Default)]
struct Run<'a> {
    text: String,
    members: Vec<usize>,
    /// The new headings above its last fact.
    headings: Vec<&'a str>,
    /// If it ends in a list item, the first character of that.
    marker: Option<char>,
}

impl Document {
    /// Adds facts in their order, each at the end of its section, which is created if need be.
    /// Returns the block of each.
    pub fn append(
        &mut self,
        additions: &[&Addition],
        spacing: Spacing,
    ) -> Result<Vec<usize>, Unplaceable> {
        let additions: Vec<_> = additions.iter().map(|addition| addition.spell()).collect();
        let mut attempts = [spacing, Spacing::Walled].into_iter();
        let line = self.blocks.last().map_or(1, |block| block.line);
        let (joined, blocks) = attempts
            .find_map(|spacing| self.joined(&additions, spacing))
            .ok_or(Unplaceable { line })?;
        *self = joined;
        Ok(blocks)
    }

    /// Returns the document with the additions, and the block of each, if it reads as intended.
    pub(super) fn joined(
        &self,
        additions: &[Spelled<'_>],
        spacing: Spacing,
    ) -> Option<(Self, Vec<usize>)> {
        let (ending, runs) = (self.ending(), self.runs(additions, spacing));
        let (mut source, mut copied, mut passed) = (String::new(), 0, 0);
        // Each fact as it should read, with its number if it is an addition.
        let mut expected = Vec::new();
        let own =
            |at: usize| Some((self.section_of(at), &self.blocks[at].statement()?.wording, None));
        let (spell, mut runs) = (spelling_of(&self.source), runs.iter().peekable());
        while let Some(((before, _), run)) = runs.next() {
            let end = before.checked_sub(1).map_or(0, |at| self.blocks[at].span.end);
            source.push_str(&self.source[copied..end]);
            source.push_str(if lines::is_closed(&source) { "" } else { ending });
            let text = if source.is_empty() { run.text.trim_start() } else { &run.text };
            source.push_str(&spell(&lines::with_ending(text, ending)));
            let is_last_here = runs.peek().is_none_or(|((next, _), _)| next != before);
            let next =
                self.blocks.get(*before).filter(|next| is_last_here && next.span.start == end);
            if next.is_some_and(|next| !(next.is_item() && run.marker.is_some())) {
                source.push_str(ending);
            }
            expected.extend((passed..*before).filter_map(own));
            expected.extend(run.members.iter().map(|number| {
                (additions[*number].section, additions[*number].wording, Some(*number))
            }));
            (copied, passed) = (end, *before);
        }
        source.push_str(&self.source[copied..]);
        expected.extend((passed..self.blocks.len()).filter_map(own));

        let joined = Self::parse_as(source, self.is_index);
        let readings = joined.facts().map(|(at, fact)| (joined.section_of(at), &fact.wording));
        if !readings.eq(expected.iter().map(|(section, wording, _)| (*section, *wording))) {
            return None;
        }
        let mut blocks = vec![0; additions.len()];
        for ((at, _), (.., number)) in joined.facts().zip(expected) {
            number.into_iter().for_each(|number| blocks[number] = at);
        }
        Some((joined, blocks))
    }

    /// Spells the additions, by the number of blocks before them. At one place, facts come before
    /// new sections, and deeper sections before shallower ones.
    fn runs<'a>(
        &self,
        additions: &[Spelled<'a>],
        spacing: Spacing,
    ) -> BTreeMap<(usize, Reverse<usize>), Run<'a>> {
        let openings = self.openings();
        let mut runs = BTreeMap::new();
        for (number, addition) in additions.iter().enumerate() {
            let (mut path, mut missing) = (addition.section, Vec::new());
            while let Some(new) = path.filter(|_| !openings.contains_key(&path)) {
                let split = new.rsplit_once(SECTION_SEPARATOR);
                missing.insert(0, split.map_or(new, |(_, last)| last));
                path = split.map(|(parent, _)| parent);
            }
            let Opening { level, fact, subsection, sublevel, .. } = openings[&path];
            let place = match missing.is_empty() {
                true => (fact, Reverse(usize::MAX)),
                false => (subsection, Reverse(level)),
            };
            let run = runs.entry(place).or_insert_with(|| Run {
                marker: self.item_marker(place.0.checked_sub(1)),
                ..Run::default()
            });
            let spelled = addition.text(bullet_after(run.marker));
            if missing != run.headings {
                let shared = missing.iter().zip(&run.headings).take_while(|(a, b)| a == b).count();
                for (depth, text) in missing.iter().enumerate().skip(shared.min(missing.len() - 1))
                {
                    run.text.push_str(&format!("\n{} {text}\n", "#".repeat(sublevel + depth)));
                }
                (run.headings, run.marker) = (missing, None);
            }
            let is_bulleted = addition.is_item && spelled.starts_with(['-', '*', '+']);
            match spacing {
                Spacing::Walled => run.text.extend(["\n", SEPARATOR, "\n\n"]),
                Spacing::Plain if is_bulleted && run.marker.is_some() => {}
                Spacing::Plain => run.text.push('\n'),
            }
            run.text.extend([lines::content(&spelled), "\n"]);
            run.members.push(number);
            run.marker = spelled.chars().next().filter(|_| addition.is_item);
        }
        runs
    }

    /// Returns the opening of each section, and under `None` that of the document itself. Where a
    /// heading is repeated, the last one has it.
    fn openings(&self) -> HashMap<Option<&str>, Opening> {
        let opening = |level: usize, before: usize| Opening {
            level,
            fact: before,
            subsection: before,
            sublevel: level.max(1) + 1,
            has_facts: false,
        };
        let mut openings = HashMap::from([(None, opening(0, 0))]);
        for (at, block) in self.blocks.iter().enumerate() {
            let above = self.headings_above(at).filter_map(|at| self.blocks[at].heading());
            for path in above.map(|heading| Some(heading.path.as_str())).chain([None]) {
                openings.entry(path).and_modify(|opening| opening.subsection = at + 1);
            }
            let parent = openings.entry(self.section_of(at));
            if let Body::Section(heading) = &block.body {
                parent.and_modify(|parent| {
                    parent.sublevel = heading.level.min(parent.level.max(1) + 1)
                });
                openings.insert(Some(&heading.path), opening(heading.level, at + 1));
            } else {
                let is_fact = block.statement().is_some();
                parent.and_modify(|parent| {
                    if is_fact || !parent.has_facts {
                        (parent.fact, parent.has_facts) = (at + 1, is_fact);
                    }
                });
            }
        }
        openings
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn appended(source: &str, facts: &[(&str, &str)]) -> String {
        let addition = |(section, text): &(&str, &str)| Addition {
            section: (!section.is_empty()).then(|| (*section).to_owned()),
            ..Addition::item(Wording { text: (*text).to_owned(), ..Wording::default() })
        };
        let additions: Vec<Addition> = facts.iter().map(addition).collect();
        let mut document = Document::parse(source.to_owned());
        document.append(&Vec::from_iter(&additions), Spacing::Plain).unwrap();
        document.source
    }

    #[test]
    fn each_fact_goes_to_the_end_of_its_section() {
        let facts = [("C", "c"), ("A > X", "x"), ("A", "a2"), ("", "top"), ("B", "b2")];
        assert_eq!(
            appended("# T\n## A\n- a\n\n## B\nb", &facts),
            "# T\n\n- top\n\n## A\n- a\n- a2\n\n### X\n\n- x\n\n## B\nb\n\n- b2\n\n## C\n\n- c\n"
        );
    }

    #[test]
    fn a_section_that_comes_again_keeps_its_place_in_the_order() {
        assert_eq!(
            appended("# T\r\n", &[("A > X", "1"), ("A", "2")]),
            "# T\r\n\r\n## A\r\n\r\n### X\r\n\r\n- 1\r\n\r\n## A\r\n\r\n- 2\r\n"
        );
    }
}
