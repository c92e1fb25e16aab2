//! Deciding what each draft does, and gathering that file by file, which keeps a long batch linear.

use std::collections::BTreeMap;

use chrono::NaiveDate;
use foldhash::HashMap;

use super::restated::Restated;
use super::{Action, Draft, Written, rivals};
use crate::agent::TopicName;
use crate::agent::input::far_off;
use crate::agent::topic_name::Spellings;
use crate::commands::capped;
use crate::commands::selection::section_named;
use crate::document::{Addition, Document, PlannedFact, Revision, Stamp, Wording};
use crate::error::{Error, ErrorKind, Result, Warning, WarningKind};
use crate::snapshot::{ArchiveReason, Fact, Snapshot, fact};
use crate::store::layout;
use crate::text::names;
use crate::transaction::Transaction;
use crate::transaction::reference::{FactPlace, RefResolver, by_key};

/// How many days ahead a last day can lie and not be taken for a slip.
const FURTHEST: i64 = 20 * 365;

/// Writes drafts that `Memory::checked` has passed.
pub(crate) fn write_all(
    transaction: &mut Transaction<'_>,
    drafts: &[Draft],
) -> Result<Vec<Written>> {
    rivals::bring_back(transaction, drafts)?;
    let mut writer = Writer {
        transaction,
        finder: RefResolver::of(drafts.iter().filter_map(|draft| draft.replace.as_deref())),
        spellings: None,
        topics: HashMap::default(),
        gathered: BTreeMap::new(),
        superseded: BTreeMap::new(),
        written: Vec::new(),
        restated: Restated::default(),
    };
    for (item, draft) in drafts.iter().enumerate() {
        writer.write(draft).map_err(|error| match error.item() {
            Some(_) => error,
            None => error.about_item(item),
        })?;
    }
    writer.apply()?;
    let Writer { superseded, written, .. } = writer;
    for (topic, facts) in superseded {
        transaction.archive_new(&topic, &facts, ArchiveReason::Superseded)?;
    }
    Ok(written)
}

struct Writer<'t, 'a> {
    transaction: &'t mut Transaction<'a>,
    finder: RefResolver,
    spellings: Option<Spellings>,
    /// The topic that each name given means.
    topics: HashMap<String, TopicName>,
    /// By path, the edits that are still to be made.
    gathered: BTreeMap<String, FileEdits>,
    /// By topic, the drafts that a later fact keeps out of the live file.
    superseded: BTreeMap<String, Vec<Addition>>,
    /// A result for each draft so far. Its fact gets a line when the edit is made.
    written: Vec<Written>,
    restated: Restated,
}

struct FileEdits {
    revision: Revision,
    /// The number of each draft, and the fact that it wrote.
    items: Vec<(usize, PlannedFact)>,
    /// By fact, the number of the last draft that wrote it.
    last_items: HashMap<PlannedFact, usize>,
}

/// The path of a live file, a section in it, and perhaps a fact there.
type Target = (String, Option<String>, Option<PlannedFact>);

impl Writer<'_, '_> {
    fn write(&mut self, draft: &Draft) -> Result<()> {
        let snapshot = self.transaction.snapshot;
        let today = snapshot.agent.clock().today();
        let is_model = snapshot.agent.is_model;
        let mut stamp = Stamp {
            date: Some(draft.on.unwrap_or(today)),
            until: draft.until,
            source: draft.source.clone(),
            ..Stamp::default()
        };
        stamp.set_pin(draft.pin, is_model);
        if stamp.is_expired(today) {
            let message = "the until date is past, so recall leaves this fact out";
            snapshot.warn(Warning::new(WarningKind::Expired, message));
        }
        let days =
            [("the day it was stated", draft.on, 1), ("its last day", draft.until, FURTHEST)];
        let far = days
            .into_iter()
            .filter_map(|(what, day, most)| far_off(snapshot.agent, what, day?, most));
        far.for_each(|warning| snapshot.warn(warning));
        let mut wording = Wording {
            key: draft.key.clone(),
            text: draft.text.clone(),
            stamp,
            ..Wording::default()
        };
        let (path, section, target) = match &draft.replace {
            Some(reference) => self.replaced(draft, reference, &wording)?,
            None => self.place(draft, &wording)?,
        };
        let (item, topic) =
            (self.written.len(), layout::topic_of(&path).unwrap_or_default().to_owned());
        let (document, FileEdits { revision, .. }) = self.open(&path)?;
        let old = target.and_then(|spot| Some((spot, revision.reading(document, spot)?)));
        let (mut action, mut section, mut rival) = (Action::Added, section, None);
        let mut is_renewed = false;
        if let Some((spot, (own_section, old))) = old {
            (section, rival) = (own_section.map(str::to_owned), Some(spot));
            action = succeed(&mut wording, old.clone(), draft, today, is_model);
            is_renewed = action == Action::Confirmed && wording.stamp.date > old.stamp.date;
        }
        if is_renewed && wording.key.is_none() && self.restated.has(snapshot, &wording.text)? {
            wording.stamp.mark_confirmed();
        }
        let old =
            rival.filter(|_| action != Action::Confirmed).map(|spot| self.fact_at(&path, spot));
        let mut old = old.transpose()?.flatten();
        if rival.is_none() && draft.on.is_some_and(|day| day < today) {
            old = later_in_archive(snapshot, &topic, section.as_deref(), &wording)?;
            if old.is_some() {
                action = Action::Superseded;
                wording.stamp.set_pin(false, is_model);
            }
        }
        if action == Action::Superseded {
            let (document, _) = self.open(&path)?;
            let held = rival.and_then(PlannedFact::held);
            let lead_in =
                document.additions(held, |_, _| {}).pop_first().and_then(|(_, own)| own.lead_in);
            let addition =
                Addition { section: section.clone(), lead_in, ..Addition::item(wording.clone()) };
            self.superseded.entry(topic.clone()).or_default().push(addition);
        } else {
            let (document, FileEdits { revision, items, last_items }) = self.open(&path)?;
            let spot = rival.inspect(|spot| revision.reword(document, *spot, wording.clone()));
            let addition =
                || Addition { section: section.clone(), ..Addition::item(wording.clone()) };
            let spot = spot.unwrap_or_else(|| revision.add(addition()));
            items.push((item, spot));
            last_items.insert(spot, item);
        }
        let Wording {
            key, text, stamp: Stamp { date, pinned, until, source, .. }, done, step, ..
        } = wording;
        let identity = fact::identity(&topic, section.as_deref(), key.as_deref(), &text);
        self.transaction.mark_fresh(identity);
        let id = fact::id(identity, 0);
        let fact = Fact {
            id,
            topic,
            key,
            section,
            text,
            date,
            until,
            source,
            pinned,
            done,
            step,
            path,
            ..Fact::default()
        };
        let (replaced, superseded_by) =
            if action == Action::Superseded { (None, old) } else { (old, None) };
        let (outdates, similar, archived) = Default::default();
        self.written.push(Written {
            action,
            fact,
            replaced,
            superseded_by,
            outdates,
            similar,
            archived,
        });
        Ok(())
    }

    /// Returns a fact as callers get it: as an earlier draft wrote it, or else as its file has it.
    fn fact_at(&mut self, path: &str, spot: PlannedFact) -> Result<Option<Fact>> {
        let (_, FileEdits { last_items, .. }) = self.open(path)?;
        if let Some(item) = last_items.get(&spot).copied() {
            return Ok(Some(self.written[item].fact.clone()));
        }
        let scanner = &self.transaction.snapshot.scanner;
        let open_file = self.transaction.open(path)?;
        let position = spot.held().and_then(|block| open_file.fact_position(block));
        Ok(position.zip(open_file.file_facts(scanner)).map(|(position, file)| file.fact(position)))
    }

    /// Returns a file's document, and the edits gathered for it.
    fn open(&mut self, path: &str) -> Result<(&Document, &mut FileEdits)> {
        let open_file = self.transaction.open(path)?;
        let start = || FileEdits {
            revision: Revision::of(open_file.document()),
            items: Vec::new(),
            last_items: HashMap::default(),
        };
        let gathered = self.gathered.entry(open_file.path.clone()).or_insert_with(start);
        Ok((open_file.document(), gathered))
    }

    /// Makes the edits gathered so far.
    fn apply(&mut self) -> Result<()> {
        for (path, FileEdits { revision, items, .. }) in std::mem::take(&mut self.gathered) {
            let open_file = self.transaction.open(&path)?;
            let placement = open_file.revise(revision).map_err(|(spot, error)| {
                let culprit = items.iter().rfind(|(_, written)| *written == spot);
                error.about_item(culprit.map_or(0, |(item, _)| *item))
            })?;
            for (item, spot) in items {
                self.written[item].fact.line =
                    open_file.document().blocks()[placement.block_of(spot)].line;
            }
        }
        Ok(())
    }

    /// Returns the file and section of a draft, and the fact there that it replaces or repeats.
    fn place(&mut self, draft: &Draft, wording: &Wording) -> Result<Target> {
        let name = draft.topic.as_deref().unwrap_or(layout::DEFAULT_TOPIC);
        if !self.topics.contains_key(name) {
            let topic = self.transaction.topic_among(name, &mut self.spellings)?;
            self.topics.insert(name.to_owned(), topic);
        }
        let topic = self.topics[name].clone();
        let path = self.transaction.open_topic(&topic)?.path.clone();
        let (document, FileEdits { revision, .. }) = self.open(&path)?;
        let section =
            draft.section.as_deref().map(|name| section_named(revision, name)).transpose()?;
        let rivals: Vec<PlannedFact> = match (&wording.key, section.as_deref()) {
            (None, section) => {
                revision.rivals_in(document, section, wording).next_back().into_iter().collect()
            }
            (Some(_), None) => revision.rivals(document, wording).collect(),
            (Some(_), section) => revision.rivals_in(document, section, wording).collect(),
        };
        if let (Some(key), [_, _, ..]) = (&wording.key, rivals.as_slice()) {
            // The error names their lines, which those that are still to come must first get.
            self.apply()?;
            let open_file = self.transaction.open(&path)?;
            let block = by_key(open_file, &topic, section.as_deref(), key)?;
            return Ok((path, section, block.map(PlannedFact::Held)));
        }
        Ok((path, section, rivals.first().copied()))
    }

    /// Finds the fact that `--replace` names, and checks that the draft fits its place.
    fn replaced(&mut self, draft: &Draft, reference: &str, wording: &Wording) -> Result<Target> {
        let found = self.find(reference)?;
        let topic = layout::topic_of(&found.path).unwrap_or_default().to_owned();
        let (document, FileEdits { revision, .. }) = self.open(&found.path)?;
        let (section, spot) = (document.section_of(found.block), PlannedFact::Held(found.block));
        let named =
            draft.section.as_deref().map(|name| section_named(revision, name)).transpose()?;
        if draft.topic.as_deref().is_some_and(|name| !names::same(name, &topic))
            || named.is_some_and(|named| Some(named.as_str()) != section)
        {
            return Err(Error::usage(
                format!("the fact to replace is in another topic or section of `{topic}`"),
                "leave out --topic and --section, since a fact is replaced in place; `mem move` moves it",
            ));
        }
        if let Some(key) = &draft.key {
            let holders: Vec<PlannedFact> =
                revision.rivals_in(document, section, wording).collect();
            if !holders.is_empty() && !holders.contains(&spot) {
                let message = format!("another fact in `{topic}` has the key `{key}`");
                return Err(Error::new(
                    ErrorKind::Conflict,
                    message,
                    "replace that one, or choose another key",
                ));
            }
        }
        Ok((found.path, section.map(str::to_owned), Some(spot)))
    }

    /// Finds a live fact. The gathered edits are made first if they could change the answer.
    fn find(&mut self, reference: &str) -> Result<FactPlace> {
        if !self.gathered.is_empty()
            && let Ok(found) = self.finder.find(self.transaction, reference)
            && !found.is_archived
        {
            let document = self.transaction.open(&found.path)?.document();
            let gathered = self.gathered.get(&found.path);
            if !gathered.is_some_and(|own| own.revision.bears_on(document, found.block)) {
                return Ok(found);
            }
        }
        self.apply()?;
        capped::find_live(self.transaction, &mut self.finder, reference)
    }
}

/// Returns an archived fact that gave the key of `new` another value on a later day.
fn later_in_archive(
    snapshot: &Snapshot<'_>,
    topic: &str,
    section: Option<&str>,
    new: &Wording,
) -> Result<Option<Fact>> {
    let Some(key) = &new.key else { return Ok(None) };
    let is_later = |old: &Fact| {
        old.key.as_deref().is_some_and(|own| names::same(own, key))
            && section.is_none_or(|section| old.section.as_deref() == Some(section))
            && old.date > new.stamp.date
            && old.text != new.text
    };
    let files = snapshot.archive().files.iter().enumerate();
    let mut own = files.filter(|(_, file)| {
        file.topic() == topic
            && file.info.reason.as_deref() != Some(ArchiveReason::Superseded.name())
    });
    let found = own.find_map(|(at, file)| Some((at, file.facts().position(|old| is_later(&old))?)));
    found.map(|(file, position)| snapshot.archived_fact(file, position)).transpose()
}

/// Makes `new` the successor of `old`, with what it inherits, unless `old` was stated later.
fn succeed(
    new: &mut Wording,
    old: Wording,
    draft: &Draft,
    today: NaiveDate,
    is_model: bool,
) -> Action {
    if new.key.as_deref().is_none_or(|key| old.has_key(key)) {
        new.key.clone_from(&old.key);
    }
    let (is_correction, is_repeat) = (draft.replace.is_some(), old.gist() == new.gist());
    // A day to come says nothing of when a fact was stated.
    let is_older = new.stamp.date < old.stamp.date.map(|date| date.min(today));
    if is_older && !is_correction && !is_repeat {
        new.stamp.set_pin(false, is_model);
        return Action::Superseded;
    }
    (new.done, new.step) = (old.done, old.step);
    new.asides.clone_from(&old.asides);
    new.stamp.unknown.clone_from(&old.stamp.unknown);
    new.stamp.pinned = old.stamp.pinned;
    new.stamp.set_pin(old.stamp.pinned || draft.pin, is_model);
    // A new value for a key is a new statement, with a last day and a source of its own.
    if is_correction || is_repeat {
        let until = old.stamp.until.filter(|_| !old.stamp.is_expired(today) && !draft.clears_until);
        new.stamp.until = new.stamp.until.or(until);
        // A model's new words must not pass for those of the old source.
        let source = old.stamp.source.filter(|_| is_repeat || !(is_model || draft.clears_source));
        new.stamp.source = new.stamp.source.take().or(source);
    }
    if !is_repeat {
        return Action::Replaced;
    }
    new.text = old.text;
    new.stamp.date = new.stamp.date.max(old.stamp.date);
    Action::Confirmed
}
