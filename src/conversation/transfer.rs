//! An agent's turns and states in bulk, for an export.

use chrono::{DateTime, Utc};
use foldhash::HashMap;

use super::place;
use super::state::StoredState;
use super::transcript::{self, TranscriptReader, Turn};
use crate::agent::Agent;
use crate::document::Document;
use crate::error::{Error, ErrorKind, Result};
use crate::guard::{self, Kind};
use crate::snapshot::{Scanner, Snapshot, StoredTurn};
use crate::store::layout::{CONVERSATIONS, STATE};
use crate::text::lines;

/// A conversation's state, from elsewhere or for it.
pub(crate) struct PortableState {
    pub conversation: String,
    pub text: String,
    pub updated: Option<DateTime<Utc>>,
    /// The id of the last turn that it takes in.
    pub after: Option<String>,
}

impl PortableState {
    /// Reads the text of a state's file.
    pub fn of_file(conversation: &str, file: &str) -> Self {
        Self::of(conversation.to_owned(), StoredState::parse(file))
    }

    fn of(conversation: String, stored: StoredState) -> Self {
        let after = stored.last_turn().map(str::to_owned);
        Self { conversation, text: stored.state.text, updated: stored.state.updated, after }
    }

    /// Redacts the state, and returns the kind of what it held. Fails if it cannot be stored.
    pub fn fit(&mut self, agent: &Agent) -> Result<Option<Kind>> {
        place::check_id(&self.conversation)?;
        let text = lines::with_ending(&self.text, "\n");
        if text.trim().is_empty() || text.contains('\0') {
            return Err(Error::usage("the state is empty or holds a zero byte", "give it as text"));
        }
        self.after.take_if(|id| !is_id(agent, id));
        let findings = agent.guard.scan(text.trim());
        // The transaction reads it as Markdown, in which a heading can give a value away.
        let document = Document::parse(guard::redact(text.trim(), &findings));
        let under_headings = Scanner::new(agent).findings("", &document);
        self.text = guard::redact(document.source(), &under_headings);
        Ok(findings.iter().chain(&under_headings).map(|finding| finding.kind).next())
    }
}

pub(crate) fn is_id(agent: &Agent, id: &str) -> bool {
    (1..=64).contains(&id.len())
        && id.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_'))
        && !id.contains("--")
        && agent.guard.scan(id).is_empty()
}

/// The id of each conversation, by the name of its folder.
type Ids = HashMap<String, String>;

/// Visits every turn, conversation by conversation and in the order of the files. It returns the
/// conversations' ids, since only the turns know that of one whose folder has an alias.
pub(crate) fn each_turn(
    snapshot: &Snapshot<'_>,
    mut visit: impl FnMut(Turn) -> Result<()>,
) -> Result<Ids> {
    let mut ids = Ids::default();
    for file in place::transcripts(snapshot, None)? {
        let (path, mut id, mut visited) = (&file.path, None, Ok(()));
        let take = |_, bytes: &[u8]| {
            match StoredTurn::parse(bytes) {
                Some(line) => {
                    let turn = transcript::to_turn(line, snapshot, path);
                    id = Some(turn.conversation.clone());
                    visited = visit(turn);
                }
                None if bytes.trim_ascii().is_empty() => {}
                None => snapshot.warn_of_skipped(&Error::new(
                    ErrorKind::Damaged,
                    format!("{path}: a line is not a turn"),
                    "`mem check` locates it",
                )),
            }
            visited.is_ok()
        };
        if let Err(error) =
            TranscriptReader::open(snapshot, path).and_then(|mut file| file.each_line(0, take))
        {
            snapshot.warn_of_skipped(&error);
        }
        visited?;
        ids.extend(id.map(|id| (place::name_in(path).to_owned(), id)));
    }
    Ok(ids)
}

/// Visits every state.
pub(crate) fn each_state(
    snapshot: &Snapshot<'_>,
    ids: &Ids,
    mut visit: impl FnMut(PortableState) -> Result<()>,
) -> Result<()> {
    for file in snapshot.view.list(CONVERSATIONS, STATE, &|_| true)?.files {
        let name = place::name_in(&file.path);
        match StoredState::read(snapshot, &file.path) {
            _ if file.path != format!("{CONVERSATIONS}/{name}/{STATE}") => {}
            Ok(stored) if stored.state.text.is_empty() => {}
            Ok(stored) => {
                let id = ids.get(name).cloned().unwrap_or_else(|| snapshot.agent.redact(name));
                visit(PortableState::of(id, stored))?;
            }
            Err(error) => snapshot.warn_of_skipped(&error),
        }
    }
    Ok(())
}
