//! The sections of a document by name, with those that are about to be added.

use std::collections::BTreeSet;

use foldhash::HashMap;

use super::{Body, Document, SECTION_SEPARATOR};
use crate::text::names;

#[derive(Default)]
pub(super) struct Sections {
    /// For each path, its [`Self::rank`].
    ranks: HashMap<String, Vec<usize>>,
    /// The first path that has each folded form.
    by_path: HashMap<String, String>,
    /// The paths that end in each folded heading.
    by_heading: HashMap<String, BTreeSet<String>>,
}

impl Sections {
    pub fn of(document: &Document) -> Self {
        let mut sections = Self::default();
        for block in &document.blocks {
            if let Body::Section(heading) = &block.body {
                sections.insert(&heading.path, &heading.text, Vec::new());
            }
        }
        sections
    }

    /// Returns the sections that `name` could mean: the one with that whole path, or else all
    /// whose own heading it is.
    pub fn named(&self, name: &str) -> Vec<&str> {
        let folded = names::fold(name);
        let exact = self.ranks.get_key_value(name).map(|(path, _)| path);
        match exact.or_else(|| self.by_path.get(&folded)) {
            Some(path) => vec![path],
            None => {
                self.by_heading.get(&folded).into_iter().flatten().map(String::as_str).collect()
            }
        }
    }

    /// Notes a section, and those above it, if they are new.
    pub fn open(&mut self, path: &str) {
        if self.ranks.contains_key(path) {
            return;
        }
        let split = path.rsplit_once(SECTION_SEPARATOR);
        let parent = split.map(|(parent, _)| parent);
        parent.into_iter().for_each(|parent| self.open(parent));
        let rank = [self.rank(parent), &[self.ranks.len()]].concat();
        self.insert(path, split.map_or(path, |(_, own)| own), rank);
    }

    /// Returns what sorts new sections as they will stand: each after its parent, and siblings in
    /// the order of their opening. For one that the document has, it is empty.
    pub fn rank(&self, path: Option<&str>) -> &[usize] {
        path.and_then(|path| self.ranks.get(path)).map_or(&[], Vec::as_slice)
    }

    fn insert(&mut self, path: &str, heading: &str, rank: Vec<usize>) {
        self.ranks.insert(path.to_owned(), rank);
        self.by_path.entry(names::fold(path)).or_insert_with(|| path.to_owned());
        self.by_heading.entry(names::fold(heading)).or_default().insert(path.to_owned());
    }
}
