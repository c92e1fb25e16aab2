//! How an agent stands, in figures that are cheap enough to get for thousands.

use chrono::{DateTime, Utc};

use crate::config::Caps;
use crate::error::Result;
use crate::memory::status::LAST_CONSOLIDATION;
use crate::memory::{Memory, PROPOSALS, Query, Topic, caps, check, recall};

/// One agent in brief.
pub(crate) struct Summary {
    pub bytes: u64,
    pub facts: usize,
    pub topics: Vec<Topic>,
    pub archived_facts: usize,
    pub caps: Caps,
    /// Whether the agent or any topic is over its soft cap.
    pub over_soft: bool,
    /// The estimated tokens of a recall with no query.
    pub recall_tokens: usize,
    pub last_consolidation: Option<DateTime<Utc>>,
    /// What a check finds, without reading through the history and the conversations.
    pub problems: usize,
    /// Whether any proposal may be waiting.
    pub has_proposals: bool,
}

impl Memory {
    /// Measures memory from its digests.
    pub(crate) fn summary(&self) -> Result<Summary> {
        let outcome = self.read(|snapshot| {
            let (live, caps) = (snapshot.live()?, self.settings.caps);
            let marker = snapshot.view.folder().and_then(|folder| folder.stat(LAST_CONSOLIDATION));
            Ok(Summary {
                bytes: live.bytes(),
                facts: live.fact_count(),
                topics: snapshot.topics()?,
                archived_facts: snapshot.archive().fact_count(),
                caps,
                over_soft: caps::soft_warning(&caps, live).is_some(),
                recall_tokens: recall::recall(snapshot, &Query::new(""))?.tokens,
                last_consolidation: marker.map(|stat| stat.modified().into()),
                problems: check::of_facts(snapshot)?.len(),
                has_proposals: snapshot.view.exists(PROPOSALS),
            })
        })?;
        Ok(outcome.value)
    }
}
