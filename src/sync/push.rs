//! Making the commit that brings the remote up to date.

use super::expiry::{CLAIMS, RetentionClaims};
use super::fetched::Fetched;
use super::files::{self, Files, is_conversation};
use super::merge::{self, Sides};
use super::position::SyncPosition;
use super::side::Side;
use super::{Difference, removals};
use crate::commands::purge::purge_files;
use crate::config::FORMAT;
use crate::error::{Error, ErrorKind, Result, Warning, WarningKind};
use crate::snapshot::Snapshot;
use crate::snapshot::memo::{Coverage, DirectoryState};
use crate::snapshot::removals::{REMOVALS, Removals};
use crate::store::alias::{self, Keys};
use crate::store::{FORMAT_FILE, layout};
use crate::text::visible::some_of;

/// How the agent's files differ from the remote's, once they have taken those in.
pub struct Outgoing {
    /// The new content of each file that differs; `None` deletes it.
    pub changes: Vec<(String, Option<Vec<u8>>)>,
    pub sent: Difference,
    /// Holds for as long as the files stay as they were read.
    pub directory_state: Option<DirectoryState>,
}

impl Outgoing {
    pub fn read(
        snapshot: &Snapshot<'_>,
        fetched: &Fetched,
        mark: &SyncPosition,
        coverage: Coverage,
    ) -> Result<Self> {
        mark.confirm(&snapshot.view)?;
        let (directory_state, has_conversations) =
            (DirectoryState::take(&snapshot.view, coverage), coverage == Coverage::WithTurns);
        let Fetched { theirs, unchanged, .. } = fetched;
        let here = Side::here(snapshot, has_conversations, unchanged)?;
        for (path, fault) in &here.held {
            let path = snapshot.scanner.redact_path(path);
            snapshot
                .warn(Warning::new(WarningKind::NotSent, format!("{path} is not synced: {fault}")));
        }
        let (record, mut claims) = (unchanged.own_record(snapshot)?, theirs.claims.clone());
        unchanged.save_with(snapshot, here.equal_to(theirs, &record));
        let (own, mut ours): (Files, Files) = here
            .filled_from(&theirs.files)
            .into_iter()
            .partition(|(path, _)| is_conversation(path));
        let expiring = has_conversations.then_some((&mut claims, mark.machine.as_str()));
        ours.extend(conversations(snapshot, own, theirs, &record, expiring));
        let sent = Difference::between(&theirs.files, &ours);
        refuse_secrets(snapshot, &sent.files, &ours, &theirs.files)?;

        let content = |path: &String| (path.clone(), ours.get(path).map(|file| file.bytes()));
        let mut changes: Vec<_> = sent.files.iter().map(content).collect();
        // Deletions go first, since a folder may give its name to a file.
        changes.sort_by_key(|(_, content)| content.is_some());
        let mut own_files =
            Vec::from_iter((record != theirs.removals).then(|| (REMOVALS, record.render())));
        if has_conversations
            && ours.keys().chain(unchanged.paths()).any(|path| is_conversation(path))
        {
            claims.renew(&mark.machine, snapshot, !changes.is_empty());
            let keys = Keys::read(&snapshot.view)?;
            own_files.extend((keys != theirs.keys).then(|| (alias::KEY, keys.render())));
        }
        own_files.extend((claims != theirs.claims).then(|| (CLAIMS, claims.render())));
        let is_first = !theirs.has_format && changes.len() + own_files.len() > 0;
        own_files.extend(is_first.then(|| (FORMAT_FILE, format!("{FORMAT}\n"))));
        changes.extend(
            own_files.into_iter().map(|(path, text)| (path.to_owned(), Some(text.into_bytes()))),
        );

        Ok(Self { changes, sent, directory_state })
    }
}

/// Returns the conversations that the remote is to have: ours, and those of its own that are neither
/// removed nor, if they are `expiring`, past every machine's retention.
fn conversations(
    snapshot: &Snapshot<'_>,
    mut ours: Files,
    remote: &Side,
    record: &Removals,
    expiring: Option<(&mut RetentionClaims, &str)>,
) -> Files {
    let mut theirs = remote.files.clone();
    theirs.retain(|path, _| is_conversation(path));
    purge_files(record, &mut theirs, &remote.removals, snapshot.agent.clock().now());
    let differing: Vec<String> =
        files::changed(&ours, &theirs).into_iter().map(str::to_owned).collect();
    differing.iter().for_each(|path| removals::drop_turns(record, &mut theirs, path));
    if let Some((claims, machine)) = expiring {
        claims.expire(machine, snapshot, &mut ours, &mut theirs);
    }
    merge::conversations(&Sides { base: theirs.clone(), ours, theirs }, &mut Vec::new())
}

fn refuse_secrets(
    snapshot: &Snapshot<'_>,
    paths: &[String],
    ours: &Files,
    theirs: &Files,
) -> Result<()> {
    let suspects = paths.iter().filter_map(|path| {
        // In Markdown a new line can give away an old one, so there the whole file counts.
        let known = theirs.get(path).filter(|_| layout::stem(path).is_none());
        Some(files::suspects(snapshot, path, ours.get(path)?, known))
    });
    let suspects: Vec<String> = suspects.flatten().collect();
    if suspects.is_empty() {
        return Ok(());
    }
    Err(Error::new(
        ErrorKind::Secret,
        format!("nothing was pushed: there is a suspect value at {}", some_of(&suspects, 5)),
        "remove it, by hand or with `mem check --fix --yes`, or list it under guard.allow",
    ))
}
