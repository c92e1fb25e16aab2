//! Whether a new wording can be shown to mean what its sources meant.
//!
//! The proof is that the same words stand in the same relations. A good paraphrase may lack it,
//! so every fault here is [`Fault::Unproven`].

use super::Role;
use super::cover::{Fault, doubt};
use super::tokens::{Class, Token, clauses, content, has, has_any, object, overlap, sentences};
use super::vocabulary::{List, RELATIONS};

/// Checks that `text` says all that `sources` say, and no more.
pub fn is_kept(text: &[Token], sources: &[Token]) -> Result<(), Fault> {
    // Beside a date, "is" and "will be" say the same.
    let is_dated = text.iter().any(|token| matches!(token.role, Role::Month | Role::Time));
    let is_free = |token: &Token| is_dated && token.is("will");
    lacks(sources, text, is_free, "it drops")?;
    lacks(text, sources, is_free, "it invents")?;
    keeps_qualifiers(sources, text)?;
    keeps_cases_apart(text, sources)?;
    keeps_relations(text, sources)
}

/// Checks that no flag, path or unit has changed its case, as `-f` to `-F` or `Mb` to `MB`.
pub fn keeps_case(text: &str, source: &str) -> Result<(), Fault> {
    let words =
        |text| str::split_whitespace(text).map(|word| word.trim_matches(['.', ',', '`', '(', ')']));
    let is_exact = |word: &&str| {
        let unit = word.trim_start_matches(|c: char| c.is_ascii_digit());
        word.starts_with('-')
            || word.contains(['/', '_'])
            || unit.len() == 2 && unit.ends_with(['b', 'B'])
    };
    let is_changed = |word: &&str| {
        !words(text).any(|own| own == *word)
            && words(text).any(|own| own.eq_ignore_ascii_case(word))
    };
    words(source)
        .filter(is_exact)
        .find(is_changed)
        .map_or(Ok(()), |word| doubt(format!("it changes the case of `{word}`")))
}

/// Checks that `evidence` states `text`. It may state other things too, and `text` may take words
/// from its `labels`.
pub fn follows_from(text: &[Token], evidence: &[Token], labels: &[Token]) -> Result<(), Fault> {
    // An order in a conversation becomes a rule in memory.
    let is_free = |token: &Token| {
        token.is_in(List::Reporting) || token.is("should must will") || has(labels, token)
    };
    lacks(text, evidence, is_free, "its evidence does not have")?;
    let mut used = Vec::new();
    for sentence in sentences(evidence) {
        let own: Vec<&[Token]> = clauses(sentence).collect();
        for (at, clause) in own.iter().enumerate() {
            if clauses(text).any(|part| is_nearest(part, clause, evidence)) {
                is_asserted(sentence, text)?;
                is_quoted_whole(clause, own.get(at + 1).copied(), text)?;
                used.extend_from_slice(clause);
            }
        }
    }
    keeps_relations(text, &used)
}

/// Checks that a sentence is neither a question nor a guess, unless `other` is the same guess.
pub fn is_asserted(sentence: &[Token], other: &[Token]) -> Result<(), Fault> {
    // A question is often typed without its mark.
    if matches!(sentence, [verb, next, ..] if verb.class == Class::Auxiliary && next.is_article()) {
        return doubt("it rests on a question");
    }
    match sentence
        .iter()
        .find(|token| token.is_in_question || token.is_hedge() && !has(other, token))
    {
        Some(token) if token.is_in_question => doubt("it rests on a question"),
        Some(token) => doubt(format!("it rests on what was said with `{}`", token.spelling)),
        None => Ok(()),
    }
}

fn lacks(
    own: &[Token],
    other: &[Token],
    is_free: impl Fn(&Token) -> bool,
    verb: &str,
) -> Result<(), Fault> {
    let counts = |token: &&Token| matches!(token.class, Class::Content | Class::Qualifier);
    match own.iter().filter(counts).find(|token| !has(other, token) && !is_free(token)) {
        Some(token) => doubt(format!("{verb} `{}`", token.spelling)),
        None => Ok(()),
    }
}

/// A fact may leave off the end of a clause, but not a word on which the rest depends, nor the
/// rest of a list.
fn is_quoted_whole(clause: &[Token], next: Option<&[Token]>, text: &[Token]) -> Result<(), Fault> {
    let end = clause.iter().rposition(|token| token.is_content() && has(text, token)).unwrap_or(0);
    let is_free = |token: &Token| token.is_in(List::Reporting) || token.is("because will always");
    lacks(&clause[..end], text, is_free, "it drops")?;
    let rest = &clause[end..];
    // "In winter" and "during term" say when the rest holds.
    let is_limited = rest.iter().any(|token| token.is("during spring summer autumn winter"));
    lacks(rest, text, |token| token.is_content() && !token.is_figure() && !is_limited, "it drops")?;
    let is_item = |next: &&[Token]| {
        rest.len() == 1
            && next[0].is_joined
            && next.iter().all(|token| token.is_content() || token.is_article() || token.is("each"))
    };
    lacks(next.filter(is_item).unwrap_or_default(), text, |_| false, "it drops")
}

/// Tells whether no clause of `all` has more of the words of `clause` than `candidate` has.
fn is_nearest(clause: &[Token], candidate: &[Token], all: &[Token]) -> bool {
    let shared = overlap(clause, candidate);
    shared > 0 && clauses(all).all(|other| overlap(clause, other) <= shared)
}

fn keeps_relations(text: &[Token], sources: &[Token]) -> Result<(), Fault> {
    keeps_qualifiers(text, sources)?;
    keeps_tense(text, sources)?;
    keeps_objects(text, sources)?;
    keeps_verbs(text, sources)?;
    keeps_bounds(text, sources)?;
    keeps_persons(text, sources)?;
    keeps_owners(text, sources)?;
    keeps_heads(text, sources)?;
    let mut pairs = clauses(text).flat_map(|own| clauses(sources).map(move |source| (own, source)));
    match pairs.find_map(|(own, source)| turned_around(own, source)) {
        Some(word) => doubt(format!("it exchanges the two sides of `{}`", word.spelling)),
        None => Ok(()),
    }
}

/// A qualifier that both have must be in the clause that says the same.
fn keeps_qualifiers(own: &[Token], other: &[Token]) -> Result<(), Fault> {
    for clause in clauses(own).filter(|clause| content(clause).next().is_some()) {
        // These reach across the items of a list.
        let counts = |token: &&Token| token.class == Class::Qualifier && !token.is("each or both");
        for word in clause.iter().filter(counts).filter(|word| has(other, word)) {
            let is_counterpart = |candidate: &[Token]| {
                // "Only Ann signs" is not "Ann only signs".
                let is_placed = !word.is("only") || candidate[0].is("only") == clause[0].is("only");
                has(candidate, word)
                    && is_placed
                    && (is_nearest(clause, candidate, other)
                        || content(candidate).all(|token| has(clause, token)))
            };
            if !clauses(other).any(is_counterpart) {
                return doubt(format!("it applies `{}` to something else", word.spelling));
            }
        }
    }
    Ok(())
}

fn keeps_tense(text: &[Token], sources: &[Token]) -> Result<(), Fault> {
    let has_tense = |tokens: &[Token], word: &Token, is_past: bool| {
        tokens.iter().any(|own| own.term == word.term && own.is_past == Some(is_past))
    };
    let is_changed = |word: &&Token| {
        word.is_past.is_some_and(|own| !has_tense(text, word, own) && has_tense(text, word, !own))
    };
    match sources.iter().find(is_changed) {
        Some(word) => doubt(format!("it changes the tense of `{}`", word.spelling)),
        None => Ok(()),
    }
}

/// Returns each word such as "from" or "over" with its object.
fn relations(tokens: &[Token]) -> Vec<(&Token, &[Token])> {
    let words = tokens.iter().enumerate().filter(|(_, token)| token.is(RELATIONS));
    let pairs = words.map(|(at, word)| (word, object(tokens, at)));
    pairs.filter(|(_, object)| content(object).next().is_some()).collect()
}

/// "From A to B" must become neither "from B to A" nor "to A".
fn keeps_objects(text: &[Token], sources: &[Token]) -> Result<(), Fault> {
    let (new, old) = (relations(text), relations(sources));
    let is_among = |(word, object): &(&Token, &[Token]), all: &[(&Token, &[Token])]| {
        let is_within = |a: &[Token], b: &[Token]| content(a).all(|token| has(b, token));
        all.iter().any(|(own, other)| {
            own.term == word.term && (is_within(object, other) || is_within(other, object))
        })
    };
    for (word, object) in new.iter().filter(|pair| !is_among(pair, &old)) {
        for (lost, former) in old.iter().filter(|pair| !is_among(pair, &new)) {
            let is_opposite = |pair: &str| word.is(pair) && lost.is(pair);
            let is_reversed = overlap(object, former) > 0
                && ["from to", "by to", "by for", "for from"].into_iter().any(is_opposite);
            if word.term == lost.term && !word.is("of") || is_reversed {
                return doubt(format!("it changes what `{}` goes with", lost.spelling));
            }
        }
    }
    Ok(())
}

/// With an object, a light verb has a sense of its own: to run a shop is not to use it.
fn keeps_verbs(text: &[Token], sources: &[Token]) -> Result<(), Fault> {
    let only_in = |own: &[Token], other: &[Token]| -> Vec<usize> {
        let is_verb = |word: &Token| {
            word.class == Class::Light && (word.is_in(List::Verb) || word.is_in(List::Many))
        };
        (0..own.len()).filter(|at| is_verb(&own[*at]) && !has(other, &own[*at])).collect()
    };
    for was in only_in(sources, text) {
        let is_shared = |word: &Token| !word.is_figure() && has(object(sources, was), word);
        if only_in(text, sources).into_iter().any(|at| content(object(text, at)).any(is_shared)) {
            return doubt(format!("it has another verb for `{}`", sources[was].spelling));
        }
    }
    Ok(())
}

/// "Free for students" and "free on Sundays" are two cases, and "free for students on Sundays" is
/// narrower than either.
fn keeps_cases_apart(text: &[Token], sources: &[Token]) -> Result<(), Fault> {
    for clause in clauses(text) {
        for state in content(clause).filter(|word| word.is_in(List::State)) {
            let case = |source: &'_ [Token]| -> Option<Vec<Token>> {
                let at = source.iter().position(|word| word.term == state.term)?;
                has_any(&source[..at], "be").then(|| content(&source[at + 1..]).cloned().collect())
            };
            let cases: Vec<Vec<Token>> = clauses(sources).filter_map(case).collect();
            let adds = |own: &[Token], other: &[Token]| {
                own.iter().any(|word| has(clause, word) && !has(other, word))
            };
            if cases.iter().any(|a| cases.iter().any(|b| adds(a, b) && adds(b, a))) {
                return doubt(format!("it makes one case of two that are `{}`", state.spelling));
            }
        }
    }
    Ok(())
}

/// "By Friday" and "from Friday" are not "on Friday".
fn keeps_bounds(text: &[Token], sources: &[Token]) -> Result<(), Fault> {
    for (own, other) in [(sources, text), (text, sources)] {
        for (word, object) in relations(own) {
            let is_bound = word.is("by from") && object[0].is_figure() && has(other, &object[0]);
            if is_bound && !has(other, word) && !has_any(other, "before until since") {
                return doubt(format!("only one wording has `{}`", word.spelling));
            }
        }
    }
    Ok(())
}

/// A pronoun may go, but not become another person's.
fn keeps_persons(text: &[Token], sources: &[Token]) -> Result<(), Fault> {
    let is_only =
        |own: &[Token], other: &[Token], words: &str| has_any(own, words) && !has_any(other, words);
    let (male, female) = ("he him his", "she her hers");
    let is_changed = [(male, female), (female, male)]
        .iter()
        .any(|(old, new)| is_only(sources, text, old) && is_only(text, sources, new));
    if is_changed { doubt("it changes a pronoun") } else { Ok(()) }
}

/// "Ann's manager is Bob" is not "Ann is Bob's manager".
fn keeps_owners(text: &[Token], sources: &[Token]) -> Result<(), Fault> {
    let owners = |tokens: &[Token]| -> Vec<Token> {
        let after_of = relations(tokens).into_iter().filter(|(word, _)| word.is("of"));
        let possessive = tokens.iter().filter(|token| token.is_possessive);
        possessive.chain(after_of.flat_map(|(_, object)| object)).cloned().collect()
    };
    let (new, old) = (owners(text), owners(sources));
    let lost = content(&old).find(|owner| !has(&new, owner));
    match lost.filter(|_| content(&new).any(|owner| !has(&old, owner) && !owner.is_figure())) {
        Some(owner) => doubt(format!("it changes what belongs to `{}`", owner.spelling)),
        None => Ok(()),
    }
}

/// What one clause said of its subject must not pass to the subject of another.
fn keeps_heads(text: &[Token], sources: &[Token]) -> Result<(), Fault> {
    let headed = || {
        let whole = clauses(sources).filter(|clause| content(clause).count() > 1);
        whole.filter_map(|clause| Some((content(clause).next()?, clause)))
    };
    for clause in clauses(text) {
        for (head, source) in headed().filter(|(head, _)| has(clause, head)) {
            let is_taken = |word: &&Token| {
                let mut holders = headed().filter(|(_, other)| has(other, word)).peekable();
                holders.peek().is_some()
                    && holders.all(|(own, other)| {
                        !has(other, head) && !has(clause, own) && !has(source, own)
                    })
            };
            if let Some(word) = content(clause).find(is_taken) {
                let (word, head) = (&word.spelling, &head.spelling);
                return doubt(format!("it puts `{word}` with `{head}`, which no source does"));
            }
        }
    }
    Ok(())
}

/// Finds a word whose neighbours have changed sides, as in "Bob pays Ann" for "Ann pays Bob". The
/// passive voice has to exchange them.
fn turned_around<'t>(text: &'t [Token], source: &[Token]) -> Option<&'t Token> {
    let place = |tokens: &[Token], word: &Token| {
        let mut places = (0..tokens.len()).filter(|at| tokens[*at].term == word.term);
        places.next().filter(|_| places.next().is_none())
    };
    let is_passive = |tokens: &[Token], at: usize| {
        has_any(&tokens[..at], "be") && tokens.get(at + 1).is_some_and(|next| next.is("by"))
    };
    // A word that takes its preposition with it has the same role anywhere.
    let link = |tokens: &'_ [Token], at: usize| {
        let before = tokens[..at].iter().rev().take_while(|it| it.class != Class::Auxiliary);
        let mut before = before.take(3).filter(|it| it.class == Class::Link || it.is(RELATIONS));
        before.next().map(|link| link.term.clone())
    };
    let shared: Vec<(usize, usize)> = text
        .iter()
        .filter(|word| !matches!(word.class, Class::Filler | Class::Auxiliary) && !word.is("for"))
        .filter_map(|word| place(text, word).zip(place(source, word)))
        .collect();
    let is_side = |(new, _): &&(usize, usize)| text[*new].is_content() && !text[*new].is_figure();
    let is_turned = |&&(pivot, was): &&(usize, usize)| {
        let before = || shared.iter().filter(is_side).filter(|(new, _)| *new < pivot);
        let after = || shared.iter().filter(is_side).filter(|(new, _)| *new > pivot);
        if is_passive(text, pivot) != is_passive(source, was) {
            return before().any(|(_, old)| *old < was) && after().any(|(_, old)| *old > was);
        }
        before().filter(|(_, old)| *old > was).any(|&(first, first_was)| {
            after().filter(|(_, old)| *old < was).any(|&(last, last_was)| {
                link(text, first) == link(source, last_was)
                    && link(text, last) == link(source, first_was)
            })
        })
    };
    shared.iter().find(is_turned).map(|(pivot, _)| &text[*pivot])
}
