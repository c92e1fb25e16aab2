//! Works out which cue words a value belongs to, and how firmly.

mod grammar;

use super::lexer::{Form, Token};
use super::lexicon::Role;

/// How many tokens away a cue may stand. The bound keeps scanning linear.
pub const REACH: usize = 24;

/// A line or table cell, preceded by the tokens of its key, if it has one.
#[derive(Clone, Copy)]
pub struct Sentence<'a> {
    /// The whole text that token positions refer to.
    pub text: &'a str,
    pub tokens: &'a [Token<'a>],
    /// The first token that may be a value.
    pub first: usize,
    /// What the headings above are about.
    pub heading: Role,
}

impl<'a> Sentence<'a> {
    pub fn new(text: &'a str, tokens: &'a [Token<'a>], first: usize, heading: Role) -> Self {
        Self { text, tokens, first, heading }
    }
}

/// How a value is tied to a cue, weakest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum LinkStrength {
    /// They only share a sentence.
    Loose,
    /// "Unlock the door with 4821", or the cue qualifies a noun we do not know.
    Indirect,
    /// The value is listed under the cue.
    Listed,
    /// "Password hunter2".
    Adjacent,
    /// "The password for the router is hunter2".
    Stated,
}

#[derive(Clone, Copy)]
struct Claim {
    cue: Role,
    bond: LinkStrength,
}

/// A token that may be a value, and what its sentence says about it.
pub struct Candidate<'a> {
    pub sentence: Sentence<'a>,
    pub at: usize,
    pub token: Token<'a>,
    /// The roles of the words that link it to its subject.
    pub link: Role,
    /// The harmless nouns that it is said to be.
    pub explained: Role,
    /// The roles in its sentence and headings.
    pub nearby: Role,
    claims: Vec<Claim>,
    /// Where the link begins, which is `at` if there is none.
    link_start: usize,
}

impl<'a> Candidate<'a> {
    pub fn new(sentence: Sentence<'a>, at: usize) -> Self {
        let within = |token: &&Token| !token.is(Role::STOP);
        let before = sentence.tokens[..at].iter().rev().take(REACH);
        let after = sentence.tokens[at + 1..].iter().take(REACH);
        let nearby = (before.take_while(within).chain(after.take_while(within)))
            .fold(sentence.heading, |roles, token| roles | token.role);
        let mut candidate = Self {
            sentence,
            at,
            token: sentence.tokens[at],
            link: Role::empty(),
            explained: Role::empty(),
            nearby,
            claims: Vec::new(),
            link_start: at,
        };
        candidate.read_link();
        if candidate.read_subject() {
            candidate.read_heading();
        }
        candidate.read_complement();
        candidate
    }

    /// Returns the firmest bond with any of these cues.
    pub fn bond(&self, cues: Role) -> Option<LinkStrength> {
        let claims = self.claims.iter().filter(|claim| claim.cue.intersects(cues));
        claims.map(|claim| claim.bond).max()
    }

    /// Whether one of these cues holds it at least this firmly.
    pub fn is_bound(&self, cues: Role, least: LinkStrength) -> bool {
        self.bond(cues) >= Some(least)
    }

    /// Returns the token `distance` places earlier.
    pub fn before(&self, distance: usize) -> Option<&'a Token<'a>> {
        self.sentence.tokens.get(self.at.checked_sub(distance)?)
    }

    pub fn following(&self) -> &'a [Token<'a>] {
        &self.sentence.tokens[self.at + 1..]
    }

    pub fn follows(&self, role: Role) -> bool {
        self.before(1).is_some_and(|token| token.is(role))
    }

    pub fn follows_word(&self, words: &[&str]) -> bool {
        self.before(1).is_some_and(|token| words.contains(&token.text))
    }

    /// Whether a word of this role is among the nearest few, or in the headings.
    pub fn is_near(&self, role: Role) -> bool {
        let around = self.sentence.tokens[self.at.saturating_sub(10)..self.at].iter();
        let mut around = around.chain(self.following().iter().take(7));
        self.sentence.heading.intersects(role) || around.any(|token| token.is(role))
    }

    pub fn precedes(&self, role: Role) -> bool {
        self.following().first().is_some_and(|token| token.is(role))
    }

    /// Whether it counts something, as in "3600 seconds" and "1200 -> 1310 lines".
    pub fn is_quantity(&self) -> bool {
        match self.following() {
            [to, other, unit, ..] if to.is(Role::TO | Role::COLON | Role::SLASH) => {
                other.form == Form::Number && unit.is(Role::UNIT) && other.text.len() >= 3
            }
            _ => self.precedes(Role::UNIT),
        }
    }

    /// Whether only its beginning is given, as in `7f3a09c1...`.
    pub fn is_cut_short(&self) -> bool {
        self.token.text.len() < 40 && self.sentence.text[self.token.end()..].starts_with("...")
    }

    /// Whether nothing more is said of it in its clause.
    pub fn ends_clause(&self) -> bool {
        let next = self.following().iter().take(2).find(|next| !next.is(Role::QUOTE));
        next.is_none_or(|next| next.is(Role::STOP | Role::COMMA | Role::OPEN | Role::CLOSE))
    }

    /// Whether a plural that the lexicon lacks comes next, as in "1240 new bins".
    pub fn may_be_count(&self) -> bool {
        let is_content = |token: &&Token| {
            token.form == Form::Word
                && !token.is((Role::GRAMMAR - Role::FILLER) | Role::UNLOCK | Role::CODE)
        };
        (self.following().iter().take(2).take_while(is_content))
            .any(|word| word.text.ends_with('s') && !word.is(Role::FILLER | Role::PREDICATE))
    }

    /// Whether it names a place, a time or a thing, as in "on web01" or "the web01 host".
    pub fn is_circumstance(&self) -> bool {
        // Spanish "a" leads to a value, but English "is a" does not.
        if matches!(&self.sentence.tokens[..self.at], [.., link, a] if link.is(Role::IS) && a.text == "a")
        {
            return true;
        }
        let previous = self.sentence.tokens[..self.at].iter().rev().take(2);
        (previous.into_iter().find(|token| !token.is(Role::QUOTE))).is_some_and(|token| {
            token.is(Role::AT | Role::FOR | Role::OF | Role::DETERMINER)
                && !token.is(Role::IS | Role::TO)
        }) || self
            .following()
            .first()
            .is_some_and(|next| next.form == Form::Unspaced && next.is(Role::AT))
    }

    /// Whether it completes a product's name, as in "an Abus 6540".
    pub fn is_model_number(&self) -> bool {
        self.before(1).is_some_and(is_name)
            && self.before(2).is_some_and(|t| !t.is(Role::PUNCTUATION))
    }

    /// Whether the word just before it, or before its link, is a harmless noun.
    pub fn is_labelled_harmless(&self) -> bool {
        (self.sentence.tokens[..self.link_start].last())
            .is_some_and(|label| label.is(Role::HARMLESS) && !label.is(Role::CUE - Role::WEAK_CUE))
    }

    /// Whether a proper name stands at most `distance` tokens before it.
    pub fn follows_name(&self, distance: usize) -> bool {
        (1..=distance).filter_map(|distance| self.before(distance)).any(is_name)
    }
}

fn is_name(token: &Token) -> bool {
    token.form == Form::Word && token.role.is_empty() && token.text.starts_with(char::is_uppercase)
}
