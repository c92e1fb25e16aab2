//! Adding, replacing and confirming facts.

use std::rc::Rc;

use chrono::NaiveDate;
use foldhash::{HashMap, HashSet};
use serde::Serialize;

use super::digest::Digest;
use super::reference::by_key;
use super::{Changed, Fact, Memory, Transaction, fact, input, layout};
use crate::document::{Document, SECTION_SEPARATOR, Stamp, Wording};
use crate::error::{Error, ErrorKind, Outcome, Result, Warning};
use crate::guard::Labels;
use crate::search::{Neighbours, Place};
use crate::text::names;
use crate::text::visible::{archived_line, counted, excerpt, some_of};

/// A fact to write.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Draft {
    /// What it says.
    pub text: String,
    /// Its topic; `general` if none is given.
    pub topic: Option<String>,
    /// Its label. A fact that has this key already is replaced.
    pub key: Option<String>,
    /// The fact to replace: an id, or `topic#key`.
    pub replace: Option<String>,
    /// The heading to put it under; nested ones are joined by ` > `.
    pub section: Option<String>,
    /// Whether every recall should return it.
    pub pin: bool,
    /// The last day on which it holds.
    pub until: Option<NaiveDate>,
    /// The day on which it was stated; today if none is given.
    pub on: Option<NaiveDate>,
    /// Where it came from.
    pub source: Option<String>,
}

/// What a write did with a fact.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Action {
    /// It is new.
    Added,
    /// It took the place of another.
    Replaced,
    /// It was there already, and its date is renewed.
    Confirmed,
}

/// The result of writing one fact.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Written {
    /// What was done.
    pub action: Action,
    /// The fact as it now stands.
    pub fact: Fact,
    /// Up to three facts that it may repeat or make obsolete.
    pub similar: Vec<Fact>,
    /// The archive files that a hard cap made; in a batch, the last result has them.
    pub archived: Vec<String>,
}

/// The result of writing several facts.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct WrittenBatch {
    /// One result for each draft, in order.
    pub results: Vec<Written>,
    /// The archive files that a hard cap made.
    pub archived: Vec<String>,
}

impl Draft {
    /// Returns a draft with only its text set.
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }
}

impl Written {
    /// Says what was done, and which facts to look at because of it.
    pub fn text(&self) -> String {
        let mut text = format!("{} {} in {}\n", self.action.name(), self.fact.id, self.fact.topic);
        if !self.similar.is_empty() {
            text.push_str("Similar; forget or update any that this makes untrue:\n");
        }
        for other in &self.similar {
            text.push_str(&Fact { text: excerpt(&other.text, 160), ..other.clone() }.item());
        }
        text + &archived_line(&self.archived)
    }
}

impl Action {
    /// Returns the name that the action has in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Added => "added",
            Self::Replaced => "replaced",
            Self::Confirmed => "confirmed",
        }
    }
}

impl Memory {
    /// Adds a fact, or replaces the one with its key, or confirms its duplicate.
    pub fn write(&self, draft: &Draft) -> Result<Outcome<Written>> {
        let mut outcome = self.write_batch(std::slice::from_ref(draft))?;
        let written = outcome.value.results.pop().ok_or_else(empty_text)?;
        Ok(outcome.map(|_| written))
    }

    /// Writes several facts as one operation: all of them or, on any error, none.
    /// [`Error::item`] says which draft is at fault.
    pub fn write_batch(&self, drafts: &[Draft]) -> Result<Outcome<WrittenBatch>> {
        let checked = drafts.iter().zip(0..).map(|(draft, number)| {
            self.checked(draft).map_err(|error| self.without_secrets(error.about_item(number)))
        });
        let drafts = checked.collect::<Result<Vec<_>>>()?;
        let changed = self.change("write", |transaction| {
            let written = transaction.write_all(&drafts)?;
            transaction.reason = reason(&written);
            transaction.is_always_recorded = !written.is_empty();
            Ok(written)
        })?;
        Ok(report(changed))
    }

    /// Returns the draft with its parts tidied, or says why it cannot be written anywhere.
    pub(crate) fn checked(&self, draft: &Draft) -> Result<Draft> {
        let guard = &self.guard;
        let tidy = |part: &Option<String>, check: fn(&_, &str) -> Result<String>| {
            part.as_deref().map(|part| check(guard, part)).transpose()
        };
        let draft = Draft {
            text: draft.text.trim().to_owned(),
            topic: tidy(&draft.topic, input::topic_name)?,
            key: tidy(&draft.key, input::key)?,
            section: tidy(&draft.section, input::section)?,
            source: draft
                .source
                .as_deref()
                .map(str::trim)
                .filter(|s| !s.is_empty())
                .map(str::to_owned),
            ..draft.clone()
        };
        let sections = draft.section.iter().flat_map(|section| section.split(SECTION_SEPARATOR));
        let headings: Vec<&str> = draft.topic.as_deref().into_iter().chain(sections).collect();
        let labels = Labels { headings: &headings, key: draft.key.as_deref() };
        input::refuse_secrets("text", &draft.text, &guard.scan_under(labels, &draft.text))?;
        let source = draft.source.as_deref().unwrap_or_default();
        input::refuse_secrets("source", source, &guard.scan(source))?;
        if draft.text.is_empty() {
            return Err(empty_text());
        }
        let cap = self.settings.caps.fact;
        let hint = "split it into facts, or keep the document elsewhere and store where it is";
        input::refuse_excess("fact", draft.text.len(), cap, hint)?;
        input::refuse_excess("source", source.len(), cap, "name the source in a few words")?;
        Ok(draft)
    }
}

impl Transaction<'_> {
    /// Writes drafts that [`Memory::checked`] has passed.
    pub(crate) fn write_all(&mut self, drafts: &[Draft]) -> Result<Vec<(Action, Fact)>> {
        let mut writer = Writer::default();
        drafts
            .iter()
            .zip(0..)
            .map(|(draft, item)| writer.write(self, draft).map_err(|error| error.about_item(item)))
            .collect()
    }
}

fn empty_text() -> Error {
    Error::usage(
        "the fact is empty",
        "give its text, as in: mem write \"Invoices go out on the 5th.\"",
    )
}

/// Writes drafts one after another, remembering enough to keep a long batch linear.
#[derive(Default)]
struct Writer {
    /// The topic that each name given means.
    topics: HashMap<String, String>,
    /// For each file, hashes of all its keys and texts. A miss spares a search of the file.
    present: HashMap<String, HashSet<u64>>,
}

impl Writer {
    fn write(
        &mut self,
        transaction: &mut Transaction<'_>,
        draft: &Draft,
    ) -> Result<(Action, Fact)> {
        let today = transaction.snapshot.memory.clock().today();
        let stamp = Stamp {
            date: Some(draft.on.unwrap_or(today)),
            pinned: draft.pin,
            until: draft.until,
            source: draft.source.clone(),
            unknown: Vec::new(),
        };
        if stamp.is_expired(today) {
            let message = "the until date is past, so recall leaves this fact out";
            transaction.snapshot.warn(Warning::new("expired", message));
        }
        let mut wording =
            Wording { key: draft.key.clone(), text: draft.text.clone(), stamp, done: None };
        let (topic, section, target) = match &draft.replace {
            Some(reference) => replaced(transaction, draft, reference)?,
            None => self.place(transaction, draft, &wording)?,
        };
        let page = transaction.topic_page(&topic)?;
        let old = target
            .and_then(|at| Some((at, page.document().blocks()[at].statement()?.wording.clone())));
        let (action, block) = match old {
            None => {
                (Action::Added, page.edit(|document| document.add(section.as_deref(), &wording))?)
            }
            Some((at, old)) => {
                let action = succeed(&mut wording, old, today);
                (action, page.edit(|document| document.reword(at, &wording))?)
            }
        };
        let (path, document) = (page.path.clone(), page.document());
        if let Some(present) = self.present.get_mut(&path) {
            present.insert(hash_of(&wording));
        }
        let (section, line) =
            (document.section_of(block).map(str::to_owned), document.blocks()[block].line);
        let Wording { key, text, stamp: Stamp { date, pinned, until, source, .. }, done } = wording;
        let identity = fact::identity(&topic, section.as_deref(), key.as_deref(), &text);
        transaction.mark_fresh(identity);
        let id = fact::id(identity, 0);
        Ok((
            action,
            Fact {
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
                archived: false,
                path,
                line,
            },
        ))
    }

    /// Returns the topic and section of a draft, and the fact there that it replaces or repeats.
    fn place(
        &mut self,
        transaction: &mut Transaction<'_>,
        draft: &Draft,
        wording: &Wording,
    ) -> Result<Target> {
        let name = draft.topic.as_deref().unwrap_or(layout::DEFAULT_TOPIC);
        if !self.topics.contains_key(name) {
            self.topics.insert(name.to_owned(), transaction.topic_named(name)?);
        }
        let topic = self.topics[name].clone();
        let page = transaction.topic_page(&topic)?;
        let document = page.document();
        let section =
            draft.section.as_deref().map(|name| section_named(document, name)).transpose()?;
        let present = self.present.entry(page.path.clone());
        let present = present
            .or_insert_with(|| document.facts().map(|(_, fact)| hash_of(&fact.wording)).collect());
        let target = match &wording.key {
            _ if !present.contains(&hash_of(wording)) => None,
            Some(key) => by_key(document, &topic, section.as_deref(), key)?,
            None => {
                let mut here = document
                    .facts()
                    .filter(|(at, _)| document.section_of(*at) == section.as_deref());
                here.rfind(|(_, fact)| fact.wording.duplicates(wording)).map(|(at, _)| at)
            }
        };
        Ok((topic, section, target))
    }
}

/// A topic, a section in it, and perhaps the block of a fact there.
type Target = (String, Option<String>, Option<usize>);

/// Finds the fact that `--replace` names, and checks that the draft fits its place.
fn replaced(transaction: &mut Transaction<'_>, draft: &Draft, reference: &str) -> Result<Target> {
    let found = transaction.find_live(reference)?;
    let topic = layout::topic_of(&found.path).unwrap_or_default().to_owned();
    let document = transaction.page(&found.path)?.document();
    let section = document.section_of(found.block);
    let named = draft.section.as_deref().map(|name| section_named(document, name)).transpose()?;
    if draft.topic.as_deref().is_some_and(|name| !names::same(name, &topic))
        || named.is_some_and(|named| Some(named.as_str()) != section)
    {
        return Err(Error::usage(
            format!("the fact to replace is in another topic or section of `{topic}`"),
            "leave out --topic and --section, since a fact is replaced in place; `mem move` moves it",
        ));
    }
    if let Some(key) = &draft.key {
        let holders = document
            .facts()
            .filter(|(at, fact)| fact.wording.has_key(key) && document.section_of(*at) == section);
        let holders: Vec<usize> = holders.map(|(at, _)| at).collect();
        if !holders.is_empty() && !holders.contains(&found.block) {
            let message = format!("another fact in `{topic}` has the key `{key}`");
            return Err(Error::new(
                ErrorKind::Conflict,
                message,
                "replace that one, or choose another key",
            ));
        }
    }
    Ok((topic, section.map(str::to_owned), Some(found.block)))
}

/// Makes `new` the successor of `old`, with what it inherits.
fn succeed(new: &mut Wording, old: Wording, today: NaiveDate) -> Action {
    if new.key.as_deref().is_none_or(|key| old.has_key(key)) {
        new.key.clone_from(&old.key);
    }
    new.done = old.done;
    new.stamp.pinned |= old.stamp.pinned;
    new.stamp.unknown.clone_from(&old.stamp.unknown);
    if !old.duplicates(new) {
        return Action::Replaced;
    }
    let until = old.stamp.until.filter(|_| !old.stamp.is_expired(today));
    new.text = old.text;
    new.stamp.date = new.stamp.date.max(old.stamp.date);
    new.stamp.until = new.stamp.until.or(until);
    new.stamp.source = new.stamp.source.take().or(old.stamp.source);
    Action::Confirmed
}

/// Returns the section that `name` means: an existing one, or else a new one.
pub(super) fn section_named(document: &Document, name: &str) -> Result<String> {
    match (document.sections_named(name).as_slice(), name.rsplit_once(SECTION_SEPARATOR)) {
        ([section], _) => Ok((*section).to_owned()),
        ([], Some((parent, own))) => {
            Ok(format!("{}{SECTION_SEPARATOR}{own}", section_named(document, parent)?))
        }
        ([], None) => Ok(name.to_owned()),
        (several, _) => Err(Error::new(
            ErrorKind::Ambiguous,
            format!("the section `{name}` could mean {}", some_of(several, 4)),
            "give its whole path",
        )),
    }
}

/// Returns a hash that is equal for equal keys or, with no key, for duplicates.
fn hash_of(wording: &Wording) -> u64 {
    let text = wording.key.as_deref().map_or_else(|| wording.essence(), names::fold);
    names::hash_parts([text.as_str()])
}

fn reason(written: &[(Action, Fact)]) -> String {
    let mut topics: Vec<&str> = written.iter().map(|(_, fact)| fact.topic.as_str()).collect();
    topics.sort_unstable();
    topics.dedup();
    match written {
        [(action, fact)] => format!("{} a fact in {}", action.name(), fact.topic),
        _ => format!("wrote {} in {}", counted(written.len(), "fact"), some_of(&topics, 3)),
    }
}

/// Finds each written fact where it ended up, and its neighbours.
fn report(changed: Changed<Vec<(Action, Fact)>>) -> Outcome<WrittenBatch> {
    let Changed { outcome, live, archived, .. } = changed;
    let files: Vec<&Rc<Digest>> = live.files.iter().chain(&archived).collect();
    let topics: HashSet<&str> = outcome.value.iter().map(|(_, fact)| fact.topic.as_str()).collect();
    let mut places: HashMap<String, Vec<Place>> = HashMap::default();
    for (sheet, file) in files.iter().enumerate().filter(|(_, file)| topics.contains(file.topic()))
    {
        for (fact, row) in file.rows().enumerate() {
            places.entry(fact::id(row.identity, 0)).or_default().push(Place { sheet, fact });
        }
    }
    let sheets = live.sheets();
    let neighbours = Neighbours::new(&sheets, outcome.value.len());
    let fact_at = |place: Place| files[place.sheet].fact(place.fact);
    let paths: Vec<String> = archived.iter().map(|file| file.head.path.clone()).collect();
    outcome.map(|written| {
        let result = |(action, fact): (Action, Fact)| {
            let candidates = places.get(&fact.id).into_iter().flatten();
            let distance =
                |place: &&Place| files[place.sheet].row(place.fact).line.abs_diff(fact.line);
            // A fact that a later one of the same batch replaced is nowhere any more.
            let place = candidates.min_by_key(|place| (place.sheet, distance(place))).copied();
            let similar = place.map(|place| neighbours.of(place)).unwrap_or_default();
            let similar = similar.into_iter().map(fact_at).collect();
            Written { action, fact: place.map_or(fact, fact_at), similar, archived: Vec::new() }
        };
        let mut results: Vec<Written> = written.into_iter().map(result).collect();
        if let Some(last) = results.last_mut() {
            last.archived.clone_from(&paths);
        }
        WrittenBatch { results, archived: paths }
    })
}
