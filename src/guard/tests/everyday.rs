//! What agents and `mem` itself write all day, which must pass even beside an alarming name.

use fastrand::Rng;

use super::fake::Faker;
use super::guard;
use crate::guard::Labels;

const SEEDS: u64 = 60;

#[rustfmt::skip]
const NAMES: &[&str] = &[
    "clients", "journal", "contact-time", "contacts", "passwords", "password", "wifi-password",
    "phone", "door-code", "door-codes", "pin", "api-keys", "tokens", "secrets", "logins", "rooms",
    "bank", "cards", "passport", "documents",
];

const FACTS: &[&str] = &[
    "ask Dana",
    "fact {{digits:2}} from writer {{digits:1}}",
    "fact 1{{digits:3}} from writer {{digits:1}}",
    "2026-03-01 run {{digits:3}}: processed {{digits:4}} rows in {{digits:2}} s",
    "Checked on 2026-12-25 at 09:56.",
    "Last synced 2026-12-25T09:56:04Z.",
    "Reviewed 25.12.2026, next on 03/14/2027.",
    "Upgraded to v{{digits:1}}.{{digits:2}}.{{digits:1}}.",
    "The proxy listens on port {{digits:4}}.",
    "The host is 10.{{digits:2}}.1{{digits:2}}.{{digits:2}}:8443.",
    "Fixed in commit {{hex:7}}.",
    "Fixed in commit {{hex:40}}.",
    "The request id was {{uuid}}.",
    "originSessionId: {{uuid}}",
    "Order {{digits:10}} has shipped.",
    "See ticket #{{digits:5}} and OPS-{{digits:4}}.",
    "Invoice INV-2026-{{digits:4}} is for $1,{{digits:3}}.50.",
    "It costs {{digits:4}} euros a year.",
    "Replaces fact {{id}}.",
    "Moved to archive/clients/2026-12-25T{{digits:6}}Z.md",
];

/// Paths and messages, with `NAME` for a topic or key.
const MESSAGES: &[&str] = &[
    "NAME",
    "{{id}}",
    "topics/NAME.md",
    "topics/NAME.md:{{digits:4}}",
    "archive/NAME/2026-12-25T{{digits:6}}Z.md",
    "/tmp/.tmp{{alnum:6}}/agents/default/topics/NAME.md",
    "conversations/2026-12-25T{{digits:6}}Z-{{id}}.md",
    "no fact {{id}} in NAME",
    "topic `NAME` has no fact `{{id}}`",
    "NAME is {{digits:4}} tokens over its cap",
    "NAME: line {{digits:3}} is not UTF-8",
];

fn refused(templates: &[&str], is_refused: impl Fn(&str, &str) -> bool) -> Vec<String> {
    let mut rng = Rng::with_seed(1);
    let mut refused = Vec::new();
    for name in NAMES {
        for template in templates {
            let template = template.replace("NAME", name);
            let mut texts = (0..SEEDS).map(|_| Faker::new(&mut rng).fill(&template));
            refused.extend(
                texts.find(|text| is_refused(name, text)).map(|text| format!("{name}: {text}")),
            );
        }
    }
    refused
}

#[track_caller]
fn assert_none(refused: &[String]) {
    assert!(refused.is_empty(), "refused:\n{}", refused.join("\n"));
}

#[test]
fn ordinary_facts_pass_in_any_topic() {
    let guard = guard();
    assert_none(&refused(FACTS, |name, text| {
        let labels = Labels { headings: &[name], key: None };
        !guard.scan_under(labels, text).is_empty()
    }));
}

#[test]
fn ordinary_facts_pass_under_any_key() {
    let guard = guard();
    assert_none(&refused(FACTS, |name, text| {
        let labels = Labels { headings: &[], key: Some(name) };
        !guard.scan_under(labels, text).is_empty()
    }));
}

#[test]
fn paths_ids_and_messages_pass() {
    let guard = guard();
    assert_none(&refused(MESSAGES, |_, text| !guard.scan(text).is_empty()));
}
