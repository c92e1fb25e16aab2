//! The suggestions that a person has turned down. One is made again only once its facts change.

use foldhash::HashSet;

use super::Suggestion;
use crate::agent::Agent;
use crate::agent::model_state::DISMISSED;
use crate::text::names;

/// Returns a hash of what is suggested, and about which facts.
pub(crate) fn id_of(suggestion: &Suggestion) -> String {
    let facts = suggestion.ids.iter().map(String::as_str);
    names::short_id(names::hash_parts([suggestion.kind].into_iter().chain(facts)))
}

/// Returns the ids of the dismissed suggestions. If they cannot be read, all are made again.
pub(crate) fn read(agent: &Agent) -> HashSet<String> {
    let bytes = agent.folder().ok().flatten().and_then(|folder| folder.read(DISMISSED).ok()?);
    String::from_utf8_lossy(&bytes.unwrap_or_default()).lines().map(str::to_owned).collect()
}
