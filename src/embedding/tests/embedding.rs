use std::fs;

use serde_json::json;

use super::{TestModel, assert_close, dot, embed_one};
use crate::embedding::embedder::Embedder;
use crate::embedding::error::ModelError;
use crate::embedding::testing::{TINY_DIMENSIONS, levels};

#[test]
fn an_embedder_can_be_shared_between_threads() {
    fn assert_shareable<T: Send + Sync>() {}
    assert_shareable::<Embedder>();
}

/// The expected values come from a NumPy implementation of BERT, run on the same weights
/// before they were rounded.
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
        assert_eq!(*vector, embed_one(&embedder, text));
    }
}

#[test]
fn every_kind_of_cpu_gets_the_same_vectors() {
    let mut embedder = TestModel::new().open();
    let texts = ["", "Calling cafe 42?", &"a b c ".repeat(11)];
    let expected = embedder.embed(&texts).unwrap();
    for level in levels() {
        embedder.level = level;
        assert_eq!(embedder.embed(&texts).unwrap(), expected, "{level:?}");
    }
}

#[test]
fn weights_that_are_not_numbers_give_an_error() {
    let model = TestModel::new();
    let path = model.path("model.safetensors");
    let mut bytes = fs::read(&path).unwrap();
    bytes.truncate(bytes.len() - 4);
    bytes.extend(f32::NAN.to_le_bytes());
    fs::write(&path, bytes).unwrap();
    assert!(matches!(model.try_open(), Err(ModelError::Damaged { .. })));
}
