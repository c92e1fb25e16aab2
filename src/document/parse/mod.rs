//! Finding the top-level blocks of a document.

pub mod entries;

use std::ops::Range;

use pulldown_cmark::{Event, Options, Parser, Tag};

use super::link::Link;
use super::statement::{Form, Statement, stamp_at, trailing_comment, trimmed};
use super::{
    Block, Body, Document, FOLD_MARK, Heading, Role, SECTION_SEPARATOR, STUB_MARK, aside, front,
};
use crate::text::encoding::readable;
use crate::text::lines;
use crate::text::visible::excerpt;

/// Each fact carries the headings above it, so a longer one is cut, in answers and not in the file.
const LONGEST_HEADING: usize = 300;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Shape {
    Heading(usize),
    Item,
    Paragraph,
    Figure,
    Code,
    Html,
    Rule,
    Entry,
}

impl Document {
    /// Adds the blocks from `start`, which is line number `line` and opens a top-level block.
    pub(super) fn parse_from(&mut self, mut start: usize, mut line: usize) {
        let (mut counted, is_whole) = (start, start == 0);
        self.first_heading = self.first_heading.filter(|at| *at < self.blocks.len());
        if is_whole && let Some(end) = front::end(&self.source) {
            let body = Body::FrontMatter;
            self.blocks.push(Block { span: 0..end, line, under: None, lead_in: None, body });
            start = end;
        }
        let shapes = shapes(&self.source, start);
        let may_have_entries = is_whole
            && (matches!(self.role, Role::Entries | Role::MaybeEntries)
                || entries::has_divider(&self.source));
        let entries =
            may_have_entries.then(|| entries::shapes(&self.source, self.role, &shapes)).flatten();
        self.has_entries = entries.is_some();
        for (shape, span) in entries.unwrap_or(shapes) {
            line += lines::split(&self.source[counted..span.start]).count();
            counted = span.start;
            if shape == Shape::Html && self.take_as_stamp(&span) {
                continue;
            }
            let mut under = self.blocks.last().and_then(|last| match last.body {
                Body::Section(_) => Some(self.blocks.len() - 1),
                _ => last.under,
            });
            let body = if let Shape::Heading(level) = shape {
                let is_peer =
                    |at: &usize| self.blocks[*at].heading().is_some_and(|h| h.level >= level);
                while let Some(peer) = under.filter(is_peer) {
                    under = self.blocks[peer].under;
                }
                let heading = self.read_heading(&span, level, under);
                let is_title = level == 1 && self.first_heading.is_none();
                self.first_heading.get_or_insert(self.blocks.len());
                if is_title { Body::Title(heading) } else { Body::Section(heading) }
            } else {
                self.read_body(shape, span.clone())
            };
            let lead_in = match &body {
                Body::Fact(fact) => self.find_lead_in(fact, &span),
                _ => None,
            };
            self.blocks.push(Block { span, line, under, lead_in, body });
        }
    }

    /// Makes a comment on the line right after an unstamped fact that fact's stamp.
    fn take_as_stamp(&mut self, span: &Range<usize>) -> bool {
        let Some(Block { span: above, body: Body::Fact(statement), .. }) = self.blocks.last_mut()
        else {
            return false;
        };
        let is_free = statement.stamp_span.is_none() && !matches!(statement.form, Form::Item(_));
        let comment = trailing_comment(&self.source, span.clone());
        let Some(comment) = comment.filter(|comment| {
            is_free && above.end == span.start && *comment == trimmed(&self.source, span.clone())
        }) else {
            return false;
        };
        statement.wording.stamp = stamp_at(&self.source, comment.clone());
        statement.stamp_span = Some(comment);
        above.end = span.end;
        true
    }

    fn read_heading(&self, span: &Range<usize>, level: usize, under: Option<usize>) -> Heading {
        let whole = trimmed(&self.source, span.clone());
        let last_line = lines::start_of(&self.source, whole.end);
        let text_span = if last_line > whole.start {
            // Underlined with `===` or `---`.
            trimmed(&self.source, whole.start..last_line)
        } else {
            let text = self.source[whole.clone()].trim_start_matches('#');
            let open = text.trim_end_matches('#');
            let length = if open.ends_with([' ', '\t']) { open.len() } else { text.len() };
            trimmed(&self.source, whole.end - text.len()..whole.end - text.len() + length)
        };
        let text = Heading::read_text(&self.source[text_span.clone()]);
        let path = match under.and_then(|at| self.blocks[at].heading()) {
            Some(parent) => format!("{}{SECTION_SEPARATOR}{text}", parent.path),
            None => text.clone(),
        };
        Heading { level, text, text_span, path }
    }

    fn read_body(&self, shape: Shape, span: Range<usize>) -> Body {
        let text = self.source[span.clone()].trim();
        let is_one_line = lines::end_of(text, 0) == text.len();
        let is_marked =
            |mark: &str| is_one_line && text.ends_with(mark) && !text.contains("\\<!--");
        if shape == Shape::Paragraph && is_marked(STUB_MARK) {
            return Body::Stub;
        }
        if shape == Shape::Item && self.role == Role::Index && is_marked(FOLD_MARK) {
            return Body::Fold;
        }
        let step = (shape == Shape::Item).then(|| number_of(text)).flatten();
        let (content, form) = match shape {
            Shape::Item => {
                let (length, indent) = marker(&self.source[span.clone()]);
                (span.start + length..span.end, Form::Item(indent))
            }
            Shape::Paragraph => (span, Form::Paragraph),
            Shape::Html if is_only_comment(text) => return Body::Layout,
            Shape::Figure | Shape::Html => (span, Form::Figure),
            Shape::Code => (span, Form::Code),
            Shape::Entry => (span, Form::Entry),
            Shape::Rule | Shape::Heading(_) => return Body::Rule,
        };
        let Some(mut statement) = Statement::parse(&self.source, content, form) else {
            return Body::Layout;
        };
        statement.wording.step = step;
        let may_link = self.role == Role::Index && is_one_line && shape == Shape::Item;
        let link = (may_link
            && statement.wording.done.is_none()
            && !statement.wording.stamp.is_meaningful())
        .then(|| Link::parse(&readable(&self.source[statement.lead..statement.text_span.end])));
        link.flatten().map_or(Body::Fact(statement), Body::Link)
    }
}

impl Heading {
    /// Reads a heading's text, which may run over several lines, as one line.
    pub fn read_text(spelled: &str) -> String {
        let (text, _) = aside::take_out(readable(spelled).into_owned(), false);
        let text = lines::split(&text).map(str::trim).collect::<Vec<_>>().join(" ");
        if text.len() > LONGEST_HEADING { excerpt(&text, LONGEST_HEADING) } else { text }
    }
}

/// Tells whether an HTML block says nothing to a reader. A comment that never closes does not
/// count: it would hide the rest of the file.
fn is_only_comment(text: &str) -> bool {
    text.starts_with("<!--") && text.find("-->").is_some_and(|end| end + 3 == text.len())
}

/// Returns the number that an item of a numbered list opens with.
fn number_of(item: &str) -> Option<u32> {
    item[..item.bytes().take_while(u8::is_ascii_digit).count()].parse().ok()
}

/// Returns the length of an item's marker and the column at which its content starts.
fn marker(item: &str) -> (usize, usize) {
    let rest =
        item.trim_start_matches([' ', '\t']).trim_start_matches(|c: char| c.is_ascii_digit());
    let rest = rest.strip_prefix(['-', '*', '+', '.', ')']).unwrap_or(rest);
    let length = item.len() - rest.len();
    let spaces = rest.bytes().take_while(|byte| *byte == b' ').count();
    (length, length + if (1..=4).contains(&spaces) { spaces } else { 1 })
}

/// Returns the shape and whole lines of each top-level block from `start` on.
fn shapes(source: &str, start: usize) -> Vec<(Shape, Range<usize>)> {
    let plain = plain_copy(&source[start..]);
    let mut starts: Vec<(Shape, usize)> = Vec::new();
    let mut depth = 0;
    for (event, span) in Parser::new_ext(&plain, Options::ENABLE_TABLES).into_offset_iter() {
        let shape = match &event {
            // A list is only a wrapper: its items are the top-level blocks.
            Event::Start(Tag::List(_)) | Event::End(pulldown_cmark::TagEnd::List(_)) => continue,
            Event::End(_) => {
                depth -= 1;
                continue;
            }
            Event::Start(tag) => {
                depth += 1;
                (depth == 1).then(|| shape_of(tag))
            }
            Event::Rule => (depth == 0).then_some(Shape::Rule),
            _ => None,
        };
        if let Some(shape) = shape {
            let indent = plain.as_bytes()[span.clone()]
                .iter()
                .take_while(|b| b" \t\n\r".contains(b))
                .count();
            let at = lines::start_of(source, start + span.start + indent).max(start);
            if starts.last().is_none_or(|(_, last)| *last < at) {
                starts.push((shape, at));
            }
        }
    }
    // Each block runs to the next one, less blank lines, so no line can fall between two blocks.
    let ends = starts.iter().skip(1).map(|(_, at)| *at).chain([source.len()]);
    let span = |((shape, at), end): (&(Shape, usize), usize)| {
        let content = source[*at..end].trim_end_matches([' ', '\t', '\n', '\r']);
        (*shape, *at..lines::end_of(source, at + content.len()).min(end))
    };
    starts.iter().zip(ends).map(span).collect()
}

fn shape_of(tag: &Tag<'_>) -> Shape {
    match tag {
        Tag::Heading { level, .. } => Shape::Heading(*level as usize),
        Tag::Item => Shape::Item,
        Tag::Paragraph => Shape::Paragraph,
        Tag::CodeBlock(_) => Shape::Code,
        Tag::HtmlBlock => Shape::Html,
        _ => Shape::Figure,
    }
}

/// Returns a copy of the same length for the parser. Without `[`, a line such as `[done]: today`
/// is a paragraph and not an invisible link definition; a lone CR becomes the line end it is; and
/// the rare blanks on which Markdown parsers disagree become letters. Text that was copied from a web
/// page has no-break spaces after its markers, which become spaces. A `%%` comment becomes one
/// word, so that no block starts inside it.
fn plain_copy(source: &str) -> String {
    let mut bytes = source.as_bytes().to_vec();
    for at in 0..bytes.len() {
        match bytes[at] {
            b'[' | 0x0B | 0x0C => bytes[at] = b'x',
            0xC2 if bytes.get(at + 1) == Some(&0xA0) && follows_marker(&bytes[..at]) => {
                bytes[at..at + 2].fill(b' ')
            }
            b'\r' if bytes.get(at + 1) != Some(&b'\n') => bytes[at] = b'\n',
            _ => {}
        }
    }
    unclosed_comments(source).for_each(|at| bytes[at..at + 4].copy_from_slice(b"<!x>"));
    aside::long_comments(source).for_each(|span| bytes[span].fill(b'x'));
    String::from_utf8(bytes).unwrap_or_else(|_| source.to_owned())
}

/// Returns where each comment opens that has lost its end. Markdown would let it run on to the end
/// of a later fact's comment, or of the file, and hide all in between.
fn unclosed_comments(source: &str) -> impl Iterator<Item = usize> {
    let mut openings = source.match_indices("<!--").map(|(at, _)| at).peekable();
    std::iter::from_fn(move || Some((openings.next()?, openings.peek().copied()))).filter_map(
        |(at, next)| {
            let own = &source[at..next.unwrap_or(source.len())];
            let spans_lines = lines::end_of(own, 0) < own.len() || !own.contains("-->");
            // A `-->` in a later fact's text does not close it either.
            let ends_its_line = |end: usize| next.is_none() || own[end..].contains(['\n', '\r']);
            (spans_lines && !own.find("-->").is_some_and(ends_its_line)).then_some(at)
        },
    )
}

/// Tells whether the last line of `before` is only the marker of an item or a heading.
fn follows_marker(before: &[u8]) -> bool {
    let line = before[before.len().saturating_sub(8)..]
        .rsplit(|byte| *byte == b'\n')
        .next()
        .unwrap_or_default();
    match line {
        [b'-' | b'*' | b'+'] => true,
        [digits @ .., b'.' | b')'] => {
            (1..4).contains(&digits.len()) && digits.iter().all(u8::is_ascii_digit)
        }
        _ => (1..=6).contains(&line.len()) && line.iter().all(|byte| *byte == b'#'),
    }
}
