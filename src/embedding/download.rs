//! Downloading a model so that its folder is whole or absent.
//!
//! The files gather in a hidden folder beside the final one, which is renamed into place once
//! they are synced and the model has been seen to work.

use std::fs::{self, DirBuilder, File};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::config::{self, Config};
use super::embedder::Embedder;
use super::error::ModelError;
pub use super::hub::DEFAULT_ENDPOINT;
use super::hub::{Connection, RemoteFile, Repository};
use super::location::{HubName, absolute};
use super::safetensors::WEIGHTS_FILE;
use super::tokenizer::{self, Tokenizer};
use crate::config::Hub;
use crate::durable::sync_all;
use crate::network::Proxies;

const STALL_TIMEOUT: Duration = Duration::from_secs(60);
/// The pauses before each further try of a file, unless the hub asks for another.
const PAUSES: [Duration; 3] =
    [Duration::from_millis(500), Duration::from_secs(1), Duration::from_secs(2)];

/// How far the download of one file has come.
#[derive(Clone, Copy, Debug)]
pub struct Progress<'a> {
    /// The file's path within the model.
    pub file: &'a str,
    /// The bytes received so far; each file's first report has zero.
    pub received: u64,
    /// The file's size, if the hub gives it.
    pub total: Option<u64>,
}

/// Downloads the model `owner/name` into `models_dir`, and returns its absolute folder.
///
/// A working copy is kept, with no use of the network; a damaged one is replaced. The usual proxy
/// variables apply, and so do the system's certificates or `SSL_CERT_FILE`.
pub fn download(
    name: &str,
    models_dir: &Path,
    hub: impl Into<Hub>,
    progress: &mut dyn FnMut(Progress<'_>),
) -> Result<PathBuf, ModelError> {
    let proxies = Proxies::from_variables(&|name| std::env::var(name).ok());
    let connection =
        Connection { hub: hub.into(), proxies, timeout: STALL_TIMEOUT, sleep: std::thread::sleep };
    download_over(connection, name, models_dir, progress)
}

pub(super) fn download_over(
    connection: Connection,
    name: &str,
    models_dir: &Path,
    progress: &mut dyn FnMut(Progress<'_>),
) -> Result<PathBuf, ModelError> {
    let name = HubName::parse(name)?;
    let folder = absolute(&name.folder(models_dir))?;
    if try_out(&folder).is_ok() {
        return Ok(folder);
    }
    let sleep = connection.sleep;
    let repository = Repository::new(name, connection)?;

    // No model's name starts with a dot, so these cannot collide with one.
    let beside = |suffix| folder.with_file_name(format!(".{}.{suffix}", name.model));
    let _lock = lock(&beside("lock"))?;
    // Another process may have finished this download while the lock was awaited.
    if try_out(&folder).is_ok() {
        return Ok(folder);
    }
    let mut staging = Staging { folder: beside("partial"), repository, sleep, progress };
    (staging.fill()).map_err(|error| staging.name_after_hub(error, name))?;
    staging.move_to(&folder)?;
    Ok(folder)
}

fn try_out(folder: &Path) -> Result<(), ModelError> {
    Embedder::open(folder)?.embed(&["Hello"]).map(drop)
}

/// A download in progress. Dropping it removes whatever was not moved into place.
struct Staging<'a> {
    folder: PathBuf,
    repository: Repository,
    sleep: fn(Duration),
    progress: &'a mut dyn FnMut(Progress<'_>),
}

impl Staging<'_> {
    /// Fetches the small files first, so that an unsupported model is refused before its weights.
    fn fill(&mut self) -> Result<(), ModelError> {
        // A process that was killed leaves its files behind.
        remove_folder(&self.folder)?;
        self.fetch(config::ARCHITECTURE_FILE)?;
        self.fetch(config::POOLING_FILE)?;
        self.fetch_if_present(config::MODULES_FILE)?;
        self.fetch_if_present(config::SENTENCE_FILE)?;
        let config = Config::read(&self.folder)?;

        let has_vocabulary = self.fetch_if_present(tokenizer::SETTINGS_FILE)?
            && self.fetch_if_present(tokenizer::VOCABULARY_FILE)?;
        if !has_vocabulary {
            self.fetch(tokenizer::JSON_FILE)?;
        }
        Tokenizer::open(&self.folder, &config)?;

        self.fetch(WEIGHTS_FILE)?;
        try_out(&self.folder)
    }

    fn fetch_if_present(&mut self, file: &str) -> Result<bool, ModelError> {
        match self.fetch(file) {
            // If it was begun, then it exists.
            Err(ModelError::NotOnHub { status: 404, .. } | ModelError::Offline { .. })
                if !self.folder.join(file).exists() =>
            {
                Ok(false)
            }
            fetched => fetched.map(|()| true),
        }
    }

    fn fetch(&mut self, file: &str) -> Result<(), ModelError> {
        if let Some(cached) = self.repository.find_cached(file) {
            let copied = self.save(file, &cached);
            if copied.is_ok() || self.repository.is_offline {
                return copied;
            }
        }
        let mut pauses = PAUSES.into_iter();
        loop {
            let saved = self.repository.describe(file).and_then(|remote| self.save(file, &remote));
            match (&saved, pauses.next()) {
                (Err(ModelError::Interrupted { wait, .. }), Some(pause))
                    if wait.is_none_or(|wait| wait <= STALL_TIMEOUT) =>
                {
                    (self.sleep)(wait.unwrap_or(pause));
                }
                _ => return saved,
            }
        }
    }

    fn save(&mut self, file: &str, remote: &RemoteFile) -> Result<(), ModelError> {
        let path = self.folder.join(file);
        let writing = |error| ModelError::io(&path, error);
        let mut output = create(&path)?;
        let mut progress = Progress { file, received: 0, total: remote.bytes };
        let mut report = |progress| {
            if remote.cached.is_none() {
                (self.progress)(progress);
            }
        };
        report(progress);
        self.repository.fetch(remote, |chunk| {
            output.write_all(chunk).map_err(writing)?;
            progress.received += chunk.len() as u64;
            report(progress);
            Ok(())
        })?;
        sync_all(&output).map_err(writing)?;
        sync_parent(&path)
    }

    fn move_to(self, folder: &Path) -> Result<(), ModelError> {
        remove_folder(folder)?;
        fs::rename(&self.folder, folder).map_err(|error| ModelError::io(folder, error))?;
        sync_parent(folder)
    }

    /// Makes an error name the hub's file, since the staged copy is about to be removed.
    fn name_after_hub(&self, error: ModelError, name: HubName<'_>) -> ModelError {
        let on_hub = |path: &Path| {
            let file = path.strip_prefix(&self.folder).unwrap_or(path);
            name.folder(Path::new("")).join(file)
        };
        match error {
            ModelError::Unsupported { path, feature } => {
                ModelError::unsupported(&on_hub(&path), feature)
            }
            ModelError::Damaged { path, reason } => ModelError::Transfer {
                url: on_hub(&path).display().to_string(),
                reason: format!("what arrived is damaged: {reason}"),
            },
            other => other,
        }
    }
}

impl Drop for Staging<'_> {
    fn drop(&mut self) {
        // If this fails, the next download clears the folder.
        let _ = remove_folder(&self.folder);
    }
}

/// Waits for the lock. Its file is never deleted, since two processes could then both hold one.
fn lock(path: &Path) -> Result<File, ModelError> {
    let file = create(path)?;
    file.lock().map_err(|error| ModelError::io(path, error))?;
    Ok(file)
}

/// Creates a file and the folders above it, with the modes that the store uses.
fn create(path: &Path) -> Result<File, ModelError> {
    if let Some(parent) = path.parent() {
        (DirBuilder::new().recursive(true).mode(0o700))
            .create(parent)
            .map_err(|error| ModelError::io(parent, error))?;
    }
    (File::options().write(true).create(true).truncate(true))
        .mode(0o600)
        .open(path)
        .map_err(|error| ModelError::io(path, error))
}

fn sync_parent(path: &Path) -> Result<(), ModelError> {
    let parent = path.parent().unwrap_or(path);
    File::open(parent)
        .and_then(|folder| sync_all(&folder))
        .map_err(|error| ModelError::io(parent, error))
}

fn remove_folder(folder: &Path) -> Result<(), ModelError> {
    match fs::remove_dir_all(folder) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(ModelError::io(folder, error)),
        _ => Ok(()),
    }
}
