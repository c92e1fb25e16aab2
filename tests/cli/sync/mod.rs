//! `mem sync`, between temporary stores and real bare repositories.

mod conversations;
mod hazards;
mod interruptions;
mod merging;
mod refills;
pub mod remote;
mod remotes;
mod removals;
mod safety;
mod simulation;
