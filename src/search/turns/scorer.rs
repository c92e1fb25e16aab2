//! Decides which turns are above the floor, and what each signal is worth for them.

use chrono::{DateTime, FixedOffset};

use super::encoding::Traits;
use super::evidence::{Evidence, Marks, Sum};
use super::timeline::{Piece, Timeline};
use super::window::{Match, Window};
use crate::search::meaning;
use crate::search::query::{Query, QueryTerm};
use crate::search::score::{self, when};

// The weights of the signals, against 1 for the query's words.
const RELATIVES: f32 = 0.5;
const SITTING: f32 = 0.4;
const FIRST_MENTION: f32 = 0.1;
const IDENTIFIER: f32 = 1.0;
const BESIDE_CODE: f32 = 0.3;
const FIRST_CODE: f32 = 0.5;
const UPDATE: f32 = 0.6;
const SPEAKER: f32 = 0.4;
const DATE: f32 = 0.8;
const TIME: f32 = 0.05;
const ASKED_TIME: f32 = 0.25;
const LENGTH: f32 = 0.05;
const DOCUMENT: f32 = 0.15;
const MEANING: f32 = 1.5;
const MEANING_NEARBY: f32 = 0.2;
const MEANING_ANSWER: f32 = 0.5;
const MEANING_SITTING: f32 = 0.8;

/// The share of its score that an assistant's long answer loses. It repeats and enlarges on what the
/// user stated, and would otherwise come first.
const LONG_ANSWER: f32 = 0.4;

/// By meaning, every later mention of a subject is as close as the turn that introduced it, so
/// with a model being first counts this many times more.
const FIRST_BESIDE_MEANING: f32 = 3.0;

/// Turns are many and alike in tone, so one is often fairly close to a query by chance.
const DIRECT_COSINE: f32 = 0.45;

/// How a turn's time fits the dates in the query.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Timing {
    fit: f32,
    /// Whether the query asks for all that was said on the turn's day.
    is_asked_for: bool,
}

pub(super) struct Scorer<'a> {
    query: &'a Query,
    zone: FixedOffset,
    evidence: &'a Evidence<'a>,
    /// The greatest [`weight`] in each span.
    pub heaviest: Vec<u32>,
    /// What the best turn could have for an identifier and for its speaker.
    most_for_marks: f32,
    /// By position; empty without a model.
    cosines: &'a [f32],
    /// The best cosine in each sitting.
    sitting_cosines: Vec<f32>,
    /// The value of words that is scored as 1.
    unit: f32,
    /// The same for a sitting, such that the best sitting is worth as much as the best turn.
    sitting_unit: f32,
    /// What the weights for being first are multiplied by.
    first_factor: f32,
    /// The value of its own words that makes a turn direct.
    least_direct: f32,
    /// The cosine that lets a turn in without any of the words.
    least_cosine: f32,
    /// How many query terms a turn must hold when none of them names a subject.
    enough_terms: usize,
    asks_only_date: bool,
    /// Whether an answer stands in for its question. Where neighbours are listed, it need not.
    seeks_answers: bool,
    /// Whether the query names a subject, and whether any turn holds one that it names.
    names_subject: bool,
    has_subject: bool,
}

impl<'a> Scorer<'a> {
    pub fn new(
        timeline: &'a Timeline<'a>,
        query: &'a Query,
        evidence: &'a Evidence<'a>,
        zone: FixedOffset,
        cosines: &'a [f32],
        seeks_answers: bool,
    ) -> Self {
        let (mut peak, mut heaviest) = (Peak::default(), Vec::new());
        let mut window = Window::new(evidence);
        for (_, span) in timeline.spans() {
            window.move_to(span.clone());
            heaviest.push(window.turns().fold(0, |most, turn| most.max(weight(&turn, evidence))));
            peak = if evidence.leaves_out_any(span) {
                let kept = window.turns().filter(|turn| !evidence.is_left_out(turn.position));
                kept.fold(peak, Peak::with)
            } else {
                window.turns().fold(peak, Peak::with)
            };
        }
        let [best, best_own] = [peak.words, peak.own].map(|steps| steps as f32 / Sum::STEPS);
        let has_subject = peak.has_subject;
        let has_identifier = evidence
            .turns_by_term
            .iter()
            .any(|term_turns| term_turns.marks().contains(Marks::IDENTIFIER));
        let mut sitting_cosines = vec![0.0; timeline.sittings.len()];
        for piece in &timeline.pieces {
            let cosines = cosines.get(piece.positions()).unwrap_or_default().iter().copied();
            sitting_cosines[piece.sitting] = cosines.fold(sitting_cosines[piece.sitting], f32::max);
        }
        let is_close = sitting_cosines.iter().any(|&cosine| cosine >= meaning::CLOSE);
        let is_answerable = has_subject || is_close && !query.is_literal;
        let names_subject = query.query_terms.iter().any(QueryTerm::names_subject);
        let best_sitting = evidence.sittings.iter().copied().fold(f32::EPSILON, f32::max);
        let has_meaning = sitting_cosines.iter().any(|&cosine| cosine > 0.0);
        let unit = score::unit(best, evidence.total, has_meaning);
        Self {
            query,
            zone,
            heaviest,
            most_for_marks: when(has_identifier, IDENTIFIER)
                + when(!evidence.spoken.is_empty(), SPEAKER),
            cosines,
            sitting_cosines,
            unit,
            sitting_unit: best_sitting * unit / best.max(f32::EPSILON),
            first_factor: if has_meaning { FIRST_BESIDE_MEANING } else { 1.0 },
            least_direct: score::least_beside(best_own),
            least_cosine: if is_answerable { meaning::LOOSE } else { f32::INFINITY },
            enough_terms: if names_subject {
                query.query_terms.len() / 2 + 1
            } else {
                query.query_terms.len()
            },
            asks_only_date: query.asks_only_date(),
            seeks_answers,
            names_subject,
            has_subject,
            evidence,
        }
    }

    pub fn timing(&self, time: i64) -> Timing {
        if self.query.periods.is_empty() {
            return Timing::default();
        }
        let utc = DateTime::from_timestamp_micros(time);
        let local = utc.and_then(|utc| utc.naive_utc().checked_add_offset(self.zone));
        local.map_or_else(Timing::default, |local| Timing {
            fit: self.query.date_fit(local.date()),
            is_asked_for: self.asks_only_date && self.query.is_within_dates(local.date()),
        })
    }

    /// Returns a [`weight`] under which no turn of a piece can score `bar`.
    pub fn least_weight(&self, piece: &Piece, timing: Timing, bar: f32) -> u32 {
        if self.seeks_answers || !self.cosines.is_empty() {
            return 0;
        }
        let most_besides = SITTING * self.evidence.sittings[piece.sitting] / self.sitting_unit
            + self.most_for_marks
            + DATE * timing.fit
            + TIME
            + when(self.query.asks_when, ASKED_TIME)
            + 2.0 * LENGTH;
        // The margin is for rounding.
        ((bar - most_besides - 0.001) * self.unit * Sum::STEPS) as u32
    }

    #[inline]
    pub fn is_direct(&self, turn: &Match) -> bool {
        turn.marks.contains(Marks::SUBJECT) && turn.own.get() >= self.least_direct
            || self.names_subject && self.cosine(turn.position) >= DIRECT_COSINE
            || self.answered_words(turn) >= self.least_direct.max(f32::MIN_POSITIVE)
    }

    /// Returns what the query's words are worth in a question that this turn answers with a code,
    /// as "It is 77410" answers "What is your order number?". The answer has none of them itself.
    #[inline]
    fn answered_words(&self, turn: &Match) -> f32 {
        let is_answer = self.seeks_answers
            && self.evidence.traits[turn.position].has(Traits::HOLDS_CODE)
            && self.evidence.traits[turn.position - 1].has(Traits::ASKS)
            && !turn.marks.contains(Marks::SUBJECT);
        when(is_answer, turn.subject_before.get())
    }

    #[inline]
    pub fn is_above_floor(&self, piece: &Piece, turn: &Match, timing: Timing) -> bool {
        let is_by_speaker = turn.marks.contains(Marks::SPEAKER);
        let is_in_scene = || timing.fit > 0.0 || self.evidence.sittings[piece.sitting] > 0.0;
        turn.marks.contains(Marks::NEAR_SUBJECT)
            || usize::from(turn.query_terms) >= self.enough_terms
            || is_by_speaker && self.evidence.asks_only_speaker
            || self.has_subject && (turn.relatives.get() > 0.0 || is_by_speaker && is_in_scene())
            || timing.is_asked_for
            || self.cosine(turn.position) >= self.least_cosine
    }

    #[inline]
    pub fn signals(
        &self,
        piece: &Piece,
        turn: &Match,
        timing: Timing,
    ) -> [(&'static str, f32); 16] {
        let (position, traits) = (turn.position, self.evidence.traits[turn.position]);
        let words = turn.own.get() / self.unit;

        let code = when(turn.marks.contains(Marks::FIRST_CODE), FIRST_CODE * self.first_factor)
            + when(turn.marks.contains(Marks::BESIDE_CODE), BESIDE_CODE);
        let time = TIME + when(self.query.asks_when, ASKED_TIME);
        let mut signals = [
            ("words", words),
            ("related words", RELATIVES * turn.relatives.get() / self.unit),
            ("neighbours", turn.nearby.get() / self.unit),
            ("conversation", SITTING * self.evidence.sittings[piece.sitting] / self.sitting_unit),
            ("first mention", FIRST_MENTION * self.first_factor * turn.first.get() / self.unit),
            ("identifier", when(turn.marks.contains(Marks::IDENTIFIER), IDENTIFIER)),
            ("code", code * words),
            ("update", when(traits.has(Traits::CHANGES_VALUE), UPDATE * words)),
            ("answer", (1.0 + FIRST_CODE) * self.answered_words(turn) / self.unit),
            ("speaker", when(turn.marks.contains(Marks::SPEAKER), SPEAKER)),
            ("date", DATE * timing.fit),
            ("time", when(traits.has(Traits::TELLS_TIME), time)),
            ("length", length(traits, words)),
            ("meaning", MEANING * self.cosine(position)),
            ("meaning nearby", self.meaning_nearby(piece, position)),
            ("long answer", 0.0),
        ];
        if traits.has(Traits::BY_ASSISTANT) && !self.query.asks_what_was_answered {
            let sum: f32 = signals.iter().map(|(_, value)| value).sum();
            let length = ((traits.doublings() - 4.0) / 2.0).clamp(0.0, 1.0);
            let [.., (_, long_answer)] = &mut signals;
            *long_answer = -LONG_ANSWER * length * sum.max(0.0);
        }
        signals
    }

    fn meaning_nearby(&self, piece: &Piece, position: usize) -> f32 {
        if self.cosines.is_empty() {
            return 0.0;
        }
        let is_answer = self.evidence.traits[position - 1].has(Traits::ASKS);
        let previous = if is_answer { MEANING_ANSWER } else { MEANING_NEARBY };
        previous * self.cosine(position - 1)
            + MEANING_NEARBY * (self.cosine(position - 2) + self.cosine(position + 1))
            + MEANING_SITTING * self.sitting_cosines[piece.sitting]
    }

    fn cosine(&self, position: usize) -> f32 {
        self.cosines.get(position).copied().unwrap_or(0.0)
    }
}

/// The most that any turn has which holds a query term itself, in the steps of a [`Sum`].
#[derive(Clone, Copy, Default)]
struct Peak {
    /// Of its own and its neighbours' words.
    words: u32,
    own: u32,
    has_subject: bool,
}

impl Peak {
    #[inline]
    fn with(self, turn: Match) -> Self {
        // Which turns hold a query term is as good as random, so a branch would cost more than the
        // sums.
        let [own, nearby] = [turn.own, turn.nearby].map(|sum| u32::from(sum.0));
        Self {
            words: self.words.max(own + nearby * u32::from(turn.query_terms > 0)),
            own: self.own.max(own),
            has_subject: self.has_subject | turn.marks.contains(Marks::SUBJECT),
        }
    }
}

/// Returns, in the steps of a [`Sum`], no less than what a turn's words add to its score.
#[inline]
pub(super) fn weight(turn: &Match, evidence: &Evidence<'_>) -> u32 {
    const _: () = assert!(FIRST_CODE <= 8.0 / 16.0 && BESIDE_CODE <= 5.0 / 16.0);
    const _: () =
        assert!(RELATIVES <= 8.0 / 16.0 && FIRST_MENTION <= 2.0 / 16.0 && UPDATE <= 10.0 / 16.0);
    let [own, nearby, relatives, first] =
        [turn.own, turn.nearby, turn.relatives, turn.first].map(|sum| u32::from(sum.0));
    let code = 8 * u32::from(turn.marks.contains(Marks::FIRST_CODE))
        + 5 * u32::from(turn.marks.contains(Marks::BESIDE_CODE));
    let update = 10 * u32::from(evidence.traits[turn.position].has(Traits::CHANGES_VALUE));
    own + nearby + ((code + update) * own + 8 * relatives + 2 * first).div_ceil(16)
}

/// Up to 32 words, a longer turn says more. Past 128 it is a pasted document, which holds many
/// words by chance, and each doubling takes a share off what they are worth.
fn length(traits: Traits, words: f32) -> f32 {
    let doublings = traits.doublings();
    LENGTH * (2.0 - (doublings - 5.0).abs()) - DOCUMENT * words * (doublings - 7.0).max(0.0)
}
