//! A transcript file as lines that end in LF, however an editor has saved it.

use std::io::{self, Cursor, Read, Seek, SeekFrom};

use crate::store::Source;
use crate::text::json;

/// A file in which each CR reads as LF, so that no offset moves. JSON has none inside a string.
pub(super) struct LfFile(Box<dyn Source>);

impl LfFile {
    /// Takes a file that is known to need no converting, from where it stands.
    pub fn lines(file: std::fs::File) -> Self {
        Self(Box::new(file))
    }

    pub fn of(mut file: Box<dyn Source>) -> io::Result<Self> {
        let Some((mut lines, size)) = converted(&mut file)? else {
            return Ok(Self(file));
        };
        // The index takes a file for wholly read once it has passed as many bytes as that has.
        lines.extend(std::iter::repeat_n(' ', size.saturating_sub(lines.len())));
        Ok(Self(Box::new(Cursor::new(lines))))
    }
}

/// Returns a file that cannot be read line by line as JSON Lines, with the size that it has itself.
pub(super) fn converted(file: &mut impl Read) -> io::Result<Option<(String, usize)>> {
    let mut bytes = Vec::with_capacity(json::OPENING);
    file.take(json::OPENING as u64).read_to_end(&mut bytes)?;
    if json::is_resaved(&bytes) {
        file.read_to_end(&mut bytes)?;
    }
    Ok(json::as_lines(&bytes).map(|lines| (lines, bytes.len())))
}

impl Read for LfFile {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.0.read(buffer)?;
        if memchr::memchr(b'\r', &buffer[..length]).is_some() {
            buffer[..length]
                .iter_mut()
                .filter(|byte| **byte == b'\r')
                .for_each(|byte| *byte = b'\n');
        }
        Ok(length)
    }
}

impl Seek for LfFile {
    fn seek(&mut self, position: SeekFrom) -> io::Result<u64> {
        self.0.seek(position)
    }
}
