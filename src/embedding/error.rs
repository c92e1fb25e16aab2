//! What can go wrong with a model, and what to do about it.

use std::fmt::Display;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::error::{Error, ErrorKind};

/// A model could not be found, fetched or run.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message shows what its fields mean")]
pub enum ModelError {
    #[error("{name:?} is neither a model name nor a folder")]
    InvalidName { name: String },

    #[error("model {name} is not downloaded: there is no {}", folder.display())]
    NotDownloaded { name: String, folder: PathBuf },

    #[error("the model is missing: there is no {}", path.display())]
    Missing { path: PathBuf },

    #[error("{} is damaged: {reason}", path.display())]
    Damaged { path: PathBuf, reason: String },

    #[error("{}: {feature} is not supported", path.display())]
    Unsupported { path: PathBuf, feature: String },

    #[error("{} changed while it was in use", path.display())]
    Changed { path: PathBuf },

    #[error("cannot use {}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },

    #[error("the hub's address is not an http or https URL")]
    InvalidEndpoint,

    #[error("the hub does not offer {url} (HTTP {status})")]
    NotOnHub { url: String, status: u16 },

    #[error("cannot download {url}: {reason}")]
    Transfer { url: String, reason: String },

    /// Another try may succeed. The hub may have said how long to `wait`.
    #[error("cannot download {url}: {reason}")]
    Interrupted { url: String, reason: String, wait: Option<Duration> },

    #[error("HF_HUB_OFFLINE is set, and Hugging Face's cache has no {file} of revision {revision}")]
    Offline { file: String, revision: String },

    #[error("the hub's token holds characters that no token has")]
    InvalidToken,
}

impl ModelError {
    /// Returns the next step for a person or an agent.
    pub fn hint(&self) -> &'static str {
        match self {
            Self::InvalidName { .. } => {
                "give a name such as sentence-transformers/all-MiniLM-L6-v2, or a folder's path"
            }
            Self::NotDownloaded { .. } => "download it with `mem semantic on`",
            Self::Missing { .. } => {
                "download the model with `mem semantic on`, or give a whole sentence-transformers folder"
            }
            Self::Damaged { .. } => "delete the model's folder and download it again",
            Self::Unsupported { .. } => {
                "use a BERT model with a WordPiece vocabulary, such as \
                 sentence-transformers/all-MiniLM-L6-v2"
            }
            Self::Changed { .. } => "try again once the model is in place",
            Self::Io { .. } => "check the path's permissions and the free space on its disk",
            Self::InvalidEndpoint => "set HF_ENDPOINT to a URL such as https://huggingface.co",
            Self::NotOnHub { .. } => {
                "check the name: it must be a sentence-transformers model with safetensors \
                 weights; a private or gated one needs HF_TOKEN"
            }
            Self::Offline { .. } => "unset HF_HUB_OFFLINE, or give the folder of a model",
            Self::InvalidToken => "correct HF_TOKEN, or unset it",
            Self::Transfer { .. } | Self::Interrupted { .. } => {
                "try again; if it keeps failing, check HF_ENDPOINT, HTTPS_PROXY and SSL_CERT_FILE"
            }
        }
    }

    pub(super) fn io(path: &Path, cause: io::Error) -> Self {
        let path = path.to_owned();
        Self::Io { path, cause }
    }

    /// Classifies a failure to read a file that the model needs.
    pub(super) fn reading(path: &Path, cause: io::Error) -> Self {
        match cause.kind() {
            io::ErrorKind::NotFound => Self::missing(path),
            io::ErrorKind::UnexpectedEof => Self::damaged(path, "it is cut short"),
            io::ErrorKind::InvalidData => Self::damaged(path, cause),
            _ => Self::io(path, cause),
        }
    }

    pub(super) fn missing(path: &Path) -> Self {
        let path = path.to_owned();
        Self::Missing { path }
    }

    pub(super) fn damaged(path: &Path, reason: impl Display) -> Self {
        let (path, reason) = (path.to_owned(), reason.to_string());
        Self::Damaged { path, reason }
    }

    pub(super) fn unsupported(path: &Path, feature: impl Display) -> Self {
        let (path, feature) = (path.to_owned(), feature.to_string());
        Self::Unsupported { path, feature }
    }
}

impl From<ModelError> for Error {
    fn from(fault: ModelError) -> Self {
        Self::new(ErrorKind::Model, fault.to_string(), fault.hint())
    }
}
