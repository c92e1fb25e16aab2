//! Taking what arrived through the gate, as one operation.

use foldhash::HashMap;

use super::arrival::Arrival;
use super::bookmark::Bookmark;
use super::expiry;
use super::files::{self, Files, Side};
use super::merge::{self, Merged, Sides};
use super::message::Clocks;
use super::{Clash, Difference, OnLoss, Origin};
use crate::error::{Error, ErrorKind, Result, Warning};
use crate::memory::{CapRule, Snapshot, Transaction, layout};
use crate::store::{TextFile, platform};
use crate::text::names;
use crate::text::visible::{counted, excerpt, some_of};

/// Fewer facts or turns than this are as likely forgotten one by one as lost.
const FEWEST_LOST: usize = 5;

/// A merge to be made.
pub struct Pull<'a> {
    pub arrival: &'a Arrival,
    /// The bookmark before and afterwards.
    pub marks: [&'a Bookmark; 2],
    pub has_conversations: bool,
    pub on_loss: OnLoss,
}

impl Pull<'_> {
    /// Merges with the files as they are now, so that what was written during the fetch counts.
    pub fn carry_out(&self, transaction: &mut Transaction<'_>) -> Result<(Difference, Vec<Clash>)> {
        let (snapshot, Arrival { base, theirs, .. }) = (transaction.snapshot, self.arrival);
        let [old_mark, new_mark] = self.marks;
        old_mark.confirm(&snapshot.view)?;
        let here = Side::here(snapshot, self.has_conversations)?;
        let (ours, their_files) = (here.filled_from(base), theirs.filled_from(base));
        let mut base = base.clone();
        for (path, file) in expiry::dropped(&ours, &base, new_mark.expired_before) {
            // A day that grew elsewhere comes whole, or its new turns would be sent in its place.
            if their_files.get(&path) != Some(&file) {
                base.remove(&path);
            }
        }
        let merge_from = |base: Files| {
            let sides = Sides { base, ours: ours.clone(), theirs: their_files.clone() };
            let clocks = Clocks::new(snapshot, &self.arrival.notes);
            let merged = merge::merge(sides, &clocks, snapshot.memory.clock().now());
            (Difference::between(&ours, &merged.files), merged)
        };
        let (mut received, mut merged) = merge_from(base);
        let doubt = self
            .purged_again(&received)
            .or_else(|| self.loss(&their_files, &received))
            .or_else(|| self.loss_of_turns(snapshot, [&ours, &merged.files], &received));
        match (doubt, self.on_loss) {
            (Some(loss), OnLoss::Stop) => return Err(loss),
            (Some(_), OnLoss::Keep) => (received, merged) = merge_from(Files::new()),
            _ => {}
        }
        refuse_unfit(snapshot, &here, theirs, &merged, &received)?;
        for path in &received.files {
            set(transaction, path, &here, merged.files.get(path))?;
        }
        if received.turns_removed > 0 {
            let turns = counted(received.turns_removed, "turn");
            let message =
                format!("{turns} that left the remote went here too; no undo brings turns back");
            snapshot.warn(Warning::new("destroyed", message));
        }
        if old_mark != new_mark {
            new_mark.save_with(transaction);
        }
        transaction.caps = CapRule::Nowhere;
        // A line that the remote has removed was removed there by an order.
        transaction.destroys_secrets = true;
        transaction.mends_all_stubs = !received.files.is_empty();
        transaction.reason = match received.files.is_empty() {
            true => "brought the index up to date".to_owned(),
            false => {
                format!(
                    "received {}, and removed {}",
                    counted(received.added, "fact"),
                    received.removed
                )
            }
        };
        Ok((received, report(snapshot, theirs, merged)))
    }

    /// Returns the error for what may be purged text on its way back, if any would come.
    fn purged_again(&self, received: &Difference) -> Option<Error> {
        (self.arrival.may_hold_purged && received.added + received.turns_added > 0).then(|| {
let (facts, turns) = (counted(received.added, "fact"), counted(received.turns_added, "turn"));
let message = format!(
"the remote's history was replaced, and what was purged here may be among the \
                 {facts} and {turns} that would come; {} would go", counted(received.removed, "fact"));
let hint = "nothing was changed; `mem sync --yes` goes ahead, and `mem sync --keep` does \
                        so and removes nothing; then repeat any purge";
Error::new(ErrorKind::Unconfirmed, message, hint)
})
    }

    /// Returns the error for turns that retention here would keep, if they were removed by hand or
    /// are most of those.
    fn loss_of_turns(
        &self,
        snapshot: &Snapshot<'_>,
        versions: [&Files; 2],
        received: &Difference,
    ) -> Option<Error> {
        let first_kept = expiry::first_kept(snapshot, snapshot.memory.clock().now());
        let [before, after] = (received.turns_removed > 0).then_some(versions)?.map(|files| {
            merge::turns(
                files.iter().filter(|(path, file)| !expiry::is_expired(path, file, first_kept)),
            )
        });
        let lost = before.difference(&after).count();
        let is_most = lost >= FEWEST_LOST && 2 * lost > before.len();
        (is_most || (lost > 0 && self.arrival.has_edited_conversations)).then(|| {
let turns = counted(received.turns_removed, "turn");
let hint = "nothing was changed; `mem sync --yes` destroys them here too, for good, and \
                        `mem sync --keep` keeps them and sends them again";
Error::new(ErrorKind::Unconfirmed, format!("the remote has lost {turns} of transcripts"), hint)
})
    }

    /// Returns the error for a loss that looks like an accident, if this is one.
    fn loss(&self, theirs: &Files, received: &Difference) -> Option<Error> {
        let removed = counted(received.removed, "fact");
        let message = if self.arrival.is_rewritten && received.removed > 0 {
            format!("the remote's history was rewritten, and it lacks {removed} that it had")
        } else {
            let sides = (received.removed >= FEWEST_LOST).then_some([&self.arrival.base, theirs]);
            let [had, has] = sides?.map(|files| merge::contents(files).len());
            (2 * has < had).then(|| {
                format!("the remote has lost most of its facts: it had {had} and has {has}")
            })?
        };
        let turns = match received.turns_removed {
            0 => String::new(),
            count => format!(" and, for good, {}", counted(count, "turn")),
        };
        let hint = format!(
            "nothing was changed; `mem sync --yes` removes {removed}{turns} here too, and `mem sync --keep` \
             keeps them and sends them again"
        );
        Some(Error::new(ErrorKind::Unconfirmed, message, hint))
    }
}

/// Refuses a merge that cannot be written as it is. To leave a file out and move the bookmark on
/// would make the next sync take the old file for a change.
fn refuse_unfit(
    snapshot: &Snapshot<'_>,
    here: &Side,
    theirs: &Side,
    merged: &Merged,
    received: &Difference,
) -> Result<()> {
    let arriving =
        theirs.files.iter().filter(|(path, _)| received.files.binary_search(path).is_ok());
    let suspects: Vec<String> = arriving
        .flat_map(|(path, file)| files::suspects(snapshot, path, file, here.files.get(path)))
        .collect();
    if !suspects.is_empty() {
        return Err(Error::new(
            ErrorKind::Secret,
            format!(
                "nothing was taken in: the remote has a suspect value at {}",
                some_of(&suspects, 5)
            ),
            "remove it from the remote, or list it under guard.allow",
        ));
    }
    if let Some(path) = received.files.iter().find(|path| here.holds(path)) {
        let cause = here.held.get(path).map_or("its folder cannot be read", String::as_str);
        let message =
            format!("the remote has changed {path}, which cannot be changed here: {cause}");
        return Err(Error::new(
            ErrorKind::Damaged,
            message,
            "mend it or move it away, then sync again",
        ));
    }
    let mut spellings: HashMap<String, &String> = HashMap::default();
    for path in here.files.keys().chain(merged.files.keys()) {
        let first = *spellings.entry(names::fold(path)).or_insert(path);
        if first == path || received.files.binary_search(path).is_err() {
            continue;
        }
        let message = format!("{path} and {first} differ only in spelling");
        if platform::MAY_IGNORE_CASE {
            let hint = "this disk may take them for one file; give both sides one name for it";
            return Err(Error::new(ErrorKind::Conflict, message, hint));
        } else if merged.files.contains_key(first) {
            let advice = "join them in one file, since other disks cannot hold both";
            snapshot.warn(Warning::new("twins", format!("{message}; {advice}")));
        }
    }
    Ok(())
}

fn set(
    transaction: &mut Transaction<'_>,
    path: &str,
    here: &Side,
    file: Option<&TextFile>,
) -> Result<()> {
    let is_transcript = layout::stem(path).is_none();
    let before = match is_transcript {
        true => transaction.snapshot.view.read_text(path)?,
        false => transaction.page(path)?.before.clone(),
    };
    // Editors take no lock, and the gate guards only what it has read itself.
    if before.as_ref().map(|file| &file.text) != here.files.get(path).map(|file| &file.text) {
        return Err(transaction.overtaken(path));
    }
    let mode = before.as_ref().map_or(platform::FILE_MODE, |file| file.mode);
    let after = file.map(|file| TextFile { mode, ..file.clone() });
    match is_transcript {
        true => transaction.set_turns(path, before, after),
        false => transaction.page(path)?.set(after),
    }
    Ok(())
}

/// Warns of what the merge decided and what it left out, and returns the clashes redacted.
fn report(snapshot: &Snapshot<'_>, theirs: &Side, merged: Merged) -> Vec<Clash> {
    let Merged { mut clashes, warnings, .. } = merged;
    warnings.into_iter().for_each(|warning| snapshot.warn(warning));
    for Clash { topic, key, kept } in &mut clashes {
        (*topic, *key) = (snapshot.screen.redact_path(topic), snapshot.memory.redact(key));
        let whose = if *kept == Origin::Local { "this machine's" } else { "the remote's" };
        let message = format!(
            "{topic}#{key} changed on both sides: {whose} is newer and is kept; the other is in the \
             archive: `mem recall --archived`"
        );
        snapshot.warn(Warning::new("conflict", message));
    }
    let refused = theirs.held.iter().map(|(path, fault)| {
        format!("{} ({fault})", excerpt(&snapshot.screen.redact_path(path), 120))
    });
    let refused: Vec<String> = refused.collect();
    if !refused.is_empty() {
        let message =
            format!("refused from the remote: {}; remove them there", some_of(&refused, 10));
        snapshot.warn(Warning::new("refused", message));
    }
    clashes
}
