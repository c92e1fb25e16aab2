//! Chat completions, as OpenAI, Ollama, llama.cpp and many others serve them.

use serde_json::{Value, json};

use super::{Format, Options};
use crate::llm::Prompt;
use crate::llm::call::Call;

pub const OLD_LIMIT: &str = "max_tokens";
pub const NEW_LIMIT: &str = "max_completion_tokens";

/// A bare host gets the usual `/v1`; any other path is taken as given.
pub fn url(base: &str) -> String {
    let has_path = base.matches('/').count() > 2;
    format!("{base}{}/chat/completions", if has_path { "" } else { "/v1" })
}

pub fn request(options: &Options, prompt: &Prompt<'_>) -> Value {
    let mut request = json!({
        "model": options.model,
        options.limit_field: options.max_output_tokens,
        "messages": [
            {"role": "system", "content": options.system(prompt)},
            {"role": "user", "content": prompt.user},
        ],
    });
    if let Some(effort) = options.effort {
        request["reasoning_effort"] = effort.into();
    }
    request["response_format"] = match options.format {
        Format::Schema => json!({
            "type": "json_schema",
            "json_schema": {"name": "answer", "strict": true, "schema": prompt.schema},
        }),
        Format::AnyObject => json!({"type": "json_object"}),
        Format::Text => return request,
    };
    request
}

/// Reads a response, unless it is no completion at all.
pub fn answer(completion: &Value) -> Option<Call> {
    let choice = completion["choices"].get(0)?;
    let message = choice.get("message")?;
    let text = match &message["content"] {
        Value::Array(parts) => parts.iter().filter_map(|part| part["text"].as_str()).collect(),
        content => content.as_str().unwrap_or_default().to_owned(),
    };
    let is_refusal = message["refusal"].as_str().is_some_and(|refusal| !refusal.is_empty());
    let call = Call {
        text,
        input_tokens: completion["usage"]["prompt_tokens"].as_u64(),
        output_tokens: completion["usage"]["completion_tokens"].as_u64(),
        failed: None,
    };
    Some(call.stopped_for(if is_refusal {
        Some("refusal")
    } else {
        choice["finish_reason"].as_str()
    }))
}
