//! The knowledge graph of MCP's reference memory server. An entity becomes a topic, and each of its
//! observations and relations a fact.

use serde_json::Value;

use super::haul::{Haul, Spot};
use super::json::{self, UNKNOWN};
use crate::memory::file_name;

pub(super) fn recognises(value: &Value) -> bool {
    (value["type"] == "entity" && value["name"].is_string())
        || (value["type"] == "relation" && value["from"].is_string())
        || is_whole_graph(value)
}

/// Tells whether a value is what the server's `read_graph` answers.
fn is_whole_graph(value: &Value) -> bool {
    value["entities"].is_array() && value["relations"].is_array()
}

pub(super) fn read(haul: &mut Haul<'_>, spot: Spot, value: &Value) {
    match value["type"].as_str() {
        Some("entity") => read_entity(haul, spot, value),
        Some("relation") => read_relation(haul, spot, value),
        _ if is_whole_graph(value) => {
            let entities = json::items(&value["entities"]);
            entities.for_each(|(at, entity)| read_entity(haul, spot.item(at), entity));
            let relations = json::items(&value["relations"]);
            relations.for_each(|(at, relation)| read_relation(haul, spot.item(at), relation));
        }
        _ => _ = haul.skip(spot, UNKNOWN),
    }
}

fn read_entity(haul: &mut Haul<'_>, spot: Spot, entity: &Value) {
    let Some(name) = json::name(&entity["name"]) else {
        haul.skip(spot, "the entity has no name");
        return;
    };
    let (bundle, kind) = (bundle_of(haul, &name), json::name(&entity["entityType"]));
    haul.bundles[bundle].description.clone_from(&kind);
    let observations = match &entity["observations"] {
        Value::Array(observations) => observations.as_slice(),
        Value::Null => &[],
        one => std::slice::from_ref(one),
    };
    if observations.is_empty() {
        // That it exists, and what it is, is all that is known of it.
        let text = kind.map_or_else(|| name.clone(), |kind| format!("{name} ({kind})"));
        haul.add_fact(bundle, spot, json::fact(&text));
    }
    for (at, observation) in observations.iter().enumerate() {
        let text = json::name(observation).unwrap_or_default();
        haul.add_fact(bundle, spot.item(at), json::fact(&text));
    }
}

fn read_relation(haul: &mut Haul<'_>, spot: Spot, relation: &Value) {
    match ["from", "relationType", "to"].map(|field| json::name(&relation[field])) {
        [Some(from), Some(kind), Some(to)] => {
            let bundle = bundle_of(haul, &from);
            haul.add_fact(bundle, spot, json::fact(&format!("{from} {kind} {to}")));
        }
        _ => _ = haul.skip(spot, "the relation lacks `from`, `to` or `relationType`"),
    }
}

fn bundle_of(haul: &mut Haul<'_>, entity: &str) -> usize {
    let guard = &haul.memory.guard;
    let topic = haul.things.topic_of(entity.to_owned(), |name| file_name(guard, name));
    let bundle = haul.topic(&topic);
    haul.bundles[bundle].title.get_or_insert_with(|| entity.to_owned());
    bundle
}
