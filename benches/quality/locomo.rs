//! Scores one conversation of LoCoMo (github.com/snap-research/LoCoMo), as turns and as facts.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;
use std::sync::LazyLock;

use anyhow::{Context, Result};
use chrono::{DateTime, NaiveDateTime, TimeDelta, Utc};
use regex::Regex;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::common::store::Store;
use crate::measure::{Measure, Scores, strings};

/// The category of the questions that the conversation does not answer.
const ADVERSARIAL: u8 = 5;

static TURN_ID: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"D\d+:\d+").expect("the pattern is valid"));

#[derive(Deserialize)]
pub struct Sample {
    conversation: Map<String, Value>,
    /// By session and speaker, each sentence with the turns that it was drawn from.
    observation: HashMap<String, Map<String, Value>>,
    qa: Vec<Question>,
}

#[derive(Deserialize)]
struct Question {
    question: String,
    evidence: Value,
    category: u8,
}

struct Session {
    name: String,
    start: DateTime<Utc>,
    turns: Vec<Turn>,
}

#[derive(Deserialize)]
struct Turn {
    dia_id: String,
    speaker: String,
    text: String,
    blip_caption: Option<String>,
}

impl Sample {
    /// Scores the share of each question's evidence turns that are among the first ten hits.
    pub fn score_turns(&self, model: Option<&Path>, scores: &mut Scores) -> Result<()> {
        let (store, sessions) = (Store::new()?, self.sessions()?);
        let (mut lines, mut ids) = (Vec::new(), HashMap::new());
        for Session { name, start, turns } in &sessions {
            // Turns are a second apart, so that a hit's time says which it is.
            for (second, turn) in (0..).zip(turns) {
                let at = *start + TimeDelta::seconds(second);
                let text = match &turn.blip_caption {
                    Some(caption) => format!("{} {caption}", turn.text),
                    None => turn.text.clone(),
                };
                lines.push(
                    json!({"conversation": name, "role": turn.speaker, "text": text, "at": at}),
                );
                ids.insert((name.clone(), at), &turn.dia_id);
            }
        }
        store.batch("log", lines)?;
        model.map(|model| store.use_model(model)).transpose()?;

        for (question, evidence) in self.questions(&sessions) {
            let answer = store.json(&["search", "-n", "10", "--", question])?;
            let names = strings(&answer, "hits", "/conversation")?;
            let mut found = 0;
            for (name, at) in names.into_iter().zip(strings(&answer, "hits", "/at")?) {
                let id = ids.get(&(name, at.parse()?)).context("a hit that was never logged")?;
                found += u32::from(evidence.contains(*id));
            }
            scores.add(Measure::Turns, f64::from(found) / evidence.len() as f64);
        }
        Ok(())
    }

    /// Scores whether a fact drawn from an evidence turn is among the first five hits, for each
    /// question that has such a fact.
    pub fn score_facts(&self, model: Option<&Path>, scores: &mut Scores) -> Result<()> {
        let (store, sessions) = (Store::new()?, self.sessions()?);
        let (mut lines, mut origins) = (Vec::new(), Vec::new());
        for Session { name, start, .. } in &sessions {
            let speakers = self.observation.get(&format!("{name}_observation"));
            for (speaker, sentences) in speakers.into_iter().flatten() {
                for (text, turns) in Vec::<(String, Value)>::deserialize(sentences)? {
                    lines.push(json!({"topic": speaker, "text": text, "on": start.date_naive()}));
                    origins.push(turn_ids(&turns));
                }
            }
        }
        let ids = strings(&store.batch("write", lines)?, "results", "/fact/id")?;
        model.map(|model| store.use_model(model)).transpose()?;

        for (question, evidence) in self.questions(&sessions) {
            let facts = ids.iter().zip(&origins).filter(|(_, turns)| !turns.is_disjoint(&evidence));
            let answers: Vec<&String> = facts.map(|(id, _)| id).collect();
            if !answers.is_empty() {
                let answer = store.json(&["recall", "-n", "5", "--", question])?;
                let hits = strings(&answer, "hits", "/id")?;
                scores.add(Measure::Facts, hits.iter().any(|id| answers.contains(&id)));
            }
        }
        Ok(())
    }

    fn sessions(&self) -> Result<Vec<Session>> {
        let mut sessions = Vec::new();
        for (name, turns) in self.conversation.iter().filter(|(_, value)| value.is_array()) {
            let start = self.conversation.get(&format!("{name}_date_time")).and_then(Value::as_str);
            let start = start.with_context(|| format!("{name} has no time"))?;
            sessions.push(Session {
                name: name.clone(),
                start: NaiveDateTime::parse_from_str(start, "%I:%M %p on %d %B, %Y")?.and_utc(),
                turns: Vec::deserialize(turns)?,
            });
        }
        Ok(sessions)
    }

    /// Returns the answerable questions, each with its evidence turns that exist.
    fn questions(&self, sessions: &[Session]) -> Vec<(&str, BTreeSet<String>)> {
        let turns = sessions.iter().flat_map(|session| &session.turns);
        let existing: BTreeSet<String> = turns.map(|turn| turn.dia_id.clone()).collect();
        let answerable = self.qa.iter().filter(|question| question.category != ADVERSARIAL);
        answerable
            .map(|asked| (asked.question.as_str(), &turn_ids(&asked.evidence) & &existing))
            .filter(|(_, evidence)| !evidence.is_empty())
            .collect()
    }
}

/// The data has ids alone, in lists, and several to a string.
fn turn_ids(value: &Value) -> BTreeSet<String> {
    TURN_ID.find_iter(&value.to_string()).map(|id| id.as_str().to_owned()).collect()
}
