//! A model behind a command.

use std::fs::{self, File};
use std::io::Read;
use std::process::Command;
use std::thread;

use serde_json::json;

use super::{ask, assert_fault, fault, open, schema};
use crate::llm::usage::Usage;
use crate::llm::{Client, Prompt};

fn shell(script: &str, limits: &str) -> Client {
    open(&format!("command: {}, {limits}", json!(["sh", "-c", script])), &[]).unwrap()
}

fn printing(output: impl ToString) -> Client {
    open(&format!("command: {}", json!(["printf", "%s", output.to_string()])), &[]).unwrap()
}

#[test]
fn the_command_gets_the_prompt_and_a_mark_against_recursion() {
    let folder = tempfile::tempdir().unwrap();
    let copy = folder.path().join("prompt");
    let script = format!(r#"cat >'{}'; echo "{{\"inside\": $MEM_INSIDE_MODEL}}""#, copy.display());
    let mut client = shell(&script, "");
    assert_eq!(ask(&mut client).unwrap(), json!({"inside": 1}));
    let prompt = fs::read_to_string(copy).unwrap();
    assert!(prompt.starts_with("Tidy these facts.") && prompt.ends_with("Ann likes tea.\n"));
    assert!(prompt.contains(&schema().to_string()));
    let Usage { calls, input_tokens, output_tokens } = client.usage();
    assert!(calls == 1 && input_tokens > 20 && output_tokens > 2);
}

#[test]
fn a_failure_names_its_cause_and_is_counted_but_not_retried() {
    for (script, cause) in [
        ("echo All tidy now.", "prose"),
        ("echo '<html>Sign in</html>'", "HTML"),
        ("echo Not logged in >&2", "empty answer: Not logged in"),
        ("echo '[]'", "JSON list"),
        (r#"echo '{"operations": [{"op": "retire"}, {"op'"#, "cut off"),
        ("echo '{}'; printf 'one\\nno credit\\n\\n' >&2; exit 1", "(exit status: 1): no credit;"),
        ("kill -9 $$", "signal: 9"),
        (r#"printf '{"a": "\377"}'"#, "not UTF-8"),
        ("yes", "longer than 4 MiB"),
    ] {
        let mut client = shell(script, "");
        assert_fault(ask(&mut client), cause);
        assert_eq!(client.usage().calls, 1, "{script}");
    }
    assert_fault(ask(&mut open("command: [./absent]", &[]).unwrap()), "cannot run");
}

#[test]
fn an_envelope_is_opened_and_its_figures_are_taken() {
    let usage = json!({"input_tokens": 3, "cache_read_input_tokens": 40, "output_tokens": 5});
    let plain = json!({"type": "result", "result": "```json\n{\"a\": 1}\n```", "usage": usage});
    let structured = json!({
        "type": "result", "stop_reason": "tool_use", "structured_output": {"a": 1}, "usage": usage,
    });
    for envelope in [json!([{"type": "system"}, plain]), plain, structured] {
        let mut client = printing(envelope);
        assert_eq!(ask(&mut client).unwrap(), json!({"a": 1}));
        assert_eq!(client.usage(), Usage { calls: 1, input_tokens: 43, output_tokens: 5 });
    }
    for (envelope, cause) in [
        (json!({"type": "result", "is_error": true, "result": "Please log in"}), "Please log in"),
        (json!({"type": "result", "subtype": "error_max_turns"}), "error_max_turns"),
        (json!({"type": "result", "result": "{}", "stop_reason": "refusal"}), "refused"),
    ] {
        assert_fault(ask(&mut printing(envelope)), cause);
    }
}

#[test]
fn large_input_and_output_do_not_deadlock() {
    let (user, schema) = ("word ".repeat(60_000), schema());
    let flood = "yes '' | head -c 300000; yes log | head -c 300000 >&2; echo '{}'";
    for script in [format!("{flood}; cat >/dev/null"), flood.into(), format!("exec <&-; {flood}")] {
        let answer = shell(&script, "").ask(&Prompt { system: "", user: &user, schema: &schema });
        assert_eq!(answer.unwrap(), json!({}));
    }
}

#[test]
fn nothing_outlives_the_call() {
    for (ending, limit, cause) in [
        ("echo '{}'", "", None),
        ("exit 3", "", Some("exit status: 3")),
        ("echo thinking >&2; wait", "timeout: 1", Some("timed out: thinking")),
    ] {
        // Reading a named pipe ends when the last process that holds it has gone.
        let folder = tempfile::tempdir().unwrap();
        let pipe = folder.path().join("pipe");
        assert!(Command::new("mkfifo").arg(&pipe).status().unwrap().success());
        let script = format!(
            "exec 3>'{}'; trap '' TERM; (sleep 30; echo survived >&3) & {ending}",
            pipe.display()
        );
        let reader = thread::spawn(move || {
            let mut heard = String::new();
            File::open(pipe).unwrap().read_to_string(&mut heard).unwrap();
            heard
        });
        let answer = ask(&mut shell(&script, limit));
        match cause {
            Some(cause) => assert_fault(answer, cause),
            None => assert_eq!(answer.unwrap(), json!({})),
        }
        assert_eq!(reader.join().unwrap(), "");
    }
}

#[test]
fn the_caps_stop_calls_before_they_are_made() {
    let schema = schema();
    let prompt = Prompt { system: "", user: "", schema: &schema };
    for (limits, calls) in [("max_calls: 2", 2), ("max_tokens: 160, max_output_tokens: 100", 1)] {
        let mut client = shell("echo '{}'", limits);
        for _ in 0..calls {
            assert!(client.has_room(&prompt));
            ask(&mut client).unwrap();
        }
        assert!(!client.has_room(&prompt));
        assert!(fault(ask(&mut client)).contains("`model.max_calls`"));
        assert_eq!(client.usage().calls, calls);
    }
}
