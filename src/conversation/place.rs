//! From a conversation's id to its folder and files.

use std::collections::BTreeSet;

use chrono::NaiveDate;

use crate::error::{Error, ErrorKind, Result};
use crate::guard::Guard;
use crate::snapshot::Snapshot;
use crate::store::alias::{self, Keys};
use crate::store::layout::{CONVERSATIONS, STATE, TRANSCRIPT};
use crate::store::{Folder, Listed, platform};
use crate::text::names;

const LONGEST_ID: usize = 1024;

/// One conversation of an agent.
#[derive(Clone)]
pub(crate) struct Conversation {
    /// The name of its folder: its id, or an alias of that.
    pub name: String,
    /// The id, where the folder cannot have it as its name but the transcript may hold it.
    pub(crate) label: Option<String>,
    /// Its other folders: machines that had not yet exchanged their keys each gave it an alias.
    pub(super) twins: Vec<String>,
}

impl Conversation {
    /// Returns the conversation in the folder of this name.
    pub(super) fn named(name: &str) -> Self {
        Self { name: name.to_owned(), label: None, twins: Vec::new() }
    }

    /// Returns the names of all its folders.
    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        [&self.name].into_iter().chain(&self.twins).map(String::as_str)
    }

    /// Finds a conversation for reading. It need not exist.
    pub fn find(snapshot: &Snapshot<'_>, id: &str) -> Result<Self> {
        Self::locate(&snapshot.agent.guard, snapshot.view.folder(), id, false)
    }

    /// With `is_for_writing`, for which the caller holds the write lock, this makes the key for
    /// aliases if it needs one.
    pub(crate) fn locate(
        guard: &Guard,
        folder: Option<&Folder>,
        id: &str,
        is_for_writing: bool,
    ) -> Result<Self> {
        check_id(id)?;
        if alias::is_alias(id) {
            return Ok(Self::named(id));
        }
        let is_secret = looks_secret(guard, id);
        let exists = |name: &str| folder.is_some_and(|folder| has_folder(folder, name));
        let is_taken_by_twin = || {
            platform::MAY_IGNORE_CASE
                && !exists(id)
                && folder
                    .is_some_and(|folder| folder.stat(&format!("{CONVERSATIONS}/{id}")).is_some())
        };
        let is_fit = names::unfit_for_a_file(id).is_none() && !is_taken_by_twin();
        // A conversation stays where it began, should the guard's settings change.
        if is_fit && exists(id) {
            return Ok(Self::named(id));
        }
        let needs_alias = is_secret || !is_fit;
        let mut keys = folder.map(Keys::of).transpose()?.unwrap_or_default();
        if let Some(folder) = folder.filter(|_| needs_alias && keys.is_empty()) {
            alias::warn_of_missing_key(folder, CONVERSATIONS);
            keys = if is_for_writing { Keys::create(folder)? } else { keys };
        }
        let aliases = keys.aliases(id);
        let mut found = aliases.iter().filter(|alias| exists(alias)).cloned();
        let name = match found.next() {
            Some(name) => name,
            None if needs_alias => aliases.first().cloned().unwrap_or_else(|| alias::unkeyed(id)),
            None => return Ok(Self::named(id)),
        };
        Ok(Self { name, label: (!is_secret).then(|| id.to_owned()), twins: found.collect() })
    }

    pub fn folder(&self) -> String {
        format!("{CONVERSATIONS}/{}", self.name)
    }

    pub(crate) fn state_path(&self) -> String {
        format!("{}/{STATE}", self.folder())
    }
}

pub(super) fn check_id(id: &str) -> Result<()> {
    if id.trim().is_empty() || id.len() > LONGEST_ID {
        let message = "the conversation's id is empty, or longer than 1024 bytes";
        return Err(Error::new(
            ErrorKind::Name,
            message,
            "give any short text that names it, such as ticket-812",
        ));
    }
    Ok(())
}

/// Messaging platforms name a chat by a bare phone number, which in prose would need a cue. Other
/// programs name one by a UUID or by the time, whose digits are no phone number.
pub(crate) fn looks_secret(guard: &Guard, id: &str) -> bool {
    let is_time = |digits: &str| match digits.len() {
        10 | 13 => digits.starts_with('1') && !id.contains(['+', '@']),
        12 | 14 => {
            digits.starts_with("20") && NaiveDate::parse_from_str(&digits[..8], "%Y%m%d").is_ok()
        }
        _ => false,
    };
    let is_phone = |part: &str| {
        (10..=15).contains(&part.len())
            && part.bytes().all(|byte| byte.is_ascii_digit())
            && !is_time(part)
            && !guard.scan(&format!("phone: {part}")).is_empty()
    };
    let parts: Vec<&str> = id.split(|c: char| !c.is_alphanumeric()).collect();
    let has_uuid =
        parts.windows(5).any(|five| five.iter().map(|part| part.len()).eq([8, 4, 4, 4, 12]));
    !guard.scan(id).is_empty() || (!has_uuid && parts.into_iter().any(is_phone))
}

fn has_folder(folder: &Folder, name: &str) -> bool {
    match platform::MAY_IGNORE_CASE {
        true => {
            folder.names(CONVERSATIONS).is_ok_and(|names| names.iter().any(|(own, _)| own == name))
        }
        false => folder.stat(&format!("{CONVERSATIONS}/{name}")).is_some(),
    }
}

/// Returns the name of the conversation's folder that a file is in.
pub(super) fn name_in(path: &str) -> &str {
    path.split('/').nth(1).unwrap_or_default()
}

/// Lists the transcript files of one conversation or of all, each one's oldest first.
pub(super) fn transcripts(
    snapshot: &Snapshot<'_>,
    conversation: Option<&Conversation>,
) -> Result<Vec<Listed>> {
    if let Some(split) = conversation.filter(|it| !it.twins.is_empty()) {
        let names: BTreeSet<&str> = split.names().collect();
        let parts =
            names.into_iter().map(|name| transcripts(snapshot, Some(&Conversation::named(name))));
        return Ok(parts.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect());
    }
    let start = conversation.map_or_else(|| CONVERSATIONS.to_owned(), Conversation::folder);
    let mut listing =
        snapshot.view.list(&start, TRANSCRIPT, &|folder| folder.matches('/').count() < 2)?;
    listing.skipped.iter().for_each(|(_, error)| snapshot.warn_of_skipped(error));
    listing.files.retain(|file| file.path.matches('/').count() == 2);
    Ok(listing.files)
}
