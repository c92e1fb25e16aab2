//! What is in the archive, and why.

use std::cmp::Reverse;

use chrono::{DateTime, NaiveDateTime, Utc};

use crate::agent::Agent;
use crate::error::{Outcome, Result};
use crate::snapshot::stub::TIME_IN_NAME;
use crate::snapshot::{self, ArchiveReason, Fact};
use crate::store::layout;

/// The facts that went to the archive together.
pub(crate) struct ArchiveFile {
    pub topic: String,
    /// Why they went. A file that a person put there counts as archived by hand.
    pub reason: ArchiveReason,
    /// When, if the file's name says.
    pub at: Option<DateTime<Utc>>,
    pub facts: Vec<Fact>,
}

/// Returns the archive's files, newest first.
pub(crate) fn archive_files(agent: &Agent) -> Result<Outcome<Vec<ArchiveFile>>> {
    snapshot::read(agent, |snapshot| {
        let mut all = Vec::new();
        for (number, file) in snapshot.archive().files.iter().enumerate().rev() {
            let facts = (0..file.info.facts).map(|at| snapshot.archived_fact(number, at));
            let named = |name: &str| name.parse().unwrap_or(ArchiveReason::Retired);
            let reason = file.info.reason.as_deref().map_or(ArchiveReason::Manual, named);
            all.push(ArchiveFile {
                topic: file.topic().to_owned(),
                reason,
                at: time_in_name(&file.info.path),
                facts: facts.collect::<Result<_>>()?,
            });
        }
        all.sort_by_key(|archive_info| Reverse(archive_info.at));
        Ok(all)
    })
}

fn time_in_name(path: &str) -> Option<DateTime<Utc>> {
    let name = layout::archive_order(path).0.rsplit('/').next()?;
    Some(NaiveDateTime::parse_from_str(name, TIME_IN_NAME).ok()?.and_utc())
}
