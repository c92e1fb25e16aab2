//! `mem run`.
//!
//! Two processes do this. The first stays outside the confinement, passes signals on and removes
//! the temporary folder afterwards. The second confines itself and then becomes the command.

use std::ffi::OsString;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::PathBuf;
use std::process::Command;
use std::{env, fs, io};

use anyhow::Context;
use mem::{Allowed, Result};
use rustix::process::{Pid, Signal, kill_process};
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
use signal_hook::iterator::Signals;

use super::reply::{Reply, WithHint};
use super::session::Session;

/// Tells the second process where the temporary folder is.
const TEMPORARY: &str = "MEM_RUN_TEMPORARY";

#[derive(clap::Args)]
pub struct Args {
    /// Let the command read and change this file or folder too
    #[arg(long, value_name = "PATH")]
    allow: Vec<PathBuf>,
    /// Let the command read and run this file or folder too
    #[arg(long, value_name = "PATH")]
    allow_read: Vec<PathBuf>,
    /// The command and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "CMD")]
    command: Vec<OsString>,
}

pub fn run(args: Args, session: &Session) -> Result<Reply> {
    let memory = session.memory()?;
    let Some(temporary) = env::var_os(TEMPORARY) else {
        let code = supervise()
            .context("cannot start mem again")
            .hint("check TMPDIR, and that mem is still installed")?;
        return Ok(Reply { raw_exit_code: Some(code), ..Reply::default() });
    };
    let here = env::current_dir()
        .context("cannot find the working directory")
        .hint("change to a folder that exists")?;
    let mut allowed = Allowed::default();
    allowed.read_write = [here, temporary.clone().into()].into_iter().chain(args.allow).collect();
    allowed.read_only = args.allow_read;
    memory.confine(&allowed)?;
    let mut command = Command::new(&args.command[0]);
    command
        .args(&args.command[1..])
        .env_remove(TEMPORARY)
        .env("TMPDIR", temporary)
        .env("MEM_ROOT", session.root.path());
    let cause = command.envs(memory.agent().map(|agent| ("MEM_AGENT", agent.to_string()))).exec();
    Err(cause).context(format!("cannot run {}", args.command[0].display())).hint(
        "check the name; a program outside the system's folders needs --allow-read for its folder",
    )
}

/// Runs this command line again with a temporary folder, and returns its exit code.
fn supervise() -> io::Result<u8> {
    let temporary = tempfile::Builder::new()
        .prefix("mem-run-")
        .permissions(fs::Permissions::from_mode(0o700))
        .tempdir()?;
    let mut signals = Signals::new([SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2])?;
    let mut child = Command::new(env::current_exe()?)
        .args(env::args_os().skip(1))
        .env(TEMPORARY, temporary.path())
        .spawn()?;
    let is_in_foreground = rustix::termios::tcgetpgrp(io::stdin())
        .is_ok_and(|group| group == rustix::process::getpgrp());
    loop {
        if let Some(status) = child.try_wait()? {
            return Ok(
                status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8
            );
        }
        // A terminal sends its interrupt and quit keys to the child itself.
        let is_forwarded = |signal: &i32| {
            *signal != SIGCHLD && !(is_in_foreground && [SIGINT, SIGQUIT].contains(signal))
        };
        for signal in signals.wait().filter(is_forwarded).filter_map(Signal::from_named_raw) {
            let _ = kill_process(Pid::from_child(&child), signal);
        }
    }
}
