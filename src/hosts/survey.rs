//! Which hosts are connected in a directory, as their settings have it now.

use std::path::Path;

use chrono::{DateTime, Utc};
use serde::Serialize;
use strum::IntoEnumIterator;

use super::entries::LaunchCommand;
use super::file::SettingsFile;
use super::host::{Host, HostScope};
use super::{claude_code, runs};
use crate::agent::Agent;
use crate::error::Result;
use crate::store::{AgentName, Checkout, Root};

/// A host that is connected in a directory.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct HostStatus {
    /// The host.
    pub host: Host,
    /// Where the connection is set.
    pub scope: HostScope,
    /// The agent that it uses there.
    pub agent: AgentName,
    /// The hooks that a connection has.
    pub hooks: Vec<HookStatus>,
}

/// One of a host's hooks.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct HookStatus {
    /// The host's name for its event.
    pub event: &'static str,
    /// When it last ran in this project.
    pub last_ran: Option<DateTime<Utc>>,
}

pub(crate) fn connected_hosts(root: &Root, directory: &Path) -> Result<Vec<HostStatus>> {
    let mut hosts = Vec::new();
    for host in Host::iter() {
        let found = [HostScope::Project, HostScope::Global]
            .into_iter()
            .map(|scope| (scope, host.commands(scope, directory, |_| true).concat()))
            .find(|(_, words)| !words.is_empty());
        let has_plugin = || host == Host::ClaudeCode && claude_code::has_plugin();
        let found = found.or_else(|| has_plugin().then(|| (HostScope::Plugin, Vec::new())));
        let Some((scope, words)) = found else { continue };
        if value_in(&words, &["--root"]).is_some_and(|other| Path::new(other) != root.path()) {
            continue;
        }
        let agent = agent_in(&words).map_or_else(|| root.default_agent(Some(directory)), Ok)?;
        let runs = runs::all(&Agent::open(root, &agent)?, directory);
        let hooks = host.profile().events.iter().map(|event| HookStatus {
            event: event.name,
            last_ran: runs.iter().find(|run| run.is_of(host, event.name)).map(|run| run.at),
        });
        hosts.push(HostStatus { host, scope, agent, hooks: hooks.collect() });
    }
    Ok(hosts)
}

impl Host {
    /// Tells whether mem is in the user's own settings for this host.
    pub fn is_connected_globally(self) -> bool {
        !self.commands(HostScope::Global, Path::new(""), |_| true).is_empty()
    }

    /// Returns the agent that the host's nearest entry of a scope names, if it names one.
    pub fn named_agent(self, scope: HostScope, directory: &Path) -> Option<AgentName> {
        agent_in(&self.commands(scope, directory, |_| true).concat())
    }

    /// Returns the words of mem's hooks that the host runs in a directory from one scope.
    pub(crate) fn hooks(self, scope: HostScope, directory: &Path) -> Vec<Vec<String>> {
        let mut commands = self.commands(scope, directory, SettingsFile::has_hooks);
        let has = |words: &[String], word: &str| words.iter().any(|own| own == word);
        // In the home directory, a project's files are the user's own.
        commands.retain(|words| {
            has(words, "hook") && (scope != HostScope::Project || !has(words, "--global"))
        });
        commands
    }

    pub(super) fn commands(
        self,
        scope: HostScope,
        directory: &Path,
        is_wanted: fn(&SettingsFile) -> bool,
    ) -> Vec<Vec<String>> {
        let checkout = (scope == HostScope::Project).then(|| Checkout::around(directory));
        let mut projects = match &checkout {
            Some(checkout) => {
                (self.profile().projects)(directory, checkout).into_iter().map(Some).collect()
            }
            None => vec![None],
        };
        projects.dedup();
        let files = projects.into_iter().filter_map(|project| (self.profile().files)(project).ok());
        let launch = LaunchCommand::to_recognise();
        files.flatten().filter(is_wanted).flat_map(|file| file.commands(&launch)).collect()
    }
}

pub(super) fn value_in<'w>(words: &'w [String], flags: &[&str]) -> Option<&'w str> {
    words.windows(2).find(|pair| flags.contains(&pair[0].as_str())).map(|pair| pair[1].as_str())
}

pub(crate) fn agent_in(words: &[String]) -> Option<AgentName> {
    value_in(words, &["-a", "--agent"])?.parse().ok()
}
