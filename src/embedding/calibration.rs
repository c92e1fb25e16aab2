//! Putting the cosines of any model on one scale.
//!
//! To one model unrelated texts lie near 0, and to another near 0.75. The ranking's floors are set
//! for all-MiniLM-L6-v2, so each model is asked about the same few texts, and its cosines are
//! stretched until it answers as that one does.

use serde::{Deserialize, Serialize};

use super::embedder::Embedder;
use super::error::ModelError;

/// Questions, each with the fact that answers it and no other.
const PROBES: [[&str; 2]; 10] = [
    ["When is the rent due?", "The landlord is paid on the first of the month."],
    ["Which database do we use?", "Orders are stored in Postgres."],
    ["What can she not eat?", "Mia is allergic to shellfish."],
    ["Who repairs the van?", "The garage on Mill Road services our vehicles."],
    ["How do I run the tests?", "The suite starts with make check."],
    ["What time does the shop shut?", "We close at 18:00 on weekdays."],
    ["Which language should replies be in?", "The customer wants answers in French."],
    ["Where are the holiday photos?", "Pictures from trips are on the external drive."],
    ["Who approves expenses?", "Spending over £500 needs the director's consent."],
    ["How does he get to work?", "Omar commutes by train."],
];

/// The mean cosines that all-MiniLM-L6-v2 gives a question with another's fact, and with its own.
const STANDARD: Calibration = Calibration { unrelated: 0.080, related: 0.418 };

/// A model that tells the two apart by less than this cannot be calibrated.
const LEAST_GAP: f32 = 0.01;

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Calibration {
    unrelated: f32,
    related: f32,
}

impl Calibration {
    pub fn measure(embedder: &Embedder) -> Result<Self, ModelError> {
        let vectors = embedder.embed(PROBES.as_flattened())?;
        let (pairs, count) = (vectors.as_chunks::<2>().0, PROBES.len() as f32);
        let cosine = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
        let own: f32 = pairs.iter().map(|[question, fact]| cosine(question, fact)).sum();
        let with_all = |question| pairs.iter().map(|[_, fact]| cosine(question, fact)).sum::<f32>();
        let all: f32 = pairs.iter().map(|[question, _]| with_all(question)).sum();
        let measured =
            Self { unrelated: (all - own) / (count * (count - 1.0)), related: own / count };
        Ok(if measured.related - measured.unrelated >= LEAST_GAP { measured } else { STANDARD })
    }

    /// Returns what the standard model would likely give where this one gives `cosine`.
    pub fn standard(self, cosine: f32) -> f32 {
        let share = (cosine - self.unrelated) / (self.related - self.unrelated);
        STANDARD.unrelated + share * (STANDARD.related - STANDARD.unrelated)
    }
}
