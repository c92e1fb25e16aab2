//! The clients against mock servers and small shell commands.

mod answers;
mod commands;
#[cfg(feature = "http-models")]
mod mock_server;
#[cfg(feature = "http-models")]
mod servers;

use std::cell::RefCell;
use std::time::Duration;

use serde_json::{Value, json};

use super::call::Failed;
use super::{Client, Prompt};
use crate::config::{Settings, SettingsFile};
use crate::error::{ErrorKind, Result};

thread_local! {
    /// The pauses that this test's clients would have made.
    static PAUSES: RefCell<Vec<Duration>> = const { RefCell::new(Vec::new()) };
}

/// Opens the model with these settings, in an environment of only these variables.
fn open(model: &str, variables: &[(&str, &str)]) -> Result<Client> {
    let file = SettingsFile::parse("mem.yaml".into(), format!("model: {{{model}}}").as_bytes())?;
    let variable = |wanted: &str| {
        variables.iter().find(|(name, _)| *name == wanted).map(|(_, value)| (*value).to_owned())
    };
    let mut client = Client::in_environment(&Settings::of_store(&file)?.model.unwrap(), &variable)?;
    client.sleep = |pause| PAUSES.with_borrow_mut(|pauses| pauses.push(pause));
    Ok(client)
}

fn schema() -> Value {
    json!({"type": "object", "properties": {}, "required": [], "additionalProperties": false})
}

fn ask(client: &mut Client) -> Result<Value> {
    try_asking(client).map_err(|failed| failed.error)
}

fn try_asking(client: &mut Client) -> Result<Value, Failed> {
    client.ask(&Prompt { system: "Tidy these facts.", user: "Ann likes tea.", schema: &schema() })
}

/// Returns the message and hint of what must be a model's error.
#[track_caller]
fn fault<T>(result: Result<T>) -> String {
    let Err(error) = result else { panic!("it did not fail") };
    assert_eq!(error.kind(), ErrorKind::Model, "{error}");
    assert!(!error.hint().is_empty() && !error.to_string().contains('\n'), "{error}");
    format!("{error}; {}", error.hint())
}

#[track_caller]
fn assert_fault<T>(result: Result<T>, words: &str) {
    let fault = fault(result);
    assert!(fault.contains(words), "`{words}` is not in: {fault}");
}

#[test]
fn no_model_is_called_from_within_a_model() {
    assert_fault(open("command: [cat]", &[("MEM_INSIDE_MODEL", "1")]), "MEM_INSIDE_MODEL");
}

#[cfg(not(feature = "http-models"))]
#[test]
fn a_server_needs_its_feature() {
    assert_fault(open("provider: anthropic, name: m", &[]), "`http-models`");
}
