//! Ranks turns against a query.

use std::cmp::Ordering;

use chrono::{DateTime, FixedOffset, NaiveDate, Utc};

use super::encoding::Traits;
use super::evidence::{Evidence, Marks};
use super::lookup::Lookup;
use super::timeline::{Piece, Timeline};
use super::{IndexPart, Result, SegmentError, TurnPlace};
use crate::search::meaning;
use crate::search::query::Query;
use crate::search::score::{self, Signal, when};

const T_SITTING: f32 = 0.3;
const T_FIRST: f32 = 0.1;
const T_IDENTIFIER: f32 = 1.0;
const T_CODE: f32 = 0.2;
const T_SPEAKER: f32 = 0.3;
const T_DATE: f32 = 0.6;
const T_TIME: f32 = 0.2;
const T_LENGTH: f32 = 0.05;
const T_QUESTION: f32 = 0.05;
const T_MEANING: f32 = 1.0;
const T_MEANING_BEFORE: f32 = 0.0;
const T_UNIT: f32 = 0.0;
const T_CLOSE: f32 = 0.3;
/// The share of the best score under which a turn is not returned.
const T_TAIL: f32 = 0.3;

/// What to search the turns for.
#[derive(Clone, Copy, Debug)]
pub struct TurnRequest<'a> {
    /// Any text, from one word to a whole prompt.
    pub query: &'a str,
    /// The time and zone in which words like "yesterday" and "8 May" are understood.
    pub now: DateTime<FixedOffset>,
    /// Searches this [`super::RunPlace::conversation`] as if there were no other.
    pub conversation: Option<u64>,
    /// Leaves out the turns before this time.
    pub since: Option<DateTime<Utc>>,
    /// Leaves out the turns at and after this time.
    pub before: Option<DateTime<Utc>>,
    /// Leaves out the turns that are not [`TurnHit::is_direct`].
    pub direct_only: bool,
    /// The most hits to return.
    pub limit: usize,
    /// Whether the hits get their [`TurnHit::signals`].
    pub explain: bool,
}

impl<'a> TurnRequest<'a> {
    /// Returns a request for the ten best of all turns.
    pub fn new(query: &'a str, now: DateTime<FixedOffset>) -> Self {
        Self {
            query,
            now,
            conversation: None,
            since: None,
            before: None,
            direct_only: false,
            limit: 10,
            explain: false,
        }
    }
}

/// A turn that the query finds.
#[derive(Clone, Debug)]
pub struct TurnHit {
    /// Which turn it is.
    pub place: TurnPlace,
    /// Its [`super::Turn::locator`].
    pub locator: u64,
    /// Its [`super::Turn::at`].
    pub at: DateTime<Utc>,
    /// The sum of the signals. The best match of the query's words is worth about 1.
    pub score: f32,
    /// Whether the turn itself is about what was asked. Otherwise it was found only through its
    /// neighbours, its speaker, its date, or words that turn up under any subject.
    pub is_direct: bool,
    /// The parts of the score, if [`TurnRequest::explain`] is set.
    pub signals: Vec<Signal>,
}

/// Returns the turns that best fit the query, best first, and among equals newest first.
pub fn rank_turns(parts: &[IndexPart<'_>], request: &TurnRequest<'_>) -> Result<Vec<TurnHit>> {
    rank(&Timeline::new(parts, request.conversation)?, request, &[])
}

/// Ranks as [`rank_turns`] does, and by meaning too.
///
/// `cosine` is called once for each live turn of the conversations searched, a run at a time and in
/// order. It gives the cosine between the vectors of [`turn_query_to_embed`] and of
/// [`crate::search::turn_to_embed`], or `None` for a turn that has no vector.
pub fn rank_turns_with_meaning(
    parts: &[IndexPart<'_>],
    request: &TurnRequest<'_>,
    mut cosine: impl FnMut(TurnPlace) -> Option<f32>,
) -> Result<Vec<TurnHit>> {
    let timeline = Timeline::new(parts, request.conversation)?;
    let mut cosines = vec![0.0; timeline.len];
    for piece in &timeline.pieces {
        for position in piece.positions() {
            cosines[position] = meaning::usable(cosine(piece.place(position)));
        }
    }
    rank(&timeline, request, &cosines)
}

/// Returns the text to embed for a search of turns: the query without the speakers' names, which
/// would draw it to every turn that greets them.
pub fn turn_query_to_embed(parts: &[IndexPart<'_>], request: &TurnRequest<'_>) -> Result<String> {
    let timeline = Timeline::new(parts, request.conversation)?;
    let lookup = Lookup::new(&timeline)?;
    let mut names = Vec::new();
    for clue in Query::parse(request.query, request.now.date_naive()).clues {
        if clue.names_subject() && !lookup.spoken_by(&clue.term)?.is_empty() {
            names.push(clue.term);
        }
    }
    Ok(meaning::without_names(request.query, |_, term| names.iter().any(|name| name == term)))
}

fn rank(
    timeline: &Timeline<'_>,
    request: &TurnRequest<'_>,
    cosines: &[f32],
) -> Result<Vec<TurnHit>> {
    let query = Query::parse(request.query, request.now.date_naive());
    if query.clues.is_empty() || request.limit == 0 {
        return Ok(Vec::new());
    }
    let scorer = Scorer::new(timeline, request, &query, cosines)?;
    let mut best = Best { limit: request.limit, kept: Vec::new(), bar: f32::MIN };
    for piece in &timeline.pieces {
        scorer.offer_piece(timeline, piece, &mut best)?;
    }
    best.trim();
    best.kept.sort_unstable_by(Candidate::best_first);
    let floor = best.kept.first().map_or(0.0, |first| first.score.min(first.score * T_TAIL));

    let hit = |candidate: &Candidate| {
        let &Candidate { position, score, is_direct, .. } = candidate;
        let piece = timeline.piece_at(position);
        let row = timeline.rows(piece, position..position + 1)?.pop();
        let row = row.ok_or(SegmentError::Damaged)?;
        let signals = scorer.signals(piece, position, candidate.timing);
        Ok(TurnHit {
            place: piece.place(position),
            locator: row.locator,
            at: DateTime::from_timestamp_micros(row.time).ok_or(SegmentError::Damaged)?,
            score,
            is_direct,
            signals: if request.explain { score::explain(signals) } else { Vec::new() },
        })
    };
    best.kept.iter().take_while(|candidate| candidate.score >= floor).map(hit).collect()
}

struct Candidate {
    position: usize,
    day: i64,
    timing: Timing,
    score: f32,
    is_direct: bool,
}

impl Candidate {
    fn best_first(&self, other: &Self) -> Ordering {
        let newest_first = (other.day, other.position).cmp(&(self.day, self.position));
        other.score.total_cmp(&self.score).then(newest_first)
    }
}

/// The best candidates so far, in memory that does not grow with the number of matches.
struct Best {
    limit: usize,
    kept: Vec<Candidate>,
    /// A score that at least `limit` candidates have reached.
    bar: f32,
}

impl Best {
    fn offer(&mut self, candidate: Candidate) {
        if candidate.score >= self.bar {
            self.kept.push(candidate);
            if self.kept.len() / 4 > self.limit {
                self.trim();
            }
        }
    }

    fn trim(&mut self) {
        if self.kept.len() > self.limit {
            self.bar = self.kept.select_nth_unstable_by(self.limit, Candidate::best_first).1.score;
            self.kept.truncate(self.limit);
        }
    }
}

/// How a turn's time fits the dates in the query.
#[derive(Clone, Copy, Default, PartialEq)]
struct Timing {
    fit: f32,
    /// Whether the query asks for all that was said on the turn's day.
    is_asked_for: bool,
}

struct Scorer<'a> {
    request: &'a TurnRequest<'a>,
    query: &'a Query,
    evidence: Evidence,
    traits: Vec<Traits>,
    /// By position; empty without a model.
    cosines: &'a [f32],
    /// The value of words that is scored as 1, in a turn and in a sitting.
    turn_unit: f32,
    sitting_unit: f32,
    /// How many clues a turn must hold when none of them names a subject.
    enough_clues: usize,
    asks_only_date: bool,
}

impl<'a> Scorer<'a> {
    fn new(
        timeline: &Timeline<'_>,
        request: &'a TurnRequest<'a>,
        query: &'a Query,
        cosines: &'a [f32],
    ) -> Result<Self> {
        let evidence = Evidence::gather(timeline, query)?;
        let words = evidence.turns.iter().map(|turn| turn.own + turn.nearby);
        let has_subject = query.clues.iter().any(|clue| clue.names_subject());
        Ok(Self {
            request,
            query,
            traits: timeline.traits()?,
            cosines,
            turn_unit: words.fold(f32::EPSILON, f32::max).powf(1.0 - T_UNIT)
                * evidence.total.max(f32::EPSILON).powf(T_UNIT),
            sitting_unit: evidence.sittings.iter().copied().fold(f32::EPSILON, f32::max),
            enough_clues: if has_subject {
                query.clues.len().div_ceil(2)
            } else {
                query.clues.len()
            },
            asks_only_date: query.asks_only_date(),
            evidence,
        })
    }

    fn offer_piece(&self, timeline: &Timeline<'_>, piece: &Piece, best: &mut Best) -> Result<()> {
        let since = self.request.since.map_or(i64::MIN, |time| time.timestamp_micros());
        let before = self.request.before.map_or(i64::MAX, |time| time.timestamp_micros());
        let (earliest, latest) = (piece.stretch.earliest, piece.stretch.latest);
        if latest < since || earliest >= before {
            return Ok(());
        }
        // A piece lies within two local days, so its ends speak for all of it when they agree.
        let timing = self.timing(earliest);
        if since <= earliest && latest < before && timing == self.timing(latest) {
            piece.positions().for_each(|position| self.offer(piece, position, timing, best));
            return Ok(());
        }
        for (position, row) in piece.positions().zip(timeline.rows(piece, piece.positions())?) {
            if (since..before).contains(&row.time) {
                self.offer(piece, position, self.timing(row.time), best);
            }
        }
        Ok(())
    }

    fn timing(&self, time: i64) -> Timing {
        if self.query.periods.is_empty() {
            return Timing::default();
        }
        self.local_day(time).map_or_else(Timing::default, |day| Timing {
            fit: self.query.date_fit(day),
            is_asked_for: self.asks_only_date && self.query.is_within_dates(day),
        })
    }

    fn local_day(&self, time: i64) -> Option<NaiveDate> {
        let utc = DateTime::from_timestamp_micros(time)?.naive_utc();
        Some(utc.checked_add_offset(*self.request.now.offset())?.date())
    }

    #[inline]
    fn offer(&self, piece: &Piece, position: usize, timing: Timing, best: &mut Best) {
        let turn = &self.evidence.turns[position];
        let is_direct = turn.marks.contains(Marks::SUBJECT) || self.cosine(position) >= T_CLOSE;
        let is_indirect = turn.marks.contains(Marks::NEAR_SUBJECT)
            || usize::from(turn.clues) >= self.enough_clues
            || self.evidence.asks_only_speaker && turn.marks.contains(Marks::SPEAKER)
            || timing.is_asked_for;
        if is_direct || is_indirect && !self.request.direct_only {
            let score = self.signals(piece, position, timing).iter().map(|(_, value)| value).sum();
            best.offer(Candidate { position, day: piece.day(), timing, score, is_direct });
        }
    }

    fn cosine(&self, position: usize) -> f32 {
        self.cosines.get(position).copied().unwrap_or(0.0)
    }

    #[inline]
    fn signals(&self, piece: &Piece, position: usize, timing: Timing) -> [(&'static str, f32); 12] {
        let (turn, traits) = (&self.evidence.turns[position], self.traits[position]);
        let words = turn.own / self.turn_unit;
        let holds_code = turn.marks.contains(Marks::SUBJECT) && traits.has(Traits::HOLDS_CODE);
        let code = when(holds_code, T_CODE) + when(turn.marks.contains(Marks::BESIDE_CODE), T_CODE);
        [
            ("words", words),
            ("neighbours", turn.nearby / self.turn_unit),
            ("conversation", T_SITTING * self.evidence.sittings[piece.sitting] / self.sitting_unit),
            ("first mention", T_FIRST * turn.first / self.turn_unit),
            ("identifier", when(turn.marks.contains(Marks::IDENTIFIER), T_IDENTIFIER)),
            ("code", code * words),
            ("speaker", when(turn.marks.contains(Marks::SPEAKER), T_SPEAKER)),
            ("date", T_DATE * timing.fit),
            ("time", when(self.query.asks_when && traits.has(Traits::TELLS_TIME), T_TIME)),
            // A longer turn says more, up to the size of a pasted document, which matches by chance.
            ("length", T_LENGTH * (2.0 - (traits.doublings() - 5.0).abs())),
            ("question", when(traits.has(Traits::ASKS), -T_QUESTION)),
            (
                "meaning",
                T_MEANING * self.cosine(position) + T_MEANING_BEFORE * self.cosine(position - 1),
            ),
        ]
    }
}
