use std::fs;

use serde_json::{Value, json};

use super::TestModel;
use crate::embedding::error::ModelError;
use crate::embedding::location::locate;

#[track_caller]
fn assert_refused(model: &TestModel, words: &str) {
    let message = model.try_open().unwrap_err().to_string();
    assert!(message.contains(words), "{message}");
    assert!(!message.contains('\n'), "{message}");
}

#[test]
fn a_missing_or_truncated_file_is_named() {
    for file in ["config.json", "1_Pooling/config.json", "vocab.txt", "model.safetensors"] {
        let model = TestModel::new();
        let bytes = fs::read(model.path(file)).unwrap();
        for length in [0, 5, 20, bytes.len() / 2, bytes.len() - 9] {
            fs::write(model.path(file), &bytes[..length]).unwrap();
            assert_refused(&model, &format!("{file} is damaged"));
        }
        fs::remove_file(model.path(file)).unwrap();
        assert_refused(&model, &format!("no {}", model.path(file).display()));
    }
}

#[test]
fn a_git_lfs_pointer_is_not_taken_for_weights() {
    let model = TestModel::new();
    let pointer = "version https://git-lfs.github.com/spec/v1\n";
    fs::write(model.path("model.safetensors"), pointer).unwrap();
    assert_refused(&model, "not a safetensors file");
}

#[test]
fn a_config_that_is_foreign_or_at_odds_with_the_weights_is_refused() {
    for (key, value, words) in [
        ("model_type", json!("mpnet"), "\"mpnet\" is not supported"),
        ("hidden_act", json!("relu"), "\"relu\" is not supported"),
        ("num_attention_heads", json!(0), "do not fit"),
        ("num_attention_heads", json!(3), "do not fit"),
        ("max_position_embeddings", json!(1), "do not fit"),
        ("hidden_size", json!(1_u64 << 40), "has shape"),
        ("num_hidden_layers", json!(u64::MAX), "has no tensor"),
        ("vocab_size", json!(10), "word pieces"),
    ] {
        let model = TestModel::new();
        model.set("config.json", key, value);
        assert_refused(&model, words);
    }
}

#[test]
fn unsupported_steps_are_refused_by_name() {
    let check = |file, value: Value, name| {
        let model = TestModel::new();
        model.use_tokenizer_json();
        model.write(file, value);
        assert_refused(&model, name);
        assert_refused(&model, "is not supported");
    };
    let max = json!({"pooling_mode_max_tokens": true});
    check("1_Pooling/config.json", max, "max_tokens");
    check("modules.json", json!([{"type": "models.Dense"}]), "Dense");
    let unigram = json!({"model": {"type": "Unigram", "vocab": [["a", 0.0]]}});
    check("tokenizer.json", unigram, "Unigram");
    let japanese = json!({"tokenizer_class": "BertJapaneseTokenizer"});
    check("tokenizer_config.json", japanese, "Japanese");
    let added = json!({"added_tokens_decoder": {"5": {"content": "<query>"}}});
    check("tokenizer_config.json", added, "<query>");
}

#[test]
fn other_number_types_are_refused_by_name() {
    let model = TestModel::new();
    let path = model.path("model.safetensors");
    let mut bytes = fs::read(&path).unwrap();
    let at = memchr::memmem::find(&bytes, b"F32").unwrap();
    bytes[at..at + 3].copy_from_slice(b"F16");
    fs::write(path, bytes).unwrap();
    assert_refused(&model, "\"F16\" is not supported");
}

#[test]
fn a_model_is_located_by_name_or_by_folder() {
    let models = TestModel::new();
    let (models_dir, folder) = (models.0.path(), models.path("acme/tiny"));
    let result = locate("acme/tiny", models_dir);
    assert!(matches!(result, Err(ModelError::NotDownloaded { .. })));
    let result = locate(folder.to_str().unwrap(), models_dir);
    assert!(matches!(result, Err(ModelError::Missing { .. })));

    fs::create_dir_all(&folder).unwrap();
    for model in ["acme/tiny", folder.to_str().unwrap()] {
        assert_eq!(locate(model, models_dir).unwrap(), folder);
    }
    for name in ["", "acme", "acme/", "acme/..", "acme/tiny/x", "a b/c"] {
        let result = locate(name, models_dir);
        assert!(matches!(result, Err(ModelError::InvalidName { .. })));
    }
}
