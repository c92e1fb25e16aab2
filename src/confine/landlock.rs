//! The grants as a Landlock ruleset.

use landlock::{
    ABI, Access, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreatedAttr,
    RulesetError, RulesetStatus, Scope, path_beneath_rules,
};

use super::{Allowed, unsupported};
use crate::error::Result;

/// The first version that controls truncation, without which any file could be emptied.
const NEEDED: ABI = ABI::V3;

pub(super) fn enforce(allowed: &Allowed) -> Result<()> {
    match restrict(allowed).map_err(unsupported)? {
        RulesetStatus::NotEnforced => Err(unsupported("Landlock is switched off")),
        _ => Ok(()),
    }
}

fn restrict(allowed: &Allowed) -> Result<RulesetStatus, RulesetError> {
    // Whoever can make a device node can read the disk through it.
    let changing = AccessFs::from_all(NEEDED) & !(AccessFs::MakeBlock | AccessFs::MakeChar);
    let ruleset = Ruleset::default()
        .set_compatibility(CompatLevel::HardRequirement)
        .handle_access(AccessFs::from_all(NEEDED))?;
    // Newer kernels also keep signals and abstract sockets inside the confinement.
    let ruleset =
        ruleset.set_compatibility(CompatLevel::BestEffort).scope(Scope::from_all(ABI::V6))?;
    let ruleset = (ruleset.create()?)
        .add_rules(path_beneath_rules(&allowed.read_only, AccessFs::from_read(NEEDED)))?
        .add_rules(path_beneath_rules(&allowed.listed, AccessFs::ReadDir))?
        .add_rules(path_beneath_rules(&allowed.read_write, changing))?;
    Ok(ruleset.restrict_self()?.ruleset)
}
