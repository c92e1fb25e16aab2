//! `mem write` and `mem update`.

use mem::plain::{archived_line, counted};
use mem::{Action, Clock, Draft, Result, WrittenBatch};
use serde::Deserialize;

use super::confirm::Confirmation;
use super::input::{self, Batch};
use super::reply::Reply;
use super::session::Session;
use super::usage::not_a_flag;

#[derive(clap::Args)]
pub struct WriteArgs {
    /// What to remember, or `-` for standard input
    #[arg(required_unless_present = "batch", allow_hyphen_values = true, value_parser = not_a_flag)]
    text: Option<String>,
    /// Replace this fact in place: an id, or TOPIC#KEY
    #[arg(long, value_name = "REF")]
    replace: Option<String>,
    /// Read JSON Lines from standard input and write all or none; other flags are defaults
    #[arg(long, conflicts_with_all = ["text", "replace"])]
    batch: bool,
    #[command(flatten)]
    flags: FactFlags,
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
    #[arg(allow_hyphen_values = true, value_parser = not_a_flag)]
    text: String,
    #[command(flatten)]
    flags: FactFlags,
}

#[derive(clap::Args)]
struct FactFlags {
    /// The topic [default: general]
    #[arg(short, long)]
    topic: Option<String>,
    /// A label; the topic's fact with this key is replaced
    #[arg(short, long)]
    key: Option<String>,
    /// The heading to put it under
    #[arg(long, value_name = "HEADING")]
    section: Option<String>,
    /// Pin it, so that every recall returns it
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
    confirmation: Confirmation,
}

/// The fields of one JSON object in a batch. The flags fill in those that it lacks.
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct FactFields {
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

impl FactFlags {
    fn draft(&self, fields: FactFields, clock: Clock) -> Result<Draft> {
        let mut draft = Draft::new(fields.text);
        draft.topic = fields.topic.or_else(|| self.topic.clone());
        draft.key = fields.key.or_else(|| self.key.clone());
        draft.replace = fields.replace;
        draft.section = fields.section.or_else(|| self.section.clone());
        draft.pin = fields.pin.unwrap_or(self.pin);
        if let Some(until) = fields.until.as_ref().or(self.until.as_ref()) {
            draft.set_until(until, clock)?;
        }
        let on = fields.on.as_ref().or(self.on.as_ref()).map(|text| clock.parse_day(text));
        draft.on = on.transpose().map_err(|error| error.at("on"))?;
        draft.source = fields.source.or_else(|| self.source.clone());
        Ok(draft)
    }
}

pub fn write(args: WriteArgs, session: &Session) -> Result<Reply> {
    let (clock, confirmation) = (session.root.clock(), &args.flags.confirmation);
    let reply = match args.text {
        Some(text) => {
            let fields = FactFields {
                text: input::text(text)?,
                replace: args.replace,
                ..FactFields::default()
            };
            let draft = args.flags.draft(fields, clock)?;
            let outcome = confirmation.run(session, |memory| memory.write(&draft))?;
            session.reply(outcome, |outcome| outcome.value.text())
        }
        None => {
            let batch = Batch::read(|fields| args.flags.draft(fields, clock))?;
            let outcome = confirmation.run(session, |memory| memory.write_batch(&batch.items));
            let outcome = outcome.map_err(|error| batch.locate(error))?;
            session.reply(outcome, |outcome| render_batch(&outcome.value))
        }
    };
    Ok(reply.with_soft_cap_first())
}

pub fn update(args: UpdateArgs, session: &Session) -> Result<Reply> {
    let UpdateArgs { reference, text, flags } = args;
    write(WriteArgs { text: Some(text), replace: Some(reference), batch: false, flags }, session)
}

fn render_batch(batch: &WrittenBatch) -> String {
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
