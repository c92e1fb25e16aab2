//! A cache file of vectors, mapped into memory.
//!
//! It is a list of records, each `key:u64 scale:f32 values:i8* checksum:u32`. The checksum is seeded
//! with the model's identity, so a damaged record and one of another model are both simply not there.
//! Other processes may have the file mapped, so it is only added to or replaced.

use std::io::{self, Seek, SeekFrom, Write};

use bytes::Bytes;
use foldhash::{HashMap, HashMapExt};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::store::{Folder, cache};

const KEY: usize = 8;
const HEAD: usize = KEY + 4;
const TAIL: usize = 4;

/// How the records of one model are written.
#[derive(Clone, Copy)]
pub struct Format {
    pub dimensions: usize,
    pub seed: u64,
}

/// The sound records of a file.
pub struct Records {
    format: Format,
    saved: Bytes,
    /// The records that were made since the file was read. They are numbered after its own.
    added: Vec<u8>,
    numbers: HashMap<u64, u32>,
}

/// A vector in whole numbers, in the width that CPUs multiply fastest.
pub struct Probe {
    values: Vec<i16>,
    scale: f32,
}

impl Format {
    fn width(self) -> usize {
        HEAD + self.dimensions + TAIL
    }

    fn checksum(self, content: &[u8]) -> [u8; TAIL] {
        (xxh3_64_with_seed(content, self.seed) as u32).to_le_bytes()
    }

    fn record(self, key: u64, vector: &[f32]) -> Vec<u8> {
        let scale = vector.iter().fold(f32::MIN_POSITIVE, |most, value| value.abs().max(most))
            / f32::from(i8::MAX);
        let values = vector.iter().map(|value| (value / scale).round() as i8 as u8);
        let mut record: Vec<u8> =
            key.to_le_bytes().into_iter().chain(scale.to_le_bytes()).chain(values).collect();
        record.extend(self.checksum(&record));
        record
    }
}

impl Records {
    pub fn read(folder: Option<&Folder>, path: &str, format: Format) -> Self {
        let file = folder.and_then(|folder| folder.open_to_read(path).ok().flatten());
        let whole = |size: u64| size - size % format.width() as u64;
        let saved = file.and_then(|(file, stat)| cache::map(&file, whole(stat.size)));
        let saved = saved.unwrap_or_default();
        let records = saved.chunks_exact(format.width());
        let mut numbers = HashMap::with_capacity(records.len());
        for (record, number) in records.zip(0..) {
            let (content, checksum) = record.split_at(record.len() - TAIL);
            if let Some(key) =
                content.first_chunk().filter(|_| format.checksum(content) == checksum)
            {
                numbers.insert(u64::from_le_bytes(*key), number);
            }
        }
        Self { format, saved, added: Vec::new(), numbers }
    }

    /// Counts the records, unsound ones too.
    pub fn len(&self) -> usize {
        (self.saved.len() + self.added.len()) / self.format.width()
    }

    pub fn probe(&self, key: u64) -> Option<Probe> {
        let (scale, values) = parts(self.get(key)?);
        Some(Probe { values: values.iter().map(|value| i16::from(*value as i8)).collect(), scale })
    }

    pub fn cosine(&self, key: u64, probe: &Probe) -> Option<f32> {
        let (scale, values) = parts(self.get(key)?);
        let products = values.iter().zip(&probe.values);
        let sum: i32 = products.map(|(a, b)| i32::from(*a as i8) * i32::from(*b)).sum();
        Some(scale * probe.scale * sum as f32)
    }

    /// Adds vectors here and, if that can be done, to the file.
    pub fn add(&mut self, folder: Option<&Folder>, path: &str, vectors: &[(u64, Vec<f32>)]) {
        let start = self.added.len();
        for (key, vector) in vectors {
            self.numbers.insert(*key, self.len() as u32);
            self.added.extend(self.format.record(*key, vector));
        }
        let append = |folder: &Folder| -> io::Result<()> {
            let (mut file, _) = folder.open_to_write(path)?;
            // Readers share the agent's lock, so they take turns here.
            file.lock()?;
            let length = file.metadata()?.len();
            file.seek(SeekFrom::Start(length - length % self.format.width() as u64))?;
            file.write_all(&self.added[start..])
        };
        let _ = folder.map(append);
    }

    /// Replaces the file by a new one with only the records whose keys pass `keep`.
    pub fn compact(&self, folder: &Folder, path: &str, keep: impl Fn(u64) -> bool) {
        let mut kept: Vec<_> = self.numbers.iter().filter(|(key, _)| keep(**key)).collect();
        kept.sort_unstable_by_key(|(_, number)| **number);
        let kept: Vec<&[u8]> = kept.into_iter().filter_map(|(key, _)| self.get(*key)).collect();
        let _ = folder.remove(path).and_then(|()| {
            let (mut file, _) = folder.open_to_write(path)?;
            file.lock()?;
            file.seek(SeekFrom::End(0))?;
            file.write_all(&kept.concat())
        });
    }

    fn get(&self, key: u64) -> Option<&[u8]> {
        let start = *self.numbers.get(&key)? as usize * self.format.width();
        let rest = match start.checked_sub(self.saved.len()) {
            Some(start) => &self.added[start..],
            None => &self.saved[start..],
        };
        Some(&rest[..self.format.width()])
    }
}

impl Probe {
    /// Takes a unit vector, whose products with a record then stay far within 32 bits.
    pub fn of(vector: &[f32]) -> Self {
        const ONE: f32 = 16_384.0;
        let values = vector.iter().map(|value| (value * ONE).round() as i16).collect();
        Self { values, scale: ONE.recip() }
    }
}

/// Returns a record's scale and values.
fn parts(record: &[u8]) -> (f32, &[u8]) {
    let scale = record[KEY..HEAD].try_into().map_or(0.0, f32::from_le_bytes);
    (scale, &record[HEAD..record.len() - TAIL])
}
