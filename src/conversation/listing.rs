//! The conversations that there are.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use chrono::{DateTime, Local, NaiveDate, Utc};
use schemars::JsonSchema;
use serde::Serialize;

use super::place::{self, Conversation};
use super::state::{State, StoredState};
use super::transcript;
use crate::agent::Agent;
use crate::error::{Outcome, Result};
use crate::snapshot::{self, Snapshot};
use crate::store::alias;
use crate::store::layout::{CONVERSATIONS, STATE, TRANSCRIPT};
use crate::text::visible::{counted, excerpt, visible};

/// An agent's conversations.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Conversations {
    /// The conversations, latest first.
    pub conversations: Vec<ListedConversation>,
    /// How many the limit left out.
    pub omitted: usize,
}

/// A conversation in brief.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ListedConversation {
    /// Its id or, if that looks like a secret, an alias that can be used for it.
    pub id: String,
    /// The time of its last turn, unless it has only a state.
    pub last_turn_at: Option<DateTime<Utc>>,
    /// Its rolling state; empty if it has none.
    pub state: String,
    /// The start of its last turn.
    pub last_words: String,
}

impl Conversations {
    /// Renders a line for each conversation, safe to print.
    pub fn text(&self) -> String {
        let item =
            |ListedConversation { id, last_turn_at, state, last_words }: &ListedConversation| {
                let at = last_turn_at
                    .map(|at| at.with_timezone(&Local).format("%Y-%m-%d %H:%M").to_string());
                let about = if state.is_empty() {
                    last_words.clone()
                } else {
                    format!("state: {}", excerpt(state, 200))
                };
                let line = format!("- {} [{id}] {about}", at.as_deref().unwrap_or("no turns"));
                visible(&line).replace('\n', " ") + "\n"
            };
        let items: String = self.conversations.iter().map(item).collect();
        match self.omitted {
            0 if items.is_empty() => "No conversations.\n".to_owned(),
            0 => items,
            more => format!("{items}({}: raise -n)\n", counted(more, "more conversation")),
        }
    }
}

/// What the names and times of a conversation's files tell.
#[derive(Default)]
pub(super) struct Files {
    pub days: Vec<NaiveDate>,
    modified: DateTime<Utc>,
}

impl Files {
    fn last_day(&self) -> NaiveDate {
        self.days.last().copied().unwrap_or(self.modified.date_naive())
    }
}

pub(crate) fn conversations(agent: &Agent, limit: Option<usize>) -> Result<Outcome<Conversations>> {
    snapshot::read(agent, |snapshot| {
        let (all, limit) = (latest_first(snapshot)?, limit.unwrap_or(usize::MAX));
        let mut listed = Vec::new();
        // Only the turns themselves tell the order within a day.
        for day in all.chunk_by(|(_, a), (_, b)| a.last_day() == b.last_day()) {
            if listed.len() >= limit {
                break;
            }
            let start = listed.len();
            for (name, _) in day {
                let conversation = Conversation::named(name);
                let (id, state) = summary(snapshot, &conversation);
                let last = conversation.last_turns(snapshot, 1)?.pop();
                let words = last.as_ref().map(|turn| format!("{}: {}", turn.role, turn.text));
                listed.push(ListedConversation {
                    last_turn_at: last.as_ref().map(|turn| turn.at),
                    id: last.map_or(id, |turn| turn.conversation),
                    state: state.text,
                    last_words: excerpt(&words.unwrap_or_default(), 100),
                });
            }
            listed[start..].sort_by_key(|conversation| Reverse(conversation.last_turn_at));
        }
        listed.truncate(limit);
        Ok(Conversations { omitted: all.len() - listed.len(), conversations: listed })
    })
}

/// Returns the `count` conversations that have the latest turns, `other_than` one.
pub(crate) fn latest(
    snapshot: &Snapshot<'_>,
    other_than: Option<&Conversation>,
    count: usize,
) -> Result<Vec<Conversation>> {
    let mut all = latest_first(snapshot)?;
    all.retain(|(name, files)| {
        !files.days.is_empty() && other_than.is_none_or(|it| it.name != *name)
    });
    let first_day = all.get(count - 1).map(|(_, files)| files.last_day());
    let mut timed = Vec::new();
    for (name, _) in all.iter().take_while(|(_, files)| Some(files.last_day()) >= first_day) {
        let conversation = Conversation::named(name);
        timed.extend(
            conversation.last_turns(snapshot, 1)?.pop().map(|turn| (turn.at, conversation)),
        );
    }
    timed.sort_by_key(|(at, _)| Reverse(*at));
    Ok(timed.into_iter().take(count).map(|(_, conversation)| conversation).collect())
}

/// Returns each conversation's folder, by the day of its last turn and then by its files' times.
pub(super) fn latest_first(snapshot: &Snapshot<'_>) -> Result<Vec<(String, Files)>> {
    let mut all = Vec::from_iter(files(snapshot, CONVERSATIONS)?);
    all.sort_by_key(|(_, files)| Reverse((files.last_day(), files.modified)));
    Ok(all)
}

pub(super) fn files(snapshot: &Snapshot<'_>, start: &str) -> Result<BTreeMap<String, Files>> {
    let listing = snapshot.view.list(start, "", &|folder| folder.matches('/').count() < 2)?;
    listing.skipped.iter().for_each(|(_, error)| snapshot.warn_of_skipped(error));
    let mut all: BTreeMap<String, Files> = BTreeMap::new();
    for file in &listing.files {
        let name = file.path.splitn(3, '/').nth(2).unwrap_or_default();
        if name == STATE || name.ends_with(TRANSCRIPT) {
            let files = all.entry(place::name_in(&file.path).to_owned()).or_default();
            files.days.extend(transcript::day_of(&file.path));
            files.modified = files.modified.max(file.stat.modified().into());
        }
    }
    Ok(all)
}

/// Returns what finds a conversation again, which is its id or the alias of that, and its state.
pub(super) fn summary(snapshot: &Snapshot<'_>, conversation: &Conversation) -> (String, State) {
    let stored =
        StoredState::of(snapshot, conversation).inspect_err(|it| snapshot.warn_of_skipped(it));
    let state = stored.map_or_else(|_| State::new(String::new(), None), |stored| stored.state);
    let name = &conversation.name;
    (if alias::is_alias(name) { name.clone() } else { snapshot.agent.redact(name) }, state)
}
