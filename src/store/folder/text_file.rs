//! Files as text, in whichever encoding they were saved.

use super::Folder;
use crate::error::{Error, ErrorKind, Result};
use crate::store::platform;
use crate::text::encoding::{self, Encoding};
use crate::text::names;
use crate::text::visible::size;

/// A larger file is no memory that anyone wrote, and reading it could exhaust the machine.
const LARGEST_TEXT: u64 = 256 << 20;
/// The limit on a Markdown file, which is parsed and searched whole.
pub const LARGEST_TOPIC: u64 = 16 << 20;

/// A text file, with all that is needed to save it as it was.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TextFile {
    pub text: String,
    pub encoding: Encoding,
    pub mode: u32,
}

impl TextFile {
    /// Returns a new, private UTF-8 file.
    pub fn new(text: String) -> Self {
        Self { text, encoding: Encoding::Utf8, mode: platform::FILE_MODE }
    }

    /// Returns a file like this one with another text.
    pub fn with_text(&self, text: String) -> Self {
        Self { text, encoding: self.encoding, mode: self.mode }
    }

    pub fn bytes(&self) -> Vec<u8> {
        encoding::encode(&self.text, self.encoding)
    }

    pub fn hash(&self) -> u64 {
        xxhash_rust::xxh3::xxh3_64(self.text.as_bytes())
    }
}

impl Folder {
    /// Reads a file as text. Only a missing file is `None`.
    pub fn read_text(&self, path: &str) -> Result<Option<TextFile>> {
        let Some((file, stat)) = self.open_to_read(path)? else {
            return Ok(None);
        };
        let is_topic = names::without_suffix(path, ".md").is_some();
        let limit = if is_topic { LARGEST_TOPIC } else { LARGEST_TEXT };
        if stat.size > limit {
            let message =
                format!("{path}: it has {}, over the limit of {}", size(stat.size), size(limit));
            return Err(Error::new(ErrorKind::Limit, message, "split it or move it away"));
        }
        let (text, encoding) =
            encoding::decode(&self.read_all(path, &file, stat)?).map_err(|fault| {
                let message = format!("{path}:{}: {}", fault.line, fault.cause);
                Error::new(ErrorKind::Damaged, message, "fix it in an editor, or move it away")
            })?;
        Ok(Some(TextFile { text, encoding, mode: stat.mode }))
    }
}
