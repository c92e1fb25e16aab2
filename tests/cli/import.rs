//! `mem import`: each format, and what holds for all of them.

use std::fs;
use std::path::Path;

use ruzstd::encoding::{CompressionLevel, compress_to_vec};
use serde_json::{Value, json};

use crate::store::{RAISED_CAPS, Store, each, put, token, tree};

const COUNTS: [&str; 4] = ["imported", "duplicate", "redacted", "skipped"];

/// Returns a store with a copy of the fixtures in `in/`.
pub fn with_fixtures() -> Store {
    let store = Store::new();
    for (path, bytes) in tree(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/import")) {
        give(&store, &path, bytes);
    }
    store
}

fn give(store: &Store, path: &str, bytes: impl AsRef<[u8]>) {
    put(&store.home().join("in").join(path), bytes);
}

/// Imports, checks that each record is accounted for, and returns the answer.
#[track_caller]
pub fn import(store: &Store, line: &str) -> Value {
    let answer = store.json(&format!("import {line}"));
    assert_eq!(answer["records"], counts(&answer).iter().sum::<u64>());
    for outcome in &COUNTS[1..] {
        let details = answer["details"].as_array().unwrap().iter();
        assert_eq!(answer[outcome], details.filter(|own| own["outcome"] == *outcome).count());
    }
    answer
}

pub fn counts(answer: &Value) -> [u64; 4] {
    COUNTS.map(|name| answer[name].as_u64().unwrap())
}

fn details(answer: &Value) -> Vec<String> {
    let spell = |own: &Value| {
        let name = own["path"].as_str().unwrap().rsplit('/').next().unwrap();
        format!("{name}:{} {}", own["line"], own["reason"].as_str().unwrap())
    };
    answer["details"].as_array().unwrap().iter().map(spell).collect()
}

/// Returns the records of one type in an export, each as some of its fields.
pub fn listed(store: &Store, kind: &str, fields: &str) -> Vec<String> {
    let records = store.json("export")["records"].as_array().unwrap().clone();
    let spell = |record: &Value| {
        let values = fields.split(' ').map(|name| &record[name]).filter(|value| !value.is_null());
        values.map(|value| value.as_str().unwrap()).collect::<Vec<_>>().join(" | ")
    };
    records.iter().filter(|record| record["type"] == kind).map(spell).collect()
}

fn facts(store: &Store) -> Vec<String> {
    listed(store, "fact", "reason topic section date until key text")
}

fn turns(store: &Store) -> Vec<String> {
    listed(store, "turn", "conversation at role text")
}

fn zstd(bytes: &[u8]) -> Vec<u8> {
    compress_to_vec(bytes, CompressionLevel::Fastest)
}

#[test]
fn a_claude_code_folder_keeps_its_dates_labels_and_descriptions() {
    let store = with_fixtures();
    let answer = import(&store, "in/claude-code/memory");
    assert_eq!(
        facts(&store),
        [
            "clients/acme | Счета выставляются пятого числа.",
            "clients/acme | 明日は東京で会議",
            "deploys | 2026-03-02 | Deploy on Tuesdays only.",
            "deploys | 2026-03-02 | Why | Support is thin on Fridays.",
            "deploys | 2026-03-02 | Tag every release; see [[acme]].",
            "deploys | 2026-03-02 | Why | Rollbacks need a tag.",
            "general | The user prefers short answers.",
            "general | Backups — Nightly at 02:00",
        ]
    );
    assert_eq!(
        listed(&store, "topic", "topic description"),
        ["clients/acme | Наш крупнейший клиент", "deploys | Tuesdays only", "general"]
    );
    assert_eq!((counts(&answer), &answer["warnings"]), ([8, 0, 0, 4], &json!([])));
    assert_eq!(import(&store, "in/claude-code --dry-run")["facts"], 0);
    let plain = store.ok("import in/claude-code/memory");
    assert!(plain.contains("deploys.md.bak") && plain.contains("settings.json"), "{plain}");
    store.ok("check");
}

#[test]
fn each_format_is_detected_and_read() {
    let cases: [(&str, &str, &[&str]); 7] = [
        (
            "openclaw",
            "openclaw",
            &[
                "2026-03-02-backups | 2026-03-02 | Moved backups to 02:00",
                "USER | 2026-03-02 | Prefer metric units.",
                "general | The server is called kestrel.",
                "superseded | USER | 2026-01-10 | Prefer imperial units.",
            ],
        ),
        (
            "basic-memory",
            "basic-memory",
            &[
                "studio/Kiln | Observations | 2026-02-01 | [limit] Fires to 1240 C #safety (manual)",
                "studio/Kiln | Observations | 2026-02-01 | [limit] Holds 12 pots",
                "studio/Kiln | Observations | 2026-02-01 | Order cones",
                "studio/Kiln | Relations | 2026-02-01 | located_in [[Studio]]",
            ],
        ),
        (
            "hermes/MEMORY.md",
            "hermes",
            &[
                "general | Staging resets nightly.",
                "general | Builds need Java 21.\n\nUse the wrapper:\n- ./gradlew build",
                "general | See § 4 of the lease.",
            ],
        ),
        ("cline/memory-bank", "cline", &["activeContext | Current focus | Finish CSV export"]),
        (
            "letta",
            "letta",
            &[
                "human | Name: Ana",
                "human | Likes tea",
                "system/tooling | Builds run through just.",
            ],
        ),
        (
            "memory.jsonl",
            "server-memory",
            &[
                "A-B studio | A/B studio (place)",
                "Kiln | Fires on Fridays",
                "Kiln | Holds 12 pots",
                "Kiln | Kiln located_in A/B studio",
            ],
        ),
        (
            "mem0.json",
            "mem0",
            &[
                "users/u1 | 2026-03-02 | Prefers oat milk",
                "users/u1 | 2026-03-05 | 2026-04-06 | On leave",
                "users/u1 | Prefers rye bread",
            ],
        ),
    ];
    for (path, format, expected) in cases {
        let store = with_fixtures();
        let answer = import(&store, &format!("in/{path}"));
        assert!(answer["formats"].as_array().unwrap().contains(&json!(format)), "{answer}");
        assert_eq!(facts(&store), expected);
        let again = import(&store, &format!("in/{path} --from {format}"));
        assert_eq!(again["duplicate"], expected.len(), "{path}");
    }
}

#[test]
fn nothing_is_read_that_was_not_named() {
    let store = with_fixtures();
    give(&store, "docs/style.md", "- Marker one.\n");
    give(&store, "docs/release.md", "- Marker two.\n");
    let answer = import(&store, "in/CLAUDE.md");
    assert_eq!(details(&answer), ["CLAUDE.md:3 it includes another file; name that to import it"]);
    assert!(
        store
            .read("CLAUDE.md")
            .ends_with("| Web | `just web` |\n\n```sh\njust test  # not a heading\n```\n")
    );

    give(&store, "linked/own.md", "- Its own.\n");
    std::os::unix::fs::symlink("../docs", store.home().join("in/linked/docs")).unwrap();
    std::os::unix::fs::symlink("../docs/style.md", store.home().join("in/linked/a.md")).unwrap();
    assert_eq!(counts(&import(&store, "in/linked")), [1, 0, 0, 2]);
    assert_eq!(store.places_of("marker"), [""; 0]);
}

#[test]
fn another_agents_memory_is_taken_only_by_its_path() {
    let store = Store::new();
    store.ok("-a other write 'Marker fact.' --pin");
    store.ok("-a other log 'Marker turn.' -c a/b --role user");
    store.ok("-a other state 'Marker state.' -c a/b");
    store.fails(2, "import other");
    assert_eq!(counts(&import(&store, ".")), [0, 0, 0, 1]);
    assert_eq!(import(&store, "store/local")["imported"], 0);
    assert_eq!(counts(&import(&store, "store/local/other"))[0], 3);
    assert_eq!(store.ok("export"), store.ok("-a other export"));
    store.fails(2, "import store/local/main");
}

#[test]
fn a_claude_code_transcript_keeps_only_what_was_said() {
    let store = with_fixtures();
    let answer = import(&store, "in/claude-code/session.jsonl");
    assert_eq!(
        turns(&store),
        [
            "s1 | 2026-03-02T09:00:00.120Z | user | Use tabs.",
            "s1 | 2026-03-02T09:00:05Z | assistant | Tabs it is.",
            "s1 | 2026-03-03T10:00:01Z | user | Thanks.",
        ]
    );
    let reasons = [
        "1 not a message",
        "2 injected by the host",
        "4 thinking",
        "5 a call of a tool",
        "6 a tool's result",
        "7 it is not valid JSON",
        "9 a subagent's turn",
        "10 injected by the host",
        "11 a summary of earlier turns",
    ];
    assert_eq!(details(&answer), reasons.map(|reason| format!("session.jsonl:{reason}")));
    assert_eq!(store.hits("search thanks"), ["Thanks."]);
    assert_eq!(
        store.json("log Thanks. -c s1 --role user --at 2026-03-03T10:00:01Z")["duplicates"],
        1
    );
}

#[test]
fn a_codex_rollout_is_read_plain_or_compressed_or_cut_short() {
    let store = with_fixtures();
    let plain = fs::read(store.home().join("in/rollout.jsonl")).unwrap();
    let (first, second) = plain.split_at(plain.len() / 2);
    let frames = [zstd(first), zstd(second)].concat();
    give(&store, "cut.jsonl.zst", &frames[..frames.len() - 40]);
    give(&store, "rollout.jsonl.zst", frames);
    let cut = import(&store, "in/cut.jsonl.zst");
    assert!(details(&cut).last().unwrap().contains("breaks off"));
    assert_eq!(counts(&import(&store, "in/rollout.jsonl.zst")), [2, 1, 0, 8]);
    assert_eq!(counts(&import(&store, "in/rollout.jsonl")), [0, 3, 0, 8]);
    assert_eq!(
        listed(&store, "turn", "conversation role text"),
        ["r1 | user | Use tabs.", "r1 | assistant | Tabs it is.", "r1 | user | Thanks."]
    );
}

#[test]
fn users_of_mem0_are_not_pooled() {
    let (store, users) = (Store::new(), ["Ann", "ann", "+14155550123"]);
    let memories = users.map(|id| json!({"memory": "Likes tea", "user_id": id}));
    give(&store, "all.json", json!(memories).to_string());
    let error = store.fails(2, "import in/all.json");
    assert!(error.contains("3 users (Ann, ann, one whose id looks like a secret)"), "{error}");
    let answer = import(&store, "in/all.json --user ann");
    assert_eq!((counts(&answer), &answer["warnings"]), ([1, 0, 0, 2], &json!([])));
    let answer = import(&store, "in/all.json -a second --user +14155550123");
    assert_eq!(answer["topics"], json!(["users/redacted"]));
    assert_eq!(store.places_of("415555"), [""; 0]);
}

#[test]
fn a_dry_run_says_what_the_import_then_does() {
    let store = with_fixtures();
    let mut planned = import(&store, "in --dry-run");
    assert!(!store.root().exists());
    let mut done = import(&store, "in");
    for field in ["dry_run", "operation", "warnings"] {
        (planned[field], done[field]) = (Value::Null, Value::Null);
    }
    assert_eq!(planned, done);
}

#[test]
fn one_undo_reverses_it_all_and_can_be_undone() {
    let store = with_fixtures();
    store.ok("write 'Was here before.'");
    store.ok("log Earlier -c s1 --role user --at 2026-03-02T08:00:00Z");
    let before = store.files();
    import(&store, "in");
    let after = store.files();
    assert_eq!(store.places_of("Tabs it is").len(), 2, "the history holds no copy of a turn");
    let undo = store.json("undo")["operation"].as_str().unwrap().to_owned();
    assert_eq!(store.files(), before);
    assert_eq!(store.hits("search tabs"), [""; 0]);
    store.ok(&format!("undo {undo}"));
    assert_eq!(store.files(), after);
}

#[test]
fn an_undo_leaves_later_turns_and_a_purge_reaches_the_undone_ones() {
    let store = with_fixtures();
    import(&store, "in/rollout.jsonl");
    store.ok("log Later -c r1 --role user --at 2026-03-02T10:00:00Z");
    let undo = store.json("undo")["operation"].as_str().unwrap().to_owned();
    assert_eq!(listed(&store, "turn", "text"), ["Later"]);
    store.ok("purge tabs --yes");
    assert_eq!(store.places_of("tabs"), [""; 0]);
    store.ok(&format!("undo {undo}"));
    assert_eq!(listed(&store, "turn", "text"), ["Later", "Thanks."]);
}

#[test]
fn a_second_import_records_nothing_even_after_the_caps_and_the_guard() {
    let store = with_fixtures();
    for topic in 0..60 {
        let lines = (0..30 + topic * 10).map(|line| format!("- Note {line} on subject {topic}.\n"));
        let text = format!(
            "---\ndescription: Subject\n---\n{}- Token: {}\n",
            lines.collect::<String>(),
            token()
        );
        give(&store, &format!("many/{topic}.md"), text);
    }
    let first = import(&store, "in");
    assert!(first["archived"].as_array().unwrap().len() > 30);
    assert_eq!(first["facts"], facts(&store).len());
    store.ok("check");
    let (files, history) = (store.files(), store.read(".mem/history.jsonl"));
    let [imported, duplicate, redacted, skipped] = counts(&first);
    let second = import(&store, "in");
    assert_eq!(counts(&second), [0, imported + duplicate + redacted, 0, skipped]);
    assert_eq!(second.get("operation"), None);
    assert!((store.files(), store.read(".mem/history.jsonl")) == (files, history));
}

#[test]
fn a_secret_is_redacted_wherever_it_stands_and_the_rest_is_kept() {
    let (store, token) = (Store::new(), token());
    give(&store, &format!("{token}.md"), "- In a file with a secret name.\n");
    give(&store, &format!("{token}.html"), "");
    give(
        &store,
        "notes.md",
        format!(
            "---\ndescription: Uses {token} daily\n---\n# About {token}\n\n- Deploy with {token} on Tuesdays.\n\
             - **{token}**: A key.\n- Sourced. <!-- source={token} -->\n- Noted. <!-- by={token} -->\n- Harmless.\n\n\
             ## Under {token}\n- Below it.\n\n## Wi-Fi password\n- pineapple77\n"
        ),
    );
    let entity =
        json!({"type": "entity", "name": token, "entityType": token, "observations": ["Is odd"]});
    give(&store, "graph.jsonl", format!("{entity}\n{{\"broken\": \"{token}\n"));
    let message = json!({"role": "user", "content": format!("Try {token} now")});
    let line = json!({"type": "user", "sessionId": token, "timestamp": "2026-03-02T09:00:00Z", "message": message});
    give(&store, "chat.jsonl", line.to_string());

    let printed = store.run("import in --dry-run");
    let answer = import(&store, "in");
    assert_eq!(counts(&answer), [3, 0, 7, 2]);
    assert!(!format!("{printed:?}{answer}").contains(&token));
    assert_eq!([store.places_of(&token), store.places_of("pineapple")].concat(), [""; 0]);
    assert!(store.texts("notes")[0].ends_with("] on Tuesdays."));
    store.ok("check");
    assert_eq!(import(&store, "in").get("operation"), None);
}

#[test]
fn a_line_that_was_there_does_not_make_the_new_ones_secrets() {
    let store = Store::new();
    store.put("notes.md", "# Notes\n\nThe Wi-Fi password:\n");
    give(&store, "notes.md", "- pineapple77\n");
    assert_eq!(counts(&import(&store, "in")), [1, 0, 0, 0]);
}

#[test]
fn a_key_goes_only_to_a_newer_fact() {
    let store = Store::new();
    store.ok("write -t t -k port 2 --on 2026-03-10 --pin");
    for stamp in ["", "<!-- 2026-03-09 -->", "<!-- 2026-03-10 -->"] {
        give(&store, "t.md", format!("- **Port**: 1 {stamp}\n"));
        assert_eq!(counts(&import(&store, "in")), [0, 0, 0, 1]);
    }
    give(&store, "t.md", "- **Port**: 3 <!-- 2026-03-11 -->\n");
    assert!(details(&import(&store, "in"))[0].contains("supersedes"));
    assert_eq!(
        facts(&store),
        ["t | 2026-03-11 | Port | 3", "superseded | t | 2026-03-10 | port | 2"]
    );
    assert_eq!(each(&store.json("recall")["pinned"], "text"), ["3"]);
}

#[test]
fn a_repeated_label_replaces_nothing() {
    let store = Store::new();
    give(&store, "t.md", "---\nmodified: 2026-03-01\n---\n**Why:** One.\n");
    import(&store, "in");
    give(&store, "t.md", "---\nmodified: 2026-03-02\n---\n**Why:** One.\n\n**Why:** Two.\n");
    assert_eq!(counts(&import(&store, "in")), [1, 1, 0, 0]);
    assert_eq!(store.texts("t"), ["One.", "Two."]);
}

#[test]
fn a_block_over_the_fact_cap_is_kept_whole() {
    let (store, long) = (Store::new(), "A long line. ".repeat(400) + "End.");
    give(&store, "t.md", format!("{long}\n"));
    assert_eq!(details(&import(&store, "in")), ["t.md:1 over caps.fact, and kept whole"]);
    assert_eq!(store.texts("t"), [long]);
}

#[test]
fn names_that_no_topic_can_have_are_respelled() {
    let store = Store::with_settings(RAISED_CAPS);
    store.ok("write -t site-roadmap First");
    let names = [
        "../../up",
        "MEMORY",
        "archive/x",
        ".mem",
        "a.md",
        "Site Roadmap",
        "\u{1b}[2J",
        &"é".repeat(300),
    ];
    let entities = names
        .map(|name| json!({"type": "entity", "name": name, "observations": ["# Is --> here"]}));
    give(&store, "graph.json", json!(entities).to_string());
    give(
        &store,
        "a/b/c/d/e/f/g/h/i/j.md",
        "# T\n# 1\n## 2\n### 3\n#### 4\n##### 5\n###### 6\nDeep\n",
    );
    assert_eq!(counts(&import(&store, "in")), [9, 0, 0, 0]);
    assert_eq!(store.texts("site-roadmap"), ["First", "# Is --> here"]);
    assert_eq!(facts(&store).len(), 10);
    store.ok("check");
}

#[test]
fn a_named_file_that_cannot_be_read_stops_the_import() {
    let store = with_fixtures();
    give(&store, "page.html", "<p>Hi</p>");
    give(&store, "binary.md", b"one\n\0\0\0\0");
    give(&store, "torn.json", "[\n{\"memory\": \"a\"},\n{\"memo");
    for (line, cause) in [
        ("in/missing.md", "cannot read"),
        ("in/page.html", "--from"),
        ("in/binary.md", "line 2"),
        ("in/torn.json", "line 3"),
        ("in/claude-code/memory/settings.json", "none of the formats"),
        ("in/memory.jsonl --from mem0", "mem0"),
        ("in --from zep", "server-memory"),
    ] {
        assert!(store.fails(2, &format!("import in/mem0.json {line}")).contains(cause), "{line}");
    }
}

#[test]
fn what_is_over_a_limit_is_refused() {
    let store = Store::new();
    let sparse = |path: &str, size: u64| {
        give(&store, path, "");
        fs::File::create(store.home().join("in").join(path)).unwrap().set_len(size).unwrap();
    };
    sparse("large.md", (16 << 20) + 1);
    sparse("large.jsonl", (256 << 20) + 1);
    (0..5).for_each(|file| sparse(&format!("total/{file}.jsonl"), 250 << 20));
    give(&store, "bomb.md.zst", zstd(&[b'a'; 1 << 20]).repeat(17));
    give(&store, &format!("deep/{}a.md", "a/".repeat(33)), "A fact.");
    (0..=10_000).for_each(|file| give(&store, &format!("many/{}/{file}.md", file % 2), ""));
    give(&store, "deep.json", "[".repeat(100_000) + &"]".repeat(100_000));
    give(&store, "lines.jsonl", "1\n".repeat(2_000_001));
    give(&store, "value.json", format!("\"{}\"", "a".repeat(64 << 20)));
    for (path, cause) in [
        ("value.json", "64 MiB"),
        ("large.md", "16 MiB"),
        ("large.jsonl", "256 MiB"),
        ("total", "1 GiB"),
        ("bomb.md.zst", "16 MiB"),
        ("deep", "32 deep"),
        ("many", "10000 files"),
        ("deep.json", "127 levels"),
        ("lines.jsonl", "2000000 records"),
    ] {
        assert!(store.fails(5, &format!("import in/{path}")).contains(cause), "{path}");
    }
    assert!(!store.root().exists());
}

#[test]
fn off_a_terminal_there_is_no_progress_bar() {
    assert_eq!(with_fixtures().run("import in/claude-code/memory").err, "");
}

#[test]
fn a_date_that_could_be_two_days_dates_nothing_and_is_reported() {
    let store = Store::new();
    give(&store, "a.md", "---\nmodified: 01/02/2026\n---\nOne\n");
    give(&store, "b.json", json!({"memory": "Two", "created_at": "01/02/2026"}).to_string());
    let answer = import(&store, "in");
    assert_eq!(facts(&store), ["a | One", "general | Two"]);
    assert!(each(&answer["warnings"], "message")[0].contains("a.md: `modified` is ambiguous"));
    assert!(details(&answer)[0].contains("ambiguous"));
}

#[test]
fn an_index_that_an_import_folded_is_settled() {
    let store = Store::new();
    (0..250).for_each(|topic| give(&store, &format!("{topic}.md"), "A fact.\n"));
    import(&store, "in");
    assert_eq!(store.read("MEMORY.md").lines().count(), 200);
    assert_eq!(store.json("consolidate").get("operation"), None);
}

/// Imports one file, checks that a second import changes nothing, and returns the first answer.
#[track_caller]
fn import_once(store: &Store, name: &str, text: &str) -> Value {
    give(store, name, text);
    let line = format!("'in/{name}'");
    let answer = import(store, &line);
    assert_eq!(import(store, &line).get("operation"), None, "{text}");
    answer
}

fn warnings(answer: &Value) -> String {
    each(&answer["warnings"], "message").join("\n")
}

#[test]
fn a_value_is_redacted_though_what_gives_it_away_is_left_behind() {
    let value = ["Xk9mP2", "vL8qR7z"].concat();
    for (name, text) in [
        ("MEMORY.md", format!("# Memory: passwords\n\n- wifi: {value}\n")),
        ("MEMORY.md", format!("# Memory\n## Passwords\n- [router](gone.md) — {value}\n")),
        ("USER.md", format!("Likes tea.\n§\n# Passwords\n§\n- wifi: {value}\n")),
    ] {
        let store = Store::new();
        assert_eq!(import_once(&store, name, &text)["redacted"], 1, "{name}");
        assert_eq!(store.places_of(&value), [""; 0]);
    }
}

#[test]
fn a_later_statement_outlives_an_expired_one() {
    let old =
        json!({"memory": "Is vegan", "created_at": "2025-01-02", "expiration_date": "2025-02-01"});
    let new = json!({"memory": "Is vegan", "created_at": "2026-03-02"});
    let store = Store::new();
    assert_eq!(
        counts(&import_once(&store, "m.json", &json!([old, new]).to_string())),
        [1, 1, 0, 0]
    );
    assert_eq!(facts(&store), ["general | 2026-03-02 | Is vegan"]);

    for is_consolidated in [false, true] {
        let store = Store::new();
        import_once(&store, "m.json", &old.to_string());
        if is_consolidated {
            store.ok("consolidate");
        }
        assert_eq!(counts(&import_once(&store, "m.json", &new.to_string())), [1, 0, 0, 0]);
        assert_eq!(store.hits("recall vegan"), ["Is vegan"]);
        assert!(
            details(&import_once(&store, "m.json", &old.to_string()))[0].contains("another expiry")
        );
    }
}

#[test]
fn a_key_can_go_back_to_an_earlier_value() {
    let store = Store::new();
    for (port, day, stands) in [(80, 1, 80), (81, 2, 81), (80, 3, 80), (80, 5, 80), (82, 4, 80)] {
        import_once(&store, "t.md", &format!("- **Port**: {port} <!-- 2026-03-0{day} -->\n"));
        assert_eq!(store.texts("t"), [stands.to_string()], "day {day}");
    }
    assert!(!store.read(".mem/history.jsonl").contains("hard cap"));
}

#[test]
fn an_entry_that_is_later_marked_superseded_leaves() {
    let store = Store::new();
    let entry =
        |status| format!("<!-- observed: 2026-01-10 | status: {status} -->\n- Prefer miles.\n");
    import_once(&store, "t.md", &entry("active"));
    import_once(&store, "t.md", &entry("superseded"));
    assert_eq!(facts(&store), ["superseded | t | 2026-01-10 | Prefer miles."]);

    store.ok("write -t t 'Prefer miles.'");
    assert!(details(&import(&store, "in"))[0].contains("live in memory"));
    assert_eq!(store.texts("t"), ["Prefer miles."]);
}

#[test]
fn a_task_is_ticked_and_only_a_later_date_opens_it_again() {
    let store = Store::new();
    for (line, stands) in [
        ("[ ] Ship", "[ ]"),
        ("[x] Ship", "[x]"),
        ("[ ] Ship", "[x]"),
        ("[ ] Ship <!-- 2026-03-02 -->", "[ ]"),
    ] {
        import_once(&store, "t.md", &format!("- {line}\n"));
        assert_eq!(store.texts("t"), ["Ship"]);
        assert!(store.read("t.md").contains(stands), "{line}");
    }
}

#[test]
fn a_day_to_come_displaces_nothing() {
    let store = Store::new();
    for (topic, text) in [
        ("a", "---\ndate: 2027-06-01\n---\n- **port**: 1\n"),
        ("2027-06-01", "- **port**: 1\n"),
        ("b", "- **port**: 1 <!-- 2027-06-01 -->\n"),
    ] {
        store.ok(&format!("write -t {topic} -k port 2 --pin"));
        assert_eq!(counts(&import_once(&store, &format!("{topic}.md"), text)), [0, 0, 0, 1]);
        assert_eq!(store.texts(topic), ["2"]);
    }
}

#[test]
fn a_fact_gets_the_date_on_which_it_was_stated() {
    let store = Store::new();
    give(&store, "a.md", "# 2026-03-02\n- Titled\n");
    give(&store, "b.md", "---\ncreated: 2026-01-01\nevent:\n  date: 1990-05-05\n---\n- Born\n");
    give(&store, "c.md", "---\ndate: 2027-06-01\ncreated: 2026-01-02\n---\n- Planned\n");
    give(&store, "d.json", json!({"memory": "Compact", "created_at": 20_260_302}).to_string());
    import(&store, "in");
    assert_eq!(
        facts(&store),
        [
            "a | 2026-03-02 | Titled",
            "b | 2026-01-01 | Born",
            "c | 2026-01-02 | Planned",
            "general | 2026-03-02 | Compact"
        ]
    );
}

#[test]
fn a_users_own_words_are_not_taken_for_the_hosts() {
    let (store, at) = (Store::new(), "2026-03-02T09:00:00Z");
    let claude = |text: &str| {
        let message = json!({"role": "user", "content": text});
        format!(
            "{}\n",
            json!({"type": "user", "sessionId": "a", "timestamp": at, "message": message})
        )
    };
    let lines = [
        "<command-name>/fix</command-name>\n<command-args>only on Safari</command-args>",
        "<system-reminder> keeps appearing, why?",
        "Cut HALF",
    ];
    import_once(&store, "a.jsonl", &lines.map(claude).concat().replace("HALF", "\\ud83d"));
    let parts = ["<image name=[Image #1]>", "</image>", "<image href=\"a\"/> does not render"];
    let content = parts.map(|text| json!({"type": "input_text", "text": text}));
    let line = json!({"type": "message", "role": "user", "timestamp": at, "content": content});
    import_once(&store, "b.jsonl", &line.to_string());
    assert_eq!(
        listed(&store, "turn", "text"),
        ["/fix only on Safari", lines[1], "Cut \u{FFFD}", parts[2]]
    );
}

#[test]
fn entities_with_names_alike_keep_their_own_topics() {
    let names = ["Apple", "apple", "+1 415 555 2671", "+1 415 555 2672"];
    let entities =
        names.map(|name| json!({"type": "entity", "name": name, "observations": ["Is odd"]}));
    let answer = import_once(&Store::new(), "g.json", &json!(entities).to_string());
    assert_eq!(answer["topics"], json!(["Apple", "apple-2", "redacted", "redacted-2"]));
}

#[test]
fn a_letta_agent_file_is_accounted_for() {
    let blocks = ["Ana", "Bob"].map(|name| json!({"id": name, "label": "human", "value": name}));
    let file = json!({"agents": [{"messages": [{"role": "user"}]}], "blocks": blocks});
    let answer = import_once(&Store::new(), "a.af", &file.to_string());
    assert_eq!((counts(&answer), &answer["topics"]), ([2, 0, 0, 1], &json!(["human", "human-2"])));
}

#[test]
fn lettas_passages_become_facts_in_each_form_that_its_api_has() {
    let (id, text) = ("passage-123e4567-e89b-42d3-8456-426614174000", "Ana likes tea.");
    let passage = |time: &str| json!({"id": id, "text": text, "created_at": time, "tags": ["a"]});
    let mut listed = passage("2026-03-02T10:00:00.123456Z");
    listed["embedding"] = json!([0.25, -0.5]);
    let found = json!({"id": id, "content": text, "timestamp": "2026-03-02 10:00:00 AM UTC+0000"});
    for file in [
        json!([listed]),
        // The export script spells times as Python prints them.
        json!([passage("2026-03-02 10:00:00.123456+00:00")]),
        json!([{"passage": listed, "score": 0.5}]),
        json!({"count": 1, "results": [found]}),
    ] {
        let store = Store::new();
        let answer = import_once(&store, "p.json", &file.to_string());
        assert_eq!(answer["formats"], json!(["letta"]));
        assert!(store.read("archival-memory.md").contains("- Ana likes tea. <!-- 2026-03-02"));
    }
    let file = json!([{"id": id, "text": text, "is_deleted": true}, {"id": id, "text": " "}]);
    assert_eq!(counts(&import_once(&Store::new(), "p.json", &file.to_string())), [0, 0, 0, 2]);
}

#[test]
fn front_matter_that_is_left_out_is_reported() {
    let text = "---\nowner: Dana\ndescription: Deploy: never\n---\n- A fact.\n";
    let answer = import_once(&Store::new(), "t.md", text);
    assert!(warnings(&answer).contains("t.md: the front matter is not valid YAML at line 3"));
}

#[test]
fn a_package_or_a_handle_is_no_included_file() {
    let store = Store::new();
    import_once(&store, "t.md", "- @types/node\n- @dana.smith\n- @~/notes\n- @docs/a.md\n");
    assert_eq!(store.texts("t"), ["@types/node", "@dana.smith"]);
}

#[test]
fn a_section_sign_alone_does_not_make_a_file_hermess() {
    for name in ["law.md", "MEMORY.md"] {
        let answer = import_once(&Store::new(), name, "# Law\n\n## A\n- One\n\n§\n\n## B\n- Two\n");
        assert_eq!(answer["formats"], json!(["markdown"]));
    }
}

#[test]
fn a_user_is_picked_only_where_there_are_users() {
    let store = with_fixtures();
    assert!(store.fails(2, "import in/CLAUDE.md --user u2").contains("no users"));
    let answer = import(&store, "in/CLAUDE.md in/mem0.json --user u2");
    assert_eq!(each(&answer["warnings"], "kind"), ["user"]);
}
