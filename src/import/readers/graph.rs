//! The knowledge graph of MCP's reference memory server. An entity becomes a topic, and each of its
//! observations and relations a fact.

use serde_json::Value;

use super::json::{self, UNKNOWN};
use crate::import::add::file_name;
use crate::import::collected::{Collected, RecordPlace};

pub(crate) fn recognises(value: &Value) -> bool {
    (value["type"] == "entity" && value["name"].is_string())
        || (value["type"] == "relation" && value["from"].is_string())
        || is_whole_graph(value)
}

/// Tells whether a value is what the server's `read_graph` answers.
fn is_whole_graph(value: &Value) -> bool {
    value["entities"].is_array() && value["relations"].is_array()
}

pub(crate) fn read(collected: &mut Collected<'_>, record_place: RecordPlace, value: &Value) {
    match value["type"].as_str() {
        Some("entity") => read_entity(collected, record_place, value),
        Some("relation") => read_relation(collected, record_place, value),
        _ if is_whole_graph(value) => {
            let entities = json::items(&value["entities"]);
            entities.for_each(|(at, entity)| read_entity(collected, record_place.item(at), entity));
            let relations = json::items(&value["relations"]);
            relations.for_each(|(at, relation)| {
                read_relation(collected, record_place.item(at), relation)
            });
        }
        _ => _ = collected.skip(record_place, UNKNOWN),
    }
}

fn read_entity(collected: &mut Collected<'_>, record_place: RecordPlace, entity: &Value) {
    let Some(name) = json::name(&entity["name"]) else {
        collected.skip(record_place, "the entity has no name");
        return;
    };
    let (bundle, kind) = (bundle_of(collected, &name), json::name(&entity["entityType"]));
    collected.bundles[bundle].description.clone_from(&kind);
    let observations = match &entity["observations"] {
        Value::Array(observations) => observations.as_slice(),
        Value::Null => &[],
        one => std::slice::from_ref(one),
    };
    if observations.is_empty() {
        // That it exists, and what it is, is all that is known of it.
        let text = kind.map_or_else(|| name.clone(), |kind| format!("{name} ({kind})"));
        collected.add_fact(bundle, record_place, json::fact(&text));
    }
    for (at, observation) in observations.iter().enumerate() {
        let text = json::name(observation).unwrap_or_default();
        collected.add_fact(bundle, record_place.item(at), json::fact(&text));
    }
}

fn read_relation(collected: &mut Collected<'_>, record_place: RecordPlace, relation: &Value) {
    match ["from", "relationType", "to"].map(|field| json::name(&relation[field])) {
        [Some(from), Some(kind), Some(to)] => {
            let bundle = bundle_of(collected, &from);
            collected.add_fact(bundle, record_place, json::fact(&format!("{from} {kind} {to}")));
        }
        _ => _ = collected.skip(record_place, "the relation lacks `from`, `to` or `relationType`"),
    }
}

fn bundle_of(collected: &mut Collected<'_>, entity: &str) -> usize {
    let guard = &collected.agent.guard;
    let topic = collected.things.topic_of(entity.to_owned(), |name| file_name(guard, name));
    let bundle = collected.topic(&topic);
    collected.bundles[bundle].title.get_or_insert_with(|| entity.to_owned());
    bundle
}
