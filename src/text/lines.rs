//! Lines that keep their ends: LF, CRLF or a lone CR.

use std::time::{Duration, Instant};

use similar::{Algorithm, DiffOp};

/// After this long a diff returns larger steps, which are still correct.
const DIFF_TIME: Duration = Duration::from_millis(500);

/// Returns the steps that lead from some lines to others.
pub fn diff(old: &[&str], new: &[&str]) -> Vec<DiffOp> {
    let deadline = Some(Instant::now() + DIFF_TIME);
    similar::capture_diff_slices_deadline(Algorithm::Myers, old, new, deadline)
}

/// Splits text into lines, each with its line end.
pub fn split(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let (line, rest) = text.split_at(end_of(text, 0));
        text = rest;
        (!line.is_empty()).then_some(line)
    })
}

/// Returns where the line that holds `at` starts.
pub fn start_of(text: &str, at: usize) -> usize {
    memchr::memrchr2(b'\n', b'\r', &text.as_bytes()[..at]).map_or(0, |end| end + 1)
}

/// Returns where the line after the one that holds `at` starts.
pub fn end_of(text: &str, at: usize) -> usize {
    let rest = &text.as_bytes()[at..];
    match memchr::memchr2(b'\n', b'\r', rest) {
        Some(end) if rest[end..].starts_with(b"\r\n") => at + end + 2,
        Some(end) => at + end + 1,
        None => text.len(),
    }
}

/// Returns a line without its end.
pub fn content(line: &str) -> &str {
    line.trim_end_matches(['\n', '\r'])
}

/// Tells whether text is empty or ends with a line end.
pub fn is_closed(text: &str) -> bool {
    text.is_empty() || text.ends_with(['\n', '\r'])
}

/// Tells whether text holds only what Markdown counts as blank.
pub fn is_blank(text: &str) -> bool {
    text.bytes().all(|byte| matches!(byte, b' ' | b'\t' | b'\n' | b'\r'))
}

/// Returns the line end that the text uses, going by its first line.
pub fn ending(text: &str) -> &'static str {
    match &text[..end_of(text, 0)] {
        line if line.ends_with("\r\n") => "\r\n",
        line if line.ends_with('\r') => "\r",
        _ => "\n",
    }
}

/// Returns the text with every line, the last too, closed by `ending`.
pub fn with_ending(text: &str, ending: &str) -> String {
    split(text).flat_map(|line| [content(line), ending]).collect()
}

/// Returns the 1-based number of the line that holds `at`.
pub fn number_at(text: &str, at: usize) -> usize {
    split(&text[..start_of(text, at)]).count() + 1
}

/// Returns a line without its end and its trailing comment, which differs from one version of a
/// fact to the next.
pub fn unstamped(line: &str) -> &str {
    line.rsplit_once(" <!--").map_or(line, |(text, _)| text).trim_end()
}
