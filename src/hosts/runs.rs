//! When each hook last ran in a project, and in which conversation.
//!
//! Each hook has a file of its own, since hosts run them side by side. Without these files
//! `mem status` knows less, so a failure to read or write one is no failure.

use std::path::Path;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::host::Host;
use crate::agent::Agent;
use crate::conversation::looks_secret;
use crate::store::Checkout;

#[derive(Serialize, Deserialize)]
pub(crate) struct Run {
    host: String,
    event: String,
    pub at: DateTime<Utc>,
    /// The conversation to which it added a turn.
    pub conversation: Option<String>,
}

impl Run {
    pub fn is_of(&self, host: Host, event: &str) -> bool {
        self.host == <&str>::from(host) && self.event == event
    }
}

pub(crate) fn note(
    agent: &Agent,
    directory: &Path,
    (host, event): (Host, &str),
    conversation: Option<&str>,
) {
    let Ok(Some(folder)) = agent.folder() else { return };
    let conversation = conversation.filter(|id| !looks_secret(&agent.guard, id)).map(str::to_owned);
    let run =
        Run { host: host.to_string(), event: event.into(), at: agent.clock().now(), conversation };
    let path = format!("{}/{host}.{event}", folder_for(directory));
    let _ = folder.overwrite(&path, &serde_json::to_vec(&run).unwrap_or_default());
}

pub(crate) fn all(agent: &Agent, directory: &Path) -> Vec<Run> {
    let Ok(Some(folder)) = agent.folder() else { return Vec::new() };
    let files = folder.list(&folder_for(directory), "", &|_| false).unwrap_or_default().files;
    let read = |path: &str| serde_json::from_slice(&folder.read(path).ok()??).ok();
    files.iter().filter_map(|file| read(&file.path)).collect()
}

fn folder_for(directory: &Path) -> String {
    format!(".mem/hooks/{:016x}", Checkout::around(directory).number().unwrap_or(0))
}
