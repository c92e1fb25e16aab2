//! The dates that facts have from their file's name, as those of a daily note do.

use chrono::{Datelike, NaiveDate};
use serde::{Deserialize, Serialize};

use crate::document::Document;
use crate::store::layout;
use crate::text::dates;

/// Dates the undated facts of one file. A day to come says nothing of when they were written.
#[derive(Clone, Copy)]
pub(crate) struct Dating {
    /// The day in the name of the file's topic.
    named: Option<NaiveDate>,
    today: NaiveDate,
}

/// The days that could date a file's facts, and how many of them had come when it was read.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Calendar {
    days: Vec<Day>,
    past: usize,
}

impl Dating {
    pub fn new(path: &str, today: NaiveDate) -> Self {
        let name = layout::topic_of(path).and_then(|topic| topic.rsplit('/').next());
        Self { named: name.and_then(dates::day_in_name), today }
    }

    /// Returns the day of the file as a whole.
    pub fn day(self) -> Option<NaiveDate> {
        self.named.filter(|day| *day <= self.today)
    }

    /// Returns the date of an undated fact. In a week's file, each day may have a heading.
    pub fn date_of(self, document: &Document, block: usize) -> Option<NaiveDate> {
        self.day().map(|day| document.journal_day(block, self.today).unwrap_or(day))
    }

    pub fn calendar(self, document: &Document) -> Calendar {
        let headings = document.blocks().iter().filter(|_| self.named.is_some());
        let headings = headings.filter_map(|block| dates::opening_day(&block.heading()?.text));
        let days = self.named.into_iter().chain(headings).map(Day::from).collect();
        let calendar = Calendar { days, past: 0 };
        Calendar { past: calendar.count_until(self.today), ..calendar }
    }
}

impl Calendar {
    /// Tells whether the file would be dated today as it was when it was read.
    pub fn holds(&self, today: NaiveDate) -> bool {
        self.count_until(today) == self.past
    }

    /// Returns the next day on which the file would be dated otherwise.
    pub fn next_after(&self, today: NaiveDate) -> Option<NaiveDate> {
        self.days.iter().filter(|day| **day > today.into()).min()?.date()
    }

    /// Tells whether a fact may have this date from the file, and not from a stamp.
    pub fn has(&self, day: NaiveDate) -> bool {
        self.days.contains(&day.into())
    }

    fn count_until(&self, today: NaiveDate) -> usize {
        self.days.iter().filter(|day| **day <= today.into()).count()
    }
}

/// A date as a number, which is quicker to read back than its spelling.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Day(i32);

impl From<NaiveDate> for Day {
    fn from(date: NaiveDate) -> Self {
        Self(date.num_days_from_ce())
    }
}

impl Day {
    pub fn date(self) -> Option<NaiveDate> {
        NaiveDate::from_num_days_from_ce_opt(self.0)
    }
}
