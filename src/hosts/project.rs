//! The agent that a project gets.

use std::path::Path;

use crate::agent::Agent;
use crate::error::{Error, Result};
use crate::store::checkout::is_home;
use crate::store::{AgentName, Root};
use crate::text::names;

/// Returns the agent that `projects.yaml` gives this very directory.
pub(super) fn recorded(root: &Root, project: &Path) -> Result<Option<AgentName>> {
    let entry = root.projects()?.into_iter().rfind(|(path, _)| path == project);
    entry
        .map(|(_, name)| name.parse().map_err(|error: Error| error.at("projects.yaml")))
        .transpose()
}

/// Returns a project's agent, or a name for it that no agent and no other project has: two
/// projects whose folders are called alike must not share a memory.
pub(super) fn agent_for(root: &Root, project: &Path) -> Result<AgentName> {
    if let Some(agent) = recorded(root, project)? {
        return root.refuse_if_replaced(project, &agent).map(|()| agent);
    } else if is_home(project) {
        return root.default_agent(Some(project));
    } else if let Some(agent) = root.agent_of_same_project(project, true)? {
        return Ok(agent);
    }
    let mapped = root.projects()?.into_iter().filter_map(|(_, name)| name.parse().ok());
    let others: Vec<AgentName> =
        root.agents()?.into_iter().chain(mapped).chain(root.default_agent(None)).collect();
    let taken: Vec<String> = others.iter().map(ToString::to_string).collect();
    let folder = project.file_name().unwrap_or_default().to_string_lossy();
    let stem: String = names::fold(folder.trim_start_matches('.')).chars().take(48).collect();
    let is_fit = stem.parse().is_ok_and(|name| Agent::open(root, &name).is_ok());
    let stem = if is_fit { &stem } else { "project" };
    let candidates = (1..).map(|number| {
        if number == 1 { format!("local/{stem}") } else { format!("local/{stem}-{number}") }
    });
    let mut free = candidates.filter(|name| !taken.iter().any(|other| names::same(other, name)));
    free.next().unwrap_or_default().parse()
}
