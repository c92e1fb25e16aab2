//! Edits that are gathered for one document and then made together, so that it is parsed and
//! checked once for all of them. Meanwhile its facts are looked up as if each had been made.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashSet;

use super::append::Spelled;
use super::sections::Sections;
use super::{Document, Form, Spacing, Unplaceable, Wording};
use crate::text::names;

/// A fact of the document to be.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Spot {
    /// One that it has, by its block.
    Held(usize),
    /// One that is coming, by its number among those.
    Coming(usize),
}

/// The edits to one document, which must stay as it is until [`Self::apply`].
pub struct Revision {
    sections: Sections,
    /// Every fact, under the hashes of its [`subject`] and its section.
    index: BTreeSet<(u64, u64, Spot)>,
    /// The subjects that an edit has brought, changed or taken away.
    touched: HashSet<u64>,
    reworded: BTreeMap<usize, Wording>,
    coming: Vec<Coming>,
}

struct Coming {
    section: Option<String>,
    wording: Wording,
    /// For a fact of another document, its lines there and whether they are a list item.
    original: Option<(String, bool)>,
}

/// Where the facts are once a revision is made.
pub struct Placement {
    /// The block of each fact that was there, before and after.
    held: BTreeMap<usize, usize>,
    coming: Vec<usize>,
}

impl Placement {
    pub fn block_of(&self, spot: Spot) -> usize {
        match spot {
            Spot::Held(block) => self.held[&block],
            Spot::Coming(number) => self.coming[number],
        }
    }
}

impl Revision {
    pub fn of(document: &Document) -> Self {
        let entries = document.facts().map(|(at, fact)| {
            (subject(&fact.wording), names::hash_parts(document.section_of(at)), Spot::Held(at))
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
        spot: Spot,
    ) -> Option<(Option<&'a str>, &'a Wording)> {
        match spot {
            Spot::Held(at) => {
                let (section, wording) = document.reading(at)?;
                Some((section, self.reworded.get(&at).unwrap_or(wording)))
            }
            Spot::Coming(number) => {
                self.coming.get(number).map(|fact| (fact.section.as_deref(), &fact.wording))
            }
        }
    }

    /// Returns the facts of one section, in order, that have the key of `wording` or, if it has
    /// none, are its duplicates.
    pub fn rivals_in<'a>(
        &'a self,
        document: &'a Document,
        section: Option<&'a str>,
        wording: &'a Wording,
    ) -> impl DoubleEndedIterator<Item = Spot> {
        let hash = names::hash_parts(section);
        self.rivals_between(document, wording, (hash, hash))
            .filter(move |spot| self.reading(document, *spot).is_some_and(|own| own.0 == section))
    }

    /// As [`Self::rivals_in`], in all sections and in no set order.
    pub fn rivals<'a>(
        &'a self,
        document: &'a Document,
        wording: &'a Wording,
    ) -> impl Iterator<Item = Spot> {
        self.rivals_between(document, wording, (0, u64::MAX))
    }

    fn rivals_between<'a>(
        &'a self,
        document: &'a Document,
        wording: &'a Wording,
        (first, last): (u64, u64),
    ) -> impl DoubleEndedIterator<Item = Spot> {
        let subject = subject(wording);
        let range = (subject, first, Spot::Held(0))..=(subject, last, Spot::Coming(usize::MAX));
        self.index.range(range).map(|(.., spot)| *spot).filter(move |spot| {
            self.reading(document, *spot).is_some_and(|(_, own)| match &wording.key {
                Some(key) => own.has_key(key),
                None => own.duplicates(wording),
            })
        })
    }

    /// Tells whether an edit may concern the fact in a block, or one with its key or words.
    pub fn bears_on(&self, document: &Document, block: usize) -> bool {
        document.reading(block).is_some_and(|(_, wording)| self.touched.contains(&subject(wording)))
    }

    /// Gathers a [`Document::add`].
    pub fn add(&mut self, section: Option<String>, wording: Wording) -> Spot {
        self.bring(Coming { section, wording, original: None })
    }

    /// Gathers a [`Document::adopt`].
    pub fn adopt(&mut self, section: Option<String>, from: &Document, block: usize) {
        if let Some(fact) = from.blocks[block].statement() {
            let original = (from.lines_of(block).to_owned(), matches!(fact.form, Form::Item(_)));
            self.bring(Coming { section, wording: fact.wording.clone(), original: Some(original) });
        }
    }

    /// Gathers a [`Document::reword`].
    pub fn reword(&mut self, document: &Document, spot: Spot, wording: Wording) {
        let Some((section, old)) = self.reading(document, spot) else { return };
        let (section, old, new) = (names::hash_parts(section), subject(old), subject(&wording));
        self.index.remove(&(old, section, spot));
        self.index.insert((new, section, spot));
        self.touched.extend([old, new]);
        match spot {
            Spot::Held(block) => _ = self.reworded.insert(block, wording),
            Spot::Coming(number) => {
                let fact = &mut self.coming[number];
                (fact.wording, fact.original) = (wording, None);
            }
        }
    }

    fn bring(&mut self, fact: Coming) -> Spot {
        let (spot, subject) = (Spot::Coming(self.coming.len()), subject(&fact.wording));
        fact.section.iter().for_each(|section| self.sections.open(section));
        self.index.insert((subject, names::hash_parts(fact.section.as_deref()), spot));
        self.touched.insert(subject);
        self.coming.push(fact);
        spot
    }

    /// Makes the edits, or says which fact has no spelling that leaves the others as they are.
    pub fn apply(mut self, document: &mut Document) -> Result<Placement, (Spot, Unplaceable)> {
        let before: Vec<usize> = document.facts().map(|(at, _)| at).collect();
        let reworded = Vec::from_iter(std::mem::take(&mut self.reworded));
        document.reword_all(&reworded).map_err(|(block, fault)| (Spot::Held(block), fault))?;
        let coming = match self.add_together(document) {
            Some(blocks) => blocks,
            None => self.add_singly(document)?,
        };
        let new: HashSet<usize> = coming.iter().copied().collect();
        let after = document.facts().map(|(at, _)| at).filter(|at| !new.contains(at));
        Ok(Placement { held: before.into_iter().zip(after).collect(), coming })
    }

    /// Adds the facts in the tidiest spelling and returns their blocks, if that reads as intended.
    fn add_together(&self, document: &mut Document) -> Option<Vec<usize>> {
        // For one fact, only the end of the document is parsed again.
        if self.coming.len() <= 1 {
            return None;
        }
        let mut order: Vec<(usize, &Coming)> = self.coming.iter().enumerate().collect();
        order.sort_by_cached_key(|(_, fact)| self.sections.rank(fact.section.as_deref()));
        let spelled = order.iter().map(|(_, fact)| Spelled {
            section: fact.section.as_deref(),
            wording: &fact.wording,
            lines: fact.original.as_ref().map(|(lines, _)| lines.clone()),
            is_item: fact.original.as_ref().is_none_or(|(_, is_item)| *is_item),
        });
        let (joined, placed) = document.joined(&Vec::from_iter(spelled), Spacing::Plain)?;
        *document = joined;
        let mut blocks = vec![0; order.len()];
        order.iter().zip(placed).for_each(|((number, _), block)| blocks[*number] = block);
        Some(blocks)
    }

    fn add_singly(&self, document: &mut Document) -> Result<Vec<usize>, (Spot, Unplaceable)> {
        // An addition may bring headings, so it is places among the facts that are kept track of.
        let mut positions: Vec<usize> = Vec::new();
        for (number, Coming { section, wording, original }) in self.coming.iter().enumerate() {
            let added = match original {
                Some((lines, _)) => document.add_as(section.as_deref(), wording, lines),
                None => document.add(section.as_deref(), wording),
            };
            let block = added.map_err(|fault| (Spot::Coming(number), fault))?;
            let position = document.facts().take_while(|(at, _)| *at < block).count();
            positions.iter_mut().for_each(|other| *other += usize::from(*other >= position));
            positions.push(position);
        }
        let blocks: Vec<usize> = document.facts().map(|(at, _)| at).collect();
        Ok(positions.into_iter().map(|position| blocks[position]).collect())
    }
}

/// Returns a hash that is equal for equal keys or, with no key, for duplicates.
fn subject(wording: &Wording) -> u64 {
    let text = wording.key.as_deref().map_or_else(|| wording.essence(), names::fold);
    names::hash_parts([text.as_str()])
}
