//! Ranking facts by their words and, where the owner has switched a model on, by meaning too.

use super::Snapshot;
use super::file_facts::FileFacts;
use super::shared::MemoryFile;
use super::vectors::{Probe, QueryText, Vectors};
use crate::search::{self, Hit, Place, Request};

const CACHE: &str = "facts";

/// Ranks the facts of `files`. With `is_whole`, no topic was left out.
pub(crate) fn rank(files: &[MemoryFile<'_>], is_whole: bool, request: &Request<'_>) -> Vec<Hit> {
    let term_tables: Vec<_> = files.iter().map(|file| file.facts.term_table()).collect();
    let mut embedded: Vec<_> = files.iter().enumerate().collect();
    embedded.retain(|(_, file)| file.snapshot.agent.settings.semantic.is_some());
    embedded.sort_by_key(|(_, file)| file.memory);
    if embedded.is_empty() {
        return search::rank(&term_tables, request);
    }
    let query = search::query_to_embed(&term_tables, request.query);
    let query = QueryText::new(&query);
    // Each memory keeps the vectors of its own facts.
    let mut by_file = vec![Vec::new(); files.len()];
    for memory in embedded.chunk_by(|a, b| a.1.memory == b.1.memory) {
        let facts: Vec<_> = memory.iter().map(|(_, file)| file.facts).collect();
        let mut all = cosines(memory[0].1.snapshot, &facts, is_whole, &query).into_iter().flatten();
        for (number, file) in memory {
            by_file[*number].extend(all.by_ref().take(file.facts.searched()));
        }
    }
    let cosine = |place: Place| by_file[place.term_table].get(place.fact).copied().flatten();
    search::rank_with_meaning(&term_tables, request, cosine)
}

/// Returns the cosine of each fact with a query, in order. A backlog is embedded newest first.
pub(crate) fn cosines(
    snapshot: &Snapshot<'_>,
    files: &[&FileFacts],
    is_whole: bool,
    query: &QueryText<'_>,
) -> Option<Vec<Option<f32>>> {
    let (mut keys, mut starts) = (Vec::new(), Vec::new());
    for file in files {
        starts.push(keys.len());
        keys.extend((0..file.searched()).map(|at| file.fingerprint(at)));
    }
    let place = |number: usize| {
        let file = starts.partition_point(|start| *start <= number) - 1;
        (files[file], number - starts[file])
    };
    let day_of = |number: usize| {
        let (file, at) = place(number);
        file.row(at).recency
    };
    let text_of = |number: usize| {
        let (file, at) = place(number);
        search::fact_to_embed(file.topic(), &file.row(at).entry())
    };
    if keys.is_empty() {
        return Some(Vec::new());
    }
    Vectors::open(snapshot, CACHE, is_whole)?.cosines(query, &keys, day_of, text_of)
}

/// The vectors that are cached for the facts of an agent and of those that share its model.
pub(super) struct StoredVectors<'a>(Vec<Vectors<'a>>);

impl<'a> StoredVectors<'a> {
    pub fn of(snapshot: &'a Snapshot<'a>) -> Self {
        let model = &snapshot.agent.settings.semantic;
        let alike = snapshot.memories().filter(|other| other.agent.settings.semantic == *model);
        Self(alike.filter_map(|other| Vectors::open(other, CACHE, false)).collect())
    }

    pub fn find(&self, key: u64) -> Option<StoredVector> {
        let mut caches = self.0.iter().zip(0..);
        caches.find_map(|(vectors, cache)| Some(StoredVector { cache, number: vectors.find(key)? }))
    }

    /// Returns a function that gives the calibrated cosine of one vector with another.
    pub fn likeness_to(&self, own: StoredVector) -> impl Fn(StoredVector) -> f32 {
        let probe: Probe = self.0[own.cache as usize].probe(own.number);
        move |other| self.0[other.cache as usize].likeness(other.number, &probe)
    }
}

/// Where a vector is among [`StoredVectors`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct StoredVector {
    cache: u32,
    number: u32,
}
