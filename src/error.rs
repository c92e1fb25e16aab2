//! What goes wrong, and what is worth a mention without stopping anything.

use std::fmt::{self, Display};
use std::io;

use serde::Serialize;

/// The result of anything in this library that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure, with its cause and place in the message and the next step in the hint.
#[derive(Debug, Clone, Serialize, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    message: String,
    hint: String,
    #[serde(skip)]
    item: Option<usize>,
}

/// The class of an [`Error`]. It serialises to the `error.kind` of the JSON output.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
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
    /// The remote has lost facts, and it takes a person to say whether they should go here too.
    Unconfirmed,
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
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Warning {
    /// A stable name for the kind of warning, such as `soft-cap`.
    pub kind: &'static str,
    /// What happened, where, and what to do about it.
    pub message: String,
}

impl Warning {
    pub(crate) fn new(kind: &'static str, message: impl Into<String>) -> Self {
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
    /// What the caller should know.
    pub warnings: Vec<Warning>,
}

impl<T> Outcome<T> {
    pub(crate) fn new(value: T, warnings: Vec<Warning>) -> Self {
        Self { value, operation: None, warnings }
    }

    /// Converts the answer, keeping operation and warnings.
    pub fn map<U>(self, convert: impl FnOnce(T) -> U) -> Outcome<U> {
        Outcome { value: convert(self.value), operation: self.operation, warnings: self.warnings }
    }
}
