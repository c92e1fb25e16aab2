//! Ranking facts by their words and, where the owner has switched a model on, by meaning too.

use super::Snapshot;
use super::file_facts::FileFacts;
use super::vectors::{StoredVectors, Vectors};
use crate::search::{self, Hit, Place, Request};

const CACHE: &str = "facts";

/// Ranks the facts of `files`. With `is_whole`, no topic was left out.
pub(crate) fn rank(
    snapshot: &Snapshot<'_>,
    files: &[&FileFacts],
    is_whole: bool,
    request: &Request<'_>,
) -> Vec<Hit> {
    let term_tables: Vec<_> = files.iter().map(|file| file.term_table()).collect();
    let has_meaning = snapshot.agent.settings.semantic.is_some();
    let query = has_meaning.then(|| search::query_to_embed(&term_tables, request.query));
    match query.and_then(|query| cosines(snapshot, files, is_whole, &query)) {
        Some(cosines) => {
            let starts: Vec<usize> = term_tables
                .iter()
                .scan(0, |sum, term_table| Some(std::mem::replace(sum, *sum + term_table.len())))
                .collect();
            let cosine = |place: Place| cosines[starts[place.term_table] + place.fact];
            search::rank_with_meaning(&term_tables, request, cosine)
        }
        None => search::rank(&term_tables, request),
    }
}

/// Returns the cosine of each fact with a query, in order. A backlog is embedded newest first.
pub(crate) fn cosines(
    snapshot: &Snapshot<'_>,
    files: &[&FileFacts],
    is_whole: bool,
    query: &str,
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
    Some(Vectors::open(snapshot, CACHE, false)?.stored(keys))
}
