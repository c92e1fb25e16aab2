//! `mem forget`, `pin`, `unpin` and `move`.

use mem::plain::counted;
use mem::{Fact, Result};

use super::reply::{Reply, archived_line};
use super::session::Session;

/// How many facts an answer lists before it only counts them.
const LISTED: usize = 5;

#[derive(clap::Args)]
#[group(required = true, multiple = false)]
pub struct ForgetArgs {
    /// The facts: ids, or TOPIC#KEY
    #[arg(value_name = "REF")]
    references: Vec<String>,
    /// Forget a topic's live facts
    #[arg(short, long)]
    topic: Option<String>,
    /// Forget all live and archived facts; transcripts remain
    #[arg(long)]
    everything: bool,
}

#[derive(clap::Args)]
pub struct PinArgs {
    /// The fact: an id, or TOPIC#KEY
    #[arg(value_name = "REF")]
    reference: String,
}

#[derive(clap::Args)]
pub struct MoveArgs {
    /// The facts, live or archived: ids, or TOPIC#KEY
    #[arg(value_name = "REF", required = true)]
    references: Vec<String>,
    /// The topic to move them to
    #[arg(short, long)]
    topic: String,
}

pub fn forget(args: &ForgetArgs, session: &Session) -> Result<Reply> {
    let memory = session.memory()?;
    let outcome = match &args.topic {
        Some(topic) => memory.forget_topic(topic)?,
        None if args.everything => memory.forget_everything()?,
        None => memory.forget(&args.references)?,
    };
    Ok(session.reply(outcome, |outcome| {
        let remark = outcome.warnings.iter().find(|warning| warning.kind == "transcripts-remain");
        listed("forgot", &outcome.value.removed)
            + &remark.map(|remark| format!("{remark}\n")).unwrap_or_default()
    }))
}

pub fn pin(args: &PinArgs, pinned: bool, session: &Session) -> Result<Reply> {
    let memory = session.memory()?;
    let outcome =
        if pinned { memory.pin(&args.reference)? } else { memory.unpin(&args.reference)? };
    let verb = if pinned { "pinned" } else { "unpinned" };
    Ok(session.reply(outcome, |outcome| {
        format!("{verb} {} in {}\n", outcome.value.fact.id, outcome.value.fact.topic)
    }))
}

pub fn move_facts(args: &MoveArgs, session: &Session) -> Result<Reply> {
    let outcome = session.memory()?.move_to(&args.references, &args.topic)?;
    Ok(session.reply(outcome, |outcome| {
        listed("moved", &outcome.value.moved) + &archived_line(&outcome.value.archived)
    }))
}

fn listed(verb: &str, facts: &[Fact]) -> String {
    let items: String =
        if facts.len() <= LISTED { facts.iter().map(Fact::item).collect() } else { String::new() };
    format!("{verb} {}\n{items}", counted(facts.len(), "fact"))
}
