//! Every word of a text in its order, including the small ones on which meaning turns.

use super::vocabulary::{self, AUXILIARIES, HEDGES, LINKS, List, QUALIFIERS, lists};
use super::{CONJUNCTIONS, Role, core_of, measure, number, read_word, role_of_opening};
use crate::text::terms::{Analyzer, stem};

const ARTICLES: &str = "a an her his its my our the their your";
/// Words that a search passes over, and a rewording may not.
const TELLING: &str = "again against anybody anyone anything else off somebody someone something";
const PERIODS: &str = "day fortnight head hour month night person week year";

/// How free a rewording is with a word.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Class {
    /// An article or a pronoun.
    Filler,
    /// A form of "be", "do" or "have".
    Auxiliary,
    /// A preposition, which may come and go but not change its object.
    Link,
    /// A word such as "get" or "currently", which may come and go.
    Light,
    /// A word such as "may", "half" or "before", which has to stay with its clause.
    Qualifier,
    /// Any other word, which has to stay.
    Content,
}

#[derive(Debug, Clone)]
pub(in crate::consolidate) struct Token {
    /// The form in which it equals its inflections and synonyms.
    pub term: String,
    pub spelling: String,
    pub class: Class,
    pub role: Role,
    /// Whether it is in the past tense, if its form shows a tense.
    pub is_past: Option<bool>,
    pub is_possessive: bool,
    /// Whether "and" or "or" comes just before it.
    pub is_joined: bool,
    pub is_in_question: bool,
    /// The number of its clause in the text.
    pub clause: usize,
    pub sentence: usize,
}

impl Token {
    pub fn is(&self, terms: &str) -> bool {
        lists(terms, &self.term)
    }

    pub fn is_in(&self, list: List) -> bool {
        matches!(self.class, Class::Content | Class::Light) && list.has(&self.term)
    }

    pub fn is_content(&self) -> bool {
        self.class == Class::Content
    }

    pub fn is_article(&self) -> bool {
        self.class == Class::Filler && self.is(ARTICLES)
    }

    /// Tells whether it is a part of an amount, a time or a date.
    pub fn is_figure(&self) -> bool {
        self.is_content()
            && matches!(
                self.role,
                Role::Number | Role::Year | Role::Month | Role::Time | Role::Unit
            )
    }

    pub fn is_name(&self) -> bool {
        self.is_content() && matches!(self.role, Role::Name | Role::Identifier)
    }

    /// Tells whether it makes its sentence less than a statement of fact.
    pub fn is_hedge(&self) -> bool {
        // A plan is more often a thing than what somebody does.
        let is_noun = self.is("plan") && !self.spelling.ends_with(['s', 'g']);
        self.class == Class::Qualifier && self.is(HEDGES)
            || self.is_in(List::Tentative) && !is_noun && !self.is_name()
    }
}

pub fn has(tokens: &[Token], token: &Token) -> bool {
    tokens.iter().any(|own| own.term == token.term)
}

pub fn has_any(tokens: &[Token], terms: &str) -> bool {
    tokens.iter().any(|own| own.is(terms))
}

pub fn content(tokens: &[Token]) -> impl Iterator<Item = &Token> + Clone {
    tokens.iter().filter(|token| token.is_content())
}

/// Returns how many of the content words of `tokens` are in `other`.
pub fn overlap(tokens: &[Token], other: &[Token]) -> usize {
    content(tokens).filter(|token| has(other, token)).count()
}

pub fn clauses(tokens: &[Token]) -> impl Iterator<Item = &[Token]> + Clone {
    tokens.chunk_by(|a, b| a.clause == b.clause)
}

pub fn sentences(tokens: &[Token]) -> impl Iterator<Item = &[Token]> + Clone {
    tokens.chunk_by(|a, b| a.sentence == b.sentence)
}

/// Returns the words of the noun phrase that follows the token `at`.
pub fn object(tokens: &[Token], at: usize) -> &[Token] {
    let rest = &tokens[at + 1..];
    let is_skipped = |token: &&Token| matches!(token.class, Class::Filler | Class::Qualifier);
    let rest = &rest[rest.iter().take_while(is_skipped).count()..];
    let is_part = |token: &&Token| {
        token.clause == tokens[at].clause && matches!(token.class, Class::Content | Class::Light)
    };
    &rest[..rest.iter().take_while(is_part).count()]
}

/// Reads several texts as one, in which no sentence runs from one into the next.
pub fn read<'t>(analyzer: &mut Analyzer, texts: impl IntoIterator<Item = &'t str>) -> Vec<Token> {
    let mut reader =
        Reader { analyzer, tokens: Vec::new(), clause: 0, sentence: 0, is_joined: false };
    for line in texts.into_iter().flat_map(str::lines) {
        reader.read_line(&line.replace('’', "'").replace(['。', '；', '，', '、', '—'], "; "));
        reader.end_sentence();
    }
    reader.tokens
}

struct Reader<'a> {
    analyzer: &'a mut Analyzer,
    tokens: Vec<Token>,
    clause: usize,
    sentence: usize,
    is_joined: bool,
}

impl Reader<'_> {
    fn read_line(&mut self, line: &str) {
        let written: Vec<&str> = line.split_whitespace().collect();
        let lower: Vec<String> = written.iter().map(|word| core_of(word).to_lowercase()).collect();
        let mut at = 0;
        while at < written.len() {
            let (core, next) = (core_of(written[at]), written.get(at + 1).copied().unwrap_or(""));
            let first = self.tokens.len();
            let phrase = vocabulary::reading(&lower[at..]).filter(|_| !self.is_name(core));
            for sign in written[at].matches(['$', '€', '£', '¥', '₹', '%', '<', '>', '≤', '≥', '~'])
            {
                self.push(sign, sign, Class::Content, Role::Unit);
            }
            if let Some((length, reading)) = phrase {
                reading.split_whitespace().for_each(|word| self.read_word(word, ""));
                let spelling = lower[at..at + length].join(" ");
                self.tokens[first..].iter_mut().for_each(|it| it.spelling.clone_from(&spelling));
                at += length - 1;
            } else if !core.is_empty() {
                self.read_word(core, next);
            }
            let end = written[at].trim_end_matches(['"', '”', ')', '*', '`']);
            if let Some(last) = self.tokens[first..].last_mut() {
                last.is_possessive = end.ends_with("'s") || end.ends_with("s'");
            }
            if end.ends_with('?') {
                let own =
                    self.tokens.iter_mut().rev().take_while(|it| it.sentence == self.sentence);
                own.for_each(|token| token.is_in_question = true);
            }
            if end.ends_with(['.', '!', '?', ';']) && !lists("dr mr mrs ms e.g i.e", &lower[at]) {
                self.end_sentence();
            } else if end.ends_with(',') {
                self.clause += 1;
            }
            at += 1;
        }
    }

    fn end_sentence(&mut self) {
        self.clause += 1;
        self.sentence += 1;
    }

    fn is_opening(&self) -> bool {
        self.tokens.last().is_none_or(|last| last.sentence != self.sentence)
    }

    /// Tells "May" and "Max" from "may" and "max".
    fn is_name(&self, core: &str) -> bool {
        let is_capitalised = core.starts_with(char::is_uppercase)
            && (core.len() == 1 || core.contains(char::is_lowercase));
        let is_pronoun = core == "I" || core.starts_with("I'");
        lists("Max May Will US IT", core) || is_capitalised && !is_pronoun && !self.is_opening()
    }

    fn in_clause(&self) -> impl Iterator<Item = &Token> {
        self.tokens.iter().rev().take_while(|token| token.clause == self.clause)
    }

    fn read_word(&mut self, core: &str, next: &str) {
        let lower = core.to_lowercase();
        let last = self.in_clause().next();
        let follows_number =
            last.is_some_and(|last| matches!(last.role, Role::Number | Role::Time));
        let has_before = |terms: &str| self.in_clause().any(|token| token.is(terms));
        let next_lower = core_of(next).to_lowercase();
        // "Twice a day" and "£12 an hour".
        let is_rate = lists(PERIODS, &next_lower)
            && self.in_clause().any(|token| token.role == Role::Number || token.is("once"));
        let (term, class) = match lower.as_str() {
            _ if follows_number && measure(&lower).is_some() => {
                return self.push(&stem(&lower), core, Class::Content, Role::Unit);
            }
            _ if self.is_name(core) => return self.read_content(core, next),
            "$" | "€" | "£" | "%" => return self.push(core, core, Class::Content, Role::Unit),
            word if CONJUNCTIONS.contains(&word) || word == "so" => {
                self.clause += 1;
                self.is_joined = word == "and";
                return;
            }
            "a" | "an" if is_rate => ("each", Class::Qualifier),
            "about" | "around" if number(&next_lower).is_some() => ("roughly", Class::Qualifier),
            // Under a negation, "or" says what "and" says elsewhere.
            "or" | "nor" | "any" if has_before("not") => ("or", Class::Filler),
            "called" if !lists(LINKS, &next_lower) && !lists(QUALIFIERS, &next_lower) => {
                ("name", Class::Light)
            }
            "said" | "says" | "mentioned" if has_before("user") => ("say", Class::Light),
            "work" | "works" if next_lower == "as" => ("work", Class::Light),
            "lasts" => ("take", Class::Light),
            "am" | "are" | "is" | "was" | "were" | "been" | "being" => ("be", Class::Auxiliary),
            "has" | "had" => ("have", Class::Auxiliary),
            "does" | "did" => ("do", Class::Auxiliary),
            word if word.ends_with("'ll") => ("will", Class::Qualifier),
            word if word.ends_with("'m") || word.ends_with("'re") => ("be", Class::Auxiliary),
            word if word.ends_with("'ve") || word.ends_with("'d") => ("have", Class::Auxiliary),
            word if lists(AUXILIARIES, word) => (word, Class::Auxiliary),
            word if lists(LINKS, word) => (word, Class::Link),
            word if lists(QUALIFIERS, word) => (word, Class::Qualifier),
            _ => return self.read_content(core, next),
        };
        if term == "because" {
            self.clause += 1;
        }
        self.push(term, core, class, if term == "not" { Role::Negation } else { Role::Common });
    }

    fn read_content(&mut self, core: &str, next: &str) {
        let (lower, mut words) = (core.to_lowercase(), Vec::new());
        read_word(self.analyzer, core, &mut words);
        if self.is_opening()
            && words.first().is_some_and(|word| word.role == Role::Name)
            && !self.is_name(core)
            && role_of_opening(self.analyzer, core, next) != Role::Name
        {
            words.clear();
            read_word(self.analyzer, &lower, &mut words);
        }
        if words.is_empty() {
            // Among the function words of other languages are negations and "or".
            let is_telling = lists(TELLING, &lower) || !lower.is_ascii();
            let class = if is_telling { Class::Content } else { Class::Filler };
            self.push(&lower, core, class, Role::Common);
        }
        for word in words {
            let term = if word.role == Role::Unit { stem(&word.term) } else { (&word.term).into() };
            let term = vocabulary::synonym(&term);
            let class = match word.role {
                Role::Negation | Role::Limit => Class::Qualifier,
                Role::Subject | Role::Common if List::Light.has(term) => Class::Light,
                _ => Class::Content,
            };
            // "On Mondays" is "every Monday".
            if lower.ends_with("days") && (word.role == Role::Time || lower == "weekdays") {
                self.push("each", core, Class::Qualifier, Role::Common);
            }
            self.push(term, &word.spelling, class, word.role);
        }
    }

    fn push(&mut self, term: &str, spelling: &str, class: Class, role: Role) {
        let is_past = self.tense(&spelling.to_lowercase(), class, role);
        self.tokens.push(Token {
            term: term.to_owned(),
            spelling: spelling.to_owned(),
            class,
            role,
            is_past,
            is_possessive: false,
            is_joined: std::mem::replace(&mut self.is_joined, term == "or"),
            is_in_question: false,
            clause: self.clause,
            sentence: self.sentence,
        });
    }

    fn tense(&mut self, lower: &str, class: Class, role: Role) -> Option<bool> {
        let last = self.in_clause().next();
        if last.is_some_and(|last| last.is("will")) {
            return Some(false);
        } else if class == Class::Auxiliary {
            return (!lists("be been being", lower)).then(|| lists("was were had did", lower));
        }
        // After these, a past form is a participle.
        let is_untensed = last.is_none_or(|last| last.is_article() || last.is_possessive)
            || self.in_clause().any(|token| token.class == Class::Auxiliary);
        if is_untensed || role.is_value() || !lower.is_ascii() || lower.ends_with("ing") {
            return None;
        }
        let mut is_irregular = false;
        self.analyzer.terms(lower, |term| {
            is_irregular = !term.spelling.starts_with(term.text.trim_end_matches('i'));
        });
        let is_regular = lower.ends_with("ed") && !lower.ends_with("eed");
        Some(!lower.ends_with('s') && (is_regular || is_irregular))
    }
}
