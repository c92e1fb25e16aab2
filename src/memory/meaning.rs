//! Ranking by words and, where the owner has switched a model on, by meaning too.

use super::Snapshot;
use super::digest::Digest;
use crate::search::{self, Hit, Request};

/// Ranks the facts of `files`.
pub(super) fn rank(
    _: &Snapshot<'_>,
    files: &[(usize, &Digest)],
    request: &Request<'_>,
) -> Vec<Hit> {
    let sheets: Vec<_> = files.iter().map(|(_, file)| file.sheet()).collect();
    search::rank(&sheets, request)
}
