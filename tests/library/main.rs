//! The transaction and the commands, tested through the library's documented interface.

mod archive;
mod caps;
mod consolidate;
mod conversations;
mod files;
mod forget;
mod guard;
mod history;
mod index;
mod months;
mod recall;
mod store;
mod topics;
mod transaction;
mod undo;
mod write;
