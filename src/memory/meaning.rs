//! Ranking facts by their words and, where the owner has switched a model on, by meaning too.

use foldhash::HashSet;

use super::digest::Digest;
use super::{Snapshot, Vectors, layout};
use crate::search::{self, Hit, Place, Request};

/// The cosine that a fact needs to be offered unasked, without a word of the message and with one.
/// Small talk is this near to almost anything.
const CLOSE: f32 = 0.38;
const NEAR: f32 = 0.2;

/// Ranks the facts of `files`. With `is_whole`, no live file was left out. With `is_unasked`, the
/// query is a message that need not be after any fact.
pub(super) fn rank(
    snapshot: &Snapshot<'_>,
    files: &[&Digest],
    is_whole: bool,
    request: &Request<'_>,
    is_unasked: bool,
) -> Vec<Hit> {
    let sheets: Vec<_> = files.iter().map(|file| file.sheet()).collect();
    let has_meaning = snapshot.memory.settings.semantic.is_some();
    let query = has_meaning.then(|| search::query_to_embed(&sheets, request.query));
    match query.and_then(|query| cosines(snapshot, files, is_whole, &query)) {
        Some(cosines) => {
            let starts: Vec<usize> = sheets
                .iter()
                .scan(0, |sum, sheet| Some(std::mem::replace(sum, *sum + sheet.len())))
                .collect();
            let cosine = |place: Place| cosines[starts[place.sheet] + place.fact];
            let mut hits = search::rank_with_meaning(&sheets, request, cosine);
            if is_unasked {
                let by_words: HashSet<Place> =
                    search::rank(&sheets, request).iter().map(|hit| hit.place).collect();
                let least = |place: Place| if by_words.contains(&place) { NEAR } else { CLOSE };
                hits.retain(|hit| {
                    cosine(hit.place).is_none_or(|cosine| cosine >= least(hit.place))
                });
            }
            hits
        }
        None => search::rank(&sheets, request),
    }
}

/// Returns the cosine of each fact with a query, in order. Live files come before archive files,
/// and each kind has a cache of its own, so that a look at one does not age the other.
pub(super) fn cosines(
    snapshot: &Snapshot<'_>,
    files: &[&Digest],
    is_whole: bool,
    query: &str,
) -> Option<Vec<Option<f32>>> {
    let (live, archive) =
        files.split_at(files.partition_point(|file| !layout::is_archived(&file.head.path)));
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
