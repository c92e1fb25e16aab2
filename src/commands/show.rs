//! A topic's live facts, or all of them, with no budget.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value};

use crate::agent::Agent;
use crate::error::{Outcome, Result};
use crate::snapshot::fact_list::outline;
use crate::snapshot::{self, Fact, Snapshot};
use crate::text::names;

/// The facts of one topic or of all.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Shown {
    /// The facts in the order of their files, expired ones too.
    pub facts: Vec<Fact>,
    /// For one topic, the text of each keyed fact that still holds. Where a key is repeated, the
    /// last fact has it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fields: Option<Map<String, Value>>,
    /// For one topic, the keys that its front matter lists under `requires` and no field has.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub missing: Option<Vec<String>>,
}

impl Shown {
    /// Keeps only the facts that have this source, in any case.
    #[must_use]
    pub fn with_source(mut self, source: &str) -> Self {
        self.facts.retain(|fact| fact.is_from(source));
        Self { fields: None, missing: None, ..self }
    }

    /// Renders the facts under headings for their topics and sections, safe to print.
    pub fn text(&self) -> String {
        outline(&self.facts)
    }
}

pub(crate) fn show(
    agent: &Agent,
    topic: Option<&str>,
    with_capped: bool,
) -> Result<Outcome<Shown>> {
    snapshot::read(agent, |snapshot| {
        let topic = topic.map(|name| snapshot.topic_to_read(name)).transpose()?;
        let live = snapshot.live()?;
        let files = || {
            live.files
                .iter()
                .filter(|file| topic.as_ref().is_none_or(|topic| file.topic() == topic))
        };
        let mut facts: Vec<Fact> = files().flat_map(|file| file.facts()).collect();
        if with_capped {
            facts.splice(0..0, capped_facts(snapshot, topic.as_deref())?);
        }
        if topic.is_none() {
            return Ok(Shown { facts, fields: None, missing: None });
        }
        let today = agent.clock().today();
        let holding = facts
            .iter()
            .filter(|fact| !fact.text.is_empty() && fact.until.is_none_or(|until| until >= today));
        let fields: Map<_, _> = holding
            .filter_map(|fact| Some((fact.key.clone()?, fact.text.clone().into())))
            .collect();
        let required = files().flat_map(|file| file.info.requires.clone());
        let missing =
            required.filter(|key| !fields.keys().any(|field| names::same(field, key))).collect();
        Ok(Shown { facts, fields: Some(fields), missing: Some(missing) })
    })
}

/// Returns the facts that a cap archived and that no later fact stands for.
fn capped_facts(snapshot: &Snapshot<'_>, topic: Option<&str>) -> Result<Vec<Fact>> {
    let mut facts = Vec::new();
    for (number, file) in snapshot.archive().files.iter().enumerate() {
        if file.is_capped() && topic.is_none_or(|topic| file.topic() == topic) {
            let rows: Vec<_> =
                file.rows().enumerate().map(|(at, row)| (at, &**file, row)).collect();
            let overridden = snapshot.overridden(file.topic(), &rows)?;
            for at in (0..rows.len()).filter(|at| !overridden.contains(at)) {
                facts.push(snapshot.archived_fact(number, at)?);
            }
        }
    }
    Ok(facts)
}
