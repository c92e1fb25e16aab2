//! The higher bar for facts that nobody asked for, as those that go with each prompt.

use super::evidence::Match;
use super::term_table::Traits;
use crate::search::query::Query;
use crate::search::score::when;

/// A hit with less than this share of the best score is not offered.
pub(super) const FALL_OFF: f32 = 0.62;
/// One of this many of the best hits has to pass the bar for any to be offered.
pub(super) const JUDGED: usize = 3;

/// In words.
const SHORT_ORDER: usize = 8;

const OWN_WORDS: [&str; 9] = ["i", "id", "ill", "im", "ive", "my", "our", "us", "we"];
const GENERAL_OPENINGS: [&str; 16] = [
    "are",
    "convert",
    "define",
    "does",
    "explain",
    "how",
    "is",
    "summarise",
    "summarize",
    "translate",
    "what",
    "whats",
    "when",
    "which",
    "who",
    "why",
];

/// What a message is about, as far as its form tells.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Concern {
    /// The speaker's own affairs: "I need a hotel".
    Own,
    Unknown,
    /// Anybody's question, which shares a word with a fact only by chance: "How do trains brake?"
    General,
    /// A job on what was pasted after it: "Convert this to YAML:"
    Pasted,
}

pub(super) struct Bar {
    concern: Concern,
    weight: f32,
    asks_of_past: bool,
}

impl Bar {
    /// Returns `None` for a message with no subject, such as "thanks, go on".
    pub fn new(message: &str, query: &Query) -> Option<Self> {
        let has_subject = query.query_terms.iter().any(|query_term| query_term.names_subject());
        let (weight, asks_of_past) = (query.weight(), query.asks_of_past);
        (has_subject && !is_acknowledgement(message)).then(|| Self {
            concern: concern_of(message),
            weight,
            asks_of_past,
        })
    }

    pub fn is_passed_by(&self, matched: &Match, traits: Traits, cosine: Option<f32>) -> bool {
        let words = when(matched.has_subject, matched.weight);
        let share = words / self.weight;
        let concern = match self.concern {
            Concern::General if matched.has_name || matched.has_identifier => Concern::Unknown,
            concern => concern,
        };
        let (least_words, least_meaning) = match concern {
            Concern::Own => (1.1, 0.29),
            Concern::Unknown => (1.55, 0.34),
            Concern::General => (2.3, 0.46),
            Concern::Pasted => (3.1, 0.7),
        };
        let is_doubtful = traits.is_passing() && !self.asks_of_past;
        match cosine {
            Some(cosine) => {
                let support = 0.04 * words.min(3.0) + 0.1 * share + when(share > 0.9, 0.2);
                cosine + support - when(is_doubtful, 0.3) >= least_meaning
            }
            None => words + 2.0 * share - when(is_doubtful, 1.5) >= least_words,
        }
    }
}

/// Some of these words name a subject elsewhere, as "sounds" and "works" do.
fn is_acknowledgement(message: &str) -> bool {
    const WORDS: &str = "ahead all awesome carry cheers continue cool do done fine for go good got \
        great it keep going lgtm looks makes me nice no now ok okay on perfect please proceed right \
        sense sounds sure thank thanks that to works yeah yep yes you";
    let words = message.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.into_iter().all(|word| WORDS.split(' ').any(|own| own.eq_ignore_ascii_case(word)))
}

fn concern_of(message: &str) -> Concern {
    let message = message.to_lowercase().replace(['\'', '’'], "");
    let words: Vec<&str> =
        message.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    // In "how do I", the speaker stands for anybody.
    let rest = if let ["how", "do" | "can", "i", rest @ ..] = &words[..] { rest } else { &words };
    if rest.iter().any(|word| OWN_WORDS.contains(word)) {
        Concern::Own
    } else if message.trim_end().ends_with(':') && words.len() <= SHORT_ORDER {
        Concern::Pasted
    } else if matches!(words[..], ["give" | "tell", "me", "a" | "an", ..])
        || words.first().is_some_and(|word| GENERAL_OPENINGS.contains(word))
    {
        Concern::General
    } else {
        Concern::Unknown
    }
}
