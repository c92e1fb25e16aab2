//! What a query asks for.

use chrono::NaiveDate;
use foldhash::HashMap;

use crate::text::periods::{self, Period};
use crate::text::terms::{Analyzer, Kind, Term};

/// A distinct term of the query.
#[derive(Clone, Debug)]
pub(super) struct Clue {
    pub term: String,
    pub spelling: String,
    pub kind: Kind,
    pub is_part: bool,
    /// Whether the term helps to name a date, which a text can match without holding the term.
    pub is_date: bool,
}

impl Clue {
    /// Returns how much the clue counts, before its rarity is known.
    pub fn weight(&self) -> f32 {
        let by_kind = match self.kind {
            Kind::Identifier => 1.5,
            Kind::Word => 1.0,
            Kind::Common | Kind::Stop | Kind::Symbol => 0.5,
        };
        if self.is_part { by_kind * 0.5 } else { by_kind }
    }

    /// Returns whether a text that holds only this clue is about what was asked.
    pub fn names_subject(&self) -> bool {
        self.kind >= Kind::Word
    }
}

pub(super) struct Query {
    /// The clues in the order of their first appearance.
    pub clues: Vec<Clue>,
    /// Whether the query has nothing but stop words or punctuation, so that only a text with all of
    /// them can be meant.
    pub is_literal: bool,
    pub asks_when: bool,
    pub periods: Vec<Period>,
}

impl Query {
    pub fn parse(text: &str, today: NaiveDate) -> Self {
        let mut analyzer = Analyzer::default();
        let mut clues = distinct_clues(text, &mut analyzer);
        let asks_when = asks_when(&clues);

        let best = clues.iter().map(|clue| clue.kind).max();
        let least = best.map_or(Kind::Common, |best| best.min(Kind::Common));
        clues.retain(|clue| clue.kind >= least);

        let mentions = periods::mentions(text, today);
        for mention in &mentions {
            analyzer.terms(&mention.words, |term| {
                if let Some(clue) = clues.iter_mut().find(|clue| clue.term == term.text) {
                    clue.is_date = true;
                }
            });
        }
        Self {
            clues,
            is_literal: least < Kind::Common,
            asks_when,
            periods: mentions.iter().map(|mention| mention.period).collect(),
        }
    }

    /// Returns the sum of the clues' weights.
    pub fn weight(&self) -> f32 {
        self.clues.iter().map(Clue::weight).sum()
    }

    /// Returns whether the query names a date and no subject, as in "what happened yesterday".
    pub fn asks_only_date(&self) -> bool {
        !self.periods.is_empty()
            && self.clues.iter().all(|clue| clue.is_date || !clue.names_subject())
    }

    /// Returns whether `day` is one of the days that the query names.
    pub fn is_within_dates(&self, day: NaiveDate) -> bool {
        self.periods.iter().any(|period| period.days_after(day) == 0)
    }

    /// Returns from 0 to 1 how well something said on `day` fits the dates in the query.
    pub fn date_fit(&self, day: NaiveDate) -> f32 {
        let fit = |period: &Period| {
            // Events are mostly told in the days after them, and plans shortly before.
            let closeness = match period.days_after(day) {
                0 => 1.0,
                after @ 1.. => 0.8 - after as f32 / 20.0,
                before => 0.5 + before as f32 / 10.0,
            };
            // A whole year narrows the search much less than a day or a month.
            if period.length() > 100 { closeness / 2.0 } else { closeness }
        };
        self.periods.iter().map(fit).fold(0.0, f32::max)
    }
}

fn distinct_clues(text: &str, analyzer: &mut Analyzer) -> Vec<Clue> {
    let mut clues: Vec<Clue> = Vec::new();
    let mut positions: HashMap<String, usize> = HashMap::default();
    analyzer.terms(text, |Term { text, spelling, kind, is_part }| match positions.get(text) {
        Some(&position) => {
            let clue = &mut clues[position];
            clue.kind = clue.kind.max(kind);
            clue.is_part &= is_part;
        }
        None => {
            positions.insert(text.to_owned(), clues.len());
            clues.push(Clue {
                term: text.to_owned(),
                spelling: spelling.to_owned(),
                kind,
                is_part,
                is_date: false,
            });
        }
    });
    clues
}

fn asks_when(clues: &[Clue]) -> bool {
    let term = |at: usize| clues.get(at).map_or("", |clue| clue.term.as_str());
    // Further into a sentence, "when" joins clauses and asks nothing.
    (0..2).any(|at| {
        matches!(
            (term(at), term(at + 1)),
            ("when", _)
                | ("how", "long")
                | ("what" | "which", "time" | "day" | "date" | "month" | "year")
        )
    })
}
