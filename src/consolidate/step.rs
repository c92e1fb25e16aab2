//! What a consolidation did, and what it refused to do.

use schemars::JsonSchema;
use serde::Serialize;

/// One thing that a consolidation did.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Step {
    /// A stable name: that of a plan's operation, or one such as `duplicates` or `expired`.
    pub op: &'static str,
    /// The topic that it concerns.
    pub topic: Option<String>,
    /// For a plan's operation, the facts that it named.
    pub ids: Vec<String>,
    /// For retention, the conversations that lose turns or their state.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub conversations: Vec<String>,
    /// What was done, and why.
    pub reason: String,
}

impl Step {
    pub(crate) fn new(op: &'static str, topic: Option<&str>, reason: String) -> Self {
        Self {
            op,
            topic: topic.map(str::to_owned),
            ids: Vec::new(),
            conversations: Vec::new(),
            reason,
        }
    }
}

/// An operation of a plan that was not applied.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Rejection {
    /// Its position in the plan, from 0.
    pub index: usize,
    /// Its kind, or `unknown` if it is malformed.
    pub op: &'static str,
    /// The facts that it names.
    pub ids: Vec<String>,
    /// Why it was rejected.
    pub reason: String,
    /// If it fails only for want of proof, the id of the proposal that a person can accept.
    pub proposal: Option<String>,
}
