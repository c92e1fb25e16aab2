//! Conversations: an append-only transcript and a rolling state for each.
//!
//! A conversation is a folder (`place`) with a JSON Lines file for each day (`transcript`) and a
//! `state.md`. `search` goes through a disposable `index` of the transcripts.

mod index;
mod listing;
mod log;
mod manifest;
mod own_words;
mod place;
mod plain;
pub(crate) mod retention;
mod search;
pub mod state;
#[cfg(feature = "dashboard")]
mod thread;
pub mod transcript;
pub mod transfer;

pub(crate) use self::index::Index;
pub use self::listing::{Conversations, ListedConversation};
pub(crate) use self::listing::{conversations, latest};
pub(crate) use self::log::{LONGEST_TURN, log, log_with};
pub use self::log::{Logged, Utterance};
pub(crate) use self::own_words::{own_words, without_opening};
pub(crate) use self::place::{Conversation, looks_secret};
pub(crate) use self::search::search;
pub use self::search::{Search, Searched, TurnHit};
pub use self::state::State;
pub(crate) use self::state::{StoredState, check_state, is_mems, set_state, state, write_state};
#[cfg(feature = "dashboard")]
pub(crate) use self::thread::{ConversationSummary, thread, threads};
pub use self::transcript::Turn;
pub(crate) use self::transcript::{day_of, is_logged, turns_with_ids};
pub(crate) use self::transfer::{PortableState, each_state, each_turn};
