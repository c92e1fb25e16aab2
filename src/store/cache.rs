//! Files in `.mem/cache`: checksummed, and never needed.
//!
//! One that is missing, damaged, half written or made by another build or under other settings
//! reads as absent, and a failure to write one is no failure.
//! So they are written in place, with no lock and no sync.

use bytes::Bytes;
use memmap2::MmapOptions;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::folder::Folder;
use super::layout::CACHE_FOLDER;
use super::platform::{self, Stat};

/// The sizes for which memory is asked of the system in one piece. The allocator's comes a page at a
/// time, and in a process that lives for milliseconds those faults are a good part of all it does.
const LARGE: std::ops::Range<u64> = 128 << 10..1 << 30;

/// Returns the seed of a cache's checksums. It changes with the `rules`, which are a hash of the
/// settings that the cache depends on, and with any change to mem's source.
pub fn seed(rules: u64) -> u64 {
    xxh3_64_with_seed(env!("MEM_BUILD_FINGERPRINT").as_bytes(), rules)
}

/// Returns what was saved as `name` under the same `rules`.
pub fn load(folder: &Folder, name: &str, rules: u64) -> Option<Bytes> {
    let (file, stat) = folder.open_to_read(&format!("{CACHE_FOLDER}/{name}")).ok()??;
    let bytes = if LARGE.contains(&stat.size) {
        let mut room = MmapOptions::new().len(stat.size as usize).populate().map_anon().ok()?;
        platform::read_exact_at(&file, &mut room, 0).ok()?;
        Bytes::from_owner(room)
    } else {
        platform::read_all(&file, stat.size).ok()?.into()
    };
    let (content, checksum) = bytes.split_last_chunk::<8>()?;
    (xxh3_64_with_seed(content, seed(rules)).to_le_bytes() == *checksum)
        .then(|| bytes.slice(..content.len()))
}

pub fn stat(folder: &Folder, name: &str) -> Option<Stat> {
    folder.stat(&format!("{CACHE_FOLDER}/{name}"))
}

pub fn save(folder: &Folder, name: &str, rules: u64, mut content: Vec<u8>) {
    content.extend(xxh3_64_with_seed(&content, seed(rules)).to_le_bytes());
    let path = format!("{CACHE_FOLDER}/{name}");
    if folder.overwrite(&path, &content).is_err() {
        // Whatever is in the way is disposable too; the next save starts afresh.
        let _ = folder.remove(&path).or_else(|_| folder.remove(CACHE_FOLDER));
    }
}

pub fn remove(folder: &Folder, name: &str) {
    let _ = folder.remove(&format!("{CACHE_FOLDER}/{name}"));
}
