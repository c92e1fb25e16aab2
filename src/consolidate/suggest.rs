//! What consolidation noticed but may not decide.

use foldhash::HashMap;
use serde::Serialize;

use crate::memory::{Fact, Memory, Shelf};
use crate::text::names;
use crate::text::visible::size;

/// Something for an agent or a person to decide.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Suggestion {
    /// A stable name, such as `conflict` or `split`.
    pub kind: &'static str,
    /// The topic that it concerns.
    pub topic: String,
    /// The facts that it concerns, oldest first.
    pub ids: Vec<String>,
    /// What was noticed.
    pub message: String,
    /// The command that would act on it.
    pub command: String,
}

pub(super) fn for_shelf(memory: &Memory, live: &Shelf) -> Vec<Suggestion> {
    let mut suggestions = Vec::new();
    for file in live.topics() {
        let topic = file.topic();
        // Labels that a person repeats are not stamped, and are no conflict.
        let mut keyed: HashMap<_, Vec<Fact>> = HashMap::default();
        for fact in file.facts().filter(|fact| fact.date.is_some()) {
            if let Some(key) = &fact.key {
                keyed.entry((fact.section.clone(), names::fold(key))).or_default().push(fact);
            }
        }
        let mut repeated: Vec<Vec<Fact>> =
            keyed.into_values().filter(|facts| facts.len() > 1).collect();
        repeated.sort_by_key(|facts| facts[0].line);
        for mut facts in repeated {
            facts.sort_by_key(|fact| fact.date);
            let ids: Vec<String> = facts.iter().map(|fact| fact.id.clone()).collect();
            let message = format!(
                "{} facts have the key `{}`",
                ids.len(),
                facts[0].key.as_deref().unwrap_or_default()
            );
            let command = format!("mem forget {}", ids[..ids.len() - 1].join(" "));
            suggestions.push(Suggestion {
                kind: "conflict",
                topic: topic.to_owned(),
                ids,
                message,
                command,
            });
        }
        let soft = memory.settings.caps.topic.soft;
        if file.head.bytes > soft {
            suggestions.push(Suggestion {
                kind: "split",
                topic: topic.to_owned(),
                ids: Vec::new(),
                message: format!(
                    "it has {}, over its soft cap of {}: prune it or split it",
                    size(file.head.bytes),
                    size(soft)
                ),
                command: "mem consolidate --brief".to_owned(),
            });
        }
    }
    suggestions
}
