//! Words, dates, names, encodings and token counts.

pub mod budget;
pub mod dates;
pub mod encoding;
pub mod json;
pub mod lines;
pub mod names;
pub mod periods;
pub mod phrase;
pub mod prose;
pub mod relative;
pub mod sentence;
pub mod terms;
pub mod tokens;
pub mod visible;

pub use self::dates::Clock;
