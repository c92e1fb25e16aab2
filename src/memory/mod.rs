//! One agent's memory.
//!
//! A reader takes a `Snapshot`: a `Shelf` of `Digest`s, one for each file, which hold the facts
//! already redacted and ready to search. A writer gets a `Transaction` from the `gate`, opens files
//! in it as `Page`s and edits those; the gate then guards, caps, indexes, records and commits. Each
//! command is a file that adds its methods to [`Memory`].

mod archive;
mod audit;
mod caps;
mod check;
mod choice;
mod copies;
#[cfg(feature = "dashboard")]
mod correct;
mod curate;
mod dating;
mod digest;
mod edit;
mod fact;
mod files;
mod gate;
mod hand_edits;
mod head;
mod history;
mod index;
mod input;
mod intake;
pub(crate) mod layout;
mod ledger;
mod left_out;
mod limits;
mod listing;
mod meaning;
mod memo;
mod overview;
mod page;
mod policy;
mod purge;
mod purge_order;
mod rebase;
mod recall;
mod records;
mod reference;
mod refill;
pub(crate) mod removals;
mod restore;
mod revise;
mod screen;
mod scrub;
mod shelf;
mod shelf_cache;
mod show;
#[cfg(feature = "watch")]
mod sighting;
mod snapshot;
mod sources;
mod status;
#[cfg(feature = "dashboard")]
mod survey;
mod topic_name;
mod topics;
mod transaction;
mod turn_edits;
mod unchanged;
mod undo;
mod upkeep;
#[cfg_attr(not(feature = "semantic"), path = "no_vectors.rs")]
mod vectors;
mod write;

use crate::error::WarningKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

pub use self::archive::Archived;
pub(crate) use self::archive::Reason;
pub(crate) use self::caps::soft_warning;
pub use self::check::{Checked, Problem};
pub(crate) use self::choice::by_need;
#[cfg(feature = "dashboard")]
pub(crate) use self::correct::Seen;
pub use self::curate::{Forgotten, Moved, Pinned};
pub use self::edit::{Buffer, Saved};
pub use self::fact::Fact;
pub(crate) use self::gate::Changed;
pub use self::history::{Change, Operation, Operations};
pub(crate) use self::input::{far_off, refuse_excess, refuse_secrets};
pub(crate) use self::intake::{Arrival, Bundle, Fate, Intake, PURGED, REMOVED, Shelved, file_name};
pub(crate) use self::ledger::{DISMISSED, Ledger, PROPOSALS};
pub(crate) use self::left_out::{LeftOut, is_workspace};
pub(crate) use self::listing::{Listing, outline};
pub(crate) use self::memo::{Scope, Seal, SoftCap};
pub(crate) use self::policy::{CapRule, OperationKind};
pub(crate) use self::purge::Consent;
pub use self::purge::Purged;
pub(crate) use self::recall::{Found, explanation};
pub use self::recall::{Hit, Query, Recalled};
pub(crate) use self::records::{Record, Records};
pub use self::restore::Restored;
pub(crate) use self::revise::Successor;
pub(crate) use self::screen::Screen;
pub(crate) use self::shelf::Shelf;
pub use self::show::Shown;
#[cfg(feature = "watch")]
pub(crate) use self::sighting::{Bookmark, Sighting};
pub(crate) use self::snapshot::Snapshot;
pub use self::sources::{Passage, Passages};
pub use self::status::{Status, Tokens, TopicStatus};
#[cfg(feature = "dashboard")]
pub(crate) use self::survey::{ArchiveFile, Size, Summary};
pub use self::topics::{Topic, TopicChanged};
pub(crate) use self::transaction::Transaction;
pub use self::undo::Undone;
pub use self::upkeep::TakenIn;
pub(crate) use self::vectors::Vectors;
pub use self::write::{Action, Draft, Written, WrittenBatch};
use crate::config::Settings;
use crate::error::{Error, ErrorKind, Outcome, Result, Warning};
use crate::guard::Guard;
use crate::store::{AgentName, Folder, Lock, Root, View};
use crate::text::dates::Clock;

/// A handle on one agent's memory, and on nothing else.
///
/// It holds no facts: every call reads the files as they are then, so it can be kept for long and
/// shared between threads. Settings are read once, when it is opened.
#[derive(Debug, Clone)]
pub struct Memory {
    root: Root,
    home: Home,
    pub(crate) settings: Settings,
    pub(crate) guard: Guard,
    actor: String,
    /// Whether the owner has ordered that changes may destroy suspect values.
    destroys_secrets: bool,
    /// Whether the directory has been found, so that its absence is a fault and not a new agent.
    has_existed: Arc<AtomicBool>,
}

#[derive(Debug, Clone)]
enum Home {
    Agent(AgentName),
    /// Any folder, which is only looked at.
    Foreign(PathBuf),
}

impl Memory {
    /// Opens an agent's memory. The agent need not exist: the first change creates it.
    pub fn open(root: &Root, agent: &AgentName) -> Result<Self> {
        let guard = guard_for(root.settings(), &root.settings_path())?;
        for (part, name) in [("tenant's name", agent.tenant()), ("agent's name", agent.agent())] {
            input::refuse_secrets(part, name, &guard.scan(name))?;
        }
        let settings = root.settings_of(agent)?;
        let guard = guard_for(&settings, &root.settings_path_of(agent))?;
        Ok(Self::new(root, Home::Agent(agent.clone()), settings, guard))
    }

    /// Looks at any folder as one agent's memory, under the root's settings. Nothing in the folder
    /// is ever changed or created.
    pub fn open_dir(root: &Root, dir: impl Into<PathBuf>) -> Result<Self> {
        let settings = root.settings().clone();
        let guard = guard_for(&settings, &root.settings_path())?;
        Ok(Self::new(root, Home::Foreign(dir.into()), settings, guard))
    }

    fn new(root: &Root, home: Home, settings: Settings, guard: Guard) -> Self {
        let (root, actor) = (root.clone(), "library".to_owned());
        Self {
            root,
            home,
            settings,
            guard,
            actor,
            destroys_secrets: false,
            has_existed: Arc::default(),
        }
    }

    /// Returns a look at any folder under this agent's settings.
    pub(crate) fn looking_at(self, dir: &Path) -> Self {
        Self { home: Home::Foreign(dir.to_owned()), ..self }
    }

    /// Sets the name under which this handle's changes appear in the history.
    #[must_use]
    pub fn with_actor(mut self, actor: &str) -> Self {
        self.actor = self.guard.redact(actor).into_owned();
        self
    }

    /// Lets this handle's changes destroy values that the guard suspects, for good. Otherwise such a
    /// change fails with [`ErrorKind::Unconfirmed`]. The guard can be wrong, so this is for a person
    /// who has read that error, and never for a model.
    #[must_use]
    pub fn destroying_secrets(self) -> Self {
        Self { destroys_secrets: true, ..self }
    }

    /// Returns the agent, or `None` for a folder opened with [`Self::open_dir`].
    pub fn agent(&self) -> Option<&AgentName> {
        match &self.home {
            Home::Agent(name) => Some(name),
            Home::Foreign(_) => None,
        }
    }

    /// Returns the directory that holds the files.
    pub fn path(&self) -> PathBuf {
        match &self.home {
            Home::Agent(name) => self.root.path_of(name, &self.settings),
            Home::Foreign(path) => path.clone(),
        }
    }

    /// Returns the clock that this memory goes by.
    pub fn clock(&self) -> Clock {
        self.root.clock()
    }

    /// Returns `text` with each suspect value replaced by `[redacted: kind]`.
    pub fn redact(&self, text: &str) -> String {
        self.guard.redact(text).into_owned()
    }

    /// Creates the root, its settings file, the agent's directory and its index, where missing.
    pub fn init(&self) -> Result<Outcome<()>> {
        let changed = self.change(OperationKind::Init, |transaction| {
            transaction.reason = "created the index".to_owned();
            Ok(())
        })?;
        Ok(changed.outcome)
    }

    /// Answers from the files as they stand between transactions.
    pub(crate) fn read<T>(&self, look: impl Fn(&Snapshot<'_>) -> Result<T>) -> Result<Outcome<T>> {
        let answer = |view: View<'_>| {
            let snapshot = Snapshot::new(self, view);
            if let (None, Some(agent)) = (snapshot.view.folder(), self.agent()) {
                let message = match &self.settings.path {
                    Some(path) => format!(
                        "{agent} has no memory at {}; if that moved, `mem adopt` it again",
                        path.display()
                    ),
                    None => format!("{agent} has no memory yet; `mem agents` lists those that do"),
                };
                snapshot.warn(Warning::new(WarningKind::NoAgent, message));
            }
            let value = look(&snapshot)?;
            Ok(Outcome::new(value, snapshot.close()))
        };
        let read = || {
            let Some(folder) = self.folder()? else {
                return answer(View::of_nothing());
            };
            loop {
                let lock = Lock::to_read(&folder)?;
                let outcome = answer(View::of(&folder)?);
                if lock.kept_writers_out(&folder) {
                    return outcome;
                }
            }
        };
        read().map_err(|error| self.without_secrets(error))
    }

    /// Returns this handle with the settings as they are now, for a door that stays open for long.
    #[cfg(feature = "mcp")]
    pub(crate) fn reopen(&self) -> Result<Self> {
        let root = self.root.reopen()?;
        let memory = match &self.home {
            Home::Agent(name) => Self::open(&root, name)?,
            Home::Foreign(path) => Self::open_dir(&root, path)?,
        };
        let has_existed =
            if memory.path() == self.path() { self.has_existed.clone() } else { Arc::default() };
        Ok(Self { actor: self.actor.clone(), has_existed, ..memory })
    }

    pub(crate) fn root(&self) -> &Root {
        &self.root
    }

    /// Returns the directory of the whole store.
    pub(crate) fn store_path(&self) -> &Path {
        self.root.path()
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
        let agent = self.writable_agent()?;
        self.folder()?.map_or_else(|| self.root.create_agent(agent, &self.settings), Ok)
    }

    pub(crate) fn writable_agent(&self) -> Result<&AgentName> {
        self.agent().ok_or_else(|| {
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
}

impl Root {
    /// Returns `text` with each suspect value redacted, as the store's own settings have it.
    pub fn redact(&self, text: &str) -> String {
        let guard = guard_for(self.settings(), &self.settings_path()).unwrap_or_default();
        guard.redact(text).into_owned()
    }
}

fn guard_for(settings: &Settings, file: &Path) -> Result<Guard> {
    Guard::new(&settings.guard).map_err(|error| error.at(file.display()))
}
