//! `mem log`.

use mem::plain::counted;
use mem::{Clock, Logged, Result, Utterance};
use serde::Deserialize;

use super::input::{self, Batch};
use super::reply::Reply;
use super::session::{Session, usage};
use super::usage::not_a_flag;

#[derive(clap::Args)]
pub struct Args {
    /// What was said, or `-` for standard input
    #[arg(required_unless_present = "batch", allow_hyphen_values = true, value_parser = not_a_flag)]
    text: Option<String>,
    /// The conversation's id: any text
    #[arg(
        short,
        long,
        value_name = "ID",
        required_unless_present = "batch",
        allow_hyphen_values = true
    )]
    conversation: Option<String>,
    /// Who said it: user, assistant, or a name
    #[arg(long, required_unless_present = "batch")]
    role: Option<String>,
    /// When; a turn given again with the same time is stored once [default: now]
    #[arg(long, value_name = "TIME")]
    at: Option<String>,
    /// Read JSON Lines from standard input and log all or none; other flags are defaults
    #[arg(long, conflicts_with = "text")]
    batch: bool,
}

/// The fields of one JSON object in a batch. The flags fill in those that it lacks.
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct TurnFields {
    text: String,
    conversation: Option<String>,
    role: Option<String>,
    at: Option<String>,
}

impl Args {
    fn utterance(&self, fields: TurnFields, clock: Clock) -> Result<Utterance> {
        let given = |own: Option<String>, flag: &Option<String>, name: &str| {
            own.or_else(|| flag.clone()).ok_or_else(|| {
                usage(format!("`{name}` is missing"), format!("add that field, or pass --{name}"))
            })
        };
        let conversation = given(fields.conversation, &self.conversation, "conversation")?;
        let mut turn =
            Utterance::new(conversation, given(fields.role, &self.role, "role")?, fields.text);
        turn.at = fields
            .at
            .as_ref()
            .or(self.at.as_ref())
            .map(|time| clock.parse_span(time).map(|span| span.start))
            .transpose()?;
        Ok(turn)
    }
}

pub fn run(mut args: Args, session: &Session) -> Result<Reply> {
    let memory = session.memory()?;
    let outcome = match args.text.take() {
        Some(text) => {
            let fields = TurnFields { text: input::text(text)?, ..TurnFields::default() };
            memory.log(&[args.utterance(fields, memory.clock())?])?
        }
        None => {
            let batch = Batch::read(|fields| args.utterance(fields, memory.clock()))?;
            memory.log(&batch.items).map_err(|error| batch.locate(error))?
        }
    };
    Ok(session.reply(outcome, |outcome| {
        let Logged { logged, duplicates, redacted, .. } = outcome.value;
        let duplicates =
            if duplicates > 0 { format!(", {duplicates} there already") } else { String::new() };
        let redacted = if redacted > 0 {
            format!(", {} redacted", counted(redacted, "value"))
        } else {
            String::new()
        };
        format!("logged {}{duplicates}{redacted}\n", counted(logged, "turn"))
    }))
}
