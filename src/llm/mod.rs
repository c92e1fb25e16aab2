//! Asking a language model for one JSON object.
//!
//! A provider makes single calls and says what came of each. The [`Client`] counts them, holds
//! them to the caps and the time-out, and decides on retries.

mod answer;
mod call;
mod command;
#[cfg(feature = "http-models")]
mod http;
mod process;
#[cfg(test)]
mod tests;
mod usage;

use std::time::{Duration, Instant};

use serde_json::Value;

use self::call::{Call, Caller, Failed, Retry, failure};
pub use self::usage::Usage;
use crate::config::{ModelSettings, Provider};
use crate::error::{Error, Result};
use crate::text::tokens;

/// Set for a model's command, so that a `mem` which that command runs calls no model in turn.
const INSIDE_MODEL: &str = "MEM_INSIDE_MODEL";

const MOST_RETRIES: u32 = 2;
const FIRST_PAUSE: Duration = Duration::from_millis(500);

/// One question for a model.
#[derive(Debug, Clone, Copy)]
pub struct Prompt<'a> {
    /// The instructions.
    pub system: &'a str,
    /// The material.
    pub user: &'a str,
    /// The answer's JSON Schema. Its objects require every property and allow no others.
    pub schema: &'a Value,
}

impl Prompt<'_> {
    /// Returns the instructions for a model that cannot be held to the schema, only shown it.
    fn system_with_schema(&self) -> String {
        let Self { system, schema, .. } = self;
        format!("{system}\n\nAnswer only with one JSON object that fits this schema:\n{schema}")
    }

    fn estimated_tokens(&self) -> u64 {
        (tokens::estimate(&self.system_with_schema()) + tokens::estimate(self.user)) as u64
    }
}

/// A model, for the length of one run.
pub struct Client {
    caller: Box<dyn Caller>,
    settings: ModelSettings,
    usage: Usage,
    sleep: fn(Duration),
}

impl Client {
    /// Prepares to call a model. Nothing is sent or started yet.
    pub fn new(settings: &ModelSettings) -> Result<Self> {
        Self::in_environment(settings, &|name| {
            std::env::var_os(name).map(|value| value.to_string_lossy().into_owned())
        })
    }

    fn in_environment(
        settings: &ModelSettings,
        variable: &dyn Fn(&str) -> Option<String>,
    ) -> Result<Self> {
        if variable(INSIDE_MODEL).is_some_and(|value| !value.is_empty()) {
            return Err(failure(
                format!("no model is called from within a model's command ({INSIDE_MODEL} is set)"),
                "leave this to the mem that started the command",
            ));
        }
        let caller: Box<dyn Caller> = match &settings.provider {
            Provider::Command { program, arguments } => {
                Box::new(command::ModelCommand::new(program, arguments))
            }
            #[cfg(feature = "http-models")]
            Provider::Server(server) => Box::new(http::Endpoint::new(server, settings, variable)?),
            #[cfg(not(feature = "http-models"))]
            Provider::Server(_) => {
                return Err(failure(
                    "this mem was built without the `http-models` feature",
                    "build it with that feature, or set `model.command`",
                ));
            }
        };
        let settings = settings.clone();
        Ok(Self { caller, settings, usage: Usage::default(), sleep: std::thread::sleep })
    }

    /// Returns the model's answer, a JSON object. The caller checks it against the schema.
    pub fn ask(&mut self, prompt: &Prompt<'_>) -> Result<Value, Failed> {
        if !self.has_room(prompt) {
            return Err(failure(
                "this run has reached its cap on the model's calls or tokens",
                "run again, or raise `model.max_calls` or `model.max_tokens`",
            )
            .into());
        }
        let deadline = Instant::now() + self.settings.timeout;
        let mut retries = 0;
        loop {
            let call = self.caller.call(prompt, deadline);
            self.count(prompt, &call);
            let Some(failed) = call.failed else {
                return answer::object_in(&call.text);
            };
            let pause = match failed.retry {
                Retry::Adapted => Duration::ZERO,
                Retry::Later(asked) if retries < MOST_RETRIES => {
                    retries += 1;
                    asked.unwrap_or_else(|| backoff(retries))
                }
                Retry::Later(_) => return Err(noted(&failed.error, "two retries failed too")),
                Retry::Never | Retry::WithLess | Retry::WithOther => return Err(failed),
            };
            if pause >= deadline.saturating_duration_since(Instant::now()) {
                return Err(noted(&failed.error, "`model.timeout` leaves no time for a retry"));
            }
            if !self.has_room(prompt) {
                return Err(noted(&failed.error, "this run's caps leave no room for a retry"));
            }
            (self.sleep)(pause);
        }
    }

    /// Tells whether the run's caps allow one more call with this prompt and the longest answer.
    pub fn has_room(&self, prompt: &Prompt<'_>) -> bool {
        let Usage { calls, input_tokens, output_tokens } = self.usage;
        let longest_answer = self.settings.max_output_tokens as u64;
        let tokens = [input_tokens, output_tokens, prompt.estimated_tokens(), longest_answer];
        calls < self.settings.max_calls as u64
            && tokens.into_iter().fold(0, u64::saturating_add) <= self.settings.max_tokens as u64
    }

    /// Returns what this client has spent, failed calls included.
    pub fn usage(&self) -> Usage {
        self.usage
    }

    fn count(&mut self, prompt: &Prompt<'_>, call: &Call) {
        self.usage += Usage {
            calls: 1,
            input_tokens: call.input_tokens.unwrap_or_else(|| prompt.estimated_tokens()),
            output_tokens: (call.output_tokens)
                .unwrap_or_else(|| tokens::estimate(&call.text) as u64),
        };
    }
}

/// Doubles with each retry, less up to a quarter, so that clients which failed together part.
fn backoff(retry: u32) -> Duration {
    let jitter = f64::from(getrandom::u32().unwrap_or(0)) / f64::from(u32::MAX) / 4.0;
    (FIRST_PAUSE * (1 << (retry - 1))).mul_f64(1.0 - jitter)
}

fn noted(error: &Error, note: &str) -> Failed {
    failure(format!("{error} ({note})"), error.hint()).into()
}
