//! The limits that no setting raises. They lie far above what people bring, and keep a wrong
//! folder or a runaway writer from exhausting the machine.

use crate::error::{Error, ErrorKind, Result};

/// The most live Markdown files, and the most folders, of one agent.
pub(crate) const MOST_TOPICS: usize = 50_000;

pub(crate) fn refuse_excess_files(count: usize) -> Result<()> {
    if count <= MOST_TOPICS {
        return Ok(());
    }
    let message = format!("one agent may have at most {MOST_TOPICS} Markdown files or folders");
    let hint = "check that this is the right directory, or share the files out among agents";
    Err(Error::new(ErrorKind::Limit, message, hint))
}
