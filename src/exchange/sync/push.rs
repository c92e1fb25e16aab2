//! Making the commit that brings the remote up to date.

use super::Difference;
use super::arrival::Arrival;
use super::bookmark::Bookmark;
use super::expiry;
use super::files::{self, Side};
use super::message::{self, Clocks};
use crate::config::FORMAT;
use crate::error::{Error, ErrorKind, Result, Warning};
use crate::memory::{Scope, Seal, Snapshot, layout};
use crate::store::FORMAT_FILE;
use crate::text::visible::some_of;

/// How the agent's files differ from the remote's, once they have taken those in.
pub struct Outgoing {
    /// The new content of each file that differs; `None` deletes it.
    pub changes: Vec<(String, Option<Vec<u8>>)>,
    pub message: String,
    pub sent: Difference,
    /// Holds for as long as the files stay as they were read.
    pub seal: Option<Seal>,
}

impl Outgoing {
    /// `follows` is a commit of the remote's former history that the files have taken in.
    pub fn read(
        snapshot: &Snapshot<'_>,
        arrival: &Arrival,
        mark: &Bookmark,
        follows: Option<&str>,
        scope: Scope,
    ) -> Result<Self> {
        mark.confirm(&snapshot.view)?;
        let seal = Seal::take(&snapshot.view, scope);
        let (here, theirs) =
            (Side::here(snapshot, scope == Scope::WithTurns)?, &arrival.theirs.files);
        for (path, fault) in &here.held {
            let path = snapshot.screen.redact_path(path);
            snapshot.warn(Warning::new("not-sent", format!("{path} is not synced: {fault}")));
        }
        let mut ours = here.filled_from(theirs);
        ours.extend(expiry::dropped(&ours, theirs, mark.expired_before));
        let sent = Difference::between(theirs, &ours);
        let suspects = sent.files.iter().filter_map(|path| {
            // In Markdown a new line can give away an old one, so there the whole file counts.
            let known = theirs.get(path).filter(|_| layout::stem(path).is_none());
            Some(files::suspects(snapshot, path, ours.get(path)?, known))
        });
        let suspects: Vec<String> = suspects.flatten().collect();
        if !suspects.is_empty() {
            return Err(Error::new(
                ErrorKind::Secret,
                format!(
                    "nothing was pushed: there is a suspect value at {}",
                    some_of(&suspects, 5)
                ),
                "remove it, by hand or with `mem check --fix --yes`, or list it under guard.allow",
            ));
        }
        let content = |path: &String| (path.clone(), ours.get(path).map(|file| file.bytes()));
        let mut changes: Vec<_> = sent.files.iter().map(content).collect();
        // Deletions go first, since a folder may give its name to a file.
        changes.sort_by_key(|(_, content)| content.is_some());
        if !changes.is_empty() && !arrival.theirs.has_format {
            changes.push((FORMAT_FILE.to_owned(), Some(format!("{FORMAT}\n").into_bytes())));
        }
        let (agent, clocks) =
            (snapshot.memory.writable_agent()?, Clocks::new(snapshot, &arrival.notes));
        let message = message::compose(agent, follows, [&ours, theirs], &clocks);
        Ok(Self { changes, message, sent, seal })
    }
}
