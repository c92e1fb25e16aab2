//! Ranking facts by their words and, where the owner has switched a model on, by meaning too.

use foldhash::HashSet;

use super::Snapshot;
use super::file_facts::FileFacts;
use super::vectors::Vectors;
use crate::search::{self, Hit, Place, Request};
use crate::store::layout;

/// The cosine that a fact needs to be offered unasked, without a word of the message and with one.
/// Small talk is this near to almost anything.
const CLOSE: f32 = 0.38;
const NEAR: f32 = 0.2;

/// Ranks the facts of `files`. With `is_whole`, no live file was left out. With `is_unasked`, the
/// query is a message that need not be after any fact.
pub(crate) fn rank(
    snapshot: &Snapshot<'_>,
    files: &[&FileFacts],
    is_whole: bool,
    request: &Request<'_>,
    is_unasked: bool,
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
            let mut hits = search::rank_with_meaning(&term_tables, request, cosine);
            if is_unasked {
                let by_words: HashSet<Place> =
                    search::rank(&term_tables, request).iter().map(|hit| hit.place).collect();
                let least = |place: Place| if by_words.contains(&place) { NEAR } else { CLOSE };
                hits.retain(|hit| {
                    cosine(hit.place).is_none_or(|cosine| cosine >= least(hit.place))
                });
            }
            hits
        }
        None => search::rank(&term_tables, request),
    }
}

/// Returns the cosine of each fact with a query, in order. Live files come before archive files,
/// and each kind has a cache of its own, so that a look at one does not age the other.
pub(crate) fn cosines(
    snapshot: &Snapshot<'_>,
    files: &[&FileFacts],
    is_whole: bool,
    query: &str,
) -> Option<Vec<Option<f32>>> {
    let (live, archive) =
        files.split_at(files.partition_point(|file| !layout::is_archived(&file.info.path)));
    let mut cosines = Vec::new();
    for (name, files) in [("facts", live), ("archive", archive)] {
        let places: Vec<_> =
            files.iter().flat_map(|file| (0..file.searched()).map(move |at| (*file, at))).collect();
        let keys: Vec<u64> = places.iter().map(|(file, at)| file.row(*at).fingerprint()).collect();
        let text_of = |number: usize| {
            let (file, at) = places[number];
            search::fact_to_embed(file.topic(), &file.row(at).entry())
        };
        if !keys.is_empty() {
            cosines
                .extend(Vectors::open(snapshot, name, is_whole)?.cosines(query, &keys, text_of)?);
        }
    }
    Some(cosines)
}
