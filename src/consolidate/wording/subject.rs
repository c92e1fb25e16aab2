//! What a statement is about, and whether a later one is about the same.

use super::cover::{Fault, doubt};
use super::tokens::{Class, Token, clauses, content, has, overlap};
use super::vocabulary::List;

/// A text, cut where its first verb is likely to be.
#[derive(Clone, Copy)]
pub struct Statement<'t> {
    pub all: &'t [Token],
    pub subject: &'t [Token],
    /// The verb and all that follows.
    pub predicate: &'t [Token],
}

impl<'t> Statement<'t> {
    pub fn of(all: &'t [Token]) -> Self {
        let mut start = 0;
        let verb = clauses(all).find_map(|clause| {
            start += clause.len();
            Some(start - clause.len() + find_verb(clause)?)
        });
        let value = || all.iter().position(|token| token.is_figure() || token.class == Class::Link);
        let (subject, predicate) = all.split_at(verb.or_else(value).unwrap_or(0));
        Self { all, subject, predicate }
    }

    /// Returns its main verb, if it has one beside "be" and "have".
    pub fn verb(&self) -> Option<&'t Token> {
        let is_skipped = |token: &&Token| {
            matches!(token.class, Class::Auxiliary | Class::Qualifier) || token.is("now")
        };
        let first = self.predicate.iter().find(|token| !is_skipped(token))?;
        (is_known_verb(first) || is_inflected(first)).then_some(first)
    }

    /// Tells whether it is about a person, of whom many things are true at once.
    pub fn is_personal(&self) -> bool {
        content(self.subject).all(Token::is_name)
    }
}

fn is_known_verb(token: &Token) -> bool {
    let lists = [List::Verb, List::Many, List::Change, List::Ending, List::Office];
    !token.is_name() && lists.into_iter().any(|list| token.is_in(list))
}

fn is_inflected(token: &Token) -> bool {
    token.is_content()
        && !token.role.is_value()
        && (token.spelling.ends_with('s') || token.spelling.ends_with("ed"))
}

fn find_verb(clause: &[Token]) -> Option<usize> {
    let may_be_verb = |at: usize| {
        clause[..at].last().is_none_or(|before| {
            !before.is_article() && !before.is_possessive && before.class != Class::Link
        })
    };
    let is_certain = |token: &Token| {
        token.class == Class::Auxiliary && token.is_past.is_some()
            || token.is("can may must not should will")
    };
    let find = |test: &dyn Fn(usize) -> bool| (0..clause.len()).find(|at| test(*at));
    // In "the delivery charge is", the first two could be verbs too.
    let is_followed = |at: usize| clause.get(at + 1).is_some_and(is_known_verb);
    find(&|at| is_certain(&clause[at]))
        .or_else(|| find(&|at| may_be_verb(at) && is_known_verb(&clause[at]) && !is_followed(at)))
        .or_else(|| {
            find(&|at| {
                (at > 0 || clause[0].is_joined) && may_be_verb(at) && is_inflected(&clause[at])
            })
        })
}

/// Tells whether a word of a later statement brings up something that `old` does not have.
pub fn is_news(token: &Token, old: &[Token]) -> bool {
    token.is_content()
        && !has(old, token)
        && !token.is_in(List::Change)
        && !token.is("new instead again up down off")
}

/// Tells whether a word that both have is narrowed differently in each, as in "the small box" and
/// "the large box", or only in `new`, as in "Dana" and "Dana's brother".
pub fn is_rival(old: &[Token], new: &[Token]) -> bool {
    let before = |tokens: &[Token], at: usize, other: &[Token]| {
        let own = tokens[..at].last().filter(|word| word.clause == tokens[at].clause);
        own.is_some_and(|word| is_news(word, other) && !is_known_verb(word) && !is_inflected(word))
    };
    let after = |tokens: &[Token], at: usize, other: &[Token]| {
        let mut rest = tokens[at + 1..].iter().filter(|word| !word.is_article());
        let own = rest.find(|word| !word.is("of to")).filter(|it| it.clause == tokens[at].clause);
        own.is_some_and(|word| is_news(word, other) && !is_known_verb(word))
    };
    let subject = Statement::of(old).subject;
    subject.iter().enumerate().filter(|(_, word)| word.is_content()).any(|(was, word)| {
        let mut places = (0..new.len()).filter(|at| new[*at].term == word.term);
        places.any(|at| {
            before(new, at, old)
                || after(new, at, old) && (new[at].is_possessive || after(old, was, new))
        })
    })
}

/// Checks that `new` is about `subject`, and not about a relative of it or another of its kind.
/// `known` is all that the older fact says.
pub fn is_same(subject: &[Token], known: &[Token], new: Statement<'_>) -> Result<(), Fault> {
    let is_stray = |token: &&Token| is_news(token, known) && !token.is_in(List::Attribute);
    let neighbours = new.predicate.windows(2).filter(|pair| pair[0].clause == pair[1].clause);
    let mut modifiers = neighbours
        .flat_map(|pair| [(&pair[0], &pair[1]), (&pair[1], &pair[0])])
        .filter(|(word, _)| word.is_content() && has(subject, word))
        .map(|(_, beside)| beside)
        .filter(|beside| !is_known_verb(beside) && !beside.is_figure());
    if let Some(word) = new.subject.iter().find(is_stray).or_else(|| modifiers.find(is_stray)) {
        let word = &word.spelling;
        return doubt(format!(
            "the two do not seem to share a subject: only one is about `{word}`"
        ));
    }
    // A first name is enough for a person, and "the fee" is not enough for "the late fee".
    let shares_name = subject.iter().any(|word| word.is_name() && has(new.all, word));
    let is_owned = |at: usize| subject[..at].iter().any(|it| it.is_possessive && it.is_content());
    let lost = subject.iter().enumerate().find(|(at, word)| {
        let is_optional = word.is_in(List::Attribute) || shares_name && !is_owned(*at);
        word.is_content() && !has(new.all, word) && (!is_optional || word.is_figure())
    });
    match lost {
        Some((_, word)) if overlap(subject, new.all) * 3 < content(subject).count() * 2 => {
            let word = &word.spelling;
            doubt(format!("the two do not seem to share a subject: only one is about `{word}`"))
        }
        _ => Ok(()),
    }
}
