//! Having the kernel hold a process, and all its children, to one agent's memory.
//!
//! Landlock is an allow-list, so `grants` lists all that a process needs, and refuses any grant
//! that would open the store or another agent with it.

mod grants;
#[cfg(target_os = "linux")]
mod landlock;

use std::path::PathBuf;

#[cfg(target_os = "linux")]
use self::landlock::enforce;
use crate::agent::Agent;
use crate::commands;
use crate::error::{Error, ErrorKind, Result};

/// What a confined process may use, besides the system's folders and its own memory.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Allowed {
    /// Files and folders that it may read and change.
    pub read_write: Vec<PathBuf>,
    /// Files and folders that it may read and run.
    pub read_only: Vec<PathBuf>,
    /// Folders that it may list, at any depth.
    listed: Vec<PathBuf>,
}

pub(crate) fn confine(agent: &Agent, allowed: &Allowed) -> Result<()> {
    grants::check(agent, allowed)?;
    commands::init(agent)?;
    // The confined process could not save the converted model. Its recalls report any fault.
    #[cfg(feature = "semantic")]
    if let Some(model) = &agent.settings.semantic {
        let _ = crate::embedding::open(model, &agent.root.models_path());
    }
    enforce(&grants::list(agent, allowed))
}

#[cfg(not(target_os = "linux"))]
fn enforce(_: &Allowed) -> Result<()> {
    Err(unsupported("this system has no Landlock"))
}

fn unsupported(cause: impl std::fmt::Display) -> Error {
    Error::new(
        ErrorKind::Io,
        format!("the kernel cannot confine the command, so it was not run: {cause}"),
        "use Linux 6.2 or later with Landlock switched on, or give each tenant its own Unix user",
    )
}
