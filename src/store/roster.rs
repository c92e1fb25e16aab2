//! Listing one tenant's agents, and removing agents and tenants.

use std::path::{Path, PathBuf};

use super::agent::AgentName;
use super::folder::Folder;
use super::lock::Lock;
use super::platform::absent_is_none;
use super::root::{Root, read_settings};
use super::tokens::TokenScope;
use super::{git_data, placement};
use crate::config::Settings;
use crate::error::{Error, ErrorKind, Outcome, Result, Warning, WarningKind};
use crate::text::visible::some_of;

/// What [`Root::remove`] deletes.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Removal {
    /// One agent.
    Agent(AgentName),
    /// A tenant's folder, with all its agents.
    Tenant(String),
}

impl Root {
    /// Returns one tenant's agents, sorted by name, with a warning if it has none.
    pub fn agents_in(&self, tenant: &str) -> Result<Outcome<Vec<AgentName>>> {
        let any = AgentName::any_of(tenant)?;
        let agents = self.agents_of(tenant)?;
        if !agents.is_empty() {
            return Ok(Outcome::new(agents, Vec::new()));
        }
        self.refuse_twins(&any)?;
        let message = "that tenant has no agents; `mem agents` lists those there are";
        Ok(Outcome::new(agents, vec![Warning::new(WarningKind::NoAgent, message)]))
    }

    /// Returns the agents that [`Self::remove`] would delete, and warnings of what it would leave.
    pub fn rehearse_removal(&self, removal: &Removal) -> Result<Outcome<Vec<AgentName>>> {
        let is_there = |place: &str| self.path().join(place).symlink_metadata().is_ok();
        let (agents, exists) = match removal {
            Removal::Tenant(tenant) => {
                let places = [tenant.clone(), format!("{}/{tenant}", git_data::FOLDER)];
                (self.agents_in(tenant)?.value, places.iter().any(|place| is_there(place)))
            }
            Removal::Agent(name) => {
                self.refuse_twins(name)?;
                (vec![name.clone()], places_of(name).iter().any(|place| is_there(place)))
            }
        };
        if !exists {
            let (what, hint) = match removal {
                Removal::Agent(name) if is_there(name.agent()) && name.tenant() == "local" => (
                    format!("agent {name}"),
                    format!("for the tenant, give --tenant {}", name.agent()),
                ),
                Removal::Agent(name) => {
                    (format!("agent {name}"), "`mem agents` lists them".to_owned())
                }
                Removal::Tenant(name) => {
                    (format!("tenant {name}"), "`mem agents` lists them".to_owned())
                }
            };
            return Err(Error::new(ErrorKind::NotFound, format!("there is no {what}"), hint));
        }
        self.refuse_taking_others(removal, &agents)?;
        let (mut warnings, mut synced) = (Vec::new(), Vec::new());
        for name in &agents {
            let doomed = self.path().join(match removal {
                Removal::Agent(_) => name.to_string(),
                Removal::Tenant(tenant) => tenant.clone(),
            });
            let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
            let path = self.settings_of(name).ok().and_then(|settings| settings.path);
            if let Some(path) = path.filter(|path| !real(path).starts_with(real(&doomed))) {
                let message =
                    format!("the files of {name} stay where they are: {}", path.display());
                warnings.push(Warning::new(WarningKind::Unreached, message));
            }
            synced.extend(self.git_data(name).path().exists().then(|| name.to_string()));
        }
        if !synced.is_empty() {
            let message = format!(
                "remotes and other machines keep their copies of {}; delete those yourself",
                some_of(&synced, 5)
            );
            warnings.push(Warning::new(WarningKind::Remote, message));
        }
        Ok(Outcome::new(agents, warnings))
    }

    /// Fails if an agent that is to stay has its files, by its `path` or a link, among those that go.
    fn refuse_taking_others(&self, removal: &Removal, doomed: &[AgentName]) -> Result<()> {
        // A link is deleted and not followed, so the last name stays as it is.
        let place = |parent: &Path, name: &str| Some(parent.canonicalize().ok()?.join(name));
        let directory = |name: &AgentName| place(&self.path().join(name.tenant()), name.agent());
        let mut places: Vec<PathBuf> = doomed.iter().filter_map(directory).collect();
        if let Removal::Tenant(tenant) = removal {
            places.extend(place(self.path(), tenant));
        }
        let lies_there = |name: &AgentName| {
            let file = read_settings(self.settings_path_of(name)).ok().flatten();
            let path = file.as_ref().and_then(Settings::path_in);
            let path = path.unwrap_or_else(|| self.path().join(name.to_string())).canonicalize();
            path.is_ok_and(|path| places.iter().any(|place| path.starts_with(place)))
        };
        // Another Unix user's tenant cannot be listed, and its agents cannot reach into this one.
        let tenants = self.tenants()?;
        let agents = tenants.iter().filter_map(|tenant| self.agents_of(tenant).ok()).flatten();
        let others = agents.filter(|name| doomed.binary_search(name).is_err() && lies_there(name));
        let others: Vec<String> = others.map(|name| self.redact(&name.to_string())).collect();
        if others.is_empty() {
            return Ok(());
        }
        Err(Error::new(
            ErrorKind::Settings,
            format!("nothing was removed: the files of {} would go too", some_of(&others, 5)),
            "move them out and change the `path` or link that leads there, or remove that agent first",
        ))
    }

    /// Deletes agents with their settings, tokens and git data, for good, and returns them. A directory that
    /// the settings place elsewhere is left. If it is interrupted, running it again completes it.
    pub fn remove(&self, removal: &Removal) -> Result<Outcome<Vec<AgentName>>> {
        let outcome = self.rehearse_removal(removal)?;
        let root = Folder::open(self.path())
            .map_err(|cause| Error::io("open", self.path().display(), &cause))?;
        let remove =
            |place: &str| root.remove(place).map_err(|cause| root.error("remove", place, &cause));
        // A token that outlived its agent could create it again.
        self.revoke_tokens(|token| match removal {
            Removal::Agent(name) => token.scope == TokenScope::Agent(name.to_string()),
            Removal::Tenant(tenant) => token.tenant() == tenant,
        })?;
        for name in &outcome.value {
            let [directory, doomed, git_data, settings, note] = places_of(name);
            let _sync = root.stat(&git_data).map(|_| self.git_data(name).lock()).transpose()?;
            // Whoever waits for the lock finds the directory gone. A damaged agent may have no lock.
            let _lock = root.subfolder(&directory).ok().and_then(|it| Lock::to_write(&it).ok());
            remove(&doomed)?;
            // The agent goes in one step, and is never seen with a part of its files.
            let renamed = absent_is_none(root.rename(&directory, &doomed, false));
            renamed.map_err(|cause| root.error("remove", &directory, &cause))?;
            [doomed, git_data, note, settings].iter().try_for_each(|place| remove(place))?;
        }
        match removal {
            Removal::Tenant(tenant) => {
                remove(&format!("{}/{tenant}", git_data::FOLDER))?;
                remove(tenant)?;
            }
            // An empty tenant would still keep `local/main` from being the default agent.
            Removal::Agent(name) => {
                [name.to_string(), format!("{}/{name}", git_data::FOLDER)]
                    .iter()
                    .for_each(|place| root.prune_above(place));
            }
        }
        Ok(outcome)
    }
}

/// Returns an agent's directory, its name while it is deleted, its git data, its settings and
/// the note of its path.
fn places_of(name: &AgentName) -> [String; 5] {
    [
        name.to_string(),
        format!("{}/.removing-{}", name.tenant(), name.agent()),
        format!("{}/{name}", git_data::FOLDER),
        format!("{name}.yaml"),
        placement::note_of(name),
    ]
}
