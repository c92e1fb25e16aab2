//! The links from a document to other Markdown files.

use percent_encoding::percent_decode_str;
use pulldown_cmark::{Event, LinkType, Options, Parser, Tag};

use super::{Body, Document};
use crate::text::names;

/// A link to a Markdown file, by a relative path or as `[[name]]`.
pub struct Reference {
    pub target: String,
    pub is_wikilink: bool,
    /// The block that it is in.
    pub block: usize,
}

impl Document {
    /// Returns the links outside code, in order.
    pub fn references(&self) -> Vec<Reference> {
        let mut references = Vec::new();
        for block in self.find(|body| *body != Body::FrontMatter) {
            // A link line may spell its path with spaces, which Markdown does not allow.
            if let Body::Link(link) = &self.blocks[block].body {
                references.push(Reference {
                    target: link.target.clone(),
                    is_wikilink: false,
                    block,
                });
                continue;
            }
            for event in Parser::new_ext(self.lines_of(block), Options::ENABLE_WIKILINKS) {
                let Event::Start(Tag::Link { link_type, dest_url, .. }) = event else { continue };
                let is_wikilink = matches!(link_type, LinkType::WikiLink { .. });
                let target = dest_url.split('#').next().unwrap_or_default().trim_end_matches('\\');
                // `[[ -f x ]]` and `[[1, 2]]` are code that somebody did not mark as such.
                let is_name = target.starts_with(char::is_alphanumeric)
                    && target.contains(char::is_alphabetic);
                let is_path = names::without_suffix(target, ".md").is_some()
                    && !target.starts_with(['/', '~'])
                    && !target.contains(':');
                if if is_wikilink { is_name } else { is_path } {
                    let target = percent_decode_str(target).decode_utf8_lossy().into_owned();
                    references.push(Reference { target, is_wikilink, block });
                }
            }
        }
        references
    }
}
