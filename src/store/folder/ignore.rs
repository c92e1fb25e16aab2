//! Keeping mem's own files out of the git repository of an adopted folder.

use std::io;

use super::Folder;
use crate::store::OWN_FOLDER;

/// By folder, the lines of its `.gitignore`. A person's own files under `conversations` are spared.
const IGNORED: [(&str, &str); 2] =
    [(OWN_FOLDER, "*\n"), ("conversations", "/.gitignore\n/*/*.jsonl\n/*/state.md\n")];

/// Has git pass over what mem keeps in `folder`, if that is one of its own.
pub(crate) fn hide_from_git(directory: &Folder, folder: &str) -> io::Result<()> {
    let Some((_, lines)) = IGNORED.iter().find(|(own, _)| *own == folder) else {
        return Ok(());
    };
    let path = format!("{folder}/.gitignore");
    let old = directory.read(&path).map_err(io::Error::other)?.unwrap_or_default();
    if memchr::memmem::find(&old, lines.as_bytes()).is_some() {
        return Ok(());
    }
    let gap = if old.last().is_none_or(|last| *last == b'\n') { "" } else { "\n" };
    directory.overwrite(&path, &[&old, gap.as_bytes(), lines.as_bytes()].concat())
}
