//! The Model Context Protocol for one agent: on standard input and output, over HTTP, and as plain
//! tools for a framework.

mod calls;
mod catalog;
mod handler;
#[cfg(feature = "server")]
mod http;
#[cfg(feature = "server")]
mod plain;
mod resources;
mod stdio;

#[cfg(feature = "server")]
pub(crate) use self::http::answer_http;
#[cfg(feature = "server")]
pub(crate) use self::plain::{model_tools, only_reads, run_model_tool};
pub(crate) use self::stdio::serve_mcp;
