//! `mem serve` and its tokens.

mod access;
mod client;
mod commands;
mod limits;
