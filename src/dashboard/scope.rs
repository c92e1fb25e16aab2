//! Which agents a dashboard reaches. Every handle that it opens is opened here.

use std::path::PathBuf;

use crate::agent::Agent;
use crate::error::{Error, ErrorKind, Result};
use crate::store::{AgentName, Root};

/// The name in the history of whoever changes memory through the page.
const ACTOR: &str = "dashboard";
/// What stands for a folder in addresses.
const FOLDER: &str = "local/folder";

/// What a [`Dashboard`](super::Dashboard) shows. Nothing else can be reached through it.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Scope {
    /// Every agent of the store.
    Store,
    /// The agents of one tenant.
    Tenant(String),
    /// One agent, which need not exist yet.
    Agent(AgentName),
    /// Any folder, as one agent's memory that is only looked at.
    Folder(PathBuf),
}

#[derive(Default)]
pub(super) struct Listing {
    pub agents: Vec<AgentName>,
    /// The tenants whose agents cannot be told, each with the reason.
    pub unlisted: Vec<(String, Error)>,
}

impl Scope {
    /// Fails if there is nothing that a dashboard could ever show.
    pub(super) fn check(&self, root: &Root) -> Result<()> {
        match self {
            Self::Store => Ok(()),
            Self::Tenant(tenant) => match format!("{tenant}/main").parse::<AgentName>() {
                Ok(name) if name.tenant() == tenant => Ok(()),
                _ => Err(Error::new(
                    ErrorKind::Name,
                    format!("`{}` cannot name a tenant", root.redact(tenant)),
                    "give the part before the slash, such as acme",
                )),
            },
            Self::Agent(name) => Agent::open(root, name)?.folder().map(drop),
            Self::Folder(path) => Agent::open_dir(root, path)?.folder().map(drop),
        }
    }

    /// Lists the agents in reach. One tenant that cannot be listed does not hide the others.
    pub(super) fn list(&self, root: &Root) -> Result<Listing> {
        let mut listing = Listing::default();
        match self {
            Self::Store => {
                for tenant in root.tenants()? {
                    match root.agents_of(&tenant) {
                        Ok(agents) => listing.agents.extend(agents),
                        Err(error) => listing.unlisted.push((tenant, error)),
                    }
                }
            }
            Self::Tenant(tenant) => listing.agents = root.agents_of(tenant)?,
            Self::Agent(name) => listing.agents.push(name.clone()),
            Self::Folder(_) => listing.agents.push(FOLDER.parse()?),
        }
        listing.agents.sort();
        Ok(listing)
    }

    /// Returns the agent to begin with while there is none.
    pub(super) fn first_agent(&self, root: &Root) -> Option<AgentName> {
        match self {
            Self::Tenant(tenant) => format!("{tenant}/main").parse().ok(),
            Self::Agent(name) => Some(name.clone()),
            _ => root.default_agent(None).ok(),
        }
    }

    /// Returns an agent's memory, or `None` if it is out of reach, whether it exists or not.
    pub(super) fn open(&self, root: &Root, name: &AgentName) -> Option<Result<Agent>> {
        let agent = match self {
            Self::Tenant(tenant) if name.tenant() != tenant => return None,
            Self::Agent(own) if name != own => return None,
            Self::Folder(_) if name.to_string() != FOLDER => return None,
            Self::Folder(path) => Agent::open_dir(root, path),
            _ => Agent::open(root, name),
        };
        Some(agent.map(|agent| agent.with_actor(ACTOR)))
    }
}
