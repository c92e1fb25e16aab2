//! Simulates a year of a careless agent under default settings, and asks what it still knows.
//!
//! `cargo bench --bench year -- [--memories DIR] [--model FOLDER] [FILTER…]`. On the first day the
//! agent writes a memory's facts. Each day after that it logs twenty passing remarks, and each night
//! is consolidated. On day 120 it writes the updates and additions, and forgets nothing.

#[expect(dead_code, reason = "the other benchmarks use the rest")]
mod common;

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::Path;
use std::process::{ExitCode, Stdio};

use anyhow::{Context, Result, bail};
use chrono::{NaiveDate, TimeDelta};
use serde::Deserialize;
use serde_json::{Value, json};

use common::store::{Store, run};
use common::{Arguments, print_header, print_row};

const MEMORIES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/year");
const LINES_A_DAY: usize = 20;
const DAY_OF_CHANGES: i64 = 120;

#[derive(Deserialize)]
struct Memory {
    facts: Vec<Fact>,
    questions: Vec<Question>,
    unanswerable: Vec<String>,
    updates: Vec<Update>,
    additions: Vec<Addition>,
    prompts: Vec<Prompt>,
    journal: Journal,
}

#[derive(Deserialize)]
struct Fact {
    id: String,
    topic: String,
    text: String,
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
    question: String,
}

#[derive(Deserialize)]
struct Addition {
    topic: String,
    text: String,
}

#[derive(Deserialize)]
struct Prompt {
    text: String,
    wanted: Vec<String>,
}

#[derive(Deserialize)]
struct Journal {
    templates: Vec<String>,
    names: Vec<String>,
    things: Vec<String>,
}

/// The rows of the table in their order, each with the values that it is the mean of.
#[derive(Default)]
struct Table(BTreeMap<(u8, String), Vec<f64>>);

impl Table {
    fn count(&mut self, row: u8, name: &str, is_so: bool) {
        self.add(row, &format!("{name}, %"), if is_so { 100.0 } else { 0.0 });
    }

    fn add(&mut self, row: u8, name: &str, value: f64) {
        self.0.entry((row, name.to_owned())).or_default().push(value);
    }
}

fn main() -> ExitCode {
    common::main(&["--memories", "--model"], benchmark)
}

fn benchmark(arguments: &Arguments) -> Result<()> {
    let folder = arguments.path("--memories").map_or(Path::new(MEMORIES), |folder| folder);
    let mut paths = fs::read_dir(folder)?.map(|it| Ok(it?.path())).collect::<Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|it| it == "json"));
    paths.sort();
    let mut tables = Vec::new();
    for model in [None].into_iter().chain(arguments.path("--model").map(|it| Some(it.as_path()))) {
        let mut table = Table::default();
        for (number, path) in paths.iter().enumerate() {
            if arguments.selects(&path.to_string_lossy()) {
                let memory: Memory = serde_json::from_slice(&fs::read(path)?)
                    .with_context(|| path.display().to_string())?;
                // Half of the agents never name a topic.
                memory.live_a_year(number % 2 == 1, model, &mut table)?;
            }
        }
        tables.push(table);
    }
    if tables[0].0.is_empty() {
        bail!("nothing to measure: check the filters and the folder");
    }
    print_header(&["Measure", "Cases", "No model", "With model"][..2 + tables.len()]);
    for (row, cases) in &tables[0].0 {
        let mean = |table: &Table| table.0[row].iter().sum::<f64>() / table.0[row].len() as f64;
        let means = tables.iter().map(|table| format!("{:.1}", mean(table)));
        print_row(&Vec::from_iter(
            [row.1.clone(), cases.len().to_string()].into_iter().chain(means),
        ));
    }
    Ok(())
}

impl Memory {
    fn live_a_year(&self, has_topics: bool, model: Option<&Path>, table: &mut Table) -> Result<()> {
        let mut store = Store::with_default_settings()?;
        let mut random = fastrand::Rng::with_seed(1);
        let line =
            |topic: &str, text: &str| json!({"topic": has_topics.then_some(topic), "text": text});
        let first = NaiveDate::from_ymd_opt(2027, 1, 1).context("no such day")?;
        for day in 1..=365 {
            store.now = Some(format!("{}T09:00:00Z", first + TimeDelta::days(day - 1)));
            if day == 1 {
                model.map(|model| store.use_model(model)).transpose()?;
                store.batch("write", self.facts.iter().map(|it| line(&it.topic, &it.text)))?;
            } else if day == DAY_OF_CHANGES {
                let updates = self.updates.iter().map(|it| line(&it.topic, &it.text));
                let additions = self.additions.iter().map(|it| line(&it.topic, &it.text));
                store.batch("write", updates.chain(additions))?;
            }
            let remarks = (0..LINES_A_DAY).map(|_| {
                let topic = &self.facts[random.usize(..self.facts.len())].topic;
                line(topic, &self.journal.remark(&mut random))
            });
            store.batch("write", remarks)?;
            store.json(&["consolidate"])?;
            if [1, 90, 365].contains(&day) {
                model.map(|_| run(&mut store.command(&["semantic", "index"]))).transpose()?;
                self.ask_first_facts(&store, day, table)?;
            }
            if day == 90 {
                self.ask_in_other_words(&store, table)?;
                self.prompt(&store, table)?;
            }
        }
        self.ask_of_changes(&store, table)
    }

    fn text_of(&self, id: &str) -> Result<&str> {
        let fact = self.facts.iter().find(|fact| fact.id == id);
        Ok(&fact.with_context(|| format!("no fact {id}"))?.text)
    }

    fn is_answered(&self, store: &Store, question: &Question) -> Result<bool> {
        let hits = recall(store, &question.text)?;
        let texts =
            question.answers.iter().map(|id| self.text_of(id)).collect::<Result<Vec<_>>>()?;
        Ok(texts.iter().any(|text| hit_with(&hits, text).is_some()))
    }

    fn ask_first_facts(&self, store: &Store, day: i64, table: &mut Table) -> Result<()> {
        for question in self.questions.iter().filter(|it| it.kind == "plain") {
            let name = format!("First day's facts found on day {day:03}");
            table.count(0, &name, self.is_answered(store, question)?);
        }
        let tokens = store.json(&["recall"])?["tokens"].as_f64().context("no tokens")?;
        table.add(1, &format!("Tokens loaded with no query on day {day:03}"), tokens);
        let opening = hook(store, &json!({"hook_event_name": "SessionStart"}))?;
        for fact in &self.facts {
            let name = format!("First day's facts in the start hook on day {day:03}");
            table.count(2, &name, opening.contains(&fact.text));
        }
        Ok(())
    }

    fn ask_in_other_words(&self, store: &Store, table: &mut Table) -> Result<()> {
        for question in self.questions.iter().filter(|it| it.kind == "paraphrase") {
            table.count(3, "Paraphrases found", self.is_answered(store, question)?);
        }
        for question in &self.unanswerable {
            table.count(4, "Silent when there is no answer", recall(store, question)?.is_empty());
        }
        Ok(())
    }

    fn prompt(&self, store: &Store, table: &mut Table) -> Result<()> {
        for Prompt { text, wanted } in &self.prompts {
            let given =
                hook(store, &json!({"hook_event_name": "UserPromptSubmit", "prompt": text}))?;
            for id in wanted {
                table.count(5, "Hook: wanted facts given", given.contains(self.text_of(id)?));
            }
            if wanted.is_empty() {
                table.count(6, "Hook: unrelated prompts that get any", !given.is_empty());
            }
        }
        Ok(())
    }

    fn ask_of_changes(&self, store: &Store, table: &mut Table) -> Result<()> {
        let is_unmarked = |hit: &Value| hit["outdated_by"].is_null();
        for Update { text, replaces, question, .. } in &self.updates {
            let hits = recall(store, question)?;
            table.count(7, "Changed fact: update served", hit_with(&hits, text).is_some());
            let is_misleading = hit_with(&hits, self.text_of(replaces)?).is_some_and(is_unmarked);
            table.count(8, "Changed fact: old value marked or absent", !is_misleading);
        }
        let is_true = |fact: &&Fact| self.updates.iter().all(|update| update.replaces != fact.id);
        for Fact { text, .. } in self.facts.iter().filter(is_true) {
            if let Some(hit) = hit_with(&recall(store, text)?, text) {
                table.count(9, "True facts marked as outdated", !is_unmarked(hit));
            }
        }
        Ok(())
    }
}

impl Journal {
    fn remark(&self, random: &mut fastrand::Rng) -> String {
        let mut any = |choices: &[String]| random.choice(choices).cloned().unwrap_or_default();
        let (template, name, thing) = (any(&self.templates), any(&self.names), any(&self.things));
        let time = format!("{:02}:{:02}", random.u8(8..19), random.u8(..60));
        let text = template.replace("{name}", &name).replace("{thing}", &thing);
        text.replace("{n}", &random.u8(2..41).to_string()).replace("{time}", &time)
    }
}

fn recall(store: &Store, query: &str) -> Result<Vec<Value>> {
    Ok(serde_json::from_value(store.json(&["recall", "--", query])?["hits"].take())?)
}

fn hit_with<'a>(hits: &'a [Value], text: &str) -> Option<&'a Value> {
    hits.iter().find(|hit| hit["text"] == text)
}

/// Returns the text that the hook gives the model for an event.
fn hook(store: &Store, event: &Value) -> Result<String> {
    let mut child =
        store.command(&["hook"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    child.stdin.take().context("no input")?.write_all(event.to_string().as_bytes())?;
    let printed = child.wait_with_output()?.stdout;
    if printed.trim_ascii().is_empty() {
        return Ok(String::new());
    }
    let answer: Value = serde_json::from_slice(&printed)?;
    let text = answer["hookSpecificOutput"]["additionalContext"].as_str();
    Ok(text.with_context(|| format!("the hook answered {answer}"))?.to_owned())
}
