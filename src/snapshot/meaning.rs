//! Ranking facts by their words and, where the owner has switched a model on, by meaning too.

use super::Snapshot;
use super::file_facts::FileFacts;
use super::shared::MemoryFile;
use super::vectors::{QueryText, StoredVectors, Vectors};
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
    let places: Vec<_> =
        files.iter().flat_map(|file| (0..file.searched()).map(move |at| (*file, at))).collect();
    let (keys, days): (Vec<u64>, Vec<_>) = places
        .iter()
        .map(|(file, at)| file.row(*at))
        .map(|row| (row.fingerprint(), row.recency))
        .unzip();
    let text_of = |number: usize| {
        let (file, at) = places[number];
        search::fact_to_embed(file.topic(), &file.row(at).entry())
    };
    if keys.is_empty() {
        return Some(Vec::new());
    }
    Vectors::open(snapshot, CACHE, is_whole)?.cosines(query, &keys, |at| days[at], text_of)
}

/// Returns the vectors that are cached for some facts, if a model is on.
pub(super) fn stored(snapshot: &Snapshot<'_>, keys: &[u64]) -> Option<StoredVectors> {
    let model = &snapshot.agent.settings.semantic;
    let alike = snapshot.memories().filter(|other| other.agent.settings.semantic == *model);
    let all = alike.filter_map(|other| Some(Vectors::open(other, CACHE, false)?.stored(keys)));
    all.reduce(StoredVectors::joined)
}
