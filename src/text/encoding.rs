//! Bytes to text.
//!
//! Input is decoded by [`read_input`], which guesses nothing. The rest is for the files of a store,
//! which format 1 allows to be UTF-16 with no mark or to hold bytes that are not UTF-8, and which
//! must be saved exactly as they were read. Such a byte is carried through the text as a
//! private-use placeholder, and [`readable`] shows it as Windows-1252.

use std::borrow::Cow;

use encoding_rs::{UTF_8, WINDOWS_1252};
use serde::{Deserialize, Serialize};

use super::lines;
use crate::error::Error;

const PLACEHOLDER_BASE: u32 = 0x10_FF00;
/// Every placeholder starts with this byte in UTF-8, and almost nothing else does.
const PLACEHOLDER_LEAD: u8 = 0xF4;
const UTF8_BOM: &[u8] = b"\xEF\xBB\xBF";

/// How a file encodes its text.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Encoding {
    #[default]
    Utf8,
    Utf8Bom,
    Utf16Le,
    Utf16Be,
    Utf16LeBare,
    Utf16BeBare,
}

/// Why bytes are not text.
#[derive(Debug, PartialEq, Eq)]
pub struct NotText {
    pub line: usize,
    pub cause: &'static str,
}

/// Reads bytes as text that [`encode`] turns back into the same bytes.
pub fn decode(bytes: &[u8]) -> Result<(String, Encoding), NotText> {
    let encoding = detect(bytes);
    let text = match encoding {
        Encoding::Utf8 => from_utf8(bytes),
        Encoding::Utf8Bom => from_utf8(&bytes[3..]),
        Encoding::Utf16Le => from_utf16(&bytes[2..], u16::from_le_bytes)?,
        Encoding::Utf16Be => from_utf16(&bytes[2..], u16::from_be_bytes)?,
        Encoding::Utf16LeBare => from_utf16(bytes, u16::from_le_bytes)?,
        Encoding::Utf16BeBare => from_utf16(bytes, u16::from_be_bytes)?,
    };
    match text.find('\0') {
        Some(at) => Err(not_text(&text[..at], "it holds binary data")),
        None => Ok((text, encoding)),
    }
}

/// Reads input as UTF-8 or, after a byte-order mark, as UTF-16. Anything else is refused, since a
/// guess at it would store garbage.
pub fn read_input(bytes: &[u8]) -> Result<String, Error> {
    let (text, encoding, is_malformed) = UTF_8.decode(bytes);
    let (sign, cause) = if text.contains('\0') {
        ('\0', "it holds binary data, or its encoding is UTF-16 with no byte-order mark".to_owned())
    } else if is_malformed {
        (char::REPLACEMENT_CHARACTER, format!("its encoding is not {}", encoding.name()))
    } else {
        return Ok(text.into_owned());
    };
    let line = lines::number_at(&text, text.find(sign).unwrap_or(0));
    Err(Error::usage(
        format!("line {line}: {cause}"),
        "save it as UTF-8, or convert it, as `iconv -f SHIFT_JIS -t UTF-8` does from that encoding",
    ))
}

/// Reads a file of a store as it is shown.
pub fn read_stored(bytes: &[u8]) -> Option<String> {
    Some(readable(&decode(bytes).ok()?.0).into_owned())
}

/// Returns the number of the first line with a byte that is not UTF-8.
pub fn first_stray_line(text: &str) -> Option<usize> {
    let at = may_hold_placeholders(text).then(|| text.find(is_stand_in))??;
    Some(lines::number_at(text, at))
}

/// Encodes text.
pub fn encode(text: &str, encoding: Encoding) -> Vec<u8> {
    let utf16 = |bom: Option<u16>, render: fn(u16) -> [u8; 2]| {
        bom.into_iter().chain(text.encode_utf16()).flat_map(render).collect()
    };
    match encoding {
        Encoding::Utf8 => to_utf8(text),
        Encoding::Utf8Bom => [UTF8_BOM, &to_utf8(text)].concat(),
        Encoding::Utf16Le => utf16(Some(0xFEFF), u16::to_le_bytes),
        Encoding::Utf16Be => utf16(Some(0xFEFF), u16::to_be_bytes),
        Encoding::Utf16LeBare => utf16(None, u16::to_le_bytes),
        Encoding::Utf16BeBare => utf16(None, u16::to_be_bytes),
    }
}

/// Returns the number of bytes that [`encode`] gives.
pub fn size(text: &str, encoding: Encoding) -> u64 {
    let is_plain = encoding == Encoding::Utf8 && !may_hold_placeholders(text);
    (if is_plain { text.len() } else { encode(text, encoding).len() }) as u64
}

/// Tells whether the bytes with which a file opens are UTF-16.
pub fn is_utf16(opening: &[u8]) -> bool {
    !matches!(detect(opening), Encoding::Utf8 | Encoding::Utf8Bom)
}

/// Returns UTF-8 without the byte-order mark that an editor may have put in front.
pub fn without_mark(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix(UTF8_BOM).unwrap_or(bytes)
}

/// Shows each placeholder as the Windows-1252 character of its byte, one character for one.
pub fn readable(text: &str) -> Cow<'_, str> {
    if !may_hold_placeholders(text) {
        return Cow::Borrowed(text);
    }
    let show = |c: char| match raw_byte(c) {
        Some(byte) => WINDOWS_1252.decode_without_bom_handling(&[byte]).0.chars().next(),
        None => Some(c),
    };
    Cow::Owned(text.chars().filter_map(show).collect())
}

/// Encodes an `addition` in Windows-1252 if `file` is wholly that and the addition fits it, so
/// that the editor which saved the file can still read all of it.
pub fn spelled_like<'a>(file: &str, addition: &'a str) -> Cow<'a, str> {
    if addition.is_ascii() { Cow::Borrowed(addition) } else { spelling_of(file)(addition) }
}

/// Returns what does [`spelled_like`] for any number of additions to one file.
pub fn spelling_of(file: &str) -> fn(&str) -> Cow<'_, str> {
    match may_hold_placeholders(file) && file.chars().all(|c| c.is_ascii() || is_stand_in(c)) {
        true => as_windows_1252,
        false => |addition| Cow::Borrowed(addition),
    }
}

fn as_windows_1252(addition: &str) -> Cow<'_, str> {
    let (bytes, _, unmappable) = WINDOWS_1252.encode(addition);
    let respelled = from_utf8(&bytes);
    if unmappable || readable(&respelled) != addition {
        return Cow::Borrowed(addition);
    }
    Cow::Owned(respelled)
}

/// Tells whether a character would be taken for a raw byte.
pub fn is_stand_in(c: char) -> bool {
    raw_byte(c).is_some()
}

fn detect(bytes: &[u8]) -> Encoding {
    match bytes {
        [0xEF, 0xBB, 0xBF, ..] => Encoding::Utf8Bom,
        [0xFF, 0xFE, ..] => Encoding::Utf16Le,
        [0xFE, 0xFF, ..] => Encoding::Utf16Be,
        // With no mark, UTF-16 is detected by the zero half of each opening ASCII character.
        [b'\t'..=b'~', 0, b'\t'..=b'~', 0, ..] => Encoding::Utf16LeBare,
        [0, b'\t'..=b'~', 0, b'\t'..=b'~', ..] => Encoding::Utf16BeBare,
        _ => by_line_ends(bytes).unwrap_or(Encoding::Utf8),
    }
}

/// Detects UTF-16 that starts in another script by the zero half of its line ends.
fn by_line_ends(bytes: &[u8]) -> Option<Encoding> {
    memchr::memchr(0, bytes)?;
    let (units, odd) = bytes.as_chunks::<2>();
    let count = |unit: [u8; 2]| units.iter().filter(|own| **own == unit).count();
    let (all, is_text) =
        (memchr::memchr_iter(b'\n', bytes).count(), odd.is_empty() && count([0, 0]) == 0);
    let orders = [([b'\n', 0], Encoding::Utf16LeBare), ([0, b'\n'], Encoding::Utf16BeBare)];
    orders.into_iter().find(|(end, _)| is_text && 2 * count(*end) > all).map(|(_, order)| order)
}

fn from_utf8(bytes: &[u8]) -> String {
    if let Ok(text) = str::from_utf8(bytes)
        && !may_hold_placeholders(text)
    {
        return text.to_owned();
    }
    let placeholder = |byte: &u8| char::from_u32(PLACEHOLDER_BASE + u32::from(*byte));
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        for c in chunk.valid().chars() {
            if is_stand_in(c) {
                // A real character from the placeholder range would be saved as one byte.
                text.extend(c.encode_utf8(&mut [0; 4]).as_bytes().iter().filter_map(placeholder));
            } else {
                text.push(c);
            }
        }
        text.extend(chunk.invalid().iter().filter_map(placeholder));
    }
    text
}

fn to_utf8(text: &str) -> Vec<u8> {
    if !may_hold_placeholders(text) {
        return text.as_bytes().to_vec();
    }
    let mut bytes = Vec::with_capacity(text.len());
    for c in text.chars() {
        match raw_byte(c) {
            Some(byte) => bytes.push(byte),
            None => bytes.extend_from_slice(c.encode_utf8(&mut [0; 4]).as_bytes()),
        }
    }
    bytes
}

fn from_utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String, NotText> {
    let (pairs, odd) = bytes.as_chunks::<2>();
    let mut text = String::with_capacity(pairs.len());
    for c in char::decode_utf16(pairs.iter().copied().map(unit)) {
        match c {
            Ok(c) => text.push(c),
            Err(_) => return Err(not_text(&text, "its UTF-16 is broken")),
        }
    }
    if odd.is_empty() { Ok(text) } else { Err(not_text(&text, "its UTF-16 is cut short")) }
}

fn not_text(read_so_far: &str, cause: &'static str) -> NotText {
    NotText { line: read_so_far.matches('\n').count() + 1, cause }
}

fn may_hold_placeholders(text: &str) -> bool {
    memchr::memchr(PLACEHOLDER_LEAD, text.as_bytes()).is_some()
}

fn raw_byte(c: char) -> Option<u8> {
    let byte = u8::try_from(u32::from(c).checked_sub(PLACEHOLDER_BASE)?).ok()?;
    (!byte.is_ascii()).then_some(byte)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_stray_byte_reads_as_windows_1252() {
        let (text, _) = decode(b"caf\xE9 \xE6\x9D\xB1 \x80").unwrap();
        assert_eq!(readable(&text), "café 東 €");
    }

    #[test]
    fn an_addition_follows_a_windows_1252_file_where_it_can() {
        let (file, encoding) = decode(b"caf\xE9").unwrap();
        assert_eq!(encode(&spelled_like(&file, "naïve"), encoding), b"na\xEFve");
        assert_eq!(spelled_like(&file, "東京"), "東京");
        assert_eq!(spelled_like(&file, "Ã©"), "Ã©");
    }

    #[test]
    fn binary_data_is_located() {
        assert_eq!(decode(b"one\ntwo\0\0\0").unwrap_err().line, 2);
    }

    proptest! {
        #[test]
        fn what_decodes_encodes_to_the_same_bytes(
            mark in prop::sample::select(vec![&b""[..], UTF8_BOM, b"\xFF\xFE", b"\xF4\x8F\xBF\xA9"]),
            rest in prop::collection::vec(1u8.., 0..40),
        ) {
            let bytes = [mark, &rest].concat();
            match decode(&bytes) {
                Ok((text, encoding)) => prop_assert_eq!(encode(&text, encoding), bytes),
                Err(error) => prop_assert!(error.cause.contains("UTF-16")),
            }
        }
    }
}
