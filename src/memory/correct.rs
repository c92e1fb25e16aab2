//! Correcting a fact to the letter.
//!
//! A write that repeats a fact confirms it, and what a write leaves out is inherited. That suits an
//! agent. A person who sees the whole fact in a form means the capital that they changed and the
//! date that they deleted.

use super::{Draft, Fact, Memory, fact};
use crate::document::Wording;
use crate::error::{Outcome, Result};

impl Memory {
    /// Replaces the live fact `id` in place, with exactly the draft's text, key, `until` and source.
    pub(crate) fn correct(&self, id: &str, draft: &Draft) -> Result<Outcome<Fact>> {
        let draft = Draft { replace: Some(id.to_owned()), ..draft.clone() };
        let draft = self.checked(&draft).map_err(|error| self.without_secrets(error))?;
        let changed = self.change("write", |transaction| {
            let (_, written) = transaction.write_all(std::slice::from_ref(&draft))?.remove(0);
            let page = transaction.page(&written.path)?;
            let document = page.document();
            let found =
                document.facts().find(|(at, _)| document.blocks()[*at].line == written.line);
            let mut corrected = written;
            if let Some((block, statement)) = found {
                let mut stamp = statement.wording.stamp.clone();
                (stamp.until, stamp.source) = (draft.until, draft.source.clone());
                let exact = Wording {
                    key: draft.key.clone(),
                    text: draft.text.clone(),
                    stamp,
                    done: statement.wording.done,
                };
                if exact != statement.wording {
                    let block = page.edit(|document| document.reword(block, &exact))?;
                    corrected = transaction.facts_at(&corrected.path, &[block].into())?.remove(0);
                    transaction.mark_fresh(fact::identity_of(&corrected));
                }
            }
            transaction.is_always_recorded = true;
            transaction.reason = format!("corrected a fact in {}", corrected.topic);
            Ok(corrected)
        })?;
        let live = changed.live;
        Ok(changed.outcome.map(|fact| live.find_again(&fact).unwrap_or(fact)))
    }
}
