//! Markdown, whichever tool wrote it: a file becomes a topic, and each of its blocks a fact.

use std::path::{Path, PathBuf};

use chrono::NaiveDate;
use foldhash::HashMap;

use super::haul::{Haul, Spot};
use super::sources::Source;
use super::{Format, json, own};
use crate::document::{Addition, Body, Document, Form, FrontMatter, Link, SEPARATOR, Wording};
use crate::memory::layout::{self, ARCHIVE, INDEX_TOPIC};
use crate::memory::{Arrival, Bundle, Reason, Shelved};
use crate::text::{dates, lines, names};

/// The topic for what an index says besides its links.
const GENERAL: &str = "general";
/// Where tools keep their files. A topic has one name, whether this folder or its parent is imported.
const MEMORY_FOLDERS: [&str; 3] = ["memory", "memories", "memory-bank"];
/// The fields of front matter that say when a file's facts were last stated, best first.
const DATE_FIELDS: [&str; 4] = ["modified", "updated", "date", "created"];

/// The link lines of indexes, which can be judged only when all files are known.
#[derive(Default)]
pub(super) struct Links {
    /// The record, the index's bundle, and the link with the file that it leads to.
    lines: Vec<(usize, usize, Link, PathBuf)>,
    bundles: HashMap<PathBuf, usize>,
}

pub(super) fn read(haul: &mut Haul<'_>, source: &Source, text: &str) -> Format {
    if own::read_state(haul, source, text) {
        return Format::Mem;
    }
    let text = lines::with_ending(text, "\n");
    let is_index = names::same(source.name(), INDEX_TOPIC);
    let document = Document::parse_as(text, is_index);
    let format = haul.import.format.unwrap_or_else(|| detect(source, &document));
    let bundle = haul.bundles.len();
    haul.bundles.push(head(source, &document, is_index));
    haul.links.bundles.insert(source.shown.clone(), bundle);
    if format == Format::Hermes {
        haul.bundles[bundle] =
            Bundle { topic: haul.bundles[bundle].topic.clone(), ..Bundle::default() };
        read_entries(haul, bundle, document.source());
        return format;
    }
    let of_name = source.name().get(..10).and_then(dates::iso_day);
    let date = (!source.is_agents)
        .then(|| of_name.or_else(|| date_in(haul, document.front_matter()?)))
        .flatten();
    Reader { bundle, folder: source.shown.parent(), date, spot: None }.read(haul, &document);
    format
}

/// Names the tool. All but Hermes are read alike, so a wrong guess among those costs nothing.
fn detect(source: &Source, document: &Document) -> Format {
    let path = std::path::absolute(&source.shown).unwrap_or_default();
    let is_under = |folder: &str| path.iter().any(|part| part == folder);
    let fields = document.front_matter().map_or("", |front| front.fields());
    let has_field = |name: &str| fields.lines().any(|line| line.trim_start().starts_with(name));
    // A file with one entry has no separator, but Hermes keeps a lock file beside each.
    let in_hermes =
        is_under("memories") && (is_under(".hermes") || path.with_extension("md.lock").exists());
    if source.is_agents {
        Format::Mem
    } else if in_hermes || has_entries(document) {
        Format::Hermes
    } else if has_field("permalink:") {
        Format::BasicMemory
    } else if is_under("memory-bank") {
        Format::Cline
    } else if is_under(".letta") {
        Format::Letta
    } else if is_under(".openclaw") || document.source().contains("<!-- observed:") {
        Format::OpenClaw
    } else if is_under(".claude") || has_field("originSessionId:") {
        Format::ClaudeCode
    } else {
        Format::Markdown
    }
}

/// Tells whether a line of the text, outside code, is Hermes's separator.
fn has_entries(document: &Document) -> bool {
    let mut prose = document.facts().filter(|(_, fact)| fact.form != Form::Code);
    prose.any(|(at, _)| document.lines_of(at).lines().any(|line| line.trim_end() == "§"))
}

/// Reads Hermes's entries, each of which is one fact however many lines it has.
fn read_entries(haul: &mut Haul<'_>, bundle: usize, text: &str) {
    let lines: Vec<(&str, usize)> = text.lines().zip(1..).collect();
    for entry in lines.split(|(line, _)| line.trim() == "§") {
        if let Some((_, line)) = entry.iter().find(|(line, _)| !line.trim().is_empty()) {
            let text: Vec<&str> = entry.iter().map(|(line, _)| *line).collect();
            haul.add_fact(bundle, Spot::line(*line), json::fact(&text.join("\n")));
        }
    }
}

/// Returns a bundle with what a file says of itself.
fn head(source: &Source, document: &Document, is_index: bool) -> Bundle {
    let (stem, front) = (source.stem_and_extension().0, document.front_matter());
    let field = |name: &str| front?.text(name);
    let stem = match stem.split_once('/') {
        Some((folder, rest)) if MEMORY_FOLDERS.contains(&folder) && !source.is_agents => rest,
        _ => stem,
    };
    let path = layout::live_path(stem);
    let is_archived = layout::is_archived(&path);
    let topic = match stem.rsplit_once('/') {
        _ if is_archived => layout::topic_of(&path).unwrap_or(stem),
        Some((folder, _)) if is_index && !source.is_agents => folder,
        None if stem == "-" || (is_index && !source.is_agents) => GENERAL,
        _ => stem,
    };
    let title = document.title().and_then(|at| document.blocks()[at].heading());
    let title = title.map(|heading| heading.text.clone()).or_else(|| field("title"));
    let is_own = topic != GENERAL || !is_index;
    Bundle {
        topic: topic.to_owned(),
        // An index's title, such as `Memory`, says nothing of the topic; another may be a cue.
        title: title.filter(|title| is_own || !title.to_lowercase().contains("memory")),
        description: field("description"),
        front_matter: front
            .filter(|front| front.broken_at().is_none())
            .map(|front| front.fields().to_owned()),
        shelved: is_archived
            .then(|| Shelved { name: Some(source.name().to_owned()), reason: field("reason") }),
        has_stub: document.find(|body| *body == Body::Stub).next().is_some(),
        is_copy: source.is_agents,
        facts: Vec::new(),
    }
}

/// Reads a date from the front matter. Claude Code nests its own under `metadata`.
fn date_in(haul: &mut Haul<'_>, front: FrontMatter<'_>) -> Option<NaiveDate> {
    let (name, value) = DATE_FIELDS.iter().find_map(|name| {
        front.fields().lines().find_map(|line| {
            let value = line.trim_start().strip_prefix(name)?.strip_prefix(':')?;
            Some((name, value.trim().trim_matches(['"', '\''])))
                .filter(|(_, value)| value.contains(|c: char| c.is_ascii_digit()))
        })
    })?;
    let day = json::day(haul, value);
    if day.is_none() {
        haul.warn(
            "date",
            &format!("`{name}` is ambiguous or no date, and dates no fact; write it as YYYY-MM-DD"),
        );
    }
    day
}

/// Takes the blocks of a document as the facts of a bundle.
pub(super) struct Reader<'a> {
    pub bundle: usize,
    /// Where the file lies, which is where its links start.
    pub folder: Option<&'a Path>,
    /// The date of the facts that have no better one.
    pub date: Option<NaiveDate>,
    /// The place of the whole, if the document's lines are not those of a file.
    pub spot: Option<Spot>,
}

impl Reader<'_> {
    pub fn read(&self, haul: &mut Haul<'_>, document: &Document) {
        let blocks = document.blocks();
        for (at, block) in blocks.iter().enumerate() {
            let (spot, text) =
                (self.spot.unwrap_or(Spot::line(block.line)), document.lines_of(at).trim());
            let is_bare = || blocks.get(at + 1).is_none_or(|next| next.under != Some(at));
            match &block.body {
                Body::Fact(_) if text.lines().all(is_inclusion) => {
                    haul.skip(spot, "it includes another file; name that to import it");
                }
                Body::Fact(_) => self.read_fact(haul, document, at, spot),
                Body::Link(link) => {
                    let record = haul.skip(spot, "a line of the index, which mem keeps itself");
                    let target = self.folder.unwrap_or(Path::new("")).join(&link.target);
                    haul.links.lines.push((record, self.bundle, link.clone(), target));
                }
                Body::Section(_) if is_bare() => {
                    _ = haul.skip(spot, "a heading with nothing under it")
                }
                Body::Layout
                    if text.starts_with("<!--")
                        && text != SEPARATOR
                        && observation(text).is_none() =>
                {
                    haul.skip(spot, "a comment");
                }
                _ => {}
            }
        }
    }

    fn read_fact(&self, haul: &mut Haul<'_>, document: &Document, at: usize, spot: Spot) {
        let Some(statement) = document.blocks()[at].statement() else { return };
        let above = at.checked_sub(1).and_then(|above| observation(document.lines_of(above)));
        let (observed, is_superseded) = above.unwrap_or_default();
        // A heading with a day to come is a plan, and no journal's.
        let headings = document.headings_above(at).filter_map(|at| document.blocks()[at].heading());
        let of_journal = headings
            .filter(|_| !haul.bundles[self.bundle].is_copy)
            .find_map(|heading| dates::opening_day(&heading.text))
            .filter(|day| *day <= haul.memory.clock().today());
        let mut wording = statement.wording.clone();
        wording.stamp.date = wording.stamp.date.or(observed).or(of_journal).or(self.date);
        let section = document.section_of(at).map(str::to_owned);
        let bundle = if is_superseded { self.superseded(haul) } else { self.bundle };
        haul.add_fact(bundle, spot, Addition { section, wording, form: statement.form });
        if is_superseded {
            haul.remark("marked as superseded, so it is in the archive");
        }
    }

    fn superseded(&self, haul: &mut Haul<'_>) -> usize {
        let Bundle { topic, title, .. } = &haul.bundles[self.bundle];
        let (topic, title) = (topic.clone(), title.clone());
        let shelved =
            Some(Shelved { name: None, reason: Some(Reason::Superseded.name().to_owned()) });
        let label = format!("{ARCHIVE} {}", self.bundle);
        haul.bundle_called(label, || Bundle { topic, title, shelved, ..Bundle::default() })
    }
}

/// Tells whether a line is only `@path`, with which Claude Code loads another file.
fn is_inclusion(line: &str) -> bool {
    let line = line.trim().trim_start_matches(['-', '*', ' ']);
    line.strip_prefix('@').is_some_and(|path| {
        !path.contains(char::is_whitespace) && (path.contains(['/', '.']) || path == "README")
    })
}

/// Reads OpenClaw's `<!-- observed: DATE | status: active -->` as the date, and whether the entry
/// below it is superseded.
fn observation(comment: &str) -> Option<(Option<NaiveDate>, bool)> {
    let inside = comment.trim().strip_prefix("<!--")?.trim_start().strip_prefix("observed:")?;
    Some((dates::find_day(inside).map(|(_, day)| day), inside.contains("superseded")))
}

/// Has each line of an index describe its topic. Where its file is not imported, the line is all
/// that is known, and becomes a fact.
pub(super) fn follow_up_links(haul: &mut Haul<'_>) {
    for (record, index, link, target) in std::mem::take(&mut haul.links.lines) {
        match (haul.links.bundles.get(&target), link.description) {
            (Some(bundle), description) => {
                let bundle = &mut haul.bundles[*bundle];
                let description = description.filter(|_| bundle.shelved.is_none());
                bundle.description = bundle.description.take().or(description);
            }
            (None, Some(description)) => {
                let text = format!("{} — {description}", link.title);
                let fact = Addition::item(Wording { text, ..Wording::default() });
                haul.bundles[index].facts.push(Arrival { fact, record });
                haul.records[record].skipped = None;
                haul.records[record].remark =
                    Some("it links to a file that is not imported, so its words are a fact");
            }
            (None, None) => {
                haul.records[record].skipped =
                    Some("it links to a file that is not imported".into())
            }
        }
    }
    // The index of an agent is a topic only if it holds facts.
    haul.bundles.retain(|bundle| bundle.topic != INDEX_TOPIC || !bundle.facts.is_empty());
}
