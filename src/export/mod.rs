//! An agent's whole memory as records that an import reads back.

mod files;

use std::io::{self, BufWriter, Write};

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use crate::agent::Agent;
use crate::conversation::{self, PortableState, Turn};
use crate::error::{Error, ErrorKind, Outcome, Result, Warning, WarningKind};
use crate::import::records::{FORMAT, Record};
use crate::snapshot::{self, Snapshot};
use crate::store::alias;
use crate::text::visible::json_line;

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
        let mut records = Vec::new();
        let counts = each_record(snapshot, export, |record| {
            records.push(serde_json::to_value(record).unwrap_or_default());
            Ok(())
        })?;
        Ok(Exported { records, ..counts })
    })?;
    outcome.value.complete = is_complete(&outcome.warnings);
    Ok(outcome)
}

pub(crate) fn export_to<W: Write>(
    agent: &Agent,
    export: &Export,
    open: impl Fn() -> io::Result<W>,
) -> Result<Outcome<(Exported, W)>> {
    let unwritable = |cause: io::Error| {
        let hint = "make room for it, or write it to another disk";
        Error::new(ErrorKind::Io, format!("cannot write the export: {cause}"), hint)
    };
    let mut outcome = snapshot::read(agent, |snapshot| {
        let mut writer = BufWriter::with_capacity(64 << 10, open().map_err(unwritable)?);
        let counts = each_record(snapshot, export, |record| {
            writer.write_all(json_line(&record).as_bytes()).map_err(unwritable)
        })?;
        Ok((counts, writer.into_inner().map_err(|fault| unwritable(fault.into_error()))?))
    })?;
    outcome.value.0.complete = is_complete(&outcome.warnings);
    Ok(outcome)
}

fn is_complete(warnings: &[Warning]) -> bool {
    warnings.iter().all(|warning| warning.kind != WarningKind::Damaged)
}

/// Visits the records in order, and returns only their counts.
fn each_record(
    snapshot: &Snapshot<'_>,
    export: &Export,
    mut visit: impl FnMut(Record) -> Result<()>,
) -> Result<Exported> {
    let keys = export.with_alias_key.then(|| alias::Keys::read(&snapshot.view)).transpose()?;
    let alias_key =
        keys.filter(|keys| !keys.is_empty()).map(|keys| keys.render().trim_end().to_owned());
    visit(Record::Export { format: FORMAT, alias_key })?;
    let (mut counts, mut has_alias) = (Exported::default(), false);
    files::each_record(snapshot, |record| {
        counts.facts += usize::from(matches!(record, Record::Fact(_)));
        visit(record)
    })?;
    snapshot.warn_of_instructions()?;
    let ids = conversation::each_turn(snapshot, |Turn { id, conversation, role, text, at }| {
        counts.turns += 1;
        has_alias |= alias::is_alias(&conversation);
        visit(Record::Turn { id: Some(id), conversation, role, text, at })
    })?;
    conversation::each_state(snapshot, &ids, |state| {
        let PortableState { conversation, text, updated, after } = state;
        counts.states += 1;
        has_alias |= alias::is_alias(&conversation);
        visit(Record::State { conversation, text, updated, after })
    })?;
    if has_alias && !export.with_alias_key {
        let message = "some conversations are exported under their alias, and after an import only \
                       that finds them; --with-alias-key keeps their ids working";
        snapshot.warn(Warning::new(WarningKind::Alias, message));
    }
    Ok(counts)
}
