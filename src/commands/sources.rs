//! Searching the reference folders that the owner grants. Nothing of them is cached, since the
//! cache lies in the agent's directory and they are never copied there.

use std::path::Path;

use schemars::JsonSchema;
use serde::Serialize;

use crate::agent::Agent;
use crate::document::Document;
use crate::error::{Error, Outcome, Result, Warning, WarningKind};
use crate::search::score::explanation;
use crate::search::{self, FactToIndex, Request, Signal, TermTable};
use crate::snapshot::Snapshot;
use crate::store::{Folder, View};
use crate::text::encoding::readable;
use crate::text::visible::{self, passage, visible};
use crate::text::{lines, names};

/// A run of lines is divided into paragraphs of at most this many bytes.
const LONGEST: usize = 2400;
/// The files that are read. The first two kinds are Markdown.
const SUFFIXES: [&str; 5] = ["md", "markdown", "txt", "text", "rst"];
/// How many characters of a paragraph the text of an answer shows.
const SHOWN: usize = 1200;

/// The answer to a search of the reference folders.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Passages {
    /// The best paragraphs, best first.
    pub hits: Vec<Passage>,
    /// Whether more match than the limit let through.
    pub more: bool,
}

/// A paragraph of a reference file. Suspect values in it are redacted.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Passage {
    /// A short hash of its file and text.
    pub id: String,
    /// Its file, from the reference folder.
    pub file: String,
    /// The whole path of its file.
    pub path: String,
    /// The headings above it, or else the file's title.
    pub heading: Option<String>,
    /// The number of its first line, from 1.
    pub line: usize,
    /// What it says.
    pub text: String,
    /// If asked for, the parts of its score.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub signals: Vec<Signal>,
}

impl Passages {
    /// Renders the hits for a query, safe to print.
    pub fn text(&self, query: &str) -> String {
        visible::hit_list(self.hits.iter().map(|hit| hit.item(query)), self.more)
    }
}

impl Passage {
    /// Renders the passage as a list item that is safe to print.
    pub fn item(&self, query: &str) -> String {
        let heading =
            self.heading.as_ref().map(|heading| format!("[{heading}] ")).unwrap_or_default();
        let item =
            format!("- {}:{} {heading}{}", self.path, self.line, passage(&self.text, query, SHOWN));
        visible(&item).replace('\n', "\n  ") + "\n" + &explanation(&self.signals)
    }
}

/// A reference file, redacted.
struct Reference {
    file: String,
    path: String,
    title: Option<String>,
    paragraphs: Vec<Paragraph>,
}

struct Paragraph {
    section: Option<String>,
    line: usize,
    text: String,
}

pub(crate) fn search_sources(
    agent: &Agent,
    query: &str,
    limit: usize,
    explain: bool,
) -> Result<Outcome<Passages>> {
    let snapshot = Snapshot::new(agent, View::of_nothing());
    if agent.settings.sources.is_empty() {
        snapshot.warn(Warning::new(WarningKind::NoSources, "this agent has no reference folders; its owner lists them under `sources` in its settings"));
    }
    let mut references = Vec::new();
    for source in &agent.settings.sources {
        read_source(&snapshot, source, &mut references)
            .unwrap_or_else(|error| snapshot.warn_of_skipped(&error));
    }
    let term_tables: Vec<TermTable> = references.iter().map(Reference::term_table).collect();
    let request = Request {
        is_unasked: false,
        query,
        today: agent.clock().today(),
        include_expired: true,
        explain: if explain { limit } else { 0 },
    };
    let ranked = search::rank(&term_tables.iter().collect::<Vec<_>>(), &request);
    let more = ranked.len() > limit;
    let hits = ranked
        .into_iter()
        .take(limit)
        .map(|hit| references[hit.place.term_table].passage(hit.place.fact, hit.signals));
    Ok(Outcome::new(Passages { hits: hits.collect(), more }, snapshot.close()))
}

fn read_source(
    snapshot: &Snapshot<'_>,
    source: &Path,
    references: &mut Vec<Reference>,
) -> Result<()> {
    let failed = |cause| Error::io("open", source.display(), &cause);
    let source = source.canonicalize().map_err(failed)?;
    let lone_file = source
        .file_name()
        .filter(|_| source.is_file())
        .map(|name| name.to_string_lossy().into_owned());
    let top = source.parent().filter(|_| lone_file.is_some()).unwrap_or(&source);
    let folder = Folder::open(top).map_err(failed)?;
    let is_text = |path: &String| {
        path.rsplit_once('.').is_some_and(|(_, suffix)| {
            SUFFIXES.iter().any(|known| suffix.eq_ignore_ascii_case(known))
        })
    };
    let files = match lone_file {
        Some(name) => vec![name],
        None => {
            // A grant that happens to hold the store does not open other agents' memory.
            let store = snapshot
                .agent
                .root
                .path()
                .canonicalize()
                .ok()
                .filter(|store| store.starts_with(top));
            let listing = folder.list("", "", &|path| {
                store.as_ref().is_none_or(|store| !top.join(path).starts_with(store))
            })?;
            listing
                .skipped
                .iter()
                .for_each(|(_, error)| snapshot.warn_of_skipped(&error.clone().at(top.display())));
            listing.files.into_iter().map(|file| file.path).filter(is_text).collect()
        }
    };
    for file in files {
        match folder.read_text(&file) {
            Ok(content) => {
                let text = snapshot
                    .scanner
                    .redact_file("", &content.map(|content| content.text).unwrap_or_default());
                let file = snapshot.scanner.redact_path(&file);
                references.push(Reference::of(top.join(&file).display().to_string(), file, text));
            }
            Err(error) => snapshot.warn_of_skipped(&error.at(top.display())),
        }
    }
    Ok(())
}

impl Reference {
    fn of(path: String, file: String, text: String) -> Self {
        let mut reference = Self { file, path, title: None, paragraphs: Vec::new() };
        if !reference
            .file
            .to_ascii_lowercase()
            .rsplit('.')
            .take(1)
            .any(|suffix| SUFFIXES[..2].contains(&suffix))
        {
            reference.add(None, 1, &text);
            return reference;
        }
        let document = Document::parse(text);
        reference.title =
            document.title().and_then(|at| Some(document.blocks()[at].heading()?.text.clone()));
        for (at, fact) in document.facts() {
            reference.add(
                document.section_of(at),
                document.blocks()[at].line,
                &document.source()[fact.lead..fact.text_span.end],
            );
        }
        reference
    }

    /// Adds text that starts on `line`, divided at blank lines and wherever it runs long.
    fn add(&mut self, section: Option<&str>, line: usize, text: &str) {
        let mut is_open = false;
        for (content, line) in lines::split(&readable(text)).map(str::trim_end).zip(line..) {
            match self.paragraphs.last_mut() {
                _ if content.is_empty() => {}
                Some(last) if is_open && last.text.len() + content.len() < LONGEST => {
                    last.text.extend(["\n", content])
                }
                _ => self.paragraphs.push(Paragraph {
                    section: section.map(str::to_owned),
                    line,
                    text: content.to_owned(),
                }),
            }
            is_open = !content.is_empty();
        }
    }

    fn term_table(&self) -> TermTable {
        let entries = self.paragraphs.iter().map(|paragraph| FactToIndex {
            section: paragraph.section.as_deref(),
            text: &paragraph.text,
            ..FactToIndex::default()
        });
        TermTable::build(
            self.file.rsplit_once('.').map_or(&self.file, |(stem, _)| stem),
            self.title.as_deref(),
            entries,
        )
    }

    fn passage(&self, position: usize, signals: Vec<Signal>) -> Passage {
        let Paragraph { section, line, text } = &self.paragraphs[position];
        Passage {
            id: names::short_id(names::hash_parts([self.path.as_str(), text])),
            file: self.file.clone(),
            path: self.path.clone(),
            heading: section.clone().or_else(|| self.title.clone()),
            line: *line,
            text: text.clone(),
            signals,
        }
    }
}
