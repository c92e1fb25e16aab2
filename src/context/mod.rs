//! The prompt block: all four layers of memory, within a budget.
//!
//! What never changes comes first, so that a prompt cache can hold it, and the last turns come
//! last, where a model attends best. Room is given out in another order: by what a model can least
//! do without.

mod block;

use chrono::{DateTime, Local, Utc};
use serde::Serialize;

use self::block::{Block, Part};
use crate::conversation::{Conversation, Index, Stored, Turn};
use crate::error::{Outcome, Result, Warning};
use crate::memory::{Found, Memory, Query, Snapshot};
use crate::text::tokens::estimate;
use crate::text::visible::{counted, passage, visible};

const MOST_FACTS: usize = 5;
const MOST_EARLIER_TURNS: usize = 4;
const MOST_LAST_TURNS: usize = 20;

/// A block of text to put in a model's prompt.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct Context {
    /// The block, between marks that no stored text can forge.
    pub text: String,
    /// The estimated number of tokens in it.
    pub tokens: usize,
    /// How many pinned facts, topics, lines of the state, matching facts and turns it leaves out.
    pub omitted: usize,
}

impl Memory {
    /// Returns what a model should know before it answers `message`, in at most `budget` tokens.
    /// State and turns come from `conversation` alone.
    pub fn context(
        &self,
        conversation: Option<&str>,
        message: &str,
        budget: usize,
    ) -> Result<Outcome<Context>> {
        self.read(|snapshot| {
            let conversation =
                conversation.map(|id| Conversation::find(snapshot, id)).transpose()?;
            let mut block = Block::new(budget);
            let found = Found::for_query(snapshot, &Query::new(message), false)?;
            add_standing(snapshot, &found, &mut block, budget)?;
            let last = conversation
                .as_ref()
                .map(|it| it.last_turns(snapshot, MOST_LAST_TURNS))
                .transpose()?
                .unwrap_or_default();
            let mut shown = add_last_turns(&mut block, &last, 0, budget / 8, snapshot);
            if let Some(conversation) = &conversation {
                add_state(snapshot, conversation, &last, &mut block);
            }
            if !message.trim().is_empty() {
                add_facts(&found, &mut block)?;
            }
            if let Some(conversation) = &conversation {
                let mut index = Index::open(snapshot, Some(conversation))?;
                let mut earlier =
                    index.bearing_on(snapshot, message, MOST_EARLIER_TURNS + MOST_LAST_TURNS)?;
                // A third of the room is kept for earlier turns, if there are any to show.
                let room = block.left() - if earlier.is_empty() { 0 } else { block.left() / 3 };
                shown = add_last_turns(&mut block, &last, shown, room, snapshot);
                earlier.retain(|turn| !last[..shown].contains(turn));
                shown += add_earlier_turns(&mut block, earlier, message);
                block.leave_out(index.turn_count().saturating_sub(shown), "turn");
            }
            let (context, unsaid) = block.finish();
            unsaid.into_iter().for_each(|note| snapshot.warn(Warning::new("omitted", note)));
            Ok(context)
        })
    }
}

/// Adds the pinned facts and the index. Their share depends on the budget alone, and the index
/// has no counts or dates, so these bytes stay the same from call to call.
fn add_standing(
    snapshot: &Snapshot<'_>,
    found: &Found<'_>,
    block: &mut Block,
    budget: usize,
) -> Result<()> {
    let pins = found.pinned.iter().map(|fact| fact.item());
    let left_out = block.add_within(Part::Pinned, pins, block.left() * 3 / 4);
    block.leave_out(left_out, "pinned fact");
    let topics = snapshot.topics()?;
    let lines = topics.iter().map(|topic| {
        let description =
            topic.description.as_ref().map(|text| format!(": {text}")).unwrap_or_default();
        format!("- {}\n", visible(&format!("{}{description}", topic.name)))
    });
    let left_out = block.add_within(Part::Topics, lines, (budget / 6).min(block.left() / 4));
    block.leave_out(left_out, "topic");
    Ok(())
}

fn add_state(
    snapshot: &Snapshot<'_>,
    conversation: &Conversation,
    last: &[Turn],
    block: &mut Block,
) {
    let stored = match Stored::of(snapshot, conversation) {
        Ok(stored) if stored.state.text.is_empty() => return,
        Ok(stored) => stored,
        Err(error) => return snapshot.warn_of_skipped(&error),
    };
    let lag = match stored.lag(last) {
        0 => None,
        MOST_LAST_TURNS => Some(format!("{MOST_LAST_TURNS} or more turns")),
        turns => Some(counted(turns, "turn")),
    };
    let lag = lag.map(|lag| format!("(The state lags behind: it was written {lag} ago.)\n"));
    let has_lag = lag.is_some_and(|lag| block.add(Part::Lag, &lag));
    let mut lines = stored.state.text.lines();
    let mut left_out = 0;
    for line in lines.by_ref() {
        if !block.add(Part::State, &format!("  {}\n", visible(line))) {
            // One long line may be all of the state, so as much of it as fits is shown.
            block.add_part_of(
                Part::State,
                |most| format!("  {}\n", visible(&passage(line, "", most))),
                line.len(),
                block.left(),
            );
            left_out = 1;
            break;
        }
    }
    block.leave_out(left_out + lines.count(), "state line");
    if has_lag && !block.has(Part::State) {
        block.clear(Part::Lag);
    }
}

fn add_facts(found: &Found<'_>, block: &mut Block) -> Result<()> {
    let facts =
        found.ranked.iter().take(MOST_FACTS + found.pinned.len()).map(|hit| found.fact(hit.place));
    let facts = facts
        .filter(|fact| !fact.as_ref().is_ok_and(|fact| fact.pinned))
        .take(MOST_FACTS)
        .collect::<Result<Vec<_>>>()?;
    let left_out =
        block.add_within(Part::Facts, facts.iter().map(|fact| fact.item()), block.left() / 2);
    block.leave_out(left_out, "matching fact");
    Ok(())
}

/// Adds turns from `last`, newest first, beyond the `shown` that are there already: at first only
/// one. Returns how many are there now.
fn add_last_turns(
    block: &mut Block,
    last: &[Turn],
    mut shown: usize,
    room: usize,
    snapshot: &Snapshot<'_>,
) -> usize {
    let floor = block.left().saturating_sub(room);
    let most = if block.has(Part::LastTurns) { last.len() } else { 1 };
    while let Some(turn) = last.get(shown).filter(|_| shown < most) {
        let next = shown.checked_sub(1).map(|newer| last[newer].at);
        let gap = gap(turn.at, next, snapshot.memory.clock().now());
        let spell = |most: usize| turn.item("", &passage(&turn.text, "", most)) + &gap;
        // No single turn may crowd out the rest.
        let share = block.left().saturating_sub(floor).min(if shown == 0 {
            room
        } else {
            (room / 3).max(estimate(&gap) + 60)
        });
        if !block.add_part_of(Part::LastTurns, spell, turn.text.len(), share) {
            break;
        }
        shown += 1;
    }
    shown
}

/// Says how long it was from a turn to the `next`, or with none to `now`, if that is a day or more.
fn gap(at: DateTime<Utc>, next: Option<DateTime<Utc>>, now: DateTime<Utc>) -> String {
    let days = counted(usize::try_from((next.unwrap_or(now) - at).num_days()).unwrap_or(0), "day");
    match next {
        _ if days.starts_with("0 ") => String::new(),
        Some(_) => format!("({days} passed.)\n"),
        None => format!(
            "(It has been {days} since the last turn; today is {}.)\n",
            now.with_timezone(&Local).date_naive()
        ),
    }
}

fn add_earlier_turns(block: &mut Block, mut best_first: Vec<Turn>, message: &str) -> usize {
    best_first.truncate(MOST_EARLIER_TURNS);
    let mut added = 0;
    for (turn, rest) in best_first.iter().zip((1..=best_first.len()).rev()) {
        let share = block.left() / rest.min(2);
        let spell = |most: usize| turn.item("", &passage(&turn.text, message, most.min(1200)));
        added += usize::from(block.add_part_of(Part::EarlierTurns, spell, turn.text.len(), share));
    }
    added
}
