//! Checking a plan, and applying what is sound of it.

use serde_json::{Value, json};

use super::checks::{Author, Checker, Effect};
use super::{Operation, Plan, edits};
use crate::commands;
use crate::consolidate::step::{Rejection, Step};
use crate::consolidate::wording::cover::Fault;
use crate::error::Result;
use crate::snapshot::ArchiveReason;
use crate::text::visible::excerpt;
use crate::transaction::Transaction;
use crate::transaction::proposals::Proposals;

/// Applies the sound operations of a plan, and returns them and the others.
pub(crate) fn plan(
    transaction: &mut Transaction<'_>,
    plan: &Plan,
    author: Author,
    proposals: &mut Proposals,
) -> Result<(Vec<Step>, Vec<Rejection>)> {
    let (agent, live) = (transaction.snapshot.agent, transaction.live()?);
    let parsed: Vec<_> = plan.operations.iter().map(Operation::parse).collect();
    let (mut steps, mut rejections, mut effects) = (Vec::new(), Vec::new(), Vec::new());
    if parsed.is_empty() {
        return Ok((steps, rejections));
    }
    let mut checker =
        Checker::new(transaction, &live, author, &parsed.iter().flatten().collect::<Vec<_>>())?;
    for (index, (operation, given)) in parsed.iter().zip(&plan.operations).enumerate() {
        let why = given.get("reason").and_then(Value::as_str).unwrap_or_default();
        let verdict = match operation {
            Err(fault) => Err(Fault::Wrong(fault.clone())),
            Ok(_) if !agent.guard.scan(why).is_empty() => {
                Err(Fault::Wrong("its reason holds what looks like a secret".to_owned()))
            }
            Ok(operation) => checker.check(operation).and_then(|effects| {
                match agent.settings.reviews_all && author != Author::Person {
                    true => {
                        Err(Fault::Unproven("the owner reviews each of a model's changes".into()))
                    }
                    false => Ok(effects),
                }
            }),
        };
        let (op, ids) = operation
            .as_ref()
            .map_or(("unknown", Vec::new()), |operation| (operation.name(), operation.ids()));
        let ids: Vec<String> = ids.iter().map(|id| excerpt(&agent.redact(id), 40)).collect();
        let (reason, proposal) = match (verdict, operation) {
            (Ok(own), _) => {
                steps.push(step(op, ids, &own, &excerpt(why, 200)));
                effects.extend(own);
                continue;
            }
            (Err(Fault::Unproven(fault)), Ok(operation)) => {
                let proposal =
                    proposals.add(agent, json!(operation), (&excerpt(why, 200), &fault), None);
                (fault, proposal.ok())
            }
            (Err(Fault::Unproven(fault) | Fault::Wrong(fault)), _) => (fault, None),
        };
        rejections.push(Rejection { index, op, ids, reason: agent.redact(&reason), proposal });
    }
    carry_out(transaction, effects)?;
    Ok((steps, rejections))
}

fn carry_out(transaction: &mut Transaction<'_>, effects: Vec<Effect>) -> Result<()> {
    let (mut superseded, mut retired, mut moved, mut added) =
        (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for effect in effects {
        match effect {
            Effect::Supersede(fact, successor) => superseded.push((fact, successor)),
            Effect::Retire(fact) => retired.push((fact, None)),
            Effect::Move(fact, topic) => moved.push((fact, topic)),
            Effect::Add(draft) => added.push(draft),
        }
    }
    edits::retire(transaction, &superseded, ArchiveReason::Superseded)?;
    edits::retire(transaction, &retired, ArchiveReason::Retired)?;
    edits::move_facts(transaction, &moved)?;
    commands::write_all(transaction, &added).map(drop)
}

/// Describes an operation by what it does to whose words.
fn step(op: &'static str, ids: Vec<String>, effects: &[Effect], why: &str) -> Step {
    let quoted = |text: &str| format!("\"{}\"", excerpt(text, 80));
    let (mut topic, mut before, mut after) = (None, Vec::new(), String::new());
    for effect in effects {
        match effect {
            Effect::Supersede(fact, _) | Effect::Retire(fact) | Effect::Move(fact, _) => {
                topic.get_or_insert(fact.topic.clone());
                before.push(quoted(&fact.text));
            }
            Effect::Add(draft) => (topic, after) = (draft.topic.clone(), quoted(&draft.text)),
        }
        match effect {
            Effect::Supersede(fact, Some(successor)) => {
                after = format!(" as {}", quoted(&successor.text));
                let key = successor.key.as_ref().filter(|_| successor.key != fact.key);
                let until = successor.until.filter(|_| successor.until != fact.until);
                after.extend(key.map(|key| format!(" with the key {}", quoted(key))));
                after.extend(until.map(|until| format!(" until {until}")));
            }
            Effect::Move(_, topic) => after = format!(" to {topic}"),
            _ => {}
        }
    }
    let why = if why.is_empty() { String::new() } else { format!(": {why}") };
    Step {
        op,
        topic,
        ids,
        conversations: Vec::new(),
        reason: format!("{op} {}{after}{why}", before.join(" and ")),
    }
}
