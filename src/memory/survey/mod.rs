//! Looks at a whole agent, for a person: how it stands, how it grew, what it has put away, and
//! whether any of that has changed.

mod archive_files;
mod growth;
mod summary;

pub(crate) use self::archive_files::ArchiveFile;
pub(crate) use self::growth::Size;
pub(crate) use self::summary::Summary;
