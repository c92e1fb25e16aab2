//! Seeded properties of the library, over generated Markdown and generated commands.
//! `PROPTEST_CASES` makes a longer run.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use mem::{Clock, Draft, ErrorKind, Fact, Memory, Query, Root};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tempfile::TempDir;

const MARKUP: &str = "(- |\\* |1\\. |  |    |\t|> |#{1,3} |```|~~~|---|===|\\| a \\||\\|---\\||<!--|-->|<div>|\
                      <!-- 2026-01-02 pinned -->|<!-- mem:stub -->|\\*\\*k\\*\\*: |a: b|word|x|é|\\\\|\n|\n|\n|\n\n|\r\n)";

fn config(cases: u32) -> ProptestConfig {
    let cases = std::env::var("PROPTEST_CASES").map_or(cases, |cases| cases.parse().unwrap());
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(2026),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

fn markdown() -> impl Strategy<Value = Vec<u8>> {
    let text = proptest::string::string_regex(&format!("{MARKUP}{{0,40}}")).unwrap();
    (text, 0..8_u8).prop_map(|(text, spelling)| match spelling {
        0 => format!("\u{FEFF}{text}").into_bytes(),
        1 => format!("\u{FEFF}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        2 => text.chars().map(|c| c as u8).collect(),
        _ => text.into_bytes(),
    })
}

fn fact_text() -> impl Strategy<Value = String> {
    let text =
        proptest::string::string_regex(&format!("({MARKUP}|\\PC|[\\x00-\\x1F]){{1,12}}")).unwrap();
    text.prop_filter("blank", |text| !text.trim().is_empty())
}

fn open(settings: &str) -> (TempDir, Memory) {
    let root = TempDir::new().unwrap();
    fs::write(root.path().join("mem.yaml"), settings).unwrap();
    let clock = Clock::fixed("2026-03-31T09:00:00Z".parse().unwrap());
    let memory =
        Memory::open(&Root::open(root.path(), clock).unwrap(), &"a".parse().unwrap()).unwrap();
    fs::create_dir_all(memory.path()).unwrap();
    (root, memory)
}

fn files(folder: &Path) -> BTreeMap<String, Vec<u8>> {
    let mut all = BTreeMap::new();
    for entry in fs::read_dir(folder)
        .unwrap()
        .map(Result::unwrap)
        .filter(|entry| entry.file_name() != ".mem")
    {
        match entry.path().is_dir() {
            true => all.extend(files(&entry.path())),
            false => {
                _ = all.insert(entry.path().display().to_string(), fs::read(entry.path()).unwrap())
            }
        }
    }
    all
}

/// Returns every fact, live and archived.
fn facts(memory: &Memory) -> Vec<Fact> {
    let mut query = Query::new("");
    (query.archived, query.budget) = (true, usize::MAX / 2);
    let archived = memory
        .recall(&query)
        .unwrap()
        .value
        .hits
        .into_iter()
        .map(|hit| hit.fact)
        .filter(|fact| fact.archived);
    memory.show(None).unwrap().value.facts.into_iter().chain(archived).collect()
}

fn readings(memory: &Memory) -> Vec<(Option<String>, Option<String>, String)> {
    let mut readings: Vec<_> =
        facts(memory).into_iter().map(|fact| (fact.section, fact.key, fact.text)).collect();
    readings.sort();
    readings
}

#[derive(Debug, Clone)]
enum Command {
    Write { topic: u8, key: Option<u8>, section: Option<u8>, pin: bool, is_expired: bool },
    Type(u8),
    Delete(u8),
    Update(usize),
    Forget(usize),
    Move(usize, u8),
    ForgetTopic(u8),
    Rename(u8, u8),
    Archive(u8),
    Restore(u8),
    Consolidate,
    Undo,
    UndoEarlier(usize),
}

fn command() -> impl Strategy<Value = Command> {
    let (topic, pick) = (|| 0..4_u8, || 0..50_usize);
    let rarely = || prop::bool::weighted(0.1);
    let write = (
        topic(),
        prop::option::weighted(0.3, 0..3_u8),
        prop::option::weighted(0.3, 0..2_u8),
        rarely(),
        rarely(),
    );
    prop_oneof![
        14 => write.prop_map(|(topic, key, section, pin, is_expired)| Command::Write { topic, key, section, pin, is_expired }),
        2 => topic().prop_map(Command::Type),
        1 => topic().prop_map(Command::Delete),
        1 => pick().prop_map(Command::Update),
        1 => pick().prop_map(Command::Forget),
        1 => (pick(), topic()).prop_map(|(pick, topic)| Command::Move(pick, topic)),
        1 => topic().prop_map(Command::ForgetTopic),
        1 => (topic(), topic()).prop_map(|(old, new)| Command::Rename(old, new)),
        1 => topic().prop_map(Command::Archive),
        1 => topic().prop_map(Command::Restore),
        1 => Just(Command::Consolidate),
        1 => Just(Command::Undo),
        1 => pick().prop_map(Command::UndoEarlier),
    ]
}

/// Runs a command, whose new text if it has one is `text`, and returns its operation.
fn apply(memory: &Memory, command: &Command, text: &str) -> mem::Result<Option<String>> {
    let name = |topic: &u8| format!("t{topic}");
    let id = |pick: &usize| {
        Some(facts(memory))
            .filter(|all| !all.is_empty())
            .map_or("none".to_owned(), |all| all[pick % all.len()].id.clone())
    };
    let path = |topic: &u8| memory.path().join(name(topic) + ".md");
    let mut draft = Draft::new(text);
    Ok(match command {
        Command::Write { topic, key, section, pin, is_expired } => {
            (draft.topic, draft.pin) = (Some(name(topic)), *pin);
            (draft.key, draft.section) =
                (key.map(|key| format!("k{key}")), section.map(|section| format!("S{section}")));
            draft.until = is_expired.then(|| "2026-01-01".parse().unwrap());
            memory.write(&draft)?.operation
        }
        Command::Type(topic) => {
            fs::write(
                path(topic),
                fs::read_to_string(path(topic)).unwrap_or_default() + &format!("\n{text}\n"),
            )
            .unwrap();
            // Only what a transaction has seen can be in the history.
            memory.init().map(|_| None)?
        }
        Command::Delete(topic) => fs::remove_file(path(topic)).ok().and(None),
        Command::Update(pick) => {
            draft.replace = Some(id(pick));
            memory.write(&draft)?.operation
        }
        Command::Forget(pick) => memory.forget(&[id(pick)])?.operation,
        Command::Move(pick, topic) => memory.move_to(&[id(pick)], &name(topic))?.operation,
        Command::ForgetTopic(topic) => memory.forget_topic(&name(topic))?.operation,
        Command::Rename(old, new) => memory.rename_topic(&name(old), &name(new))?.operation,
        Command::Archive(topic) => memory.archive(&name(topic))?.operation,
        Command::Restore(topic) => memory.restore(&name(topic))?.operation,
        Command::Consolidate => memory.consolidate()?.operation,
        Command::Undo => memory.undo(None)?.operation,
        Command::UndoEarlier(pick) => {
            let operations = memory.history(None, usize::MAX)?.value.operations;
            memory
                .undo(
                    operations
                        .get(pick % operations.len().max(1))
                        .map(|operation| operation.id.as_str()),
                )?
                .operation
        }
    })
}

proptest! {
    #![proptest_config(config(200))]

    #[test]
    fn a_write_comes_back_as_written_and_its_undo_restores_the_bytes(source in markdown(), text in fact_text()) {
        let (_root, memory) = open("");
        fs::write(memory.path().join("general.md"), source).unwrap();
        let before = files(&memory.path());
        let written = memory.write(&Draft::new(&text)).unwrap().value;
        if written.action == mem::Action::Added {
            prop_assert_eq!(&written.fact.text, text.trim());
            prop_assert!(!written.fact.pinned && written.fact.key.is_none());
        }
        prop_assert!(memory.show(None).unwrap().value.facts.contains(&written.fact));
        memory.undo(None).unwrap();
        prop_assert_eq!(files(&memory.path()), before);
    }

    #[test]
    fn archive_and_restore_keep_every_fact_of_any_markdown(source in markdown(), name in "(general|MEMORY)") {
        let (_root, memory) = open("");
        fs::write(memory.path().join(format!("{name}.md")), source).unwrap();
        let before = readings(&memory);
        memory.archive(&name).unwrap();
        prop_assert_eq!(readings(&memory), before.clone());
        memory.restore(&name).unwrap();
        prop_assert_eq!(readings(&memory), before);
    }

    #[test]
    fn consolidation_of_any_markdown_settles_and_is_undone_whole(source in markdown(), index in markdown()) {
        let (_root, memory) = open("caps: {topic: {soft: 300, hard: 400}}");
        fs::write(memory.path().join("general.md"), source.repeat(6)).unwrap();
        fs::write(memory.path().join("MEMORY.md"), index.repeat(6)).unwrap();
        let before = files(&memory.path());
        memory.consolidate().unwrap();
        prop_assert_eq!(memory.consolidate().unwrap().operation, None);
        memory.undo(None).unwrap();
        prop_assert_eq!(files(&memory.path()), before);
    }
}

proptest! {
    #![proptest_config(config(24))]

    #[test]
    fn no_sequence_of_commands_loses_a_fact(commands in prop::collection::vec(command(), 1..60)) {
        let (_root, memory) = open("caps: {topic: {soft: 300, hard: 450}, agent: {soft: 600, hard: 900}}");
        let mut known = BTreeSet::new();
        for (number, command) in commands.iter().enumerate() {
            let (before, texts_before) = (files(&memory.path()), facts(&memory));
            let result = apply(&memory, command, &format!("Note {number} says something of moderate length."));
            let after = files(&memory.path());
            match result {
                Err(error) => {
                    prop_assert!(matches!(error.kind(), ErrorKind::NotFound | ErrorKind::Conflict | ErrorKind::Ambiguous), "{}", error);
                    prop_assert_eq!(&after, &before);
                }
                // Each operation can be undone to the byte, and that undo too.
                Ok(Some(operation)) => {
                    let undo = memory.undo(Some(&operation)).unwrap().operation;
                    prop_assert_eq!(files(&memory.path()), before);
                    memory.undo(undo.as_deref()).unwrap();
                    prop_assert_eq!(files(&memory.path()), after);
                }
                Ok(None) => {}
            }
            let present: BTreeSet<String> = facts(&memory).into_iter().map(|fact| fact.text).collect();
            if matches!(command, Command::Move(..) | Command::Rename(..) | Command::Archive(_) | Command::Restore(_) | Command::Consolidate | Command::Write { key: None, .. }) {
                prop_assert!(texts_before.iter().all(|fact| present.contains(&fact.text)), "{:?}", command);
            }
            known.extend(present);
        }
        let operations = memory.history(None, usize::MAX).unwrap().value.operations;
        let removed = operations.into_iter().flat_map(|operation| operation.changes).flat_map(|change| change.removed);
        let kept: String = facts(&memory).into_iter().map(|fact| fact.text).chain(removed).collect();
        prop_assert!(known.iter().all(|text| kept.contains(text)));
    }
}

/// An operation as a careless model might propose it: any ids, and text patched together from facts.
fn careless_operation(
    facts: &[Fact],
    (kind, [a, b, c], cut): (u8, [usize; 3], usize),
) -> serde_json::Value {
    let [a, b, c] = [a, b, c].map(|pick| &facts[pick % facts.len()]);
    let half: Vec<&str> = b.text.split(' ').skip(cut % 3).collect();
    let texts = [
        format!("{} {}", a.text, b.text),
        format!("{} {}", a.text, half.join(" ")),
        c.text.clone(),
        format!("Note: {}", a.text),
        String::new(),
    ];
    let text = &texts[cut % texts.len()];
    match kind {
        0 => serde_json::json!({"op": "merge", "ids": [a.id, b.id], "text": text}),
        1 => serde_json::json!({"op": "rewrite", "id": a.id, "text": text}),
        2 => serde_json::json!({"op": "supersede", "id": a.id, "by": b.id}),
        3 => serde_json::json!({"op": "retire", "id": a.id}),
        4 => serde_json::json!({"op": "move", "id": a.id, "topic": format!("t{}", cut % 4)}),
        5 => {
            serde_json::json!({"op": "add", "topic": b.topic, "key": c.key, "text": text, "evidence": [a.id, b.id]})
        }
        _ => serde_json::json!({"op": "merge", "ids": a.id, "text": 7}),
    }
}

proptest! {
    #![proptest_config(config(100))]

    #[test]
    fn no_plan_loses_a_fact_and_one_undo_restores_every_byte(
        source in markdown(),
        drafts in prop::collection::vec(("(Ann|Bob|Rent) (pays|is not|likes) (5|15|tea|jazz)\\.", 0..3_u8, 0..8_u8), 2..14),
        operations in prop::collection::vec((0..7_u8, any::<[usize; 3]>(), 0..30_usize), 1..12),
    ) {
        let (_root, memory) = open("");
        fs::write(memory.path().join("t0.md"), source).unwrap();
        let draft = |(text, topic, flag): (String, u8, u8)| {
            let mut draft = Draft::new(text);
            (draft.topic, draft.pin, draft.key) = (Some(format!("t{topic}")), flag == 0, (flag == 1).then(|| "key".to_owned()));
            draft
        };
        memory.write_batch(&drafts.into_iter().map(draft).collect::<Vec<_>>()).unwrap();
        let (bytes, before) = (files(&memory.path()), facts(&memory));
        let operations: Vec<_> = operations.into_iter().map(|operation| careless_operation(&before, operation)).collect();
        let outcome = memory.apply(&mem::Plan::parse(&serde_json::json!({"operations": operations}).to_string()).unwrap()).unwrap();
        prop_assert_eq!(outcome.value.applied.len() + outcome.value.rejected.len(), operations.len());
        let after = facts(&memory);
        for fact in &before {
            prop_assert!(after.iter().any(|kept| kept.text == fact.text && (!fact.pinned || kept.pinned && !kept.archived && kept.topic == fact.topic)), "{:?}", fact);
        }
        if outcome.operation.is_some() {
            memory.undo(None).unwrap();
        }
        prop_assert_eq!(files(&memory.path()), bytes);
    }
}

proptest! {
    #![proptest_config(config(24))]

    #[test]
    fn each_past_day_is_recalled_as_it_was_shown_at_its_end(days in prop::collection::vec(prop::collection::vec(command(), 0..8), 2..8)) {
        let (root, _) = open("caps: {topic: {soft: 200, hard: 400}}");
        let on = |day: usize| {
            let clock = Clock::fixed(format!("2026-04-{:02}T12:00:00Z", day + 1).parse().unwrap());
            Memory::open(&Root::open(root.path(), clock).unwrap(), &"a".parse().unwrap()).unwrap()
        };
        let by_place = |mut facts: Vec<Fact>| {
            // Recall leaves out what has expired, and marks what is outdated.
            facts.retain(|fact| !fact.archived && fact.until.is_none());
            facts.iter_mut().for_each(|fact| fact.outdated_by = None);
            facts.sort_by_key(|fact| (fact.path.clone(), fact.line));
            facts
        };
        let mut shown = Vec::new();
        for (day, commands) in days.iter().enumerate() {
            let memory = on(day);
            for (at, command) in commands.iter().enumerate() {
                let _ = apply(&memory, command, &format!("Note {day}x{at} has some words."));
            }
            // A deleted file has no time, so it counts from when mem notices.
            memory.init().unwrap();
            shown.push((memory.clock().today(), by_place(memory.show(None).unwrap().value.facts)));
        }
        for (day, facts) in shown {
            let mut query = Query::new("");
            (query.as_of, query.budget) = (Some(day), usize::MAX / 2);
            let then = on(days.len()).recall(&query).unwrap().value;
            let then = then.pinned.into_iter().chain(then.hits.into_iter().map(|hit| hit.fact));
            prop_assert_eq!(by_place(then.collect()), facts, "{}", day);
        }
    }
}
