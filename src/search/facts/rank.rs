//! Ranks facts against a query.

use std::cmp::Ordering;

use chrono::NaiveDate;
use foldhash::HashSet;

use super::Place;
use super::corpus::{Corpus, Holder};
use super::sheet::{Field, Row, Sheet};
use crate::search::query::Query;
use crate::search::score::{self, Signal, rarity, when};
use crate::search::{meaning, spelling};
use crate::text::terms::Kind;

const F_STRIP: f32 = 1.0;
const F_CLOSE: f32 = 0.35;
const F_MEANING: f32 = 1.5;
const F_TOPIC: f32 = 0.2;
const F_DATE: f32 = 0.6;
const F_TIME: f32 = 0.1;
const F_TAIL: f32 = 0.3;
const F_RARITY: f32 = 1.0;
const F_LENGTH: f32 = 24.0;
const F_UNIT: f32 = 0.0;

/// How many of the best hits are checked for a newer rival.
const RIVALS_CHECKED: usize = 12;

/// What to search for.
#[derive(Clone, Copy, Debug)]
pub struct Request<'a> {
    /// Any text, from one word to a whole prompt.
    pub query: &'a str,
    /// The day against which expiry and words like "yesterday" are judged.
    pub today: NaiveDate,
    /// Whether facts past their `until` day are hits too.
    pub include_expired: bool,
    /// How many of the first hits get their [`Hit::signals`].
    pub explain: usize,
}

/// A fact that bears on the query.
#[derive(Clone, Debug)]
pub struct Hit {
    /// Which fact it is.
    pub place: Place,
    /// The sum of the signals. The best match of the query's words is worth 1.
    pub score: f32,
    /// The parts of the score, for the first [`Request::explain`] hits.
    pub signals: Vec<Signal>,
}

/// Returns every fact that bears on the query, best first, and among equals newest first.
pub fn rank(sheets: &[&Sheet], request: &Request<'_>) -> Vec<Hit> {
    rank_corpus(&Corpus::new(sheets), request, &[])
}

/// Ranks as [`rank`] does, and by meaning too.
///
/// `cosine` is called once for each fact, in order. It gives the cosine between the vectors of
/// [`query_to_embed`] and of [`crate::search::fact_to_embed`], or `None` for a fact with no vector.
pub fn rank_with_meaning(
    sheets: &[&Sheet],
    request: &Request<'_>,
    cosine: impl FnMut(Place) -> Option<f32>,
) -> Vec<Hit> {
    let corpus = Corpus::new(sheets);
    let cosines: Vec<f32> = corpus.places().map(cosine).map(meaning::usable).collect();
    rank_corpus(&corpus, request, &cosines)
}

/// Returns the text to embed for a search of facts: the query without the proper names that are
/// topics. The words already favour such a topic, and its name would drown the rest of the query.
pub fn query_to_embed(sheets: &[&Sheet], query: &str) -> String {
    let topics = sheets.iter().flat_map(|sheet| sheet.terms(None));
    let names: HashSet<&[u8]> =
        topics.filter(|(_, field)| *field == Field::Topic).map(|(term, _)| term).collect();
    meaning::without_names(query, |word, term| {
        F_STRIP > 0.0 && word.starts_with(char::is_uppercase) && names.contains(term.as_bytes())
    })
}

/// `cosines` is by fact number, and empty without a model.
fn rank_corpus(corpus: &Corpus<'_>, request: &Request<'_>, cosines: &[f32]) -> Vec<Hit> {
    let query = Query::parse(request.query, request.today);
    let matches = match_clues(corpus, &query);
    let mut candidates = above_floor(corpus, &query, &matches, cosines, request);

    let best_words = candidates.iter().map(|candidate| candidate.matched.words).fold(0.0, f32::max);
    let scorer = Scorer {
        query: &query,
        unit: best_words.max(f32::EPSILON).powf(1.0 - F_UNIT)
            * matches.total.max(f32::EPSILON).powf(F_UNIT),
    };
    for candidate in &mut candidates {
        candidate.score = scorer.signals(candidate).iter().map(|(_, value)| value).sum();
    }
    let best = candidates.iter().map(|candidate| candidate.score).fold(0.0, f32::max);
    candidates.retain(|candidate| candidate.score >= best * F_TAIL);
    candidates.sort_unstable_by(Candidate::best_first);
    put_newer_rivals_first(corpus, &query, &mut candidates);

    let hit = |(position, candidate): (usize, &Candidate<'_>)| Hit {
        place: candidate.place,
        score: candidate.score,
        signals: if position < request.explain {
            score::explain(scorer.signals(candidate).into_iter().chain([("newer", candidate.lift)]))
        } else {
            Vec::new()
        },
    };
    candidates.iter().enumerate().map(hit).collect()
}

/// What one fact has of the query.
#[derive(Clone, Copy, Default)]
struct Match {
    /// The matched clues' weights, by rarity and field.
    words: f32,
    /// The matched clues' plain weights.
    weight: f32,
    /// The share of `words` that the key holds.
    in_key: f32,
    /// A fingerprint of which clues are matched.
    clues: u32,
    has_subject: bool,
    has_identifier: bool,
    in_named_topic: bool,
}

struct Candidate<'a> {
    place: Place,
    row: Row<'a>,
    matched: &'a Match,
    cosine: f32,
    score: f32,
    /// What the fact gains by outranking an older rival.
    lift: f32,
}

impl Candidate<'_> {
    fn recency(&self) -> (i32, Place) {
        (self.row.day_number(), self.place)
    }

    fn best_first(&self, other: &Self) -> Ordering {
        other.score.total_cmp(&self.score).then_with(|| other.recency().cmp(&self.recency()))
    }
}

/// The facts that match any clue. Most match none, so they get only a slot.
struct Matches {
    /// For each fact, its position in `found`. Position 0 is the empty match.
    slots: Vec<u32>,
    found: Vec<Match>,
    /// The `Match::words` of a fact that held every clue.
    total: f32,
}

fn match_clues(corpus: &Corpus<'_>, query: &Query) -> Matches {
    let terms: Vec<&[u8]> = query.clues.iter().map(|clue| clue.term.as_bytes()).collect();
    let mut lists: Vec<(Vec<Holder>, f32)> =
        corpus.holders(&terms).into_iter().map(|list| (list, 1.0)).collect();
    for (position, word) in spelling::unknown_words(query, |position| !lists[position].0.is_empty())
    {
        lists[position] = corpus.guess(&word).unwrap_or_default();
    }

    let mut matches =
        Matches { slots: vec![0; corpus.len], found: vec![Match::default()], total: 0.0 };
    for (clue, (holders, likeness)) in query.clues.iter().zip(&lists) {
        // A description speaks for a whole file, and must not make its words seem common.
        let count = holders.iter().filter(|holder| holder.field > Field::Description).count();
        let value = clue.weight() * likeness * rarity(count, corpus.len).powf(F_RARITY);
        matches.total += clue.weight() * rarity(count, corpus.len);
        let fingerprint = xxhash_rust::xxh3::xxh3_64(clue.term.as_bytes()) as u32;
        for holder in holders {
            let slot = &mut matches.slots[holder.number as usize];
            if *slot == 0 {
                *slot = matches.found.len() as u32;
                matches.found.push(Match::default());
            }
            let matched = &mut matches.found[*slot as usize];
            matched.words += value * strength(holder.field);
            matched.weight += clue.weight();
            matched.in_key += if holder.field == Field::Key { value } else { 0.0 };
            matched.clues ^= fingerprint;
            matched.has_subject |= clue.names_subject();
            matched.has_identifier |=
                clue.kind == Kind::Identifier && !clue.is_part && holder.field >= Field::Text;
            matched.in_named_topic |= holder.in_topic && clue.names_subject();
        }
    }
    matches
}

/// Returns how much a term in `field` says about the fact itself.
fn strength(field: Field) -> f32 {
    match field {
        Field::Description => 0.25,
        Field::Topic => 0.5,
        Field::Section => 0.75,
        Field::Filler | Field::Common | Field::Text | Field::Key => 1.0,
    }
}

fn above_floor<'a>(
    corpus: &Corpus<'a>,
    query: &Query,
    matches: &'a Matches,
    cosines: &[f32],
    request: &Request<'_>,
) -> Vec<Candidate<'a>> {
    let enough = query.weight_without_subject();
    let asks_only_date = query.asks_only_date();
    let mut candidates = Vec::with_capacity(matches.found.len());
    for (number, (place, &slot)) in corpus.places().zip(&matches.slots).enumerate() {
        let cosine = cosines.get(number).copied().unwrap_or(0.0);
        if slot == 0 && !asks_only_date && cosine < F_CLOSE {
            continue;
        }
        let (matched, row) = (&matches.found[slot as usize], corpus.row(place));
        let bears = matched.has_subject
            || cosine >= F_CLOSE
            || slot != 0 && matched.weight >= enough
            || asks_only_date && row.date().is_some_and(|date| query.is_within_dates(date));
        if bears && (request.include_expired || !row.has_expired(request.today)) {
            candidates.push(Candidate { place, row, matched, cosine, score: 0.0, lift: 0.0 });
        }
    }
    candidates
}

struct Scorer<'a> {
    query: &'a Query,
    /// The best `Match::words` of any candidate, which is scored as 1.
    unit: f32,
}

impl Scorer<'_> {
    fn signals(&self, candidate: &Candidate<'_>) -> [(&'static str, f32); 8] {
        let Candidate { matched, row, .. } = candidate;
        let words = matched.words / self.unit;
        // Facts of ordinary length are equals; only a paragraph matches more by being long.
        let excess = (f32::from(row.words()) / F_LENGTH).max(1.0);
        let date = if self.query.periods.is_empty() { None } else { row.date() };
        [
            ("words", words),
            ("key", 0.2 * matched.in_key / self.unit),
            ("identifier", when(matched.has_identifier, 0.5)),
            ("topic", when(matched.in_named_topic, F_TOPIC)),
            ("date", F_DATE * date.map_or(0.0, |date| self.query.date_fit(date))),
            ("time", when(self.query.asks_when && row.tells_time(), F_TIME)),
            ("length", words * (excess.powf(-0.25) - 1.0)),
            ("meaning", F_MEANING * candidate.cosine),
        ]
    }
}

/// Moves a fact ahead of an older one that matches the same clues and says much the same, since
/// the newer is then likely its correction.
fn put_newer_rivals_first(corpus: &Corpus<'_>, query: &Query, candidates: &mut [Candidate<'_>]) {
    // A query that names a date asks what held then.
    if !query.periods.is_empty() {
        return;
    }
    let checked = candidates.len().min(RIVALS_CHECKED);
    let best = &mut candidates[..checked];
    for position in 1..best.len() {
        let (ahead, rest) = best.split_at_mut(position);
        let newer = &mut rest[0];
        let rival = ahead.iter().find(|older| {
            older.matched.clues == newer.matched.clues
                && older.recency() < newer.recency()
                && older.score > newer.score
                && newer.row.words() / 4 <= older.row.words().max(8)
                && restates(corpus, newer.place, older.place)
        });
        if let Some(rival) = rival {
            newer.lift = rival.score - newer.score;
            newer.score = rival.score;
            best[..=position].sort_unstable_by(Candidate::best_first);
        }
    }
}

/// Returns whether `newer` holds at least half of the words of `older`.
fn restates(corpus: &Corpus<'_>, newer: Place, older: Place) -> bool {
    let words = |place| -> HashSet<&[u8]> {
        let terms = corpus.terms(place).filter(|(_, field)| *field >= Field::Common);
        terms.map(|(term, _)| term).collect()
    };
    let (newer, older) = (words(newer), words(older));
    2 * older.intersection(&newer).count() >= older.len()
}
