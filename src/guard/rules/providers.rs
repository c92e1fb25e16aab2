//! Tokens that give themselves away by their shape, wherever they stand.

use super::provider_shapes::{Alphabet, PRIVATE_KEYS, Shape, TOKENS};
use crate::guard::kind::Kind;
use crate::guard::lexer::Token;
use crate::guard::{Finding, shape};

const SHORTEST: usize = 16;

/// How much of a token is examined before it is accepted. The bound keeps scanning linear.
const SAMPLE: usize = 100;

/// For each first byte of a prefix, the set of second bytes, so that most places cost one test.
static OPENINGS: [u128; 128] = with_openings(with_openings([0; 128], TOKENS), PRIVATE_KEYS);

pub fn find(token: &Token, found: &mut Vec<Finding>) {
    let bytes = token.text.as_bytes();
    let mut at = 0;
    while at + SHORTEST <= bytes.len() {
        let hit = (bytes[at].is_ascii_alphanumeric())
            .then(|| &token.text[at..])
            .and_then(|rest| by_prefix(rest).or_else(|| by_parts(rest)));
        if let Some((kind, length)) = hit {
            let span = token.start + at..token.start + at + length;
            found.push(Finding { kind, span });
            at += length;
        } else if matches!(bytes[at..], [b'b', b'o', b't', b'0'..=b'9', ..]) {
            // As in api.telegram.org/bot123:…
            at += 3;
        } else {
            at += run(&bytes[at..], Alphabet::Alphanumeric).max(1);
        }
    }
}

fn by_prefix(text: &str) -> Option<(Kind, usize)> {
    let bytes = text.as_bytes();
    if OPENINGS[usize::from(bytes[0])] >> (bytes[1] & 0x7F) & 1 == 0 {
        return None;
    }
    let length = |&(_, prefix, alphabet, least): &Shape| {
        if prefix.as_bytes()[..2] != bytes[..2] {
            return None;
        }
        let body = text.strip_prefix(prefix)?;
        let sample = &body[..run(&body.as_bytes()[..body.len().min(SAMPLE)], alphabet)];
        // A short prefix also begins ordinary names, such as sk-learn-compatible-estimators.
        let is_generated = match alphabet {
            _ if sample.len() < least => false,
            Alphabet::Hex | Alphabet::Uuid | Alphabet::Capitals => true,
            _ if prefix.len() <= 3 => shape::is_random(sample),
            _ => shape::wordiness(sample) < 0.8,
        };
        (is_generated && shape::is_varied(sample) && !sample.contains("EXAMPLE")).then(|| {
            let alphabet = if matches!(alphabet, Alphabet::Hex | Alphabet::Capitals) {
                Alphabet::Alphanumeric
            } else {
                alphabet
            };
            prefix.len() + body[..run(body.as_bytes(), alphabet)].trim_end_matches('.').len()
        })
    };
    let of_kind = |kind, shapes: &[Shape]| Some((kind, shapes.iter().find_map(length)?));
    of_kind(Kind::Token, TOKENS).or_else(|| of_kind(Kind::PrivateKey, PRIVATE_KEYS))
}

/// Recognises the shapes that begin with a random part instead of a prefix.
fn by_parts(text: &str) -> Option<(Kind, usize)> {
    let (head, rest) = text.split_at(run(text.as_bytes(), Alphabet::Alphanumeric));
    let is_number = || head.bytes().all(|b| b.is_ascii_digit());
    let tail = |separator: &str, alphabet: Alphabet, least: usize| {
        let tail = rest.strip_prefix(separator)?.as_bytes();
        let is_long = tail.get(..least)?.iter().all(|&b| alphabet.contains(b));
        is_long.then(|| (Kind::Token, head.len() + separator.len() + run(tail, alphabet)))
    };
    match head.len() {
        // Telegram
        8..=11 if is_number() => tail(":A", Alphabet::UrlSafe, 33),
        // Terraform Cloud
        14 => tail(".atlasv1.", Alphabet::UrlSafe, 60),
        // Airtable
        17 if head.starts_with("pat") => tail(".", Alphabet::Hex, 64),
        // Discord
        23..=28
            if head.starts_with(['M', 'N', 'O'])
                && rest.as_bytes().get(7) == Some(&b'.')
                && shape::is_random(head) =>
        {
            tail(".", Alphabet::Dotted, 34)
        }
        // Mailchimp
        32 if shape::is_hex(head) => tail("-us", Alphabet::Hex, 1),
        // Bitcoin's wallet import format
        51 | 52
            if head.starts_with(['5', 'K', 'L'])
                && !head.contains(['0', 'O', 'I', 'l'])
                && shape::has_both_cases(head)
                && shape::is_random(head) =>
        {
            Some((Kind::PrivateKey, head.len()))
        }
        _ => None,
    }
}

fn run(bytes: &[u8], alphabet: Alphabet) -> usize {
    bytes.iter().take_while(|&&b| alphabet.contains(b)).count()
}

const fn with_openings(mut openings: [u128; 128], mut shapes: &[Shape]) -> [u128; 128] {
    while let [(_, prefix, ..), rest @ ..] = shapes {
        let prefix = prefix.as_bytes();
        openings[prefix[0] as usize] |= 1 << prefix[1];
        shapes = rest;
    }
    openings
}
