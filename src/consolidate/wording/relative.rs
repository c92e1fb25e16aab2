//! Whether a rewrite spells out the day that a relative date meant.

use chrono::{Datelike, NaiveDate};

use super::{ContentWords, Role, Word, word, words_of_day};
use crate::text::relative::{self, Relative};

impl ContentWords {
    /// Returns a `source` that was said `on` a day, with each relative date as the absolute one
    /// that `text`, of which these are the words, rightly has for it.
    pub fn with_days_spelled(&self, source: &str, text: &str, on: Option<NaiveDate>) -> String {
        let (mut spelled, mut rest) = (String::new(), source);
        while let Some(phrase) = relative::find(rest) {
            let own = &rest[phrase.span.clone()];
            let day =
                on.filter(|_| !text.contains(own)).and_then(|on| phrase.resolved_in(self, on));
            let day = day.map(|words| {
                let words = words.iter().map(|it| it.term[..1].to_uppercase() + &it.term[1..]);
                words.collect::<Vec<_>>().join(" ")
            });
            spelled.extend([&rest[..phrase.span.start], day.as_deref().unwrap_or(own)]);
            rest = &rest[phrase.span.end..];
        }
        spelled + rest
    }
}

impl Relative {
    /// Returns the words of the day that this means, having been said `on` a day, for which `text`
    /// has the most words; `None` if it has none that fit.
    pub(in crate::consolidate) fn resolved_in(
        &self,
        text: &ContentWords,
        on: NaiveDate,
    ) -> Option<Vec<Word>> {
        let spelled = |day: NaiveDate| -> Vec<Word> {
            let weekday = word(&day.weekday().to_string(), "", Role::Time);
            words_of_day(day).into_iter().chain([weekday]).filter(|word| text.has(word)).collect()
        };
        let is_date = |words: &Vec<Word>| {
            let has = |role: Role| words.iter().any(|word| word.role == role);
            has(Role::Month) || self.is_in_years() && has(Role::Year)
        };
        self.possible_days(on).map(spelled).filter(is_date).max_by_key(Vec::len)
    }
}
