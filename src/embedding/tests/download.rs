use std::cell::RefCell;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, thread};

use ring::digest::{SHA256, digest};
use serde_json::json;
use tempfile::TempDir;

use super::TestModel;
use super::mock_hub::{COMMIT, Fault, MockHub};
use crate::config::Hub;
use crate::embedding::download::download_over;
use crate::embedding::embedder::Embedder;
use crate::embedding::error::ModelError;
use crate::embedding::hub::{Connection, hex};
use crate::embedding::location::locate;
use crate::network::Proxies;

const NAME: &str = "acme/tiny";
const WEIGHTS: &str = "model.safetensors";
const DEFAULT: &str = "sentence-transformers/all-MiniLM-L6-v2";
const PINNED: &str = "1110a243fdf4706b3f48f1d95db1a4f5529b4d41";

thread_local! {
    /// The pauses that this test's downloads would have made.
    static PAUSES: RefCell<Vec<Duration>> = const { RefCell::new(Vec::new()) };
}

/// Ignores the proxy variables of whoever runs the tests.
fn direct(hub: impl Into<Hub>) -> Connection {
    Connection {
        hub: hub.into(),
        proxies: Proxies::default(),
        timeout: Duration::from_secs(60),
        sleep: |pause| PAUSES.with_borrow_mut(|pauses| pauses.push(pause)),
    }
}

/// Downloads into a folder of its own, and returns the weights.
fn weights_over(connection: Connection, name: &str) -> Result<Vec<u8>, ModelError> {
    let models = TempDir::new().unwrap();
    let folder = download_over(connection, name, models.path(), &mut |_| {})?;
    Ok(fs::read(folder.join(WEIGHTS)).unwrap())
}

/// Puts a model into a cache as Hugging Face does, and returns the path of its weights there.
fn fill_cache(cache: &Path, name: &str, commit: &str) -> PathBuf {
    let folder = cache.join(format!("models--{}", name.replace('/', "--")));
    let (model, snapshot) = (TestModel::new(), folder.join("snapshots").join(commit));
    for inner in ["blobs", "refs", "snapshots"] {
        fs::create_dir_all(folder.join(inner)).unwrap();
    }
    fs::write(folder.join("refs/main"), commit).unwrap();
    let hash = hex(digest(&SHA256, &fs::read(model.path(WEIGHTS)).unwrap()).as_ref());
    fs::rename(model.path(WEIGHTS), folder.join("blobs").join(&hash)).unwrap();
    symlink(format!("../../blobs/{hash}"), model.path(WEIGHTS)).unwrap();
    fs::rename(model.path(""), &snapshot).unwrap();
    snapshot.join(WEIGHTS)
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

#[test]
fn a_transfer_is_tried_again_only_if_the_trouble_may_pass() {
    for (fault, succeeds, millis) in [
        (Fault::Flaky, true, &[500, 7000][..]),
        (Fault::Unavailable, false, &[500, 1000, 2000]),
        (Fault::Corrupted, false, &[]),
    ] {
        let hub = MockHub::serve(TestModel::new(), Some((WEIGHTS, fault)));
        assert_eq!(weights_over(direct(&hub.endpoint()), NAME).is_ok(), succeeds);
        assert_eq!(Vec::from_iter(PAUSES.take().iter().map(Duration::as_millis)), millis);
    }
}

#[test]
fn the_token_goes_only_to_the_hub_and_a_rejected_one_is_left_out() {
    let storage = MockHub::serve(TestModel::new(), None);
    let hub = MockHub::with_storage(TestModel::new(), None, Some(storage.endpoint()));
    let with = |token: &str| {
        weights_over(direct(Hub { token: Some(token.into()), ..Hub::from(&hub.endpoint()) }), NAME)
    };
    with("sesame").unwrap();
    let header = "authorization: Bearer sesame";
    assert_eq!(hub.count_header(header), hub.requests().len());
    assert_eq!((storage.requests().len(), storage.count_header(header)), (1, 0));

    with("expired").unwrap();
    assert!(matches!(with("two\nlines"), Err(ModelError::InvalidToken)));
}

#[test]
fn each_redirect_has_its_own_choice_of_proxy() {
    let [storage, proxy] = [(); 2].map(|()| MockHub::serve(TestModel::new(), None));
    let by_name = storage.endpoint().replace("127.0.0.1", "localhost");
    let hub = MockHub::with_storage(TestModel::new(), None, Some(by_name));
    let proxies = Proxies::from_variables(&|name| match name {
        "http_proxy" => Some(proxy.endpoint()),
        "no_proxy" => Some("127.0.0.0/8".into()),
        _ => None,
    });
    weights_over(Connection { proxies, ..direct(&hub.endpoint()) }, NAME).unwrap_err();
    assert!(count_gets(&hub, WEIGHTS) > 0 && storage.requests().is_empty());
    assert!(proxy.requests()[0].contains("localhost"));
}

#[test]
fn the_default_model_is_pinned_unless_a_mirror_lacks_that_commit() {
    let hub = MockHub::serve(TestModel::new(), None);
    weights_over(direct(&hub.endpoint()), DEFAULT).unwrap();
    let expected =
        [PINNED, "main"].map(|it| format!("HEAD /{DEFAULT}/resolve/{it}/config.json HTTP/1.1"));
    assert_eq!(hub.requests()[..2], expected);
}

#[test]
fn what_the_cache_has_is_not_downloaded_unless_it_is_damaged() {
    for (name, commit) in [(NAME, COMMIT), (DEFAULT, PINNED)] {
        let (cache, server) = (TempDir::new().unwrap(), MockHub::serve(TestModel::new(), None));
        fill_cache(cache.path(), name, commit);
        let hub = Hub { cache: Some(cache.path().into()), ..Hub::from(&server.endpoint()) };
        weights_over(direct(hub), name).unwrap();
        assert!(!server.requests().concat().contains(WEIGHTS));
    }

    let (cache, server) = (TempDir::new().unwrap(), MockHub::serve(TestModel::new(), None));
    let cached = fill_cache(cache.path(), NAME, COMMIT);
    let mut bytes = fs::read(&cached).unwrap();
    *bytes.last_mut().unwrap() ^= 1;
    fs::write(&cached, &bytes).unwrap();
    let hub = Hub { cache: Some(cache.path().into()), ..Hub::from(&server.endpoint()) };
    weights_over(direct(hub), NAME).unwrap();
    assert_eq!((count_gets(&server, WEIGHTS), fs::read(cached).unwrap()), (1, bytes));
}

#[test]
fn offline_a_model_comes_from_the_cache_or_not_at_all() {
    let (cache, server) = (TempDir::new().unwrap(), MockHub::serve(TestModel::new(), None));
    let hub =
        Hub { cache: Some(cache.path().into()), is_offline: true, ..Hub::from(&server.endpoint()) };
    let get = || weights_over(direct(hub.clone()), NAME);
    assert!(matches!(get(), Err(ModelError::Offline { .. })));
    fill_cache(cache.path(), NAME, COMMIT);
    get().unwrap();
    assert!(server.requests().is_empty());
}
