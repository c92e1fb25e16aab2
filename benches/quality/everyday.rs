//! Scores an invented memory in the form of those in `tests/data/everyday`.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Result, bail};
use serde::Deserialize;
use serde_json::json;

use crate::common::store::Store;
use crate::measure::{Measure, Scores, strings};

#[derive(Deserialize)]
pub struct Memory {
    facts: Vec<Fact>,
    questions: Vec<Question>,
    unanswerable: Vec<String>,
    updates: Vec<Update>,
}

#[derive(Deserialize)]
struct Fact {
    id: String,
    topic: String,
    text: String,
    on: String,
}

#[derive(Deserialize)]
struct Question {
    text: String,
    kind: String,
    answers: Vec<String>,
}

#[derive(Deserialize)]
struct Update {
    topic: String,
    text: String,
    replaces: String,
}

impl Memory {
    pub fn score(&self, model: Option<&Path>, scores: &mut Scores) -> Result<()> {
        let store = Store::new()?;
        let line = |fact: &Fact| json!({"topic": fact.topic, "text": fact.text, "on": fact.on});
        let written = store.batch("write", self.facts.iter().map(line))?;
        model.map(|model| store.use_model(model)).transpose()?;

        let ids = strings(&written, "results", "/fact/id")?;
        let labels: HashMap<_, _> = ids.into_iter().zip(&self.facts).collect();
        let label = |id: &String| labels.get(id).map(|fact| &fact.id);
        let recall = |query: &str| strings(&store.json(&["recall", "--", query])?, "hits", "/id");

        for question in &self.questions {
            let hits = recall(&question.text)?;
            let is_found = hits.iter().filter_map(label).any(|id| question.answers.contains(id));
            scores.add(question.measure()?, is_found);
        }
        for query in &self.unanswerable {
            scores.add(Measure::Unanswerable, recall(query)?.is_empty());
        }
        for Update { topic, text, replaces } in &self.updates {
            let written = store.json(&["write", "-t", topic, "--", text])?;
            let similar = strings(&written, "similar", "/id")?;
            scores.add(Measure::Updates, similar.iter().any(|id| label(id) == Some(replaces)));
            store.json(&["undo"])?;
        }
        Ok(())
    }
}

impl Question {
    fn measure(&self) -> Result<Measure> {
        match self.kind.as_str() {
            "plain" => Ok(Measure::Plain),
            "identifier" => Ok(Measure::Identifier),
            "typo" => Ok(Measure::Typo),
            "paraphrase" => Ok(Measure::Paraphrase),
            kind => bail!("unknown kind of question `{kind}` for: {}", self.text),
        }
    }
}
