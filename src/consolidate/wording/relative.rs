//! Whether a rewrite spells out the day that a relative date meant.

use chrono::{Datelike, NaiveDate};

use super::{ContentWords, Role, Word, word, words_of_day};
use crate::text::relative::Relative;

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
