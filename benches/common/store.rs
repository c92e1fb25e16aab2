//! A temporary store, reached only through the real binary.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use anyhow::{Context, Result, bail};
use serde_json::Value;
use tempfile::TempDir;

const AGENT: &str = "local/main";
const RAISED_CAPS: &str =
    "caps:\n  topic: {soft: 32MiB, hard: 64MiB}\n  agent: {soft: 32MiB, hard: 64MiB}\n";

/// One agent.
pub struct Store {
    folder: TempDir,
    /// The time that commands take it to be, if not the real one.
    pub now: Option<String>,
}

impl Store {
    /// Returns a store with its caps raised, so that nothing is archived.
    pub fn new() -> Result<Self> {
        let store = Self::with_default_settings()?;
        fs::write(store.root().join("mem.yaml"), RAISED_CAPS)?;
        Ok(store)
    }

    pub fn with_default_settings() -> Result<Self> {
        let store = Self { folder: TempDir::new()?, now: None };
        store.json(&["init"])?;
        Ok(store)
    }

    /// Returns a path that is outside the store and removed with it.
    pub fn scratch(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn root(&self) -> PathBuf {
        self.scratch("root")
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_mem"));
        command.env("MEM_ROOT", self.root()).env("MEM_AGENT", AGENT).env("TZ", "UTC");
        command.env("MEM_NOW", self.now.as_deref().unwrap_or_default()).args(arguments);
        command
    }

    pub fn json(&self, arguments: &[&str]) -> Result<Value> {
        answer(self.command(&["--json"]).args(arguments))
    }

    /// Gives `lines` to `write --batch` or `log --batch`.
    pub fn batch(&self, verb: &str, lines: impl IntoIterator<Item = Value>) -> Result<Value> {
        let path = self.scratch("batch.jsonl");
        fs::write(&path, lines.into_iter().map(|line| format!("{line}\n")).collect::<String>())?;
        answer(self.command(&["--json", verb, "--batch"]).stdin(File::open(path)?))
    }

    /// Switches a model on and embeds all that is stored.
    pub fn use_model(&self, folder: &Path) -> Result<()> {
        run(self.command(&["semantic", "on"]).arg(folder))?;
        run(&mut self.command(&["semantic", "index"])).map(drop)
    }
}

/// Runs a command that must succeed.
pub fn run(command: &mut Command) -> Result<Output> {
    let output = command.output().with_context(|| format!("{command:?}"))?;
    if output.status.success() {
        return Ok(output);
    }
    let said = [output.stderr, output.stdout].concat();
    bail!("{command:?}: {}: {}", output.status, String::from_utf8_lossy(&said).trim())
}

/// A command that fell back to words alone would pass for one that used the model.
fn answer(command: &mut Command) -> Result<Value> {
    let answer: Value = serde_json::from_slice(&run(command)?.stdout)?;
    let mut warnings = answer["warnings"].as_array().into_iter().flatten();
    match warnings.find(|warning| warning["kind"] == "semantic") {
        Some(warning) => bail!("{command:?}: {}", warning["message"]),
        None => Ok(answer),
    }
}
