//! A model behind an HTTP API: the key, the connection, and asking for less when a server balks.

mod anthropic;
mod openai;
mod rejection;

use std::io::{self, Read};
use std::time::Instant;

use serde_json::Value;
use ureq::Agent;
use ureq::http::{HeaderValue, Response};

use self::rejection::Rejection;
use super::call::{Call, Caller, MORE_TIME, MOST_BYTES, Retry, failure, too_long};
use super::{Prompt, answer};
use crate::config::{Api, Effort, ModelSettings, Server};
use crate::error::Result;
use crate::network::{self, Proxies};

/// Thinking counts against the limit on output, and tidying needs little of it.
const USUAL_EFFORT: Effort = Effort::Low;
/// What servers call effort when they object to it.
const EFFORT_WORDS: [&str; 3] = ["effort", "reasoning", "think"];

/// One model on one server.
pub struct Endpoint {
    agent: Agent,
    api: Api,
    url: String,
    key: Option<String>,
    options: Options,
    /// Whether an effort is sent that the owner did not ask for, and so may be left out.
    is_effort_optional: bool,
}

/// All of a request but the prompt.
struct Options {
    model: String,
    max_output_tokens: usize,
    /// OpenAI has renamed the limit on output, and other servers know only its old name.
    limit_field: &'static str,
    format: Format,
    effort: Option<&'static str>,
}

/// How firmly the server is asked for JSON.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Format {
    Schema,
    AnyObject,
    Text,
}

impl Options {
    fn system(&self, prompt: &Prompt<'_>) -> String {
        match self.format {
            Format::Schema => prompt.system.to_owned(),
            Format::AnyObject | Format::Text => prompt.system_with_schema(),
        }
    }
}

impl Endpoint {
    pub fn new(
        server: &Server,
        settings: &ModelSettings,
        variable: &dyn Fn(&str) -> Option<String>,
    ) -> Result<Self> {
        let key = key_for(server, variable)?;
        // What is meant for this machine must not leave it through a proxy.
        let proxy = Proxies::from_variables(variable).for_url(&server.base_url);
        let agent = network::agent_config(proxy.filter(|_| !server.is_local())).build().into();
        let url = match server.api {
            Api::Anthropic => anthropic::url(&server.base_url),
            Api::OpenAi => openai::url(&server.base_url),
        };
        let limit_field =
            if server.is_providers_own() { openai::NEW_LIMIT } else { openai::OLD_LIMIT };
        let effort = settings.effort.unwrap_or(USUAL_EFFORT);
        let options = Options {
            model: server.name.clone(),
            max_output_tokens: settings.max_output_tokens,
            limit_field,
            format: Format::Schema,
            effort: (effort != Effort::Default).then(|| effort.into()),
        };
        let is_effort_optional = settings.effort.is_none();
        Ok(Self { agent, api: server.api, url, key, options, is_effort_optional })
    }

    fn post(
        &self,
        prompt: &Prompt<'_>,
        deadline: Instant,
    ) -> Result<Response<Vec<u8>>, ureq::Error> {
        let time_left = deadline.saturating_duration_since(Instant::now());
        let request = self.agent.post(&self.url).config().timeout_global(Some(time_left)).build();
        let mut request = request.content_type("application/json");
        if let Some(key) = &self.key {
            request = request.header("authorization", format!("Bearer {key}"));
        }
        let body = match self.api {
            Api::Anthropic => {
                request = request.header("anthropic-version", anthropic::VERSION);
                anthropic::request(&self.options, prompt)
            }
            Api::OpenAi => openai::request(&self.options, prompt),
        };
        let (head, body) = request.send(body.to_string())?.into_parts();
        let mut bytes = Vec::new();
        body.into_reader().take(MOST_BYTES as u64 + 1).read_to_end(&mut bytes)?;
        Ok(Response::from_parts(head, bytes))
    }

    fn unreached(&self, error: &ureq::Error) -> Call {
        use ureq::Error::{ConnectProxyFailed, ConnectionFailed, HostNotFound, Io, Timeout};
        let url = &self.url;
        let retry = match error {
            Timeout(_) => {
                let error = failure(format!("the model at {url} timed out"), MORE_TIME);
                return Call::failed(error, Retry::Never);
            }
            // A certificate that is not trusted arrives as invalid data.
            Io(cause) if cause.kind() == io::ErrorKind::InvalidData => Retry::Never,
            Io(_) | HostNotFound | ConnectionFailed | ConnectProxyFailed(_) => Retry::Later(None),
            _ => Retry::Never,
        };
        let hint = "check `model.base_url`, the network, and that the server is running";
        Call::failed(failure(format!("cannot reach the model at {url}: {error}"), hint), retry)
    }

    /// Leaves out of later requests what the server objects to, and tells whether there was any.
    fn adapt_to(&mut self, rejection: &Rejection) -> bool {
        let Options { limit_field, format, .. } = &mut self.options;
        if self.api == Api::OpenAi
            && *limit_field == openai::OLD_LIMIT
            && rejection.objects_to(&[openai::NEW_LIMIT])
        {
            *limit_field = openai::NEW_LIMIT;
            return true;
        }
        // Anthropic's effort is in `output_config` too.
        if rejection.objects_to(&["effort"]) && !rejection.objects_to(&["format", "schema"]) {
            return false;
        }
        let names =
            ["response_format", "response format", "output_config", "output format", "schema"];
        let others = ["json_object", "json mode", "structured", "grammar"];
        if *format == Format::Text || !rejection.objects_to(&[&names[..], &others].concat()) {
            return false;
        }
        *format = match (self.api, *format) {
            (Api::OpenAi, Format::Schema) => Format::AnyObject,
            _ => Format::Text,
        };
        true
    }
}

impl Caller for Endpoint {
    fn call(&mut self, prompt: &Prompt<'_>, deadline: Instant) -> Call {
        let response = match self.post(prompt, deadline) {
            Ok(response) if response.body().len() > MOST_BYTES => {
                return Call::failed(too_long(), Retry::Never);
            }
            Ok(response) => response,
            Err(error) => return self.unreached(&error),
        };
        let body: Value = serde_json::from_slice(response.body()).unwrap_or_default();
        // Some gateways send their errors with status 200.
        if !response.status().is_success() || !body["error"].is_null() {
            let rejection = Rejection::of(&response, &body, self.key.as_deref());
            let is_adapted = self.adapt_to(&rejection);
            // Not every server says which parameter it does not know.
            let is_suspect = rejection.objects_to(&EFFORT_WORDS) || rejection.is_unexplained();
            if self.is_effort_optional && is_suspect && !is_adapted {
                // This try is not counted, or a default would use up the owner's `max_calls`.
                (self.options.effort, self.is_effort_optional) = (None, false);
                return self.call(prompt, deadline);
            }
            let retry = if is_adapted { Retry::Adapted } else { rejection.retry() };
            return Call::failed(rejection.error(&self.url), retry);
        }
        let call = match self.api {
            Api::Anthropic => anthropic::answer(&body),
            Api::OpenAi => openai::answer(&body),
        };
        call.unwrap_or_else(|| {
            let text = String::from_utf8_lossy(response.body());
            let content = match text.trim() {
                "" => "an empty response",
                text if answer::is_html(text) => "HTML",
                _ => "something that is not a model's message",
            };
            let message = format!("{} answered with {content}", self.url);
            let hint = "check `model.provider` and `model.base_url`";
            Call::failed(failure(message, hint), Retry::Never)
        })
    }
}

fn key_for(server: &Server, variable: &dyn Fn(&str) -> Option<String>) -> Result<Option<String>> {
    let Some(name) = &server.api_key_env else { return Ok(None) };
    let fault = match variable(name).as_deref().map(str::trim) {
        None | Some("") if server.is_local() => return Ok(None),
        None | Some("") => "is not set",
        Some(key) if key.is_ascii() && HeaderValue::from_str(key).is_ok() => {
            return Ok(Some(key.to_owned()));
        }
        Some(_) => "holds characters that no key has",
    };
    Err(failure(
        format!("the model needs an API key, and {name} {fault}"),
        format!("export the key as {name}, or name another variable in `model.api_key_env`"),
    ))
}
