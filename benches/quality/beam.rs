//! Scores one chat of BEAM (github.com/mohammadtavakoli78/BEAM).

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::json;

use crate::common::store::Store;
use crate::measure::{Measure, Scores, strings};

#[derive(Deserialize)]
pub struct Chat {
    turns: Vec<Turn>,
    questions: Vec<Question>,
}

#[derive(Deserialize)]
struct Turn {
    id: u32,
    conversation: String,
    role: String,
    text: String,
    at: String,
}

#[derive(Deserialize)]
struct Question {
    text: String,
    evidence: Vec<u32>,
    /// For a question about a value that changed, the turns that give the new one.
    #[serde(default)]
    new: Vec<u32>,
}

impl Chat {
    pub fn score(&self, model: Option<&Path>, scores: &mut Scores) -> Result<()> {
        let store = Store::new()?;
        let line = |Turn { conversation, role, text, at, .. }: &Turn| json!({"conversation": conversation, "role": role, "text": text, "at": at});
        store.batch("log", self.turns.iter().map(line))?;
        model.map(|model| store.use_model(model)).transpose()?;

        let ids: HashMap<&str, u32> = self.turns.iter().map(|turn| (&*turn.at, turn.id)).collect();
        for Question { text, evidence, new } in &self.questions {
            let times = strings(&store.json(&["search", "-n", "10", "--", text])?, "hits", "/at")?;
            let hits = times.iter().map(|at| ids.get(&**at).context("a hit that was never logged"));
            let hits = hits.collect::<Result<Vec<_>>>()?;
            let found = evidence.iter().filter(|id| hits.contains(id)).count();
            scores.add(Measure::BeamTurns, found as f64 / evidence.len() as f64);
            if !new.is_empty() {
                scores.add(Measure::BeamUpdates, new.iter().any(|id| hits.contains(&id)));
            }
        }
        Ok(())
    }
}
