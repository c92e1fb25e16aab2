//! Tests of the embedder and its download.

mod converting;
mod download;
mod embedding;
mod mock_hub;
mod opening;
mod real_model;
mod tokenizing;

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};
use tempfile::TempDir;

use super::embedder::Embedder;
use super::error::ModelError;
use super::testing::{tiny_vocabulary, write_tiny_model};

/// A tiny model in a folder of its own.
struct TestModel(TempDir);

impl TestModel {
    fn new() -> Self {
        let folder = TempDir::new().unwrap();
        write_tiny_model(folder.path(), 1);
        Self(folder)
    }

    fn path(&self, file: &str) -> PathBuf {
        self.0.path().join(file)
    }

    fn write(&self, file: &str, value: Value) {
        fs::write(self.path(file), value.to_string()).unwrap();
    }

    fn set(&self, file: &str, key: &str, value: Value) {
        let mut all: Value = serde_json::from_slice(&fs::read(self.path(file)).unwrap()).unwrap();
        all[key] = value;
        self.write(file, all);
    }

    fn use_tokenizer_json(&self) {
        let ids = tiny_vocabulary().into_iter().zip(0..);
        let tokenizer = json!({
            "normalizer": {"type": "BertNormalizer", "lowercase": true},
            "pre_tokenizer": {"type": "BertPreTokenizer"},
            "model": {
                "type": "WordPiece",
                "continuing_subword_prefix": "##",
                "max_input_chars_per_word": 100,
                "vocab": ids.collect::<Value>(),
            },
        });
        self.write("tokenizer.json", tokenizer);
        fs::remove_file(self.path("vocab.txt")).unwrap();
    }

    fn try_open(&self) -> Result<Embedder, ModelError> {
        Embedder::open(self.0.path())
    }

    fn open(&self) -> Embedder {
        self.try_open().unwrap()
    }
}

fn embed_one(embedder: &Embedder, text: &str) -> Vec<f32> {
    embedder.embed(&[text]).unwrap().remove(0)
}

fn dot(left: &[f32], right: &[f32]) -> f32 {
    left.iter().zip(right).map(|(a, b)| a * b).sum()
}

/// Allows for the rounding of weights and activations to bytes.
#[track_caller]
fn assert_close(actual: &[f32], expected: &[f32]) {
    assert_eq!(actual.len(), expected.len());
    let is_close = (actual.iter().zip(expected)).all(|(a, b)| (a - b).abs() < 0.01);
    assert!(is_close, "{actual:?} is not {expected:?}");
}
