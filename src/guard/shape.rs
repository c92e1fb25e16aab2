//! What a string looks like, apart from any sentence.

/// Whether `value` says where a secret is, or stands in for one, instead of being it.
pub fn is_reference(value: &str) -> bool {
    is_location(value) || is_placeholder(value)
}

/// A variable, template slot, mask or call: `$TOKEN`, `<key>`, `sk-...9fQ2`, `getenv(`.
pub fn is_placeholder(value: &str) -> bool {
    const MASKS: &[&str] = &["...", "…", "***", "••", "●●", "xxxx", "XXXX", "::", "{{", "${", "$("];
    const STAND_INS: &[&str] = &["your", "example", "placeholder", "redacted", "_here", "-here"];

    let is_name = |name: &str| name.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_');
    let is_shouted = |name: &str| is_name(name) && !name.bytes().any(|b| b.is_ascii_lowercase());
    let is_variable = value.strip_prefix('$').is_some_and(|name| {
        let has_digit = name.bytes().any(|b| b.is_ascii_digit());
        name.starts_with('(') || is_shouted(name) || is_name(name) && !has_digit
    });
    let may_mask = value.bytes().any(|b| b".*xX:{$".contains(&b) || !b.is_ascii());
    let has_word = |word: &&str| {
        value.as_bytes().windows(word.len()).any(|part| part.eq_ignore_ascii_case(word.as_bytes()))
    };
    is_variable
        || value.starts_with(['<', '{', '['])
        || value.starts_with('%') && value.ends_with('%')
        || value.ends_with(['(', '['])
        || value.ends_with("_*")
        || value.ends_with("-*")
        || value.starts_with("$env:")
        || value.contains('_') && is_shouted(value) && wordiness(value) > 0.6
        || value.len() >= 3 && value.bytes().all(|b| b == b'x' || b == b'X')
        || value.len() < 48 && may_mask && MASKS.iter().any(|mask| value.contains(mask))
        || STAND_INS.iter().any(has_word) && !value.contains(['!', '#', '&'])
}

/// A URL, path, glob, file name, host name, e-mail address or dotted name.
pub fn is_location(value: &str) -> bool {
    if !value.bytes().any(|b| matches!(b, b'.' | b'/' | b':')) {
        return false;
    }
    let is_path_byte = |b: u8| b.is_ascii_alphanumeric() || !b.is_ascii() || b"/._-~*".contains(&b);
    // A line number or port may follow.
    let name = match value.rsplit_once(':') {
        Some((name, line)) if line.bytes().all(|b| b.is_ascii_digit() || b == b'-') => name,
        _ => value,
    };
    let has_extension = name.rsplit_once('.').is_some_and(|(stem, extension)| {
        let is_host = extension.parse::<u8>().is_ok() && stem.contains('@') && stem.contains('.');
        (is_host
            || extension.len() >= 2
                && extension.bytes().all(|b| b.is_ascii_lowercase() || b == b'_'))
            && stem.bytes().all(|b| is_path_byte(b) || b"@+".contains(&b))
    });
    let is_path = |part: &str| part.bytes().all(|b| is_path_byte(b) || b"%#@(){},".contains(&b));
    value.contains("://")
        || value.starts_with("arn:")
        || value.contains(":\\")
        || has_extension
        || value.contains('.')
            && value.bytes().all(|b| b.is_ascii_alphabetic() || b"._$?!".contains(&b))
            && wordiness(value) > 0.75
            && has_both_cases(value)
        || value.starts_with("env.")
        || value.contains(".env.")
        || value.contains('/') && is_path(name) && wordiness(value) > 0.55
}

/// An Ethereum address, which is public.
pub fn is_address(value: &str) -> bool {
    value.len() == 42 && value.starts_with("0x")
}

/// A picture or other file, written out in Base64.
pub fn is_inline_data(value: &str) -> bool {
    const SIGNATURES: &[&str] = &["base64,", "iVBOR", "/9j/", "R0lGOD", "UklGR", "JVBER"];
    let start = || value.get(..100).unwrap_or(value);
    value.len() >= 64
        && (SIGNATURES.iter().any(|start| value.starts_with(start)) || start().contains(";base64,"))
}

/// A date, time, version, price or measure: `2026-12-25T095604Z`, `v1.2`, `90d`, `14-character`.
pub fn is_measure(value: &str) -> bool {
    const SUFFIXES: &str = " st nd rd th s ms m min h d w y k x am pm kb mb gb tb kib mib mm cm kg \
        ghz bit bits byte char chars digit digits day days stellig stellige er ème z px pt dp rem";
    let number = value.trim_start_matches(['v', 'V', '$', '€', '£', '¥', '~', '>', '<', '=']);
    let suffix = number.trim_start_matches(|c: char| c.is_ascii_digit() || ".,:/-+%T".contains(c));
    // As in "4-way" and "300/month".
    let amount = &number[..number.len() - suffix.len()];
    let is_adjective = amount.len() <= 4
        && amount.ends_with(['-', '/'])
        && suffix.chars().all(|c| c.is_alphabetic() || c == '-');
    number.starts_with(|c: char| c.is_ascii_digit())
        && (is_adjective || SUFFIXES.split(' ').any(|unit| unit.eq_ignore_ascii_case(suffix)))
}

/// An issue tracker's key: `SEC-114`, `CVE-2024-3094`.
pub fn is_ticket(value: &str) -> bool {
    value.split_once('-').is_some_and(|(project, number)| {
        project.bytes().all(|b| b.is_ascii_uppercase())
            && number.bytes().all(|b| b.is_ascii_digit() || b == b'-')
    })
}

pub fn is_hex(value: &str) -> bool {
    let digits = value.strip_prefix("0x").unwrap_or(value);
    digits.bytes().all(|b| b.is_ascii_hexdigit()) && is_varied(digits)
}

pub fn is_uuid(value: &str) -> bool {
    value.split('-').map(str::len).eq([8, 4, 4, 4, 12])
        && value.bytes().all(|b| b.is_ascii_hexdigit() || b == b'-')
        && is_varied(value)
}

/// Whether `value` reads as machine-made: not words, not a date, not one character repeated.
pub fn is_random(value: &str) -> bool {
    let letters = count(value, u8::is_ascii_alphabetic);
    let longest_run = (value.split(|c: char| !c.is_ascii_alphanumeric()).map(str::len)).max();
    // By chance, URL-safe Base64 may have a dash every few characters.
    let is_scattered = || {
        value.len() >= 28
            && longest_run >= Some(7)
            && has_both_cases(value)
            && wordiness(value) < 0.45
    };
    value.is_ascii()
        && letters > 0
        && is_varied(value)
        && (longest_run >= Some(10) || is_scattered())
        && (is_hex(value) || letters * 5 >= value.len() && !is_readable(value))
}

/// For each letter, those that commonly follow it in a word.
#[rustfmt::skip]
const FOLLOWERS: [&str; 26] = [
    "bcdfgiklmnoprstuvwxyz", "aeijlorsuy", "acehiklorstuy", "adegilmorsuy",
    "abcdefghiklmnopqrstuvwxy", "aefilortuy", "aeghilnorsuy", "aeilmnortuy",
    "abcdefgklmnopqrstuvxz", "aeou", "aeilnostu", "abcdehilostuvy", "abeimopsu",
    "abcdefghiklnorstuvy", "abcdfgijklmnoprstuvwxy", "aehiloprstu", "u", "abcdefgiklmnoprstuvy",
    "acefhiklmnopstuwy", "acefhilmorstuwyz", "abcdefgilmnoprst", "aeio", "aehinors", "aceipt",
    "ceimnopst", "aei",
];

/// Whether `value` is made of words. Random letters sometimes fall into syllables, but change case
/// more often than names do, and half of their pairs are rare in words.
pub fn is_readable(value: &str) -> bool {
    let (mut common, mut rare, mut breaks) = (0, 0, 0);
    for pair in value.as_bytes().windows(2) {
        match *pair {
            [b'a'..=b'z', b'A'..=b'Z'] => breaks += 1,
            [a, b] if a.is_ascii_alphabetic() && b.is_ascii_alphabetic() => {
                let followers = FOLLOWERS[usize::from(a.to_ascii_lowercase() - b'a')];
                let is_common = followers.as_bytes().contains(&b.to_ascii_lowercase());
                *(if is_common { &mut common } else { &mut rare }) += 1;
            }
            [a, b] if a.is_ascii_alphanumeric() && b.is_ascii_alphanumeric() => {
                breaks += usize::from(a.is_ascii_digit() != b.is_ascii_digit());
            }
            _ => {}
        }
    }
    let is_smooth = breaks * 4 <= value.len();
    let is_name = breaks > 0 && breaks * 7 <= value.len();
    is_smooth && common >= (rare * if is_name { 4 } else { 7 }).max(breaks * 3).max(5)
        || common > rare * 2 && wordiness(value) >= if is_smooth { 0.62 } else { 0.75 }
}

/// Whether `value` uses enough different characters not to be filler.
pub fn is_varied(value: &str) -> bool {
    let seen = (value.bytes()).fold(0u128, |seen, b| seen | 1 << (b & 0x7F));
    seen.count_ones() as usize >= (value.len() / 3).min(9)
}

pub fn has_both_cases(value: &str) -> bool {
    count(value, u8::is_ascii_uppercase) > 0 && count(value, u8::is_ascii_lowercase) > 0
}

pub fn count(value: &str, test: impl Fn(&u8) -> bool) -> usize {
    value.bytes().filter(test).count()
}

/// Returns the share of letters and digits that lie in pronounceable runs.
pub fn wordiness(value: &str) -> f32 {
    let bytes = value.as_bytes();
    let run =
        |from: usize, test: fn(&u8) -> bool| bytes[from..].iter().take_while(|b| test(b)).count();
    let (mut at, mut in_words) = (0, 0);
    while at < bytes.len() {
        let capitals = run(at, u8::is_ascii_uppercase);
        let lower = run(at + capitals, u8::is_ascii_lowercase);
        // The last capital of "HTTPServer" begins the next word.
        let length = match (capitals, lower) {
            (0 | 1, _) | (_, 0) => capitals + lower,
            _ => capitals - 1,
        };
        let is_set_off = |at: Option<usize>| {
            (at.and_then(|at| bytes.get(at))).is_none_or(|b| !b.is_ascii_alphanumeric())
        };
        let stands_alone = is_set_off(at.checked_sub(1)) && is_set_off(Some(at + length));
        let word = &bytes[at..at + length];
        if stands_alone && length <= 4 || (capitals < 2 || stands_alone) && is_pronounceable(word) {
            in_words += length;
        }
        at += length.max(1);
    }
    in_words as f32 / count(value, u8::is_ascii_alphanumeric).max(1) as f32
}

fn is_pronounceable(word: &[u8]) -> bool {
    let is_vowel = |b: &u8| b"aeiouy".contains(&b.to_ascii_lowercase());
    let is_rare = |b: &&u8| b"jqxz".contains(&b.to_ascii_lowercase());
    let vowels = word.iter().filter(|b| is_vowel(b)).count();
    word.len() >= 3
        && vowels * 5 >= word.len()
        && word.iter().filter(is_rare).count() * 6 <= word.len().max(4)
        && word.split(is_vowel).all(|consonants| consonants.len() <= 4)
}

/// A written number, taken apart.
pub struct Digits<'a> {
    pub text: &'a str,
    /// The digits alone.
    pub all: String,
    /// The number of digits in each group.
    pub groups: Vec<usize>,
}

impl<'a> Digits<'a> {
    pub fn new(text: &'a str) -> Self {
        let groups =
            || (text.split(|c: char| !c.is_ascii_digit())).filter(|group| !group.is_empty());
        Self { text, all: groups().collect(), groups: groups().map(str::len).collect() }
    }

    pub fn count(&self) -> usize {
        self.all.len()
    }

    pub fn is_year(&self) -> bool {
        self.text.len() == 4 && matches!(self.text.parse(), Ok(1950..=2059))
    }

    /// A number that people round to or meet at: `2500`, `250000`, `0645`, `0900-1730`.
    pub fn is_round(&self) -> bool {
        let is_time =
            |digits: &str| &digits[..2] < "24" && matches!(&digits[2..], "00" | "15" | "30" | "45");
        match self.groups[..] {
            _ if self.text.contains('#') => false,
            [4] => is_time(&self.all) || self.all.ends_with("00") || self.all.ends_with("50"),
            [4, 4] => is_time(&self.all[..4]) && is_time(&self.all[4..]),
            [5 | 6] => self.all.ends_with("00"),
            _ => self.all.ends_with("000"),
        }
    }

    /// The turns of a dial: `36-18-52`.
    pub fn is_combination(&self) -> bool {
        matches!(self.groups.len(), 3 | 4)
            && self.groups.iter().all(|&group| group <= 2)
            && self.text.contains('-')
    }

    /// A date with a four-digit year, a range of years, or several days: `2030-03-10/11`.
    pub fn is_date(&self) -> bool {
        let is_year = |digits: &str| matches!(digits.parse(), Ok(1900..=2099));
        !self.text.contains(' ')
            && match self.groups[..] {
                [4, 4] => is_year(&self.all[..4]) && is_year(&self.all[4..]),
                [4, 2, 2, ..] if self.all[4..6] <= *"12" => is_year(&self.all[..4]),
                [4, 1..=2] | [4, 1..=2, 1..=2] => is_year(&self.all[..4]),
                [1..=2, 4] | [1..=2, 1..=2, 4] => is_year(&self.all[self.count() - 4..]),
                [1..=2, 1..=2] | [1..=2, 1..=2, 2] => self.text.contains('/'),
                _ => false,
            }
    }

    /// A range or a list: `34-39`, `1471-1474`, `119/121/123`.
    pub fn is_series(&self) -> bool {
        let numbers = || self.text.split(['-', '/']).map(|number| number.parse::<u32>().ok());
        let is_ascending = numbers().all(|number| number.is_some()) && numbers().is_sorted();
        match self.groups[..] {
            [1..=2, 2] | [3, 3] => is_ascending,
            [5, 5] if self.text.contains('/') => is_ascending,
            [4, 4 | 5] => is_ascending && (self.all[..1] == self.all[4..5] || self.is_round()),
            _ => {
                self.text.matches('/').count() >= 2
                    || is_ascending && self.text.contains('/') && self.count() < 9
            }
        }
    }

    /// A decimal, version, IP address or network.
    pub fn is_dotted(&self) -> bool {
        let is_address = self.groups.len() >= 4 && self.groups.iter().all(|&group| group <= 3);
        self.text.contains('.')
            && !self.text.contains(['+', '-', ' '])
            && self.groups != [2; 5]
            && (self.groups.len() == 2
                || self.groups == [4; 3]
                || is_address
                || self.groups.contains(&1))
    }
}
