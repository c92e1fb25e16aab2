//! Letta's memory blocks as its API gives them. A block becomes a topic, read as Markdown.

use serde_json::Value;

use super::json::{self, UNKNOWN};
use super::markdown::MarkdownReader;
use crate::document::Document;
use crate::import::collected::{Collected, RecordPlace};
use crate::text::lines;

pub(crate) fn recognises(value: &Value) -> bool {
    is_block(value) || blocks_in(value).any(|(_, block)| is_block(block))
}

fn is_block(value: &Value) -> bool {
    // A list of labels and values alone could be any form's.
    value["label"].is_string()
        && value["value"].is_string()
        && ["limit", "read_only", "description", "id"]
            .iter()
            .any(|field| value.get(field).is_some())
}

/// Returns the blocks of an agent, of an agent file, or of a page of the API's list.
fn blocks_in(value: &Value) -> impl Iterator<Item = (usize, &Value)> {
    let lists = [&value["blocks"], &value["memory"]["blocks"], &value["items"]];
    json::items(lists.into_iter().find(|list| list.is_array()).unwrap_or(&Value::Null))
}

pub(crate) fn read(collected: &mut Collected<'_>, record_place: RecordPlace, value: &Value) {
    match blocks_in(value).next() {
        Some(_) => blocks_in(value)
            .for_each(|(at, block)| read_block(collected, record_place.item(at), block)),
        None => read_block(collected, record_place, value),
    }
    let agents = json::items(&value["agents"]).map(|(_, agent)| agent).chain([value]);
    let messages = agents.flat_map(|agent| json::items(&agent["messages"])).count();
    let blocks = blocks_in(value).count();
    for at in blocks..blocks + messages {
        collected.skip(
            record_place.item(at),
            "a message; of a Letta agent, only the blocks are imported",
        );
    }
}

fn read_block(collected: &mut Collected<'_>, record_place: RecordPlace, block: &Value) {
    let (Some(label), Some(text)) = (json::name(&block["label"]), block["value"].as_str()) else {
        collected.skip(record_place, UNKNOWN);
        return;
    };
    // Each agent of a file can have a block with this label.
    let id = json::name(&block["id"]).ok_or((collected.paths.len(), record_place));
    let topic = collected.things.topic_of(format!("{label} {id:?}"), |_| label.clone());
    let (bundle, count) = (collected.topic(&topic), collected.records.len());
    let document = Document::parse(lines::with_ending(text, "\n"));
    let title = document.title().and_then(|at| document.blocks()[at].heading());
    collected.bundles[bundle].title = title.map(|title| title.text.clone());
    collected.bundles[bundle].description = json::name(&block["description"]);
    let date = json::time(collected, &block["updated_at"]).and_then(json::day_of);
    MarkdownReader { bundle, folder: None, date, record_place: Some(record_place) }
        .read(collected, &document);
    if collected.records.len() == count {
        collected.skip(record_place, "it has no text");
    }
}
