//! JSON records as people save them: one a line, in an array, or spread over several lines.

use std::borrow::Cow;

use serde::de::IgnoredAny;

use super::{encoding, lines};
use crate::error::{Error, ErrorKind, Result};

/// A record takes many times its size in memory, however little it says.
pub const MOST_RECORDS: usize = 2_000_000;

/// The text of one record. It need not be valid JSON.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct JsonRecord {
    /// The number of the line on which it starts, from 1.
    pub line: usize,
    /// Its text.
    pub text: String,
}

/// Splits JSON Lines, a JSON array, or values printed one after another into their records. In JSON
/// Lines a broken line is a record like any other; in the other forms it is an error.
pub fn json_records(text: &str) -> Result<Vec<JsonRecord>> {
    let text = tidy(text);
    let error = match values(&text) {
        Ok(values) => return within_limit(locate(&text, values)),
        Err(error) => error,
    };
    let opening = text.lines().map(str::trim).find(|line| !line.is_empty()).unwrap_or_default();
    let is_record =
        |line: &str| line.starts_with('{') && serde_json::from_str::<IgnoredAny>(line).is_ok();
    let is_one_value = (opening == "{" || opening.starts_with('[')) && !text.lines().any(is_record);
    if opening == "[" || is_one_value {
        return Err(Error::usage(format!("it is not valid JSON: {error}"), "correct it there"));
    }
    let lines = text.lines().map(|line| line.trim().trim_end_matches(',')).zip(1..);
    let lines = lines.filter(|(text, _)| !text.is_empty()).take(MOST_RECORDS + 1);
    within_limit(lines.map(|(text, line)| JsonRecord { line, text: text.to_owned() }).collect())
}

fn within_limit(records: Vec<JsonRecord>) -> Result<Vec<JsonRecord>> {
    if records.len() <= MOST_RECORDS {
        return Ok(records);
    }
    Err(Error::new(ErrorKind::Limit, format!("it has over {MOST_RECORDS} records"), "split it"))
}

/// How much of a file [`is_resaved`] needs.
pub const OPENING: usize = 64;

/// Tells from its opening whether a file of JSON Lines was saved in a form that cannot be read line
/// by line: as UTF-16, as an array, or with each record spread over several lines.
pub fn is_resaved(bytes: &[u8]) -> bool {
    let opening = &bytes[..bytes.len().min(OPENING)];
    let first = encoding::without_mark(opening).trim_ascii_start();
    encoding::is_utf16(opening) || matches!(first, [b'[', ..] | [b'{', b'\r' | b'\n', ..])
}

/// Returns a file for which [`is_resaved`] holds as JSON Lines in UTF-8; `None` for any other, and
/// for one that is too broken to tell its records apart.
pub fn as_lines(bytes: &[u8]) -> Option<String> {
    let text = is_resaved(bytes).then(|| encoding::read_stored(bytes))??;
    let joined = |record: JsonRecord| record.text.lines().map(str::trim).collect::<String>() + "\n";
    let lines: String = json_records(&text).ok()?.into_iter().map(joined).collect();
    (!is_resaved(lines.as_bytes())).then_some(lines)
}

/// Reads one line as a person may have typed it: with a stray byte, or a no-break space.
pub fn typed_line(bytes: &[u8]) -> Option<serde_json::Value> {
    serde_json::from_str(&tidy(&encoding::read_stored(bytes)?)).ok()
}

/// Returns the error for JSON that could not be read because of its depth, if that is the cause.
pub fn too_deep(error: &serde_json::Error) -> Option<Error> {
    let message = "the JSON is nested more than 127 levels deep";
    let is_deep = error.to_string().starts_with("recursion limit exceeded");
    is_deep.then(|| Error::new(ErrorKind::Limit, message, "check that it is the right input"))
}

/// Turns every line end into LF. Outside strings, it turns into a space what a web page or the
/// joining of files leaves there: a no-break space, or a byte-order mark. It also
/// replaces lone surrogates.
pub fn tidy(text: &str) -> Cow<'_, str> {
    let is_unusual_space = |c: char| c == '\u{FEFF}' || (c.is_whitespace() && !c.is_ascii());
    if !text.contains('\r') && (text.is_ascii() || !text.contains(is_unusual_space)) {
        return without_lone_surrogates(text);
    }
    let mut tidied = String::with_capacity(text.len());
    for line in lines::split(text) {
        let (mut in_string, mut is_escaped) = (false, false);
        for c in lines::content(line).chars() {
            tidied.push(if !in_string && is_unusual_space(c) { ' ' } else { c });
            in_string ^= c == '"' && !is_escaped;
            is_escaped = c == '\\' && !is_escaped;
        }
        tidied.push('\n');
    }
    Cow::Owned(without_lone_surrogates(&tidied).into_owned())
}

/// Replaces each half of a surrogate pair that stands alone in JSON. JavaScript writes those when a
/// text is cut in the middle of an emoji, and no Rust string can hold one.
pub fn without_lone_surrogates(json: &str) -> Cow<'_, str> {
    let unit = |at: usize| u16::from_str_radix(json.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
    let (mut replaced, mut at) = (Cow::Borrowed(json), 0);
    while let Some(found) = json.as_bytes().get(at..).and_then(|rest| memchr::memchr(b'\\', rest)) {
        at += found;
        at += match (unit(at), unit(at + 6)) {
            (Some(0xD800..0xDC00), Some(0xDC00..0xE000)) => 12,
            (Some(0xD800..0xE000), _) => {
                replaced.to_mut().replace_range(at..at + 6, "\\ufffd");
                6
            }
            _ => 2,
        };
    }
    replaced
}

/// Returns each top-level value, or each item of one that is an array, with where it starts. It
/// stops once there are too many.
fn values(text: &str) -> serde_json::Result<Vec<(usize, &str)>> {
    let mut stream = serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>();
    let (mut values, mut end) = (Vec::new(), 0);
    while values.len() <= MOST_RECORDS && stream.next().transpose()?.is_some() {
        let value = text[end..stream.byte_offset()].trim_start();
        end = stream.byte_offset();
        let Some(mut items) = value.strip_prefix('[') else {
            values.push((end - value.len(), value));
            continue;
        };
        while values.len() <= MOST_RECORDS {
            items = items.trim_start().trim_start_matches(',').trim_start();
            let mut item = serde_json::Deserializer::from_str(items).into_iter::<IgnoredAny>();
            let Some(Ok(_)) = item.next() else { break };
            values.push((end - items.len(), &items[..item.byte_offset()]));
            items = &items[item.byte_offset()..];
        }
    }
    Ok(values)
}

fn locate(text: &str, values: Vec<(usize, &str)>) -> Vec<JsonRecord> {
    let (mut passed, mut line) = (0, 1);
    let record = |(start, value): (usize, &str)| {
        line += memchr::memchr_iter(b'\n', &text.as_bytes()[passed..start]).count();
        passed = start;
        JsonRecord { line, text: value.to_owned() }
    };
    values.into_iter().map(record).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Vec<String> {
        let records = json_records(text).unwrap().into_iter();
        records.map(|record| format!("{} {}", record.line, record.text)).collect()
    }

    #[test]
    fn only_lone_surrogates_are_replaced() {
        let json = r#""\ud83d \ud83d\ude00 \\ud83d \ude00\ud83d""#;
        let text: String = serde_json::from_str(&without_lone_surrogates(json)).unwrap();
        assert_eq!(text, "\u{fffd} 😀 \\ud83d \u{fffd}\u{fffd}");
    }

    #[test]
    fn every_layout_gives_the_records_and_their_lines() {
        assert_eq!(
            read("{}\r\r\u{A0}{\"a\":\u{A0}\"\\\"\u{A0}\"}"),
            ["1 {}", "3 {\"a\": \"\\\"\u{A0}\"}"]
        );
        assert_eq!(read("[\n {\"a\":\n1},\n 2]\n[]"), ["2 {\"a\":\n1}", "4 2"]);
    }

    #[test]
    fn a_broken_line_is_a_record_and_a_broken_array_is_an_error() {
        assert_eq!(read("{\"a\":\n{}\n{},\n"), ["1 {\"a\":", "2 {}", "3 {}"]);
        assert!(json_records("[\n{},\n{]").unwrap_err().to_string().contains("line 3"));
    }
}
