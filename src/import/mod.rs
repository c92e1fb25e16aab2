//! Taking in what other tools, or `export`, have written.
//!
//! `sources` finds the files and keeps to the limits. A reader for each format turns a file into
//! records in a `Collected`, which numbers them so that each can be accounted for. All is redacted
//! before the lock is taken, and then added in one transaction.

pub mod add;
mod collected;
mod format;
mod naming;
mod readers;
pub mod records;
mod report;
mod sources;

use std::path::PathBuf;
use std::rc::Rc;

use self::add::{merge, turns};
use self::collected::Collected;
pub use self::format::Format;
use self::readers::{links, markdown, mem0};
pub use self::report::{Imported, Remark, Verdict};
use self::sources::{BytesRead, Source};
use crate::agent::Agent;
use crate::conversation::retention;
use crate::error::{Error, ErrorKind, Outcome, Result, WarningKind};
use crate::snapshot::removals::EventKind;
use crate::text::visible::{counted, some_of};
use crate::transaction::{self, OperationKind, Transaction};

/// What to import, and how.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Import {
    /// Files and folders; `-` is standard input. Nothing else is read, whatever they refer to.
    pub paths: Vec<PathBuf>,
    /// Their format; if none is given, each file's is detected.
    pub format: Option<Format>,
    /// Takes only this user's memories from a mem0 file.
    pub user: Option<String>,
    /// Whether to take what was forgotten, replaced or purged here too.
    pub include_removed: bool,
    /// Whether to only work out what would happen.
    pub dry_run: bool,
}

/// How far an import has come.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct ImportProgress {
    /// What is being counted, such as `files read`.
    pub counting: &'static str,
    /// How many are done.
    pub done: u64,
    /// How many there are.
    pub total: u64,
}

impl Import {
    /// Returns the import of some files and folders, whose formats are to be detected.
    pub fn new(paths: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        Self { paths: paths.into_iter().map(Into::into).collect(), ..Self::default() }
    }
}

pub(crate) fn import(
    agent: &Agent,
    import: &Import,
    progress: &dyn Fn(ImportProgress),
) -> Result<Outcome<Imported>> {
    if !import.dry_run {
        agent.writable_name()?;
    }
    let mut collected =
        gather(agent, import, progress).map_err(|error| agent.without_secrets(error))?;
    let total = collected.records.len() as u64;
    progress(ImportProgress { counting: "records checked, saving", done: total, total });
    if let Some(key) = collected.key.take().filter(|_| !import.dry_run) {
        // The turns need the key in place, and an import that is refused must not leave it there.
        transaction::rehearse(agent, OperationKind::Import, |transaction| {
            add_collected(transaction, &collected, false)
        })?;
        agent.with_write_lock(|folder| key.add_to(folder))?;
    }
    let edit =
        |transaction: &mut Transaction<'_>| add_collected(transaction, &collected, !import.dry_run);
    let changed = if import.dry_run {
        transaction::rehearse(agent, OperationKind::Import, edit)
    } else {
        transaction::run(agent, OperationKind::Import, edit)
    }?;
    let archived = changed.archived.iter().map(|file| file.info.path.clone()).collect();
    let mut outcome = changed.outcome.map(|imported| Imported { archived, ..imported });
    // A new agent is what an import is most often for.
    outcome.warnings.retain(|warning| warning.kind != WarningKind::NoAgent);
    outcome.warnings.extend(collected.warnings);
    Ok(outcome)
}

/// Reads and redacts all that the import names.
fn gather<'a>(
    agent: &'a Agent,
    import: &'a Import,
    progress: &dyn Fn(ImportProgress),
) -> Result<Collected<'a>> {
    let sources = sources::find(agent, import)?;
    let (mut collected, mut bytes_read) = (Collected::new(agent, import), BytesRead::default());
    let total = sources.len() as u64;
    for (source, done) in sources.iter().zip(0..) {
        progress(ImportProgress { counting: "files read", done, total });
        collected.open(&source.shown);
        match read(&mut collected, source, &mut bytes_read) {
            // What else lies in a folder does not keep its memory from being imported.
            Err(error) if !source.is_named && error.kind() != ErrorKind::Limit => {
                collected.skip_file(error.to_string());
            }
            read => read.map_err(|error| error.at(collected.path()))?,
        }
        collected.check_count()?;
    }
    mem0::check_user(&mut collected)?;
    mem0::refuse_several_users(&mut collected)?;
    links::follow_up(&mut collected);
    collected.fit(progress)?;
    Ok(collected)
}

fn read(collected: &mut Collected<'_>, source: &Source, bytes_read: &mut BytesRead) -> Result<()> {
    if let Some(reason) = &source.left_out {
        collected.skip_file(reason.clone());
        return Ok(());
    }
    let content = source.read(bytes_read)?;
    if content.is_guessed {
        let message = "its encoding is not UTF-8, so it was read as Windows-1252; if that is wrong, `mem undo` this import and convert the file";
        collected.warn(WarningKind::Encoding, message);
    }
    let (count, given) = (collected.records.len(), collected.import.format);
    let is_json = source.is_json(given, &content.text)?;
    let format = match content.text.trim().is_empty() {
        true => None,
        false if is_json => Some(readers::read_json(collected, source, &content.text)?),
        false => Some(markdown::read(collected, source, content.as_document()?)),
    };
    collected.formats.extend(format);
    if content.is_cut_short {
        collected.skip_file("the compressed data breaks off; what came before is read");
    } else if collected.records.len() == count && format != Some(Format::Mem) {
        collected.skip_file("it holds no facts or turns");
    }
    Ok(())
}

fn add_collected(
    transaction: &mut Transaction<'_>,
    collected: &Collected<'_>,
    is_real: bool,
) -> Result<Imported> {
    mem0::refuse_second_user(collected, transaction.snapshot)?;
    let removals =
        if collected.import.include_removed { Rc::default() } else { transaction.removals()? };
    let mut added = merge::take_bundles(transaction, &collected.bundles, &removals)?;
    // To ask for what was removed is to state it again.
    let stated = added.keys.iter().filter(|_| collected.import.include_removed);
    transaction.events.extend(stated.map(|key| (EventKind::Stated, *key)));
    let facts = report::count_added(&added.outcomes);
    let turns = turns::take_turns(transaction, &collected.turns, &removals, is_real)?;
    let too_old =
        retention::warning_for(collected.agent, collected.turns.iter().map(|turn| turn.at));
    too_old.into_iter().for_each(|warning| transaction.snapshot.warn(warning));
    let mut imported =
        Imported { facts, turns: report::count_added(&turns), ..Imported::default() };
    added.outcomes.extend(turns);
    for (record, state) in &collected.states {
        let outcome = [(*record, turns::take_state(transaction, state, &removals, is_real)?)];
        imported.states += report::count_added(&outcome);
        added.outcomes.extend(outcome);
    }
    imported.account_for(collected, added);
    let formats: Vec<&str> = imported.formats.iter().map(|format| format.name()).collect();
    transaction.reason = format!(
        "imported {} and {} from {}",
        counted(imported.facts, "fact"),
        counted(imported.turns, "turn"),
        some_of(&formats, 3)
    );
    Ok(imported)
}

fn over_limit(message: String) -> Error {
    Error::new(ErrorKind::Limit, message, "import it in several parts; nothing was imported")
}
