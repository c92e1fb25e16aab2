//! What all requests share.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use foldhash::HashMap;

use super::access::Access;
use super::data::{Summary, summary};
use super::feedback::Notice;
use super::link::Link;
use super::render::CapBar;
use super::scope::Scope;
use crate::agent::Agent;
use crate::consolidate;
use crate::error::Result;
use crate::snapshot::memo::{self, Coverage};
use crate::store::{AgentName, Root};

/// A notice only has to last until the page that it is for is fetched.
const MOST_NOTICES: u64 = 32;

pub(super) struct SharedState {
    root: Root,
    pub scope: Scope,
    pub access: Access,
    pub is_read_only: bool,
    summaries: Mutex<HashMap<AgentName, Arc<CachedSummary>>>,
    /// The notices that are yet to be shown. An address has only a notice's number, so that it
    /// cannot put words on the page.
    notices: Mutex<HashMap<(AgentName, u64), Notice>>,
    last_notice: AtomicU64,
}

/// How an agent stands, and the version of its files for which that holds.
pub(super) struct CachedSummary {
    pub version: Option<u64>,
    pub summary: Summary,
    /// How many proposals wait for a person.
    pub pending: usize,
}

impl CachedSummary {
    pub fn fill(&self) -> CapBar {
        let status = &self.summary.status;
        CapBar { bytes: status.bytes, cap: status.caps.agent, has_full_part: status.over_soft }
    }
}

impl SharedState {
    pub fn new(root: &Root, scope: Scope, access: Access) -> Self {
        Self {
            root: root.clone(),
            is_read_only: matches!(scope, Scope::Folder(_)),
            scope,
            access,
            summaries: Mutex::default(),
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
    pub fn figures(&self, name: &AgentName, agent: &Agent) -> Result<Arc<CachedSummary>> {
        let version = memo::version(agent, Coverage::WithoutConversations);
        let known = locked(&self.summaries).get(name).cloned();
        if let Some(known) = known.filter(|known| version.is_some() && known.version == version) {
            return Ok(known);
        }
        let summary = summary::summary(agent, version)?;
        let pending = if summary.has_proposals {
            consolidate::review(agent)?.value.proposals.len()
        } else {
            0
        };
        let figures = Arc::new(CachedSummary { version, summary, pending });
        locked(&self.summaries).insert(name.clone(), figures.clone());
        Ok(figures)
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
