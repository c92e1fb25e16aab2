//! Random strings of no known provider: tokens, raw private keys and document ids.

use crate::guard::claim::{Candidate, LinkStrength, REACH};
use crate::guard::kind::Kind;
use crate::guard::lexer::Token;
use crate::guard::lexicon::Role;
use crate::guard::{Finding, shape};

/// Words in a prefix that say the rest is secret, as in `acme_sk_…`.
const SECRET_PREFIXES: &[&str] = &[
    "sk", "secret", "key", "apikey", "api", "pat", "token", "tok", "live", "auth", "access",
    "priv", "private", "sec", "rk", "ak", "bearer",
];

/// Beginnings of random strings that are public by design.
#[rustfmt::skip]
const PUBLIC_PREFIXES: &[&str] = &[
    "pk_", "pk.", "pk-", "pub", "phc_", "sha1-", "sha256-", "sha384-", "sha512-", "h1:", "AAAA",
    "Qm", "age1", "npub1", "bc1", "xpub", "ch_", "pi_", "cs_", "cus_", "sub_", "evt_", "req_",
    "msg_", "price_", "prod_", "toolu_", "call_", "chatcmpl-", "resp_", "run_", "asst_", "thread_",
    "file-", "org-", "org_", "proj_", "user_", "dpl_", "prj_", "session_", "ses_", "acct_", "PL",
    "UC",
];

/// Without a cue, a shorter random string is more often an id.
const SHORTEST_UNANNOUNCED: usize = 30;

pub fn judge(candidate: &Candidate) -> Option<Finding> {
    let value = candidate.token.text;
    let is_token_byte = |b: u8| b.is_ascii_alphanumeric() || b"-_.+/=~%:|!$#@*^&".contains(&b);
    if value.len() < 8 || !value.bytes().all(is_token_byte) || candidate.token.is(Role::TERM) {
        return None;
    }
    let is_random = value.len() >= 12 && shape::is_random(value);
    let is_cued =
        candidate.bond(Role::TOKEN | Role::KEY | Role::PRIVATE_KEY | Role::DOCUMENT).is_some();
    if !(is_random || is_cued || has_secret_prefix(value))
        || shape::is_reference(value)
        || shape::is_measure(value)
        || shape::is_address(value)
        || candidate.is_cut_short()
        || is_composed(value)
        || is_coin(candidate)
    {
        return None;
    }
    let kind = if is_random
        && value.len() >= 32
        && is_announced(candidate, Role::PRIVATE_KEY)
        && !is_public(value)
    {
        Kind::PrivateKey
    } else if is_cued_token(candidate, is_random) {
        let in_header = candidate.is_bound(Role::HTTP_HEADER, LinkStrength::Listed);
        if in_header { Kind::UrlCredential } else { Kind::Token }
    } else if is_document_id(candidate, is_random) {
        Kind::DocumentId
    } else if is_unannounced_token(candidate, is_random) {
        Kind::Token
    } else {
        return None;
    };
    let mut finding = candidate.as_finding(kind);
    // A token may end in an underscore, which the lexer takes for emphasis.
    let text = candidate.sentence.text;
    match (text[..finding.span.start].ends_with('_'), text[finding.span.end..].starts_with('_')) {
        (true, false) => finding.span.start -= 1,
        (false, true) => finding.span.end += 1,
        _ => {}
    }
    let padding = text[finding.span.end..].bytes().take(2).take_while(|&b| b == b'=');
    finding.span.end += padding.count();
    Some(finding)
}

/// Whether it is a name of several parts, as in `agent:main:7f3a…` and `ink:#26241d`.
fn is_composed(value: &str) -> bool {
    let is_word = |part: &&str| part.len() >= 3 && part.bytes().all(|b| b.is_ascii_lowercase());
    value.contains(":#")
        || value.starts_with(['#', '~'])
        || value.contains([':', '|']) && value.split([':', '|']).filter(is_word).count() >= 2
}

/// Whether it is a Solana address, which is 32 bytes in Base58 and may be called a token.
fn is_coin(candidate: &Candidate) -> bool {
    let value = candidate.token.text;
    let is_cue =
        |word: &Token| word.is(Role::TOKEN | Role::KEY | Role::PRIVATE_KEY | Role::DOCUMENT);
    let mut before = (1..=REACH).filter_map(|distance| candidate.before(distance));
    (value.len() == 43 || value.len() == 44 && value < "K")
        && value.bytes().all(|b| b.is_ascii_alphanumeric() && !b"0OIl".contains(&b))
        && !before.any(|word| is_cue(word) && word.text != "Token")
}

/// Judges a run of digits too long to be a count of tokens.
pub fn judge_number(candidate: &Candidate) -> Option<Finding> {
    let value = candidate.token.text;
    let is_token = value.len() >= 16
        && shape::is_varied(value)
        && value.bytes().all(|b| b.is_ascii_digit())
        && candidate.is_bound(Role::TOKEN, LinkStrength::Adjacent);
    is_token.then(|| candidate.as_finding(Kind::Token))
}

/// Judges a secret that is shown in groups of four, as authenticator apps do.
pub fn judge_spaced(candidate: &Candidate) -> Option<Finding> {
    if !candidate.is_bound(Role::TOKEN | Role::RECOVERY, LinkStrength::Listed) {
        return None;
    }
    let start = candidate.token.start;
    let is_group = |group: &&[u8]| {
        group.len() >= 4
            && group[..4].iter().all(u8::is_ascii_alphanumeric)
            && !group.get(4).is_some_and(u8::is_ascii_alphanumeric)
    };
    let rest = candidate.sentence.text.as_bytes().get(start..)?;
    let groups = rest.chunks(5).take(16).take_while(is_group).count();
    let span = start..start + (groups * 5).checked_sub(1)?;
    let value = &candidate.sentence.text[span.clone()];
    let is_secret = groups >= 4
        && value.bytes().all(|b| b == b' ' || b.is_ascii_alphanumeric())
        && value
            .split(' ')
            .filter(|group| group.contains(char::is_numeric) && group.contains(char::is_alphabetic))
            .count()
            >= 2;
    is_secret.then_some(Finding { kind: Kind::Token, span })
}

/// Whether a cue claims the value, and nothing in a loose sentence explains it better.
fn is_announced(candidate: &Candidate, cues: Role) -> bool {
    match candidate.bond(cues) {
        Some(LinkStrength::Loose) => {
            let may_be_commit = candidate.is_circumstance() && shape::is_hex(candidate.token.text);
            !(may_be_commit
                || candidate.nearby.contains(Role::OPAQUE)
                || candidate.explained.contains(Role::REFERENCE))
        }
        Some(LinkStrength::Indirect | LinkStrength::Listed) => {
            !candidate.explained.contains(Role::OPAQUE)
        }
        Some(LinkStrength::Adjacent | LinkStrength::Stated) => true,
        None => false,
    }
}

fn is_cued_token(candidate: &Candidate, is_random: bool) -> bool {
    let value = candidate.token.text;
    let digits = shape::count(value, u8::is_ascii_digit);
    let letters = shape::count(value, u8::is_ascii_alphabetic);
    if is_public(value) && value.contains(['_', '-', '.'])
        || value.starts_with("AAAA") && value.len() > 60 && !candidate.nearby.contains(Role::TOKEN)
    {
        return false;
    }
    // A session's id is a secret in a cookie, but programs name their own sessions by UUIDs.
    if candidate.bond(Role::TOKEN).is_some_and(|bond| candidate.is_bound(Role::OPAQUE, bond))
        && (value.contains(['-', ':', '_']) || !is_random || !candidate.link.contains(Role::IS))
    {
        return false;
    }
    let is_firm = candidate.is_bound(Role::TOKEN, LinkStrength::Listed)
        && is_announced(candidate, Role::TOKEN);
    // Licence keys and the like: "7GH2K-9QW4R-…".
    let is_grouped = value.len() >= 14
        && digits >= 2
        && letters >= 2
        && value.split('-').count() >= 3
        && value
            .split('-')
            .all(|group| (4..=6).contains(&group.len()) && !shape::has_both_cases(group))
        && !value.split('-').any(|group| group.bytes().all(|b| b.is_ascii_lowercase()));
    let parts = || value.split(['-', '_', '.', ':', '/']);
    let is_slug = !shape::has_both_cases(value) && parts().all(|part| part.len() < 8);
    let is_unlike_name = parts().count() == 1
        && (candidate.ends_clause() || !shape::is_readable(value))
        || !value.contains(['*', '+']) && shape::wordiness(value) < 0.62 && !is_slug;
    let is_account = (candidate.before(2)).is_some_and(|label| {
        label.is(Role::ACCOUNT | Role::USER) && !label.is(Role::TOKEN | Role::KEY)
    }) && candidate.follows(Role::IS)
        && !candidate.is_bound(Role::TOKEN | Role::KEY, LinkStrength::Adjacent);
    let is_short_secret = digits > 0
        && !(value.contains('.') && value.len() < 16)
        && !is_account
        && letters >= 2
        && is_unlike_name
        && (candidate.is_bound(Role::TOKEN, LinkStrength::Adjacent)
            || candidate.ends_clause() && !shape::is_readable(value))
        && !shape::is_ticket(value)
        && shape::is_varied(value);
    if is_firm
        && (is_random
            || is_grouped
            || shape::is_uuid(value)
            || is_short_secret && !candidate.is_circumstance())
    {
        return true;
    }
    let is_last =
        candidate.is_bound(Role::HEAD_FIRST, LinkStrength::Indirect) && candidate.ends_clause();
    let is_stated_key = candidate
        .is_bound(Role::KEY, if is_last { LinkStrength::Indirect } else { LinkStrength::Listed })
        && !candidate.explained.intersects(Role::OPAQUE)
        && !is_account;
    let is_offered = candidate.is_bound(Role::TOKEN | Role::KEY, LinkStrength::Indirect)
        && candidate.link.contains(Role::WITH);
    if shape::is_uuid(value) || is_grouped {
        return is_stated_key
            || is_offered
            || is_last && candidate.is_bound(Role::TOKEN, LinkStrength::Indirect);
    }
    let may_be_commit = value.len() == 40 && shape::is_hex(value);
    if may_be_commit && !(is_stated_key || is_offered || candidate.nearby.contains(Role::TOKEN)) {
        return false;
    }
    // As in `job_7f3a…`. Other systems' ids stand beside tokens all the time.
    let is_id = value.split_once(['_', '-', ':']).is_some_and(|(kind, _)| {
        (2..=4).contains(&kind.len()) && kind.bytes().all(|b| b.is_ascii_lowercase())
    });
    let is_remote =
        candidate.bond(Role::TOKEN | Role::KEY | Role::LOGIN) == Some(LinkStrength::Loose);
    if is_remote && (is_id || digits == 0 && !shape::has_both_cases(value)) {
        return false;
    }
    let shortest = if is_stated_key { 16 } else { 20 };
    is_random
        && value.len() >= shortest
        && is_announced(candidate, Role::TOKEN | Role::KEY | Role::LOGIN)
}

fn is_document_id(candidate: &Candidate, is_random: bool) -> bool {
    let value = candidate.token.text;
    let is_mixed = is_random && shape::has_both_cases(value);
    let is_google = is_mixed
        && value.starts_with('1')
        && matches!(value.len(), 44 | 57)
        && !value.contains(['+', '/', '=']);
    let names = |product: &str| {
        (1..10)
            .filter_map(|distance| candidate.before(distance))
            .any(|token| token.text.to_ascii_lowercase().contains(product))
    };
    let is_notion =
        (value.len() == 32 && shape::is_hex(value) || shape::is_uuid(value)) && names("notion");
    let is_airtable = value.len() == 17 && value.starts_with("app") && names("airtable");
    is_notion
        || is_airtable
        || is_google
            && (candidate.nearby.contains(Role::DOCUMENT) || candidate.explained.is_empty())
        || is_mixed
            && value.len() >= 19
            && !is_public(value)
            && (candidate.is_bound(Role::DOCUMENT, LinkStrength::Indirect) && value.len() >= 22
                || candidate.nearby.contains(Role::DOCUMENT) && value.starts_with(['0', '1']))
}

/// The general rule: long, random, mixed-case, and not said to be anything harmless.
fn is_unannounced_token(candidate: &Candidate, is_random: bool) -> bool {
    let value = candidate.token.text;
    if is_public(value) || candidate.explained.intersects(Role::OPAQUE) {
        return false;
    }
    let longest_part = value.split(['_', '.']).map(str::len).max().unwrap_or(0);
    let is_encoded = |b: u8| b.is_ascii_alphanumeric() || b"-_.+/=".contains(&b);
    let cases =
        [u8::is_ascii_uppercase, u8::is_ascii_lowercase].map(|case| shape::count(value, case));
    has_secret_prefix(value)
        || is_random
            && (longest_part >= SHORTEST_UNANNOUNCED || value.len() >= 40)
            && value.len() <= 512
            && value.bytes().all(is_encoded)
            && cases.iter().all(|&count| count * 6 >= value.len())
            && (shape::wordiness(value) < 0.5 || shape::count(value, u8::is_ascii_digit) >= 4)
            && !candidate.explained.contains(Role::REFERENCE)
            // An id is often given in brackets after a name.
            && !(candidate.follows(Role::OPEN) && candidate.precedes(Role::CLOSE))
            && !candidate.nearby.contains(Role::OPAQUE)
}

fn is_public(value: &str) -> bool {
    PUBLIC_PREFIXES.iter().any(|prefix| value.starts_with(prefix))
}

fn has_secret_prefix(value: &str) -> bool {
    let is_secret =
        |word: &str| SECRET_PREFIXES.iter().any(|prefix| prefix.eq_ignore_ascii_case(word));
    let mut parts = value.split(['_', '-']).take(5);
    let is_cache_key = |part: &str| part == "cache" || part == "idempotency";
    !value.contains(['/', '.'])
        && !value.split(['_', '-']).take(2).any(is_cache_key)
        && parts.any(is_secret)
        && parts.any(|part| part.len() >= 20 && shape::is_random(part))
}
