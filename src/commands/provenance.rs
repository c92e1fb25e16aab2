//! Where one fact came from: the operations that touched it, across its rewordings and moves.

use std::rc::Rc;

use foldhash::HashSet;

use super::history::{Operation, Operations};
use crate::agent::Agent;
use crate::error::{Error, ErrorKind, Outcome, Result, Warning, WarningKind};
use crate::snapshot::changes::FactChange;
use crate::snapshot::fact::identity_of;
use crate::snapshot::{self, Fact};
use crate::store::layout;
use crate::text::names;
use crate::text::visible::excerpt;
use crate::transaction::past::{self, Past, Versions};

/// The wordings that one fact is known to have had.
#[derive(Default)]
pub(super) struct Wordings {
    identities: HashSet<u64>,
    topics: HashSet<String>,
}

impl Wordings {
    pub fn add(&mut self, fact: &Fact) {
        self.identities.insert(identity_of(fact));
        self.topics.insert(fact.topic.clone());
    }

    pub fn has(&self, fact: &Fact) -> bool {
        self.identities.contains(&identity_of(fact))
    }

    pub fn are_in(&self, path: &str) -> bool {
        layout::topic_of(path).is_some_and(|topic| self.topics.contains(topic))
    }
}

/// `reference` is `topic#key`, or an id that the fact has or once had.
pub(crate) fn history_of(
    agent: &Agent,
    reference: &str,
    limit: usize,
) -> Result<Outcome<Operations>> {
    let reference = reference.trim();
    let identity =
        names::hash_in(reference.to_ascii_lowercase().split('-').next().unwrap_or_default());
    let is_named = |fact: &Fact| match (reference.contains('#'), &fact.key) {
        (true, Some(key)) => names::same(reference, &format!("{}#{key}", fact.topic)),
        (true, None) => false,
        (false, _) => identity == Some(identity_of(fact)),
    };
    snapshot::read(agent, |snapshot| {
        let mut wordings = Wordings::default();
        snapshot
            .live()?
            .files
            .iter()
            .flat_map(|file| file.facts())
            .filter(is_named)
            .for_each(|it| wordings.add(&it));
        let (is_live, mut is_cut_short) = (!wordings.topics.is_empty(), false);
        let (mut past, mut steps) = (Past::of(snapshot), Vec::new());
        // Backwards, to its earlier wordings. Until it is found, any change may be to a later one.
        for entry in
            past::entries(snapshot)?.take_while(|_| identity.is_some() || reference.contains('#'))
        {
            // Every step of a live fact is its own, so older ones cannot change what is listed.
            if is_live && steps.len() > limit {
                is_cut_short = true;
                break;
            }
            let entry = Rc::new(entry?);
            let versions = Rc::new(past.before(&entry));
            let is_sought = wordings.topics.is_empty();
            if !is_sought && !versions.files.iter().any(|(path, _)| wordings.are_in(path)) {
                continue;
            }
            for change in versions.changes() {
                let is_own =
                    change.sides().any(is_named) || change.after.iter().any(|it| wordings.has(it));
                let is_own =
                    is_own || (change.after.is_none() && change.sides().any(|it| wordings.has(it)));
                change.sides().filter(|_| is_own).for_each(|fact| wordings.add(fact));
                if is_own || is_sought {
                    steps.push((entry.clone(), change, is_own, versions.clone()));
                }
            }
        }
        if wordings.topics.is_empty() {
            let mut archived = snapshot.archive().files.iter().flat_map(|file| file.facts());
            archived.find(is_named).ok_or_else(|| unknown(&agent.redact(reference)))?;
        }
        // Forwards, from an old id to the wordings that came after it.
        let mut operations = Vec::new();
        for (entry, change, is_own, versions) in steps.into_iter().rev() {
            let goes_on = change
                .before
                .iter()
                .chain(change.after.iter().filter(|_| change.before.is_none()))
                .any(|it| wordings.has(it));
            if is_own || goes_on {
                change.sides().for_each(|fact| wordings.add(fact));
                operations.push(narrowed(
                    Operation::of(&snapshot.scanner, agent, Rc::unwrap_or_clone(entry)),
                    change,
                    &versions,
                ));
            }
        }
        operations.reverse();
        if !is_cut_short && operations.last().is_none_or(|first| first.before.is_some()) {
            let message = "this fact is older than the history, so its beginning is not known";
            snapshot.warn(Warning::new(WarningKind::History, message));
        }
        Ok(Operations::first(limit, operations))
    })
}

/// Returns an operation with only its change to one fact.
fn narrowed(mut operation: Operation, change: FactChange, versions: &Versions<'_>) -> Operation {
    let lines = |fact: &Option<Fact>, side| fact.as_ref().map(|it| versions.lines_of(it, side));
    let [old, new] =
        [lines(&change.before, 0), lines(&change.after, 1)].map(Option::unwrap_or_default);
    for own in &mut operation.changes {
        own.removed.retain(|line| old.contains(line));
        own.added.retain(|line| new.contains(line));
    }
    operation.changes.retain(|own| own.removed.len() + own.added.len() > 0);
    Operation { before: change.before, after: change.after, ..operation }
}

fn unknown(reference: &str) -> Error {
    Error::new(
        ErrorKind::NotFound,
        format!("no fact `{}` is in memory or in its history", excerpt(reference, 60)),
        "give an id or TOPIC#KEY; `mem history --search WORDS` looks for words",
    )
}
