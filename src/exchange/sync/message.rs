//! What one machine tells the others in a commit's message, and when facts were written.
//!
//! ```text
//! Sync acme/booker
//!
//! Mem-Agent: acme/booker
//! Mem-Follows: COMMIT         the remote was begun anew, and has taken in this commit of its past
//! Mem-Stated: HASH TIME       when a keyed fact was written, for the day that two have one date
//! ```

use std::cell::OnceCell;

use chrono::{DateTime, SecondsFormat, Utc};
use foldhash::{HashMap, HashSet};

use super::files::Files;
use super::merge::{self, Times};
use super::repository::{Repository, is_object_id};
use crate::document::{Document, Wording};
use crate::error::Result;
use crate::memory::{HAND_EDIT, SYNC, Snapshot, layout};
use crate::store::AgentName;
use crate::store::history::History;
use crate::text::{lines, names};

pub const AGENT: &str = "Mem-Agent: ";
const FOLLOWS: &str = "Mem-Follows: ";
const STATED: &str = "Mem-Stated: ";
/// Times matter only between facts of one day, so older commits need not be read.
const MOST_READ: usize = 1000;

/// What the remote's last commits say.
#[derive(Default)]
pub struct Notes {
    /// The agent that last pushed.
    pub agent: Option<String>,
    /// The commits of a former history that this one has taken in, oldest first.
    pub follows: Vec<String>,
    stated: HashMap<String, DateTime<Utc>>,
    /// The time of the last commit, which stands in for a fact that was pushed by other means.
    last: DateTime<Utc>,
}

impl Notes {
    pub fn read(repository: &Repository<'_>, tip: &str) -> Result<Self> {
        let mut notes = Self::default();
        for (time, message) in repository.messages(tip, MOST_READ)?.into_iter().rev() {
            notes.last = time;
            for line in message.lines() {
                if let Some(agent) = line.strip_prefix(AGENT) {
                    notes.agent = Some(agent.to_owned());
                } else if let Some(id) = line.strip_prefix(FOLLOWS).filter(|id| is_object_id(id)) {
                    notes.follows.push(id.to_owned());
                } else if let Some((label, time)) =
                    line.strip_prefix(STATED).and_then(|rest| rest.split_once(' '))
                {
                    notes.stated.extend(time.parse().ok().map(|time| (label.to_owned(), time)));
                }
            }
        }
        Ok(notes)
    }
}

fn label(wording: &Wording) -> String {
    let date = wording.stamp.date.map(|date| date.to_string()).unwrap_or_default();
    let key = wording.key.as_deref().unwrap_or_default();
    names::short_id(names::hash_parts([key, &wording.text, &date]))
}

/// When the facts of each side were written: ours by the history, theirs by the remote's notes.
pub struct Clocks<'a> {
    snapshot: &'a Snapshot<'a>,
    notes: &'a Notes,
    /// The last time at which an operation here wrote each line, and whether that was a hand edit.
    written: OnceCell<HashMap<u64, (DateTime<Utc>, bool)>>,
}

impl<'a> Clocks<'a> {
    pub fn new(snapshot: &'a Snapshot<'a>, notes: &'a Notes) -> Self {
        Self { snapshot, notes, written: OnceCell::new() }
    }

    fn written(&self) -> &HashMap<u64, (DateTime<Utc>, bool)> {
        self.written.get_or_init(|| {
            let (mut written, history) = (HashMap::default(), History::read(&self.snapshot.view));
            let entries = history.iter().flat_map(History::lines).filter_map(|(_, entry)| entry);
            for entry in entries.filter(|entry| entry.kind != SYNC) {
                let hunks = || entry.patches.iter().flat_map(|patch| &patch.hunks);
                // A line that only moved was not stated again.
                let removed: HashSet<u64> =
                    hunks().flat_map(|hunk| &hunk.removed).map(|line| hash(line)).collect();
                let added = hunks().flat_map(|hunk| &hunk.added).map(|line| hash(line));
                written.extend(
                    added
                        .filter(|it| !removed.contains(it))
                        .map(|it| (it, (entry.at, entry.kind == HAND_EDIT))),
                );
            }
            written
        })
    }
}

fn hash(line: &str) -> u64 {
    names::hash_parts([line.trim()])
}

impl Times for Clocks<'_> {
    /// A hand edit is recorded only by the next change, but is no later than its file.
    fn ours(&self, path: &str, document: &Document, block: usize) -> DateTime<Utc> {
        let lines = lines::split(document.lines_of(block)).filter(|line| !lines::is_blank(line));
        let recorded = lines.filter_map(|line| self.written().get(&hash(line)).copied()).max();
        let (time, is_by_hand) = recorded.unwrap_or((self.snapshot.memory.clock().now(), true));
        let folder = self.snapshot.view.folder().filter(|_| is_by_hand);
        folder.and_then(|it| it.stat(path)).map_or(time, |stat| time.min(stat.modified().into()))
    }

    fn theirs(&self, wording: &Wording) -> DateTime<Utc> {
        self.notes.stated.get(&label(wording)).copied().unwrap_or(self.notes.last)
    }
}

/// Returns the message of the commit that turns `theirs` into `ours`. It quotes no fact.
pub fn compose(
    agent: &AgentName,
    follows: Option<&str>,
    [ours, theirs]: [&Files; 2],
    clocks: &Clocks<'_>,
) -> String {
    let mut message = format!("Sync {agent}\n\n{AGENT}{agent}\n");
    message.extend(follows.map(|commit| format!("{FOLLOWS}{commit}\n")));
    let is_live = |path: &str| layout::topic_of(path).is_some() && !layout::is_archived(path);
    for (path, file) in
        ours.iter().filter(|(path, file)| is_live(path) && theirs.get(*path) != Some(file))
    {
        let (new, old) = (merge::parse(path, Some(file)), merge::parse(path, theirs.get(path)));
        let known: HashSet<String> = old.facts().map(|(_, fact)| label(&fact.wording)).collect();
        for (at, fact) in new.facts().filter(|(_, fact)| fact.wording.key.is_some()) {
            let label = label(&fact.wording);
            if !known.contains(&label) {
                let time = clocks.ours(path, &new, at).to_rfc3339_opts(SecondsFormat::AutoSi, true);
                message.push_str(&format!("{STATED}{label} {time}\n"));
            }
        }
    }
    message
}
