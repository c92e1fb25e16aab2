//! Merging bundles with what an agent has: nothing twice, and nothing over a newer fact.

use crate::error::WarningKind;
use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use foldhash::HashMap;

use super::fit::{Redactions, description_of};
use super::removed::{count_removed_elsewhere, without_removed};
use super::stock::{Effect, Stock};
use super::{Bundle, Fate, Shelved};
use crate::document::{Addition, Body, Document};
use crate::error::{Result, Warning};
use crate::guard::Kind;
use crate::memory::digest::Digest;
use crate::memory::layout::{self, ARCHIVE, SUFFIX};
use crate::memory::removals::{Key, Removals};
use crate::memory::topic_name::Spellings;
use crate::memory::{Reason, Transaction, archive};
use crate::text::dates::rfc3339;
use crate::text::names;
use crate::text::visible::{counted, some_of};

/// What taking bundles in did with their records.
#[derive(Default)]
pub(crate) struct Intake {
    pub fates: Vec<(usize, Fate)>,
    /// The records with a value that only the title of an existing topic gave away.
    pub redacted: Vec<(usize, Kind)>,
    /// The facts that were added.
    pub keys: Vec<Key>,
    /// The topics that gained facts.
    pub topics: BTreeSet<String>,
}

impl Transaction<'_> {
    /// Adds what the agent lacks of some bundles that [`Bundle::fit`] has passed, but for what
    /// `removals` rules out.
    pub(crate) fn take_bundles(
        &mut self,
        bundles: &[Bundle],
        removals: &Removals,
    ) -> Result<Intake> {
        let snapshot = self.snapshot;
        let mut files: HashMap<&str, Vec<&Rc<Digest>>> = HashMap::default();
        for file in snapshot.live()?.files.iter().chain(&snapshot.archive().files) {
            files.entry(file.topic()).or_default().push(file);
        }
        let mut spellings = Spellings::of(&snapshot.topic_names()?);
        let mut by_topic: BTreeMap<String, Vec<&Bundle>> = BTreeMap::new();
        for bundle in bundles {
            by_topic.entry(spellings.settle(&bundle.topic)).or_default().push(bundle);
        }
        let mut intake = Intake::default();
        for (topic, bundles) in &by_topic {
            let names: BTreeSet<&String> = bundles.iter().map(|bundle| &bundle.topic).collect();
            if names.len() > 1 {
                let names = some_of(&Vec::from_iter(names), 3);
                let message =
                    format!("the topics {names} are spelled alike, and become one: `{topic}`");
                snapshot.warn(Warning::new(WarningKind::Merged, message));
            }
            let files = files.get(topic.as_str()).map_or(&[][..], Vec::as_slice);
            let kept = without_removed(removals, (topic, files), bundles, &mut intake.fates);
            let bundles: Vec<&Bundle> = kept.iter().map(Cow::as_ref).collect();
            let known = count_removed_elsewhere(removals, files, &bundles);
            if known > 0 {
                let message = format!(
                    "`{topic}` gets {} whose words were forgotten under another topic or heading; if they mean the same, forget them here too",
                    counted(known, "fact")
                );
                snapshot.warn(Warning::new(WarningKind::Revived, message));
            }
            let mut stock = Stock::of(files, &bundles, snapshot.memory.clock().today());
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
        let mut additions = Vec::new();
        let (mut successors, mut later_dates) = (HashMap::default(), HashMap::default());
        for arrival in &bundle.facts {
            let (fate, effect) = stock.judge(&arrival.fact, bundle.is_copy || arrival.may_repeat);
            let mut fact = Cow::Borrowed(&arrival.fact);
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
            additions.extend(matches!(fate, Fate::Added(_)).then_some(fact));
            intake.fates.push((arrival.record, fate));
        }
        let keyed = page.document().facts().filter(|(_, fact)| fact.wording.key.is_some());
        let redated = keyed.filter_map(|(at, fact)| {
            let date = later_dates.remove(&page.document().gist(at)?)?;
            let mut wording = fact.wording.clone();
            wording.stamp.date = date;
            Some((at, wording))
        });
        let redated: Vec<_> = redated.collect();
        if !redated.is_empty() {
            page.edit(|document| document.reword_all(&redated).map_err(|(_, fault)| fault))?;
        }
        let says_something =
            bundle.is_copy || bundle.description.is_some() || bundle.has_properties();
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
            let gist = page.document().gist(at);
            let mut names =
                gist.into_iter().flat_map(|gist| gist.of_key().into_iter().chain([gist]));
            if let Some(successor) = names.find_map(|name| successors.get(&name)) {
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
        let (mut additions, mut withdrawn) = (Vec::new(), BTreeSet::new());
        let reason = bundle.shelved.as_ref().and_then(|shelved| shelved.reason.as_deref());
        let withdraws = !bundle.is_copy && reason == Some(Reason::Superseded.name());
        for arrival in &bundle.facts {
            let (fate, live) =
                stock.judge_shelved(&arrival.fact, bundle.is_copy || arrival.may_repeat, withdraws);
            additions.extend((fate == Fate::Added(None)).then_some(&arrival.fact));
            withdrawn.extend(live);
            intake.fates.push((arrival.record, fate));
        }
        if !withdrawn.is_empty() {
            let path = self.snapshot.live_path(topic);
            let document = self.page(&path)?.document();
            let facts = document.gists().filter(|(_, gist)| withdrawn.contains(gist));
            let blocks = facts.map(|(at, _)| at).collect();
            self.shelve(&path, blocks, Reason::Superseded)?;
            intake.topics.insert(topic.to_owned());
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
        self.page(path)?.edit(|document| document.append(additions))?;
        intake.keys.extend(additions.iter().map(|fact| Key::in_file(path, fact.gist())));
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
    /// Tells whether its front matter says something that recall would give.
    pub fn has_properties(&self) -> bool {
        let has = |head: Document| {
            head.front_matter().and_then(|front| front.properties(self.shelved.is_some())).is_some()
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
        for section in self.facts.iter_mut().filter_map(|arrival| arrival.fact.section.as_mut()) {
            if let Some(existing) = sections.get(&names::fold(section)) {
                section.clone_from(existing);
            }
        }
    }
}
