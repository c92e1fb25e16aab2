//! Commands as JSON in and JSON out, for the server and for `mem call`.
//!
//! `table` has a row for each form of each command, with who may use it. A request picks its row,
//! the row reads the arguments and calls the library, and `openapi` describes the same rows.

mod body;
mod form;
mod objects;
mod openapi;
mod table;

pub use self::form::Answer;
pub(crate) use self::form::{Rights, check, run};
pub(crate) use self::openapi::openapi;
pub(crate) use self::table::{ON_AGENT, ON_TENANT, Tenant};
use crate::error::Result;
use crate::memory::Memory;
use crate::store::Root;

/// Carries out a command on one agent, with all the rights of its owner.
pub fn call(memory: Memory, command: &str, body: &str) -> Result<Answer> {
    let memory = memory.with_actor("call");
    let answer = run(&ON_AGENT, command, body, Rights::ALL, memory.clone());
    answer.map_err(|error| memory.agent.without_secrets(error))
}

/// Carries out a command on a tenant, with all the rights of its owner.
pub fn call_on_tenant(root: &Root, tenant: &str, command: &str, body: &str) -> Result<Answer> {
    run(
        &ON_TENANT,
        command,
        body,
        Rights::ALL,
        Tenant::new(root.clone(), tenant, Rights::ALL, None),
    )
}
