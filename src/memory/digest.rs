//! What readers need of one file: its facts, redacted, in a form that is used as it is cached.

use std::cell::OnceCell;
use std::rc::Rc;

use bytes::{Buf, BufMut, Bytes};
use chrono::{Datelike, NaiveDate};
use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::fact::{self, Fact};
use super::screen::{Screen, redact_span, within};
use super::{index, layout};
use crate::document::{Body, Document, Heading, SECTION_SEPARATOR};
use crate::guard::{Finding, Kind};
use crate::search::{Entry, Sheet};
use crate::text::lines;

/// One file's facts.
#[derive(Clone)]
pub(crate) struct Digest {
    pub head: Head,
    /// The offset of each row as a `u32`, then the rows.
    rows: Bytes,
    sheet: OnceCell<Sheet>,
    /// An earlier digest of the file, whose facts need not be analysed again.
    earlier: Option<Rc<Digest>>,
}

/// What is known of a file without a look at its rows.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Head {
    /// The path, redacted if `secret_in_name`.
    pub path: String,
    pub secret_in_name: Option<Kind>,
    /// The hash of the text that this was made from.
    pub hash: u64,
    pub title: Option<String>,
    pub description: Option<String>,
    /// Why an archive file was made.
    pub reason: Option<String>,
    /// The keys that the front matter says the topic should have.
    pub requires: Vec<String>,
    /// What counts against the caps: all of a file but the index's link lines.
    pub bytes: u64,
    pub facts: usize,
    /// The positions of the pinned facts.
    pub pinned: Vec<usize>,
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
}

/// One fact as it is cached.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Row<'a> {
    pub identity: u64,
    /// How many facts above it in the file have the same identity.
    pub earlier: usize,
    pub line: usize,
    pub section: Option<&'a str>,
    pub key: Option<&'a str>,
    pub text: &'a str,
    pub source: Option<&'a str>,
    pub date: Option<Day>,
    pub until: Option<Day>,
    /// The best guess at when it was stated, for facts with no date too.
    pub recency: Option<Day>,
    pub pinned: bool,
    pub done: Option<bool>,
}

/// A date as a number, which is quicker to read back than its spelling.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Day(i32);

impl From<NaiveDate> for Day {
    fn from(date: NaiveDate) -> Self {
        Self(date.num_days_from_ce())
    }
}

impl Day {
    pub fn date(self) -> Option<NaiveDate> {
        NaiveDate::from_num_days_from_ce_opt(self.0)
    }
}

impl<'a> Row<'a> {
    /// Returns the fact as the ranking takes it.
    pub fn entry(&self) -> Entry<'a> {
        let (date, until) = (self.recency.and_then(Day::date), self.until.and_then(Day::date));
        Entry { section: self.section, key: self.key, text: self.text, date, until }
    }

    pub fn has_expired(&self, today: NaiveDate) -> bool {
        self.until.is_some_and(|until| until < today.into())
    }
}

impl Digest {
    /// Digests a document whose file has `size` bytes and whose suspect values are `findings`.
    pub fn build(
        screen: &Screen<'_>,
        path: &str,
        size: u64,
        document: &Document,
        findings: &[Finding],
    ) -> Self {
        let mut head = Head::of(screen, path, size, document, findings);
        let (source, blocks) = (document.source(), document.blocks());
        let topic = layout::topic_of(&head.path).unwrap_or_default().to_owned();
        let mut seen: HashMap<u64, usize> = HashMap::default();
        let mut sections = HashMap::default();
        let (mut offsets, mut rows) = (Vec::new(), Vec::new());
        for ((at, statement), recency) in document.facts().zip(document.recency()) {
            let mut wording = std::borrow::Cow::Borrowed(&statement.wording);
            if !within(findings, &blocks[at].span).is_empty() {
                *wording.to_mut() = statement.reread(|span| redact_span(source, findings, span));
            }
            let section = match findings.is_empty() {
                true => document.section_of(at),
                false => sections
                    .entry(blocks[at].under)
                    .or_insert_with(|| section_of(document, findings, at))
                    .as_deref(),
            };
            let (key, text, stamp) = (wording.key.as_deref(), &wording.text, &wording.stamp);
            let identity = fact::identity(&topic, section, key, text);
            let row = Row {
                identity,
                earlier: *seen.entry(identity).and_modify(|count| *count += 1).or_default(),
                line: blocks[at].line,
                section,
                key,
                text,
                source: stamp.source.as_deref(),
                date: stamp.date.map(Day::from),
                until: stamp.until.map(Day::from),
                recency: recency.map(Day::from),
                pinned: stamp.pinned,
                done: wording.done,
            };
            head.pinned.extend(row.pinned.then_some(head.facts));
            head.newest = head.newest.max(row.recency);
            head.facts += 1;
            offsets.put_u32_le(rows.len() as u32);
            rows = postcard::to_extend(&row, rows).unwrap_or_default();
        }

        offsets.append(&mut rows);
        Self { head, rows: offsets.into(), sheet: OnceCell::new(), earlier: None }
    }

    pub fn topic(&self) -> &str {
        layout::topic_of(&self.head.path).unwrap_or_default()
    }

    /// Tells whether this is a topic, which the index is only if it holds facts.
    pub fn is_topic(&self) -> bool {
        self.head.facts > 0 || self.head.path != layout::INDEX
    }

    pub fn row(&self, position: usize) -> Row<'_> {
        let read = || {
            let offset = u32::from_le_bytes(*self.rows.get(4 * position..)?.first_chunk()?);
            postcard::from_bytes(self.rows.get(4 * self.head.facts + offset as usize..)?).ok()
        };
        read().unwrap_or_default()
    }

    pub fn rows(&self) -> impl DoubleEndedIterator<Item = Row<'_>> + ExactSizeIterator {
        (0..self.head.facts).map(|position| self.row(position))
    }

    /// Returns a fact, numbered among its repeats in this file alone.
    pub fn fact(&self, position: usize) -> Fact {
        let row = self.row(position);
        Fact {
            id: fact::id(row.identity, row.earlier),
            topic: self.topic().to_owned(),
            key: row.key.map(str::to_owned),
            section: row.section.map(str::to_owned),
            text: row.text.to_owned(),
            date: row.date.and_then(Day::date),
            until: row.until.and_then(Day::date),
            source: row.source.map(str::to_owned),
            pinned: row.pinned,
            done: row.done,
            archived: layout::is_archived(&self.head.path),
            path: self.head.path.clone(),
            line: row.line,
        }
    }

    pub fn facts(&self) -> impl Iterator<Item = Fact> {
        (0..self.head.facts).map(|position| self.fact(position))
    }

    /// Notes an earlier digest of the same file.
    pub fn following(self, earlier: Option<Rc<Self>>) -> Self {
        Self { earlier, ..self }
    }

    pub fn sheet(&self) -> &Sheet {
        self.sheet.get_or_init(|| {
            let earlier =
                self.earlier.as_deref().and_then(|earlier| Some((earlier, earlier.sheet.get()?)));
            let rows = earlier.iter().flat_map(|(earlier, _)| earlier.rows().enumerate());
            let known: HashMap<u64, (usize, &str)> =
                rows.map(|(at, row)| (row.identity, (at, row.text))).collect();
            let entries = self.rows().map(|row| {
                let same = known.get(&row.identity).filter(|(_, text)| *text == row.text);
                (row.entry(), earlier.zip(same).map(|((_, sheet), (at, _))| (sheet, *at)))
            });
            Sheet::rebuild(self.topic(), self.head.description.as_deref(), entries)
        })
    }

    /// Appends the cached form.
    pub fn save(&self, cache: &mut Vec<u8>) {
        let head = postcard::to_allocvec(&self.head).unwrap_or_default();
        for part in [&head, &self.rows[..], self.sheet().as_bytes()] {
            cache.put_u64_le(part.len() as u64);
            cache.extend_from_slice(part);
        }
    }

    /// Takes what [`Self::save`] wrote off the front of `cache`, without copying the rows.
    pub fn load(cache: &mut Bytes) -> Option<Self> {
        let mut part = || {
            let length = usize::try_from(cache.try_get_u64_le().ok()?).ok()?;
            (length <= cache.len()).then(|| cache.split_to(length))
        };
        let head = postcard::from_bytes(&part()?).ok()?;
        Some(Self { head, rows: part()?, sheet: Sheet::from_bytes(part()?)?.into(), earlier: None })
    }
}

impl Head {
    /// Returns the kind, line and description of what is wrong in a file that still answers.
    pub fn flaws(&self) -> impl Iterator<Item = (&'static str, usize, &'static str)> + use<> {
        let front = "the front matter is not valid YAML; mend it or quote the value (facts are not affected)";
        let conflict = "a merge left conflict markers; keep one side and delete the markers";
        let front = self.broken_front.map(|line| ("front-matter", line, front));
        front.into_iter().chain(self.conflict.map(|line| ("conflict", line, conflict)))
    }

    fn of(
        screen: &Screen<'_>,
        path: &str,
        size: u64,
        document: &Document,
        findings: &[Finding],
    ) -> Self {
        let (source, blocks) = (document.source(), document.blocks());
        let front = document.front_matter().map(|_| blocks[0].span.clone());
        let front = Document::parse(redact_span(source, findings, front.unwrap_or_default()));
        let front = front.front_matter();

        let secret_in_name = screen.in_path(path);
        let mut counted = (0, 1);
        let mut line_at = |at: usize| {
            let start = lines::start_of(source, at);
            counted = (start, counted.1 + lines::split(&source[counted.0..start]).count());
            counted.1
        };
        Self {
            path: secret_in_name.map_or_else(|| path.to_owned(), |_| screen.redact_path(path)),
            secret_in_name,
            hash: xxhash_rust::xxh3::xxh3_64(source.as_bytes()),
            title: document.title().and_then(|at| heading_text(document, findings, at)),
            description: front.and_then(|front| front.text("description")),
            reason: front.and_then(|front| front.text("reason")),
            requires: front.map(|front| front.list("requires")).unwrap_or_default(),
            bytes: if path == layout::INDEX { index::own_size(document) } else { size },
            links: (path == layout::INDEX).then(|| index::fingerprint_of(document)).flatten(),
            has_stub: document.find(|body| *body == Body::Stub).next().is_some(),
            secrets: findings.iter().map(|found| (line_at(found.span.start), found.kind)).collect(),
            broken_front: document.front_matter().and_then(|front| front.broken_at()),
            conflict: conflict_line(source),
            ..Self::default()
        }
    }
}

fn heading_text(document: &Document, findings: &[Finding], block: usize) -> Option<String> {
    let span = document.blocks()[block].heading()?.text_span.clone();
    Some(Heading::read_text(&redact_span(document.source(), findings, span)))
}

fn section_of(document: &Document, findings: &[Finding], block: usize) -> Option<String> {
    let above = document.headings_above(block);
    let headings = above.filter_map(|at| heading_text(document, findings, at));
    headings.reduce(|inner, outer| format!("{outer}{SECTION_SEPARATOR}{inner}"))
}

fn conflict_line(source: &str) -> Option<usize> {
    let opens_a_line = |mark: &str| {
        let mut found = source.match_indices(mark).map(|(at, _)| at);
        found.find(|at| lines::start_of(source, *at) == *at)
    };
    let start = opens_a_line("<<<<<<< ")?;
    opens_a_line(">>>>>>> ").map(|_| lines::number_at(source, start))
}
