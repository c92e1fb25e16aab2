//! The local sentence model, which turns a text into a vector.
//!
//! `download` fetches a sentence-transformers model, `open` finds it again without the
//! network, and an `Embedder` turns texts into vectors with it: `tokenizer` cuts a text into
//! word pieces, `encoder` runs BERT over them, and the result is pooled into one vector.
//!
//! Most processes embed one short query and exit, so the design favours the cold start. The weights
//! are rounded to bytes once, and a `Model` maps them and the vocabulary as they are used.

mod arrays;
mod attention;
mod calibration;
mod config;
mod converted;
mod download;
mod embedder;
mod encoder;
mod error;
mod hub;
mod kernels;
mod linear;
mod location;
mod math;
mod safetensors;
#[cfg(test)]
pub(crate) mod testing;
#[cfg(test)]
mod tests;
mod tokenizer;

pub use self::converted::{Model, open};
pub use self::download::{DEFAULT_ENDPOINT, Progress, download};
