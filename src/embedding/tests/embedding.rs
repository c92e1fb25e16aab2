use std::fs::{self, File};
use std::time::SystemTime;

use serde_json::json;

use super::{TestModel, assert_close, dot, embed_one};
use crate::embedding::embedder::Embedder;
use crate::embedding::error::ModelError;
use crate::embedding::testing::{TINY_DIMENSIONS, write_tiny_model};

#[test]
fn an_embedder_can_be_shared_between_threads() {
    fn assert_shareable<T: Send + Sync>() {}
    assert_shareable::<Embedder>();
}

/// The expected values come from a NumPy implementation of BERT, run on the same weights.
#[test]
fn both_poolings_match_the_reference() {
    let model = TestModel::new();
    let mean = embed_one(&model.open(), "Calling cafe 42?");
    assert_close(&mean[..4], &[0.45352, -0.15053, -0.20413, 0.41432]);
    model.write("1_Pooling/config.json", json!({"pooling_mode": "cls"}));
    let first = embed_one(&model.open(), "Calling cafe 42?");
    assert_close(&first[..4], &[-0.04299, -0.1283, -0.43713, 0.46912]);
}

#[test]
fn any_text_gives_a_unit_vector() {
    let embedder = TestModel::new().open();
    assert_eq!(embedder.dimensions(), TINY_DIMENSIONS);
    let (word, words) = ("x".repeat(1 << 20), "a ".repeat(1 << 20));
    for text in ["", " \n", "\0", "\u{301}", "🍕", "[", &word, &words] {
        let vector = embed_one(&embedder, text);
        assert_eq!(vector.len(), TINY_DIMENSIONS);
        assert_close(&[dot(&vector, &vector)], &[1.0]);
    }
    assert!(embedder.embed(&[]).unwrap().is_empty());
}

#[test]
fn a_vector_does_not_depend_on_its_batch() {
    let embedder = TestModel::new().open();
    let texts: Vec<String> = (0..90).map(|n| format!("{n} ").repeat(n % 31)).collect();
    let texts: Vec<&str> = texts.iter().map(String::as_str).collect();
    let vectors = embedder.embed(&texts).unwrap();
    assert_eq!(vectors.len(), texts.len());
    for (text, vector) in texts.iter().zip(&vectors) {
        assert_close(vector, &embed_one(&embedder, text));
    }
}

#[test]
fn the_identity_follows_everything_that_changes_vectors() {
    let model = TestModel::new();
    let mut seen = vec![model.open().identity()];
    assert_eq!(model.open().identity(), seen[0]);
    let mut assert_new = || {
        let identity = model.open().identity();
        assert!(!seen.contains(&identity));
        seen.push(identity);
    };
    let other = model.path("other");
    write_tiny_model(&other, 2);
    let weights = model.path("model.safetensors");
    fs::rename(other.join("model.safetensors"), weights).unwrap();
    assert_new();
    model.write("1_Pooling/config.json", json!({"pooling_mode": "cls"}));
    assert_new();
    model.set("config.json", "num_attention_heads", json!(4));
    assert_new();
    model.set("tokenizer_config.json", "do_lower_case", json!(false));
    assert_new();
    model.set("sentence_bert_config.json", "max_seq_length", json!(9));
    assert_new();
}

#[test]
fn weights_overwritten_in_place_change_the_identity() {
    let model = TestModel::new();
    let before = model.open().identity();
    write_tiny_model(model.0.path(), 2);
    assert_ne!(model.open().identity(), before);
}

#[test]
fn weights_that_change_while_in_use_give_an_error() {
    let model = TestModel::new();
    let embedder = model.open();
    let path = model.path("model.safetensors");
    let weights = File::options().write(true).open(path).unwrap();
    weights.set_modified(SystemTime::UNIX_EPOCH).unwrap();
    let result = embedder.embed(&["call"]);
    assert!(matches!(result, Err(ModelError::Changed { .. })));
    weights.set_len(100).unwrap();
    let result = embedder.embed(&["call a cafe"; 500]);
    assert!(matches!(result, Err(ModelError::Damaged { .. })));
}

#[test]
fn weights_that_are_not_numbers_give_an_error() {
    let model = TestModel::new();
    let path = model.path("model.safetensors");
    let mut bytes = fs::read(&path).unwrap();
    bytes.truncate(bytes.len() - 4);
    bytes.extend(f32::NAN.to_le_bytes());
    fs::write(&path, bytes).unwrap();
    let result = model.open().embed(&["call"]);
    assert!(matches!(result, Err(ModelError::Damaged { .. })));
}
