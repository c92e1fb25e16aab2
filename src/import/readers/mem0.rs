//! The result of mem0's `get_all`. An agent takes one user's memories, since it recalls all it has.

use serde_json::Value;

use super::json::{self, UNKNOWN};
use crate::conversation::looks_secret;
use crate::error::{Error, Result, Warning, WarningKind};
use crate::import::add::file_name;
use crate::import::collected::{Collected, RecordPlace};
use crate::import::format::Format;
use crate::snapshot::Snapshot;
use crate::text::names;
use crate::text::visible::{excerpt, some_of};

/// How many memories the local `get_all` returns unless it is asked for more.
const DEFAULT_PAGE: usize = 20;
/// Stands for a user whose id looks like a secret.
const UNNAMED: &str = "users/redacted";
const LISTS: [&str; 2] = ["results", "memories"];

pub(crate) fn recognises(value: &Value) -> bool {
    let is_memory = |value: &Value| value["memory"].is_string();
    let holds_memories = |list: &Vec<Value>| list.is_empty() || list.iter().any(is_memory);
    is_memory(value) || list_in(value).and_then(Value::as_array).is_some_and(holds_memories)
}

fn list_in(value: &Value) -> Option<&Value> {
    LISTS.iter().map(|name| &value[name]).find(|list| list.is_array())
}

pub(crate) fn read(collected: &mut Collected<'_>, record_place: RecordPlace, value: &Value) {
    let Some(list) = list_in(value) else {
        return read_memory(collected, record_place, value);
    };
    json::items(list)
        .for_each(|(at, memory)| read_memory(collected, record_place.item(at), memory));
    let count = json::items(list).count();
    for (at, _) in json::items(&value["relations"]) {
        collected.skip(
            record_place.item(count + at),
            "a relation, which mem0 derives from the memories",
        );
    }
    if !value["next"].is_null() {
        collected.warn(WarningKind::Partial, "this is one page of several; import the others too");
    } else if count == DEFAULT_PAGE && value.get("count").is_none() {
        let message = "it has exactly 20 memories, which is where get_all stops; raise its top_k if there are more";
        collected.warn(WarningKind::Partial, message);
    }
}

/// Returns a field as the Python client names it, or else as the JavaScript one does.
fn field<'v>(value: &'v Value, name: &str) -> &'v Value {
    let (first, rest) = name.split_once('_').unwrap_or((name, "_"));
    let in_camel_case = format!("{first}{}{}", rest[..1].to_uppercase(), &rest[1..]);
    value.get(name).filter(|value| !value.is_null()).unwrap_or(&value[in_camel_case])
}

fn read_memory(collected: &mut Collected<'_>, record_place: RecordPlace, memory: &Value) {
    let user = json::name(field(memory, "user_id"));
    let Some(text) = memory["memory"].as_str() else {
        collected.skip(record_place, UNKNOWN);
        return;
    };
    if collected.import.user.is_some() && collected.import.user != user {
        collected.skip(record_place, "it is not of the user that was asked for");
        return;
    }
    let guard = &collected.agent.guard;
    let of_agent =
        || Some(format!("agents/{}", file_name(guard, &json::name(field(memory, "agent_id"))?)));
    let of_user = |user: &str| match looks_secret(guard, user) {
        true => UNNAMED.to_owned(),
        false => format!("users/{}", file_name(guard, user)),
    };
    let topic = user.map(|user| collected.users.topic_of(user, of_user)).or_else(of_agent);
    let mut fact = json::fact(text);
    let given = |value: &&Value| !value.is_null() && **value != "";
    let stated = [field(memory, "updated_at"), field(memory, "created_at")].into_iter().find(given);
    let expiry = [memory, &memory["metadata"]]
        .map(|value| field(value, "expiration_date"))
        .into_iter()
        .find(given);
    let days =
        [stated, expiry].map(|value| Some(json::time(collected, value?).and_then(json::day_of)));
    [fact.wording.stamp.date, fact.wording.stamp.until] = days.map(Option::flatten);
    let bundle = collected.topic(topic.as_deref().unwrap_or("general"));
    collected.add_fact(bundle, record_place, fact);
    if days.contains(&Some(None)) {
        collected.remark("without a date that is ambiguous or unreadable; write it as YYYY-MM-DD");
    }
}

pub(crate) fn refuse_several_users(collected: &mut Collected<'_>) -> Result<()> {
    let shown = |user: &String| match looks_secret(&collected.agent.guard, user) {
        true => "one whose id looks like a secret".to_owned(),
        false => excerpt(user, 60),
    };
    let mut users: Vec<String> = collected.users.ids().map(shown).collect();
    users.sort_unstable();
    if users.len() > 1 {
        return Err(Error::usage(
            format!(
                "nothing was imported: the memories are of {} users ({}), and one agent would recall them all",
                users.len(),
                some_of(&users, 10)
            ),
            "give each user an agent, with `mem -a AGENT import FILE --user ID`",
        ));
    }
    if collected.users.ids().any(|user| looks_secret(&collected.agent.guard, user)) {
        let message = format!(
            "a user's id looks like a secret, so the topic is {UNNAMED}, which another import \
             may use for another user; rename it with `mem topic rename`"
        );
        collected.warnings.push(Warning::new(WarningKind::Redacted, message));
    }
    Ok(())
}

/// Refuses a user's memories for an agent that an earlier import has given another user's.
pub(crate) fn refuse_second_user(collected: &Collected<'_>, snapshot: &Snapshot<'_>) -> Result<()> {
    let is_users = |topic: &&str| topic.starts_with("users/");
    let mut arriving =
        collected.bundles.iter().map(|bundle| bundle.topic.as_str()).filter(is_users);
    let Some(new) = arriving.next().filter(|_| collected.users.ids().next().is_some()) else {
        return Ok(());
    };
    let held: Vec<&str> = snapshot.topic_names()?.into_iter().filter(is_users).collect();
    match held.first().filter(|_| !held.iter().any(|topic| names::same(topic, new))) {
        None => Ok(()),
        Some(other) => Err(Error::usage(
            format!(
                "nothing was imported: this agent has `{other}`, and would recall it along with `{new}`"
            ),
            "give each user an agent with -a; if the two are one person, rename the topic with `mem topic rename`",
        )),
    }
}

/// `--user` asks for one person's memories, so the others' must not come in without a word.
pub(crate) fn check_user(collected: &mut Collected<'_>) -> Result<()> {
    if collected.import.user.is_none()
        || collected.formats.iter().all(|format| *format == Format::Mem0)
    {
        return Ok(());
    }
    if !collected.formats.contains(&Format::Mem0) {
        let message = "--user picks from a mem0 file, and these files have no users";
        return Err(Error::usage(message, "leave it out to import all that they hold"));
    }
    let message = "--user picks only from the mem0 files; the others are imported whole";
    collected.warnings.push(Warning::new(WarningKind::User, message));
    Ok(())
}
