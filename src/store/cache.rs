//! Files in `.mem/cache`: checksummed, and never needed.
//!
//! One that is missing, damaged, half written or made by another build or under other settings
//! reads as absent, and a failure to write one is no failure.
//! So they are written with no sync, and small ones in place.

use std::fs::File;
use std::io::{self, Write};

use bytes::Bytes;
use memmap2::MmapOptions;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::folder::Folder;
use super::layout::CACHE_FOLDER;
use super::platform::{self, Stat};

/// From this size on a cache is mapped into memory. In a process that lives for milliseconds,
/// getting fresh pages to copy it into would be a good part of all the work.
const LARGE: u64 = 128 << 10;

/// Returns the seed of a cache's checksums. It changes with the `rules`, which are a hash of the
/// settings that the cache depends on, and with any change to mem's source.
pub fn seed(rules: u64) -> u64 {
    xxh3_64_with_seed(env!("MEM_BUILD_FINGERPRINT").as_bytes(), rules)
}

/// Returns what was saved as `name` under the same `rules`.
pub fn load(folder: &Folder, name: &str, rules: u64) -> Option<Bytes> {
    let (file, stat) = folder.open_to_read(&format!("{CACHE_FOLDER}/{name}")).ok()??;
    let bytes = match stat.size {
        LARGE.. => map(&file, stat.size)?,
        _ => platform::read_all(&file, stat.size).ok()?.into(),
    };
    let (content, checksum) = bytes.split_last_chunk::<8>()?;
    (xxh3_64_with_seed(content, seed(rules)).to_le_bytes() == *checksum)
        .then(|| bytes.slice(..content.len()))
}

/// Maps the start of a cache file.
pub fn map(file: &File, length: u64) -> Option<Bytes> {
    let mut options = MmapOptions::new();
    options.len(length.try_into().ok()?).populate();
    #[allow(unsafe_code)]
    // SAFETY: mem never rewrites a file that may be mapped. It removes it and makes another.
    unsafe { options.map(file) }.ok().map(Bytes::from_owner)
}

pub fn stat(folder: &Folder, name: &str) -> Option<Stat> {
    folder.stat(&format!("{CACHE_FOLDER}/{name}"))
}

pub fn save(folder: &Folder, name: &str, rules: u64, mut content: Vec<u8>) {
    content.extend(xxh3_64_with_seed(&content, seed(rules)).to_le_bytes());
    let path = format!("{CACHE_FOLDER}/{name}");
    if write(folder, &path, &content).is_err() {
        // Whatever is in the way is disposable too; the next save starts afresh.
        let _ = folder.remove(&path).or_else(|_| folder.remove(CACHE_FOLDER));
    }
}

fn write(folder: &Folder, path: &str, content: &[u8]) -> io::Result<()> {
    let open = || {
        let (file, _) = folder.open_to_write(path)?;
        // Readers share the agent's lock, so they take turns here.
        file.lock()?;
        io::Result::Ok((file.metadata()?.len() < LARGE).then_some(file))
    };
    let file = match open()? {
        None => folder.remove(path).and_then(|()| open())?,
        small => small,
    };
    // Without one, another process has just saved the same cache.
    file.map_or(Ok(()), |mut file| {
        file.write_all(content)?;
        file.set_len(content.len() as u64)
    })
}

pub fn remove(folder: &Folder, name: &str) {
    let _ = folder.remove(&format!("{CACHE_FOLDER}/{name}"));
}
