//! Links the binary for a quick start on Linux, since `recall` runs on every prompt and most of its
//! time goes into starting. Set `MEM_LINK_PIE` when building to have it linked like any other.

use std::error::Error;
use std::fmt::Write;
use std::path::Path;
use std::process::Command;
use std::{env, fs};

const HOT_FUNCTIONS: &str = "hot-functions.txt";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-env-changed=MEM_LINK_PIE");
    println!("cargo::rerun-if-changed={HOT_FUNCTIONS}");
    let is_glibc = env::var("TARGET")?.ends_with("-linux-gnu");
    let is_static =
        env::var("CARGO_CFG_TARGET_FEATURE").is_ok_and(|features| features.contains("crt-static"));
    if !is_glibc || is_static || env::var_os("MEM_LINK_PIE").is_some() {
        return Ok(());
    }
    // The word lists and Unicode tables hold some 38,000 pointers, and relocating them takes a
    // quarter of a whole `recall`. Heap, stack and libraries are still placed at random.
    println!("cargo::rustc-link-arg-bins=-no-pie");
    if env::var("PROFILE")? == "release" && has_default_linker() {
        let script = Path::new(&env::var("OUT_DIR")?).join("hot-functions.ld");
        fs::write(&script, linker_script(&fs::read_to_string(HOT_FUNCTIONS)?)?)?;
        println!("cargo::rustc-link-arg-bins=-T{}", script.display());
    }
    Ok(())
}

/// GNU ld, and the lld that comes with Rust, can add to their built-in script; mold and gold cannot.
fn has_default_linker() -> bool {
    let flags = env::var("CARGO_ENCODED_RUSTFLAGS").unwrap_or_default();
    let version = Command::new("cc").arg("-Wl,--version").output();
    version.is_ok_and(|version| version.stdout.starts_with(b"GNU ld"))
        && env::var_os("RUSTC_LINKER").is_none()
        && !["linker", "fuse-ld", "ld-path"].iter().any(|word| flags.contains(word))
}

/// Puts the functions that everyday commands run side by side, so that the kernel maps few pages
/// of the binary. A name that no longer exists is passed over, so a stale list costs only speed.
fn linker_script(functions: &str) -> Result<String, std::fmt::Error> {
    let mut script = String::from("SECTIONS {\n  .text.hot : {\n");
    for function in functions.lines() {
        writeln!(script, "    *(.text.{function}* .text.unlikely.{function}*)")?;
    }
    Ok(script + "  }\n} INSERT BEFORE .text;\n")
}
