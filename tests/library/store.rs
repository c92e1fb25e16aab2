//! A temporary store with one agent and a fixed clock.

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::fs;
use std::ops::Deref;
use std::path::{Path, PathBuf};

use chrono::{Local, NaiveDate};
use mem::{Clock, Draft, Error, ErrorKind, Memory, Outcome, Query, Result, Root, Written};
use serde::Serialize;
use tempfile::TempDir;

/// Dereferences to the agent's [`Memory`]. Today is 2026-03-31.
pub struct TestStore {
    folder: TempDir,
    memory: Memory,
}

pub type Files = BTreeMap<String, Vec<u8>>;

impl Deref for TestStore {
    type Target = Memory;

    fn deref(&self) -> &Memory {
        &self.memory
    }
}

impl TestStore {
    pub fn new() -> Self {
        let folder = TempDir::new().unwrap();
        Self { memory: open(folder.path(), "main", "2026-03-31"), folder }
    }

    pub fn with_settings(settings: &str) -> Self {
        let mut store = Self::new();
        put(&store.root().join("mem.yaml"), settings.as_bytes());
        store.set_day("2026-03-31");
        store
    }

    pub fn with_topic(topic: &str, source: impl AsRef<[u8]>) -> Self {
        let store = Self::new();
        store.put(&format!("{topic}.md"), source);
        store
    }

    pub fn root(&self) -> PathBuf {
        self.folder.path().join("store")
    }

    pub fn set_day(&mut self, day: &str) {
        self.memory = open(self.folder.path(), "main", day);
    }

    pub fn other_agent(&self, name: &str) -> Memory {
        open(self.folder.path(), name, "2026-03-31")
    }

    /// Writes a file by hand.
    pub fn put(&self, path: &str, bytes: impl AsRef<[u8]>) {
        put(&self.path().join(path), bytes.as_ref());
    }

    pub fn append(&self, path: &str, text: &str) {
        self.put(path, self.read(path) + text);
    }

    #[track_caller]
    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path().join(path)).unwrap()
    }

    /// Returns the agent's files, without those under `.mem`.
    pub fn files(&self) -> Files {
        let mut files = files_under(&self.path());
        files.retain(|path, _| !path.starts_with(".mem/"));
        files
    }

    /// Returns each file in the whole store that holds `text`.
    pub fn files_with(&self, text: &str) -> Vec<String> {
        let mut files = files_under(&self.root());
        files.retain(|_, bytes| String::from_utf8_lossy(bytes).contains(text));
        files.into_keys().collect()
    }

    /// Writes a fact, which must succeed.
    #[track_caller]
    pub fn add(&self, draft: Draft) -> Outcome<Written> {
        self.write(&draft).unwrap()
    }

    /// Reverses an operation, which must succeed, and returns the id of the undo.
    #[track_caller]
    pub fn reverse(&self, operation: &Option<String>) -> Option<String> {
        self.undo(Some(operation.as_deref().unwrap())).unwrap().operation
    }

    /// Makes a change that must fail with `kind` and leave every file and the history as they were.
    #[track_caller]
    pub fn refuses<T: Debug>(
        &self,
        kind: ErrorKind,
        change: impl FnOnce(&Memory) -> Result<T>,
    ) -> Error {
        let before = (self.files(), self.operation_kinds());
        let error = change(self).unwrap_err();
        assert_eq!(error.kind(), kind, "{error}");
        assert_eq!((self.files(), self.operation_kinds()), before);
        error
    }

    /// Returns the texts of all live facts.
    #[track_caller]
    pub fn texts(&self) -> Vec<String> {
        self.show(None).unwrap().value.facts.into_iter().map(|fact| fact.text).collect()
    }

    #[track_caller]
    pub fn texts_in(&self, topic: &str) -> Vec<String> {
        self.show(Some(topic)).unwrap().value.facts.into_iter().map(|fact| fact.text).collect()
    }

    /// Returns the texts of all live and archived facts, sorted.
    #[track_caller]
    pub fn texts_with_archive(&self) -> Vec<String> {
        let mut query = Query::new("");
        (query.archived, query.budget) = (true, 1_000_000);
        let answer = self.recall(&query).unwrap().value;
        let facts = answer.pinned.into_iter().chain(answer.hits.into_iter().map(|hit| hit.fact));
        let mut texts: Vec<String> = facts.map(|fact| fact.text).collect();
        texts.sort();
        texts
    }

    #[track_caller]
    pub fn hits(&self, words: &str) -> Vec<String> {
        self.hits_for(&Query::new(words))
    }

    #[track_caller]
    pub fn hits_with_archive(&self, words: &str) -> Vec<String> {
        let mut query = Query::new(words);
        query.archived = true;
        self.hits_for(&query)
    }

    #[track_caller]
    pub fn hits_for(&self, query: &Query) -> Vec<String> {
        self.recall(query).unwrap().value.hits.into_iter().map(|hit| hit.fact.text).collect()
    }

    #[track_caller]
    pub fn id_of(&self, text: &str) -> String {
        let facts = self.show(None).unwrap().value.facts;
        facts.into_iter().find(|fact| fact.text.contains(text)).unwrap().id
    }

    /// Returns the kinds of the operations in the history, newest first.
    pub fn operation_kinds(&self) -> Vec<String> {
        kinds(&self.history(None, usize::MAX).unwrap().value.operations)
    }

    /// Returns the kinds of the problems that `check` finds.
    pub fn problems(&self) -> Vec<String> {
        kinds(&self.check().unwrap().value.problems)
    }
}

/// Opens an agent at nine in the morning, local time, so that `day` is today in every time zone.
fn open(folder: &Path, agent: &str, day: &str) -> Memory {
    let now = date(day).and_hms_opt(9, 0, 0).unwrap().and_local_timezone(Local).unwrap();
    let root = Root::open(folder.join("store"), Clock::fixed(now.to_utc())).unwrap();
    Memory::open(&root, &agent.parse().unwrap()).unwrap()
}

fn put(path: &Path, bytes: &[u8]) {
    use std::os::unix::fs::DirBuilderExt;
    fs::DirBuilder::new().recursive(true).mode(0o700).create(path.parent().unwrap()).unwrap();
    fs::write(path, bytes).unwrap();
}

fn files_under(folder: &Path) -> Files {
    let mut files = Files::new();
    for entry in fs::read_dir(folder).into_iter().flatten().map(Result::unwrap) {
        let name = entry.file_name().into_string().unwrap();
        if entry.path().is_dir() {
            let inside = files_under(&entry.path()).into_iter();
            files.extend(inside.map(|(path, bytes)| (format!("{name}/{path}"), bytes)));
        } else {
            files.insert(name, fs::read(entry.path()).unwrap());
        }
    }
    files
}

/// Returns the `kind` of each warning, problem or operation, as JSON names it.
pub fn kinds(items: &[impl Serialize]) -> Vec<String> {
    items.iter().map(|item| serde_json::json!(item)["kind"].as_str().unwrap().to_owned()).collect()
}

pub fn date(day: &str) -> NaiveDate {
    day.parse().unwrap()
}

/// Starts a draft: `fact("Prefers email.").topic("clients").key("contact")`.
pub fn fact(text: impl Into<String>) -> Draft {
    Draft::new(text)
}

/// Sets a draft's fields in one expression.
pub trait DraftBuilder: Sized {
    fn with(self, change: impl FnOnce(&mut Draft)) -> Draft;

    fn topic(self, topic: &str) -> Draft {
        self.with(|draft| draft.topic = Some(topic.into()))
    }

    fn key(self, key: &str) -> Draft {
        self.with(|draft| draft.key = Some(key.into()))
    }

    fn section(self, section: &str) -> Draft {
        self.with(|draft| draft.section = Some(section.into()))
    }

    fn replacing(self, reference: &str) -> Draft {
        self.with(|draft| draft.replace = Some(reference.into()))
    }

    fn source(self, source: &str) -> Draft {
        self.with(|draft| draft.source = Some(source.into()))
    }

    fn on(self, day: &str) -> Draft {
        self.with(|draft| draft.on = Some(date(day)))
    }

    fn until(self, day: &str) -> Draft {
        self.with(|draft| draft.until = Some(date(day)))
    }

    fn pinned(self) -> Draft {
        self.with(|draft| draft.pin = true)
    }
}

impl DraftBuilder for Draft {
    fn with(mut self, change: impl FnOnce(&mut Draft)) -> Draft {
        change(&mut self);
        self
    }
}
