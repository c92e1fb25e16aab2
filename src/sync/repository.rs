//! The local git data, and the plumbing that fills it, reads it and pushes from it.
//!
//! It is a bare repository with one ref. It holds nothing that the remote and the agent's directory
//! do not, so whenever it is in doubt it is thrown away.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::Path;
use std::time::Duration;

use chrono::{DateTime, Utc};

use super::git::{Git, GitOutput};
use crate::error::{Error, ErrorKind, Result};

const TIP: &str = "refs/mem/tip";
/// Is there while the repository holds history that was fetched again after it had been cleared.
const REFETCHED: &str = "refetched";
const PROBES: &str = "probes";
/// How much longer than the first contact a transfer may take.
const TRANSFER_FACTOR: u32 = 20;

pub struct Repository<'a> {
    git: Git<'a>,
    timeout: Duration,
    is_in_doubt: Cell<bool>,
}

/// The branch of the remote that holds the memory.
#[derive(Clone)]
pub struct RemoteBranch {
    pub branch: String,
    /// `None` in an empty remote.
    pub tip: Option<String>,
}

/// A push that did not land.
pub struct PushFailure {
    pub error: Error,
    /// Whether the remote's branch was locked, so that another try may succeed.
    pub was_locked: bool,
}

/// A file, link or submodule in a commit.
pub struct TreeEntry {
    pub path: Vec<u8>,
    pub is_file: bool,
    pub id: String,
    pub size: u64,
}

pub fn is_object_id(text: &str) -> bool {
    matches!(text.len(), 40 | 64) && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

impl<'a> Repository<'a> {
    /// Opens or creates the repository. The caller holds its lock.
    pub fn open(git: Git<'a>, timeout: Duration) -> Result<Self> {
        let repository = Self { git, timeout, is_in_doubt: Cell::new(false) };
        repository.lay_out()?;
        Ok(repository)
    }

    /// `git init` would copy the user's templates, hooks among them. A lock file can only be that
    /// of a git that was killed.
    fn lay_out(&self) -> Result<()> {
        let folder = self.git.folder;
        let lay_out = || {
            for inner in ["objects", "refs"] {
                std::fs::create_dir_all(folder.join(inner))?;
            }
            for lock in [&format!("{TIP}.lock"), "packed-refs.lock", "shallow.lock", "gc.pid"] {
                remove(&folder.join(lock))?;
            }
            remove(&folder.join("objects/maintenance.lock"))?;
            put(&folder.join("HEAD"), "ref: refs/heads/main\n")
        };
        lay_out().map_err(|cause| Error::io("prepare", folder.display(), &cause))
    }

    /// Writes the repository's own settings, for a remote whose ids are as long as `id`.
    fn configure(&self, id: &str) -> Result<()> {
        let config = match id.len() {
            64 => "repositoryformatversion = 1\n[extensions]\nobjectformat = sha256",
            _ => "repositoryformatversion = 0",
        };
        self.put("config", &format!("[core]\nbare = true\n{config}\n"))
    }

    fn put(&self, name: &str, text: &str) -> Result<()> {
        let path = self.git.folder.join(name);
        put(&path, text).map_err(|cause| Error::io("write", path.display(), &cause))
    }

    /// Throws all objects away.
    pub fn clear(&self) -> Result<()> {
        self.is_in_doubt.set(false);
        let folder = self.git.folder;
        std::fs::remove_dir_all(folder)
            .map_err(|cause| Error::io("clear", folder.display(), &cause))?;
        self.lay_out()
    }

    /// Tells whether a command has failed here, or git finds the data damaged.
    pub fn is_in_doubt(&self) -> bool {
        self.is_in_doubt.get() || self.verify().is_err()
    }

    pub fn verify(&self) -> Result<()> {
        self.local(&["fsck", "--connectivity-only", "--no-dangling"], b"").map(drop)
    }

    pub fn is_empty(&self) -> bool {
        ![TIP, "packed-refs"].iter().any(|name| self.git.folder.join(name).exists())
    }

    /// Tells whether older history has been dropped.
    pub fn is_shallow(&self) -> bool {
        self.git.folder.join("shallow").exists()
    }

    /// Asks the remote for its default branch or, where that has no commit, the likeliest other.
    pub fn head(&self) -> Result<RemoteBranch> {
        let arguments =
            ["ls-remote", "--symref", "--", &self.git.remote.url, "HEAD", "refs/heads/*"];
        let listing = self.checked("reach", self.git.connect(&arguments, self.timeout)?)?.text();
        let lines = || listing.lines().filter_map(|line| line.split_once('\t'));
        let default = lines().filter(|(_, name)| *name == "HEAD");
        let default = default.filter_map(|(target, _)| target.strip_prefix("ref: refs/heads/"));
        let branches: BTreeMap<&str, &str> = lines()
            .filter(|(id, _)| is_object_id(id))
            .filter_map(|(id, name)| Some((name.strip_prefix("refs/heads/")?, id)))
            .collect();
        let mut likely = default.chain(["main", "master"]).chain(branches.keys().copied());
        match likely.find_map(|branch| branches.get_key_value(branch)) {
            Some((branch, tip)) => {
                self.configure(tip)?;
                Ok(RemoteBranch { branch: (*branch).to_owned(), tip: Some((*tip).to_owned()) })
            }
            None => self.unborn_head(),
        }
    }

    /// Only a clone learns what an empty remote calls its default branch. A push to another one
    /// would leave people who clone it with nothing checked out.
    fn unborn_head(&self) -> Result<RemoteBranch> {
        // The clone of a sync that was killed may still be running, so each has its own folder.
        let probe = format!("{PROBES}/{}", std::process::id());
        let sweep = || _ = std::fs::remove_dir_all(self.git.folder.join(PROBES));
        sweep();
        let arguments =
            ["clone", "-q", "--bare", "--template=", "--", &self.git.remote.url, &probe];
        self.checked("reach", self.git.connect(&arguments, self.timeout)?)?;
        let read = |name| std::fs::read_to_string(self.git.folder.join(&probe).join(name));
        let [head, config] = ["HEAD", "config"].map(|name| read(name).unwrap_or_default());
        sweep();
        self.configure(&"0".repeat(if config.contains("= sha256") { 64 } else { 40 }))?;
        let branch = head.trim().strip_prefix("ref: refs/heads/").unwrap_or("main");
        Ok(RemoteBranch { branch: branch.to_owned(), tip: None })
    }

    /// With `is_again`, the history that comes is dropped by the next [`Self::tidy`].
    pub fn fetch(&self, branch: &str, is_again: bool) -> Result<()> {
        if is_again {
            self.tidy_later()?;
        }
        let (url, refspec) = (&self.git.remote.url, format!("+refs/heads/{branch}:{TIP}"));
        let quietly = ["-q", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules"];
        let arguments = [&["fetch"], &quietly[..], &["--", url, &refspec]].concat();
        let fetch = || self.git.connect(&arguments, self.timeout.saturating_mul(TRANSFER_FACTOR));
        let ran = match fetch()? {
            // It may have met the fetch of a sync that was killed.
            ran if !ran.is_ok() && ran.complaint.contains(TIP) => fetch()?,
            ran => ran,
        };
        self.checked("fetch from", ran).map(drop)
    }

    /// Pushes a commit that follows the branch's tip. It is never forced.
    pub fn push(&self, commit: &str, branch: &str) -> Result<(), PushFailure> {
        let (url, refspec) = (&self.git.remote.url, format!("{commit}:refs/heads/{branch}"));
        let plainly = ["-q", "--no-verify", "--no-follow-tags", "--recurse-submodules=no"];
        let arguments = [&["push"], &plainly[..], &["--", url, &refspec]].concat();
        let ran = self.git.connect(&arguments, self.timeout.saturating_mul(TRANSFER_FACTOR));
        let was_locked = ran.as_ref().is_ok_and(|ran| ran.complaint.contains(".lock"));
        let pushed = ran.and_then(|ran| self.checked("push to", ran));
        pushed.map(drop).map_err(|error| PushFailure { error, was_locked })
    }

    /// Has the next [`Self::tidy`] drop the history, which may hold what was purged.
    pub fn tidy_later(&self) -> Result<()> {
        self.put(REFETCHED, "")
    }

    /// Drops the history before `commit` if it was fetched again: a purge had cleared it.
    pub fn tidy(&self, commit: &str) -> Result<()> {
        let marker = self.git.folder.join(REFETCHED);
        if !marker.exists() {
            return Ok(());
        }
        self.put("shallow", &format!("{commit}\n"))?;
        self.local(&["update-ref", TIP, commit], b"")?;
        self.local(&["gc", "--quiet", "--prune=now"], b"")?;
        remove(&marker).map_err(|cause| Error::io("remove", marker.display(), &cause))
    }

    pub fn has(&self, commit: &str) -> Result<bool> {
        Ok(self.git.local(&["cat-file", "-e", &format!("{commit}^{{commit}}")], b"")?.is_ok())
    }

    /// Tells whether `older` is `newer` or in its history. A commit that is not here is neither.
    pub fn leads_to(&self, older: &str, newer: &str) -> Result<bool> {
        let arguments = ["merge-base", "--is-ancestor", older, newer];
        Ok(older == newer || self.git.local(&arguments, b"")?.is_ok())
    }

    pub fn entries(&self, commit: &str) -> Result<Vec<TreeEntry>> {
        let listing = self.local(&["ls-tree", "-r", "-l", "-z", "--full-tree", commit], b"")?;
        let entry = |record: &[u8]| {
            let (about, path) = record.split_at(memchr::memchr(b'\t', record)?);
            let mut words = str::from_utf8(about).ok()?.split_whitespace();
            let is_file = words.next()?.starts_with("100");
            let id = words.nth(1)?.to_owned();
            let size = words.next()?.parse().unwrap_or(0);
            Some(TreeEntry { path: path[1..].to_vec(), is_file, id, size })
        };
        Ok(listing.output.split(|byte| *byte == 0).filter_map(entry).collect())
    }

    /// Returns the content of each object, in order.
    pub fn blobs(&self, ids: &[&str]) -> Result<Vec<Vec<u8>>> {
        let request: String = ids.iter().flat_map(|id| [id, "\n"]).collect();
        let output = self.local(&["cat-file", "--batch"], request.as_bytes())?.output;
        let mut rest = &output[..];
        let next = |_| {
            let (header, after) = rest.split_at(memchr::memchr(b'\n', rest)? + 1);
            let size = str::from_utf8(header).ok()?.split_whitespace().nth(2)?.parse().ok()?;
            let (content, after) = after.split_at_checked(size)?;
            rest = after.get(1..)?;
            Some(content.to_vec())
        };
        ids.iter()
            .map(next)
            .collect::<Option<_>>()
            .ok_or_else(|| self.damage("an object is missing"))
    }

    /// Returns the time and message of the last commits up to `tip`, newest first.
    pub fn messages(&self, tip: &str, most: usize) -> Result<Vec<(DateTime<Utc>, String)>> {
        let count = format!("--max-count={most}");
        let log = self.local(&["rev-list", "--format=%ct%n%B%x00", &count, tip, "--"], b"")?.text();
        let message = |record: &str| {
            // Each record opens with a line that names the commit.
            let (time, message) = record.trim_start().split_once('\n')?.1.split_once('\n')?;
            Some((DateTime::from_timestamp(time.parse().ok()?, 0)?, message.to_owned()))
        };
        Ok(log.split('\0').filter_map(message).collect())
    }

    /// Makes a commit that sets or, for `None`, deletes these files, and returns its id. The bytes
    /// go in as they are: `fast-import` knows no filter, identity, signature or hook.
    pub fn commit(
        &self,
        parent: Option<&str>,
        changes: &[(String, Option<Vec<u8>>)],
        message: &str,
        at: DateTime<Utc>,
    ) -> Result<String> {
        let (time, length) = (at.timestamp().max(0), message.len());
        let from = parent.map(|parent| format!("from {parent}\n")).unwrap_or_default();
        let mut stream = format!(
            "feature done\ncommit {TIP}\nmark :1\ncommitter mem <mem@localhost> {time} +0000\n\
             data {length}\n{message}\n{from}"
        )
        .into_bytes();
        for (path, content) in changes {
            let path = path.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n");
            let _ = match content {
                Some(bytes) => write!(stream, "M 100644 inline \"{path}\"\ndata {}\n", bytes.len()),
                None => write!(stream, "D \"{path}\""),
            };
            stream.extend(content.iter().flatten().chain(b"\n"));
        }
        stream.extend(b"\nget-mark :1\ndone\n");
        let id = self.local(&["fast-import", "--quiet", "--force"], &stream)?.text();
        Some(id.trim().to_owned())
            .filter(|id| is_object_id(id))
            .ok_or_else(|| self.damage("no commit"))
    }

    fn local(&self, arguments: &[&str], input: &[u8]) -> Result<GitOutput> {
        let ran = self.git.local(arguments, input)?;
        if ran.is_ok() { Ok(ran) } else { Err(self.damage(&ran.complaint)) }
    }

    fn damage(&self, cause: &str) -> Error {
        self.is_in_doubt.set(true);
        let message = format!("git failed in {}: {cause}", self.git.folder.display());
        Error::new(ErrorKind::Io, message, "check the disk, and that git is 2.31 or later")
    }

    fn checked(&self, action: &str, ran: GitOutput) -> Result<GitOutput> {
        if ran.is_ok() {
            return Ok(ran);
        }
        Err(Error::new(
            ErrorKind::Remote,
            format!("cannot {action} the remote {}: {}", self.git.remote.url, ran.complaint),
            "check that it exists and that git may use it, then sync again; memory works meanwhile",
        ))
    }
}

/// Leaves a file that is right as it is, so that a sync with nothing to do writes nothing.
fn put(path: &Path, text: &str) -> io::Result<()> {
    let is_right = std::fs::read(path).is_ok_and(|bytes| bytes == text.as_bytes());
    if is_right { Ok(()) } else { std::fs::write(path, text) }
}

fn remove(path: &Path) -> io::Result<()> {
    match std::fs::remove_file(path) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(()),
        removed => removed,
    }
}
