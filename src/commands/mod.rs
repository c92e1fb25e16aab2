//! The commands, a file for each. One that changes memory is a single transaction.
//!
//! `log`, `search` and `state` are in `conversation`. `selection` and `capped` are helpers that
//! commands share.

pub mod accept_finding;
mod archive;
mod cached_results;
pub mod capped;
pub mod check;
#[cfg(feature = "dashboard")]
pub mod correct;
mod edit;
mod follow_up;
pub mod forget;
mod history;
mod init;
pub mod move_to;
pub mod pin;
mod provenance;
pub mod purge;
pub mod recall;
mod restore;
mod selection;
mod show;
mod sources;
pub mod status;
pub mod topic;
mod undo;
mod write;

pub(crate) use self::accept_finding::accept_finding;
pub use self::archive::Archived;
pub(crate) use self::archive::archive;
pub(crate) use self::cached_results::{quick_check, status};
pub use self::check::{Checked, Problem};
pub(crate) use self::check::{check, fix};
#[cfg(feature = "dashboard")]
pub(crate) use self::correct::correct;
pub use self::edit::{Buffer, Saved};
pub(crate) use self::edit::{open_buffer, redact_buffer, save_buffer};
pub use self::follow_up::TakenIn;
#[cfg(feature = "watch")]
pub(crate) use self::follow_up::follow_up;
pub(crate) use self::follow_up::{follow_up_host_edit, record_hand_edits};
pub use self::forget::Forgotten;
pub(crate) use self::forget::{forget, forget_everything, forget_source, forget_topic};
pub(crate) use self::history::history;
pub use self::history::{Change, Operation, Operations};
pub(crate) use self::init::init;
pub use self::move_to::Moved;
pub(crate) use self::move_to::move_to;
pub use self::pin::Pinned;
pub(crate) use self::pin::{pin, unpin};
pub(crate) use self::provenance::history_of;
pub use self::purge::{Doomed, NearMatch, Purged, PurgedAgent, PurgedTenant};
pub(crate) use self::purge::{purge, purge_tenant, take_purges};
pub(crate) use self::recall::recall;
pub use self::recall::{Hit, Query, Recalled};
pub use self::restore::Restored;
pub(crate) use self::restore::restore;
pub use self::show::Shown;
pub(crate) use self::show::show;
pub(crate) use self::sources::search_sources;
pub use self::sources::{Passage, Passages};

pub use self::status::{Status, Tokens, TopicStatus};
pub use self::topic::TopicChanged;
pub(crate) use self::topic::{describe_topic, rename_topic};
pub use self::undo::Undone;
pub(crate) use self::undo::undo;
pub(crate) use self::write::writer::write_all;
pub use self::write::{Action, Draft, Written, WrittenBatch};
pub(crate) use self::write::{checked, write, write_batch};
