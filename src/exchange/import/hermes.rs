//! Hermes's entries, each of which is one fact however many lines it has.

use super::haul::{Haul, Spot};
use super::json;
use super::sources::Source;
use crate::document::{Document, Form};
use crate::guard;

/// Tells whether a file is divided as Hermes does it. Other texts have a `§` on a line too, so it
/// takes two of three further signs: Hermes's name, no blank line around it, and no heading.
pub(super) fn has_entries(source: &Source, document: &Document) -> bool {
    let mut prose = document.facts().filter(|(_, fact)| fact.form != Form::Code);
    if !prose.any(|(at, _)| document.lines_of(at).lines().any(is_separator)) {
        return false;
    }
    let lines: Vec<&str> = document.source().lines().collect();
    let mut around = lines.windows(3).filter(|three| is_separator(three[1]));
    let signs = [
        ["MEMORY", "USER"].contains(&source.name()),
        around.all(|three| three.iter().all(|line| !line.trim().is_empty())),
        document.blocks().iter().all(|block| block.heading().is_none()),
    ];
    signs.into_iter().filter(|sign| *sign).count() >= 2
}

pub(super) fn read(haul: &mut Haul<'_>, bundle: usize, document: &Document) {
    // One entry can give away a value in the next.
    let findings = haul.screen.findings(&haul.bundles[bundle].topic, document);
    let redacted = guard::redact(document.source(), &findings);
    let (mut lines, mut end) = (Vec::new(), 0);
    for (spelled, shown) in document.source().split('\n').zip(redacted.split('\n')) {
        let first = findings.get(findings.partition_point(|finding| finding.span.end <= end));
        let kind = first.filter(|_| spelled != shown).map(|finding| finding.kind);
        lines.push((if is_separator(spelled) { spelled } else { shown }, lines.len() + 1, kind));
        end += spelled.len() + 1;
    }
    for entry in lines.split(|(line, ..)| is_separator(line)) {
        if let Some((_, line, _)) = entry.iter().find(|(line, ..)| !line.trim().is_empty()) {
            let text: Vec<&str> = entry.iter().map(|(line, ..)| *line).collect();
            haul.add_fact(bundle, Spot::line(*line), json::fact(text.join("\n").trim()));
            haul.note_redacted(entry.iter().find_map(|(.., kind)| *kind));
        }
    }
}

fn is_separator(line: &str) -> bool {
    line.trim() == "§"
}
