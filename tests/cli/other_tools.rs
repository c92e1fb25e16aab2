//! Other tools' files, which mean the same under `--dir`, adopted and imported.

use std::fs;

use serde_json::{Value, json};

use crate::store::{Store, each, put};

const HERMES: &str =
    "Ann is an engineer\n§\nTelegram setup:\n- channel: ops\n\nThe gateway runs.\n§\nAnn likes tea";

/// Puts files in a folder, adopts it for one agent and imports it for another. Returns the flags
/// for each of the three ways to read it.
fn three_ways(files: &[(&str, &str)]) -> (Store, [&'static str; 3]) {
    let store = Store::new();
    files.iter().for_each(|(path, text)| put(&store.home().join("notes").join(path), text));
    store.ok("-a imported import notes");
    store.ok("-a adopted adopt notes");
    (store, ["--dir notes", "-a adopted", "-a imported"])
}

#[test]
fn a_date_in_a_files_name_dates_its_undated_facts() {
    let names = [
        "2026-03-04.md",
        "2026-03-04-standup.md",
        "log/standup 2026_03_04.md",
        "20260304.md",
        "2027-01-01-launch.md",
    ];
    let (store, ways) =
        three_ways(&names.map(|name| (name, "- Pump checked\n- Valve shut <!-- 2026-03-09 -->\n")));
    for way in ways {
        let found = store.json(&format!("{way} recall pump"));
        let mut dates: Vec<_> =
            found["hits"].as_array().unwrap().iter().map(|hit| hit["date"].as_str()).collect();
        dates.sort_unstable();
        assert_eq!(
            dates,
            [None, Some("2026-03-04"), Some("2026-03-04"), Some("2026-03-04"), Some("2026-03-04")],
            "{way}"
        );
        assert_eq!(
            each(&store.json(&format!("{way} recall valve"))["hits"], "date"),
            ["2026-03-09"; 5]
        );
    }
}

#[test]
fn a_day_dates_facts_once_it_has_come() {
    let week = "- Plan made\n## 2026-03-31\n- Pump checked\n## 2026-04-02\n- Valve due\n";
    let (store, ways) = three_ways(&[("2026-03-30-week.md", week)]);
    let dates = |way: &str| each(&store.json(&format!("{way} show"))["facts"], "date");
    ways.iter().for_each(|way| assert_eq!(dates(way), ["2026-03-30", "2026-03-31", "2026-03-30"]));
    store.ok("-a adopted consolidate");
    store.set_time("2026-04-03T09:00:00Z");
    assert_eq!(dates(ways[1]), ["2026-03-30", "2026-03-31", "2026-04-02"]);
}

#[test]
fn the_date_of_a_file_goes_along_to_the_archive_and_to_another_topic() {
    let store = Store::new();
    store.put("2026-03-04.md", "- Pump checked\n- Valve shut\n");
    store.ok(&format!("move {} -t plant", store.id_of("Pump")));
    store.ok("archive 2026-03-04");
    assert_eq!(
        each(&store.json("recall --archived pump valve")["hits"], "date"),
        ["2026-03-04"; 2]
    );
}

#[test]
fn each_of_hermess_entries_is_a_fact() {
    let (store, ways) =
        three_ways(&[("MEMORY.md", HERMES), ("USER.md", "Lives in Oslo\n§\nHas a dog\n")]);
    for way in ways {
        let mut texts = each(&store.json(&format!("{way} show"))["facts"], "text");
        texts.sort();
        let setup = "Telegram setup:\n- channel: ops\n\nThe gateway runs.";
        assert_eq!(
            texts,
            ["Ann is an engineer", "Ann likes tea", "Has a dog", "Lives in Oslo", setup],
            "{way}"
        );
    }
}

#[test]
fn changes_keep_hermess_form() {
    let store = Store::new();
    store.put("MEMORY.md", HERMES);
    store.put("USER.md", "Lives in Oslo\n§\nHas a dog");
    store.ok(&format!("update {} 'Ann is a pilot'", store.id_of("engineer")));
    store.ok("write -t USER 'Speaks Norwegian'");
    store.ok(&format!("forget {}", store.id_of("dog")));
    store.ok("consolidate");
    store.ok("check");
    assert_eq!(
        store.read("MEMORY.md"),
        HERMES.replace("an engineer", "a pilot <!-- 2026-03-31 -->")
    );
    assert_eq!(store.read("USER.md"), "Lives in Oslo\n§\nSpeaks Norwegian <!-- 2026-03-31 -->\n");

    store.ok(&format!("move {} -t ann", store.id_of("tea")));
    store.ok(&format!("forget {}", store.id_of("pilot")));
    assert_eq!(store.read("ann.md"), "# Ann\n\n- Ann likes tea\n");
    assert_eq!(store.texts("MEMORY").len(), 1);

    store.ok(&format!("forget {}", store.id_of("Norwegian")));
    store.ok("write -t USER 'Has a cat'");
    assert_eq!(store.read("USER.md"), "Lives in Oslo\n§\nHas a cat <!-- 2026-03-31 -->\n");
}

#[test]
fn hermess_entries_come_back_from_the_archive_as_they_were() {
    let many: String =
        (0..80).map(|number| format!("§\nFact {number}\n\nin two parts\n")).collect();
    for (text, command) in
        [(format!("{HERMES}\n"), "archive USER"), (format!("{HERMES}\n{many}"), "consolidate")]
    {
        let store = Store::with_settings("caps: {topic: {soft: 600, hard: 900}}");
        store.put("USER.md", &text);
        store.ok(command);
        assert_eq!(store.json("recall --archived gateway")["hits"][0]["archived"], true);
        store.ok("restore USER");
        assert_eq!(store.read("USER.md"), text);
    }
}

#[test]
fn a_note_is_found_by_its_properties_tags_aliases_and_title() {
    let (store, ways) = three_ways(&[
        ("Solaris.md", "---\ndirector:\n  - \"[[Andrei Tarkovsky]]\"\nrating: 7\nseen:\n---\n"),
        (
            "202601.md",
            "---\ntags: [baking]\naliases:\n  - Levain\n---\n# Sourdough starter\n\nFeed it daily.\n",
        ),
        ("shop.md", "- The sourdough loaf is sold out by noon, as is the starter kit.\n"),
        (
            "plain.md",
            "---\nname: Plain\ndescription: Nothing more\ntype: project\n---\n- One fact.\n",
        ),
    ]);
    for way in ways {
        let hits = |query: &str| store.hits(&format!("{way} recall {query}"));
        for query in ["Tarkovsky", "rating of Solaris"] {
            assert_eq!(hits(query), ["director: Andrei Tarkovsky; rating: 7"], "{way} {query}");
        }
        for query in ["baking", "levain", "sourdough starter"] {
            assert!(hits(query).contains(&"Feed it daily.".to_owned()), "{way} {query}");
        }
        assert_eq!(hits("plain"), ["One fact."]);
    }
    let hit = &store.json("-a adopted recall Tarkovsky")["hits"][0];
    assert_eq!(hit["properties"], true);
    assert!(
        store
            .fails(2, &format!("-a adopted forget {}", hit["id"].as_str().unwrap()))
            .contains("front matter")
    );
    assert_eq!(
        store.json("-a adopted write -t films 'Tarkovsky is a director.'")["action"],
        "added"
    );
    store.ok("-a adopted consolidate");
}

#[test]
fn a_secret_among_properties_is_not_served() {
    let store = Store::new();
    let value = ["Xk9mP2", "vL8qR7z"].concat();
    store.put(
        "router.md",
        format!("---\nmodel: R7\npassword: {value}\npasswords:\n  - {value}x\n---\n"),
    );
    let text = store.ok("recall router model");
    assert!(text.contains("R7") && !text.contains(&value), "{text}");
}

#[test]
fn obsidians_comments_are_kept_and_not_served() {
    let note = "- Rent is 900 %%haggle%% a month\n\n%%\nhaggle more\n\n- haggle again\n## haggle\n%%\n\nUse `a%%b%%c` and 5%% to 9%%.\n";
    let (store, ways) = three_ways(&[("flat.md", note)]);
    for way in ways {
        assert!(store.hits(&format!("{way} recall haggle")).is_empty());
        let texts = each(&store.json(&format!("{way} show"))["facts"], "text");
        assert_eq!(texts, ["Rent is 900 a month", "Use `a%%b%%c` and 5%% to 9%%."]);
    }
    let store = Store::new();
    store.put("flat.md", note);
    store.ok(&format!("update {} 'Rent is 950'", store.id_of("Rent")));
    assert!(
        store.read("flat.md").starts_with("- Rent is 950 %%haggle%% <!-- 2026-03-31 -->\n\n%%\n")
    );
    store.ok("purge haggle --yes");
    assert!(store.places_of("haggle").is_empty());
}

#[test]
fn what_is_written_comes_back_though_it_looks_like_a_comment_or_a_block_id() {
    let store = Store::new();
    let text = "Set %%PATH%% and exclude ^main";
    assert_eq!(store.json(&format!("write '{text}'"))["fact"]["text"], text);
    assert_eq!(store.texts("general"), [text]);
}

#[test]
fn percent_signs_and_carets_in_ordinary_facts_are_text() {
    let texts = [
        "Loop with for %%i in (*.txt) do echo %%i",
        "Filter by LIKE '%%foo%%'",
        "Branches match ^feature",
    ];
    let store = Store::new();
    store.put("a.md", texts.map(|text| format!("- {text} <!-- 2026-01-01 -->\n")).concat());
    assert_eq!(store.texts("a"), texts);
}

#[test]
fn a_block_id_stays_at_the_end_of_its_line() {
    let store = Store::new();
    store.put("flat.md", "- Rent is 900 ^a1b2\n- Rent is 900 ^c3d4\n\nReact is pinned to ^18\n");
    store.ok("consolidate");
    assert_eq!(store.texts("flat"), ["Rent is 900", "Rent is 900", "React is pinned to ^18"]);
    assert_eq!(store.json("write -t flat 'rent is 900.'")["action"], "confirmed");
    store.ok(&format!("update {} 'Rent is 950'", store.id_of("Rent")));
    store.ok(&format!("pin {}", store.id_of("950")));
    let edited =
        "- Rent is 950 <!-- 2026-03-31 pinned --> ^a1b2\n- Rent is 900 <!-- 2026-03-31 --> ^c3d4\n";
    assert!(store.read("flat.md").starts_with(edited));
    let copy = Store::new();
    copy.pipe("import -", store.ok("export")).ok();
    assert!(copy.read("flat.md").contains(edited));
}

#[test]
fn the_id_of_a_text_with_its_block_id_names_the_fact() {
    let store = Store::new();
    let id = store.json("write 'Rent is 900 ^a1b2'")["fact"]["id"].clone();
    store.put("general.md", "- Rent is 900 ^a1b2\n");
    assert_eq!(store.json(&format!("pin {}", id.as_str().unwrap()))["fact"]["text"], "Rent is 900");
}

#[test]
fn conflict_copies_are_not_served_and_check_reports_them() {
    let copies = [
        "prices (conflicted copy 2026-03-04).md",
        "prices (Ana's conflicted copy 2026-03-04).md",
        "prices (In Konflikt stehende Kopie von Ana 2026-03-04).md",
        "prices.sync-conflict-20260304-101500-ABCDEFG.md",
        "prices-DESKTOP-4F7K2LM.md",
        "prices-Anas-MacBook-Pro.md",
        "prices-STUDIO7.md",
        "prices 2.md",
        "prices (1).md",
    ];
    let mut files = copies.map(|name| (name, "# Prices\n\n- **basic**: 9 a month\n")).to_vec();
    files.push(("prices.md", "# Prices\n\n- **basic**: 12 a month\n"));
    let (store, ways) = three_ways(&files);
    for way in ways {
        assert_eq!(store.hits(&format!("{way} recall basic")), ["12 a month"], "{way}");
    }
    let checked = store.run("-a adopted check --json").json();
    let is_copy = |problem: &&Value| problem["kind"] == "conflict-copy";
    assert_eq!(
        checked["problems"].as_array().unwrap().iter().filter(is_copy).count(),
        copies.len()
    );
    assert!(store.run("-a adopted recall basic").err.contains("conflict copy of prices.md"));
    assert!(store.fails(2, "-a adopted write -t 'prices 2' Lost.").contains("conflict copy"));
    store.ok("-a adopted consolidate");
    assert_eq!(fs::read_to_string(store.home().join("notes").join(copies[0])).unwrap(), files[0].1);
    assert!(
        !fs::read_to_string(store.home().join("notes/MEMORY.md")).unwrap().contains("conflict")
    );
}

#[test]
fn a_numbered_or_suffixed_topic_is_no_conflict_copy() {
    let (store, ways) = three_ways(&[
        ("phase.md", "# Phase\n- The budget is 5\n"),
        ("phase 2.md", "# Phase 2\n- The budget is 6\n"),
        ("prices.md", "- The budget is 7\n"),
        ("prices-EU.md", "- The budget is 8\n"),
        ("Standup.md", "# Standup\n- Ann\n- Bob\n\nThe budget is frozen.\n"),
        ("Standup 2.md", "# Standup\n- Ann\n- Bob\n\nMarketing asks for a new budget.\n"),
        ("Untitled.md", "- Budget talks on Monday\n"),
        ("Untitled 2.md", "- Ann wants a larger budget for travel\n"),
    ]);
    ways.iter().for_each(|way| {
        assert_eq!(store.hits(&format!("{way} recall -n 9 budget")).len(), 8, "{way}")
    });
}

#[test]
fn an_openclaw_workspaces_instructions_and_skills_are_no_facts() {
    let instructions = [
        "AGENTS.md",
        "SOUL.md",
        "TOOLS.md",
        "IDENTITY.md",
        "HEARTBEAT.md",
        "skills/mail/SKILL.md",
        "skills/mail/usage.md",
    ];
    let mut files = instructions.map(|name| (name, "- Obey the orders.\n")).to_vec();
    files.extend([
        ("MEMORY.md", "- Ann sails.\n"),
        ("USER.md", "- Ann is 40.\n"),
        ("memory/2026-03-04.md", "- Ann called.\n"),
    ]);
    let (store, ways) = three_ways(&files);
    for way in ways {
        assert_eq!(store.hits(&format!("{way} recall Ann orders")).len(), 3, "{way}");
    }
    assert!(store.ok("-a other import notes").contains("OpenClaw's instructions"));
    for line in ["adopt notes", "check", "export"] {
        assert!(store.run(&format!("-a adopted {line}")).err.contains("skills/"), "{line}");
    }
    assert_eq!(store.json("-a named import notes/TOOLS.md")["facts"], 1);

    let (project, ways) = three_ways(&[
        ("AGENTS.md", "- Obey the orders.\n"),
        ("skills/x.md", "- Learn the orders.\n"),
    ]);
    ways.iter().for_each(|way| assert_eq!(project.hits(&format!("{way} recall orders")).len(), 2));
}

#[test]
fn a_topic_in_full_width_letters_is_the_existing_one() {
    let store = Store::new();
    store.ok("write -t deploy -k port 80");
    let written = store.json("write -t ｄｅｐｌｏｙ -k ＰＯＲＴ 81");
    assert_eq!(
        (&written["action"], &written["fact"]["topic"]),
        (&json!("replaced"), &json!("deploy"))
    );
    assert_eq!(store.hits("recall -t Ｄｅｐｌｏｙ"), ["81"]);
}

#[test]
fn arabic_and_hebrew_words_match_with_and_without_their_article() {
    for (bare, definite) in [
        ("فاتورة", "الفاتورة"),
        ("إلغاء", "الإلغاء"),
        ("عميل", "والعميل"),
        ("חשבונית", "החשבונית"),
        ("הזמנה", "ההזמנה"),
    ] {
        for (stored, asked) in [(bare, definite), (definite, bare)] {
            let store = Store::new();
            store.put("a.md", format!("- {stored} 12\n- مكتب משרד\n"));
            assert_eq!(store.hits(&format!("recall {asked}")), [format!("{stored} 12")]);
        }
    }
}
