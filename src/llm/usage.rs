//! What calls to a model have cost.

use std::ops::AddAssign;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Calls made to a language model, and their tokens: as the model reports them, else estimated.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Usage {
    /// The calls, retries and failures included.
    pub calls: u64,
    /// The tokens sent.
    pub input_tokens: u64,
    /// The tokens received.
    pub output_tokens: u64,
}

impl AddAssign for Usage {
    /// Saturates, since the figures come from outside.
    fn add_assign(&mut self, other: Self) {
        self.calls = self.calls.saturating_add(other.calls);
        self.input_tokens = self.input_tokens.saturating_add(other.input_tokens);
        self.output_tokens = self.output_tokens.saturating_add(other.output_tokens);
    }
}
