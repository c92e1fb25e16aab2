//! Taking in what was fetched, as one transaction.

use chrono::DateTime;
use foldhash::HashMap;

use super::fetched::Fetched;
use super::files::{self, Files};
use super::merge::{self, ChangeTimes, Merged, Sides};
use super::position::SyncPosition;
use super::side::Side;
use super::unchanged::Unchanged;
use super::{Clash, Difference, OnLoss, Origin, expiry, removals};
use crate::document::Wording;
use crate::error::{Error, ErrorKind, Result, Warning, WarningKind};
use crate::snapshot::Snapshot;
use crate::snapshot::removals::{REMOVALS, Removals};
use crate::store::alias::{self, Keys};
use crate::store::{TextFile, layout, platform};
use crate::text::names;
use crate::text::visible::{counted, excerpt, some_of};
use crate::transaction::Transaction;

/// Fewer facts than this are as likely forgotten one by one as lost.
const FEWEST_LOST: usize = 5;

/// A merge to be made.
pub struct Pull<'a> {
    pub fetched: &'a Fetched,
    /// The position before and afterwards.
    pub marks: [&'a SyncPosition; 2],
    pub has_conversations: bool,
    pub on_loss: OnLoss,
}

impl Pull<'_> {
    /// Returns this machine's record of removals, with what it can still find out if that is lost.
    fn own_record(
        &self,
        transaction: &Transaction<'_>,
        files: impl Fn() -> Result<Files>,
    ) -> Result<Removals> {
        if let Some(record) = &self.fetched.unchanged.record {
            return Ok(record.clone());
        }
        let (snapshot, mut record) =
            (transaction.snapshot, Removals::clone(&*transaction.removals()?));
        if self.marks[0].facts.is_none() || !snapshot.view.exists(REMOVALS) {
            removals::recall_statements(&mut record, snapshot, &files()?);
        }
        record.join(&self.fetched.base_removals);
        Ok(record)
    }

    /// Returns the remote's purges that are new here, and both sides' records.
    pub fn purges(&self, transaction: &Transaction<'_>) -> Result<(Removals, Removals)> {
        let theirs = &self.fetched.theirs.removals;
        let files = || Ok(Side::here(transaction.snapshot, false, &Unchanged::default())?.files);
        let mut record = self.own_record(transaction, files)?;
        let purges = theirs.purges_new_to(&record);
        record.join(theirs);
        Ok((purges, record))
    }

    /// Merges with the files as they are now, so that what was written during the fetch counts.
    pub fn carry_out(&self, transaction: &mut Transaction<'_>) -> Result<(Difference, Vec<Clash>)> {
        let (snapshot, Fetched { base, theirs, notes, unchanged, .. }) =
            (transaction.snapshot, self.fetched);
        let ([old_mark, new_mark], now) = (self.marks, snapshot.agent.clock().now());
        old_mark.confirm(&snapshot.view)?;
        let here = Side::here(snapshot, self.has_conversations, unchanged)?;
        let (ours, mut their_files) = (here.filled_from(base), theirs.filled_from(base));
        their_files.retain(|path, _| self.has_conversations || !files::is_conversation(path));
        let their_files = expiry::without_expired(their_files, expiry::applied(snapshot));
        let own_record = self.own_record(transaction, || Ok(ours.clone()))?;
        let sides = Sides { base, ours: &ours, theirs: &their_files };
        let missing = removals::missing_files(&sides, &own_record);
        let mut base = base.clone();
        base.retain(|path, _| !missing.contains(path));
        let merge_from = |base: Files, keeps_ours: bool| {
            let mut sides = Sides { base, ours: ours.clone(), theirs: their_files.clone() };
            let (base, ours_known) = (self.fetched.base_removals.clone(), own_record.clone());
            let records = Sides { base, ours: ours_known, theirs: theirs.removals.clone() };
            let record = removals::apply(&mut sides, records, keeps_ours, now);
            let is_lost = self.fetched.is_rewritten && removals::is_any_lost(&sides, &record);
            if self.fetched.is_rewritten && !is_lost {
                sides.base.clear();
            }
            // What was imported here, or pushed by other means, has no statement.
            let stated = |wording: &Wording, is_ours: bool| {
                let time = record.last_stated(wording.gist()).filter(|time| *time > 0);
                time.and_then(DateTime::from_timestamp_millis).unwrap_or(if is_ours {
                    now
                } else {
                    notes.last
                })
            };
            let was_removed_last = |gist| record.was_removed_last(gist);
            let times = ChangeTimes { stated: &stated, was_removed_last: &was_removed_last };
            let merged = merge::merge(sides, &times, now);
            (Difference::between(&ours, &merged.files), merged, record, is_lost)
        };
        let (mut received, mut merged, mut record, is_lost) = merge_from(base, false);
        match (self.loss(&their_files, &received, is_lost), self.on_loss) {
            (Some(loss), OnLoss::Stop) => return Err(loss),
            (Some(_), OnLoss::Keep) => {
                (received, merged, record, _) = merge_from(Files::new(), true)
            }
            _ => {}
        }
        refuse_unfit(snapshot, &here, self.fetched, &merged, &received)?;
        for path in &received.files {
            set(transaction, path, &here, merged.files.get(path))?;
        }
        let back = Vec::from_iter(missing.iter().filter(|path| merged.files.contains_key(*path)));
        if !back.is_empty() {
            let message = format!(
                "missing here, and so taken from the remote again: {}; `mem forget --topic` removes a topic on all machines",
                some_of(&back, 5)
            );
            snapshot.warn(Warning::new(WarningKind::Missing, message));
        }
        if received.turns_removed > 0 {
            let turns = counted(received.turns_removed, "turn");
            let message = format!(
                "{turns} went, whose import was undone on another machine; only an undo there brings them back"
            );
            snapshot.warn(Warning::new(WarningKind::Destroyed, message));
        }
        let time = notes.last.min(now).timestamp_millis();
        removals::note_merge(&mut record, [&ours, &their_files, &merged.files], time);
        if !record.is_empty() && unchanged.record.is_none() {
            transaction.set_removals(&record);
        }
        if self.has_conversations && !theirs.keys.is_empty() {
            transaction
                .own_files
                .insert(alias::KEY, Keys::read(&snapshot.view)?.joined(&theirs.keys).render());
        }
        if old_mark != new_mark {
            new_mark.save_with(transaction);
        }
        if !received.files.is_empty() {
            let added = counted(received.added, "fact");
            transaction.reason = format!("received {added}, and removed {}", received.removed);
        }
        Ok((received, report(snapshot, theirs, merged)))
    }

    /// Returns the error for a loss that looks like an accident, if this is one.
    fn loss(&self, theirs: &Files, received: &Difference, is_lost: bool) -> Option<Error> {
        let removed = counted(received.removed, "fact");
        let message = if is_lost && received.removed > 0 {
            format!("the remote's history was rewritten, and it lacks {removed} that it had")
        } else {
            let sides = (received.removed >= FEWEST_LOST).then_some([&self.fetched.base, theirs]);
            let [had, has] = sides?.map(|files| files::contents(files).len());
            (2 * has < had).then(|| {
                format!("the remote has lost most of its facts: it had {had} and has {has}")
            })?
        };
        let hint = format!(
            "nothing was changed; `mem sync --yes` removes {removed} here too, and `mem sync --keep` \
             keeps them and sends them again"
        );
        Some(Error::new(ErrorKind::Unconfirmed, message, hint))
    }
}

/// Refuses a merge that cannot be written as it is. To leave a file out and move the position on
/// would make the next sync take the old file for a change.
fn refuse_unfit(
    snapshot: &Snapshot<'_>,
    here: &Side,
    Fetched { theirs, unchanged, .. }: &Fetched,
    merged: &Merged,
    received: &Difference,
) -> Result<()> {
    if received.files.is_empty() {
        return Ok(());
    }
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
            "fix it or move it away, then sync again",
        ));
    }
    let mut spellings: HashMap<String, &String> = HashMap::default();
    for path in unchanged.paths().chain(here.files.keys()).chain(merged.files.keys()) {
        let first = *spellings.entry(names::fold(path)).or_insert(path);
        if first == path || received.files.binary_search(path).is_err() {
            continue;
        }
        let message = format!("{path} and {first} differ only in spelling");
        if platform::MAY_IGNORE_CASE {
            let hint = "this disk may take them for one file; give both sides one name for it";
            return Err(Error::new(ErrorKind::Conflict, message, hint));
        } else if merged.files.contains_key(first) || unchanged.contains(first) {
            let advice = "join them in one file, since other disks cannot hold both";
            snapshot.warn(Warning::new(WarningKind::Twins, format!("{message}; {advice}")));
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
        false => transaction.open(path)?.before.clone(),
    };
    // Editors take no lock, and the transaction guards only what it has read itself.
    if before.as_ref().map(|file| &file.text) != here.files.get(path).map(|file| &file.text) {
        return Err(transaction.overtaken(path));
    }
    let mode = before.as_ref().map_or(platform::FILE_MODE, |file| file.mode);
    let after = file.map(|file| TextFile { mode, ..file.clone() });
    match is_transcript {
        true => transaction.set_turns(path, before, after),
        false => transaction.open(path)?.set(after),
    }
    Ok(())
}

/// Warns of what the merge decided and what it left out, and returns the clashes redacted.
fn report(snapshot: &Snapshot<'_>, theirs: &Side, merged: Merged) -> Vec<Clash> {
    let Merged { mut clashes, warnings, .. } = merged;
    warnings.into_iter().for_each(|warning| snapshot.warn(warning));
    for Clash { topic, key, kept } in &mut clashes {
        (*topic, *key) = (snapshot.scanner.redact_path(topic), snapshot.agent.redact(key));
        let whose = if *kept == Origin::Local { "this machine's" } else { "the remote's" };
        let message = format!(
            "{topic}#{key} changed on both sides: {whose} is newer and is kept; the other is in the \
             archive: `mem recall --archived`"
        );
        snapshot.warn(Warning::new(WarningKind::Conflict, message));
    }
    let refused = theirs.held.iter().map(|(path, fault)| {
        format!("{} ({fault})", excerpt(&snapshot.scanner.redact_path(path), 120))
    });
    let refused: Vec<String> = refused.collect();
    if !refused.is_empty() {
        let message =
            format!("refused from the remote: {}; remove them there", some_of(&refused, 10));
        snapshot.warn(Warning::new(WarningKind::Refused, message));
    }
    clashes
}
