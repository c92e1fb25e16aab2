//! What readers need of a file as a whole, redacted.

use serde::{Deserialize, Serialize};

use super::dating::{Calendar, Day};
use super::index;
use super::scanner::{Scanner, redact_span};
use crate::document::{Body, Document, Heading};
use crate::error::WarningKind;
use crate::guard::{Finding, Kind};
use crate::store;
use crate::text::{encoding, lines};

/// What is known of a file without a look at its rows.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct FileInfo {
    /// The path, redacted if `secret_in_name`.
    pub path: String,
    pub secret_in_name: Option<Kind>,
    /// The hash of the text that this was made from.
    pub hash: u64,
    pub title: Option<String>,
    pub description: Option<String>,
    /// The other names that its front matter gives it, and its tags, each set joined by commas.
    pub aliases: String,
    pub tags: String,
    pub calendar: Calendar,
    /// Why an archive file was made.
    pub reason: Option<String>,
    /// The keys that the front matter says the topic should have.
    pub requires: Vec<String>,
    /// The patterns of the project's files that the front matter says the topic is about.
    pub paths: Vec<String>,
    /// What counts against the caps: all of a file but the index's link lines.
    pub bytes: u64,
    pub facts: usize,
    /// Whether the properties in its front matter are a row, which follows those of the facts.
    pub has_properties: bool,
    /// The positions of the facts that are pinned, or whose lead-in is.
    pub pinned: Vec<usize>,
    /// The positions of the lead-ins that say nothing without their facts.
    pub labels: Vec<usize>,
    pub newest: Option<Day>,
    pub has_stub: bool,
    /// For an index that is whole and within its limits, a hash of its links.
    pub links: Option<u64>,
    /// The line and kind of each suspect value.
    pub secrets: Vec<(usize, Kind)>,
    /// The line at which the front matter stops being YAML.
    pub broken_front: Option<usize>,
    /// The line of the first mark that a failed merge left.
    pub conflict: Option<usize>,
    /// The first line that is not UTF-8.
    pub stray_byte: Option<usize>,
}

impl FileInfo {
    /// Returns the kind, line and description of what is wrong in a file that still answers.
    pub fn flaws(&self) -> impl Iterator<Item = (WarningKind, usize, &'static str)> + use<> {
        let front = "the front matter is not valid YAML; fix it or quote the value (facts are not affected)";
        let conflict = "a merge left conflict markers; keep one side and delete the markers";
        let front = self.broken_front.map(|line| (WarningKind::FrontMatter, line, front));
        let encoding = "its encoding is not UTF-8, so it is read as Windows-1252; if its letters come out wrong, save it as UTF-8";
        let encoding = self.stray_byte.map(|line| (WarningKind::Encoding, line, encoding));
        front
            .into_iter()
            .chain(self.conflict.map(|line| (WarningKind::Conflict, line, conflict)))
            .chain(encoding)
    }

    pub(crate) fn of(
        scanner: &Scanner<'_>,
        path: &str,
        size: u64,
        document: &Document,
        findings: &[Finding],
    ) -> Self {
        let source = document.source();
        let front = redacted_front(document, findings);
        let front = front.front_matter();
        let listed = |names: &[&str]| {
            let lists = names.iter().filter_map(|name| Some(front?.list(name)));
            lists.flatten().collect::<Vec<_>>().join(", ")
        };

        let secret_in_name = scanner.in_path(path);
        let mut counted = (0, 1);
        let mut line_at = |at: usize| {
            let start = lines::start_of(source, at);
            counted = (start, counted.1 + lines::split(&source[counted.0..start]).count());
            counted.1
        };
        Self {
            path: secret_in_name.map_or_else(|| path.to_owned(), |_| scanner.redact_path(path)),
            secret_in_name,
            hash: xxhash_rust::xxh3::xxh3_64(source.as_bytes()),
            title: document.title().and_then(|at| heading_text(document, findings, at)),
            description: front.and_then(|front| front.text("description")),
            aliases: listed(&["title", "aliases", "alias"]),
            tags: listed(&["tags", "tag"]),
            reason: front.and_then(|front| front.text("reason")),
            requires: front.map(|front| front.list("requires")).unwrap_or_default(),
            paths: front.map(|front| front.list("paths")).unwrap_or_default(),
            bytes: if path == store::INDEX { index::own_size(document) } else { size },
            links: (path == store::INDEX).then(|| index::fingerprint_of(document)).flatten(),
            has_stub: document.find(|body| *body == Body::Stub).next().is_some(),
            secrets: findings.iter().map(|found| (line_at(found.span.start), found.kind)).collect(),
            broken_front: document.front_matter().and_then(|front| front.broken_at()),
            conflict: conflict_line(source),
            stray_byte: encoding::first_stray_line(source),
            ..Self::default()
        }
    }
}

/// Returns a document of nothing but the front matter.
pub(crate) fn redacted_front(document: &Document, findings: &[Finding]) -> Document {
    let span = document.front_matter().map(|_| document.blocks()[0].span.clone());
    Document::parse(redact_span(document.source(), findings, span.unwrap_or_default()))
}

pub(crate) fn heading_text(
    document: &Document,
    findings: &[Finding],
    block: usize,
) -> Option<String> {
    let span = document.blocks()[block].heading()?.text_span.clone();
    Some(Heading::read_text(&redact_span(document.source(), findings, span)))
}

fn conflict_line(source: &str) -> Option<usize> {
    let opens_a_line = |mark: &str| {
        let mut found = source.match_indices(mark).map(|(at, _)| at);
        found.find(|at| lines::start_of(source, *at) == *at)
    };
    let start = opens_a_line("<<<<<<< ")?;
    opens_a_line(">>>>>>> ").map(|_| lines::number_at(source, start))
}
