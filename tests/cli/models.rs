//! `mem consolidate` with a model that fails, dawdles or misbehaves.

#[cfg(feature = "http-models")]
#[allow(dead_code, reason = "the clients' own tests use the rest")]
#[path = "../../src/llm/tests/mock_server.rs"]
mod mock_server;

use std::fs;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::thread::{self, JoinHandle};

use serde_json::{Value, json};

use crate::store::{Store, each, token};

const NO_CHANGE: &str = r#"echo '{"operations": []}'"#;
const FACTS: [&str; 3] =
    ["Dana prefers afternoon calls.", "Dana prefers calls in the afternoon.", "Ann likes tea."];

/// Returns a store with two facts worth merging, and one that has expired.
fn sample() -> Store {
    let store = Store::new();
    let facts = FACTS.map(|text| format!("- {text} <!-- 2026-03-01 -->\n")).concat();
    store.put("people.md", format!("# People\n\n{facts}"));
    store.put("leave.md", "# Leave\n\n- Omar is away. <!-- 2026-03-01 until=2026-03-08 -->\n");
    store
}

/// Makes a shell script the model. It runs in the store's home.
fn set_model(store: &Store, script: &str, limits: &str) {
    let command = json!(["sh", "-c", script]);
    store.settings("mem.yaml", &format!("model: {{command: {command}, {limits}}}\n"));
}

fn merge_plan(store: &Store) -> Value {
    let ids = [store.id_of(FACTS[0]), store.id_of(FACTS[1])];
    json!({"operations": [{"op": "merge", "ids": ids, "text": FACTS[0], "reason": "the same"}]})
}

/// Makes a named pipe, through which a test and a model wait for each other.
fn pipe(store: &Store, name: &str) -> PathBuf {
    let path = store.home().join(name);
    assert!(Command::new("mkfifo").arg(&path).status().unwrap().success());
    path
}

/// Reads a named pipe until the last process that holds it has gone.
fn listen(store: &Store, name: &str) -> JoinHandle<String> {
    let path = pipe(store, name);
    thread::spawn(move || fs::read_to_string(path).unwrap())
}

/// Starts a consolidation, and returns once its model has written to the pipe `thinking`.
fn start_thinking(store: &Store) -> Child {
    let thinking = listen(store, "thinking");
    let mut command = store.command("consolidate --json");
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    while !thinking.is_finished() {
        assert!(child.try_wait().unwrap().is_none(), "the model was never called");
        thread::sleep(std::time::Duration::from_millis(5));
    }
    child
}

#[track_caller]
fn assert_fails_safely(store: &Store, cause: &str) {
    let before = store.read("people.md");
    let ran = store.run("consolidate --json");
    let result = ran.json();
    assert_eq!((ran.code, &result["error"]["kind"]), (1, &json!("model")), "{ran:?}");
    assert!(result["error"]["message"].as_str().unwrap().contains(cause), "{ran:?}");
    assert_eq!(store.read("people.md"), before);
    assert!(each(&result["applied"], "op").contains(&"expired".to_owned()), "{ran:?}");
}

#[test]
fn a_failed_model_changes_nothing_and_the_safe_steps_are_still_done() {
    for (script, cause) in [
        ("echo I have tidied your memory.", "prose"),
        ("echo '<html>Sign in</html>'", "HTML"),
        ("true", "empty"),
        ("echo '[]'", "JSON list"),
        (r#"echo '{"answer": "done"}'"#, "operations"),
        (r#"echo '{"operations": "none"}'"#, "operations"),
        ("sed 's/]}$//' plan", "cut off"),
        ("cat plan; echo out of credit >&2; exit 1", "out of credit"),
    ] {
        let store = sample();
        fs::write(store.home().join("plan"), merge_plan(&store).to_string()).unwrap();
        set_model(&store, script, "");
        assert_fails_safely(&store, cause);

        // The failure does not count as a run, so the next one asks again.
        set_model(&store, "cat plan", "");
        store.ok("consolidate");
        assert_eq!(store.texts("people"), [FACTS[0], FACTS[2]], "{script}");
    }
}

/// Returns a model that stops for `reason` at any prompt with the word "nitrate". It adds each other
/// prompt to `seen`, and a line for each call to `calls`.
fn balking(reason: &str) -> String {
    let stopped = json!({"type": "result", "result": "", "stop_reason": reason});
    let answer = json!({"operations": [], "state": "Waiting."});
    format!(
        "echo >>calls; cat >prompt; if grep -q nitrate prompt; then echo '{stopped}'; \
         else cat prompt >>seen; echo '{answer}'; fi"
    )
}

#[test]
fn a_fact_that_is_cut_off_or_refused_is_named_and_holds_up_no_other() {
    for (reason, max_calls) in [("refusal", 20), ("max_tokens", 1)] {
        let store = Store::new();
        let words = ["tea", "nitrate", "chess", "rowing", "jazz"];
        store.put("notes.md", words.map(|word| format!("- Ann likes {word}.\n")).concat());
        set_model(&store, &balking(reason), &format!("max_calls: {max_calls}"));
        let said: String =
            (0..6).map(|_| store.json("consolidate")["warnings"].to_string()).collect();
        let skipped = format!("fact {} in notes is skipped", store.id_of("Ann likes nitrate."));
        assert!(said.contains(&skipped) && said.contains(reason), "{said}");
        let read = |name| fs::read_to_string(store.home().join(name)).unwrap();
        assert_eq!(words.map(|word| read("seen").matches(word).count()), [1, 0, 1, 1, 1]);
        assert_eq!(read("calls").len(), 5);

        set_model(&store, &format!("cat >seen; {NO_CHANGE}"), "");
        store.ok("consolidate");
        assert!(read("seen").contains("nitrate"));
    }
}

#[test]
fn what_a_broken_model_skipped_is_named_and_sent_again_after_a_week() {
    let store = Store::new();
    store.put("notes.md", "- Ann likes nitrate.\n");
    set_model(&store, &balking("max_tokens"), "");
    store.ok("consolidate");
    store.set_time("2026-04-06T09:00:00Z");
    let said = store.json("consolidate")["warnings"].to_string();
    assert!(said.contains(&store.id_of("Ann likes nitrate.")), "{said}");
    let calls = || fs::read_to_string(store.home().join("calls")).unwrap().len();
    assert_eq!(calls(), 1);
    store.set_time("2026-04-07T09:00:00Z");
    store.ok("consolidate");
    assert_eq!(calls(), 2);
}

#[test]
fn a_refused_turn_holds_up_neither_extraction_nor_the_state() {
    let store = Store::new();
    store.ok("state Begun. -c chat");
    store.set_time("2026-04-01T09:00:00Z");
    for word in ["tea", "nitrate", "chess"] {
        store.ok(&format!("log 'Annika likes {word}.' -c chat --role user"));
    }
    store.set_time("2026-04-02T09:00:00Z");
    set_model(&store, &balking("refusal"), "extract: true");
    let said = store.json("consolidate")["warnings"].to_string();
    assert_eq!(said.matches("of chat is skipped").count(), 2, "{said}");
    let read = |name| fs::read_to_string(store.home().join(name)).unwrap();
    assert_eq!(read("seen").matches("chess").count(), 2);
    assert_eq!(store.json("state -c chat")["text"], "Waiting.");

    let calls = read("calls");
    store.ok("consolidate");
    assert_eq!(read("calls"), calls);
}

#[test]
fn a_malformed_answer_holds_up_no_other_part_and_is_asked_for_again() {
    let store = Store::new();
    store.put("notes.md", "- Ann likes nitrate.\n");
    for (chat, word) in [("a", "nitrate"), ("b", "nitrate"), ("c", "nitrate"), ("d", "chess")] {
        store.ok(&format!("log 'Annika likes {word}.' -c {chat} --role user"));
    }
    store.set_time("2026-04-02T09:00:00Z");
    let script = format!("tee -a seen | grep nitrate >/dev/null && echo Sorry. || {NO_CHANGE}");
    set_model(&store, &script, "extract: true");
    for runs in 1..=2 {
        let ran = store.run("consolidate");
        let named = " of b waits for the next run: the model's answer is prose";
        assert!(ran.code == 1 && ran.err.contains(named), "{ran:?}");
        let seen = fs::read_to_string(store.home().join("seen")).unwrap();
        let counts = ["Ann likes nitrate", "Annika likes nitrate", "chess"];
        assert_eq!(counts.map(|text| seen.matches(text).count()), [runs, 3 * runs, 1]);
    }
}

#[test]
fn a_malformed_answer_about_a_later_turn_leaves_the_state_as_it_was() {
    let store = Store::new();
    store.ok("state Begun. -c chat");
    store.set_time("2026-04-01T09:00:00Z");
    for word in ["tea", "chess", "nitrate"] {
        store
            .ok(&format!("log '{}' -c chat --role user", format!("She likes {word}. ").repeat(45)));
    }
    let script =
        r#"echo >>calls; grep nitrate >/dev/null && echo Sorry. || echo '{"state": "On."}'"#;
    set_model(&store, script, "context_tokens: 300");
    assert_eq!(store.run("state -c chat --refresh").code, 1);
    assert!(fs::read_to_string(store.home().join("calls")).unwrap().len() > 1);
    assert_eq!(store.json("state -c chat")["text"], "Begun.");
}

#[test]
fn a_model_that_hangs_is_ended_with_all_that_it_started() {
    let store = sample();
    let held = listen(&store, "held");
    set_model(&store, "exec 3>held; (sleep 30; echo survived >&3) & wait", "timeout: 1");
    assert_fails_safely(&store, "timed out");
    assert_eq!(held.join().unwrap(), "");
}

#[test]
fn a_killed_run_leaves_no_child_and_the_next_one_works() {
    let store = sample();
    let held = listen(&store, "held");
    set_model(&store, "exec 3>held; (sleep 30; echo survived >&3) & echo >thinking; wait", "");
    let mut run = start_thinking(&store);
    run.kill().unwrap();
    run.wait().unwrap();
    assert_eq!(held.join().unwrap(), "");

    set_model(&store, &format!("echo '{}'", merge_plan(&store)), "");
    store.ok("consolidate");
    assert_eq!(store.texts("people"), [FACTS[0], FACTS[2]]);
}

#[test]
fn a_write_and_a_hand_edit_during_a_slow_call_survive() {
    for edits_a_source in [false, true] {
        let store = sample();
        let go = pipe(&store, "go");
        let script = format!("echo >thinking; cat go; echo '{}'", merge_plan(&store));
        set_model(&store, &script, "timeout: 60, max_calls: 1");
        let run = start_thinking(&store);

        store.ok("write -t people 'Bob plays chess.'");
        let (old, new) =
            if edits_a_source { (FACTS[1], "Dana hates calls.") } else { (FACTS[2], "Ann rows.") };
        store.put("people.md", store.read("people.md").replace(old, new));
        fs::write(go, "").unwrap();

        let result: Value =
            serde_json::from_slice(&run.wait_with_output().unwrap().stdout).unwrap();
        let mut expected = vec![FACTS[0], new, FACTS[2], "Bob plays chess."];
        expected.retain(|text| *text != old);
        assert_eq!(store.texts("people"), expected);
        assert_eq!(result["rejected"].as_array().unwrap().len(), usize::from(edits_a_source));
    }
}

#[test]
fn no_call_is_made_until_something_changes() {
    let store = sample();
    set_model(&store, &format!("echo >>calls; echo '{}'", merge_plan(&store)), "");
    let calls = || {
        store.ok("consolidate");
        fs::read(store.home().join("calls")).unwrap().len()
    };
    assert_eq!([calls(), calls(), calls()], [1, 1, 1]);
    set_model(&store, &format!("echo >>calls; {NO_CHANGE}"), "");
    store.append("people.md", "- Ann likes green tea.\n");
    assert_eq!([calls(), calls()], [2, 2]);
}

#[test]
fn secrets_reach_neither_the_model_nor_its_errors() {
    let store = sample();
    store.append("people.md", &format!("- Dana deploys with {}\n", token()));
    set_model(&store, &format!("cat >>prompt; echo bad token {} >&2; exit 1", token()), "");
    for line in ["consolidate", "consolidate --json"] {
        let ran = store.run(line);
        let printed = ran.out + &ran.err;
        assert!(printed.contains("bad token") && !printed.contains(&token()), "{printed}");
    }
    let prompt = fs::read_to_string(store.home().join("prompt")).unwrap();
    assert!(prompt.contains(FACTS[0]) && !prompt.contains(&token()), "{prompt}");
    assert_eq!(store.places_of(&token()), ["local/main/people.md", "mem.yaml"]);
}

#[test]
fn a_model_that_runs_mem_does_not_recurse() {
    let store = sample();
    let script = format!("echo >>calls; mem consolidate >inner 2>&1; {NO_CHANGE}");
    set_model(&store, &script, "timeout: 20");
    store.ok("consolidate");
    assert_eq!(fs::read(store.home().join("calls")).unwrap().len(), 1);
    assert!(fs::read_to_string(store.home().join("inner")).unwrap().contains("MEM_INSIDE_MODEL"));
}

#[cfg(feature = "http-models")]
mod over_http {
    use super::mock_server::{MockServer, Reply};
    use super::*;
    use crate::store::run;

    fn set_server(store: &Store, provider: &str, server: &MockServer) {
        let url = server.url();
        let model = format!("provider: {provider}, name: m, base_url: '{url}', api_key_env: KEY");
        store.settings("mem.yaml", &format!("model: {{{model}}}\n"));
    }

    #[test]
    fn a_plan_is_applied_after_a_retry_and_status_shows_the_cost() {
        let store = sample();
        let message = json!({
            "content": [{"type": "text", "text": merge_plan(&store).to_string()}],
            "stop_reason": "end_turn",
            "usage": {"input_tokens": 700, "output_tokens": 43},
        });
        let server = MockServer::serve(&[
            Reply::with_header(529, "retry-after: 0", ""),
            Reply::new(200, message),
        ]);
        set_server(&store, "anthropic", &server);
        // A server on this machine is reached directly, whatever proxy is set.
        let proxy = MockServer::serve(&[Reply::new(502, "")]);
        let mut command = store.command("consolidate");
        run(command.env("KEY", "sesame").env("ALL_PROXY", proxy.url()), "").ok();

        assert_eq!(store.texts("people"), [FACTS[0], FACTS[2]]);
        assert!(server.requests()[1].head.contains("Bearer sesame"));
        assert!(store.places_of("sesame").is_empty());
        let usage = &store.json("status")["model_usage"];
        assert_eq!((&usage["calls"], &usage["output_tokens"]), (&json!(2), &json!(43)), "{usage}");
        assert!(store.ok("status").contains("2 calls"));
    }

    #[test]
    fn a_servers_error_changes_nothing() {
        for (reply, cause) in [
            (Reply::new(401, ""), "API key"),
            (Reply::with_header(503, "retry-after: 0", ""), "overloaded"),
            (Reply::new(200, "<html>Sign in</html>"), "HTML"),
        ] {
            let (store, server) = (sample(), MockServer::serve(&[reply]));
            set_server(&store, "openai", &server);
            assert_fails_safely(&store, cause);
        }
    }
}
