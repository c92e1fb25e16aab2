//! Topics as wholes: listing them, and finding one by name.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Snapshot;
use super::dating::Day;
use super::file_facts::FileFacts;
use crate::agent::TopicName;
use crate::agent::topic_name::spelled_as_existing;
use crate::error::{Error, ErrorKind, Result, Warning, WarningKind};
use crate::text::names;
use crate::text::visible::{counted, visible};

/// A topic in brief.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Topic {
    /// Its name: the path of its file without `.md`.
    pub name: String,
    /// What its front matter says it is about.
    pub description: Option<String>,
    /// How many live facts it has.
    pub facts: usize,
    /// Its size, as it counts against the caps.
    pub bytes: u64,
    /// The date of its newest fact.
    pub updated: Option<chrono::NaiveDate>,
}

impl Topic {
    pub(crate) fn of(file: &FileFacts) -> Self {
        Self {
            name: file.topic().to_owned(),
            description: file.info.description.clone(),
            facts: file.info.facts,
            bytes: file.info.bytes,
            updated: file.info.newest.and_then(Day::date),
        }
    }

    /// Renders the topic as a list item that is safe to print.
    pub fn item(&self) -> String {
        let description =
            self.description.as_ref().map(|text| format!(": {text}")).unwrap_or_default();
        format!(
            "- {} ({}){}\n",
            visible(&self.name),
            counted(self.facts, "fact"),
            visible(&description)
        )
    }
}

/// Returns the one of `topics` that `name` means.
pub(crate) fn existing(
    snapshot: &Snapshot<'_>,
    name: &str,
    topics: &BTreeSet<&str>,
) -> Result<String> {
    // A file that a person named may have a name that mem would not give a new one.
    if topics.contains(name) {
        return Ok(name.to_owned());
    }
    let topic = spelled_as_existing(&TopicName::new(&snapshot.agent.guard, name)?, topics);
    if topics.contains(topic.as_str()) {
        return Ok(topic);
    }
    let hint = match names::nearest(&topic, topics.iter().copied()) {
        Some(near) => format!("did you mean `{near}`?"),
        None => "`mem status` lists the topics".to_owned(),
    };
    Err(Error::new(ErrorKind::NotFound, format!("there is no topic `{topic}`"), hint))
}

impl Snapshot<'_> {
    /// Returns the topic that a reader means. One that does not exist is no error: it gets a
    /// warning, and has no facts.
    pub(crate) fn topic_to_read(&self, name: &str) -> Result<String> {
        match existing(self, name, &self.topic_names()?) {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                self.warn(Warning::new(WarningKind::NoTopic, format!("{error}; {}", error.hint())));
                Ok(name.to_owned())
            }
            found => found,
        }
    }
}
