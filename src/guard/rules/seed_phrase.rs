//! Wallet recovery phrases: twelve or more words in a row from one BIP 39 list.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::OnceLock;

use unicode_normalization::UnicodeNormalization;

use crate::guard::Finding;
use crate::guard::kind::Kind;
use crate::guard::lexer::phrases::role_of;
use crate::guard::lexicon::{Role, is_letter, is_unspaced, plain_letter};

const SHORTEST: usize = 12;

// `build.rs` makes these of the `bip39` crate's lists, whose 14,000 pointers every process would
// have to relocate. The first two are sorted, with each word padded to `WIDTH` bytes.
const WIDTH: usize = 12;
static ENGLISH: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/bip39-english"));
static UNACCENTED_LATIN: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/bip39-latin"));
static ALL_BUT_ENGLISH: &str = include_str!(concat!(env!("OUT_DIR"), "/bip39-other"));

/// Below this length, indexing the other languages would take longer than the whole scan.
const SHORT_TEXT: usize = 4096;

pub fn find(text: &str, found: &mut Vec<Finding>) {
    // Words stay in the run until something ends it; numbering, commas and line ends do not.
    let mut run: Vec<Range<usize>> = Vec::new();
    let mut at = 0;
    while let Some(span) = next_word(text, at) {
        let (gap, word) = (&text.as_bytes()[at..span.start], &text[span.clone()]);
        let ends_sentence =
            matches!(gap, [b'.' | b'!' | b'?' | b':', ..]) || gap.starts_with("。".as_bytes());
        at = span.end;
        let may_be_listed = if word.starts_with(is_unspaced) {
            word.len() <= 21
        } else {
            (3..=10).contains(&word.len()) && word != "the" && word != "and"
        };
        if !may_be_listed || ends_sentence {
            if run.len() >= SHORTEST {
                judge_run(text, &run, found);
            }
            run.clear();
        }
        if may_be_listed {
            run.push(span);
        }
    }
    if run.len() >= SHORTEST {
        judge_run(text, &run, found);
    }
}

fn next_word(text: &str, from: usize) -> Option<Range<usize>> {
    let bytes = text.as_bytes();
    let mut start =
        from + (bytes[from..].iter()).position(|b| b.is_ascii_alphabetic() || !b.is_ascii())?;
    let mut end = start + bytes[start..].iter().take_while(|b| b.is_ascii_alphabetic()).count();
    if bytes.get(end).is_some_and(|b| !b.is_ascii()) {
        start += text[start..].find(is_letter)?;
        let is_han = text[start..].starts_with(is_unspaced);
        let is_end =
            |c: char| if is_han { !is_unspaced(c) } else { is_unspaced(c) || !is_letter(c) };
        end = text[start..].find(is_end).map_or(text.len(), |length| start + length);
    }
    Some(start..end)
}

fn judge_run(text: &str, run: &[Range<usize>], found: &mut Vec<Finding>) {
    let word = |span: &Range<usize>| &text[span.clone()];
    let is_english = |span: &Range<usize>| is_in(ENGLISH, word(span));
    let known = found.len();
    add_phrases(text, run, is_english, found);
    // The other lists take time to index, so ordinary prose must not reach them.
    let is_content = |span: &Range<usize>| {
        !role_of(word(span)).intersects(Role::DETERMINER | Role::CONJUNCTION | Role::OF)
            || !word(span).is_ascii()
    };
    for part in run.split(|span| !is_content(span)).filter(|part| part.len() >= SHORTEST) {
        let is_foreign = || part[..SHORTEST].iter().filter(|span| is_english(span)).count() < 5;
        // Any twelve words in a row include two of these.
        let mut probes = part.iter().skip(5).step_by(6).map(word);
        if found.len() == known
            && is_foreign()
            && (text.len() > SHORT_TEXT || probes.any(may_be_in_other_list))
        {
            add_phrases(text, part, |span| other_lists().contains(&plain(word(span))), found);
        }
    }
}

/// A test that needs no index, and so misses a word whose accents were left off.
fn may_be_in_other_list(word: &str) -> bool {
    !word.is_ascii() || is_in(UNACCENTED_LATIN, word)
}

fn is_in(list: &[u8], word: &str) -> bool {
    let padded =
        std::array::from_fn(|at| word.as_bytes().get(at).map_or(0, u8::to_ascii_lowercase));
    word.len() <= WIDTH && list.as_chunks::<WIDTH>().0.binary_search(&padded).is_ok()
}

fn add_phrases(
    text: &str,
    run: &[Range<usize>],
    is_listed: impl Fn(&Range<usize>) -> bool,
    found: &mut Vec<Finding>,
) {
    let mut start = 0;
    while let Some(window) = run.get(start..start + SHORTEST) {
        // Testing from the far end lets one unlisted word rule out the whole window.
        if let Some(unlisted) = window.iter().rposition(|word| !is_listed(word)) {
            start += unlisted + 1;
            continue;
        }
        let length =
            SHORTEST + run[start + SHORTEST..].iter().take_while(|word| is_listed(word)).count();
        let words = &run[start..start + length];
        let distinct: HashSet<&str> = words.iter().map(|word| &text[word.clone()]).collect();
        if distinct.len() * 4 >= length.min(48) * 3 {
            found.push(Finding {
                kind: Kind::SeedPhrase,
                span: words[0].start..words[length - 1].end,
            });
        }
        start += length;
    }
}

fn other_lists() -> &'static HashSet<u64> {
    static WORDS: OnceLock<HashSet<u64>> = OnceLock::new();
    WORDS.get_or_init(|| ALL_BUT_ENGLISH.lines().map(plain).collect())
}

/// Hashes a word without its case, accents and voicing marks, which people type inconsistently.
fn plain(word: &str) -> u64 {
    let letters = word.nfd().filter(|c| c.is_alphabetic()).map(plain_letter);
    letters.fold(0, |hash: u64, c| hash.wrapping_mul(0x100_0000_01B3) ^ c as u64)
}
