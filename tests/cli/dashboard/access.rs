//! Starting and stopping, and who gets to see and change what.

use std::fs;
use std::io::Read;
use std::os::unix::fs::PermissionsExt;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use super::client::{Form, Ui};
use super::furnished;
use crate::store::{Store, comes_true, put, tree};

fn forms_of(ui: &Ui) -> Vec<Form> {
    let mut forms: Vec<Form> = ui.crawl().values().flat_map(|page| page.forms()).collect();
    forms.sort_by(|a, b| a.name().cmp(b.name()));
    forms.dedup_by(|a, b| a.name() == b.name());
    assert!(forms.len() >= 18, "{forms:?}");
    forms
}

#[test]
fn it_prints_its_address_first_and_ends_cleanly() {
    let store = Store::new();
    let (plain, json) = (Ui::start(&store, ""), Ui::start(&store, "--json"));
    let address = |ui: &Ui| format!("http://{}/?token={}", ui.host, ui.token);
    assert_eq!(plain.first_line, address(&plain) + "\n");
    assert_eq!(serde_json::from_str::<Value>(&json.first_line).unwrap()["url"], address(&json));
    assert_ne!(plain.token, json.token);

    for (mut ui, signal) in [(plain, Signal::INT), (json, Signal::TERM)] {
        ui.page("/").says("No agent has a memory yet");
        kill_process(Pid::from_child(&ui.child), signal).unwrap();
        let mut rest = String::new();
        ui.output.read_to_string(&mut rest).unwrap();
        assert_eq!((ui.child.wait().unwrap().code(), rest.as_str()), (Some(0), ""));
    }
    assert!(!store.root().exists());
}

#[test]
fn it_says_why_it_cannot_start() {
    let store = Store::new();
    let ui = Ui::start(&store, "");
    let port = ui.host.split(':').nth(1).unwrap();
    assert!(store.fails(1, &format!("ui --no-open --port {port}")).contains("another port"));
    store.fails(1, "ui --no-open --dir missing");
    for flags in ["--tenant ''", "--tenant ..", "--tenant a/b", "--tenant a -a b/c", "-a ''"] {
        store.fails(2, &format!("ui --no-open {flags}"));
    }
}

#[test]
fn the_browser_is_given_an_address_that_works_once() {
    let store = Store::new();
    let (browser, opened) = (store.home().join("browser"), store.home().join("opened"));
    put(&browser, "#!/bin/sh\nprintf %s \"$1\" > new && mv new opened\n");
    fs::set_permissions(&browser, fs::Permissions::from_mode(0o700)).unwrap();
    let ui = Ui::spawn(store.command("ui").env("BROWSER", &browser));
    assert!(comes_true(|| opened.exists()));
    let address = fs::read_to_string(opened).unwrap();
    let target = address.strip_prefix(&format!("http://{}", ui.host)).unwrap();
    assert!(!target.contains(&ui.token));
    assert_eq!(ui.get(target).headers["location"], ui.with_token("/"));
    assert_eq!(ui.get(target).status, 403);
}

#[test]
fn a_request_needs_the_token_this_host_and_no_other_origin() {
    let store = furnished();
    let ui = Ui::start(&store, "");
    let (forms, before) = (forms_of(&ui), store.without_caches());
    let port = ui.host.split(':').nth(1).unwrap();
    let rebound = format!("Host: example.test:{port}");
    let suffixed = format!("Origin: http://{}.example.test", ui.host);
    let foreign = [
        "Host: example.test",
        "Host: 127.0.0.1:1",
        &rebound,
        "Origin: http://example.test",
        "Origin: http://127.0.0.1:1",
        "Origin: null",
        &suffixed,
    ];
    let tokens = ["", &"0".repeat(32), &ui.token[..31], &format!("{}0", ui.token)];

    let mut answers = Vec::new();
    for path in ["/", "/agents/local/main/facts", "/script.js", "/missing"] {
        answers.push(ui.get(path));
        answers.extend(tokens.map(|token| ui.get(&format!("{path}?token={token}"))));
        answers
            .extend(foreign.map(|header| ui.request("GET", &ui.with_token(path), &[header], "")));
    }
    for form in forms {
        answers.extend(foreign.map(|header| ui.post(&form, &[header])));
        let with = |token| Form { action: form.action.replace(&ui.token, token), ..form.clone() };
        answers.extend(tokens.map(|token| ui.post(&with(token), &[])));
    }
    for answer in answers {
        assert_eq!(answer.status, 403, "{answer:?}");
        assert!(!format!("{answer:?}").contains(&ui.token) && !answer.html.contains("Invoices"));
    }
    assert_eq!(store.without_caches(), before);
    let local = [&*format!("Host: localhost:{port}"), &format!("Origin: http://localhost:{port}")];
    assert_eq!(ui.request("GET", &ui.with_token("/"), &local, "").status, 200);
}

#[test]
fn every_answer_has_the_strict_headers_and_loads_nothing_from_elsewhere() {
    let store = furnished();
    let ui = Ui::start(&store, "");
    let failures = [ui.get("/"), ui.get(&ui.with_token("/missing"))];
    for page in ui.crawl().values().chain(&failures) {
        let policy = &page.headers["content-security-policy"];
        assert!(policy.starts_with("default-src 'none';") && policy.contains("ancestors 'none'"));
        assert!(!policy.contains("unsafe") && !policy.contains('*'));
        assert_eq!(page.headers["cache-control"], "no-store");
        assert_eq!(page.headers["referrer-policy"], "same-origin");
        assert!(!page.headers.contains_key("set-cookie"));
        assert!(page.links().iter().all(|link| link.starts_with('/') && !link.starts_with("//")));
    }
}

#[test]
fn no_get_changes_anything() {
    let store = furnished();
    store.append("billing.md", "- Typed by hand.\n");
    let before = store.without_caches();
    let ui = Ui::start(&store, "");
    for form in forms_of(&ui) {
        let id = form.fields.get("id").cloned().unwrap_or_default();
        assert_eq!(ui.get(&format!("{}&id={id}", form.action)).status, 405, "{form:?}");
    }
    assert_eq!(ui.get(&ui.with_token("/agents/local/typo/facts")).status, 404);
    assert_eq!(store.without_caches(), before);
}

#[test]
fn a_read_only_dashboard_has_no_forms_and_refuses_them() {
    let store = furnished();
    let (open, closed) = (Ui::start(&store, ""), Ui::start(&store, "--read-only"));
    let before = store.without_caches();
    assert!(closed.crawl().values().all(|page| page.forms().is_empty()));
    closed.page("facts").says("Read-only").says("Prefers mornings.");
    for mut form in forms_of(&open) {
        form.action = form.action.replace(&open.token, &closed.token);
        assert_eq!(closed.post(&form, &[]).status, 403, "{form:?}");
    }
    assert_eq!(store.without_caches(), before);
}

#[test]
fn any_folder_can_be_looked_at_and_is_left_as_it_is() {
    let store = furnished();
    let folder = store.home().join("notes");
    put(&folder.join("deploys.md"), "Deploys run on Tuesdays.\n");
    let before = tree(&folder);
    let ui = Ui::start(&store, "--dir notes");
    let pages = ui.crawl();
    assert!(pages.values().any(|page| page.texts() == ["Deploys run on Tuesdays."]));
    assert!(pages.values().all(|page| page.forms().is_empty() && !page.html.contains("Invoices")));
    let add = Form { action: ui.with_token("/agents/local/folder/facts/add"), fields: [].into() };
    assert_eq!(ui.post(&add.with("text", "New."), &[]).status, 403);
    assert_eq!(ui.get(&ui.with_token("/agents/local/main")).status, 403);
    assert_eq!(tree(&folder), before);
}

#[test]
fn nothing_outside_the_scope_is_reached_or_named() {
    let store = Store::new();
    for (agent, text) in
        [("acme/booker", "Own."), ("acme/sibling", "Zebra."), ("rival/booker", "Yak.")]
    {
        store.ok(&format!("-a {agent} write {text}"));
    }
    let before = store.without_caches();
    let mut by_variable = store.command("ui --no-open");
    by_variable.env("MEM_AGENT", "acme/booker");
    let scopes = [
        (Ui::start(&store, "-a acme/booker"), &["acme/sibling", "rival/booker", "acme/none"][..]),
        (Ui::spawn(&mut by_variable), &["acme/sibling", "rival/booker"]),
        (Ui::start(&store, "--tenant acme"), &["rival/booker", "rival/none", "ACME/booker"]),
    ];
    for (ui, outside) in scopes {
        let all: String = ui.crawl().values().map(|page| page.html.as_str()).collect();
        assert!(all.contains("Own.") && !all.contains("rival") && !all.contains("Yak"));
        assert_eq!(all.contains("Zebra"), !outside.contains(&"acme/sibling"));
        ui.page("/?tenant=rival").says("No agent has such a name");
        for agent in outside {
            assert_eq!(ui.get(&ui.with_token(&format!("/agents/{agent}/history"))).status, 403);
            let action = ui.with_token(&format!("/agents/{agent}/erase/clear"));
            let clear = Form { action, fields: [].into() }.with("confirm", "on");
            assert_eq!(ui.post(&clear, &[]).status, 403);
        }
        let detours = [
            "/agents/acme/..%2Frival%2Fbooker/facts",
            "/agents/acme/booker/../../rival/booker/facts",
            "/agents/acme/booker/facts?topic=../../rival/booker/general",
            "/agents/acme/booker/conversations?conversation=../../../rival/booker",
        ];
        detours.iter().for_each(|path| _ = ui.get(&ui.with_token(path)).omits("Yak"));
    }
    assert_eq!(store.without_caches(), before);
}

#[test]
fn odd_requests_are_answered_and_change_nothing() {
    let store = furnished();
    let ui = Ui::start(&store, "");
    let before = store.files();
    let queries =
        ["page=0", "page=18446744073709551615", "page=x", "budget=0", "q=%FF%00%22", "edit=%23"];
    for tab in ["facts", "context", "consolidation", "conversations", "history", "archive"] {
        queries.iter().for_each(|query| drop(ui.page(&format!("{tab}?{query}"))));
    }
    ui.page("conversations?conversation=ticket-1&page=18446744073709551615");
    ui.page("/?sort=x&order=y&page=9");
    let needs_nothing = |form: &Form| ["consolidate", "fix", "reconsider"].contains(&form.name());
    for form in forms_of(&ui).iter().filter(|form| !needs_nothing(form)) {
        assert_eq!(ui.request("POST", &form.action, &[], "").status, 422, "{form:?}");
    }
    let add = ui.page("facts").form("add");
    assert_eq!(ui.post(&add.with("text", &"a".repeat(1 << 20)), &[]).status, 413);
    assert_eq!(store.files(), before);
}
