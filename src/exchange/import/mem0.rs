//! The result of mem0's `get_all`. Each user's memories get a topic of their own.

use serde_json::Value;

use super::Format;
use super::haul::{Haul, Spot};
use super::json::{self, UNKNOWN};
use crate::conversation::looks_secret;
use crate::error::{Error, Result, Warning};
use crate::memory::file_name;
use crate::text::visible::some_of;

/// How many memories the local `get_all` returns unless it is asked for more.
const DEFAULT_PAGE: usize = 20;
/// Stands for a user whose id looks like a secret.
const UNNAMED: &str = "users/redacted";
const LISTS: [&str; 2] = ["results", "memories"];

pub(super) fn recognises(value: &Value) -> bool {
    let is_memory = |value: &Value| value["memory"].is_string();
    let holds_memories = |list: &Vec<Value>| list.is_empty() || list.iter().any(is_memory);
    is_memory(value) || list_in(value).and_then(Value::as_array).is_some_and(holds_memories)
}

fn list_in(value: &Value) -> Option<&Value> {
    LISTS.iter().map(|name| &value[name]).find(|list| list.is_array())
}

pub(super) fn read(haul: &mut Haul<'_>, spot: Spot, value: &Value) {
    let Some(list) = list_in(value) else {
        return read_memory(haul, spot, value);
    };
    json::items(list).for_each(|(at, memory)| read_memory(haul, spot.item(at), memory));
    let count = json::items(list).count();
    for (at, _) in json::items(&value["relations"]) {
        haul.skip(spot.item(count + at), "a relation, which mem0 derives from the memories");
    }
    if !value["next"].is_null() {
        haul.warn("partial", "this is one page of several; import the others too");
    } else if count == DEFAULT_PAGE && value.get("count").is_none() {
        let message = "it has exactly 20 memories, which is where get_all stops; raise its top_k if there are more";
        haul.warn("partial", message);
    }
}

fn read_memory(haul: &mut Haul<'_>, spot: Spot, memory: &Value) {
    let user = json::name(&memory["user_id"]);
    let Some(text) = memory["memory"].as_str() else {
        haul.skip(spot, UNKNOWN);
        return;
    };
    if haul.import.user.is_some() && haul.import.user != user {
        haul.skip(spot, "it is not of the user that was asked for");
        return;
    }
    let guard = &haul.memory.guard;
    let of_agent =
        || Some(format!("agents/{}", file_name(guard, &json::name(&memory["agent_id"])?)));
    let of_user = |user: &str| match looks_secret(guard, user) {
        true => UNNAMED.to_owned(),
        false => format!("users/{}", file_name(guard, user)),
    };
    let topic = user.map(|user| haul.users.topic_of(user, of_user)).or_else(of_agent);
    let mut fact = json::fact(text);
    let given = |value: &&Value| !value.is_null() && **value != "";
    let stated = [&memory["updated_at"], &memory["created_at"]].into_iter().find(given);
    let expiry = [&memory["expiration_date"], &memory["metadata"]["expiration_date"]]
        .into_iter()
        .find(given);
    let days = [stated, expiry].map(|value| Some(json::time(haul, value?).and_then(json::day_of)));
    [fact.wording.stamp.date, fact.wording.stamp.until] = days.map(Option::flatten);
    let bundle = haul.topic(topic.as_deref().unwrap_or("general"));
    haul.add_fact(bundle, spot, fact);
    if days.contains(&Some(None)) {
        haul.remark("without a date that is ambiguous or unreadable; write it as YYYY-MM-DD");
    }
}

pub(super) fn warn_of_users(haul: &mut Haul<'_>) {
    let mut topics: Vec<&String> = haul.users.topics().collect();
    topics.sort_unstable();
    if topics.len() > 1 {
        let message = format!(
            "the memories are of {} users, each in a topic of its own ({}), and this agent recalls \
             them all; to keep users apart, import each into its own agent with --user ID",
            topics.len(),
            some_of(&topics, 3)
        );
        haul.warnings.push(Warning::new("several-users", message));
    }
    if topics.iter().any(|topic| *topic == UNNAMED) {
        let message = format!(
            "a user's id looks like a secret, so the topic is {UNNAMED}, which another import \
             may use for another user; rename it with `mem topic rename`"
        );
        haul.warnings.push(Warning::new("redacted", message));
    }
}

/// `--user` asks for one person's memories, so the others' must not come in without a word.
pub(super) fn check_user(haul: &mut Haul<'_>) -> Result<()> {
    if haul.import.user.is_none() || haul.formats.iter().all(|format| *format == Format::Mem0) {
        return Ok(());
    }
    if !haul.formats.contains(&Format::Mem0) {
        let message = "--user picks from a mem0 file, and these files have no users";
        return Err(Error::usage(message, "leave it out to import all that they hold"));
    }
    let message = "--user picks only from the mem0 files; the others are imported whole";
    haul.warnings.push(Warning::new("user", message));
    Ok(())
}
