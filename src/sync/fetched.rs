//! The remote as it was fetched.

use super::files::Files;
use super::message::CommitNotes;
use super::side::Side;
use super::unchanged::Unchanged;
use crate::error::{Warning, WarningKind};
use crate::snapshot::removals::Removals;

/// The remote as it was fetched.
#[derive(Default)]
pub struct Fetched {
    /// What is left out of `theirs` and `base`, and is to be left out of the files here.
    pub unchanged: Unchanged,
    pub theirs: Side,
    pub base: Files,
    /// The record of removals that the base has.
    pub base_removals: Removals,
    pub notes: CommitNotes,
    /// Whether the base is no part of the remote's history, so that a fact which is missing there
    /// may never have been forgotten.
    pub is_rewritten: bool,
    pub warnings: Vec<Warning>,
}

impl Fetched {
    pub fn warn(&mut self, message: &str) {
        self.warnings.push(Warning::new(WarningKind::RemoteHistory, message));
    }
}
