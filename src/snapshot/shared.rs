//! The facts of the agents that the setting `reads` names, beside an agent's own.

use std::collections::BTreeMap;
use std::ptr;

use foldhash::HashMap;

use super::{Fact, FileFacts, FileSet, Snapshot, Topic, read_beside, topics};
use crate::agent::Agent;
use crate::error::{Error, ErrorKind, Outcome, Result, Warning, WarningKind};
use crate::store::{Folder, Lock, View};
use crate::text::names;

/// Does what [`super::read`] does, with the shared memories in reach. One that cannot be read is left
/// out with a warning.
pub(crate) fn read<T>(
    agent: &Agent,
    look: impl Fn(&Snapshot<'_>) -> Result<T>,
) -> Result<Outcome<T>> {
    let opened =
        agent.shared().into_iter().map(|(name, shared)| (name, shared.and_then(with_folder)));
    let opened: Vec<_> = opened.collect();
    let (mut shared, mut warnings) = (Vec::new(), Vec::new());
    for (name, opened) in &opened {
        match opened.as_ref().map_err(Error::clone).and_then(|(agent, folder)| load(agent, folder))
        {
            Ok(snapshot) => shared.push(snapshot),
            Err(error) if error.kind() == ErrorKind::NotFound && is_for_others(agent, name) => {}
            Err(error) => {
                let message =
                    format!("the facts of `{name}` are left out: {error}; {}", error.hint());
                warnings.push(Warning::new(WarningKind::Shared, agent.redact(&message)));
            }
        }
    }
    let mut outcome = read_beside(agent, &shared, look)?;
    for snapshot in &shared {
        let name = snapshot.agent.writable_name()?;
        let news = snapshot.take_warnings().into_iter().filter(|it| !outcome.warnings.contains(it));
        warnings.extend(news.map(|it| Warning::new(it.kind, format!("in {name}: {it}"))));
    }
    outcome.warnings.extend(warnings);
    Ok(outcome)
}

/// Tells whether the store's settings name an agent for the sake of another tenant, which has it.
fn is_for_others(agent: &Agent, name: &str) -> bool {
    let has_it = |tenant: &String| agent.root.path().join(tenant).join(name).is_dir();
    agent.root.settings().reads == agent.settings.reads
        && agent.root.tenants().is_ok_and(|tenants| tenants.iter().any(has_it))
}

/// Returns the keys of the shared facts that are pinned, each as [`pinned_key`] spells it.
pub(crate) fn pinned_keys(agent: &Agent) -> Vec<String> {
    let mut keys = Vec::new();
    for (shared, folder) in
        agent.shared().into_iter().filter_map(|(_, it)| it.and_then(with_folder).ok())
    {
        let Ok(snapshot) = load(&shared, &folder) else { continue };
        for file in snapshot.live().iter().flat_map(|live| &live.files) {
            let pinned = file.info.pinned.iter().filter_map(|at| file.row(*at).key);
            keys.extend(pinned.map(|key| pinned_key(file.topic(), key)));
        }
    }
    keys
}

pub(crate) fn pinned_key(topic: &str, key: &str) -> String {
    names::fold(&format!("{topic}#{key}"))
}

fn with_folder(agent: Agent) -> Result<(Agent, Folder)> {
    let hint = "write a fact to that agent, or take it out of the setting `reads`";
    let missing = || Error::new(ErrorKind::NotFound, "it has no memory", hint);
    agent.folder()?.ok_or_else(missing).map(|folder| (agent, folder))
}

/// Reads all facts and lets go of the lock. Every request of a tenant reads the shared memory, so
/// locks that were held to the end would overlap, and its owner could never write.
fn load<'a>(agent: &'a Agent, folder: &'a Folder) -> Result<Snapshot<'a>> {
    loop {
        let lock = Lock::to_read(folder)?;
        let snapshot = Snapshot::new(agent, View::of(folder)?);
        snapshot.live()?;
        snapshot.archive();
        if lock.kept_writers_out(folder) {
            snapshot.save_caches();
            return Ok(snapshot);
        }
    }
}

/// A file of the agent's own memory or of a shared one.
#[derive(Clone, Copy)]
pub(crate) struct MemoryFile<'a> {
    /// 0 for the agent's own memory, and then in the order of `reads`.
    pub memory: usize,
    pub snapshot: &'a Snapshot<'a>,
    pub facts: &'a FileFacts,
    /// Its number in the archive, if it is there.
    archived: Option<usize>,
}

impl MemoryFile<'_> {
    pub fn fact(&self, position: usize) -> Result<Fact> {
        let fact = match self.archived {
            Some(number) => self.snapshot.archived_fact(number, position)?,
            None => self.facts.fact(position),
        };
        Ok(Fact { is_shared: self.memory > 0, ..fact })
    }
}

impl<'a> Snapshot<'a> {
    /// Returns this memory, and then the shared ones.
    pub fn memories(&'a self) -> impl Iterator<Item = &'a Snapshot<'a>> {
        [self].into_iter().chain(self.shared)
    }

    /// Returns the live files of all memories.
    pub fn live_files(&'a self) -> Result<Vec<MemoryFile<'a>>> {
        self.files_of(false, Snapshot::live)
    }

    /// Returns the archive's files. Of a shared memory, they are only those that a cap made.
    pub fn archived_files(&'a self) -> Result<Vec<MemoryFile<'a>>> {
        let mut files = self.files_of(true, |snapshot| Ok(snapshot.archive()))?;
        files.retain(|file| file.memory == 0 || file.facts.is_capped());
        Ok(files)
    }

    fn files_of(
        &'a self,
        is_archive: bool,
        set_of: impl Fn(&'a Snapshot<'a>) -> Result<&'a FileSet>,
    ) -> Result<Vec<MemoryFile<'a>>> {
        let mut files = Vec::new();
        for (memory, snapshot) in self.memories().enumerate() {
            files.extend(set_of(snapshot)?.files.iter().enumerate().map(|(number, facts)| {
                MemoryFile { memory, snapshot, facts, archived: is_archive.then_some(number) }
            }));
        }
        Ok(files)
    }

    /// Returns the live topics, by name. A topic that several memories have is listed once.
    pub fn topics(&self) -> Result<Vec<Topic>> {
        let mut topics: Vec<Topic> = self.live()?.topics().map(|file| Topic::of(file)).collect();
        for snapshot in self.shared {
            for topic in snapshot.topics()? {
                match topics.iter_mut().find(|own| own.name == topic.name) {
                    Some(own) => own.facts += topic.facts,
                    None => topics.push(topic),
                }
            }
            topics.sort_by(|a, b| a.name.cmp(&b.name));
        }
        Ok(topics)
    }

    /// Returns the topic that a reader means, as each memory spells it. One that none has is no
    /// error: it gets a warning, and has no facts.
    pub fn topic_in_each(&'a self, name: &str) -> Result<Vec<String>> {
        let mut shared = Vec::new();
        for snapshot in self.shared {
            shared.push(topics::existing(snapshot, name, &snapshot.topic_names()?).ok());
        }
        let own = match shared.iter().any(Option::is_some) {
            true => topics::existing(self, name, &self.topic_names()?).ok(),
            false => Some(self.topic_to_read(name)?),
        };
        Ok([own]
            .into_iter()
            .chain(shared)
            .map(|it| it.unwrap_or_else(|| name.to_owned()))
            .collect())
    }
}

/// The shared facts that give way: an earlier memory has their key in the same topic, or says the
/// same.
#[derive(Default)]
pub(crate) struct Overrides<'a>(HashMap<(*const FileFacts, usize), (MemoryFile<'a>, usize)>);

impl<'a> Overrides<'a> {
    pub fn of(snapshot: &'a Snapshot<'a>) -> Result<Self> {
        let mut overrides = Self::default();
        if snapshot.shared.is_empty() {
            return Ok(overrides);
        }
        let capped = snapshot.archived_files()?.into_iter().rev().filter(|it| it.facts.is_capped());
        let mut topics: BTreeMap<String, Vec<MemoryFile<'a>>> = BTreeMap::new();
        for file in snapshot.live_files()?.into_iter().chain(capped) {
            topics.entry(names::fold(file.facts.topic())).or_default().push(file);
        }
        for files in topics.values_mut() {
            files.sort_by_key(|file| file.memory);
            if files.iter().any(|file| file.memory != files[0].memory) {
                overrides.add_topic(files, snapshot.agent.clock().today());
            }
        }
        Ok(overrides)
    }

    fn add_topic(&mut self, files: &[MemoryFile<'a>], today: chrono::NaiveDate) {
        // By what they say, or else by their key, the facts that hold so far.
        let mut holders = HashMap::default();
        for file in files {
            let rows = file.facts.rows().enumerate();
            for (at, row) in rows.filter(|(_, row)| !row.introduces && !row.has_expired(today)) {
                let gist = row.gist().of_key().unwrap_or(row.gist());
                // A key that is given with no section is that key in any section, as in a write.
                let holder = [gist, gist.anywhere()].into_iter().find_map(|it| holders.get(&it));
                match holder.filter(|(own, _): &&(MemoryFile<'a>, usize)| own.memory < file.memory)
                {
                    Some(holder) => _ = self.0.insert((ptr::from_ref(file.facts), at), *holder),
                    None => _ = holders.entry(gist).or_insert((*file, at)),
                }
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Returns the fact that stands in for one, if any does.
    pub fn of_fact(&self, file: &FileFacts, position: usize) -> Option<(MemoryFile<'a>, usize)> {
        self.0.get(&(ptr::from_ref(file), position)).copied()
    }
}
