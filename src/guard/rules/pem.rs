//! Private keys in PEM, OpenSSH and PGP armour.

use std::ops::Range;

use crate::guard::Finding;
use crate::guard::kind::Kind;

const DASHES: &str = "-----";

/// Adds the private keys to `found`, and returns the public blocks, whose contents are harmless.
pub fn find(text: &str, found: &mut Vec<Finding>) -> Vec<Range<usize>> {
    let mut public = Vec::new();
    let dashes = memchr::memchr_iter(b'-', text.as_bytes());
    for start in dashes.filter(|&at| text[at..].starts_with("-----BEGIN ")) {
        let mut parts = text[start + DASHES.len()..].splitn(4, DASHES);
        let (Some(label), Some(body)) = (parts.next(), parts.next()) else {
            continue;
        };
        let body_start = start + label.len() + 2 * DASHES.len();
        let footer =
            (parts.next()).filter(|footer| footer.starts_with("END ") && parts.next().is_some());
        let Some(encoded) = encoded_length(body) else {
            continue;
        };
        let end = match footer {
            Some(footer) => body_start + body.len() + footer.len() + 2 * DASHES.len(),
            None => body_start + encoded,
        };
        if label.contains("PRIVATE") || label.contains("Static key") {
            let (kind, span) = (Kind::PrivateKey, start..end);
            found.push(Finding { kind, span });
        } else {
            public.push(start..body_start + encoded);
        }
    }
    public
}

/// Returns where the Base64 lines of a block end, or nothing if it is only spoken of.
fn encoded_length(body: &str) -> Option<usize> {
    /// Room for the header lines of an encrypted key.
    const HEADERS: usize = 160;
    const SHORTEST_LINE: usize = 20;

    let is_base64 =
        |word: &str| word.bytes().all(|b| b.is_ascii_alphanumeric() || b"+/=".contains(&b));
    let (mut at, mut end) = (0, None);
    for word in body.split([' ', '\t', '\r', '\n', '\\', '"', '>']) {
        if word.len() >= SHORTEST_LINE && is_base64(word) {
            end = Some(at + word.len());
        } else if end.is_some() && !word.is_empty() {
            let is_last_line = is_base64(word)
                && (word.ends_with('=') || word.len() % 4 == 0 && body[..at].ends_with('\n'));
            return if is_last_line { Some(at + word.len()) } else { end };
        } else if at > HEADERS && end.is_none() {
            break;
        }
        at += word.len() + 1;
    }
    end
}
