//! How large memory is against its caps, and what it costs a task.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::{Ledger, Memory, Query, Snapshot, Topic, caps, recall};
use crate::config::Caps;
use crate::error::{Outcome, Result, Warning};
use crate::model::chat::Usage;
use crate::store::{Folder, Kind};
use crate::text::tokens;

/// An empty file whose modification time is when consolidation last ran to its end. A run with
/// nothing to do thus changes no byte anywhere.
pub(super) const LAST_CONSOLIDATION: &str = ".mem/consolidated";

/// How [`Memory::status`] gets its token counts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Tokens {
    /// By the `o200k_base` tokenizer, which takes a moment to load.
    Counted,
    /// By an estimate that errs on the high side.
    Estimated,
}

/// The size of one agent's memory.
#[derive(Debug, Clone, Serialize, Deserialize)]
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
    /// What a task loads: the tokens of a recall with no query.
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
#[derive(Debug, Clone, Serialize, Deserialize)]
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

impl Memory {
    /// Measures memory against its caps.
    pub fn status(&self, tokens_are: Tokens) -> Result<Outcome<Status>> {
        self.read(|snapshot| measure(snapshot, tokens_are))
    }

    /// Notes that a consolidation has run to its end.
    pub(crate) fn note_consolidation(&self) -> Result<Vec<Warning>> {
        let Some(folder) = self.folder()? else {
            return Ok(Vec::new());
        };
        let touched = folder
            .open_to_write(LAST_CONSOLIDATION)
            .and_then(|(file, _)| file.set_modified(self.clock().now().into()));
        touched.map_err(|cause| folder.error("write", LAST_CONSOLIDATION, &cause))?;
        Ok(self.warnings_of(&folder).collect())
    }
}

pub(super) fn measure(snapshot: &Snapshot<'_>, tokens_are: Tokens) -> Result<Status> {
    let count = |text: &str| match tokens_are {
        Tokens::Counted if !text.is_empty() => tokens::count(text),
        _ => tokens::estimate(text),
    };
    let (live, caps) = (snapshot.live()?, snapshot.memory.settings.caps);
    let mut topics = Vec::new();
    for file in live.topics() {
        let is_whole_file =
            file.head.path != super::layout::INDEX && file.head.secret_in_name.is_none();
        let text = match snapshot.view.read_text(&file.head.path)?.filter(|_| is_whole_file) {
            Some(content) => crate::text::encoding::readable(&content.text).into_owned(),
            None => file.rows().flat_map(|row| [row.text, "\n"]).collect(),
        };
        let (over_soft, over_hard) =
            (file.head.bytes > caps.topic.soft, file.head.bytes > caps.topic.hard);
        topics.push(TopicStatus {
            topic: Topic::of(file),
            tokens: count(&text),
            over_soft,
            over_hard,
        });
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
        recall_tokens: count(&recall::recall(snapshot, &Query::new(""))?.text),
        archived_facts: snapshot.archive().fact_count(),
        last_consolidation: snapshot.view.folder().and_then(last_consolidation),
        model_usage: Ledger::read(&snapshot.view).usage,
        tokens_are,
    })
}

impl Snapshot<'_> {
    /// Returns when consolidation, and so retention, last ran.
    pub(crate) fn last_consolidation(&self) -> Option<DateTime<Utc>> {
        last_consolidation(self.view.folder()?)
    }
}

pub(super) fn last_consolidation(folder: &Folder) -> Option<DateTime<Utc>> {
    folder.stat_as(LAST_CONSOLIDATION, Kind::File).map(|stat| stat.modified().into())
}
