//! `mem check`.

use mem::plain::counted;
use mem::{Checked, Memory, Problem, Result, WarningKind};
use serde_json::Value;

use super::confirm::is_confirmed;
use super::fleet::{Fields, Selection, Work};
use super::reply::Reply;
use super::session::Session;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    fleet: Selection,
    /// Repair the index and make the files private; on a terminal, ask about suspected secrets
    #[arg(long)]
    fix: bool,
    /// Also destroy each suspected secret, for good
    #[arg(long, requires = "fix")]
    yes: bool,
    /// Mark the suspected secret at this place as harmless from now on
    #[arg(long, value_name = "PATH:LINE", conflicts_with_all = ["fix", "all", "tenant"])]
    accept: Option<String>,
}

pub fn run(args: &Args, session: &Session) -> Result<Reply> {
    if let Some(place) = &args.accept {
        return Ok(session.reply(session.memory()?.accept_finding(place)?, |outcome| {
            let left = outcome.value.problems.len();
            format!("accepted the finding at {place}; {} left\n", counted(left, "problem"))
        }));
    }
    let check = |memory: &Memory| {
        let outcome = match (args.fix, args.fleet.is_wanted()) {
            (true, _) if args.yes => memory.clone().destroying_secrets().fix()?,
            (true, false) if session.is_interactive() && confirms_destroying_secrets(memory)? => {
                memory.clone().destroying_secrets().fix()?
            }
            (true, _) => memory.fix()?,
            (false, true) => memory.quick_check()?,
            (false, false) => memory.check()?,
        };
        let has_failed = !outcome.value.problems.is_empty();
        Ok(Reply { has_failed, ..session.reply(outcome, |outcome| render(&outcome.value)) })
    };
    match args.fleet.is_wanted() {
        true => args.fleet.run(session, Work::Computing, check, tally),
        false if args.fix => check(&session.memory()?),
        false => check_with_advice(&session.memory()?, session),
    }
}

/// Shows the suspected secrets, if there are any, and asks whether to destroy them.
fn confirms_destroying_secrets(memory: &Memory) -> Result<bool> {
    let problems = memory.check()?.value.problems;
    let secrets =
        problems.iter().filter(|problem| problem.kind == "secret" && problem.line.is_some());
    let cause = |problem: &Problem| {
        let cause =
            problem.message.rsplit_once("; `mem").map_or(&*problem.message, |parts| parts.0);
        format!("{}: {cause}\n", place(problem))
    };
    let list: String = secrets.map(cause).collect();
    Ok(!list.is_empty()
        && is_confirmed(&format!("{list}Destroy these values? The rest is repaired either way.\n")))
}

fn tally(whole: &mut Fields, agent: &Value) {
    if let Value::Array(problems) = whole.entry("problems").or_insert(Value::Array(Vec::new())) {
        for mut problem in agent["problems"].as_array().cloned().unwrap_or_default() {
            problem["agent"] = agent["agent"].clone();
            problems.push(problem);
        }
    }
}

/// Adds the advice to a check. A folder that mem does not manage is never consolidated, so
/// there the advice counts as problems.
fn check_with_advice(memory: &Memory, session: &Session) -> Result<Reply> {
    let (mut outcome, mut advice) = (memory.check()?, memory.advise()?.value.advice);
    let is_unmanaged = memory.agent().is_none();
    if is_unmanaged {
        outcome.value.problems.append(&mut advice);
        outcome.warnings.retain(|warning| warning.kind != WarningKind::Unindexed);
    }
    advice.retain(|note| note.kind != "unindexed");
    let has_failed = !outcome.value.problems.is_empty();
    let reply = session.reply(outcome, |outcome| {
        let notes = advice.iter().map(|note| format!("{}: note: {}\n", place(note), note.message));
        let next = (is_unmanaged && has_failed).then(|| super::status::adopt_hint(memory));
        notes.chain([render(&outcome.value)]).chain(next).collect()
    });
    Ok(Reply { has_failed, ..reply.with_field("advice", advice) })
}

fn place(problem: &Problem) -> String {
    match problem.line {
        Some(line) => format!("{}:{line}", problem.path),
        None => problem.path.clone(),
    }
}

fn render(checked: &Checked) -> String {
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
