//! The `mem` binary, tried from outside on temporary stores.

mod caps;
mod concurrency;
#[cfg(all(feature = "confine", target_os = "linux"))]
mod confinement;
mod consolidate;
mod context;
mod conversations;
mod export;
mod files;
mod history;
mod import;
mod inputs;
mod isolation;
mod manual;
mod models;
mod plans;
mod recall;
mod secrets;
#[cfg(feature = "semantic")]
mod semantic;
mod store;
mod write;
