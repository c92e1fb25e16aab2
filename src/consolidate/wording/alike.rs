//! Finding the texts that share most of their words with another, without comparing it with all.
//!
//! A text that has over two thirds of another's words has a word of any third of them. So only the
//! rarest third is looked up.

use std::collections::BTreeSet;

use foldhash::HashMap;

use super::{ContentWords, Word};

/// The numbers of the texts that are filed under each term.
type Postings = HashMap<String, Vec<usize>>;

#[derive(Default)]
pub(in crate::consolidate) struct Texts {
    all: Vec<ContentWords>,
    by_any_word: Postings,
    by_rare_word: Postings,
}

impl Texts {
    pub fn push(&mut self, text: ContentWords) {
        let number = self.all.len();
        for word in self.rarest_third(&text) {
            self.by_rare_word.entry(word.term.clone()).or_default().push(number);
        }
        for word in text.words() {
            self.by_any_word.entry(word.term.clone()).or_default().push(number);
        }
        self.all.push(text);
    }

    /// Returns, among a few others, each text that has over two thirds of the words of `text`, or
    /// of whose words it has that share.
    pub fn near(&self, text: &ContentWords) -> impl Iterator<Item = &ContentWords> {
        let rare = self.rarest_third(text);
        let holding = rare.iter().filter_map(|word| self.by_any_word.get(&word.term));
        let held = text.words().filter_map(|word| self.by_rare_word.get(&word.term));
        let numbers: BTreeSet<usize> = match rare.is_empty() {
            true => (0..self.all.len()).collect(),
            false => holding.chain(held).flatten().copied().collect(),
        };
        numbers.into_iter().map(|number| &self.all[number])
    }

    fn rarest_third<'t>(&self, text: &'t ContentWords) -> Vec<&'t Word> {
        let mut words: Vec<&Word> = text.words().collect();
        words.sort_by_cached_key(|word| self.by_any_word.get(&word.term).map_or(0, Vec::len));
        let mut missing = text.words().map(Word::weight).sum::<f32>() / 3.0;
        words.retain(|word| {
            let is_needed = missing > 0.0;
            missing -= word.weight();
            is_needed
        });
        words
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::terms::Analyzer;

    #[test]
    fn no_text_that_shares_most_of_its_words_is_missed() {
        let words = ["invoice", "Dana", "5", "not", "printer", "Friday", "use", "depot", "the"];
        let (mut random, mut analyzer) = (fastrand::Rng::with_seed(1), Analyzer::default());
        let mut texts = Texts::default();
        for _ in 0..300 {
            let length = random.usize(1..8);
            let text = Vec::from_iter((0..length).map(|_| words[random.usize(..words.len())]));
            let new = ContentWords::of(&mut analyzer, &text.join(" "));
            let is_alike = |old: &&ContentWords| {
                new.share_in(old, |_| true) >= 0.7
                    || (old.words().next().is_some() && old.share_in(&new, |_| true) >= 0.7)
            };
            let found = texts.near(&new).filter(is_alike).count();
            assert_eq!(found, texts.all.iter().filter(is_alike).count(), "{text:?}");
            texts.push(new);
        }
    }
}
