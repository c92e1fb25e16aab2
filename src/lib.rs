//! An AI agent's memory as Markdown files, kept current, small and free of secrets.
//!
//! Open a [`Root`], then one agent's [`Memory`] in it. Every change is one transaction,
//! and every answer comes with its [`Warning`]s in an [`Outcome`]. The library prints
//! nothing.
//!
//! ```
//! use mem::{Clock, Draft, Memory, Query, Root};
//!
//! # let folder = tempfile::tempdir()?;
//! let root = Root::open(folder.path(), Clock::default())?;
//! let memory = Memory::open(&root, &"acme/booker".parse()?)?;
//!
//! let mut draft = Draft::new("Prefers afternoon calls.");
//! draft.topic = Some("clients".into());
//! draft.key = Some("contact-time".into());
//! memory.write(&draft)?;
//!
//! let recalled = memory.recall(&Query::new("when should I call"))?.value;
//! assert_eq!(recalled.hits[0].fact.text, "Prefers afternoon calls.");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![warn(missing_docs)]
#![deny(unsafe_code)]

mod adopt;
mod agent;
#[cfg(feature = "server")]
#[doc(hidden)]
pub mod api;
mod arguments;
mod commands;
mod config;
#[cfg(feature = "confine")]
mod confine;
mod consolidate;
mod context;
mod conversation;
#[cfg(feature = "dashboard")]
mod dashboard;
mod document;
mod durable;
#[cfg(feature = "semantic")]
mod embedding;
mod error;
mod export;
mod guard;
mod hook;
mod hosts;
mod import;
mod instructions;
mod llm;
#[cfg(feature = "mcp")]
mod mcp;
mod memory;
mod memory_tool;
#[cfg(any(feature = "semantic", feature = "http-models"))]
mod network;
#[doc(hidden)]
pub mod requests;
mod search;
#[cfg(feature = "semantic")]
mod semantic;
#[cfg(feature = "server")]
mod server;
mod snapshot;
mod store;
mod sync;
mod text;
mod transaction;
#[cfg(feature = "watch")]
mod watch;

pub use adopt::{Adopted, Adoption};
pub use commands::{
    Action, Archived, Buffer, Change, Checked, Doomed, Draft, Forgotten, Hit, Moved, NearMatch,
    Operation, Operations, Passage, Passages, Pinned, Problem, Purged, PurgedAgent, PurgedTenant,
    Query, Recalled, Restored, Saved, Shown, Status, TakenIn, Tokens, TopicChanged, TopicStatus,
    Undone, Written, WrittenBatch,
};
#[cfg(feature = "semantic")]
pub use config::Hub;
pub use config::{Cap, Caps, GuardSettings};
#[cfg(feature = "confine")]
pub use confine::Allowed;
pub use consolidate::{
    Advice, Brief, Consolidated, IndexLoad, Plan, Proposal, Rejection, Review, Step, Suggestion,
};
pub use context::Context;
pub use conversation::{
    Conversations, ListedConversation, Logged, Search, Searched, State, Turn, TurnHit, Utterance,
};
#[cfg(feature = "dashboard")]
pub use dashboard::{Dashboard, Scope};
#[cfg(feature = "semantic")]
pub use embedding::Progress;
pub use error::{Error, ErrorKind, Outcome, Result, Warning, WarningKind};
pub use export::{Export, Exported};
pub use guard::{Finding, Guard, Kind, Labels};
pub use hook::HookEvent;
pub use hosts::{Connected, Connection, HookStatus, Host, HostFile, HostScope, HostStatus};
pub use import::{Format, Import, ImportProgress, Imported, Remark, Verdict};
pub use instructions::instructions;
pub use llm::Usage;
pub use memory::Memory;
pub use memory_tool::ToolResult;
pub use search::Signal;
#[cfg(feature = "semantic")]
pub use semantic::DEFAULT_MODEL;
#[cfg(feature = "server")]
pub use server::Server;
pub use snapshot::{Fact, Topic};
pub use store::{AgentName, NewToken, Removal, Root, Token, TokenScope};
pub use sync::{Clash, Difference, OnLoss, Origin, SyncOptions, Synced};
pub use text::Clock;
#[cfg(feature = "watch")]
pub use watch::{Noticed, Watcher};

/// What the `mem` binary needs to read, show and save text. It is not part of the library's interface.
#[doc(hidden)]
pub mod plain {
    pub use crate::durable::sync_all;
    pub use crate::text::encoding::read_input;
    pub use crate::text::json::{JsonRecord, json_records};
    pub use crate::text::visible::{
        archived_line, counted, excerpt, json_line, size, some_of, visible,
    };
}
