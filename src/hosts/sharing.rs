//! Having a connected agent read other memories: the developer's own, and the team's in the repository.

use std::path::{Path, PathBuf};

use crate::adopt::{self, Adoption};
use crate::agent::Agent;
use crate::commands;
use crate::error::{Error, Result};
use crate::store::{AgentName, Root, platform};

/// The agents to add to the setting `reads`.
pub(super) struct Sharing {
    pub agents: Vec<AgentName>,
    /// The folder of the last of them, if that is the team's.
    team: Option<PathBuf>,
    /// What the user should know.
    pub note: Option<String>,
}

impl Sharing {
    /// Checks the names, and changes nothing.
    pub fn plan(
        root: &Root,
        reader: &AgentName,
        (names, is_for_all): (&[String], bool),
        mut team: Option<PathBuf>,
    ) -> Result<Self> {
        let tenant = reader.tenant();
        let of_team = team.iter().map(|folder| team_agent(root, reader, folder));
        let mut agents = Vec::new();
        for name in names.iter().cloned().map(Ok).chain(of_team) {
            let name = name?;
            let name: AgentName =
                if name.contains('/') { name } else { format!("{tenant}/{name}") }.parse()?;
            if name.tenant() != tenant {
                let hint = format!("name an agent of `{tenant}`");
                return Err(Error::usage(
                    format!("{reader} cannot read another tenant's agent"),
                    hint,
                ));
            }
            Agent::open(root, &name)?;
            if name == *reader && !is_for_all {
                let hint = "an agent has its own facts anyway; name another";
                return Err(Error::usage(format!("{reader} is this project's own agent"), hint));
            }
            agents.push(name);
        }
        // Another checkout of the repository has the team's agent already.
        let home = agents.last().and_then(|name| root.settings_of(name).ok()?.path);
        let is_other = |home: &PathBuf| {
            home.is_dir()
                && team.as_ref().is_some_and(|own| own.canonicalize().ok().as_ref() != Some(home))
        };
        let note = home.filter(is_other).map(|home| {
            format!("the team's memory stays in {}, where it was first connected", home.display())
        });
        team.take_if(|_| note.is_some());
        Ok(Self { agents, team, note })
    }

    /// Creates the agents that are missing, and has `reader` read them. With `is_for_all`, every agent does.
    pub fn apply(&self, root: &Root, reader: &AgentName, is_for_all: bool) -> Result<()> {
        if let Some((folder, name)) = self.team.as_ref().zip(self.agents.last()) {
            platform::create_ambient_folder(folder)
                .map_err(|cause| Error::io("create", folder.display(), &cause))?;
            adopt::adopt(root, name, &Adoption { fit_caps: true, ..Adoption::new(folder) })?;
        }
        for name in &self.agents {
            let agent = Agent::open(root, name)?.with_actor("connect");
            if agent.folder()?.is_none() {
                commands::init(&agent)?;
            }
        }
        let mut root = root.reopen()?;
        let mut readers = vec![reader.clone()];
        if is_for_all && let Some(list) = self.added_to(&root.settings().reads) {
            root.set("reads", &list)?;
            // An agent's own list takes the place of the store's, and an empty one opts out.
            readers = root.agents_of(reader.tenant())?;
            readers.retain(|name| root.settings_of(name).is_ok_and(|own| !own.reads.is_empty()));
        }
        for name in &readers {
            let list = self.added_to(&root.settings_of(name)?.reads);
            list.iter().try_for_each(|list| root.set_for(name, &[("reads", list)]))?;
        }
        Ok(())
    }

    /// Returns a setting `reads` with these agents in it, unless it has them all.
    pub fn added_to(&self, reads: &[String]) -> Option<String> {
        let mut all: Vec<&str> = reads.iter().map(String::as_str).collect();
        for name in self.agents.iter().map(AgentName::agent) {
            all.extend((!all.contains(&name)).then_some(name));
        }
        (all.len() > reads.len()).then(|| serde_json::json!(all).to_string())
    }
}

/// Returns the agent that has the folder already, or else a name for one.
fn team_agent(root: &Root, reader: &AgentName, folder: &Path) -> Result<String> {
    let folder = folder.canonicalize().unwrap_or_else(|_| folder.to_owned());
    let owner = root.agents_elsewhere()?.into_iter().find(|(_, path)| *path == folder);
    Ok(owner.map_or_else(|| format!("{reader}-team"), |(name, _)| name.to_string()))
}
