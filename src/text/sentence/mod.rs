//! A rough reading of an English sentence: its subject, its verb, and whether it will matter later.
//!
//! This is a guess from word lists. It is good enough to order and to mark facts, and nothing may
//! be removed on it. A sentence in another language reads as an ordinary, lasting one.

mod change;
#[cfg(test)]
mod tests;
mod words;

use xxhash_rust::xxh3::xxh3_64_with_seed;

pub use self::change::Change;
use self::words::{Role, role_of};
use super::terms::{Analyzer, Kind};

/// A longer text is read only this far.
const MOST_WORDS: usize = 60;

/// Verbs of change that, opening a sentence, mostly report a task: "Pushed the branch to origin".
const DAYS_WORK: [&str; 10] = [
    "cancelled",
    "cut",
    "dropped",
    "fixed",
    "left",
    "pushed",
    "removed",
    "repaired",
    "resolved",
    "stopped",
];

/// The words of a fact, with its key as the subject if it has one.
pub struct Sentence {
    words: Vec<Word>,
    /// Where the subject ends. It is `None` if no verb was found.
    verb: Option<usize>,
    is_question: bool,
}

struct Word {
    /// Lowercase, and without apostrophes.
    spelling: String,
    /// The term under which it is searched.
    term: String,
    kind: Kind,
    role: Role,
    is_capital: bool,
}

impl Word {
    fn read(written: &str, analyzer: &mut Analyzer) -> Option<Self> {
        let bare = written.trim_matches(|c: char| !c.is_alphanumeric());
        let spelling = bare.to_lowercase().replace(['\'', '’'], "");
        let (mut whole, mut kind) = (None, Kind::Symbol);
        analyzer.terms(bare, |term| {
            if !term.is_part && whole.is_none() {
                whole = Some(term.text.to_owned());
            }
            kind = kind.max(term.kind);
        });
        let mut role = role_of(&spelling);
        if spelling.len() > 3 && spelling.ends_with("ed") && !spelling.ends_with("eed") {
            role |= Role::PAST;
        }
        let is_capital = bare.starts_with(char::is_uppercase);
        let is_number = spelling.starts_with(char::is_numeric);
        role.set(Role::VALUE, is_number || role.contains(Role::VALUE));
        // The month is no verb.
        role.set(Role::PRESENT, role.contains(Role::PRESENT) && bare != "May");
        let term = whole.filter(|_| !is_number).unwrap_or_else(|| spelling.clone());
        (!spelling.is_empty()).then_some(Self { spelling, term, kind, role, is_capital })
    }

    fn has(&self, role: Role) -> bool {
        self.role.intersects(role)
    }

    fn is(&self, spellings: &[&str]) -> bool {
        spellings.contains(&self.spelling.as_str())
    }

    fn tells_of_change(&self) -> bool {
        self.has(Role::CHANGE) || self.role.contains(Role::CHANGED | Role::PAST)
    }
}

impl Sentence {
    pub fn new(key: Option<&str>, text: &str, analyzer: &mut Analyzer) -> Self {
        let key = key.unwrap_or_default().split([' ', '-', '_']);
        let mut words: Vec<Word> = key.filter_map(|word| Word::read(word, analyzer)).collect();
        let after_key = Some(words.len()).filter(|count| *count > 0);
        let written = text.split_whitespace().take(MOST_WORDS);
        words.extend(written.filter_map(|word| Word::read(word, analyzer)));
        // "Rose" and "Alfred" are no verbs.
        for name in words.iter_mut().skip(after_key.unwrap_or(0) + 1).filter(|it| it.is_capital) {
            name.role -= Role::PAST;
        }
        // "A month" is a measure, and "the day" may be what a sentence is about.
        let mut is_counted = false;
        for word in &mut words {
            word.role.set(Role::PERIOD, is_counted && word.has(Role::PERIOD));
            is_counted = word.has(Role::VALUE) || word.is(&["a", "an", "each", "every", "per"]);
        }
        let is_question = text.trim_end().ends_with('?');
        Self {
            verb: after_key.or_else(|| after_label(text, &words)).or_else(|| find_verb(&words)),
            words,
            is_question,
        }
    }

    fn has(&self, role: Role) -> bool {
        self.words.iter().any(|word| word.has(role))
    }

    fn has_phrase(&self, first: &[&str], second: &[&str]) -> bool {
        self.words.windows(2).any(|pair| pair[0].is(first) && pair[1].is(second))
    }

    fn is_handover(&self) -> bool {
        self.has_phrase(&["took", "taken", "takes"], &["over"])
    }

    /// Tells whether it gives an order, as "Never deploy on Fridays" does.
    pub fn is_rule(&self) -> bool {
        self.has(Role::RULE) || self.has_phrase(&["do"], &["not"])
    }

    /// Tells whether it says that something is different from now on.
    pub fn announces_change(&self) -> bool {
        // "Moved to York" and "is fixed" are changes, and "fixed a typo" is a day's work.
        let is_change = |(at, word): (usize, &Word)| {
            let (before, after) = (&self.words[..at], &self.words[at + 1..]);
            let is_days_work = at == 0 && word.is(&DAYS_WORK);
            // In "just now" and "looking it up now", the word tells of the moment.
            let is_moment = word.is(&["now"])
                && (before.last().is_some_and(|it| it.is(&["for", "just", "right"]))
                    || after.is_empty() && self.verb.is_none() && self.opens_with_activity());
            word.tells_of_change()
                && !is_moment
                && (word.has(Role::CHANGE)
                    || word.has(Role::NEGATION) && !after.first().is_some_and(|it| it.is(&["by"]))
                    || before.last().is_some_and(|it| it.is(&["is", "was", "been", "has"]))
                    || !is_days_work && after.iter().any(|it| it.is(&["to", "from", "off"]))
                    || after.first().is_some_and(|it| it.is(&["to", "from"])))
        };
        self.words.iter().enumerate().any(is_change)
            || self.is_handover()
            || self.has_phrase(&["went", "gone", "is"], &["up", "down"]) && self.has(Role::VALUE)
            || self.has_phrase(&["gave", "given"], &["up"])
            || self.has_phrase(&["any"], &["more"])
            || self.has_phrase(&["from", "starting"], &["today", "tomorrow", "next"])
    }

    /// Tells whether it reports what happened once, or what is going on for the moment.
    pub fn is_passing(&self) -> bool {
        if self.is_rule() || self.has(Role::LASTING) || self.announces_change() {
            return false;
        }
        let parts_of_day = ["morning", "afternoon", "evening", "week", "night"];
        let openings = ["currently", "maybe", "might", "quick", "still", "thanks"];
        let is_of_moment = self.has(Role::MOMENT)
            || self.is_question
            || self.has_phrase(&["this", "last"], &parts_of_day)
            || self.has_phrase(&["the", "a"], &["moment"])
            || self.has_phrase(&["right"], &["now"])
            || self.words.first().is_some_and(|word| word.is(&openings));
        is_of_moment
            || match self.verb.map(|at| (at, self.words.get(at))) {
                None | Some((_, None)) => self.opens_with_activity(),
                Some((at, Some(verb))) if verb.is(&["am", "is", "are"]) => self.is_going_on(at + 1),
                Some(_) => self.is_past(),
            }
    }

    /// Tells whether it has the form of a habit or a lasting state, as "lives in", "is kept" and
    /// "is £25" do. "Is on hold" and a fragment could be either.
    pub fn is_standing(&self) -> bool {
        let has_form = match self.predicate() {
            _ if self.verb.is_none() => false,
            [verb, next, ..] if verb.is(&["is", "are"]) => {
                let is_counted = next.has(Role::VALUE) && !self.words[0].is(&["there", "it"]);
                is_counted
                    || next.has(Role::PAST | Role::MANY)
                    || next.is_capital
                    || next.is(&["a", "an", "the"])
            }
            [verb, ..] => verb.has(Role::VERB | Role::MANY),
            [] => false,
        };
        has_form || self.is_rule() || self.has(Role::LASTING) || self.announces_change()
    }

    /// Tells whether it is a question such as "What has Mia painted?" or "Who rang?". In "Where is it
    /// hosted?" the same form of the verb tells of a state.
    pub fn asks_of_events(&self) -> bool {
        let openings = ["has", "have", "how", "what", "when", "where", "which", "who", "why"];
        let is_past = |word: &Word| word.has(Role::PAST) || word.is(&["been"]);
        let is_present = |word: &Word| word.has(Role::PRESENT) && !word.is(&["has", "have"]);
        self.words.first().is_some_and(|word| word.is(&openings))
            && self.words.iter().any(is_past)
            && !self.words.iter().any(is_present)
    }

    fn is_going_on(&self, at: usize) -> bool {
        self.words
            .get(at)
            .is_some_and(|word| word.spelling.ends_with("ing") && word.kind > Kind::Stop)
    }

    /// "Waiting for CI" is going on, and "Visiting hours" are a subject.
    fn opens_with_activity(&self) -> bool {
        self.is_going_on(0) && self.words.get(1).is_some_and(|it| it.kind <= Kind::Common)
    }

    fn is_past(&self) -> bool {
        self.predicate().first().is_some_and(|verb| self.verb.is_some() && verb.has(Role::PAST))
            && !self.has(Role::PRESENT)
    }

    fn subject(&self) -> &[Word] {
        &self.words[..self.verb.unwrap_or(0)]
    }

    /// Returns the words from the verb on, or all of them if there is no verb.
    fn predicate(&self) -> &[Word] {
        &self.words[self.verb.unwrap_or(0)..]
    }
}

/// Returns a hash of how a text opens, names and numbers aside, unless it has nothing else. The
/// lines that an agent logs day after day have few of these between them.
pub fn shape(text: &str) -> Option<u64> {
    let is_plain = |word: &&str| !word.contains(|c: char| c.is_uppercase() || c.is_numeric());
    let opening = text.split_whitespace().filter(is_plain).take(3);
    opening.fold(None, |hash, word| Some(xxh3_64_with_seed(word.as_bytes(), hash.unwrap_or(0))))
}

/// Returns the position of the number in a line such as "Node version: 20", whose label is its subject.
fn after_label(text: &str, words: &[Word]) -> Option<usize> {
    let at = 1 + text.split_whitespace().take(4).position(|word| word.ends_with(':'))?;
    (words.get(at)?.has(Role::VALUE) && find_verb(&words[..at]).is_none()).then_some(at)
}

/// Returns the position of the first word that is likely a verb.
fn find_verb(words: &[Word]) -> Option<usize> {
    let is_verb = |at: &usize| {
        let (word, before) = (&words[*at], at.checked_sub(1).map(|before| &words[before]));
        let next = words.get(at + 1);
        // Many verbs are nouns too, as in "the report" and "running costs are".
        let before_nouns = ["a", "an", "my", "no", "of", "our", "the", "to", "with"];
        let is_noun = before.is_some_and(|word| word.is(&before_nouns))
            || next.is_some_and(|word| word.has(Role::PRESENT));
        let agrees = word.spelling.ends_with('s')
            || before.is_none_or(|word| word.spelling.ends_with('s') || word.kind == Kind::Stop);
        let is_name = word.is_capital && *at > 0;
        !is_name
            && (word.has(Role::PRESENT)
                || !is_noun && (word.has(Role::PAST) || word.has(Role::VERB) && agrees))
    };
    let first = (0..words.len()).find(is_verb)?;
    // In "Abandoned carts expire" and "The fixed term ends", that word only describes the subject.
    let may_describe = (first == 0 || words[first].spelling.ends_with("ed"))
        && words.get(first + 1).is_some_and(|word| word.kind > Kind::Stop);
    let is_in_subject = |at: &usize| !words[*at].is(&["and", "but", "that", "the", "which", "who"]);
    let later = (first + 2..words.len().min(first + 5)).take_while(is_in_subject).find(is_verb);
    let is_main = |at: &usize| !words[*at].has(Role::PAST) && (first == 0 || at + 1 < words.len());
    later.filter(|at| may_describe && is_main(at)).or(Some(first))
}
