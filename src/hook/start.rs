//! What a conversation, or a subagent, is told when it starts.

use std::cmp::Reverse;

use super::shown::GivenFacts;
use super::{Answer, HookEvent, LONGEST_CONTEXT};
use crate::agent::Agent;
use crate::context::{self, Earlier};
use crate::conversation::retention;
use crate::error::{Result, Warning, WarningKind};
use crate::hosts::{Host, HostScope, claude_code, runs};
use crate::instructions::WHAT_TO_KEEP;

const INTRODUCTION: &str = "You have a memory that outlasts this session";

pub(super) fn conversation(event: &HookEvent, agent: &Agent) -> Result<Answer> {
    let goes_on = matches!(event.source(), Some("resume" | "fork"));
    if goes_on && event.sender().profile().keeps_opening && !began_without_memory(event) {
        return Ok(Answer { for_user: notices(event, agent)?, ..Answer::default() });
    }
    let earlier = match goes_on || event.source() == Some("compact") {
        true => String::new(),
        false => last_conversation(event, agent)?,
    };
    let mut answer = opening(event, agent, &earlier)?;
    answer.for_user.splice(0..0, notices(event, agent)?);
    Ok(answer)
}

pub(super) fn subagent(event: &HookEvent, agent: &Agent) -> Result<Answer> {
    // The user was told of any fault when the conversation started.
    Ok(Answer { for_user: Vec::new(), ..opening(event, agent, "")? })
}

fn opening(event: &HookEvent, agent: &Agent, earlier: &str) -> Result<Answer> {
    let opening = context::opening(agent, earlier, LONGEST_CONTEXT)?;
    let mut shown = GivenFacts::nothing(agent, event);
    shown.ids = opening.value.ids.into_iter().collect();
    shown.save();
    shown.drop_ended_sessions();
    let for_model = format!(
        "{INTRODUCTION}; the `mem` tools recall, write and forget it. {WHAT_TO_KEEP}\n{}",
        opening.value.text
    );
    Ok(Answer { for_model, for_user: opening.warnings })
}

/// Tells whether a conversation that is resumed began before the host was connected.
fn began_without_memory(event: &HookEvent) -> bool {
    let has_block = |line: Vec<u8>| memchr::memmem::find(&line, INTRODUCTION.as_bytes()).is_some();
    event.source() == Some("resume")
        && event.transcript_lines().is_some_and(|mut lines| !lines.any(has_block))
}

/// An agent that is not the project's own may serve other projects, or other people. Only a
/// conversation that was held in this very project is then told of.
fn last_conversation(event: &HookEvent, agent: &Agent) -> Result<String> {
    let directory = event.directory();
    let projects = agent.root.project_agent(&directory).ok().flatten();
    if projects.is_some() && projects.as_ref() == agent.name() {
        return context::last_conversation(agent, Earlier::AnyBut(event.session()));
    }
    let mut runs = runs::all(agent, &directory);
    runs.sort_by_key(|run| Reverse(run.at));
    let mut ids = Vec::from_iter(runs.iter().filter_map(|run| run.conversation.as_deref()));
    ids.retain(|id| Some(*id) != event.session());
    ids.dedup();
    context::last_conversation(agent, Earlier::FirstOf(&ids))
}

fn notices(event: &HookEvent, agent: &Agent) -> Result<Vec<Warning>> {
    let mut notices = Vec::from_iter(retention::overdue(agent)?);
    // `connect --global` cannot offer each project's notes, so the first start in a project does.
    let directory = event.directory();
    let is_first =
        || !runs::all(agent, &directory).iter().any(|run| run.is_of(Host::ClaudeCode, &event.name));
    if event.sender() == Host::ClaudeCode
        && event.scope == HostScope::Global
        && is_first()
        && claude_code::moved_memory_folders(&directory).contains(&agent.real_path())
    {
        notices.extend(claude_code::own_notes(&agent.root, &directory).iter().map(|folder| {
            let folder = agent.redact(&folder.to_string_lossy());
            let message = format!(
                "Claude Code has notes on this project that it no longer loads; `mem import {}` brings them in",
                shlex::try_quote(&folder).unwrap_or_default()
            );
            Warning::new(WarningKind::Connection, message)
        }));
    }
    Ok(notices)
}
