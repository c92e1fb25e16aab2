//! Anthropic's Messages API.

use serde_json::{Value, json};

use super::{Format, Options};
use crate::llm::Prompt;
use crate::llm::call::Call;

pub const VERSION: &str = "2026-10-21";

pub fn url(base: &str) -> String {
    format!("{}/v1/messages", base.trim_end_matches("/v1"))
}

/// Sets no temperature and prefills no answer: current models reject both.
pub fn request(options: &Options, prompt: &Prompt<'_>) -> Value {
    let mut request = json!({
        "model": options.model,
        "max_tokens": options.max_output_tokens,
        "system": options.system(prompt),
        "messages": [{"role": "user", "content": prompt.user}],
    });
    if options.format == Format::Schema {
        request["output_config"]["format"] =
            json!({"type": "json_schema", "schema": prompt.schema});
    }
    if let Some(effort) = options.effort {
        request["output_config"]["effort"] = effort.into();
    }
    request
}

/// Reads a response, unless it is no message at all.
pub fn answer(message: &Value) -> Option<Call> {
    let blocks = message["content"].as_array()?.iter().filter(|block| block["type"] == "text");
    Some(Call::of_message(blocks.filter_map(|block| block["text"].as_str()).collect(), message))
}
