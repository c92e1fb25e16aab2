//! One open copy of each model for the whole process, however many agents and threads use it.

use std::collections::BTreeMap;
use std::ops::Deref;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use super::calibration::Calibration;
use super::embedder::Embedder;
use super::error::ModelError;

static OPEN: Mutex<BTreeMap<PathBuf, Arc<SharedEmbedder>>> = Mutex::new(BTreeMap::new());

/// An open model, and its calibration once that is known.
pub struct SharedEmbedder {
    embedder: Embedder,
    pub calibration: OnceLock<Calibration>,
    stamps: Vec<Stamp>,
}

/// A file's inode, size and time of change.
type Stamp = (u64, u64, i64, i64);

impl SharedEmbedder {
    /// Opens the model in `folder`, unless it is open and none of its files has changed.
    pub fn open(folder: &Path) -> Result<Arc<Self>, ModelError> {
        let stamps = stamps(folder);
        let mut open = OPEN.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = open.get(folder).filter(|known| known.stamps == stamps) {
            return Ok(known.clone());
        }
        let embedder = Embedder::open(folder)?;
        let shared = Arc::new(Self { embedder, calibration: OnceLock::new(), stamps });
        open.insert(folder.to_owned(), shared.clone());
        Ok(shared)
    }
}

impl Deref for SharedEmbedder {
    type Target = Embedder;

    fn deref(&self) -> &Embedder {
        &self.embedder
    }
}

fn stamps(folder: &Path) -> Vec<Stamp> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let files = entries.filter_map(|entry| entry.path().metadata().ok());
    files.map(|file| (file.ino(), file.len(), file.ctime(), file.ctime_nsec())).collect()
}
