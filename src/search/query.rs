//! What a query asks for.

use chrono::NaiveDate;
use foldhash::HashMap;

use crate::text::periods::{self, Period};
use crate::text::sentence::Sentence;
use crate::text::terms::{Analyzer, Kind, Term};

const MOST_NAMES: usize = 32;
const PAST_WORDS: [&str; 8] =
    ["did", "didnt", "ever", "had", "happened", "recently", "was", "were"];

/// A distinct term of the query.
#[derive(Clone, Debug)]
pub(super) struct QueryTerm {
    pub term: String,
    pub spelling: String,
    pub kind: Kind,
    pub is_part: bool,
    /// Whether the term helps to name a date, which a text can match without holding the term.
    pub is_date: bool,
    /// Whether it is written with a capital inside a sentence.
    pub is_name: bool,
}

impl QueryTerm {
    /// Returns how much the query term counts, before its rarity is known.
    pub fn weight(&self) -> f32 {
        let by_kind = match self.kind {
            Kind::Identifier => 1.5,
            Kind::Word => 1.0,
            Kind::Common | Kind::Stop | Kind::Symbol => 0.5,
        };
        if self.is_part { by_kind * 0.5 } else { by_kind }
    }

    /// Returns whether a text that holds only this query term is about what was asked.
    pub fn names_subject(&self) -> bool {
        self.kind >= Kind::Word
    }
}

pub(super) struct Query {
    /// The query terms in the order of their first appearance.
    pub query_terms: Vec<QueryTerm>,
    /// Whether the query has nothing but stop words or punctuation, so that only a text with all of
    /// them can be meant.
    pub is_literal: bool,
    pub asks_when: bool,
    /// Whether it asks what happened, and not what holds.
    pub asks_of_past: bool,
    /// Whether it asks the assistant what that said, as "what did you suggest" does.
    pub asks_what_was_answered: bool,
    pub periods: Vec<Period>,
}

impl Query {
    pub fn parse(text: &str, today: NaiveDate) -> Self {
        let mut analyzer = Analyzer::default();
        let mut query_terms = distinct_terms(text, &mut analyzer);
        let asks_when = asks_when(&query_terms);

        let has_past = query_terms.iter().any(|it| PAST_WORDS.contains(&it.spelling.as_str()))
            || Sentence::new(None, text, &mut analyzer).asks_of_events();

        let best = query_terms.iter().map(|query_term| query_term.kind).max();
        let least = best.map_or(Kind::Common, |best| best.min(Kind::Common));
        query_terms.retain(|query_term| query_term.kind >= least);

        let words = text.split_whitespace();
        let inner =
            words.clone().zip(words.skip(1)).filter(|(it, _)| !it.ends_with(['.', '?', '!', ':']));
        for (_, name) in inner
            .filter(|(_, word)| {
                word.starts_with(char::is_uppercase) && word.contains(char::is_lowercase)
            })
            .take(MOST_NAMES)
        {
            analyzer.terms(name, |term| {
                let own = query_terms.iter_mut().find(|query_term| query_term.term == term.text);
                own.into_iter().for_each(|own| own.is_name = own.names_subject());
            });
        }

        let mentions = periods::mentions(text, today);
        for mention in &mentions {
            analyzer.terms(&mention.words, |term| {
                if let Some(query_term) =
                    query_terms.iter_mut().find(|query_term| query_term.term == term.text)
                {
                    query_term.is_date = true;
                }
            });
        }
        Self {
            query_terms,
            is_literal: least < Kind::Common,
            asks_when,
            asks_what_was_answered: asks_what_was_answered(text),
            asks_of_past: has_past || !mentions.is_empty(),
            periods: mentions.iter().map(|mention| mention.period).collect(),
        }
    }

    /// Returns the sum of the query terms' weights.
    pub fn weight(&self) -> f32 {
        self.query_terms.iter().map(QueryTerm::weight).sum()
    }

    /// Returns whether the query names a date and no subject, as in "what happened yesterday".
    pub fn asks_only_date(&self) -> bool {
        !self.periods.is_empty()
            && self
                .query_terms
                .iter()
                .all(|query_term| query_term.is_date || !query_term.names_subject())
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

fn distinct_terms(text: &str, analyzer: &mut Analyzer) -> Vec<QueryTerm> {
    let mut query_terms: Vec<QueryTerm> = Vec::new();
    let mut positions: HashMap<String, usize> = HashMap::default();
    analyzer.terms(text, |Term { text, spelling, kind, is_part }| match positions.get(text) {
        Some(&position) => {
            let query_term = &mut query_terms[position];
            query_term.kind = query_term.kind.max(kind);
            query_term.is_part &= is_part;
        }
        None => {
            positions.insert(text.to_owned(), query_terms.len());
            query_terms.push(QueryTerm {
                term: text.to_owned(),
                spelling: spelling.to_owned(),
                kind,
                is_part,
                is_date: false,
                is_name: false,
            });
        }
    });
    query_terms
}

fn asks_what_was_answered(text: &str) -> bool {
    let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let words: Vec<String> = words.take(64).map(str::to_lowercase).collect();
    words.windows(2).any(|pair| match [pair[0].as_str(), pair[1].as_str()] {
        ["did" | "had" | "have", "you"] | ["the", "assistant"] | ["your", _] => true,
        ["you", verb] => verb.ends_with("ed") || ["gave", "said", "told", "wrote"].contains(&verb),
        _ => false,
    })
}

fn asks_when(query_terms: &[QueryTerm]) -> bool {
    let term = |at: usize| query_terms.get(at).map_or("", |query_term| query_term.term.as_str());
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
