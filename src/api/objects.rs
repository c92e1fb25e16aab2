//! The arguments and results that only the JSON interface has.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Nothing {}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Id {
    /// Any text
    pub id: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Remove {
    /// Go ahead; this cannot be undone
    #[serde(default)]
    pub yes: bool,
    /// Say what would be deleted, and delete nothing
    #[serde(default)]
    pub dry_run: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ToolCall {
    /// The tool's name
    pub name: String,
    /// Its arguments, as the model gave them
    pub input: Map<String, Value>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ToolInput {
    /// The tool's input, as the model gave it
    pub input: Map<String, Value>,
}

/// A tenant's agents.
#[derive(Serialize, JsonSchema)]
pub struct Agents {
    /// Sorted by name.
    pub agents: Vec<ListedAgent>,
}

/// One of a tenant's agents.
#[derive(Serialize, JsonSchema)]
pub struct ListedAgent {
    /// As `tenant/agent`.
    pub name: String,
}

/// The agent for an id.
#[derive(Serialize, JsonSchema)]
pub struct Named {
    /// As `tenant/agent`.
    pub agent: String,
}

/// The result of removing an agent.
#[derive(Serialize, JsonSchema)]
pub struct Removed {
    /// Its name.
    pub removed: Vec<String>,
}
