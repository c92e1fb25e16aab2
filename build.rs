//! Works out what the program would otherwise need at every start.

use std::collections::BTreeSet;
use std::error::Error;
use std::hash::{DefaultHasher, Hasher};
use std::path::PathBuf;
use std::{env, fs};

use bip39::Language;
use walkdir::WalkDir;
use xxhash_rust::xxh3::xxh3_64;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    println!("cargo::rustc-env=MEM_BUILD_FINGERPRINT={:016x}", fingerprint()?);
    let folder = PathBuf::from(env::var("OUT_DIR")?);
    for (name, bytes) in word_lists().into_iter().chain([("o200k.table", token_table()?)]) {
        fs::write(folder.join(name), bytes)?;
    }
    Ok(())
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

/// Lays out the words of wallets' recovery phrases as `src/guard/rules/seed_phrase.rs` reads them.
fn word_lists() -> [(&'static str, Vec<u8>); 3] {
    let padded = |languages: &[Language]| {
        let words = languages.iter().flat_map(|it| it.word_list()).filter(|word| word.is_ascii());
        let sorted: BTreeSet<String> = words.map(|word| format!("{word:\0<12}")).collect();
        assert!(sorted.iter().all(|word| word.len() == 12));
        String::from_iter(sorted).into_bytes()
    };
    let others = Language::ALL.iter().filter(|language| **language != Language::English);
    let others: Vec<&str> = others.flat_map(|language| *language.word_list()).collect();
    [
        ("bip39-english", padded(&[Language::English])),
        ("bip39-latin", padded(&[Language::French, Language::Portuguese, Language::Spanish])),
        ("bip39-other", others.join("\n").into_bytes()),
    ]
}
