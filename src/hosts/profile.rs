//! What mem knows of a host. Each host's file has one [`Profile`].

use std::env;
use std::path::{Path, PathBuf};

use super::event::Event;
use super::file::SettingsFile;
use crate::error::{Error, Result};
use crate::store::Checkout;

pub(crate) struct Profile {
    pub title: &'static str,
    /// Any of these on `PATH` shows that the host is installed, and so does its folder.
    pub programs: &'static [&'static str],
    pub folder: fn() -> Result<PathBuf>,
    /// The files that get entries, in a project or with `None` for all projects.
    pub files: fn(Option<&Path>) -> Result<Vec<SettingsFile>>,
    /// The folders whose project files it reads when it is started in a directory, nearest first.
    pub projects: for<'a> fn(&'a Path, &'a Checkout) -> Vec<&'a Path>,
    pub events: &'static [Event],
    /// Whether a conversation that is resumed still has what the hook gave at its start.
    pub keeps_opening: bool,
    /// Whether the entries let the model call the tools without a question.
    pub allows_tools: bool,
    /// What the user must still approve in the host, for a project and for all projects.
    pub to_approve: [&'static str; 2],
}

pub(super) fn home() -> Result<PathBuf> {
    env::home_dir().ok_or_else(|| Error::usage("there is no home directory", "set HOME"))
}

/// Returns the folder that a variable names, or else the `usual` one in the home directory.
pub(super) fn moved_by(variable: &str, usual: &str) -> Result<PathBuf> {
    let moved = env::var_os(variable).map(PathBuf::from).filter(|path| path.is_absolute());
    moved.map_or_else(|| Ok(home()?.join(usual)), Ok)
}
