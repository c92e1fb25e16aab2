//! A bare repository, and ways to look into it, tamper with it and get between it and `mem`.

use std::fs;
use std::net::TcpListener;
use std::os::fd::OwnedFd;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tempfile::TempDir;

use crate::store::{Store, Tree, put, run, tree};

pub struct Remote {
    home: TempDir,
    pub url: String,
}

impl Remote {
    pub fn new() -> Self {
        let home = TempDir::new().unwrap();
        let remote = Self { url: home.path().join("bare.git").display().to_string(), home };
        remote.begin_anew();
        remote
    }

    /// Returns one that is reached through `git daemon` on loopback.
    pub fn behind_a_daemon() -> Self {
        let (remote, listener) = (Self::new(), TcpListener::bind("127.0.0.1:0").unwrap());
        let url = format!("git://{}/bare.git", listener.local_addr().unwrap());
        let home = remote.home.path().to_owned();
        std::thread::spawn(move || {
            for stream in listener.incoming().map(Result::unwrap) {
                let [input, output] = [stream.try_clone().unwrap(), stream].map(OwnedFd::from);
                let mut daemon = git(&home);
                daemon.args(["daemon", "--inetd", "--export-all", "--enable=receive-pack"]);
                daemon.arg(format!("--base-path={}", home.display())).arg("--log-destination=none");
                daemon.stdin(input).stdout(output).stderr(Stdio::null()).status().unwrap();
            }
        });
        Self { url, ..remote }
    }

    pub fn path(&self) -> PathBuf {
        self.home.path().join("bare.git")
    }

    /// Replaces it with an empty repository.
    pub fn begin_anew(&self) {
        let _ = fs::remove_dir_all(self.path());
        create(&self.path());
    }

    /// Returns a store that has synced with it.
    pub fn machine(&self) -> Store {
        let store = Store::new();
        self.join(&store);
        store
    }

    pub fn join(&self, store: &Store) -> String {
        store.ok(&format!("sync --remote {}", self.url))
    }

    /// Returns two stores that share these facts of the topic `notes`.
    pub fn pair(&self, facts: &[&str]) -> [Store; 2] {
        let first = Store::new();
        facts.iter().for_each(|fact| _ = first.ok(&format!("write -t notes {fact}")));
        self.join(&first);
        [first, self.machine()]
    }

    #[track_caller]
    pub fn git(&self, line: &str, input: &str) -> String {
        run(git(&self.path()).args(shlex::split(line).unwrap()), input).ok().trim().to_owned()
    }

    pub fn tip(&self) -> String {
        self.git("rev-parse HEAD", "")
    }

    /// Returns the files that a clone of it has.
    pub fn files(&self) -> Tree {
        let mut files = tree(self.clone().path());
        files.retain(|path, _| !path.starts_with(".git/"));
        files
    }

    /// Changes it as a person with a clone would.
    pub fn edit(&self, change: impl FnOnce(&Path)) {
        let clone = self.clone();
        change(clone.path());
        for line in ["add -A", "commit -m edited", "push origin HEAD"] {
            run(git(clone.path()).args(line.split(' ')), "").ok();
        }
    }

    fn clone(&self) -> TempDir {
        let clone = TempDir::new().unwrap();
        run(git(clone.path()).arg("clone").arg(self.path()).arg("."), "").ok();
        clone
    }
}

pub fn create(path: &Path) {
    fs::create_dir_all(path).unwrap();
    run(git(path).args(["init", "--bare", "--initial-branch=trunk"]), "").ok();
}

pub fn git(folder: &Path) -> Command {
    let mut git = Command::new("git");
    git.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).current_dir(folder);
    git.env("GIT_CONFIG_NOSYSTEM", "1").args([
        "-c",
        "user.name=t",
        "-c",
        "user.email=t@example.com",
    ]);
    git
}

/// Returns all objects of a repository, unpacked. One that does not exist has none.
pub fn objects(repository: &Path) -> String {
    let arguments = ["--git-dir=.", "cat-file", "--batch", "--batch-all-objects"];
    let output = repository.exists().then(|| git(repository).args(arguments).output().unwrap());
    assert!(output.as_ref().is_none_or(|output| output.status.success()), "{output:?}");
    String::from_utf8_lossy(&output.map(|output| output.stdout).unwrap_or_default()).into_owned()
}

pub fn git_data(store: &Store) -> PathBuf {
    store.root().join(".sync/local/main/git")
}

pub fn script(path: &Path, text: &str) {
    // A file that this process wrote could be busy when run, if another thread forked meanwhile.
    put(&path.with_extension("txt"), format!("#!/bin/sh\n{text}\n"));
    run(Command::new("cp").arg(path.with_extension("txt")).arg(path), "").ok();
    fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
}

/// Returns `mem` with a shell script in git's place. In it, `real "$@"` runs git, and `$call` counts
/// the calls from 1.
pub fn with_git(store: &Store, line: &str, body: &str) -> Command {
    let (folder, path) = (store.home().join("bin"), std::env::var("PATH").unwrap());
    put(&folder.join("calls"), "");
    let calls = folder.join("calls").display().to_string();
    script(
        &folder.join("git"),
        &format!(
            "PATH='{path}'; real() {{ git \"$@\"; }}\n\
             echo \"$*\" >>{calls}; call=$(($(wc -l <{calls})))\n{body}"
        ),
    );
    let mut command = store.command(line);
    command.env("PATH", folder);
    command
}

/// Returns the calls that the last script of [`with_git`] got.
pub fn calls(store: &Store) -> Vec<String> {
    fs::read_to_string(store.home().join("bin/calls")).unwrap().lines().map(str::to_owned).collect()
}

/// Syncs the stores in turn until all have all, and checks that their files are the same.
#[track_caller]
pub fn settle(stores: &[&Store]) {
    stores.iter().chain(stores).for_each(|store| _ = store.ok("sync"));
    let readable = |store: &Store| -> Vec<_> {
        let files = store.files().into_iter();
        files.map(|(path, bytes)| (path, bytes.escape_ascii().to_string())).collect()
    };
    stores.iter().for_each(|store| assert_eq!(readable(store), readable(stores[0])));
}

/// Returns the texts of the archived facts.
pub fn archived(store: &Store) -> Vec<String> {
    let facts = store.ok(&format!("--json show --dir {}", store.path("archive").display()));
    crate::store::each(&serde_json::from_str::<serde_json::Value>(&facts).unwrap()["facts"], "text")
}
