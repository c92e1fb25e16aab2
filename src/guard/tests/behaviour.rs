//! What the guard promises beyond accuracy.

use std::collections::HashSet;

use fastrand::Rng;

use super::fake::Faker;
use super::guard;
use crate::config::GuardSettings;
use crate::guard::kind::Kind;
use crate::guard::redaction::redact;
use crate::guard::rules::provider_shapes::{PRIVATE_KEYS, TOKENS};
use crate::guard::{Guard, Labels};

fn fake(template: &str) -> String {
    Faker::new(&mut Rng::with_seed(1)).fill(template)
}

fn configured(json: &str) -> Result<Guard, String> {
    Guard::new(&serde_json::from_str::<GuardSettings>(json).unwrap())
        .map_err(|error| format!("{error}; {}", error.hint()))
}

#[track_caller]
fn check(text: &str, redacted: &str) {
    assert_eq!(guard().redact(text), redacted);
}

#[test]
fn only_the_value_is_replaced() {
    check("The door code is 4821.", "The door code is [redacted: access-code].");
    check("Password: **Fox!31a** today", "Password: **[redacted: password]** today");
    check("Password: _Fox31abc_", "Password: _[redacted: password]_");
    check("The password is Apfel7!.", "The password is [redacted: password].");
    check("密码是ｍａｎｇｏ５５。", "密码是[redacted: password]。");
    check("PIN: 48\u{200B}**21**", "PIN: [redacted: access-code]**");
}

#[test]
fn repeats_of_a_value_go_with_it() {
    check(
        "Say 4821, not 148210.\nThe PIN is ４８２１.",
        "Say [redacted: access-code], not 148210.\nThe PIN is [redacted: access-code].",
    );
}

#[test]
fn a_value_over_several_lines_keeps_their_number_and_indentation() {
    let key = fake("{{rsa_key}}").replace('\n', "\r\n  ");
    let marks = ["[redacted: private-key]"; 6].join("\r\n  ");
    check(&format!("- Key:\r\n  {key}\r\n- Next"), &format!("- Key:\r\n  {marks}\r\n- Next"));
}

#[test]
fn markup_hides_nothing() {
    check("The PIN is ~~4821~~.", "The PIN is ~~[redacted: access-code]~~.");
    check("The PIN is [4821](a.md).", "The PIN is [[redacted: access-code]](a.md).");
    check("<door_code>4821</door_code>", "<door_code>[redacted: access-code]</door_code>");
    check("<password>mango77</password>", "<password>[redacted: password]</password>");
    check("The door code? 4821.", "The door code? [redacted: access-code].");
}

#[test]
fn a_guessed_word_does_not_spread_through_a_file() {
    let file = format!("The password is mango.\n{}", "Dana likes mango.\n".repeat(100));
    assert_eq!(guard().scan(&file).len(), 1);
    assert_eq!(guard().scan(&file[..60]).len(), 3);
}

#[test]
fn a_certificate_is_public() {
    let certificate = fake("{{pem:CERTIFICATE}}");
    check(&certificate, &certificate);
}

#[test]
fn a_mark_is_neither_a_value_nor_a_cue() {
    for text in ["The password is [redacted: password] hunter2", "[redacted: access-code] 4821"] {
        check(text, text);
    }
}

#[test]
fn a_sentence_may_wrap() {
    check(
        "The password for the router is\nhunter2.",
        "The password for the router is\n[redacted: password].",
    );
}

#[test]
fn a_heading_ends_at_the_next_of_its_level() {
    check(
        "# Door codes\n- Front: 4821\n# Stock\n- Front: 9033\n",
        "# Door codes\n- Front: [redacted: access-code]\n# Stock\n- Front: 9033\n",
    );
}

#[test]
fn a_heading_that_names_a_secret_holds_under_a_harmless_one() {
    check(
        "# Notes\n## Door code\n- 4821\n# Orders\n## Codes\n- 9033\n",
        "# Notes\n## Door code\n- [redacted: access-code]\n# Orders\n## Codes\n- 9033\n",
    );
}

#[test]
fn names_are_read_as_words() {
    check("door-code-4821", "door-code-[redacted: access-code]");
    check(&fake("notes/{{github_pat}}.md"), "notes/[redacted: token].md");
}

#[test]
fn every_provider_is_recognised_without_a_cue() {
    let mut rng = Rng::with_seed(1);
    for (shapes, kind) in [(TOKENS, Kind::Token), (PRIVATE_KEYS, Kind::PrivateKey)] {
        for &(provider, prefix, alphabet, length) in shapes {
            let letters: Vec<u8> =
                (0..128).filter(|&b| alphabet.contains(b) && b.is_ascii_alphanumeric()).collect();
            let body: String =
                (0..length).map(|_| char::from(letters[rng.usize(..letters.len())])).collect();
            let redacted = guard().redact(&format!("The id is {prefix}{body}.")).into_owned();
            assert_eq!(redacted, format!("The id is [redacted: {kind}]."), "{provider}");
        }
    }
    let providers: HashSet<_> = TOKENS.iter().map(|shape| shape.0).collect();
    assert!(providers.len() >= 100);
}

#[test]
fn advice_passes_the_guard() {
    for kind in Kind::ALL {
        check(kind.advice(), kind.advice());
        assert_eq!(serde_json::to_value(kind).unwrap(), kind.name());
    }
}

#[test]
fn an_allowed_kind_leaves_the_others_in_force() {
    let guard = configured(r#"{"allow_kinds": ["phone", "document-id"]}"#).unwrap();
    assert_eq!(guard.scan(&fake("Call 312-555-0119 about sheet {{google_sheet_id}}")), []);
    assert_eq!(guard.scan("The PIN of her phone is 31255501")[0].kind, Kind::AccessCode);
}

#[test]
fn an_allowed_value_must_match_whole() {
    let guard = configured(r#"{"allow": ["4821", "redis://:devonly1@localhost"]}"#).unwrap();
    assert_eq!(guard.scan("The PIN is 4821 for redis://:devonly1@localhost"), []);
    assert_eq!(guard.scan("The PIN is 48210").len(), 1);
}

#[test]
fn deny_patterns_see_through_typography_and_skip_marks() {
    let guard = configured(r#"{"deny": ["EMP-\\d+", "redacted|denied", "ＡＢ"]}"#).unwrap();
    let redacted = guard.redact("See EMP-１\u{200B}2 and ＡＢ.");
    assert_eq!(redacted, "See [redacted: denied] and [redacted: denied].");
    assert_eq!(guard.scan(&redacted), []);
}

#[test]
fn bad_settings_are_named() {
    for (json, start) in [
        (r#"{"allow_kinds": ["password"]}"#, "guard.allow_kinds: `password` cannot"),
        (r#"{"allow_kinds": ["phones"]}"#, "guard.allow_kinds: `phones` is not"),
        (r#"{"allow": ["x", " "]}"#, "guard.allow: entry 2 is empty"),
        (r#"{"deny": ["("]}"#, "guard.deny: entry 1 is not a regular expression (unclosed"),
        (r#"{"deny": ["a*"]}"#, "guard.deny: entry 1 matches empty text"),
    ] {
        let error = configured(json).unwrap_err();
        assert!(error.starts_with(start), "{error}");
    }
}

#[test]
fn the_fingerprint_follows_the_settings() {
    let fingerprint = |json| configured(json).unwrap().fingerprint();
    assert_eq!(fingerprint("{}"), guard().fingerprint());
    assert_ne!(fingerprint(r#"{"allow": ["a"]}"#), fingerprint(r#"{"deny": ["a"]}"#));
}

#[test]
fn a_key_bears_on_the_later_lines_of_its_fact() {
    let labels = Labels { headings: &[], key: Some("door codes") };
    let text = "Since the refit\n  - front: 4821";
    let redacted = redact(text, &guard().scan_under(labels, text));
    assert_eq!(redacted, "Since the refit\n  - front: [redacted: access-code]");
}
