//! Adding many facts at once, at a cost that is linear in their number.

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use super::addition::{Addition, Spelling};
use super::edit::{Unplaceable, bullet_after};
use super::gist::Gist;
use super::reading::{FactInContext, SEPARATOR};
use super::statement::Form;
use super::{Body, Document, SECTION_SEPARATOR};
use crate::text::encoding::spelling_of;
use crate::text::lines;

/// What sets added facts apart from each other and from those that were there.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Spacing {
    Plain,
    /// An empty comment, across which no fact is read together with another.
    Walled,
}

/// Where a run goes: after a number of blocks, and there in the order of its kind.
type Place = (usize, Kind);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    /// More items for a list that the document has.
    Items,
    Facts,
    /// New sections under a heading of this level, the deepest first.
    Sections(Reverse<usize>),
}

/// A numbered list, or one under a lead-in, which takes more items.
struct List {
    /// The number and block of each step.
    steps: Vec<(u32, usize)>,
    end: usize,
}

impl List {
    /// Returns how many blocks come before a new item. A step goes where its number belongs.
    fn place_for(&self, step: Option<u32>) -> usize {
        let later = step.map(|step| self.steps.partition_point(|(own, _)| *own < step));
        later.and_then(|later| self.steps.get(later)).map_or(self.end, |(_, block)| *block)
    }
}

/// Where a section of the document takes more.
#[derive(Clone, Copy)]
struct InsertPoint {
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
struct Insertion<'a> {
    text: String,
    /// How each of its facts should read and, unless it is a copy of a lead-in, its number.
    members: Vec<(FactInContext<'a>, Option<usize>)>,
    /// The new headings above its last fact.
    headings: Vec<&'a str>,
    /// If it ends in a list item, the first character of that.
    marker: Option<char>,
    /// The lead-ins of its last fact and then that fact: each one's hash as a lead-in, and its form.
    open: Vec<(u64, Form)>,
}

impl<'a> Insertion<'a> {
    /// Returns how many of a fact's lead-ins, which end with the fact, need not be written again.
    fn shares(&self, chain: &[&Addition], spacing: Spacing) -> usize {
        let lead_ins = chain[..chain.len() - 1].iter().zip(&self.open);
        let shared = lead_ins.take_while(|(own, open)| own.hash_as_lead_in() == open.0).count();
        let goes_on = match (self.open.get(shared), chain[shared].form) {
            (None, _) | (Some((_, Form::Item(_))), Form::Item(_)) => true,
            _ if spacing == Spacing::Walled => false,
            (Some((_, Form::Code)), Form::Code | Form::Figure) => true,
            (Some((_, Form::Code)), Form::Paragraph) => chain[shared].wording.is_conjunction(),
            (Some((_, Form::Paragraph)), Form::Paragraph) => {
                chain[shared].wording.is_label() && self.open.len() > shared + 1
            }
            _ => false,
        };
        if goes_on { shared } else { 0 }
    }

    fn push_headings(&mut self, missing: Vec<&'a str>, level: usize) {
        if missing != self.headings {
            let shared = missing.iter().zip(&self.headings).take_while(|(a, b)| a == b).count();
            for (depth, text) in missing.iter().enumerate().skip(shared.min(missing.len() - 1)) {
                self.text.push_str(&format!("\n{} {text}\n", "#".repeat(level + depth)));
            }
            (self.headings, self.marker, self.open) = (missing, None, Vec::new());
        }
    }

    fn push(&mut self, addition: &Addition, depth: usize, spacing: Spacing) {
        let Spelling { lines, form } = addition.render();
        let (is_item, step) = (matches!(form, Form::Item(_)), addition.wording.step);
        let spelled =
            lines.unwrap_or_else(|| addition.wording.item(bullet_after(self.marker), "\n"));
        let goes_on = match self.marker {
            Some(marker) => depth > 0 || step.is_none() || marker.is_ascii_digit(),
            None => depth > 0 && self.open.len() == depth && step.is_none_or(|step| step == 1),
        };
        match spacing {
            Spacing::Walled if depth == 0 => self.text.extend(["\n", SEPARATOR, "\n\n"]),
            Spacing::Plain if is_item && goes_on => {}
            _ => self.text.push('\n'),
        }
        self.text.extend([lines::content(&spelled), "\n"]);
        self.marker = spelled.chars().next().filter(|_| is_item);
        self.open.truncate(depth);
        self.open.push((addition.hash_as_lead_in(), form));
    }
}

impl Document {
    /// Adds facts in their order, each at the end of its section, which is created if need be. An
    /// item joins the list that its lead-in has there. Returns the block of each.
    pub fn append(&mut self, additions: &[&Addition]) -> Result<Vec<usize>, Unplaceable> {
        let mut attempts = [Spacing::Plain, Spacing::Walled].into_iter();
        match attempts.find_map(|spacing| self.joined(additions, spacing)) {
            Some((joined, blocks)) => {
                *self = joined;
                Ok(blocks)
            }
            None => self.add_singly(additions).map_err(|(_, fault)| fault),
        }
    }

    /// Adds facts one by one, which tries more places for each. An error has the number of the fact.
    pub(super) fn add_singly(
        &mut self,
        additions: &[&Addition],
    ) -> Result<Vec<usize>, (usize, Unplaceable)> {
        // An addition may bring headings, so it is places among the facts that are kept track of.
        let mut positions: Vec<usize> = Vec::new();
        for (number, Addition { section, wording, lead_in, .. }) in additions.iter().enumerate() {
            let added = match lead_in {
                Some(_) => Err(self.unplaceable_at_end()),
                None => self.add(section.as_deref(), wording),
            };
            let block = added.map_err(|fault| (number, fault))?;
            let position = self.facts().take_while(|(at, _)| *at < block).count();
            positions.iter_mut().for_each(|other| *other += usize::from(*other >= position));
            positions.push(position);
        }
        let blocks: Vec<usize> = self.facts().map(|(at, _)| at).collect();
        Ok(positions.into_iter().map(|position| blocks[position]).collect())
    }

    /// Returns the document with the additions, and the block of each, if it reads as intended.
    pub(super) fn joined(
        &self,
        additions: &[&Addition],
        spacing: Spacing,
    ) -> Option<(Self, Vec<usize>)> {
        if self.has_entries {
            return None;
        }
        let (ending, runs) = (self.ending(), self.runs(additions, spacing));
        let (mut source, mut copied, mut passed) = (String::new(), 0, 0);
        let mut expected = Vec::new();
        let own = |at: usize| Some((self.reading(at)?, None));
        let (render, mut runs) = (spelling_of(&self.source), runs.iter().peekable());
        while let Some(((before, _), run)) = runs.next() {
            let end = before.checked_sub(1).map_or(0, |at| self.blocks[at].span.end);
            source.push_str(&self.source[copied..end]);
            source.push_str(if lines::is_closed(&source) { "" } else { ending });
            let text = if source.is_empty() { run.text.trim_start() } else { &run.text };
            source.push_str(&render(&lines::with_ending(text, ending)));
            let is_last_here = runs.peek().is_none_or(|((next, _), _)| next != before);
            let next =
                self.blocks.get(*before).filter(|next| is_last_here && next.span.start == end);
            if next.is_some_and(|next| !(next.is_item() && run.marker.is_some())) {
                source.push_str(ending);
            }
            expected.extend((passed..*before).filter_map(own));
            expected.extend(&run.members);
            (copied, passed) = (end, *before);
        }
        source.push_str(&self.source[copied..]);
        expected.extend((passed..self.blocks.len()).filter_map(own));

        let (readings, numbers): (Vec<_>, Vec<_>) = expected.into_iter().unzip();
        let joined = self.respelled(source, &readings)?;
        let mut blocks = vec![0; additions.len()];
        for ((at, _), number) in joined.facts().zip(numbers) {
            number.into_iter().for_each(|number| blocks[number] = at);
        }
        Some((joined, blocks))
    }

    /// Renders the additions, by their places.
    fn runs<'a>(
        &self,
        additions: &[&'a Addition],
        spacing: Spacing,
    ) -> BTreeMap<Place, Insertion<'a>> {
        let (openings, lists) = (self.openings(), OnceCell::new());
        let mut runs: BTreeMap<Place, Insertion<'a>> = BTreeMap::new();
        let mut is_new_list = false;
        let mut last: Option<(Place, Option<&str>)> = None;
        for (number, addition) in additions.iter().enumerate() {
            let section = addition.section.as_deref();
            let (mut path, mut missing) = (section, Vec::new());
            while let Some(new) = path.filter(|_| !openings.contains_key(&path)) {
                let split = new.rsplit_once(SECTION_SEPARATOR);
                missing.insert(0, split.map_or(new, |(_, last)| last));
                path = split.map(|(parent, _)| parent);
            }
            let InsertPoint { level, fact, subsection, sublevel, .. } = openings[&path];
            let mut chain: Vec<&Addition> =
                [*addition].into_iter().chain(addition.lead_ins()).collect();
            chain.reverse();
            let (depth, is_item) = (chain.len() - 1, matches!(addition.form, Form::Item(_)));
            let open = last.filter(|(place, own)| {
                depth > 0
                    && *own == section
                    && !(is_item && place.1 == Kind::Items)
                    && runs[place].shares(&chain, spacing) == depth
            });
            // A numbered list that comes from its first step on is a new one.
            let step = addition.wording.step.filter(|_| depth == 0);
            let is_followed = || {
                additions.get(number + 1).is_some_and(|next| {
                    next.section == addition.section
                        && (next.lead_in.is_some() || next.wording.step == Some(2))
                })
            };
            is_new_list = match step {
                Some(..=1) => is_followed(),
                Some(_) => is_new_list,
                None => is_new_list && depth > 0,
            };
            let may_join =
                if depth == 0 { step.is_some() && !is_new_list } else { is_item && open.is_none() };
            let list = may_join.then(|| {
                let lists = lists.get_or_init(|| self.open_lists());
                lists.get(&(section, addition.lead_in_hash()))?.as_ref()
            });
            let place = match (open, list.flatten()) {
                (Some((place, _)), _) => place,
                (_, Some(list)) => (list.place_for(addition.wording.step), Kind::Items),
                _ if missing.is_empty() => (fact, Kind::Facts),
                _ => (subsection, Kind::Sections(Reverse(level))),
            };
            let run = runs.entry(place).or_insert_with(|| Insertion {
                marker: self.item_marker(place.0.checked_sub(1)),
                ..Insertion::default()
            });
            run.push_headings(missing, sublevel);
            if is_item && place.1 == Kind::Items {
                run.open =
                    chain[..depth].iter().map(|own| (own.hash_as_lead_in(), own.form)).collect();
            }
            for (own_depth, own) in chain.iter().enumerate().skip(run.shares(&chain, spacing)) {
                run.push(own, own_depth, spacing);
                let reading = FactInContext { section, depth: own_depth, wording: &own.wording };
                run.members.push((reading, (own_depth == depth).then_some(number)));
            }
            last = Some((place, section));
        }
        runs
    }

    /// Returns the lists by their section and the hash of their lead-ins. Where two have the same,
    /// nothing tells which one an item belongs to, and it joins neither.
    fn open_lists(&self) -> HashMap<(Option<&str>, u64), Option<List>> {
        let mut lists = HashMap::new();
        for (at, fact) in self.facts().filter(|(_, fact)| fact.form == Form::Paragraph) {
            let below: Vec<usize> = self.introduced_by(at).collect();
            if below.first().map_or(fact.wording.is_label(), |first| self.blocks[*first].is_item())
            {
                let step = |at: &usize| Some((self.blocks[*at].statement()?.wording.step?, *at));
                let steps = below.iter().filter_map(step).collect();
                let list = List { steps, end: below.last().unwrap_or(&at) + 1 };
                let name = (self.section_of(at), Gist::hash_lead_ins(self.wordings_up_from(at)));
                lists.entry(name).and_modify(|list| *list = None).or_insert(Some(list));
            }
        }
        let mut numbered: BTreeMap<usize, List> = BTreeMap::new();
        for ((at, fact), start) in self.facts().zip(self.lists()) {
            if self.reading(start).is_some_and(|first| first.wording.step.is_some()) {
                let list = numbered.entry(start).or_insert(List { steps: Vec::new(), end: 0 });
                list.steps.extend(fact.wording.step.map(|step| (step, at)));
                list.end = at + 1;
            }
        }
        for (start, list) in numbered {
            lists
                .entry((self.section_of(start), 0))
                .and_modify(|list| *list = None)
                .or_insert(Some(list));
        }
        lists
    }

    /// Returns the opening of each section, and under `None` that of the document itself. Where a
    /// heading is repeated, the last one has it.
    fn openings(&self) -> HashMap<Option<&str>, InsertPoint> {
        let opening = |level: usize, before: usize| InsertPoint {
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
    use crate::document::statement::Wording;

    fn appended(source: &str, facts: &[(&str, &str)]) -> String {
        let addition = |(section, text): &(&str, &str)| Addition {
            section: (!section.is_empty()).then(|| (*section).to_owned()),
            ..Addition::item(Wording { text: (*text).to_owned(), ..Wording::default() })
        };
        let additions: Vec<Addition> = facts.iter().map(addition).collect();
        let mut document = Document::parse(source.to_owned());
        document.append(&Vec::from_iter(&additions)).unwrap();
        document.source
    }

    #[test]
    fn each_fact_goes_to_the_end_of_its_section() {
        let facts = [("C", "c"), ("A > X", "x"), ("A", "a2"), ("", "top"), ("B", "b2")];
        assert_eq!(
            appended("# T\n## A\n- a\n\n## B\nb.", &facts),
            "# T\n\n- top\n\n## A\n- a\n- a2\n\n### X\n\n- x\n\n## B\nb.\n\n- b2\n\n## C\n\n- c\n"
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
