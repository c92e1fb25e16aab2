//! Which agent a working directory belongs to.
//!
//! `projects.yaml` gives directories their agents. A directory that is under none of those may
//! still be one of those projects: a worktree, a clone, or the same folder under a new name.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::agent::AgentName;
use super::checkout::{Checkout, Identity};
use super::places::as_text;
use super::root::{Root, read_settings};
use crate::config::{SettingsFile, with_setting};
use crate::error::{Error, Result};

/// What each project was when it was connected, for when it is no longer at its path.
const IDENTITIES: &str = ".projects.json";

const CHOOSE: &str = "choose an agent with -a, or for good with `mem connect HOST -a NAME` here";

type Identities = BTreeMap<PathBuf, Identity>;

impl Root {
    /// Returns each directory of `projects.yaml`, by its real path, with its agent's name.
    pub(crate) fn projects(&self) -> Result<Vec<(PathBuf, String)>> {
        let entries =
            read_settings(self.projects_path())?.map(|file| file.path_map()).transpose()?;
        let real = |(path, name): (PathBuf, String)| (path.canonicalize().unwrap_or(path), name);
        Ok(entries.into_iter().flatten().map(real).collect())
    }

    /// Records the agent that is meant in a directory.
    pub(crate) fn set_project(&self, directory: &Path, agent: &AgentName) -> Result<()> {
        self.edit_settings(&self.projects_path(), |path, bytes| {
            let name = serde_json::Value::from(agent.to_string()).to_string();
            let bytes = with_setting(path, bytes, as_text(directory)?, &name)?;
            SettingsFile::parse(path.to_owned(), &bytes)?.path_map()?;
            Ok(((), bytes))
        })
    }

    /// Records what a project's directory is, so that it is known under another name.
    pub(crate) fn note_identity(&self, directory: &Path) -> Result<()> {
        self.edit_settings(&self.path().join(IDENTITIES), |_, bytes| {
            let mut known: Identities = serde_json::from_slice(bytes).unwrap_or_default();
            known.extend(Identity::of(directory).map(|identity| (directory.to_owned(), identity)));
            Ok(((), serde_json::to_vec(&known).unwrap_or_default()))
        })
    }

    /// Returns the agent of the project that a directory is in, if it is in one.
    pub(crate) fn project_agent(&self, here: &Path) -> Result<Option<AgentName>> {
        let projects = self.projects()?;
        let around = projects.iter().filter(|(path, _)| here.starts_with(path));
        let Some((path, name)) = around.max_by_key(|(path, _)| path.components().count()) else {
            return self.agent_of_same_project(here, true);
        };
        // An entry for a folder of many repositories says less than one for this very repository.
        let top = Checkout::around(here).top;
        if !path.starts_with(&top)
            && top.join(".git").exists()
            && let Some(agent) = self.agent_of_same_project(here, false)?
        {
            return Ok(Some(agent));
        }
        let agent = parsed(name)?;
        self.refuse_if_replaced(path, &agent).map(|()| Some(agent))
    }

    /// Tells whether a project's path leads to another folder than when it was connected. That alone
    /// proves nothing, since a restored backup does too.
    pub(crate) fn has_changed_folder(&self, project: &Path) -> bool {
        let recorded = self.identities().remove(project);
        recorded.is_some_and(|old| Checkout::around(project).number() != Some(old.folder))
    }

    /// Fails if a clone of another repository has taken a project's place.
    pub(crate) fn refuse_if_replaced(&self, project: &Path, agent: &AgentName) -> Result<()> {
        let is_replaced = self.has_changed_folder(project) && {
            let both = [self.identities().remove(project), Identity::of(project)];
            let [old, new] = both.map(|identity| identity?.origin);
            old.is_some() && new.is_some() && old != new
        };
        let message = || {
            format!("{} held another repository when it got the agent {agent}", project.display())
        };
        if is_replaced { Err(Error::usage(self.redact(&message()), CHOOSE)) } else { Ok(()) }
    }

    fn identities(&self) -> Identities {
        let bytes = std::fs::read(self.path().join(IDENTITIES)).unwrap_or_default();
        serde_json::from_slice(&bytes).unwrap_or_default()
    }

    /// Returns the agent that the project at `here` has at other paths.
    pub(crate) fn agent_of_same_project(
        &self,
        here: &Path,
        with_clones: bool,
    ) -> Result<Option<AgentName>> {
        let projects = self.projects()?;
        let Some(own) = Identity::of(here).filter(|_| !projects.is_empty()) else {
            return Ok(None);
        };
        let recorded = self.identities();
        let folders: Vec<u64> = match own.address.is_none() {
            true => here.ancestors().filter_map(|path| Checkout::around(path).number()).collect(),
            false => vec![own.folder],
        };
        // The same folder counts before a clone, and then the deepest directory.
        let closeness = |other: Identity| {
            let is_same = folders.contains(&other.folder);
            let is_clone =
                with_clones && other.addresses().any(|it| own.addresses().any(|own| own == it));
            ((is_same || is_clone) && own.inside.starts_with(&other.inside))
                .then(|| (is_same, other.inside.components().count()))
        };
        let mut matches = Vec::new();
        for (path, name) in &projects {
            // A project that is still in its place may have been given another origin since.
            let now = Identity::of(path);
            let has_moved =
                |old: &&Identity| now.as_ref().is_none_or(|now| now.folder != old.folder);
            let identities = recorded.get(path).filter(has_moved).cloned().into_iter().chain(now);
            if let Some(closeness) = identities.filter_map(closeness).max() {
                matches.push((closeness, path, parsed(name)?));
            }
        }
        let best = matches.iter().map(|(closeness, ..)| *closeness).max();
        matches.retain(|(closeness, ..)| Some(*closeness) == best);
        // A folder that was renamed and connected again has two entries, and the new one holds.
        if matches.iter().any(|(_, path, _)| path.exists()) {
            matches.retain(|(_, path, _)| path.exists());
        }
        let Some((_, path, agent)) = matches.first() else { return Ok(None) };
        match matches.iter().find(|(.., other)| other != agent) {
            None => Ok(Some(agent.clone())),
            Some((_, other_path, other)) => Err(Error::usage(
                self.redact(&format!(
                    "this repository has the agent {agent} in {} and {other} in {}",
                    path.display(),
                    other_path.display()
                )),
                CHOOSE,
            )),
        }
    }
}

fn parsed(name: &str) -> Result<AgentName> {
    name.parse().map_err(|error: Error| error.at("projects.yaml"))
}
