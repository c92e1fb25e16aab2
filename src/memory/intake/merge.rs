//! Merging bundles with what an agent has: nothing twice, and nothing over a newer fact.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use chrono::NaiveDate;
use foldhash::HashMap;

use super::fit::{Redactions, description_of};
use super::{Bundle, Fate, Shelved};
use crate::document::{Addition, Body, Document, Spacing, Wording};
use crate::error::Result;
use crate::guard::Kind;
use crate::memory::digest::{Day, Digest};
use crate::memory::layout::{self, ARCHIVE, SUFFIX};

use crate::memory::{Reason, Transaction, archive};
use crate::text::dates::rfc3339;
use crate::text::names;

/// What taking bundles in did with their records.
#[derive(Default)]
pub(crate) struct Intake {
    pub fates: Vec<(usize, Fate)>,
    /// The records with a value that only the title of an existing topic gave away.
    pub redacted: Vec<(usize, Kind)>,
    /// The topics that gained facts.
    pub topics: BTreeSet<String>,
}

/// What a topic held before, and what is arriving in it.
#[derive(Default)]
struct Stock {
    exists: bool,
    /// How many of each fact it has that no arrival has matched yet, and where.
    held: HashMap<u64, (usize, &'static str)>,
    keys: HashMap<u64, Holders>,
}

/// The facts that have one key in one section.
#[derive(Default)]
struct Holders {
    live: usize,
    arriving: usize,
    /// The date of a live one.
    date: Option<NaiveDate>,
    /// The latest date of any, archived ones too.
    newest: Option<NaiveDate>,
}

impl Transaction<'_> {
    /// Adds what the agent lacks of some bundles that [`Bundle::fit`] has passed.
    pub(crate) fn take_bundles(&mut self, bundles: &[Bundle]) -> Result<Intake> {
        let snapshot = self.snapshot;
        let mut files: HashMap<&str, Vec<&Rc<Digest>>> = HashMap::default();
        for file in snapshot.live()?.files.iter().chain(&snapshot.archive().files) {
            files.entry(file.topic()).or_default().push(file);
        }
        let mut spellings = Spellings::of(snapshot.topic_names()?);
        let mut by_topic: BTreeMap<String, Vec<&Bundle>> = BTreeMap::new();
        for bundle in bundles {
            by_topic.entry(spellings.settle(&bundle.topic)).or_default().push(bundle);
        }
        let mut intake = Intake::default();
        for (topic, bundles) in &by_topic {
            let mut stock =
                Stock::of(files.get(topic.as_str()).map_or(&[], Vec::as_slice), bundles);
            let (live, shelved): (Vec<&Bundle>, Vec<&Bundle>) =
                bundles.iter().partition(|bundle| bundle.shelved.is_none());
            for bundle in &live {
                self.take_live(topic, bundle, &mut stock, &mut intake)?;
            }
            let mut newest = None;
            for bundle in shelved {
                newest = self.take_shelved(topic, bundle, &mut stock, &mut intake)?.or(newest);
            }
            if let Some(newest) = newest.filter(|_| live.iter().any(|bundle| bundle.has_stub)) {
                self.point_at(topic, &newest)?;
            }
        }
        Ok(intake)
    }

    fn take_live(
        &mut self,
        topic: &str,
        bundle: &Bundle,
        stock: &mut Stock,
        intake: &mut Intake,
    ) -> Result<()> {
        let (path, screen) = (self.snapshot.live_path(topic), &self.snapshot.screen);
        let page = self.page(&path)?;
        let mut bundle = Cow::Borrowed(bundle);
        if page.exists() {
            let mut redactions = Redactions::default();
            bundle.to_mut().move_under(topic, page.document());
            bundle.to_mut().redact(screen, &mut redactions)?;
            intake.redacted.extend(redactions.records);
        }
        let (mut additions, mut successors) = (Vec::new(), HashMap::default());
        for arrival in &bundle.facts {
            let (fate, succeeds) = stock.judge(&arrival.fact, bundle.is_copy);
            if matches!(fate, Fate::Added(_)) {
                successors.extend(succeeds.map(|key| (key, additions.len())));
                additions.push(Cow::Borrowed(&arrival.fact));
            }
            intake.fates.push((arrival.record, fate));
        }
        let says_something = bundle.is_copy || bundle.description.is_some();
        if !page.exists() && (!additions.is_empty() || (says_something && !stock.exists)) {
            page.set_text(bundle.head(None).source().to_owned());
        } else if !additions.is_empty()
            && bundle.description.is_some()
            && description_of(page.document()).is_none()
        {
            page.edit(|document| document.set_field("description", bundle.description.as_deref()))?;
        }
        let mut superseded = BTreeSet::new();
        for (at, fact) in page.document().facts().filter(|_| !successors.is_empty()) {
            let key = key_hash(page.document().section_of(at), fact.wording.key.as_deref());
            if let Some(successor) = key.and_then(|key| successors.get(&key)) {
                additions[*successor].to_mut().wording.stamp.pinned |= fact.wording.stamp.pinned;
                superseded.insert(at);
            }
        }
        if !superseded.is_empty() {
            self.shelve(&path, superseded, Reason::Superseded)?;
        }
        self.append(&path, &additions.iter().map(Cow::as_ref).collect::<Vec<_>>(), intake)
    }

    /// Returns the path of the archive file, if one had to be made.
    fn take_shelved(
        &mut self,
        topic: &str,
        bundle: &Bundle,
        stock: &mut Stock,
        intake: &mut Intake,
    ) -> Result<Option<String>> {
        let mut additions = Vec::new();
        for arrival in &bundle.facts {
            let repeat = stock.repeat(&arrival.fact, bundle.is_copy);
            additions.extend(repeat.is_none().then_some(&arrival.fact));
            intake.fates.push((arrival.record, repeat.map_or(Fate::Added(None), Fate::Duplicate)));
        }
        let Some(Shelved { name, reason }) =
            bundle.shelved.as_ref().filter(|_| !additions.is_empty())
        else {
            return Ok(None);
        };
        let wanted = name.as_ref().map(|name| format!("{ARCHIVE}/{topic}/{name}{SUFFIX}"));
        let is_free =
            |path: &String| !self.snapshot.view.exists(path) && !self.pages.contains_key(path);
        let path = wanted.filter(is_free).unwrap_or_else(|| archive::next_path(self, topic));
        let now = rfc3339(self.snapshot.memory.clock().now());
        let fields = reason.as_ref().map(|reason| format!("reason: {reason}\narchived: {now}"));
        self.page(&path)?.set_text(bundle.head(fields.as_deref()).source().to_owned());
        self.append(&path, &additions, intake)?;
        Ok(Some(path))
    }

    fn append(&mut self, path: &str, additions: &[&Addition], intake: &mut Intake) -> Result<()> {
        if additions.is_empty() {
            return Ok(());
        }
        let screen = &self.snapshot.screen;
        let page = self.page(path)?;
        let (before, suspects) = (page.document().clone(), page.findings(screen).len());
        for spacing in [Spacing::Plain, Spacing::Walled] {
            page.edit(|document| {
                document.clone_from(&before);
                document.append(additions, spacing)
            })?;
            // A line that was there already, such as `Passwords:`, must not speak for the new ones.
            if page.findings(screen).len() <= suspects {
                break;
            }
        }
        intake.topics.extend(layout::topic_of(path).map(str::to_owned));
        Ok(())
    }

    /// Gives a topic's live file the line that links to its archive, if it has none.
    fn point_at(&mut self, topic: &str, archive: &str) -> Result<()> {
        let page = self.page(&self.snapshot.live_path(topic))?;
        if !page.exists() || page.document().find(|body| *body == Body::Stub).next().is_some() {
            return Ok(());
        }
        let line = archive::stub_line(&page.path, archive);
        page.edit(|document| document.insert_lines(document.head().pop(), &line))
    }
}

impl Bundle {
    /// Takes the name, the title and the spelling of the sections from the file that it is to join.
    fn move_under(&mut self, topic: &str, document: &Document) {
        let heading = |at: usize| document.blocks()[at].heading();
        topic.clone_into(&mut self.topic);
        self.title = document.title().and_then(heading).map(|title| title.text.clone());
        let sections = document.find(|body| matches!(body, Body::Section(_))).filter_map(heading);
        let sections: HashMap<String, &String> =
            sections.map(|heading| (names::fold(&heading.path), &heading.path)).collect();
        for section in self.facts.iter_mut().filter_map(|arrival| arrival.fact.section.as_mut()) {
            if let Some(existing) = sections.get(&names::fold(section)) {
                section.clone_from(existing);
            }
        }
    }
}

impl Stock {
    fn of(files: &[&Rc<Digest>], bundles: &[&Bundle]) -> Self {
        let mut stock = Self { exists: !files.is_empty(), ..Self::default() };
        for file in files {
            let is_live = !layout::is_archived(&file.head.path);
            let place = if is_live { "already in memory" } else { "already in the archive" };
            for row in file.rows() {
                let (key, text) = (row.key.map(str::to_owned), row.text.to_owned());
                let hash = fact_hash(row.section, &Wording { key, text, ..Wording::default() });
                stock.held.entry(hash).or_insert((0, place)).0 += 1;
                if let Some(key) = key_hash(row.section, row.key) {
                    let (holders, date) =
                        (stock.keys.entry(key).or_default(), row.date.and_then(Day::date));
                    holders.newest = holders.newest.max(date);
                    holders.date = if is_live { date } else { holders.date };
                    holders.live += usize::from(is_live);
                }
            }
        }
        let live = bundles.iter().filter(|bundle| bundle.shelved.is_none());
        for fact in live.flat_map(|bundle| &bundle.facts).map(|arrival| &arrival.fact) {
            if let Some(key) = key_hash(fact.section.as_deref(), fact.wording.key.as_deref()) {
                stock.keys.entry(key).and_modify(|holders| holders.arriving += 1);
            }
        }
        stock
    }

    /// Says where a fact is already, if it is. With `keeps_repeats`, each fact that the topic had
    /// stands for one arrival only, and arrivals do not stand for each other.
    fn repeat(&mut self, fact: &Addition, keeps_repeats: bool) -> Option<&'static str> {
        let hash = fact_hash(fact.section.as_deref(), &fact.wording);
        let (count, place) = self.held.entry(hash).or_insert((0, "repeats an earlier record"));
        let repeat = (*count > 0).then_some(*place);
        *count = if keeps_repeats { count.saturating_sub(1) } else { 1 };
        repeat
    }

    /// Returns the fate of a fact for the live file and, if it takes the place of one, its key.
    fn judge(&mut self, fact: &Addition, keeps_repeats: bool) -> (Fate, Option<u64>) {
        if let Some(place) = self.repeat(fact, keeps_repeats) {
            return (Fate::Duplicate(place), None);
        }
        let key = key_hash(fact.section.as_deref(), fact.wording.key.as_deref());
        // A label that is repeated, such as `Why`, is the key of no one fact.
        let holders = key.and_then(|key| self.keys.get(&key));
        match holders.filter(|holders| holders.arriving == 1 && holders.live <= 1) {
            Some(Holders { newest, .. })
                if newest.is_some() && *newest >= fact.wording.stamp.date =>
            {
                (Fate::Skipped("a fact that may be newer has its key; that one stays"), None)
            }
            Some(Holders { date: Some(_), .. }) => {
                (Fate::Added(Some("supersedes an older fact with its key, now archived")), key)
            }
            Some(Holders { live: 1, .. }) => {
                (Fate::Added(Some("an undated fact has its key too; both are kept")), None)
            }
            _ => (Fate::Added(None), None),
        }
    }
}

/// Returns a hash that duplicates share.
fn fact_hash(section: Option<&str>, wording: &Wording) -> u64 {
    let [section, key] =
        [section, wording.key.as_deref()].map(|part| names::fold(part.unwrap_or("")));
    names::hash_parts([section.as_str(), &key, &wording.essence().collect::<String>()])
}

fn key_hash(section: Option<&str>, key: Option<&str>) -> Option<u64> {
    let [key, section] = [key?, section.unwrap_or("")].map(names::fold);
    Some(names::hash_parts([section.as_str(), &key]))
}

/// How the topics, and their folders, are spelled. Unlike `Transaction::topic_named`, it takes no
/// longer to ask as they grow in number.
struct Spellings<'a> {
    existing: BTreeSet<&'a str>,
    /// By folded name; a folder's ends in a slash.
    known: HashMap<String, String>,
}

impl<'a> Spellings<'a> {
    fn of(existing: BTreeSet<&'a str>) -> Self {
        let mut known = HashMap::default();
        for topic in &existing {
            let folders = topic.match_indices('/').map(|(at, _)| &topic[..=at]);
            known.extend(folders.chain([*topic]).map(|name| (names::fold(name), name.to_owned())));
        }
        Self { existing, known }
    }

    /// Returns the topic that a name means, and remembers it if it is new.
    fn settle(&mut self, name: &str) -> String {
        if self.existing.contains(name) {
            return name.to_owned();
        }
        name.split_inclusive('/').fold(String::new(), |above, part| {
            let path = above + part;
            self.known.entry(names::fold(&path)).or_insert(path).clone()
        })
    }
}
