//! The name of an agent.

use std::fmt::{self, Display};
use std::str::FromStr;
use std::sync::Arc;

use serde::{Serialize, Serializer};

use crate::error::{Error, ErrorKind};
use crate::text::names;

pub(super) const LOCAL: &str = "local";

/// A tenant and one of its agents: `acme/booker`, or `booker` for `local/booker`.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct AgentName {
    // Every fact carries its agent's name, so a copy must be cheap.
    tenant: Arc<str>,
    agent: Arc<str>,
}

impl AgentName {
    /// Checks a tenant's name, and returns some name in that tenant.
    pub(crate) fn any_of(tenant: &str) -> Result<Self, Error> {
        format!("{tenant}/main").parse().map_err(|_| {
            let message = format!("`{tenant}` cannot name a tenant");
            Error::new(ErrorKind::Name, message, "give the part before the slash, such as acme")
        })
    }

    /// Returns the tenant.
    pub fn tenant(&self) -> &str {
        &self.tenant
    }

    /// Returns the agent's own name within its tenant.
    pub fn agent(&self) -> &str {
        &self.agent
    }
}

impl FromStr for AgentName {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let (tenant, agent) = name.split_once('/').unwrap_or((LOCAL, name));
        let is_settings = |part: &str| part.to_ascii_lowercase().ends_with(".yaml");
        let fault = names::unfit_for_a_file(tenant)
            .or_else(|| names::unfit_for_a_file(agent))
            .or((is_settings(tenant) || is_settings(agent)).then_some("`.yaml` is for settings"));
        match fault {
            None => Ok(Self { tenant: tenant.into(), agent: agent.into() }),
            Some(fault) => Err(Error::new(
                ErrorKind::Name,
                format!("`{name}` cannot name an agent: {fault}"),
                "use NAME or TENANT/NAME, such as acme/booker",
            )),
        }
    }
}

impl Display for AgentName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.tenant, self.agent)
    }
}

impl Serialize for AgentName {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
