//! The link lines of indexes, which can be judged only when all files are known.

use std::path::PathBuf;

use super::json;
use crate::document::Link;
use crate::guard::{self, Labels};
use crate::import::add::IncomingFact;
use crate::import::collected::{Collected, LinkLine, RecordPlace};
use crate::store::layout::INDEX_TOPIC;

/// Keeps a link line for later. `headings` are those above it, innermost first.
pub(crate) fn note(
    collected: &mut Collected<'_>,
    (index, record_place): (usize, RecordPlace),
    (link, target): (&Link, PathBuf),
    mut headings: Vec<&str>,
) {
    let record = collected.skip(record_place, "a line of the index, which mem keeps itself");
    headings.reverse();
    // As a fact it will stand under none of these headings, which may be what gives a value away.
    let fact = link.description.as_deref().map(|description| {
        let labels = Labels { headings: &headings, key: Some(&link.title) };
        let findings = collected.agent.guard.scan_under(labels, description);
        let text = format!("{} — {}", link.title, guard::redact(description, &findings));
        (text, findings.first().map(|finding| finding.kind))
    });
    let description = link.description.clone();
    collected.links.lines.push(LinkLine { record, index, target, description, fact });
}

/// Has each line of an index describe its topic. Where its file is not imported, the line is all
/// that is known, and becomes a fact.
pub(crate) fn follow_up(collected: &mut Collected<'_>) {
    for LinkLine { record, index, target, description, fact } in
        std::mem::take(&mut collected.links.lines)
    {
        let account = &mut collected.records[record];
        match (collected.links.bundles.get(&target), fact) {
            (Some(bundle), _) => {
                let bundle = &mut collected.bundles[*bundle];
                let description = description.filter(|_| bundle.archive_info.is_none());
                bundle.description = bundle.description.take().or(description);
            }
            (None, Some((text, kind))) => {
                collected.bundles[index].facts.push(IncomingFact {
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
    collected.bundles.retain(|bundle| bundle.topic != INDEX_TOPIC || !bundle.facts.is_empty());
}
