//! What a purge would destroy. Nothing is purged before the person has seen this.

use crate::agent::Agent;
use crate::commands::{self, Purged};
use crate::conversation::{self, Search, Turn};
use crate::error::Result;
use crate::snapshot::Fact;
use crate::text::names;
use crate::text::phrase::Phrase;
use crate::text::visible::{counted, some_of};

/// What has to be typed to confirm a purge.
pub(super) const PURGE: &str = "purge";
/// How many facts, and how many messages, are listed.
const LISTED: usize = 50;

pub(super) struct PurgePreview {
    /// The words, redacted.
    pub words: String,
    /// Stands for the words and how much they reach. The form that confirms sends it back.
    pub confirmation: String,
    pub purged: Purged,
    pub facts: Vec<Fact>,
    pub turns: Vec<Turn>,
}

impl PurgePreview {
    pub fn of(agent: &Agent, token: &str, words: &str) -> Result<Self> {
        let purged = commands::rehearse_purge(agent, words)?.value;
        let mut facts = commands::facts_to_purge(agent, words)?;
        facts.truncate(LISTED);
        let mut turns = Vec::new();
        if let Some(phrase) = Phrase::new(words).filter(|_| purged.turns > 0) {
            let hits =
                conversation::search(agent, &Search { limit: LISTED, ..Search::new(words) })?
                    .value
                    .hits;
            turns.extend(
                hits.into_iter().map(|hit| hit.turn).filter(|turn| phrase.is_in(&turn.text)),
            );
        }
        let confirmation = names::hash_parts([token, words.trim(), &amount(&purged)]);
        Ok(Self {
            words: agent.redact(words.trim()),
            confirmation: names::short_id(confirmation),
            purged,
            facts,
            turns,
        })
    }

    pub fn summary(&self) -> String {
        let words = &self.words;
        match self.purged.removed {
            0 => format!("Nothing holds “{words}”, so a purge would destroy nothing."),
            _ => format!(
                "A purge of “{words}” would destroy {}. Nothing is destroyed yet.",
                amount(&self.purged)
            ),
        }
    }

    /// Returns how many facts and messages would go besides those listed.
    pub fn unlisted(&self) -> usize {
        (self.purged.facts + self.purged.turns).saturating_sub(self.facts.len() + self.turns.len())
    }

    pub fn files(&self) -> String {
        some_of(&Vec::from_iter(&self.purged.paths), 12)
    }
}

/// Renders how much a purge destroys.
pub(super) fn amount(purged: &Purged) -> String {
    let [facts, turns, records] =
        [(purged.facts, "fact"), (purged.turns, "message"), (purged.records, "other record")]
            .map(|(count, noun)| counted(count, noun));
    format!("{facts}, {turns} and {records}")
}
