//! What the files of an import hold, with a numbered record for each thing in them.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use foldhash::HashMap;

use super::add::turns::IncomingTurn;
use super::add::{Bundle, IncomingFact};
use super::format::Format;
use super::naming::TopicNamer;
use super::sources::MOST_FILES;
use super::{Import, ImportProgress, over_limit};
use crate::agent::Agent;
use crate::conversation::PortableState;
use crate::document::Addition;
use crate::error::{Result, Warning, WarningKind};
use crate::guard::Kind;
use crate::snapshot::Scanner;
use crate::store::alias;
use crate::text::json::MOST_RECORDS;

/// Where in a file a record is.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct RecordPlace {
    pub line: Option<usize>,
    /// Its number, from 1, among those that share the line or the JSON value that starts there.
    pub item: Option<usize>,
}

pub(super) struct Record {
    /// The number of its file in [`Collected::paths`].
    pub file: usize,
    pub record_place: RecordPlace,
    /// Why it is left out, if that is known before a look at the agent.
    pub skipped: Option<Cow<'static, str>>,
    pub redacted: Option<Kind>,
    /// What to say of it, should it be imported.
    pub remark: Option<&'static str>,
}

pub(super) struct Collected<'a> {
    pub agent: &'a Agent,
    pub import: &'a Import,
    /// The path of each file, redacted. The last is the one that is being read.
    pub paths: Vec<String>,
    pub records: Vec<Record>,
    pub formats: BTreeSet<Format>,
    pub bundles: Vec<Bundle>,
    pub turns: Vec<IncomingTurn>,
    pub states: Vec<(usize, PortableState)>,
    /// The key for aliases that an export came with.
    pub key: Option<alias::Keys>,
    pub warnings: Vec<Warning>,
    pub links: Links,
    /// The topics of mem0's users, those of entities and blocks, and those of Markdown files.
    pub users: TopicNamer,
    pub things: TopicNamer,
    pub files: TopicNamer,
    pub scanner: Scanner<'a>,
    /// The bundles that [`Self::bundle_called`] has made.
    labels: HashMap<String, usize>,
}

impl RecordPlace {
    pub fn line(line: usize) -> Self {
        Self { line: Some(line), item: None }
    }

    /// Returns the place of the item at `position`, from 0, in what stands here.
    pub fn item(self, position: usize) -> Self {
        Self { item: self.item.or(Some(position + 1)), ..self }
    }
}

impl<'a> Collected<'a> {
    pub fn new(agent: &'a Agent, import: &'a Import) -> Self {
        Self {
            agent,
            import,
            paths: Vec::new(),
            records: Vec::new(),
            formats: BTreeSet::new(),
            bundles: Vec::new(),
            turns: Vec::new(),
            states: Vec::new(),
            key: None,
            warnings: Vec::new(),
            links: Links::default(),
            users: TopicNamer::default(),
            things: TopicNamer::default(),
            files: TopicNamer::default(),
            scanner: Scanner::new(agent),
            labels: HashMap::default(),
        }
    }

    /// Makes a file the one that further records belong to.
    pub fn open(&mut self, path: &Path) {
        let path =
            if path == Path::new("-") { "standard input".into() } else { path.to_string_lossy() };
        let (stem, extension) = path.split_at(path.rfind('.').unwrap_or(path.len()));
        let parts: Vec<String> = stem.split('/').map(|part| self.agent.redact(part)).collect();
        self.paths.push(self.agent.redact(&(parts.join("/") + extension)));
    }

    pub fn path(&self) -> &str {
        self.paths.last().map_or("", String::as_str)
    }

    pub fn record(&mut self, record_place: RecordPlace) -> usize {
        let file = self.paths.len().saturating_sub(1);
        self.records.push(Record {
            file,
            record_place,
            skipped: None,
            redacted: None,
            remark: None,
        });
        self.records.len() - 1
    }

    pub fn skip(
        &mut self,
        record_place: RecordPlace,
        reason: impl Into<Cow<'static, str>>,
    ) -> usize {
        let record = self.record(record_place);
        self.records[record].skipped = Some(reason.into());
        record
    }

    pub fn skip_file(&mut self, reason: impl AsRef<str>) {
        self.skip(RecordPlace::default(), self.agent.redact(reason.as_ref()));
    }

    /// Says something of the last record, should it be imported.
    pub fn remark(&mut self, remark: &'static str) {
        self.records.last_mut().into_iter().for_each(|record| record.remark = Some(remark));
    }

    /// Notes the kind of what the last record held in its source, if it held anything.
    pub fn note_redacted(&mut self, kind: Option<Kind>) {
        self.records.last_mut().into_iter().for_each(|record| record.redacted = kind);
    }

    pub fn warn(&mut self, kind: WarningKind, message: &str) {
        self.warnings.push(Warning::new(kind, format!("{}: {message}", self.path())));
    }

    /// Returns the number of the bundle with this label, which `make` makes the first time.
    pub fn bundle_called(&mut self, label: String, make: impl FnOnce() -> Bundle) -> usize {
        *self.labels.entry(label).or_insert_with(|| {
            self.bundles.push(make());
            self.bundles.len() - 1
        })
    }

    /// Returns the number of the bundle for a topic that has no file of its own in the source.
    pub fn topic(&mut self, topic: &str) -> usize {
        self.bundle_called(format!("topic {topic}"), || Bundle {
            topic: topic.to_owned(),
            ..Bundle::default()
        })
    }

    pub fn add_fact(&mut self, bundle: usize, record_place: RecordPlace, fact: Addition) {
        self.add_placed_fact(bundle, record_place, fact, false);
    }

    /// Adds a fact whose place may be part of what it says.
    pub fn add_placed_fact(
        &mut self,
        bundle: usize,
        record_place: RecordPlace,
        fact: Addition,
        may_repeat: bool,
    ) {
        if fact.wording.text.trim().is_empty() && fact.wording.key.is_none() {
            self.skip(record_place, "it has no text");
            return;
        }
        let record = self.record(record_place);
        if fact.wording.text.len() as u64 > self.agent.settings.caps.fact {
            self.records[record].remark = Some("over caps.fact, and kept whole");
        }
        self.bundles[bundle].facts.push(IncomingFact { fact, record, may_repeat });
    }

    pub fn add_turn(&mut self, record_place: RecordPlace, turn: IncomingTurn) {
        let record = self.record(record_place);
        self.turns.push(IncomingTurn { record, ..turn });
    }

    pub fn add_state(&mut self, record_place: RecordPlace, state: PortableState) {
        let record = self.record(record_place);
        self.states.push((record, state));
    }

    pub fn check_count(&self) -> Result<()> {
        if self.records.len() > MOST_RECORDS {
            return Err(over_limit(format!("the import has over {MOST_RECORDS} records")));
        }
        match self.bundles.iter().filter(|bundle| bundle.archive_info.is_none()).nth(MOST_FILES) {
            Some(_) => Err(over_limit(format!("the import has over {MOST_FILES} topics"))),
            None => Ok(()),
        }
    }

    /// Redacts everything, and leaves out what cannot be stored.
    pub fn fit(&mut self, progress: &dyn Fn(ImportProgress)) -> Result<()> {
        let Self { agent, records, bundles, turns, states, warnings, scanner, .. } = self;
        let total = records.len() as u64;
        let mut done = records.iter().filter(|record| record.skipped.is_some()).count() as u64;
        let mut advance = |count: usize| {
            progress(ImportProgress { counting: "records checked", done, total });
            done += count as u64;
        };
        for bundle in bundles {
            advance(bundle.facts.len());
            let (redactions, unfit) = bundle.fit(&agent.guard, scanner)?;
            for (record, kind) in redactions.records {
                records[record].redacted.get_or_insert(kind);
            }
            for record in unfit {
                records[record].skipped = Some("it cannot be spelled as one fact".into());
            }
            warnings.extend(redactions.head.map(|kind| {
                let place = format!("the name, title or front matter of `{}`", bundle.topic);
                Warning::new(
                    WarningKind::Redacted,
                    format!("a suspect value ({kind}) is redacted in {place}"),
                )
            }));
        }
        let mut note = |record: usize, fitted: Result<Option<Kind>>| {
            advance(1);
            match &fitted {
                Ok(kind) => records[record].redacted = *kind,
                Err(error) => records[record].skipped = Some(error.to_string().into()),
            }
            fitted.is_ok()
        };
        turns.retain_mut(|turn| note(turn.record, turn.fit(agent)));
        states.retain_mut(|(record, state)| note(*record, state.fit(agent)));
        Ok(())
    }
}

#[derive(Default)]
pub(crate) struct Links {
    pub(crate) lines: Vec<LinkLine>,
    /// The bundle of each Markdown file.
    pub bundles: HashMap<PathBuf, usize>,
}

pub(super) struct LinkLine {
    pub record: usize,
    /// The bundle of the index that it stands in.
    pub index: usize,
    pub target: PathBuf,
    pub description: Option<String>,
    /// Its words as a fact, redacted, and the kind of what they held.
    pub fact: Option<(String, Option<Kind>)>,
}
