//! Finds secrets in prose.
//!
//! A text is first made plain (`fold`), then read line by line under its headings and table
//! headers (`layout`). Each line becomes tokens (`lexer`) whose words carry roles (`lexicon`).
//! The `rules` accept a value either by its own shape, or because the grammar of the sentence
//! ties it to a cue word (`claim`). `docs/reference/guard.md` has the kinds and limits.

mod accepted;
mod claim;
mod fold;
mod kind;
mod layout;
mod lexer;
mod lexicon;
mod private;
mod redaction;
mod rules;
mod settings;
mod shape;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt;
use std::ops::Range;

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};
use xxhash_rust::xxh3::xxh3_64;

use self::fold::{Folded, MARK};
pub use self::kind::Kind;
pub(crate) use self::private::close_private;
pub(crate) use self::redaction::OPENING as REDACTION;
pub use self::redaction::redact;
use self::settings::Policy;
use crate::config::GuardSettings;
use crate::error::Result;

/// Bounds the rescans of one text. Ordinary text needs two: one that finds and one that confirms.
const MAX_ROUNDS: usize = 12;

/// A suspect value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    /// What it appears to be.
    pub kind: Kind,
    /// The bytes of the value, without its cue, in the scanned text.
    pub span: Range<usize>,
}

/// What a fact is filed under.
#[derive(Clone, Copy, Debug, Default)]
pub struct Labels<'a> {
    /// Outermost first: topic name, title, section headings, then a lead-in that ends in a colon.
    pub headings: &'a [&'a str],
    /// The fact's key.
    pub key: Option<&'a str>,
}

/// The secret detector, with the owner's settings applied.
#[derive(Clone)]
pub struct Guard {
    policy: Policy,
    fingerprint: u64,
}

impl Default for Guard {
    /// Returns the guard of a store whose settings say nothing of it.
    fn default() -> Self {
        Self::with(Policy::default(), &GuardSettings::default())
    }
}

impl Guard {
    /// Checks the settings. The error names the bad entry and how to mend it.
    pub fn new(settings: &GuardSettings) -> Result<Self> {
        Ok(Self::with(Policy::new(settings)?, settings))
    }

    fn with(policy: Policy, settings: &GuardSettings) -> Self {
        Self { policy, fingerprint: xxh3_64(format!("{settings:?}").as_bytes()) }
    }

    /// Returns the suspect values in `text`, in order and without overlaps.
    pub fn scan(&self, text: &str) -> Vec<Finding> {
        self.settle(&[Labels::default()], text)
    }

    /// Like [`scan`](Self::scan), and also finds what only the key or headings give away.
    pub fn scan_under(&self, labels: Labels<'_>, text: &str) -> Vec<Finding> {
        if labels.headings.is_empty() && labels.key.is_none() {
            return self.scan(text);
        }
        // A label may also explain a value away, so the text is always read without them too.
        self.settle(&[Labels::default(), labels], text)
    }

    /// Returns `text` with each suspect value replaced by `[redacted: kind]`.
    pub fn redact<'t>(&self, text: &'t str) -> Cow<'t, str> {
        match self.scan(text).as_slice() {
            [] => Cow::Borrowed(text),
            findings => Cow::Owned(redact(text, findings)),
        }
    }

    /// Returns a number that changes whenever the settings do.
    pub(crate) fn fingerprint(&self) -> u64 {
        self.fingerprint
    }

    /// Collects findings until the text, as it would read once redacted, holds no more under any
    /// of the `readings`.
    fn settle(&self, readings: &[Labels<'_>], text: &str) -> Vec<Finding> {
        let marked = private::spans(text).into_iter();
        let mut findings = Vec::from_iter(marked.map(|span| Finding { kind: Kind::Private, span }));
        for _ in 0..MAX_ROUNDS {
            let mut hidden: Vec<_> = (findings.iter())
                .flat_map(|finding| redaction::line_parts(text, finding.span.clone()))
                .chain(redaction::marks(text))
                .collect();
            hidden.sort_by_key(|span| span.start);
            let mut found = readings.iter().map(|&labels| self.find(labels, text, &hidden));
            let Some(fresh) = found.find(|fresh| !fresh.is_empty()) else {
                break;
            };
            findings.extend(fresh);
            findings = merged(findings);
        }
        findings.retain(|finding| !self.policy.accepts(text, finding));
        findings
    }

    /// Returns the values outside the `hidden` spans, unordered.
    fn find(&self, labels: Labels<'_>, text: &str, hidden: &[Range<usize>]) -> Vec<Finding> {
        let folded = Folded::new(text, hidden);
        let denied = |span| Finding { kind: Kind::Denied, span };
        let mut found = rules::find(labels, &folded.text);
        found.extend(self.policy.denied_spans(&folded.text).map(denied));
        found.retain(|finding| {
            let value = &folded.text[finding.span.clone()];
            !(value.chars().all(|c| c == MARK || c.is_whitespace())
                || self.policy.allows_kind(finding.kind)
                || self.policy.allows_value(&folded.text, &finding.span))
        });
        let mut found = merged(found);
        found.extend(repeats(&folded.text, &found));
        for finding in &mut found {
            finding.span = folded.original(&finding.span);
        }
        // The owner's pattern may spell out the very characters that folding changes.
        let is_visible = |span: &Range<usize>| {
            let next = hidden.partition_point(|hidden| hidden.end <= span.start);
            hidden.get(next).is_none_or(|next| next.start >= span.end)
                && !text[span.clone()].trim().is_empty()
        };
        found.extend(self.policy.denied_spans(text).filter(is_visible).map(denied));
        found.retain(|finding| !self.policy.allows_value(text, &finding.span));
        found
    }
}

impl fmt::Debug for Guard {
    /// Leaves out the settings, whose allowed values look like secrets.
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Guard").finish_non_exhaustive()
    }
}

/// Sorts findings and joins those that overlap, under the kind of the first.
fn merged(mut findings: Vec<Finding>) -> Vec<Finding> {
    findings.sort_by_key(|finding| finding.span.start);
    findings.dedup_by(|next, kept| {
        let overlaps = next.span.start < kept.span.end;
        if overlaps {
            kept.span.end = kept.span.end.max(next.span.end);
        }
        overlaps
    });
    findings
}

/// Finds every occurrence of the values already found, whether or not it has a cue.
fn repeats(text: &str, found: &[Finding]) -> Vec<Finding> {
    /// A shorter value turns up inside other words and numbers by chance.
    const DISTINCTIVE: usize = 8;
    /// A longer value is recognised by its shape wherever it stands.
    const LONGEST: usize = 256;

    /// Beyond the length of a fact or a turn, one wrong guess at a word would blot out a file.
    const SHORT_TEXT: usize = 1024;

    let is_word = |value: &str| value.len() < 4 || value.chars().all(char::is_alphabetic);
    // A default password is often the name of its user and of the product: `guest:guest`.
    let is_name =
        |word: &str| [':', '/'].iter().any(|mark| text.contains(&format!("{word}{mark}{word}")));
    let kinds: HashMap<&str, Kind> = (found.iter().rev())
        .filter(|finding| finding.span.len() <= LONGEST)
        .map(|finding| (&text[finding.span.clone()], finding.kind))
        .filter(|(value, _)| !is_word(value) || text.len() <= SHORT_TEXT && !is_name(value))
        .collect();
    if kinds.is_empty() {
        return Vec::new();
    }
    let values = AhoCorasick::builder()
        .kind(Some(AhoCorasickKind::NoncontiguousNFA))
        .match_kind(MatchKind::LeftmostLongest)
        .dense_depth(1)
        .prefilter(false)
        .build(kinds.keys());
    let in_word = |at: Option<usize>| {
        at.and_then(|at| text.as_bytes().get(at)).is_some_and(u8::is_ascii_alphanumeric)
    };
    (values.iter().flat_map(|values| values.find_iter(text)))
        .map(|hit| hit.range())
        .filter(|span| {
            span.len() >= DISTINCTIVE && !is_word(&text[span.clone()])
                || !(in_word(span.start.checked_sub(1)) || in_word(Some(span.end)))
        })
        .map(|span| Finding { kind: kinds[&text[span.clone()]], span })
        .collect()
}
