//! An agent's whole memory as records that an import reads back.

mod bundles;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use crate::agent::Agent;
use crate::conversation::{self, PortableState, Turn};
use crate::error::{Outcome, Result, Warning, WarningKind};
use crate::import::add::Bundle;
use crate::import::records::{FORMAT, FactRecord, Record, Shape, TopicRecord};
use crate::snapshot::{self, Fact, Snapshot};
use crate::store::alias;

/// What to export.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Export {
    /// Whether to include the key of the aliases under which conversations are stored whose ids
    /// look like secrets. With it those ids work after an import, and can also be guessed.
    pub with_alias_key: bool,
}

/// An agent's memory, redacted. The history is not part of it.
#[derive(Debug, Clone, Default, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Exported {
    /// How many live and archived facts there are.
    pub facts: usize,
    /// How many turns.
    pub turns: usize,
    /// How many states.
    pub states: usize,
    /// Whether every file and line could be read; the warnings name those that could not.
    pub complete: bool,
    /// The records, one for each line of an export file.
    pub records: Vec<Value>,
}

pub(crate) fn export(agent: &Agent, export: &Export) -> Result<Outcome<Exported>> {
    let mut outcome = snapshot::read(agent, |snapshot| {
        let keys = export.with_alias_key.then(|| alias::Keys::read(&snapshot.view)).transpose()?;
        let alias_key =
            keys.filter(|keys| !keys.is_empty()).map(|keys| keys.render().trim_end().to_owned());
        let mut exported = Exported::default();
        exported.push(Record::Export { format: FORMAT, alias_key });
        for (path, bundle, facts) in bundles::bundles(snapshot)? {
            exported.push_file(path, bundle, facts);
        }
        snapshot.warn_of_instructions()?;
        exported.push_conversations(snapshot, export)?;
        Ok(exported)
    })?;
    outcome.value.complete =
        outcome.warnings.iter().all(|warning| warning.kind != WarningKind::Damaged);
    Ok(outcome)
}

impl Exported {
    fn push(&mut self, record: Record) {
        self.records.push(serde_json::to_value(record).unwrap_or_default());
    }

    fn push_file(&mut self, path: String, bundle: Bundle, facts: Vec<Fact>) {
        let Bundle { topic, title, description, front_matter, archive_info, has_stub, .. } = bundle;
        let (archived, reason) =
            (archive_info.is_some(), archive_info.and_then(|archive_info| archive_info.reason));
        self.push(Record::Topic(TopicRecord {
            topic,
            path,
            title,
            description,
            front_matter,
            has_stub,
            archived,
            reason: reason.clone(),
        }));
        self.facts += facts.len();
        for (fact, spelled) in facts.into_iter().zip(bundle.facts) {
            let Fact {
                id,
                topic,
                key,
                section,
                lead_in,
                text,
                date,
                source,
                pinned,
                step,
                path,
                line,
                ..
            } = fact;
            self.push(Record::Fact(FactRecord {
                id,
                topic,
                key,
                section,
                lead_in: Some(lead_in),
                text,
                date,
                until: spelled.fact.wording.stamp.until,
                source,
                pinned,
                done: spelled.fact.wording.done,
                step,
                archived,
                path,
                line,
                reason: reason.clone(),
                form: Shape::of(spelled.fact.form),
                flags: spelled.fact.wording.stamp.unknown,
                asides: spelled.fact.wording.asides,
            }));
        }
    }

    fn push_conversations(&mut self, snapshot: &Snapshot<'_>, export: &Export) -> Result<()> {
        let (turns, states) = conversation::everything(snapshot)?;
        let mut ids = turns
            .iter()
            .map(|turn| &turn.conversation)
            .chain(states.iter().map(|state| &state.conversation));
        if !export.with_alias_key && ids.any(|id| alias::is_alias(id)) {
            let message = "some conversations are exported under their alias, and after an import only \
                           that finds them; --with-alias-key keeps their ids working";
            snapshot.warn(Warning::new(WarningKind::Alias, message));
        }
        (self.turns, self.states) = (turns.len(), states.len());
        for Turn { id, conversation, role, text, at } in turns {
            self.push(Record::Turn { id: Some(id), conversation, role, text, at });
        }
        for PortableState { conversation, text, updated, after } in states {
            self.push(Record::State { conversation, text, updated, after });
        }
        Ok(())
    }
}
