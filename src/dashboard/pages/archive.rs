//! The facts that were put away, and why.

use askama::Template;
use foldhash::HashMap;

use super::facts;
use super::shell::rendered;
use crate::commands::{self, Query};
use crate::dashboard::data::{ArchiveFile, archive_files};
use crate::dashboard::link::Pager;
use crate::dashboard::render;
use crate::dashboard::request::AgentRequest;
use crate::dashboard::tab::Tab;
use crate::error::Result;
use crate::snapshot::{ArchiveReason, Fact};

const PAGE: usize = 100;

#[derive(Template)]
#[template(path = "archive.html")]
struct Archive<'a> {
    v: &'a AgentRequest<'a>,
    /// Runs of facts that went to the archive together.
    groups: Vec<(&'a ArchiveFile, Vec<&'a Fact>)>,
    pager: Pager,
}

pub fn show(request: &AgentRequest<'_>) -> Result<String> {
    let archive_info = request.take(archive_files::archive_files(&request.agent)?);
    let facts =
        archive_info.iter().flat_map(|file| file.facts.iter().map(move |fact| (file, fact)));
    let mut facts: Vec<(&ArchiveFile, &Fact)> = facts.collect();
    if request.seeks_secret() {
        facts.clear();
    } else if let Some(words) = request.query.given("q") {
        let mut query = Query::new(words);
        (query.archived, query.limit, query.budget) = (true, Some(usize::MAX), u32::MAX as usize);
        let hits = request.take(commands::recall(&request.agent, &query)?).hits;
        let ranks: HashMap<&str, usize> = hits.iter().map(|hit| &*hit.fact.id).zip(0..).collect();
        let (rank, letters) = (|fact: &Fact| ranks.get(&*fact.id), words.trim().to_lowercase());
        facts.retain(|(_, fact)| rank(fact).is_some() || facts::holds(fact, &letters));
        facts.sort_by_key(|(_, fact)| rank(fact).unwrap_or(&usize::MAX));
    }
    let pager = request.pager(PAGE, facts.len());
    let facts = pager.take(facts);
    let runs = facts.chunk_by(|a, b| a.1.path == b.1.path);
    let groups = runs.map(|run| (run[0].0, run.iter().map(|(_, fact)| *fact).collect())).collect();
    Ok(rendered(&Archive { v: request, groups, pager }))
}

impl ArchiveFile {
    fn why(&self) -> &'static str {
        match self.reason {
            ArchiveReason::Cap => "Moved to keep memory small",
            ArchiveReason::Manual => "Archived on request",
            ArchiveReason::Expired => "Expired",
            ArchiveReason::Superseded => "Replaced by a newer fact",
            ArchiveReason::Retired => "No longer needed",
        }
    }

    /// Tells whether restoring its topic brings it back.
    fn is_restorable(&self) -> bool {
        matches!(self.reason, ArchiveReason::Cap | ArchiveReason::Manual)
    }
}
