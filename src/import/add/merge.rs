//! Merging bundles with what an agent has: nothing twice, and nothing over a newer fact.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use foldhash::HashMap;

use super::existing::{Effect, ExistingFacts};
use super::fit::{Redactions, description_of};
use super::removed::{count_removed_elsewhere, without_removed};
use super::{ArchiveInfo, Bundle, RecordOutcome};
use crate::agent::topic_name::Spellings;
use crate::document::{Addition, Body, Document};
use crate::error::{Result, Warning, WarningKind};
use crate::guard::Kind;
use crate::snapshot::removals::{RemovalKey, Removals};
use crate::snapshot::{ArchiveReason, FileFacts, stub};
use crate::store::layout::{self, ARCHIVE, SUFFIX};
use crate::text::dates::rfc3339;
use crate::text::names;
use crate::text::visible::{counted, some_of};
use crate::transaction::{Transaction, archive};

/// What taking bundles in did with their records.
#[derive(Default)]
pub(crate) struct AddedBundles {
    pub outcomes: Vec<(usize, RecordOutcome)>,
    /// The records with a value that only the title of an existing topic gave away.
    pub redacted: Vec<(usize, Kind)>,
    /// The facts that were added.
    pub keys: Vec<RemovalKey>,
    /// The topics that gained facts.
    pub topics: BTreeSet<String>,
}

/// Adds what the agent lacks of some bundles that [`Bundle::fit`] has passed, but for what
/// `removals` rules out.
pub(crate) fn take_bundles(
    transaction: &mut Transaction<'_>,
    bundles: &[Bundle],
    removals: &Removals,
) -> Result<AddedBundles> {
    let snapshot = transaction.snapshot;
    let mut files: HashMap<&str, Vec<&Rc<FileFacts>>> = HashMap::default();
    for file in snapshot.live()?.files.iter().chain(&snapshot.archive().files) {
        files.entry(file.topic()).or_default().push(file);
    }
    let mut spellings = Spellings::of(&snapshot.topic_names()?);
    let mut by_topic: BTreeMap<String, Vec<&Bundle>> = BTreeMap::new();
    for bundle in bundles {
        by_topic.entry(spellings.settle(&bundle.topic)).or_default().push(bundle);
    }
    let mut added = AddedBundles::default();
    for (topic, bundles) in &by_topic {
        let names: BTreeSet<&String> = bundles.iter().map(|bundle| &bundle.topic).collect();
        if names.len() > 1 {
            let names = some_of(&Vec::from_iter(names), 3);
            let message =
                format!("the topics {names} are spelled alike, and become one: `{topic}`");
            snapshot.warn(Warning::new(WarningKind::Merged, message));
        }
        let files = files.get(topic.as_str()).map_or(&[][..], Vec::as_slice);
        let kept = without_removed(removals, (topic, files), bundles, &mut added.outcomes);
        let bundles: Vec<&Bundle> = kept.iter().map(Cow::as_ref).collect();
        let known = count_removed_elsewhere(removals, files, &bundles);
        if known > 0 {
            let message = format!(
                "`{topic}` gets {} whose words were forgotten under another topic or heading; if they mean the same, forget them here too",
                counted(known, "fact")
            );
            snapshot.warn(Warning::new(WarningKind::Revived, message));
        }
        let mut existing = ExistingFacts::of(files, &bundles, snapshot.agent.clock().today());
        let (live, archive_info): (Vec<&Bundle>, Vec<&Bundle>) =
            bundles.iter().partition(|bundle| bundle.archive_info.is_none());
        for bundle in &live {
            take_live(transaction, topic, bundle, &mut existing, &mut added)?;
        }
        let mut newest = None;
        for bundle in archive_info {
            newest =
                take_archived(transaction, topic, bundle, &mut existing, &mut added)?.or(newest);
        }
        if let Some(newest) = newest.filter(|_| live.iter().any(|bundle| bundle.has_stub)) {
            point_at(transaction, topic, &newest)?;
        }
    }
    Ok(added)
}

fn take_live(
    transaction: &mut Transaction<'_>,
    topic: &str,
    bundle: &Bundle,
    existing: &mut ExistingFacts,
    added: &mut AddedBundles,
) -> Result<()> {
    let (path, scanner) = (transaction.snapshot.live_path(topic), &transaction.snapshot.scanner);
    let open_file = transaction.open(&path)?;
    let mut bundle = Cow::Borrowed(bundle);
    if open_file.exists() {
        let mut redactions = Redactions::default();
        bundle.to_mut().move_under(topic, open_file.document());
        bundle.to_mut().redact(scanner, &mut redactions)?;
        added.redacted.extend(redactions.records);
    }
    let mut additions = Vec::new();
    let (mut successors, mut later_dates) = (HashMap::default(), HashMap::default());
    for incoming in &bundle.facts {
        let (outcome, effect) =
            existing.judge(&incoming.fact, bundle.is_copy || incoming.may_repeat);
        let mut fact = Cow::Borrowed(&incoming.fact);
        match effect {
            Effect::None => {}
            Effect::Redates(gist) => _ = later_dates.insert(gist, fact.wording.stamp.date),
            Effect::TakesKey(key) => _ = successors.insert(key, additions.len()),
            Effect::Restates(gist, standing) => {
                let wording = &mut fact.to_mut().wording;
                (wording.stamp.until, wording.done) = (standing.until, standing.done);
                successors.insert(gist, additions.len());
            }
        }
        additions.extend(matches!(outcome, RecordOutcome::Added(_)).then_some(fact));
        added.outcomes.push((incoming.record, outcome));
    }
    let keyed = open_file.document().facts().filter(|(_, fact)| fact.wording.key.is_some());
    let redated = keyed.filter_map(|(at, fact)| {
        let date = later_dates.remove(&open_file.document().gist(at)?)?;
        let mut wording = fact.wording.clone();
        wording.stamp.date = date;
        Some((at, wording))
    });
    let redated: Vec<_> = redated.collect();
    if !redated.is_empty() {
        open_file.edit(|document| document.reword_all(&redated).map_err(|(_, fault)| fault))?;
    }
    let says_something = bundle.is_copy || bundle.description.is_some() || bundle.has_properties();
    if !open_file.exists() && (!additions.is_empty() || (says_something && !existing.exists)) {
        open_file.set_text(bundle.head(None).source().to_owned());
    } else if !additions.is_empty()
        && bundle.description.is_some()
        && description_of(open_file.document()).is_none()
    {
        open_file
            .edit(|document| document.set_field("description", bundle.description.as_deref()))?;
    }
    let mut superseded = BTreeSet::new();
    for (at, fact) in open_file.document().facts().filter(|_| !successors.is_empty()) {
        let gist = open_file.document().gist(at);
        let mut names = gist.into_iter().flat_map(|gist| gist.of_key().into_iter().chain([gist]));
        if let Some(successor) = names.find_map(|name| successors.get(&name)) {
            additions[*successor].to_mut().wording.stamp.pinned |= fact.wording.stamp.pinned;
            superseded.insert(at);
        }
    }
    if !superseded.is_empty() {
        transaction.move_to_archive(&path, superseded, ArchiveReason::Superseded)?;
    }
    append(transaction, &path, &additions.iter().map(Cow::as_ref).collect::<Vec<_>>(), added)
}

/// Returns the path of the archive file, if one had to be made.
fn take_archived(
    transaction: &mut Transaction<'_>,
    topic: &str,
    bundle: &Bundle,
    existing: &mut ExistingFacts,
    added: &mut AddedBundles,
) -> Result<Option<String>> {
    let (mut additions, mut withdrawn) = (Vec::new(), BTreeSet::new());
    let reason =
        bundle.archive_info.as_ref().and_then(|archive_info| archive_info.reason.as_deref());
    let withdraws = !bundle.is_copy && reason == Some(ArchiveReason::Superseded.name());
    for incoming in &bundle.facts {
        let (outcome, live) = existing.judge_archived(
            &incoming.fact,
            bundle.is_copy || incoming.may_repeat,
            withdraws,
        );
        additions.extend((outcome == RecordOutcome::Added(None)).then_some(&incoming.fact));
        withdrawn.extend(live);
        added.outcomes.push((incoming.record, outcome));
    }
    if !withdrawn.is_empty() {
        let path = transaction.snapshot.live_path(topic);
        let document = transaction.open(&path)?.document();
        let facts = document.gists().filter(|(_, gist)| withdrawn.contains(gist));
        let blocks = facts.map(|(at, _)| at).collect();
        transaction.move_to_archive(&path, blocks, ArchiveReason::Superseded)?;
        added.topics.insert(topic.to_owned());
    }
    let Some(ArchiveInfo { name, reason }) =
        bundle.archive_info.as_ref().filter(|_| !additions.is_empty())
    else {
        return Ok(None);
    };
    let wanted = name.as_ref().map(|name| format!("{ARCHIVE}/{topic}/{name}{SUFFIX}"));
    let is_free = |path: &String| {
        !transaction.snapshot.view.exists(path) && !transaction.open_files.contains_key(path)
    };
    let path = wanted.filter(is_free).unwrap_or_else(|| archive::next_path(transaction, topic));
    let now = rfc3339(transaction.snapshot.agent.clock().now());
    let fields = reason.as_ref().map(|reason| format!("reason: {reason}\narchived: {now}"));
    transaction.open(&path)?.set_text(bundle.head(fields.as_deref()).source().to_owned());
    append(transaction, &path, &additions, added)?;
    Ok(Some(path))
}

fn append(
    transaction: &mut Transaction<'_>,
    path: &str,
    additions: &[&Addition],
    added: &mut AddedBundles,
) -> Result<()> {
    if additions.is_empty() {
        return Ok(());
    }
    transaction.open(path)?.edit(|document| document.append(additions))?;
    added.keys.extend(additions.iter().map(|fact| RemovalKey::in_file(path, fact.gist())));
    added.topics.extend(layout::topic_of(path).map(str::to_owned));
    Ok(())
}

/// Gives a topic's live file the line that links to its archive, if it has none.
fn point_at(transaction: &mut Transaction<'_>, topic: &str, archive: &str) -> Result<()> {
    let open_file = transaction.open(&transaction.snapshot.live_path(topic))?;
    if !open_file.exists() || open_file.document().find(|body| *body == Body::Stub).next().is_some()
    {
        return Ok(());
    }
    let line = stub::stub_line(&open_file.path, archive);
    open_file.edit(|document| document.insert_lines(document.head().pop(), &line))
}

impl Bundle {
    /// Tells whether its front matter says something that recall would give.
    pub fn has_properties(&self) -> bool {
        let has = |head: Document| {
            head.front_matter()
                .and_then(|front| front.properties(self.archive_info.is_some()))
                .is_some()
        };
        self.front_matter.is_some() && has(self.head(None))
    }

    /// Takes the name, the title and the spelling of the sections from the file that it is to join.
    fn move_under(&mut self, topic: &str, document: &Document) {
        let heading = |at: usize| document.blocks()[at].heading();
        topic.clone_into(&mut self.topic);
        self.title = document.title().and_then(heading).map(|title| title.text.clone());
        let sections = document.find(|body| matches!(body, Body::Section(_))).filter_map(heading);
        let sections: HashMap<String, &String> =
            sections.map(|heading| (names::fold(&heading.path), &heading.path)).collect();
        for section in self.facts.iter_mut().filter_map(|incoming| incoming.fact.section.as_mut()) {
            if let Some(existing) = sections.get(&names::fold(section)) {
                section.clone_from(existing);
            }
        }
    }
}
