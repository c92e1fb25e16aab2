//! A plan: the operations that a model or an agent proposes.

pub mod apply;
pub mod checks;
mod edits;
pub mod evidence;

use chrono::NaiveDate;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::error::{Error, Result};
use crate::text;

/// The name of every operation.
pub(super) const OPERATIONS: [&str; 7] =
    ["merge", "rewrite", "update", "supersede", "retire", "move", "add"];

/// Operations to check and, where they are sound, to apply. One that is malformed is rejected by
/// itself, like any other that is unsound.
#[derive(Debug, Clone, Default)]
pub struct Plan {
    pub(super) operations: Vec<Value>,
    /// For each conversation in the brief, the last turn that the author has read.
    pub(super) turns_read: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "op", rename_all = "lowercase")]
pub(super) enum Operation {
    Merge {
        ids: Vec<String>,
        text: String,
    },
    Rewrite {
        id: String,
        #[serde(skip_serializing_if = "Option::is_none")]
        text: Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        key: Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        until: Option<NaiveDate>,
    },
    Update {
        id: String,
        text: String,
        evidence: Vec<String>,
    },
    Supersede {
        id: String,
        by: String,
    },
    Retire {
        id: String,
    },
    Move {
        id: String,
        topic: String,
    },
    Add {
        topic: Option<String>,
        key: Option<String>,
        text: String,
        evidence: Vec<String>,
    },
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
                Ok(Self::new(operations.clone()))
            }
            [plan] if plan.get("op").is_none() => Self::of(plan.clone()),
            operations if are_operations(operations) => Ok(Self::new(values)),
            _ => Err(malformed("is not one JSON object")),
        }
    }

    pub(super) fn new(operations: Vec<Value>) -> Self {
        Self { operations, turns_read: Vec::new() }
    }

    pub(super) fn of(mut value: Value) -> Result<Self> {
        let turns_read = value.get_mut("turns_read").map(Value::take).unwrap_or_default();
        let turns_read = serde_json::from_value::<Option<_>>(turns_read)
            .map_err(|_| malformed("has a `turns_read` that is not a list of ids"))?
            .unwrap_or_default();
        match value.get_mut("operations").map(Value::take) {
            Some(Value::Array(operations)) => Ok(Self { operations, turns_read }),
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
        let day = value["until"].as_str().filter(|_| value["op"] == "rewrite");
        if day.is_some_and(|day| day.parse::<NaiveDate>().is_err()) {
            return Err("its `until` is not a day such as 2026-03-31".to_owned());
        }
        match serde_json::from_value(value.clone()).map_err(|fault| fault.to_string()) {
            Ok(Self::Rewrite { text: None, key: None, until: None, .. }) => {
                Err("it has a missing field `text`, `key` or `until`".to_owned())
            }
            Ok(operation) => Ok(operation),
            Err(fault) if fault.starts_with("missing field") => Err(format!("it has a {fault}")),
            Err(_) => Err(format!(
                "it is none of {}, with fields of the right type",
                OPERATIONS.join(", ")
            )),
        }
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::Merge { .. } => "merge",
            Self::Rewrite { .. } => "rewrite",
            Self::Update { .. } => "update",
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
            | Self::Update { id, .. }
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

    /// Returns the ids of the facts and turns that it cites.
    pub fn evidence(&self) -> &[String] {
        match self {
            Self::Update { evidence, .. } | Self::Add { evidence, .. } => evidence,
            _ => &[],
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
    let optional = json!({"anyOf": [text, {"type": "null"}]});
    let operation = |name: &&str| {
        let op = json!({"type": "string", "enum": [name]});
        object(match *name {
            "merge" => json!({"op": op, "ids": list, "text": text, "reason": text}),
            "rewrite" => {
                json!({"op": op, "id": text, "text": text, "key": optional, "until": optional, "reason": text})
            }
            "update" => {
                json!({"op": op, "id": text, "text": text, "evidence": list, "reason": text})
            }
            "supersede" => json!({"op": op, "id": text, "by": text, "reason": text}),
            "move" => json!({"op": op, "id": text, "topic": text, "reason": text}),
            "add" => {
                json!({"op": op, "topic": text, "key": optional, "text": text, "evidence": list, "reason": text})
            }
            _ => json!({"op": op, "id": text, "reason": text}),
        })
    };
    object(
        json!({"operations": {"type": "array", "items": {"anyOf": names.iter().map(operation).collect::<Vec<_>>()}}}),
    )
}
