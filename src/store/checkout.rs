//! What a project's directory is, apart from its path. Git itself is not run.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::text::names;

/// A working tree of a git repository, or a directory that is in none.
pub struct Checkout {
    pub top: PathBuf,
    /// The git folder that all worktrees of the repository share.
    git: Option<PathBuf>,
}

/// How a project is recognised at another path. These are hashes, since a URL may hold a password.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Identity {
    /// What a worktree shares with its repository, and a renamed folder keeps.
    pub folder: u64,
    /// The repository's own path.
    pub address: Option<u64>,
    pub origin: Option<u64>,
    /// The project's path from the top of its checkout.
    pub inside: PathBuf,
}

impl Checkout {
    /// Returns the checkout that a directory is in. A home directory that is kept in git is none.
    pub fn around(directory: &Path) -> Self {
        let mut above = directory.ancestors().take_while(|folder| !is_home(folder));
        let top = above.find(|folder| folder.join(".git").exists());
        Self { git: top.map(shared_git_folder), top: top.unwrap_or(directory).to_owned() }
    }

    /// Returns the top of the repository's main worktree.
    pub fn main(&self) -> &Path {
        let git = self.git.as_deref().filter(|git| git.ends_with(".git"));
        git.and_then(Path::parent).unwrap_or(&self.top)
    }

    /// Returns a number that is the same for all worktrees, and stays when the folder is renamed.
    pub fn number(&self) -> Option<u64> {
        let metadata = self.git.as_ref().unwrap_or(&self.top).metadata().ok()?;
        // An inode's number alone is given out again as soon as its folder is deleted.
        let marks = format!("{} {:?}", metadata.ino(), metadata.created().ok());
        Some(names::hash_parts([marks.as_str()]))
    }

    fn origin(&self) -> Option<String> {
        let config = fs::read(self.git.as_ref()?.join("config")).ok()?;
        let config = String::from_utf8_lossy(&config);
        let section =
            config.lines().map(str::trim).skip_while(|line| *line != "[remote \"origin\"]");
        let mut values = section.skip(1).take_while(|line| !line.starts_with('['));
        let url = values.find_map(|line| line.strip_prefix("url")?.trim().strip_prefix('='))?;
        Some(url.trim().trim_matches('"').to_owned())
    }

    /// Spells the address of a repository in one way, whatever protocol and user it is reached by.
    fn address(&self, url: &str) -> String {
        let url = url.trim_start_matches("file://");
        let address = match (url.split_once("://"), url.split_once(':')) {
            (Some((_, rest)), _) => rest.split_once('/'),
            (None, parts) => parts.filter(|(host, _)| !host.contains('/')),
        };
        let address = match address {
            Some((authority, path)) => {
                let host = authority.rsplit('@').next().and_then(|host| host.split(':').next());
                format!("{}/{}", host.unwrap_or_default(), path.trim_matches('/')).to_lowercase()
            }
            None => {
                let path = self.main().join(url);
                path.canonicalize().unwrap_or(path).to_string_lossy().into_owned()
            }
        };
        address.trim_end_matches(".git").trim_end_matches('/').to_owned()
    }
}

impl Identity {
    /// Returns what a clone has in common with the repository, or with another clone.
    pub fn addresses(&self) -> impl Iterator<Item = u64> {
        self.address.into_iter().chain(self.origin)
    }

    /// Returns `None` if the directory is not there.
    pub fn of(directory: &Path) -> Option<Self> {
        let checkout = directory.is_dir().then(|| Checkout::around(directory))?;
        let own = checkout.git.as_ref().map(|git| git.to_string_lossy().into_owned());
        let hash = |url: String| names::hash_parts([checkout.address(&url).as_str()]);
        Some(Self {
            folder: checkout.number()?,
            address: own.map(hash),
            origin: checkout.origin().map(hash),
            inside: directory.strip_prefix(&checkout.top).ok()?.to_owned(),
        })
    }
}

pub fn is_home(folder: &Path) -> bool {
    std::env::home_dir()
        .and_then(|home| home.canonicalize().ok())
        .is_some_and(|home| home == folder)
}

/// In a worktree or a submodule, `.git` is a file that says where the folder is.
fn shared_git_folder(top: &Path) -> PathBuf {
    let follow = |from: &Path, file: &str| {
        let file = Some(from.join(file)).filter(|file| file.is_file())?;
        let text = fs::read_to_string(file).ok()?;
        from.join(text.trim_start_matches("gitdir:").trim()).canonicalize().ok()
    };
    let own = follow(top, ".git").unwrap_or_else(|| top.join(".git"));
    follow(&own, "commondir").unwrap_or(own)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_remote_is_one_address() {
        let checkout = Checkout { top: "/code/shop".into(), git: None };
        for url in [
            "git@Example.org:acme/Shop.git",
            "ssh://git@example.org:2222/acme/shop",
            "https://dana:word@example.org/acme/shop.git/",
        ] {
            assert_eq!(checkout.address(url), "example.org/acme/shop");
        }
        assert_eq!(checkout.address("file:///code/shop/.git"), "/code/shop");
    }
}
