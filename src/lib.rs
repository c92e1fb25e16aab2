//! An AI agent's memory as Markdown files, kept current, small and free of secrets.
//!
//! Open a [`Root`], then one agent's [`Memory`] in it. Every change is one transaction that can be
//! undone, and every answer comes with its [`Warning`]s in an [`Outcome`]. The library prints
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
mod config;
#[cfg(feature = "confine")]
mod confine;
mod connect;
mod consolidate;
mod context;
mod conversation;
#[cfg(feature = "dashboard")]
mod dashboard;
mod document;
mod error;
mod exchange;
mod guard;
mod memory;
mod model;
mod search;
#[cfg(feature = "semantic")]
mod semantic;
mod store;
mod text;
#[cfg(feature = "watch")]
mod watch;

pub use adopt::{Adopted, Adoption};
pub use config::{Cap, Caps, GuardSettings};
#[cfg(feature = "confine")]
pub use confine::Allowed;
pub use connect::{Connected, Connection, HookEvent, Host, HostFile, ToolResult, instructions};
pub use consolidate::{
    Advice, Brief, Consolidated, IndexLoad, Plan, Proposal, Rejection, Review, Step, Suggestion,
};
pub use context::Context;
pub use conversation::{Logged, Search, Searched, State, Turn, TurnHit, Utterance};
#[cfg(feature = "dashboard")]
pub use dashboard::{Dashboard, Scope};
pub use error::{Error, ErrorKind, Outcome, Result, Warning, WarningKind};
pub use exchange::{
    Clash, Difference, Export, Exported, Format, Import, ImportProgress, Imported, OnLoss, Origin,
    Remark, SyncOptions, Synced, Verdict,
};
pub use guard::{Finding, Guard, Kind, Labels};
pub use memory::{
    Action, Archived, Buffer, Change, Checked, Draft, Fact, Forgotten, Hit, Memory, Moved,
    Operation, Operations, Passage, Passages, Pinned, Problem, Purged, Query, Recalled, Restored,
    Saved, Shown, Status, TakenIn, Tokens, Topic, TopicChanged, TopicStatus, Undone, Written,
    WrittenBatch,
};
pub use model::chat::Usage;
pub use search::Signal;
pub use store::{AgentName, Removal, Root};
pub use text::dates::Clock;
#[cfg(feature = "watch")]
pub use watch::{Noticed, Watcher};
#[cfg(feature = "semantic")]
pub use {model::Progress, semantic::DEFAULT_MODEL};

/// Helpers for a program that takes text from people, or shows it to them.
pub mod plain {
    pub use crate::text::encoding::read_input;
    pub use crate::text::json::{JsonRecord, json_records};
    pub use crate::text::visible::{archived_line, counted, excerpt, size, some_of, visible};
}
