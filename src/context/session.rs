//! Blocks for a host that keeps the conversation itself: one to open a session, and one to go with
//! each message.

use std::collections::BTreeSet;

use foldhash::HashSet;

use super::MOST_FACTS;
use super::block::framed;
use crate::agent::Agent;
use crate::commands::recall::Candidates;
use crate::commands::recall::choice::by_need;
use crate::commands::{self, Query};
use crate::error::{Outcome, Result, WarningKind};
use crate::snapshot::{self, FactList};
use crate::text::visible::{counted, passage};

/// How many characters of a long fact go with a message.
const LONGEST_FACT: usize = 1200;

/// A block of text, and the facts that it gives.
#[derive(Default)]
pub(crate) struct SessionBlock {
    /// Empty if there is nothing to give.
    pub text: String,
    pub ids: Vec<String>,
}

/// Returns a recall with no query and then the lines of `earlier`, in at most `room` UTF-16 units.
/// A memory that fits whole in those is given whole, and any other gets the usual budget.
pub(crate) fn opening(agent: &Agent, earlier: &str, room: usize) -> Result<Outcome<SessionBlock>> {
    let mut query = Query::new("");
    let usual = std::mem::replace(&mut query.budget, room / 2);
    loop {
        let outcome = commands::recall(agent, &query)?;
        // The soft cap's instruction is mem's own, and stands outside the marks of data.
        let over = outcome.warnings.iter().find(|warning| warning.kind == WarningKind::SoftCap);
        let text = &outcome.value.text;
        let (notice, facts) = match over.and_then(|_| text.split_once('\n')) {
            Some((notice, facts)) => (format!("{notice}\n"), facts),
            None => (String::new(), text.as_str()),
        };
        let lines = format!("{facts}{earlier}");
        let text = notice + &if lines.is_empty() { lines } else { framed(&lines) };
        let length = text.encode_utf16().count();
        let is_long_part = outcome.value.omitted > 0 && query.budget > usual;
        if (length <= room && !is_long_part) || query.budget == 0 {
            return Ok(outcome.map(|recalled| {
                let facts = recalled
                    .pinned
                    .into_iter()
                    .chain(recalled.hits.into_iter().map(|hit| hit.fact));
                SessionBlock { text, ids: facts.map(|fact| fact.id).collect() }
            }));
        }
        query.budget =
            if is_long_part { usual } else { outcome.value.tokens * room / length * 49 / 50 };
    }
}

/// Returns those of the few facts that bear on a message that are not among `known`, in at most
/// `room` UTF-16 units.
pub(crate) fn reminder(
    agent: &Agent,
    message: &str,
    known: &BTreeSet<String>,
    room: usize,
) -> Result<Outcome<SessionBlock>> {
    snapshot::shared::read(agent, |snapshot| {
        let found = Candidates::unasked(snapshot, message)?;
        let choices = found.choose(MOST_FACTS, |_| true);
        let (mut listing, mut ids, mut given) =
            (FactList::default(), Vec::new(), HashSet::default());
        let mut taken = String::new();
        for (_, choice) in by_need(&choices) {
            let mut fact = found.chosen(choice)?;
            fact.text = passage(&fact.text, message, LONGEST_FACT).into_owned();
            let fits = |lines: &str| {
                let fits = framed(&format!("{taken}{lines}")).encode_utf16().count() <= room;
                taken.push_str(if fits { lines } else { "" });
                fits
            };
            if known.contains(&fact.id) {
                given.insert(choice.place);
            } else if listing.add(&fact, "", fits) {
                given.insert(choice.place);
                ids.push(fact.id);
            }
        }
        let (mut items, left_out) = (listing.text(), found.count_left_out(&choices, &given));
        if left_out > 0 {
            items.push_str(&format!(
                "({}: recall finds them)\n",
                counted(left_out, "more matching fact")
            ));
        }
        Ok(if ids.is_empty() {
            SessionBlock::default()
        } else {
            SessionBlock { text: framed(&items), ids }
        })
    })
}
