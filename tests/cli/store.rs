//! A temporary store, and the binary run against it.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

pub const NOW: &str = "2026-03-31T09:00:00Z";
pub const RAISED_CAPS: &str = "caps: {topic: {soft: 8MiB}, agent: {soft: 64MiB}}\n";

pub struct Store {
    home: TempDir,
    now: RefCell<String>,
}

#[derive(Debug)]
pub struct Ran {
    pub code: i32,
    pub out: String,
    pub err: String,
}

pub type Tree = BTreeMap<String, Vec<u8>>;

impl Store {
    pub fn new() -> Self {
        Self { home: TempDir::new().unwrap(), now: NOW.to_owned().into() }
    }

    pub fn with_settings(settings: &str) -> Self {
        let store = Self::new();
        store.settings("mem.yaml", settings);
        store
    }

    pub fn home(&self) -> &Path {
        self.home.path()
    }

    pub fn root(&self) -> PathBuf {
        self.home().join("store")
    }

    /// Returns a path in the default agent's directory.
    pub fn path(&self, path: &str) -> PathBuf {
        self.root().join("local/main").join(path)
    }

    pub fn set_time(&self, now: &str) {
        self.now.replace(now.to_owned());
    }

    pub fn settings(&self, path: &str, text: &str) {
        put(&self.root().join(path), text);
    }

    /// Writes a file by hand.
    pub fn put(&self, path: &str, bytes: impl AsRef<[u8]>) {
        put(&self.path(path), bytes);
    }

    pub fn append(&self, path: &str, text: &str) {
        fs::File::options()
            .append(true)
            .open(self.path(path))
            .unwrap()
            .write_all(text.as_bytes())
            .unwrap();
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    /// Returns the binary with the arguments of a shell line.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_mem"));
        command.args(shlex::split(line).unwrap());
        self.enter(&mut command);
        command
    }

    /// Gives a command an environment that leads only to this store.
    pub fn enter(&self, command: &mut Command) {
        let binaries = Path::new(env!("CARGO_BIN_EXE_mem")).parent().unwrap();
        command
            .env_clear()
            .current_dir(self.home())
            .env("PATH", format!("{}:/usr/bin:/bin", binaries.display()));
        command
            .env("HOME", self.home())
            .env("MEM_ROOT", self.root())
            .env("TZ", "UTC")
            .env("MEM_NOW", &*self.now.borrow());
    }

    pub fn run(&self, line: &str) -> Ran {
        run(&mut self.command(line), "")
    }

    pub fn pipe(&self, line: &str, input: impl AsRef<[u8]>) -> Ran {
        run(&mut self.command(line), input)
    }

    /// Runs a command that must succeed, and returns what it printed.
    #[track_caller]
    pub fn ok(&self, line: &str) -> String {
        self.run(line).ok()
    }

    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.ok(&format!("--json {line}"))).unwrap()
    }

    /// Runs a command that must fail with `code` and change nothing, and returns its one line.
    #[track_caller]
    pub fn fails(&self, code: i32, line: &str) -> String {
        let before = self.files();
        let ran = self.run(line);
        assert_eq!(
            (ran.code, ran.out.as_str(), ran.err.lines().count()),
            (code, "", 1),
            "{line}: {ran:?}"
        );
        assert_eq!(self.files(), before, "{line}");
        ran.err
    }

    #[track_caller]
    pub fn batch(&self, command: &str, lines: impl IntoIterator<Item = Value>) -> Value {
        let input: String = lines.into_iter().map(|line| format!("{line}\n")).collect();
        serde_json::from_str(&self.pipe(&format!("{command} --batch --json"), input).ok()).unwrap()
    }

    #[track_caller]
    pub fn texts(&self, topic: &str) -> Vec<String> {
        each(&self.json(&format!("show {topic}"))["facts"], "text")
    }

    #[track_caller]
    pub fn hits(&self, line: &str) -> Vec<String> {
        each(&self.json(line)["hits"], "text")
    }

    #[track_caller]
    pub fn id_of(&self, text: &str) -> String {
        let facts = self.json("show")["facts"].as_array().unwrap().clone();
        let fact = facts.iter().find(|fact| fact["text"].as_str().unwrap().contains(text));
        fact.unwrap()["id"].as_str().unwrap().to_owned()
    }

    /// Returns the commands that the help lists under `parent`, each with that in front.
    #[track_caller]
    pub fn commands(&self, parent: &str) -> Vec<String> {
        let help = self.ok(&format!("{parent} --help"));
        let is_list = |heading: &str| match parent {
            "" => heading.ends_with(':') && !["Options:", "Examples:"].contains(&heading),
            _ => heading == "Commands:",
        };
        help.split("\n\n")
            .filter_map(|section| section.split_once('\n').filter(|(heading, _)| is_list(heading)))
            .flat_map(|(_, lines)| lines.lines())
            .filter_map(|line| line.strip_prefix("  ")?.split(' ').next())
            .filter(|name| !["", "help"].contains(name))
            .map(|name| format!("{parent} {name}").trim().to_owned())
            .collect()
    }

    /// Returns the default agent's files, without mem's own.
    pub fn files(&self) -> Tree {
        let mut files = tree(&self.path(""));
        files.retain(|path, _| !path.starts_with(".mem/"));
        files
    }

    /// Returns every file under the root but the caches. What those hold depends on how long a file
    /// had been still when it was read.
    pub fn without_caches(&self) -> Tree {
        let mut files = tree(&self.root());
        files.retain(|path, _| !path.contains(".mem/cache/"));
        files
    }

    /// Returns the path of a file under the root for each time that its name or bytes hold `text`.
    pub fn places_of(&self, text: &str) -> Vec<String> {
        let places = |(path, bytes): (String, Vec<u8>)| {
            let content = format!("{path}\n{}", String::from_utf8_lossy(&bytes)).to_lowercase();
            vec![path; content.matches(&text.to_lowercase()).count()]
        };
        tree(&self.root()).into_iter().flat_map(places).collect()
    }
}

impl Ran {
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.code, 0, "{self:?}");
        self.out
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap()
    }
}

pub fn run(command: &mut Command, input: impl AsRef<[u8]>) -> Ran {
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    // A command that refuses its arguments does not read its input.
    let _ = child.stdin.take().unwrap().write_all(input.as_ref());
    let output = child.wait_with_output().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Ran { code: output.status.code().unwrap(), out, err }
}

pub fn put(path: &Path, bytes: impl AsRef<[u8]>) {
    use std::os::unix::fs::DirBuilderExt;
    fs::DirBuilder::new().recursive(true).mode(0o700).create(path.parent().unwrap()).unwrap();
    fs::write(path, bytes).unwrap();
}

/// Returns every file under a folder.
pub fn tree(folder: &Path) -> Tree {
    let mut files = Tree::new();
    for entry in fs::read_dir(folder).into_iter().flatten().map(Result::unwrap) {
        let name = entry.file_name().to_string_lossy().into_owned();
        if entry.file_type().unwrap().is_dir() {
            files.extend(
                tree(&entry.path())
                    .into_iter()
                    .map(|(path, bytes)| (format!("{name}/{path}"), bytes)),
            );
        } else if entry.file_type().unwrap().is_file() {
            files.insert(name, fs::read(entry.path()).unwrap());
        }
    }
    files
}

/// Returns one text field of each object in a list.
#[track_caller]
pub fn each(list: &Value, field: &str) -> Vec<String> {
    list.as_array().unwrap().iter().map(|item| item[field].as_str().unwrap().to_owned()).collect()
}

/// Counts tokens with the real tokenizer.
pub fn tokens(text: &str) -> usize {
    tiktoken_rs::o200k_base_singleton().count_ordinary(text)
}

/// Returns a value in the shape of a GitHub token.
pub fn token() -> String {
    let mut random = fastrand::Rng::with_seed(1);
    ["gh", "p_"].concat() + &(0..36).map(|_| random.alphanumeric()).collect::<String>()
}

/// Waits up to a minute for something.
pub fn comes_true(mut test: impl FnMut() -> bool) -> bool {
    let started = Instant::now();
    while started.elapsed() < Duration::from_secs(60) {
        if test() {
            return true;
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    false
}
