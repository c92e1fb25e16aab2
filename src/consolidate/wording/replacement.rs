//! Whether a later statement can be shown to take the place of a fact, or of one value in it.
//!
//! Two facts that share most words are as often both true: the prices of two products, or two
//! things that somebody likes. So the later one has to be about the same subject and the same
//! matter, and leave nothing of the older one standing.

use super::Role;
use super::cover::{Fault, doubt};
use super::meaning;
use super::subject::{self, Statement, is_news};
use super::tokens::{Class, Token, clauses, content, has, has_any, object, overlap, sentences};
use super::vocabulary::List;

/// The most words that one value has, as in "Tuesday 10 March 2026 at 9 am".
const LONGEST_VALUE: usize = 6;
const OTHER_MATTER: &str = "the two do not seem to share a subject and a matter, so both may hold";

/// Checks that nothing in `old` is both still true and missing from `new`.
pub fn replaces(old: &[Token], new: &[Token]) -> Result<(), Fault> {
    if content(old).all(|word| has(new, word)) && meaning::follows_from(old, new, &[]).is_ok() {
        return Ok(());
    }
    is_settled(new, old)?;
    leaves_nothing(old, new)?;
    let tells_of_past =
        |it: &[Token]| it.iter().any(|word| word.is("be") && word.is_past == Some(true));
    let has_year = new.iter().any(|word| word.role == Role::Year);
    if tells_of_past(new) && has_year && !tells_of_past(old) && !announces(new) {
        return doubt("the survivor tells of the past");
    }
    let (old, new) = (Statement::of(old), Statement::of(new));
    if swaps_holder(old, new) || ends(old, new) || is_announced(old, new) {
        return Ok(());
    }
    subject::is_same(old.subject, old.all, new)?;
    contradicts(old, new)
}

/// Checks that `text` is `old` with one value changed, and that `evidence` gives that value for
/// the same thing.
pub fn updates(old: &[Token], text: &[Token], evidence: &[Token]) -> Result<(), Fault> {
    let (before, after) = changed_value(old, text)?;
    if let Some(word) = content(&after).find(|word| !has(evidence, word) && !has(&before, word)) {
        let reason = format!("its evidence does not have `{}`", word.spelling);
        return if word.role.is_value() { Err(Fault::Wrong(reason)) } else { doubt(reason) };
    }
    let mut verdict = doubt("its evidence does not give the new value in one piece");
    for sentence in sentences(evidence) {
        let gives_value =
            |clause: &&[Token]| content(&after).all(|word| has(clause, word) || has(&before, word));
        for clause in clauses(sentence).filter(gives_value) {
            let value = Value { fact: old, before: &before, after: &after };
            verdict = verdict.or_else(|_| is_settled(sentence, old).and(value.is_given_by(clause)));
        }
    }
    verdict
}

/// Returns the one run of words in which two texts differ, as each has it.
fn changed_value(old: &[Token], text: &[Token]) -> Result<(Vec<Token>, Vec<Token>), Fault> {
    let kept = |tokens: &[Token]| -> Vec<Token> {
        tokens.iter().filter(|it| it.class != Class::Filler && !it.is("now")).cloned().collect()
    };
    let (mut old, mut new) = (kept(old), kept(text));
    let is_same = |(a, b): &(&Token, &Token)| a.term == b.term;
    let end = old.iter().rev().zip(new.iter().rev()).take_while(is_same).count();
    old.truncate(old.len() - end);
    new.truncate(new.len() - end);
    let start = old.iter().zip(&new).take_while(is_same).count();
    let (old, new) = (old.split_off(start), new.split_off(start));
    let is_value = |own: &[Token], other: &[Token]| {
        let is_part = |word: &Token| match word.class {
            Class::Content | Class::Light => word.is_figure() || !has(other, word),
            _ => word.class == Class::Link || word.is("each"),
        };
        (1..=LONGEST_VALUE).contains(&content(own).count())
            && clauses(own).count() == 1
            && own.iter().all(is_part)
    };
    match is_value(&old, &new) && is_value(&new, &old) {
        true => Ok((old, new)),
        false => doubt("it does more than put one value in the place of another"),
    }
}

/// One value of a fact, and what is to take its place.
struct Value<'t> {
    fact: &'t [Token],
    before: &'t [Token],
    after: &'t [Token],
}

impl Value<'_> {
    fn is_given_by(&self, said: &[Token]) -> Result<(), Fault> {
        let is_new = |token: &Token| token.is_content() && !has(self.before, token);
        let at = said.iter().position(|token| is_new(token) && has(self.after, token)).unwrap_or(0);
        let is_former = has_any(&said[at.saturating_sub(2)..at], "from")
            && has_any(&said[at..], "to")
            || said[..at].iter().any(|it| it.is("be") && it.is_past == Some(true))
                && !announces(said);
        // "Went up by £1" gives the difference.
        let is_difference = has_any(&said[at.saturating_sub(2)..at], "by")
            && self.after.iter().all(Token::is_figure)
            && !has_any(self.fact, "by");
        if is_former || is_difference || has_any(said, "not formerly") {
            return doubt("its evidence does not say that the new value holds");
        }
        let own = clauses(self.fact).find(|it| it[0].clause == self.before[0].clause);
        let (mut old, new) = (Statement::of(own.unwrap_or_default()), Statement::of(said));
        if has(old.subject, &self.before[0]) && swaps_holder(old, new) {
            return Ok(());
        } else if content(old.subject).next().is_none() {
            old.subject = Statement::of(self.fact).subject;
        }
        // Evidence with the subject or verb of another clause is about that clause.
        let first = Statement::of(self.fact).subject;
        let is_own = |clause: &&[Token]| clause[0].clause == self.before[0].clause;
        let rivals: Vec<&Token> = clauses(self.fact)
            .filter(|clause| !is_own(clause))
            .map(Statement::of)
            .flat_map(|other| {
                content(other.subject).chain(other.verb().filter(|it| it.is_content()))
            })
            .filter(|word| !has(old.all, word) && !has(old.subject, word))
            .collect();
        let names_own = overlap(old.subject, said) > 0;
        let names_old = content(self.before).all(|word| has(said, word));
        if rivals.iter().any(|word| has(said, word) && !(names_own && has(first, word))) {
            return doubt("its evidence is about another part of the fact");
        }
        let subject = if names_old && !names_own { &[] } else { old.subject };
        subject::is_same(subject, self.fact, new)?;
        if names_old {
            return Ok(());
        }
        let given = content(said).filter(|word| is_news(word, self.fact));
        if self.before.iter().any(Token::is_figure) {
            let is_unused = |word: &&Token| !has(self.after, word) && !word.is_in(List::Attribute);
            let is_other = given.clone().any(|word| is_unused(&word) && !word.is_figure())
                && content(old.predicate).any(|word| !word.is_figure() && !has(said, word));
            // Of two amounts in one clause, only the word beside it says which is meant.
            let kinds = measures(old.all, |word| has(self.before, word));
            let all = measures(old.all, |_| true);
            let label = old.all.iter().position(|word| has(self.before, word) && word.is_figure());
            let beside = label
                .map_or(&[][..], |at| &old.all[at.saturating_sub(1)..(at + 2).min(old.all.len())]);
            let is_clear = all.iter().filter(|kind| kinds.contains(kind)).count() < 2
                || content(beside).any(|word| !word.is_figure() && has(said, word));
            let is_same_kind = kinds == measures(said, |word| has(self.after, word));
            if is_other
                || !is_clear
                || !is_same_kind
                || has_other_scope(old.all, said)
                || has_other_case(old.all, said)
            {
                return doubt(OTHER_MATTER);
            }
            return Ok(());
        }
        let is_shared = |word: &Token| word.is_content() && has(said, word);
        let is_same_matter =
            swaps_words(old, new) || old.predicate.iter().any(is_shared) && announces(said);
        if is_same_matter && !has_other_scope(old.all, said) { Ok(()) } else { doubt(OTHER_MATTER) }
    }
}

/// Checks that a statement is no guess, no addition, and no exception for a day.
fn is_settled(new: &[Token], old: &[Token]) -> Result<(), Fault> {
    meaning::is_asserted(new, old)?;
    let is_passing = |pair: &[Token]| pair[0].is("this") && pair[1].is("week month time weekend");
    let is_limited = |word: &&Token| {
        let is_wish = word.spelling.starts_with("want") || word.is("will");
        let is_anothers = word.is("their") && word.term == new[0].term;
        (word.is("also anoth extra addit today tomorrow tonight yesterday sometimes until")
            || is_wish
            || is_anothers)
            && !has(old, word)
    };
    let passing = new.windows(2).find(|pair| is_passing(pair)).map(|pair| &pair[1]);
    match new.iter().find(is_limited).or(passing) {
        Some(word) => doubt(format!("with `{}`, the older fact may still hold", word.spelling)),
        None => Ok(()),
    }
}

fn leaves_nothing(old: &[Token], new: &[Token]) -> Result<(), Fault> {
    let subject = Statement::of(old).subject;
    let is_untouched = |clause: &&[Token]| {
        let mut own = content(clause).filter(|word| !has(subject, word));
        // In "Mondays and Fridays", the second clause is a part of one value.
        own.clone().any(|word| !word.is_figure())
            && !clause[0].is("because not")
            && !own.any(|word| has(new, word))
    };
    match clauses(old).skip(1).find(is_untouched).and_then(|clause| content(clause).next()) {
        Some(word) => doubt(format!(
            "the survivor says nothing of `{}`; `update` changes one value",
            word.spelling
        )),
        None => Ok(()),
    }
}

fn announces(tokens: &[Token]) -> bool {
    let is_change = |word: &Token| word.is_in(List::Change) && word.is_past != Some(false);
    tokens.iter().any(|word| word.is("now new instead again") || is_change(word))
}

/// "Ann manages billing", then "Bob manages billing" or "Bob has taken over billing".
fn swaps_holder(old: Statement<'_>, new: Statement<'_>) -> bool {
    let matter = |own: Statement<'_>| -> Vec<Token> {
        let is_holder =
            |word: &Token| word.is_name() && (has(own.subject, word) || !own.is_personal());
        let words = content(own.all).filter(|word| !is_holder(word) && !word.is_in(List::Change));
        words.filter(|word| !word.is_in(List::Office) && !word.is("new")).cloned().collect()
    };
    let (before, after) = (matter(old), matter(new));
    let is_office = old.all.iter().any(|word| word.is_in(List::Office) && has(new.all, word));
    let is_handed_over = has_any(new.all, "replac");
    let is_within = |own: &[Token], other: &[Token]| own.iter().all(|word| has(other, word));
    !after.is_empty()
        && new.is_personal()
        && overlap(new.subject, old.all) == 0
        && content(new.subject).next().is_some()
        && (is_office && is_within(&before, &after) && is_within(&after, old.all)
            || is_handed_over && is_within(&after, old.all))
}

/// Tells whether a clause of `new` denies the old fact or says that it is over, and names nothing
/// else that it could be about.
fn ends(old: Statement<'_>, new: Statement<'_>) -> bool {
    let is_ending = |word: &Token| word.is_in(List::Ending) && word.is_past != Some(false);
    let is_foreign = |word: &Token| is_news(word, old.all) && !is_ending(word);
    !new.subject.iter().any(is_foreign)
        && clauses(new.all).any(|clause| {
            let is_over = clause.iter().any(|word| is_ending(word) && !has(old.all, word));
            let names_matter = overlap(old.predicate, clause) > 0 || is_over && !old.is_personal();
            (is_over || has_any(clause, "not") != has_any(old.all, "not"))
                && names_matter
                && overlap(old.all, clause) > 0
                && (overlap(old.subject, new.all) > 0 || content(new.subject).next().is_none())
                && !clause.iter().any(is_foreign)
        })
}

fn contradicts(old: Statement<'_>, new: Statement<'_>) -> Result<(), Fault> {
    let lost = measures(old.predicate, |word| !has(new.all, word));
    let gained = measures(new.predicate, |word| !has(old.all, word));
    let is_shown = if has_other_scope(old.all, new.all) {
        false
    } else if lost.is_empty() || gained.is_empty() {
        let is_narrowed =
            has_any(new.all, "only") && !new.all.iter().any(|it| is_news(it, old.all));
        is_narrowed || lost.is_empty() && swaps_words(old, new) || names_what_is_left(old, new)
    } else {
        let is_word = |word: &&Token| !word.is_figure();
        let drops_words = content(old.predicate).filter(is_word).any(|word| !has(new.all, word));
        let mut news = new.predicate.iter().filter(is_word).filter(|it| is_news(it, old.all));
        let is_plain = lost.contains(&Measure::Count);
        let adds_words = news.any(|word| is_plain || !word.is_in(List::Attribute));
        // "At 9 on Mondays" and "at 10 on Saturdays" are both true, unless the one has moved.
        let is_one_value = lost.len() == 1 || has_any(new.all, "move reschedul chang postpon");
        let is_many = (old.verb().is_some_and(|verb| verb.is_in(List::Many) || verb.is("work"))
            || has_any(old.all, "not"))
            && lost == [Measure::Day];
        is_one_value
            && !has_other_case(old.all, new.all)
            && lost.iter().all(|kind| gained.contains(kind))
            && has_any(old.all, "not") == has_any(new.all, "not")
            && if announces(new.all) {
                !(drops_words && adds_words)
            } else {
                !adds_words && !is_many
            }
    };
    if is_shown { Ok(()) } else { doubt(OTHER_MATTER) }
}

/// Tells whether `new` says, in words of its own, that what `old` said of its subject has changed.
fn is_announced(old: Statement<'_>, new: Statement<'_>) -> bool {
    let shares = |part: &[Token]| content(part).any(|word| !word.is_figure() && has(new.all, word));
    let lost = measures(old.predicate, |word| !has(new.all, word));
    let gained = measures(new.all, |word| !has(old.all, word));
    let swaps_name = old.all.iter().any(|word| word.is_name() && !has(new.all, word))
        && new.all.iter().any(|word| word.is_name() && !has(old.all, word));
    let is_one_change = lost.is_empty() || lost.len() == 1 && lost == gained && !swaps_name;
    let is_many = old.verb().is_some_and(|verb| verb.is_in(List::Many) || is_liking(verb));
    let is_added = is_many && !new.all.iter().any(|word| word.is_in(List::Change));
    let has_other_name = |own: Statement<'_>, other: Statement<'_>| {
        own.subject.iter().any(|word| word.is_name() && !has(other.all, word))
    };
    announces(new.all)
        && shares(old.subject)
        && shares(old.predicate.get(1..).unwrap_or_default())
        && is_one_change
        && !is_added
        && !has_any(new.all, "not")
        && !(has_other_name(old, new) && has_other_name(new, old))
        && !subject::is_rival(old.all, new.all)
        && !has_other_scope(old.all, new.all)
}

/// One prefers one thing and likes many, though a rewording may put either verb for the other.
fn is_liking(verb: &Token) -> bool {
    let spelling = verb.spelling.to_lowercase();
    ["like", "love", "enjoy"].iter().any(|own| spelling.starts_with(own))
}

/// "£5 for adults" is not changed by "£3 for children".
fn has_other_scope(old: &[Token], new: &[Token]) -> bool {
    let scopes = new.iter().enumerate().filter(|(_, word)| word.is("for"));
    scopes.flat_map(|(at, _)| object(new, at)).any(|word| is_news(word, old) && !word.is_figure())
}

/// A figure is not changed by one that holds "on Sundays" or "at Starbucks".
fn has_other_case(old: &[Token], new: &[Token]) -> bool {
    let has_day = |tokens: &[Token]| measures(tokens, |_| true).contains(&Measure::Day);
    let places = new.iter().enumerate().filter(|(_, word)| word.is("at in during"));
    places.flat_map(|(at, _)| object(new, at)).any(|word| word.is_name() && !has(old, word))
        || has_any(new, "each") && has_day(new) && !has_day(old)
}

/// "Bookings are taken in TableNest", then "We switched from TableNest to Covera".
fn names_what_is_left(old: Statement<'_>, new: Statement<'_>) -> bool {
    let is_value = |word: &Token| word.is_content() && has(old.predicate, word);
    let is_left = |at: usize| {
        let word = &new.all[at];
        (word.is("from off replac") && announces(new.all) || word.spelling == "instead of")
            && object(new.all, at).iter().any(is_value)
    };
    (0..new.all.len()).any(is_left)
}

/// Tells whether `new` has another name or word in a place that holds one at a time.
fn swaps_words(old: Statement<'_>, new: Statement<'_>) -> bool {
    let is_verb =
        |own: Statement<'_>, word: &Token| own.verb().is_some_and(|it| it.term == word.term);
    let lost = |word: &Token| word.is_content() && !has(new.all, word) && !is_verb(old, word);
    let gained = |word: &Token| is_news(word, old.all) && !is_verb(new, word);
    let (Some(was), Some(at)) =
        (old.predicate.iter().position(lost), new.predicate.iter().position(gained))
    else {
        return false;
    };
    let link = |tokens: &[Token]| {
        let before = tokens.iter().rev().find(|word| word.class != Class::Filler);
        before.filter(|word| word.class == Class::Link).map(|word| word.term.clone())
    };
    let (old_link, new_link) = (link(&old.predicate[..was]), link(&new.predicate[..at]));
    let are_names = old.predicate[was].is_name() && new.predicate[at].is_name();
    let shares_noun = content(old.predicate).any(|word| has(new.all, word) && !is_verb(old, word));
    let is_same_verb = old.verb().map(|it| &it.term) == new.verb().map(|it| &it.term);
    let is_many = content(old.predicate).any(|word| word.is("allergi"))
        || old.verb().is_some_and(|verb| {
            verb.is_in(List::Many)
                && !(verb.is("use suppli") && (shares_noun || old_link.is_some()))
                || is_liking(verb)
        })
        || old.verb().is_none() && has_any(old.predicate, "have can")
        || has_any(old.all, "not");
    if !announces(new.all) {
        let runs = |tokens: &[Token], differs: &dyn Fn(&Token) -> bool| {
            tokens.chunk_by(|a, b| differs(a) == differs(b)).filter(|run| differs(&run[0])).count()
        };
        let is_one_place = runs(old.predicate, &lost) == 1 && runs(new.predicate, &gained) == 1;
        let is_last = !old.predicate[was..].iter().any(|word| word.is_content() && !lost(word));
        // Behind what both share, a word is more often the case to which that applies.
        let is_case = shares_noun && is_last && !are_names;
        // A person does most things in several places, and what happened once stays true.
        let is_open_ended = old.verb().is_some_and(|verb| {
            old.is_personal() && !shares_noun && !verb.is_in(List::Verb)
                || verb.is_past == Some(true)
        });
        return is_one_place
            && is_same_verb
            && old_link == new_link
            && !has_any(new.all, "not")
            && !(is_many || is_case || is_open_ended)
            && (are_names || shares_noun || old_link.is_some() && !old.is_personal());
    }
    let is_switch = new.all.iter().any(|word| word.is_in(List::Change) || word.is("instead"));
    let has_moved = has_any(new.all, "move") && are_names && has_any(old.predicate, "live base in");
    has_moved
        || shares_noun && (is_switch || !is_many)
        || is_same_verb && old_link == new_link && !is_many && (old.verb().is_some() || are_names)
        || !old.is_personal() && (are_names && is_switch || is_same_verb && !is_many)
}

/// What a figure measures. One can only replace another of its kind.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Measure {
    Money,
    Duration,
    Clock,
    Day,
    Amount,
    Count,
}

/// Returns the kind of each run of figures that has a word which is `chosen`.
fn measures(tokens: &[Token], chosen: impl Fn(&Token) -> bool) -> Vec<Measure> {
    let kind = |run: &[Token]| {
        let is_ordinal =
            |word: &Token| ["st", "nd", "rd", "th"].iter().any(|it| word.spelling.ends_with(it));
        match () {
            () if has_any(run, "$ € £ ¥ ₹") => Measure::Money,
            () if has_any(run, "ms second minut hour day week month year") => Measure::Duration,
            () if has_any(run, "am pm noon midnight") || run[0].term.contains(':') => {
                Measure::Clock
            }
            () if run.iter().any(|word| word.role == Role::Unit) => Measure::Amount,
            () if run.iter().any(|it| it.role != Role::Number || is_ordinal(it)) => Measure::Day,
            () => Measure::Count,
        }
    };
    let runs = tokens.chunk_by(|a, b| a.is_figure() == b.is_figure());
    let runs = runs.filter(|run| run[0].is_figure() && run.iter().any(&chosen));
    let mut kinds: Vec<Measure> = runs.map(kind).collect();
    // "From 9:00 to 17:00" and "Monday and Friday" are one value each.
    kinds.dedup_by(|a, b| a == b && matches!(a, Measure::Clock | Measure::Day));
    kinds
}
