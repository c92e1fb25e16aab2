//! Making a change that was held for review, once a person has accepted it.

use super::step::Step;
use crate::commands::{self, Draft, forget, move_to, pin};
use crate::error::Result;
use crate::text::dates::local_day;
use crate::text::visible::excerpt;
use crate::transaction::Transaction;
use crate::transaction::proposals::StoredProposal;

pub(super) fn carry_out(
    transaction: &mut Transaction<'_>,
    proposal: &StoredProposal,
) -> Result<Step> {
    let field = |name: &str| proposal.operation[name].as_str().map(str::to_owned);
    let id = field("id").unwrap_or_default();
    let mut replaced = String::new();
    let (op, facts) = match field("op").unwrap_or_default().as_str() {
        "forget" => ("forget", forget::remove(transaction, &[&id])?),
        "pin" => ("pin", vec![pin::change_pin(transaction, &id, true)?]),
        "unpin" => ("unpin", vec![pin::change_pin(transaction, &id, false)?]),
        "move" => {
            ("move", move_to::move_in(transaction, &[&id], &field("topic").unwrap_or_default())?)
        }
        _ => {
            let draft = Draft {
                text: field("text").unwrap_or_default(),
                topic: field("topic"),
                key: field("key"),
                replace: field("id"),
                section: field("section"),
                pin: proposal.operation["pin"] == true,
                until: field("until").and_then(|day| day.parse().ok()),
                clears_until: field("until").is_none(),
                // A relative date in it means what it meant when it was proposed.
                on: Some(local_day(proposal.at)),
                source: field("source"),
                clears_source: true,
            };
            let draft = commands::checked(transaction.snapshot.agent, &draft)?;
            let written = commands::write_all(transaction, &[draft])?;
            replaced.extend(
                written
                    .iter()
                    .flat_map(|it| &it.replaced)
                    .map(|old| format!(" in place of \"{}\"", excerpt(&old.text, 80))),
            );
            ("write", written.into_iter().map(|written| written.fact).collect())
        }
    };
    let text = facts.first().map(|fact| excerpt(&fact.text, 80)).unwrap_or_default();
    let topic = facts.first().map(|fact| fact.topic.as_str());
    Ok(Step {
        ids: Vec::from_iter(field("id")),
        ..Step::new(op, topic, format!("{op} \"{text}\"{replaced}"))
    })
}
