//! What all requests share.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use foldhash::HashMap;

use super::access::Access;
use super::feedback::Notice;
use super::link::Link;
use super::scope::Scope;
use super::spell::Fill;
use crate::error::Result;
use crate::memory::{Memory, Scope as Coverage, Summary};
use crate::store::{AgentName, Root};

/// A notice only has to last until the page that it is for is fetched.
const MOST_NOTICES: u64 = 32;

pub(super) struct Site {
    root: Root,
    pub scope: Scope,
    pub access: Access,
    pub is_read_only: bool,
    standings: Mutex<HashMap<AgentName, Arc<Standing>>>,
    /// The notices that are yet to be shown. An address has only a notice's number, so that it
    /// cannot put words on the page.
    notices: Mutex<HashMap<(AgentName, u64), Notice>>,
    last_notice: AtomicU64,
}

/// How an agent stands, and the version of its files for which that holds.
pub(super) struct Standing {
    pub version: Option<u64>,
    pub summary: Summary,
    /// How many proposals wait for a person.
    pub pending: usize,
}

impl Standing {
    pub fn fill(&self) -> Fill {
        Fill { bytes: self.summary.status.bytes, cap: self.summary.status.caps.agent }
    }
}

impl Site {
    pub fn new(root: &Root, scope: Scope, access: Access) -> Self {
        Self {
            root: root.clone(),
            is_read_only: matches!(scope, Scope::Folder(_)),
            scope,
            access,
            standings: Mutex::default(),
            notices: Mutex::default(),
            last_notice: AtomicU64::new(0),
        }
    }

    /// Reads the settings afresh, so that an edit of them counts from the next request on.
    pub fn root(&self) -> Result<Root> {
        self.root.reopen()
    }

    pub fn link(&self, path: &str) -> Link {
        Link::new(path, &self.access.token)
    }

    /// Measures an agent, unless its files are as they were the last time.
    pub fn standing(&self, name: &AgentName, memory: &Memory) -> Result<Arc<Standing>> {
        let version = memory.version(Coverage::WithoutConversations);
        let known = locked(&self.standings).get(name).cloned();
        if let Some(known) = known.filter(|known| version.is_some() && known.version == version) {
            return Ok(known);
        }
        let summary = memory.summary(version)?;
        let pending =
            if summary.has_proposals { memory.review()?.value.proposals.len() } else { 0 };
        let standing = Arc::new(Standing { version, summary, pending });
        locked(&self.standings).insert(name.clone(), standing.clone());
        Ok(standing)
    }

    /// Keeps a notice, and returns its number.
    pub fn post(&self, name: &AgentName, notice: Notice) -> u64 {
        let number = self.last_notice.fetch_add(1, Ordering::Relaxed) + 1;
        let mut notices = locked(&self.notices);
        notices.retain(|(_, own), _| own + MOST_NOTICES > number);
        notices.insert((name.clone(), number), notice);
        number
    }

    /// Gives a notice out once: it may quote a fact, which must not outlast a purge here.
    pub fn take_notice(&self, name: &AgentName, number: u64) -> Option<Notice> {
        locked(&self.notices).remove(&(name.clone(), number))
    }
}

/// Each of these collections is sound after any single step, so a panic elsewhere spoils none.
fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
