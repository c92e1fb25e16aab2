//! Keeping one agent's memory the same on several machines, through any git remote.
//!
//! There is no work tree. A `round` fetches the remote's tip into the `repository`, and works out
//! from the saved `position` what the two sides last shared. `pull` applies the record of
//! `removals` to both sides, and takes in their `merge` as one transaction. `push` then commits the
//! files on top of that tip, so the remote's history is a line, and nothing that a remote has
//! dropped is ever sent to it as history. Files that both sides are known to have alike are
//! `unchanged`, and neither step reads them.
//!
//! The agent's lock is held only by `pull` and `push` while they read and write files, and never
//! across the network.

mod difference;
mod expiry;
mod fetched;
mod files;
mod git;
mod merge;
mod message;
mod position;
mod pull;
mod push;
mod remote;
mod removals;
mod repository;
mod round;
mod side;
mod unchanged;

use std::cell::OnceCell;
use std::time::Duration;

use serde::Serialize;

pub use self::difference::Difference;
use self::git::Git;
use self::remote::Remote;
use self::repository::Repository;
use crate::agent::Agent;
use crate::config::RemoteSetting;
use crate::error::{Error, ErrorKind, Outcome, Result};

/// How to sync.
#[derive(Clone)]
#[non_exhaustive]
pub struct SyncOptions {
    /// A git URL or path to use in place of the settings' remote. Once it has answered, it is
    /// remembered in the agent's settings, without any credentials.
    pub remote: Option<String>,
    /// Whether `remote` is given to many agents, so that it needs `{tenant}` and `{agent}` in it.
    /// An agent whose own settings have `remote` then keeps that.
    pub is_template: bool,
    /// Whether transcripts and states travel too, whatever the settings say.
    pub conversations: bool,
    /// What to do if the remote has lost most of its facts, or lost some in a rewritten history, or
    /// has a purge that would take memory which joins it for the first time.
    pub on_loss: OnLoss,
    /// Whether git and ssh may ask for a password on the terminal.
    pub may_prompt: bool,
    /// How long the remote has to answer, unless `may_prompt`. A transfer has twenty times as long.
    pub timeout: Duration,
}

impl Default for SyncOptions {
    fn default() -> Self {
        Self {
            remote: None,
            is_template: false,
            conversations: false,
            on_loss: OnLoss::Stop,
            may_prompt: false,
            timeout: Duration::from_secs(30),
        }
    }
}

/// What to do about facts that the remote has lost in a way that looks like an accident.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum OnLoss {
    /// Change nothing, and fail with [`ErrorKind::Unconfirmed`].
    Stop,
    /// Take the remote as it is, and remove them here too. For a single agent, this also agrees to
    /// a first merge with the memory of another tenant.
    Accept,
    /// Keep them, and send them again.
    Keep,
}

/// What a sync did.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct Synced {
    /// The remote, without credentials.
    pub remote: String,
    /// Its branch that holds the memory.
    pub branch: String,
    /// The remote's last commit, if it has any.
    pub commit: Option<String>,
    /// What changed here.
    pub received: Difference,
    /// What changed on the remote.
    pub sent: Difference,
    /// The keys that both sides had changed.
    pub conflicts: Vec<Clash>,
    /// Why nothing was sent, though something was received.
    #[serde(skip)]
    pub failure: Option<Error>,
}

/// One key that both sides changed.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Clash {
    /// The topic.
    pub topic: String,
    /// The key.
    pub key: String,
    /// Whose fact was the newer, and is live. The other is in the archive.
    pub kept: Origin,
}

/// One of the two sides of a sync.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Origin {
    /// This machine.
    Local,
    /// The remote.
    Remote,
}

pub(crate) fn has_remote(agent: &Agent) -> bool {
    agent.settings.remote.is_some()
}

pub(crate) fn has_remote_with(agent: &Agent, options: &SyncOptions) -> bool {
    has_remote(agent) || (options.remote.is_some() && !keeps_own_remote(agent, options))
}

fn keeps_own_remote(agent: &Agent, options: &SyncOptions) -> bool {
    options.is_template && agent.settings.has_own_remote
}

pub(crate) fn sync(agent: &Agent, options: &SyncOptions) -> Result<Outcome<Synced>> {
    let sync = || {
        let remote = remote(agent, options)?;
        // This refuses a name that is another agent's twin, before anything is made for it.
        agent.folder()?;
        let data = agent.root.git_data(agent.writable_name()?).lock()?;
        let git = Git {
            folder: data.path(),
            remote: &remote,
            may_prompt: options.may_prompt,
            hook_switches: OnceCell::new(),
        };
        round::run(agent, options, &remote, &Repository::open(git, options.timeout)?)
    };
    sync().map_err(|error| agent.without_secrets(error))
}

fn remote(agent: &Agent, options: &SyncOptions) -> Result<Remote> {
    let name = agent.writable_name()?;
    let given = options.remote.as_ref().map(|url| RemoteSetting {
        url: url.clone(),
        folder: ".".into(),
        is_shared: options.is_template,
    });
    let chosen = given.as_ref().filter(|_| !keeps_own_remote(agent, options));
    let setting = chosen.or(agent.settings.remote.as_ref()).ok_or_else(|| {
        let hint = "give one with `mem sync --remote URL`, or set `remote` in mem.yaml";
        Error::usage(format!("{name} has no remote"), hint)
    })?;
    let mut remote = Remote::of(setting, name)?;
    if let (None, Some(given)) = (chosen, &given) {
        // The template that was remembered lacks the credentials that it came with.
        remote = remote.with_credentials_of(Remote::of(given, name)?);
    }
    let place = remote.local_path().and_then(|path| path.canonicalize().ok());
    if place.zip(agent.path().canonicalize().ok()).is_some_and(|(it, own)| it.starts_with(own)) {
        return Err(Error::new(
            ErrorKind::Usage,
            "the remote is in the agent's directory, where the agent could give it hooks to run",
            "keep the repository somewhere else",
        ));
    }
    Ok(remote)
}
