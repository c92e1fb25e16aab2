//! Stores bytes so that any range of them can be read and checked on its own.
//!
//! ```text
//! stored = stamp:u64  page*
//! page   = content  checksum:u64      every content but the last is `CONTENT_BYTES` long
//! ```
//!
//! The stamp is a hash of all the content. Each checksum is seeded with it, the format and the
//! page's number, so a page from another place or another segment fails too.

use std::io;
use std::ops::Range;

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::{Result, SegmentError};

const HASH_BYTES: usize = 8;
const PAGE_BYTES: usize = 2048;
const CONTENT_BYTES: usize = PAGE_BYTES - HASH_BYTES;

/// Bytes that can be read from any offset, such as an open file.
pub trait ReadAt: Send + Sync {
    /// Returns the number of bytes.
    fn size(&self) -> io::Result<u64>;

    /// Fills `buffer` with the bytes from `offset` on.
    fn read_exact_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()>;
}

impl ReadAt for Vec<u8> {
    fn size(&self) -> io::Result<u64> {
        Ok(self.len() as u64)
    }

    fn read_exact_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        let rest = usize::try_from(offset).ok().and_then(|offset| self.get(offset..));
        io::Read::read_exact(&mut rest.unwrap_or_default(), buffer)
    }
}

/// Returns the stored form of `content`.
pub(super) fn seal(content: &[u8]) -> Vec<u8> {
    let stamp = xxh3_64(content);
    let mut stored =
        Vec::with_capacity(HASH_BYTES + content.len().div_ceil(CONTENT_BYTES) * PAGE_BYTES);
    stored.extend(stamp.to_le_bytes());
    for (number, page) in content.chunks(CONTENT_BYTES).enumerate() {
        stored.extend_from_slice(page);
        stored.extend(checksum(page, stamp, number));
    }
    stored
}

fn checksum(content: &[u8], stamp: u64, number: usize) -> [u8; HASH_BYTES] {
    xxh3_64_with_seed(content, stamp ^ number as u64).to_le_bytes()
}

pub(super) struct Pages {
    source: Box<dyn ReadAt>,
    stamp: u64,
    /// The length of the content.
    pub len: usize,
}

impl Pages {
    pub fn open(source: Box<dyn ReadAt>) -> Result<Self> {
        let size = usize::try_from(source.size()?).ok();
        let paged = size.and_then(|size| size.checked_sub(HASH_BYTES));
        let len = paged.and_then(|size| size.checked_sub(size.div_ceil(PAGE_BYTES) * HASH_BYTES));
        let len = len.ok_or(SegmentError::Damaged)?;
        let mut stamp = [0; HASH_BYTES];
        source.read_exact_at(&mut stamp, 0)?;
        Ok(Self { source, stamp: u64::from_le_bytes(stamp), len })
    }

    /// Returns a range of the content, having checked the pages that hold it.
    pub fn read(&self, range: Range<usize>) -> Result<Vec<u8>> {
        if range.start > range.end || range.end > self.len {
            return Err(SegmentError::Damaged);
        }
        if range.is_empty() {
            return Ok(Vec::new());
        }
        let pages = range.start / CONTENT_BYTES..range.end.div_ceil(CONTENT_BYTES);
        let covered = pages.start * CONTENT_BYTES..self.len.min(pages.end * CONTENT_BYTES);
        let mut bytes = vec![0; covered.len() + pages.len() * HASH_BYTES];
        self.source.read_exact_at(&mut bytes, (HASH_BYTES + pages.start * PAGE_BYTES) as u64)?;

        let mut kept = 0;
        for (index, number) in pages.enumerate() {
            let (start, offset) = (index * PAGE_BYTES, number * CONTENT_BYTES);
            let length = CONTENT_BYTES.min(self.len - offset);
            let (content, rest) = bytes[start..].split_at(length);
            if !rest.starts_with(&checksum(content, self.stamp, number)) {
                return Err(SegmentError::Damaged);
            }
            let (from, to) = (range.start.saturating_sub(offset), length.min(range.end - offset));
            bytes.copy_within(start + from..start + to, kept);
            kept += to - from;
        }
        bytes.truncate(kept);
        Ok(bytes)
    }
}
