//! What every command shares: the store, the agent, the clock and the form of the answer.

use std::env;
use std::io::{self, IsTerminal};
use std::path::PathBuf;

use anyhow::Context;
use clap::{Args, Command, FromArgMatches};
use mem::{AgentName, Clock, Error, ErrorKind, Memory, Outcome, Result, Root};
use serde::Serialize;
use serde_json::Value;

use super::reply::{Reply, WithHint};

#[derive(Clone, Args)]
#[command(next_help_heading = "Global options")]
pub struct Globals {
    /// The store [default: $MEM_ROOT, else $XDG_DATA_HOME/mem]
    #[arg(long, global = true, value_name = "DIR")]
    root: Option<PathBuf>,
    /// The agent, as NAME or TENANT/NAME [default: $MEM_AGENT, else from the settings]
    #[arg(short, long, global = true, value_name = "NAME")]
    pub agent: Option<String>,
    /// Look at any folder as one agent's memory, read-only
    #[arg(long, global = true)]
    pub dir: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long, global = true)]
    pub json: bool,
}

pub struct Session {
    pub root: Root,
    pub globals: Globals,
}

pub fn usage(message: impl Into<String>, hint: impl Into<String>) -> Error {
    Error::new(ErrorKind::Usage, message, hint)
}

impl Globals {
    /// Refuses an agent or store that is named before the command and again, differently, after it.
    /// clap lets the later one win, and that may be a customer's message that looks like an option.
    pub fn refuse_overrides(&self) -> Result<()> {
        let parser = Self::augment_args(Command::new("mem")).allow_external_subcommands(true);
        let matches = parser.try_get_matches();
        let Ok(before) = matches.and_then(|matches| Self::from_arg_matches(&matches)) else {
            return Ok(());
        };
        let option = if before.agent.is_some() && before.agent != self.agent {
            "--agent"
        } else if before.root.is_some() && before.root != self.root {
            "--root"
        } else {
            return Ok(());
        };
        let hint = "give it once, and put `--` before any text that may start with a hyphen";
        Err(usage(format!("{option} is given twice, with different values"), hint))
    }

    pub fn root_path(&self) -> Result<PathBuf> {
        let path = self.root.clone().map_or_else(default_root, Ok)?;
        // A host's settings, a unit file or quotes leave `~` as it is.
        match (path.strip_prefix("~"), env::home_dir()) {
            (Ok(rest), Some(home)) => Ok(home.join(rest)),
            _ if path.as_os_str().as_encoded_bytes().starts_with(b"~") => Err(usage(
                format!("the store `{}` starts with a `~` that cannot be expanded", path.display()),
                "give its whole path",
            )),
            _ => Ok(path),
        }
    }

    /// Tells whether the store is somewhere other than the default under the home directory.
    pub fn has_custom_root(&self) -> bool {
        let usual = env::home_dir().map(|home| home.join(".local/share/mem"));
        self.root_path().ok() != usual
    }

    /// Returns the agent that the command line or the environment names.
    pub fn named_agent(&self) -> Result<Option<AgentName>> {
        match (&self.agent, env::var_os("MEM_AGENT")) {
            (Some(name), _) => name.parse().map(Some),
            (None, Some(name)) => match name.to_str() {
                Some(name) => name.parse().map(Some).map_err(|error: Error| error.at("MEM_AGENT")),
                None => Err(usage("MEM_AGENT is not UTF-8", "set it to NAME or TENANT/NAME")),
            },
            (None, None) => Ok(None),
        }
    }
}

impl Session {
    pub fn open(globals: Globals) -> Result<Self> {
        Ok(Self { root: Root::open(globals.root_path()?, clock()?)?, globals })
    }

    pub fn is_json(&self) -> bool {
        self.globals.json
    }

    /// Tells whether a person is there to answer a question.
    pub fn is_interactive(&self) -> bool {
        io::stdin().is_terminal() && !self.is_json()
    }

    /// Opens the memory that the command is about.
    pub fn memory(&self) -> Result<Memory> {
        match &self.globals.dir {
            Some(dir) => Memory::open_dir(&self.root, dir),
            None => self.open_agent(&self.agent()?),
        }
    }

    pub fn open_agent(&self, agent: &AgentName) -> Result<Memory> {
        Ok(Memory::open(&self.root, agent)?.with_actor("cli"))
    }

    pub fn agent(&self) -> Result<AgentName> {
        let here = || self.root.default_agent(env::current_dir().ok().as_deref());
        self.globals.named_agent()?.map_or_else(here, Ok)
    }

    /// Turns an outcome into JSON, or into the text that `render` makes of it.
    pub fn reply<T: Serialize>(
        &self,
        outcome: Outcome<T>,
        render: impl FnOnce(&Outcome<T>) -> String,
    ) -> Reply {
        let mut reply = Reply::default();
        match self.is_json().then(|| serde_json::to_value(&outcome)) {
            Some(Ok(Value::Object(fields))) => reply.fields = fields,
            _ => reply.text = render(&outcome),
        }
        reply.warnings = outcome.warnings;
        reply
    }
}

fn default_root() -> Result<PathBuf> {
    match env::var_os("MEM_ROOT") {
        // Falling back would put one deployment's memory in another's store.
        Some(path) if path.is_empty() => {
            Err(usage("MEM_ROOT is empty", "set it to a directory, or unset it"))
        }
        Some(path) => Ok(path.into()),
        None => {
            let data =
                env::var_os("XDG_DATA_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
            let data = data.or_else(|| Some(env::home_dir()?.join(".local/share")));
            data.map(|data| data.join("mem"))
                .ok_or_else(|| usage("there is no home directory", "pass --root or set MEM_ROOT"))
        }
    }
}

pub fn clock() -> Result<Clock> {
    let Some(time) = env::var_os("MEM_NOW").filter(|time| !time.is_empty()) else {
        return Ok(Clock::default());
    };
    let time = chrono::DateTime::parse_from_rfc3339(time.to_string_lossy().trim());
    let hint = "write it as 2026-03-31T09:00:00Z, or unset it";
    time.map(|time| Clock::fixed(time.to_utc()))
        .map_err(|_| usage("MEM_NOW is not an RFC 3339 time", hint))
}

pub fn own_path() -> Result<PathBuf> {
    env::current_exe().context("cannot tell where mem is installed").hint("install it again")
}
