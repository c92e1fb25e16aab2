//! Topics as wholes: finding one by name, renaming it and describing it.

use super::topic_name::{TopicName, spelled_as_existing};
use crate::error::WarningKind;
use crate::memory::OperationKind;
use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::digest::{Day, Digest};
use super::layout::{self, ARCHIVE, INDEX, INDEX_TOPIC};
use super::{Memory, Snapshot, Transaction, index, input};
use crate::document::Link;
use crate::error::{Error, ErrorKind, Outcome, Result};
use crate::text::names;
use crate::text::visible::{counted, visible};

const LONGEST_DESCRIPTION: u64 = 1024;

/// A topic in brief.
#[derive(Debug, Clone, Serialize, Deserialize)]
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

/// The result of renaming or describing a topic.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct TopicChanged {
    /// The topic's name afterwards.
    pub topic: String,
}

impl Topic {
    pub(crate) fn of(file: &Digest) -> Self {
        Self {
            name: file.topic().to_owned(),
            description: file.head.description.clone(),
            facts: file.head.facts,
            bytes: file.head.bytes,
            updated: file.head.newest.and_then(Day::date),
        }
    }

    /// Spells the topic as a list item that is safe to print.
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

impl Memory {
    /// Gives a topic, with its archive, another name.
    pub fn rename_topic(&self, old: &str, new: &str) -> Result<Outcome<TopicChanged>> {
        let changed = self.change(OperationKind::Rename, |transaction| {
            let old = transaction.existing_topic(old)?;
            let mut topic = transaction.topic_named(new)?.into_string();
            if old == INDEX_TOPIC {
                return Err(Error::new(
                    ErrorKind::Name,
                    "the index cannot be renamed",
                    "move its facts with `mem move`",
                ));
            } else if topic == old && !crate::store::platform::MAY_IGNORE_CASE {
                // Only the spelling changes.
                topic = TopicName::new(&self.guard, new)?.into_string();
            } else if topic != old && transaction.topic_names()?.contains(topic.as_str()) {
                let message = format!("the topic `{topic}` exists already");
                return Err(Error::new(
                    ErrorKind::Conflict,
                    message,
                    "choose another name, or merge them with `mem move`",
                ));
            }
            if topic != old {
                rename(transaction, &old, &topic)?;
            }
            transaction.reason = format!("renamed {old} to {topic}");
            Ok(TopicChanged { topic })
        })?;
        Ok(changed.outcome)
    }

    /// Sets the line that says what a topic is about, creating the topic if need be. An empty
    /// description removes it.
    pub fn describe_topic(&self, topic: &str, description: &str) -> Result<Outcome<TopicChanged>> {
        input::refuse_secrets("description", description, &self.guard.scan(description))?;
        let description = description.split_whitespace().collect::<Vec<_>>().join(" ");
        input::refuse_excess(
            "description",
            description.len(),
            LONGEST_DESCRIPTION,
            "say it in one short line",
        )?;
        let description = Some(description.as_str()).filter(|text| !text.is_empty());
        let changed = self.change(OperationKind::Describe, |transaction| {
            let topic = transaction.topic_named(topic)?;
            transaction
                .topic_page(&topic)?
                .edit(|document| document.set_field("description", description))?;
            // Asked for by name, the new description also takes the place of one typed in the index.
            let path = transaction.snapshot.live_path(&topic);
            let listed = transaction.page(INDEX).ok().and_then(|page| {
                index::links(page.document())
                    .find(|(_, link)| link.target == path)?
                    .1
                    .description
                    .clone()
            });
            transaction.old_descriptions.insert(path, listed);
            transaction.reason = format!("described {topic}");
            Ok(TopicChanged { topic: topic.into_string() })
        })?;
        Ok(changed.outcome)
    }
}

pub(super) fn rename(transaction: &mut Transaction<'_>, old: &str, new: &str) -> Result<()> {
    let (old_path, new_path) =
        (transaction.snapshot.live_path(old), transaction.snapshot.live_path(new));
    let archives = transaction.archives().remove(old).unwrap_or_default();
    let moved = |path: String| {
        let name = path.rsplit('/').next().unwrap_or_default().to_owned();
        (path, format!("{ARCHIVE}/{new}/{name}"))
    };
    let (old_title, new_title) = (layout::title_for(old), layout::title_for(new));
    for (from, to) in archives.into_iter().map(moved).chain([(old_path.clone(), new_path.clone())])
    {
        let page = transaction.page(&from)?;
        let file = page.after();
        page.set(None);
        let page = transaction.page(&to)?;
        page.set(file);
        // A title that mem made from the name follows it; one that a person chose stays.
        let title = page.document().title().and_then(|at| page.document().blocks()[at].heading());
        if let Some(span) =
            title.filter(|title| title.text == old_title).map(|title| title.text_span.clone())
        {
            page.edit(|document| document.replace_span(span, &new_title))?;
        }
    }
    // The line keeps its place and its words. If the index is unreadable, it stays as it is.
    let Ok(page) = transaction.page(INDEX) else {
        return Ok(());
    };
    let lines = index::links(page.document()).filter(|(_, link)| link.target == old_path);
    for (at, link) in lines.map(|(at, link)| (at, link.clone())).collect::<Vec<_>>() {
        let title = if link.title == old_title { new_title.clone() } else { link.title };
        let line = Link { title, target: new_path.clone(), description: link.description };
        page.edit(|document| document.replace_lines(at, &line.to_string()))?;
    }
    Ok(())
}

/// Returns the one of `topics` that `name` means.
pub(super) fn existing(
    snapshot: &Snapshot<'_>,
    name: &str,
    topics: &BTreeSet<&str>,
) -> Result<String> {
    // A file that a person named may have a name that mem would not give a new one.
    if topics.contains(name) {
        return Ok(name.to_owned());
    }
    let topic = spelled_as_existing(&TopicName::new(&snapshot.memory.guard, name)?, topics);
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
    pub(super) fn topic_to_read(&self, name: &str) -> Result<String> {
        match existing(self, name, &self.topic_names()?) {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                self.warn(crate::error::Warning::new(
                    WarningKind::NoTopic,
                    format!("{error}; {}", error.hint()),
                ));
                Ok(name.to_owned())
            }
            found => found,
        }
    }
}
