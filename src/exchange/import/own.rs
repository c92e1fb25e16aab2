//! What mem itself writes: an export, and the conversations in an agent's directory.

use std::borrow::Cow;

use chrono::NaiveTime;
use serde::Deserialize;
use serde_json::Value;

use super::haul::{Haul, Spot};
use super::json::{self, UNKNOWN, Values};
use super::sources::Source;
use crate::conversation::{ArrivingTurn, MovingState};
use crate::error::{Error, ErrorKind, Result};
use crate::exchange::records::{DAYS, FORMAT, FactRecord, Record, TIMES, TopicRecord};
use crate::memory::layout::{self, CONVERSATIONS};
use crate::memory::{Bundle, Shelved};
use crate::store::alias;
use crate::text::dates;

pub(super) fn recognises(source: &Source, value: &Value) -> bool {
    let first = value["records"].get(0).unwrap_or(value);
    let has_home = first["topic"].is_string() || first["conversation"].is_string();
    (has_known_kind(first) && (has_home || Record::deserialize(first).is_ok()))
        || (conversation_of(source).is_some() && value["text"].is_string())
}

pub(super) fn read(haul: &mut Haul<'_>, source: &Source, values: &Values) -> Result<()> {
    let mut format = FORMAT;
    values.each(haul, |haul, spot, value| {
        let mut read =
            |haul: &mut Haul<'_>, spot, value| format = format.max(read_record(haul, spot, value));
        match conversation_of(source) {
            Some(conversation) => read_line(haul, source, (spot, value), conversation),
            // As `mem export --json` has them.
            None if value["records"].is_array() => {
                json::items(&value["records"])
                    .for_each(|(at, value)| read(haul, spot.item(at), value));
            }
            None => read(haul, spot, value),
        }
    });
    if format > FORMAT {
        let message =
            format!("it is an export in format {format}, and this version reads {FORMAT}");
        return Err(Error::new(ErrorKind::Format, message, "update mem"));
    }
    Ok(())
}

fn has_known_kind(value: &Value) -> bool {
    Record::KINDS.iter().any(|kind| value["type"] == *kind)
}

/// Reads a record, whose dates a script may have spelled in any way, or says why it is none.
fn parse(haul: &Haul<'_>, value: &Value) -> Result<Record, Cow<'static, str>> {
    if !has_known_kind(value) {
        return Err(UNKNOWN.into());
    }
    Record::deserialize(value).or_else(|_| {
        let mut value = value.clone();
        for name in DAYS.into_iter().chain(TIMES) {
            if let Some(time) = json::time(haul, &value[name]) {
                value[name] = match DAYS.contains(&name) {
                    true => dates::local_day(time).to_string().into(),
                    false => time.to_rfc3339().into(),
                };
            }
        }
        Record::deserialize(&value).map_err(|_| Record::fault_in(&value).into())
    })
}

/// Returns the format number that the record states, or zero.
fn read_record(haul: &mut Haul<'_>, spot: Spot, value: &Value) -> u32 {
    match parse(haul, value) {
        Ok(Record::Export { format, alias_key, .. }) => {
            haul.key = alias_key.as_deref().and_then(alias::Keys::parse).or(haul.key.take());
            return format;
        }
        Ok(Record::Topic(TopicRecord {
            topic,
            path,
            title,
            description,
            front_matter,
            has_stub,
            archived,
            reason,
        })) => {
            let number = bundle_of(haul, &topic, &path, archived, reason);
            let bundle = &mut haul.bundles[number];
            *bundle =
                Bundle { title, description, front_matter, has_stub, ..std::mem::take(bundle) };
        }
        Ok(Record::Fact(fact)) => {
            let FactRecord { topic, path, archived, reason, .. } = &fact;
            let bundle = bundle_of(haul, topic, path, *archived, reason.clone());
            let before = haul.bundles[bundle].facts.last().map(|arrival| &arrival.fact);
            haul.add_fact(bundle, spot, fact.into_addition(before));
        }
        Ok(Record::Turn { id, conversation, role, text, at }) => {
            haul.add_turn(
                spot,
                ArrivingTurn { id, ..ArrivingTurn::new(&conversation, &role, &text, at) },
            );
        }
        Ok(Record::State { conversation, text, updated, after }) => {
            haul.add_state(spot, MovingState { conversation, text, updated, after });
        }
        Err(reason) => _ = haul.skip(spot, reason),
    }
    0
}

fn bundle_of(
    haul: &mut Haul<'_>,
    topic: &str,
    path: &str,
    archived: bool,
    reason: Option<String>,
) -> usize {
    let name = path.rsplit('/').next().and_then(layout::stem);
    let shelved = archived.then(|| Shelved { name: name.map(str::to_owned), reason });
    let label = format!("copy {:?}", (haul.paths.len(), topic, &shelved));
    haul.bundle_called(label, || Bundle {
        topic: topic.to_owned(),
        shelved,
        is_copy: true,
        ..Bundle::default()
    })
}

/// Returns the conversation whose folder a file is in, in an agent's directory.
fn conversation_of(source: &Source) -> Option<&str> {
    match source.relative.split('/').collect::<Vec<_>>()[..] {
        [CONVERSATIONS, name, _] if source.is_agents => Some(name),
        _ => None,
    }
}

/// Reads a line of one of mem's transcripts.
fn read_line(haul: &mut Haul<'_>, source: &Source, (spot, line): (Spot, &Value), folder: &str) {
    let of_file = || Some(dates::iso_day(source.name())?.and_time(NaiveTime::MIN).and_utc());
    let (Some(text), Some(at)) =
        (line["text"].as_str(), json::time(haul, &line["at"]).or_else(of_file))
    else {
        haul.skip(spot, "it has no text or no time");
        return;
    };
    let conversation = line["conversation"].as_str().filter(|_| alias::is_alias(folder));
    let turn = ArrivingTurn::new(
        conversation.unwrap_or(folder),
        line["role"].as_str().unwrap_or_default(),
        text,
        at,
    );
    let (id, place) = (json::name(&line["id"]), spot.line.unwrap_or(0));
    haul.add_turn(spot, ArrivingTurn { id, place, ..turn });
}

/// Reads a file if it is a conversation's state, and tells whether it is.
pub(super) fn read_state(haul: &mut Haul<'_>, source: &Source, text: &str) -> bool {
    let Some(folder) = conversation_of(source).filter(|_| source.name() == "state") else {
        return false;
    };
    // Where the folder has an alias, the turns that were read just before have the id.
    let is_beside =
        |turn: &&ArrivingTurn| haul.paths[haul.records[turn.record].file].contains(folder);
    let last = haul.turns.last().filter(|_| alias::is_alias(folder)).filter(is_beside);
    let state = MovingState::of_file(last.map_or(folder, |turn| &turn.conversation), text);
    haul.add_state(Spot::line(1), state);
    true
}
