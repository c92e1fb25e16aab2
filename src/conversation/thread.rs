//! A conversation as the dashboard shows it, with when retention will take it.

use std::ops::Range;

use chrono::{Days, NaiveDate};

use super::listing::{Files, files, latest_first, summary};
use super::place::Conversation;
use super::state::State;
use super::transcript::Turn;
use crate::agent::Agent;
use crate::error::{Outcome, Result};
use crate::snapshot::{self, Snapshot};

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

/// Returns how many conversations there are, and the `part` of them, latest first, each with
/// its last turn.
pub(crate) fn threads(
    agent: &Agent,
    part: impl Fn(usize) -> Range<usize>,
) -> Result<Outcome<(usize, Vec<ConversationSummary>)>> {
    snapshot::read(agent, |snapshot| {
        let all = latest_first(snapshot)?;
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

fn summary_of(
    snapshot: &Snapshot<'_>,
    conversation: &Conversation,
    files: &Files,
    turns: usize,
) -> Result<ConversationSummary> {
    let (agent, (id, state)) = (snapshot.agent, summary(snapshot, conversation));
    let turns = conversation.last_turns(snapshot, turns)?;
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
