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
const LARGE: usize = 128 << 10;
/// Ends the name of a file that may be mapped. No version of mem rewrites such a file in place,
/// which would kill the processes that have it mapped.
pub const MAPPED: &str = ".mapped";

/// Returns the seed of a cache's checksums. It changes with the `rules`, which are a hash of the
/// settings that the cache depends on, and with any change to mem's source.
pub fn seed(rules: u64) -> u64 {
    xxh3_64_with_seed(env!("MEM_BUILD_FINGERPRINT").as_bytes(), rules)
}

/// Returns what was saved as `name` under the same `rules`.
pub fn load(folder: &Folder, name: &str, rules: u64) -> Option<Bytes> {
    let open = |path: &str| folder.open_to_read(path).ok().flatten();
    let checked = |bytes: Bytes| {
        let (content, checksum) = bytes.split_last_chunk::<8>()?;
        (xxh3_64_with_seed(content, seed(rules)).to_le_bytes() == *checksum)
            .then(|| bytes.slice(..content.len()))
    };
    let [small, large] = paths(name);
    let read = open(&small).and_then(|(file, stat)| platform::read_all(&file, stat.size).ok());
    read.and_then(|bytes| checked(bytes.into()))
        .or_else(|| open(&large).and_then(|(file, stat)| checked(map(&file, stat.size)?)))
}

/// Maps the start of a file whose name ends in [`MAPPED`].
pub fn map(file: &File, length: u64) -> Option<Bytes> {
    let mut options = MmapOptions::new();
    options.len(length.try_into().ok()?).populate();
    #[allow(unsafe_code)]
    // SAFETY: such a file is only added to, or removed and made anew.
    unsafe { options.map(file) }.ok().map(Bytes::from_owner)
}

pub fn stat(folder: &Folder, name: &str) -> Option<Stat> {
    paths(name).iter().find_map(|path| folder.stat(path))
}

pub fn save(folder: &Folder, name: &str, rules: u64, mut content: Vec<u8>) {
    content.extend(xxh3_64_with_seed(&content, seed(rules)).to_le_bytes());
    let [small, large] = paths(name);
    let saved = folder.remove(&large).and_then(|()| match content.len() {
        LARGE.. => folder.remove(&small).and_then(|()| write_new(folder, &large, &content)),
        _ => folder.overwrite(&small, &content),
    });
    if saved.is_err() {
        // Whatever is in the way is disposable too; the next save starts afresh.
        let _ = folder.remove(&small).or_else(|_| folder.remove(CACHE_FOLDER));
    }
}

/// Writes a file unless another process, which is saving the same cache, has just begun it.
fn write_new(folder: &Folder, path: &str, content: &[u8]) -> io::Result<()> {
    let (mut file, _) = folder.open_to_write(path)?;
    file.lock()?;
    if file.metadata()?.len() == 0 { file.write_all(content) } else { Ok(()) }
}

pub fn remove(folder: &Folder, name: &str) {
    paths(name).iter().for_each(|path| _ = folder.remove(path));
}

/// Returns where a cache is if it is small, and if it is large.
fn paths(name: &str) -> [String; 2] {
    ["", MAPPED].map(|suffix| format!("{CACHE_FOLDER}/{name}{suffix}"))
}
