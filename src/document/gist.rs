//! The one definition of "the same fact", for write, consolidate, restore, import and sync.

use unicode_normalization::UnicodeNormalization;

use super::Document;
use super::lead_in::last_words;
use super::statement::Wording;
use crate::text::names;

/// What a fact says and what it stands under, as hashes. Two facts of a topic are the same if these
/// are equal. Its stamp, task box and number are its state, and no part of this.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Gist {
    section: u64,
    lead_in: u64,
    key: Option<u64>,
    text: u64,
}

impl Gist {
    /// `lead_in` is from [`Self::hash_lead_ins`].
    pub fn new(section: Option<&str>, lead_in: u64, key: Option<&str>, text: &str) -> Self {
        let of_name = |name: &str| names::hash_parts([names::fold(name).as_str()]);
        let text = names::hash_parts([essence(text).as_str()]);
        Self { section: section.map_or(0, of_name), lead_in, key: key.map(of_name), text }
    }

    /// Hashes the lead-ins of a fact, which are given innermost first. With none, it is zero.
    pub fn hash_lead_ins<'a>(lead_ins: impl Iterator<Item = &'a Wording>) -> u64 {
        lead_ins.fold(0, |inner, Wording { key, text, .. }| {
            Self::new(None, inner, key.as_deref(), last_words(text)).number()
        })
    }

    /// Returns what it shares with any fact that has its key in the same place, if it has a key.
    pub fn of_key(self) -> Option<Self> {
        self.key.map(|_| Self { text: 0, ..self })
    }

    /// Returns what it shares with the same fact in any section.
    pub fn anywhere(self) -> Self {
        Self { section: 0, ..self }
    }

    /// Returns what it shares with the same words under any lead-in.
    pub fn under_any_lead_in(self) -> Self {
        Self { lead_in: 0, ..self }
    }

    /// Returns one hash of the whole.
    pub fn number(self) -> u64 {
        let parts = [self.section, self.lead_in, self.key.unwrap_or(0), self.text];
        xxhash_rust::xxh3::xxh3_64(parts.map(u64::to_le_bytes).as_flattened())
    }
}

/// Drops what makes no difference: spacing, a final full stop and the case of the first letter.
/// In code and in nested lines, all of that does.
fn essence(text: &str) -> String {
    let is_laid_out = text.contains('\n')
        && ["```", "~~~", "\n  ", "\n\t"].iter().any(|sign| text.contains(sign));
    if is_laid_out {
        return text.nfc().collect();
    }
    let text = text.strip_suffix(['.', '。']).unwrap_or(text);
    // A write compares its fact with all others of the file, and nearly all are plainly spaced.
    let is_plain =
        text.bytes().fold(true, |is_plain, byte| is_plain & (b' '..=b'~').contains(&byte))
            && !text.contains("  ");
    let mut text = match is_plain {
        true => text.trim().to_owned(),
        false => text.split_whitespace().collect::<Vec<_>>().join(" "),
    };
    if let Some(initial) = text.chars().next() {
        text.replace_range(..initial.len_utf8(), &initial.to_lowercase().to_string());
    }
    if text.is_ascii() { text } else { text.nfc().collect() }
}

impl Wording {
    /// Returns the gist of these words alone, which decides between two facts in the same place.
    pub fn gist(&self) -> Gist {
        Gist::new(None, 0, self.key.as_deref(), &self.text)
    }
}

impl Document {
    /// Returns the gist of a block, if it is a fact.
    pub fn gist(&self, block: usize) -> Option<Gist> {
        let Wording { key, text, .. } = &self.blocks[block].statement()?.wording;
        Some(Gist::new(self.section_of(block), self.lead_in_hash(block), key.as_deref(), text))
    }

    /// Returns each fact's block and gist.
    pub fn gists(&self) -> impl Iterator<Item = (usize, Gist)> {
        (0..self.blocks.len()).filter_map(|at| Some((at, self.gist(at)?)))
    }

    /// Returns [`Gist::hash_lead_ins`] for a fact.
    pub fn lead_in_hash(&self, block: usize) -> u64 {
        Gist::hash_lead_ins(self.wordings_up_from(block).skip(1))
    }
}
