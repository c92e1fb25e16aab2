//! What mem itself writes: an export, and the conversations in an agent's directory.

use std::borrow::Cow;

use chrono::NaiveTime;
use serde::Deserialize;
use serde_json::Value;

use super::json::{self, JsonValues, UNKNOWN};
use crate::conversation::PortableState;
use crate::error::{Error, ErrorKind, Result};
use crate::import::add::turns::IncomingTurn;
use crate::import::add::{ArchiveInfo, Bundle};
use crate::import::collected::{Collected, RecordPlace};
use crate::import::records::{DAYS, FORMAT, FactRecord, Record, TIMES, TopicRecord};
use crate::import::sources::Source;
use crate::store::alias;
use crate::store::layout::{self, CONVERSATIONS};
use crate::text::dates;

pub(crate) fn recognises(source: &Source, value: &Value) -> bool {
    let first = value["records"].get(0).unwrap_or(value);
    let has_home = first["topic"].is_string() || first["conversation"].is_string();
    (has_known_kind(first) && (has_home || Record::deserialize(first).is_ok()))
        || (conversation_of(source).is_some() && value["text"].is_string())
}

pub(crate) fn read(
    collected: &mut Collected<'_>,
    source: &Source,
    values: &JsonValues,
) -> Result<()> {
    let mut format = FORMAT;
    values.each(collected, |collected, record_place, value| {
        let mut read = |collected: &mut Collected<'_>, record_place, value| {
            format = format.max(read_record(collected, record_place, value))
        };
        match conversation_of(source) {
            Some(conversation) => read_line(collected, source, (record_place, value), conversation),
            // As `mem export --json` has them.
            None if value["records"].is_array() => {
                json::items(&value["records"])
                    .for_each(|(at, value)| read(collected, record_place.item(at), value));
            }
            None => read(collected, record_place, value),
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
fn parse(collected: &Collected<'_>, value: &Value) -> Result<Record, Cow<'static, str>> {
    if !has_known_kind(value) {
        return Err(UNKNOWN.into());
    }
    Record::deserialize(value).or_else(|_| {
        let mut value = value.clone();
        for name in DAYS.into_iter().chain(TIMES) {
            if let Some(time) = json::time(collected, &value[name]) {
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
fn read_record(collected: &mut Collected<'_>, record_place: RecordPlace, value: &Value) -> u32 {
    match parse(collected, value) {
        Ok(Record::Export { format, alias_key, .. }) => {
            collected.key =
                alias_key.as_deref().and_then(alias::Keys::parse).or(collected.key.take());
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
            let number = bundle_of(collected, &topic, &path, archived, reason);
            let bundle = &mut collected.bundles[number];
            *bundle =
                Bundle { title, description, front_matter, has_stub, ..std::mem::take(bundle) };
        }
        Ok(Record::Fact(fact)) => {
            let FactRecord { topic, path, archived, reason, .. } = &fact;
            let bundle = bundle_of(collected, topic, path, *archived, reason.clone());
            let before = collected.bundles[bundle].facts.last().map(|incoming| &incoming.fact);
            collected.add_fact(bundle, record_place, fact.into_addition(before));
        }
        Ok(Record::Turn { id, conversation, role, text, at }) => {
            collected.add_turn(
                record_place,
                IncomingTurn { id, ..IncomingTurn::new(&conversation, &role, &text, at) },
            );
        }
        Ok(Record::State { conversation, text, updated, after }) => {
            collected.add_state(record_place, PortableState { conversation, text, updated, after });
        }
        Err(reason) => _ = collected.skip(record_place, reason),
    }
    0
}

fn bundle_of(
    collected: &mut Collected<'_>,
    topic: &str,
    path: &str,
    archived: bool,
    reason: Option<String>,
) -> usize {
    let name = path.rsplit('/').next().and_then(layout::stem);
    let archive_info = archived.then(|| ArchiveInfo { name: name.map(str::to_owned), reason });
    let label = format!("copy {:?}", (collected.paths.len(), topic, &archive_info));
    collected.bundle_called(label, || Bundle {
        topic: topic.to_owned(),
        archive_info,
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
fn read_line(
    collected: &mut Collected<'_>,
    source: &Source,
    (record_place, line): (RecordPlace, &Value),
    folder: &str,
) {
    let of_file = || Some(dates::iso_day(source.name())?.and_time(NaiveTime::MIN).and_utc());
    let (Some(text), Some(at)) =
        (line["text"].as_str(), json::time(collected, &line["at"]).or_else(of_file))
    else {
        collected.skip(record_place, "it has no text or no time");
        return;
    };
    let conversation = line["conversation"].as_str().filter(|_| alias::is_alias(folder));
    let turn = IncomingTurn::new(
        conversation.unwrap_or(folder),
        line["role"].as_str().unwrap_or_default(),
        text,
        at,
    );
    let (id, place) = (json::name(&line["id"]), record_place.line.unwrap_or(0));
    collected.add_turn(record_place, IncomingTurn { id, place, ..turn });
}

/// Reads a file if it is a conversation's state, and tells whether it is.
pub(crate) fn read_state(collected: &mut Collected<'_>, source: &Source, text: &str) -> bool {
    let Some(folder) = conversation_of(source).filter(|_| source.name() == "state") else {
        return false;
    };
    // Where the folder has an alias, the turns that were read just before have the id.
    let is_beside = |turn: &&IncomingTurn| {
        collected.paths[collected.records[turn.record].file].contains(folder)
    };
    let last = collected.turns.last().filter(|_| alias::is_alias(folder)).filter(is_beside);
    let state = PortableState::of_file(last.map_or(folder, |turn| &turn.conversation), text);
    collected.add_state(RecordPlace::line(1), state);
    true
}
