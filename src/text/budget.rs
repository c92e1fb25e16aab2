//! Text that is put together within a number of tokens.

use super::tokens::estimate;

/// Whole lines, and how many more tokens there is room for.
pub struct Budget {
    text: String,
    spent: usize,
    tokens: usize,
}

impl Budget {
    pub fn new(tokens: usize) -> Self {
        Self { text: String::new(), spent: 0, tokens }
    }

    /// Adds whole lines if they fit, and tells whether they did.
    pub fn push(&mut self, lines: &str) -> bool {
        let fits = self.reserve(lines);
        self.text.push_str(if fits { lines } else { "" });
        fits
    }

    /// Sets room aside for lines that the caller places itself, and tells whether there was any.
    pub fn reserve(&mut self, lines: &str) -> bool {
        let cost = estimate(lines);
        let fits = cost <= self.left();
        self.spent += if fits { cost } else { 0 };
        fits
    }

    /// Adds lines for which room was set aside.
    pub fn place(&mut self, lines: &str) {
        self.text.push_str(lines);
    }

    pub fn left(&self) -> usize {
        self.tokens - self.spent
    }

    pub fn spent(&self) -> usize {
        self.spent
    }

    pub fn into_text(self) -> String {
        self.text
    }
}
