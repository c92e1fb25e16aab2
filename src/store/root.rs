//! The store's root: the owner's settings, the tenants and their agents.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::agent::{AgentName, LOCAL};
use super::folder::Folder;
use super::platform::{self, absent_is_none};
use crate::config::{Settings, SettingsFile, with_setting};
use crate::error::{Error, ErrorKind, Result};
use crate::guard::Guard;
use crate::text::{Clock, names};

const SETTINGS: &str = "mem.yaml";
const SETTINGS_TEMPLATE: &str = include_str!("../../memory-template/mem.yaml");
const PROJECTS: &str = "projects.yaml";
/// Where downloaded embedding models live. No tenant's name starts with a dot.
#[cfg(any(feature = "confine", feature = "semantic"))]
const MODELS: &str = ".models";

/// A directory that holds the settings and every agent's memory. It need not exist yet.
#[derive(Debug, Clone)]
pub struct Root {
    path: PathBuf,
    settings: Settings,
    clock: Clock,
    /// Whether it had its settings file, so that the absence of both is a fault and not a new store.
    has_existed: bool,
}

impl Root {
    /// Reads the settings of the root at `path`. Creates nothing.
    pub fn open(path: impl AsRef<Path>, clock: Clock) -> Result<Self> {
        let mut root = Self::unconfigured(path.as_ref(), clock)?;
        if let Some(file) = read_settings(root.settings_path())? {
            (root.settings, root.has_existed) = (Settings::of_store(&file)?, true);
        }
        Ok(root)
    }

    /// Reads the settings again, for a program that runs for long.
    pub(crate) fn reopen(&self) -> Result<Self> {
        self.refuse_if_gone()?;
        Self::open(&self.path, self.clock)
    }

    /// Fails if the store was moved or unmounted since it was opened.
    fn refuse_if_gone(&self) -> Result<()> {
        let is_gone =
            || !self.settings_path().exists() && self.tenants().is_ok_and(|all| all.is_empty());
        if !(self.has_existed && is_gone()) {
            return Ok(());
        }
        Err(Error::new(
            ErrorKind::Io,
            format!("the store is gone from {}", self.path.display()),
            "mount or restore that folder; to begin with an empty one, start this program again",
        ))
    }

    /// Returns the root with the default settings, whatever its own say.
    pub(crate) fn unconfigured(path: &Path, clock: Clock) -> Result<Self> {
        let path =
            std::path::absolute(path).map_err(|cause| Error::io("find", path.display(), &cause))?;
        Ok(Self { path, settings: Settings::default(), clock, has_existed: false })
    }

    /// Returns the path with its links resolved, as far as it exists.
    pub(crate) fn real_path(&self) -> PathBuf {
        let resolved = |above: &Path| {
            Some(above.canonicalize().ok()?.join(self.path.strip_prefix(above).ok()?))
        };
        self.path.ancestors().find_map(resolved).unwrap_or_else(|| self.path.clone())
    }

    /// Returns where the root is.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Returns the clock that every agent under this root goes by.
    pub fn clock(&self) -> Clock {
        self.clock
    }

    pub(crate) fn with_clock(&self, clock: Clock) -> Self {
        Self { clock, ..self.clone() }
    }

    /// Returns every agent, sorted by name.
    pub fn agents(&self) -> Result<Vec<AgentName>> {
        let tenants = self.tenants()?;
        let agents = tenants.iter().map(|tenant| self.agents_of(tenant));
        let mut agents = agents.collect::<Result<Vec<_>>>()?.concat();
        agents.sort();
        Ok(agents)
    }

    /// Returns one tenant's agents, sorted by name.
    pub(crate) fn agents_of(&self, tenant: &str) -> Result<Vec<AgentName>> {
        let mut agents = Vec::new();
        for (entry, is_folder) in self.entries(tenant)? {
            let Ok(name) = format!("{tenant}/{}", entry.trim_end_matches(".yaml")).parse() else {
                continue;
            };
            // Settings alone make an agent if they place it elsewhere, or are too broken to say.
            let is_elsewhere =
                || self.settings_of(&name).map_or(true, |settings| settings.path.is_some());
            if is_folder || (entry.ends_with(".yaml") && is_elsewhere()) {
                agents.push(name);
            }
        }
        agents.sort();
        agents.dedup();
        Ok(agents)
    }

    /// Returns the agent meant when none is named: that of the working directory's
    /// project, else `default_agent`, else `local/main` while there is no other tenant.
    pub fn default_agent(&self, working_directory: Option<&Path>) -> Result<AgentName> {
        if let Some(here) = working_directory
            && let Some(agent) = self.project_agent(here)?
        {
            return Ok(agent);
        }
        if let Some(name) = &self.settings.default_agent {
            return name.parse().map_err(|error: Error| error.at("default_agent in mem.yaml"));
        }
        if self.tenants()?.iter().any(|tenant| tenant != LOCAL) {
            return Err(Error::usage(
                "no agent is named, and this store has tenants other than `local`",
                "pass -a TENANT/NAME, set MEM_AGENT, or set default_agent in mem.yaml",
            ));
        }
        "main".parse()
    }

    pub(crate) fn settings(&self) -> &Settings {
        &self.settings
    }

    pub(crate) fn settings_path(&self) -> PathBuf {
        self.path.join(SETTINGS)
    }

    pub(crate) fn projects_path(&self) -> PathBuf {
        self.path.join(PROJECTS)
    }

    /// Sets a top-level setting in `mem.yaml`, and leaves every other line as it is.
    pub(crate) fn set(&mut self, key: &str, value: &str) -> Result<()> {
        self.settings = self.edit_settings(&self.settings_path(), |path, bytes| {
            let bytes = with_setting(path, bytes, key, value)?;
            Ok((Settings::of_store(&SettingsFile::parse(path.to_owned(), &bytes)?)?, bytes))
        })?;
        Ok(())
    }

    /// Sets top-level settings, given as YAML, in an agent's own file, which need not exist.
    pub(crate) fn set_for(&self, name: &AgentName, values: &[(&str, &str)]) -> Result<()> {
        self.create_tenant(name)?;
        self.edit_settings(&self.settings_path_of(name), |path, bytes| {
            let set = |bytes: Vec<u8>, (key, value): &(&str, &str)| {
                with_setting(path, &bytes, key, value)
            };
            let bytes = values.iter().try_fold(bytes.to_vec(), set)?;
            self.settings.overridden_by(&SettingsFile::parse(path.to_owned(), &bytes)?)?;
            Ok(((), bytes))
        })
    }

    /// Creates the folder of an agent's tenant, where it is missing.
    pub(super) fn create_tenant(&self, name: &AgentName) -> Result<()> {
        self.refuse_twins(name)?;
        let tenant = self.create().and_then(|root| root.create_folders(name.tenant()));
        tenant.map_err(|cause| Error::io("create", self.path.display(), &cause))
    }

    /// Replaces a settings file with what `edit` makes of its bytes.
    pub(crate) fn edit_settings<T>(
        &self,
        file: &Path,
        edit: impl FnOnce(&Path, &[u8]) -> Result<(T, Vec<u8>)>,
    ) -> Result<T> {
        let failed = |cause: io::Error| Error::io("write", file.display(), &cause);
        self.create().map_err(failed)?;
        // Two commands that each changed one line would otherwise lose one of them.
        let root = std::fs::File::open(&self.path).map_err(failed)?;
        root.lock().map_err(failed)?;
        // The file may be a link into the owner's dotfiles, which has to stay one.
        let path = file.canonicalize().unwrap_or_else(|_| file.to_owned());
        let old = absent_is_none(std::fs::read(&path)).map_err(failed)?.unwrap_or_default();
        let (value, new) = edit(&path, &old)?;
        if new != old {
            platform::replace_ambient_file(&path, &new).map_err(failed)?;
        }
        Ok(value)
    }

    #[cfg(any(feature = "confine", feature = "semantic"))]
    pub(crate) fn models_path(&self) -> PathBuf {
        self.path.join(MODELS)
    }

    pub(crate) fn settings_path_of(&self, name: &AgentName) -> PathBuf {
        self.path.join(format!("{name}.yaml"))
    }

    pub(crate) fn settings_of(&self, name: &AgentName) -> Result<Settings> {
        match read_settings(self.settings_path_of(name))? {
            Some(file) => self.settings.overridden_by(&file),
            None => Ok(self.settings.clone()),
        }
    }

    pub(crate) fn path_of(&self, name: &AgentName, settings: &Settings) -> PathBuf {
        settings.path.clone().unwrap_or_else(|| self.path.join(name.to_string()))
    }

    /// Opens an agent's directory, if it exists.
    pub(crate) fn open_agent(
        &self,
        name: &AgentName,
        settings: &Settings,
    ) -> Result<Option<Folder>> {
        let folder = match &settings.path {
            Some(path) => self.open_placed(name, path)?,
            None => self.open_inside(name)?,
        };
        if folder.is_none() || platform::MAY_IGNORE_CASE {
            self.refuse_twins(name)?;
        }
        Ok(folder)
    }

    fn open_inside(&self, name: &AgentName) -> Result<Option<Folder>> {
        let place = name.to_string();
        let root = absent_is_none(Folder::open(&self.path))
            .map_err(|cause| Error::io("open", self.path.join(&place).display(), &cause))?;
        let open = |root: Folder| {
            absent_is_none(root.subfolder(&place))
                .map_err(|cause| root.error("open", &place, &cause))
        };
        match root.map(open).transpose()?.flatten() {
            None => self.refuse_if_gone().map(|()| None),
            folder => Ok(folder),
        }
    }

    /// Creates what is missing of the root and of an agent's directory.
    pub(crate) fn create_agent(&self, name: &AgentName, settings: &Settings) -> Result<Folder> {
        let path = self.path_of(name, settings);
        let create = || {
            let root = self.create()?;
            if settings.path.is_some() {
                platform::create_ambient_folder(&path)?;
                return Folder::open(&path).map(Folder::hidden_from_git);
            }
            root.create_folders(name.tenant())?;
            let tenant = root.subfolder(name.tenant())?;
            tenant.create_folders(name.agent())?;
            tenant.subfolder(name.agent())
        };
        create().map_err(|cause| Error::io("create", path.display(), &cause))
    }

    /// Creates the root and its settings, where they are missing.
    pub(crate) fn create(&self) -> io::Result<Folder> {
        if !self.path.is_dir() {
            platform::create_ambient_folder(&self.path)?;
            self.path.parent().map_or(Ok(()), |above| Folder::open(above)?.sync_folder(""))?;
        }
        let root = Folder::open(&self.path)?;
        if root.stat(SETTINGS).is_none() {
            // The template is all comments, so whoever reads it half written gets the defaults too.
            match root.open_to_write(SETTINGS) {
                Ok((mut file, true)) => file.write_all(SETTINGS_TEMPLATE.as_bytes())?,
                // A tenant's own user may create agents in a root that is not theirs.
                Err(cause) if cause.kind() != io::ErrorKind::PermissionDenied => return Err(cause),
                _ => {}
            }
        }
        Ok(root)
    }

    /// Refuses a name that differs from an existing one only in spelling: on some file systems
    /// the two would share a directory, and on others one customer would have two memories.
    pub(super) fn refuse_twins(&self, name: &AgentName) -> Result<()> {
        for (folder, wanted, what) in
            [("", name.tenant(), "tenant"), (name.tenant(), name.agent(), "agent")]
        {
            // A tenant's user may be able to enter the root without listing it.
            let entries = self.entries(folder).unwrap_or_default();
            let existing = || {
                entries.iter().filter_map(|(entry, is_folder)| match is_folder {
                    true => Some(entry.as_str()),
                    false => entry.strip_suffix(".yaml").filter(|_| !folder.is_empty()),
                })
            };
            if !existing().any(|entry| entry == wanted)
                && let Some(twin) = existing().find(|entry| names::same(entry, wanted))
            {
                let message = format!(
                    "the {what} `{wanted}` differs only in spelling from the existing `{twin}`"
                );
                return Err(Error::new(
                    ErrorKind::Name,
                    message,
                    format!(
                        "write `{twin}`, or choose another name; `mem agents name` gives one for any id"
                    ),
                ));
            }
        }
        Ok(())
    }

    /// Returns the names of the folders that hold agents, sorted.
    pub fn tenants(&self) -> Result<Vec<String>> {
        let is_tenant = |(name, is_folder): &(String, bool)| *is_folder && name != "lost+found";
        let tenants = self.entries("")?.into_iter().filter(is_tenant);
        let mut tenants: Vec<String> = tenants.map(|(name, _)| name).collect();
        tenants.sort();
        Ok(tenants)
    }

    fn entries(&self, folder: &str) -> Result<Vec<(String, bool)>> {
        let names = absent_is_none(Folder::open(&self.path).and_then(|root| root.names(folder)));
        let names =
            names.map_err(|cause| Error::io("list", self.path.join(folder).display(), &cause))?;
        Ok(names.into_iter().flatten().filter(|(name, _)| !name.starts_with('.')).collect())
    }
}

pub(super) fn read_settings(path: PathBuf) -> Result<Option<SettingsFile>> {
    let bytes = absent_is_none(std::fs::read(&path))
        .map_err(|cause| Error::io("read", path.display(), &cause))?;
    bytes.map(|bytes| SettingsFile::parse(path, &bytes)).transpose()
}

impl Root {
    /// Returns `text` with each suspect value redacted, as the store's own settings have it.
    pub fn redact(&self, text: &str) -> String {
        let guard = guard_for(self.settings(), &self.settings_path()).unwrap_or_default();
        guard.redact(text).into_owned()
    }
}

pub(crate) fn guard_for(settings: &Settings, file: &Path) -> Result<Guard> {
    Guard::new(&settings.guard).map_err(|error| error.at(file.display()))
}
