//! The back end for Anthropic's memory tool, whose `/memories` is the agent's topics.
//!
//! Models are trained on the tool's documented sentences, so results and errors keep to them.

mod change;
mod place;
mod view;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::error::{Error, ErrorKind, Outcome, Result, Warning};
use crate::memory::{Memory, SOFT_CAP};

const OVER_CAP: &str = "Memory is over its soft cap, so consolidate it: merge, shorten or delete what is \
    outdated. Memory is current state: replace rather than append, and store no secrets.";

/// What goes back to the model as the `tool_result`.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct ToolResult {
    /// The text for the model.
    pub content: String,
    /// Whether the command failed.
    pub is_error: bool,
    /// Why it failed.
    #[serde(skip)]
    pub error: Option<Error>,
}

#[derive(Deserialize)]
#[serde(tag = "command", rename_all = "snake_case")]
enum Command {
    View { path: String, view_range: Option<(i64, i64)> },
    Create { path: String, file_text: String },
    StrReplace { path: String, old_str: String, new_str: Option<String> },
    Insert { path: String, insert_line: i64, insert_text: String },
    Delete { path: String },
    Rename { old_path: String, new_path: String },
}

/// Why a command was not carried out.
enum Refusal {
    /// One of the tool's own sentences.
    Worded(ErrorKind, String),
    Other(Error),
}

type Answer<T = String> = std::result::Result<T, Refusal>;

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self::Other(error)
    }
}

impl ToolResult {
    /// Returns the result that tells the model of an error.
    pub fn failure(error: Error) -> Self {
        let content = format!("Error: {error}; {}", error.hint());
        Self { content, is_error: true, error: Some(error) }
    }
}

impl Memory {
    /// Carries out one command of Anthropic's memory tool, given as the JSON of its input.
    pub fn run_tool(&self, input: &str) -> Outcome<ToolResult> {
        let memory = self.clone().with_actor("tool");
        let command = parse(input);
        let is_of_a_file = |text: &str| text.starts_with(view::FILE_HEADING);
        match command.map_err(Refusal::from).and_then(|command| memory.carry_out(&command)) {
            Ok(mut outcome) => {
                if !is_of_a_file(&outcome.value) {
                    outcome.value.extend(outcome.warnings.iter().filter_map(remark));
                }
                outcome.map(|content| ToolResult { content, is_error: false, error: None })
            }
            Err(Refusal::Other(error)) => {
                Outcome::new(ToolResult::failure(self.without_secrets(error)), Vec::new())
            }
            Err(Refusal::Worded(kind, content)) => {
                let error = Error::new(kind, &content, "view /memories to see what is there");
                Outcome::new(ToolResult { content, is_error: true, error: Some(error) }, Vec::new())
            }
        }
    }

    fn carry_out(&self, command: &Command) -> Answer<Outcome<String>> {
        let place = |path| place::Place::of(self, path);
        match command {
            Command::View { path, view_range } => view::view(self, &place(path)?, *view_range),
            Command::Create { path, file_text } => change::create(self, &place(path)?, file_text),
            Command::StrReplace { path, old_str, new_str } => change::replace(
                self,
                &place(path)?,
                old_str,
                new_str.as_deref().unwrap_or_default(),
            ),
            Command::Insert { path, insert_line, insert_text } => {
                change::insert(self, &place(path)?, *insert_line, insert_text)
            }
            Command::Delete { path } => change::delete(self, &place(path)?),
            Command::Rename { old_path, new_path } => {
                change::rename(self, &place(old_path)?, &place(new_path)?)
            }
        }
    }
}

/// Spells a warning for a model that has this tool and no other.
fn remark(warning: &Warning) -> Option<String> {
    match warning.kind {
        SOFT_CAP => Some(format!("\n\n{OVER_CAP}")),
        "no-agent" => None,
        _ => Some(format!("\n\nNote: {warning}")),
    }
}

fn parse(input: &str) -> Result<Command> {
    let hint = "give one JSON object whose `command` is view, create, str_replace, insert, delete or rename";
    let value: Value = serde_json::from_str(input)
        .map_err(|fault| Error::usage(format!("the input is not JSON: {fault}"), hint))?;
    // The parser quotes a value of the wrong type, and that value may be a secret.
    serde_json::from_value(value).map_err(|fault| match fault.to_string() {
        missing if missing.starts_with("missing field") => {
            Error::usage(format!("the input has a {missing}"), hint)
        }
        _ => Error::usage("the command is unknown, or a parameter has the wrong type", hint),
    })
}
