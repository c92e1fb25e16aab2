//! Markdown, whichever tool wrote it: a file becomes a topic, and each of its blocks a fact.

use std::path::Path;

use chrono::NaiveDate;
use unicode_normalization::UnicodeNormalization;

use super::{json, links, own};
use crate::document::{Addition, Body, COPY_MARK, Document, Form, FrontMatter, Role, SEPARATOR};
use crate::error::WarningKind;
use crate::guard::Kind;
use crate::import::add::{ArchiveInfo, Bundle, fit};
use crate::import::collected::{Collected, RecordPlace};
use crate::import::format::Format;
use crate::import::sources::Source;
use crate::snapshot::ArchiveReason;
use crate::store::layout::{self, ARCHIVE, DEFAULT_TOPIC, INDEX_TOPIC};
use crate::text::{dates, lines, names};

/// Where tools keep their files. A topic has one name, whether this folder or its parent is imported.
const MEMORY_FOLDERS: [&str; 3] = ["memory", "memories", "memory-bank"];
/// The fields of front matter that say when a file's facts were last stated, best first.
const DATE_FIELDS: [&str; 4] = ["modified", "updated", "date", "created"];
/// The extensions that mark `@name` as a file.
const INCLUDED: [&str; 9] = ["md", "markdown", "mdc", "rst", "txt", "json", "toml", "yaml", "yml"];

pub(crate) fn read(collected: &mut Collected<'_>, source: &Source, text: &str) -> Format {
    if own::read_state(collected, source, text) {
        return Format::Mem;
    }
    let text = lines::with_ending(text, "\n");
    let is_index = names::same(source.name(), INDEX_TOPIC);
    let role = if is_index { Role::Index } else { Role::of(&layout::live_path(source.name())) };
    let mut document = Document::parse_as(text, role);
    let format = collected.import.format.unwrap_or_else(|| detect(source, &document));
    if format == Format::Hermes && !document.has_entries() {
        document = Document::parse_as(document.source().to_owned(), Role::Entries);
    }
    let bundle = collected.bundles.len();
    let mut head = head(source, &document, is_index);
    // `a b.md` and `a-b.md` are two notes, though as topics their names mean the same.
    let topic = collected.files.topic_of(head.topic.nfc().collect(), str::to_owned);
    if !topic.chars().eq(head.topic.nfc()) {
        collected.warn(
            WarningKind::Renamed,
            &format!(
                "another file's name is spelled alike, so this is the topic `{}`",
                collected.agent.redact(&topic)
            ),
        );
        head.topic = topic;
    }
    collected.bundles.push(head);
    collected.links.bundles.insert(source.shown.clone(), bundle);
    if let Some(line) =
        document.front_matter().filter(says_more).and_then(|front| front.broken_at())
    {
        let message = format!(
            "the front matter is not valid YAML at line {line}, so only its title, description and \
             date are read; fix it to keep its other fields"
        );
        collected.warn(WarningKind::FrontMatter, &message);
    }
    let today = collected.agent.clock().today();
    let of_name = dates::day_in_name(source.name()).filter(|day| *day <= today);
    let date = (!source.is_agents)
        .then(|| of_name.or_else(|| date_in(collected, document.front_matter()?)))
        .flatten();
    MarkdownReader { bundle, folder: source.shown.parent(), date, record_place: None }
        .read(collected, &document);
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
    } else if in_hermes || document.has_entries() {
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
        None if stem == "-" || (is_index && !source.is_agents) => DEFAULT_TOPIC,
        _ => stem,
    };
    let title = document.title().and_then(|at| document.blocks()[at].heading());
    let title = title.map(|heading| heading.text.clone()).or_else(|| field("title"));
    let is_own = topic != DEFAULT_TOPIC || !is_index;
    Bundle {
        topic: topic.to_owned(),
        // An index's title, such as `Memory`, says nothing of the topic; another may be a cue.
        title: title.filter(|title| is_own || !title.to_lowercase().contains("memory")),
        description: field("description"),
        front_matter: front
            .filter(|front| front.broken_at().is_none())
            .map(|front| front.fields().to_owned()),
        archive_info: is_archived
            .then(|| ArchiveInfo { name: Some(source.name().to_owned()), reason: field("reason") }),
        has_stub: document.find(|body| *body == Body::Stub).next().is_some(),
        is_copy: source.is_agents,
        facts: Vec::new(),
    }
}

/// Tells whether front matter has fields besides a name and those that are read even if it is broken.
fn says_more(front: &FrontMatter<'_>) -> bool {
    let mut names = front.fields().lines().filter_map(|line| Some(line.split_once(':')?.0));
    names.any(|name| {
        !["title", "name", "description"].contains(&name) && !DATE_FIELDS.contains(&name)
    })
}

/// Reads a date from the front matter. Claude Code nests its own under `metadata`; one that is
/// nested elsewhere is that of something else.
fn date_in(collected: &mut Collected<'_>, front: FrontMatter<'_>) -> Option<NaiveDate> {
    let mut parent = "";
    let is_own = |line: &&str| !line.trim().is_empty() && !line.starts_with('#');
    let mut fields = Vec::new();
    for line in front.fields().lines().filter(is_own) {
        let is_nested = line.starts_with(char::is_whitespace);
        parent = if is_nested { parent } else { line.trim_end() };
        fields.extend(
            line.trim_start().split_once(':').filter(|_| !is_nested || parent == "metadata:"),
        );
    }
    fields.retain(|(_, value)| value.contains(|c: char| c.is_ascii_digit()));
    for name in DATE_FIELDS {
        let Some((_, value)) = fields.iter().find(|(own, _)| *own == name) else { continue };
        let Some(day) = json::day(collected, value.trim().trim_matches(['"', '\''])) else {
            let message = format!(
                "`{name}` is ambiguous or no date, and dates no fact; write it as YYYY-MM-DD"
            );
            collected.warn(WarningKind::Date, &message);
            return None;
        };
        if day <= collected.agent.clock().today() {
            return Some(day);
        }
    }
    None
}

/// Takes the blocks of a document as the facts of a bundle.
pub(crate) struct MarkdownReader<'a> {
    pub bundle: usize,
    /// Where the file lies, which is where its links start.
    pub folder: Option<&'a Path>,
    /// The date of the facts that have no better one.
    pub date: Option<NaiveDate>,
    /// The place of the whole, if the document's lines are not those of a file.
    pub record_place: Option<RecordPlace>,
}

impl MarkdownReader<'_> {
    pub fn read(&self, collected: &mut Collected<'_>, document: &Document) {
        let blocks = document.blocks();
        let suspects =
            fit::suspect_facts(&collected.scanner, &collected.bundles[self.bundle].topic, document);
        let facts: Vec<usize> = document.facts().map(|(at, _)| at).collect();
        let mut facts = document.additions(facts, |at, fact| {
            suspects.get(&at).into_iter().for_each(|(_, redacted)| fact.wording = redacted.clone());
            fact.wording.stamp.date =
                fact.wording.stamp.date.or_else(|| self.date_of(collected, document, at));
            fact.lead_in.take_if(|above| {
                above.wording.key.is_none() && above.wording.text.lines().all(is_inclusion)
            });
            fact.form = if fact.form == Form::Entry { Form::Item(2) } else { fact.form };
        });
        for (at, block) in blocks.iter().enumerate() {
            let (record_place, text) = (
                self.record_place.unwrap_or(RecordPlace::line(block.line)),
                document.lines_of(at).trim(),
            );
            let is_bare = || blocks.get(at + 1).is_none_or(|next| next.under != Some(at));
            match &block.body {
                Body::Fact(_) if text.lines().all(is_inclusion) => {
                    collected
                        .skip(record_place, "it includes another file; name that to import it");
                }
                Body::Fact(_) => {
                    let Some(fact) = facts.remove(&at) else { continue };
                    self.read_fact(
                        collected,
                        document,
                        (at, record_place),
                        (fact, suspects.get(&at).map(|own| own.0)),
                    );
                }
                Body::Link(link) => {
                    let headings = document.headings_above(at).chain(document.title());
                    let headings =
                        headings.filter_map(|at| Some(blocks[at].heading()?.text.as_str()));
                    let target = self.folder.unwrap_or(Path::new("")).join(&link.target);
                    links::note(
                        collected,
                        (self.bundle, record_place),
                        (link, target),
                        headings.collect(),
                    );
                }
                Body::Section(_) if is_bare() => {
                    _ = collected.skip(record_place, "a heading with nothing under it")
                }
                Body::Layout
                    if (text.starts_with("<!--") || text.starts_with("%%"))
                        && ![SEPARATOR, COPY_MARK].contains(&text)
                        && observation(text).is_none() =>
                {
                    collected.skip(record_place, "a comment");
                }
                _ => {}
            }
        }
    }

    fn read_fact(
        &self,
        collected: &mut Collected<'_>,
        document: &Document,
        (at, record_place): (usize, RecordPlace),
        (fact, kind): (Addition, Option<Kind>),
    ) {
        let (_, is_superseded) = observation_of(document, at);
        let bundle = if is_superseded { self.superseded(collected) } else { self.bundle };
        // Two lists can have the same lead-in and be about different things.
        let may_repeat = document.is_in_sequence(at) || fact.lead_in.is_some();
        collected.add_placed_fact(bundle, record_place, fact, may_repeat);
        collected.note_redacted(kind);
        if is_superseded {
            collected.remark("marked as superseded, so it is in the archive");
        }
    }

    /// Returns the date of a fact that has no stamp.
    fn date_of(
        &self,
        collected: &Collected<'_>,
        document: &Document,
        at: usize,
    ) -> Option<NaiveDate> {
        let of_journal = || {
            let day = document.journal_day(at, collected.agent.clock().today());
            day.filter(|_| !collected.bundles[self.bundle].is_copy)
        };
        observation_of(document, at).0.or_else(of_journal).or(self.date)
    }

    fn superseded(&self, collected: &mut Collected<'_>) -> usize {
        let Bundle { topic, title, .. } = &collected.bundles[self.bundle];
        let (topic, title) = (topic.clone(), title.clone());
        let archive_info = Some(ArchiveInfo {
            name: None,
            reason: Some(ArchiveReason::Superseded.name().to_owned()),
        });
        let label = format!("{ARCHIVE} {}", self.bundle);
        collected.bundle_called(label, || Bundle {
            topic,
            title,
            archive_info,
            ..Bundle::default()
        })
    }
}

/// Tells whether a line is only `@path`, with which Claude Code loads another file. A package such
/// as `@types/node`, or a person's handle, is no path.
fn is_inclusion(line: &str) -> bool {
    let line = line.trim().trim_start_matches(['-', '*', ' ']);
    line.strip_prefix('@').filter(|path| !path.contains(char::is_whitespace)).is_some_and(|path| {
        let extension = path.rsplit_once('.').map_or("", |(_, extension)| extension);
        path.starts_with(['.', '~', '/'])
            || path == "README"
            || INCLUDED.iter().any(|known| known.eq_ignore_ascii_case(extension))
    })
}

fn observation_of(document: &Document, block: usize) -> (Option<NaiveDate>, bool) {
    let above = block.checked_sub(1).and_then(|above| observation(document.lines_of(above)));
    above.unwrap_or_default()
}

/// Reads OpenClaw's `<!-- observed: DATE | status: active -->` as the date, and whether the entry
/// below it is superseded.
fn observation(comment: &str) -> Option<(Option<NaiveDate>, bool)> {
    let inside = comment.trim().strip_prefix("<!--")?.trim_start().strip_prefix("observed:")?;
    Some((dates::find_day(inside).map(|(_, day)| day), inside.contains("superseded")))
}
