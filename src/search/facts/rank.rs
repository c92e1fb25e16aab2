//! Ranks facts against a query.

use std::cmp::Ordering;

use chrono::NaiveDate;
use foldhash::HashSet;

use super::Place;
use super::corpus::Corpus;
use super::evidence::{Evidence, Match};
use super::floor::{Relevance, RelevanceFloor};
use super::term_table::{Field, Row, TermTable, Traits};
use super::unasked::{self, Bar};
use crate::search::meaning;
use crate::search::query::Query;
use crate::search::score::{self, Signal, when};

// The weights of the signals, against 1 for the query's words.
const RELATIVES: f32 = 0.7;
const PHRASE: f32 = 0.1;
const KEY: f32 = 0.2;
const IDENTIFIER: f32 = 0.5;
const TOPIC: f32 = 0.2;
const FIRST_TOPIC: f32 = 0.15;
const NEIGHBOURS: f32 = 0.5;
const SAME_DAY: f32 = 0.4;
const DATE: f32 = 1.0;
const TIME: f32 = 0.2;
const MEANING: f32 = 3.0;

/// The shares of its score that a passing remark and a line of a journal lose, unless the query asks
/// what happened. They name the same people and things as the facts that last. A remark loses all of
/// its share only where such remarks swamp the memory.
const PASSING: f32 = 0.25;
const IN_JOURNAL: f32 = 0.2;
/// The share that a passing remark loses for each better one, and for all of them together.
const CROWDING: f32 = 0.15;
const MOST_CROWDING: f32 = 0.6;

/// A prompt is never matched whole, so a query counts for at most this many times its best match.
const LONGEST_QUERY: f32 = 4.0;

/// Up to this many words, facts are equals. A longer one matches more only by being long.
const ORDINARY_WORDS: f32 = 16.0;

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
    /// Whether the query is a message that need not be after any fact, so that the bar is higher.
    pub is_unasked: bool,
    /// How many of the first hits get their [`Hit::signals`].
    pub explain: usize,
}

/// A fact that bears on the query.
#[derive(Clone, Debug)]
pub struct Hit {
    /// Which fact it is.
    pub place: Place,
    /// The sum of the signals. Holding all of the query's words is worth about 1.
    pub score: f32,
    /// The parts of the score, for the first [`Request::explain`] hits.
    pub signals: Vec<Signal>,
}

/// Returns every fact that bears on the query, best first, and among equals newest first.
pub fn rank(term_tables: &[&TermTable], request: &Request<'_>) -> Vec<Hit> {
    rank_corpus(&Corpus::new(term_tables), request, &[])
}

/// Ranks as [`rank`] does, and by meaning too.
///
/// `cosine` is called once for each fact, in order. It gives the cosine between the vectors of
/// [`query_to_embed`] and of [`crate::search::fact_to_embed`], or `None` for a fact with no vector.
pub fn rank_with_meaning(
    term_tables: &[&TermTable],
    request: &Request<'_>,
    cosine: impl FnMut(Place) -> Option<f32>,
) -> Vec<Hit> {
    let corpus = Corpus::new(term_tables);
    let cosines: Vec<_> = corpus.places().map(cosine).map(meaning::usable).collect();
    rank_corpus(&corpus, request, &cosines)
}

/// Returns the text to embed for a search of facts: the query, with its content words stressed and
/// without the proper names that are topics. The words already favour such a topic, and its name
/// would drown the rest of the query.
pub fn query_to_embed(term_tables: &[&TermTable], query: &str) -> String {
    let topics = term_tables.iter().flat_map(|term_table| term_table.terms(None));
    let names: HashSet<&[u8]> =
        topics.filter(|(_, field)| *field == Field::Topic).map(|(term, _)| term).collect();
    let query = meaning::without_names(query, |word, term| {
        word.starts_with(char::is_uppercase) && names.contains(term.as_bytes())
    });
    meaning::with_content_stressed(&query)
}

/// Gives the `update` of a hit the score of that hit, so that the two are served together. It goes
/// ahead if it `replaces` the hit, and else right behind.
pub fn put_ahead(hits: &mut Vec<Hit>, update: Place, hit: Place, replaces: bool) {
    let position = |place: Place| hits.iter().position(|hit| hit.place == place);
    let (Some(at), own) = (position(hit), position(update)) else { return };
    if own.is_some_and(|own| own < at) {
        return;
    }
    let (score, is_explained) = (hits[at].score, !hits[at].signals.is_empty());
    let unranked = || Hit { place: update, score: 0.0, signals: Vec::new() };
    let mut moved = own.map_or_else(unranked, |own| hits.remove(own));
    moved.signals.extend(score::explain([("update", when(is_explained, score - moved.score))]));
    hits.insert(at + usize::from(!replaces), Hit { score, ..moved });
}

/// `cosines` is by fact number, and empty without a model.
fn rank_corpus(corpus: &Corpus<'_>, request: &Request<'_>, cosines: &[Option<f32>]) -> Vec<Hit> {
    let query = Query::parse(request.query, request.today);
    if query.query_terms.is_empty() {
        return Vec::new();
    }
    let evidence = Evidence::gather(corpus, &query);
    let mut candidates = above_floor(corpus, &query, &evidence, cosines, request);

    let scorer =
        Scorer::new(corpus, &query, &evidence, &candidates, cosines.iter().any(Option::is_some));
    for candidate in &mut candidates {
        candidate.score = scorer.signals(candidate).iter().map(|(_, value)| value).sum();
    }
    let best = candidates.iter().map(|candidate| candidate.score).fold(0.0, f32::max);
    candidates.retain(|candidate| candidate.score >= score::least_beside(best));
    candidates.sort_unstable_by(Candidate::best_first);
    if !query.asks_of_past {
        thin_out_passing(&mut candidates);
    }
    put_newer_rivals_first(corpus, &query, &mut candidates);
    if request.is_unasked {
        keep_only_clear(request.query, &query, &mut candidates);
    }

    let hit = |(position, candidate): (usize, &Candidate<'_>)| Hit {
        place: candidate.place,
        score: candidate.score,
        signals: if position < request.explain {
            score::explain(
                scorer
                    .signals(candidate)
                    .into_iter()
                    .chain([("crowding", candidate.crowding), ("newer", candidate.lift)]),
            )
        } else {
            Vec::new()
        },
    };
    candidates.iter().enumerate().map(hit).collect()
}

struct Candidate<'a> {
    place: Place,
    row: Row<'a>,
    traits: Traits,
    matched: &'a Match,
    cosine: Option<f32>,
    score: f32,
    /// What the fact gains by outranking an older rival.
    lift: f32,
    /// What it loses by following other passing remarks.
    crowding: f32,
}

impl Candidate<'_> {
    fn recency(&self) -> (i32, Place) {
        (self.row.day_number(), self.place)
    }

    fn best_first(&self, other: &Self) -> Ordering {
        other.score.total_cmp(&self.score).then_with(|| other.recency().cmp(&self.recency()))
    }
}

fn above_floor<'a>(
    corpus: &Corpus<'a>,
    query: &Query,
    evidence: &'a Evidence,
    cosines: &[Option<f32>],
    request: &Request<'_>,
) -> Vec<Candidate<'a>> {
    let lasting = cosines.iter().zip(&corpus.traits).filter(|(_, traits)| !traits.is_passing());
    let floor = RelevanceFloor::new(query, lasting.filter_map(|(cosine, _)| *cosine));
    let mut candidates = Vec::new();
    let mut is_answerable = false;
    for (number, (place, matched)) in corpus.places().zip(evidence.matches()).enumerate() {
        let (row, cosine) = (corpus.row(place), cosines.get(number).copied().flatten());
        let traits = floor.traits_for(matched, corpus.traits[number]);
        let bearing = floor.bearing(matched, row, traits, cosine);
        if bearing != Relevance::None
            && (request.include_expired || !row.has_expired(request.today))
        {
            is_answerable |= bearing == Relevance::Clear;
            candidates.push(Candidate {
                place,
                row,
                traits,
                matched,
                cosine,
                score: 0.0,
                lift: 0.0,
                crowding: 0.0,
            });
        }
    }
    if is_answerable { candidates } else { Vec::new() }
}

struct Scorer<'a> {
    corpus: &'a Corpus<'a>,
    query: &'a Query,
    evidence: &'a Evidence,
    /// The query terms that follow each other in the query.
    pairs: HashSet<(&'a [u8], &'a [u8])>,
    /// The value of words that is scored as 1.
    unit: f32,
    /// The same for a day, such that the best day is worth as much as the best fact.
    day_unit: f32,
    /// The share of its score that a passing remark loses.
    passing: f32,
}

impl<'a> Scorer<'a> {
    fn new(
        corpus: &'a Corpus<'a>,
        query: &'a Query,
        evidence: &'a Evidence,
        candidates: &[Candidate<'_>],
        has_meaning: bool,
    ) -> Self {
        let terms = || query.query_terms.iter().map(|query_term| query_term.term.as_bytes());
        let best = candidates.iter().map(|candidate| candidate.matched.words).fold(0.0, f32::max);
        let best_day = evidence.days.values().copied().fold(f32::EPSILON, f32::max);
        // One word of a paraphrase is often shared by chance, and its meaning is better evidence.
        let unit = match has_meaning && best > 0.0 {
            true => evidence.total.min(LONGEST_QUERY * best) / score::WORDS_BESIDE_MEANING,
            false => score::unit(best, evidence.total, has_meaning),
        };
        let remarks = corpus.traits.iter().filter(|traits| traits.is_passing()).count();
        let swamped = remarks as f32 / corpus.len.max(1) as f32;
        Self {
            corpus,
            query,
            evidence,
            pairs: terms().zip(terms().skip(1)).collect(),
            unit,
            passing: PASSING * swamped * swamped,
            day_unit: best_day * unit / best.max(f32::EPSILON),
        }
    }

    fn signals(&self, candidate: &Candidate<'_>) -> [(&'static str, f32); 13] {
        let Candidate { matched, row, traits, .. } = candidate;
        let words = matched.words / self.unit;
        let excess = (f32::from(row.words()) / ORDINARY_WORDS).max(1.0);
        let date = if self.query.periods.is_empty() { None } else { row.date() };
        let same_day = self.evidence.days.get(&row.day_number()).copied().unwrap_or(0.0);
        let topic = when(matched.in_named_topic, TOPIC) + when(matched.in_first_topic, FIRST_TOPIC);
        let mut signals = [
            ("words", words),
            ("related words", RELATIVES * matched.relatives / self.unit),
            ("phrase", PHRASE * self.phrases(candidate)),
            ("key", KEY * matched.in_key / self.unit),
            ("identifier", when(matched.has_identifier, IDENTIFIER)),
            ("topic", topic),
            ("neighbours", NEIGHBOURS * matched.nearby / self.unit),
            ("same day", SAME_DAY * same_day / self.day_unit),
            ("date", DATE * date.map_or(0.0, |date| self.query.date_fit(date))),
            ("time", when(self.query.asks_when && traits.contains(Traits::TELLS_TIME), TIME)),
            ("length", words * (excess.sqrt().sqrt().recip() - 1.0)),
            ("meaning", MEANING * candidate.cosine.unwrap_or(0.0)),
            ("passing", 0.0),
        ];
        let share = when(traits.is_passing(), self.passing)
            + when(traits.contains(Traits::IN_JOURNAL), IN_JOURNAL);
        let sum: f32 = signals.iter().map(|(_, value)| value).sum();
        let [.., (_, passing)] = &mut signals;
        *passing = when(!self.query.asks_of_past, -share * sum);
        signals
    }

    /// Counts the places, two at most, where the fact has two query terms in a row as the query has.
    fn phrases(&self, candidate: &Candidate<'_>) -> f32 {
        if candidate.matched.count < 2 {
            return 0.0;
        }
        let terms = self.corpus.terms(candidate.place).filter(|(_, field)| *field >= Field::Common);
        let mut previous: &[u8] = &[];
        let pairs = terms.map(|(term, _)| (std::mem::replace(&mut previous, term), term));
        pairs.filter(|pair| self.pairs.contains(pair)).take(2).count() as f32
    }
}

fn keep_only_clear(message: &str, query: &Query, candidates: &mut Vec<Candidate<'_>>) {
    let Some(bar) = Bar::new(message, query) else { return candidates.clear() };
    let passes = |it: &Candidate<'_>| bar.is_passed_by(it.matched, it.traits, it.cosine);
    let is_any_clear = candidates.iter().take(unasked::JUDGED).any(passes);
    let least = candidates.first().map_or(0.0, |best| best.score * unasked::FALL_OFF);
    candidates
        .retain(|it| is_any_clear && it.score >= least && (!it.traits.is_passing() || passes(it)));
}

/// Makes each passing remark worth less than the one before. A hundred of them may name the subject
/// of the query, and the one fact that answers it must not come after them all.
fn thin_out_passing(candidates: &mut [Candidate<'_>]) {
    let passing = candidates.iter_mut().filter(|candidate| candidate.traits.is_passing());
    for (before, candidate) in passing.enumerate() {
        candidate.crowding = -candidate.score * (CROWDING * before as f32).min(MOST_CROWDING);
        candidate.score += candidate.crowding;
    }
    candidates.sort_unstable_by(Candidate::best_first);
}

/// Moves a fact ahead of an older one that matches the same query terms and says much the same, since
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
            older.matched.query_terms == newer.matched.query_terms
                && older.recency() < newer.recency()
                && older.score > newer.score
                && (query.asks_of_past && older.traits.is_passing() || !newer.traits.is_passing())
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
