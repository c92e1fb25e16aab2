//! Texts in, vectors out: opening a model, and spreading batches over the cores.

use std::hash::{Hash, Hasher};
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{fmt, panic, thread};

use xxhash_rust::xxh3::Xxh3;

use super::config::{Config, Pooling};
use super::encoder::{Encoder, Scratch};
use super::error::ModelError;
use super::tokenizer::{TokenId, Tokenizer};
use super::weights::{WEIGHTS_FILE, Weights};

/// With fewer tokens than this, a second thread would mostly repeat the reading of the weights.
const MIN_BATCH_TOKENS: usize = 64;
/// With more tokens than this, a batch takes more memory and gets no faster.
const MAX_BATCH_TOKENS: usize = 384;

/// A sentence-transformers model of the BERT family, ready to embed texts.
pub struct Embedder {
    tokenizer: Tokenizer,
    encoder: Encoder,
    pooling: Pooling,
    identity: u64,
}

impl Embedder {
    /// Opens the model in `folder`, checking that it is whole and supported.
    pub fn open(folder: &Path) -> Result<Self, ModelError> {
        let config = Config::read(folder)?;
        let tokenizer = Tokenizer::open(folder, &config)?;
        let weights = Weights::open(&folder.join(WEIGHTS_FILE))?;
        let encoder = Encoder::new(weights, &config.architecture)?;
        let mut identity = Xxh3::new();
        (&config, &tokenizer, &encoder).hash(&mut identity);
        Ok(Self { tokenizer, encoder, pooling: config.pooling, identity: identity.finish() })
    }

    /// Returns the key under which this model's vectors may be cached.
    ///
    /// It changes with the settings, the vocabulary and the weights file. The file is known by
    /// its size, inode and times, so a copy of a model has an identity of its own.
    pub fn identity(&self) -> u64 {
        self.identity
    }

    /// Returns the length of every vector.
    pub fn dimensions(&self) -> usize {
        self.encoder.dimensions()
    }

    /// Returns a unit vector for each text, in order, so that a dot product is a cosine.
    ///
    /// A model reads only the start of a long text: 256 tokens for all-MiniLM-L6-v2.
    pub fn embed(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>, ModelError> {
        let texts: Vec<_> = (texts.iter()).map(|text| self.tokenizer.encode(text)).collect();
        let tokens: usize = texts.iter().map(Vec::len).sum();
        // Counting the cores reads several files, which a lone query can do without.
        let cores = match texts.len() {
            0 | 1 => 1,
            _ => thread::available_parallelism().map_or(1, usize::from),
        };
        let batch_tokens = (tokens / cores).clamp(MIN_BATCH_TOKENS, MAX_BATCH_TOKENS);
        self.encode_batches(&batches(&texts, batch_tokens), cores)
    }

    fn encode_batches(
        &self,
        batches: &[&[Vec<TokenId>]],
        cores: usize,
    ) -> Result<Vec<Vec<f32>>, ModelError> {
        let next = AtomicUsize::new(0);
        let work = || {
            let mut scratch = Scratch::default();
            let mut done = Vec::new();
            loop {
                let index = next.fetch_add(1, Ordering::Relaxed);
                let Some(batch) = batches.get(index) else {
                    return Ok(done);
                };
                let vectors = self.encoder.encode(batch, self.pooling, &mut scratch)?;
                done.push((index, vectors));
            }
        };
        let mut done = thread::scope(|scope| {
            // This thread works too, so a helper that cannot be started only costs time.
            let helpers: Vec<_> = (1..cores.min(batches.len()))
                .filter_map(|_| thread::Builder::new().spawn_scoped(scope, work).ok())
                .collect();
            let mut done = work()?;
            for helper in helpers {
                let theirs = helper.join();
                done.extend(theirs.unwrap_or_else(|cause| panic::resume_unwind(cause))?);
            }
            Ok::<_, ModelError>(done)
        })?;
        done.sort_unstable_by_key(|(index, _)| *index);
        Ok(done.into_iter().flat_map(|(_, vectors)| vectors).collect())
    }
}

impl fmt::Debug for Embedder {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        (formatter.debug_struct("Embedder"))
            .field("identity", &self.identity)
            .field("dimensions", &self.dimensions())
            .finish_non_exhaustive()
    }
}

/// Cuts the texts into runs that each end as soon as they hold `batch_tokens`.
fn batches(texts: &[Vec<TokenId>], batch_tokens: usize) -> Vec<&[Vec<TokenId>]> {
    let mut tokens = 0;
    let is_full = |text: &Vec<TokenId>| {
        tokens += text.len();
        let is_full = tokens >= batch_tokens;
        if is_full {
            tokens = 0;
        }
        is_full
    };
    texts.split_inclusive(is_full).collect()
}
