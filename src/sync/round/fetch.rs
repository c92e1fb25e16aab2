//! Fetching the remote's files, and finding what they and the agent's last had in common.

use super::Round;
use crate::error::{Error, ErrorKind, Result};
use crate::snapshot;
use crate::sync::OnLoss;
use crate::sync::fetched::Fetched;
use crate::sync::files::{self, is_conversation};
use crate::sync::message::CommitNotes;
use crate::sync::position::SyncPosition;
use crate::sync::repository::RemoteBranch;
use crate::sync::side::{self, Side};
use crate::sync::unchanged::Unchanged;

impl Round<'_> {
    /// Fetches. `mark` is moved on if a push that seemed to fail has landed.
    pub fn fetch(&self, head: &RemoteBranch, mark: &mut SyncPosition) -> Result<Fetched> {
        let (repository, mut fetched) = (self.repository, Fetched::default());
        let Some(tip) = head.tip.as_deref() else {
            if mark.facts.is_some() && mark.remote == self.remote.id() {
                fetched.warn("the remote is empty now, so it gets all of this machine's memory");
            }
            return Ok(fetched);
        };
        self.bring_history(head, tip, mark)?;
        for offer in mark.offers.clone().iter().rev() {
            if repository.leads_to(&offer.commit, tip)? {
                *mark = mark.moved_to(&self.remote.id(), &offer.commit, offer.has_conversations);
                break;
            }
        }
        fetched.notes = CommitNotes::read(repository, tip)?;
        self.refuse_anothers(&fetched.notes, mark)?;
        let entries = repository.entries(tip)?;
        let own;
        (own, fetched.unchanged) = snapshot::read(self.agent, |snapshot| {
            let unchanged = match self.reads_all {
                true => Unchanged::default(),
                false => side::unchanged(snapshot, &entries, self.has_conversations)?,
            };
            Ok((unchanged.own_record(snapshot)?, unchanged))
        })?
        .value;
        fetched.theirs =
            Side::at(repository, &entries, self.has_conversations, &fetched.unchanged)?;
        // A purge reaches the remote's conversations, whether or not this sync is for those.
        if !self.has_conversations && !own.purges_new_to(&fetched.theirs.removals).is_empty() {
            fetched.theirs = Side::at(repository, &entries, true, &fetched.unchanged)?;
        }

        let facts = self.base_of_facts(tip, mark, &mut fetched)?;
        let facts = facts.filter(|_| fetched.unchanged.record.is_none());
        let conversations = match &mark.conversations {
            Some(base) if self.has_conversations && repository.leads_to(base, tip)? => Some(base),
            _ => None,
        };
        for (base, is_for_conversations) in [(facts.as_ref(), false), (conversations, true)] {
            let Side { files, removals, .. } = match base {
                None => continue,
                Some(base) if base == tip => fetched.theirs.clone(),
                Some(base) => Side::at(
                    repository,
                    &repository.entries(base)?,
                    is_for_conversations,
                    &fetched.unchanged,
                )?,
            };
            if !is_for_conversations {
                fetched.base_removals = removals;
            }
            let own =
                files.into_iter().filter(|(path, _)| is_conversation(path) == is_for_conversations);
            fetched.base.extend(own);
        }
        Ok(fetched)
    }

    /// Sees to it that the tip is here, with as much of its history as the position needs.
    fn bring_history(&self, head: &RemoteBranch, tip: &str, mark: &SyncPosition) -> Result<()> {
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
    fn refuse_anothers(&self, notes: &CommitNotes, mark: &SyncPosition) -> Result<()> {
        let own = self.agent.writable_name()?;
        let Some(other) = notes.agent.as_ref().filter(|agent_name| **agent_name != own.to_string())
        else {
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
        let here = snapshot::read(self.agent, |snapshot| {
            Side::here(snapshot, self.has_conversations, &Unchanged::default())
        })?
        .value;
        Ok(files::contents(&here.files).is_empty()
            && !here.files.keys().any(|path| is_conversation(path)))
    }
}
