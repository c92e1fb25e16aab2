//! `mem hook`. To a host, exit code 2 means "block the user's prompt", so whatever goes wrong
//! here ends with 0 and a message for the user.

use std::env;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use mem::plain::{excerpt, visible};
use mem::{Error, ErrorKind, HookEvent, Host, HostScope, Result};
use serde_json::{Value, json};

use super::input;
use super::reply::{self, Reply};
use super::session::{Globals, clock, usage};

/// The longest that a prompt may be delayed, for example by a lock that a stopped process holds.
const TIMEOUT: Duration = Duration::from_secs(5);

#[derive(clap::Args)]
pub struct Args {
    /// Do nothing in a project that has its own hook; `connect --global` sets this
    #[arg(long)]
    global: bool,
    /// Do nothing where the host's settings have a hook; the plugin sets this
    #[arg(long, conflicts_with = "global")]
    plugin: bool,
    /// The host whose settings run this, as `connect` names it [default: told from the event]
    #[arg(long, value_name = "HOST")]
    host: Option<Host>,
}

pub fn run(args: &Args, globals: &Globals) -> Reply {
    // mem's own model may be a host that has this hook, and its task is no conversation.
    if env::var_os("MEM_INSIDE_MODEL").is_some() {
        return Reply::already_printed();
    }
    let _ = std::thread::Builder::new().spawn(|| {
        std::thread::sleep(TIMEOUT);
        let _held = io::stdout().lock();
        report(&Error::new(
            ErrorKind::Io,
            "memory did not answer in time",
            "`mem check` may say why",
        ));
        // Exiting during a change is safe: a transaction is whole or absent.
        std::process::exit(0);
    });
    match answer(args, globals) {
        Ok(answer) => answer.iter().for_each(print),
        Err(error) => _ = report(&error),
    }
    Reply::already_printed()
}

fn answer(args: &Args, globals: &Globals) -> Result<Option<Value>> {
    let mut event = HookEvent::parse(&input::file(Path::new("-"))?)?;
    if globals.dir.is_some() {
        return Err(usage(
            "a hook cannot be used with --dir",
            "use `mem adopt`, and name that agent",
        ));
    }
    event.host = args.host;
    event.scope = match (args.global, args.plugin) {
        (true, _) => HostScope::Global,
        (_, true) => HostScope::Plugin,
        _ => HostScope::Project,
    };
    // Another host has that variable only by inheritance, if Claude Code started it.
    let project = project_directory().filter(|_| event.sender() == Host::ClaudeCode);
    event.cwd = project.or(event.cwd.take()).or_else(|| env::current_dir().ok());
    event.answer(&globals.root_path()?, clock()?, globals.named_agent()?.as_ref())
}

/// Returns where Claude Code was started. That stays when its shell changes directory.
pub fn project_directory() -> Option<PathBuf> {
    Path::new(&env::var_os("CLAUDE_PROJECT_DIR")?).canonicalize().ok()
}

pub fn report(error: &Error) -> Reply {
    let error = reply::without_secrets(error);
    let message = excerpt(&visible(&format!("mem: {error}; {}", error.hint())), 2000);
    let _ = writeln!(io::stderr(), "{message}");
    print(&json!({"systemMessage": message}));
    Reply::already_printed()
}

fn print(answer: &Value) {
    let _ = io::stdout().write_all(reply::json_line(answer).as_bytes());
}
