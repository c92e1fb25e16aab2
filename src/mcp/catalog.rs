//! The tools as a model sees them. Every byte here is paid for in each of its prompts, which is
//! why the schemas are written out and not derived.

use std::sync::Arc;

use rmcp::model::{JsonObject, Tool, ToolAnnotations};
use serde_json::{Value, json};

/// One of the tools.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ToolName {
    Recall,
    Write,
    Forget,
    Pin,
    Search,
    Consolidate,
}

impl ToolName {
    pub const ALL: [Self; 6] =
        [Self::Recall, Self::Write, Self::Forget, Self::Pin, Self::Search, Self::Consolidate];

    pub fn name(self) -> &'static str {
        match self {
            Self::Recall => "recall",
            Self::Write => "write",
            Self::Forget => "forget",
            Self::Pin => "pin",
            Self::Search => "search",
            Self::Consolidate => "consolidate",
        }
    }

    pub fn only_reads(self) -> bool {
        matches!(self, Self::Recall | Self::Search)
    }

    pub fn tool(self, is_structured: bool) -> Tool {
        // A write can be undone, and one that is repeated renews its fact's date.
        let annotations = ToolAnnotations::new()
            .read_only(self.only_reads())
            .destructive(matches!(self, Self::Forget | Self::Consolidate))
            .idempotent(self.only_reads() || self == Self::Pin)
            .open_world(false);
        let mut input = json!({"type": "object", "properties": self.arguments()});
        if let Some(required) = self.required() {
            input["required"] = json!([required]);
        }
        let tool =
            Tool::new(self.name(), self.description(), schema(input)).with_annotations(annotations);
        // A client may refuse a result that has a schema and no structured content.
        if !is_structured {
            return tool;
        }
        let fields = self.results().iter().chain([&("warnings", "array")]);
        let fields: JsonObject =
            fields.map(|(name, kind)| ((*name).to_owned(), json!({"type": kind}))).collect();
        tool.with_raw_output_schema(schema(json!({"type": "object", "properties": fields})))
    }

    fn description(self) -> &'static str {
        match self {
            Self::Recall => {
                "Get what you remember: the pinned facts, then the best matches, each with its id \
                and date. With no query, as much of the whole memory as fits."
            }
            Self::Write => {
                "Remember one short fact for later sessions, or replace one that has changed. \
                Secrets are refused. If the answer lists a similar fact that is now untrue, forget it."
            }
            Self::Forget => {
                "Remove facts that are wrong or no longer matter. The user can undo this."
            }
            Self::Pin => "Have every recall return a fact, or stop that.",
            Self::Search => {
                "Search what was said in earlier conversations. With no query, get the latest turns."
            }
            Self::Consolidate => {
                "Tidy memory and learn from logged turns. Call with no plan to get the brief, then \
                again with the plan that it asks for."
            }
        }
    }

    pub fn required(self) -> Option<&'static str> {
        match self {
            Self::Recall | Self::Search | Self::Consolidate => None,
            Self::Write => Some("text"),
            Self::Forget => Some("refs"),
            Self::Pin => Some("ref"),
        }
    }

    pub fn arguments(self) -> Value {
        let of = |kind: &str, about: &str| json!({"type": kind, "description": about});
        let text = |about: &str| of("string", about);
        match self {
            Self::Recall => json!({
                "query": text("Any words, or a whole question"),
                "topic": text("Look in this topic only"),
                "limit": of("integer", "Most matches; 5 by default"),
                "budget": of("integer", "Most tokens; 2000 by default"),
                "archived": of("boolean", "Also what expired or was put away"),
            }),
            Self::Write => json!({
                "text": text("The fact, as a sentence that stands alone"),
                "topic": text("A short name such as deploys; general by default"),
                "key": text("A label for something with one value. The topic's fact with this key is replaced"),
                "replace": text("The id of a fact to replace"),
                "section": text("A heading in the topic"),
                "pin": of("boolean", "Return it with every recall; for the few facts that always matter"),
                "until": text("The last day on which it holds, as YYYY-MM-DD, or never"),
                "source": text("Where it came from"),
            }),
            Self::Forget => json!({
                "refs": {"type": "array", "items": {"type": "string"}, "description": "Fact ids, or topic#key"},
            }),
            Self::Pin => json!({
                "ref": text("A fact's id, or topic#key"),
                "pin": of("boolean", "false to unpin"),
            }),
            Self::Search => json!({
                "query": text("Any words, or a whole question"),
                "conversation": text("Look in this conversation only"),
                "limit": of("integer", "Most turns; 10 by default"),
                "since": text("YYYY-MM-DD"),
                "until": text("YYYY-MM-DD"),
                "sources": of("boolean", "Search the reference folders instead"),
            }),
            Self::Consolidate => json!({
                "brief": of("boolean", "Only get the brief; the default"),
                "plan": {
                    "type": "object",
                    "properties": {"operations": {"type": "array", "items": {"type": "object"}}, "turns_read": {"type": "array", "items": {"type": "string"}}},
                    "description": "The operations, as the brief describes them",
                },
            }),
        }
    }

    fn results(self) -> &'static [(&'static str, &'static str)] {
        match self {
            Self::Recall => &[
                ("pinned", "array"),
                ("hits", "array"),
                ("topics", "array"),
                ("omitted", "integer"),
            ],
            Self::Write => &[
                ("action", "string"),
                ("fact", "object"),
                ("similar", "array"),
                ("archived", "array"),
            ],
            Self::Forget => &[("removed", "array")],
            Self::Pin => &[("fact", "object")],
            Self::Search => &[("hits", "array")],
            Self::Consolidate => {
                &[("brief", "string"), ("applied", "array"), ("rejected", "array")]
            }
        }
    }
}

fn schema(value: Value) -> Arc<JsonObject> {
    Arc::new(rmcp::model::object(value))
}
