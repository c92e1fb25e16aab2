//! `mem sync`, between temporary stores and real bare repositories.

mod conversations;
mod hazards;
mod interruptions;
mod merging;
pub mod remote;
mod remotes;
mod removals;
mod replaced_remotes;
mod safety;
mod simulation;
