use std::path::PathBuf;
use std::time::Duration;
use std::{fs, thread};

use serde_json::json;
use tempfile::TempDir;

use super::TestModel;
use super::mock_hub::{COMMIT, Fault, MockHub};
use crate::embedding::download::download_over;
use crate::embedding::embedder::Embedder;
use crate::embedding::error::ModelError;
use crate::embedding::hub::Connection;
use crate::embedding::location::locate;

const NAME: &str = "acme/tiny";
const WEIGHTS: &str = "model.safetensors";

/// Ignores the proxy variables of whoever runs the tests.
fn direct(endpoint: &str) -> Connection<'_> {
    Connection { endpoint, proxy: None, timeout: Duration::from_secs(60) }
}

fn get(name: &str, endpoint: &str, models: &TempDir) -> Result<PathBuf, ModelError> {
    download_over(direct(endpoint), name, models.path(), &mut |_| {})
}

fn count_gets(hub: &MockHub, file: &str) -> usize {
    let request = format!("GET /acme/tiny/resolve/{COMMIT}/{file} HTTP/1.1");
    hub.requests().iter().filter(|&r| *r == request).count()
}

#[track_caller]
fn assert_only_the_lock_is_left(models: &TempDir) {
    let entries = fs::read_dir(models.path().join("acme")).unwrap();
    let names: Vec<_> = entries.map(|entry| entry.unwrap().file_name()).collect();
    assert_eq!(names, [".tiny.lock"]);
}

#[test]
fn a_download_takes_the_needed_files_once_and_reports_progress() {
    let (model, models) = (TestModel::new(), TempDir::new().unwrap());
    model.write("tokenizer.json", json!("not needed"));
    let weights = fs::read(model.path(WEIGHTS)).unwrap();
    let hub = MockHub::serve(model, None);
    let endpoint = hub.endpoint() + "/";
    let mut last = None;
    let folder = download_over(direct(&endpoint), NAME, models.path(), &mut |progress| {
        last = Some((progress.file.to_owned(), progress.received, progress.total));
    });

    let (folder, size) = (folder.unwrap(), weights.len() as u64);
    assert_eq!(last, Some((WEIGHTS.into(), size, Some(size))));
    assert_eq!(locate(NAME, models.path()).unwrap(), folder);
    assert_eq!(fs::read(folder.join(WEIGHTS)).unwrap(), weights);
    assert!(!folder.join("tokenizer.json").exists());

    let requests = hub.requests();
    assert_eq!(get(NAME, &endpoint, &models).unwrap(), folder);
    assert_eq!(hub.requests(), requests);
}

#[test]
fn a_model_without_vocab_txt_brings_its_tokenizer_json() {
    let (model, models) = (TestModel::new(), TempDir::new().unwrap());
    model.use_tokenizer_json();
    let hub = MockHub::serve(model, None);
    Embedder::open(&get(NAME, &hub.endpoint(), &models).unwrap()).unwrap();
}

#[test]
fn simultaneous_downloads_fetch_the_weights_once() {
    let models = TempDir::new().unwrap();
    let hub = MockHub::serve(TestModel::new(), None);
    thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| get(NAME, &hub.endpoint(), &models).unwrap());
        }
    });
    assert_eq!(count_gets(&hub, WEIGHTS), 1);
}

#[test]
fn a_damaged_copy_and_the_remains_of_a_killed_download_are_replaced() {
    let models = TempDir::new().unwrap();
    let hub = MockHub::serve(TestModel::new(), None);
    let folder = get(NAME, &hub.endpoint(), &models).unwrap();
    fs::write(folder.join(WEIGHTS), "cut").unwrap();
    let remains = models.path().join("acme/.tiny.partial");
    fs::create_dir(&remains).unwrap();
    fs::write(remains.join("modules.json"), "[{").unwrap();

    Embedder::open(&get(NAME, &hub.endpoint(), &models).unwrap()).unwrap();
    assert!(!remains.exists());
}

#[test]
fn a_faulty_transfer_leaves_no_model() {
    for (file, fault, words) in [
        (WEIGHTS, Fault::Truncated, "after"),
        (WEIGHTS, Fault::Shortened, "instead of"),
        (WEIGHTS, Fault::Corrupted, "hash"),
        ("vocab.txt", Fault::Corrupted, "hash"),
        ("sentence_bert_config.json", Fault::Unavailable, "503"),
    ] {
        let models = TempDir::new().unwrap();
        let hub = MockHub::serve(TestModel::new(), Some((file, fault)));
        let error = get(NAME, &hub.endpoint(), &models).unwrap_err().to_string();
        assert!(error.contains(file) && error.contains(words), "{error}");
        assert_only_the_lock_is_left(&models);
    }
}

#[test]
fn a_stalled_transfer_is_given_up() {
    let models = TempDir::new().unwrap();
    let hub = MockHub::serve(TestModel::new(), Some(("config.json", Fault::Stalled)));
    let endpoint = hub.endpoint();
    let connection = Connection { timeout: Duration::from_millis(200), ..direct(&endpoint) };
    let error = download_over(connection, NAME, models.path(), &mut |_| {}).unwrap_err();
    assert!(error.to_string().contains("timeout"), "{error}");
    assert_only_the_lock_is_left(&models);
}

#[test]
fn a_missing_model_or_file_is_named_without_the_hubs_password() {
    let (model, models) = (TestModel::new(), TempDir::new().unwrap());
    fs::remove_file(model.path(WEIGHTS)).unwrap();
    let hub = MockHub::serve(model, None);
    let endpoint = hub.endpoint().replace("//", "//ana:opensesame@");
    for (name, words) in [(NAME, "safetensors (HTTP 404)"), ("other/x", "other/x")] {
        let error = get(name, &endpoint, &models).unwrap_err();
        assert!(matches!(error, ModelError::NotOnHub { .. }));
        assert!(error.to_string().contains(words), "{error}");
        assert!(!format!("{error:?}").contains("opensesame"));
    }
    assert_only_the_lock_is_left(&models);
}

#[test]
fn an_unsupported_model_is_refused_before_its_weights_are_fetched() {
    let (model, models) = (TestModel::new(), TempDir::new().unwrap());
    model.set("config.json", "model_type", json!("mpnet"));
    let hub = MockHub::serve(model, None);
    let error = get(NAME, &hub.endpoint(), &models).unwrap_err();
    let expected = "acme/tiny/config.json: model_type \"mpnet\" is not supported";
    assert_eq!(error.to_string(), expected);
    assert_eq!(count_gets(&hub, WEIGHTS), 0);
}

#[test]
fn a_bad_name_or_endpoint_touches_nothing() {
    let models = TempDir::new().unwrap();
    let hub = MockHub::serve(TestModel::new(), None);
    for name in ["../tiny", "acme/..", "/acme", "acme/tiny?x", "a/b/c"] {
        let result = get(name, &hub.endpoint(), &models);
        assert!(matches!(result, Err(ModelError::InvalidName { .. })));
    }
    for endpoint in ["", "/hub", &hub.endpoint().replace("http", "ftp")] {
        let result = get(NAME, endpoint, &models);
        assert!(matches!(result, Err(ModelError::InvalidEndpoint)));
    }
    assert!(hub.requests().is_empty());
    assert_eq!(fs::read_dir(models.path()).unwrap().count(), 0);
}
