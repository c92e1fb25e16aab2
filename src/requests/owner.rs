//! The commands with which an owner looks after a memory.

use clap::Args;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::fields::{many, one};
use crate::commands::Operations;
use crate::error::{Error, Outcome, Result};
use crate::memory::Memory;

#[derive(Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct History {
    /// Only what happened to this fact, across its rewordings: an id that it has or had, or TOPIC#KEY
    #[arg(value_name = "REF")]
    #[serde(default, rename = "ref", alias = "refs", deserialize_with = "one")]
    #[schemars(with = "Option<String>")]
    pub reference: Option<String>,
    /// Only the operations that hold these words, in their lines or in who made them
    #[arg(short, long, value_name = "WORDS")]
    #[serde(alias = "query")]
    pub search: Option<String>,
    /// Only the operations that changed this topic
    #[arg(short, long)]
    pub topic: Option<String>,
    /// The most operations to list [default: 20, or all in JSON]
    #[arg(short = 'n', long, value_name = "N")]
    pub limit: Option<usize>,
}

impl History {
    pub fn run(&self, memory: &Memory, default_limit: usize) -> Result<Outcome<Operations>> {
        let (topic, limit) = (self.topic.as_deref(), self.limit.unwrap_or(default_limit));
        match (&self.reference, &self.search) {
            (None, None) => memory.history(topic, limit),
            (None, Some(words)) => memory.search_history(words, topic, limit),
            (Some(reference), None) if topic.is_none() => memory.history_of(reference, limit),
            _ => Err(Error::usage("a fact is named beside a topic or a search", "leave one out")),
        }
    }
}

#[derive(Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Undo {
    /// The operation's id [default: the last one not yet undone]
    #[serde(default, alias = "ref", alias = "refs", deserialize_with = "one")]
    #[schemars(with = "Option<String>")]
    pub operation: Option<String>,
}

#[derive(Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Purge {
    /// The name or words, matched whole in any case, accents and separators
    #[arg(allow_hyphen_values = true)]
    pub text: String,
    /// Other words to destroy with them, such as a near match that the preview names
    #[arg(long, value_name = "WORDS")]
    #[serde(default, deserialize_with = "many")]
    #[schemars(with = "Option<Vec<String>>", !default)]
    pub also: Vec<String>,
    /// Go ahead; this cannot be undone
    #[arg(long)]
    #[serde(default)]
    pub yes: bool,
    /// Say what would be destroyed, and destroy nothing
    #[arg(long)]
    #[serde(default)]
    pub dry_run: bool,
}

impl Purge {
    pub fn texts(&self) -> Vec<&str> {
        [&self.text].into_iter().chain(&self.also).map(String::as_str).collect()
    }
}

#[derive(Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Consolidate {
    /// Show the changes as a diff, and make none
    #[arg(long, conflicts_with_all = ["brief", "review", "accept", "dismiss"])]
    #[serde(default)]
    pub dry_run: bool,
    /// Print the part that needs judgement as a task for the calling agent, and change nothing
    #[arg(long)]
    #[serde(default)]
    pub brief: bool,
    /// The plan that answers the brief, as an object or as the model's text
    #[arg(skip)]
    pub apply: Option<Value>,
    /// List the proposals that wait for a person; on a terminal, go through them
    #[arg(long)]
    #[serde(default)]
    pub review: bool,
    /// Apply these proposals
    #[arg(long, value_name = "ID", num_args = 1..)]
    #[serde(default, deserialize_with = "many")]
    #[schemars(with = "Option<Vec<String>>", !default)]
    pub accept: Vec<String>,
    /// Drop these proposals
    #[arg(long, value_name = "ID", num_args = 1..)]
    #[serde(default, deserialize_with = "many")]
    #[schemars(with = "Option<Vec<String>>", !default)]
    pub dismiss: Vec<String>,
}
