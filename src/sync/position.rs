//! `.mem/sync`: the last commit of the remote whose content the agent's files have taken in.
//!
//! It changes in the same step as the files do, so no kill can part the two. It lies beside them, so
//! it is copied, restored and deleted with them: a directory from last week's backup merges from
//! last week's commit, and a deleted one does not pass for an agent that forgot everything.

use serde::{Deserialize, Serialize};

use super::repository::is_object_id;
use crate::agent::Agent;
use crate::error::{Error, ErrorKind, Result};
use crate::snapshot;
use crate::store::{SYNC_FILE, View};
use crate::transaction::Transaction;

/// A remote that refuses every push must not make the file grow.
const MOST_OFFERS: usize = 8;

/// It holds only ids. Without it, the next sync keeps all that either side has and neither removed.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SyncPosition {
    /// The id of the remote that the commits are from.
    pub remote: String,
    pub facts: Option<String>,
    /// Conversations have their own, since a sync may leave them out.
    pub conversations: Option<String>,
    /// The commits that were pushed with no word of success, oldest first. Any may have landed.
    pub offers: Vec<UnconfirmedPush>,
    /// A commit of the remote's former history that these files have taken in, until a push says so.
    pub follows: Option<String>,
    /// A random name, under which this machine tells the remote how long it keeps conversations.
    pub machine: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct UnconfirmedPush {
    pub commit: String,
    pub has_conversations: bool,
}

impl SyncPosition {
    pub fn read(view: &View<'_>) -> Result<Self> {
        let bytes = view.read(SYNC_FILE)?.unwrap_or_default();
        // The agent can write this file, and its ids become git's arguments.
        let is_sound = |mark: &Self| {
            let offered = mark.offers.iter().map(|offer| &offer.commit);
            let known = [&mark.facts, &mark.conversations, &mark.follows].into_iter().flatten();
            known.chain(offered).all(|id| is_object_id(id))
        };
        Ok(serde_json::from_slice(&bytes).ok().filter(is_sound).unwrap_or_default())
    }

    pub fn of(agent: &Agent) -> Result<Self> {
        Ok(snapshot::read(agent, |snapshot| Self::read(&snapshot.view))?.value)
    }

    /// Fails unless the directory still has this position, and so is the one that it was read from.
    pub fn confirm(&self, view: &View<'_>) -> Result<()> {
        if Self::read(view)? == *self {
            return Ok(());
        }
        let message = "the agent's directory was removed or replaced during the sync";
        Err(Error::new(ErrorKind::Conflict, message, "sync again"))
    }

    /// Returns the position of files that have taken in a commit.
    pub fn moved_to(&self, remote: &str, commit: &str, has_conversations: bool) -> Self {
        let facts = Some(commit.to_owned());
        Self {
            remote: remote.to_owned(),
            conversations: if has_conversations {
                facts.clone()
            } else {
                self.conversations.clone()
            },
            // An offer that has not landed yet still can, for as long as the tip stays.
            offers: if facts == self.facts { self.offers.clone() } else { Vec::new() },
            facts,
            ..self.clone()
        }
    }

    pub fn offering(&self, offer: UnconfirmedPush) -> Self {
        let mut mark = self.clone();
        mark.offers.retain(|earlier| *earlier != offer);
        mark.offers.push(offer);
        mark.offers.drain(..mark.offers.len().saturating_sub(MOST_OFFERS));
        mark
    }

    /// Saves it as a part of a change to the files.
    pub fn save_with(&self, transaction: &mut Transaction<'_>) {
        transaction.own_files.insert(SYNC_FILE, self.render());
    }

    /// Saves it by itself, in place of `old`.
    pub fn save_over(&self, old: &Self, agent: &Agent) -> Result<()> {
        agent.with_write_lock(|folder| {
            old.confirm(&View::of(folder)?)?;
            let saved = folder.replace_durably(SYNC_FILE, Some(self.render().as_bytes()));
            saved.map_err(|cause| folder.error("write", SYNC_FILE, &cause))
        })
    }

    fn render(&self) -> String {
        serde_json::to_string(self).unwrap_or_default() + "\n"
    }
}
