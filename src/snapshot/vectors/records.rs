//! A cache file of vectors, mapped into memory.
//!
//! It is a list of records, each `key:u64 scale:f32 values:i8* checksum:u32`. The checksum is seeded
//! with the model's identity, so a damaged record and one of another model are both simply not there.
//! Other processes may have the file mapped, so it is only added to or replaced.

use std::io::{self, Seek, SeekFrom, Write};

use bytes::Bytes;
use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, i8x32, i16x32, i32x16};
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
    level: Level,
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
        Self { format, saved, added: Vec::new(), numbers, level: Level::new() }
    }

    /// Counts the records, unsound ones too.
    pub fn len(&self) -> usize {
        (self.saved.len() + self.added.len()) / self.format.width()
    }

    /// Returns the number of the record with a key.
    pub fn find(&self, key: u64) -> Option<u32> {
        self.numbers.get(&key).copied()
    }

    pub fn probe(&self, number: u32) -> Probe {
        let (scale, values) = parts(self.get(number));
        Probe { values: values.iter().map(|value| i16::from(*value)).collect(), scale }
    }

    pub fn cosine(&self, number: u32, probe: &Probe) -> f32 {
        let (scale, values) = parts(self.get(number));
        scale * probe.scale * dispatch!(self.level, simd => dot(simd, values, &probe.values)) as f32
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
        let kept: Vec<&[u8]> = kept.into_iter().map(|(_, number)| self.get(*number)).collect();
        let _ = folder.remove(path).and_then(|()| {
            let (mut file, _) = folder.open_to_write(path)?;
            file.lock()?;
            file.seek(SeekFrom::End(0))?;
            file.write_all(&kept.concat())
        });
    }

    fn get(&self, number: u32) -> &[u8] {
        let start = number as usize * self.format.width();
        let rest = match start.checked_sub(self.saved.len()) {
            Some(start) => &self.added[start..],
            None => &self.saved[start..],
        };
        &rest[..self.format.width()]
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
fn parts(record: &[u8]) -> (f32, &[i8]) {
    let scale = record[KEY..HEAD].try_into().map_or(0.0, f32::from_le_bytes);
    (scale, bytemuck::cast_slice(&record[HEAD..record.len() - TAIL]))
}

#[inline(always)]
fn dot<S: Simd>(simd: S, bytes: &[i8], probe: &[i16]) -> i32 {
    let ((bytes, last_bytes), (probe, rest)) = (bytes.as_chunks::<32>(), probe.as_chunks::<32>());
    let mut sums = i32x16::splat(simd, 0);
    for (bytes, probe) in bytes.iter().zip(probe) {
        let (low, high) = i8x32::from_slice(simd, bytes).widen();
        sums += low.combine(high).pairwise_dot_product(i16x32::from_slice(simd, probe));
    }
    let rest = last_bytes.iter().zip(rest).map(|(a, b)| i32::from(*a) * i32::from(*b));
    sums.reduce_sum() + rest.sum::<i32>()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cosines_are_those_of_the_vectors_before_and_after_a_compaction() {
        let unit = |step: f32| {
            let values: Vec<f32> = (0..70_u8).map(|at| (f32::from(at) * step).sin()).collect();
            let length = values.iter().map(|value| value * value).sum::<f32>().sqrt();
            Vec::from_iter(values.iter().map(|value| value / length))
        };
        let vectors = [(1, unit(0.5)), (2, unit(0.52)), (3, unit(0.56))];
        let (home, format) =
            (tempfile::TempDir::new().unwrap(), Format { dimensions: 70, seed: 1 });
        let folder = Folder::open(home.path()).unwrap();
        let read = |format| Records::read(Some(&folder), "vectors", format);
        read(format).add(Some(&folder), "vectors", &vectors);
        let before = read(format);
        before.compact(&folder, "vectors", |key| key != 2);
        let after = read(format);
        assert_eq!((after.len(), after.find(2)), (2, None));
        assert_eq!(read(Format { seed: 2, ..format }).find(1), None);

        let expected: f32 = vectors[0].1.iter().zip(&vectors[2].1).map(|(a, b)| a * b).sum();
        for records in [before, after] {
            let [first, last] = [1, 3].map(|key| records.find(key).unwrap());
            for probe in [Probe::of(&vectors[0].1), records.probe(first)] {
                assert!((records.cosine(last, &probe) - expected).abs() < 0.003);
            }
        }
    }
}
