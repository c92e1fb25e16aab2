//! Single findings that the owner has said are no secret.
//!
//! The settings keep a hash of the value with its line. So they do not hold the value, and the same
//! value among other words is still found.

use sha2::{Digest, Sha256};

use super::Finding;
use super::kind::Kind;
use crate::text::lines;

impl Finding {
    /// Returns what stands for this finding in the settings. What the owner's own patterns or marks
    /// hide cannot be accepted.
    pub(crate) fn hash_in(&self, text: &str) -> Option<String> {
        if matches!(self.kind, Kind::Denied | Kind::Private) {
            return None;
        }
        let (before, after) = (&text[..self.span.start], &text[self.span.end..]);
        // A fact is the same in a file, with a list's marker and a comment, as by itself.
        let before = before.rsplit('\n').next()?.trim_start().trim_start_matches("- ");
        let after = lines::unstamped(after.split('\n').next()?).trim_end();
        let digest = Sha256::digest([before, &text[self.span.clone()], after].join("\0"));
        Some(digest[..12].iter().map(|byte| format!("{byte:02x}")).collect())
    }
}
