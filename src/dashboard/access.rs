//! Who gets in: a request with the token, for this host, that no other site has sent.
//!
//! The token is in every address and in no cookie. Browsers share cookies between the ports of a
//! host, so a cookie would go to every other server on this machine.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering};

use axum::http::{HeaderMap, header};
use subtle::ConstantTimeEq;

use super::link::{Fields, TOKEN};

const TICKET: &str = "ticket";

pub(super) struct Access {
    port: u16,
    pub token: String,
    /// Stands in for the token once.
    ticket: String,
    is_ticket_used: AtomicBool,
}

pub(super) enum Verdict {
    Admit,
    /// The ticket was shown, and is now spent.
    GiveToken,
    Refuse(&'static str),
}

impl Access {
    pub fn new(port: u16) -> io::Result<Self> {
        Ok(Self { port, token: random()?, ticket: random()?, is_ticket_used: false.into() })
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}/?{TOKEN}={}", self.port, self.token)
    }

    pub fn single_use_url(&self) -> String {
        format!("http://127.0.0.1:{}/?{TICKET}={}", self.port, self.ticket)
    }

    pub fn judge(&self, headers: &HeaderMap, query: &Fields) -> Verdict {
        let all =
            |name| headers.get_all(name).iter().map(|value| value.to_str().unwrap_or_default());
        // A name that some other site points at 127.0.0.1 would make this page that site's own.
        let host = match all(header::HOST).collect::<Vec<_>>()[..] {
            [host] if self.is_own(host) => host,
            _ => return Verdict::Refuse("This dashboard answers only at 127.0.0.1 and localhost."),
        };
        let is_own = |origin: &str| {
            origin.strip_prefix("http://").is_some_and(|origin| origin.eq_ignore_ascii_case(host))
        };
        let shows = |name, secret: &str| query.get(name).as_bytes().ct_eq(secret.as_bytes()).into();
        if !all(header::ORIGIN).all(is_own) {
            Verdict::Refuse("This request came from another site.")
        } else if shows(TOKEN, &self.token) {
            Verdict::Admit
        } else if shows(TICKET, &self.ticket) && !self.is_ticket_used.swap(true, Ordering::SeqCst) {
            Verdict::GiveToken
        } else {
            Verdict::Refuse(
                "This address has no valid token. Open the whole address that was printed when \
                 the dashboard started; it is a new one each time.",
            )
        }
    }

    fn is_own(&self, host: &str) -> bool {
        let (name, port) = host.split_once(':').unwrap_or((host, "80"));
        (name == "127.0.0.1" || name.eq_ignore_ascii_case("localhost"))
            && port == self.port.to_string()
    }
}

fn random() -> io::Result<String> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).map_err(|cause| io::Error::other(cause.to_string()))?;
    Ok(format!("{:032x}", u128::from_le_bytes(bytes)))
}
