//! Edits that are gathered for one document and then made together, so that it is parsed and
//! checked once for all of them. Meanwhile its facts are looked up as if each had been made.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashSet;

use super::Document;
use super::addition::Addition;
use super::append::Spacing;
use super::edit::Unplaceable;
use super::gist::Gist;
use super::sections::Sections;
use super::statement::Wording;
use crate::text::names;

/// A fact of the document to be.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum PlannedFact {
    /// One that it has, by its block.
    Held(usize),
    /// One that is coming, by its number among those.
    Coming(usize),
}

impl PlannedFact {
    /// Returns its block, if the document has it already.
    pub fn held(self) -> Option<usize> {
        if let Self::Held(block) = self { Some(block) } else { None }
    }
}

/// The edits to one document, which must stay as it is until [`Self::apply`].
pub struct Revision {
    sections: Sections,
    /// Every fact, under its [`subject`] and the hash of its section.
    index: BTreeSet<(Gist, u64, PlannedFact)>,
    /// The subjects that an edit has brought, changed or taken away.
    touched: HashSet<Gist>,
    reworded: BTreeMap<usize, Wording>,
    coming: Vec<Addition>,
}

/// Where the facts are once a revision is made.
pub struct Placement {
    /// The block of each fact that was there, before and after. It does not allow for a lead-in that
    /// an addition brought along, so a revision that brings one may look only for what is coming.
    held: BTreeMap<usize, usize>,
    coming: Vec<usize>,
}

impl Placement {
    pub fn block_of(&self, planned: PlannedFact) -> usize {
        match planned {
            PlannedFact::Held(block) => self.held[&block],
            PlannedFact::Coming(number) => self.coming[number],
        }
    }
}

impl Revision {
    pub fn of(document: &Document) -> Self {
        let entries = document.facts().map(|(at, fact)| {
            (
                subject(&fact.wording),
                names::hash_parts(document.section_of(at)),
                PlannedFact::Held(at),
            )
        });
        Self {
            sections: Sections::of(document),
            index: entries.collect(),
            touched: HashSet::default(),
            reworded: BTreeMap::new(),
            coming: Vec::new(),
        }
    }

    /// Returns the sections that `name` could mean.
    pub fn sections_named(&self, name: &str) -> Vec<&str> {
        self.sections.named(name)
    }

    /// Returns the section and wording of a fact.
    pub fn reading<'a>(
        &'a self,
        document: &'a Document,
        planned: PlannedFact,
    ) -> Option<(Option<&'a str>, &'a Wording)> {
        match planned {
            PlannedFact::Held(at) => {
                let old = document.reading(at)?;
                Some((old.section, self.reworded.get(&at).unwrap_or(old.wording)))
            }
            PlannedFact::Coming(number) => {
                self.coming.get(number).map(|fact| (fact.section.as_deref(), &fact.wording))
            }
        }
    }

    /// Returns the facts of one section, in order, that have the key of `wording` or, if it has
    /// none, are its duplicates: they have its words, and no lead-in.
    pub fn rivals_in<'a>(
        &'a self,
        document: &'a Document,
        section: Option<&'a str>,
        wording: &'a Wording,
    ) -> impl DoubleEndedIterator<Item = PlannedFact> {
        let hash = names::hash_parts(section);
        self.rivals_between(document, wording, (hash, hash)).filter(move |planned| {
            self.reading(document, *planned).is_some_and(|own| own.0 == section)
        })
    }

    /// As [`Self::rivals_in`], in all sections and in no set order.
    pub fn rivals<'a>(
        &'a self,
        document: &'a Document,
        wording: &'a Wording,
    ) -> impl Iterator<Item = PlannedFact> {
        self.rivals_between(document, wording, (0, u64::MAX))
    }

    fn rivals_between<'a>(
        &'a self,
        document: &'a Document,
        wording: &'a Wording,
        (first, last): (u64, u64),
    ) -> impl DoubleEndedIterator<Item = PlannedFact> {
        let subject = subject(wording);
        let range = (subject, first, PlannedFact::Held(0))
            ..=(subject, last, PlannedFact::Coming(usize::MAX));
        let planned_facts = self.index.range(range).map(|(.., planned)| *planned);
        planned_facts.filter(move |planned| {
            wording.key.is_some() || self.lead_in_hash(document, *planned) == 0
        })
    }

    /// Tells whether a fact has the key of an addition, in its section and under its lead-in.
    pub fn has_key_of(&self, document: &Document, fact: &Addition) -> bool {
        let mut rivals = self.rivals_in(document, fact.section.as_deref(), &fact.wording);
        fact.wording.key.is_some()
            && rivals.any(|planned| self.lead_in_hash(document, planned) == fact.lead_in_hash())
    }

    fn lead_in_hash(&self, document: &Document, planned: PlannedFact) -> u64 {
        match planned {
            PlannedFact::Held(block) => document.lead_in_hash(block),
            PlannedFact::Coming(number) => self.coming[number].lead_in_hash(),
        }
    }

    /// Tells whether an edit may concern the fact in a block, or one with its key or words.
    pub fn bears_on(&self, document: &Document, block: usize) -> bool {
        document.reading(block).is_some_and(|fact| self.touched.contains(&subject(fact.wording)))
    }

    /// Gathers a fact for [`Document::append`].
    pub fn add(&mut self, fact: Addition) -> PlannedFact {
        let (planned, subject) = (PlannedFact::Coming(self.coming.len()), subject(&fact.wording));
        fact.section.iter().for_each(|section| self.sections.open(section));
        self.index.insert((subject, names::hash_parts(fact.section.as_deref()), planned));
        self.touched.insert(subject);
        self.coming.push(fact);
        planned
    }

    /// Gathers a [`Document::reword`].
    pub fn reword(&mut self, document: &Document, planned: PlannedFact, wording: Wording) {
        let Some((section, old)) = self.reading(document, planned) else { return };
        let (section, old, new) = (names::hash_parts(section), subject(old), subject(&wording));
        self.index.remove(&(old, section, planned));
        self.index.insert((new, section, planned));
        self.touched.extend([old, new]);
        match planned {
            PlannedFact::Held(block) => _ = self.reworded.insert(block, wording),
            PlannedFact::Coming(number) => {
                let fact = &mut self.coming[number];
                (fact.wording, fact.lines) = (wording, None);
            }
        }
    }

    /// Makes the edits, or says which fact has no spelling that leaves the others as they are.
    pub fn apply(
        mut self,
        document: &mut Document,
    ) -> Result<Placement, (PlannedFact, Unplaceable)> {
        let before: Vec<usize> = document.facts().map(|(at, _)| at).collect();
        let reworded = Vec::from_iter(std::mem::take(&mut self.reworded));
        document
            .reword_all(&reworded)
            .map_err(|(block, fault)| (PlannedFact::Held(block), fault))?;
        let coming = match self.add_together(document) {
            Some(blocks) => blocks,
            None => document
                .add_singly(&Vec::from_iter(&self.coming))
                .map_err(|(number, fault)| (PlannedFact::Coming(number), fault))?,
        };
        let new: HashSet<usize> = coming.iter().copied().collect();
        let after = document.facts().map(|(at, _)| at).filter(|at| !new.contains(at));
        Ok(Placement { held: before.into_iter().zip(after).collect(), coming })
    }

    /// Adds the facts in the tidiest spelling and returns their blocks, if that reads as intended.
    fn add_together(&self, document: &mut Document) -> Option<Vec<usize>> {
        // For one new fact, only the end of the document is parsed again.
        if self.coming.len() <= 1 && self.coming.iter().all(|fact| fact.lines.is_none()) {
            return None;
        }
        let mut order: Vec<(usize, &Addition)> = self.coming.iter().enumerate().collect();
        order.sort_by_cached_key(|(_, fact)| self.sections.rank(fact.section.as_deref()));
        let additions: Vec<&Addition> = order.iter().map(|(_, fact)| *fact).collect();
        let is_moved = additions.iter().any(|fact| fact.lines.is_some());
        let walled = || is_moved.then(|| document.joined(&additions, Spacing::Walled)).flatten();
        let (joined, placed) = document.joined(&additions, Spacing::Plain).or_else(walled)?;
        *document = joined;
        let mut blocks = vec![0; order.len()];
        order.iter().zip(placed).for_each(|((number, _), block)| blocks[*number] = block);
        Some(blocks)
    }
}

/// Returns what is equal for equal keys or, with no key, for the same words.
fn subject(wording: &Wording) -> Gist {
    let text = if wording.key.is_some() { "" } else { &wording.text };
    Gist::new(None, 0, wording.key.as_deref(), text)
}
