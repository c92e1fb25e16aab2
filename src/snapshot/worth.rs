//! How much a fact is worth keeping loaded. The caps and a recall with no query follow this order.

use super::file_facts::FileFacts;
use crate::search::Traits;

/// From least to most.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Worth {
    /// It is in a journal or a daily note, or opens with a date.
    Journal,
    /// It tells what happened once, or what was going on.
    Event,
    Ordinary,
    /// Someone gave it a key, typed it or kept confirming it, or it is a rule.
    Curated,
}

impl Worth {
    pub fn is_passing(self) -> bool {
        self <= Self::Event
    }
}

impl FileFacts {
    pub fn worth(&self, position: usize) -> Worth {
        let (row, traits) = (self.row(position), self.term_table().traits(position));
        let (is_passing, is_rule) = (traits.is_passing(), traits.contains(Traits::RULE));
        // A label in a daily note, such as `**Status**`, is no key that an agent chose.
        let is_keyed = row.key.is_some() && (row.is_stamped || !row.is_in_journal);
        if is_keyed || row.is_confirmed && !is_passing {
            Worth::Curated
        } else if row.is_in_journal {
            Worth::Journal
        } else if is_passing && row.is_stamped {
            Worth::Event
        } else if is_passing || row.is_stamped && !is_rule {
            Worth::Ordinary
        } else {
            Worth::Curated
        }
    }
}
