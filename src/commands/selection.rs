//! The facts and sections that a command names: finding them, taking them out of their file, and listing them.

use std::collections::{BTreeMap, BTreeSet};

use crate::document::{Revision, SECTION_SEPARATOR};
use crate::error::{Error, ErrorKind, Result};
use crate::snapshot::{Fact, FactList};
use crate::store::layout;
use crate::text::visible::{counted, some_of};
use crate::transaction::Transaction;
use crate::transaction::reference::RefResolver;

/// How many facts an answer lists before it only counts them.
const LISTED: usize = 5;

pub(super) fn listed(verb: &str, facts: &[Fact]) -> String {
    let items: String =
        if facts.len() <= LISTED { FactList::of(facts).text() } else { String::new() };
    format!("{verb} {}\n{items}", counted(facts.len(), "fact"))
}

/// Finds facts before any of them is changed, and groups their blocks by file.
pub(super) fn find_all(
    transaction: &mut Transaction<'_>,
    references: &[impl AsRef<str>],
) -> Result<BTreeMap<String, BTreeSet<usize>>> {
    let mut files: BTreeMap<String, BTreeSet<usize>> = BTreeMap::new();
    let mut finder = RefResolver::of(references.iter().map(AsRef::as_ref));
    for reference in references {
        let found = finder.find(transaction, reference.as_ref())?;
        files.entry(found.path).or_default().insert(found.block);
    }
    Ok(files)
}

/// Removes facts from a file. An archive file loses its lead-ins with their last facts, and goes
/// with the last of all.
pub(super) fn take_out(
    transaction: &mut Transaction<'_>,
    path: &str,
    blocks: &BTreeSet<usize>,
) -> Result<()> {
    let open_file = transaction.open(path)?;
    if !layout::is_archived(path) {
        return open_file.edit(|document| document.remove(blocks));
    }
    open_file.edit(|document| document.remove(&(blocks | &document.departing(blocks.clone()))))?;
    if open_file.document().facts().next().is_none() {
        open_file.set(None);
    }
    Ok(())
}

/// Returns the section that `name` means: an existing one, or else a new one.
pub(super) fn section_named(revision: &Revision, name: &str) -> Result<String> {
    match (revision.sections_named(name).as_slice(), name.rsplit_once(SECTION_SEPARATOR)) {
        ([section], _) => Ok((*section).to_owned()),
        ([], Some((parent, own))) => {
            Ok(format!("{}{SECTION_SEPARATOR}{own}", section_named(revision, parent)?))
        }
        ([], None) => Ok(name.to_owned()),
        (several, _) => Err(Error::new(
            ErrorKind::Ambiguous,
            format!("the section `{name}` could mean {}", some_of(several, 4)),
            "give its whole path",
        )),
    }
}
