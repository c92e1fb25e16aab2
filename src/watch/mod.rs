//! Following up on hand edits as they are saved.
//!
//! The system's events only say where to look. What changed is told by comparing the files with
//! the base, as every change does, so a lost event costs a delay and mem's own writes cost nothing.

#[cfg(feature = "watch")]
mod pending;

use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use notify::{Event, RecommendedWatcher, RecursiveMode, Watcher as _};

use self::pending::{HistoryPosition, PendingEdits};
use crate::agent::Agent;
use crate::commands::TakenIn;
use crate::error::{Outcome, Result, Warning};
use crate::store::layout::CONVERSATIONS;
use crate::store::{AgentName, Root};

const TICK: Duration = Duration::from_millis(100);
/// How long edited files have to stay as they are before they count as saved.
const QUIET: Duration = Duration::from_millis(500);
/// The same, where a file is gone or empty.
const LONG_QUIET: Duration = Duration::from_secs(2);
/// Files that never come to rest are taken in after this long.
const RESTLESS: Duration = Duration::from_secs(30);
/// How often to look for new agents and directories, and at directories that give no events.
const ROUND: Duration = Duration::from_secs(1);

/// Watches the directories of one agent or of all.
pub struct Watcher {
    root: Root,
    only: Option<AgentName>,
    agents: BTreeMap<AgentName, Watched>,
    /// `None` when polling.
    system: Option<RecommendedWatcher>,
    events: (Sender<notify::Result<Event>>, Receiver<notify::Result<Event>>),
    interval: Duration,
    last_round: Option<Instant>,
}

/// What came of one agent's edits.
#[derive(Debug)]
#[non_exhaustive]
pub struct Noticed {
    /// The agent.
    pub agent: AgentName,
    /// What was taken in, or why that failed. The same failure is not told twice in a row.
    pub result: Result<Outcome<TakenIn>>,
}

#[derive(Default)]
struct Watched {
    /// The directory and its inode, while the system sends its events.
    attached: Option<(PathBuf, u64)>,
    position: HistoryPosition,
    needs_a_look: bool,
    /// The mark of the edits last seen, since when it has held, and since when any have waited.
    waiting: Option<(u64, Instant, Instant)>,
    last_failure: Option<String>,
    /// What has been told of the files that cannot be recorded.
    told: Vec<Warning>,
}

impl Watcher {
    /// Prepares to watch one agent, or with `None` every agent that the root has or gets. With
    /// `poll`, it looks at the files that often and asks for no events, which network drives lack.
    pub fn new(root: &Root, agent_name: Option<AgentName>, poll: Option<Duration>) -> Self {
        let events = mpsc::channel();
        let system =
            poll.is_none().then(|| notify::recommended_watcher(events.0.clone()).ok()).flatten();
        let interval = poll.unwrap_or(ROUND);
        Self {
            root: root.clone(),
            only: agent_name,
            agents: BTreeMap::new(),
            system,
            events,
            interval,
            last_round: None,
        }
    }

    /// Returns the agents, each with whether it is polled: by choice, because it has no directory
    /// yet, or because the system would not watch one more.
    pub fn agents(&self) -> impl Iterator<Item = (&AgentName, bool)> {
        self.agents.iter().map(|(name, watched)| (name, watched.attached.is_none()))
    }

    /// Waits for a tenth of a second, but for the first time, and follows up on the edits that have
    /// come to rest. Call it in a loop.
    pub fn step(&mut self) -> Result<Vec<Noticed>> {
        self.last_round.iter().for_each(|_| std::thread::sleep(TICK));
        if self.last_round.is_none_or(|last| last.elapsed() >= self.interval) {
            self.round()?;
            self.last_round = Some(Instant::now());
        }
        self.read_events();
        let mut noticed = Vec::new();
        for (agent_name, watched) in
            self.agents.iter_mut().filter(|(_, watched)| watched.needs_a_look)
        {
            let result = open(&self.root, agent_name).and_then(|agent| watched.look(&agent));
            let failure = result.as_ref().err().map(ToString::to_string);
            let is_told = failure.is_some() && failure == watched.last_failure;
            watched.needs_a_look &= failure.is_none();
            watched.last_failure = failure;
            noticed.extend(
                result
                    .transpose()
                    .filter(|_| !is_told)
                    .map(|result| Noticed { agent: agent_name.clone(), result }),
            );
        }
        Ok(noticed)
    }

    /// Brings the list of agents, and of the directories that send events, up to date.
    fn round(&mut self) -> Result<()> {
        let names = self.only.clone().map_or_else(|| self.root.agents(), |name| Ok(vec![name]))?;
        self.agents.retain(|name, _| names.binary_search(name).is_ok());
        for name in names {
            let path = self
                .root
                .settings_of(&name)
                .ok()
                .and_then(|settings| self.root.path_of(&name, &settings).canonicalize().ok());
            let place = path
                .and_then(|path| Some((path.metadata().ok()?.ino(), path)))
                .map(|(inode, path)| (path, inode));
            let watched = self.agents.entry(name).or_default();
            if watched.attached.is_some()
                && watched.attached == place
                && watched.last_failure.is_none()
            {
                continue;
            }
            watched.needs_a_look = true;
            if let Some(system) = self.system.as_mut().filter(|_| watched.attached != place) {
                watched.attached.take().iter().for_each(|(old, _)| _ = system.unwatch(old));
                watched.attached =
                    place.filter(|(path, _)| system.watch(path, RecursiveMode::Recursive).is_ok());
            }
        }
        Ok(())
    }

    fn read_events(&mut self) {
        let (mut paths, mut has_lost_some) = (Vec::new(), false);
        for event in self.events.1.try_iter() {
            match event {
                Ok(event) if event.need_rescan() => has_lost_some = true,
                Ok(event) if event.kind.is_access() => {}
                Ok(event) => paths.extend(event.paths),
                Err(_) => has_lost_some = true,
            }
        }
        paths.dedup();
        for watched in self.agents.values_mut() {
            let folder = watched.attached.as_ref().map(|(folder, _)| folder);
            watched.needs_a_look |= has_lost_some
                || folder
                    .is_some_and(|folder| paths.iter().any(|path| may_be_memory(folder, path)));
        }
    }
}

impl Watched {
    fn look(&mut self, agent: &Agent) -> Result<Option<Outcome<TakenIn>>> {
        let now = Instant::now();
        let (pending_edits, warnings) = pending::look_for_edits(agent, &mut self.position)?;
        let new: Vec<Warning> =
            warnings.iter().filter(|warning| !self.told.contains(warning)).cloned().collect();
        self.told = warnings;
        if !new.is_empty() {
            return Ok(Some(Outcome::new(TakenIn::default(), new)));
        }
        let (mark, is_doubtful) = match pending_edits {
            PendingEdits::Edits { mark, is_doubtful } => (mark, is_doubtful),
            other => {
                (self.needs_a_look, self.waiting) = (other == PendingEdits::Unfinished, None);
                return Ok(None);
            }
        };
        let (last, mut since, first) = self.waiting.unwrap_or((mark, now, now));
        since = if mark == last { since } else { now };
        self.waiting = Some((mark, since, first));
        if now - since < if is_doubtful { LONG_QUIET } else { QUIET } && now - first < RESTLESS {
            return Ok(None);
        }
        let outcome = pending::follow_up_since(agent, &mut self.position)?;
        self.waiting = None;
        Ok(Some(outcome).filter(|outcome| !outcome.value.edited.is_empty()))
    }
}

/// Opens an agent under the settings as they are now.
fn open(root: &Root, agent: &AgentName) -> Result<Agent> {
    Ok(Agent::open(&Root::open(root.path(), root.clock())?, agent)?.with_actor("watch"))
}

fn may_be_memory(folder: &Path, path: &Path) -> bool {
    path.strip_prefix(folder).is_ok_and(|inner| {
        !inner.starts_with(CONVERSATIONS)
            && inner.iter().all(|part| !part.as_encoded_bytes().starts_with(b"."))
    })
}
