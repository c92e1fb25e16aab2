//! The conversations that there are, and when retention will take each.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

use chrono::{DateTime, Days, NaiveDate, Utc};

use super::place::{self, Conversation};
use super::state::{State, StoredState};
use super::transcript::{self, Turn};
use crate::agent::Agent;
use crate::error::{Outcome, Result};
use crate::snapshot::{self, Snapshot};
use crate::store::alias;
use crate::store::layout::{CONVERSATIONS, STATE, TRANSCRIPT};

/// One conversation, with the end of its transcript.
pub(crate) struct ConversationSummary {
    /// What finds it again: its id, or the alias of that.
    pub id: String,
    /// Its id, unless that looks like a secret.
    pub title: String,
    pub state: State,
    /// Its last turns, newest first.
    pub turns: Vec<Turn>,
    /// The last days on which retention spares its oldest turns, and any of it.
    pub expiry: Option<(NaiveDate, NaiveDate)>,
}

/// What the names and times of a conversation's files tell.
#[derive(Default)]
struct Files {
    days: Vec<NaiveDate>,
    modified: DateTime<Utc>,
}

/// Returns how many conversations there are, and the `part` of them, latest first, each with
/// its last turn.
pub(crate) fn threads(
    agent: &Agent,
    part: impl Fn(usize) -> Range<usize>,
) -> Result<Outcome<(usize, Vec<ConversationSummary>)>> {
    snapshot::read(agent, |snapshot| {
        let mut all = Vec::from_iter(files(snapshot, CONVERSATIONS)?);
        all.sort_by_key(|(_, files)| {
            let day = files.days.last().copied().unwrap_or(files.modified.date_naive());
            Reverse((day, files.modified))
        });
        let chosen = all
            .get(part(all.len()))
            .unwrap_or_default()
            .iter()
            .map(|(name, files)| summary_of(snapshot, &Conversation::named(name), files, 1));
        Ok((all.len(), chosen.collect::<Result<_>>()?))
    })
}

/// Returns a conversation with up to `turns` of its last turns, if it exists.
pub(crate) fn thread(
    agent: &Agent,
    id: &str,
    turns: usize,
) -> Result<Outcome<Option<ConversationSummary>>> {
    snapshot::read(agent, |snapshot| {
        let conversation = Conversation::find(snapshot, id)?;
        let files = files(snapshot, &conversation.folder())?.remove(&conversation.name);
        files.map(|files| summary_of(snapshot, &conversation, &files, turns)).transpose()
    })
}

fn files(snapshot: &Snapshot<'_>, start: &str) -> Result<BTreeMap<String, Files>> {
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

fn summary_of(
    snapshot: &Snapshot<'_>,
    conversation: &Conversation,
    files: &Files,
    turns: usize,
) -> Result<ConversationSummary> {
    let (agent, name) = (snapshot.agent, &conversation.name);
    let state = StoredState::of(snapshot, conversation).map(|stored| stored.state).unwrap_or_else(
        |error| {
            snapshot.warn_of_skipped(&error);
            State::new(String::new(), None)
        },
    );
    let turns = conversation.last_turns(snapshot, turns)?;
    let id = if alias::is_alias(name) { name.clone() } else { agent.redact(name) };
    let days = || files.days.iter().copied().chain(state.updated.map(|time| time.date_naive()));
    let expiry = |day: Option<NaiveDate>| {
        day?.checked_add_days(Days::new(u64::from(agent.settings.retention.transcripts?)))
    };
    Ok(ConversationSummary {
        title: turns.first().map_or(&id, |turn| &turn.conversation).clone(),
        expiry: expiry(files.days.first().copied().or(days().min())).zip(expiry(days().max())),
        id,
        state,
        turns,
    })
}
