//! Models behind Anthropic's API and OpenAI-compatible ones.

use std::time::Duration;

use serde_json::{Value, json};

use super::mock_server::{MockServer, Reply};
use super::{PAUSES, ask, assert_fault, fault, open, schema, try_asking};
use crate::llm::Client;
use crate::llm::usage::Usage;

const KEY: &str = "not-a-real-key";
const PROVIDERS: [&str; 2] = ["anthropic", "openai"];

fn serve(provider: &str, limits: &str, replies: &[Reply]) -> (MockServer, Client) {
    let server = MockServer::serve(replies);
    let url = server.url();
    let model =
        format!("provider: {provider}, name: m, base_url: '{url}', api_key_env: K, {limits}");
    (server, open(&model, &[("K", KEY)]).unwrap())
}

/// Returns a reply that both protocols can read.
fn answer(text: &str, reason: &str) -> Reply {
    let body = json!({
        "content": [{"type": "thinking", "thinking": "{"}, {"type": "text", "text": text}],
        "stop_reason": reason,
        "choices": [{"message": {"content": text, "refusal": null}, "finish_reason": reason}],
        "usage": {"input_tokens": 70, "output_tokens": 9, "prompt_tokens": 70, "completion_tokens": 9},
    });
    Reply::new(200, body)
}

fn done() -> Reply {
    answer("{}", "stop")
}

fn error(kind: &str, message: &str) -> Value {
    json!({"type": "error", "error": {"type": kind, "message": message}})
}

#[test]
fn anthropic_is_asked_for_structured_output() {
    let (server, mut client) = serve("anthropic", "", &[answer(r#"{"a": 1}"#, "end_turn")]);
    assert_eq!(ask(&mut client).unwrap(), json!({"a": 1}));
    assert_eq!(client.usage(), Usage { calls: 1, input_tokens: 70, output_tokens: 9 });
    let request = &server.requests()[0];
    for line in ["POST /v1/messages ", "anthropic-version: 2026-10-21", &format!("Bearer {KEY}")] {
        assert!(request.head.contains(line), "{line}");
    }
    let expected = json!({
        "model": "m",
        "max_tokens": 4000,
        "system": "Tidy these facts.",
        "messages": [{"role": "user", "content": "Ann likes tea."}],
        "output_config": {"format": {"type": "json_schema", "schema": schema()}, "effort": "low"},
    });
    assert_eq!(request.body, expected);
}

#[test]
fn a_local_server_needs_no_key_and_is_sent_none_unasked() {
    let parts = json!({"choices": [{"message": {"content": [{"text": "{"}, {"text": "}"}]}}]});
    let server = MockServer::serve(&[Reply::new(200, parts)]);
    for rest in ["/v1/'", "', api_key_env: UNSET"] {
        let model = format!("provider: openai, name: m, base_url: '{}{rest}", server.url());
        let mut client = open(&model, &[("OPENAI_API_KEY", KEY)]).unwrap();
        assert_eq!(ask(&mut client).unwrap(), json!({}));
        assert!(client.usage().input_tokens > 20, "estimated for want of figures");
        let request = server.requests().pop().unwrap();
        assert!(request.head.starts_with("POST /v1/chat/completions "));
        assert!(!request.head.contains("authorization"));
        let expected = json!({
            "model": "m",
            "max_tokens": 1200,
            "reasoning_effort": "low",
            "messages": [
                {"role": "system", "content": "Tidy these facts."},
                {"role": "user", "content": "Ann likes tea."},
            ],
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": "answer", "strict": true, "schema": schema()},
            },
        });
        assert_eq!(request.body, expected);
    }
}

#[test]
fn a_missing_or_mangled_key_is_reported_before_any_call() {
    assert_fault(open("provider: anthropic, name: m", &[]), "ANTHROPIC_API_KEY is not set");
    let fault = fault(open("provider: openai, name: m", &[("OPENAI_API_KEY", "sesame\nx: y")]));
    assert!(fault.contains("characters") && !fault.contains("sesame"), "{fault}");
}

#[test]
fn an_answer_that_stopped_early_is_discarded_and_paid_for() {
    for (provider, reason, cause) in [
        ("anthropic", "max_tokens", "`model.max_output_tokens`"),
        ("anthropic", "model_context_window_exceeded", "context window"),
        ("anthropic", "refusal", "refused"),
        ("anthropic", "schema_enforcement_failed", "schema"),
        ("anthropic", "tool_use", "tool"),
        ("anthropic", "pause_turn", "tool"),
        ("openai", "length", "cut off"),
        ("openai", "content_filter", "refused"),
        ("openai", "tool_calls", "tool"),
        ("openai", "function_call", "tool"),
    ] {
        let (_server, mut client) = serve(provider, "", &[answer("{}", reason)]);
        assert_fault(ask(&mut client), cause);
        assert_eq!(client.usage(), Usage { calls: 1, input_tokens: 70, output_tokens: 9 });
    }
    let (_server, mut client) = serve("anthropic", "", &[answer("{}", "stop_sequence")]);
    assert!(ask(&mut client).is_ok());
    let refusal = json!({"choices": [{"message": {"refusal": "No."}, "finish_reason": "stop"}]});
    let (_server, mut client) = serve("openai", "", &[Reply::new(200, refusal)]);
    assert_fault(ask(&mut client), "refused");
}

#[test]
fn what_is_no_answer_is_named_for_what_it_is() {
    for provider in PROVIDERS {
        for (reply, cause) in [
            (answer("All tidy.", "stop"), "prose"),
            (answer("", "stop"), "empty"),
            (answer("[]", "stop"), "JSON list"),
            (answer(r#"{"operations": [{"op": "retire"}"#, "stop"), "cut off"),
            (Reply::new(200, "<html>Sign in</html>"), "HTML"),
            (Reply::new(200, ""), "empty response"),
            (Reply::new(200, json!({"choices": [], "content": 1})), "not a model's message"),
            (Reply::new(200, json!({"error": "no such route"})), "no such route"),
            (Reply::new(200, " ".repeat(5 << 20)), "longer than 4 MiB"),
        ] {
            let (server, mut client) = serve(provider, "", &[reply]);
            assert_fault(ask(&mut client), cause);
            assert_eq!(server.requests().len(), 1, "{cause}");
        }
    }
}

#[test]
fn each_documented_error_is_explained_and_retried_only_if_it_may_pass() {
    let spent = json!({"error": {"details": {"error_code": "enforced_spend_limit_reached"}}});
    let overflow = json!({"error": {"code": 400, "type": "exceed_context_size_error"}});
    for (status, body, cause, calls) in [
        (400, error("invalid_request_error", "bad role"), "invalid_request_error: bad role", 1),
        (400, overflow, "lower `model.context_tokens`", 1),
        (401, error("authentication_error", ""), "`model.api_key_env`", 1),
        (402, error("billing_error", ""), "out of credit", 1),
        (403, error("permission_error", ""), "denies access", 1),
        (404, error("not_found_error", ""), "`model.name`", 1),
        (408, json!(null), "timed out", 3),
        (409, error("conflict_error", ""), "conflict_error", 3),
        (413, error("request_too_large", ""), "prompt too large", 1),
        (429, error("rate_limit_error", ""), "rate-limited", 3),
        (429, spent, "out of credit", 1),
        (429, json!({"error": {"code": "insufficient_quota"}}), "out of credit", 1),
        (500, error("api_error", ""), "api_error", 3),
        (503, error("unavailable_error", "Loading model"), "Loading model", 3),
        (504, error("timeout_error", ""), "timed out", 3),
        (529, error("overloaded_error", ""), "overloaded", 3),
    ] {
        for provider in PROVIDERS {
            let (server, mut client) = serve(provider, "effort: low", &[Reply::new(status, &body)]);
            let fault = fault(ask(&mut client));
            assert!(fault.contains(cause) && fault.contains(&format!("HTTP {status}")), "{fault}");
            assert_eq!((server.requests().len(), client.usage().calls), (calls, calls as u64));
        }
    }
}

#[test]
fn retries_back_off_and_can_succeed() {
    let replies = [Reply::Broken, Reply::new(502, "<html>Bad gateway</html>"), done()];
    let (_server, mut client) = serve("openai", "", &replies);
    assert_eq!(ask(&mut client).unwrap(), json!({}));
    assert_eq!(client.usage().calls, 3);
    let pauses: Vec<_> = PAUSES.take().iter().map(Duration::as_millis).collect();
    assert!(matches!(pauses[..], [375..=500, 750..=1000]), "{pauses:?}");

    let (_server, mut client) = serve("openai", "", &[Reply::Broken]);
    assert_fault(ask(&mut client), "cannot reach");
}

#[test]
fn the_servers_word_on_retries_is_obeyed() {
    for (status, header, millis) in [
        (429, "retry-after: 7", 7000..=7000),
        (429, "retry-after-ms: 250\r\nretry-after: 1", 250..=250),
        (503, "retry-after: Sun, 06 Nov 1994 08:49:37 GMT", 0..=0),
        (503, "retry-after: -1e999", 375..=500),
        (400, "x-should-retry: true", 375..=500),
    ] {
        let (_server, mut client) =
            serve("anthropic", "", &[Reply::with_header(status, header, ""), done()]);
        assert!(ask(&mut client).is_ok());
        assert!(millis.contains(&PAUSES.take()[0].as_millis()), "{header}");
    }
    for (header, limits, cause) in [
        ("x-should-retry: false", "", "HTTP 500"),
        ("retry-after: 3600", "", "no time for a retry"),
        ("retry-after: 1", "max_calls: 1", "no room for a retry"),
    ] {
        let (server, mut client) = serve("openai", limits, &[Reply::with_header(500, header, "")]);
        assert_fault(ask(&mut client), cause);
        assert_eq!((server.requests().len(), PAUSES.take().len()), (1, 0));
    }
}

#[test]
fn a_server_that_hangs_times_out() {
    let (_server, mut client) = serve("openai", "timeout: 200ms", &[Reply::Silent]);
    assert_fault(ask(&mut client), "`model.timeout`");
    assert_eq!(client.usage().calls, 1);
}

#[test]
fn a_server_without_structured_output_is_asked_for_less_from_then_on() {
    let balk = Reply::new(400, error("invalid_request_error", "response_format is unsupported"));
    let (server, mut client) = serve("openai", "", &[balk.clone(), balk.clone(), done()]);
    assert!(ask(&mut client).is_ok() && ask(&mut client).is_ok());
    let bodies: Vec<_> = server.requests().into_iter().map(|request| request.body).collect();
    let formats: Vec<_> = bodies.iter().map(|body| &body["response_format"]["type"]).collect();
    assert_eq!(json!(formats), json!(["json_schema", "json_object", null, null]));
    assert!(bodies[1]["messages"][0]["content"].as_str().unwrap().contains("additionalProperties"));

    let (server, mut client) = serve("openai", "effort: default", &[balk]);
    assert_fault(ask(&mut client), "unsupported");
    assert_eq!(server.requests().len(), 3);

    let balk = Reply::new(400, error("invalid_request_error", "output_config: not for this model"));
    let (server, mut client) = serve("anthropic", "", &[balk, done()]);
    assert!(ask(&mut client).is_ok());
    assert_eq!(server.requests()[1].body["output_config"], json!({"effort": "low"}));
}

fn efforts(server: &MockServer) -> Value {
    let effort = |body: Value| {
        body.get("reasoning_effort").unwrap_or(&body["output_config"]["effort"]).clone()
    };
    server.requests().into_iter().map(|request| effort(request.body)).collect()
}

#[test]
fn the_usual_effort_is_left_out_where_it_is_rejected_at_no_cost() {
    for (provider, status, message) in [
        (
            "anthropic",
            400,
            "output_config.effort: This model does not support the effort parameter.",
        ),
        ("openai", 400, "Unrecognized request argument supplied: reasoning_effort"),
        ("openai", 500, r#"think value "low" is not supported for this model"#),
        ("openai", 422, "Extra inputs are not permitted"),
    ] {
        let balk = Reply::new(status, error("invalid_request_error", message));
        let (server, mut client) = serve(provider, "max_calls: 2", &[balk, done()]);
        assert!(ask(&mut client).is_ok() && ask(&mut client).is_ok(), "{message}");
        assert_eq!(efforts(&server), json!(["low", null, null]));
        assert!(server.requests()[2].body.to_string().contains("json_schema"));
    }
}

#[test]
fn an_effort_that_the_owner_chose_is_sent_or_fails() {
    for provider in PROVIDERS {
        let balk = Reply::new(400, error("invalid_request_error", "output_config.effort: unknown"));
        let (server, mut client) = serve(provider, "effort: xhigh", &[balk]);
        assert_fault(ask(&mut client), "effort");
        assert_eq!(efforts(&server), json!(["xhigh"]));

        let (server, mut client) = serve(provider, "effort: default", &[done()]);
        assert!(ask(&mut client).is_ok());
        assert_eq!(efforts(&server), json!([null]));
    }
}

#[test]
fn a_failure_says_whether_less_material_may_do() {
    for (reply, expected) in [
        (answer("", "length"), true),
        (answer("", "refusal"), true),
        (answer("<think>Well,", "stop"), true),
        (Reply::new(400, json!({"error": {"code": "context_length_exceeded"}})), true),
        (Reply::new(400, json!({"error": {"code": "content_filter"}})), true),
        (answer("All tidy.", "stop"), false),
        (Reply::new(401, ""), false),
    ] {
        let (server, mut client) = serve("openai", "", &[reply]);
        assert_eq!(try_asking(&mut client).unwrap_err().is_about_material(), expected);
        assert_eq!(server.requests().len(), 1);
    }
}

#[test]
fn the_limit_on_output_takes_its_new_name_where_the_old_is_refused() {
    let balk = Reply::new(400, error("invalid_request_error", "Use 'max_completion_tokens'."));
    let (server, mut client) = serve("openai", "max_output_tokens: 50", &[balk, done()]);
    assert!(ask(&mut client).is_ok());
    let body = &server.requests()[1].body;
    assert_eq!((&body["max_completion_tokens"], body.get("max_tokens")), (&json!(50), None));
}

#[test]
fn the_key_follows_no_redirect_and_shows_in_no_error() {
    let elsewhere = MockServer::serve(&[done()]);
    for status in [301, 302, 307, 308] {
        let redirect = Reply::with_header(status, &format!("location: {}", elsewhere.url()), "");
        let (_server, mut client) = serve("anthropic", "", &[redirect]);
        assert_fault(ask(&mut client), "redirects");
    }
    assert!(elsewhere.requests().is_empty());

    for reply in [
        Reply::new(401, error("authentication_error", "Incorrect key: not-a-r***key")),
        Reply::new(400, error(KEY, &format!("bad header: Bearer {KEY}"))),
        Reply::new(500, format!("trace: {KEY}")),
    ] {
        let (_server, mut client) = serve("openai", "", &[reply]);
        assert!(!fault(ask(&mut client)).contains("not-a-r"));
    }
}
