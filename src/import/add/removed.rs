//! Leaving out of an import what was forgotten or purged here.

use std::borrow::Cow;
use std::rc::Rc;

use foldhash::HashSet;

use super::{Bundle, IncomingFact, RecordOutcome};
use crate::commands::purge::scrub::FILLER;
use crate::document::Gist;
use crate::snapshot::FileFacts;
use crate::snapshot::removals::Removals;
use crate::text::phrase::Phrase;

pub(crate) const PURGED: RecordOutcome = RecordOutcome::Skipped(
    "it holds words that were purged here; --include-removed takes it anyway",
);
pub(crate) const REMOVED: RecordOutcome =
    RecordOutcome::Skipped("it was forgotten or replaced here; --include-removed takes it anyway");

/// Returns a topic's bundles without the removed facts that its `files` lack, and notes what became
/// of them.
pub(super) fn without_removed<'b>(
    removals: &Removals,
    (topic, files): (&str, &[&Rc<FileFacts>]),
    bundles: &[&'b Bundle],
    outcomes: &mut Vec<(usize, RecordOutcome)>,
) -> Vec<Cow<'b, Bundle>> {
    if removals.is_empty() {
        return bundles.iter().map(|bundle| Cow::Borrowed(*bundle)).collect();
    }
    let held: HashSet<Gist> =
        files.iter().flat_map(|file| file.rows()).map(|row| row.gist()).collect();
    let outcome_of = |IncomingFact { fact, .. }: &IncomingFact| {
        let wordings = [fact].into_iter().chain(fact.lead_ins()).map(|own| &own.wording);
        let said = wordings.flat_map(|it| {
            it.key.iter().chain([&it.text]).chain(&it.stamp.source).chain(&it.asides)
        });
        let said: Vec<&str> =
            said.chain(&fact.section).map(String::as_str).chain([topic]).collect();
        match fact.gist() {
            gist if held.contains(&gist) => None,
            _ if removals.is_purged(&said.join(" "), fact.wording.stamp.date) => Some(PURGED),
            gist => removals.is_removed(topic, gist).then_some(REMOVED),
        }
    };
    let kept = |bundle: &&Bundle| {
        let mut bundle = (*bundle).clone();
        let had_facts = !bundle.facts.is_empty();
        bundle.facts.retain(|incoming| {
            outcome_of(incoming).map(|outcome| outcomes.push((incoming.record, outcome))).is_none()
        });
        if bundle.facts.is_empty() && (had_facts || removals.is_purged(topic, None)) {
            return None;
        }
        for part in [&mut bundle.title, &mut bundle.description, &mut bundle.front_matter]
            .into_iter()
            .flatten()
        {
            for phrase in
                removals.purged_in(part).iter().filter_map(|(words, _)| Phrase::new(words))
            {
                *part = phrase.replaced(part, FILLER);
            }
        }
        Some(Cow::Owned(bundle))
    };
    bundles.iter().filter_map(kept).collect()
}

/// Counts the new facts whose words were removed from some other place. Under another name or
/// heading the same words may be about someone else, so they are not left out.
pub(super) fn count_removed_elsewhere(
    removals: &Removals,
    files: &[&Rc<FileFacts>],
    bundles: &[&Bundle],
) -> usize {
    let facts = bundles.iter().flat_map(|bundle| &bundle.facts).filter(|_| !removals.is_empty());
    let gists = facts.map(|incoming| incoming.fact.gist());
    let is_held = |gist: &Gist| files.iter().any(|file| file.rows().any(|row| row.gist() == *gist));
    gists.filter(|gist| removals.is_removed_anywhere(*gist) && !is_held(gist)).count()
}
