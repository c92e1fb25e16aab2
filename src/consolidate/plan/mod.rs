//! A plan: the operations that a model or an agent proposes.

pub mod apply;
pub mod checks;
mod edits;
pub mod evidence;
pub mod proposals;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::error::{Error, Result};
use crate::text;

/// Operations to check and, where they are sound, to apply. One that is malformed is rejected by
/// itself, like any other that is unsound.
#[derive(Debug, Clone, Default)]
pub struct Plan {
    pub(super) operations: Vec<Value>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "op", rename_all = "lowercase")]
pub(super) enum Operation {
    Merge { ids: Vec<String>, text: String },
    Rewrite { id: String, text: String },
    Supersede { id: String, by: String },
    Retire { id: String },
    Move { id: String, topic: String },
    Add { topic: Option<String>, key: Option<String>, text: String, evidence: Vec<String> },
}

impl Plan {
    /// Reads `{"operations": […]}`, or only the operations, as an array or one a line. A code fence
    /// around it, and any words around that, are passed over.
    pub fn parse(text: &str) -> Result<Self> {
        let text = text::json::tidy(text);
        let lines: Vec<&str> = text.lines().collect();
        let mut parts = lines.split(|line| line.trim_start().starts_with("```"));
        let fenced = parts.nth(1).filter(|_| parts.count() == 1).map(|lines| lines.join("\n"));
        let inline = || {
            Some(text.trim().strip_prefix("```")?.strip_suffix("```")?.trim_start_matches("json"))
        };
        let values =
            serde_json::Deserializer::from_str(fenced.as_deref().or_else(inline).unwrap_or(&text));
        let values = values.into_iter().collect::<Result<Vec<Value>, _>>().map_err(|fault| {
            text::json::too_deep(&fault)
                .unwrap_or_else(|| malformed(&format!("is not JSON: {fault}")))
        })?;
        let are_operations = |values: &[Value]| {
            !values.is_empty() && values.iter().all(|value| value.get("op").is_some())
        };
        match &values[..] {
            [Value::Array(operations)] if are_operations(operations) => {
                Ok(Self { operations: operations.clone() })
            }
            [plan] if plan.get("op").is_none() => Self::of(plan.clone()),
            operations if are_operations(operations) => Ok(Self { operations: values }),
            _ => Err(malformed("is not one JSON object")),
        }
    }

    pub(super) fn of(mut value: Value) -> Result<Self> {
        match value.get_mut("operations").map(Value::take) {
            Some(Value::Array(operations)) => Ok(Self { operations }),
            _ => Err(malformed("has no list called `operations`")),
        }
    }
}

fn malformed(cause: &str) -> Error {
    Error::usage(
        format!("the plan {cause}"),
        "give {\"operations\": […]}, as `mem consolidate --brief` describes it",
    )
}

impl Operation {
    /// Reads one operation, or says what is wrong with it without quoting any value.
    pub fn parse(value: &Value) -> Result<Self, String> {
        serde_json::from_value(value.clone()).map_err(|fault| match fault.to_string() {
            missing if missing.starts_with("missing field") => format!("it has a {missing}"),
            _ => "it is none of merge, rewrite, supersede, retire, move and add, with fields of the right type".to_owned(),
        })
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::Merge { .. } => "merge",
            Self::Rewrite { .. } => "rewrite",
            Self::Supersede { .. } => "supersede",
            Self::Retire { .. } => "retire",
            Self::Move { .. } => "move",
            Self::Add { .. } => "add",
        }
    }

    /// Returns the ids of the facts that it changes or removes.
    pub fn targets(&self) -> &[String] {
        match self {
            Self::Merge { ids, .. } => ids,
            Self::Rewrite { id, .. }
            | Self::Supersede { id, .. }
            | Self::Retire { id }
            | Self::Move { id, .. } => std::slice::from_ref(id),
            Self::Add { .. } => &[],
        }
    }

    /// Returns the ids of the live facts that it needs.
    pub fn ids(&self) -> Vec<String> {
        let survivor = if let Self::Supersede { by, .. } = self { Some(by) } else { None };
        self.targets().iter().chain(survivor).cloned().collect()
    }

    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Merge { text, .. } | Self::Rewrite { text, .. } | Self::Add { text, .. } => {
                Some(text)
            }
            _ => None,
        }
    }
}

/// Returns the JSON Schema of a plan that has only the named operations.
pub(super) fn schema(names: &[&str]) -> Value {
    let object = |properties: Value| {
        let required: Vec<String> =
            properties.as_object().into_iter().flat_map(|fields| fields.keys().cloned()).collect();
        json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
    };
    let (text, list) =
        (json!({"type": "string"}), json!({"type": "array", "items": {"type": "string"}}));
    let operation = |name: &&str| {
        let op = json!({"type": "string", "enum": [name]});
        object(match *name {
            "merge" => json!({"op": op, "ids": list, "text": text, "reason": text}),
            "rewrite" => json!({"op": op, "id": text, "text": text, "reason": text}),
            "supersede" => json!({"op": op, "id": text, "by": text, "reason": text}),
            "move" => json!({"op": op, "id": text, "topic": text, "reason": text}),
            "add" => {
                json!({"op": op, "topic": text, "key": {"anyOf": [text, {"type": "null"}]}, "text": text, "evidence": list, "reason": text})
            }
            _ => json!({"op": op, "id": text, "reason": text}),
        })
    };
    object(
        json!({"operations": {"type": "array", "items": {"anyOf": names.iter().map(operation).collect::<Vec<_>>()}}}),
    )
}
