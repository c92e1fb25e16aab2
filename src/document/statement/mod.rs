//! One fact as it stands in a file: its marker, key, text and stamp.

pub mod escape;

use std::ops::Range;

use self::escape::{escape, unescape};
use super::aside;
use super::stamp::Stamp;
use crate::text::encoding::readable;
use crate::text::{lines, names};

const LONGEST_KEY: usize = 200;

/// What a fact says, apart from where and how it is written.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Wording {
    pub key: Option<String>,
    pub text: String,
    pub stamp: Stamp,
    /// For an item of a task list, whether its box is ticked. The box is a part of the marker.
    pub done: Option<bool>,
    /// For an item of a numbered list, the number that it is written with.
    pub step: Option<u32>,
    /// Obsidian's `%%comments%%` and `^block-ids` in it, which are kept and never served.
    pub asides: Vec<String>,
}

/// The kind of Markdown block that a fact is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// A list item whose further lines are indented by this many columns.
    Item(usize),
    Paragraph,
    /// A quote, table or HTML block: no key, and its stamp goes on the next line.
    Figure,
    /// A code block: as a figure, and a comment inside it is code.
    Code,
    /// All that stands between two `§` in one of Hermes's files.
    Entry,
}

/// A fact in a document. Spans are byte ranges of the document's source.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Statement {
    pub wording: Wording,
    pub form: Form,
    /// Where the key's label, or else the text, starts.
    pub lead: usize,
    /// The text. It holds the stamp when that ends the first of several lines.
    pub text_span: Range<usize>,
    pub stamp_span: Option<Range<usize>>,
}

impl Wording {
    /// Tells whether the fact has this key, however it is spelled.
    pub fn has_key(&self, key: &str) -> bool {
        self.key.as_deref().is_some_and(|own| names::same(own, key))
    }

    /// Renders the fact as a list item: with its number if it has one, and else with `bullet`.
    pub(super) fn item(&self, bullet: char, ending: &str) -> String {
        let marker = self.step.map_or_else(|| format!("{bullet} "), |step| format!("{step}. "));
        format!(
            "{marker}{}{}{}",
            task_box(self.done),
            self.label(),
            self.body(marker.len(), ending)
        )
    }

    /// Renders the fact as a paragraph, or as one of Hermes's entries.
    pub(super) fn paragraph(&self) -> String {
        match &self.key {
            Some(key) if self.text.is_empty() => format!("**{key}:**{}", self.body(0, "\n")),
            _ => self.label() + &self.body(0, "\n"),
        }
    }

    /// Renders the key's label with the space after it, or nothing.
    pub(super) fn label(&self) -> String {
        self.key.as_ref().map_or_else(String::new, |key| format!("**{key}**: "))
    }

    /// Renders text, asides and stamp, with further lines indented by `indent` and no final line end.
    pub(super) fn body(&self, indent: usize, ending: &str) -> String {
        let (ids, mut closing): (Vec<String>, Vec<String>) =
            self.asides.iter().cloned().partition(|aside| aside.starts_with('^'));
        closing.extend((!self.stamp.is_empty()).then(|| self.stamp.to_string()));
        closing.extend(ids);
        let mut spelled = escape(&self.text);
        if !closing.is_empty() {
            spelled = format!(
                "{spelled}{}{}",
                stamp_gap(&spelled, Form::Item(0), "\n"),
                closing.join(" ")
            );
        }
        let margin = " ".repeat(indent);
        let mut body = String::new();
        for (number, line) in spelled.split('\n').enumerate() {
            if number > 0 {
                body.push_str(ending);
                body.push_str(if line.is_empty() { "" } else { &margin });
            }
            body.push_str(line);
        }
        body
    }
}

/// Returns what goes between a fact's text and a new stamp. After a closing fence or a table row
/// the stamp takes its own line, where it cannot spoil them.
pub(super) fn stamp_gap(text: &str, form: Form, ending: &str) -> String {
    let last_line = lines::start_of(text, text.len());
    let closes_a_block =
        ["```", "~~~", "|"].iter().any(|s| text[last_line..].trim_start().starts_with(s));
    match form {
        Form::Item(indent) if last_line > 0 && closes_a_block => {
            format!("{ending}{}", " ".repeat(indent))
        }
        Form::Entry if last_line > 0 && closes_a_block => ending.to_owned(),
        Form::Item(_) | Form::Paragraph | Form::Entry => " ".to_owned(),
        Form::Figure | Form::Code => ending.to_owned(),
    }
}

/// Renders a task's box with the space after it, or nothing.
pub fn task_box(done: Option<bool>) -> &'static str {
    done.map_or("", |done| if done { "[x] " } else { "[ ] " })
}

/// Reads the box that opens a task, and tells whether it is ticked.
pub(super) fn opening_box(text: &str) -> Option<bool> {
    let (mark, rest) = text.split_at_checked(3)?;
    let is_box = ["[ ]", "[x]", "[X]"].contains(&mark) && rest.starts_with([' ', '\t', '\u{A0}']);
    (is_box && !rest.trim_start().starts_with("<!--")).then_some(mark != "[ ]")
}

/// Reads a leading `**Key**:` or `**Key:**`, returning the key and the length of the label.
pub(super) fn key_label(text: &str) -> Option<(&str, usize)> {
    let (bold, after) = text.strip_prefix("**")?.split_once("**")?;
    let (key, rest) = match bold.strip_suffix([':', '：']) {
        Some(key) if !after.starts_with([':', '：']) => (key, after),
        _ => (bold, after.strip_prefix([':', '：'])?),
    };
    let key = key.trim_end();
    let is_key = !key.is_empty()
        && key.len() <= LONGEST_KEY
        && !key.starts_with(char::is_whitespace)
        && !key.contains(['\n', '\r']);
    is_key.then_some((key, text.len() - rest.len()))
}

impl Statement {
    /// Reads the fact whose content, after any list marker, is `content`. An empty one is none.
    pub(super) fn parse(source: &str, content: Range<usize>, form: Form) -> Option<Self> {
        let content = trimmed(source, content);
        let done = opening_box(&source[content.clone()]).filter(|_| matches!(form, Form::Item(_)));
        let content = trimmed(source, content.start + done.map_or(0, |_| "[ ]".len())..content.end);
        let label = match form {
            Form::Item(_) | Form::Paragraph | Form::Entry => key_label(&source[content.clone()]),
            Form::Figure | Form::Code => None,
        };
        let after_label = content.start + label.map_or(0, |(_, length)| length)..content.end;
        let stamp_span =
            (form != Form::Code).then(|| find_stamp(source, after_label.clone())).flatten();
        let text_end =
            stamp_span.as_ref().filter(|span| span.end == content.end).map(|span| span.start);
        let text_span = trimmed(source, after_label.start..text_end.unwrap_or(content.end));
        let mut statement = Self {
            wording: Wording {
                key: label.map(|(key, _)| readable(key).into_owned()),
                done,
                stamp: stamp_span.clone().map(|span| stamp_at(source, span)).unwrap_or_default(),
                ..Wording::default()
            },
            form,
            lead: content.start,
            text_span,
            stamp_span,
        };
        (statement.wording.text, statement.wording.asides) =
            statement.read_text(|span| source[span].to_owned());
        (statement.wording.key.is_some() || !statement.wording.text.is_empty()).then_some(statement)
    }

    /// Reads the fact again from the source, which `slice` hands out and may redact.
    pub fn reread(&self, slice: impl Fn(Range<usize>) -> String) -> Wording {
        let (text, asides) = self.read_text(&slice);
        let mut wording = Wording { text, asides, ..self.wording.clone() };
        if wording.key.is_some() {
            let label = readable(&slice(self.lead..self.text_span.start)).into_owned();
            wording.key = Some(key_label(&label).map_or(label.trim(), |(key, _)| key).to_owned());
        }
        if let Some(span) = self.stamp_span.clone() {
            // A redaction mark has a space in it, so it would not read back as one value.
            let comment = slice(span);
            let mark = comment
                .find("[redacted: ")
                .and_then(|at| comment[at..].split_inclusive(']').next());
            wording.stamp.source =
                wording.stamp.source.map(|source| mark.map_or(source, str::to_owned));
        }
        wording
    }

    /// Reads the text with its asides left in it.
    pub fn text_with_asides(&self, slice: impl Fn(Range<usize>) -> String) -> String {
        self.unescaped(self.spelled_text(slice))
    }

    fn read_text(&self, slice: impl Fn(Range<usize>) -> String) -> (String, Vec<String>) {
        let is_stamped =
            self.stamp_span.as_ref().is_some_and(|stamp| stamp.start >= self.text_span.end);
        let (text, asides) = match self.form {
            Form::Code => (self.spelled_text(slice), Vec::new()),
            _ => aside::take_out(self.spelled_text(slice), is_stamped),
        };
        (self.unescaped(text), asides)
    }

    fn unescaped(&self, text: String) -> String {
        if matches!(self.form, Form::Figure | Form::Code) { text } else { unescape(text) }
    }

    fn spelled_text(&self, slice: impl Fn(Range<usize>) -> String) -> String {
        let Range { start, end } = self.text_span;
        let spelled = match &self.stamp_span {
            Some(stamp) if stamp.start >= start && stamp.end < end => {
                format!("{}{}", slice(start..stamp.start).trim_end(), slice(stamp.end..end))
                    .trim()
                    .to_owned()
            }
            _ => slice(start..end),
        };
        let indent = if let Form::Item(indent) = self.form { indent } else { 0 };
        let mut text = dedent(spelled, indent);
        if let std::borrow::Cow::Owned(shown) = readable(&text) {
            text = shown;
        }
        text
    }
}

/// Reads the comment at `span`.
pub(super) fn stamp_at(source: &str, span: Range<usize>) -> Stamp {
    Stamp::parse(&readable(&source[span.start + 4..span.end - 3]))
}

/// Finds the comment that ends the fact, or else its first line: a person may have nested more
/// lines under a stamped fact.
fn find_stamp(source: &str, span: Range<usize>) -> Option<Range<usize>> {
    let is_meaningful = |span: &Range<usize>| stamp_at(source, span.clone()).is_meaningful();
    let closing = |span: Range<usize>| {
        let length = aside::before_block_ids(&source[span.clone()]).len();
        trailing_comment(source, span.start..span.start + length)
    };
    let last = closing(span.clone());
    let first_line_end = lines::end_of(source, span.start);
    if first_line_end >= span.end || last.as_ref().is_some_and(is_meaningful) {
        return last;
    }
    closing(span.start..first_line_end).filter(is_meaningful).or(last)
}

/// Finds a one-line comment at the end of `span`.
pub(super) fn trailing_comment(source: &str, span: Range<usize>) -> Option<Range<usize>> {
    let text = source[span.clone()].trim_end();
    let open = text.strip_suffix("-->")?;
    let start = open.rfind("<!--")?;
    let inside = &open[start + 4..];
    let is_comment =
        !open[..start].ends_with('\\') && !inside.contains(['\n', '\r']) && !inside.contains("-->");
    is_comment.then_some(span.start + start..span.start + text.len())
}

pub(super) fn trimmed(source: &str, span: Range<usize>) -> Range<usize> {
    let text = source[span.clone()].trim_end();
    let end = span.start + text.len();
    end - text.trim_start().len()..end
}

fn dedent(text: String, indent: usize) -> String {
    if lines::end_of(&text, 0) == text.len() {
        return text;
    }
    let mut split = lines::split(&text).map(lines::content);
    let mut joined = split.next().unwrap_or_default().to_owned();
    for line in split {
        let spaces = line.bytes().take(indent).take_while(|byte| *byte == b' ').count();
        let tab = usize::from(spaces < indent && line[spaces..].starts_with('\t'));
        joined.push('\n');
        joined.push_str(&line[spaces + tab..]);
    }
    joined
}
