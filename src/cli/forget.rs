//! `mem forget`.

use mem::{Result, WarningKind, requests};

use super::confirm::Confirmation;
use super::reply::Reply;
use super::session::Session;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("facts").required(true).args(["refs", "topic", "source", "everything"]))]
pub struct Args {
    #[command(flatten)]
    facts: requests::Forget,
    #[command(flatten)]
    confirmation: Confirmation,
}

pub fn run(args: &Args, session: &Session) -> Result<Reply> {
    let outcome =
        args.confirmation.run(session, |memory| match (&args.facts.topic, &args.facts.source) {
            (Some(topic), _) => memory.forget_topic(topic),
            (_, Some(source)) => memory.forget_source(source),
            _ if args.facts.everything => memory.forget_everything(),
            _ => memory.forget(&args.facts.refs),
        })?;
    Ok(session.reply(outcome, |outcome| {
        let remark =
            outcome.warnings.iter().find(|warning| warning.kind == WarningKind::TranscriptsRemain);
        outcome.value.text() + &remark.map(|remark| format!("{remark}\n")).unwrap_or_default()
    }))
}
