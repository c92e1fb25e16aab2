//! What Obsidian keeps in a note's text and does not show: `%%comments%%` and `^block-ids`.

use std::ops::Range;

use pulldown_cmark::{Event, Parser, Tag};

use crate::text::lines;

/// `^C` is a key and `^18` a version.
const SHORTEST_BLOCK_ID: usize = 4;

/// Takes the asides out of a fact's text, and returns them too: the comments, then the block ids.
/// With `is_stamped`, a stamp follows the text. A block id would stand after that, so a last word
/// such as `^main` is then text.
pub(super) fn take_out(text: String, is_stamped: bool) -> (String, Vec<String>) {
    if memchr::memchr2(b'%', b'^', text.as_bytes()).is_none() {
        return (text, Vec::new());
    }
    let mut asides = Vec::new();
    let spans = comments(&text, |_| true);
    let text = without(text, &spans, &mut asides);
    let mut spans = block_ids(&text);
    spans.retain(|id| {
        !is_stamped || id.end < text.len() || text[id.clone()].contains(char::is_numeric)
    });
    (without(text, &spans, &mut asides), asides)
}

fn without(text: String, spans: &[Range<usize>], taken: &mut Vec<String>) -> String {
    if spans.is_empty() {
        return text;
    }
    let (mut rest, mut copied) = (String::new(), 0);
    for span in spans {
        rest.push_str(&text[copied..span.start]);
        let after = &text[span.end..];
        if !after.starts_with(char::is_alphanumeric) {
            rest.truncate(rest.trim_end_matches([' ', '\t']).len());
        }
        copied = span.end + usize::from(rest.ends_with('\n') && after.starts_with('\n'));
        taken.push(text[span.clone()].to_owned());
    }
    (rest + &text[copied..]).trim().to_owned()
}

/// Returns the comments of a whole file that run over several lines. One of their marks has to be
/// at the edge of a line, so that two stray `%%` do not hide all that is between them.
pub(super) fn long_comments(source: &str) -> impl Iterator<Item = Range<usize>> {
    let is_long = |span: &Range<usize>| source[span.clone()].contains(['\n', '\r']);
    let is_meant = |span: &Range<usize>| {
        !is_long(span)
            || lines::is_closed(&source[..span.start])
            || lines::is_blank(&source[span.end..lines::end_of(source, span.end)])
    };
    comments(source, is_meant).into_iter().filter(is_long)
}

/// Returns the comments outside code. One that never closes is text.
fn comments(text: &str, is_meant: impl Fn(&Range<usize>) -> bool) -> Vec<Range<usize>> {
    let mut marks = marks(text).into_iter().peekable();
    let mut comments = Vec::new();
    while let (Some(start), Some(end)) = (marks.next(), marks.peek()) {
        let span = start..end + "%%".len();
        if may_open(text, start) && may_close(text, span.end) && is_meant(&span) {
            comments.push(span);
            marks.next();
        }
    }
    comments
}

fn marks(text: &str) -> Vec<usize> {
    let marks = memchr::memmem::find_iter(text.as_bytes(), b"%%").map(|at| at..at + 2);
    outside_code(text, marks.collect()).into_iter().map(|span| span.start).collect()
}

/// After a number or a quote it is a percent sign, as `printf` and SQL spell it.
fn may_open(text: &str, mark: usize) -> bool {
    !text[..mark].ends_with(|c: char| c.is_ascii_digit() || matches!(c, '\'' | '"' | '=' | '/'))
}

/// Before a letter it opens something else, such as `%%i` or `%%time`.
fn may_close(text: &str, end: usize) -> bool {
    !text[end..].starts_with(|c: char| c.is_ascii_alphanumeric())
}

fn block_ids(text: &str) -> Vec<Range<usize>> {
    let (mut ids, mut start) = (Vec::new(), 0);
    for line in lines::split(text) {
        let (count, mut rest) = (ids.len(), line.trim_end());
        while let Some(at) = last_block_id(rest) {
            ids.push(start + at..start + rest.len());
            rest = rest[..at].trim_end();
        }
        ids[count..].reverse();
        start += line.len();
    }
    outside_code(text, ids)
}

/// Returns where the block id that ends a text starts.
fn last_block_id(text: &str) -> Option<usize> {
    let name = text.trim_end_matches(|c: char| c.is_ascii_alphanumeric() || c == '-').len();
    let before = text[..name].strip_suffix('^')?;
    let stands_alone = before.is_empty() || before.ends_with(char::is_whitespace);
    (stands_alone && text.len() - name >= SHORTEST_BLOCK_ID).then_some(before.len())
}

/// Returns a text up to the block ids that end it. A stamp goes there, since an id has to come last.
pub(super) fn before_block_ids(text: &str) -> &str {
    let mut text = text.trim_end();
    while let Some(at) = last_block_id(text) {
        text = text[..at].trim_end();
    }
    text
}

/// Returns, in order, the places of the characters that could make a part of a text an aside.
pub(super) fn signs(text: &str) -> Vec<usize> {
    let openers = marks(text).into_iter().filter(|mark| may_open(text, *mark));
    let ids = block_ids(text).into_iter().map(|span| span.start);
    let mut signs: Vec<usize> = openers.flat_map(|mark| [mark, mark + 1]).chain(ids).collect();
    signs.sort_unstable();
    signs
}

fn outside_code(text: &str, mut spans: Vec<Range<usize>>) -> Vec<Range<usize>> {
    if !spans.is_empty() {
        let is_code =
            |event: &Event<'_>| matches!(event, Event::Code(_) | Event::Start(Tag::CodeBlock(_)));
        let events = Parser::new(text).into_offset_iter();
        let code: Vec<_> = events.filter(|(event, _)| is_code(event)).map(|(_, at)| at).collect();
        spans.retain(|span| {
            let next = code.get(code.partition_point(|code| code.end <= span.start));
            next.is_none_or(|code| span.start < code.start)
        });
    }
    spans
}
