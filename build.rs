//! Hashes the source into `MEM_BUILD_FINGERPRINT`. Every cache is saved under it, so that a change
//! to a parser, a guard rule or a cache's layout needs no version number to be raised by hand.

use std::hash::{DefaultHasher, Hasher};
use std::{fs, io};

use walkdir::WalkDir;

const INPUTS: [&str; 2] = ["src", "Cargo.toml"];

fn main() -> io::Result<()> {
    let mut hasher = DefaultHasher::new();
    for input in INPUTS {
        println!("cargo::rerun-if-changed={input}");
        for entry in WalkDir::new(input).sort_by_file_name() {
            let entry = entry?;
            if entry.file_type().is_file() {
                hasher.write(&fs::read(entry.path())?);
            }
        }
    }
    println!("cargo::rustc-env=MEM_BUILD_FINGERPRINT={:016x}", hasher.finish());
    Ok(())
}
