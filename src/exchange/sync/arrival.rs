//! Fetching the remote's files, and finding what they and the agent's last had in common.

use super::bookmark::Bookmark;
use super::files::{Files, Side, is_conversation};
use super::message::Notes;
use super::repository::Head;
use super::round::Round;
use crate::error::{Error, ErrorKind, Result, Warning};

/// The remote as it was fetched.
#[derive(Default)]
pub struct Arrival {
    pub theirs: Side,
    pub base: Files,
    pub notes: Notes,
    /// Whether the base is no part of the remote's history, so that a fact which is missing there
    /// may never have been forgotten.
    pub is_rewritten: bool,
    pub warnings: Vec<Warning>,
}

impl Round<'_> {
    /// Fetches. `mark` is moved on if a push that seemed to fail has landed.
    pub fn fetch(&self, head: &Head, mark: &mut Bookmark) -> Result<Arrival> {
        let (repository, mut arrival) = (self.repository, Arrival::default());
        let Some(tip) = head.tip.as_deref() else {
            if mark.facts.is_some() && mark.remote == self.remote.id() {
                arrival.warn("the remote is empty now, so it gets all of this machine's memory");
            }
            return Ok(arrival);
        };
        self.bring_history(head, tip, mark)?;
        for offer in mark.offers.clone().iter().rev() {
            if repository.leads_to(&offer.commit, tip)? {
                *mark = mark.moved_to(&self.remote.id(), &offer.commit, offer.has_conversations);
                break;
            }
        }
        arrival.notes = Notes::read(repository, tip)?;
        self.refuse_anothers(&arrival.notes)?;
        arrival.theirs = Side::at(repository, tip, self.has_conversations)?;

        let facts = self.base_of_facts(tip, mark, &mut arrival)?;
        let conversations = match &mark.conversations {
            Some(base) if self.has_conversations && repository.leads_to(base, tip)? => Some(base),
            _ => None,
        };
        for (base, is_for_conversations) in [(facts.as_ref(), false), (conversations, true)] {
            let files = match base {
                None => continue,
                Some(base) if base == tip => arrival.theirs.files.clone(),
                Some(base) => Side::at(repository, base, is_for_conversations)?.files,
            };
            let own =
                files.into_iter().filter(|(path, _)| is_conversation(path) == is_for_conversations);
            arrival.base.extend(own);
        }
        Ok(arrival)
    }

    /// Sees to it that the tip is here, with as much of its history as the bookmark needs.
    fn bring_history(&self, head: &Head, tip: &str, mark: &Bookmark) -> Result<()> {
        let repository = self.repository;
        let conversations = mark.conversations.iter().filter(|_| self.has_conversations);
        if repository.is_shallow() {
            for base in mark.facts.iter().chain(conversations) {
                if !repository.has(base)? {
                    repository.clear()?;
                }
            }
        }
        if repository.is_empty() || mark.facts.as_deref() != Some(tip) {
            repository.fetch(&head.branch, repository.is_empty() && mark.facts.is_some())?;
        }
        Ok(())
    }

    /// A template such as `{tenant}-{agent}` can lead two agents to one repository.
    fn refuse_anothers(&self, notes: &Notes) -> Result<()> {
        let own = self.memory.writable_agent()?.to_string();
        if !self.remote.is_shared || notes.agent.as_ref().is_none_or(|agent| *agent == own) {
            return Ok(());
        }
        self.repository.clear()?;
        Err(Error::new(
            ErrorKind::Settings,
            format!("the remote {} holds the memory of an agent other than {own}", self.remote.url),
            "change the template; if the two are one agent, give the URL with --remote",
        ))
    }

    fn base_of_facts(
        &self,
        tip: &str,
        mark: &Bookmark,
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
        let follows = arrival.notes.follows.clone();
        if let Some(follows) = &follows
            && repository.has(&own)?
            && repository.leads_to(follows, &own)?
        {
            arrival.warn("the remote was begun anew by another machine");
            return Ok(Some(follows.clone()));
        }
        if mark.remote != self.remote.id() {
            return Ok(None);
        }
        if !repository.has(&own)? {
            arrival.warn(
                "the remote's history was rewritten, and the last commit that this machine had of \
                 it is gone, so all that either side has is kept",
            );
            return Ok(None);
        }
        if repository.leads_to(tip, &own)? {
            arrival.warn("the remote was set back to an older commit, and gets what it lost again");
            return Ok(Some(tip.to_owned()));
        }
        // With the whole history here, a commit that is not in it can only be a later one.
        let is_from_later = match follows {
            Some(follows) => !repository.is_shallow() && !repository.has(&follows)?,
            None => false,
        };
        arrival.is_rewritten = !is_from_later;
        arrival.warn("the remote's history was rewritten");
        Ok(Some(own))
    }
}

impl Arrival {
    fn warn(&mut self, message: &str) {
        self.warnings.push(Warning::new("remote-history", message));
    }
}
