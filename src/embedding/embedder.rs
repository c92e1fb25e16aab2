//! Texts in, vectors out: converting a model, and spreading batches over the cores.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{fmt, panic, thread};

use bytes::Bytes;
use fearless_simd::Level;
use memmap2::MmapMut;
use serde::{Deserialize, Serialize};

use super::arrays::Array;
use super::config::{Config, Pooling};
use super::encoder::{Encoder, Scratch};
use super::error::ModelError;
use super::safetensors::{WEIGHTS_FILE, Weights};
use super::tokenizer::{TokenId, Tokenizer, Vocabulary};

/// With more tokens than this, a batch's activations outgrow the CPU's cache.
const BATCH_TOKENS: usize = 64;

/// A sentence-transformers model of the BERT family, ready to embed texts.
pub struct Embedder {
    pub(super) layout: Layout,
    pub(super) data: Bytes,
    /// The vector instructions to use. All give the same vectors.
    pub(super) level: Level,
    pub(super) folder: PathBuf,
}

/// A model's settings, and where its numbers lie in the data.
#[derive(Serialize, Deserialize)]
pub(super) struct Layout {
    tokenizer: Tokenizer,
    vocabulary: Array<u8>,
    encoder: Encoder,
    pooling: Pooling,
}

impl Embedder {
    /// Converts the model in `folder` in memory, checking that it is whole and supported.
    pub fn open(folder: &Path) -> Result<Self, ModelError> {
        let config = Config::read(folder)?;
        let (tokenizer, vocabulary) = Tokenizer::open(folder, &config)?;
        let weights = Weights::open(&folder.join(WEIGHTS_FILE))?;
        let mut data = Vec::new();
        let layout = Layout {
            tokenizer,
            vocabulary: Array::append(&mut data, &vocabulary),
            encoder: Encoder::convert(&weights, &config.architecture, &mut data)?,
            pooling: config.pooling,
        };
        weights.check_unchanged()?;
        let mut pages = MmapMut::map_anon(data.len()).map_err(|it| ModelError::io(folder, it))?;
        pages.copy_from_slice(&data);
        Ok(Self {
            layout,
            data: Bytes::from_owner(pages),
            level: Level::new(),
            folder: folder.into(),
        })
    }

    /// Returns the length of every vector.
    pub fn dimensions(&self) -> usize {
        self.layout.encoder.dimensions()
    }

    /// Returns a unit vector for each text, in order, so that a dot product is a cosine.
    ///
    /// A model reads only the start of a long text: 256 tokens for all-MiniLM-L6-v2.
    pub fn embed(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>, ModelError> {
        let vocabulary = Vocabulary::new(self.layout.vocabulary.of(&self.data));
        let tokenize = |text: &&str| self.layout.tokenizer.encode(vocabulary, text);
        let texts: Vec<_> = texts.iter().map(tokenize).collect();
        let mut vectors = self.encode_batches(&batches(&texts));
        for vector in &mut vectors {
            let length = vector.iter().map(|value| value * value).sum::<f32>().sqrt();
            if !length.is_normal() {
                let path = self.folder.join(WEIGHTS_FILE);
                return Err(ModelError::damaged(&path, "its numbers give no usable vector"));
            }
            vector.iter_mut().for_each(|value| *value /= length);
        }
        Ok(vectors)
    }

    fn encode_batches(&self, batches: &[&[Vec<TokenId>]]) -> Vec<Vec<f32>> {
        let (Layout { encoder, pooling, .. }, on) = (&self.layout, (self.level, &self.data[..]));
        let next = AtomicUsize::new(0);
        let work = || {
            let (mut scratch, mut done) = (Scratch::default(), Vec::new());
            loop {
                let index = next.fetch_add(1, Ordering::Relaxed);
                let Some(batch) = batches.get(index) else { return done };
                done.push((index, encoder.encode(on, batch, *pooling, &mut scratch)));
            }
        };
        // Counting the cores reads several files, which a lone query can do without.
        let cores = match batches.len() {
            0 | 1 => 1,
            _ => thread::available_parallelism().map_or(1, usize::from),
        };
        let mut done = thread::scope(|scope| {
            // This thread works too, so a helper that cannot be started only costs time.
            let helpers: Vec<_> = (1..cores.min(batches.len()))
                .filter_map(|_| thread::Builder::new().spawn_scoped(scope, work).ok())
                .collect();
            let mut done = work();
            for helper in helpers {
                done.extend(helper.join().unwrap_or_else(|cause| panic::resume_unwind(cause)));
            }
            done
        });
        done.sort_unstable_by_key(|(index, _)| *index);
        done.into_iter().flat_map(|(_, vectors)| vectors).collect()
    }
}

impl fmt::Debug for Embedder {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Embedder").field("folder", &self.folder).finish_non_exhaustive()
    }
}

/// Cuts the texts into runs that each end as soon as they hold `BATCH_TOKENS`.
fn batches(texts: &[Vec<TokenId>]) -> Vec<&[Vec<TokenId>]> {
    let mut tokens = 0;
    let is_full = |text: &Vec<TokenId>| {
        tokens += text.len();
        let is_full = tokens >= BATCH_TOKENS;
        if is_full {
            tokens = 0;
        }
        is_full
    };
    texts.split_inclusive(is_full).collect()
}
