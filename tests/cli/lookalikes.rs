//! Invented memories in the shapes that public ones have, to look at and to adopt.

use std::path::Path;

use crate::store::{Store, Tree, each, put, token, tree};

const SUBJECTS: [&str; 8] = [
    "The importer",
    "Staging",
    "The nightly build",
    "部署脚本",
    "Сервер отчётов",
    "請求書の処理",
    "The mobile app",
    "Billing",
];
const CLAIMS: [&str; 6] = [
    "needs the VPN, so run it from the office network",
    "is owned by the platform team",
    "每周二早上自动运行",
    "перезапускается только вручную",
    "は月末に確認する",
    "breaks when the locale is not UTF-8",
];

fn sentence(number: usize) -> String {
    format!("{} {} (note {number}).", SUBJECTS[number % 8], CLAIMS[number / 8 % 6])
}

fn body(first: usize, count: usize) -> String {
    let block = |number: usize| match number % 10 {
        0 => format!("\n## Part {number}\n\n{}\n\n", sentence(number)),
        1 => format!(
            "**Why:** {}\n\n**Why:** see [[note_{}]], {number}\n\n",
            sentence(number),
            number % 7
        ),
        2 => format!("* [ ] {}\n\t* nested {number}\n", sentence(number)),
        3 => format!("\n| Step | Owner |\n|---|---|\n| {number} | ops |\n\n"),
        4 => format!("```sh\n[[ -f x ]] && make job-{number}\n```\n\n"),
        _ => format!("- {}\n", sentence(number)),
    };
    (first..first + count).map(block).collect()
}

/// 125 topics, half of them missing from an index that has notes of its own.
fn claude_code(folder: &Path) {
    let mut index = "# Memory\n\nAlways answer briefly.\n\n".to_owned();
    for number in 0..125 {
        let front = match number % 4 {
            0 => format!(
                "---\nname: note {number}\ndescription: About part {number}\ntype: project\n---\n"
            ),
            1 => format!(
                "---\nname: note-{number}\ndescription: \"Quoted {number}\"\nmetadata:\n  type: feedback\n  modified: 2026-02-03T10:00:00Z\n---\n"
            ),
            2 => "---\ndescription: rule: read first\ntags: [a\n---\n".to_owned(),
            _ => String::new(),
        };
        let path = if number > 115 {
            format!("old projects/note {number}.MD")
        } else {
            format!("note_{number}.md")
        };
        let text = front + &body(number * 1000, if number == 9 { 900 } else { 40 });
        put(&folder.join(&path), if number % 9 == 5 { text.replace('\n', "\r\n") } else { text });
        if number % 2 == 0 {
            index.push_str(&format!(
                "- [Note {number}]({}) — typed {number}\n",
                path.replace(' ', "%20")
            ));
        }
    }
    put(&folder.join("MEMORY.md"), index + "\n## Loose ends\n\n- Ask about the renewal.");
    put(
        &folder.join("long.md"),
        format!("- {}\n", (0..70).map(sentence).collect::<Vec<_>>().join(" ")),
    );
    ["state.json", "note_1.md.bak", "report.html"]
        .iter()
        .for_each(|name| put(&folder.join(name), "{}"));
}

/// Everything in the index, and a file for each day.
fn open_claw(folder: &Path) {
    put(&folder.join("MEMORY.md"), format!("# Long-term memory\n{}", body(0, 400)));
    put(
        &folder.join("USER.md"),
        "<!-- observed: 2026-03-02 | status: active -->\n- Prefer metric units.\n",
    );
    for day in 1..=28 {
        put(&folder.join(format!("memory/2026-02-{day:02}.md")), body(day * 1000, 30));
    }
}

fn without_mems_own(mut files: Tree) -> Tree {
    files.retain(|path, _| !path.starts_with(".mem/"));
    files
}

#[test]
fn looking_leaves_them_alone_and_consolidating_loses_no_line() {
    for make in [claude_code, open_claw] {
        let store = Store::new();
        let folder = store.home().join("theirs");
        make(&folder);
        let original = tree(&folder);
        for line in [
            "status",
            "check",
            "recall",
            "recall VPN",
            "show",
            "history",
            "consolidate --dry-run",
            "consolidate --brief",
            "context VPN -c c",
        ] {
            assert!(
                store.run(&format!("--dir theirs {line}")).code <= i32::from(line == "check"),
                "{line}"
            );
        }
        assert!(!store.root().exists());
        let adopted = store.json("adopt theirs -a theirs");
        assert_eq!(tree(&folder), original);

        let done = store.json("consolidate -a theirs");
        assert_eq!(done["applied"], adopted["would_apply"]);
        assert!(!done["archived"].as_array().unwrap().is_empty());
        let now = without_mems_own(tree(&folder));
        let now: Vec<String> =
            now.into_values().map(|bytes| String::from_utf8(bytes).unwrap()).collect();
        let kept: std::collections::HashSet<&str> =
            now.iter().flat_map(|text| text.lines()).collect();
        for (path, bytes) in &original {
            let lost = str::from_utf8(bytes).unwrap().lines().find(|line| !kept.contains(line));
            assert_eq!(lost, None, "{path}");
        }
        store.ok("undo -a theirs");
        assert!(without_mems_own(tree(&folder)) == original);
    }
}

#[test]
fn caps_that_fit_keep_everything_live() {
    let store = Store::new();
    claude_code(&store.home().join("theirs"));
    store.settings("local/theirs.yaml", "# mine\ncaps:\n  fact: 2KiB\n");
    assert!(store.ok("adopt theirs -a theirs").contains("--fit-caps"));
    assert_eq!(
        store.json("adopt theirs -a theirs --fit-caps")["would_archive"],
        serde_json::json!([])
    );
    store.ok("write -a theirs -t note_9 'One more.'");
    assert_eq!(store.json("consolidate -a theirs")["archived"], serde_json::json!([]));
    let status = store.json("status -a theirs");
    assert_eq!((&status["over_soft"], &status["caps"]["fact"]), (&false.into(), &2048.into()));
}

#[test]
fn a_newcomer_is_told_each_fault_with_its_remedy() {
    let store = Store::new();
    let file = |path: &str, text: &str| put(&store.home().join("theirs").join(path), text);
    let notes: String = (0..230).map(|number| format!("- Note {number}.\n")).collect();
    file("MEMORY.md", &format!("- [A](a.md)\n- [Gone](gone.md)\n- See [[log]].\n{notes}"));
    file(
        "a.md",
        "- The door code is 4821\n- Twice.\n- twice\n- See [[Hidden]], [[nowhere]] and `[[code]]`.\n- Or [this](sub/none.md).\n",
    );
    file("hidden.md", "- Not in the index.\n");
    file(
        "log.md",
        &(1..=9).map(|day| format!("- 2026-03-0{day}: synced the orders\n")).collect::<String>(),
    );
    let problems = store.run("--dir theirs check --json").json()["problems"].clone();
    let found: Vec<String> = problems
        .as_array()
        .unwrap()
        .iter()
        .map(|one| format!("{} {} {}", one["kind"], one["path"], one["line"]).replace('"', ""))
        .collect();
    let expected = [
        "secret a.md 1",
        "dead-link MEMORY.md 2",
        "index-size MEMORY.md null",
        "dead-link a.md 4",
        "dead-link a.md 5",
        "unindexed hidden.md null",
        "duplicate a.md 3",
        "log-like log.md 1",
    ];
    assert_eq!(found, expected);
    assert!(each(&problems, "message").iter().all(|message| message.contains("; ")));
    let status = store.ok("--dir theirs status");
    assert!(
        status.contains("cuts off 33 of its 233 lines, from line 201")
            && status.contains("mem adopt theirs"),
        "{status}"
    );
    assert!(!status.contains("4821"));
}

#[test]
fn adoption_hides_no_memory_and_joins_no_two_agents() {
    let store = Store::new();
    put(&store.home().join("notes/inner/a.md"), "- One.\n");
    store.ok("write 'Mine.'");
    assert!(store.fails(4, "adopt notes").contains("has a memory already"));
    assert!(store.ok("adopt notes -a a --dry-run").contains("would be"));
    assert_eq!(store.ok("agents"), "local/main\n");
    store.ok("adopt notes -a a");
    for folder in ["notes", "notes/inner", ".", "store/local/main"] {
        assert!(store.fails(4, &format!("adopt {folder} -a b")).contains("overlaps"));
    }
    store.fails(2, "adopt notes/inner/a.md -a b");
    store.fails(1, "adopt nowhere -a b");
    assert_eq!(store.ok("agents"), "local/a\nlocal/main\n");
}

#[test]
fn a_link_is_followed_by_its_own_rules_and_gives_no_secret_away() {
    let store = Store::new();
    store.put("a.md", format!("- [B](b.md), [[b]] and [x]({}.md)\n", token().replace('_', "%5F")));
    store.put("sub/b.md", "- One.\n");
    store.put("sub/B.MD", "- Two.\n");
    let advice = store.json("check")["advice"].take();
    let twins = if cfg!(target_os = "macos") { 2 } else { 3 };
    assert_eq!(each(&advice, "kind"), ["dead-link", "dead-link", "same-name"][..twins]);
    assert!(!advice.to_string().contains(&token()[4..]));
}
