//! Switching recall by meaning on and off, and embedding a backlog ahead of time.

use std::path::Path;

use crate::conversation::Index;
use crate::error::{Error, ErrorKind, Result};
use crate::memory::Memory;
use crate::model::{self, Embedder, ModelError, Progress};
use crate::store::Root;

/// The model that the ranking's weights suit.
pub const DEFAULT_MODEL: &str = "sentence-transformers/all-MiniLM-L6-v2";

impl From<ModelError> for Error {
    fn from(fault: ModelError) -> Self {
        Self::new(ErrorKind::Model, fault.to_string(), fault.hint())
    }
}

impl Root {
    /// Switches recall by meaning on for every agent, and returns the setting's value. `model` is
    /// a folder, or a name to download from `endpoint` or else from Hugging Face. Recall itself never
    /// uses the network.
    pub fn switch_semantic_on(
        &mut self,
        model: &str,
        endpoint: Option<&str>,
        progress: &mut dyn FnMut(Progress<'_>),
    ) -> Result<String> {
        let setting = if Path::new(model).is_dir() || model.starts_with(['/', '.']) {
            let folder =
                std::path::absolute(model).map_err(|cause| Error::io("find", model, &cause))?;
            Embedder::open(&folder)?.embed(&["A short test."])?;
            folder.to_string_lossy().into_owned()
        } else {
            model::download(
                model,
                &self.models_path(),
                endpoint.unwrap_or(model::DEFAULT_ENDPOINT),
                progress,
            )?;
            model.to_owned()
        };
        self.set("semantic", &format!("{{model: {}}}", serde_json::Value::from(setting.as_str())))?;
        Ok(setting)
    }

    /// Switches recall by meaning off. A downloaded model stays.
    pub fn switch_semantic_off(&mut self) -> Result<()> {
        self.set("semantic", "null")
    }
}

impl Memory {
    /// Embeds the facts and turns that have no vector yet, in rounds between which writers get
    /// their turn. `progress` is told how many remain.
    pub fn embed_all(&self, mut progress: impl FnMut(usize)) -> Result<()> {
        let Some(model) = &self.settings.semantic else {
            return Err(Error::usage("no model is switched on", "run `mem semantic on` first"));
        };
        Embedder::open(&model::locate(model, &self.root().models_path())?)?;
        let mut before = usize::MAX;
        loop {
            let left = self
                .read(
                    |snapshot| Ok(snapshot.embed_facts()? + Index::open(snapshot, None)?.embed()),
                )?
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
}
