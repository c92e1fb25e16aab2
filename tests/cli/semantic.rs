use serde_json::json;

use crate::store::{Store, each, put, run, tree};

#[test]
fn a_missing_model_gives_keyword_results_and_a_warning() {
    let store = Store::with_settings("semantic: {model: sentence-transformers/all-MiniLM-L6-v2}\n");
    store.ok("write 'Ann likes tea'");
    store.ok("log 'Tea, please' -c c --role user");
    for answer in [store.json("recall tea"), store.json("search tea")] {
        assert_eq!(answer["hits"].as_array().unwrap().len(), 1);
        assert!(answer["warnings"][0]["message"].as_str().unwrap().contains("mem semantic on"));
    }
    assert_eq!(store.run("semantic index").code, 1);
}

#[test]
fn a_folder_that_is_no_model_leaves_the_settings_alone() {
    let store = Store::with_settings("# mine\n");
    store.fails(1, "semantic on .");
    assert_eq!(tree(&store.root())["mem.yaml"], b"# mine\n");
}

#[test]
fn offline_the_default_model_is_the_pinned_one_or_else_the_last_that_was_cached() {
    let store = Store::new();
    let cache = store.home().join("hub");
    let model = cache.join("models--sentence-transformers--all-MiniLM-L6-v2");
    let assert_sought = |revision: &str| {
        let mut command = store.command("semantic on");
        let ran = run(command.env("HF_HUB_OFFLINE", "1").env("HF_HUB_CACHE", &cache), "");
        assert!(ran.code == 1 && ran.err.contains(&format!("of revision {revision}")), "{ran:?}");
    };
    put(&model.join("refs/main"), "a".repeat(40));
    assert_sought("aaaaaaaa");
    put(&model.join("snapshots/1110a243fdf4706b3f48f1d95db1a4f5529b4d41/README.md"), "");
    assert_sought("1110a243");
}

/// `scripts/test-extended` fetches the model and runs this.
#[test]
#[ignore = "needs the real model"]
fn real_model_finds_a_paraphrase_and_embeds_only_what_changed() {
    let models =
        std::env::var("MEM_TEST_MODELS").expect("MEM_TEST_MODELS names the folder of models");
    let store = Store::with_settings("# mine\n");
    let facts = [
        "The physician is away on Fridays.",
        "Parking is free after six.",
        "Invoices go out on the 5th.",
    ];
    store.batch("write", facts.map(|text| json!({"text": text})));
    store.batch("log -c c --role user", facts.map(|text| json!({"text": text})));
    assert!(store.hits("recall when is the doctor absent").is_empty());

    run(
        store
            .command("semantic on")
            .arg(format!("{models}/sentence-transformers/all-MiniLM-L6-v2")),
        "",
    )
    .ok();
    assert!(tree(&store.root())["mem.yaml"].starts_with(b"# mine\nsemantic: {model: "));
    let answer = store.json("recall when is the doctor absent --explain");
    assert_eq!(each(&answer["hits"], "text")[0], facts[0]);
    assert_eq!(store.hits("search when is the doctor absent")[0], facts[0]);
    assert!(store.hits("recall who won the chess olympiad").is_empty());
    assert_eq!(store.json("recall when is the doctor absent --explain"), answer);

    let cached = || tree(&store.path(".mem/cache"))["vectors-facts.mapped"].clone();
    let before = cached();
    store.ok("write 'The lift is broken.'");
    store.ok("semantic index");
    assert!(cached().starts_with(&before) && cached().len() == before.len() / 3 * 4);
    let answer = store.json("recall the elevator does not work --explain");
    assert_eq!(each(&answer["hits"], "text")[0], "The lift is broken.");
    store.put(".mem/cache/vectors-facts.mapped", vec![7; 1000]);
    assert_eq!(store.json("recall the elevator does not work --explain"), answer);

    store.settings("local/reader.yaml", "reads: [main]\n");
    store.ok("-a reader write 'Likes green tea.'");
    assert_eq!(store.hits("-a reader recall when is the doctor absent")[0], facts[0]);

    store.ok("semantic off");
    assert!(store.hits("recall when is the doctor absent").is_empty());
}
