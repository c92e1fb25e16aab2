//! What goes wrong, and what is worth a mention without stopping anything.

use std::fmt::{self, Display};
use std::io;

use schemars::JsonSchema;
use serde::Serialize;
use strum::IntoStaticStr;

/// The result of anything in this library that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure, with its cause and place in the message and the next step in the hint.
#[derive(Debug, Clone, Serialize, thiserror::Error, JsonSchema)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    message: String,
    hint: String,
    #[serde(skip)]
    item: Option<usize>,
}

/// The class of an [`Error`]. It serialises to the `error.kind` of the JSON output.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum ErrorKind {
    /// The request makes no sense as given.
    Usage,
    /// A tenant, agent, topic, key or section cannot have this name.
    Name,
    /// The guard refused a secret.
    Secret,
    /// The fact, topic or operation does not exist, or no longer does.
    NotFound,
    /// The request could mean more than one thing.
    Ambiguous,
    /// Memory changed in a way that the request did not expect.
    Conflict,
    /// The text is over a limit that archiving cannot make room for.
    Limit,
    /// A settings file is wrong.
    Settings,
    /// The store was written by a newer version.
    Format,
    /// A file cannot be read or safely changed.
    Damaged,
    /// The operating system refused or failed.
    Io,
    /// The embedding model cannot be fetched or run.
    Model,
    /// The git remote cannot be reached, or refused the push.
    Remote,
    /// The change would destroy or lose something, and it takes a person to order that.
    Unconfirmed,
    /// A request to the server has no token that is valid.
    Unauthorized,
    /// The token does not reach this agent or command.
    Forbidden,
    /// The server has no room or time for the request just now.
    Busy,
}

impl ErrorKind {
    /// Returns the code with which a command exits.
    pub fn exit_code(self) -> u8 {
        match self {
            Self::Usage | Self::Name => 2,
            Self::Secret => 3,
            Self::NotFound | Self::Ambiguous | Self::Conflict | Self::Unconfirmed => 4,
            Self::Limit => 5,
            _ => 1,
        }
    }
}

impl Error {
    /// Creates an error. `message` gives the cause and place, `hint` the next step.
    pub fn new(kind: ErrorKind, message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { kind, message: message.into(), hint: hint.into(), item: None }
    }

    pub(crate) fn usage(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::new(ErrorKind::Usage, message, hint)
    }

    pub(crate) fn io(action: &str, place: impl Display, cause: &io::Error) -> Self {
        let hint = match cause.kind() {
            io::ErrorKind::PermissionDenied => "check its owner and permissions",
            io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => {
                "free some disk space and try again"
            }
            io::ErrorKind::ReadOnlyFilesystem => "use a store on a writable disk",
            io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => "check the path",
            _ => "check the file and its disk, then try again",
        };
        Self::new(ErrorKind::Io, format!("cannot {action} {place}: {cause}"), hint)
    }

    /// Returns the class of this error.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// Returns the next step for a person or an agent.
    pub fn hint(&self) -> &str {
        &self.hint
    }

    /// Returns the position, from 0, of the item of a batch that this is about.
    pub fn item(&self) -> Option<usize> {
        self.item
    }

    pub(crate) fn about_item(self, item: usize) -> Self {
        Self { item: Some(item), ..self }
    }

    pub(crate) fn map_text(self, change: impl Fn(&str) -> String) -> Self {
        Self { message: change(&self.message), hint: change(&self.hint), ..self }
    }

    /// Puts a place, such as a line of a batch, in front of the message.
    #[must_use]
    pub fn at(mut self, place: impl Display) -> Self {
        self.message = format!("{place}: {}", self.message);
        self
    }
}

/// Something that the caller should know, though the request went through.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Warning {
    /// What it is about.
    pub kind: WarningKind,
    /// What happened, where, and what to do about it.
    pub message: String,
}

/// The class of a [`Warning`]. It serialises to a stable name such as `soft-cap`.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, IntoStaticStr, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum WarningKind {
    /// The key for conversation aliases is missing or damaged.
    Alias,
    /// A forgotten topic still has archived facts.
    ArchiveRemains,
    /// A copy in `.mem/base` was damaged and is renewed.
    Base,
    /// Two versions of a fact or file differ.
    Conflict,
    /// A sync service's conflict copy is left out.
    ConflictCopy,
    /// A host needs a further step.
    Connection,
    /// Credentials in a URL were not saved.
    Credentials,
    /// A file cannot be read or changed.
    Damaged,
    /// An imported date could not be used.
    Date,
    /// A file was deleted outside mem.
    Deleted,
    /// A sync destroyed something for good.
    Destroyed,
    /// A file is not UTF-8.
    Encoding,
    /// The fact's last day is past.
    Expired,
    /// Front matter is not valid YAML.
    FrontMatter,
    /// A date lies far ahead.
    FutureDate,
    /// Memory is over a hard cap.
    HardCap,
    /// The history is damaged.
    History,
    /// The index could not be updated.
    Index,
    /// Hand-written lines of the index were archived.
    IndexLines,
    /// An agent's instruction files are left out.
    Instructions,
    /// The change affects facts under a lead-in.
    LeadIn,
    /// The lock cannot be taken.
    Lock,
    /// A turn could not be logged.
    Log,
    /// Two edits or two topics were joined.
    Merged,
    /// A missing file came back from the remote.
    Missing,
    /// The language model did not do all its work.
    Model,
    /// Words like those that were purged remain.
    NearMatch,
    /// The agent has no memory yet.
    NoAgent,
    /// The agent has no reference folders.
    NoSources,
    /// The topic does not exist.
    NoTopic,
    /// An adopted folder holds more than memory.
    NotMemory,
    /// A file is not synced.
    NotSent,
    /// The budget left something out.
    Omitted,
    /// A purge cannot reach copies elsewhere.
    OutOfReach,
    /// A save removed facts that mem had just written.
    Overwritten,
    /// An imported file is one part of several.
    Partial,
    /// The change waits for a person.
    Proposed,
    /// The last operation is a purge, which cannot be undone.
    Purge,
    /// A suspect value in a name was redacted.
    Redacted,
    /// Some of the remote's files were not taken.
    Refused,
    /// Part of a decision failed its checks.
    Rejected,
    /// The remote still holds what was purged.
    Remote,
    /// The remote's history was replaced or set back.
    RemoteHistory,
    /// A topic got another name.
    Renamed,
    /// Two facts have one key.
    RepeatedKey,
    /// An adopted folder has a name that mem uses.
    ReservedFolder,
    /// Retention took, or will take, something for good.
    Retention,
    /// Words that had been removed are back.
    Revived,
    /// A file holds a suspect value.
    Secret,
    /// A suspect value was destroyed.
    SecretDestroyed,
    /// Matching is by words only.
    Semantic,
    /// A shared memory cannot be read.
    Shared,
    /// Some facts stay in the archive.
    Skipped,
    /// Memory is over a soft cap.
    SoftCap,
    /// Transcripts were not removed.
    TranscriptsRemain,
    /// Two files differ only in the spelling of their names.
    Twins,
    /// The change is saved, and the next writer finishes it.
    Unfinished,
    /// A topic is not in the index.
    Unindexed,
    /// A file may still hold what was purged.
    Unreached,
    /// Some imported files have no users to pick from.
    User,
    /// An entry in `.mem` is a folder where a file belongs, or the reverse.
    #[serde(rename = "misfit")]
    #[strum(serialize = "misfit")]
    WrongEntryKind,
}

impl WarningKind {
    /// Returns the name that it has in JSON.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

impl Warning {
    pub(crate) fn new(kind: WarningKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into() }
    }
}

impl Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

/// An answer with its warnings. It serialises to the command's JSON result.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Outcome<T> {
    /// The answer itself.
    #[serde(flatten)]
    pub value: T,
    /// The id under which the change is in the history; `None` when nothing changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub operation: Option<String>,
    /// The ids under which the change waits for a person, if it does. Nothing has changed then.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub proposed: Vec<String>,
    /// What the caller should know.
    pub warnings: Vec<Warning>,
}

impl<T> Outcome<T> {
    pub(crate) fn new(value: T, warnings: Vec<Warning>) -> Self {
        Self { value, operation: None, proposed: Vec::new(), warnings }
    }

    /// Converts the answer, keeping operation and warnings.
    pub fn map<U>(self, convert: impl FnOnce(T) -> U) -> Outcome<U> {
        let Self { value, operation, proposed, warnings } = self;
        Outcome { value: convert(value), operation, proposed, warnings }
    }
}
