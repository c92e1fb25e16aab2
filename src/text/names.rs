//! When two names mean the same thing, and the short hashes that name facts and operations.

use unicode_normalization::UnicodeNormalization;

/// Crockford's base 32: no letter that is easily misread, and few that spell words.
const ID_ALPHABET: &[u8; 32] = b"0123456789abcdefghjkmnpqrstvwxyz";
const ID_LENGTH: usize = 8;
/// The bits of a hash that an id spells.
pub const ID_MASK: u64 = (1 << (5 * ID_LENGTH)) - 1;

/// Returns the form under which names that differ only by case, normal form, width, or space
/// against hyphen are equal.
pub fn fold(name: &str) -> String {
    let name = name.trim();
    if name.is_ascii() {
        return name.to_ascii_lowercase().replace(' ', "-");
    }
    let usual_width = name.chars().flat_map(|c| {
        let is_variant = ('\u{FF00}'..='\u{FFEF}').contains(&c);
        (!is_variant)
            .then_some(c)
            .into_iter()
            .chain(is_variant.then(|| c.nfkd()).into_iter().flatten())
    });
    // Going through upper case joins what lower case alone keeps apart, such as ß and SS.
    let cased = usual_width.nfd().flat_map(char::to_uppercase).flat_map(char::to_lowercase);
    cased.nfc().map(|c| if c.is_whitespace() { '-' } else { c }).collect()
}

/// Tells whether two names mean the same thing.
pub fn same(a: &str, b: &str) -> bool {
    let plain = |byte: u8| if byte == b' ' { b'-' } else { byte.to_ascii_lowercase() };
    if a.is_ascii() && b.is_ascii() {
        return a.trim().bytes().map(plain).eq(b.trim().bytes().map(plain));
    }
    fold(a) == fold(b)
}

/// Returns the candidate that `word` is most likely a misspelling of.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = fold(word);
    let scored =
        candidates.into_iter().map(|name| (strsim::jaro_winkler(&word, &fold(name)), name));
    scored
        .filter(|(score, _)| *score > 0.8)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, name)| name)
}

/// Says what makes `name` unfit to be one file or folder name, if anything does.
pub fn unfit_for_a_file(name: &str) -> Option<&'static str> {
    if name.trim().is_empty() {
        Some("it has an empty part")
    } else if name.starts_with('.') {
        Some("a part starts with a dot")
    } else if name != name.trim() {
        Some("a part starts or ends with a space")
    } else if name.chars().any(|c| c.is_control() || matches!(c, '/' | '\\')) {
        Some("it holds a slash, backslash or control character")
    } else if name.len() > 200 {
        Some("a part is longer than 200 bytes")
    } else {
        None
    }
}

/// Returns a file's name without a suffix, which may be in any case, as `.MD` is.
pub fn without_suffix<'a>(name: &'a str, suffix: &str) -> Option<&'a str> {
    let (stem, end) = name.split_at_checked(name.len().checked_sub(suffix.len())?)?;
    end.eq_ignore_ascii_case(suffix).then_some(stem)
}

/// Hashes several strings so that moving a character from one to the next changes the result.
pub fn hash_parts<'a>(parts: impl IntoIterator<Item = &'a str>) -> u64 {
    parts
        .into_iter()
        .fold(0, |seed, part| xxhash_rust::xxh3::xxh3_64_with_seed(part.as_bytes(), seed))
}

/// Renders 40 bits of a hash as an id.
pub fn short_id(hash: u64) -> String {
    (0..ID_LENGTH)
        .map(|place| char::from(ID_ALPHABET[(hash >> (5 * place)) as usize & 31]))
        .collect()
}

/// Reads back the bits that [`short_id`] spelled.
pub fn hash_in(id: &str) -> Option<u64> {
    let digit = |letter: u8| ID_ALPHABET.iter().position(|known| *known == letter);
    let hash =
        id.bytes().rev().try_fold(0, |hash: u64, letter| Some(hash << 5 | digit(letter)? as u64));
    hash.filter(|_| id.len() == ID_LENGTH)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn case_normal_form_and_hyphens_do_not_split_names() {
        assert!(same("Site Roadmap", "site-roadmap"));
        assert!(same("cafe\u{301}", "CAFÉ"));
        assert!(same("Straße", "STRASSE"));
        assert!(same("ＡＰＩ　ｎｏｔｅｓ", "api-notes") && same("ｶﾞｲﾄﾞ", "ガイド"));
        assert!(!same("x²", "x2"));
        assert!(!same("cafe", "café"));
        assert!(!same("🚀", "🎯"));
    }
}
