//! Making a bundle fit for a file: names that a file can have, and no suspect value.

use foldhash::HashMap;
use unicode_normalization::UnicodeNormalization;

use super::{Bundle, IncomingFact};
use crate::agent::TopicName;
use crate::agent::input::DEEPEST_SECTION;
use crate::agent::topic_name::DEEPEST_TOPIC;
use crate::document::{Addition, Document, Heading, SECTION_SEPARATOR, Wording};
use crate::error::Result;
use crate::guard::{self, Finding, Guard, Kind};
use crate::snapshot::Scanner;
use crate::snapshot::scanner::{redact_span, within};
use crate::store::layout::{self, ARCHIVE, CONVERSATIONS, INDEX_TOPIC};
use crate::text::encoding::is_stand_in;
use crate::text::names;
use crate::transaction::open_file::unplaceable;

/// Leaves room in a file's name for a number and a suffix.
const LONGEST_NAME: usize = 180;
/// A redaction can uncover another value, though hardly a third.
const ROUNDS: usize = 4;

/// The suspect values that were taken out of a bundle.
#[derive(Default)]
pub(crate) struct Redactions {
    /// The number of each record that had one, and its kind.
    pub records: Vec<(usize, Kind)>,
    /// The kind of one in the name, title or front matter.
    pub head: Option<Kind>,
}

impl Bundle {
    /// Respells what a file could not hold, and redacts. Returns what was redacted, and the numbers
    /// of the records that were taken out because no spelling of them reads back.
    pub fn fit(
        &mut self,
        guard: &Guard,
        scanner: &Scanner<'_>,
    ) -> Result<(Redactions, Vec<usize>)> {
        let mut redactions = Redactions::default();
        let parts: Vec<&str> = self.topic.split('/').collect();
        redactions.head = parts.iter().find_map(|part| Some(guard.scan(part).first()?.kind));
        if !(self.is_copy && self.topic == INDEX_TOPIC) {
            self.topic = topic_name(guard, &parts);
        }
        self.title = self.title.as_deref().map(heading).filter(|title| !title.is_empty());
        self.description = self.description.as_deref().map(one_line).filter(|own| !own.is_empty());
        if let Some(archive_info) = &mut self.archive_info {
            archive_info.name = archive_info.name.as_deref().map(|name| file_name(guard, name));
            archive_info.reason.take_if(|word| !word.chars().all(|c| c.is_ascii_lowercase()));
        }
        let mut unfit = Vec::new();
        self.facts.retain_mut(|incoming| {
            redactions.records.extend(incoming.fit(guard).map(|kind| (incoming.record, kind)));
            let can_be_spelled = incoming.fact.can_be_spelled();
            unfit.extend((!can_be_spelled).then_some(incoming.record));
            can_be_spelled
        });
        self.redact(scanner, &mut redactions)?;
        Ok((redactions, unfit))
    }

    /// Redacts the facts as the transaction will see them: in a file, under its title and headings.
    pub(super) fn redact(&mut self, scanner: &Scanner<'_>, made: &mut Redactions) -> Result<()> {
        for _ in 0..ROUNDS {
            let mut document = self.head(None);
            let additions: Vec<_> = self.facts.iter().map(|incoming| &incoming.fact).collect();
            let blocks = document
                .append(&additions)
                .map_err(|fault| unplaceable(&layout::live_path(&self.topic), &fault))?;
            let findings = scanner.findings(&self.topic, &document);
            if findings.is_empty() {
                break;
            }
            let staged = ScannedText { document: &document, findings: &findings };
            made.head = made.head.or(staged.redact_head(self));
            let mut redacted =
                document.additions(blocks.iter().copied(), |at, fact| staged.redact(fact, at));
            for (incoming, block) in self.facts.iter_mut().zip(blocks) {
                let kind =
                    document.headings_above(block).chain([block]).find_map(|at| staged.kind_in(at));
                made.records.extend(kind.map(|kind| (incoming.record, kind)));
                redacted.remove(&block).into_iter().for_each(|fact| incoming.fact = fact);
            }
        }
        Ok(())
    }

    /// Returns a new file with no facts. `fields` open its front matter, unless it has its own.
    pub(super) fn head(&self, fields: Option<&str>) -> Document {
        let title = self.title.clone().unwrap_or_else(|| heading(&layout::title_for(&self.topic)));
        let with_front = |fields: &str| {
            let head = Document::parse(format!("---\n{}\n---\n# {title}\n", fields.trim_end()));
            // Fields that close the front matter early would pass their rest off as facts.
            (head.blocks().len() == 2 && head.front_matter().is_some()).then_some(head)
        };
        let mut fronts = self.front_matter.as_deref().into_iter().chain(fields);
        let mut head =
            fronts.find_map(with_front).unwrap_or_else(|| Document::parse(format!("# {title}\n")));
        if self.description.is_some() && description_of(&head).is_none() {
            // With no fact in the file, there is none that the field could disturb.
            let _ = head.set_field("description", self.description.as_deref());
        }
        head
    }
}

pub(super) fn description_of(document: &Document) -> Option<String> {
    document.front_matter()?.text("description")
}

impl IncomingFact {
    /// Tidies the parts, and redacts those that a file would spell in a way that hides a value.
    fn fit(&mut self, guard: &Guard) -> Option<Kind> {
        let mut kind = None;
        let mut redact = |text: &mut String| {
            let findings = guard.scan(text);
            kind = kind.or(findings.first().map(|finding| finding.kind));
            *text = guard::redact(text, &findings);
        };
        self.fact.section = self.fact.section.as_deref().map(section);
        let wording = &mut self.fact.wording;
        wording.text = wording.text.trim().to_owned();
        wording.stamp.source.iter_mut().for_each(&mut redact);
        if wording.text.contains(|c: char| c.is_control() && !matches!(c, '\n' | '\t')) {
            redact(&mut wording.text);
        }
        kind
    }
}

/// A source, or a bundle spelled as a file, and the suspect values in that.
struct ScannedText<'a> {
    document: &'a Document,
    findings: &'a [Finding],
}

impl ScannedText<'_> {
    fn kind_in(&self, block: usize) -> Option<Kind> {
        Some(within(self.findings, &self.document.blocks()[block].span).first()?.kind)
    }

    fn slice(&self, span: std::ops::Range<usize>) -> String {
        redact_span(self.document.source(), self.findings, span)
    }

    fn heading(&self, block: usize) -> Option<String> {
        let span = self.document.blocks()[block].heading()?.text_span.clone();
        Some(Heading::read_text(&self.slice(span)))
    }

    fn redact_head(&self, bundle: &mut Bundle) -> Option<Kind> {
        let kind = self.document.head().into_iter().find_map(|at| self.kind_in(at))?;
        bundle.title = self.document.title().and_then(|at| self.heading(at));
        if self.document.front_matter().is_some() && self.kind_in(0).is_some() {
            let front = Document::parse(self.slice(self.document.blocks()[0].span.clone()));
            bundle.description = description_of(&front);
            // A mark holds a colon, which can break the YAML around it.
            let sound = front.front_matter().filter(|front| front.broken_at().is_none());
            bundle.front_matter = sound.map(|front| front.fields().to_owned());
        }
        Some(kind)
    }

    fn redact(&self, fact: &mut Addition, block: usize) {
        let headings = self.document.headings_above(block).filter_map(|at| self.heading(at));
        fact.section = headings.reduce(|inner, outer| format!("{outer}{SECTION_SEPARATOR}{inner}"));
        self.wording(block).into_iter().for_each(|wording| fact.wording = wording);
    }

    fn wording(&self, block: usize) -> Option<Wording> {
        let statement = self.document.blocks()[block].statement()?;
        let mut wording = statement.reread(|span| self.slice(span));
        if statement.stamp_span.iter().any(|span| !within(self.findings, span).is_empty()) {
            wording.stamp.unknown.clear();
        }
        Some(wording)
    }
}

/// Returns, by block, each suspect fact of a source as it stands, redacted. The title or the
/// line that gives a value away need not come along with it.
pub fn suspect_facts(
    scanner: &Scanner<'_>,
    topic: &str,
    document: &Document,
) -> HashMap<usize, (Kind, Wording)> {
    let staged = ScannedText { document, findings: &scanner.findings(topic, document) };
    let suspect = |(at, _)| Some((at, (staged.kind_in(at)?, staged.wording(at)?)));
    document.facts().filter_map(suspect).collect()
}

/// Returns the nearest name that a new topic can have.
fn topic_name(guard: &Guard, parts: &[&str]) -> String {
    let mut parts: Vec<String> = parts.iter().map(|part| file_name(guard, part)).collect();
    if parts.len() > DEEPEST_TOPIC {
        let deep = parts.split_off(DEEPEST_TOPIC - 1).join("-");
        parts.push(file_name(guard, &deep));
    }
    let reserved = if parts.len() == 1 { &[INDEX_TOPIC][..] } else { &[ARCHIVE, CONVERSATIONS] };
    if reserved.iter().any(|name| names::same(name, &parts[0])) {
        parts[0].push_str("-notes");
    }
    TopicName::new(guard, &parts.join("/"))
        .map_or_else(|_| "unnamed".to_owned(), TopicName::into_string)
}

/// Returns the nearest name that a file or folder can have, with no suspect value in it.
pub(crate) fn file_name(guard: &Guard, name: &str) -> String {
    let mut name: String = one_line(name).nfc().collect();
    for finding in guard.scan(&name).iter().rev() {
        name.replace_range(finding.span.clone(), "redacted");
    }
    let name = name.replace(['/', '\\'], "-");
    let end = (0..=LONGEST_NAME).rfind(|at| name.is_char_boundary(*at)).unwrap_or(0);
    let name = name[..end].trim_start_matches(['.', ' ']).trim_end();
    match layout::stem(name) {
        _ if name.is_empty() => "unnamed".to_owned(),
        Some(stem) => format!("{stem}-md"),
        None => name.to_owned(),
    }
}

/// Returns a section whose headings a file can hold, with the deepest ones joined.
fn section(path: &str) -> String {
    let mut parts: Vec<String> = path.split(SECTION_SEPARATOR).map(heading).collect();
    if parts.len() > DEEPEST_SECTION {
        let deep = parts.split_off(DEEPEST_SECTION - 1).join(" / ");
        parts.push(deep);
    }
    parts.join(SECTION_SEPARATOR)
}

/// Returns a text as a heading reads it: on one line, and with no closing hashes.
fn heading(text: &str) -> String {
    let spaced = text.replace(|c: char| c.is_control() || is_stand_in(c), " ");
    let mut text = spaced.trim();
    loop {
        match text.trim_end_matches('#') {
            open if open.len() < text.len() && (open.is_empty() || open.ends_with(' ')) => {
                text = open.trim_end();
            }
            _ => return text.to_owned(),
        }
    }
}

fn one_line(text: &str) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control() || is_stand_in(c));
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}
