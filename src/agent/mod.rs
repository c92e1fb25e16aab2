//! One agent's directory, with the settings and the guard that apply to it.

pub mod input;
pub mod model_state;
pub mod topic_name;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use self::input::refuse_secrets;
pub(crate) use self::model_state::ModelState;
pub(crate) use self::topic_name::TopicName;
use crate::config::Settings;
use crate::error::{Error, ErrorKind, Result, Warning};
use crate::guard::Guard;
use crate::store::root::guard_for;
use crate::store::{AgentName, Folder, Lock, Root, View, alias, finish_pending, layout};
use crate::text::Clock;

/// One agent's directory, which need not exist yet. It holds no facts and no open file.
#[derive(Debug, Clone)]
pub(crate) struct Agent {
    pub(crate) root: Root,
    home: Home,
    pub(crate) settings: Settings,
    pub(crate) guard: Guard,
    /// The interface that changes come through.
    pub(crate) actor: String,
    /// Who is using that interface, if it is known: a token, or an MCP client.
    pub(crate) caller: Option<String>,
    /// Whether a model chooses the changes, so that the setting `review` applies to them.
    pub(crate) is_model: bool,
    /// Whether every change to facts is to wait for review.
    pub(crate) only_proposes: bool,
    /// Whether the owner has ordered that changes may destroy suspect values.
    pub(crate) destroys_secrets: bool,
    /// Whether a person is waiting, so that a backlog of texts to embed is left for later.
    pub(crate) is_hurried: bool,
    /// Whether the directory has been found, so that its absence is a fault and not a new agent.
    has_existed: Arc<AtomicBool>,
}

#[derive(Debug, Clone)]
enum Home {
    Agent(AgentName),
    /// Any folder, which is only looked at.
    Foreign(PathBuf),
}

impl Agent {
    pub fn open(root: &Root, agent_name: &AgentName) -> Result<Self> {
        let guard = guard_for(root.settings(), &root.settings_path())?;
        for (part, name) in
            [("tenant's name", agent_name.tenant()), ("agent's name", agent_name.agent())]
        {
            // An alias is a hash, which an owner's `deny` pattern may match by chance.
            if !alias::is_alias(name) {
                let hint = "`mem agents name` gives the agent for such an id";
                let refused = refuse_secrets(part, name, &guard.scan(name));
                refused.map_err(|error| Error::new(error.kind(), error.to_string(), hint))?;
            }
        }
        let settings = root.settings_of(agent_name)?;
        let guard = guard_for(&settings, &root.settings_path_of(agent_name))?;
        Ok(Self::new(root, Home::Agent(agent_name.clone()), settings, guard))
    }

    pub fn open_dir(root: &Root, dir: impl Into<PathBuf>) -> Result<Self> {
        let settings = root.settings().clone();
        let guard = guard_for(&settings, &root.settings_path())?;
        Ok(Self::new(root, Home::Foreign(dir.into()), settings, guard))
    }

    fn new(root: &Root, home: Home, settings: Settings, guard: Guard) -> Self {
        Self {
            root: root.clone(),
            home,
            settings,
            guard,
            actor: "library".to_owned(),
            caller: None,
            is_model: false,
            only_proposes: false,
            destroys_secrets: false,
            is_hurried: false,
            has_existed: Arc::default(),
        }
    }

    /// Returns a look at any folder under this agent's settings.
    pub(crate) fn looking_at(self, dir: &Path) -> Self {
        Self { home: Home::Foreign(dir.to_owned()), ..self }
    }

    pub fn with_actor(mut self, actor: &str) -> Self {
        self.actor = self.guard.redact(actor).into_owned();
        self
    }

    /// Names who is using the interface. The name must have passed the guard.
    #[cfg(feature = "mcp")]
    pub fn with_caller(self, caller: String) -> Self {
        Self { caller: Some(caller), ..self }
    }

    pub fn for_model(self) -> Self {
        Self { is_model: true, ..self }
    }

    pub fn proposing(self) -> Self {
        Self { only_proposes: true, ..self }
    }

    /// Returns this handle as it would be at another time.
    pub fn at(&self, clock: Clock) -> Self {
        Self { root: self.root.with_clock(clock), ..self.clone() }
    }

    /// Opens each agent that the setting `reads` names, other than this one.
    pub fn shared(&self) -> Vec<(&str, Result<Self>)> {
        let Some(own) = self.name() else { return Vec::new() };
        let open = |name: &str| {
            let mut shared = Self::open(&self.root, &format!("{}/{name}", own.tenant()).parse()?)?;
            // What this agent's own patterns deny is kept from it, wherever that is stored.
            let rules = &mut shared.settings.guard;
            let known = rules.deny.clone();
            rules
                .deny
                .extend(self.settings.guard.deny.iter().filter(|it| !known.contains(it)).cloned());
            if rules.deny != known {
                shared.guard = Guard::new(rules)?;
            }
            Ok(Self { is_hurried: self.is_hurried, ..shared })
        };
        let reads = &self.settings.reads;
        let names = reads
            .iter()
            .enumerate()
            .filter(|(at, name)| *name != own.agent() && !reads[..*at].contains(name));
        names.map(|(_, name)| (name.as_str(), open(name))).collect()
    }

    pub fn hurried(self) -> Self {
        Self { is_hurried: true, ..self }
    }

    pub fn destroying_secrets(self) -> Self {
        Self { destroys_secrets: true, ..self }
    }

    /// Returns the agent's name, or `None` for a folder opened with [`Self::open_dir`].
    pub fn name(&self) -> Option<&AgentName> {
        match &self.home {
            Home::Agent(name) => Some(name),
            Home::Foreign(_) => None,
        }
    }

    pub fn path(&self) -> PathBuf {
        match &self.home {
            Home::Agent(name) => self.root.path_of(name, &self.settings),
            Home::Foreign(path) => path.clone(),
        }
    }

    pub fn real_path(&self) -> PathBuf {
        self.path().canonicalize().unwrap_or_else(|_| self.path())
    }

    pub fn clock(&self) -> Clock {
        self.root.clock()
    }

    pub fn redact(&self, text: &str) -> String {
        self.guard.redact(text).into_owned()
    }

    /// Returns this handle with the settings as they are now, for an interface that stays open for
    /// long.
    pub(crate) fn reopen(&self) -> Result<Self> {
        let root = self.root.reopen()?;
        let agent = match &self.home {
            Home::Agent(name) => Self::open(&root, name)?,
            Home::Foreign(path) => Self::open_dir(&root, path)?,
        };
        let has_existed =
            if agent.path() == self.path() { self.has_existed.clone() } else { Arc::default() };
        let Self { root, settings, guard, .. } = agent;
        Ok(Self { root, settings, guard, has_existed, ..self.clone() })
    }

    /// Opens the directory, if it exists.
    pub(crate) fn folder(&self) -> Result<Option<Folder>> {
        match &self.home {
            Home::Agent(name) => {
                let folder = self.root.open_agent(name, &self.settings)?;
                if self.has_existed.fetch_or(folder.is_some(), Ordering::Relaxed)
                    && folder.is_none()
                {
                    return Err(Error::new(
                        ErrorKind::Io,
                        format!("the memory of {name} is gone from {}", self.path().display()),
                        "mount or restore that folder; to begin with an empty one, start this program again",
                    ));
                }
                Ok(folder)
            }
            Home::Foreign(path) => match Folder::open(path) {
                Ok(folder) => Ok(Some(folder)),
                Err(cause) => Err(Error::io("open", path.display(), &cause)),
            },
        }
    }

    /// Opens the directory for a change, creating it if need be.
    pub(crate) fn create_folder(&self) -> Result<Folder> {
        let agent_name = self.writable_name()?;
        self.folder()?.map_or_else(|| self.root.create_agent(agent_name, &self.settings), Ok)
    }

    pub(crate) fn writable_name(&self) -> Result<&AgentName> {
        self.name().ok_or_else(|| {
            Error::usage("a folder opened with --dir is read-only", "name an agent with -a instead")
        })
    }

    /// Returns what was found wrong with mem's own files in a folder, redacted.
    pub(crate) fn warnings_of(&self, folder: &Folder) -> impl Iterator<Item = Warning> {
        folder
            .warnings()
            .into_iter()
            .map(|warning| Warning::new(warning.kind, self.redact(&warning.message)))
    }

    /// Redacts an error, since it may quote a name or path that a person typed.
    pub(crate) fn without_secrets(&self, error: Error) -> Error {
        error.map_text(|text| self.redact(text))
    }

    /// Does work that only appends, and so needs the lock and no transaction.
    pub(crate) fn with_write_lock<T>(&self, work: impl FnOnce(&Folder) -> Result<T>) -> Result<T> {
        let locked = || {
            let folder = self.create_folder()?;
            let _lock = self.lock(&folder)?;
            finish_pending(&folder)?;
            work(&folder)
        };
        locked().map_err(|error| self.without_secrets(error))
    }

    /// Does work that appends one line, without waiting for readers.
    pub(crate) fn with_append_lock<T>(&self, work: impl FnOnce(&Folder) -> Result<T>) -> Result<T> {
        let locked = || {
            let folder = self.create_folder()?;
            if let Some(_locks) = Lock::to_append_beside_readers(&folder)?
                && !View::of(&folder)?.has_pending_commit()
            {
                return work(&folder);
            }
            self.with_write_lock(work)
        };
        locked().map_err(|error| self.without_secrets(error))
    }

    pub(crate) fn lock(&self, folder: &Folder) -> Result<Lock> {
        let lock = Lock::to_write(folder)?;
        if let Some(path) = &self.settings.path {
            self.root.note_path(self.writable_name()?, path);
            // An earlier version may have logged turns here.
            let hidden = folder.hide_from_git(layout::CONVERSATIONS);
            hidden.map_err(|cause| folder.error("write in", layout::CONVERSATIONS, &cause))?;
        }
        Ok(lock)
    }
}
