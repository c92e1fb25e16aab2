//! Times whole runs of the real binary against peers, on generated data.
//!
//! `cargo bench --bench speed -- [--model FOLDER] [FILTER…]`. A filter selects the rows whose names
//! hold it.

#[path = "../common/mod.rs"]
mod common;
#[cfg(feature = "dashboard")]
mod dashboard;
mod facts;
mod fleet;
mod growth;
mod import;
#[cfg(feature = "mcp")]
mod interfaces;
mod peers;
mod prose;
mod report;
#[cfg(feature = "server")]
mod server;
mod timing;
mod turns;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use common::Arguments;
use common::store::Store;

fn main() -> ExitCode {
    common::main(&["--model"], benchmark)
}

fn benchmark(arguments: &Arguments) -> Result<()> {
    peers::check_installed()?;
    report::header();
    facts::measure(arguments)?;
    turns::measure(arguments)?;
    #[cfg(feature = "mcp")]
    interfaces::measure(arguments)?;
    #[cfg(feature = "server")]
    server::measure_warm(arguments)?;
    fleet::measure(arguments)?;
    import::measure(arguments)?;
    growth::measure(arguments)?;
    #[cfg(feature = "dashboard")]
    dashboard::measure(arguments)?;
    match arguments.path("--model") {
        Some(model) => facts::measure_with_model(arguments, model)?,
        None => eprintln!("Recall with a model was not measured: it needs --model"),
    }
    #[cfg(feature = "server")]
    server::measure_load(arguments)?;
    Ok(())
}

fn agent_path(store: &Store) -> PathBuf {
    store.root().join("local/main")
}
