//! The facts that were put away, and why.

use askama::Template;
use foldhash::HashMap;

use super::shell::rendered;
use crate::dashboard::link::Pager;
use crate::dashboard::spell;
use crate::dashboard::visit::Visit;
use crate::error::Result;
use crate::memory::{ArchiveFile, Fact, Query, Reason};

const PAGE: usize = 100;

#[derive(Template)]
#[template(path = "archive.html")]
struct Archive<'a> {
    v: &'a Visit<'a>,
    /// Runs of facts that went to the archive together.
    groups: Vec<(&'a ArchiveFile, Vec<&'a Fact>)>,
    pager: Pager,
}

pub fn show(visit: &Visit<'_>) -> Result<String> {
    let shelved = visit.take(visit.memory.archive_files()?);
    let facts = shelved.iter().flat_map(|file| file.facts.iter().map(move |fact| (file, fact)));
    let mut facts: Vec<(&ArchiveFile, &Fact)> = facts.collect();
    if visit.seeks_secret() {
        facts.clear();
    } else if let Some(words) = visit.query.given("q") {
        let mut query = Query::new(words);
        (query.archived, query.limit, query.budget) = (true, Some(usize::MAX), u32::MAX as usize);
        let hits = visit.take(visit.memory.recall(&query)?).hits;
        let ranks: HashMap<&str, usize> = hits.iter().map(|hit| &*hit.fact.id).zip(0..).collect();
        let (rank, letters) = (|fact: &Fact| ranks.get(&*fact.id), words.trim().to_lowercase());
        facts.retain(|(_, fact)| rank(fact).is_some() || super::facts::holds(fact, &letters));
        facts.sort_by_key(|(_, fact)| rank(fact).unwrap_or(&usize::MAX));
    }
    let pager = visit.pager(PAGE, facts.len());
    let facts = pager.take(facts);
    let runs = facts.chunk_by(|a, b| a.1.path == b.1.path);
    let groups = runs.map(|run| (run[0].0, run.iter().map(|(_, fact)| *fact).collect())).collect();
    Ok(rendered(&Archive { v: visit, groups, pager }))
}

impl ArchiveFile {
    fn why(&self) -> &'static str {
        match self.reason {
            Reason::Cap => "Moved to keep memory small",
            Reason::Manual => "Archived on request",
            Reason::Expired => "Expired",
            Reason::Superseded => "Replaced by a newer fact",
            Reason::Retired => "No longer needed",
        }
    }

    /// Tells whether restoring its topic brings it back.
    fn is_restorable(&self) -> bool {
        matches!(self.reason, Reason::Cap | Reason::Manual)
    }
}
