//! The commands with which an owner looks after a memory.

use clap::Args;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::fields::{many, one};

#[derive(Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct History {
    /// Only the operations that changed this topic
    #[arg(short, long)]
    pub topic: Option<String>,
    /// The most operations to list [default: 20, or all in JSON]
    #[arg(short = 'n', long, value_name = "N")]
    pub limit: Option<usize>,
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
    /// The words, matched whole and in any case
    #[arg(allow_hyphen_values = true)]
    pub text: String,
    /// Go ahead; this cannot be undone
    #[arg(long)]
    #[serde(default)]
    pub yes: bool,
    /// Say what would be destroyed, and destroy nothing
    #[arg(long)]
    #[serde(default)]
    pub dry_run: bool,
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
