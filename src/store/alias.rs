//! Names for what must not, or cannot, be a file's name: a keyed hash of it.
//!
//! The key stays in `.mem`, so that a copy of the conversations alone does not let anyone try
//! every phone number against the names.

use siphasher::sip128::SipHasher24;

use super::Folder;
use crate::error::{Error, ErrorKind, Result, Warning};
use crate::text::names;

pub const KEY: &str = ".mem/key";
const KEY_DIGITS: usize = 32;
const PREFIX: &str = "alias-";

/// The default key stands in where there is none yet, and so nothing has an alias.
#[derive(Default)]
pub struct Key([u8; 16]);

impl Key {
    /// Reads an agent's key. With `create`, for which the caller holds the write lock, makes one
    /// if there is none.
    pub fn of(folder: &Folder, create: bool) -> Result<Option<Self>> {
        if let Some(bytes) = folder.read(KEY)? {
            return Self::parse(&String::from_utf8_lossy(&bytes)).map(Some).ok_or_else(|| {
                let hint = "restore it from a backup; deleting it cuts aliased conversations off from their ids";
                Error::new(ErrorKind::Damaged, format!("{KEY}: it is not a key"), hint)
            });
        }
        if !create {
            return Ok(None);
        }
        let mut key = [0; 16];
        getrandom::fill(&mut key)
            .map_err(|cause| folder.error("write", KEY, &std::io::Error::other(cause)))?;
        Self(key).save(folder).map(|()| Some(Self(key)))
    }

    /// Reads a key as [`Self::spell`] gives it.
    pub fn parse(text: &str) -> Option<Self> {
        let digits = text.trim();
        let is_whole =
            digits.len() == KEY_DIGITS && digits.bytes().all(|byte| byte.is_ascii_hexdigit());
        Some(Self(u128::from_str_radix(digits, 16).ok().filter(|_| is_whole)?.to_le_bytes()))
    }

    pub fn spell(&self) -> String {
        format!("{:0KEY_DIGITS$x}", u128::from_le_bytes(self.0))
    }

    /// Makes this the key of an agent that has none, and tells whether it is the agent's now. The
    /// caller holds the write lock.
    pub fn adopt(&self, folder: &Folder) -> Result<bool> {
        match Self::of(folder, false)? {
            Some(own) => Ok(own.0 == self.0),
            None => self.save(folder).map(|()| true),
        }
    }

    fn save(&self, folder: &Folder) -> Result<()> {
        let text = self.spell() + "\n";
        folder
            .replace_durably(KEY, Some(text.as_bytes()))
            .map_err(|cause| folder.error("write", KEY, &cause))
    }

    pub fn alias(&self, name: &str) -> String {
        let (first, second) = SipHasher24::new_with_key(&self.0).hash(name.as_bytes()).as_u64();
        format!("{PREFIX}{}-{}", names::short_id(first), names::short_id(second))
    }
}

/// Warns, of an agent that has no key, if there are aliases among the names in `parent`.
pub fn warn_of_missing_key(folder: &Folder, parent: &str) {
    if folder.names(parent).is_ok_and(|names| names.iter().any(|(name, _)| is_alias(name))) {
        let message = format!(
            "{KEY} is missing, so the conversations that have an alias already are found only by that, and their ids start new ones; copy the key from a backup, or from the machine that logged them"
        );
        folder.warn(Warning::new("alias", message));
    }
}

pub fn is_alias(name: &str) -> bool {
    let halves = name.strip_prefix(PREFIX).and_then(|hash| hash.split_once('-'));
    halves
        .is_some_and(|(first, second)| names::hash_in(first).and(names::hash_in(second)).is_some())
}
