//! The Hugging Face hub's file protocol: describe a file, fetch it, verify it.

use std::fmt::Display;
use std::io::Read;
use std::time::Duration;

use ring::digest;
use ureq::http::{HeaderMap, Uri};
use ureq::{Agent, Proxy};

use super::error::ModelError;
use super::location::HubName;
use crate::network;

const MAX_REDIRECTS: u32 = 10;
const CHUNK_BYTES: usize = 256 << 10;

/// How to reach a hub.
pub struct Connection<'a> {
    pub endpoint: &'a str,
    pub proxy: Option<Proxy>,
    /// The longest silence to put up with. A slow download may take any time in all.
    pub timeout: Duration,
}

/// One model's files on a hub.
pub struct Repository {
    agent: Agent,
    /// The endpoint's scheme and authority, against which relative redirects resolve.
    origin: String,
    /// The model's path on that host.
    path: String,
    /// The commit of the first file. The others come from it too, in case the model is updated.
    commit: Option<String>,
}

/// What the hub says of a file before it is fetched.
pub struct RemoteFile {
    url: String,
    pub bytes: Option<u64>,
    /// In hexadecimal: SHA-256 for a large file, Git's blob id for a small one.
    hash: Option<String>,
}

impl Repository {
    pub fn new(name: HubName<'_>, connection: Connection<'_>) -> Result<Self, ModelError> {
        let endpoint = connection.endpoint.trim().parse::<Uri>();
        let endpoint = endpoint.map_err(|_| ModelError::InvalidEndpoint)?;
        let (Some(scheme @ ("http" | "https")), Some(authority)) =
            (endpoint.scheme_str(), endpoint.authority())
        else {
            return Err(ModelError::InvalidEndpoint);
        };
        let timeout = Some(connection.timeout);
        let agent = network::agent_config(connection.proxy)
            .https_only(scheme == "https")
            .max_redirects(MAX_REDIRECTS)
            .timeout_resolve(timeout)
            .timeout_connect(timeout)
            .timeout_per_read(timeout)
            .timeout_per_write(timeout)
            .build();
        let prefix = endpoint.path().trim_end_matches('/');
        Ok(Self {
            agent: agent.into(),
            origin: format!("{scheme}://{authority}"),
            path: format!("{prefix}/{}/{}", name.owner, name.model),
            commit: None,
        })
    }

    /// Asks for a file's size and hash.
    ///
    /// Redirects to other hosts are not followed: the hash is in the hub's own answer, and the
    /// `ETag` of its storage servers can look like one without being one.
    pub fn describe(&mut self, file: &str) -> Result<RemoteFile, ModelError> {
        let revision = self.commit.as_deref().unwrap_or("main");
        let url = format!("{}{}/resolve/{revision}/{file}", self.origin, self.path);
        let mut hop = url.clone();
        for _ in 0..MAX_REDIRECTS {
            let request = self.agent.head(&hop).config().max_redirects(0).build();
            let response = request.call().map_err(|error| failure(&url, error))?;
            let (status, headers) = (response.status(), response.headers());
            let commit = header(headers, "x-repo-commit").filter(|commit| is_hex(commit, 40));
            if self.commit.is_none() {
                self.commit = commit.map(str::to_owned);
            }
            let mut bytes = header(headers, "x-linked-size");
            let mut tag = header(headers, "x-linked-etag");
            if !status.is_redirection() {
                check_status(&url, status.as_u16())?;
                bytes = bytes.or(header(headers, "content-length"));
                // A plain file server, which names no commit, may put anything in its `ETag`.
                tag = tag.or(commit.and(header(headers, "etag")));
            } else if let Some(location) = header(headers, "location")
                && location.starts_with('/')
                && !location.starts_with("//")
            {
                hop = format!("{}{location}", self.origin);
                continue;
            }
            let hash = tag
                .map(|tag| tag.trim_start_matches("W/").trim_matches('"'))
                .filter(|tag| is_hex(tag, 40) || is_hex(tag, 64));
            return Ok(RemoteFile {
                url,
                bytes: bytes.and_then(|bytes| bytes.parse().ok()),
                hash: hash.map(str::to_ascii_lowercase),
            });
        }
        Err(failure(&url, "too many redirects"))
    }

    /// Passes a file to `receive` in chunks, and fails unless it arrived as described.
    pub fn fetch(
        &self,
        file: &RemoteFile,
        mut receive: impl FnMut(&[u8]) -> Result<(), ModelError>,
    ) -> Result<(), ModelError> {
        let url = &file.url;
        let response = self.agent.get(url).call();
        let response = response.map_err(|error| failure(url, error))?;
        check_status(url, response.status().as_u16())?;
        let expected = file.bytes.or(response.body().content_length());
        let mut hasher = (file.hash.as_deref()).and_then(|hash| hasher_for(hash, expected));

        // One byte too many is enough to show that a body is too long.
        let limit = expected.unwrap_or(u64::MAX).saturating_add(1);
        let mut body = response.into_body().into_reader().take(limit);
        let mut buffer = vec![0; CHUNK_BYTES];
        let mut received = 0;
        loop {
            let chunk = match body.read(&mut buffer) {
                Ok(0) => break,
                Ok(length) => &buffer[..length],
                Err(error) if error.kind() == std::io::ErrorKind::Interrupted => continue,
                Err(error) => return Err(failure(url, format!("{error} after {received} bytes"))),
            };
            received += chunk.len() as u64;
            if let Some(hasher) = &mut hasher {
                hasher.update(chunk);
            }
            receive(chunk)?;
        }

        if let Some(expected) = expected.filter(|&expected| expected != received) {
            let reason = format!("{received} bytes arrived instead of {expected}");
            return Err(failure(url, reason));
        }
        if hasher.is_some_and(|hasher| Some(hex(hasher.finish().as_ref())) != file.hash) {
            return Err(failure(url, "its hash is not the one that the hub gave"));
        }
        Ok(())
    }
}

/// Starts the kind of hash that `hash` is. A Git blob id cannot be computed without the size.
fn hasher_for(hash: &str, bytes: Option<u64>) -> Option<digest::Context> {
    if is_hex(hash, 64) {
        return Some(digest::Context::new(&digest::SHA256));
    }
    let mut hasher = digest::Context::new(&digest::SHA1_FOR_LEGACY_USE_ONLY);
    hasher.update(format!("blob {}\0", bytes?).as_bytes());
    Some(hasher)
}

fn check_status(url: &str, status: u16) -> Result<(), ModelError> {
    match status {
        200 => Ok(()),
        // The hub answers 401 for an unknown model, so as not to reveal the private ones.
        401 | 403 | 404 => Err(ModelError::NotOnHub { url: without_credentials(url), status }),
        _ => Err(failure(url, format!("HTTP {status}"))),
    }
}

fn failure(url: &str, reason: impl Display) -> ModelError {
    ModelError::Transfer { url: without_credentials(url), reason: reason.to_string() }
}

/// A mirror's address may hold a password, which must stay out of messages.
fn without_credentials(url: &str) -> String {
    match (url.split_once("://"), url.rsplit_once('@')) {
        (Some((scheme, _)), Some((_, rest))) => format!("{scheme}://{rest}"),
        _ => url.to_owned(),
    }
}

fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

fn is_hex(text: &str, digits: usize) -> bool {
    text.len() == digits && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
