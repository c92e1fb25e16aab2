//! What holds for any input at all.

use proptest::prelude::*;
use proptest::sample::select;

use super::guard;
use crate::guard::Labels;
use crate::guard::redaction::redact;

/// Pieces that steer random text into the rules, which plain noise would never reach.
#[rustfmt::skip]
const PIECES: &[&str] = &[
    "password", "passphrase", "PIN", "door code", "token", "key", "login", "admin", "room", "IBAN",
    "card", "passport", "phone", "sheet", "seed phrase", "Türcode", "密码", "号室", "は", "é", "is",
    "with", "of", "the", "and", "it's", "order", "four", "pineapple", "Tiger#99", "4821", "+44", "(0)",
    "4111 1111 1111 1111", "DE89", "412-67-9083", "https://a:b1c@x.io/?key=", "docs.google.com/",
    "/hooks/", "ghp_", "sk-", "-u", "-----BEGIN PRIVATE KEY-----", "-----END ", "-----", "abandon",
    "[redacted: password]", "\n", "\r\n", "\n- ", "\n# ", "\n|", "|---|", "|", ":", "=", ";", ",", ".",
    "/", "\"", "'", "`", "(", ")", "](", "*", "**", "_", "\\", "#", "!", "\u{200B}", "４", "。", "，",
    "mysql", "-p", "echo", "sudo -S", "<<<", "curl", "net user", "machine", "htpasswd -b", "*:",
    "db:5432:a:b:", "$2y$", "pwpush.com/", "/?", "@", "пароль", "ПАРОЛЯ", "비번", "는", "로", "הסיסמה",
    "ל-", "الرمز", "รหัส", "hasło", "to", "in", "—", "...", "№",
];

fn text() -> impl Strategy<Value = String> {
    let piece = prop_oneof![
        12 => select(PIECES).prop_map(str::to_owned),
        1 => "[a-zA-Z0-9]{1,48}",
        1 => "[0-9]{1,18}",
        1 => "(?s).{1,3}",
    ];
    let spaced = (piece, select(&["", " ", " "][..])).prop_map(|(piece, space)| piece + space);
    prop::collection::vec(spaced, 0..24).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig { failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn redaction_keeps_lines_and_leaves_nothing_to_find(text in text()) {
        let findings = guard().scan(&text);
        prop_assert!(findings.is_sorted_by(|a, b| a.span.end <= b.span.start));
        prop_assert!(findings.iter().all(|f| text.get(f.span.clone()).is_some_and(|v| !v.is_empty())));
        let redacted = redact(&text, &findings);
        prop_assert_eq!(redacted.matches('\n').count(), text.matches('\n').count());
        prop_assert_eq!(guard().scan(&redacted), [], "{}", redacted);
    }

    #[test]
    fn labels_only_add_findings(heading in text(), key in text(), text in text()) {
        let labels = Labels { headings: &[&heading], key: Some(&key) };
        let labelled = guard().scan_under(labels, &text);
        for plain in guard().scan(&text) {
            let covers = |span: &std::ops::Range<usize>| span.start <= plain.span.start && plain.span.end <= span.end;
            prop_assert!(labelled.iter().any(|finding| covers(&finding.span)));
        }
        prop_assert_eq!(guard().scan_under(labels, &redact(&text, &labelled)), []);
    }
}
