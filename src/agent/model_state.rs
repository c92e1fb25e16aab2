//! What the configured model has cost, and what it has seen, so that nothing is paid for twice.

use std::collections::{BTreeMap, BTreeSet};

use chrono::NaiveDate;
use serde::{Deserialize, Serialize};

use super::Agent;
use crate::error::Result;
use crate::llm::Usage;
use crate::store::View;

const MODEL_STATE: &str = ".mem/model.json";
/// The operations of plans that wait for a person. Purge treats its lines like a transcript's.
pub(crate) const PROPOSALS: &str = ".mem/proposals.jsonl";
/// The ids of the suggestions that a person has turned down, one on each line.
pub(crate) const DISMISSED: &str = ".mem/dismissed";

/// It holds ids and hashes, and no text. Losing it costs one more run of the model.
#[derive(Default, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct ModelState {
    pub usage: Usage,
    /// The ids of the live facts that the model has judged.
    pub judged: BTreeSet<String>,
    /// By a hash of each conversation's name, the last turn that facts were extracted from.
    pub extracted: BTreeMap<String, String>,
    /// Likewise, the last turn at which its state was given to the model.
    pub refreshed: BTreeMap<String, String>,
    pub limits: PartLimits,
}

/// What is known from parts that the model cut off or refused.
#[derive(Default, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct PartLimits {
    /// A hash of the `model` setting for which they hold.
    pub settings: String,
    /// The day on which the first of them was set.
    pub since: Option<NaiveDate>,
    /// By a hash of a fact or turn, the most items in a part that starts with it. Zero skips it.
    pub most: BTreeMap<String, usize>,
}

impl ModelState {
    pub fn read(view: &View<'_>) -> Self {
        view.read(MODEL_STATE)
            .ok()
            .flatten()
            .and_then(|bytes| serde_json::from_slice(&bytes).ok())
            .unwrap_or_default()
    }
}

impl Agent {
    /// Changes the model's state as it is now, since another run may have written it meanwhile.
    pub(crate) fn update_model_state(&self, update: impl FnOnce(&mut ModelState)) -> Result<()> {
        self.with_write_lock(|folder| {
            let before = ModelState::read(&View::of(folder)?);
            let mut model_state = before.clone();
            update(&mut model_state);
            if model_state == before {
                return Ok(());
            }
            let bytes = serde_json::to_vec(&model_state).unwrap_or_default();
            folder
                .replace_durably(MODEL_STATE, Some(&bytes))
                .map_err(|cause| folder.error("write", MODEL_STATE, &cause))
        })
    }
}
