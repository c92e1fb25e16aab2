//! `mem forget`, `pin`, `unpin` and `move`.

use mem::Result;

use super::confirm::Order;
use super::reply::Reply;
use super::session::Session;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("facts").required(true).args(["references", "topic", "everything"]))]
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
    #[command(flatten)]
    order: Order,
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
    let outcome = args.order.run(session, |memory| match &args.topic {
        Some(topic) => memory.forget_topic(topic),
        None if args.everything => memory.forget_everything(),
        None => memory.forget(&args.references),
    })?;
    Ok(session.reply(outcome, |outcome| {
        let remark = outcome.warnings.iter().find(|warning| warning.kind == "transcripts-remain");
        outcome.value.text() + &remark.map(|remark| format!("{remark}\n")).unwrap_or_default()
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
    Ok(session.reply(outcome, |outcome| outcome.value.text()))
}
