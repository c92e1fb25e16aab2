//! Works out two things that the program would otherwise need at every start.

use std::error::Error;
use std::hash::{DefaultHasher, Hasher};
use std::path::Path;
use std::{env, fs};

use walkdir::WalkDir;
use xxhash_rust::xxh3::xxh3_64;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    println!("cargo::rustc-env=MEM_BUILD_FINGERPRINT={:016x}", fingerprint()?);
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("o200k.table"), token_table()?)?)
}

/// Hashes the source. Every cache is saved under the hash, so that a change to a parser, a guard
/// rule or a cache's layout needs no version number to be raised by hand.
fn fingerprint() -> Result<u64> {
    let mut hasher = DefaultHasher::new();
    for input in ["src", "Cargo.toml"] {
        println!("cargo::rerun-if-changed={input}");
        for entry in WalkDir::new(input).sort_by_file_name() {
            let entry = entry?;
            if entry.file_type().is_file() {
                hasher.write(&fs::read(entry.path())?);
            }
        }
    }
    Ok(hasher.finish())
}

/// Lays out the `o200k_base` vocabulary as `src/text/tokens/exact.rs` reads it.
fn token_table() -> Result<Vec<u8>> {
    const ORDINARY_TOKENS: u32 = 199_998;
    const BUCKETS: usize = 1 << 16;
    let (tokenizer, mut buckets) = (tiktoken_rs::o200k_base()?, vec![Vec::new(); BUCKETS]);
    for rank in 0..ORDINARY_TOKENS {
        let token = tokenizer.decode_bytes(&[rank])?;
        let bucket = &mut buckets[xxh3_64(&token) as usize % BUCKETS];
        bucket.extend((rank << 8 | u32::from(u8::try_from(token.len())?)).to_le_bytes());
        bucket.extend(token);
    }
    let (mut table, mut end) = (vec![0; 4], 0);
    for bucket in &buckets {
        end += u32::try_from(bucket.len())?;
        table.extend(end.to_le_bytes());
    }
    Ok([table, buckets.concat()].concat())
}
