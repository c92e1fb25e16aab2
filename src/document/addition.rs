//! A fact on its way into a document, with all that it depends on.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::Document;
use super::gist::Gist;
use super::statement::{Form, Wording};

/// A fact to add.
#[derive(Debug, Clone)]
pub struct Addition {
    pub section: Option<String>,
    pub wording: Wording,
    /// The kind of block that it should be. One that would not read back as such becomes an item.
    pub form: Form,
    /// What introduces it. That is written above it, unless it is there already.
    pub lead_in: Option<Rc<Addition>>,
    /// Its lines in the file that it comes from, if they are to stay as they are.
    pub lines: Option<String>,
}

/// How an addition will be written.
pub(super) struct Spelling {
    /// With none, it becomes an item of the list that it joins.
    pub lines: Option<String>,
    pub form: Form,
}

impl Addition {
    /// Returns a list item.
    pub fn item(wording: Wording) -> Self {
        Self { section: None, wording, form: Form::Item(2), lead_in: None, lines: None }
    }

    /// Returns its lead-ins, innermost first.
    pub fn lead_ins(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(self.lead_in.as_deref(), |lead_in| lead_in.lead_in.as_deref())
    }

    pub fn gist(&self) -> Gist {
        let Wording { key, text, .. } = &self.wording;
        Gist::new(self.section.as_deref(), self.lead_in_hash(), key.as_deref(), text)
    }

    pub(super) fn lead_in_hash(&self) -> u64 {
        Gist::hash_lead_ins(self.lead_ins().map(|lead_in| &lead_in.wording))
    }

    /// Returns the [`Self::lead_in_hash`] of the facts that it introduces.
    pub(super) fn hash_as_lead_in(&self) -> u64 {
        Gist::hash_lead_ins([self].into_iter().chain(self.lead_ins()).map(|own| &own.wording))
    }

    /// Tells whether a file can hold it so that it reads back as it is.
    pub fn can_be_spelled(&self) -> bool {
        self.render().lines.is_some() || self.read_back(&self.wording.item('-', "\n")).is_some()
    }

    pub(super) fn render(&self) -> Spelling {
        let Wording { text, stamp, asides, .. } = &self.wording;
        let afresh = || {
            let text = [std::slice::from_ref(text), asides].concat().join(" ");
            match self.form {
                Form::Item(_) | Form::Entry => None,
                Form::Paragraph => Some(self.wording.paragraph()),
                Form::Figure | Form::Code if stamp.is_empty() => Some(text),
                Form::Figure | Form::Code => Some(format!("{text}\n{stamp}")),
            }
        };
        let tried =
            |lines: String| Some(Spelling { form: self.read_back(&lines)?, lines: Some(lines) });
        let original = self.lines.clone().filter(|_| self.form != Form::Entry);
        let spelling = original.and_then(tried).or_else(|| afresh().and_then(tried));
        spelling.unwrap_or(Spelling { lines: None, form: Form::Item(2) })
    }

    /// Returns the form that some lines have, if they read as this fact.
    fn read_back(&self, lines: &str) -> Option<Form> {
        // A block that never closes would swallow the fact after it.
        let trial = Document::parse(format!("# Trial\n\n{lines}\n\nNext\n"));
        let fact = trial.blocks.get(1)?.statement()?;
        (trial.blocks.len() == 3 && fact.wording == self.wording).then_some(fact.form)
    }
}

impl Document {
    /// Returns some facts, by block, as additions to another document. `adjust` may change each of
    /// them, and each of their lead-ins.
    pub fn additions(
        &self,
        blocks: impl IntoIterator<Item = usize> + Clone,
        mut adjust: impl FnMut(usize, &mut Addition),
    ) -> BTreeMap<usize, Addition> {
        let mut all: BTreeMap<usize, Rc<Addition>> = BTreeMap::new();
        for at in self.with_context(blocks.clone()) {
            let Some(fact) = self.blocks[at].statement() else { continue };
            let mut addition = Addition {
                section: self.section_of(at).map(str::to_owned),
                form: fact.form,
                lead_in: self.blocks[at].lead_in.and_then(|lead_in| all.get(&lead_in).cloned()),
                ..Addition::item(fact.wording.clone())
            };
            adjust(at, &mut addition);
            all.insert(at, Rc::new(addition));
        }
        blocks
            .into_iter()
            .filter_map(|at| Some((at, Rc::unwrap_or_clone(all.remove(&at)?))))
            .collect()
    }
}
