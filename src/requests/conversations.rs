//! The commands on conversations.

use clap::Args;
use schemars::JsonSchema;
use serde::Deserialize;

use super::fields::{default_budget, many};
use crate::commands::Passages;
use crate::conversation::{self, Searched, Utterance};
use crate::error::{Error, Outcome, Result};
use crate::memory::Memory;
use crate::text::Clock;

#[derive(Args, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Utterance")]
pub struct Log {
    /// What was said
    #[arg(allow_hyphen_values = true)]
    pub text: Option<String>,
    /// The conversation's id: any text
    #[arg(short, long, value_name = "ID", allow_hyphen_values = true)]
    pub conversation: Option<String>,
    /// Who said it: user, assistant, or a name
    #[arg(long)]
    pub role: Option<String>,
    /// When; a turn given again with the same time is stored once [default: now]
    #[arg(long, value_name = "TIME")]
    pub at: Option<String>,
    /// Several turns, of which all or none are logged; the other fields are their defaults
    #[arg(skip)]
    pub batch: Option<Vec<Log>>,
}

impl Log {
    /// Returns one turn, with what it lacks taken from `defaults`.
    pub fn utterance(&self, defaults: &Self, clock: Clock) -> Result<Utterance> {
        let given = |own: &Option<String>, default: &Option<String>, name: &str| {
            own.clone().or(default.clone()).ok_or_else(|| {
                let hint = "give it with each turn, or once for the whole batch";
                Error::usage(format!("`{name}` is missing"), hint)
            })
        };
        let text = self.text.clone().filter(|_| self.batch.is_none());
        let at = self.at.as_ref().or(defaults.at.as_ref()).map(|time| clock.parse_span(time));
        Ok(Utterance {
            text: text
                .ok_or_else(|| Error::usage("missing field `text`", "give each turn its text"))?,
            conversation: given(&self.conversation, &defaults.conversation, "conversation")?,
            role: given(&self.role, &defaults.role, "role")?,
            at: at.transpose()?.map(|span| span.start),
        })
    }
}

#[derive(Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Conversations {
    /// The most conversations to list [default: all]
    #[arg(short = 'n', long, value_name = "N")]
    pub limit: Option<usize>,
}

#[derive(Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Search {
    /// Any words, or a whole question; with none, the latest turns of a time or a conversation
    #[arg(required_unless_present_any = ["since", "until", "conversation"])]
    #[serde(default, alias = "text", deserialize_with = "many")]
    #[schemars(with = "Option<String>", !default)]
    pub query: Vec<String>,
    /// Look in this conversation only
    #[arg(short, long, value_name = "ID", allow_hyphen_values = true)]
    pub conversation: Option<String>,
    /// The most hits to give
    #[arg(short = 'n', long, value_name = "N", default_value_t = default_limit())]
    #[serde(default = "default_limit")]
    pub limit: usize,
    /// Only turns on or after this day or time
    #[arg(long, value_name = "DATE")]
    pub since: Option<String>,
    /// Only turns on or before this day or time
    #[arg(long, value_name = "DATE")]
    pub until: Option<String>,
    /// Show this many turns on each side of a hit
    #[arg(short = 'C', long, value_name = "N", default_value_t = 0, requires = "query")]
    #[serde(default)]
    pub around: usize,
    /// Search the agent's reference folders instead
    #[arg(long)]
    #[serde(default)]
    pub sources: bool,
    /// Show why each hit ranks where it does
    #[arg(long)]
    #[serde(default)]
    pub explain: bool,
}

fn default_limit() -> usize {
    10
}

impl Search {
    pub fn in_turns(self, memory: &Memory) -> Result<Outcome<Searched>> {
        let Self { query, conversation, limit, since, until, around, explain, .. } = self;
        let span =
            |text: Option<String>| text.map(|text| memory.clock().parse_span(&text)).transpose();
        let (since, before) =
            (span(since)?.map(|span| span.start), span(until)?.map(|span| span.end));
        let query = query.join(" ");
        memory.search(&conversation::Search {
            query,
            conversation,
            limit,
            since,
            before,
            around,
            explain,
        })
    }

    pub fn in_sources(self, memory: &Memory) -> Result<Outcome<Passages>> {
        if self.conversation.or(self.since).or(self.until).is_some() || self.around > 0 {
            return Err(Error::usage(
                "reference folders have no conversations or times",
                "with --sources, leave out --conversation, --since, --until and --around",
            ));
        }
        memory.search_sources(&self.query.join(" "), self.limit, self.explain)
    }
}

#[derive(Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct State {
    /// The new state; empty to remove it
    #[arg(allow_hyphen_values = true)]
    pub text: Option<String>,
    /// The conversation's id
    #[arg(short, long, value_name = "ID", allow_hyphen_values = true)]
    pub conversation: String,
    /// Write only if the state still has this revision
    #[arg(long, value_name = "REVISION", requires = "text")]
    pub expect: Option<String>,
    /// Have the configured model rewrite it from the old state and the turns since
    #[arg(long, conflicts_with = "text")]
    #[serde(default)]
    pub refresh: bool,
}

#[derive(Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Context {
    /// The message that the model is about to answer
    #[arg(value_name = "MESSAGE", allow_hyphen_values = true)]
    #[serde(alias = "query", alias = "message")]
    pub text: Option<String>,
    /// The conversation whose state and turns to include
    #[arg(short, long, value_name = "ID", allow_hyphen_values = true)]
    pub conversation: Option<String>,
    /// The most tokens to print
    #[arg(long, value_name = "TOKENS", default_value_t = default_budget())]
    #[serde(default = "default_budget")]
    pub budget: usize,
}

impl Context {
    pub fn run(self, memory: &Memory) -> Result<Outcome<crate::context::Context>> {
        memory.context(self.conversation.as_deref(), &self.text.unwrap_or_default(), self.budget)
    }
}
