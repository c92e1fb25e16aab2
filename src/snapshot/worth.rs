//! How much a fact is worth keeping loaded. The caps and a recall with no query follow this order.

use std::cmp::Reverse;

use foldhash::HashMap;
use xxhash_rust::xxh3::xxh3_64;

use super::file_facts::{CachedFact, FileFacts};
use crate::search::{self, Traits};

/// A pair of words is a stock phrase once it has been written on this many days.
const STOCK_DAYS: u8 = 3;
/// A formula has at least this many stock phrases, which are at least half of its pairs of words.
const STOCK_PHRASES: usize = 3;

/// From least to most.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Worth {
    /// It is in a journal or a daily note, or opens with a date.
    Journal,
    /// It tells what happened once, or what was going on.
    Event,
    /// It is mostly in words that the agent writes day after day.
    Formula,
    /// The same, but it was stated on several days. Chatter is too, by chance.
    ConfirmedFormula,
    Ordinary,
    /// Someone gave it a key, typed it or kept confirming it, or it is a rule.
    Curated,
}

impl Worth {
    pub fn is_passing(self) -> bool {
        self <= Self::Event
    }
}

/// Where a fact stands among all others. The greater is kept longer; ties go to the newer.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Priority {
    pub worth: Worth,
    /// For a fact that lasts, how far its day is from the first or the last of such days. The
    /// first facts are the ground rules, and a stream of later ones must not push them all out.
    days_from_an_end: Reverse<usize>,
}

/// Returns the priority of each fact and searched property of each file.
pub(crate) fn priorities(files: &[&FileFacts]) -> Vec<Vec<Priority>> {
    let phrases = Phrases::of(files.iter().flat_map(|file| file.rows()));
    let rate = |file: &FileFacts, (position, traits): (usize, Traits)| {
        let row = file.row(position);
        let worth = match own_worth(&row, traits) {
            worth if worth.is_passing() || !phrases.make_up(&row) => worth,
            _ if row.is_confirmed => Worth::ConfirmedFormula,
            _ => Worth::Formula,
        };
        (worth, row.recency)
    };
    let rate_all = |file: &&FileFacts| {
        let traits = search::traits_of(&[file.term_table()]).into_iter().enumerate();
        traits.map(|fact| rate(file, fact)).collect()
    };
    let rated: Vec<Vec<_>> = files.iter().map(rate_all).collect();

    let lasting = rated.iter().flatten().filter(|(worth, _)| *worth >= Worth::Ordinary);
    let mut days: Vec<_> = lasting.map(|(_, day)| *day).collect();
    days.sort_unstable();
    days.dedup();
    let priority = |(worth, day)| {
        let at = days.binary_search(&day).ok().filter(|_| worth >= Worth::Ordinary);
        let distance = at.map_or(0, |at| at.min(days.len() - 1 - at));
        Priority { worth, days_from_an_end: Reverse(distance) }
    };
    rated.into_iter().map(|file| file.into_iter().map(priority).collect()).collect()
}

/// On how many days, up to [`STOCK_DAYS`], each pair of words was written.
struct Phrases(HashMap<u64, u8>);

impl Phrases {
    fn of<'a>(rows: impl Iterator<Item = CachedFact<'a>>) -> Self {
        let mut texts: Vec<_> =
            rows.filter(|row| row.is_stamped).map(|row| (row.date, row.text)).collect();
        texts.sort_unstable_by_key(|(day, _)| *day);
        let mut counts: HashMap<u64, u8> = HashMap::default();
        for day in texts.chunk_by(|a, b| a.0 == b.0) {
            let mut written: Vec<u64> = day.iter().flat_map(|(_, text)| pairs(text)).collect();
            written.sort_unstable();
            written.dedup();
            for pair in written {
                let count = counts.entry(pair).or_default();
                *count = STOCK_DAYS.min(*count + 1);
            }
        }
        Self(counts)
    }

    /// What has a key or was typed by hand is meant to be kept, however it is worded.
    fn make_up(&self, row: &CachedFact<'_>) -> bool {
        if row.key.is_some() || !row.is_stamped {
            return false;
        }
        let pairs = pairs(row.text);
        let stock = pairs.iter().filter(|pair| self.0.get(pair) == Some(&STOCK_DAYS)).count();
        stock >= STOCK_PHRASES && 2 * stock >= pairs.len()
    }
}

/// Returns a hash of each two words in a row. All numbers count as one word.
fn pairs(text: &str) -> Vec<u64> {
    let hash = |word: &str| match word.trim_matches(|c: char| !c.is_alphanumeric()) {
        number if number.starts_with(char::is_numeric) => 0,
        word => xxh3_64(word.as_bytes()),
    };
    let words: Vec<u64> = text.split_whitespace().map(hash).collect();
    words.windows(2).map(|pair| pair[0].rotate_left(1) ^ pair[1]).collect()
}

/// Returns what a fact is worth by itself, without the formulas that other facts reveal.
fn own_worth(row: &CachedFact<'_>, traits: Traits) -> Worth {
    let (is_passing, is_rule) = (traits.is_passing(), traits.contains(Traits::RULE));
    // A label in a daily note, such as `**Status**`, is no key that an agent chose.
    let is_keyed = row.key.is_some() && (row.is_stamped || !row.is_in_journal);
    if is_keyed || row.is_confirmed && !is_passing {
        Worth::Curated
    } else if row.is_in_journal {
        Worth::Journal
    } else if is_passing && row.is_stamped {
        Worth::Event
    } else if is_passing || row.is_stamped && !is_rule {
        Worth::Ordinary
    } else {
        Worth::Curated
    }
}
