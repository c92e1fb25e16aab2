//! The lines that introduce what follows them.
//!
//! `drop the cache` means one thing under `Always do:` and the opposite under `Never do:`. A lead-in
//! is told mainly by its punctuation and place, so that the rules hold in any language.
//! They look only upwards, so that parsing can resume at any block.

use std::collections::BTreeSet;
use std::ops::Range;

use super::reading::SEPARATOR;
use super::statement::{Form, Statement, Wording};
use super::{Block, Body, Document};

/// Each fact carries its lead-in, so of a longer one only the end is given.
const LONGEST_LEAD_IN: usize = 300;
/// A longer line with no full stop is more likely a note than a caption.
const LONGEST_CAPTION: usize = 60;

const COLONS: [char; 7] = [':', '：', '﹕', '︓', '፦', '៖', '՝'];
const FULL_STOPS: [char; 10] = ['.', '!', '。', '．', '！', '।', '۔', '։', '።', '။'];

/// Words with which a sentence points at what follows it. Some are only the starts of words.
const POINTERS: [&str; 14] = [
    "these ",
    "following",
    "as follows",
    "below",
    "folgend",
    "suivant",
    "ci-dessous",
    "siguiente",
    "seguinte",
    "следующ",
    "以下",
    "如下",
    "下列",
    "다음",
];
/// A line no longer than this, such as `or`, joins two code blocks.
const LONGEST_CONJUNCTION: usize = 4;

/// How a label is marked. One of another style right below it is nested in it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Style {
    Colon,
    Bold,
    BoldColon,
}

impl Wording {
    /// Tells whether these words, as a paragraph, only announce something: they end in a colon, or
    /// are a bold line and no sentence.
    pub fn is_label(&self) -> bool {
        self.style().is_some()
    }

    fn style(&self) -> Option<Style> {
        if self.text.is_empty() {
            return Some(Style::BoldColon);
        }
        let closing = closing_marks(&self.text);
        // A colon inside code or a smiley announces nothing.
        let has_colon = closing
            .rsplit_once(COLONS)
            .is_some_and(|(_, rest)| !rest.contains(['`', ')', '(', '"']));
        match (self.key.is_none() && is_bold(&self.text), has_colon) {
            (true, true) => Some(Style::BoldColon),
            (false, true) => Some(Style::Colon),
            (true, false) => (!ends_a_sentence(&self.text)).then_some(Style::Bold),
            (false, false) => None,
        }
    }

    /// Tells whether the last sentence speaks of something that follows.
    fn points_ahead(&self) -> bool {
        let end = last_words(&self.text).trim_end_matches(|c: char| !c.is_alphanumeric());
        let sentence = end.rsplit(['。', '\n']).next().and_then(|end| end.rsplit(". ").next());
        let sentence = sentence.unwrap_or_default().to_lowercase() + " ";
        POINTERS.iter().any(|word| sentence.contains(word))
    }

    pub(super) fn is_conjunction(&self) -> bool {
        self.is_caption()
            && !self.is_label()
            && self.text.chars().nth(LONGEST_CONJUNCTION).is_none()
    }

    /// Tells whether these words are a short line that is left open, as `Things to avoid` is.
    fn is_caption(&self) -> bool {
        self.key.is_none()
            && self.text.chars().nth(LONGEST_CAPTION).is_none()
            && !self.text.contains(COLONS)
            && !self.text.contains('\n')
            && !self.text.starts_with(['#', '!', '[', '@', '<'])
            && !ends_a_sentence(&self.text)
    }
}

/// Returns what follows the last letter or digit.
fn closing_marks(text: &str) -> &str {
    &text[text.trim_end_matches(|c: char| !c.is_alphanumeric()).len()..]
}

fn ends_a_sentence(text: &str) -> bool {
    let closing = closing_marks(text);
    closing.contains(FULL_STOPS) && !closing.contains("...")
}

/// Tells whether the last line is bold throughout, emoji and punctuation around it aside.
fn is_bold(text: &str) -> bool {
    let line = text.rsplit('\n').next().unwrap_or_default();
    let line = line.trim_matches(|c: char| !c.is_alphanumeric() && !matches!(c, '*' | '_' | '`'));
    ["**", "__"].into_iter().any(|mark| {
        let inside = line.strip_prefix(mark).and_then(|rest| rest.strip_suffix(mark));
        inside.is_some_and(|inside| !inside.trim_matches('*').contains(mark))
    })
}

/// Returns as much of the end of a lead-in as goes with its facts.
pub fn last_words(text: &str) -> &str {
    &text[text.char_indices().nth_back(LONGEST_LEAD_IN - 1).map_or(0, |(at, _)| at)..]
}

impl Document {
    /// Returns the lead-in of a fact that is about to become the last block.
    pub(super) fn find_lead_in(&self, fact: &Statement, span: &Range<usize>) -> Option<usize> {
        let at = (0..self.blocks.len()).rfind(|at| !self.is_within_list(*at))?;
        let (block, above) = (&self.blocks[at], self.blocks[at].statement()?);
        let is_next = at + 1 == self.blocks.len();
        // Markdown needs a blank line before a list that starts at another number than one.
        let is_attached = is_next
            && (block.span.end == span.start || fact.wording.step.is_some_and(|step| step != 1));
        let introduces = match (above.form, fact.form) {
            (Form::Entry, _) | (_, Form::Entry) => false,
            (Form::Code, Form::Paragraph) if fact.wording.is_conjunction() => {
                return block.lead_in.filter(|at| self.style_of(*at).is_some());
            }
            (_, Form::Paragraph) => return self.lead_in_of_paragraph(at, &fact.wording),
            (Form::Item(_), Form::Item(_)) => return block.lead_in,
            (Form::Code | Form::Figure, Form::Item(_)) => {
                // The list goes on after a block that belongs to one of its items.
                let owner = &self.blocks[block.lead_in?];
                return owner.lead_in.filter(|_| owner.is_item());
            }
            // Indented code could not be moved up to an item without becoming a part of it.
            (Form::Code, Form::Code) if fact.wording.text.starts_with(['`', '~']) => {
                return block.lead_in;
            }
            (Form::Code | Form::Figure, _) => false,
            (Form::Item(_), form) => {
                let is_command = form == Form::Code && above.wording.step.is_some();
                is_attached || is_command || closing_marks(&above.wording.text).contains(COLONS)
            }
            (Form::Paragraph, form) => {
                above.wording.is_label()
                    || is_attached
                    || (is_next
                        && (form == Form::Code
                            || above.wording.is_caption()
                            || above.wording.points_ahead()))
            }
        };
        introduces.then_some(at)
    }

    /// Only a label introduces a paragraph. Labels nest one deep, as `Never:` does under a bold line.
    fn lead_in_of_paragraph(&self, above: usize, wording: &Wording) -> Option<usize> {
        let Some(style) = wording.style() else {
            return self.style_of(above).map(|_| above);
        };
        if self.style_of(above).is_some_and(|outer| outer != style) {
            return self.blocks[above].lead_in.is_none().then_some(above);
        }
        let mut open = self.lead_ins(above);
        self.blocks[open.find(|at| self.style_of(*at) == Some(style))?].lead_in
    }

    fn style_of(&self, block: usize) -> Option<Style> {
        let fact = self.blocks[block].statement().filter(|fact| fact.form == Form::Paragraph)?;
        fact.wording.style()
    }

    /// Tells whether a block is no fact and yet ends no list: a comment, an empty item, a link line.
    pub(super) fn is_within_list(&self, block: usize) -> bool {
        match self.blocks[block].body {
            Body::Link(_) | Body::Fold => true,
            Body::Layout => !self.is_separator(block),
            _ => false,
        }
    }

    /// Tells whether a block is a [`SEPARATOR`].
    pub fn is_separator(&self, block: usize) -> bool {
        self.lines_of(block).trim() == SEPARATOR
    }

    /// Returns the lead-ins that a block depends on, innermost first.
    pub fn lead_ins(&self, block: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.blocks[block].lead_in, |at| self.blocks[*at].lead_in)
    }

    /// Returns the facts that depend on a block, in order.
    pub fn introduced_by(&self, block: usize) -> impl Iterator<Item = usize> {
        let below = (block + 1..self.blocks.len()).filter(|at| !self.is_within_list(*at));
        below.take_while(move |at| self.lead_ins(*at).any(|lead_in| lead_in == block))
    }

    /// Tells whether any fact depends on a block.
    pub fn is_lead_in(&self, block: usize) -> bool {
        self.introduced_by(block).next().is_some()
    }

    /// Tells whether a block is a lead-in that says nothing without its facts.
    pub fn is_label(&self, block: usize) -> bool {
        self.is_lead_in(block) && self.style_of(block).is_some()
    }

    /// Tells whether the place of a fact is part of what it says, so that a repeat of it is no
    /// duplicate: it is a step, a lead-in, or a block that one introduces.
    pub fn is_in_sequence(&self, block: usize) -> bool {
        let own @ Block { lead_in, .. } = &self.blocks[block];
        own.statement().is_some_and(|fact| fact.wording.step.is_some())
            || (lead_in.is_some() && !own.is_item())
            || self.style_of(block).is_some()
            || self.is_lead_in(block)
    }

    /// Returns, for each fact, the block at which its list starts: its outermost lead-in, the first
    /// step of its numbered list, or else itself.
    pub fn lists(&self) -> Vec<usize> {
        let (mut start, mut last_step) = (0, None::<(Option<usize>, u32)>);
        let list = |(at, fact): (usize, &Statement)| {
            if self.blocks[at].lead_in.is_none() {
                let step = fact.wording.step.map(|step| (self.blocks[at].under, step));
                let goes_on =
                    step.zip(last_step).is_some_and(|(own, last)| own.0 == last.0 && own >= last);
                (start, last_step) = (if goes_on { start } else { at }, step);
            }
            start
        };
        self.facts().map(list).collect()
    }

    /// Adds to `blocks` all that they depend on: their lead-ins and the headings above them.
    pub fn with_context(&self, blocks: impl IntoIterator<Item = usize>) -> BTreeSet<usize> {
        let context = |at: usize| self.headings_above(at).chain(self.lead_ins(at)).chain([at]);
        blocks.into_iter().flat_map(context).collect()
    }

    /// Adds to `blocks` the facts that they introduce.
    pub fn with_introduced(&self, blocks: impl IntoIterator<Item = usize>) -> BTreeSet<usize> {
        blocks.into_iter().flat_map(|at| self.introduced_by(at).chain([at])).collect()
    }

    /// Returns the blocks to take out of the document if these leave it. A lead-in stays while any
    /// of its facts does, and a label goes with the last of them.
    pub fn departing(&self, mut blocks: BTreeSet<usize>) -> BTreeSet<usize> {
        let above = blocks.iter().flat_map(|at| self.lead_ins(*at).chain([*at]));
        for at in above.collect::<BTreeSet<usize>>().into_iter().rev() {
            if !self.introduced_by(at).all(|fact| blocks.contains(&fact)) {
                blocks.remove(&at);
            } else if self.is_label(at) {
                blocks.insert(at);
            }
        }
        blocks
    }

    /// Tells whether a fact or one of its lead-ins is pinned.
    pub fn is_pinned(&self, block: usize) -> bool {
        self.wordings_up_from(block).any(|wording| wording.stamp.pinned)
    }

    /// Returns the last day on which a fact holds, which it takes from a lead-in if it has none.
    pub fn last_day(&self, block: usize) -> Option<chrono::NaiveDate> {
        self.wordings_up_from(block).find_map(|wording| wording.stamp.until)
    }

    /// Returns the wording of a fact and then those of its lead-ins.
    pub(super) fn wordings_up_from(&self, block: usize) -> impl Iterator<Item = &Wording> {
        let blocks = [block].into_iter().chain(self.lead_ins(block));
        blocks.filter_map(|at| Some(&self.blocks[at].statement()?.wording))
    }
}
