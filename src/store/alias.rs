//! Names for what must not, or cannot, be a file's name: a keyed hash of it.
//!
//! The key is kept apart in `.mem`, so that a copy of the conversations alone does not let anyone
//! try every phone number against the names. Machines that each made one before they met keep both.

use std::collections::BTreeSet;

use siphasher::sip128::SipHasher24;

use super::folder::Folder;
use super::view::View;
use crate::error::{Error, ErrorKind, Result, Warning, WarningKind};
use crate::text::names;

pub const KEY: &str = ".mem/key";
const KEY_DIGITS: usize = 32;
const PREFIX: &str = "alias-";

/// An agent's keys. It has none until a conversation needs an alias.
#[derive(Clone, Default, PartialEq)]
pub struct Keys(BTreeSet<u128>);

impl Keys {
    pub fn read(view: &View<'_>) -> Result<Self> {
        view.read(KEY).and_then(Self::of_file)
    }

    /// Reads an agent's keys, also for a caller that has no view.
    pub fn of(folder: &Folder) -> Result<Self> {
        folder.read(KEY).and_then(Self::of_file)
    }

    fn of_file(bytes: Option<Vec<u8>>) -> Result<Self> {
        let Some(bytes) = bytes else { return Ok(Self::default()) };
        Self::parse(&String::from_utf8_lossy(&bytes)).ok_or_else(|| {
            let hint = "restore it from a backup; deleting it cuts aliased conversations off from their ids";
            Error::new(ErrorKind::Damaged, format!("{KEY}: it is not a key"), hint)
        })
    }

    /// Gives an agent its first key. The caller holds the write lock.
    pub fn create(folder: &Folder) -> Result<Self> {
        let keys = Self::random().map_err(|cause| folder.error("write", KEY, &cause))?;
        keys.add_to(folder).map(|()| keys)
    }

    pub fn random() -> std::io::Result<Self> {
        let mut key = [0; 16];
        getrandom::fill(&mut key).map_err(std::io::Error::other)?;
        Ok(Self([u128::from_le_bytes(key)].into()))
    }

    /// Reads one or more keys as [`Self::render`] gives them.
    pub fn parse(text: &str) -> Option<Self> {
        let key = |digits: &str| {
            let is_whole =
                digits.len() == KEY_DIGITS && digits.bytes().all(|byte| byte.is_ascii_hexdigit());
            u128::from_str_radix(digits, 16).ok().filter(|_| is_whole)
        };
        text.split_whitespace()
            .map(key)
            .collect::<Option<_>>()
            .map(Self)
            .filter(|keys| !keys.is_empty())
    }

    pub fn render(&self) -> String {
        self.0.iter().map(|key| format!("{key:0KEY_DIGITS$x}\n")).collect()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    #[must_use]
    pub fn joined(&self, others: &Self) -> Self {
        Self(&self.0 | &others.0)
    }

    /// Adds these to an agent's keys. The caller holds the write lock.
    pub fn add_to(&self, folder: &Folder) -> Result<()> {
        let text = self.joined(&Self::of(folder)?).render();
        folder
            .replace_durably(KEY, Some(text.as_bytes()))
            .map_err(|cause| folder.error("write", KEY, &cause))
    }

    /// Returns the alias of a name under each key.
    pub fn aliases(&self, name: &str) -> Vec<String> {
        self.0.iter().map(|key| alias(*key, name)).collect()
    }
}

fn alias(key: u128, name: &str) -> String {
    let (first, second) =
        SipHasher24::new_with_key(&key.to_le_bytes()).hash(name.as_bytes()).as_u64();
    format!("{PREFIX}{}-{}", names::short_id(first), names::short_id(second))
}

/// Returns what stands in for an alias while there is no key, and so no folder can have one.
pub fn unkeyed(name: &str) -> String {
    alias(0, name)
}

/// Warns, of an agent that has no key, if there are aliases among the names in `parent`.
pub fn warn_of_missing_key(folder: &Folder, parent: &str) {
    if folder.names(parent).is_ok_and(|names| names.iter().any(|(name, _)| is_alias(name))) {
        let message = format!(
            "{KEY} is missing, so the conversations that have an alias already are found only by that; restore it from a backup, or sync the machine that logged them and then this one"
        );
        folder.warn(Warning::new(WarningKind::Alias, message));
    }
}

pub fn is_alias(name: &str) -> bool {
    let halves = name.strip_prefix(PREFIX).and_then(|hash| hash.split_once('-'));
    halves
        .is_some_and(|(first, second)| names::hash_in(first).and(names::hash_in(second)).is_some())
}
