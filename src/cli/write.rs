//! `mem write` and `mem update`.

use mem::plain::{archived_line, counted};
use mem::requests::Write;
use mem::{Action, Result, WrittenBatch};

use super::confirm::Confirmation;
use super::input::{self, Batch};
use super::reply::Reply;
use super::session::Session;
use super::usage::text_or_input;

#[derive(clap::Args)]
#[command(mut_arg("text", |it| text_or_input(it).required_unless_present("batch")))]
pub struct WriteArgs {
    #[command(flatten)]
    fact: Write,
    /// Read JSON Lines from standard input and write all or none; other flags are defaults
    #[arg(long, conflicts_with_all = ["text", "replace"])]
    batch: bool,
    #[command(flatten)]
    confirmation: Confirmation,
}

#[derive(clap::Args)]
#[command(
    mut_arg("replace", |it| it.long(None).index(1).required(true).help("The fact: an id, or TOPIC#KEY")),
    mut_arg("text", |it| text_or_input(it.help("Its new text")).index(2).required(true)),
    mut_arg("topic", |it| it.help("Fail unless the fact is in this topic; `mem move` moves it")),
    mut_arg("key", |it| it.help("Its new label [default: the one that it has]")),
    mut_arg("section", |it| it.help("Fail unless the fact is under this heading"))
)]
pub struct UpdateArgs {
    #[command(flatten)]
    fact: Write,
    #[command(flatten)]
    confirmation: Confirmation,
}

pub fn write(args: WriteArgs, session: &Session) -> Result<Reply> {
    let (clock, WriteArgs { mut fact, batch, confirmation }) = (session.root.clock(), args);
    let reply = if batch {
        let batch = Batch::read(|item: Write| item.draft(&fact, clock))?;
        let outcome =
            confirmation.run(session, |memory| fact.writer(memory).write_batch(&batch.items));
        let outcome = outcome.map_err(|error| batch.locate(error))?;
        session.reply(outcome, |outcome| render_batch(&outcome.value))
    } else {
        fact.text = fact.text.map(input::text).transpose()?;
        let draft = fact.draft(&fact, clock)?;
        let outcome = confirmation.run(session, |memory| fact.writer(memory).write(&draft))?;
        session.reply(outcome, |outcome| outcome.value.text())
    };
    Ok(reply.with_soft_cap_first())
}

pub fn update(UpdateArgs { fact, confirmation }: UpdateArgs, session: &Session) -> Result<Reply> {
    write(WriteArgs { fact, batch: false, confirmation }, session)
}

fn render_batch(batch: &WrittenBatch) -> String {
    let count = |action: Action| {
        (batch.results.iter().filter(|result| result.action == action).count(), action.name())
    };
    let counts =
        [Action::Added, Action::Replaced, Action::Confirmed, Action::Superseded, Action::Proposed]
            .map(count);
    let counts: String = counts
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, name)| format!(", {count} {name}"))
        .collect();
    format!(
        "wrote {}{counts}\n{}",
        counted(batch.results.len(), "fact"),
        archived_line(&batch.archived)
    )
}
