use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::json;
use tempfile::TempDir;

use super::{TestModel, embed_one};
use crate::embedding::converted::{self, Model};
use crate::embedding::testing::write_tiny_model;

/// Opens a model as a new process would, which has none open yet.
fn open(model: &TestModel, models: &Path) -> Arc<Model> {
    let links = TempDir::new().unwrap();
    let link = links.path().join("models");
    std::os::unix::fs::symlink(models, &link).unwrap();
    converted::open(model.0.path().to_str().unwrap(), &link).unwrap()
}

fn saved(models: &TempDir) -> PathBuf {
    let entries = fs::read_dir(models.path().join(".converted")).unwrap();
    let [entry] = &entries.collect::<Vec<_>>()[..] else { panic!("there is not just one file") };
    entry.as_ref().unwrap().path()
}

#[test]
fn a_model_is_converted_once_and_again_if_the_file_is_touched() {
    let (model, models) = (TestModel::new(), TempDir::new().unwrap());
    let vector = || embed_one(&open(&model, models.path()).embedder, "call 7");
    let expected = vector();
    let (path, bytes) = (saved(&models), fs::read(saved(&models)).unwrap());
    let inode = fs::metadata(&path).unwrap().ino();
    assert_eq!(vector(), expected);
    assert_eq!(fs::metadata(&path).unwrap().ino(), inode);

    let mut flipped = bytes.clone();
    flipped[bytes.len() / 2] ^= 0x40;
    for damaged in [&flipped[..], &bytes[..100], &[]] {
        fs::write(&path, damaged).unwrap();
        assert_eq!(vector(), expected);
        assert_eq!(fs::read(saved(&models)).unwrap(), bytes);
    }
}

#[test]
fn a_model_works_where_it_cannot_be_saved() {
    let model = TestModel::new();
    let opened = open(&model, &model.path("config.json"));
    assert_eq!(embed_one(&opened.embedder, "call"), embed_one(&model.open(), "call"));
}

#[test]
fn an_open_model_follows_everything_that_changes_vectors() {
    let (model, models) = (TestModel::new(), TempDir::new().unwrap());
    let mut seen = Vec::new();
    let mut assert_new = || {
        let opened = converted::open(model.0.path().to_str().unwrap(), models.path()).unwrap();
        let text = "Call a cafe at 10 or 11";
        assert_eq!(embed_one(&opened.embedder, text), embed_one(&model.open(), text));
        assert!(!seen.contains(&opened.identity));
        seen.push(opened.identity);
    };
    assert_new();
    write_tiny_model(model.0.path(), 2);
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
