//! The back end for Anthropic's memory tool, whose `/memories` is the agent's topics.
//!
//! Models are trained on the tool's documented sentences, so results and errors keep to them.

mod change;
mod place;
mod view;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use crate::agent::Agent;
use crate::arguments::{Arguments, integer};
use crate::error::{Error, ErrorKind, Outcome, Result, Warning, WarningKind};
use crate::text::json::without_lone_surrogates;

/// Each command with its parameters, and how many of those are required.
const COMMANDS: [(&str, &[&str], usize); 6] = [
    ("view", &["path", "view_range"], 1),
    ("create", &["path", "file_text"], 2),
    ("str_replace", &["path", "old_str", "new_str"], 2),
    ("insert", &["path", "insert_line", "insert_text"], 3),
    ("delete", &["path"], 1),
    ("rename", &["old_path", "new_path"], 2),
];
const OVER_CAP: &str = "Memory is over its soft cap, so consolidate it: merge, shorten or delete what is \
    outdated. Memory is current state: replace rather than append, and store no secrets.";

/// What goes back to the model as the `tool_result`.
#[derive(Debug, Clone, Serialize, JsonSchema)]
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

pub(crate) fn run_tool(agent: &Agent, input: &str) -> Outcome<ToolResult> {
    let agent = agent.clone().with_actor("tool").for_model();
    let is_of_a_file = |text: &str| text.starts_with(view::FILE_HEADING);
    match carry_out(&agent, input) {
        Ok(mut outcome) => {
            if !is_of_a_file(&outcome.value) {
                outcome.value.extend(outcome.warnings.iter().filter_map(remark));
            }
            outcome.map(|content| ToolResult { content, is_error: false, error: None })
        }
        Err(Refusal::Other(error)) => {
            Outcome::new(ToolResult::failure(agent.without_secrets(error)), Vec::new())
        }
        Err(Refusal::Worded(kind, content)) => {
            let error = Error::new(kind, &content, "view /memories to see what is there");
            Outcome::new(ToolResult { content, is_error: true, error: Some(error) }, Vec::new())
        }
    }
}

fn carry_out(agent: &Agent, input: &str) -> Answer<Outcome<String>> {
    let (command, given) = parse(agent, input)?;
    let text = |name: &str| given.text(name).map(Option::unwrap_or_default);
    let place = |name: &str| place::ToolPath::of(agent, &text(name)?);
    match command {
        "view" => {
            let range = given.read("view_range", "[first, last]", |value| {
                match value.as_array()?.as_slice() {
                    [] => Some((1, -1)),
                    [first, last] => integer(first).zip(integer(last)),
                    _ => None,
                }
            });
            view::view(agent, &place("path")?, range?)
        }
        "create" => change::create(agent, &place("path")?, &text("file_text")?),
        "str_replace" => {
            change::replace(agent, &place("path")?, &text("old_str")?, &text("new_str")?)
        }
        "insert" => {
            let line = given.read("insert_line", "a whole number", integer)?.unwrap_or_default();
            change::insert(agent, &place("path")?, line, &text("insert_text")?)
        }
        "delete" => change::delete(agent, &place("path")?),
        _ => change::rename(agent, &place("old_path")?, &place("new_path")?),
    }
}

/// Renders a warning for a model that has this tool and no other.
fn remark(warning: &Warning) -> Option<String> {
    match warning.kind {
        WarningKind::SoftCap => Some(format!("\n\n{OVER_CAP}")),
        WarningKind::NoAgent => None,
        _ => Some(format!("\n\nNote: {warning}")),
    }
}

fn parse(agent: &Agent, input: &str) -> Result<(&'static str, Arguments)> {
    let unfit = |cause: String| {
        let hint = "give one JSON object whose `command` is view, create, str_replace, insert, delete or rename";
        Error::usage(format!("the input {cause}"), hint)
    };
    let value = serde_json::from_str(&without_lone_surrogates(input))
        .map_err(|fault| unfit(format!("is not JSON: {fault}")))?;
    let Value::Object(mut given) = value else { return Err(unfit("is not an object".to_owned())) };
    let name = given.remove("command").unwrap_or_default();
    let found = COMMANDS.iter().find(|(command, ..)| name == *command);
    let (command, known, required) =
        found.ok_or_else(|| unfit("has no known `command`".to_owned()))?;
    Ok((command, Arguments::of(agent, command, given, known, &known[..*required])?))
}
