//! What a confined process is given, and what it must never be.

use std::path::{Path, PathBuf};

use super::Allowed;
use crate::agent::Agent;
use crate::error::{Error, Result};
use crate::store::layout::{CONVERSATIONS, FORMAT_FILE, LOCK, RECORD};

/// Programs, libraries and the system's settings. `/proc` shows nothing of a process outside the
/// confinement but its command line and status.
const SYSTEM: [&str; 13] = [
    "/bin",
    "/etc",
    "/lib",
    "/lib32",
    "/lib64",
    "/libx32",
    "/nix/store",
    "/opt",
    "/proc",
    "/run/systemd/resolve",
    "/sbin",
    "/sys",
    "/usr",
];
/// Not all of `/dev`, where a disk would give away every file on it.
const DEVICES: [&str; 8] = [
    "/dev/full",
    "/dev/null",
    "/dev/ptmx",
    "/dev/pts",
    "/dev/random",
    "/dev/tty",
    "/dev/urandom",
    "/dev/zero",
];

/// Returns all that the process may use. Paths that do not exist are passed over.
pub(super) fn list(agent: &Agent, allowed: &Allowed) -> Allowed {
    let root = &agent.root;
    let mut all = shared(agent, allowed);
    all.read_write.push(agent.path());
    all.read_only.extend([root.settings_path(), root.models_path()]);
    all.read_only.extend(agent.name().map(|agent_name| root.settings_path_of(agent_name)));
    for other in agent.shared().into_iter().filter_map(|(_, other)| other.ok()) {
        all.read_only.extend(other.name().map(|name| root.settings_path_of(name)));
        all.read_only.extend(facts_of(&other));
        all.listed.push(other.path());
    }
    all
}

/// Returns what holds an agent's facts, without its conversations and its history. A grant covers
/// all that is below it, so the directory is granted entry by entry.
fn facts_of(agent: &Agent) -> impl Iterator<Item = PathBuf> {
    let path = agent.path();
    let entries = path.read_dir().into_iter().flatten().flatten().filter(|entry| {
        let name = entry.file_name();
        let is_link = entry.file_type().is_ok_and(|kind| kind.is_symlink());
        !is_link && name != CONVERSATIONS && !name.as_encoded_bytes().starts_with(b".")
    });
    entries.map(|entry| entry.path()).chain([LOCK, FORMAT_FILE, RECORD].map(|file| path.join(file)))
}

/// Returns the grants that lie outside the store.
fn shared(agent: &Agent, allowed: &Allowed) -> Allowed {
    let mut all = allowed.clone();
    all.read_write.extend(DEVICES.map(PathBuf::from));
    all.read_only.extend(SYSTEM.map(PathBuf::from));
    all.read_only.extend(std::env::current_exe());
    all.read_only.extend(agent.settings.sources.iter().cloned());
    all.read_only.extend(
        agent.settings.semantic.iter().map(PathBuf::from).filter(|model| model.is_absolute()),
    );
    all
}

/// Refuses a grant that is missing, or that would open the store, another agent or the settings.
pub(super) fn check(agent: &Agent, allowed: &Allowed) -> Result<()> {
    let (root, own) = (&agent.root, agent.writable_name()?);
    for path in allowed.read_write.iter().chain(&allowed.read_only) {
        path.canonicalize().map_err(|cause| {
            Error::usage(
                format!("cannot allow {}: {cause}", path.display()),
                "give a path that exists",
            )
        })?;
    }
    let (store, home) = (real(root.path()), real(&agent.path()));
    let mut others = vec![("the store".to_owned(), store.clone())];
    let mut settings = vec![
        real(&root.settings_path()),
        real(&root.projects_path()),
        real(&root.settings_path_of(own)),
    ];
    for agent_name in root.agents()?.iter().filter(|agent_name| *agent_name != own) {
        let elsewhere = root.settings_of(agent_name).ok().and_then(|settings| settings.path);
        others.extend(elsewhere.map(|path| (format!("the memory of {agent_name}"), real(&path))));
        settings.push(real(&root.settings_path_of(agent_name)));
    }
    let refusal = |path: &Path, what: &str| {
        let hint =
            "run from, and allow, only folders that are apart from the store and from other agents";
        Err(Error::usage(format!("allowing {} would open {what}", path.display()), hint))
    };
    let grants = shared(agent, allowed);
    let writable = grants.read_write.iter().map(|path| (real(path), true));
    let all = writable
        .chain(grants.read_only.iter().map(|path| (real(path), false)))
        .chain([(home.clone(), true)]);
    for (path, is_writable) in all {
        // In the store, an agent has its own directory and the downloaded models.
        let is_own = (path.starts_with(&home) && agent.settings.path.is_none())
            || (!is_writable && path.starts_with(real(&root.models_path())));
        let overlaps = |other: &PathBuf| {
            other.starts_with(&path) || (path.starts_with(other) && !(is_own && *other == store))
        };
        if let Some((what, _)) = others.iter().find(|(_, other)| overlaps(other)) {
            return refusal(&path, what);
        }
        // A settings file may be a link to somewhere else.
        if is_writable && settings.iter().any(|file| file.starts_with(&path)) {
            return refusal(&path, "the settings");
        }
    }
    Ok(())
}

/// Resolves the links in as much of a path as exists.
fn real(path: &Path) -> PathBuf {
    match (path.canonicalize(), path.parent(), path.file_name()) {
        (Ok(real), ..) => real,
        (_, Some(parent), Some(name)) => real(parent).join(name),
        _ => path.to_owned(),
    }
}
