//! Fetching the remote's files, and finding what they and the agent's last had in common.

use super::bookmark::Bookmark;
use super::files::{Files, Side, is_conversation};
use super::message::Notes;
use super::repository::Head;
use super::round::Round;
use super::{OnLoss, merge};
use crate::error::WarningKind;
use crate::error::{Error, ErrorKind, Result, Warning};
use crate::memory::removals::Removals;

/// The remote as it was fetched.
#[derive(Default)]
pub struct Arrival {
    pub theirs: Side,
    pub base: Files,
    /// The record of removals that the base has.
    pub base_removals: Removals,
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
        self.refuse_anothers(&arrival.notes, mark)?;
        arrival.theirs = Side::at(repository, tip, self.has_conversations)?;
        let own = self.memory.read(|snapshot| snapshot.read_removals())?.value;
        // A purge reaches the remote's conversations, whether or not this sync is for those.
        if !self.has_conversations && !own.purges_new_to(&arrival.theirs.removals).is_empty() {
            arrival.theirs = Side::at(repository, tip, true)?;
        }

        let facts = self.base_of_facts(tip, mark, &mut arrival)?;
        let conversations = match &mark.conversations {
            Some(base) if self.has_conversations && repository.leads_to(base, tip)? => Some(base),
            _ => None,
        };
        for (base, is_for_conversations) in [(facts.as_ref(), false), (conversations, true)] {
            let Side { files, removals, .. } = match base {
                None => continue,
                Some(base) if base == tip => arrival.theirs.clone(),
                Some(base) => Side::at(repository, base, is_for_conversations)?,
            };
            if !is_for_conversations {
                arrival.base_removals = removals;
            }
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

    /// A template such as `{tenant}-{agent}` can lead two agents to one repository, and a slip can
    /// lead one tenant to another's.
    fn refuse_anothers(&self, notes: &Notes, mark: &Bookmark) -> Result<()> {
        let own = self.memory.writable_agent()?;
        let Some(other) = notes.agent.as_ref().filter(|agent| **agent != own.to_string()) else {
            return Ok(());
        };
        let is_settled = other.split('/').next() == Some(own.tenant())
            || mark.remote == self.remote.id()
            || (self.options.on_loss == OnLoss::Accept && !self.options.is_template);
        let (whose, hint) = if self.remote.is_template {
            (
                "an agent",
                "change the template; if the two are one agent, give the URL with --remote",
            )
        } else if is_settled || self.has_nothing_to_send()? {
            return Ok(());
        } else {
            (
                "a tenant",
                "give it its own remote; if the two are one agent, sync it alone with --yes",
            )
        };
        self.repository.clear()?;
        let url = &self.remote.url;
        let message = format!("the remote {url} holds the memory of {whose} other than {own}");
        Err(Error::new(ErrorKind::Settings, message, hint))
    }

    fn has_nothing_to_send(&self) -> Result<bool> {
        let here = self.memory.read(|snapshot| Side::here(snapshot, self.has_conversations))?.value;
        Ok(merge::contents(&here.files).is_empty()
            && !here.files.keys().any(|path| is_conversation(path)))
    }
}

impl Arrival {
    pub fn warn(&mut self, message: &str) {
        self.warnings.push(Warning::new(WarningKind::RemoteHistory, message));
    }
}
