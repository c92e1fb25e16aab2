//! Telling that nothing has changed, without reading a file.
//!
//! Unlike the seal of a memo, a version can leave the conversations unlisted, and is one number.

use xxhash_rust::xxh3::Xxh3;

use crate::memory::layout::{CONVERSATIONS, SUFFIX};
use crate::memory::status::LAST_CONSOLIDATION;
use crate::memory::{DISMISSED, Memory, PROPOSALS};
use crate::store::{Listed, View, history};

/// Which files a version covers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reach {
    /// The topics, the archive and mem's own records.
    Facts,
    /// The conversations too, of which there may be very many.
    Everything,
}

impl Memory {
    /// Returns a number that changes with the files, the settings and the day. Take it before
    /// reading what it stands for. It is `None` while a later change could still go unnoticed.
    pub(crate) fn version(&self, reach: Reach) -> Option<u64> {
        let mut hasher = Xxh3::new();
        let rules = (&self.settings, self.guard.fingerprint(), self.clock().today());
        hasher.update(format!("{rules:?}").as_bytes());
        let Some(folder) = self.folder().ok()? else {
            return Some(hasher.digest());
        };
        let view = View::of(&folder).ok().filter(|view| !view.has_pending_commit())?;
        let listing = match reach {
            Reach::Facts => view.list("", SUFFIX, &|path| path != CONVERSATIONS),
            Reach::Everything => view.list("", "", &|_| true),
        };
        let listing = listing.ok()?;
        let own = [".", history::PATH, PROPOSALS, DISMISSED, LAST_CONSOLIDATION]
            .into_iter()
            .filter_map(|path| Some(Listed { path: path.to_owned(), stat: folder.stat(path)? }));
        let mut bytes = Vec::new();
        for file in listing.files.into_iter().chain(own) {
            if !view.is_settled(&file) {
                return None;
            }
            bytes.extend(file.path.bytes().chain(file.stat.to_bytes()));
        }
        bytes.extend(listing.skipped.iter().flat_map(|(path, _)| path.bytes()));
        hasher.update(&bytes);
        Some(hasher.digest())
    }
}
