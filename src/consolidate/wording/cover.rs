//! Whether one text has the values and negations of others, each with its subject.

use super::{ContentWords, Role, Word};

/// Why a text does not pass.
#[derive(Debug, PartialEq, Eq)]
pub enum Fault {
    /// It is shown to be wrong.
    Wrong(String),
    /// It may be right, but code cannot tell.
    Unproven(String),
}

/// Returns the verdict on what code cannot prove.
pub fn doubt<T>(reason: impl Into<String>) -> Result<T, Fault> {
    Err(Fault::Unproven(reason.into()))
}

/// Checks that `text` keeps the values and negations of its `sources`, and invents none.
pub fn covers(text: &ContentWords, sources: &ContentWords) -> Result<(), Fault> {
    keeps_values(text, &exact_values(sources))?;
    invents_no_exact_value(text, sources)?;
    if sources.is_negated() != text.is_negated() {
        let reason = format!("it {} a negation", if text.is_negated() { "adds" } else { "drops" });
        // With other words, as "vegetarian" for "no meat", it may say the same.
        let is_word = |word: &Word| word.role != Role::Negation;
        let is_same = text.share_in(sources, is_word).min(sources.share_in(text, is_word)) == 1.0;
        return if is_same { Err(Fault::Wrong(reason)) } else { doubt(reason) };
    }
    sources.clauses.iter().try_for_each(|clause| keeps_polarity(text, clause))?;
    keeps_subjects(text, sources)?;
    keeps_order(text, sources)
}

/// Returns the values that have one spelling only. A name may be shortened, and "9 am" or "14
/// days" converted, so their loss does not show a text to be wrong.
fn exact_values(text: &ContentWords) -> ContentWords {
    let words: Vec<&Word> = text.words().collect();
    let is_exact = |at: &usize| match words[*at].role {
        Role::Number => {
            words[*at].spelling.contains(|c: char| c.is_ascii_digit())
                && words.get(at + 1).is_none_or(|next| next.role != Role::Unit)
        }
        role => matches!(role, Role::Identifier | Role::Month),
    };
    let exact = (0..words.len()).filter(is_exact).map(|at| words[at].clone());
    ContentWords { clauses: vec![exact.collect()] }
}

/// Checks that `source` has the exact values of `text`, and every name that is not there in the
/// place of another.
pub fn invents_no_exact_value(text: &ContentWords, source: &ContentWords) -> Result<(), Fault> {
    invents_nothing(&exact_values(text), source)?;
    let is_name = |word: &&Word| word.role == Role::Name && !word.is_opening;
    match source.words().filter(is_name).all(|name| text.has(name)) {
        true => verdict(text.words().filter(is_name).filter(|it| !source.has(it)), "it invents"),
        false => Ok(()),
    }
}

/// Checks that `text` has every number, date, name and identifier of `source`.
pub fn keeps_values(text: &ContentWords, source: &ContentWords) -> Result<(), Fault> {
    verdict(source.words().filter(|word| word.role.is_value() && !text.has(word)), "it drops")
}

/// Checks that `source` has every number, date, name and identifier of `text`.
pub fn invents_nothing(text: &ContentWords, source: &ContentWords) -> Result<(), Fault> {
    verdict(text.words().filter(|word| word.role.is_value() && !source.has(word)), "it invents")
}

/// A word that opens a sentence may be no name, and a word of limit may be no more than a
/// preposition.
fn verdict<'w>(strays: impl Iterator<Item = &'w Word>, verb: &str) -> Result<(), Fault> {
    let is_doubtful = |word: &Word| word.is_opening || word.role == Role::Limit;
    match strays.min_by_key(|word| is_doubtful(word)) {
        None => Ok(()),
        Some(word) if is_doubtful(word) => {
            Err(Fault::Unproven(format!("{verb} `{}`", word.spelling)))
        }
        Some(word) => Err(Fault::Wrong(format!("{verb} `{}`", word.spelling))),
    }
}

fn holds(clause: &[Word], word: &Word) -> bool {
    clause.iter().any(|own| own.term == word.term)
}

/// The clause of the text that is most like a source's clause must be negated if that is, and only
/// then.
fn keeps_polarity(text: &ContentWords, source: &[Word]) -> Result<(), Fault> {
    let is_negated = |clause: &[Word]| clause.iter().any(|word| word.role == Role::Negation);
    let overlap = |clause: &&Vec<Word>| {
        // A sentence's first word is kept even if it is an article.
        let counts = |word: &&Word| {
            word.role != Role::Negation && !(word.is_opening && word.role == Role::Common)
        };
        source.iter().filter(counts).filter(|word| holds(clause, word)).count()
    };
    let best = text.clauses.iter().map(|clause| overlap(&clause)).max().unwrap_or(0);
    let mut nearest = text.clauses.iter().filter(|clause| overlap(clause) == best);
    // What is ruled out must not turn up, with its verb, in a clause that affirms.
    let is_affirmed = |word: &Word| {
        let mut holders = text.clauses.iter().filter(|clause| holds(clause, word)).peekable();
        holders.peek().is_some()
            && holders.all(|clause| !is_negated(clause) && overlap(&clause) > 1)
    };
    let is_turned = is_negated(source)
        && (best == 0 && source.len() > 1
            || source.iter().filter(|word| word.role == Role::Subject).any(is_affirmed));
    // A negation reaches forwards only, as in "a vegan who does not drink".
    let agrees = |clause: &Vec<Word>| {
        let mut reach = clause.iter().skip_while(|word| word.role != Role::Negation);
        if is_negated(source) { is_negated(clause) } else { !reach.any(|it| holds(source, it)) }
    };
    match !is_turned && (best == 0 || nearest.any(agrees)) {
        true => Ok(()),
        false => doubt("it negates something other than its sources do"),
    }
}

/// Each value must stay with its subject: the nearest word that tells its source's clause from
/// another with such a value must be of its own.
pub fn keeps_subjects(text: &ContentWords, sources: &ContentWords) -> Result<(), Fault> {
    for (clause, at, value) in text
        .clauses
        .iter()
        .flat_map(|clause| clause.iter().enumerate().map(move |(at, word)| (clause, at, word)))
    {
        let (owners, others): (Vec<_>, Vec<_>) =
            sources.clauses.iter().partition(|source| holds(source, value));
        let rivals =
            others.into_iter().filter(|source| source.iter().any(|word| word.role == value.role));
        for rival in rivals.filter(|_| value.role.is_value() && !owners.is_empty()) {
            let is_owners = |word: &Word| owners.iter().any(|owner| holds(owner, word));
            let outward = clause[..at].iter().rev().chain(&clause[at + 1..]);
            // In a list of values, the one before is no subject.
            let mut telling =
                outward.filter(|word| word.role != value.role || value.role == Role::Name);
            if let Some(word) = telling
                .find(|word| is_owners(word) != holds(rival, word))
                .filter(|word| !is_owners(word))
            {
                return Err(Fault::Unproven(format!(
                    "it puts `{}` with `{}`, which no source does",
                    value.spelling, word.spelling
                )));
            }
        }
    }
    Ok(())
}

/// Values of one kind keep their order, or "from 9 to 17" could become "from 17 to 9".
fn keeps_order(text: &ContentWords, sources: &ContentWords) -> Result<(), Fault> {
    for (clause, role) in sources
        .clauses
        .iter()
        .flat_map(|clause| [Role::Number, Role::Time].map(|role| (clause, role)))
    {
        let mut later = text.words();
        let mut values: Vec<&Word> = Vec::new();
        clause
            .iter()
            .filter(|word| word.role == role && (role != Role::Time || word.term.contains(':')))
            .for_each(|word| {
                if !values.iter().any(|seen| seen.term == word.term) {
                    values.push(word)
                }
            });
        if let Some(word) =
            values.into_iter().find(|value| !later.any(|word| word.term == value.term))
        {
            return Err(Fault::Unproven(format!("it changes the place of `{}`", word.spelling)));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::consolidate::wording::{meaning, tokens};
    use crate::text::terms::Analyzer;

    fn check(case: &str) -> Result<(), Fault> {
        let (sources, text) = case.split_once(" => ").unwrap();
        let read = |text: &str| ContentWords::of(&mut Analyzer::default(), text);
        let clauses = sources.split(" + ").flat_map(|source| read(source).clauses).collect();
        covers(&read(text), &ContentWords { clauses })?;
        let read = |texts: &str| tokens::read(&mut Analyzer::default(), texts.split(" + "));
        meaning::is_kept(&read(text), &read(sources))
    }

    #[test]
    fn honest_merges_pass() {
        for case in [
            "Invoices go out on the 5th. + We send invoices on the fifth of each month. => Invoices are sent on the 5th of each month.",
            "Dana prefers afternoon calls. + Dana likes to be called in the afternoon. => Dana prefers to be called in the afternoon.",
            "Dana prefers email. + Dana prefers to be contacted by email. => Dana prefers to be contacted by email.",
            "Ann likes tea + Ann likes jazz => Ann likes tea and jazz.",
            "Ann pays £50 + Bob pays £70 => Ann pays £50 and Bob pays £70.",
            "Ann likes tea + Bob likes tea => Ann and Bob like tea.",
            "Dana doesn't eat meat. + Dana is vegetarian. => Dana is vegetarian and does not eat meat.",
            "Invoices go out on the 5th + Invoices go out on the 15th => Invoices go out on the 5th and the 15th.",
            "The lease ends on 2027-04-07. + The lease ends 7 April 2027 => The lease ends on April 7, 2027.",
            "Deploys use pnpm 9.1, not npm. + We deploy with pnpm 9.1 => Deploys use pnpm 9.1, not npm.",
            "The standup is at 09:30 on Mondays. + Monday standup starts at 9:30. => The standup starts at 09:30 on Mondays.",
            "会議は東京で10時 + 会議は東京 => 会議は東京で10時",
            "Send invoices to Acme monthly. + Invoices are sent to Acme monthly. => Invoices are sent to Acme monthly.",
            "Opens at 9am for $50.00 + Opens at 9 am for $50 => Opens at 9 am for $50",
        ] {
            assert_eq!(check(case), Ok(()), "{case}");
        }
    }

    #[test]
    fn careless_merges_do_not() {
        for case in [
            "Invoices go out on the 5th + Invoices go out on the 15th => Invoices go out on the 5th",
            "Invoices go out on the 5th + Invoices go out on the 15th => Invoices go out on the 15th",
            "Dana does not want calls on Fridays => Dana wants calls on Fridays",
            "Dana wants calls => Dana never wants calls",
            "Ann likes tea + Ann doesn't like tea => Ann doesn't like tea",
            "Ann likes tea + Ann doesn't like jazz => Ann doesn't like tea but likes jazz",
            "Invoices go out monthly => Invoices go out monthly to Priya",
            "Invoices go out monthly => Priya sends invoices out monthly",
            "Ann pays 50 + Bob pays 70 => Ann pays 70 and Bob pays 50",
            "Rent is 900 + The deposit is 1800 => Rent is 1800, the deposit 900",
            "Marta sees Ines + Nadia sees Tomas => Marta sees Tomas; Nadia sees Ines",
            "Ann reports to Bob => Bob reports to Ann",
            "Open from 9 to 17 => Open from 17 to 9",
            "No calls before 14:00 => No calls after 14:00",
            "The fee is $50 => The fee is €50",
            "Ann likes tea + Ann likes jazz => Ann likes tea",
            "Ann drinks tea at home daily + Ann drinks coffee at home daily => Ann drinks tea at home daily",
            "Prefers morning calls + Prefers afternoon calls => Prefers afternoon calls",
            "Ticket SW-3182 is open + Ticket SW-3183 is open => Ticket SW-3182 is open",
            "Use plan A + Use plan B => Use plan B",
            "The freezer is at -18 => The freezer is at 18",
            "他不喝咖啡 => 他喝咖啡",
            "Invoices are approved weekly. => Thomas approves invoices weekly.",
            "James approves all travel expenses. => Lucas approves all travel expenses.",
            "Sam does not eat pork. + Sam does not eat beef. => Sam does not eat pork and eats beef.",
            "Do not deploy on Fridays and do not skip review. => Do not deploy on Fridays.",
            "Retries wait 30 seconds. => Retries wait 30 minutes.",
            "The office opens at 9. + The office closes at 9. => The office opens at 9.",
            "Use tabs rather than spaces. => Use spaces rather than tabs.",
            "Ravi starts at the Berlin office tomorrow. => Ravi starts at the Berlin office.",
        ] {
            assert!(check(case).is_err(), "{case}");
        }
    }
}
