//! Writing and recognising `[redacted: kind]` marks.

use std::ops::Range;

use super::Finding;
use super::kind::Kind;

/// How a redaction starts.
pub const OPENING: &str = "[redacted: ";

/// Returns `text` with each finding replaced by `[redacted: kind]`.
///
/// A value that runs over several lines gets one mark per non-blank line and keeps its line ends
/// and indentation, so line numbers stay the same. `findings` must come from a scan of `text`.
pub fn redact(text: &str, findings: &[Finding]) -> String {
    let mut redacted = String::with_capacity(text.len());
    let mut copied = 0;
    for finding in findings {
        for part in line_parts(text, finding.span.clone()) {
            redacted.extend([&text[copied..part.start], OPENING, finding.kind.name(), "]"]);
            copied = part.end;
        }
    }
    redacted + &text[copied..]
}

/// Returns the parts of `span` that each become one mark.
pub(super) fn line_parts(text: &str, span: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let mut next = span.start;
    text[span].split(['\n', '\r']).filter_map(move |line| {
        let start = next + line.len() - line.trim_start().len();
        next += line.len() + 1;
        let length = line.trim().len();
        (length > 0).then_some(start..start + length)
    })
}

/// Returns the marks that `text` already holds.
pub(super) fn marks(text: &str) -> impl Iterator<Item = Range<usize>> {
    memchr::memchr_iter(b'[', text.as_bytes()).filter_map(|start| {
        let rest = text[start..].strip_prefix(OPENING)?;
        let after = (Kind::ALL.iter())
            .find_map(|kind| rest.strip_prefix(kind.name())?.strip_prefix(']'))?;
        Some(start..text.len() - after.len())
    })
}
