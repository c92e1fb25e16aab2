//! A model as commands use it: converted once, saved beside the downloads, and mapped into memory.
//!
//! ```text
//! file = data  layout and calibration  start of the layout:u64  identity:u64
//! ```
//!
//! The file is a cache. One that is missing, altered or made from other files or by another build
//! is made again, and where it cannot be saved each process converts the model for itself.

use std::collections::BTreeMap;
use std::fs::{self, DirBuilder, File};
use std::hash::{Hash, Hasher};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, FileExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, SystemTime};

use bytes::Bytes;
use fearless_simd::Level;
use memmap2::Mmap;
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use super::calibration::Calibration;
use super::embedder::Embedder;
use super::error::ModelError;
use super::location::locate;
use super::{config, safetensors, tokenizer};
use crate::durable;

/// No owner on the hub has a name that starts with a dot.
const FOLDER: &str = ".converted";

/// A saved file is given this time of modification, in seconds, so that any later write shows. A
/// checksum would cost each process as much as running the model.
const UNTOUCHED: Duration = Duration::from_secs(1_700_000_000);

const SOURCES: [&str; 8] = [
    config::ARCHITECTURE_FILE,
    config::MODULES_FILE,
    config::POOLING_FILE,
    config::SENTENCE_FILE,
    tokenizer::SETTINGS_FILE,
    tokenizer::VOCABULARY_FILE,
    tokenizer::JSON_FILE,
    safetensors::WEIGHTS_FILE,
];
/// How much of the end of each source goes into a model's identity.
const SAMPLE_BYTES: u64 = 2048;

/// One copy of each model serves the whole process, however many agents and threads use it.
static OPEN: Mutex<BTreeMap<PathBuf, Arc<Model>>> = Mutex::new(BTreeMap::new());

pub struct Model {
    pub embedder: Embedder,
    pub calibration: Calibration,
    /// The key under which its vectors may be cached.
    pub identity: u64,
    /// The file that is mapped, unless the model was converted in memory.
    file: Option<File>,
}

/// Opens a model by its name or folder, as [`locate`] takes them, and converts it unless that is done.
pub fn open(model: &str, models_dir: &Path) -> Result<Arc<Model>, ModelError> {
    Model::open(&locate(model, models_dir)?, models_dir)
}

impl Model {
    fn open(folder: &Path, models_dir: &Path) -> Result<Arc<Self>, ModelError> {
        // A download keeps its name when the store is moved.
        let place = folder.strip_prefix(models_dir).unwrap_or(folder);
        let name = format!("{:016x}", xxh3_64(place.as_os_str().as_encoded_bytes()));
        let (path, identity) = (models_dir.join(FOLDER).join(name), identity_of(folder));
        let mut open = OPEN.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = open.get(&path)
            && known.identity == identity
            && known.file.as_ref().is_none_or(is_untouched)
        {
            return Ok(known.clone());
        }
        let model = match Self::load(folder, &path, identity) {
            Some(model) => model,
            None => Self::convert(folder, &path, identity)?,
        };
        let model = Arc::new(model);
        open.insert(path, model.clone());
        Ok(model)
    }

    fn load(folder: &Path, path: &Path, identity: u64) -> Option<Self> {
        let file = File::open(path).ok().filter(is_untouched)?;
        #[allow(unsafe_code)]
        // SAFETY: `save` replaces the file by renaming another over it, and never writes into it.
        let data = Bytes::from_owner(unsafe { Mmap::map(&file) }.ok()?);
        let (rest, _) = data.split_last_chunk().filter(|(_, it)| **it == identity.to_le_bytes())?;
        let (rest, start) = rest.split_last_chunk()?;
        let described = rest.get(usize::try_from(u64::from_le_bytes(*start)).ok()?..)?;
        let (layout, calibration) = postcard::from_bytes(described).ok()?;
        let embedder = Embedder { layout, data, level: Level::new(), folder: folder.into() };
        Some(Self { embedder, calibration, identity, file: Some(file) })
    }

    fn convert(folder: &Path, path: &Path, identity: u64) -> Result<Self, ModelError> {
        let lock = lock(path);
        // Another process may have done it while the lock was awaited.
        if let Some(model) = Self::load(folder, path, identity) {
            return Ok(model);
        }
        let embedder = Embedder::open(folder)?;
        let calibration = Calibration::measure(&embedder)?;
        let model = Self { embedder, calibration, identity, file: None };
        let partial = path.with_extension("partial");
        if lock.is_ok() && model.save(&partial).and_then(|()| fs::rename(&partial, path)).is_err() {
            let _ = fs::remove_file(partial);
        }
        Ok(model)
    }

    fn save(&self, path: &Path) -> io::Result<()> {
        let Embedder { layout, data, .. } = &self.embedder;
        let mut end =
            postcard::to_allocvec(&(layout, self.calibration)).map_err(io::Error::other)?;
        end.extend([data.len() as u64, self.identity].map(u64::to_le_bytes).as_flattened());
        let mut file =
            File::options().write(true).create(true).truncate(true).mode(0o600).open(path)?;
        file.write_all(data)?;
        file.write_all(&end)?;
        file.set_modified(SystemTime::UNIX_EPOCH + UNTOUCHED)?;
        durable::sync_all(&file)
    }
}

fn is_untouched(file: &File) -> bool {
    let modified = file.metadata().and_then(|metadata| metadata.modified());
    modified.is_ok_and(|time| time == SystemTime::UNIX_EPOCH + UNTOUCHED)
}

/// Makes and locks the folder that `path` is in.
fn lock(path: &Path) -> io::Result<File> {
    let folder = path.parent().unwrap_or(path);
    DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    File::open(folder).and_then(|folder| folder.lock().map(|()| folder))
}

/// Hashes this build and a sample of the model's files, since all of them would take too long. It
/// leaves out what a container image does not keep: inodes, and fractions of a second.
fn identity_of(folder: &Path) -> u64 {
    let sample = |name: &str| {
        let file = File::open(folder.join(name)).ok()?;
        let metadata = file.metadata().ok()?;
        let mut end = vec![0; metadata.len().min(SAMPLE_BYTES) as usize];
        file.read_exact_at(&mut end, metadata.len().saturating_sub(SAMPLE_BYTES)).ok()?;
        Some((metadata.len(), metadata.mtime(), end))
    };
    let mut hasher = Xxh3::new();
    (env!("MEM_BUILD_FINGERPRINT"), SOURCES.map(sample)).hash(&mut hasher);
    hasher.finish()
}
