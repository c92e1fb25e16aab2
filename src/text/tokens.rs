//! Counts the tokens that a text costs a language model.

/// Estimates the number of tokens in `text`.
pub fn estimate(text: &str) -> usize {
    text.len().div_ceil(3)
}

/// Returns the number of `o200k_base` tokens in `text`. The first call loads the vocabulary.
pub fn count(text: &str) -> usize {
    tiktoken_rs::o200k_base_singleton().count_ordinary(text)
}
