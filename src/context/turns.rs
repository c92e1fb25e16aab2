//! The turns in the prompt block: the last ones, and earlier ones that bear on the message.

use chrono::{DateTime, Local, Utc};

use super::block::{Block, Part};
use crate::conversation::Turn;
use crate::text::tokens::estimate;
use crate::text::visible::{counted, passage};

const MOST_EARLIER: usize = 4;
/// How many characters of an earlier turn are shown.
const EARLIER_LENGTH: usize = 1200;
/// The fewest tokens that a turn may take, however little room there is to share.
const LEAST_SHARE: usize = 60;

/// The turns to choose from.
pub(super) struct Turns<'a> {
    /// Newest first.
    pub last: Vec<Turn>,
    /// Best first.
    pub bearing: Vec<Turn>,
    /// How many the conversation has.
    pub total: usize,
    pub message: &'a str,
    pub now: DateTime<Utc>,
}

impl Turns<'_> {
    /// Returns the tokens that the newest turn takes when shown whole.
    pub fn cost_of_newest(&self) -> usize {
        if self.last.is_empty() { 0 } else { estimate(Part::LastTurns.heading()) + self.cost(0) }
    }

    /// Fills what is left of the block.
    pub fn add_to(&self, block: &mut Block) {
        // A part of the room is kept for earlier turns, but no more than they would use.
        let costs = self
            .bearing
            .iter()
            .take(MOST_EARLIER)
            .map(|turn| estimate(&self.earlier_item(turn, usize::MAX)));
        let wanted = costs.sum::<usize>() + estimate(Part::EarlierTurns.heading());
        let kept = if self.bearing.is_empty() {
            0
        } else {
            wanted.min((block.left() / 3).max(LEAST_SHARE + 20))
        };
        let (shown, cut) = self.add_last(block, block.left().saturating_sub(kept));
        let earlier: Vec<&Turn> = self
            .bearing
            .iter()
            .filter(|turn| !self.last[..shown].contains(turn))
            .take(MOST_EARLIER)
            .collect();
        let mut added = 0;
        for (turn, rest) in earlier.iter().zip((1..=earlier.len()).rev()) {
            let share = (block.left() / rest.min(2)).max(LEAST_SHARE + 20);
            added += usize::from(
                block
                    .add_part_of(
                        Part::EarlierTurns,
                        |most| self.earlier_item(turn, most),
                        turn.text.len(),
                        share,
                    )
                    .is_some(),
            );
        }
        block.leave_out(self.total.saturating_sub(shown + added), "turn");
        block.leave_out(cut, "long passage");
    }

    /// Adds the last turns within `room` tokens. Returns how many, and how many of them are cut.
    fn add_last(&self, block: &mut Block, room: usize) -> (usize, usize) {
        let floor = block.left() - room;
        let costs: Vec<usize> = (0..self.last.len()).map(|number| self.cost(number)).collect();
        let mut cut = 0;
        for (number, turn) in self.last.iter().enumerate() {
            // No turn may crowd out the others, but it may have all that they do not need.
            let left = block.left().saturating_sub(floor);
            let fair = (room / if number == 0 { 2 } else { 3 }).max(LEAST_SHARE);
            let spare =
                left.saturating_sub(costs[number + 1..].iter().map(|cost| (*cost).min(fair)).sum());
            match block.add_part_of(
                Part::LastTurns,
                |most| self.last_item(number, most),
                turn.text.len(),
                fair.max(spare).min(left),
            ) {
                Some(most) => cut += usize::from(most < turn.text.chars().count()),
                None => return (number, cut),
            }
        }
        (self.last.len(), cut)
    }

    fn cost(&self, number: usize) -> usize {
        // Past this many characters a turn outgrows any budget's share, and need not be counted.
        estimate(&self.last_item(number, 64 * 1024))
    }

    /// Renders one of the last turns, and how long it was until the next if that is a day or more.
    fn last_item(&self, number: usize, most: usize) -> String {
        let (turn, next) =
            (&self.last[number], number.checked_sub(1).map(|newer| self.last[newer].at));
        let days = usize::try_from((next.unwrap_or(self.now) - turn.at).num_days()).unwrap_or(0);
        let today = self.now.with_timezone(&Local).date_naive();
        let gap = match next {
            _ if days == 0 => String::new(),
            Some(_) => format!("({} passed.)\n", counted(days, "day")),
            None => format!(
                "(It has been {} since the last turn; today is {today}.)\n",
                counted(days, "day")
            ),
        };
        let sought = if self.bearing.contains(turn) { self.message } else { "" };
        turn.item("", &passage(&turn.text, sought, most)) + &gap
    }

    fn earlier_item(&self, turn: &Turn, most: usize) -> String {
        turn.item("", &passage(&turn.text, self.message, most.min(EARLIER_LENGTH)))
    }
}
