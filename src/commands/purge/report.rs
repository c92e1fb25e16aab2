//! What a purge tells its caller.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::Serialize;

use crate::error::{Error, ErrorKind};
use crate::store::{self, OWN_FOLDER};
use crate::text::visible::{counted, some_of};

/// The result of a purge.
#[derive(Debug, Clone, Default, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Purged {
    /// How many facts, turns and records held the text.
    pub removed: usize,
    /// Live and archived facts.
    pub facts: usize,
    /// Turns of transcripts.
    pub turns: usize,
    /// Entries of the history, parts of states, headings and other lines.
    pub records: usize,
    /// The files that held it, with the text taken out of their names.
    pub paths: BTreeSet<String>,
    /// Files in the directory that hold it still, because they are not mem's or cannot be read.
    pub unreached: Vec<String>,
    /// In a rehearsal, all that would go, redacted.
    pub items: Vec<Doomed>,
    /// Words like the text, such as a surname alone, which stay.
    pub near: Vec<NearMatch>,
}

/// Something that a purge would destroy.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Doomed {
    /// `fact`, `turn`, `state`, `proposal`, `history` for an earlier wording, or else `line`.
    pub kind: &'static str,
    /// The file that has it.
    pub path: String,
    /// What it says.
    pub text: String,
}

/// A word that is like what was purged.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct NearMatch {
    /// The word, which can be purged too.
    pub words: String,
    /// In how many lines and turns it is.
    pub count: usize,
    /// The first few of those, each after its file.
    pub examples: Vec<String>,
}

/// The result of purging every agent of a tenant.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct PurgedTenant {
    /// How many facts, turns and records held the text, in all.
    pub removed: usize,
    /// Each agent, sorted by name.
    pub agents: Vec<PurgedAgent>,
}

/// The result for one of a tenant's agents.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct PurgedAgent {
    /// As `tenant/agent`.
    pub agent: String,
    /// What was destroyed in it.
    #[serde(flatten)]
    pub purged: Purged,
    /// Why nothing was, if it failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Error>,
}

impl PurgedTenant {
    /// Returns the error that names the agents that failed, if any did.
    pub fn error(&self) -> Option<Error> {
        let failed = self
            .agents
            .iter()
            .filter_map(|it| Some(format!("{} ({})", it.agent, it.error.as_ref()?)));
        let failed: Vec<String> = failed.collect();
        let (message, hint) = (
            format!("failed for {}", some_of(&failed, 5)),
            "fix those and purge again; the other agents are done",
        );
        (!failed.is_empty()).then(|| Error::new(ErrorKind::Damaged, message, hint))
    }
}

impl Purged {
    /// Returns the files that held the text, apart from mem's own bookkeeping.
    pub(crate) fn files(&self) -> impl Iterator<Item = &String> {
        let is_derived = |path: &str| path == store::INDEX && self.facts == 0;
        self.paths.iter().filter(move |path| !path.starts_with(OWN_FOLDER) && !is_derived(path))
    }

    pub(crate) fn summary(&self) -> String {
        let (facts, turns) = (counted(self.facts, "fact"), counted(self.turns, "turn"));
        let files = some_of(&Vec::from_iter(self.files()), 5);
        match self.facts + self.turns {
            0 => format!("its words in {files}"),
            _ => format!("{facts} and {turns} in {files}"),
        }
    }
}
