//! Syncing files to disk, also where the standard library's way fails.

use std::fs::File;
use std::io;

use rustix::io::Errno;

/// Makes a file or a folder durable.
#[allow(clippy::disallowed_methods, reason = "this is what stands in for it")]
pub fn sync_all(file: &File) -> io::Result<()> {
    file.sync_all().or_else(|cause| fall_back_to_fsync(file, cause))
}

/// Makes a file's content durable.
#[allow(clippy::disallowed_methods, reason = "this is what stands in for it")]
pub fn sync_data(file: &File) -> io::Result<()> {
    file.sync_data().or_else(|cause| fall_back_to_fsync(file, cause))
}

/// On macOS the standard library syncs with `F_FULLFSYNC`, which SMB and some other file systems
/// lack. No other failure is tried again: a second sync can succeed though the data is lost.
fn fall_back_to_fsync(file: &File, cause: io::Error) -> io::Result<()> {
    let unsupported = [Errno::NOTSUP, Errno::OPNOTSUPP, Errno::NOTTY, Errno::INVAL];
    match Errno::from_io_error(&cause) {
        Some(errno) if unsupported.contains(&errno) => {
            Ok(rustix::io::retry_on_intr(|| rustix::fs::fsync(file))?)
        }
        _ => Err(cause),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_sync_that_is_unsupported_falls_back() {
        let file = tempfile::tempfile().unwrap();
        let recovers = |errno: Errno| fall_back_to_fsync(&file, errno.into()).is_ok();
        assert_eq!([Errno::NOTSUP, Errno::IO, Errno::NOSPC].map(recovers), [true, false, false]);
    }
}
