//! Mutated input for each of the project's parsers. None may panic, and none may lose a stored fact.
//!
//! `FUZZ_CASES` lengthens a run, and `FUZZ_SEED` varies it. A finding becomes a small test beside the
//! parser that had it.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use mem::{
    Clock, Draft, ErrorKind, Guard, HookEvent, Import, Memory, Plan, Query, Root, Search, Tokens,
};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed, TestRunner};

const TOPIC: &str = "---\ndescription: rule: first\nmetadata:\n  type: user\nrequires: [a, b]\n---\n# Title\n\n\
    - **key**: One. <!-- 2026-03-01 pinned until=2027-01-06 source=\"a b\" -->\n  * nested [[link|x]]\n\
    - Said twice.\n- said twice\n- Expired. <!-- 2026-01-01 until=2026-02-01 -->\n\n\
    ## Door code\n\n1. [ ] 4821\n\n| a | b |\n|---|---|\n| 1 | 2 |\n<!-- 2026-03-02 -->\n\n```sh\n# x\n```\n\n\
    > quote\n\n- [A](a.md) — about\n\nOlder facts. <!-- mem:stub -->\n\n**Why:** 東京 é\n===\n";
const FRAGMENTS: [&str; 40] = [
    "\n",
    "\r",
    "\r\n",
    "\n\n",
    "\t",
    " ",
    "\u{a0}",
    "\u{feff}",
    "\u{301}",
    "İ",
    "ß",
    "🚀",
    "東",
    "\u{10FF80}",
    "\0",
    "- ",
    "# ",
    "> ",
    "```",
    "---",
    "**",
    "<!--",
    "-->",
    "[",
    "]",
    "](",
    "{",
    "}",
    "\"",
    "\\",
    "\\ud83d",
    ":",
    "=",
    "/",
    "..",
    "null",
    "-1",
    "99999999999999999999",
    "password: ",
    "[redacted: password]",
];

/// Returns one of the samples with a few parts cut, repeated or put in, at any byte.
fn mutated(samples: Vec<Vec<u8>>) -> impl Strategy<Value = Vec<u8>> {
    let edits = prop::collection::vec((0..5_u8, any::<Index>(), any::<Index>(), 0..40_usize), 0..8);
    (prop::sample::select(samples), edits).prop_map(|(mut bytes, edits)| {
        for (kind, at, other, length) in edits {
            let [at, from] = [at, other].map(|index| index.index(bytes.len() + 1));
            let (end, part) = (
                (at + length).min(bytes.len()),
                bytes[from..(from + length).min(bytes.len())].to_vec(),
            );
            match kind {
                0 => drop(bytes.drain(at..end)),
                1 => drop(bytes.splice(at..at, part)),
                2 => bytes.insert(at, other.index(256) as u8),
                _ => drop(bytes.splice(at..at, other.get(&FRAGMENTS).bytes())),
            }
        }
        bytes
    })
}

/// Runs `weight` times `FUZZ_CASES` cases, so that each parser gets about the same time.
fn fuzz<T: AsRef<[u8]>>(weight: u32, samples: &[T], test: impl Fn(&[u8])) {
    let number =
        |name: &str, usual: u32| std::env::var(name).map_or(usual, |text| text.parse().unwrap());
    let (cases, rng_seed) =
        (weight * number("FUZZ_CASES", 60), RngSeed::Fixed(number("FUZZ_SEED", 1).into()));
    let mut runner = TestRunner::new(Config {
        cases,
        rng_seed,
        failure_persistence: None,
        max_shrink_iters: 200,
        ..Config::default()
    });
    let samples = samples.iter().map(|sample| sample.as_ref().to_vec()).collect();
    let run = runner.run(&mutated(samples).prop_map(Escaped), |bytes| {
        test(&bytes.0);
        Ok(())
    });
    run.unwrap();
}

struct Escaped(Vec<u8>);

impl std::fmt::Debug for Escaped {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "b\"{}\"", self.0.escape_ascii())
    }
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

/// Returns the text of every live, expired and archived fact. Only its letters and digits are kept,
/// in lower case, since consolidation may drop a duplicate that differs in the rest.
fn stored_facts(memory: &Memory) -> BTreeSet<String> {
    let mut query = Query::new("");
    (query.archived, query.budget) = (true, 1_000_000);
    let recalled = memory.recall(&query).unwrap().value;
    assert_eq!(recalled.omitted, 0);
    let hits = recalled.hits.into_iter().map(|hit| hit.fact);
    let facts = memory.show(None).unwrap().value.facts.into_iter().chain(recalled.pinned);
    facts
        .chain(hits)
        .map(|fact| fact.text.to_lowercase().replace(|c: char| !c.is_alphanumeric(), ""))
        .collect()
}

/// Makes a change, after which every fact that was there must still be live or archived.
#[track_caller]
fn losing_no_fact<T>(memory: &Memory, change: impl FnOnce() -> T) -> T {
    let before = stored_facts(memory);
    assert!(!before.is_empty());
    let result = change();
    let lost = &before - &stored_facts(memory);
    assert!(lost.is_empty(), "lost {lost:?}");
    result
}

/// Works on a memory that has one fact, in the topic `kept`, which must not be lost.
fn with_memory(work: impl FnOnce(&Memory, &Path)) {
    let folder = tempfile::tempdir().unwrap();
    let clock = Clock::fixed("2026-03-31T09:00:00Z".parse().unwrap());
    let root = Root::open(folder.path().join("store"), clock).unwrap();
    let memory = Memory::open(&root, &"main".parse().unwrap()).unwrap();
    memory.write(&draft("kept", "Walruses are kept.")).unwrap();
    losing_no_fact(&memory, || work(&memory, folder.path()));
}

fn draft(topic: &str, text: &str) -> Draft {
    let mut draft = Draft::new(text);
    draft.topic = Some(topic.into());
    draft
}

fn read_in_every_way(memory: &Memory, message: &[u8]) {
    memory.check().and(memory.advise()).and(memory.status(Tokens::Estimated)).unwrap();
    memory.context(None, &text(message), 300).unwrap();
}

#[test]
fn the_index() {
    fuzz(1, &[TOPIC], |bytes| {
        with_memory(|memory, _| {
            fs::write(memory.path().join("a.md"), "- Linked.\n").unwrap();
            fs::write(memory.path().join("MEMORY.md"), bytes).unwrap();
            read_in_every_way(memory, bytes);
            losing_no_fact(memory, || memory.consolidate().unwrap());
        });
    });
}

#[test]
fn topics_and_their_comments() {
    fuzz(1, &[TOPIC], |bytes| {
        with_memory(|memory, _| {
            let path = memory.path().join("a.md");
            fs::write(&path, bytes).unwrap();
            read_in_every_way(memory, bytes);
            // A change to a damaged file is refused, and that must lose nothing either.
            let archived = losing_no_fact(memory, || memory.archive("a"));
            if let Ok(Some(operation)) = archived.map(|outcome| outcome.operation) {
                losing_no_fact(memory, || memory.undo(Some(&operation)).unwrap());
                let restored = fs::read(&path).unwrap();
                assert!(restored == bytes, "{}", text(&restored));
            }
            let _ = losing_no_fact(memory, || memory.write(&draft("a", "Seals are added.")));
            losing_no_fact(memory, || memory.consolidate().unwrap());
            let _ = losing_no_fact(memory, || memory.archive("a").and(memory.restore("a")));
        });
    });
}

#[test]
fn dates_and_times() {
    let samples = [
        "2026-03-31",
        "6 Jan 2027",
        "Jan 6, 2027",
        "01/02/2027",
        "2026-03-31T09:00:00+02:00",
        "2026-03-31 09:00",
        "yesterday",
    ];
    fuzz(100, &samples, |bytes| {
        let _ = Clock::default().parse_day(&text(bytes));
        assert!(
            Clock::default()
                .parse_span(&text(bytes))
                .ok()
                .is_none_or(|span| span.start <= span.end)
        );
    });
}

#[test]
fn settings() {
    let sample = "format: 1\ncaps:\n\ttopic: {soft: 8 kb, hard: 16KiB}\nretention: {history: 90 days}\nguard: {deny: [&a 'x+', *a]}\nmodel: {command: [a]}\n";
    let folder = tempfile::tempdir().unwrap();
    fuzz(20, &[sample], |bytes| {
        fs::write(folder.path().join("mem.yaml"), bytes).unwrap();
        let opened = Root::open(folder.path(), Clock::default())
            .and_then(|root| Memory::open(&root, &"main".parse()?));
        // A denied pattern may match the agent's name.
        let error = opened.err().filter(|error| error.kind() != ErrorKind::Secret);
        assert!(error.is_none_or(|error| error.to_string().contains("mem.yaml")));
    });
}

#[test]
fn plans() {
    let sample = r#"{"operations": [{"op": "rewrite", "id": "ID", "text": "Walruses are still kept, since 3 March."},
        {"op": "merge", "ids": ["ID", "ID-2"], "text": "x"}, {"op": "move", "id": "ID", "topic": "a/b"},
        {"op": "add", "topic": "t", "key": null, "text": "No walruses last week.", "evidence": ["ID"]}]}"#;
    fuzz(2, &[sample], |bytes| {
        with_memory(|memory, _| {
            let id = memory.show(None).unwrap().value.facts.remove(0).id;
            let _ =
                Plan::parse(&text(bytes).replace("ID", &id)).and_then(|plan| memory.apply(&plan));
        });
    });
}

#[test]
fn imports() {
    fn files(path: &Path) -> Vec<Vec<u8>> {
        let inside = |entries: fs::ReadDir| {
            entries.flat_map(|entry| files(&entry.unwrap().path())).collect()
        };
        fs::read_dir(path).map_or_else(|_| vec![fs::read(path).unwrap()], inside)
    }
    let samples = files(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/import"));
    fuzz(2, &samples, |bytes| {
        with_memory(|memory, folder| {
            let is_json = bytes.trim_ascii_start().starts_with(b"{");
            let path = folder.join(if is_json { "kept.jsonl" } else { "kept.md" });
            fs::write(&path, bytes).unwrap();
            let import = || memory.import(&Import::new([&path]), &|_| {});
            if import().is_ok() {
                assert_eq!(import().unwrap().operation, None);
            }
        });
    });
}

#[test]
fn transcripts_and_the_input_of_the_memory_tool_and_the_hook() {
    let samples = [
        r#"{"id":"0sj4kq2mve7a","at":"2026-03-31T09:00:00Z","role":"user","text":"Hello on 3 March"}"#,
        r#"{"command":"create","path":"/memories/a/b.txt","file_text":"- One\n\n# Two"}"#,
        r#"{"command":"view","path":"/memories/kept.md","view_range":[1,-1]}"#,
        r#"{"command":"insert","path":"/memories/MEMORY.md","insert_line":1,"insert_text":"x"}"#,
        r#"{"command":"insert","path":"/memories/kept.md","insert_line":2,"insert_text":"- y"}"#,
        r#"{"hook_event_name":"UserPromptSubmit","session_id":"s","cwd":"/","prompt":"walruses last week?"}"#,
    ];
    fuzz(2, &samples, |bytes| {
        with_memory(|memory, folder| {
            fs::create_dir_all(memory.path().join("conversations/c")).unwrap();
            fs::write(memory.path().join("conversations/c/2026-03-31.jsonl"), bytes).unwrap();
            memory
                .search(&Search::new(text(bytes)))
                .and(memory.context(Some("c"), "hello", 200))
                .unwrap();
            memory.run_tool(&text(bytes));
            let _ = HookEvent::parse(&text(bytes)).and_then(|event| {
                event.answer(&folder.join("store"), memory.clock(), memory.agent())
            });
        });
    });
}

#[test]
fn the_guard() {
    let samples = [
        TOPIC,
        "The door code is 48-21#, password: mango77; call +1 (415) 555-0142",
        "postgres://u:p4ss@db/x?key=a&b=c 密码是１２３４ <pin>4821</pin>",
    ];
    let guard = Guard::default();
    fuzz(30, &samples, |bytes| {
        let text = text(bytes);
        let findings = guard.scan(&text);
        assert!(findings.is_sorted_by(|a, b| a.span.end <= b.span.start));
        assert!(
            findings
                .iter()
                .all(|found| text.get(found.span.clone()).is_some_and(|value| !value.is_empty()))
        );
        assert_eq!(guard.redact(&text).lines().count(), text.lines().count());
    });
}
