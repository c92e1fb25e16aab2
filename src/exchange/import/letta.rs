//! Letta's memory blocks as its API gives them. A block becomes a topic, read as Markdown.

use serde_json::Value;

use super::haul::{Haul, Spot};
use super::json::{self, UNKNOWN};
use super::markdown::Reader;
use crate::document::Document;
use crate::text::lines;

pub(super) fn recognises(value: &Value) -> bool {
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

pub(super) fn read(haul: &mut Haul<'_>, spot: Spot, value: &Value) {
    match blocks_in(value).next() {
        Some(_) => blocks_in(value).for_each(|(at, block)| read_block(haul, spot.item(at), block)),
        None => read_block(haul, spot, value),
    }
}

fn read_block(haul: &mut Haul<'_>, spot: Spot, block: &Value) {
    let (Some(label), Some(text)) = (json::name(&block["label"]), block["value"].as_str()) else {
        haul.skip(spot, UNKNOWN);
        return;
    };
    let (bundle, count) = (haul.topic(&label), haul.records.len());
    let document = Document::parse(lines::with_ending(text, "\n"));
    let title = document.title().and_then(|at| document.blocks()[at].heading());
    haul.bundles[bundle].title = title.map(|title| title.text.clone());
    haul.bundles[bundle].description = json::name(&block["description"]);
    let date = json::time(haul, &block["updated_at"]).and_then(json::day_of);
    Reader { bundle, folder: None, date, spot: Some(spot) }.read(haul, &document);
    if haul.records.len() == count {
        haul.skip(spot, "it has no text");
    }
}
