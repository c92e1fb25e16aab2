use std::process::Stdio;

use serde_json::json;

use crate::store::{Store, each, tokens, tree};

fn store_with(texts: &[&str]) -> Store {
    let store = Store::new();
    store.batch("write", texts.iter().map(|text| json!({"text": text})));
    store
}

#[test]
fn without_a_query_a_large_memory_gives_the_index_and_the_newest() {
    let store = Store::new();
    store.batch("write", (0..500).map(|n| json!({"topic": format!("topic-{n}"), "text": format!("Fact of topic {n}"), "on": format!("{}-01-01", 1500 + n)})));
    let index = store.read("MEMORY.md");
    assert!(
        index.lines().count() <= 200
            && index.contains("(topic-499.md)")
            && !index.contains("(topic-0.md)")
    );
    assert!(
        index
            .lines()
            .last()
            .unwrap()
            .starts_with(&format!("- {} more topics", 500 - index.matches("](").count()))
    );
    let (text, answer) = (store.ok("recall"), store.json("recall"));
    let hits = each(&answer["hits"], "text");
    assert!(tokens(&text) <= 2000 && hits.contains(&"Fact of topic 499".to_owned()));
    assert_eq!(answer["omitted"], 500 - hits.len());
    assert!(text.contains("more topics") && text.contains("more facts not shown"));
    store.ok("write Again -t topic-0");
    assert!(
        store.read("MEMORY.md").contains("(topic-0.md)")
            && store.read("MEMORY.md").lines().count() <= 200
    );
}

/// A cache is renewed once, when the files that it describes have been still for a moment.
fn let_files_settle() {
    std::thread::sleep(std::time::Duration::from_millis(50));
}

#[test]
fn reading_changes_nothing_and_creates_nothing() {
    let store = Store::new();
    let reads = [
        "recall",
        "recall tea",
        "show",
        "history",
        "check",
        "status --all",
        "agents",
        "search tea",
        "state -c c",
        "context tea -c c",
    ];
    for line in reads {
        store.ok(line);
    }
    assert_eq!(store.json("recall")["warnings"][0]["kind"], "no-agent");
    store.ok("undo");
    store.ok("consolidate");
    assert!(!store.root().exists());

    store.ok("write 'Ann likes tea'");
    // A cache holds a hash of each file that has only just changed, and drops it later.
    let_files_settle();
    // The first `consolidate` notes its time, and the first `--all` keeps its answer in the cache.
    store.ok("consolidate");
    store.ok("status --all");
    let kept = || (store.without_caches(), Vec::from_iter(tree(&store.root()).into_keys()));
    let before = kept();
    reads.iter().for_each(|line| _ = store.ok(line));
    let size = || tree(&store.root()).values().map(Vec::len).sum::<usize>();
    let settled = size();
    for line in reads.repeat(3).into_iter().chain(["consolidate"; 20]) {
        store.ok(line);
    }
    assert_eq!((kept(), size()), (before, settled));
}

#[test]
fn the_cache_can_be_damaged_without_changing_an_answer() {
    let store = store_with(&["Ann likes tea", "Ann likes jazz"]);
    store.batch(
        "log -c c --role user",
        (0..900).map(|n| json!({"text": format!("Turn {n} is about tea number {}", n * 7)})),
    );
    let answers = || [store.json("recall ann"), store.json("search tea 49"), store.json("history")];
    let expected = answers();
    let damages: [fn(Vec<u8>) -> Vec<u8>; 3] = [
        |_| Vec::new(),
        |bytes| bytes[..bytes.len() / 2].to_vec(),
        |bytes| {
            bytes
                .iter()
                .enumerate()
                .map(|(at, byte)| byte ^ u8::from(at > 5000 || at == 50))
                .collect()
        },
    ];
    for (damage, only) in damages.into_iter().flat_map(|damage| [(damage, ""), (damage, "turns-")])
    {
        let files: Vec<_> = tree(&store.path(".mem/cache"))
            .into_iter()
            .filter(|(name, _)| name.starts_with(only))
            .collect();
        assert!(!files.is_empty());
        for (name, bytes) in files {
            store.put(&format!(".mem/cache/{name}"), damage(bytes));
        }
        assert_eq!(answers(), expected);
    }
}

#[test]
fn a_large_store_answers_the_same_from_its_recent_changes_as_afresh() {
    let store = Store::with_settings(crate::store::RAISED_CAPS);
    store.batch(
        "write",
        (0..1200).map(
            |n| json!({"topic": format!("t{}", n / 20), "text": format!("Client {n} likes tea")}),
        ),
    );
    for line in ["consolidate", "recall"] {
        let_files_settle();
        store.ok(line);
    }
    store.ok("write 'Client 7 now likes gin' -t t0");
    store.ok(&format!("forget {}", store.id_of("Client 27 ")));
    assert!(store.path(".mem/cache/facts-recent").exists());
    let answer = store.json("recall client 7 27 gin --explain");
    // A file that another process has mapped must stay as it is when the cache is saved anew.
    let (mapped, link) = (store.path(".mem/cache/facts.mapped"), store.home().join("link"));
    std::fs::hard_link(&mapped, &link).unwrap();
    std::fs::write(&mapped, "damaged").unwrap();
    assert_eq!(store.json("recall client 7 27 gin --explain"), answer);
    assert_eq!(std::fs::read(link).unwrap(), b"damaged");
    assert!(mapped.metadata().unwrap().len() > 100_000);

    std::fs::remove_dir_all(store.path(".mem/cache")).unwrap();
    assert_eq!(store.json("recall client 7 27 gin --explain"), answer);
}

#[test]
fn explain_gives_the_parts_of_a_score() {
    let hit = &store_with(&["Ann likes tea"]).json("recall tea --explain")["hits"][0];
    let sum: f64 = hit["signals"]
        .as_array()
        .unwrap()
        .iter()
        .map(|signal| signal["value"].as_f64().unwrap())
        .sum();
    assert!((sum - hit["score"].as_f64().unwrap()).abs() < 1e-4 && sum > 0.0);
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let store = store_with(&["Ann likes tea"]);
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = store.command("show").stdout(writer).stderr(Stdio::piped()).output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}

#[test]
fn status_counts_the_tokens_of_a_changed_topic_anew() {
    let store = store_with(&["Ann likes tea"]);
    for text in ["- The van is red.\n", "- The van is qzx.\n", "- Parking costs 4 euros.\n"] {
        store.put("van.md", text);
        let expected = tokens(&store.read("general.md")) + tokens(text);
        assert_eq!(store.json("status")["tokens"], expected);
    }
}

#[test]
fn status_counts_against_the_caps() {
    let store = store_with(&["Ann likes tea"]);
    let (status, file) = (store.json("status"), store.read("general.md"));
    assert_eq!(
        [&status["bytes"], &status["tokens"], &status["facts"]],
        [file.len(), tokens(&file), 1]
    );
    assert_eq!(
        (&status["over_soft"], &status["last_consolidation"]),
        (&json!(false), &json!(null))
    );
    store.ok("consolidate");
    assert_eq!(store.json("status --all")["agents"][0]["last_consolidation"], crate::store::NOW);
}
