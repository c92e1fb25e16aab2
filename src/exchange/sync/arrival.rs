//! Fetching the remote's files, and finding what they and the agent's last had in common.

use super::bookmark::Bookmark;
use super::files::{Files, Side, is_conversation};
use super::message::{AGENT, Notes};
use super::repository::Head;
use super::round::Round;
use super::{OnLoss, merge};
use crate::error::{Error, ErrorKind, Result, Warning};
use crate::memory::layout::CONVERSATIONS;

/// The remote as it was fetched.
#[derive(Default)]
pub struct Arrival {
    pub theirs: Side,
    pub base: Files,
    pub notes: Notes,
    /// Whether the base is no part of the remote's history, so that a fact which is missing there
    /// may never have been forgotten.
    pub is_rewritten: bool,
    /// Whether the history is another one, and the old one is not all here, as after a purge. What
    /// is new on the remote may then be what was purged.
    pub may_hold_purged: bool,
    /// Whether something other than `mem` has changed the conversations since the base.
    pub has_edited_conversations: bool,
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

        let facts = self.base_of_facts(tip, mark, &mut arrival)?;
        let conversations = match &mark.conversations {
            Some(base) if self.has_conversations && repository.leads_to(base, tip)? => Some(base),
            _ => None,
        };
        if let Some(base) = conversations.filter(|base| *base != tip) {
            arrival.has_edited_conversations =
                repository.is_changed_without(AGENT, CONVERSATIONS, [base, tip])?;
        }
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
        self.warnings.push(Warning::new("remote-history", message));
    }
}
