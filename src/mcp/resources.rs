//! The index and the topics as resources, redacted.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use rmcp::model::{ReadResourceResult, Resource, ResourceContents, ResourceTemplate};

use crate::agent::Agent;
use crate::error::{Error, ErrorKind, Result};
use crate::snapshot;
use crate::store::{self, layout};

const INDEX: &str = "mem://index";
const TOPICS: &str = "mem://topics/";
const MARKDOWN: &str = "text/markdown";
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'/');

pub(super) fn list(agent: &Agent) -> Result<Vec<Resource>> {
    let topics = snapshot::read(agent, |snapshot| snapshot.topics())?.value;
    let topics =
        topics.into_iter().filter(|topic| topic.name != layout::INDEX_TOPIC).map(|topic| {
            let uri = format!("{TOPICS}{}", utf8_percent_encode(&topic.name, RESERVED));
            let mut resource = Resource::new(uri, topic.name).with_size(topic.bytes);
            resource.description = topic.description;
            resource
        });
    let index = Resource::new(INDEX, store::INDEX).with_description("The index of the topics");
    Ok([index]
        .into_iter()
        .chain(topics)
        .map(|resource| resource.with_mime_type(MARKDOWN))
        .collect())
}

pub(super) fn template() -> ResourceTemplate {
    ResourceTemplate::new(format!("{TOPICS}{{topic}}"), "topic").with_mime_type(MARKDOWN)
}

pub(super) fn read(agent: &Agent, uri: &str) -> Result<ReadResourceResult> {
    let text = snapshot::read(agent, |snapshot| match uri.strip_prefix(TOPICS) {
        // The name is looked up among the topics, and never opened as a path.
        Some(name) => match snapshot.file_of(&percent_decode_str(name).decode_utf8_lossy())? {
            Some(path) => snapshot.shown_file(&path),
            None => Ok(None),
        },
        None if uri == INDEX => Ok(Some(snapshot.shown_file(store::INDEX)?.unwrap_or_default())),
        None => Ok(None),
    })?;
    let missing =
        || Error::new(ErrorKind::NotFound, "there is no such resource", "list the resources");
    let contents = ResourceContents::text(text.value.ok_or_else(missing)?, uri);
    Ok(ReadResourceResult::new(vec![contents.with_mime_type(MARKDOWN)]))
}
