//! Decides whether a fact bears on the query at all, so that a query can find nothing.

use super::evidence::Match;
use super::term_table::{Row, Traits};
use crate::search::meaning;
use crate::search::query::{Query, QueryTerm};
use crate::search::score::when;

/// Among thousands of passing remarks, one is near to any query. So theirs must be this much nearer.
const PASSING_MARGIN: f32 = 0.12;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Relevance {
    None,
    /// Worth returning only beside a fact that clearly bears on the query.
    Possible,
    Clear,
}

pub(super) struct RelevanceFloor<'a> {
    query: &'a Query,
    weight: f32,
    /// The weight that a fact must match when none of its matches names a subject.
    enough: f32,
    /// The cosine that a fact must have when its words are not enough.
    close: f32,
    asks_only_date: bool,
}

impl<'a> RelevanceFloor<'a> {
    /// `cosines` are those of the facts that last.
    pub fn new(query: &'a Query, cosines: impl Iterator<Item = f32>) -> Self {
        let weight = query.weight();
        let names_subject = query.query_terms.iter().any(QueryTerm::names_subject);
        let enough = if query.is_literal {
            weight
        } else if names_subject {
            (weight / 2.0).next_up()
        } else {
            weight / 2.0
        };
        // Small talk has a nearest fact too, so it gets no benefit of the doubt.
        let close = if names_subject { meaning::standing_out(cosines) } else { meaning::CLOSE };
        Self { query, weight, enough, close, asks_only_date: query.asks_only_date() }
    }

    /// A formula counts as a passing remark unless it has most of the query's words.
    pub fn traits_for(&self, matched: &Match, mut traits: Traits) -> Traits {
        if traits.contains(Traits::FORMULA) && matched.weight <= self.weight / 2.0 {
            traits |= Traits::ROUTINE;
        }
        traits
    }

    #[inline]
    pub fn bearing(
        &self,
        matched: &Match,
        row: Row<'_>,
        traits: Traits,
        cosine: Option<f32>,
    ) -> Relevance {
        let is_of_date = || row.date().is_some_and(|day| self.query.is_within_dates(day));
        let is_doubtful = traits.is_passing() && !self.query.asks_of_past;
        let cosine = cosine.map(|cosine| cosine - when(is_doubtful, PASSING_MARGIN));
        let is_clear = if matched.has_subject {
            // One shared word is often used in another sense, which only a model can tell.
            !self.is_slight(matched) || cosine.is_none_or(|cosine| cosine >= meaning::WITH_ONE_WORD)
        } else {
            matched.weight >= self.enough
        };
        let cosine = cosine.unwrap_or(0.0);
        if is_clear || cosine >= self.close || self.asks_only_date && is_of_date() {
            Relevance::Clear
        } else if matched.has_subject || matched.relatives > 0.0 || cosine >= meaning::FAINT {
            Relevance::Possible
        } else {
            Relevance::None
        }
    }

    /// Returns whether the match is a single plain word that is less than half of the query.
    fn is_slight(&self, matched: &Match) -> bool {
        matched.weight <= 1.0
            && matched.weight < self.weight / 2.0
            && !matched.has_identifier
            && !matched.in_named_topic
    }
}
