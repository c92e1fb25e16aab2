//! A server's error: what it means, and whether to try again.

use std::time::{Duration, SystemTime};

use chrono::DateTime;
use serde_json::Value;
use ureq::http::Response;

use crate::error::Error;
use crate::llm::answer::is_html;
use crate::llm::call::{Retry, failure, quoted};

pub struct Rejection {
    status: u16,
    /// The server's names for the error and for the parameter at fault.
    codes: Vec<String>,
    message: String,
    should_retry: Option<bool>,
    retry_after: Option<Duration>,
}

impl Rejection {
    /// Reads an error, leaving out `key` wherever the server repeats it.
    pub fn of(response: &Response<Vec<u8>>, body: &Value, key: Option<&str>) -> Self {
        let without_key = |text: &str| match key {
            Some(key) => text.replace(key, "[key]"),
            None => text.to_owned(),
        };
        let header = |name| response.headers().get(name)?.to_str().ok();
        let error = &body["error"];
        let codes =
            [&error["type"], &error["code"], &error["details"]["error_code"], &error["param"]];
        let mut codes: Vec<_> = codes.iter().filter_map(|code| code.as_str()).collect();
        codes.dedup();
        let raw = String::from_utf8_lossy(response.body());
        let message = [&error["message"], error, &body["message"], &body["detail"]]
            .into_iter()
            .find_map(Value::as_str)
            .unwrap_or(if is_html(&raw) { "an HTML page" } else { &raw });
        Self {
            status: response.status().as_u16(),
            codes: codes.into_iter().map(without_key).collect(),
            message: without_key(message),
            should_retry: header("x-should-retry").and_then(|flag| flag.parse().ok()),
            retry_after: (header("retry-after-ms").and_then(seconds).map(|span| span / 1000))
                .or_else(|| header("retry-after").and_then(|at| seconds(at).or_else(|| until(at)))),
        }
    }

    /// Tells whether the server finds fault with the request and names one of `parts` of it.
    pub fn objects_to(&self, parts: &[&str]) -> bool {
        matches!(self.status, 400 | 422 | 500 | 501) && self.mentions(parts)
    }

    /// Tells whether the server finds fault with the request, and no retry or smaller part would help.
    pub fn is_unexplained(&self) -> bool {
        matches!(self.status, 400 | 422) && matches!(self.retry(), Retry::Never)
    }

    pub fn retry(&self) -> Retry {
        if self.is_too_large() || self.is_refusal() {
            return Retry::WithLess;
        }
        let may_pass = matches!(self.status, 408 | 409 | 429 | 500..) && !self.is_out_of_credit();
        if self.should_retry.unwrap_or(may_pass) {
            Retry::Later(self.retry_after)
        } else {
            Retry::Never
        }
    }

    pub fn error(&self, url: &str) -> Error {
        let (cause, hint) = match self.status {
            _ if self.is_out_of_credit() => {
                ("is out of credit", "check the account's billing and spending limit")
            }
            _ if self.is_refusal() => {
                ("refused the prompt", "use another model, or `mem consolidate --brief`")
            }
            _ if self.is_too_large() => {
                ("finds the prompt too large", "lower `model.context_tokens`")
            }
            300..=399 => {
                ("redirects", "mem follows no redirect: put the new address in `model.base_url`")
            }
            401 => ("wants a valid API key", "check the variable that `model.api_key_env` names"),
            403 => ("denies access", "check that the key may use this model"),
            404 => ("was not found", "check `model.name` and `model.base_url`"),
            429 => ("is rate-limited", "try again later"),
            408 | 504 => ("timed out", "try again later, or lower `model.context_tokens`"),
            503 | 529 => ("is overloaded or still loading", "try again later"),
            409 | 500.. => ("failed", "try again later"),
            _ => ("rejected the request", "check the `model` setting against the server's manual"),
        };
        // Servers quote a part of a wrong key, which no search for the whole would find.
        let message = if self.status == 401 { "" } else { &self.message };
        let (status, codes, message) =
            (self.status, quoted(&self.codes.join(" ")), quoted(message));
        failure(format!("the model at {url} {cause}: HTTP {status}{codes}{message}"), hint)
    }

    fn is_too_large(&self) -> bool {
        let words = ["context_size", "context_length", "context length", "prompt is too long"];
        self.status == 413 || self.mentions(&words)
    }

    fn is_refusal(&self) -> bool {
        let codes = ["content_filter", "content_policy_violation", "invalid_prompt"];
        self.codes.iter().any(|code| codes.contains(&code.as_str()))
    }

    fn is_out_of_credit(&self) -> bool {
        let codes = ["insufficient_quota", "enforced_spend_limit_reached"];
        self.status == 402 || self.codes.iter().any(|code| codes.contains(&code.as_str()))
    }

    fn mentions(&self, words: &[&str]) -> bool {
        let said = format!("{} {}", self.codes.join(" "), self.message).to_lowercase();
        words.iter().any(|word| said.contains(word))
    }
}

fn seconds(text: &str) -> Option<Duration> {
    Duration::try_from_secs_f64(text.trim().parse().ok()?).ok()
}

/// Returns the time left until an HTTP date, by the real clock, which the server shares.
fn until(date: &str) -> Option<Duration> {
    let then = SystemTime::from(DateTime::parse_from_rfc2822(date).ok()?);
    Some(then.duration_since(SystemTime::now()).unwrap_or_default())
}
