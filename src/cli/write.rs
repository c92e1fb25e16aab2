//! `mem write` and `mem update`.

use mem::plain::{archived_line, counted};
use mem::{Action, Clock, Draft, Result, WrittenBatch};
use serde::Deserialize;

use super::confirm::Order;
use super::input::{self, Batch};
use super::reply::Reply;
use super::session::Session;

#[derive(clap::Args)]
pub struct WriteArgs {
    /// What to remember, or `-` for standard input
    #[arg(required_unless_present = "batch", allow_hyphen_values = true)]
    text: Option<String>,
    /// Replace this fact in place: an id, or TOPIC#KEY
    #[arg(long, value_name = "REF")]
    replace: Option<String>,
    /// Read JSON Lines from standard input and write all or none; other flags are defaults
    #[arg(long, conflicts_with_all = ["text", "replace"])]
    batch: bool,
    #[command(flatten)]
    flags: Flags,
}

#[derive(clap::Args)]
#[command(
    mut_arg("topic", |it| it.help("Fail unless the fact is in this topic; `mem move` moves it")),
    mut_arg("key", |it| it.help("Its new label [default: the one that it has]")),
    mut_arg("section", |it| it.help("Fail unless the fact is under this heading"))
)]
pub struct UpdateArgs {
    /// The fact: an id, or TOPIC#KEY
    #[arg(value_name = "REF")]
    reference: String,
    /// Its new text, or `-` for standard input
    #[arg(allow_hyphen_values = true)]
    text: String,
    #[command(flatten)]
    flags: Flags,
}

#[derive(clap::Args)]
struct Flags {
    /// The topic [default: general]
    #[arg(short, long)]
    topic: Option<String>,
    /// A label; the topic's fact with this key is replaced
    #[arg(short, long)]
    key: Option<String>,
    /// The heading to put it under
    #[arg(long, value_name = "HEADING")]
    section: Option<String>,
    /// Have every recall return it
    #[arg(long)]
    pin: bool,
    /// The last day on which it holds, or `never` to clear that
    #[arg(long, value_name = "DATE")]
    until: Option<String>,
    /// The day on which it was stated [default: today]
    #[arg(long, value_name = "DATE")]
    on: Option<String>,
    /// Where it came from
    #[arg(long)]
    source: Option<String>,
    #[command(flatten)]
    order: Order,
}

/// One line of a batch.
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct Line {
    text: String,
    topic: Option<String>,
    key: Option<String>,
    replace: Option<String>,
    section: Option<String>,
    pin: Option<bool>,
    until: Option<String>,
    on: Option<String>,
    source: Option<String>,
}

impl Flags {
    fn draft(&self, line: Line, clock: Clock) -> Result<Draft> {
        let mut draft = Draft::new(line.text);
        draft.topic = line.topic.or_else(|| self.topic.clone());
        draft.key = line.key.or_else(|| self.key.clone());
        draft.replace = line.replace;
        draft.section = line.section.or_else(|| self.section.clone());
        draft.pin = line.pin.unwrap_or(self.pin);
        if let Some(until) = line.until.as_ref().or(self.until.as_ref()) {
            draft.set_until(until, clock)?;
        }
        let on = line.on.as_ref().or(self.on.as_ref()).map(|text| clock.parse_day(text));
        draft.on = on.transpose().map_err(|error| error.at("on"))?;
        draft.source = line.source.or_else(|| self.source.clone());
        Ok(draft)
    }
}

pub fn write(args: WriteArgs, session: &Session) -> Result<Reply> {
    let (clock, order) = (session.root.clock(), &args.flags.order);
    let reply = match args.text {
        Some(text) => {
            let line = Line { text: input::text(text)?, replace: args.replace, ..Line::default() };
            let draft = args.flags.draft(line, clock)?;
            let outcome = order.run(session, |memory| memory.write(&draft))?;
            session.reply(outcome, |outcome| outcome.value.text())
        }
        None => {
            let batch = Batch::read(|line| args.flags.draft(line, clock))?;
            let outcome = order.run(session, |memory| memory.write_batch(&batch.items));
            let outcome = outcome.map_err(|error| batch.locate(error))?;
            session.reply(outcome, |outcome| spell_batch(&outcome.value))
        }
    };
    Ok(reply.with_soft_cap_first())
}

pub fn update(args: UpdateArgs, session: &Session) -> Result<Reply> {
    let UpdateArgs { reference, text, flags } = args;
    write(WriteArgs { text: Some(text), replace: Some(reference), batch: false, flags }, session)
}

fn spell_batch(batch: &WrittenBatch) -> String {
    let count = |action: Action| {
        (batch.results.iter().filter(|result| result.action == action).count(), action.name())
    };
    let counts =
        [Action::Added, Action::Replaced, Action::Confirmed, Action::Superseded].map(count);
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
