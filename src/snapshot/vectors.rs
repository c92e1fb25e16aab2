//! The vectors of facts and turns, cached so that only what is new is embedded.
//!
//! A cache file is a list of records, each `key:u64 scale:f32 values:i8* checksum:u32`. The
//! checksum is seeded with the model's identity, so a damaged record and one of another model are
//! both simply not there.

use std::cell::RefCell;
use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};
use std::sync::Arc;

use foldhash::HashMap;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::Snapshot;
use crate::embedding::{self, Calibration, Embedder, SharedEmbedder};
use crate::error::{Error, Result, Warning, WarningKind};
use crate::store::{cache, layout};

/// The most texts that one command embeds, since writers wait while it does.
const MOST_EMBEDDED: usize = 4000;
/// How many texts are embedded between two saves.
const BATCH: usize = 256;
const HEAD: usize = 12;
const TAIL: usize = 4;

pub(super) type OpenModel = (Arc<SharedEmbedder>, Calibration);

/// A query that is embedded once, however many caches it is compared with.
pub(crate) struct QueryText<'a> {
    text: &'a str,
    /// By the identity of their model.
    vectors: RefCell<HashMap<u64, Vec<f32>>>,
}

impl<'a> QueryText<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, vectors: RefCell::default() }
    }

    fn vector(&self, embedder: &Embedder) -> Result<Vec<f32>> {
        let mut vectors = self.vectors.borrow_mut();
        let vector = vectors.entry(embedder.identity()).or_default();
        if vector.is_empty() {
            *vector = embedder.embed(&[self.text])?.concat();
        }
        Ok(vector.clone())
    }
}

/// One cache of vectors, and the model that fills it.
pub(crate) struct Vectors<'a> {
    snapshot: &'a Snapshot<'a>,
    embedder: &'a Embedder,
    calibration: Calibration,
    path: String,
    /// Whether the caller asks for all that the cache should hold.
    is_whole: bool,
    seed: u64,
}

impl<'a> Vectors<'a> {
    /// Returns `None` if no model is switched on or, with a warning, if it cannot be opened.
    pub fn open(snapshot: &'a Snapshot<'a>, name: &str, is_whole: bool) -> Option<Self> {
        let name_of_model = snapshot.agent.settings.semantic.as_ref()?;
        let open = || {
            let folder = embedding::locate(name_of_model, &snapshot.agent.root.models_path());
            folder
                .and_then(|folder| SharedEmbedder::open(&folder))
                .map_err(Error::from)
                .and_then(|embedder| calibration(snapshot, &embedder).map(|it| (embedder, it)))
                .map_err(|error| fall_back(snapshot, &error))
                .ok()
        };
        let (embedder, calibration) = snapshot.model.get_or_init(open).as_ref()?;
        let seed = cache::seed(embedder.identity() ^ snapshot.cache_fingerprint());
        Some(Self {
            snapshot,
            embedder,
            calibration: *calibration,
            path: format!("{}/vectors-{name}", layout::CACHE_FOLDER),
            is_whole,
            seed,
        })
    }

    /// Returns the calibrated cosine of `query` with each text. A text is known by its key, and `text_of` is
    /// asked for it, by its position, only if it has no vector yet. The texts with the latest
    /// `time_of` are embedded first.
    pub fn cosines<T: Ord>(
        &self,
        query: &QueryText<'_>,
        keys: &[u64],
        time_of: impl Fn(usize) -> T,
        text_of: impl Fn(usize) -> String,
    ) -> Option<Vec<Option<f32>>> {
        let cosines = self
            .try_cosines(query, keys, time_of, text_of)
            .map_err(|error| fall_back(self.snapshot, &error))
            .ok()?;
        let missing = cosines.iter().filter(|cosine| cosine.is_none()).count();
        if missing > 0 {
            let message = format!(
                "{missing} texts are not embedded yet, and are matched by their words only; run `mem semantic index`"
            );
            self.snapshot.warn(Warning::new(WarningKind::Semantic, message));
        }
        Some(cosines)
    }

    /// Reads the vectors of some keys, to compare them with each other. The model is not run.
    pub fn stored(&self, keys: &[u64]) -> StoredVectors {
        let mut records: HashMap<u64, Vec<u8>> =
            keys.iter().map(|key| (*key, Vec::new())).collect();
        self.each_record(|record, key| {
            if let Some(own) = key.and_then(|key| records.get_mut(&key)) {
                record.clone_into(own);
            }
        });
        records.retain(|_, record| !record.is_empty());
        StoredVectors { records, calibration: self.calibration }
    }

    fn try_cosines<T: Ord>(
        &self,
        query: &QueryText<'_>,
        keys: &[u64],
        time_of: impl Fn(usize) -> T,
        text_of: impl Fn(usize) -> String,
    ) -> Result<Vec<Option<f32>>> {
        let query = query.vector(self.embedder)?;
        let mut known: HashMap<u64, Option<f32>> = keys.iter().map(|key| (*key, None)).collect();
        let mut records = 0;
        self.each_record(|record, key| {
            records += 1;
            if let Some(cosine) = key.and_then(|key| known.get_mut(&key)) {
                *cosine = Some(self.calibration.standard(dot(record, &query)));
            }
        });
        let wanted = known.values().flatten().count();
        if records > 2 * wanted + BATCH && (self.is_whole || wanted == 0) {
            self.compact(|key| !self.is_whole || known.contains_key(&key));
        }
        let is_new = |at: &usize| {
            known
                .get_mut(&keys[*at])
                .is_some_and(|cosine| cosine.is_none() && cosine.insert(f32::NAN).is_nan())
        };
        let mut missing: Vec<usize> = (0..keys.len()).rev().filter(is_new).collect();
        missing.sort_by_cached_key(|at| std::cmp::Reverse(time_of(*at)));
        let most = if self.snapshot.agent.is_hurried { BATCH } else { MOST_EMBEDDED };
        for at in missing.split_off(most.min(missing.len())) {
            known.insert(keys[at], None);
        }
        for batch in missing.chunks(BATCH) {
            let texts: Vec<String> = batch.iter().map(|at| text_of(*at)).collect();
            let vectors =
                self.embedder.embed(&texts.iter().map(String::as_str).collect::<Vec<_>>())?;
            let mut bytes = Vec::new();
            for (at, vector) in batch.iter().zip(&vectors) {
                // The cosine is taken from the record, so that it is the same when read back.
                let record = self.record(keys[*at], vector);
                known.insert(keys[*at], Some(self.calibration.standard(dot(&record, &query))));
                bytes.extend(record);
            }
            self.write(|file, length| {
                file.seek(SeekFrom::Start(length - length % self.width() as u64))
                    .and_then(|_| file.write_all(&bytes))
            });
        }
        Ok(keys.iter().map(|key| known[key]).collect())
    }

    fn width(&self) -> usize {
        HEAD + self.embedder.dimensions() + TAIL
    }

    fn record(&self, key: u64, vector: &[f32]) -> Vec<u8> {
        let scale = vector.iter().fold(f32::MIN_POSITIVE, |most, value| value.abs().max(most))
            / f32::from(i8::MAX);
        let values = vector.iter().map(|value| (value / scale).round() as i8 as u8);
        let mut record: Vec<u8> =
            key.to_le_bytes().into_iter().chain(scale.to_le_bytes()).chain(values).collect();
        record.extend((xxh3_64_with_seed(&record, self.seed) as u32).to_le_bytes());
        record
    }

    /// Visits each record, with its key if it is sound.
    fn each_record(&self, mut visit: impl FnMut(&[u8], Option<u64>)) {
        let Some((file, _)) = self
            .snapshot
            .cache_folder()
            .and_then(|folder| folder.open_to_read(&self.path).ok().flatten())
        else {
            return;
        };
        let (mut file, mut record) =
            (BufReader::with_capacity(64 * 1024, file), vec![0; self.width()]);
        while file.read_exact(&mut record).is_ok() {
            let (content, checksum) = record.split_at(record.len() - TAIL);
            let is_sound = (xxh3_64_with_seed(content, self.seed) as u32).to_le_bytes() == checksum;
            visit(
                &record,
                content.first_chunk().filter(|_| is_sound).map(|key| u64::from_le_bytes(*key)),
            );
        }
    }

    fn compact(&self, keep: impl Fn(u64) -> bool) {
        let mut kept = Vec::new();
        self.each_record(|record, key| {
            kept.extend(if key.is_some_and(&keep) { record } else { &[] })
        });
        self.write(|file, _| file.write_all(&kept).and_then(|()| file.set_len(kept.len() as u64)));
    }

    /// Changes the cache file, given its length. Readers share the agent's lock, so they take turns
    /// here.
    fn write(&self, change: impl FnOnce(&mut File, u64) -> io::Result<()>) {
        if let Some((mut file, _)) =
            self.snapshot.cache_folder().and_then(|folder| folder.open_to_write(&self.path).ok())
        {
            let _ = file
                .lock()
                .and_then(|()| file.metadata())
                .and_then(|metadata| change(&mut file, metadata.len()));
        }
    }
}

/// Some records of a cache, by their keys.
pub(crate) struct StoredVectors {
    records: HashMap<u64, Vec<u8>>,
    calibration: Calibration,
}

impl StoredVectors {
    /// Adds the vectors of another cache of the same model.
    pub fn joined(mut self, other: Self) -> Self {
        self.records.extend(other.records);
        self
    }

    /// Returns a function that gives the calibrated cosine of one text with another.
    pub fn likeness_to(&self, key: u64) -> impl Fn(u64) -> Option<f32> {
        let vector: Option<Vec<f32>> = self.records.get(&key).map(|record| {
            let values = &record[HEAD..record.len() - TAIL];
            values.iter().map(|value| f32::from(*value as i8) * scale_of(record)).collect()
        });
        move |other| {
            Some(self.calibration.standard(dot(self.records.get(&other)?, vector.as_ref()?)))
        }
    }
}

/// Returns a model's calibration, which is measured once and then cached.
fn calibration(snapshot: &Snapshot<'_>, embedder: &SharedEmbedder) -> Result<Calibration> {
    const CACHE: &str = "calibration";
    if let Some(calibration) = embedder.calibration.get() {
        return Ok(*calibration);
    }
    let folder = snapshot.cache_folder();
    let saved = folder.and_then(|folder| cache::load(folder, CACHE, embedder.identity()));
    if let Some(calibration) = saved.and_then(|bytes| postcard::from_bytes(&bytes).ok()) {
        return Ok(*embedder.calibration.get_or_init(|| calibration));
    }
    let calibration = Calibration::measure(embedder)?;
    if let Some((folder, bytes)) = folder.zip(postcard::to_allocvec(&calibration).ok()) {
        cache::save(folder, CACHE, embedder.identity(), bytes);
    }
    Ok(*embedder.calibration.get_or_init(|| calibration))
}

fn scale_of(record: &[u8]) -> f32 {
    record[8..HEAD].try_into().map_or(0.0, f32::from_le_bytes)
}

fn dot(record: &[u8], query: &[f32]) -> f32 {
    // Eight sums side by side let the compiler use vector instructions.
    let mut sums = [0.0_f32; 8];
    for (values, query) in record[HEAD..].chunks(8).zip(query.chunks(8)) {
        for ((sum, value), query) in sums.iter_mut().zip(values).zip(query) {
            *sum += f32::from(*value as i8) * query;
        }
    }
    scale_of(record) * sums.iter().sum::<f32>()
}

fn fall_back(snapshot: &Snapshot<'_>, error: &Error) {
    snapshot.warn(Warning::new(
        WarningKind::Semantic,
        format!("matching by words only: {error}; {}", error.hint()),
    ));
}
