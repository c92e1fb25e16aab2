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

/// Returns every turn, conversation by conversation and in the order of the files, and every state.
pub(crate) fn everything(snapshot: &Snapshot<'_>) -> Result<(Vec<Turn>, Vec<PortableState>)> {
    let (mut turns, mut ids) = (Vec::<Turn>::new(), HashMap::default());
    for file in place::transcripts(snapshot, None)? {
        let path = &file.path;
        let visit = |_, bytes: &[u8]| {
            match StoredTurn::parse(bytes) {
                Some(line) => turns.push(transcript::to_turn(line, snapshot, path)),
                None if bytes.trim_ascii().is_empty() => {}
                None => snapshot.warn_of_skipped(&Error::new(
                    ErrorKind::Damaged,
                    format!("{path}: a line is not a turn"),
                    "`mem check` locates it",
                )),
            }
            true
        };
        if let Err(error) =
            TranscriptReader::open(snapshot, path).and_then(|mut file| file.each_line(0, visit))
        {
            snapshot.warn_of_skipped(&error);
        }
        // Only the turns know the id of a conversation whose folder has an alias.
        ids.extend(
            turns.last().map(|turn| (place::name_in(path).to_owned(), turn.conversation.clone())),
        );
    }
    let mut states = Vec::new();
    for file in snapshot.view.list(CONVERSATIONS, STATE, &|_| true)?.files {
        let name = place::name_in(&file.path);
        match StoredState::read(snapshot, &file.path) {
            _ if file.path != format!("{CONVERSATIONS}/{name}/{STATE}") => {}
            Ok(stored) if stored.state.text.is_empty() => {}
            Ok(stored) => {
                let id = ids.get(name).cloned().unwrap_or_else(|| snapshot.agent.redact(name));
                states.push(PortableState::of(id, stored));
            }
            Err(error) => snapshot.warn_of_skipped(&error),
        }
    }
    Ok((turns, states))
}
