//! Credentials and document ids inside links and connection strings.

use std::ops::Range;

use super::password::look::{PasswordLikeness, look};
use crate::guard::fold::MARK;
use crate::guard::kind::Kind;
use crate::guard::lexer::phrases::role_of;
use crate::guard::lexer::{Form, Token};
use crate::guard::lexicon::Role;
use crate::guard::{Finding, shape};

/// After one of these, the rest of the path is the credential.
const WEBHOOKS: &[&str] = &[
    "hooks.slack.com/services/",
    "hooks.slack.com/workflows/",
    "hooks.slack.com/triggers/",
    "/api/webhooks/",
    "webhook.office.com/webhookb2/",
    "outlook.office.com/webhook/",
    "hooks.zapier.com/hooks/catch/",
    "/with/key/",
    ".make.com/",
    "hook.integromat.com/",
    "hc-ping.com/",
    "/bot/v2/hook/",
    "/build_hooks/",
    "/integrations/deploy/",
    "events.pagerduty.com/integration/",
    ".infura.io/v3/",
    ".alchemy.com/v2/",
    "/ical/",
    "/reset-password/",
    "/password-reset/",
    "/reset/",
    "/magic-link/",
    "/hooks/",
    "/webhook/",
];

/// On one of these hosts, a random path segment or `id` opens a document.
const DOCUMENT_HOSTS: &[&str] = &[
    "docs.google.com/",
    "drive.google.com/",
    "sheets.google.com/",
    "script.google.com/",
    "sheets.googleapis.com/",
    "colab.research.google.com/drive/",
    "notion.so/",
    "notion.site/",
    "notion.com/",
    "airtable.com/",
    "dropbox.com/",
    ".sharepoint.com/",
    "1drv.ms/",
    "onedrive.live.com/",
    ".box.com/s/",
    "figma.com/",
    "miro.com/app/board/",
    "app.smartsheet.com/",
    "docs.qq.com/",
    ".feishu.cn/",
];

/// Endings of query parameter names whose random value is a credential.
const SECRET_PARAMETERS: &[&str] = &[
    "key",
    "token",
    "secret",
    "sig",
    "signature",
    "auth",
    "authorization",
    "jwt",
    "code",
    "session",
    "sessionid",
    "sid",
    "appid",
    "credential",
    "hmac",
    "otp",
    "access",
];
const PASSWORD_PARAMETERS: &[&str] = &["password", "passwd", "pwd", "pass", "pw", "passcode"];
const PUBLIC_PARAMETERS: &[&str] =
    &["pagetoken", "page_token", "next_token", "sitekey", "public_key"];

/// A link with one of these and a random part shows a secret to whoever has it.
#[rustfmt::skip]
const SHARED_SECRETS: &[&str] = &[
    "onetimesecret.com/", "pwpush.com/", "privnote.com/", "send.bitwarden.", "share.1password.",
    "password.link/", "1ty.me/", "yopass.se/", "scrt.link/", "share.doppler.com/", "wormhole.app/",
    "keepersecurity.com/vault/share", "send.vis.ee/", "privatebin", "cryptgeon", "snappass",
    "safenote.co/", "burnernote.com/", "://ots.", "hemmelig.app/", "quickforget.com/",
    "pass.proton.me/secure-link/", "infisical.com/shared/", "mega.nz/", "transfer.pw/", "pwpush",
    "/#/send/", "/#/s/", "/secret/", "://secret.", "://secrets.", "://onetime", "://yopass",
];

pub fn find(token: &Token, found: &mut Vec<Finding>) {
    let url = token.text;
    if token.form != Form::Mixed || url.len() < 12 || !url.contains(['/', '?', '@']) {
        return;
    }
    let mut add = |kind, span: Range<usize>| {
        let span = token.start + span.start..token.start + span.end;
        found.push(Finding { kind, span });
    };
    for span in user_password(url).into_iter().chain(parameters(url)) {
        add(Kind::UrlCredential, span);
    }
    // Most strings with a slash are paths, and have no host.
    if url.find('.').is_none_or(|dot| !url[dot..].contains('/')) {
        return;
    }
    for span in webhook(url).into_iter().chain(shared_secret(url)) {
        add(Kind::UrlCredential, span);
    }
    if let Some(span) = chat_number(url) {
        add(Kind::Phone, span);
    }
    if let Some(span) = document_id(url) {
        add(Kind::DocumentId, span);
    }
}

pub fn is_password(value: &str) -> bool {
    let is_path_or_pattern = value.split_once('\\').is_some_and(|(head, rest)| {
        head.len() < 2 || rest.contains('\\') || !rest.contains(char::is_numeric)
    });
    value.len() >= 3
        && !value.contains(MARK)
        && !is_path_or_pattern
        && !shape::is_placeholder(value)
        && !role_of(value).intersects(Role::PASSWORD | Role::PASS | Role::TOKEN | Role::KEY)
            | value.contains(char::is_numeric)
}

/// Finds the password of `scheme://user:password@host`, or a token that stands as the user.
fn user_password(url: &str) -> Option<Range<usize>> {
    if !url.contains('@') {
        return None;
    }
    let Some(scheme_end) = url.find("://") else {
        // As in Go's `user:password@tcp(host)/db`, and a proxy's `user:password@host:3128`.
        let (at, start) = (url.rfind('@')?, url.find(':')? + 1);
        let (password, host) = (url.get(start..at)?, &url[at..]);
        let is_login = host.starts_with("@tcp(")
            || host.contains(':') && look(password) >= Some(PasswordLikeness::Typical)
            || host.contains('.') && look(password) >= Some(PasswordLikeness::Strong);
        return (is_login && is_password(password) && !url.starts_with("mailto:"))
            .then_some(start..at);
    };
    let start = scheme_end + 3;
    let rest = &url[start..];
    // People leave `@` and `/` unescaped in passwords, so the host is after the last `@` that fits.
    let first_at = rest.find('@')?;
    let path = rest[first_at..].find('/').map_or(rest.len(), |slash| first_at + slash);
    let user_info = &rest[..rest[..path].rfind('@')?];
    let Some((user, password)) = user_info.split_once(':') else {
        let is_token =
            user_info.len() >= 16 && !user_info.contains('/') && shape::is_random(user_info);
        return is_token.then_some(start..start + user_info.len());
    };
    let is_port = (password.split_once('/')).is_some_and(|(port, _)| port.parse::<u16>().is_ok());
    let end = start + user_info.len();
    // As in `postgres:postgres@localhost`, which the rest of the link gives away.
    let host = url[end + 1..].split([':', '/']).next()?;
    let is_stock = user == password
        && !user.contains(char::is_numeric)
        && (!host.contains('.') || host == "127.0.0.1");
    (!(user.contains('/') || is_port || is_stock) && is_password(password))
        .then(|| end - password.len()..end)
}

fn shared_secret(url: &str) -> Option<Range<usize>> {
    // PrivateBin, on any host, has `/?id#key`.
    let is_paste = |&at: &usize| url.as_bytes().get(at + 18) == Some(&b'#') && url.len() >= at + 59;
    let (mark, start) =
        end_of_any(url, SHARED_SECRETS).or(url.find("/?").filter(is_paste).map(|at| ("", at)))?;
    // Any site may have a page or host with such a name, so its key has to be longer.
    let is_service = mark.contains('.') && !mark.starts_with(':');
    let is_key = |part: &str| {
        part.len() >= if is_service { 7 } else { 12 }
            && !shape::is_location(part)
            && !shape::is_measure(part)
            && (!shape::is_readable(part)
                || part.len() >= 14
                    && part.contains(char::is_numeric)
                    && part.bytes().all(|b| b.is_ascii_alphanumeric()))
    };
    let has_host = url.split('/').take(3).any(|part| part.contains('.') && part.len() > 4);
    let has_key = url[start..].split(['/', '#', '?']).any(is_key);
    (has_host && has_key && !url.contains("github.com/") && !shape::is_placeholder(&url[start..]))
        .then_some(0..url.len())
}

fn webhook(url: &str) -> Option<Range<usize>> {
    let (hook, start) = end_of_any(url, WEBHOOKS)?;
    let path = url[start..].split('?').next()?;
    let is_secret = |segment: &str| {
        segment.len() >= 16 && shape::is_random(segment)
            || segment.split('@').any(shape::is_uuid)
            || hook.contains("zapier") && segment.len() >= 6
    };
    (url[..start].contains('.')
        && !path.contains("/public/")
        && path.split('/').any(is_secret)
        && !shape::is_placeholder(path))
    .then(|| start..start + path.len())
}

fn parameters(url: &str) -> impl Iterator<Item = Range<usize>> {
    // A line of `.npmrc` reads `//host/:_authToken=…`.
    let query = url.find(['?', '#', ';']).or(url.find(":_")).map_or(url.len(), |at| at + 1);
    pieces(url, query, &['&', ';', '?']).filter_map(move |(start, parameter)| {
        let (name, value) = parameter.split_once('=')?;
        let name = name.to_ascii_lowercase();
        let ends_in = |names: &[&str]| names.iter().any(|ending| name.ends_with(ending));
        let is_random = value.len() >= 12 && (shape::is_random(value) || shape::is_uuid(value));
        let is_key = ends_in(&["apikey", "api_key", "token", "secret"])
            && value.len() >= 8
            && value.contains(|c: char| c.is_ascii_digit())
            && !shape::is_readable(value);
        let is_secret = ends_in(PASSWORD_PARAMETERS) && !name.ends_with("bypass")
            || ends_in(SECRET_PARAMETERS) && !ends_in(PUBLIC_PARAMETERS) && (is_random || is_key);
        // A badge's token only reads a coverage figure, and is published for that purpose.
        let is_badge = || {
            url.get(..query.min(200))
                .is_some_and(|page| page.contains("badge") || page.contains(".svg"))
        };
        let end = start + parameter.len();
        (is_secret && is_password(value) && !is_badge() && !shape::is_address(value))
            .then(|| end - value.len()..end)
    })
}

fn chat_number(url: &str) -> Option<Range<usize>> {
    let (_, start) = end_of_any(url, &["wa.me/", "whatsapp.com/send?phone="])?;
    let digits = url[start..].bytes().take_while(u8::is_ascii_digit).count();
    (digits >= 9).then_some(start..start + digits)
}

fn document_id(url: &str) -> Option<Range<usize>> {
    let (_, path) = end_of_any(url, DOCUMENT_HOSTS)?;
    pieces(url, path, &['/', '?', '&', '=', '#']).find_map(|(start, segment)| {
        // Notion puts the page's title before its id.
        let tail =
            segment.rsplit('-').next().filter(|tail| tail.len() == 32 && shape::is_hex(tail));
        let id = tail.unwrap_or(segment);
        let is_airtable = id.len() == 17 && (id.starts_with("app") || id.starts_with("shr"));
        let is_id = id.len() >= 11
            && (shape::is_random(id)
                || shape::is_uuid(id)
                || is_airtable
                || id.len() >= 25 && id.starts_with('1'));
        let end = start + segment.len();
        (is_id && !shape::is_placeholder(id)).then(|| end - id.len()..end)
    })
}

/// Returns the first of `parts` that `url` holds, and where it ends.
fn end_of_any(url: &str, parts: &[&'static str]) -> Option<(&'static str, usize)> {
    // Unlike `find`, `contains` needs no set-up.
    let part = parts.iter().find(|part| url.contains(**part))?;
    Some((part, url.find(part)? + part.len()))
}

/// Splits `text[from..]` at ASCII `separators`, giving each piece with its offset in `text`.
fn pieces<'a>(
    text: &'a str,
    from: usize,
    separators: &'a [char],
) -> impl Iterator<Item = (usize, &'a str)> {
    text[from..].split(separators).scan(from, |next, piece| {
        let start = *next;
        *next += piece.len() + 1;
        Some((start, piece))
    })
}
