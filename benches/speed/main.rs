//! Times whole runs of the real binary against peers, on generated data.
//!
//! `cargo bench --bench speed -- [--model FOLDER] [--onnx FOLDER] [FILTER…]`. A filter selects the
//! rows whose names hold it. Those with the model go together, under `with the model`.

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
mod model;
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
    common::main(&["--model", "--onnx"], benchmark)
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
        Some(model) => model::measure(arguments, model)?,
        None => eprintln!("Recall with a model was not measured: it needs --model"),
    }
    #[cfg(feature = "server")]
    server::measure_load(arguments)?;
    Ok(())
}

fn agent_path(store: &Store) -> PathBuf {
    store.root().join("local/main")
}
