//! Ranks turns against a query.

use std::cmp::Ordering;

use chrono::{DateTime, FixedOffset, Utc};

use super::evidence::Evidence;
use super::lookup::Lookup;
use super::scorer::{Scorer, Timing, weight};
use super::timeline::{Piece, Timeline};
use super::window::{Match, Window};
use super::{IndexPart, Result, SegmentError, TurnPlace};
use crate::search::meaning;
use crate::search::query::Query;
use crate::search::score::{self, Signal};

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
    /// The sum of the signals. Holding all of the query's words is worth about 1.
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
            cosines[position] = meaning::usable(cosine(piece.place(position))).unwrap_or(0.0);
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
    for query_term in Query::parse(request.query, request.now.date_naive()).query_terms {
        if query_term.names_subject() && !lookup.spoken_by(&query_term.term)?.is_empty() {
            names.push(query_term.term);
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
    if query.query_terms.is_empty() || request.limit == 0 {
        return Ok(Vec::new());
    }
    let mut evidence = Evidence::gather(timeline, &query)?;
    let since = request.since.map_or(i64::MIN, |time| time.timestamp_micros());
    let before = request.before.map_or(i64::MAX, |time| time.timestamp_micros());
    evidence.leave_out_all_but(since..before, timeline)?;
    let scorer = Scorer::new(
        timeline,
        &query,
        &evidence,
        *request.now.offset(),
        cosines,
        request.direct_only,
    );
    let mut best = Best { limit: request.limit, kept: Vec::new(), bar: f32::MIN };
    let mut window = Window::new(&evidence);
    for ((piece, span), heaviest) in timeline.spans().zip(&scorer.heaviest) {
        // A piece lies within two local days, so its ends speak for all of it when they agree.
        let timing = scorer.timing(piece.stretch.earliest);
        let is_uniform = timing == scorer.timing(piece.stretch.latest);
        let least = if is_uniform { scorer.least_weight(piece, timing, best.bar) } else { 0 };
        if *heaviest < least {
            continue;
        }
        let rows = if is_uniform { Vec::new() } else { timeline.rows(piece, span.clone())? };
        window.move_to(span);
        for (index, turn) in window.turns().enumerate() {
            if weight(&turn, &evidence) >= least && !evidence.is_left_out(turn.position) {
                let timing = rows.get(index).map_or(timing, |row| scorer.timing(row.time));
                best.offer(Candidate::new(&scorer, request, piece, turn, timing));
            }
        }
    }
    best.trim();
    best.kept.sort_unstable_by(Candidate::best_first);
    let floor = best.kept.first().map_or(0.0, |first| score::least_beside(first.score));

    let hit = |candidate: &Candidate| {
        let &Candidate { turn: Match { position, .. }, score, is_direct, .. } = candidate;
        let piece = timeline.piece_at(position);
        let row = timeline.rows(piece, position..position + 1)?.pop();
        let row = row.ok_or(SegmentError::Damaged)?;
        let signals = scorer.signals(piece, &candidate.turn, candidate.timing);
        Ok(TurnHit {
            place: piece.place(position),
            locator: row.locator,
            score,
            is_direct,
            signals: if request.explain { score::explain(signals) } else { Vec::new() },
        })
    };
    best.kept.iter().take_while(|candidate| candidate.score >= floor).map(hit).collect()
}

struct Candidate {
    turn: Match,
    day: i64,
    conversation: u64,
    timing: Timing,
    score: f32,
    is_direct: bool,
}

impl Candidate {
    /// Scores a turn, if it is above the floor.
    fn new(
        scorer: &Scorer<'_>,
        request: &TurnRequest<'_>,
        piece: &Piece,
        turn: Match,
        timing: Timing,
    ) -> Option<Self> {
        let is_direct = scorer.is_direct(&turn);
        (is_direct || !request.direct_only && scorer.is_above_floor(piece, &turn, timing)).then(
            || {
                let score =
                    scorer.signals(piece, &turn, timing).iter().map(|(_, value)| value).sum();
                let (day, conversation) = (piece.day(), piece.run.conversation);
                Self { turn, day, conversation, timing, score, is_direct }
            },
        )
    }

    fn best_first(&self, other: &Self) -> Ordering {
        let recency = |hit: &Self| (hit.day, hit.conversation, hit.turn.position);
        other.score.total_cmp(&self.score).then_with(|| recency(other).cmp(&recency(self)))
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
    fn offer(&mut self, candidate: Option<Candidate>) {
        if let Some(candidate) = candidate.filter(|candidate| candidate.score >= self.bar) {
            self.kept.push(candidate);
            if self.kept.len() / 2 > self.limit {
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
