//! Lines of credential files, whose fields are set apart by colons.

use super::url::is_password;
use crate::guard::Finding;
use crate::guard::kind::Kind;
use crate::guard::lexer::Token;

/// How a hashed password begins in `.htpasswd`, `/etc/shadow` and LDAP. It can be cracked offline.
#[rustfmt::skip]
const HASHES: &[&str] = &[
    "$apr1$", "$1$", "$2a$", "$2b$", "$2y$", "$5$", "$6$", "$7$", "$y$", "$argon2", "$pbkdf2",
    "SHA}", "SSHA}",
];

const DATABASE_PORTS: [&str; 6] = ["*", "3306", "5432", "5433", "5439", "6432"];

pub fn find(text: &str, token: &Token, found: &mut Vec<Finding>) {
    // The lexer takes first fields of `*` for emphasis.
    let wildcards =
        text.as_bytes()[..token.start].rchunks(2).take(4).take_while(|field| field == b"*:");
    let line = &text[token.start - 2 * wildcards.count()..token.end()];
    if !line.bytes().any(|b| matches!(b, b':' | b'$' | b'}')) {
        return;
    }
    if let Some(value) = hash(line).or_else(|| after_host_and_port(line)) {
        let span = token.end() - value.len()..token.end();
        found.push(Finding { kind: Kind::Password, span });
    }
}

fn hash(line: &str) -> Option<&str> {
    let value = line.split_once(':').map_or(line, |(_, value)| value);
    let is_hash = HASHES.iter().any(|scheme| value.trim_start_matches('{').starts_with(scheme));
    (is_hash && value.len() >= 26 && !value.contains("...") && !value.contains('%'))
        .then_some(value)
}

/// Reads `host:port:database:user:password` of `.pgpass`, and a proxy's `host:port:user:password`.
fn after_host_and_port(line: &str) -> Option<&str> {
    let fields: Vec<_> = line.splitn(5, ':').collect();
    let is_port = |field: &str| field == "*" || matches!(field.parse::<u16>(), Ok(1024..));
    let is_name = |field: &str| field == "*" || field.starts_with(char::is_alphabetic);
    let password = match fields[..] {
        [_, port, _, user, password] if is_port(port) && is_name(user) => password,
        // A tunnel has a port in the last place.
        [host, port, user, password]
            if host.contains('.')
                && is_port(port)
                && is_name(user)
                && password.parse::<u16>().is_err() =>
        {
            password
        }
        _ => return None,
    };
    // A compiler's `file:line:column:error:word` has the same shape.
    let is_likely =
        DATABASE_PORTS.contains(&fields[1]) || !password.chars().all(char::is_alphabetic);
    (is_likely && is_password(password) && !line.contains("::")).then_some(password)
}
