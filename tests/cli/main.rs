//! The `mem` binary, run on temporary stores. What needs no process belongs in `tests/library`.

mod accepting;
mod concurrency;
#[cfg(all(feature = "confine", target_os = "linux"))]
mod confinement;
mod connect;
mod consolidate;
mod context;
mod conversations;
mod damage;
#[cfg(feature = "dashboard")]
mod dashboard;
mod destroying;
mod editors;
mod erasing;
mod export;
mod files;
mod fleets;
mod forms;
mod hooks;
mod host_events;
mod import;
mod inputs;
mod isolation;
mod lead_ins;
mod leaks;
mod lookalikes;
mod manual;
#[cfg(feature = "mcp")]
mod mcp;
mod misreading;
mod models;
mod other_tools;
mod plans;
mod projects;
mod provenance;
mod recall;
mod released;
#[cfg(feature = "mcp")]
mod review;
mod revival;
mod secrets;
#[cfg(feature = "semantic")]
mod semantic;
#[cfg(feature = "server")]
mod server;
mod setup;
mod shared;
mod snapshots;
mod store;
mod sync;
mod tool;
#[cfg(feature = "watch")]
mod watch;
mod write;
