//! How an agent stands, in figures that are cheap enough to get for thousands.

use serde::{Deserialize, Serialize};

use crate::agent::Agent;
use crate::agent::model_state::PROPOSALS;
use crate::commands::{Status, Tokens, check, status};
use crate::error::{Outcome, Result};
use crate::snapshot::{self, Fact, Snapshot, Topic};
use crate::store::cache;

const CACHE: &str = "summary";

/// An agent's status without its topics, so that its cache holds no text, and what needs attention.
#[derive(Serialize, Deserialize)]
pub(crate) struct Summary {
    pub status: Status,
    /// What a check finds, without reading through the history and the conversations.
    pub problems: usize,
    /// Whether any proposal may be waiting.
    pub has_proposals: bool,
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

/// Returns all live topics, and the facts of one or of all, from one look at the files.
pub(crate) fn contents(
    agent: &Agent,
    topic: Option<&str>,
) -> Result<Outcome<(Vec<Topic>, Vec<Fact>)>> {
    snapshot::read(agent, |snapshot| {
        let topic = topic.map(|name| snapshot.topic_to_read(name)).transpose()?;
        let files = snapshot.live()?.files.iter();
        let files = files.filter(|file| topic.as_ref().is_none_or(|own| file.topic() == own));
        Ok((snapshot.topics()?, files.flat_map(|file| file.facts()).collect()))
    })
}

fn measure(snapshot: &Snapshot<'_>) -> Result<Summary> {
    Ok(Summary {
        status: Status { topics: Vec::new(), ..status::measure(snapshot, Tokens::Estimated)? },
        problems: check::of_facts(snapshot)?.len(),
        has_proposals: snapshot.view.exists(PROPOSALS),
    })
}
