//! `mem forget`.

use mem::{Result, WarningKind};

use super::confirm::Confirmation;
use super::reply::Reply;
use super::session::Session;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("facts").required(true).args(["references", "topic", "everything"]))]
pub struct Args {
    /// The facts: ids, or TOPIC#KEY
    #[arg(value_name = "REF")]
    references: Vec<String>,
    /// Forget a topic's live facts, and those that a cap archived
    #[arg(short, long)]
    topic: Option<String>,
    /// Forget all live and archived facts; transcripts remain
    #[arg(long)]
    everything: bool,
    #[command(flatten)]
    confirmation: Confirmation,
}

pub fn run(args: &Args, session: &Session) -> Result<Reply> {
    let outcome = args.confirmation.run(session, |memory| match &args.topic {
        Some(topic) => memory.forget_topic(topic),
        None if args.everything => memory.forget_everything(),
        None => memory.forget(&args.references),
    })?;
    Ok(session.reply(outcome, |outcome| {
        let remark =
            outcome.warnings.iter().find(|warning| warning.kind == WarningKind::TranscriptsRemain);
        outcome.value.text() + &remark.map(|remark| format!("{remark}\n")).unwrap_or_default()
    }))
}
