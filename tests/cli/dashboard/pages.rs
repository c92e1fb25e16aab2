//! What the pages show.

use std::time::Duration;

use serde_json::json;

use super::client::{Page, Ui};
use super::furnished;
use crate::store::{Store, put, token};

fn agents_on(page: &Page) -> Vec<String> {
    let links = page.links().into_iter();
    let names =
        links.filter_map(|link| Some(link.strip_prefix("/agents/")?.split('?').next()?.to_owned()));
    names.filter(|name| name.matches('/').count() == 1).collect()
}

#[test]
fn the_overview_is_paged_sorted_and_searched() {
    let store = Store::with_settings("caps: {agent: {soft: 1KiB, hard: 2KiB}}");
    for number in 0..60 {
        let text = "- A fact of some length.\n".repeat(number);
        put(&store.root().join(format!("t{}/a{number:02}/notes.md", number % 2)), text);
    }
    let ui = Ui::start(&store, "");
    let first = ui.page("/");
    first.says("Agents 60 in 2 tenants Facts 1,770 Over a soft cap 19").says("1–50 of 60");
    assert_eq!(agents_on(&first)[..2], ["t0/a00", "t0/a02"]);
    assert_eq!(agents_on(&ui.get(&first.link("Next"))).len(), 10);
    let fullest = ui.get(&first.link("Memory used"));
    assert_eq!(agents_on(&fullest)[..2], ["t1/a59", "t0/a58"]);
    assert_eq!(agents_on(&ui.get(&fullest.link("Memory used")))[..2], ["t0/a00", "t1/a01"]);
    assert_eq!(agents_on(&ui.page("/?q=T1+a0")).len(), 5);
    assert_eq!(agents_on(&ui.get(&first.link("t0"))).len(), 30);
}

#[test]
fn the_overview_agrees_with_status_and_outlives_a_broken_agent() {
    let store = furnished();
    store.ok("consolidate");
    store.settings("local/broken.yaml", "capz: 1");
    store.settings("local/newer/.mem/format", "99");
    let status = store.run("status --all --json").json()["agents"][1].clone();
    let ui = Ui::start(&store, "");
    let page = ui.page("/");
    page.says("broken Cannot be read").says("unknown setting").says("newer Cannot be read");
    let (bytes, facts, tokens) = (&status["bytes"], &status["facts"], &status["recall_tokens"]);
    page.says(&format!("{bytes} B of 64 KiB {facts} {tokens} 31 Mar 2026"));
    assert_eq!(ui.get(&ui.with_token("/agents/local/broken")).says("unknown setting").status, 500);
}

#[test]
fn an_edit_of_the_settings_counts_at_once() {
    let store = furnished();
    let ui = Ui::start(&store, "");
    ui.page("facts").says("of 64 KiB").says("Dana");
    store.settings("mem.yaml", "caps: {agent: {soft: 100}}\nguard: {deny: [Dana]}\n");
    ui.page("facts").says("of 100 B").says("Memory is over its soft cap").omits("Dana");
    store.settings("mem.yaml", "caps: [");
    assert_eq!(ui.get(&ui.with_token("/")).says("mem.yaml").status, 500);
}

#[test]
fn a_page_is_sent_again_only_if_something_on_it_has_changed() {
    let store = furnished();
    let ui = Ui::start(&store, "");
    let changes: [(&str, &dyn Fn()); 4] = [
        ("/", &|| drop(store.ok("-a other write New."))),
        ("/agents/local/main/facts", &|| {
            store.put("staff.md", store.read("staff.md").replace("Dana", "Dina"))
        }),
        ("/agents/local/main/history", &|| drop(store.ok("state -c ticket-1 Delivered."))),
        ("/agents/local/main/conversations", &|| drop(store.ok("log -c new --role user Hi"))),
    ];
    for (path, change) in changes {
        // A file that has only just changed gives the page no tag.
        let tag = (0..500).find_map(|_| {
            std::thread::sleep(Duration::from_millis(10));
            ui.page(path).headers.remove("etag")
        });
        let known = format!("If-None-Match: {}", tag.unwrap());
        let status = || ui.request("GET", &ui.with_token(path), &[&known], "").status;
        assert_eq!(status(), 304, "{path}");
        change();
        assert_eq!(status(), 200, "{path}");
    }
}

#[test]
fn a_search_has_the_agents_ranking_and_then_parts_of_words() {
    let store = furnished();
    store.ok("write -t billing 'Late invoices get a reminder.'");
    let ui = Ui::start(&store, "");
    let hits = store.hits("recall -n 50 late invoice reminders");
    assert_eq!((hits.len(), ui.page("facts?q=late+invoice+reminders").texts()), (2, hits));
    assert_eq!(ui.page("facts?q=orni").says("Other facts").texts(), ["Prefers mornings."]);
    let page = ui.page("facts?q=kiln");
    let archive = page.says("No fact matches").link("The archive has 1 matching fact.");
    assert_eq!(ui.get(&archive).texts(), ["The kiln fires on Fridays."]);
}

#[test]
fn long_lists_are_paged_and_a_new_fact_is_on_the_page_that_follows() {
    let store = Store::new();
    store.batch("write", (0..130).map(|number| json!({"text": format!("Shelf {number}.")})));
    store.batch(
        "log -c long --role user",
        (0..130).map(|number| json!({"text": format!("Turn {number}")})),
    );
    (0..26).for_each(|_| drop(store.ok("write -t again Again.")));
    let ui = Ui::start(&store, "");
    let first = ui.page("facts");
    assert_eq!((first.texts().len(), ui.get(&first.link("Next")).texts().len()), (100, 31));
    let added = ui.send(&first.form("add").with("text", "The very last."));
    assert_eq!(added.texts().last().unwrap(), "The very last.");

    let latest = ui.page("conversations?conversation=long");
    assert_eq!((&*latest.texts()[0], &*latest.texts()[99]), ("Turn 30", "Turn 129"));
    assert_eq!(ui.get(&latest.link("Earlier messages")).texts().len(), 30);
    let hit = ui.page("conversations?q=17").link("long");
    assert!(ui.get(&hit).texts().contains(&"Turn 17".to_owned()));
    ui.get(&ui.page("history").link("Older changes")).says("Wrote 130 facts").says("more lines");
}

#[test]
fn the_context_is_the_one_that_the_agent_gets() {
    let store = furnished();
    let ui = Ui::start(&store, "");
    let context = store.json("context 'when are invoices sent' -c ticket-1 --budget 500");
    let words: Vec<&str> = context["text"].as_str().unwrap().split_whitespace().collect();
    let page = ui.page("context?message=when+are+invoices+sent&conversation=ticket-1&budget=500");
    page.says(&words.join(" ")).says(&format!("{} tokens of 500", context["tokens"]));
}

#[test]
fn a_conversation_shows_its_state_and_the_last_day_that_retention_spares_it() {
    let store = furnished();
    store.ok("log -c 'a/b c' --role user 'Any vouchers?'");
    let ui = Ui::start(&store, "");
    let list = ui.page("conversations");
    list.says("ticket-1 state Waiting for the courier.").says("Expires after 29 Jun 2026");
    assert_eq!(ui.get(&list.link("a/b c")).texts(), ["Any vouchers?"]);
    let found = ui.page("conversations?q=parcels");
    assert_eq!(found.texts(), ["Where is my parcel?"]);
    ui.get(&found.link("ticket-1")).says("Waiting for the courier.");

    for (now, left) in [("2026-06-29T23:00:00Z", 1), ("2026-06-30T01:00:00Z", 0)] {
        store.set_time(now);
        store.ok("consolidate");
        assert_eq!(ui.page("conversations?q=parcels").texts().len(), left);
    }
}

#[test]
fn the_chart_has_the_peak_and_the_caps() {
    let store = Store::new();
    store.ok(&format!("write '{}'", "Long. ".repeat(100)));
    let peak = store.json("status")["bytes"].clone();
    store.ok("forget -t general");
    let ui = Ui::start(&store, "");
    ui.page("history")
        .says(&format!("0 B now · at most {peak} B · far below the soft cap of 64 KiB"));
    ui.page("history?topic=general").says("soft cap of 8 KiB");
}

#[test]
fn stored_text_stays_text_on_every_page() {
    let store = Store::new();
    let markup = "\"'><img src=x onerror=alert(1)></textarea><script>alert(2)</script> [a](javascript:alert(3)) \u{202E}";
    let name = "\"'><img onerror=x>";
    let write = |line| store.batch("write", [line]);
    write(json!({"text": markup, "topic": name, "key": name, "section": name, "source": markup}));
    write(json!({"text": format!("{markup} next week"), "topic": "old"}));
    write(json!({"text": markup, "topic": "gone", "until": "2020-01-01"}));
    store.batch("log", [json!({"text": markup, "conversation": name, "role": "user"})]);
    store.ok("consolidate");
    put(&store.root().join(name).join(name).join("notes.md"), markup);
    let ui = Ui::start(&store, "");
    let mut pages: Vec<Page> = ui.crawl().into_values().collect();
    for tab in ["facts", "archive", "conversations", "context"] {
        pages
            .push(ui.page(&format!("{tab}?q=%22%3E%3Cimg%20onerror%3E&message=%3Cscript%3Ealert")));
    }
    pages.retain(|page| page.headers["content-type"].starts_with("text/html"));
    for html in pages.iter().map(|page| &page.html) {
        // The page's own icon and script.
        assert_eq!([html.matches("<img").count(), html.matches("<script").count()], [1, 1]);
        assert!(!html.contains("\"javascript:") && !html.contains('\u{202E}'));
    }
    assert_eq!(ui.page("facts").texts()[0], markup.replace('\u{202E}', "\\u{202e}"));
}

#[test]
fn a_secret_is_on_no_page() {
    let (store, secret) = (furnished(), token());
    store.append("billing.md", &format!("- Uses {secret}\n"));
    store.put(&format!("{secret}.md"), "- In a name.\n");
    store.put("archive/old/typed.md", format!("- Used {secret}\n"));
    store.put(
        &format!("conversations/{secret}/2026-03-30.jsonl"),
        json!({"text": secret}).to_string(),
    );
    store.put("conversations/ticket-1/state.md", &secret);
    put(&store.root().join("local").join(&secret).join("notes.md"), "- In an agent's name.\n");
    let ui = Ui::start(&store, "");
    let mut pages: Vec<Page> = ui.crawl().into_values().collect();
    let query = ["q", "topic", "message", "conversation", "edit", "tenant"]
        .map(|name| format!("{name}={secret}"));
    for path in [
        "/",
        "/agents/local/main/facts",
        "/agents/local/main/context",
        &format!("/agents/local/{secret}"),
    ] {
        pages.push(ui.get(&ui.with_token(&format!("{path}?{}", query.join("&")))));
    }
    pages.push(
        ui.post(&ui.page("erase").form("purge").with("words", &secret).with("preview", "yes"), &[]),
    );
    pages.iter().for_each(|page| _ = page.omits(&secret[4..]));
    ui.page("facts").says("Uses [redacted: token]");
}

#[test]
fn a_search_for_a_phone_number_finds_nobody_elses() {
    let store = Store::new();
    store.ok("log -c +14155550123 --role user 'Call me on +1 415 555 0123.'");
    store.put("people.md", "- Phone Dana on +1 415 555 0123.\n");
    store.put("archive/old/typed.md", "- Phone Eli on +1 415 555 0123.\n");
    let ui = Ui::start(&store, "");
    for tab in ["conversations", "facts", "archive"] {
        // The second is the address at which the script asks for the first again.
        for words in ["%2B44+20+7946+0958", "%5Bredacted%3A+phone%5D"] {
            let page = ui.page(&format!("{tab}?q={words}"));
            assert!(page.says("cannot be searched for").texts().is_empty(), "{tab}");
        }
    }
    ui.page("conversations").says("An alias: its real id");
}
