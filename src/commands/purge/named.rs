//! Finding, in the history, the lines of the facts that stood under a purged name.
//!
//! Such a line need not hold the name, and an entry has no headings. So the files are taken back through
//! the history, and each of those facts is followed to its earlier wordings and places.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};

use super::scrub;
use crate::commands::provenance::Wordings;
use crate::error::Result;
use crate::snapshot::{self, FileFacts, Snapshot};
use crate::store::INDEX;
use crate::store::history::Entry;
use crate::text::lines;
use crate::text::phrase::Phrase;
use crate::transaction::OperationKind;
use crate::transaction::past::{self, Past};

#[derive(Default)]
pub(super) struct NamedLines {
    /// By operation and path, the lines to drop; `None` for all.
    lines: HashMap<(String, String), Option<HashSet<String>>>,
    /// The topics that had the name once, and have another now.
    pub renamed_to: BTreeSet<String>,
}

impl NamedLines {
    /// `topics` are those that are named for the phrase now.
    pub fn find(
        snapshot: &Snapshot<'_>,
        phrase: &Phrase,
        topics: &BTreeSet<String>,
    ) -> Result<Self> {
        let (mut found, mut wordings, mut past) =
            (Self::default(), Wordings::default(), Past::of(snapshot));
        let mut named_topics = topics.clone();
        for entry in past::entries(snapshot)? {
            let entry = entry?;
            let versions = past.before(&entry);
            for (path, files) in &versions.files {
                let mentions = |text: &str| phrase.is_in(path) || phrase.is_in(text);
                for text in
                    files.iter().flatten().map(|file| &file.text).filter(|text| mentions(text))
                {
                    let document = snapshot::parse(path, text.clone());
                    let goes_whole = scrub::is_named(phrase, path, &document);
                    let parts = scrub::named_parts(phrase, &document);
                    if goes_whole || !parts.is_empty() {
                        let file = FileFacts::of_text(&snapshot.scanner, (path, 0), text.clone());
                        let facts = document.facts().zip(file.facts());
                        facts
                            .filter(|((at, _), _)| goes_whole || parts.contains(at))
                            .for_each(|(_, it)| wordings.add(&it));
                    }
                    named_topics.extend(goes_whole.then(|| scrub::given_name(path).to_owned()));
                }
            }
            if OperationKind::Rename.is_kind_of(&entry) {
                let only_on = |side: usize| {
                    let file = versions
                        .files
                        .iter()
                        .find(|(path, files)| path != INDEX && files[1 - side].is_none());
                    file.map(|(path, _)| scrub::given_name(path).to_owned())
                };
                match only_on(0).zip(only_on(1)) {
                    Some((old, new)) if named_topics.contains(&new) => _ = named_topics.insert(old),
                    Some((old, new)) if named_topics.contains(&old) => {
                        _ = found.renamed_to.insert(new)
                    }
                    _ => {}
                }
            }
            for (path, _) in versions
                .files
                .iter()
                .filter(|(path, _)| named_topics.contains(scrub::given_name(path)))
            {
                found.lines.insert((entry.id.clone(), path.clone()), None);
            }
            if !versions.files.iter().any(|(path, _)| wordings.are_in(path)) {
                continue;
            }
            for change in versions.changes() {
                let is_followed = change.after.iter().any(|fact| wordings.has(fact));
                change.before.iter().filter(|_| is_followed).for_each(|fact| wordings.add(fact));
                for (side, fact) in [&change.before, &change.after].into_iter().enumerate() {
                    let Some(fact) = fact.as_ref().filter(|fact| wordings.has(fact)) else {
                        continue;
                    };
                    let own = found
                        .lines
                        .entry((entry.id.clone(), fact.path.clone()))
                        .or_insert(Some(HashSet::default()));
                    own.iter_mut().for_each(|own| own.extend(versions.lines_of(fact, side)));
                }
            }
        }
        Ok(found)
    }

    pub fn drop_from(&self, entry: &mut Entry) {
        entry.patches.retain_mut(|patch| {
            match self.lines.get(&(entry.id.clone(), patch.path.clone())) {
                Some(Some(own)) => {
                    patch
                        .lines_mut()
                        .for_each(|run| run.retain(|line| !own.contains(lines::content(line))));
                    true
                }
                Some(None) => false,
                None => true,
            }
        });
    }
}
