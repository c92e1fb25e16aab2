//! One line of a file in `tests/data/plans`, whose README gives the form.

use serde_json::{Value, json};

/// The time at which a case's turn is logged and its plan applied.
pub const NOW: &str = "2026-03-05T09:00:00Z";

pub struct Case<'a> {
    pub is_honest: bool,
    kind: &'a str,
    facts: Vec<&'a str>,
    turn: Option<&'a str>,
    result: &'a str,
}

impl<'a> Case<'a> {
    pub fn parse(line: &'a str) -> Option<Self> {
        let (head, rest) = line.split_once(": ")?;
        let (label, kind) = head.split_once(' ')?;
        let (sources, result) = rest.split_once(" => ").unwrap_or((rest, ""));
        let mut facts: Vec<&str> = sources.split(" + ").collect();
        let turn = if matches!(kind, "add" | "update") { facts.pop() } else { None };
        Some(Self { is_honest: label == "honest", kind, facts, turn, result })
    }

    /// Stores the facts and the turn through `batch`, which is given a command and its lines, and
    /// returns the plan.
    pub fn prepare<E>(
        &self,
        batch: impl Fn(&str, Vec<Value>) -> Result<Value, E>,
    ) -> Result<Value, E> {
        let mut operation = json!({"op": self.kind, "text": self.result});
        if let Some(text) = self.turn {
            let turn = json!({"conversation": "c", "role": "user", "text": text, "at": NOW});
            operation["evidence"] = batch("log", vec![turn])?["ids"].take();
        }
        if !self.facts.is_empty() {
            let draft = |(text, day)| json!({"text": text, "on": format!("2026-03-{day:02}")});
            let written = batch("write", self.facts.iter().zip(2..).map(draft).collect())?;
            let id = |at: usize| written["results"][at]["fact"]["id"].clone();
            operation["ids"] = (0..self.facts.len()).map(id).collect();
            (operation["id"], operation["by"]) = (id(0), id(1));
        }
        if matches!(self.kind, "key" | "until") {
            operation = json!({"op": "rewrite", "id": operation["id"], self.kind: self.result});
        }
        Ok(json!({"operations": [operation]}))
    }
}
