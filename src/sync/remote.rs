//! Which repository an agent syncs with, and keeping its credentials out of sight.

use std::path::Path;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use crate::config::RemoteSetting;
use crate::error::{Error, ErrorKind, Result};
use crate::store::AgentName;
use crate::text::names;

const TENANT: &str = "{tenant}";
const AGENT: &str = "{agent}";
/// What could make a name in a URL mean another host or folder.
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

/// A repository's address.
#[derive(Clone)]
pub struct Remote {
    /// The URL or absolute path, with no credentials. It is safe to print and to store.
    pub url: String,
    /// The URL as it was given, if that holds credentials.
    with_credentials: Option<String>,
    /// The address as it is remembered: like `url`, but with `{tenant}` and `{agent}` left in.
    pub setting: String,
    /// Whether the address is meant for many agents, and so must lead each to its own repository.
    pub is_template: bool,
}

impl Remote {
    /// Reads an address, in which `{tenant}` and `{agent}` stand for the agent's names.
    pub fn of(setting: &RemoteSetting, agent: &AgentName) -> Result<Self> {
        let RemoteSetting { url: template, folder, is_shared } = setting;
        let lacks = |name: &str, part: &str, usual: &str| part != usual && !template.contains(name);
        if *is_shared
            && (lacks(TENANT, agent.tenant(), "local") || lacks(AGENT, agent.agent(), "main"))
        {
            return Err(Error::new(
                ErrorKind::Settings,
                format!("the remote is the same for {agent} as for other agents"),
                format!("put {TENANT} and {AGENT} in it, or give each agent its own with --remote"),
            ));
        }
        let template = template.trim();
        let is_url = template.contains("://");
        let render = |name: &str| match is_url {
            true => utf8_percent_encode(name, RESERVED).to_string(),
            false => name.to_owned(),
        };
        let parts = template.split(TENANT).map(|part| part.replace(AGENT, &render(agent.agent())));
        let url = parts.collect::<Vec<_>>().join(&render(agent.tenant()));
        let stray = has_stray_password(template).then_some(
            "it seems to hold a password, but is not of the form https://USER:PASSWORD@HOST/PATH",
        );
        if let Some(fault) = fault_in(&url).or(stray) {
            let hint =
                "give a git URL, such as git@host:acme/booker.git, or a bare repository's path";
            return Err(Error::usage(format!("the remote cannot be used: {fault}"), hint));
        }
        // As in git, a colon before any slash makes it `host:path`.
        let is_path = !template.split('/').next().is_some_and(|first| first.contains(':'));
        let bare = |url| if is_path { absolute(url, folder) } else { without_credentials(url) };
        let (bare, setting) = (bare(&url), bare(template));
        let with_credentials = (!is_path && bare != url).then_some(url);
        let is_template = *is_shared || [TENANT, AGENT].iter().any(|name| template.contains(name));
        Ok(Self { url: bare, setting, with_credentials, is_template })
    }

    /// Borrows the credentials of another spelling of the same address.
    pub fn with_credentials_of(self, other: Self) -> Self {
        let lent = other.with_credentials.filter(|_| other.url == self.url);
        Self { with_credentials: lent.or(self.with_credentials), ..self }
    }

    /// Returns a name for it that gives nothing away.
    pub fn id(&self) -> String {
        names::short_id(names::hash_parts([self.url.trim_end_matches('/')]))
    }

    /// Returns where it is, if that is on this machine.
    pub fn local_path(&self) -> Option<&Path> {
        Some(Path::new(self.url.strip_prefix("file://").unwrap_or(&self.url)))
            .filter(|path| path.is_absolute())
    }

    pub fn has_credentials(&self) -> bool {
        self.with_credentials.is_some()
    }

    /// Returns the git setting that puts the credentials back when git connects. They thus stay
    /// out of whatever git writes down.
    pub fn rewrite_rule(&self) -> Option<(String, &str)> {
        Some((format!("url.{}.insteadOf", self.with_credentials.as_ref()?), &self.url))
    }

    /// Takes the credentials out of what git said.
    pub fn hide_in(&self, text: &str) -> String {
        let user = self.with_credentials.as_deref().and_then(|url| Some(split_user(url)?.1));
        let secrets = user.into_iter().flat_map(|user| user.split(':'));
        let spellings = secrets.filter(|secret| !secret.is_empty()).flat_map(|secret| {
            [secret.to_owned(), percent_decode_str(secret).decode_utf8_lossy().into_owned()]
        });
        let mut spellings: Vec<String> = spellings.collect();
        // A name that is a part of the password must not cut that in two.
        spellings.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        spellings.iter().fold(text.to_owned(), |text, secret| text.replace(secret, "***"))
    }
}

fn fault_in(url: &str) -> Option<&'static str> {
    let helper = url.split_once("::").map(|(helper, _)| helper.to_ascii_lowercase());
    let address = url.split_once("://").map(|(_, address)| address);
    let host = address.map(|address| address.split('/').next().unwrap_or_default());
    if url.is_empty() {
        Some("it is empty")
    } else if url.starts_with('-') || host.is_some_and(|host| host.starts_with('-')) {
        Some("it starts with a hyphen, as an option does")
    } else if url.contains(char::is_control) {
        Some("it holds a control character")
    } else if matches!(helper.as_deref(), Some("ext" | "fd")) {
        Some("it would run a command")
    } else if address.is_some_and(|address| address.contains('?')) {
        Some("it has a query, where a token could not be kept out of the settings")
    } else if host.map(|host| host.rsplit('@').next().unwrap_or(host)).is_some_and(has_bad_port) {
        // Most likely the "port" is the start of a password with a slash in it.
        Some("what follows its host's colon is no port; percent-encode a password")
    } else {
        None
    }
}

/// Finds `USER:PASSWORD@` where git would take it for a host or a path, and so print it.
fn has_stray_password(address: &str) -> bool {
    let rest = match address.split_once("://") {
        Some(("file", _)) => "",
        Some((_, rest)) => rest.split_once('/').map_or("", |(_, path)| path),
        None if address.starts_with(['/', '.', '~']) => "",
        None => address,
    };
    rest.split_once(':').is_some_and(|(_, after)| after.contains('@'))
}

fn has_bad_port(host: &str) -> bool {
    let port = host.rsplit(']').next().and_then(|host| host.split_once(':'));
    port.is_some_and(|(_, port)| !port.bytes().all(|byte| byte.is_ascii_digit()))
}

/// Splits a URL into its scheme, what stands before the `@`, and the rest.
fn split_user(url: &str) -> Option<(&str, &str, &str)> {
    let (scheme, address) = url.split_once("://")?;
    let at = address.split('/').next()?.rfind('@')?;
    Some((scheme, &address[..at], &address[at + 1..]))
}

/// Over HTTP a token may stand in the name's place, so only ssh keeps its user.
fn without_credentials(url: &str) -> String {
    match split_user(url) {
        Some((scheme, user, rest)) if scheme.contains("ssh") => {
            format!("{scheme}://{}@{rest}", user.split(':').next().unwrap_or_default())
        }
        Some((scheme, _, rest)) => format!("{scheme}://{rest}"),
        None => url.to_owned(),
    }
}

fn absolute(path: &str, folder: &Path) -> String {
    let path = match (Path::new(path).strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => folder.join(path),
    };
    // `..` would tie the address to a folder that may not last.
    let is_roundabout = path.components().any(|part| part == std::path::Component::ParentDir);
    // The end of a template is not there to be resolved.
    let resolve = |start: &Path| {
        let rest = path.strip_prefix(start).ok()?;
        Some(start.canonicalize().ok()?.iter().chain(rest).collect())
    };
    let direct = is_roundabout.then(|| path.ancestors().find_map(resolve)).flatten();
    let path = direct.or_else(|| std::path::absolute(&path).ok()).unwrap_or(path);
    path.to_string_lossy().into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn remote(url: &str, agent: &str, is_shared: bool) -> Result<Remote> {
        let setting = RemoteSetting { url: url.into(), folder: "/srv".into(), is_shared };
        Remote::of(&setting, &agent.parse().unwrap())
    }

    #[test]
    fn a_name_cannot_steer_the_address() {
        let url = |template, agent| remote(template, agent, true).unwrap().url;
        assert_eq!(url("https://{tenant}.test/{agent}", "a@b/c d"), "https://a%40b.test/c%20d");
        assert_eq!(url("git@test:{tenant}/{agent}", "{agent}/b"), "git@test:{agent}/b");
        assert_eq!(url("{tenant}/{agent}.git", "host:x/b"), "/srv/host:x/b.git");
    }

    #[test]
    fn a_shared_address_must_tell_agents_apart() {
        assert!(remote("/git/{agent}", "acme/booker", true).is_err());
        assert!(remote("/git/{tenant}", "acme/booker", true).is_err());
        assert!(remote("/git/{agent}", "booker", true).is_ok());
        assert!(remote("/git/one", "main", true).is_ok());
    }

    #[test]
    fn credentials_are_split_off() {
        for (given, kept) in [
            ("https://ana:p%40ss@test/a@b.git", "https://test/a@b.git"),
            ("https://abcdef@test:8443/a.git", "https://test:8443/a.git"),
            ("ssh://git:p%40ss@test/a.git", "ssh://git@test/a.git"),
            ("ssh://git@[::1]:22/a.git", "ssh://git@[::1]:22/a.git"),
        ] {
            let remote = remote(given, "a", false).unwrap();
            assert_eq!((remote.url.as_str(), remote.has_credentials()), (kept, given != kept));
        }
        let remote = remote("https://ana:banana%21@test/a.git", "a", false).unwrap();
        assert_eq!(remote.hide_in("bad banana! for ana"), "bad *** for ***");
    }

    #[test]
    fn a_password_in_a_mistyped_address_is_not_repeated() {
        for start in ["", "https:/", "https//", "https:///", "https://https://", "me@"] {
            let error =
                remote(&format!("{start}ana:rhubarb@git.test/a.git"), "a", false).err().unwrap();
            assert!(!format!("{error:?}").contains("rhubarb"), "{start}");
        }
        for url in ["git@test:{agent}.git", "/srv/a:b@c.git", "file:///srv/a:b@c.git"] {
            assert!(remote(url, "a@b", false).is_ok(), "{url}");
        }
    }

    #[test]
    fn what_is_no_address_is_refused() {
        let urls =
            ["", "-oProxyCommand=x", "ssh://-x/a", "EXT::sh", "a\nb", "https://test/a?key=1"];
        for url in urls.into_iter().chain(["https://ana:pa/ss@test/a"]) {
            assert!(remote(url, "a", false).is_err(), "{url}");
        }
    }
}
