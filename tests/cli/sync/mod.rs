//! `mem sync`, between temporary stores and real bare repositories.

mod interruptions;
mod merging;
pub mod remote;
mod remotes;
mod safety;
mod simulation;
