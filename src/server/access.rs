//! Who gets in: a request that no web page has sent, with a token that reaches what it names.

use axum::http::{HeaderMap, header};

use crate::api::Rights;
use crate::error::{Error, ErrorKind, Result};
use crate::store::{Root, Token, TokenScope};

/// A token belongs in no web page, so only the server's own origin is let in.
pub(super) fn check_origin(headers: &HeaderMap, port: u16) -> Result<()> {
    let own = ["127.0.0.1", "localhost", "[::1]"].map(|host| format!("http://{host}:{port}"));
    match headers.get_all(header::ORIGIN).iter().all(|origin| own.iter().any(|own| origin == own)) {
        true => Ok(()),
        false => Err(Error::new(
            ErrorKind::Forbidden,
            "this request came from a web page",
            "call the server from your own back end",
        )),
    }
}

pub(super) fn token(root: &Root, headers: &HeaderMap) -> Result<Token> {
    let value = headers.get(header::AUTHORIZATION).and_then(|value| value.to_str().ok());
    let shown = value.and_then(|value| value.split_once(' '));
    let shown = shown.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
    let hint = "send `Authorization: Bearer TOKEN`, with a token from `mem token create`";
    let refusal = |message| Error::new(ErrorKind::Unauthorized, message, hint);
    let (_, shown) = shown.ok_or_else(|| refusal("the request has no token"))?;
    root.find_token(shown.trim())?.ok_or_else(|| refusal("the token is wrong, or was revoked"))
}

/// Returns what a token may do to an agent, or with `None` to a whole tenant.
pub(super) fn rights(token: &Token, tenant: &str, agent: Option<&str>) -> Result<Rights> {
    let (reaches, owns) = match &token.scope {
        TokenScope::Tenant(own) => (own == tenant, true),
        TokenScope::Agent(own) => {
            (own.split_once('/') == agent.map(|agent| (tenant, agent)), false)
        }
    };
    match reaches {
        true => Ok(Rights { changes: !token.read_only, owns }),
        false => Err(Error::new(
            ErrorKind::Forbidden,
            "the token does not reach that agent or tenant",
            "`mem token list` shows what each token reaches",
        )),
    }
}

/// Returns what names a token in the history.
pub(super) fn caller(token: &Token) -> String {
    token.name.as_ref().map_or_else(|| token.id.clone(), |name| format!("{name} ({})", token.id))
}
