//! Looks at a whole agent, for a person: how it stands, how it grew, what it has put away, and
//! whether any of that has changed.

pub mod archive_files;
pub mod contents;
pub mod growth;
pub mod summary;
pub mod tidying;

pub(crate) use self::archive_files::ArchiveFile;
pub(crate) use self::growth::SizeAtTime;
pub(crate) use self::summary::Summary;
