//! The arguments of the commands that both the command line and the server offer.
//!
//! Each type is read by clap from a command line and by serde from a JSON body, and its doc comments
//! are the help and the OpenAPI document. So the two interfaces cannot drift apart.

mod conversations;
mod facts;
mod fields;
mod owner;

pub use self::conversations::{Context, Conversations, Log, Search, State};
pub use self::facts::{Forget, Move, Pin, Recall, Show, Topic, Write};
pub use self::owner::{Consolidate, History, Purge, Undo};
