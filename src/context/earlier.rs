//! Where the last conversation stood, in its own last words. No model is needed.

use crate::agent::Agent;
use crate::conversation::{self, Conversation, StoredState, Turn};
use crate::error::Result;
use crate::snapshot::{self, Snapshot};
use crate::text::visible::{excerpt, passage, visible};

/// How many characters of turns are given. An exchange of thanks then leaves room for the work.
const ROOM: usize = 1200;
const MOST_TURNS: usize = 6;
const LONGEST_STATE: usize = 500;
const LONGEST_PROMPT: usize = 240;
const LONGEST_ANSWER: usize = 700;
/// What opens the part of an answer that says what is left.
const UNFINISHED: [&str; 7] =
    ["still to do", "next step", "todo", "to do:", "remaining", "not yet", "left to do"];

/// Which conversation to tell of.
pub(crate) enum Earlier<'a> {
    /// The latest one that has another id than this.
    AnyBut(Option<&'a str>),
    FirstOf(&'a [&'a str]),
}

/// Returns whole lines, or nothing if there is no such conversation.
pub(crate) fn last_conversation(agent: &Agent, which: Earlier<'_>) -> Result<String> {
    let told = snapshot::read(agent, |snapshot| {
        let find = |id| Conversation::find(snapshot, id);
        let conversations = match which {
            Earlier::FirstOf(ids) => ids.iter().map(|id| find(id)).collect::<Result<_>>()?,
            Earlier::AnyBut(id) => {
                conversation::latest(snapshot, id.map(find).transpose()?.as_ref(), 2)?
            }
        };
        let mut text = String::new();
        // One that was broken off before any answer must not hide the one before it.
        for conversation in conversations.iter().take(2) {
            let turns = conversation.last_turns(snapshot, MOST_TURNS)?;
            let which = if text.is_empty() { "the last conversation" } else { "the one before it" };
            text += &summary(snapshot, conversation, &turns, which);
            if turns.iter().any(|turn| turn.role != "user") {
                break;
            }
        }
        Ok(text)
    });
    Ok(told?.value)
}

fn summary(
    snapshot: &Snapshot<'_>,
    conversation: &Conversation,
    turns: &[Turn],
    which: &str,
) -> String {
    let Some(id) = turns.first().map(|turn| excerpt(&turn.conversation, 80)) else {
        return String::new();
    };
    let (mut left, mut items) = (ROOM, Vec::new());
    for turn in turns {
        let text = match turn.role.as_str() {
            "user" => passage(&one_line(&turn.text), "", LONGEST_PROMPT).into_owned(),
            _ => ending(&one_line(&turn.text)),
        };
        let Some(rest) = left.checked_sub(text.chars().count()) else { break };
        left = rest;
        items.insert(0, turn.item("", &text));
    }
    let state = StoredState::of(snapshot, conversation).map(|stored| stored.state.text);
    let state = state.ok().filter(|text| !text.is_empty());
    items.extend(
        state.map(|text| format!("- Its state: {}\n", visible(&excerpt(&text, LONGEST_STATE)))),
    );
    format!("## Where {which} ended ({})\n{}", visible(&id), items.concat())
}

fn one_line(text: &str) -> String {
    excerpt(text, usize::MAX)
}

/// Cuts an answer to its opening and its end, or to the last part that says what is left to do.
fn ending(text: &str) -> String {
    const OPENING: usize = 150;

    if text.chars().count() <= LONGEST_ANSWER {
        return text.to_owned();
    }
    let rest = LONGEST_ANSWER - OPENING;
    let tail = text.char_indices().rev().nth(rest - 1).map_or(0, |(at, _)| at);
    let lowered = text.to_ascii_lowercase();
    let unfinished = UNFINISHED.iter().find_map(|cue| lowered.rfind(cue));
    let start = unfinished.unwrap_or(tail).min(tail);
    match text[..start].chars().count() > OPENING {
        true => format!("{} {}", excerpt(text, OPENING), excerpt(&text[start..], rest)),
        false => excerpt(text, LONGEST_ANSWER),
    }
}
