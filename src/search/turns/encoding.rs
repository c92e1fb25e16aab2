//! The small values that a segment is made of, as they are written and read.

use super::{Result, SegmentError};

/// Starts the terms that stand for a turn's speaker. No term of a text holds a control character.
pub(super) const SPEAKER_MARK: char = '\u{1}';

/// Appends a number in seven-bit groups, lowest first.
pub(super) fn put_number(bytes: &mut Vec<u8>, mut number: usize) {
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
}

pub(super) fn put_text(bytes: &mut Vec<u8>, text: &[u8]) {
    put_number(bytes, text.len());
    bytes.extend_from_slice(text);
}

/// The bytes that are still to be read.
pub(super) struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    pub fn is_done(&self) -> bool {
        self.0.is_empty()
    }

    #[inline]
    pub fn number(&mut self) -> Result<usize> {
        let mut number = 0;
        for shift in (0..usize::BITS).step_by(7) {
            let [byte] = self.array()?;
            number |= usize::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(number);
            }
        }
        Err(SegmentError::Damaged)
    }

    pub fn text(&mut self) -> Result<&'a [u8]> {
        let length = self.number()?;
        let (text, rest) = self.0.split_at_checked(length).ok_or(SegmentError::Damaged)?;
        self.0 = rest;
        Ok(text)
    }

    #[inline]
    pub fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let Some((array, rest)) = self.0.split_first_chunk() else {
            return Err(SegmentError::Damaged);
        };
        self.0 = rest;
        Ok(*array)
    }
}

/// That a turn holds a term. Postings order by their turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Posting(pub usize);

impl Posting {
    pub fn new(turn: usize, is_beside_code: bool) -> Self {
        Self(turn << 1 | usize::from(is_beside_code))
    }

    /// Returns the turn's number in its segment, or its position on the timeline. In a stored list
    /// it is the distance from the posting before.
    pub fn turn(self) -> usize {
        self.0 >> 1
    }

    /// Returns whether the term stands within a few words of a code, such as an order number.
    pub fn is_beside_code(self) -> bool {
        self.0 & 1 != 0
    }
}

/// What a turn is like whatever is asked. It is two bytes, so that a query can read them all.
#[derive(Clone, Copy, Default)]
pub(super) struct Traits(pub u16);

impl Traits {
    pub const BYTES: usize = 2;
    /// It has a number, and a word such as "raised" or "now".
    pub const CHANGES_VALUE: u16 = 0x200;
    pub const ASKS: u16 = 0x100;
    pub const TELLS_TIME: u16 = 0x80;
    pub const HOLDS_CODE: u16 = 0x40;
    pub const BY_ASSISTANT: u16 = 0x20;
    const LENGTH: u16 = 0x1f;
    /// The length is stored as a logarithm, with this many steps to a doubling.
    const STEPS: f32 = 3.0;
    /// The doublings from which a turn is an essay or a document, and no longer a remark.
    const LONG: f32 = 6.0;

    pub fn new(words: usize, flags: u16) -> Self {
        let length = ((words as f32 + 1.0).log2() * Self::STEPS).round() as u16;
        Self(length.min(Self::LENGTH) | flags)
    }

    pub fn has(self, flag: u16) -> bool {
        self.0 & flag != 0
    }

    /// Returns about the binary logarithm of the number of words, stop words aside.
    pub fn doublings(self) -> f32 {
        f32::from(self.0 & Self::LENGTH) / Self::STEPS
    }

    pub fn is_long(self) -> bool {
        self.doublings() >= Self::LONG
    }
}

/// Consecutive turns of one run and one UTC day. Times are in microseconds since 1970.
#[derive(Clone, Copy, Debug)]
pub(super) struct Stretch {
    pub run: usize,
    pub len: usize,
    pub earliest: i64,
    pub latest: i64,
}

impl Stretch {
    pub fn put(&self, bytes: &mut Vec<u8>) {
        put_number(bytes, self.run);
        put_number(bytes, self.len);
        bytes.extend(self.earliest.to_le_bytes());
        bytes.extend(self.latest.to_le_bytes());
    }

    pub fn read(reader: &mut Reader<'_>) -> Result<Self> {
        Ok(Self {
            run: reader.number()?,
            len: reader.number()?,
            earliest: i64::from_le_bytes(reader.array()?),
            latest: i64::from_le_bytes(reader.array()?),
        })
    }
}

/// Returns the number of the UTC day that holds a time.
pub(super) fn day_of(microseconds: i64) -> i64 {
    microseconds.div_euclid(86_400_000_000)
}

/// What is stored about a turn for when it is a hit.
#[derive(Clone, Copy)]
pub(super) struct Row {
    pub locator: u64,
    pub time: i64,
}

impl Row {
    pub const BYTES: usize = 16;

    pub fn put(&self, bytes: &mut Vec<u8>) {
        bytes.extend(self.locator.to_le_bytes());
        bytes.extend(self.time.to_le_bytes());
    }

    pub fn read(reader: &mut Reader<'_>) -> Result<Self> {
        let locator = u64::from_le_bytes(reader.array()?);
        Ok(Self { locator, time: i64::from_le_bytes(reader.array()?) })
    }
}
