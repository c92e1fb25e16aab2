//! Adding, replacing and confirming facts.

mod restated;
mod rivals;
pub mod writer;

use std::collections::BTreeSet;
use std::rc::Rc;

use chrono::NaiveDate;
use foldhash::{HashMap, HashSet};
use schemars::JsonSchema;
use serde::Serialize;

use crate::agent::{Agent, TopicName, input};
use crate::document::SECTION_SEPARATOR;
use crate::error::{Error, Outcome, Result};
use crate::guard::Labels;
use crate::search::{Neighbours, Place};
use crate::snapshot::updates::Updates;
use crate::snapshot::{Fact, FactList, FileFacts, fact};
use crate::text::Clock;
use crate::text::visible::{archived_line, counted, excerpt, some_of, visible};
use crate::transaction::{self, Changed, OperationKind, Transaction};

const NO_LAST_DAY: [&str; 3] = ["never", "none", "forever"];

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
    /// Whether to take the last day off the fact that it corrects or repeats.
    pub clears_until: bool,
    /// The day on which it was stated; today if none is given.
    pub on: Option<NaiveDate>,
    /// Where it came from.
    pub source: Option<String>,
    /// Whether a correction that names no source is to have none, and not the old one.
    pub(crate) clears_source: bool,
}

/// What a write did with a fact.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Action {
    /// It is new.
    Added,
    /// It took the place of another.
    Replaced,
    /// It was there already, and its date is renewed.
    Confirmed,
    /// A fact that was stated later has its key, so it went to the archive.
    Superseded,
    /// It waits for a person, and nothing has changed yet.
    Proposed,
}

/// The result of writing one fact.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Written {
    /// What was done.
    pub action: Action,
    /// The fact as it now stands.
    pub fact: Fact,
    /// The fact that it took the place of, as that was.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replaced: Option<Fact>,
    /// The later fact that keeps the key, if it is [`Action::Superseded`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub superseded_by: Option<Fact>,
    /// An earlier fact that it probably replaces. That stays until it is forgotten.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outdates: Option<Fact>,
    /// Up to three facts that it may repeat or make obsolete.
    pub similar: Vec<Fact>,
    /// The archive files that a hard cap made; in a batch, the last result has them.
    pub archived: Vec<String>,
}

/// The result of writing several facts.
#[derive(Debug, Clone, Serialize, JsonSchema)]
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

    /// Reads the last day as a person gives it: a date, or `never`.
    pub fn set_until(&mut self, text: &str, clock: Clock) -> Result<()> {
        self.clears_until = NO_LAST_DAY.iter().any(|word| word.eq_ignore_ascii_case(text.trim()));
        let day = (!self.clears_until).then(|| clock.parse_day(text));
        self.until = day.transpose().map_err(|error| error.at("until"))?;
        Ok(())
    }
}

impl Written {
    /// Says what was done, and which facts to look at because of it.
    pub fn text(&self) -> String {
        if self.action == Action::Proposed {
            return format!("proposed for {}\n", self.fact.topic);
        }
        let mut text = format!("{} {} in {}\n", self.action.name(), self.fact.id, self.fact.topic);
        let brief = |other: &Fact| Fact { text: excerpt(&other.text, 160), ..other.clone() };
        if let Some(old) = &self.replaced {
            text.push_str(&format!("It takes the place of:\n{}", brief(old).item()));
        }
        if let Some(later) = &self.superseded_by {
            let news = "It is in the archive, since a fact with its key was stated later and stays";
            text.push_str(&format!("{news}:\n{}", brief(later).item()));
        }
        // A fact is replaced in place, where the writer may not have meant it to stand.
        if let Some(lead_in) = &self.fact.lead_in {
            text.push_str(&format!("It stands under \"{}\"\n", visible(&excerpt(lead_in, 160))));
        }
        if let Some(old) = &self.outdates {
            let item = brief(old).item();
            let id = &old.id;
            text.push_str(&if self.fact.until.is_some() && old.until.is_none() {
                format!("Until its last day, it probably stands in for this:\n{item}")
            } else if [" and ", "; "].iter().any(|joint| old.text.contains(joint) && !self.fact.text.contains(joint)) {
                format!("It probably changes a part of this; if so, run `mem update {id}` with the whole new text:\n{item}")
            } else {
                format!("It probably replaces this; if so, run `mem forget {id}`:\n{item}")
            });
        }
        let is_named = |other: &&Fact| self.outdates.as_ref().is_some_and(|old| old.id == other.id);
        let similar: Vec<Fact> =
            self.similar.iter().filter(|it| !is_named(it)).map(brief).collect();
        if !similar.is_empty() {
            text.push_str("Similar; forget or update any that this makes untrue:\n");
        }
        text + &FactList::of(&similar).text() + &archived_line(&self.archived)
    }
}

impl Action {
    /// Returns the name that the action has in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Added => "added",
            Self::Replaced => "replaced",
            Self::Confirmed => "confirmed",
            Self::Superseded => "superseded",
            Self::Proposed => "proposed",
        }
    }
}

pub(crate) fn write(agent: &Agent, draft: &Draft) -> Result<Outcome<Written>> {
    let mut outcome = write_batch(agent, std::slice::from_ref(draft))?;
    let written = outcome.value.results.pop().ok_or_else(empty_text)?;
    Ok(outcome.map(|_| written))
}

pub(crate) fn write_batch(agent: &Agent, drafts: &[Draft]) -> Result<Outcome<WrittenBatch>> {
    let checked = drafts.iter().zip(0..).map(|(draft, number)| {
        checked(agent, draft).map_err(|error| agent.without_secrets(error.about_item(number)))
    });
    let drafts = checked.collect::<Result<Vec<_>>>()?;
    let changed = transaction::run(agent, OperationKind::Write, |transaction| {
        let written = writer::write_all(transaction, &drafts)?;
        transaction.reason = reason(&written);
        let capped = capped_files(transaction, &written);
        Ok((written, capped))
    })?;
    if changed.outcome.proposed.is_empty() {
        return Ok(report(changed, agent.clock().today()));
    }
    let proposed =
        |it| Written { action: Action::Proposed, replaced: None, superseded_by: None, ..it };
    let batch = |(written, _): (Vec<_>, _)| WrittenBatch {
        results: written.into_iter().map(proposed).collect(),
        archived: Vec::new(),
    };
    Ok(changed.outcome.map(batch))
}

/// Returns the draft with its parts tidied, or says why it cannot be written anywhere.
pub(crate) fn checked(agent: &Agent, draft: &Draft) -> Result<Draft> {
    let guard = &agent.guard;
    let tidy = |part: &Option<String>, check: fn(&_, &str) -> Result<String>| {
        part.as_deref().map(|part| check(guard, part)).transpose()
    };
    let draft = Draft {
        text: draft.text.trim().to_owned(),
        topic: tidy(&draft.topic, |guard, name| Ok(TopicName::new(guard, name)?.into_string()))?,
        key: tidy(&draft.key, input::key)?,
        section: tidy(&draft.section, input::section)?,
        source: draft.source.as_deref().map(str::trim).filter(|s| !s.is_empty()).map(str::to_owned),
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
    let cap = agent.settings.caps.fact;
    let hint = "split it into facts, or keep the document elsewhere and store where it is";
    input::refuse_excess("fact", draft.text.len(), cap, hint)?;
    input::refuse_excess("source", source.len(), cap, "name the source in a few words")?;
    Ok(draft)
}

fn empty_text() -> Error {
    Error::usage(
        "the fact is empty",
        "give its text, as in: mem write \"Invoices go out on the 5th.\"",
    )
}

fn reason(written: &[Written]) -> String {
    let mut topics: Vec<&str> = written.iter().map(|it| it.fact.topic.as_str()).collect();
    topics.sort_unstable();
    topics.dedup();
    match written {
        [] => String::new(),
        [Written { action: Action::Superseded, fact, .. }] => {
            format!("archived an older fact in {}", fact.topic)
        }
        [Written { action, fact, .. }] => format!("{} a fact in {}", action.name(), fact.topic),
        _ => format!("wrote {} in {}", counted(written.len(), "fact"), some_of(&topics, 3)),
    }
}

/// Returns the files that a cap made of the topics written to, but for those that the write changed.
fn capped_files(transaction: &Transaction<'_>, written: &[Written]) -> Vec<Rc<FileFacts>> {
    let snapshot = transaction.snapshot;
    let topics: BTreeSet<&str> = written.iter().map(|it| it.fact.topic.as_str()).collect();
    let files = topics.into_iter().flat_map(|topic| snapshot.capped_files(topic));
    let paths = files
        .map(|file| &file.info.path)
        .filter(|path| !transaction.open_files.contains_key(*path));
    paths.filter_map(|path| snapshot.loaded_file(path).cloned()).collect()
}

/// Finds each written fact where it ended up, its neighbours, and the fact that it outdates.
fn report(
    changed: Changed<(Vec<Written>, Vec<Rc<FileFacts>>)>,
    today: NaiveDate,
) -> Outcome<WrittenBatch> {
    let Changed { mut outcome, live, archived, .. } = changed;
    let capped = std::mem::take(&mut outcome.value.1);
    let outcome = outcome.map(|(written, _)| written);
    let files: Vec<&FileFacts> =
        live.files.iter().chain(&capped).chain(&archived).map(|file| &**file).collect();
    let known = live.files.len() + capped.len();
    let topics: HashSet<&str> = outcome.value.iter().map(|it| it.fact.topic.as_str()).collect();
    let mut places: HashMap<String, Vec<Place>> = HashMap::default();
    for (term_table, file) in files.iter().enumerate().filter(|(at, file)| {
        topics.contains(file.topic()) && !(live.files.len()..known).contains(at)
    }) {
        for (fact, row) in file.rows().enumerate() {
            places.entry(fact::id(row.identity, 0)).or_default().push(Place { term_table, fact });
        }
    }
    let term_tables: Vec<_> = files[..known].iter().map(|file| file.term_table()).collect();
    let neighbours = Neighbours::new(&term_tables, outcome.value.len());
    let updates = Updates::new(&files[..known], neighbours, today);
    let fact_at = |place: Place| files[place.term_table].fact(place.fact);
    let made = archived.iter().filter(|file| file.is_capped());
    let paths: Vec<String> = made.map(|file| file.info.path.clone()).collect();
    outcome.map(|written| {
        let result = |written: Written| {
            let (fact, is_superseded) = (&written.fact, written.action == Action::Superseded);
            let candidates = places.get(&fact.id).into_iter().flatten();
            let distance =
                |place: &&Place| files[place.term_table].row(place.fact).line.abs_diff(fact.line);
            // A fact that a later one of the same batch replaced is nowhere any more.
            let place = candidates.min_by_key(|place| (place.term_table, distance(place))).copied();
            let sought = place.filter(|place| !is_superseded && place.term_table < known);
            let similar = sought.map(|place| updates.neighbours().of(place)).unwrap_or_default();
            let added = sought.filter(|_| written.action == Action::Added);
            let outdates = added.and_then(|place| updates.replaced_by(place)).map(fact_at);
            let is_fact = |at: &Place| !files[at.term_table].info.labels.contains(&at.fact);
            let similar = similar.into_iter().filter(is_fact).map(fact_at).collect();
            Written { fact: place.map_or(written.fact, fact_at), outdates, similar, ..written }
        };
        let mut results: Vec<Written> = written.into_iter().map(result).collect();
        if let Some(last) = results.last_mut() {
            last.archived.clone_from(&paths);
        }
        WrittenBatch { results, archived: paths }
    })
}
