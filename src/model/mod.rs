//! Models: the clients of language models in [`chat`], and a local sentence embedder.
//!
//! `download` fetches a sentence-transformers model, `locate` finds it again without the
//! network, and an `Embedder` turns texts into vectors with it: `tokenizer` cuts a text into
//! word pieces, `encoder` runs BERT over them, and the result is pooled into one vector.
//!
//! Most processes embed one short query and exit, so the design favours the cold start. Opening a
//! model reads only its settings, vocabulary and biases; the large tensors stay in the page cache
//! and pass through a small buffer as they are needed (see `weights`).

pub mod chat;
#[cfg(feature = "semantic")]
mod config;
#[cfg(feature = "semantic")]
mod download;
#[cfg(feature = "semantic")]
mod embedder;
#[cfg(feature = "semantic")]
mod encoder;
#[cfg(feature = "semantic")]
mod error;
#[cfg(feature = "semantic")]
mod hub;
#[cfg(feature = "semantic")]
mod location;
#[cfg(feature = "semantic")]
mod math;
#[cfg(feature = "semantic")]
mod matrix;
#[cfg(any(feature = "semantic", feature = "http-models"))]
mod network;
#[cfg(feature = "semantic")]
mod tokenizer;
#[cfg(feature = "semantic")]
mod weights;

#[cfg(all(test, feature = "semantic"))]
pub(crate) mod testing;
#[cfg(all(test, feature = "semantic"))]
mod tests;

#[cfg(feature = "semantic")]
pub use self::{
    download::{DEFAULT_ENDPOINT, Progress, download},
    embedder::Embedder,
    error::ModelError,
    location::locate,
};
