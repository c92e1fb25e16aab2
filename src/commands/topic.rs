//! Renaming a topic and describing it.

use serde::Serialize;

use crate::agent::{Agent, TopicName, input};
use crate::document::Link;
use crate::error::{Error, ErrorKind, Outcome, Result};
use crate::snapshot::index;
use crate::store::INDEX;
use crate::store::layout::{self, ARCHIVE, INDEX_TOPIC};
use crate::store::platform::MAY_IGNORE_CASE;
use crate::transaction::{self, OperationKind, Transaction};

const LONGEST_DESCRIPTION: u64 = 1024;

/// The result of renaming or describing a topic.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct TopicChanged {
    /// The topic's name afterwards.
    pub topic: String,
}

pub(crate) fn rename_topic(agent: &Agent, old: &str, new: &str) -> Result<Outcome<TopicChanged>> {
    let changed = transaction::run(agent, OperationKind::Rename, |transaction| {
        let old = transaction.existing_topic(old)?;
        let mut topic = transaction.topic_named(new)?.into_string();
        if old == INDEX_TOPIC {
            return Err(Error::new(
                ErrorKind::Name,
                "the index cannot be renamed",
                "move its facts with `mem move`",
            ));
        } else if topic == old && !MAY_IGNORE_CASE {
            // Only the spelling changes.
            topic = TopicName::new(&agent.guard, new)?.into_string();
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

pub(crate) fn describe_topic(
    agent: &Agent,
    topic: &str,
    description: &str,
) -> Result<Outcome<TopicChanged>> {
    input::refuse_secrets("description", description, &agent.guard.scan(description))?;
    let description = description.split_whitespace().collect::<Vec<_>>().join(" ");
    input::refuse_excess(
        "description",
        description.len(),
        LONGEST_DESCRIPTION,
        "say it in one short line",
    )?;
    let description = Some(description.as_str()).filter(|text| !text.is_empty());
    let changed = transaction::run(agent, OperationKind::Describe, |transaction| {
        let topic = transaction.topic_named(topic)?;
        transaction
            .open_topic(&topic)?
            .edit(|document| document.set_field("description", description))?;
        // Asked for by name, the new description also takes the place of one typed in the index.
        let path = transaction.snapshot.live_path(&topic);
        let listed = transaction.open(INDEX).ok().and_then(|open_file| {
            index::links(open_file.document())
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

pub(crate) fn rename(transaction: &mut Transaction<'_>, old: &str, new: &str) -> Result<()> {
    let (old_path, new_path) =
        (transaction.snapshot.live_path(old), transaction.snapshot.live_path(new));
    let archives = transaction.archives_of(old);
    let moved = |path: String| {
        let name = path.rsplit('/').next().unwrap_or_default().to_owned();
        (path, format!("{ARCHIVE}/{new}/{name}"))
    };
    let (old_title, new_title) = (layout::title_for(old), layout::title_for(new));
    for (from, to) in archives.into_iter().map(moved).chain([(old_path.clone(), new_path.clone())])
    {
        let open_file = transaction.open(&from)?;
        let file = open_file.after();
        open_file.set(None);
        let open_file = transaction.open(&to)?;
        open_file.set(file);
        // A title that mem made from the name follows it; one that a person chose stays.
        let title =
            open_file.document().title().and_then(|at| open_file.document().blocks()[at].heading());
        if let Some(span) =
            title.filter(|title| title.text == old_title).map(|title| title.text_span.clone())
        {
            open_file.edit(|document| document.replace_span(span, &new_title))?;
        }
    }
    // The line keeps its place and its words. If the index is unreadable, it stays as it is.
    let Ok(open_file) = transaction.open(INDEX) else {
        return Ok(());
    };
    let lines = index::links(open_file.document()).filter(|(_, link)| link.target == old_path);
    for (at, link) in lines.map(|(at, link)| (at, link.clone())).collect::<Vec<_>>() {
        let title = if link.title == old_title { new_title.clone() } else { link.title };
        let line = Link { title, target: new_path.clone(), description: link.description };
        open_file.edit(|document| document.replace_lines(at, &line.to_string()))?;
    }
    Ok(())
}
