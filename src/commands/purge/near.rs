//! Words that are like a purged name and stay: its parts alone, run together, or with another ending.

use std::collections::BTreeMap;

use unicode_normalization::UnicodeNormalization;

use super::report::NearMatch;
use crate::error::Result;
use crate::snapshot::TranscriptFile;
use crate::store::{INDEX, layout};
use crate::text::encoding::readable;
use crate::text::lines;
use crate::text::phrase::{evened, is_word_letter};
use crate::text::visible::passage;
use crate::transaction::Transaction;

/// A shorter part of a name is a title or a particle, such as `Dr` or `de`.
const SHORTEST_PART: usize = 3;
/// A part of this many letters is also looked for within other words, and with other endings.
const TELLING_PART: usize = 6;
const LONGEST_ENDING: usize = 3;
const MOST_MATCHES: usize = 12;
const MOST_EXAMPLES: usize = 3;
const UMLAUTS: [(char, &str); 5] =
    [('ä', "ae"), ('ö', "oe"), ('ü', "ue"), ('ø', "oe"), ('å', "aa")];
const COMMON: [&str; 10] = ["and", "com", "der", "miss", "mrs", "net", "org", "the", "van", "von"];

/// Returns the near matches in the files as a purge leaves them, the most frequent first.
pub(super) fn find(transaction: &Transaction<'_>, texts: &[&str]) -> Result<Vec<NearMatch>> {
    let snapshot = transaction.snapshot;
    let given =
        texts.iter().map(|text| text.split('@').next().unwrap_or_default().trim().to_lowercase());
    let given: Vec<String> = given.collect();
    let spelled_out = |name: &String| {
        UMLAUTS
            .iter()
            .fold(name.nfc().collect(), |name: String, (one, two)| name.replace(*one, two))
    };
    let names = given.iter().flat_map(|name| [name.clone(), spelled_out(name)]);
    let names: Vec<String> = names.map(|name| evened(&name, false)).collect();
    let unspaced: Vec<String> = given.iter().flat_map(|name| unspaced_parts(name)).collect();
    let parts = names.iter().flat_map(|name| name.split([' ', '.']));
    let parts: Vec<&str> = parts
        .filter(|it| {
            it.chars().count() >= SHORTEST_PART
                && !COMMON.contains(it)
                && !it.contains(char::is_numeric)
        })
        .collect();
    let joined: Vec<String> = names.iter().map(|name| name.replace(' ', "")).collect();
    let is_near = |word: &str| {
        joined.iter().any(|name| name == word)
            || parts.iter().any(|part| {
                let (last, _) = part.char_indices().next_back().unwrap_or_default();
                let has_other_ending = word
                    .strip_prefix(&part[..last])
                    .is_some_and(|it| it.chars().count() <= LONGEST_ENDING);
                word == *part
                    || part.chars().count() >= TELLING_PART
                        && (word.contains(part) || has_other_ending)
            })
    };
    let mut found: BTreeMap<String, NearMatch> = BTreeMap::new();
    for file in snapshot
        .view
        .list("", "", &|_| true)?
        .files
        .iter()
        .filter(|_| parts.len() + unspaced.len() > 0)
    {
        for text in texts_left(transaction, &file.path) {
            let words = text.split(|c| !is_word_letter(c)).map(|word| (evened(word, false), word));
            let mut words: BTreeMap<String, &str> =
                words.filter(|(even, _)| is_near(even)).collect();
            words.extend(
                unspaced
                    .iter()
                    .filter(|part| text.contains(*part))
                    .map(|part| (part.clone(), part.as_str())),
            );
            for (even, word) in words {
                let new = || NearMatch { words: word.to_owned(), count: 0, examples: Vec::new() };
                let near = found.entry(even).or_insert_with(new);
                near.count += 1;
                if near.examples.len() < MOST_EXAMPLES {
                    near.examples.push(format!(
                        "{}: {}",
                        snapshot.scanner.redact_path(&file.path),
                        passage(&text, word, 120)
                    ));
                }
            }
        }
    }
    let mut found = Vec::from_iter(found.into_values());
    found.sort_by_key(|near| std::cmp::Reverse(near.count));
    found.truncate(MOST_MATCHES);
    Ok(found)
}

/// Returns the likely family and given name of a Chinese, Japanese or Korean name: its first two
/// characters and its last two.
fn unspaced_parts(name: &str) -> Vec<String> {
    let letters: Vec<char> = name.chars().filter(|c| c.is_alphabetic()).collect();
    let is_name = (3..=6).contains(&letters.len()) && !letters.iter().any(|c| is_word_letter(*c));
    let parts = is_name.then(|| [&letters[..2], &letters[letters.len() - 2..]]);
    parts.into_iter().flatten().map(String::from_iter).collect()
}

/// Returns the lines or turns that stay of a file, redacted.
fn texts_left(transaction: &Transaction<'_>, path: &str) -> Vec<String> {
    let snapshot = transaction.snapshot;
    let text = match (transaction.erasures.get(path), transaction.open_files.get(path)) {
        (Some(bytes), _) => bytes.as_ref().map(|it| String::from_utf8_lossy(it).into_owned()),
        (_, Some(file)) => file.after().map(|it| it.text),
        _ => snapshot.view.read_text(path).ok().flatten().map(|it| it.text),
    };
    match text {
        Some(text) if path.ends_with(layout::TRANSCRIPT) => {
            let turns = TranscriptFile::of_file(text.into_bytes());
            turns
                .iter()
                .map(|turn| snapshot.scanner.redact_text(&turn.texts().join(": ")))
                .collect()
        }
        Some(text) if layout::stem(path).is_some() => {
            let text = readable(&snapshot.scanner.redact_file(path, &text)).into_owned();
            // The index's links only repeat the topics' titles.
            let own = lines::split(&text).filter(|line| path != INDEX || !line.contains("]("));
            own.map(|line| lines::unstamped(line).trim().trim_start_matches("- ").to_owned())
                .collect()
        }
        _ => Vec::new(),
    }
}
