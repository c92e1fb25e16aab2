//! `status` and `check` for many agents, most of which have not changed since the last time.

use chrono::NaiveDate;

use super::memo::{Scope, Seal, SoftCap};
use super::{Checked, Memory, Status, Tokens, status};
use crate::error::{Outcome, Result};
use crate::store::View;

const STATUS: &str = "status";
const CHECKED: &str = "checked";

impl Memory {
    /// Returns what [`Self::status`] does with estimated tokens. Where nothing has changed since
    /// this was last called today, no file is read.
    pub fn quick_status(&self) -> Result<Outcome<Status>> {
        // What a task loads depends on the day, as facts expire.
        let today = self.clock().today();
        let known = self.memo::<(NaiveDate, Status, SoftCap)>(STATUS, Scope::WithoutTurns);
        if let Some((_, known, soft_cap)) = known.filter(|(day, ..)| *day == today) {
            let last_consolidation = self.folder()?.as_ref().and_then(status::last_consolidation);
            return Ok(Outcome::new(Status { last_consolidation, ..known }, soft_cap.warnings()));
        }
        let seal = self.seal(Scope::WithoutTurns);
        let outcome = self.status(Tokens::Estimated)?;
        if let Some((seal, soft_cap)) = seal.zip(SoftCap::alone_in(&outcome.warnings)) {
            self.keep_memo(STATUS, &seal, &(today, &outcome.value, soft_cap));
        }
        Ok(outcome)
    }

    /// Returns what [`Self::check`] does. Where this found no problem last time and nothing has
    /// changed since, no file is read.
    pub fn quick_check(&self) -> Result<Outcome<Checked>> {
        if let Some(soft_cap) = self.memo::<SoftCap>(CHECKED, Scope::WithTurns) {
            let clean = Checked { problems: Vec::new(), fixed: Vec::new() };
            return Ok(Outcome::new(clean, soft_cap.warnings()));
        }
        let seal = self.seal(Scope::WithTurns);
        let outcome = self.check()?;
        let clean =
            SoftCap::alone_in(&outcome.warnings).filter(|_| outcome.value.problems.is_empty());
        if let Some((seal, soft_cap)) = seal.zip(clean) {
            self.keep_memo(CHECKED, &seal, &soft_cap);
        }
        Ok(outcome)
    }

    fn seal(&self, scope: Scope) -> Option<Seal> {
        Seal::take(&View::of(&self.folder().ok()??).ok()?, scope)
    }
}
