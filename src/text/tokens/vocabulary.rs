//! A Bloom filter of the `o200k_base` vocabulary, which needs no loading.
//!
//! It is a list of little-endian 64-bit words, and a token sets six bits in one of them. About one
//! in seventy other strings passes too. The test below makes the file from the real vocabulary.

use xxhash_rust::xxh3::xxh3_64;

const WORDS: usize = 1 << 15;
const BITS_PER_TOKEN: usize = 6;

/// Longer tokens are rules and indents. Leaving them out bounds the harm of a false yes.
const MAX_TOKEN_BYTES: usize = 40;

static FILTER: &[u8; WORDS * 8] = include_bytes!("o200k.bloom");

/// Returns whether `bytes` is probably a token.
#[inline]
pub(super) fn is_token(bytes: &[u8]) -> bool {
    match bytes.len() {
        1 => true,
        2..=MAX_TOKEN_BYTES => {
            let (word, bits) = place(bytes);
            u64::from_le_bytes(FILTER.as_chunks().0[word]) & bits == bits
        }
        _ => false,
    }
}

fn place(token: &[u8]) -> (usize, u64) {
    let hash = xxh3_64(token);
    let bits = (0..BITS_PER_TOKEN).fold(0, |bits, index| bits | 1 << (hash >> (6 * index) & 63));
    ((hash >> 48) as usize % WORDS, bits)
}

#[cfg(test)]
mod tests {
    use super::*;

    const ORDINARY_TOKENS: u32 = 199_998;

    #[test]
    fn the_filter_is_that_of_the_real_vocabulary() {
        let tokenizer = tiktoken_rs::o200k_base_singleton();
        let mut words = vec![0_u64; WORDS];
        for rank in 0..ORDINARY_TOKENS {
            let token = tokenizer.decode_bytes(&[rank]).unwrap();
            if (2..=MAX_TOKEN_BYTES).contains(&token.len()) {
                let (word, bits) = place(&token);
                words[word] |= bits;
            }
        }
        let filter: Vec<u8> = words.into_iter().flat_map(u64::to_le_bytes).collect();
        if filter != FILTER {
            let path = std::env::temp_dir().join("o200k.bloom");
            std::fs::write(&path, filter).unwrap();
            panic!("the filter is out of date: replace it with {}", path.display());
        }
    }
}
