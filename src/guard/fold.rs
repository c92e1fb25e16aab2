//! Undoes the typography that could hide a value, and remembers the way back.

use std::ops::Range;

use unicode_normalization::char::decompose_compatible;

/// Stands for a value that is already redacted or found.
pub const MARK: char = '\u{FFFC}';

/// Text with plain digits, spaces, dashes and quotes, and no invisible characters or double marks.
pub struct Folded {
    pub text: String,
    /// In order, the places where the two texts differ.
    edits: Vec<Edit>,
}

struct Edit {
    folded: Range<usize>,
    original: Range<usize>,
}

impl Folded {
    /// Folds `original`, putting a [`MARK`] for each of the sorted `hidden` spans.
    pub fn new(original: &str, hidden: &[Range<usize>]) -> Self {
        let mut folded = Self { text: String::with_capacity(original.len()), edits: Vec::new() };
        let mut done = 0;
        for span in hidden {
            if span.start >= done {
                folded.append(&original[..span.start], done);
                folded.replace(span.clone(), Some(MARK));
                done = span.end;
            }
        }
        folded.append(original, done);
        folded
    }

    /// Returns the span of the original that a non-empty span of the folded text came from.
    pub fn original(&self, span: &Range<usize>) -> Range<usize> {
        // Characters that were dropped at either edge stay outside the span.
        let shift = |offset: usize, edits_before: usize| match self.edits[..edits_before].last() {
            Some(edit) => edit.original.end + (offset - edit.folded.end),
            None => offset,
        };
        let before_start = self.edits.partition_point(|e| e.folded.end <= span.start);
        let before_end = self.edits.partition_point(|e| e.folded.start < span.end);
        shift(span.start, before_start)..shift(span.end, before_end)
    }

    fn append(&mut self, original: &str, mut at: usize) {
        let bytes = original.as_bytes();
        loop {
            let plain = plain_length(&bytes[at..]);
            self.text.push_str(&original[at..at + plain]);
            at += plain;
            let Some(c) = original[at..].chars().next() else {
                return;
            };
            let length = match c {
                '*' | '~' => bytes[at..].iter().take_while(|&&b| b == bytes[at]).count(),
                _ => c.len_utf8(),
            };
            let replacement = match c {
                // Longer runs of stars mask a value.
                '*' | '~' if length == 2 => None,
                '\\' if matches!(bytes.get(at + 1), Some(b'_' | b'"' | b'#' | b'-')) => None,
                _ => plain_form(c),
            };
            if replacement == Some(c) {
                self.text.push_str(&original[at..at + length]);
            } else {
                self.replace(at..at + length, replacement);
            }
            at += length;
        }
    }

    fn replace(&mut self, original: Range<usize>, replacement: Option<char>) {
        let start = self.text.len();
        self.text.extend(replacement);
        let folded = start..self.text.len();
        self.edits.push(Edit { folded, original });
    }
}

/// Returns how many of the first bytes need no folding.
fn plain_length(bytes: &[u8]) -> usize {
    let is_plain = |&b: &u8| b.is_ascii() & (b != b'*') & (b != b'~') & (b != b'\\');
    // Without an early exit, a block is tested in a few vector instructions.
    let is_all_plain = |block: &&[u8; 16]| block.iter().fold(true, |all, b| all & is_plain(b));
    let whole = 16 * bytes.as_chunks().0.iter().take_while(is_all_plain).count();
    whole + bytes[whole..].iter().take_while(|b| is_plain(b)).count()
}

/// Returns the ordinary character that `c` looks like, or nothing if it is invisible.
fn plain_form(c: char) -> Option<char> {
    let digit_from = |zero: char| char::from_digit(c as u32 - zero as u32, 10);
    match c {
        '\u{AD}'
        | '\u{300}'..='\u{36F}'
        | '\u{5B0}'..='\u{5BD}'
        | '\u{61C}'
        | '\u{640}'
        | '\u{64B}'..='\u{652}'
        | '\u{180E}'
        | '\u{200B}'..='\u{200F}'
        | '\u{202A}'..='\u{202E}'
        | '\u{2060}'..='\u{206F}'
        | '\u{20E3}'
        | '\u{FE00}'..='\u{FE0F}'
        | '\u{FEFF}'
        | '\u{E0000}'..='\u{E01EF}' => None,
        '\u{A0}' | '\u{2000}'..='\u{200A}' | '\u{202F}' | '\u{205F}' | '\u{3000}' => Some(' '),
        '\u{2010}'..='\u{2013}' | '\u{2212}' | '\u{5BE}' => Some('-'),
        '،' => Some(','),
        '‘' | '’' => Some('\''),
        '“' | '”' | '„' | '«' | '»' | '「' | '」' | '『' | '』' => Some('"'),
        '٠'..='٩' => digit_from('٠'),
        '۰'..='۹' => digit_from('۰'),
        '०'..='९' => digit_from('०'),
        '๐'..='๙' => digit_from('๐'),
        // Chinese and Japanese put no space after these, so they must stay distinct from ASCII.
        '，' | '；' | '（' | '）' => Some(c),
        '\u{2460}'..='\u{24EA}' | '\u{FF01}'..='\u{FF9D}' | '\u{1D400}'..='\u{1D7FF}' => {
            let (mut last, mut count) = (c, 0);
            decompose_compatible(c, |part| (last, count) = (part, count + 1));
            Some(if count == 1 { last } else { c })
        }
        _ => Some(c),
    }
}
