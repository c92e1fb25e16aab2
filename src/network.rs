//! The HTTP set-up that the hub and the language models share.

use std::net::IpAddr;
use std::sync::Arc;

use ipnet::IpNet;
use ureq::config::ConfigBuilder;
use ureq::http::Uri;
use ureq::tls::{Certificate, RootCerts, TlsConfig};
use ureq::typestate::AgentScope;
use ureq::{Agent, Proxy};

/// The proxies that the environment names, chosen as curl chooses them. ureq's own choice ignores
/// the scheme, and knows no subdomains or ranges in `NO_PROXY`.
#[derive(Default)]
pub struct Proxies {
    http: Option<Proxy>,
    https: Option<Proxy>,
    /// The entries of `NO_PROXY`, in lower case.
    exceptions: Vec<String>,
}

impl Proxies {
    pub fn from_variables(variable: &dyn Fn(&str) -> Option<String>) -> Self {
        let values = |name: &str| [variable(name), variable(&name.to_uppercase())];
        let proxy = |name| {
            let urls = [values(name), values("all_proxy")].into_iter().flatten().flatten();
            urls.filter_map(|url| Proxy::new(&url).ok()).next()
        };
        let exceptions = values("no_proxy").map(Option::unwrap_or_default).join(",").to_lowercase();
        Self {
            http: proxy("http_proxy"),
            https: proxy("https_proxy"),
            exceptions: exceptions.replace(',', " ").split_whitespace().map(Into::into).collect(),
        }
    }

    /// Returns the proxy for a URL, or `None` if it is reached directly.
    pub fn for_url(&self, url: &str) -> Option<Proxy> {
        let url: Uri = url.parse().ok()?;
        let host = url.host()?.trim_matches(['[', ']', '.']).to_lowercase();
        let proxy = if url.scheme_str() == Some("https") { &self.https } else { &self.http };
        proxy.clone().filter(|_| !self.exceptions.iter().any(|entry| covers(entry, &host)))
    }
}

/// Tells whether an entry of `NO_PROXY` covers a host. Unlike curl, it also takes `*.corp.com`,
/// `10.*` and `10.`, since whoever writes those does not want the proxy to see that traffic.
fn covers(entry: &str, host: &str) -> bool {
    if entry.strip_prefix('*').is_some_and(|end| host.ends_with(end))
        || entry.strip_suffix('*').is_some_and(|start| host.starts_with(start))
    {
        return true;
    }
    let Ok(address) = host.parse::<IpAddr>() else {
        let below = host.strip_suffix(entry.trim_matches('.'));
        return below.is_some_and(|below| below.is_empty() || below.ends_with('.'));
    };
    entry.trim_matches(['[', ']']).parse() == Ok(address)
        || entry.parse::<IpNet>().is_ok_and(|range| range.contains(&address))
        || (entry.ends_with('.') && host.starts_with(entry))
}

/// Starts the settings of an agent that leaves every status for its caller to judge. It follows no
/// redirect, which could need another proxy, or take a key where its owner did not send it.
pub fn agent_config(proxy: Option<Proxy>) -> ConfigBuilder<AgentScope> {
    Agent::config_builder()
        .user_agent(concat!("mem/", env!("CARGO_PKG_VERSION")))
        .proxy(proxy)
        .max_redirects(0)
        .tls_config(system_tls())
        .http_status_as_error(false)
}

/// Trusts the system's certificates, or those that `SSL_CERT_FILE` and `SSL_CERT_DIR` name.
fn system_tls() -> TlsConfig {
    // A certificate that cannot be read matters only if the server needs it, and then TLS fails.
    let roots: Vec<_> = (rustls_native_certs::load_native_certs().certs.iter())
        .map(|root| Certificate::from_der(root).to_owned())
        .collect();
    // The alternative, aws-lc, runs an initialiser in every process and is slow to build.
    #[allow(deprecated, reason = "only its lack of post-quantum key exchange is at issue")]
    let provider = rustls::crypto::ring::default_provider();
    TlsConfig::builder()
        .unversioned_rustls_crypto_provider(Arc::new(provider))
        .root_certs(RootCerts::Specific(Arc::new(roots)))
        .build()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn proxy_for(url: &str, variables: &[(&str, &str)]) -> Option<String> {
        let variable = |wanted: &str| {
            variables.iter().find(|(name, _)| *name == wanted).map(|(_, value)| (*value).to_owned())
        };
        Proxies::from_variables(&variable).for_url(url).map(|proxy| proxy.host().to_owned())
    }

    #[test]
    fn no_proxy_covers_subdomains_and_ranges() {
        for (list, host, is_direct) in [
            ("corp.com", "corp.com", true),
            ("corp.com", "llm.eu.corp.com:8443", true),
            ("corp.com", "notcorp.com", false),
            ("corp.com", "corp.com.example", false),
            (".corp.com", "corp.com", true),
            ("a.example, CORP.com.", "LLM.corp.com.", true),
            ("*.corp.com", "llm.corp.com", true),
            ("*", "10.1.2.3", true),
            (" , .", "corp.com", false),
            ("10.0.0.0/8", "10.1.2.3", true),
            ("10.0.0.0/8", "11.1.2.3", false),
            ("10.0.0.0/33", "10.0.0.0", false),
            ("10.1.2.3", "10.1.2.3:80", true),
            ("2.3", "10.1.2.3", false),
            ("10.*", "10.1.2.3", true),
            ("10.", "10.1.2.3", true),
            ("fd00::/8", "[fd12::1]:8000", true),
            ("fd00::/8", "[fe80::1]", false),
            ("fd00:0::1", "[fd00::1]", true),
        ] {
            for name in ["no_proxy", "NO_PROXY"] {
                let variables = [("ALL_PROXY", "http://proxy"), (name, list)];
                let proxy = proxy_for(&format!("https://{host}/v1"), &variables);
                assert_eq!(proxy.is_none(), is_direct, "{host} under {list}");
            }
        }
    }

    #[test]
    fn the_scheme_chooses_the_proxy() {
        let variables = [("HTTPS_PROXY", "upper"), ("https_proxy", "lower"), ("ALL_PROXY", "all")];
        assert_eq!(proxy_for("https://a.example", &variables).unwrap(), "lower");
        assert_eq!(proxy_for("http://a.example", &variables).unwrap(), "all");
        assert_eq!(proxy_for("http://a.example", &variables[..2]), None);
        assert_eq!(proxy_for("https://a.example", &[("https_proxy", "")]), None);
    }
}
