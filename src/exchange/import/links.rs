//! The link lines of indexes, which can be judged only when all files are known.

use std::path::PathBuf;

use foldhash::HashMap;

use super::haul::{Haul, Spot};
use super::json;
use crate::document::Link;
use crate::guard::{self, Kind, Labels};
use crate::memory::Arrival;
use crate::memory::layout::INDEX_TOPIC;

#[derive(Default)]
pub(super) struct Links {
    lines: Vec<Line>,
    /// The bundle of each Markdown file.
    pub bundles: HashMap<PathBuf, usize>,
}

struct Line {
    record: usize,
    /// The bundle of the index that it stands in.
    index: usize,
    target: PathBuf,
    description: Option<String>,
    /// Its words as a fact, redacted, and the kind of what they held.
    fact: Option<(String, Option<Kind>)>,
}

/// Keeps a link line for later. `headings` are those above it, innermost first.
pub(super) fn note(
    haul: &mut Haul<'_>,
    (index, spot): (usize, Spot),
    (link, target): (&Link, PathBuf),
    mut headings: Vec<&str>,
) {
    let record = haul.skip(spot, "a line of the index, which mem keeps itself");
    headings.reverse();
    // As a fact it will stand under none of these headings, which may be what gives a value away.
    let fact = link.description.as_deref().map(|description| {
        let labels = Labels { headings: &headings, key: Some(&link.title) };
        let findings = haul.memory.guard.scan_under(labels, description);
        let text = format!("{} — {}", link.title, guard::redact(description, &findings));
        (text, findings.first().map(|finding| finding.kind))
    });
    let description = link.description.clone();
    haul.links.lines.push(Line { record, index, target, description, fact });
}

/// Has each line of an index describe its topic. Where its file is not imported, the line is all
/// that is known, and becomes a fact.
pub(super) fn follow_up(haul: &mut Haul<'_>) {
    for Line { record, index, target, description, fact } in std::mem::take(&mut haul.links.lines) {
        let account = &mut haul.records[record];
        match (haul.links.bundles.get(&target), fact) {
            (Some(bundle), _) => {
                let bundle = &mut haul.bundles[*bundle];
                let description = description.filter(|_| bundle.shelved.is_none());
                bundle.description = bundle.description.take().or(description);
            }
            (None, Some((text, kind))) => {
                haul.bundles[index].facts.push(Arrival {
                    fact: json::fact(&text),
                    record,
                    may_repeat: false,
                });
                (account.skipped, account.redacted) = (None, kind);
                account.remark =
                    Some("it links to a file that is not imported, so its words are a fact");
            }
            (None, None) => {
                account.skipped = Some("it links to a file that is not imported".into())
            }
        }
    }
    // The index of an agent is a topic only if it holds facts.
    haul.bundles.retain(|bundle| bundle.topic != INDEX_TOPIC || !bundle.facts.is_empty());
}
