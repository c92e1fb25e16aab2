//! `mem status`.

use std::collections::BTreeMap;

use chrono::{DateTime, Local, Utc};
use mem::plain::{counted, size, visible};
use mem::{
    Advice, HostScope, HostStatus, IndexLoad, Memory, Problem, Result, Status, Tokens, TopicStatus,
    Usage,
};
use serde_json::{Value, json};

use super::fleet::{Fields, Selection, Work};
use super::reply::Reply;
use super::session::Session;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    fleet: Selection,
}

pub fn run(args: &Args, session: &Session) -> Result<Reply> {
    if !args.fleet.is_wanted() {
        let memory = session.memory()?;
        let name = memory.agent().map(|agent| format!("{agent} in ")).unwrap_or_default();
        let heading = memory.redact(&format!("{name}{}", memory.path().display()));
        let outcome = memory.status(Tokens::Counted)?;
        let mut reply =
            session.reply(outcome, |outcome| format!("{heading}\n{}", render(&outcome.value)));
        if memory.agent().is_none() {
            add_findings(&mut reply, &memory)?;
        } else {
            add_hosts(&mut reply, &memory, session);
        }
        return Ok(reply);
    }
    let status = |memory: &Memory| {
        Ok(session.reply(memory.quick_status()?, |outcome| summary(&outcome.value)))
    };
    args.fleet.run(session, Work::Computing, status, tally)
}

fn tally(whole: &mut Fields, agent: &Value) {
    for name in ["bytes", "tokens", "facts"] {
        let sum = whole.entry(name).or_insert(0.into());
        *sum = (sum.as_u64().unwrap_or(0) + agent[name].as_u64().unwrap_or(0)).into();
    }
    let is_over = whole.entry("over_soft").or_insert(false.into());
    *is_over = (*is_over == true || agent["over_soft"] == true).into();
}

/// Adds the hosts that are connected in the working directory. When an agent is named, only those
/// that use it count.
fn add_hosts(reply: &mut Reply, memory: &Memory, session: &Session) {
    let here = std::env::current_dir().unwrap_or_default();
    // The agent's own status must not fail for the sake of a host's settings.
    let mut hosts = session.root.connected_hosts(&here).unwrap_or_default();
    let is_named = session.globals.named_agent().is_ok_and(|name| name.is_some());
    hosts.retain(|host| !is_named || memory.agent() == Some(&host.agent));
    for HostStatus { host, scope, agent, hooks, .. } in &hosts {
        let scope = match scope {
            HostScope::Project => "for this project",
            HostScope::Global => "for all projects",
            _ => "by the plugin",
        };
        let line = format!("{} is connected {scope}, to {agent}", host.title());
        let runs = hooks.iter().map(|hook| format!("{} {}", hook.event, local_time(hook.last_ran)));
        reply.text += &visible(&match hooks.iter().any(|hook| hook.last_ran.is_some()) {
            _ if hooks.is_empty() => format!("{line}\n"),
            true => {
                format!("{line}; its hooks last ran:\n  {}\n", Vec::from_iter(runs).join("\n  "))
            }
            false => {
                format!("{line}; its hooks have never run here, and may wait for your trust\n")
            }
        });
    }
    reply.fields.insert("hosts".to_owned(), json!(hosts));
}

fn local_time(time: Option<DateTime<Utc>>) -> String {
    let spelled =
        |time: DateTime<Utc>| time.with_timezone(&Local).format("%Y-%m-%d %H:%M").to_string();
    time.map_or_else(|| "never".to_owned(), spelled)
}

/// Adds, for a folder that mem does not manage, what its host loads and what `check` finds.
fn add_findings(reply: &mut Reply, memory: &Memory) -> Result<()> {
    let Advice { index, advice, .. } = memory.advise()?.value;
    let problems = [memory.check()?.value.problems, advice].concat();
    if let Some(IndexLoad { tokens, lines, cut_lines, cut_from, .. }) = &index {
        reply.text.push_str(&format!(
            "A host loads {} of MEMORY.md into every session",
            counted(*tokens, "token")
        ));
        reply.text.extend(cut_from.map(|line| {
            format!(", and silently cuts off {cut_lines} of its {lines} lines, from line {line} on")
        }));
        reply.text.push_str(".\n");
    }
    let mut kinds: BTreeMap<&str, Vec<&Problem>> = BTreeMap::new();
    problems.iter().for_each(|problem| kinds.entry(problem.kind).or_default().push(problem));
    for (kind, found) in &kinds {
        let first = if found.len() > 1 { "first " } else { "" };
        reply.text.push_str(&format!(
            "{kind}: {}, {first}in {}: {}\n",
            found.len(),
            found[0].path,
            found[0].message
        ));
    }
    if !problems.is_empty() {
        reply.text.push_str(&format!("`check` lists them all. {}", adopt_hint(memory)));
    }
    reply
        .fields
        .extend([("index".to_owned(), json!(index)), ("problems".to_owned(), json!(problems))]);
    Ok(())
}

/// Says how to adopt a folder that was opened with `--dir`, since mem changes nothing there.
pub fn adopt_hint(memory: &Memory) -> String {
    let path = memory.redact(&memory.path().to_string_lossy());
    format!(
        "To let mem repair this folder in place: mem adopt {} -a NAME\n",
        shlex::try_quote(&path).unwrap_or_default()
    )
}

fn summary(status: &Status) -> String {
    format!(
        "{} in {}, {} of {}, {}{}\n",
        counted(status.facts, "fact"),
        counted(status.topics.len(), "topic"),
        size(status.bytes),
        size(status.caps.agent.soft),
        counted(status.tokens, "token"),
        cap_remark(status.over_soft, status.over_hard),
    )
}

fn cap_remark(over_soft: bool, over_hard: bool) -> &'static str {
    match (over_soft, over_hard) {
        (_, true) => ", over a hard cap",
        (true, false) => ", over a soft cap",
        (false, false) => "",
    }
}

fn render(status: &Status) -> String {
    let caps = &status.caps;
    let mut text = summary(status);
    text.push_str(&format!(
        "a task loads {}; pinned {} of {}; {} archived; last consolidated: {}\n",
        counted(status.recall_tokens, "token"),
        size(status.pinned_bytes),
        size(caps.pinned),
        counted(status.archived_facts, "fact"),
        local_time(status.last_consolidation),
    ));
    let [topic, agent] = [caps.topic, caps.agent]
        .map(|cap| format!("{} soft, {} hard", size(cap.soft), size(cap.hard)));
    text.push_str(&format!("caps: topic {topic}; agent {agent}\n"));
    let Usage { calls, input_tokens, output_tokens, .. } = status.model_usage;
    if calls > 0 {
        text.push_str(&format!(
            "model: {}, {input_tokens} tokens in, {output_tokens} out\n",
            counted(calls as usize, "call")
        ));
    }
    for TopicStatus { topic, tokens, over_soft, over_hard, .. } in &status.topics {
        let (facts, tokens) = (counted(topic.facts, "fact"), counted(*tokens, "token"));
        text.push_str(&format!(
            "- {}: {facts}, {}, {tokens}{}\n",
            topic.name,
            size(topic.bytes),
            cap_remark(*over_soft, *over_hard)
        ));
    }
    text
}
