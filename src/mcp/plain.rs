//! The tools without the protocol, so that the clients can hand them to a framework as they are.

use rmcp::model::JsonObject;
use schemars::JsonSchema;
use serde::Serialize;

use super::catalog::ToolName;
use super::handler::Handler;
use crate::agent::Agent;

/// The tools that a model can be given.
#[derive(Serialize, JsonSchema)]
pub(crate) struct ModelTools {
    tools: Vec<ModelTool>,
}

/// A tool as a model sees it.
#[derive(Serialize, JsonSchema)]
struct ModelTool {
    name: String,
    description: String,
    /// The JSON Schema of its arguments.
    parameters: JsonObject,
}

/// What a model is told of its call.
#[derive(Serialize, JsonSchema)]
pub(crate) struct ModelToolResult {
    content: String,
    /// Whether the call was refused. The content then says what to do instead.
    is_error: bool,
}

pub(crate) fn model_tools() -> ModelTools {
    let tools = ToolName::ALL.map(|name| name.tool(false)).map(|tool| ModelTool {
        name: tool.name.into_owned(),
        description: tool.description.unwrap_or_default().into_owned(),
        parameters: (*tool.input_schema).clone(),
    });
    ModelTools { tools: tools.into() }
}

pub(crate) fn only_reads(tool: &str) -> bool {
    ToolName::ALL.into_iter().any(|own| own.name() == tool && own.only_reads())
}

pub(crate) fn run_model_tool(agent: &Agent, name: &str, arguments: JsonObject) -> ModelToolResult {
    match Handler::new(agent, false, false).call(name, arguments, None) {
        Ok(result) => {
            let texts = result.content.iter().filter_map(|block| block.as_text());
            let content = texts.map(|block| block.text.as_str()).collect();
            ModelToolResult { content, is_error: result.is_error == Some(true) }
        }
        Err(error) => ModelToolResult { content: error.message.into_owned(), is_error: true },
    }
}
