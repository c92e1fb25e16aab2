//! The commands on facts.

use clap::Args;
use schemars::JsonSchema;
use serde::Deserialize;

use super::fields::{default_budget, many, one};
use crate::commands::{Draft, Query, Recalled, Shown};
use crate::error::{Error, Outcome, Result};
use crate::memory::Memory;
use crate::text::Clock;

#[derive(Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Recall {
    /// Any words, or a whole question; with none, as much of the memory as fits
    #[serde(default, alias = "text", deserialize_with = "many")]
    #[schemars(with = "Option<String>", !default)]
    pub query: Vec<String>,
    /// Look in this topic only
    #[arg(short, long)]
    pub topic: Option<String>,
    /// The most hits to give [default: 5 for a query]
    #[arg(short = 'n', long, value_name = "N")]
    pub limit: Option<usize>,
    /// The most tokens to print
    #[arg(long, value_name = "TOKENS", default_value_t = default_budget())]
    #[serde(default = "default_budget")]
    pub budget: usize,
    /// Look also at what expired, was superseded or was archived by hand
    #[arg(long)]
    #[serde(default)]
    pub archived: bool,
    /// Show why each hit ranks where it does
    #[arg(long)]
    #[serde(default)]
    pub explain: bool,
    /// Answer from what memory held at the end of this day
    #[arg(long, value_name = "DATE")]
    pub as_of: Option<String>,
}

impl Recall {
    pub fn run(self, memory: &Memory) -> Result<Outcome<Recalled>> {
        let Self { query, topic, limit, budget, archived, explain, as_of } = self;
        let as_of = as_of.map(|day| memory.clock().parse_day(&day)).transpose()?;
        memory.recall(&Query {
            text: query.join(" "),
            topic,
            limit,
            budget,
            archived,
            explain,
            as_of,
        })
    }
}

#[derive(Args, Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Draft")]
pub struct Write {
    /// What to remember
    #[arg(allow_hyphen_values = true)]
    pub text: Option<String>,
    /// Replace this fact in place: an id, or TOPIC#KEY
    #[arg(long, value_name = "REF")]
    #[serde(default, alias = "ref", alias = "refs", deserialize_with = "one")]
    #[schemars(with = "Option<String>")]
    pub replace: Option<String>,
    /// The topic [default: general]
    #[arg(short, long)]
    pub topic: Option<String>,
    /// A label; the topic's fact with this key is replaced
    #[arg(short, long)]
    pub key: Option<String>,
    /// The heading to put it under
    #[arg(long, value_name = "HEADING")]
    pub section: Option<String>,
    /// Pin it, so that every recall returns it
    #[arg(long, num_args = 0, default_missing_value = "true")]
    pub pin: Option<bool>,
    /// The last day on which it holds, or `never` to clear that
    #[arg(long, value_name = "DATE")]
    pub until: Option<String>,
    /// The day on which it was stated [default: today]
    #[arg(long, value_name = "DATE")]
    pub on: Option<String>,
    /// Where it came from
    #[arg(long)]
    pub source: Option<String>,
    /// Have it wait for review; it is not recalled meanwhile
    #[arg(long)]
    #[serde(default)]
    pub propose: bool,
    /// Several facts, of which all or none are written; the other fields are their defaults
    #[arg(skip)]
    pub batch: Option<Vec<Write>>,
}

impl Write {
    /// Returns the handle to write with.
    pub fn writer(&self, memory: &Memory) -> Memory {
        if self.propose { memory.clone().proposing() } else { memory.clone() }
    }

    /// Returns the draft of one fact, with what it lacks taken from `defaults`.
    pub fn draft(&self, defaults: &Self, clock: Clock) -> Result<Draft> {
        let given =
            |field: fn(&Self) -> &Option<String>| field(self).clone().or(field(defaults).clone());
        if self.propose && !defaults.propose {
            return Err(Error::usage("one fact of a batch is proposed", "propose the whole batch"));
        }
        let text = self.text.clone().filter(|_| self.batch.is_none());
        let missing = || Error::usage("missing field `text`", "give each fact its text");
        let on = given(|it| &it.on).map(|text| clock.parse_day(&text));
        let mut draft = Draft {
            text: text.ok_or_else(missing)?,
            topic: given(|it| &it.topic),
            key: given(|it| &it.key),
            replace: self.replace.clone(),
            section: given(|it| &it.section),
            pin: self.pin.or(defaults.pin).unwrap_or(false),
            on: on.transpose().map_err(|error| error.at("on"))?,
            source: given(|it| &it.source),
            ..Draft::default()
        };
        given(|it| &it.until).iter().try_for_each(|until| draft.set_until(until, clock))?;
        Ok(draft)
    }
}

#[derive(Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Show {
    /// The topic [default: all]
    pub topic: Option<String>,
    /// Also list the facts that a cap archived, which a recall still finds
    #[arg(long)]
    #[serde(default)]
    pub capped: bool,
    /// Only the facts that have this source
    #[arg(long)]
    pub source: Option<String>,
}

impl Show {
    pub fn run(self, memory: &Memory) -> Result<Outcome<Shown>> {
        let outcome = match self.capped || self.source.is_some() {
            true => memory.show_with_capped(self.topic.as_deref())?,
            false => memory.show(self.topic.as_deref())?,
        };
        Ok(outcome.map(|shown| match &self.source {
            Some(source) => shown.with_source(source),
            None => shown,
        }))
    }
}

#[derive(Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Forget {
    /// The facts: ids, or TOPIC#KEY
    #[arg(value_name = "REF")]
    #[serde(default, alias = "ref", deserialize_with = "many")]
    #[schemars(with = "Option<Vec<String>>", !default)]
    pub refs: Vec<String>,
    /// Forget a topic's live facts, and those that a cap archived
    #[arg(short, long)]
    pub topic: Option<String>,
    /// Forget the facts, live or archived, that have this source
    #[arg(long)]
    pub source: Option<String>,
    /// Forget all live and archived facts; transcripts and states remain
    #[arg(long)]
    #[serde(default)]
    pub everything: bool,
}

#[derive(Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Pin {
    /// The fact: an id, or TOPIC#KEY
    #[arg(value_name = "REF")]
    #[serde(rename = "ref", alias = "refs", deserialize_with = "one")]
    #[schemars(with = "String")]
    pub reference: String,
}

#[derive(Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Move {
    /// The facts, live or archived: ids, or TOPIC#KEY
    #[arg(value_name = "REF", required = true)]
    #[serde(alias = "ref", deserialize_with = "many")]
    #[schemars(with = "Vec<String>")]
    pub refs: Vec<String>,
    /// The topic to move them to
    #[arg(short, long)]
    pub topic: String,
}

#[derive(Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Topic {
    /// The topic
    pub topic: String,
}
