//! The limits that no setting raises, applied to what a transaction leaves.

use super::Transaction;
use crate::error::{Error, ErrorKind, Result};
use crate::snapshot::limits::refuse_excess_files;
use crate::store::{LARGEST_TOPIC, layout};
use crate::text::visible::size;

/// Refuses a change that would leave files which mem then refuses to read.
pub(crate) fn refuse_excess(transaction: &Transaction<'_>) -> Result<()> {
    let mut count = transaction.snapshot.live_listing()?.files.len();
    for open_file in
        transaction.changed().filter(|open_file| layout::topic_of(&open_file.path).is_some())
    {
        if open_file.size_of(open_file.document().source()) > LARGEST_TOPIC {
            let message =
                format!("{} would be over the limit of {}", open_file.path, size(LARGEST_TOPIC));
            return Err(Error::new(ErrorKind::Limit, message, "use several topics"));
        }
        if !layout::is_archived(&open_file.path) {
            count = (count + usize::from(open_file.exists()))
                .saturating_sub(open_file.before.is_some().into());
        }
    }
    refuse_excess_files(count)
}
