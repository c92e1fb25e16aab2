//! The prompt block: all four layers of memory, within a budget.
//!
//! What never changes comes first, so that a prompt cache can hold it, and the last turns come
//! last, where a model attends best. Room is given out in another order: by what a model can least
//! do without.

mod block;
mod earlier;
mod files;
mod session;
mod turns;

use schemars::JsonSchema;
use serde::Serialize;

use self::block::{Block, Part};
pub(crate) use self::earlier::{Earlier, last_conversation};
pub(crate) use self::files::about_files;
pub(crate) use self::session::{opening, reminder};
use self::turns::Turns;
use crate::agent::Agent;
use crate::commands::recall::Candidates;
use crate::commands::recall::choice::by_need;
use crate::conversation::{Conversation, Index, StoredState, Turn};
use crate::error::{Outcome, Result, Warning, WarningKind};
use crate::snapshot::{self, Snapshot};
use crate::text::visible::{counted, passage, visible};

const MOST_FACTS: usize = 5;

const MOST_LAST_TURNS: usize = 20;

/// A block of text to put in a model's prompt.
#[derive(Debug, Clone, Default, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Context {
    /// The block, between marks that no stored text can forge.
    pub text: String,
    /// The estimated number of tokens in it.
    pub tokens: usize,
    /// How many pinned facts, topics, lines of the state, matching facts, turns and passages of
    /// long turns it leaves out.
    pub omitted: usize,
}

pub(crate) fn context(
    agent: &Agent,
    conversation: Option<&str>,
    message: &str,
    budget: usize,
) -> Result<Outcome<Context>> {
    snapshot::shared::read(agent, |snapshot| {
        let conversation = conversation.map(|id| Conversation::find(snapshot, id)).transpose()?;
        let mut block = Block::new(budget);
        let found = Candidates::unasked(snapshot, message)?;
        add_standing(snapshot, &found, &mut block, budget)?;
        let mut turns = Turns {
            last: Vec::new(),
            bearing: Vec::new(),
            total: 0,
            message,
            now: agent.clock().now(),
        };
        if let Some(conversation) = &conversation {
            let mut index = Index::open(snapshot, Some(conversation))?;
            turns.bearing = index.bearing_on(snapshot, message, 2 * MOST_LAST_TURNS)?;
            (turns.last, turns.total) =
                (conversation.last_turns(snapshot, MOST_LAST_TURNS)?, index.turn_count());
        }
        // Neither the state nor the facts may take the room of the very last turn.
        block.keeping(turns.cost_of_newest().min(budget / 8), |block| {
            conversation
                .iter()
                .for_each(|conversation| add_state(snapshot, conversation, &turns.last, block));
            add_facts(&found, block)
        })?;
        turns.last.sort_by_key(|turn| std::cmp::Reverse(turn.at));
        turns.add_to(&mut block);
        let (context, unsaid) = block.finish();
        unsaid.into_iter().for_each(|note| snapshot.warn(Warning::new(WarningKind::Omitted, note)));
        Ok(context)
    })
}

/// Adds the pinned facts and the index. Their share depends on the budget alone, and the index
/// has no counts or dates, so these bytes stay the same from call to call.
fn add_standing(
    snapshot: &Snapshot<'_>,
    found: &Candidates<'_>,
    block: &mut Block,
    budget: usize,
) -> Result<()> {
    let fitted = block.add_facts(Part::Pinned, &found.pinned, block.left() * 3 / 4);
    block.leave_out(fitted.iter().filter(|fits| !**fits).count(), "pinned fact");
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
    let stored = match StoredState::of(snapshot, conversation) {
        Ok(stored) if stored.state.text.is_empty() => return,
        Ok(stored) => stored,
        Err(error) => return snapshot.warn_of_skipped(&error),
    };
    let lag = match stored.lag(last, last.len() == MOST_LAST_TURNS) {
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

fn add_facts(found: &Candidates<'_>, block: &mut Block) -> Result<()> {
    let choices = found.choose(MOST_FACTS, |place| !found.is_pinned(place));
    let places = by_need(&choices).map(|(_, choice)| choice.place);
    let facts =
        by_need(&choices).map(|(_, choice)| found.chosen(choice)).collect::<Result<Vec<_>>>()?;
    let fitted = block.add_facts(Part::Facts, &facts, block.left() / 2);
    let shown = places.zip(fitted).filter_map(|(place, fits)| fits.then_some(place));
    block.leave_out(found.count_left_out(&choices, &shown.collect()), "matching fact");
    Ok(())
}
