#![allow(dead_code, unused_imports)]
mod config;
mod document;
mod error;
mod guard;
#[cfg(feature = "semantic")]
mod model;
mod search;
mod store;
mod text;
pub use guard::{Guard, GuardSettings};
