//! How large memory is against its caps, and what it costs a task.

use std::collections::BTreeMap;

use chrono::{DateTime, Utc};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::recall::{self, Query};
use crate::agent::ModelState;
use crate::config::Caps;
use crate::error::Result;
use crate::llm::Usage;
use crate::snapshot::memo::last_consolidation;
use crate::snapshot::{Snapshot, Topic};
use crate::store::{INDEX, cache};
use crate::text::{encoding, tokens};
use crate::transaction::caps;

const COUNTS: &str = "token-counts";

/// The tokens of each topic's file, by the hash of its text.
type Counts = BTreeMap<u64, usize>;

/// How [`crate::Memory::status`] gets its token counts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Tokens {
    /// By the `o200k_base` tokenizer.
    Counted,
    /// By an estimate that errs on the high side.
    Estimated,
}

/// The size of one agent's memory.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Status {
    /// The size of all live topics.
    pub bytes: u64,
    /// What reading all live topics would cost.
    pub tokens: usize,
    /// How many live facts there are.
    pub facts: usize,
    /// Each live topic.
    pub topics: Vec<TopicStatus>,
    /// Whether the agent or any topic is over its soft cap.
    pub over_soft: bool,
    /// Whether the agent or any topic is over its hard cap.
    pub over_hard: bool,
    /// The caps that apply.
    pub caps: Caps,
    /// The size of the text of the pinned facts.
    pub pinned_bytes: u64,
    /// What a task loads: the tokens of a recall with no query. An estimate leaves shared facts out.
    pub recall_tokens: usize,
    /// How many facts are in the archive.
    pub archived_facts: usize,
    /// When consolidation last ran to its end.
    pub last_consolidation: Option<DateTime<Utc>>,
    /// What the configured model has cost so far.
    pub model_usage: Usage,
    /// How the tokens were found.
    pub tokens_are: Tokens,
}

/// The size of one topic.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct TopicStatus {
    /// The topic.
    #[serde(flatten)]
    pub topic: Topic,
    /// What reading its file would cost.
    pub tokens: usize,
    /// Whether it is over its soft cap.
    pub over_soft: bool,
    /// Whether it is over its hard cap.
    pub over_hard: bool,
}

impl Tokens {
    fn of(self, text: &str) -> usize {
        match self {
            Self::Counted => tokens::count(text),
            Self::Estimated => tokens::estimate(text),
        }
    }
}

pub(crate) fn measure(snapshot: &Snapshot<'_>, tokens_are: Tokens) -> Result<Status> {
    let (live, caps) = (snapshot.live()?, snapshot.agent.settings.caps);
    let mut topics = Vec::new();
    for (file, tokens) in live.topics().zip(tokens_of_topics(snapshot, tokens_are)?) {
        let (over_soft, over_hard) =
            (file.info.bytes > caps.topic.soft, file.info.bytes > caps.topic.hard);
        topics.push(TopicStatus { topic: Topic::of(file), tokens, over_soft, over_hard });
    }

    Ok(Status {
        bytes: live.bytes(),
        tokens: topics.iter().map(|topic| topic.tokens).sum(),
        facts: live.fact_count(),
        over_soft: caps::soft_warning(&caps, live).is_some(),
        over_hard: live.bytes() > caps.agent.hard || topics.iter().any(|topic| topic.over_hard),
        topics,
        caps,
        pinned_bytes: live.pinned_bytes(),
        recall_tokens: tokens_are.of(&recall::recall_in(snapshot, &Query::new(""))?.text),
        archived_facts: snapshot.archive().fact_count(),
        last_consolidation: snapshot.view.folder().and_then(last_consolidation),
        model_usage: ModelState::read(&snapshot.view).usage,
        tokens_are,
    })
}

/// Returns what reading each live topic would cost. Exact counts are slow enough to be cached.
fn tokens_of_topics(snapshot: &Snapshot<'_>, tokens_are: Tokens) -> Result<Vec<usize>> {
    let folder = snapshot.cache_folder().filter(|_| tokens_are == Tokens::Counted);
    let saved = folder.and_then(|folder| cache::load(folder, COUNTS, 0));
    let known: Counts = saved.and_then(|it| postcard::from_bytes(&it).ok()).unwrap_or_default();
    let (mut kept, mut all) = (Counts::new(), Vec::new());
    for file in snapshot.live()?.topics() {
        let (path, hash) = (&file.info.path, file.info.hash);
        let is_whole_file = path != INDEX && file.info.secret_in_name.is_none();
        if let Some(count) = known.get(&hash).filter(|_| is_whole_file) {
            kept.insert(hash, *count);
            all.push(*count);
        } else if let Some(content) = snapshot.view.read_text(path)?.filter(|_| is_whole_file) {
            let count = tokens_are.of(&encoding::readable(&content.text));
            kept.insert(content.hash(), count);
            all.push(count);
        } else {
            let text: String = file.rows().flat_map(|row| [row.text, "\n"]).collect();
            all.push(tokens_are.of(&text));
        }
    }
    if let Some(folder) = folder.filter(|_| kept != known) {
        cache::save(folder, COUNTS, 0, postcard::to_allocvec(&kept).unwrap_or_default());
    }
    Ok(all)
}
