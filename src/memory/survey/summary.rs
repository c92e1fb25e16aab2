//! How an agent stands, in figures that are cheap enough to get for thousands.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use crate::config::Caps;
use crate::error::{Outcome, Result};
use crate::memory::{Fact, Memory, PROPOSALS, Query, Snapshot, Topic, caps, check, recall, status};
use crate::store::cache;

const CACHE: &str = "summary";

/// One agent in brief. It holds no text, so its cache has none to outlast a change.
#[derive(Serialize, Deserialize)]
pub(crate) struct Summary {
    pub bytes: u64,
    pub facts: usize,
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
    /// Measures memory, unless that was done for this [`Self::version`] of its facts.
    pub(crate) fn summary(&self, version: Option<u64>) -> Result<Summary> {
        let cached = self.agent().and_then(|_| self.folder().ok()?).zip(version);
        let known = cached.as_ref().and_then(|(folder, version)| {
            serde_json::from_slice(&cache::load(folder, CACHE, *version)?).ok()
        });
        if let Some(known) = known {
            return Ok(known);
        }
        let summary = self.read(measure)?.value;
        if let Some(((folder, version), bytes)) = cached.zip(serde_json::to_vec(&summary).ok()) {
            cache::save(&folder, CACHE, version, bytes);
        }
        Ok(summary)
    }

    /// Returns all live topics, and the facts of one or of all, from one look at the files.
    pub(crate) fn contents(&self, topic: Option<&str>) -> Result<Outcome<(Vec<Topic>, Vec<Fact>)>> {
        self.read(|snapshot| {
            let topic = topic.map(|name| snapshot.topic_to_read(name)).transpose()?;
            let files = snapshot.live()?.files.iter();
            let files = files.filter(|file| topic.as_ref().is_none_or(|own| file.topic() == own));
            Ok((snapshot.topics()?, files.flat_map(|file| file.facts()).collect()))
        })
    }
}

fn measure(snapshot: &Snapshot<'_>) -> Result<Summary> {
    let (live, caps) = (snapshot.live()?, snapshot.memory.settings.caps);
    Ok(Summary {
        bytes: live.bytes(),
        facts: live.fact_count(),
        archived_facts: snapshot.archive().fact_count(),
        caps,
        over_soft: caps::soft_warning(&caps, live).is_some(),
        recall_tokens: recall::recall(snapshot, &Query::new(""))?.tokens,
        last_consolidation: snapshot.view.folder().and_then(status::last_consolidation),
        problems: check::of_facts(snapshot)?.len(),
        has_proposals: snapshot.view.exists(PROPOSALS),
    })
}
