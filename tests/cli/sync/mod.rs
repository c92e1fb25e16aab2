//! `mem sync`, between temporary stores and real bare repositories.

mod conversations;
mod interruptions;
mod merging;
mod refills;
pub mod remote;
mod remotes;
mod safety;
mod simulation;
