//! The guard, applied to whole documents.
//!
//! Each fact is judged with what it is filed under, since `pineapple` is a secret only below
//! `## Wi-Fi password`. Everything else in the file is judged by itself.

use std::borrow::Cow;
use std::cell::RefCell;
use std::ops::Range;

use foldhash::HashSet;

use super::transcript::TranscriptLine;
use super::{parse, stub};
use crate::agent::Agent;
use crate::document::{Body, Document, Form, Statement, last_words};
use crate::guard::{self, Finding, Kind, Labels};
use crate::store::layout;
use crate::text::encoding::readable;
use crate::text::names;

/// Finds the suspect values in documents, and remembers which parts were clean, so that an edited
/// document costs only its new parts.
pub(crate) struct Scanner<'a> {
    pub agent: &'a Agent,
    clean: RefCell<HashSet<u64>>,
}

impl<'a> Scanner<'a> {
    pub fn new(agent: &'a Agent) -> Self {
        Self { agent, clean: RefCell::default() }
    }

    /// Returns the suspect values of a topic's document, in order, as spans of its source.
    pub fn findings(&self, topic: &str, document: &Document) -> Vec<Finding> {
        let source = document.source();
        let mut findings = Vec::new();
        each_part(topic, document, |labels, span| {
            let hash = hash_of(labels, &source[span.clone()]);
            if self.clean.borrow().contains(&hash) {
                return;
            }
            let found = self.scan(labels, source, span);
            if found.is_empty() {
                self.clean.borrow_mut().insert(hash);
            }
            findings.extend(found);
        });
        // A key pasted with blank lines in it is several paragraphs, most with no cue.
        if source.contains("PRIVATE KEY") {
            let whole = self.scan(Labels::default(), source, 0..source.len());
            findings.extend(whole.into_iter().filter(|found| found.kind == Kind::PrivateKey));
        }
        findings.sort_by_key(|finding| finding.span.start);
        findings.dedup_by(|next, kept| {
            let overlaps = next.span.start < kept.span.end;
            kept.span.end = if overlaps { kept.span.end.max(next.span.end) } else { kept.span.end };
            overlaps
        });
        findings
    }

    /// Returns the hashes by which the settings can accept one of a document's [`Self::findings`].
    /// There are several where it was joined from several.
    pub fn hashes_of(
        &self,
        topic: &str,
        document: &Document,
        finding: &Finding,
    ) -> Vec<Option<String>> {
        let (source, mut hashes) = (document.source(), Vec::new());
        each_part(topic, document, |labels, span| {
            if span.start < finding.span.end && finding.span.start < span.end {
                let shown = readable(&source[span.clone()]);
                let found = self
                    .scan(labels, source, span)
                    .into_iter()
                    .zip(self.agent.guard.scan_under(labels, &shown));
                let own = found.filter(|(spelled, _)| finding.span.contains(&spelled.span.start));
                hashes.extend(own.map(|(_, found)| found.hash_in(&shown)));
            }
        });
        hashes
    }

    /// Takes note that a document is known to hold no suspect value.
    pub fn vouch_for(&self, topic: &str, document: &Document) {
        let mut clean = self.clean.borrow_mut();
        each_part(topic, document, |labels, span| {
            clean.insert(hash_of(labels, &document.source()[span]));
        });
    }

    /// Returns the text of a file with its suspect values redacted, line for line.
    pub fn redact_file(&self, path: &str, text: &str) -> String {
        let document = parse::parse(path, text.to_owned());
        let topic = layout::topic_of(path).unwrap_or_default();
        guard::redact(text, &self.findings(topic, &document))
    }

    /// Redacts a text that is judged by itself, as a turn is.
    pub fn redact_text(&self, text: &str) -> String {
        self.agent.guard.redact(text).into_owned()
    }

    /// Returns the kind of secret that a part of a path looks like, if one does.
    pub fn in_path(&self, path: &str) -> Option<Kind> {
        let stem = layout::stem(path).unwrap_or(path);
        stem.split('/').find_map(|part| Some(self.agent.guard.scan(part).first()?.kind))
    }

    /// Returns the kind of secret that a line of a transcript seems to hold, if it does.
    pub fn in_turn(&self, line: &str) -> Option<Kind> {
        let texts = TranscriptLine::of(line.as_bytes()).texts();
        texts.iter().find_map(|text| Some(self.agent.guard.scan(text).first()?.kind))
    }

    /// Redacts each part of a path by itself.
    pub fn redact_path(&self, path: &str) -> String {
        let stem = layout::stem(path).unwrap_or(path);
        let parts: Vec<_> = stem.split('/').map(|part| self.agent.guard.redact(part)).collect();
        parts.join("/") + &path[stem.len()..]
    }

    fn scan(&self, labels: Labels<'_>, source: &str, span: Range<usize>) -> Vec<Finding> {
        let spelled = &source[span.clone()];
        let shown = readable(spelled);
        let mut findings = self.agent.guard.scan_under(labels, &shown);
        if let Cow::Owned(shown) = &shown {
            // The two have the same characters in different numbers of bytes.
            let pairs: Vec<_> = shown.char_indices().zip(spelled.char_indices()).collect();
            let spelled_at = |at: usize| {
                let pair = pairs.get(pairs.partition_point(|(shown, _)| shown.0 < at));
                pair.map_or(spelled.len(), |(_, spelled)| spelled.0)
            };
            for finding in &mut findings {
                finding.span = spelled_at(finding.span.start)..spelled_at(finding.span.end);
            }
        }
        for finding in &mut findings {
            finding.span = span.start + finding.span.start..span.start + finding.span.end;
        }
        findings
    }
}

/// Returns the findings that reach into `span`.
pub(crate) fn within<'f>(findings: &'f [Finding], span: &Range<usize>) -> &'f [Finding] {
    let rest = &findings[findings.partition_point(|finding| finding.span.end <= span.start)..];
    &rest[..rest.partition_point(|finding| finding.span.start < span.end)]
}

/// Returns a span of `source` with the findings in it redacted.
pub(crate) fn redact_span(source: &str, findings: &[Finding], span: Range<usize>) -> String {
    let inside = |at: usize| at.clamp(span.start, span.end) - span.start;
    let shift = |finding: &Finding| Finding {
        kind: finding.kind,
        span: inside(finding.span.start)..inside(finding.span.end),
    };
    let findings: Vec<_> = within(findings, &span).iter().map(shift).collect();
    guard::redact(&source[span], &findings)
}

/// Visits each part of a document that is judged by itself.
fn each_part(topic: &str, document: &Document, mut visit: impl FnMut(Labels<'_>, Range<usize>)) {
    let (source, blocks) = (document.source(), document.blocks());
    let heading = |at: usize| Some(blocks[at].heading()?.text.as_str());
    let title = document.title().and_then(heading);
    let mut headings = Vec::new();
    for (at, block) in blocks.iter().enumerate() {
        let Some(statement) = block.statement() else {
            unjoined(document, at).into_iter().for_each(|span| visit(Labels::default(), span));
            continue;
        };
        // A sentence above a list is about too many things to be a cue.
        let lead_in = block.lead_in.and_then(|at| blocks[at].statement());
        let lead_in =
            lead_in.filter(|above| above.form == Form::Paragraph && above.wording.is_label());
        // One of Hermes's entries can give away a value in the next.
        let is_cue = |above: &&Statement| {
            above.form == Form::Entry
                && (above.wording.is_label() || above.wording.text.starts_with('#'))
        };
        let lead_in = lead_in.or_else(|| blocks[at.checked_sub(1)?].statement().filter(is_cue));
        headings.clear();
        headings.extend(
            lead_in.map(|lead_in| last_words(&source[lead_in.lead..lead_in.text_span.end])),
        );
        headings
            .extend(document.headings_above(at).filter_map(heading).chain(title).chain([topic]));
        headings.reverse();
        let key = statement.wording.key.as_deref();
        if key.is_some() {
            visit(Labels::default(), statement.lead..statement.text_span.start);
        }
        visit(Labels { headings: &headings, key }, statement.text_span.clone());
        let stamp = &statement.wording.stamp;
        let comment = statement.stamp_span.clone().filter(|at| at.start >= statement.text_span.end);
        if let Some(comment) =
            comment.filter(|_| stamp.source.is_some() || !stamp.unknown.is_empty())
        {
            let flag = source[comment.clone()].find("source=").filter(|_| stamp.unknown.is_empty());
            let start = flag.map_or("<!--".len(), |at| at + "source=".len());
            visit(Labels::default(), comment.start + start..comment.end - "-->".len());
        }
    }
}

/// Returns the spans of a block that is no fact. In a line that mem made, a topic called
/// `passwords` is no cue for the words that happen to follow it.
fn unjoined(document: &Document, block: usize) -> Vec<Range<usize>> {
    let (span, line) = (document.blocks()[block].span.clone(), document.lines_of(block));
    let target = line
        .find("](")
        .and_then(|start| Some(start..start + line[start..].to_ascii_lowercase().find(".md")?));
    match (&document.blocks()[block].body, target) {
        (Body::Stub, _) if stub::is_plain_stub(line) => Vec::new(),
        (Body::Link(_), Some(target)) => {
            let mut at = span.start + target.start + "](".len();
            let parts = line[at - span.start..target.end].split('/').map(|part| {
                at += part.len() + 1;
                at - part.len() - 1..at - 1
            });
            [span.start..span.start + target.start, span.start + target.end..span.end]
                .into_iter()
                .chain(parts)
                .collect()
        }
        _ => vec![span],
    }
}

fn hash_of(labels: Labels<'_>, text: &str) -> u64 {
    names::hash_parts(labels.headings.iter().copied().chain([labels.key.unwrap_or_default(), text]))
}
