//! A conversation's rolling state: a short text that is rewritten as the conversation goes on.

use chrono::{DateTime, Utc};
use schemars::JsonSchema;
use serde::Serialize;

use super::place::{self, Conversation};
use super::transcript::Turn;
use crate::agent::Agent;
use crate::agent::input::{refuse_excess, refuse_secrets};
use crate::error::{Error, ErrorKind, Outcome, Result};
use crate::snapshot::{self, Snapshot};
use crate::store::layout::STATE_MARK as MARK;
use crate::text::dates::rfc3339;
use crate::text::encoding::readable;
use crate::text::{lines, names};
use crate::transaction::{self, OperationKind};

/// A conversation's rolling state.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct State {
    /// The text, redacted; empty if there is no state.
    pub text: String,
    /// A hash of the text, for [`crate::Memory::set_state`] to expect. A hand edit changes it too.
    pub revision: String,
    /// When it was last written.
    pub updated: Option<DateTime<Utc>>,
}

/// A state as its file has it.
pub(crate) struct StoredState {
    pub state: State,
    after: LastTurn,
}

/// The turn that was the last when a state was written.
enum LastTurn {
    Turn(String),
    Nothing,
    Unknown,
}

impl State {
    pub(crate) fn new(text: String, updated: Option<DateTime<Utc>>) -> Self {
        Self { revision: names::short_id(names::hash_parts([text.as_str()])), text, updated }
    }
}

impl StoredState {
    pub fn of(snapshot: &Snapshot<'_>, conversation: &Conversation) -> Result<Self> {
        let mut latest = Self::read(snapshot, &conversation.state_path())?;
        for twin in &conversation.twins {
            let other = Self::of(snapshot, &Conversation::named(twin))?;
            latest = if other.state.updated > latest.state.updated { other } else { latest };
        }
        Ok(latest)
    }

    pub(super) fn read(snapshot: &Snapshot<'_>, path: &str) -> Result<Self> {
        let file = snapshot.view.read_text(path)?.map(|file| file.text).unwrap_or_default();
        let mut stored = Self::parse(&readable(&snapshot.scanner.redact_file(path, &file)));
        let modified = || Some(snapshot.view.folder()?.stat(path)?.modified().into());
        stored.state.updated = stored.state.updated.or_else(modified);
        Ok(stored)
    }

    pub fn parse(file: &str) -> Self {
        let mut lines: Vec<&str> = lines::split(file).collect();
        let comment =
            lines.iter().rposition(|line| line.starts_with(MARK)).map(|at| lines.remove(at));
        let words: Vec<&str> = comment
            .into_iter()
            .flat_map(|comment| comment[MARK.len()..].split_whitespace())
            .collect();
        let mut state =
            State::new(lines::with_ending(&lines.concat(), "\n").trim().to_owned(), None);
        // The comment says nothing of a text that was edited by hand since.
        let words = if words.get(1) == Some(&state.revision.as_str()) { &words[..] } else { &[] };
        state.updated = words.first().and_then(|time| time.parse().ok());
        let after = match words {
            [] => LastTurn::Unknown,
            [_, _, "after", turn, ..] => LastTurn::Turn((*turn).to_owned()),
            _ => LastTurn::Nothing,
        };
        Self { state, after }
    }

    /// Returns the id of the turn that was the last when the state was written, if that is known.
    pub fn last_turn(&self) -> Option<&str> {
        if let LastTurn::Turn(id) = &self.after { Some(id) } else { None }
    }

    /// Returns how many of the `last` turns, newest first, came after the state was written. With
    /// `has_more`, there may be turns before them.
    pub fn lag(&self, last: &[Turn], has_more: bool) -> usize {
        let by_time = || last.iter().filter(|turn| Some(turn.at) >= self.state.updated).count();
        match &self.after {
            LastTurn::Nothing => last.len(),
            LastTurn::Turn(id) => match last.iter().position(|turn| turn.id == *id) {
                Some(position) => position,
                None if has_more => last.len(),
                None => by_time(),
            },
            LastTurn::Unknown => by_time(),
        }
    }
}

/// Tells whether mem wrote a state's file, though a person may have edited it since.
pub fn is_mems(file: &str) -> bool {
    lines::split(file).any(|line| line.starts_with(MARK))
}

/// Renders the file of a state that was written `at` some time, `after` some turn.
pub(crate) fn render(state: &State, at: DateTime<Utc>, after: Option<&str>) -> String {
    let after = after.map(|turn| format!("after {turn} ")).unwrap_or_default();
    format!("{}\n\n{MARK}{} {} {after}-->\n", state.text, rfc3339(at), state.revision)
}

pub(crate) fn state(agent: &Agent, conversation: &str) -> Result<Outcome<State>> {
    snapshot::read(agent, |snapshot| {
        Ok(StoredState::of(snapshot, &Conversation::find(snapshot, conversation)?)?.state)
    })
}

pub(crate) fn set_state(
    agent: &Agent,
    conversation: &str,
    text: &str,
    expect: Option<&str>,
) -> Result<Outcome<State>> {
    write_state(agent, conversation, text, expect, None)
}

/// Says why a text cannot be a state, if it cannot.
pub(crate) fn check_state(agent: &Agent, text: &str) -> Result<()> {
    refuse_secrets("state", text, &agent.guard.scan(text))?;
    refuse_excess(
        "state",
        text.len(),
        agent.settings.caps.state,
        "keep what the next turn needs; the transcript has the rest",
    )?;
    match text.contains('\0') {
        true => Err(Error::usage("the state holds a zero byte", "give it as text")),
        false => Ok(()),
    }
}

/// Writes a state that takes in the turns up to `through`, or with `None` all so far.
pub(crate) fn write_state(
    agent: &Agent,
    conversation: &str,
    text: &str,
    expect: Option<&str>,
    through: Option<&str>,
) -> Result<Outcome<State>> {
    let text = lines::with_ending(text.trim_start_matches('\u{FEFF}'), "\n");
    let text = text.trim();
    place::check_id(conversation)?;
    check_state(agent, text)?;
    let changed = transaction::run(agent, OperationKind::State, |transaction| {
        let (snapshot, now) = (transaction.snapshot, agent.clock().now());
        let conversation =
            Conversation::locate(&agent.guard, snapshot.view.folder(), conversation, true)?;
        let revision = StoredState::of(snapshot, &conversation)?.state.revision;
        if expect.is_some_and(|expected| expected.trim() != revision) {
            let message = format!("the state has changed: its revision is now {revision}");
            return Err(Error::new(
                ErrorKind::Conflict,
                message,
                "read it again with `mem state`, and write your change into that",
            ));
        }
        let last = conversation.last_turns(snapshot, 1)?.pop().map(|turn| turn.id);

        let state = State::new(text.to_owned(), (!text.is_empty()).then_some(now));
        for twin in &conversation.twins {
            transaction.open(&Conversation::named(twin).state_path())?.set(None);
        }
        let open_file = transaction.open(&conversation.state_path())?;
        match text {
            "" => open_file.set(None),
            _ => open_file.set_text(render(&state, now, through.or(last.as_deref()))),
        }
        transaction.reason = format!("rewrote the state of {}", conversation.name);
        Ok(state)
    })?;
    Ok(changed.outcome)
}
