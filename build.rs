//! Links the binary at a fixed address on Linux.
//!
//! The word lists and Unicode tables hold some 38,000 pointers. Relocating them takes a quarter of
//! a whole `recall`, which runs on every prompt. Heap, stack and libraries are still placed at
//! random. Set `MEM_LINK_PIE` when building to have the binary's own code placed at random too.

use std::env;

fn main() {
    println!("cargo::rerun-if-env-changed=MEM_LINK_PIE");
    let is_glibc = env::var("TARGET").is_ok_and(|target| target.ends_with("-linux-gnu"));
    let is_static =
        env::var("CARGO_CFG_TARGET_FEATURE").is_ok_and(|features| features.contains("crt-static"));
    if is_glibc && !is_static && env::var_os("MEM_LINK_PIE").is_none() {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}
