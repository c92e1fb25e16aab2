//! The programs that run agents, and mem's entries in their settings.
//!
//! A host's particulars are the `Profile` in its own file. `connect` edits the files that a profile
//! lists, and `survey` reads them.

pub mod claude_code;
mod claude_desktop;
mod codex;
mod copilot;
mod cursor;
mod gemini;
mod opencode;

mod connect;
mod edit;
mod entries;
mod event;
mod file;
mod host;
mod json;
mod plugin;
mod profile;
mod project;
pub mod runs;
mod sharing;
mod survey;
mod toml;

pub(crate) use self::connect::connect;
pub use self::connect::{Connected, Connection, HostFile};
pub(crate) use self::event::Moment;
pub use self::host::{Host, HostScope};
pub use self::survey::{HookStatus, HostStatus};
pub(crate) use self::survey::{agent_in, connected_hosts};
