//! Which commit the two sides last shared, also if the remote's history has been replaced.
//!
//! Only a commit that both are known to have taken in will do: from any other, a fact that the
//! remote never had would look like one that it removed. With none, the merge keeps all that either
//! side has and the record of removals does not rule out.

use super::Round;
use crate::error::Result;
use crate::sync::fetched::Fetched;
use crate::sync::message::CommitNotes;
use crate::sync::position::SyncPosition;

impl Round<'_> {
    /// Returns the commit to merge the facts from, and notes in `fetched` how far to trust it.
    pub fn base_of_facts(
        &self,
        tip: &str,
        mark: &mut SyncPosition,
        fetched: &mut Fetched,
    ) -> Result<Option<String>> {
        let repository = self.repository;
        let Some(own) = mark.facts.clone() else {
            return Ok(None);
        };
        if repository.leads_to(&own, tip)? {
            return Ok(Some(own));
        }
        // Damage here must not pass for a change there.
        repository.verify()?;
        let has_own = repository.has(&own)?;
        mark.follows = None;
        if has_own && let Some(base) = self.last_followed(&own, &fetched.notes.follows)? {
            fetched.warn("the remote was begun anew by another machine");
            // Others that had the later commits must learn that the remote has seen those now.
            mark.follows = (base != own).then_some(own);
            return Ok(Some(base));
        }
        if mark.remote != self.remote.id() {
            return Ok(None);
        }
        if has_own && repository.leads_to(tip, &own)? {
            fetched.warn("the remote was set back to an older commit, and gets what it lost again");
            return Ok(Some(tip.to_owned()));
        }
        if !has_own || repository.is_shallow() {
            // What was fetched may hold what was purged here.
            repository.tidy_later()?;
        }
        if !has_own || self.was_recreated(&own, &fetched.notes)? {
            fetched.warn("the remote was begun anew, so all is kept that either side has and neither removed");
            return Ok(None);
        }
        fetched.is_rewritten = true;
        fetched.warn("the remote's history was rewritten");
        Ok(Some(own))
    }

    /// Returns the last commit up to `own` that the new history has taken in, if there is one.
    fn last_followed(&self, own: &str, follows: &[String]) -> Result<Option<String>> {
        let mut base: Option<&str> = None;
        for commit in follows {
            let is_later = base.map_or(Ok(true), |last| self.repository.leads_to(last, commit))?;
            if is_later && self.repository.leads_to(commit, own)? {
                base = Some(commit);
            }
        }
        Ok(base.map(str::to_owned))
    }

    /// Tells whether mem filled an empty remote, since one that a person rewrote opens as it did.
    fn was_recreated(&self, own: &str, notes: &CommitNotes) -> Result<bool> {
        Ok(notes.begun.is_some() && CommitNotes::read(self.repository, own)?.begun != notes.begun)
    }
}
