//! The settings files of a sentence-transformers folder, and what they may ask for.

use std::path::Path;
use std::{fs, io};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::error::ModelError;

pub const ARCHITECTURE_FILE: &str = "config.json";
pub const MODULES_FILE: &str = "modules.json";
pub const POOLING_FILE: &str = "1_Pooling/config.json";
pub const SENTENCE_FILE: &str = "sentence_bert_config.json";

/// Everything about a model but its tokenizer and weights.
#[derive(Debug)]
pub struct Config {
    pub architecture: Architecture,
    pub pooling: Pooling,
    /// The most tokens that the model reads of one text, its two markers included.
    pub max_tokens: usize,
    /// Whether to lower the case of a text whatever the tokenizer says.
    pub lowercase: bool,
}

/// The shape of a BERT encoder, under the names that `config.json` uses.
#[derive(Debug, Deserialize)]
pub struct Architecture {
    pub vocab_size: usize,
    pub hidden_size: usize,
    pub intermediate_size: usize,
    pub num_hidden_layers: usize,
    pub num_attention_heads: usize,
    pub max_position_embeddings: usize,
    pub type_vocab_size: usize,
    #[serde(default = "default_epsilon")]
    pub layer_norm_eps: f32,
}

/// How the vectors of a text's tokens become one.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Pooling {
    Mean,
    /// The vector of the opening `[CLS]` marker.
    First,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct SentenceSettings {
    max_seq_length: Option<usize>,
    do_lower_case: bool,
}

#[derive(Deserialize)]
struct Module {
    #[serde(rename = "type")]
    class: String,
}

impl Config {
    /// Reads the settings in `folder`, refusing any that would be computed wrongly.
    pub fn read(folder: &Path) -> Result<Self, ModelError> {
        let architecture = Architecture::read(&folder.join(ARCHITECTURE_FILE))?;
        check_modules(&folder.join(MODULES_FILE))?;
        let pooling = Pooling::read(&folder.join(POOLING_FILE))?;
        let sentence: SentenceSettings =
            read_optional_json(&folder.join(SENTENCE_FILE))?.unwrap_or_default();
        let positions = architecture.max_position_embeddings;
        Ok(Self {
            architecture,
            pooling,
            max_tokens: sentence
                .max_seq_length
                .map_or(positions, |length| length.clamp(2, positions)),
            lowercase: sentence.do_lower_case,
        })
    }
}

impl Architecture {
    fn read(path: &Path) -> Result<Self, ModelError> {
        let settings: Value = read_json(path)?;
        // These come first because other families name their sizes differently.
        for (key, supported) in [
            ("model_type", Value::from("bert")),
            ("hidden_act", "gelu".into()),
            ("position_embedding_type", "absolute".into()),
            ("is_decoder", false.into()),
        ] {
            if let Some(value) = settings.get(key).filter(|&value| *value != supported) {
                return Err(ModelError::unsupported(path, format!("{key} {value}")));
            }
        }
        let this = Self::deserialize(settings).map_err(|error| ModelError::damaged(path, error))?;
        let sizes = [
            this.hidden_size,
            this.intermediate_size,
            this.num_hidden_layers,
            this.num_attention_heads,
            this.type_vocab_size,
        ];
        if sizes.contains(&0)
            || this.max_position_embeddings < 2
            || !this.hidden_size.is_multiple_of(this.num_attention_heads)
        {
            return Err(ModelError::damaged(path, "its sizes do not fit together"));
        }
        Ok(this)
    }
}

fn default_epsilon() -> f32 {
    1e-12
}

impl Pooling {
    fn read(path: &Path) -> Result<Self, ModelError> {
        let settings: Map<String, Value> = read_json(path)?;
        // Older folders have a flag for each mode; newer ones name the mode.
        let modes: Vec<&str> = match settings.get("pooling_mode").and_then(Value::as_str) {
            Some(mode) => vec![mode],
            None => settings
                .iter()
                .filter(|(_, enabled)| enabled.as_bool() == Some(true))
                .filter_map(|(key, _)| key.strip_prefix("pooling_mode_"))
                .collect(),
        };
        match modes[..] {
            ["mean" | "mean_tokens"] => Ok(Self::Mean),
            ["cls" | "cls_token"] => Ok(Self::First),
            _ => Err(ModelError::unsupported(path, format!("pooling {modes:?}"))),
        }
    }
}

/// Refuses a model with further steps, such as a dense layer after the pooling.
fn check_modules(path: &Path) -> Result<(), ModelError> {
    let modules: Vec<Module> = read_optional_json(path)?.unwrap_or_default();
    for Module { class } in &modules {
        let name = class.rsplit('.').next().unwrap_or(class);
        if !matches!(name, "Transformer" | "Pooling" | "Normalize") {
            return Err(ModelError::unsupported(path, format!("module {class:?}")));
        }
    }
    Ok(())
}

fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T, ModelError> {
    read_optional_json(path)?.ok_or_else(|| ModelError::missing(path))
}

/// Parses a file that a model may lack.
pub fn read_optional_json<T: DeserializeOwned>(path: &Path) -> Result<Option<T>, ModelError> {
    read_optional(path)?
        .map(|text| serde_json::from_str(&text).map_err(|error| ModelError::damaged(path, error)))
        .transpose()
}

/// Reads a file that a model may lack.
pub fn read_optional(path: &Path) -> Result<Option<String>, ModelError> {
    match fs::read_to_string(path) {
        Ok(text) => Ok(Some(text)),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(ModelError::reading(path, error)),
    }
}
