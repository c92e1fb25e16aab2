//! The tokens that the server accepts.
//!
//! Each has a file, named by its id, that holds its hash. So a request reads one small file however
//! many tokens there are, and a token is refused from the moment that its file is gone.

use std::io;
use std::path::PathBuf;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::agent::AgentName;
use super::alias::is_alias;
use super::platform::{self, absent_is_none};
use super::root::Root;
use crate::durable;
use crate::error::{Error, ErrorKind, Result};
use crate::text::names;

const FOLDER: &str = ".tokens";
const PREFIX: &str = "mem_";
/// Of letters and digits, which makes 238 bits.
const SECRET_LENGTH: usize = 40;
const LONGEST_NAME: usize = 64;

/// What a token reaches.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum TokenScope {
    /// One agent, as `tenant/agent`, with what a model may do to it.
    Agent(String),
    /// Every agent of a tenant, with what their owner may do.
    Tenant(String),
}

/// What is known of a token. It does not hold the token itself.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Token {
    /// What names it in the history and the logs.
    pub id: String,
    /// What its owner calls it.
    pub name: Option<String>,
    /// What it reaches.
    #[serde(flatten)]
    pub scope: TokenScope,
    /// Whether it is refused every change.
    pub read_only: bool,
    /// When it was created.
    pub created: DateTime<Utc>,
}

/// A token that was just created.
#[derive(Serialize)]
#[non_exhaustive]
pub struct NewToken {
    /// The token itself, which cannot be had again.
    pub token: String,
    /// What is kept of it.
    #[serde(flatten)]
    pub details: Token,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    #[serde(flatten)]
    details: Token,
    sha256: String,
}

impl Token {
    /// Returns the tenant that it reaches, in whole or in part.
    pub fn tenant(&self) -> &str {
        match &self.scope {
            TokenScope::Agent(name) => name.split('/').next().unwrap_or_default(),
            TokenScope::Tenant(tenant) => tenant,
        }
    }
}

impl Root {
    /// Creates a token, and keeps only its hash. Its agent or tenant need not exist yet.
    pub fn create_token(
        &self,
        scope: &TokenScope,
        name: Option<&str>,
        read_only: bool,
    ) -> Result<NewToken> {
        let (agent, scope) = match scope {
            TokenScope::Agent(name) => {
                let agent: AgentName = name.parse()?;
                (agent.clone(), TokenScope::Agent(agent.to_string()))
            }
            TokenScope::Tenant(tenant) => (AgentName::any_of(tenant)?, scope.clone()),
        };
        self.refuse_twins(&agent)?;
        self.check_names(&agent, name)?;
        let failed = |cause: io::Error| Error::io("write", self.tokens_path().display(), &cause);
        self.create().and_then(|root| root.create_folders(FOLDER)).map_err(failed)?;
        let id = loop {
            let id = names::short_id(getrandom::u64().map_err(io::Error::other).map_err(failed)?);
            if !self.tokens_path().join(&id).exists() {
                break id;
            }
        };
        let token = format!("{PREFIX}{id}_{}", secret().map_err(failed)?);
        let (name, created) = (name.map(str::to_owned), self.clock().now());
        let stored =
            Stored { details: Token { id, name, scope, read_only, created }, sha256: hash(&token) };
        let text = serde_json::to_string(&stored).map_err(io::Error::from).map_err(failed)? + "\n";
        let path = self.tokens_path().join(&stored.details.id);
        platform::replace_ambient_file(&path, text.as_bytes()).map_err(failed)?;
        Ok(NewToken { token, details: stored.details })
    }

    fn check_names(&self, agent: &AgentName, name: Option<&str>) -> Result<()> {
        let is_plain = |name: &str| {
            (1..=LONGEST_NAME).contains(&name.len())
                && name.chars().all(|c| c.is_alphanumeric() || " ._-".contains(c))
        };
        if !name.is_none_or(is_plain) {
            let hint = "use up to 64 letters, digits, spaces and hyphens, such as booking-app";
            return Err(Error::new(ErrorKind::Name, "a token cannot have that name", hint));
        }
        let own = Some(agent.agent()).filter(|name| !is_alias(name));
        match [Some(agent.tenant()), own, name]
            .into_iter()
            .flatten()
            .all(|it| self.redact(it) == it)
        {
            true => Ok(()),
            false => Err(Error::new(
                ErrorKind::Secret,
                "refused: a name holds what looks like a secret",
                "choose another; `mem agents name` gives the agent for a customer's id",
            )),
        }
    }

    /// Returns the tokens that are valid, oldest first.
    pub fn tokens(&self) -> Result<Vec<Token>> {
        let failed = |cause: io::Error| Error::io("list", self.tokens_path().display(), &cause);
        let entries = absent_is_none(self.tokens_path().read_dir()).map_err(failed)?;
        let mut tokens = Vec::new();
        for entry in entries.into_iter().flatten() {
            let stored =
                self.stored_token(&entry.map_err(failed)?.file_name().to_string_lossy())?;
            tokens.extend(stored.map(|stored| stored.details));
        }
        tokens.sort_by(|a, b| (a.created, &a.id).cmp(&(b.created, &b.id)));
        Ok(tokens)
    }

    /// Revokes a token, given its id, its name or the token itself. A running server refuses it from
    /// the next request on.
    pub fn revoke_token(&self, reference: &str) -> Result<Token> {
        let (reference, mut tokens) = (reference.trim(), self.tokens()?);
        let id = id_in(reference).unwrap_or(reference);
        tokens.retain(|token| token.id == id || token.name.as_deref() == Some(reference));
        let hint = "`mem token list` shows their ids";
        match &tokens[..] {
            [token] => self.revoke_tokens(|other| other.id == token.id).map(|()| token.clone()),
            [] => Err(Error::new(ErrorKind::NotFound, "no token has that id or name", hint)),
            _ => Err(Error::new(ErrorKind::Ambiguous, "several tokens have that name", hint)),
        }
    }

    pub(super) fn revoke_tokens(&self, is_meant: impl Fn(&Token) -> bool) -> Result<()> {
        // A tenant's own user may remove its agents in a store whose tokens are not theirs to see.
        let folder = match std::fs::File::open(self.tokens_path()) {
            Err(cause)
                if matches!(
                    cause.kind(),
                    io::ErrorKind::NotFound | io::ErrorKind::PermissionDenied
                ) =>
            {
                return Ok(());
            }
            opened => {
                opened.map_err(|cause| Error::io("open", self.tokens_path().display(), &cause))?
            }
        };
        for token in self.tokens()?.into_iter().filter(is_meant) {
            let path = self.tokens_path().join(&token.id);
            let removed = absent_is_none(std::fs::remove_file(&path))
                .and_then(|_| durable::sync_all(&folder));
            removed.map_err(|cause| Error::io("remove", path.display(), &cause))?;
        }
        Ok(())
    }

    /// Returns what is known of a token that a request shows, if it is valid.
    #[cfg(feature = "server")]
    pub(crate) fn find_token(&self, token: &str) -> Result<Option<Token>> {
        let stored = id_in(token).map(|id| self.stored_token(id)).transpose()?.flatten();
        // How long it takes to compare two hashes says nothing of the token.
        Ok(stored.filter(|stored| stored.sha256 == hash(token)).map(|stored| stored.details))
    }

    /// A file that is not a token's, or is damaged, lets nobody in.
    fn stored_token(&self, id: &str) -> Result<Option<Stored>> {
        if names::hash_in(id).is_none() {
            return Ok(None);
        }
        let path = self.tokens_path().join(id);
        let bytes = absent_is_none(std::fs::read(&path));
        let bytes = bytes.map_err(|cause| Error::io("read", path.display(), &cause))?;
        let stored = bytes.and_then(|bytes| serde_json::from_slice::<Stored>(&bytes).ok());
        Ok(stored.filter(|stored| stored.details.id == id))
    }

    fn tokens_path(&self) -> PathBuf {
        self.path().join(FOLDER)
    }
}

fn id_in(token: &str) -> Option<&str> {
    Some(token.strip_prefix(PREFIX)?.split_once('_')?.0)
}

fn secret() -> io::Result<String> {
    let mut secret = String::new();
    while secret.len() < SECRET_LENGTH {
        let mut bytes = [0; SECRET_LENGTH];
        getrandom::fill(&mut bytes).map_err(io::Error::other)?;
        secret.extend(bytes.into_iter().filter(u8::is_ascii_alphanumeric).map(char::from));
    }
    secret.truncate(SECRET_LENGTH);
    Ok(secret)
}

fn hash(token: &str) -> String {
    Sha256::digest(token).iter().map(|byte| format!("{byte:02x}")).collect()
}
