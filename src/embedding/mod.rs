//! The local sentence model, which turns a text into a vector.
//!
//! `download` fetches a sentence-transformers model, `locate` finds it again without the
//! network, and an `Embedder` turns texts into vectors with it: `tokenizer` cuts a text into
//! word pieces, `encoder` runs BERT over them, and the result is pooled into one vector.
//!
//! Most processes embed one short query and exit, so the design favours the cold start. Opening a
//! model reads only its settings, vocabulary and biases; the large tensors stay in the page cache
//! and pass through a small buffer as they are needed (see `weights`).

mod calibration;
mod config;
mod download;
mod embedder;
mod encoder;
mod error;
mod hub;
mod location;
mod math;
mod matrix;
mod shared;
#[cfg(test)]
pub(crate) mod testing;
#[cfg(test)]
mod tests;
mod tokenizer;
mod weights;

pub use self::calibration::Calibration;
pub use self::download::{DEFAULT_ENDPOINT, Progress, download};
pub use self::embedder::Embedder;
pub use self::location::locate;
pub use self::shared::SharedEmbedder;
