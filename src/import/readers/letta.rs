//! Letta's memory as its API gives it. A block becomes a topic, read as Markdown, and an archival
//! passage becomes a fact.

use serde_json::Value;

use super::json::{self, UNKNOWN};
use super::markdown::MarkdownReader;
use crate::document::Document;
use crate::import::collected::{Collected, RecordPlace};
use crate::text::lines;

const PASSAGES_TOPIC: &str = "archival-memory";

pub(crate) fn recognises(value: &Value) -> bool {
    let is_known = |value: &Value| is_block(value) || passage_in(value).is_some();
    is_known(value) || items_in(value).any(|(_, item)| is_known(item))
}

/// Returns the passage that a value is, or that it holds as a result of a search of all archives.
fn passage_in(value: &Value) -> Option<&Value> {
    [value, &value["passage"]].into_iter().find(|passage| {
        let has_id = passage["id"].as_str().is_some_and(|id| id.starts_with("passage-"));
        has_id || (passage["text"].is_string() && passage.get("archive_id").is_some())
    })
}

fn is_block(value: &Value) -> bool {
    // A list of labels and values alone could be any form's.
    value["label"].is_string()
        && value["value"].is_string()
        && ["limit", "read_only", "description", "id"]
            .iter()
            .any(|field| value.get(field).is_some())
}

/// Returns the blocks of an agent or an agent file, a page of the API's list, or a search's results.
fn items_in(value: &Value) -> impl Iterator<Item = (usize, &Value)> {
    let lists = [&value["blocks"], &value["memory"]["blocks"], &value["items"], &value["results"]];
    json::items(lists.into_iter().find(|list| list.is_array()).unwrap_or(&Value::Null))
}

pub(crate) fn read(collected: &mut Collected<'_>, record_place: RecordPlace, value: &Value) {
    match items_in(value).next() {
        Some(_) => {
            items_in(value).for_each(|(at, item)| read_item(collected, record_place.item(at), item))
        }
        None => read_item(collected, record_place, value),
    }
    let agents = json::items(&value["agents"]).map(|(_, agent)| agent).chain([value]);
    let messages = agents.flat_map(|agent| json::items(&agent["messages"])).count();
    let blocks = items_in(value).count();
    for at in blocks..blocks + messages {
        collected.skip(
            record_place.item(at),
            "a message; of a Letta agent, only the blocks are imported",
        );
    }
}

fn read_item(collected: &mut Collected<'_>, record_place: RecordPlace, item: &Value) {
    match passage_in(item) {
        Some(passage) => read_passage(collected, record_place, passage),
        None => read_block(collected, record_place, item),
    }
}

/// A search of an agent's passages calls the fields `content` and `timestamp`.
fn read_passage(collected: &mut Collected<'_>, record_place: RecordPlace, passage: &Value) {
    let field = |names: &[&str]| names.iter().find_map(|name| passage[name].as_str());
    if passage["is_deleted"] == true {
        collected.skip(record_place, "it is deleted");
        return;
    }
    let mut fact = json::fact(field(&["text", "content"]).unwrap_or_default());
    let time = field(&["created_at", "createdAt", "timestamp"]);
    let day = |time| json::day(collected, time);
    fact.wording.stamp.date = time.and_then(|time| day(time).or_else(|| day(time.get(..10)?)));
    let bundle = collected.topic(PASSAGES_TOPIC);
    collected.add_fact(bundle, record_place, fact);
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
