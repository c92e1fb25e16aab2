//! The limits that no setting raises. They lie far above what people bring, and keep a wrong
//! folder or a runaway writer from exhausting the machine.

use super::{Transaction, layout};
use crate::error::{Error, ErrorKind, Result};
use crate::store::LARGEST_TOPIC;
use crate::text::visible::size;

/// The most live Markdown files, and the most folders, of one agent.
pub(super) const MOST_TOPICS: usize = 50_000;

pub(super) fn refuse_excess_files(count: usize) -> Result<()> {
    if count <= MOST_TOPICS {
        return Ok(());
    }
    let message = format!("one agent may have at most {MOST_TOPICS} Markdown files or folders");
    let hint = "check that this is the right directory, or share the files out among agents";
    Err(Error::new(ErrorKind::Limit, message, hint))
}

/// Refuses a change that would leave files which mem then refuses to read.
pub(super) fn refuse_excess(transaction: &Transaction<'_>) -> Result<()> {
    let mut count = transaction.snapshot.live_listing()?.files.len();
    for page in transaction.changed().filter(|page| layout::topic_of(&page.path).is_some()) {
        if page.size_of(page.document().source()) > LARGEST_TOPIC {
            let message =
                format!("{} would be over the limit of {}", page.path, size(LARGEST_TOPIC));
            return Err(Error::new(ErrorKind::Limit, message, "use several topics"));
        }
        if !layout::is_archived(&page.path) {
            count =
                (count + usize::from(page.exists())).saturating_sub(page.before.is_some().into());
        }
    }
    refuse_excess_files(count)
}
