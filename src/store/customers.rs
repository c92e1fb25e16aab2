//! The agent that stands for an id of a product's own, such as a phone number.
//!
//! Every id is hashed, even one that could be a name. Otherwise a customer who signs up as `shared`
//! would get that agent, and a change to the guard would give a customer another one.

use super::agent::AgentName;
use super::alias::{Keys, is_alias};
use super::platform::absent_is_none;
use super::root::Root;
use crate::error::{Error, ErrorKind, Result};

/// In the tenant's folder. No agent's name starts with a dot.
const KEY: &str = ".key";

impl Root {
    /// Returns the name of the tenant's agent for any id. Ids that differ at all get different names,
    /// and no name gives its id away. The first call for a tenant creates the key that this takes.
    pub fn agent_for_id(&self, tenant: &str, id: &str) -> Result<AgentName> {
        if id.trim().is_empty() {
            return Err(Error::usage("the id is empty", "give the id that your product uses"));
        }
        let any = AgentName::any_of(tenant)?;
        let path = self.path().join(tenant).join(KEY);
        let read = absent_is_none(std::fs::read(&path));
        let bytes = match read.map_err(|cause| Error::io("read", path.display(), &cause))? {
            Some(bytes) => bytes,
            None => self.create_key(&any)?,
        };
        let keys = Keys::parse(&String::from_utf8_lossy(&bytes));
        let alias = keys.and_then(|keys| keys.aliases(id).into_iter().next());
        format!("{tenant}/{}", alias.ok_or_else(|| lost_key(tenant, "is not a key"))?).parse()
    }

    #[cfg(feature = "server")]
    pub(crate) fn has_id_key(&self, tenant: &str) -> bool {
        self.path().join(tenant).join(KEY).exists()
    }

    fn create_key(&self, any: &AgentName) -> Result<Vec<u8>> {
        let tenant = any.tenant();
        self.create_tenant(any)?;
        self.edit_settings(&self.path().join(tenant).join(KEY), |path, bytes| {
            let bytes = if !bytes.is_empty() {
                bytes.to_vec()
            } else if self.agents_of(tenant)?.iter().any(|name| is_alias(name.agent())) {
                return Err(lost_key(tenant, "is missing"));
            } else {
                let keys =
                    Keys::random().map_err(|cause| Error::io("write", path.display(), &cause));
                keys?.render().into_bytes()
            };
            Ok((bytes.clone(), bytes))
        })
    }
}

fn lost_key(tenant: &str, fault: &str) -> Error {
    Error::new(
        ErrorKind::Damaged,
        format!(
            "{tenant}/{KEY} {fault}, and the tenant's ids lead to their agents only through it"
        ),
        "copy it from a backup, or from the machine that the agents came from",
    )
}
