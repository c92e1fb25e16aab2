//! Correcting a fact to the letter.
//!
//! A write that repeats a fact confirms it, and what a write leaves out is inherited. That suits an
//! agent. A person who sees the whole fact in a form means the capital that they changed and the
//! date that they deleted.

use chrono::NaiveDate;

use super::capped;
use super::write::{self, Draft, writer};
use crate::agent::Agent;
use crate::document::Wording;
use crate::error::{Error, ErrorKind, Outcome, Result};
use crate::snapshot::{Fact, fact};
use crate::text::relative;
use crate::transaction::reference::RefResolver;
use crate::transaction::{self, OperationKind};

/// What a person was shown of the parts of a fact that its id does not cover.
pub(crate) struct ShownParts {
    pub until: Option<NaiveDate>,
    pub source: Option<String>,
}

/// The result of a correction.
pub(crate) struct Corrected {
    pub fact: Fact,
    /// The fact as it was.
    pub old: Fact,
    /// The archive files that a hard cap made.
    pub archived: Vec<String>,
}

/// Replaces the live fact `id` in place, with exactly the draft's text, key, `until` and source.
/// Of the last two, one that is as it was `seen` is left as it now stands.
pub(crate) fn correct(
    agent: &Agent,
    id: &str,
    draft: &Draft,
    seen: &ShownParts,
) -> Result<Outcome<Corrected>> {
    let draft = Draft { replace: Some(id.to_owned()), ..draft.clone() };
    let draft = write::checked(agent, &draft).map_err(|error| agent.without_secrets(error))?;
    let changed = transaction::run(agent, OperationKind::Write, |transaction| {
        let found = capped::find_live(transaction, &mut RefResolver::of([id]), id)?;
        let shown = transaction.facts_at(&found.path, &[found.block].into())?.remove(0);
        let block = &transaction.open(&found.path)?.document().blocks()[found.block];
        // The stored source, unlike the one shown, is not redacted.
        let stored = block.statement().and_then(|fact| fact.wording.stamp.source.clone());
        let mut draft = draft.clone();
        if !is_changed("last day", &seen.until, &draft.until, &shown.until)? {
            draft.until = shown.until;
        }
        // A field of one line drops line breaks.
        let [before, typed, now] = [&seen.source, &draft.source, &shown.source]
            .map(|source| source.as_deref().unwrap_or_default().trim().replace(['\r', '\n'], ""));
        if !is_changed("source", &before, &typed, &now)? {
            draft.source = stored;
        }
        let written = writer::write_all(transaction, std::slice::from_ref(&draft))?.remove(0).fact;
        let open_file = transaction.open(&written.path)?;
        let document = open_file.document();
        let found = document.facts().find(|(at, _)| document.blocks()[*at].line == written.line);
        let mut corrected = written;
        if let Some((block, statement)) = found {
            let mut stamp = statement.wording.stamp.clone();
            (stamp.until, stamp.source) = (draft.until, draft.source.clone());
            // With a new date, "next Tuesday" would mean another day.
            if keeps_relative_date(&shown.text, &draft.text) {
                stamp.date = shown.date;
            }
            let exact = Wording {
                key: draft.key.clone(),
                text: draft.text.clone(),
                stamp,
                ..statement.wording.clone()
            };
            if exact != statement.wording {
                let block = open_file.edit(|document| document.reword(block, &exact))?;
                corrected = transaction.facts_at(&corrected.path, &[block].into())?.remove(0);
                transaction.mark_fresh(fact::identity_of(&corrected));
            }
        }
        transaction.reason = format!("corrected a fact in {}", corrected.topic);
        Ok((corrected, shown))
    })?;
    let live = changed.live;
    let archived = changed.archived.iter().map(|file| file.info.path.clone()).collect();
    Ok(changed.outcome.map(|(fact, old)| Corrected {
        fact: live.find_again(&fact).unwrap_or(fact),
        old,
        archived,
    }))
}

/// Tells whether a new wording still has the words, such as "next week", that depend on the old one's day.
pub(crate) fn keeps_relative_date(old: &str, new: &str) -> bool {
    relative::find(old).is_some_and(|it| new.to_lowercase().contains(&old[it.span].to_lowercase()))
}

/// Tells whether the person changed a part, and fails if someone else has changed it otherwise.
fn is_changed<T: PartialEq>(part: &str, seen: &T, typed: &T, now: &T) -> Result<bool> {
    if typed != seen && now != seen && now != typed {
        let message = format!("not saved: this fact's {part} was changed while you were editing");
        return Err(Error::new(
            ErrorKind::Conflict,
            message,
            "save again to replace it with yours",
        ));
    }
    Ok(typed != seen)
}
