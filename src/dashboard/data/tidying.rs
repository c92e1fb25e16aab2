//! What a person has to have seen of a consolidation's preview before it is run.

use std::collections::BTreeSet;

use crate::consolidate::Consolidated;
use crate::text::names;

/// Returns what stands for a preview. The form that runs it sends this back.
pub(crate) fn confirmation(preview: &Consolidated) -> String {
    // The lines that come name a new archive file, by the time of day.
    let lines = preview.diff.iter().flat_map(|diff| diff.lines());
    let going = lines.filter(|line| line.starts_with('-') && !line.starts_with("--- "));
    let steps = serde_json::json!(preview.applied).to_string();
    names::short_id(names::hash_parts(going.chain([steps.as_str()])))
}

/// Returns the conversations of which a run would delete messages or the state.
pub(crate) fn conversations_lost(preview: &Consolidated) -> Vec<&String> {
    Vec::from_iter(BTreeSet::from_iter(preview.applied.iter().flat_map(|step| &step.conversations)))
}
