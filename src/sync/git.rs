//! Running `git` so that the user's credentials and ssh settings count, and nothing else of theirs.

use std::cell::OnceCell;
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, ExitStatus};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process_group};

use super::remote::Remote;
use crate::error::{Error, ErrorKind, Result};
use crate::text::visible::{counted, excerpt};

/// What would point git at another repository, as in a hook that runs `mem sync`.
const INHERITED: [&str; 14] = [
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_CONFIG",
    "GIT_DIR",
    "GIT_GRAFT_FILE",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_NAMESPACE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_QUARANTINE_PATH",
    "GIT_REPLACE_REF_BASE",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
];
const OVERRIDES: [&str; 14] = [
    "core.fsmonitor=false",
    "core.hooksPath=/dev/null",
    "core.ignoreCase=false",
    "core.logAllRefUpdates=false",
    "core.precomposeUnicode=false",
    // A process in the background would outlive the lock.
    "gc.autoDetach=false",
    "maintenance.autoDetach=false",
    "i18n.logOutputEncoding=UTF-8",
    "init.defaultBranch=main",
    "log.showSignature=false",
    "protocol.ext.allow=never",
    "push.gpgSign=false",
    "push.negotiate=false",
    "push.pushOption=",
];
const LONGEST_PAUSE: Duration = Duration::from_millis(20);

/// The `git` program, bound to one bare repository and one remote.
pub struct Git<'a> {
    pub folder: &'a Path,
    pub remote: &'a Remote,
    /// Whether git and ssh may ask on the terminal. They then have no time limit.
    pub may_prompt: bool,
    /// The settings that switch off the hooks in the user's config, once they have been looked up.
    pub hook_switches: OnceCell<Vec<String>>,
}

/// How a command ended.
pub struct GitOutput {
    /// `None` if it was stopped for taking too long.
    status: Option<ExitStatus>,
    pub output: Vec<u8>,
    /// What it said went wrong, on one line and without credentials.
    pub complaint: String,
}

impl GitOutput {
    pub fn is_ok(&self) -> bool {
        self.status.is_some_and(|status| status.success())
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.output).into_owned()
    }
}

impl Git<'_> {
    /// Runs a command that stays on this machine.
    pub fn local(&self, arguments: &[&str], input: &[u8]) -> Result<GitOutput> {
        self.run(&mut self.command(arguments, self.without_hooks()?), input, None)
    }

    /// Runs a command that talks to the remote, and stops it after `limit` unless a person is there.
    pub fn connect(&self, arguments: &[&str], limit: Duration) -> Result<GitOutput> {
        // A sync with nothing to do runs only `ls-remote`, which has no hooks.
        let mut settings =
            if arguments[0] == "ls-remote" { Vec::new() } else { self.without_hooks()? };
        settings.extend(self.remote.rewrite_rule().map(|(key, url)| (key, url.to_owned())));
        let mut command = self.command(arguments, settings);
        if self.may_prompt {
            return self.run(&mut command, b"", None);
        }
        command.env("GIT_TERMINAL_PROMPT", "0").env("GCM_INTERACTIVE", "never");
        // Otherwise ssh opens the terminal by itself, whatever its standard input is.
        if std::env::var_os("SSH_ASKPASS_REQUIRE").is_none_or(|value| value != "force") {
            command.env("SSH_ASKPASS_REQUIRE", "force").env("SSH_ASKPASS", "false");
        }
        // In a group of its own it can be stopped with its helpers, and a kill that is meant for
        // mem does not leave a push half done, with its lock in a remote on this machine.
        self.run(command.process_group(0), b"", Some(limit))
    }

    /// From git 2.54 on, hooks can be defined in the config, where `core.hooksPath` does not reach.
    /// Only a switch by each hook's name works in all those versions.
    fn without_hooks(&self) -> Result<Vec<(String, String)>> {
        if self.hook_switches.get().is_none() {
            let arguments = ["config", "-z", "--name-only", "--get-regexp", r"^hook\..*\.event$"];
            let keys = self.run(&mut self.command(&arguments, Vec::new()), b"", None)?.text();
            let switch = |key: &str| Some(format!("{}enabled", key.strip_suffix("event")?));
            let _ = self.hook_switches.set(keys.split('\0').filter_map(switch).collect());
        }
        let switches = self.hook_switches.get().into_iter().flatten();
        Ok(switches.map(|key| (key.clone(), "false".to_owned())).collect())
    }

    /// `settings` go through the environment, which takes any key and hides them from other users.
    fn command(&self, arguments: &[&str], settings: Vec<(String, String)>) -> Command {
        let mut command = Command::new("git");
        command.current_dir(self.folder).env("LC_ALL", "C").env("GIT_NO_REPLACE_OBJECTS", "1");
        INHERITED.iter().for_each(|name| _ = command.env_remove(name));
        command.args(OVERRIDES.iter().flat_map(|setting| ["-c", setting]));
        command.arg("--git-dir").arg(self.folder).args(arguments);
        // mem reads a clone's `HEAD`, which with reftable is only a stub.
        command.env("GIT_DEFAULT_REF_FORMAT", "files");
        let count = std::env::var("GIT_CONFIG_COUNT").ok().and_then(|count| count.parse().ok());
        for ((key, value), number) in settings.into_iter().zip(u64::from(count.unwrap_or(0_u32))..)
        {
            command.env(format!("GIT_CONFIG_KEY_{number}"), key);
            command.env(format!("GIT_CONFIG_VALUE_{number}"), value);
            command.env("GIT_CONFIG_COUNT", (number + 1).to_string());
        }
        command
    }

    /// Nameless files stand in for pipes: none can fill up, be cut short by mem's death, or be held
    /// open by an ssh connection that stays for reuse.
    fn run(
        &self,
        command: &mut Command,
        input: &[u8],
        limit: Option<Duration>,
    ) -> Result<GitOutput> {
        let is_push = command.get_args().any(|argument| argument == "push");
        let failed = |cause: io::Error| Error::io("run git in", self.folder.display(), &cause);
        let scratch = || tempfile::tempfile_in(self.folder).map_err(failed);
        let (mut stdin, stdout, stderr) = (scratch()?, scratch()?, scratch()?);
        stdin.write_all(input).and_then(|()| stdin.rewind()).map_err(failed)?;
        command.stdin(stdin).stdout(stdout.try_clone().map_err(failed)?);
        let spawned = command.stderr(stderr.try_clone().map_err(failed)?).spawn();
        let mut child = spawned.map_err(|cause| match cause.kind() {
            io::ErrorKind::NotFound => Error::new(
                ErrorKind::Remote,
                "there is no `git` on PATH",
                "install git 2.31 or later",
            ),
            _ => failed(cause),
        })?;
        let status = wait(&mut child, limit).map_err(failed)?;
        let [output, errors] = [stdout, stderr].map(contents);
        let said = self.remote.hide_in(&String::from_utf8_lossy(&errors.map_err(failed)?));
        if !status.is_some_and(|status| status.success()) {
            self.refuse_full_disk(&said, is_push)?;
        }
        let complaint = match (status, limit) {
            (None, Some(limit)) => {
                format!("no answer in {}", counted(limit.as_secs() as usize, "second"))
            }
            (Some(status), _) if said.trim().is_empty() => format!("git ended with {status}"),
            _ => one_line(&said),
        };
        Ok(GitOutput { status, output: output.map_err(failed)?, complaint })
    }

    /// Fails if git did for want of space here. It may have had no room even to say so.
    fn refuse_full_disk(&self, said: &str, is_push: bool) -> Result<()> {
        let probe = || tempfile::tempfile_in(self.folder)?.write_all(&[0; 4096]);
        let is_own = |line: &&str| !is_push && !line.starts_with("remote:");
        let is_said = said.lines().filter(is_own).any(|line| {
            ["No space left on device", "Out of diskspace", "Disk quota exceeded"]
                .iter()
                .any(|words| line.contains(words))
        });
        let cause = if is_said { Err(io::ErrorKind::StorageFull.into()) } else { probe() };
        cause.map_err(|cause| Error::io("write git's data in", self.folder.display(), &cause))
    }
}

fn wait(child: &mut Child, limit: Option<Duration>) -> io::Result<Option<ExitStatus>> {
    let Some(limit) = limit else {
        return child.wait().map(Some);
    };
    let started = Instant::now();
    while started.elapsed() < limit {
        if let Some(status) = child.try_wait()? {
            return Ok(Some(status));
        }
        std::thread::sleep(
            (started.elapsed() / 16).clamp(Duration::from_micros(200), LONGEST_PAUSE),
        );
    }
    // It is not reaped yet, so its id cannot have passed to a stranger.
    kill_process_group(Pid::from_child(child), Signal::KILL)?;
    child.wait().map(|_| None)
}

fn contents(mut file: File) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind().and_then(|()| file.read_to_end(&mut bytes)).map(|_| bytes)
}

/// Keeps git's diagnosis, and drops its advice, which is for people with a work tree.
fn one_line(said: &str) -> String {
    let is_advice = |line: &&str| {
        ["hint:", "To ", "Please make sure", "and the repository exists", "error: failed to push"]
            .iter()
            .any(|opening| line.starts_with(opening))
    };
    let lines = said.lines().map(str::trim).filter(|line| !line.is_empty() && !is_advice(line));
    let lines = lines.map(|line| line.trim_start_matches("fatal: ").trim_end_matches(['.', ':']));
    excerpt(&lines.collect::<Vec<_>>().join(": "), 400)
}
