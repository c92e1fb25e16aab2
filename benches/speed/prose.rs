//! Seeded text with the word frequencies of real notes: a few words are everywhere, most are rare.

use fastrand::Rng;

/// A five-word question, and the word of it that the peer looks for.
pub const QUESTION: &str = "When are supplier invoices due";
pub const WORD: &str = "invoice";

const SEED: u64 = 1;
const VOCABULARY: usize = 20_000;
const GLUE: &str = "the a to of and in is for on with that it we at are by from was when not";
const FREQUENT: &str = "order client week meeting team report call project morning review plan \
    delivery price update schedule office customer payment release contract budget support email \
    draft manager travel supplier due invoice deadline feature server warehouse refund training \
    holiday agenda design backup summary discount shipment printer kitchen workshop quarter \
    prefers needs sends checks moved approved cancelled booked asked expects handles renews \
    urgent weekly late early shared final monthly remote broken quiet Monday Friday March October \
    Dana Osric Marta Idris Priya Henrik Lisbon Leeds Osaka Denver";
const SYLLABLES: &str = "ba ren to mil ka dor se lin pra vu nes ti gor al fen mo ris ul cha den";

pub struct Prose {
    random: Rng,
    glue: Vec<&'static str>,
    /// The most frequent first.
    words: Vec<String>,
}

impl Prose {
    pub fn new() -> Self {
        let mut random = Rng::with_seed(SEED);
        let syllables: Vec<&str> = SYLLABLES.split(' ').collect();
        let mut words: Vec<String> = FREQUENT.split(' ').map(str::to_owned).collect();
        words.resize_with(VOCABULARY, || {
            let length = random.usize(2..=4);
            (0..length).map(|_| syllables[random.usize(..syllables.len())]).collect()
        });
        Self { random, glue: GLUE.split(' ').collect(), words }
    }

    pub fn fact(&mut self) -> String {
        self.sentence('.')
    }

    pub fn turn(&mut self) -> String {
        let end = if self.random.usize(..4) == 0 { '?' } else { '.' };
        let mut sentences: Vec<_> = (0..self.random.usize(..3)).map(|_| self.fact()).collect();
        sentences.push(self.sentence(end));
        sentences.join(" ")
    }

    fn sentence(&mut self, end: char) -> String {
        let words: Vec<String> = (0..self.random.usize(7..18)).map(|_| self.word()).collect();
        let mut sentence = words.join(" ");
        sentence[..1].make_ascii_uppercase();
        sentence.push(end);
        sentence
    }

    fn word(&mut self) -> String {
        match self.random.usize(..100) {
            0 => format!("SW-{}", self.random.usize(100..1000)),
            1..40 => self.glue[self.random.usize(..self.glue.len())].to_owned(),
            _ => {
                // A rank that is uniform in its logarithm follows Zipf's law.
                let rank = (VOCABULARY as f64).powf(self.random.f64()) as usize;
                self.words[rank - 1].clone()
            }
        }
    }
}
