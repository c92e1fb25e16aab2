//! Why facts are in the archive, and the stub line that they leave in their topic.

use strum::{EnumString, IntoStaticStr};

use crate::document::{Body, Document, Link, STUB_MARK};
use crate::store::layout;

pub(crate) const TIME_IN_NAME: &str = "%Y-%m-%dT%H%M%SZ";

const STUB_OPENING: &str = "Older facts are in [the archive](";

const STUB_CLOSING: &str = "): `mem recall --archived`. ";

/// Why facts are in the archive.
#[derive(Debug, Clone, Copy, PartialEq, Eq, EnumString, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum ArchiveReason {
    Cap,
    Manual,
    Expired,
    Superseded,
    Retired,
}

impl ArchiveReason {
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// Renders the line by which the live file at `path` points at an archive file.
pub(crate) fn stub_line(path: &str, archive: &str) -> String {
    let up = "../".repeat(path.matches('/').count());
    let link = Link::render_target(archive);
    format!("{STUB_OPENING}{up}{link}{STUB_CLOSING}{STUB_MARK}")
}

/// Tells whether a stub line is as [`stub_line`] spells it, with nothing typed into it.
pub(crate) fn is_plain_stub(line: &str) -> bool {
    let link = line
        .trim()
        .strip_prefix(STUB_OPENING)
        .and_then(|rest| rest.strip_suffix(STUB_MARK)?.strip_suffix(STUB_CLOSING));
    link.is_some_and(|link| {
        !link.contains(' ') && layout::is_archived(link.trim_start_matches("../"))
    })
}

/// Returns each stub line of a file whose link leads to none of `archives`.
pub(crate) fn dead_stubs(path: &str, document: &Document, archives: &[String]) -> Vec<usize> {
    let up = "../".repeat(path.matches('/').count());
    let leads_to = |at: usize, archive: &String| {
        document.lines_of(at).contains(&format!("({up}{})", Link::render_target(archive)))
    };
    document
        .find(|body| *body == Body::Stub)
        .filter(|at| !archives.iter().any(|archive| leads_to(*at, archive)))
        .collect()
}
