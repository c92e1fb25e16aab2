//! Parsing a file by the role that its path gives it.

use crate::document::{Document, Role};

/// Parses the text of the file at `path`.
pub(crate) fn parse(path: &str, text: String) -> Document {
    Document::parse_as(text, Role::of(path))
}
