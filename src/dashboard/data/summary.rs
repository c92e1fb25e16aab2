//! How an agent stands, in figures that are cheap enough to get for thousands.

use serde::{Deserialize, Serialize};

use crate::agent::Agent;
use crate::agent::model_state::PROPOSALS;
use crate::commands::{Status, Tokens, check, status};
use crate::error::Result;
use crate::snapshot::{self, Snapshot};
use crate::store::cache;
use crate::text::visible::{size, some_of};

const CACHE: &str = "summary";

/// An agent's status and what needs attention. Its cache holds no words of a fact or description.
#[derive(Serialize, Deserialize)]
pub(crate) struct Summary {
    pub status: Status,
    /// What a check finds, without reading through the history and the conversations.
    pub problems: usize,
    /// The topics that are over their soft cap.
    pub full_topics: Vec<String>,
    /// Whether any proposal may be waiting.
    pub has_proposals: bool,
}

impl Summary {
    /// Says what is over its soft cap, if anything is.
    pub fn excess(&self) -> Option<String> {
        let Status { bytes, caps, over_soft, .. } = &self.status;
        let names: Vec<String> = self.full_topics.iter().map(|name| format!("“{name}”")).collect();
        let (list, cap) = (some_of(&names, 3), size(caps.topic.soft));
        let topics = match names.len() {
            0 => return over_soft.then(|| "Memory is over its soft cap.".to_owned()),
            1 => format!("The topic {list} is over its soft cap of {cap}"),
            _ => format!("The topics {list} are each over their soft cap of {cap}"),
        };
        Some(match *bytes > caps.agent.soft {
            true => format!("{topics}, and memory as a whole is over its own."),
            false => format!("{topics}."),
        })
    }
}

/// Measures memory, unless that was done for this [`crate::snapshot::memo::version`] of its facts.
pub(crate) fn summary(agent: &Agent, version: Option<u64>) -> Result<Summary> {
    let cached = agent.name().and_then(|_| agent.folder().ok()?).zip(version);
    let known = cached.as_ref().and_then(|(folder, version)| {
        serde_json::from_slice(&cache::load(folder, CACHE, *version)?).ok()
    });
    if let Some(known) = known {
        return Ok(known);
    }
    let summary = snapshot::read(agent, measure)?.value;
    if let Some(((folder, version), bytes)) = cached.zip(serde_json::to_vec(&summary).ok()) {
        cache::save(&folder, CACHE, version, bytes);
    }
    Ok(summary)
}

fn measure(snapshot: &Snapshot<'_>) -> Result<Summary> {
    let mut status = status::measure(snapshot, Tokens::Estimated)?;
    let topics = std::mem::take(&mut status.topics).into_iter();
    Ok(Summary {
        status,
        full_topics: topics.filter(|it| it.over_soft).map(|it| it.topic.name).collect(),
        problems: check::of_facts(snapshot)?.len(),
        has_proposals: snapshot.view.exists(PROPOSALS),
    })
}
