//! What readers need of one file: its facts, redacted, in a form that is used as it is cached.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::rc::Rc;

use bytes::{Buf, BufMut, Bytes};
use chrono::NaiveDate;
use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::dating::{Dating, Day};
use super::fact::{self, Fact};
use super::file_info::{FileInfo, heading_text, redacted_front};
use super::journal;
use super::parse::parse;
use super::scanner::{Scanner, redact_span, within};
use crate::document::{Document, Gist, SECTION_SEPARATOR, Wording, last_words, task_box};
use crate::guard::Finding;
use crate::search::{FactToIndex, FileLabels, TermTable};
use crate::store::{self, AgentName, layout};
use crate::text::encoding::readable;

const ROW_HEAD: usize = 4 + 8;

/// One file's facts.
#[derive(Clone)]
pub(crate) struct FileFacts {
    pub info: FileInfo,
    /// Whose file it is. This is not cached, since a directory can be renamed.
    agent: Option<AgentName>,
    /// For each row its offset as a `u32` and its fingerprint as a `u64`, then the rows.
    rows: Bytes,
    term_table: OnceCell<TermTable>,
    /// An earlier reading of the file, whose facts need not be analysed again.
    earlier: Option<Rc<FileFacts>>,
}

/// One fact as it is cached.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct CachedFact<'a> {
    pub identity: u64,
    /// If it has asides, the identity of its text with those in it, which names it too.
    pub identity_as_written: Option<u64>,
    /// How many facts above it in the file have the same identity.
    pub earlier: usize,
    pub line: usize,
    pub section: Option<&'a str>,
    /// The position and text of each lead-in, outermost first.
    #[serde(borrow)]
    pub lead_ins: Vec<(usize, &'a str)>,
    pub lead_in_hash: u64,
    /// The line at which its list starts, or its own.
    pub list: usize,
    /// Whether it is the lead-in of the next fact.
    pub introduces: bool,
    pub step: Option<u32>,
    pub key: Option<&'a str>,
    pub text: &'a str,
    pub source: Option<&'a str>,
    pub date: Option<Day>,
    pub until: Option<Day>,
    /// The best guess at when it was stated, for facts with no date too.
    pub recency: Option<Day>,
    pub pinned: bool,
    /// Whether a person has pinned it, or its lead-in.
    pub is_owners: bool,
    pub done: Option<bool>,
    /// Whether its comment has a date, as that of a fact which mem wrote does.
    pub is_stamped: bool,
    pub is_confirmed: bool,
    /// Whether it is in a journal or a daily note, or opens with a date.
    pub is_in_journal: bool,
}

impl<'a> CachedFact<'a> {
    /// Returns the fact as the ranking takes it.
    pub fn entry(&self) -> FactToIndex<'a> {
        let (date, until) = (self.recency.and_then(Day::date), self.until.and_then(Day::date));
        let lead_ins = self.lead_ins.iter().map(|(_, text)| *text).collect();
        let Self { section, key, text, is_in_journal, .. } = *self;
        FactToIndex { section, lead_ins, key, text, date, until, is_in_journal }
    }

    pub fn gist(&self) -> Gist {
        Gist::new(self.section, self.lead_in_hash, self.key, self.text)
    }

    /// Returns a hash of all the words that the fact is found by.
    pub fn fingerprint(&self) -> u64 {
        self.identity ^ self.lead_in_hash
    }

    pub fn has_expired(&self, today: NaiveDate) -> bool {
        self.until.is_some_and(|until| until < today.into())
    }
}

impl FileFacts {
    /// Reads the facts of a document whose file has `size` bytes and whose suspect values are
    /// `findings`.
    pub fn build(
        scanner: &Scanner<'_>,
        (path, size, dating): (&str, u64, Dating),
        document: &Document,
        findings: &[Finding],
    ) -> Self {
        let mut info = FileInfo {
            calendar: dating.calendar(document),
            ..FileInfo::of(scanner, path, size, document, findings)
        };
        let (source, blocks) = (document.source(), document.blocks());
        let slice = |span| redact_span(source, findings, span);
        let topic = layout::topic_of(&info.path).unwrap_or_default().to_owned();
        let is_journal = dating.day().is_some() || journal::is_journal(&topic);
        let mut seen: HashMap<u64, usize> = HashMap::default();
        let mut sections = HashMap::default();
        // By block, each lead-in's position, its wording, and the line that its facts are given with.
        let mut lead_ins: HashMap<usize, (usize, Wording, String)> = HashMap::default();
        let (mut offsets, mut rows) = (Vec::new(), Vec::new());
        let mut push = |row: &CachedFact<'_>| {
            offsets.put_u32_le(rows.len() as u32);
            offsets.put_u64_le(row.fingerprint());
            rows = postcard::to_extend(row, std::mem::take(&mut rows)).unwrap_or_default();
        };
        for (((at, statement), recency), list) in
            document.facts().zip(document.recency(dating.day())).zip(document.lists())
        {
            let mut wording = Cow::Borrowed(&statement.wording);
            if !within(findings, &blocks[at].span).is_empty() {
                *wording.to_mut() = statement.reread(slice);
            }
            let section = match findings.is_empty() {
                true => document.section_of(at),
                false => sections
                    .entry(blocks[at].under)
                    .or_insert_with(|| section_of(document, findings, at))
                    .as_deref(),
            };
            let introduces = document.is_lead_in(at);
            if introduces {
                let label = slice(statement.lead..statement.text_span.start);
                lead_ins.insert(
                    at,
                    (info.facts, wording.clone().into_owned(), as_lead_in(&label, &wording)),
                );
                info.labels.extend(
                    (document.is_label(at) && last_words(&wording.text) == wording.text)
                        .then_some(info.facts),
                );
            }
            let above = || document.lead_ins(at).filter_map(|at| lead_ins.get(&at));
            let (key, text, stamp) = (wording.key.as_deref(), &wording.text, &wording.stamp);
            let identity = fact::identity(&topic, section, key, text);
            let as_written =
                (!wording.asides.is_empty()).then(|| statement.text_with_asides(slice));
            let mut row = CachedFact {
                identity,
                identity_as_written: as_written
                    .map(|text| fact::identity(&topic, section, key, &text)),
                earlier: *seen.entry(identity).and_modify(|count| *count += 1).or_default(),
                line: blocks[at].line,
                section,
                lead_ins: above().map(|(position, _, text)| (*position, text.as_str())).collect(),
                lead_in_hash: Gist::hash_lead_ins(above().map(|(_, wording, _)| wording)),
                list: blocks[list].line,
                introduces,
                step: wording.step,
                key,
                text,
                source: stamp.source.as_deref(),
                date: stamp.date.or_else(|| dating.date_of(document, at)).map(Day::from),
                until: document.last_day(at).map(Day::from),
                recency: recency.map(Day::from),
                pinned: stamp.pinned,
                is_owners: above()
                    .map(|(_, own, _)| &own.stamp)
                    .chain([stamp])
                    .any(|it| it.pinned && !it.is_pinned_by_model()),
                done: wording.done,
                is_stamped: stamp.date.is_some(),
                is_confirmed: stamp.is_confirmed(),
                is_in_journal: is_journal || journal::is_entry(document, at),
            };
            row.lead_ins.reverse();
            info.pinned.extend(document.is_pinned(at).then_some(info.facts));
            info.newest = info.newest.max(row.recency);
            info.facts += 1;
            push(&row);
        }
        let front = redacted_front(document, findings);
        if let Some(text) =
            front.front_matter().and_then(|front| front.properties(layout::is_archived(path)))
        {
            // On one line, a value stands closer to a name that gives it away than it did in a list.
            let text = &scanner.redact_text(&text);
            let (identity, date) =
                (fact::identity(&topic, Some("---"), None, text), dating.day().map(Day::from));
            push(&CachedFact {
                identity,
                line: 1,
                list: 1,
                text,
                date,
                recency: date,
                ..CachedFact::default()
            });
            info.has_properties = true;
        }
        offsets.append(&mut rows);
        let agent = scanner.agent.name().cloned();
        Self { info, agent, rows: offsets.into(), term_table: OnceCell::new(), earlier: None }
    }

    /// Reads the facts of a file's text.
    pub fn of_text(scanner: &Scanner<'_>, (path, size): (&str, u64), text: String) -> Self {
        let document = parse(path, text);
        let findings = scanner.findings(layout::topic_of(path).unwrap_or_default(), &document);
        let dating = Dating::new(path, scanner.agent.clock().today());
        Self::build(scanner, (path, size, dating), &document, &findings)
    }

    /// Returns the number of rows that a search looks at: the facts, and then any properties.
    pub fn searched(&self) -> usize {
        self.info.facts + usize::from(self.info.has_properties)
    }

    pub fn topic(&self) -> &str {
        layout::topic_of(&self.info.path).unwrap_or_default()
    }

    /// Tells whether this is a topic, which the index is only if it holds facts.
    pub fn is_topic(&self) -> bool {
        self.info.facts > 0 || self.info.path != store::INDEX
    }

    pub fn row(&self, position: usize) -> CachedFact<'_> {
        let read = || {
            let offset = u32::from_le_bytes(*self.rows.get(ROW_HEAD * position..)?.first_chunk()?);
            postcard::from_bytes(self.rows.get(ROW_HEAD * self.searched() + offset as usize..)?)
                .ok()
        };
        read().unwrap_or_default()
    }

    /// Returns a row's [`CachedFact::fingerprint`] without decoding the row.
    pub fn fingerprint(&self, position: usize) -> u64 {
        let bytes = self.rows.get(ROW_HEAD * position + 4..).and_then(<[u8]>::first_chunk);
        bytes.copied().map_or(0, u64::from_le_bytes)
    }

    pub fn rows(&self) -> impl DoubleEndedIterator<Item = CachedFact<'_>> + ExactSizeIterator {
        (0..self.info.facts).map(|position| self.row(position))
    }

    /// Returns the positions of the facts that depend on one.
    pub fn introduced_by(&self, position: usize) -> impl Iterator<Item = usize> {
        let depth = self.row(position).lead_ins.len();
        (position + 1..self.info.facts).take_while(move |at| self.row(*at).lead_ins.len() > depth)
    }

    /// Returns the positions of a fact's whole list.
    pub fn list_of(&self, position: usize) -> impl Iterator<Item = usize> {
        let list = self.row(position).list;
        let is_in = move |at: &usize| self.row(*at).list == list;
        let first = (0..position).rev().take_while(is_in).last().unwrap_or(position);
        (first..self.info.facts).take_while(is_in)
    }

    /// Returns a fact, numbered among its repeats in this file alone.
    pub fn fact(&self, position: usize) -> Fact {
        let row = self.row(position);
        let texts = row.lead_ins.iter().map(|(_, text)| (*text).to_owned());
        Fact {
            lead_in: texts.reduce(|outer, inner| format!("{outer}\n{inner}")),
            lead_ins: row.lead_ins.iter().map(|(at, text)| (*at, (*text).to_owned())).collect(),
            position,
            outdated_by: None,
            agent: self.agent.clone(),
            is_shared: false,
            is_owners: row.is_owners,
            list: row.list,
            introduces: row.introduces,
            step: row.step,
            properties: position == self.info.facts,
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
            archived: layout::is_archived(&self.info.path),
            path: self.info.path.clone(),
            line: row.line,
        }
    }

    pub fn facts(&self) -> impl Iterator<Item = Fact> {
        (0..self.info.facts).map(|position| self.fact(position))
    }

    /// Notes an earlier reading of the same file.
    pub fn following(self, earlier: Option<Rc<Self>>) -> Self {
        Self { earlier, ..self }
    }

    pub fn term_table(&self) -> &TermTable {
        self.term_table.get_or_init(|| {
            let earlier = self
                .earlier
                .as_deref()
                .and_then(|earlier| Some((earlier, earlier.term_table.get()?)));
            let rows = earlier.iter().flat_map(|(earlier, _)| earlier.rows().enumerate());
            let known: HashMap<u64, (usize, &str)> =
                rows.map(|(at, row)| (row.fingerprint(), (at, row.text))).collect();
            let entries = (0..self.searched()).map(|at| self.row(at)).map(|row| {
                let same = known.get(&row.fingerprint()).filter(|(_, text)| *text == row.text);
                (row.entry(), earlier.zip(same).map(|((_, term_table), (at, _))| (term_table, *at)))
            });
            let FileInfo { title, aliases, tags, description, .. } = &self.info;
            let (title, description) = (title.as_deref(), description.as_deref());
            TermTable::rebuild(
                &FileLabels { topic: self.topic(), title, aliases, tags, description },
                entries,
            )
        })
    }

    /// Appends the cached form.
    pub fn save(&self, cache: &mut Vec<u8>) {
        let info = postcard::to_allocvec(&self.info).unwrap_or_default();
        for part in [&info, &self.rows[..], self.term_table().as_bytes()] {
            cache.put_u64_le(part.len() as u64);
            cache.extend_from_slice(part);
        }
    }

    /// Takes what [`Self::save`] wrote off the front of `cache`, without copying the rows.
    pub fn load(cache: &mut Bytes, agent: Option<&AgentName>) -> Option<Self> {
        let mut part = || {
            let length = usize::try_from(cache.try_get_u64_le().ok()?).ok()?;
            (length <= cache.len()).then(|| cache.split_to(length))
        };
        let info = postcard::from_bytes(&part()?).ok()?;
        Some(Self {
            info,
            agent: agent.cloned(),
            rows: part()?,
            term_table: TermTable::from_bytes(part()?)?.into(),
            earlier: None,
        })
    }
}

/// Renders a lead-in, whose key's `label` is as the file has it.
fn as_lead_in(label: &str, wording: &Wording) -> String {
    let step = wording.step.map(|step| format!("{step}. ")).unwrap_or_default();
    let end = last_words(&wording.text);
    let cut = if end.len() < wording.text.len() { "…" } else { "" };
    format!("{step}{}{}{cut}{end}", task_box(wording.done), readable(label)).trim_end().to_owned()
}

fn section_of(document: &Document, findings: &[Finding], block: usize) -> Option<String> {
    let above = document.headings_above(block);
    let headings = above.filter_map(|at| heading_text(document, findings, at));
    headings.reduce(|inner, outer| format!("{outer}{SECTION_SEPARATOR}{inner}"))
}
