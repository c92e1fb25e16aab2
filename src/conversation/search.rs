//! Searching the transcripts.

use std::cmp::Reverse;

use chrono::{DateTime, Local, Utc};
use schemars::JsonSchema;
use serde::Serialize;

use super::index::{FoundTurn, Index};
use super::place::{self, Conversation};
use super::transcript::{END, TranscriptReader, Turn, day_of};
use crate::agent::Agent;
use crate::error::{Outcome, Result};
use crate::search::score::{self, explanation};
use crate::search::{Signal, TurnRequest};
use crate::snapshot::{self, Snapshot};
use crate::store::Listed;
use crate::text::visible::{hit_list, passage};

/// How many characters of a turn the text of an answer shows.
const SHOWN: usize = 600;

/// What to search the transcripts for.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Search {
    /// Any text. With none, the hits are the latest turns.
    pub query: String,
    /// The one conversation to look in.
    pub conversation: Option<String>,
    /// The most hits to return.
    pub limit: usize,
    /// Leaves out the turns before this time.
    pub since: Option<DateTime<Utc>>,
    /// Leaves out the turns at and after this time.
    pub before: Option<DateTime<Utc>>,
    /// How many turns to return on each side of a hit.
    pub around: usize,
    /// Whether to say why each hit ranks where it does.
    pub explain: bool,
}

/// The answer to a [`Search`].
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Searched {
    /// The best turns, best first.
    pub hits: Vec<TurnHit>,
    /// Whether more turns match than the limit let through.
    pub more: bool,
}

/// A turn that a search found.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct TurnHit {
    /// The turn.
    #[serde(flatten)]
    pub turn: Turn,
    /// With [`Search::around`], the turns before it, oldest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub before: Vec<Turn>,
    /// With [`Search::around`], the turns after it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub after: Vec<Turn>,
    /// Whether the turn itself is about the query, and not only the turns beside it, its speaker or
    /// its date.
    pub direct: bool,
    /// Its score. Higher is better.
    #[serde(skip_serializing_if = "Option::is_none", serialize_with = "score::rounded")]
    pub score: Option<f32>,
    /// With [`Search::explain`], the parts of that score.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub signals: Vec<Signal>,
}

impl Search {
    /// Returns a search for the ten best turns of all conversations.
    pub fn new(query: impl Into<String>) -> Self {
        Self {
            query: query.into(),
            conversation: None,
            limit: 10,
            since: None,
            before: None,
            around: 0,
            explain: false,
        }
    }
}

impl Searched {
    /// Renders the hits for a query, safe to print.
    pub fn text(&self, query: &str) -> String {
        hit_list(self.hits.iter().map(|hit| hit.text(query)), self.more)
    }
}

impl TurnHit {
    /// Renders the hit, with the turns around it indented, safe to print. Of a long turn it shows
    /// the passage that has most to do with `query`.
    pub fn text(&self, query: &str) -> String {
        let beside =
            |turn: &Turn| format!("  {}", turn.item("", &passage(&turn.text, query, SHOWN)));
        let own = self.turn.item(
            &format!("[{}] ", self.turn.conversation),
            &passage(&self.turn.text, query, SHOWN),
        );
        let own = [own, explanation(&self.signals)];
        self.before.iter().map(beside).chain(own).chain(self.after.iter().map(beside)).collect()
    }
}

pub(crate) fn search(agent: &Agent, search: &Search) -> Result<Outcome<Searched>> {
    snapshot::read(agent, |snapshot| {
        let conversation = search
            .conversation
            .as_deref()
            .map(|id| Conversation::find(snapshot, id))
            .transpose()?;
        if search.query.trim().is_empty() {
            return latest_turns(snapshot, conversation.as_ref(), search);
        }
        let mut index = Index::open(snapshot, conversation.as_ref())?;
        let Search { since, before, explain, .. } = *search;
        let request = TurnRequest {
            since,
            before,
            explain,
            limit: search.limit.saturating_add(1),
            ..request(snapshot, &search.query)
        };
        let found = index.rank(&request)?;
        let more = found.len() > search.limit;
        let hits = found
            .into_iter()
            .take(search.limit)
            .filter_map(|found| index.hit(snapshot, found, search.around).transpose());
        Ok(Searched { hits: hits.collect::<Result<_>>()?, more })
    })
}

/// Returns the latest turns in the search's time, newest first, without reading older days.
fn latest_turns(
    snapshot: &Snapshot<'_>,
    conversation: Option<&Conversation>,
    &Search { since, before, limit, .. }: &Search,
) -> Result<Searched> {
    let mut files = place::transcripts(snapshot, conversation)?;
    files.retain(|file| {
        day_of(&file.path).is_none_or(|day| {
            since.is_none_or(|at| at.date_naive() <= day)
                && before.is_none_or(|at| day <= at.date_naive())
        })
    });
    // A file that is named for no day may hold turns of any, so it is read first.
    files.sort_by_key(|file| day_of(&file.path).map(Reverse));
    let is_in_time =
        |turn: &Turn| since.is_none_or(|at| at <= turn.at) && before.is_none_or(|at| turn.at < at);
    let (mut turns, mut dated) = (Vec::new(), 0);
    for day in files.chunk_by(|a, b| day_of(&a.path) == day_of(&b.path)) {
        for file in day {
            let read = TranscriptReader::open(snapshot, &file.path)
                .and_then(|mut it| it.after(0, usize::MAX));
            let read =
                read.inspect_err(|error| snapshot.warn_of_skipped(error)).unwrap_or_default();
            let count = turns.len();
            turns.extend(read.into_iter().rev().filter(is_in_time));
            dated += day_of(&file.path).map_or(0, |_| turns.len() - count);
        }
        if dated > limit {
            break;
        }
    }
    turns.sort_by_key(|turn| Reverse(turn.at));
    let (more, none) = (turns.len() > limit, Vec::new);
    let hit = |turn| TurnHit {
        turn,
        before: none(),
        after: none(),
        direct: false,
        score: None,
        signals: Vec::new(),
    };
    Ok(Searched { hits: turns.into_iter().take(limit).map(hit).collect(), more })
}

fn request<'q>(snapshot: &Snapshot<'_>, query: &'q str) -> TurnRequest<'q> {
    TurnRequest::new(query, snapshot.agent.clock().now().with_timezone(&Local).fixed_offset())
}

impl Index<'_> {
    /// Returns up to `limit` turns that are themselves about `message`, best first.
    pub fn bearing_on(
        &mut self,
        snapshot: &Snapshot<'_>,
        message: &str,
        limit: usize,
    ) -> Result<Vec<Turn>> {
        let found =
            self.rank(&TurnRequest { direct_only: true, limit, ..request(snapshot, message) })?;
        let hits = found.into_iter().filter_map(|found| self.hit(snapshot, found, 0).transpose());
        hits.map(|hit| Ok(hit?.turn)).collect()
    }

    fn hit(
        &self,
        snapshot: &Snapshot<'_>,
        (file, hit): FoundTurn,
        around: usize,
    ) -> Result<Option<TurnHit>> {
        let path = &self.files[file].path;
        let mut reader = TranscriptReader::open(snapshot, path)?;
        let mut after = reader.after(hit.locator, around.saturating_add(1))?;
        if after.is_empty() {
            return Ok(None);
        }
        let turn = after.remove(0);
        let mut before = if around > 0 { reader.before(hit.locator, around)? } else { Vec::new() };
        // A conversation goes on across midnight.
        let is_same =
            |other: &&Listed| around > 0 && place::name_in(&other.path) == place::name_in(path);
        for earlier in self.files[..file].iter().rev().take_while(is_same) {
            before.extend(
                TranscriptReader::open(snapshot, &earlier.path)?
                    .before(END, around - before.len())?,
            );
        }
        for later in self.files[file + 1..].iter().take_while(is_same) {
            after.extend(
                TranscriptReader::open(snapshot, &later.path)?.after(0, around - after.len())?,
            );
        }
        before.reverse();
        Ok(Some(TurnHit {
            turn,
            before,
            after,
            direct: hit.is_direct,
            score: Some(hit.score),
            signals: hit.signals,
        }))
    }
}
