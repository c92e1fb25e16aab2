//! `mem check`.

use mem::plain::counted;
use mem::{Checked, Memory, Problem, Result};
use serde_json::Value;

use super::reply::Reply;
use super::session::Session;

#[derive(clap::Args)]
pub struct Args {
    /// Check every agent
    #[arg(long)]
    all: bool,
    /// Destroy suspect values, mend the index, and make the files private
    #[arg(long)]
    fix: bool,
}

pub fn run(args: &Args, session: &Session) -> Result<Reply> {
    let check = |memory: &Memory| {
        let outcome = if args.fix { memory.fix()? } else { memory.check()? };
        let has_failed = !outcome.value.problems.is_empty();
        Ok(Reply { has_failed, ..session.reply(outcome, |outcome| spell(&outcome.value)) })
    };
    if !args.all {
        let memory = session.memory()?;
        return if args.fix { check(&memory) } else { examine(&memory, session) };
    }
    let mut reply = session.for_every_agent(check)?;
    let mut problems = Vec::new();
    for agent in reply.fields.get("agents").and_then(Value::as_array).into_iter().flatten() {
        for mut problem in agent["problems"].as_array().cloned().unwrap_or_default() {
            problem["agent"] = agent["agent"].clone();
            problems.push(problem);
        }
    }
    reply.fields.insert("problems".to_owned(), problems.into());
    Ok(reply)
}

/// Adds the advice to a check. In a folder that mem does not manage nothing tidies by itself, so
/// there it counts as problems.
fn examine(memory: &Memory, session: &Session) -> Result<Reply> {
    let (mut outcome, mut advice) = (memory.check()?, memory.advise()?.value.advice);
    let is_foreign = memory.agent().is_none();
    if is_foreign {
        outcome.value.problems.append(&mut advice);
        outcome.warnings.retain(|warning| warning.kind != "unindexed");
    }
    advice.retain(|note| note.kind != "unindexed");
    let has_failed = !outcome.value.problems.is_empty();
    let mut reply = session.reply(outcome, |outcome| {
        let notes = advice.iter().map(|note| format!("{}: note: {}\n", place(note), note.message));
        let next = (is_foreign && has_failed).then(|| super::status::next_step(memory));
        notes.chain([spell(&outcome.value)]).chain(next).collect()
    });
    reply.fields.insert("advice".to_owned(), serde_json::json!(advice));
    Ok(Reply { has_failed, ..reply })
}

fn place(problem: &Problem) -> String {
    match problem.line {
        Some(line) => format!("{}:{line}", problem.path),
        None => problem.path.clone(),
    }
}

fn spell(checked: &Checked) -> String {
    let fixed = checked
        .fixed
        .iter()
        .map(|problem| format!("{}: {}: fixed\n", place(problem), problem.kind));
    let problems = checked
        .problems
        .iter()
        .map(|problem| format!("{}: {}: {}\n", place(problem), problem.kind, problem.message));
    let total = match checked.problems.len() {
        0 => "no problems\n".to_owned(),
        count => format!("{}\n", counted(count, "problem")),
    };
    fixed.chain(problems).chain([total]).collect()
}
