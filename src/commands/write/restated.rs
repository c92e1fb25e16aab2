//! Telling from the history which facts were confirmed before.

use foldhash::HashSet;

use crate::error::Result;
use crate::snapshot::Snapshot;
use crate::store::history::{self, History};

/// How many bytes of the history are looked at: a few thousand operations.
const RECENT: u64 = 2 << 20;

/// The texts of the facts whose comment alone was changed by a recent operation.
#[derive(Default)]
pub(super) struct Restated(Option<HashSet<String>>);

impl Restated {
    pub fn has(&mut self, snapshot: &Snapshot<'_>, text: &str) -> Result<bool> {
        if self.0.is_none() {
            let (length, _) = history::probe(&snapshot.view)?;
            let entries = History::between(&snapshot.view, length.saturating_sub(RECENT)..length);
            let mut texts = HashSet::default();
            for hunk in entries.iter().flat_map(|entry| &entry.patches).flat_map(|it| &it.hunks) {
                let removed: HashSet<&str> = hunk.removed.iter().map(|line| words(line)).collect();
                let added = hunk.added.iter().map(|line| words(line));
                texts.extend(added.filter(|it| removed.contains(it)).map(str::to_owned));
            }
            self.0 = Some(texts);
        }
        Ok(self.0.as_ref().is_some_and(|texts| texts.contains(text)))
    }
}

fn words(line: &str) -> &str {
    line.split("<!--").next().unwrap_or(line).trim_start_matches(['-', '*', '+']).trim()
}
