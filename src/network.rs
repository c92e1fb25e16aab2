//! The HTTP set-up that the hub and the language models share.

use std::sync::Arc;

use ureq::config::ConfigBuilder;
use ureq::tls::{Certificate, RootCerts, TlsConfig};
use ureq::typestate::AgentScope;
use ureq::{Agent, Proxy};

/// Starts the settings of an agent that leaves every status for its caller to judge.
pub fn agent_config(proxy: Option<Proxy>) -> ConfigBuilder<AgentScope> {
    Agent::config_builder()
        .user_agent(concat!("mem/", env!("CARGO_PKG_VERSION")))
        .proxy(proxy)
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
