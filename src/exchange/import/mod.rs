//! Taking in what other tools, or `export`, have written.
//!
//! `sources` finds the files and keeps to the limits. A reader for each format turns a file into
//! records in a `Haul`, which numbers them so that each can be accounted for. All is redacted
//! before the lock is taken, and then added in one transaction.

mod claude;
mod codex;
mod format;
mod graph;
mod haul;
mod json;
mod letta;
mod links;
mod markdown;
mod mem0;
mod naming;
mod own;
mod report;
mod sources;

use crate::error::WarningKind;
use crate::memory::OperationKind;
use crate::memory::removals::Kind;
use std::path::PathBuf;
use std::rc::Rc;

pub use self::format::Format;
use self::haul::Haul;
pub use self::report::{Imported, Remark, Verdict};
use self::sources::{Budget, Source};
use crate::conversation::retention;
use crate::error::{Error, ErrorKind, Outcome, Result};
use crate::memory::{Memory, Transaction};
use crate::text::visible::{counted, some_of};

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

impl Memory {
    /// Adds the facts, turns and states of other tools' files that the agent lacks, as one operation
    /// that one undo reverses. Secrets are redacted, not refused.
    pub fn import(
        &self,
        import: &Import,
        progress: &dyn Fn(ImportProgress),
    ) -> Result<Outcome<Imported>> {
        if !import.dry_run {
            self.writable_agent()?;
        }
        let mut haul =
            self.gather(import, progress).map_err(|error| self.without_secrets(error))?;
        let total = haul.records.len() as u64;
        progress(ImportProgress { counting: "records checked, saving", done: total, total });
        if let Some(key) = haul.key.take().filter(|_| !import.dry_run) {
            // The turns need the key in place, and an import that is refused must not leave it there.
            self.rehearse(OperationKind::Import, |transaction| land(transaction, &haul, false))?;
            self.with_write_lock(|folder| key.add_to(folder))?;
        }
        let edit = |transaction: &mut Transaction<'_>| land(transaction, &haul, !import.dry_run);
        let changed = if import.dry_run {
            self.rehearse(OperationKind::Import, edit)
        } else {
            self.change(OperationKind::Import, edit)
        }?;
        let archived = changed.archived.iter().map(|file| file.head.path.clone()).collect();
        let mut outcome = changed.outcome.map(|imported| Imported { archived, ..imported });
        // A new agent is what an import is most often for.
        outcome.warnings.retain(|warning| warning.kind != WarningKind::NoAgent);
        outcome.warnings.extend(haul.warnings);
        Ok(outcome)
    }

    /// Reads and redacts all that the import names.
    fn gather<'a>(
        &'a self,
        import: &'a Import,
        progress: &dyn Fn(ImportProgress),
    ) -> Result<Haul<'a>> {
        let sources = sources::find(self, import)?;
        let (mut haul, mut budget) = (Haul::new(self, import), Budget::default());
        let total = sources.len() as u64;
        for (source, done) in sources.iter().zip(0..) {
            progress(ImportProgress { counting: "files read", done, total });
            haul.open(&source.shown);
            match read(&mut haul, source, &mut budget) {
                // What else lies in a folder does not keep its memory from being imported.
                Err(error) if !source.is_named && error.kind() != ErrorKind::Limit => {
                    haul.skip_file(error.to_string());
                }
                read => read.map_err(|error| error.at(haul.path()))?,
            }
            haul.check_count()?;
        }
        mem0::check_user(&mut haul)?;
        mem0::refuse_several_users(&mut haul)?;
        links::follow_up(&mut haul);
        haul.fit(progress)?;
        Ok(haul)
    }
}

fn read(haul: &mut Haul<'_>, source: &Source, budget: &mut Budget) -> Result<()> {
    if let Some(reason) = &source.left_out {
        haul.skip_file(reason.clone());
        return Ok(());
    }
    let content = source.read(budget)?;
    if content.is_guessed {
        let message = "its encoding is not UTF-8, so it was read as Windows-1252; if that is wrong, `mem undo` this import and convert the file";
        haul.warn(WarningKind::Encoding, message);
    }
    let (count, given) = (haul.records.len(), haul.import.format);
    let is_json = source.is_json(given, &content.text)?;
    let format = match content.text.trim().is_empty() {
        true => None,
        false if is_json => Some(json::read(haul, source, &content.text)?),
        false => Some(markdown::read(haul, source, content.as_document()?)),
    };
    haul.formats.extend(format);
    if content.is_cut_short {
        haul.skip_file("the compressed data breaks off; what came before is read");
    } else if haul.records.len() == count && format != Some(Format::Mem) {
        haul.skip_file("it holds no facts or turns");
    }
    Ok(())
}

fn land(transaction: &mut Transaction<'_>, haul: &Haul<'_>, is_real: bool) -> Result<Imported> {
    mem0::refuse_second_user(haul, transaction.snapshot)?;
    let removals =
        if haul.import.include_removed { Rc::default() } else { transaction.removals()? };
    let mut intake = transaction.take_bundles(&haul.bundles, &removals)?;
    // To ask for what was removed is to state it again.
    let stated = intake.keys.iter().filter(|_| haul.import.include_removed);
    transaction.events.extend(stated.map(|key| (Kind::Stated, *key)));
    let facts = report::count_added(&intake.fates);
    let turns = transaction.take_turns(&haul.turns, &removals, is_real)?;
    let too_old = retention::warning_for(haul.memory, haul.turns.iter().map(|turn| turn.at));
    too_old.into_iter().for_each(|warning| transaction.snapshot.warn(warning));
    let mut imported =
        Imported { facts, turns: report::count_added(&turns), ..Imported::default() };
    intake.fates.extend(turns);
    for (record, state) in &haul.states {
        let fate = [(*record, transaction.take_state(state, &removals, is_real)?)];
        imported.states += report::count_added(&fate);
        intake.fates.extend(fate);
    }
    imported.account_for(haul, intake);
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
