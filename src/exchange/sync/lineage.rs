//! Which commit the two sides last shared, also if the remote's history has been replaced.

use super::arrival::Arrival;
use super::bookmark::Bookmark;
use super::message::Notes;
use super::round::Round;
use crate::error::Result;

impl Round<'_> {
    /// Returns the commit to merge the facts from, and notes in `arrival` how far to trust it.
    pub fn base_of_facts(
        &self,
        tip: &str,
        mark: &mut Bookmark,
        arrival: &mut Arrival,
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
        if has_own && let Some(base) = self.last_followed(&own, &arrival.notes.follows)? {
            arrival.warn("the remote was begun anew by another machine");
            // Others that had the later commits must learn that the remote has seen those now.
            mark.follows = (base != own).then_some(own);
            return Ok(Some(base));
        }
        if mark.remote != self.remote.id() {
            return Ok(None);
        }
        if has_own && repository.leads_to(tip, &own)? {
            arrival.warn("the remote was set back to an older commit, and gets what it lost again");
            return Ok(Some(tip.to_owned()));
        }
        arrival.may_hold_purged = !has_own || repository.is_shallow();
        if arrival.may_hold_purged {
            repository.tidy_later()?;
        }
        if !has_own {
            arrival.warn(
                "the remote's history was rewritten, and the last commit that this machine had of \
                 it is gone, so all that either side has is kept",
            );
            return Ok(None);
        }
        arrival.is_rewritten = !self.is_begun_from_later(&own, tip, &arrival.notes)?;
        arrival.warn("the remote's history was rewritten");
        Ok(Some(own))
    }

    /// Returns the last commit up to `own` that the new history has taken in, if it was begun from
    /// one of those.
    fn last_followed(&self, own: &str, follows: &[String]) -> Result<Option<String>> {
        let mut base: Option<&str> = None;
        for commit in follows {
            let is_shared = self.repository.leads_to(commit, own)?;
            match base {
                None if !is_shared => return Ok(None),
                // Each comes after the first, so one that is not before ours is beyond it.
                Some(_) if !is_shared => return Ok(Some(own.to_owned())),
                Some(last) if self.repository.leads_to(commit, last)? => {}
                _ => base = Some(commit),
            }
        }
        Ok(base.map(str::to_owned))
    }

    /// With the whole of the remote's first history here, a commit that is not in it can only be a
    /// later one. In a history that was itself begun anew, it may as well be an earlier one.
    fn is_begun_from_later(&self, own: &str, tip: &str, notes: &Notes) -> Result<bool> {
        let repository = self.repository;
        let Some(first) = notes.follows.first() else {
            return Ok(false);
        };
        Ok(!repository.is_shallow()
            && !repository.has(first)?
            && !repository.are_related(own, tip)?
            && Notes::read(repository, own)?.follows.is_empty())
    }
}
