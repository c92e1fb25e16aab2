//! Text that its writer has marked with `<private>…</private>`.

use std::ops::Range;

const OPENING: &str = "<private>";
const CLOSING: &str = "</private>";

/// Returns the outermost marked spans, tags included. A tag that is never closed marks nothing,
/// since in a fact or an answer it stands for a value, as in `ssh -i <private>`.
pub(super) fn spans(text: &str) -> Vec<Range<usize>> {
    let mut spans = pair_up(text).0;
    // An empty pair, or one around an ellipsis, only speaks of the tags.
    spans.retain(|span| {
        let inside = &text[span.start + OPENING.len()..span.end - CLOSING.len()];
        inside.contains(|c: char| !c.is_whitespace() && !".…".contains(c))
    });
    spans
}

/// Closes each tag that a person has left open, so that the rest of their message is private. One in
/// backticks is only spoken of.
pub(crate) fn close_private(text: &str) -> String {
    let is_quoted = |at: &usize| text[at + OPENING.len()..].starts_with('`');
    let open = pair_up(text).1;
    text.to_owned() + &CLOSING.repeat(if open.iter().all(is_quoted) { 0 } else { open.len() })
}

/// Also returns where the tags are that stay open.
fn pair_up(text: &str) -> (Vec<Range<usize>>, Vec<usize>) {
    let (mut spans, mut open) = (Vec::<Range<usize>>::new(), Vec::new());
    for at in memchr::memchr_iter(b'<', text.as_bytes()) {
        let is =
            |tag: &str| text.get(at..at + tag.len()).is_some_and(|it| it.eq_ignore_ascii_case(tag));
        if is(OPENING) {
            open.push(at);
        } else if is(CLOSING)
            && let Some(start) = open.pop()
        {
            spans.truncate(spans.partition_point(|inner| inner.start < start));
            spans.push(start..at + CLOSING.len());
        }
    }
    (spans, open)
}
