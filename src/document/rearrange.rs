//! Taking many blocks out of a document, and putting documents together from blocks.

use std::collections::BTreeSet;

use super::edit::Unplaceable;
use super::parse::entries::DIVIDER;
use super::reading::FactInContext;
use super::statement::Form;
use super::{Body, COPY_MARK, Document};
use crate::text::lines;

/// A part of a document to be.
#[derive(Clone)]
pub enum Piece<'a> {
    /// A block of an existing document, spelled as it is there.
    Block(&'a Document, usize),
    /// New lines that are no facts.
    Lines(String),
}

/// Joins pieces into a document like `model`, in which each fact reads as it did before. The pieces
/// must include each fact's lead-ins. With one of Hermes's entries among them, all facts become
/// entries if they can, and else that becomes a list item.
pub fn compose(model: &Document, pieces: &[Piece<'_>]) -> Result<Document, Unplaceable> {
    let joined = [false, true].into_iter().find_map(|is_walled| join(model, pieces, is_walled));
    joined.ok_or_else(|| model.unplaceable_at_end())
}

pub(super) fn join(model: &Document, pieces: &[Piece<'_>], is_walled: bool) -> Option<Document> {
    let expected = pieces.iter().filter_map(|piece| match piece {
        Piece::Block(from, at) => from.reading(*at),
        Piece::Lines(_) => None,
    });
    let expected = Vec::from_iter(expected);
    let entries =
        as_entries(pieces, model.ending()).and_then(|source| model.respelled(source, &expected));
    entries
        .filter(Document::has_entries)
        .or_else(|| model.respelled(as_markdown(model, pieces, is_walled), &expected))
}

fn as_entries(pieces: &[Piece<'_>], ending: &str) -> Option<String> {
    pieces.iter().find(|piece| matches!(piece, Piece::Block(from, _) if from.has_entries))?;
    let (mut source, mut count) = (String::new(), 0);
    for piece in pieces {
        let (lines, is_entry) = match piece {
            Piece::Lines(text) => (text.clone(), false),
            Piece::Block(from, at) => match &from.blocks[*at].body {
                Body::Fact(fact) if fact.form != Form::Entry => (fact.wording.paragraph(), true),
                body => (from.lines_of(*at).to_owned(), matches!(body, Body::Fact(_) | Body::Stub)),
            },
        };
        let divider = if is_entry && count > 0 { DIVIDER } else { "" };
        source.extend([divider, &lines].map(|text| lines::with_ending(text, ending)));
        count += usize::from(is_entry);
    }
    // Without a `§`, a single entry would read as Markdown.
    Some(source + &lines::with_ending(if count == 1 { DIVIDER } else { "" }, ending))
}

fn as_markdown(model: &Document, pieces: &[Piece<'_>], is_walled: bool) -> String {
    let (ending, wall) = (model.ending(), model.wall());
    let mut source = String::new();
    let mut previous: Option<&Piece<'_>> = None;
    for piece in pieces {
        if !lines::is_closed(&source) {
            source.push_str(ending);
        }
        source.push_str(match (previous, piece) {
            (None, _) => "",
            (Some(Piece::Block(a, i)), _) if a.blocks[*i].body == Body::FrontMatter => "",
            (Some(Piece::Lines(text)), _) if text.starts_with("---") || text == COPY_MARK => "",
            (Some(Piece::Block(_, _)), Piece::Block(b, _)) if b.has_entries => ending,
            (Some(Piece::Block(a, i)), Piece::Block(b, j)) => {
                let is_introduced = b.blocks[*j].lead_in.is_some();
                let may_interrupt = b.blocks[*j]
                    .statement()
                    .is_none_or(|fact| fact.wording.step.is_none_or(|step| step == 1));
                if (std::ptr::eq(*a, *b) && i + 1 == *j)
                    || (is_introduced
                        && may_interrupt
                        && a.is_lead_in(*i)
                        && !a.blocks[*i].is_item())
                {
                    a.gap_after(*i)
                } else if is_walled && !is_introduced {
                    &wall
                } else if !is_walled && a.blocks[*i].is_item() && b.blocks[*j].is_item() {
                    ""
                } else {
                    ending
                }
            }
            _ if is_walled => &wall,
            _ => ending,
        });
        match piece {
            Piece::Block(from, at) => match from.blocks[*at].statement() {
                Some(fact) if fact.form == Form::Entry => {
                    source.push_str(&(fact.wording.item('-', ending) + ending))
                }
                _ => source.push_str(from.lines_of(*at)),
            },
            Piece::Lines(text) => source.push_str(&lines::with_ending(text, ending)),
        }
        previous = Some(piece);
    }
    source
}

impl Document {
    /// Removes blocks, and no other bytes but those that set them apart. Facts whose lead-in is
    /// removed come under no other: [`Self::departing`] keeps the lead-ins that are still needed.
    pub fn remove(&mut self, gone: &BTreeSet<usize>) -> Result<(), Unplaceable> {
        let gone = &(gone | &self.idle_separators(gone));
        let reading = |at: usize| {
            let depth = self.lead_ins(at).take_while(|lead_in| !gone.contains(lead_in)).count();
            Some(FactInContext { depth, ..self.reading(at)? })
        };
        let kept = (0..self.blocks.len()).filter(|at| !gone.contains(at));
        let expected: Vec<_> = kept.filter_map(reading).collect();
        // The last entry of several paragraphs is one fact only while the file has a `§`.
        let surest =
            if self.has_entries { lines::with_ending(DIVIDER, self.ending()) } else { self.wall() };
        let mut attempts = ["", self.ending(), &surest].into_iter();
        let rest =
            attempts.find_map(|filler| self.respelled(self.without(gone, filler), &expected));
        *self =
            rest.ok_or(Unplaceable { line: gone.first().map_or(1, |at| self.blocks[*at].line) })?;
        Ok(())
    }

    /// Returns the blocks that open the document: its front matter and title.
    pub fn head(&self) -> Vec<usize> {
        self.front_matter().map(|_| 0).into_iter().chain(self.title()).collect()
    }

    /// Returns the separators above removed blocks that would have no fact left to set apart.
    fn idle_separators(&self, gone: &BTreeSet<usize>) -> BTreeSet<usize> {
        let above = gone.iter().filter_map(|at| at.checked_sub(1));
        let is_idle = |at: &usize| {
            let next = (at + 1..self.blocks.len()).find(|at| !gone.contains(at));
            next.is_none_or(|next| {
                matches!(self.blocks[next].body, Body::Section(_) | Body::Rule)
                    || self.is_separator(next)
            })
        };
        above.filter(|at| !gone.contains(at) && self.is_separator(*at)).filter(is_idle).collect()
    }

    fn without(&self, gone: &BTreeSet<usize>, filler: &str) -> String {
        let mut source = String::with_capacity(self.source.len());
        let mut copied = 0;
        let mut gone = gone.iter().copied().peekable();
        while let Some(first) = gone.next() {
            let mut last = first;
            while let Some(next) = gone.next_if_eq(&(last + 1)) {
                last = next;
            }
            let (above, next) = (first.checked_sub(1), self.blocks.get(last + 1));
            let (mut start, mut end) = (self.blocks[first].span.start, self.blocks[last].span.end);
            let goes_on =
                next.is_some_and(|next| next.lead_in.is_some_and(|lead_in| lead_in < first));
            if first != last || !self.blocks[first].is_item() {
                match next {
                    None => start = above.map_or(0, |at| self.blocks[at].span.end),
                    Some(next) if above.is_none_or(|at| !self.gap_after(at).is_empty()) => {
                        end = next.span.start
                    }
                    Some(_) => {}
                }
            }
            source.push_str(&self.source[copied..start]);
            // A separator would end the list that the next fact belongs to.
            source.push_str(if goes_on && !filler.is_empty() { self.ending() } else { filler });
            copied = end;
        }
        source + &self.source[copied..]
    }

    /// Returns what stands between a block and the next.
    fn gap_after(&self, block: usize) -> &str {
        let end = self.blocks.get(block + 1).map_or(self.source.len(), |next| next.span.start);
        &self.source[self.blocks[block].span.end..end]
    }

    pub(super) fn unplaceable_at_end(&self) -> Unplaceable {
        Unplaceable { line: self.blocks.last().map_or(1, |block| block.line) }
    }
}
