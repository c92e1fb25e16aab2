//! Telling a log from knowledge.
//!
//! A log is many entries that each say what happened once: they open with a past date or a run's
//! number, stand under such a heading, or report the same kind of event in the same words.

use std::collections::{BTreeMap, BTreeSet};

use chrono::NaiveDate;
use foldhash::HashMap;

use crate::document::{Document, Wording};
use crate::text::dates::{find_day, opening_day};

/// Fewer entries than this are as likely a list as a log.
pub(crate) const SHORTEST: usize = 5;
const KEPT: usize = 3;
/// Entries that are mostly older than this many days are dates to remember, as birthdays are.
const OLDEST: i64 = 5 * 365;
/// The starts of words with which a title, heading or lead-in announces such dates.
const DATES_TO_KEEP: [&str; 12] = [
    "anniversa",
    "birth",
    "born",
    "holiday",
    "aniversá",
    "compleann",
    "cumplea",
    "geburtstag",
    "рождени",
    "生日",
    "誕生日",
    "생일",
];

/// Words that, with a number after them, label one turn of a repeated job.
const RUN_WORDS: [&str; 8] =
    ["cycle", "entry", "execution", "heartbeat", "iteration", "log", "run", "session"];
/// Words of a rule or a habit. "Invoices are sent to office 12" reports no event.
const STANDING_WORDS: [&str; 16] = [
    "always", "are", "be", "can", "each", "every", "get", "gets", "has", "is", "may", "must",
    "never", "should", "usually", "will",
];
const EVENT_WORDS: [&str; 22] = [
    "checked",
    "completed",
    "deployed",
    "done",
    "errors",
    "executed",
    "failed",
    "fetched",
    "finished",
    "handled",
    "imported",
    "passed",
    "polled",
    "processed",
    "ran",
    "scanned",
    "sent",
    "skipped",
    "started",
    "succeeded",
    "synced",
    "took",
];

/// The facts of one entry, and what orders it among the others.
#[derive(Default)]
struct LogEntry {
    when: (Option<NaiveDate>, Option<u64>),
    facts: Vec<usize>,
}

/// Returns the facts of every log in a document, but for each log's newest entries.
pub(crate) fn older_entries(path: &str, document: &Document, today: NaiveDate) -> BTreeSet<usize> {
    let mut logs: HashMap<String, BTreeMap<usize, LogEntry>> = HashMap::default();
    // A pin, or a day until which it holds, marks a fact as current state.
    let candidates = document
        .facts()
        .filter(|(at, _)| !document.is_pinned(*at) && document.last_day(*at).is_none());
    for (at, fact) in candidates {
        let heading =
            |at: usize| Some((at, heading_label(&document.blocks()[at].heading()?.text, today)?));
        let section = document.section_of(at).unwrap_or_default();
        let (log, first, (date, number)) =
            match document.headings_above(at).filter_map(heading).last() {
                Some((heading, when)) => ("#".to_owned(), heading, when),
                None => match own_label(&fact.wording, today) {
                    // The steps of a procedure may read like events, but have no dates or runs.
                    Some((shape, _)) if !shape.is_empty() && fact.wording.step.is_some() => {
                        continue;
                    }
                    Some((shape, when)) => {
                        (format!("{section}\n{}\n{shape}", document.lead_in_hash(at)), at, when)
                    }
                    None => continue,
                },
            };
        if date.is_some() && is_date_to_keep(path, document, first) {
            continue;
        }
        let entry = logs.entry(log).or_default().entry(first).or_default();
        entry.when = (date.or(fact.wording.stamp.date), number);
        entry.facts.push(at);
    }
    let older = |log: BTreeMap<usize, LogEntry>| {
        let mut entries: Vec<LogEntry> = log.into_values().collect();
        entries.sort_by_key(|entry| entry.when);
        let middle = entries.get(entries.len() / 2).and_then(|entry| entry.when.0);
        let is_list =
            entries.len() < SHORTEST || middle.is_some_and(|day| (today - day).num_days() > OLDEST);
        entries.truncate(if is_list { 0 } else { entries.len() - KEPT });
        entries.into_iter().flat_map(|entry| entry.facts)
    };
    logs.into_values().flat_map(older).collect()
}

/// Tells whether an entry, a line that it stands under or its file's name speaks of birthdays or
/// the like.
fn is_date_to_keep(path: &str, document: &Document, entry: usize) -> bool {
    let blocks = document.with_context([entry]).into_iter().chain(document.title());
    blocks.map(|at| document.lines_of(at)).chain([path]).any(|line| {
        let line = line.to_lowercase();
        let is_word = |at: usize| !line[..at].ends_with(|c: char| c.is_ascii_alphabetic());
        DATES_TO_KEEP.iter().any(|word| line.match_indices(word).any(|(at, _)| is_word(at)))
    })
}

type EntryTime = (Option<NaiveDate>, Option<u64>);

fn heading_label(text: &str, today: NaiveDate) -> Option<EntryTime> {
    let (date, number) = (opening_day(text), run_number(text));
    (date.is_none_or(|date| date <= today) && (date.is_some() || number.is_some()))
        .then_some((date, number))
}

/// Returns the shape that a fact shares with the other entries of its log, if it is an entry.
fn own_label(wording: &Wording, today: NaiveDate) -> Option<(String, EntryTime)> {
    if let Some(key) = &wording.key {
        return heading_label(key, today).map(|when| (String::new(), when));
    }
    let text = wording.text.trim_start_matches(|c: char| !c.is_alphanumeric());
    let (date, number) =
        (opening_day(text).or(find_day(text).map(|(_, date)| date)), run_number(text));
    if date.is_some_and(|date| date > today) {
        return None;
    }
    let when = (date, number);
    if number.is_some() || opening_day(text).is_some() {
        return Some((String::new(), when));
    }
    // An event has a number, and most facts have none.
    text.find(|c: char| c.is_ascii_digit())?;
    let words: Vec<String> = text
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(str::to_lowercase)
        .collect();
    let is_number = |word: &String| word.contains(|c: char| c.is_ascii_digit());
    let has_any = |list: &[&str]| words.iter().any(|word| list.contains(&word.as_str()));
    let is_event =
        words.iter().any(is_number) && has_any(&EVENT_WORDS) && !has_any(&STANDING_WORDS);
    let opening: Vec<&str> =
        words.iter().filter(|word| !is_number(word)).take(3).map(String::as_str).collect();
    is_event.then(|| (opening.join(" "), when))
}

/// Tells whether a text reads as one entry of a log.
pub(crate) fn reports_an_event(text: &str) -> bool {
    own_label(&Wording { text: text.to_owned(), ..Wording::default() }, NaiveDate::MAX).is_some()
}

/// Reads the number of an opening such as `Run 412` or `Session #7`.
fn run_number(text: &str) -> Option<u64> {
    let mut words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let (first, number) = (words.next()?, words.next()?.parse().ok()?);
    RUN_WORDS.iter().any(|word| word.eq_ignore_ascii_case(first)).then_some(number)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn older(lines: impl Iterator<Item = String>) -> Vec<String> {
        let document = Document::parse(lines.collect());
        let today = NaiveDate::from_ymd_opt(2026, 6, 1).unwrap();
        older_entries("", &document, today)
            .into_iter()
            .map(|at| document.lines_of(at).trim().to_owned())
            .collect()
    }

    #[test]
    fn the_newest_three_stay_whichever_way_a_log_runs() {
        assert_eq!(
            older((1..=5).map(|n| format!("- Run {n}: fine\n"))),
            ["- Run 1: fine", "- Run 2: fine"]
        );
        assert_eq!(
            older((1..=5).rev().map(|n| format!("- 2026-03-0{n} fine\n"))),
            ["- 2026-03-02 fine", "- 2026-03-01 fine"]
        );
    }

    #[test]
    fn a_dated_heading_and_all_under_it_is_one_entry() {
        assert_eq!(
            older((1..=5).map(|n| format!("## 2026-03-0{n}\n- a{n}\n- b{n}\n"))),
            ["- a1", "- b1", "- a2", "- b2"]
        );
    }

    #[test]
    fn like_worded_events_are_a_log_and_like_worded_facts_are_not() {
        assert_eq!(older((1..=6).map(|n| format!("- Nightly sync processed {n} rows\n"))).len(), 3);
        assert!(
            older((1..=9).map(|n| format!("- Customer {n} is on the annual plan\n"))).is_empty()
        );
        let standing = [
            "- 2026-09-0@ is a holiday\n",
            "- Invoices are sent to office @\n",
            "- **job-@**: Owned by the data team\n",
            "## Person @ (joined 2024-03-05)\n- Vegan\n",
            "## Day @\n- Kyoto\n",
        ];
        for lines in standing {
            assert!(
                older((1..=9).map(|n| lines.replace('@', &n.to_string()))).is_empty(),
                "{lines}"
            );
        }
        assert!(older((1..=9).map(|n| format!("- Run {n}: fine <!-- pinned -->\n"))).is_empty());
    }
}
