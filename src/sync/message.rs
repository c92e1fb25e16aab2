//! What one machine tells the others in a commit's message.
//!
//! ```text
//! Sync acme/booker
//!
//! Mem-Agent: acme/booker
//! Mem-Begun: ID               the remote was empty; the id is random
//! Mem-Follows: COMMIT         the remote was begun anew, and has taken in this commit of its past
//! ```

use chrono::{DateTime, Utc};

use super::repository::{Repository, is_object_id};
use crate::error::Result;
use crate::store::AgentName;
use crate::text::names;

const AGENT: &str = "Mem-Agent: ";
const BEGUN: &str = "Mem-Begun: ";
const FOLLOWS: &str = "Mem-Follows: ";
/// A recreation of the remote that lies further back than this is not recognised, and sync asks before any fact goes.
const MOST_READ: usize = 1000;

/// What the remote's last commits say.
#[derive(Default)]
pub struct CommitNotes {
    /// The agent that last pushed.
    pub agent: Option<String>,
    /// What tells this history from others that mem began.
    pub begun: Option<String>,
    /// The commits of a former history that this one has taken in, oldest first.
    pub follows: Vec<String>,
    /// The time of the last commit, which stands in for a fact that was pushed by other means.
    pub last: DateTime<Utc>,
}

impl CommitNotes {
    pub fn read(repository: &Repository<'_>, tip: &str) -> Result<Self> {
        let mut notes = Self::default();
        for (time, message) in repository.messages(tip, MOST_READ)?.into_iter().rev() {
            notes.last = time;
            for line in message.lines() {
                if let Some(agent) = line.strip_prefix(AGENT) {
                    notes.agent = Some(agent.to_owned());
                } else if let Some(id) = line.strip_prefix(BEGUN) {
                    notes.begun = Some(id.to_owned());
                } else if let Some(id) = line.strip_prefix(FOLLOWS).filter(|id| is_object_id(id)) {
                    notes.follows.push(id.to_owned());
                }
            }
        }
        Ok(notes)
    }
}

/// Returns the message of a commit, which `is_first` in an empty remote. It quotes no fact.
pub fn compose(agent: &AgentName, is_first: bool, follows: Option<&str>) -> String {
    let mut message = format!("Sync {agent}\n\n{AGENT}{agent}\n");
    if is_first {
        let id = names::short_id(getrandom::u64().unwrap_or(0));
        message.push_str(&format!("{BEGUN}{id}\n"));
    }
    message.extend(follows.map(|commit| format!("{FOLLOWS}{commit}\n")));
    message
}
