//! Files on disk: where an agent lives, its lock, its crash-safe commits and its history.
//!
//! Nothing here knows what a fact is. A [`Root`] opens one [`Folder`] per agent, and no path can
//! lead out of a folder. Readers look at it through a [`View`]; writers change it with a
//! [`Commit`], which is made of line [`Patch`]es, as the history is.

mod agent;
pub mod alias;
pub mod base;
pub mod cache;
pub mod checkout;
mod commit;
mod customers;
mod folder;
mod git_data;
pub mod history;
pub mod layout;
mod lock;
pub mod patch;
mod placement;
mod places;
pub mod platform;
mod projects;
mod record;
pub mod root;
mod roster;
mod tokens;
mod view;

pub use self::agent::AgentName;
pub use self::checkout::Checkout;
pub use self::commit::{Commit, Committed, MOST_ATTEMPTS, finish_pending, let_editor_finish};
pub use self::folder::{ASIDE, DEEPEST, Folder, Kind, LARGEST_TOPIC, Listed, Listing, TextFile};
pub use self::layout::FORMAT_FILE;
pub use self::lock::Lock;
pub use self::patch::{Hunk, Patch};
pub use self::places::as_text;
pub use self::platform::Stat;
pub use self::root::Root;
pub use self::roster::Removal;
pub use self::tokens::{NewToken, Token, TokenScope};
pub use self::view::{Source, View};

/// The file that lists an agent's topics.
pub const INDEX: &str = "MEMORY.md";
/// The folder of mem's own files in an agent's directory.
pub const OWN_FOLDER: &str = ".mem";
/// Says which commit of its remote an agent has taken in, if it was ever synced.
pub const SYNC_FILE: &str = ".mem/sync";
