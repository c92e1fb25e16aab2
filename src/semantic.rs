//! Switching recall by meaning on and off, and embedding a backlog ahead of time.

use std::path::Path;

use crate::agent::Agent;
use crate::config::Hub;
use crate::conversation::Index;
use crate::embedding::{self, Progress};
use crate::error::{Error, ErrorKind, Result};
use crate::snapshot;
use crate::store::Root;

/// The model that the ranking's weights suit.
pub const DEFAULT_MODEL: &str = "sentence-transformers/all-MiniLM-L6-v2";

pub(crate) fn switch_semantic_on(
    root: &mut Root,
    model: &str,
    endpoint: Option<&str>,
    progress: &mut dyn FnMut(Progress<'_>),
) -> Result<String> {
    let hub = Hub::from(endpoint.unwrap_or(embedding::DEFAULT_ENDPOINT));
    switch_semantic_on_from(root, model, hub, progress)
}

pub(crate) fn switch_semantic_on_from(
    root: &mut Root,
    model: &str,
    hub: Hub,
    progress: &mut dyn FnMut(Progress<'_>),
) -> Result<String> {
    let setting = if Path::new(model).is_dir() || model.starts_with(['/', '.']) {
        let folder =
            std::path::absolute(model).map_err(|cause| Error::io("find", model, &cause))?;
        folder.to_string_lossy().into_owned()
    } else {
        embedding::download(model, &root.models_path(), hub, progress)?;
        model.to_owned()
    };
    embedding::open(&setting, &root.models_path())?;
    root.set("semantic", &format!("{{model: {}}}", serde_json::Value::from(setting.as_str())))?;
    Ok(setting)
}

pub(crate) fn switch_semantic_off(root: &mut Root) -> Result<()> {
    root.set("semantic", "null")
}

pub(crate) fn embed_all(agent: &Agent, mut progress: impl FnMut(usize)) -> Result<()> {
    let Some(model) = &agent.settings.semantic else {
        return Err(Error::usage("no model is switched on", "run `mem semantic on` first"));
    };
    embedding::open(model, &agent.root.models_path())?;
    let mut before = usize::MAX;
    loop {
        let left = snapshot::read(agent, |snapshot| {
            Ok(snapshot.embed_facts()? + Index::open(snapshot, None)?.embed())
        })?
        .value;
        match left {
            0 => return Ok(()),
            _ if left >= before => {
                return Err(Error::new(
                    ErrorKind::Io,
                    "the vectors cannot be saved",
                    "check that the agent's directory is writable",
                ));
            }
            _ => progress(left),
        }
        before = left;
    }
}
