//! Walks a text line by line, keeping track of the labels that each line stands under.

use std::ops::Range;

use super::Labels;
use super::claim::{REACH, Sentence};
use super::fold::Folded;
use super::lexer::phrases::subject_of;
use super::lexer::{Form, Token, lex};
use super::lexicon::Role;

/// A line with more tokens than this is a sentence, and labels nothing unless it ends in a colon.
const LONGEST_LABEL: usize = 4;

/// Calls `judge` with each line or table cell of `text`.
pub fn walk(labels: Labels<'_>, text: &str, mut judge: impl FnMut(Sentence<'_>)) {
    let key = labels.key.map(|key| Folded::new(key, &[]).text);
    let key = key.as_deref().map(label_tokens).unwrap_or_default();
    let outer = (labels.headings.iter())
        .map(|heading| subject_of(&label_tokens(&Folded::new(heading, &[]).text)))
        .fold(Role::empty(), narrow);
    let mut outline = Outline::new(outer);
    let mut table = Table::default();
    // Room for an ordinary sentence, so that it need not grow.
    let mut tokens = Vec::with_capacity(64);
    tokens.extend(&key);
    if !tokens.is_empty() {
        tokens.push(Token::COLON);
    }
    let mut lines = lines(text).peekable();
    while let Some(line) = lines.next() {
        if line.is_blank() {
            outline.after_blank = true;
            continue;
        }
        if line.is_fence(text) {
            continue;
        }
        let next = lines.peek().map(|next| &text[next.body.clone()]);
        if table.takes(&text[line.body.clone()], next) {
            table.row(text, &line, outline.subject(), &mut judge);
            tokens.clear();
        } else {
            if line.body.start > 0 && (line.marker != Marker::None || outline.after_blank) {
                tokens.clear();
            }
            outline.enter(&line);
            let first = tokens.len();
            lex(text, line.body.clone(), &mut tokens);
            judge(Sentence::new(text, &tokens, first, outline.subject()));
            outline.leave(&line, &tokens[first..]);
            // A wrapped sentence goes on in the next line.
            let goes_on = line.marker.may_wrap()
                && tokens.last().is_some_and(is_unfinished)
                && !next.is_some_and(is_field);
            tokens.drain(..tokens.len().saturating_sub(if goes_on { REACH } else { 0 }));
        }
        // The key bears on the fact's later lines as a heading does.
        outline.outer = narrow(outer, subject_of(&key));
    }
}

/// Returns the subject that holds under an inner heading.
fn narrow(outer: Role, inner: Role) -> Role {
    // "Door" and "code" are each a common word, and together name a secret.
    let is_pair = inner.intersects(Role::CODE | Role::KEY | Role::PASS)
        && inner.intersects(Role::LOCK | Role::UNLOCK | Role::WIFI);
    if inner.intersects(Role::HARMLESS) {
        inner
    } else if is_pair || inner.intersects(Role::CUE - Role::WEAK_CUE) {
        (outer - Role::HARMLESS) | inner
    } else {
        outer | inner
    }
}

fn label_tokens(label: &str) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    lex(label, 0..label.len(), &mut tokens);
    tokens.retain(|token| !token.is(Role::COLON | Role::STOP | Role::QUOTE));
    tokens.drain(..tokens.len().saturating_sub(REACH));
    tokens
}

fn is_unfinished(token: &Token) -> bool {
    token.form != Form::Punctuation && token.is(Role::GRAMMAR | Role::CUE)
}

/// Whether a line begins with a label of its own: `type: note`, `LEVEL=info`.
fn is_field(line: &str) -> bool {
    let is_name = |c: char| c.is_alphabetic() || c == '_';
    line.starts_with(is_name)
        && !line.starts_with("value")
        && line.trim_start_matches(is_name).starts_with([':', '='])
}

#[derive(Clone, Copy, PartialEq)]
enum Marker {
    None,
    Item,
    Heading(usize),
}

impl Marker {
    fn may_wrap(self) -> bool {
        !matches!(self, Self::Heading(_))
    }
}

struct SourceLine {
    indent: usize,
    marker: Marker,
    /// The line without its indentation, marker and trailing space.
    body: Range<usize>,
}

impl SourceLine {
    fn is_blank(&self) -> bool {
        self.body.is_empty()
    }

    fn is_fence(&self, text: &str) -> bool {
        let body = &text[self.body.clone()];
        let language = body.trim_start_matches(['`', '~', '=', '-']);
        body.len() - language.len() >= 3
            && language.len() <= 12
            && language.bytes().all(|b| b.is_ascii_lowercase())
    }
}

fn lines(text: &str) -> impl Iterator<Item = SourceLine> {
    let mut next = 0;
    text.split('\n').map(move |line| {
        let start = next;
        next += line.len() + 1;
        let line = line.trim_end();
        let unindented = line.trim_start_matches([' ', '\t', '>']);
        let (marker, body) = match unindented.split_once(' ') {
            Some(("-" | "*" | "+" | "•", body)) => (Marker::Item, body),
            Some((hashes, body)) if hashes.bytes().all(|b| b == b'#') => {
                (Marker::Heading(hashes.len().min(6)), body)
            }
            Some((number, body)) if is_item_number(number) => (Marker::Item, body),
            _ => (Marker::None, unindented),
        };
        SourceLine {
            indent: line.len() - unindented.len(),
            marker,
            body: start + line.len() - body.len()..start + line.len(),
        }
    })
}

fn is_item_number(word: &str) -> bool {
    (word.strip_suffix(['.', ')'])).is_some_and(|n| n.len() <= 2 && n.parse::<u8>().is_ok())
}

/// The headings, lead-ins and parent items above the current line.
struct Outline {
    outer: Role,
    /// By level, what each open heading is about.
    headings: [Role; 6],
    parents: Vec<Parent>,
    after_blank: bool,
}

struct Parent {
    indent: usize,
    is_item: bool,
    has_children: bool,
    /// Includes the subjects of the parents further out.
    subject: Role,
}

impl Outline {
    fn new(outer: Role) -> Self {
        Self { outer, headings: [Role::empty(); 6], parents: Vec::new(), after_blank: false }
    }

    fn subject(&self) -> Role {
        let parent = self.parents.last().map(|parent| parent.subject);
        (self.headings.into_iter().chain(parent)).fold(self.outer, narrow)
    }

    /// Closes whatever `line` no longer stands under.
    fn enter(&mut self, line: &SourceLine) {
        if let Marker::Heading(level) = line.marker {
            self.headings[level - 1..].fill(Role::empty());
            self.parents.clear();
        }
        while let Some(parent) = self.parents.last_mut() {
            let is_new_paragraph = self.after_blank && line.marker == Marker::None;
            let is_sibling = parent.is_item || parent.has_children && is_new_paragraph;
            if line.indent > parent.indent || line.indent == parent.indent && !is_sibling {
                parent.has_children = true;
                break;
            }
            self.parents.pop();
        }
        self.after_blank = false;
    }

    /// Opens `line` as a label for the lines after it, if it is one.
    fn leave(&mut self, line: &SourceLine, tokens: &[Token]) {
        if let Marker::Heading(level) = line.marker {
            self.headings[level - 1] = subject_of(tokens);
            return;
        }
        let is_lead_in = tokens.last().is_some_and(|last| last.text == ":");
        let is_name = |token: &Token| {
            !token.is(Role::IS | Role::STOP) && !matches!(token.form, Form::Number | Form::Mark)
        };
        let is_title = tokens.len() <= LONGEST_LABEL && tokens.iter().all(is_name);
        if !(is_lead_in || is_title) {
            return;
        }
        let subject = subject_of(&tokens[tokens.len().saturating_sub(REACH)..]);
        if !is_lead_in && !subject.intersects(Role::CUE) {
            return;
        }
        let is_item = line.marker == Marker::Item;
        self.parents.pop_if(|parent| parent.indent == line.indent && !is_item);
        let outer = self.parents.last().map(|parent| parent.subject);
        self.parents.push(Parent {
            indent: line.indent,
            is_item,
            has_children: false,
            subject: narrow(outer.unwrap_or_default(), subject),
        });
    }
}

/// The pipe table being read. A cell is judged as "first cell, column header: cell".
#[derive(Default)]
struct Table<'a> {
    header: Vec<Vec<Token<'a>>>,
    at_header: bool,
}

impl<'a> Table<'a> {
    /// Whether `line` is a row, given the line after it.
    fn takes(&mut self, line: &str, next: Option<&str>) -> bool {
        let is_rule = |line: &str| {
            line.bytes().all(|b| b"|-: ".contains(&b)) && line.contains('|') && line.contains('-')
        };
        self.at_header = next.is_some_and(is_rule) && line.contains('|');
        let goes_on = !self.header.is_empty() && line.contains('|');
        if self.at_header || !goes_on {
            self.header.clear();
        }
        self.at_header || goes_on || line.starts_with('|')
    }

    fn row(
        &mut self,
        text: &'a str,
        line: &SourceLine,
        outer: Role,
        judge: &mut impl FnMut(Sentence),
    ) {
        let corner = self.header.first().map(|corner| subject_of(corner));
        let outer = outer | corner.unwrap_or_default() & (Role::LOCK | Role::SETTING);
        let mut row_label: Vec<Token> = Vec::new();
        let mut tokens = Vec::new();
        for (column, cell) in cells(text, line.body.clone()).enumerate() {
            tokens.clear();
            if !self.at_header {
                let header = self.header.get(column).map_or(&[][..], Vec::as_slice);
                let names = |tokens: &[Token]| subject_of(tokens).intersects(Role::CUE);
                // In a table of names and values, the second header says nothing.
                let is_generic = self.header.len() == 2 && names(&row_label) && !names(header);
                tokens.extend(&row_label);
                tokens.extend(header.iter().filter(|_| !is_generic));
                tokens.push(Token::COLON);
            }
            let first = tokens.len();
            lex(text, cell, &mut tokens);
            judge(Sentence::new(text, &tokens, first, outer));
            let label = &tokens[first.max(tokens.len().saturating_sub(REACH / 2))..];
            if self.at_header {
                self.header.push(label.to_vec());
            } else if column == 0 {
                row_label = label.to_vec();
            }
        }
    }
}

fn cells(text: &str, row: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let mut start = row.start + usize::from(text[row.clone()].starts_with('|'));
    let is_border = move |&at: &usize| !text[..at].ends_with('\\');
    let first = start;
    let borders = memchr::memchr_iter(b'|', &text.as_bytes()[start..row.end])
        .map(move |at| first + at)
        .filter(is_border);
    let last = (!text[row.clone()].ends_with('|') || text[row.clone()].ends_with("\\|"))
        .then_some(row.end);
    borders.chain(last).map(move |end| {
        let cell = start..end;
        start = end + 1;
        cell
    })
}
