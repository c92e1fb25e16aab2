//! A topic's line in the index: `- [Title](topic.md) — description`.

use std::fmt::{self, Display};

use percent_encoding::percent_decode_str;

use super::statement::escape::{escape, unescape};

/// A link from the index to a Markdown file in the same directory.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Link {
    pub title: String,
    /// The path from the agent's directory, decoded.
    pub target: String,
    pub description: Option<String>,
}

impl Link {
    /// Reads the content of a list item. A link to anywhere else makes an ordinary fact.
    pub(super) fn parse(content: &str) -> Option<Self> {
        let (title, rest) = content.trim_start_matches('*').strip_prefix('[')?.split_once("](")?;
        let lowered = rest.to_ascii_lowercase();
        let end =
            [".md>)", ".md)"].iter().filter_map(|end| Some((lowered.find(end)?, end.len()))).min();
        let (at, length) = end?;
        let spelled = rest[..at + 3].trim_start_matches('<').trim_start_matches("./");
        let is_local = !spelled.starts_with(['/', '~'])
            && !spelled.contains("://")
            && !spelled.contains("](")
            && spelled.split('/').all(|part| !part.starts_with('.'));
        let description =
            rest[at + length..].trim_start_matches(['*', ' ', '\t', '—', '–', '-', ':']);
        is_local.then(|| Self {
            title: title.to_owned(),
            target: percent_decode_str(spelled).decode_utf8_lossy().into_owned(),
            description: (!description.is_empty()).then(|| unescape(description.to_owned())),
        })
    }

    /// Renders a path as the destination of a Markdown link. Unicode stays readable.
    pub fn render_target(path: &str) -> String {
        let render = |c: char| match c {
            ' '
            | '('
            | ')'
            | '<'
            | '>'
            | '['
            | ']'
            | '%'
            | '#'
            | '?'
            | ':'
            | '~'
            | '\\'
            | '\0'..='\x1F' => {
                format!("%{:02X}", u32::from(c))
            }
            c => c.to_string(),
        };
        path.chars().map(render).collect()
    }
}

impl Display for Link {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let title = self.title.replace('[', "(").replace(']', ")");
        write!(f, "- [{}]({})", escape(&title), Self::render_target(&self.target))?;
        match &self.description {
            Some(description) => write!(f, " — {}", escape(description)),
            None => Ok(()),
        }
    }
}
