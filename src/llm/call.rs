//! One call to a model and what came of it, in terms that every provider shares.

use std::time::{Duration, Instant};

use serde_json::Value;

use super::Prompt;
use crate::error::{Error, ErrorKind};
use crate::text::visible::visible;

/// The most that is read of a response or of a command's output.
pub const MOST_BYTES: usize = 4 << 20;

/// The hint for a time-out.
pub const MORE_TIME: &str = "raise `model.timeout`, or lower `model.context_tokens`";

const LONGEST_QUOTE: usize = 300;

/// A way to reach a model.
pub trait Caller: Send {
    /// Calls the model once, and returns by the deadline.
    fn call(&mut self, prompt: &Prompt<'_>, deadline: Instant) -> Call;
}

/// What came of a call. One that failed may still have produced text and cost tokens.
#[derive(Default)]
pub struct Call {
    pub text: String,
    pub input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
    pub failed: Option<Failed>,
}

/// Why a call gave no answer, and whether another might.
#[derive(Debug)]
pub struct Failed {
    pub error: Error,
    pub retry: Retry,
}

impl Failed {
    /// Tells whether the material was too much or was refused, so that other material may do.
    pub fn is_about_material(&self) -> bool {
        matches!(self.retry, Retry::WithLess)
    }

    /// Tells whether the model did answer, but not in the form that was asked for.
    pub fn is_malformed(&self) -> bool {
        matches!(self.retry, Retry::WithOther)
    }
}

impl From<Error> for Failed {
    fn from(error: Error) -> Self {
        Self { error, retry: Retry::Never }
    }
}

#[derive(Debug, Clone, Copy)]
#[cfg_attr(not(feature = "http-models"), allow(dead_code, reason = "a command is not retried"))]
pub enum Retry {
    Never,
    /// The trouble may pass; the server may have said how long to wait.
    Later(Option<Duration>),
    /// The server rejected a part of the request that the next one leaves out.
    Adapted,
    /// The same material would fail again, but a part of it may not.
    WithLess,
    /// The answer was malformed, and one about other material may not be.
    WithOther,
}

impl Call {
    #[cfg(feature = "http-models")]
    pub fn failed(error: Error, retry: Retry) -> Self {
        Self { failed: Some(Failed { error, retry }), ..Self::default() }
    }

    /// Takes text with the `usage` and `stop_reason` that Anthropic's API and CLI put beside it.
    pub fn of_message(text: String, message: &Value) -> Self {
        let usage = &message["usage"];
        let inputs = ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"];
        let inputs = inputs.iter().filter_map(|field| usage[field].as_u64());
        Self {
            text,
            input_tokens: inputs.reduce(u64::saturating_add),
            output_tokens: usage["output_tokens"].as_u64(),
            failed: None,
        }
        .stopped_for(message["stop_reason"].as_str())
    }

    /// Fails the call if this stop reason means that its text is not a whole answer.
    pub fn stopped_for(self, reason: Option<&str>) -> Self {
        let Some(reason) = reason else { return self };
        let (cause, hint, retry) = match reason {
            "max_tokens" | "length" => (
                "the model's answer was cut off at its length limit",
                "raise `model.max_output_tokens`, or lower `model.effort`",
                Retry::WithLess,
            ),
            "model_context_window_exceeded" => (
                "the model's answer was cut off at the end of its context window",
                "lower `model.context_tokens`",
                Retry::WithLess,
            ),
            "refusal" | "content_filter" => (
                "the model refused to answer",
                "use another model, or `mem consolidate --brief`",
                Retry::WithLess,
            ),
            "schema_enforcement_failed" => (
                "the model's answer does not fit the schema",
                "try again, or use another model",
                Retry::WithOther,
            ),
            "tool_use" | "tool_calls" | "function_call" | "pause_turn" => (
                "the model turned to a tool instead of answering",
                "use a model or server that adds no tools",
                Retry::Never,
            ),
            // Compatible servers have many names for a normal end. The text will tell.
            _ => return self,
        };
        let error = failure(format!("{cause} ({reason})"), hint);
        Self { failed: Some(Failed { error, retry }), ..self }
    }

    /// Fails the call for good, keeping its cost.
    pub fn failing(self, error: Error) -> Self {
        Self { failed: Some(error.into()), ..self }
    }
}

pub fn failure(message: impl Into<String>, hint: impl Into<String>) -> Error {
    Error::new(ErrorKind::Model, message, hint)
}

pub fn too_long() -> Error {
    failure(
        format!("the model's answer is longer than {} MiB", MOST_BYTES >> 20),
        "check that the `model` setting leads to a language model",
    )
}

/// Makes another program's words fit for an error: `: words`, or nothing if there are none.
///
/// It cuts between words, because the guard would not know half a secret.
pub fn quoted(text: &str) -> String {
    let mut quote = String::new();
    for word in text.split_whitespace() {
        quote.push_str(if quote.is_empty() { ": " } else { " " });
        if quote.len() + word.len() > LONGEST_QUOTE {
            quote.push('…');
            break;
        }
        quote.push_str(&visible(word));
    }
    quote
}
