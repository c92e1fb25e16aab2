//! Hermes's files, in which lines of `§` set entries apart. Each entry is one fact, however many
//! paragraphs and lists it has, and the `§` is part of the gap between two blocks.

use std::ops::Range;

use super::Shape;
use crate::document::{Role, STUB_MARK};
use crate::text::encoding::readable;
use crate::text::lines;

pub(crate) const DIVIDER: &str = "§";

fn is_divider(line: &str) -> bool {
    line.len() < 16 && readable(line.trim_end()) == DIVIDER
}

/// A quick test that nearly every other file fails.
pub(crate) fn has_divider(text: &str) -> bool {
    // It ends in this byte, in a file that was saved as Windows-1252 too.
    memchr::memchr(0xA7, text.as_bytes()).is_some() && lines::split(text).any(is_divider)
}

/// Returns the blocks of a file of entries, given those that it has as Markdown, or `None` if it is
/// no such file. Other texts have a `§` on a line too, so it takes two of three further signs:
/// Hermes's name for the file, no blank line around a `§`, and no heading.
pub(crate) fn shapes(
    source: &str,
    role: Role,
    markdown: &[(Shape, Range<usize>)],
) -> Option<Vec<(Shape, Range<usize>)>> {
    let title = markdown
        .first()
        .filter(|(shape, span)| *shape == Shape::Heading(1) && !has_divider(&source[span.clone()]));
    let start = title.map_or(markdown.first()?.1.start, |(_, span)| span.end);
    // What is left of `USER.md` when all other entries are gone.
    let is_last_entry = role == Role::MaybeEntries && matches!(markdown, [(Shape::Paragraph, _)]);
    if role != Role::Entries && !is_last_entry {
        // An archive file has a title after its front matter.
        let own = usize::from(title.is_some_and(|(_, span)| span.start > 0));
        let mut prose = markdown.iter().filter(|(shape, _)| *shape != Shape::Code);
        prose.find(|(_, span)| has_divider(&source[span.clone()]))?;
        let lines: Vec<&str> = lines::split(source.trim_end()).collect();
        let mut around = lines.windows(3).filter(|three| is_divider(three[1]));
        let signs = [
            role != Role::Topic,
            around.all(|three| !three.iter().any(|line| lines::is_blank(line))),
            !markdown[own..].iter().any(|(shape, _)| matches!(shape, Shape::Heading(_))),
        ];
        signs.into_iter().filter(|sign| *sign).nth(1)?;
    }
    let (mut shapes, mut at, mut is_open) = (Vec::from_iter(title.cloned()), start, false);
    for line in lines::split(&source[start..]) {
        let span = at..at + line.len();
        at = span.end;
        match shapes.last_mut() {
            _ if lines::is_blank(line) => {}
            _ if is_divider(line) => is_open = false,
            _ if line.trim_end().ends_with(STUB_MARK) => {
                shapes.push((Shape::Paragraph, span));
                is_open = false;
            }
            Some((_, entry)) if is_open => entry.end = span.end,
            _ => {
                shapes.push((Shape::Entry, span));
                is_open = true;
            }
        }
    }
    Some(shapes)
}
