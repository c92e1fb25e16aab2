//! The Hugging Face hub's file protocol: describe a file, fetch it, verify it. The cache of
//! Hugging Face's own tools can stand in for the hub.

use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::PathBuf;
use std::time::Duration;

use ring::digest;
use ureq::http::{HeaderMap, HeaderValue, Method, Request, Response, Uri};
use ureq::{Agent, Body};

use super::error::ModelError;
use super::location::HubName;
use crate::config::Hub;
use crate::network::{self, Proxies};

/// The hub to use when `HF_ENDPOINT` names no other.
pub const DEFAULT_ENDPOINT: &str = "https://huggingface.co";

const LATEST: &str = "main";
const MAX_REDIRECTS: u32 = 10;
const CHUNK_BYTES: usize = 256 << 10;

/// How to reach a hub.
pub struct Connection {
    pub hub: Hub,
    pub proxies: Proxies,
    /// The longest silence to put up with. A slow download may take any time in all.
    pub timeout: Duration,
    pub sleep: fn(Duration),
}

/// One model's files on a hub.
pub struct Repository {
    agent: Agent,
    proxies: Proxies,
    /// The model's address on the hub.
    url: String,
    authorization: Option<HeaderValue>,
    /// The pinned commit, or else that of the first file, in case the model is updated meanwhile.
    commit: Option<String>,
    /// Whether a pinned commit may give way to the latest, on a mirror that has no other.
    may_unpin: bool,
    /// The model's folder in Hugging Face's cache.
    cache: Option<PathBuf>,
    pub is_offline: bool,
}

/// What is known of a file before it is fetched.
pub struct RemoteFile {
    url: String,
    /// Where it is, if it is in the cache.
    pub cached: Option<PathBuf>,
    pub bytes: Option<u64>,
    /// In hexadecimal: SHA-256 for a large file, Git's blob id for a small one.
    hash: Option<String>,
}

impl Repository {
    pub fn new(name: HubName<'_>, connection: Connection) -> Result<Self, ModelError> {
        let Connection { hub, proxies, timeout, .. } = connection;
        let endpoint = hub.endpoint.as_deref().unwrap_or(DEFAULT_ENDPOINT);
        let endpoint = endpoint.trim().trim_end_matches('/');
        let (is_https, ..) = origin(endpoint).ok_or(ModelError::InvalidEndpoint)?;
        let agent = network::agent_config(None)
            .https_only(is_https)
            .timeout_resolve(Some(timeout))
            .timeout_connect(Some(timeout))
            .timeout_per_read(Some(timeout))
            .timeout_per_write(Some(timeout))
            .build();
        // A password in the address takes the same header.
        let token = hub.token.filter(|_| !endpoint.contains('@'));
        let authorization = token.map(|token| format!("Bearer {token}").parse()).transpose();
        let cache = hub.cache.map(|cache| name.folder_in_cache(&cache));
        let last_cached = || {
            let refs = cache.as_ref().filter(|_| hub.is_offline)?.join("refs");
            let commit = fs::read_to_string(refs.join(LATEST)).ok()?;
            Some(commit.trim().to_owned()).filter(|commit| is_hex(commit, 40))
        };
        let is_cached = |commit: &&str| {
            cache.as_ref().is_some_and(|cache| cache.join("snapshots").join(commit).is_dir())
        };
        let pinned = name.pinned_commit().filter(|commit| !hub.is_offline || is_cached(commit));
        Ok(Self {
            agent: agent.into(),
            proxies,
            url: format!("{endpoint}/{}/{}", name.owner, name.model),
            authorization: authorization.map_err(|_| ModelError::InvalidToken)?,
            commit: pinned.map(str::to_owned).or_else(last_cached),
            may_unpin: name.pinned_commit().is_some() && endpoint != DEFAULT_ENDPOINT,
            cache,
            is_offline: hub.is_offline,
        })
    }

    /// Looks for a file in the cache. There it is a link to a blob that is named by its hash.
    pub fn find_cached(&mut self, file: &str) -> Option<RemoteFile> {
        let path = self.cache.as_ref()?.join("snapshots").join(self.commit.as_ref()?).join(file);
        let bytes = path.metadata().ok().filter(fs::Metadata::is_file)?.len();
        let blob = path.read_link().unwrap_or_default();
        let hash = blob.file_name().and_then(|name| as_hash(name.to_str()?));
        self.may_unpin = false;
        let url = path.display().to_string();
        Some(RemoteFile { url, cached: Some(path), bytes: Some(bytes), hash })
    }

    /// Asks for a file's size and hash.
    pub fn describe(&mut self, file: &str) -> Result<RemoteFile, ModelError> {
        let revision = self.commit.as_deref().unwrap_or(LATEST);
        if self.is_offline {
            return Err(ModelError::Offline { file: file.into(), revision: revision.into() });
        }
        let url = format!("{}/resolve/{revision}/{file}", self.url);
        let response = match self.request(&Method::HEAD, &url) {
            // A token that has expired must not keep a public model out of reach.
            Err(ModelError::NotOnHub { status: 401, .. }) if self.authorization.is_some() => {
                self.authorization = None;
                return self.describe(file);
            }
            Err(ModelError::NotOnHub { status: 404, .. }) if self.may_unpin => {
                (self.commit, self.may_unpin) = (None, false);
                return self.describe(file);
            }
            response => response?,
        };
        self.may_unpin = false;
        let headers = response.headers();
        let commit = header(headers, "x-repo-commit").filter(|commit| is_hex(commit, 40));
        if self.commit.is_none() {
            self.commit = commit.map(str::to_owned);
        }
        let mut bytes = header(headers, "x-linked-size");
        let mut tag = header(headers, "x-linked-etag");
        if !response.status().is_redirection() {
            bytes = bytes.or(header(headers, "content-length"));
            // A plain file server, which names no commit, may put anything in its `ETag`.
            tag = tag.or(commit.and(header(headers, "etag")));
        }
        Ok(RemoteFile {
            url,
            cached: None,
            bytes: bytes.and_then(|bytes| bytes.parse().ok()),
            hash: tag.and_then(|tag| as_hash(tag.trim_start_matches("W/").trim_matches('"'))),
        })
    }

    /// Sends a request and follows its redirects, each with the proxy and the token that are due.
    ///
    /// `HEAD` follows only those that name no host: the hash is in the hub's own answer, and the
    /// `ETag` of its storage servers can look like one without being one.
    fn request(&self, method: &Method, url: &str) -> Result<Response<Body>, ModelError> {
        let mut hop = url.to_owned();
        for _ in 0..MAX_REDIRECTS {
            let mut request = Request::builder().method(method).uri(&hop);
            if let Some(value) = &self.authorization
                && origin(&hop) == origin(&self.url)
            {
                request = request.header("authorization", value);
            }
            let request = request.body(()).map_err(|error| failure(url, error))?;
            let request = self.agent.configure_request(request).proxy(self.proxies.for_url(&hop));
            let response =
                self.agent.run(request.build()).map_err(|error| unreached(url, &error))?;
            let location = header(response.headers(), "location");
            match location.filter(|_| response.status().is_redirection()) {
                Some(location) if method == Method::HEAD && names_host(location) => {
                    return Ok(response);
                }
                Some(location) => hop = resolve(location, &hop),
                None => return check_status(url, response),
            }
        }
        Err(failure(url, "too many redirects"))
    }

    /// Passes a file to `receive` in chunks, and fails unless it arrived as described.
    pub fn fetch(
        &self,
        file: &RemoteFile,
        mut receive: impl FnMut(&[u8]) -> Result<(), ModelError>,
    ) -> Result<(), ModelError> {
        let url = &file.url;
        let (expected, body): (_, Box<dyn Read>) = match &file.cached {
            Some(path) => {
                (file.bytes, Box::new(File::open(path).map_err(|it| ModelError::io(path, it))?))
            }
            None => {
                let body = self.request(&Method::GET, url)?.into_body();
                (file.bytes.or(body.content_length()), Box::new(body.into_reader()))
            }
        };
        let mut hasher = (file.hash.as_deref()).and_then(|hash| hasher_for(hash, expected));

        // One byte too many is enough to show that a body is too long.
        let limit = expected.unwrap_or(u64::MAX).saturating_add(1);
        let mut body = body.take(limit);
        let mut buffer = vec![0; CHUNK_BYTES];
        let mut received = 0;
        loop {
            let chunk = match body.read(&mut buffer) {
                Ok(0) => break,
                Ok(length) => &buffer[..length],
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                Err(error) => {
                    return Err(interruption(url, format!("{error} after {received} bytes"), None));
                }
            };
            received += chunk.len() as u64;
            if let Some(hasher) = &mut hasher {
                hasher.update(chunk);
            }
            receive(chunk)?;
        }

        if let Some(expected) = expected.filter(|&expected| expected != received) {
            let reason = format!("{received} bytes arrived instead of {expected}");
            return Err(interruption(url, reason, None));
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

/// Returns whether an http or https URL is the latter, its host and its port.
fn origin(url: &str) -> Option<(bool, String, u16)> {
    let url: Uri = url.parse().ok()?;
    let is_https = url.scheme_str().filter(|it| matches!(*it, "http" | "https"))? == "https";
    let port = url.port_u16().unwrap_or(if is_https { 443 } else { 80 });
    Some((is_https, url.host()?.to_lowercase(), port))
}

fn names_host(location: &str) -> bool {
    location.starts_with("//") || origin(location).is_some()
}

/// Returns the URL to which a redirect from `base` leads.
fn resolve(location: &str, base: &str) -> String {
    let base = base.split('?').next().unwrap_or(base);
    let parts: Vec<&str> = base.split('/').collect();
    let kept = match location {
        _ if location.starts_with("//") => 1,
        _ if location.starts_with('/') => 3,
        _ if names_host(location) => return location.to_owned(),
        _ => return format!("{}/{location}", parts[..3.max(parts.len() - 1)].join("/")),
    };
    parts[..kept].join("/") + location
}

fn check_status(url: &str, response: Response<Body>) -> Result<Response<Body>, ModelError> {
    let status = response.status().as_u16();
    match status {
        200 => Ok(response),
        408 | 429 | 500.. => {
            let wait = header(response.headers(), "retry-after").and_then(|it| it.parse().ok());
            Err(interruption(url, format!("HTTP {status}"), wait.map(Duration::from_secs)))
        }
        // The hub answers 401 for an unknown model, so as not to reveal the private ones.
        401 | 403 | 404 => Err(ModelError::NotOnHub { url: without_credentials(url), status }),
        _ => Err(failure(url, format!("HTTP {status}"))),
    }
}

fn failure(url: &str, reason: impl Display) -> ModelError {
    ModelError::Transfer { url: without_credentials(url), reason: reason.to_string() }
}

fn interruption(url: &str, reason: impl Display, wait: Option<Duration>) -> ModelError {
    ModelError::Interrupted { url: without_credentials(url), reason: reason.to_string(), wait }
}

fn unreached(url: &str, error: &ureq::Error) -> ModelError {
    use ureq::Error::{ConnectProxyFailed, ConnectionFailed, Io, Timeout};
    match error {
        // A certificate that is not trusted arrives as invalid data.
        Io(cause) if cause.kind() == io::ErrorKind::InvalidData => failure(url, error),
        // Behind a firewall that drops packets, each try would take the whole time-out.
        Timeout(ureq::Timeout::Resolve | ureq::Timeout::Connect) => failure(url, error),
        Io(_) | Timeout(_) | ConnectionFailed | ConnectProxyFailed(_) => {
            interruption(url, error, None)
        }
        _ => failure(url, error),
    }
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

fn as_hash(text: &str) -> Option<String> {
    (is_hex(text, 40) || is_hex(text, 64)).then(|| text.to_ascii_lowercase())
}

fn is_hex(text: &str, digits: usize) -> bool {
    text.len() == digits && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
