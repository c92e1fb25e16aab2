//! Whether a later sentence takes the place of an earlier one.
//!
//! Shared words cannot tell: an addition shares as many as an update. So this looks at what
//! differs: the subject, a value, a negation, or words that announce a change.

use super::words::Role;
use super::{Sentence, Word};
use crate::text::terms::Kind;

/// Pairs of words that go before the name of what is given up.
const LEAVING: [(&str, &str); 6] = [
    ("gave", "up"),
    ("given", "up"),
    ("instead", "of"),
    ("longer", "use"),
    ("longer", "uses"),
    ("stopped", "using"),
];

/// What a later sentence does to an earlier one, from least to most certain.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Change {
    /// It announces a change in the same matter, which may leave the earlier one true.
    Possible,
    /// It is much the same sentence with another value.
    Restated,
    /// It announces a change in the same matter, or denies the earlier one.
    Announced,
}

impl Sentence {
    /// Returns what this sentence does to an `earlier` one, if anything.
    pub fn change_to(&self, earlier: &Self) -> Option<Change> {
        let pair = Pair { old: earlier, new: self };
        if pair.cannot_conflict() {
            None
        } else if pair.names_what_is_left() {
            Some(Change::Announced)
        } else if pair.swaps_holder() {
            Some(if self.announces_change() { Change::Announced } else { Change::Restated })
        } else if pair.has_other_subject() {
            (self.announces_change() && pair.is_near_matter()).then_some(Change::Possible)
        } else if pair.denies() || self.announces_change() && pair.is_same_matter() {
            Some(Change::Announced)
        } else if pair.swaps_value() || pair.gives_other_number() {
            Some(Change::Restated)
        } else {
            (self.announces_change() && pair.is_near_matter()).then_some(Change::Possible)
        }
    }

    /// Tells whether this sentence plainly leaves an `earlier` one true, however alike the two are.
    pub fn leaves_standing(&self, earlier: &Self) -> bool {
        let pair = Pair { old: earlier, new: self };
        let is_unrelated = pair.of_old(&earlier.words).shared == 0;
        let is_history = self.is_past() && !self.announces_change() && !earlier.is_past();
        let are_prohibitions = earlier.is_rule() && earlier.is_negative() && self.is_negative();
        self.change_to(earlier).is_none()
            && (is_unrelated || is_history || are_prohibitions || pair.adds())
    }

    /// Tells whether this sentence would replace an `earlier` one, given that the two are about the
    /// same matter in other words, which only a model can tell.
    pub fn changes_same_matter(&self, earlier: &Self) -> bool {
        let pair = Pair { old: earlier, new: self };
        // "Spare bulbs" and "spare candles" are close in meaning, and are two things.
        self.announces_change() && !pair.cannot_conflict() && !pair.swaps_subject()
    }

    /// Tells whether this sentence gives another value than an `earlier` one, given that the two
    /// mean very nearly the same, which only a model can tell.
    pub fn restates_same_matter(&self, earlier: &Self) -> bool {
        let pair = Pair { old: earlier, new: self };
        let subject = pair.of_old(earlier.subject());
        // "Car insurance" and "home insurance" renew on different days.
        let is_other_thing = subject.own > 0 && pair.of_new(self.subject()).own > 0;
        pair.trades_particulars()
            && !pair.cannot_conflict()
            && !is_other_thing
            && (subject.is_half() || subject.own == 0)
            && earlier.is_negative() == self.is_negative()
    }

    /// Tells whether the subject is a name or an identifier, which means the same in any topic.
    pub fn has_named_subject(&self) -> bool {
        let subject = self.subject();
        subject.iter().skip(1).any(|word| word.is_capital || word.kind == Kind::Identifier)
            || subject.len() == 1 && subject[0].is_capital && !subject[0].spelling.ends_with('s')
    }

    /// Tells whether it says what it is about, as "Prefers email" does not.
    pub fn has_subject(&self) -> bool {
        self.verb != Some(0)
    }

    fn holds(&self, word: &Word) -> bool {
        self.words.iter().any(|own| own.term == word.term)
    }

    fn is_negative(&self) -> bool {
        // "No longer disabled" is positive.
        self.words.iter().filter(|word| word.denies()).count() % 2 == 1
    }

    /// Returns the words that remain when those that only announce a change are left out.
    fn frame(&self) -> Vec<&Word> {
        let is_filler = |word: &Word| word.is(&["now", "currently", "the", "a", "an"]);
        self.words.iter().filter(|word| !is_filler(word)).collect()
    }
}

impl Word {
    fn denies(&self) -> bool {
        self.has(Role::NEGATION) && (!self.has(Role::CHANGED) || self.has(Role::PAST))
    }

    fn is_content(&self) -> bool {
        self.kind >= Kind::Common && !self.tells_of_change() && !self.denies()
    }

    /// Tells whether it helps to say which matter a sentence is about, as a value does not.
    fn names_matter(&self) -> bool {
        self.is_content() && !self.has(Role::VALUE | Role::PERIOD)
    }
}

/// How many words of some kind another sentence has too, and how many it lacks.
#[derive(Clone, Copy)]
struct Overlap {
    shared: usize,
    own: usize,
}

impl Overlap {
    fn of(words: &[Word], counts: fn(&Word) -> bool, other: &Sentence) -> Self {
        let counted = || words.iter().filter(|word| counts(word));
        let shared = counted().filter(|word| other.holds(word)).count();
        Self { shared, own: counted().count() - shared }
    }

    fn is_half(self) -> bool {
        self.shared > 0 && self.shared >= self.own
    }

    fn is_most(self) -> bool {
        self.shared > 0 && self.shared >= 2 * self.own
    }
}

struct Pair<'a> {
    old: &'a Sentence,
    new: &'a Sentence,
}

/// Two sentences that differ in one run of words.
struct Swap<'a> {
    before: Vec<&'a Word>,
    old: Vec<&'a Word>,
    new: Vec<&'a Word>,
    after: Vec<&'a Word>,
}

impl<'a> Pair<'a> {
    fn of_old(&self, words: &[Word]) -> Overlap {
        Overlap::of(words, Word::names_matter, self.new)
    }

    fn of_new(&self, words: &[Word]) -> Overlap {
        Overlap::of(words, Word::names_matter, self.old)
    }

    /// An addition leaves the old sentence true, and so does anything if that tells what happened once.
    fn cannot_conflict(&self) -> bool {
        self.adds()
            || self.old.is_past() && !self.repeats_change()
            || self.says_the_same()
            || self.is_news_of_another()
            || self.adds_ability()
    }

    fn adds(&self) -> bool {
        self.new.has(Role::ADDITION) && !self.old.has(Role::ADDITION)
            || self.new.has_phrase(&["as"], &["well"])
    }

    /// "Dana moved to York", then "Dana moved to Hull".
    fn repeats_change(&self) -> bool {
        self.old.announces_change()
            && self.swap().is_some_and(|swap| swap.before.last().is_some_and(|it| it.is(&["to"])))
    }

    /// "Ana works in Leeds", then "Raj has moved to a flat near Ana".
    fn is_news_of_another(&self) -> bool {
        let may_take_over = self.new.has(Role::CHANGE) || self.new.is_handover();
        self.new.has_named_subject()
            && !may_take_over
            && self.of_new(self.new.subject()).shared == 0
            && self.of_old(self.old.subject()).shared == self.of_old(&self.old.words).shared
            && self.of_old(&self.old.words).shared < 3
    }

    /// "Reports are sent by mail", then "Reports can now be filtered".
    fn adds_ability(&self) -> bool {
        self.new.has_phrase(&["can"], &["now"]) && self.of_old(self.old.predicate()).shared == 0
    }

    /// Tells whether each sentence gives a number, day or name in place of one of the other's.
    fn trades_particulars(&self) -> bool {
        let lacks = |of: &Sentence, other, sort: fn(&Word) -> bool| {
            Overlap::of(of.words.get(1..).unwrap_or_default(), sort, other).own > 0
        };
        let is_traded = |sort| lacks(self.old, self.new, sort) && lacks(self.new, self.old, sort);
        let has_label = |of: &Sentence, other| {
            Overlap::of(of.subject(), |word| word.has(Role::VALUE), other).own > 0
        };
        let takes_many = self.old.predicate().iter().take(2).any(|word| word.has(Role::MANY));
        (is_traded(|word| word.has(Role::VALUE))
            || !takes_many && is_traded(|word| word.is_capital && word.names_matter()))
            && !(has_label(self.old, self.new) && has_label(self.new, self.old))
    }

    /// Tells whether the subjects are different names, or alike but for a word on each side.
    fn swaps_subject(&self) -> bool {
        let old = Overlap::of(self.old.subject(), Word::is_content, self.new);
        let new = Overlap::of(self.new.subject(), Word::is_content, self.old);
        let are_names = self.old.has_named_subject() && self.new.has_named_subject();
        old.own > 0
            && new.own > 0
            && (are_names || new.shared > 0 && self.of_old(self.old.predicate()).is_most())
    }

    /// Tells whether the new sentence has all of the old one, and so at most adds to it.
    fn says_the_same(&self) -> bool {
        let has_no_news = |words: &[Word]| self.of_new(words).own == 0;
        let names_the_old = self.new.words.iter().any(|word| word.is(&["from", "instead"]))
            || self.new.has_phrase(&["replaced", "renamed"], &["by", "with", "to"]);
        let is_covered = Overlap::of(&self.old.words, Word::is_content, self.new).own == 0;
        // "Bea lives in Bath", then "Bea moved to Bath".
        let arrives = self
            .new
            .words
            .windows(2)
            .any(|pair| pair[0].is(&["to"]) && pair[1].is_capital && self.old.holds(&pair[1]));
        (is_covered || arrives && has_no_news(&self.new.words))
            && self.old.is_negative() == self.new.is_negative()
            && !names_the_old
    }

    /// "Bookings are taken in TableNest", then "We switched from TableNest to Covera".
    fn names_what_is_left(&self) -> bool {
        // Who hands something over was the subject, as in "Tunde owns billing".
        let is_handover = self.new.is_handover() && self.of_old(self.old.predicate()).shared > 0;
        let names = if is_handover {
            &self.old.words
        } else {
            self.old.predicate().get(1..).unwrap_or_default()
        };
        let is_old_name = |word: &Word| {
            !word.has(Role::VALUE)
                && names.iter().any(|own| own.is_capital && own.term == word.term)
        };
        let is_end = |word: &Word| word.is(&["dropped", "renamed", "replaced", "retired"]);
        let leaves_old_name = |words: &[Word]| match words {
            [name, was, end, ..] if was.is(&["has", "is", "was"]) && is_old_name(name) => {
                is_end(end) || end.is(&["been"]) && words.get(3).is_some_and(is_end)
            }
            [first, name, ..] if first.is(&["from", "off", "replaced", "replaces", "dropped"]) => {
                is_old_name(name)
            }
            [first, second, name, ..] => {
                let is_pair = |(a, b): &(&str, &str)| first.is(&[a]) && second.is(&[b]);
                LEAVING.iter().any(is_pair) && is_old_name(name)
            }
            _ => false,
        };
        let words = &self.new.words;
        let is_left = |at: usize| leaves_old_name(&words[at..]);
        // One tool or person may be left for one purpose and kept for another.
        let is_for_other = self.of_old(&self.old.words).shared < 2 && self.of_new(words).own > 2;
        self.new.announces_change() && (0..words.len()).any(is_left) && !is_for_other
    }

    /// Tells "the staging server" from "the production server", and "Dana" from "Dana's brother".
    fn has_other_subject(&self) -> bool {
        let old = Overlap::of(self.old.subject(), Word::is_content, self.new);
        let new = Overlap::of(self.new.subject(), Word::is_content, self.old);
        new.own > 0 && (new.shared > 0 || old.shared == 0 || !self.new.announces_change())
    }

    fn swap(&self) -> Option<Swap<'a>> {
        let (mut old, mut new) = (self.old.frame(), self.new.frame());
        let is_same = |(a, b): &(&&Word, &&Word)| a.term == b.term;
        let start = old.iter().zip(&new).take_while(is_same).count();
        let before: Vec<&Word> = old.drain(..start).collect();
        new.drain(..start);
        let end = old.iter().rev().zip(new.iter().rev()).take_while(is_same).count();
        let after = old.split_off(old.len() - end);
        new.truncate(new.len() - end);
        let is_short = |words: &[&Word]| (1..=4).contains(&words.len());
        (is_short(&old) && is_short(&new)).then_some(Swap { before, old, new, after })
    }

    /// "Priya owns billing", then "Tomas owns billing".
    fn swaps_holder(&self) -> bool {
        let is_sole = |sentence: &Sentence| {
            sentence.predicate().first().is_some_and(|verb| verb.has(Role::SOLE))
                || sentence.has_phrase(&["is", "now"], &["the", "our"])
        };
        let are_names = |words: &[&Word]| words.iter().all(|word| word.is_capital);
        self.swap().is_some_and(|Swap { before, old, new, after }| {
            before.is_empty()
                && are_names(&old)
                && are_names(&new)
                && after.first().is_some_and(|verb| verb.has(Role::SOLE | Role::PRESENT))
                && is_sole(self.old)
        })
    }

    /// "The docs are hosted on Netlify", then "on Cloudflare".
    fn swaps_value(&self) -> bool {
        let Some(Swap { before, old, new, after }) = self.swap() else { return false };
        let is_value = |words: &[&Word]| words.iter().any(|word| word.has(Role::VALUE));
        let is_name = |words: &[&Word]| {
            words.iter().all(|word| word.is_capital || word.kind == Kind::Identifier)
        };
        let verb = self.old.predicate().first().filter(|_| self.old.verb.is_some());
        let is_after_verb =
            verb.is_some_and(|verb| before.iter().any(|it| std::ptr::eq(*it, verb)));
        if !is_after_verb || self.old.is_rule() || is_value(&old) && is_value(&new) {
            return false;
        }
        let takes_many = before.iter().any(|word| word.has(Role::MANY) || word.denies());
        let opens_alike = old[0].kind >= Kind::Common && new[0].kind >= Kind::Common;
        // In "the hiring lead" and "the on-call lead", the word says which thing is meant.
        let is_qualifier = after.first().is_some_and(|word| word.kind > Kind::Stop);
        let is_plain = is_name(&old) && is_name(&new)
            || !is_qualifier
                && (old.len() == 1 && new.len() == 1
                    || after.is_empty()
                        && before.len() > 2
                        && before.last().is_some_and(|word| word.is(&["in", "at"])));
        // "Uses Go" leaves room for more, and "uses Go for the API" does not.
        let is_open = after.is_empty() && before.last().is_some_and(|word| word.term == "use");
        opens_alike && is_plain && !takes_many && !is_open
    }

    /// "Delivery costs £4", then "Delivery is £5 per order".
    fn gives_other_number(&self) -> bool {
        let values = |of: &Sentence, other| {
            Overlap::of(of.predicate(), |word| word.has(Role::VALUE), other).own
        };
        let (old, new) = (self.of_old(&self.old.words), self.of_new(&self.new.words));
        let changes = |is_kind: fn(&Word) -> bool| {
            Overlap::of(self.old.predicate(), is_kind, self.new).own > 0
        };
        // "At 09:00 on Saturdays" and "at 11:00 on Sundays" both hold.
        let is_other_day = changes(|word| word.spelling.ends_with("days") && word.has(Role::VALUE))
            && changes(|word| word.spelling.starts_with(char::is_numeric));
        // "Supports Python 3.11" leaves room for more, and "needs two approvals" does not.
        let is_one_of_many = self.old.words.last().is_some_and(|word| word.has(Role::VALUE))
            && (self.old.is_negative()
                || self.old.predicate().first().is_some_and(|verb| verb.has(Role::MANY)));
        // Where no verb marks the end of the subject, a number may be a label, as in "Ward 6".
        let may_be_label = self.old.verb.is_none()
            && (values(self.old, self.new) > 1
                || self
                    .old
                    .words
                    .iter()
                    .take(2)
                    .any(|word| word.has(Role::VALUE) && !self.new.holds(word)));
        values(self.old, self.new) > 0
            && values(self.new, self.old) > 0
            && self.old.is_negative() == self.new.is_negative()
            && !(is_other_day || is_one_of_many || may_be_label)
            && self.of_old(self.old.subject()).own == 0
            && old.is_half()
            && new.is_half()
            && old.own.min(new.own) == 0
    }

    /// "We accept Amex", then "We stopped accepting Amex".
    fn denies(&self) -> bool {
        let (old, new) = (self.of_old(&self.old.words), self.of_new(&self.new.words));
        let values = |of: &Sentence, other| Overlap::of(&of.words, |it| it.has(Role::VALUE), other);
        let is_other_case =
            values(self.old, self.new).own > 0 && values(self.new, self.old).own > 0;
        self.old.is_negative() != self.new.is_negative()
            && !is_other_case
            && (new.shared > 0 && new.own == 0 && (old.is_half() || self.new.announces_change())
                || old.shared > 1 && old.own == 0 && self.new.announces_change())
    }

    /// Tells whether an announced change is to what the old sentence says.
    fn is_same_matter(&self) -> bool {
        let (subject, predicate) =
            (self.of_old(self.old.subject()), self.of_old(self.old.predicate()));
        let (old, new) = (self.of_old(&self.old.words), self.of_new(&self.new.words));
        let is_about_subject = subject.is_half() || subject.shared + subject.own == 0;
        let has_value =
            |sentence: &Sentence| sentence.predicate().iter().any(|it| it.has(Role::VALUE));
        let has_moved = self.new.words.iter().any(|word| word.is(&["moved", "relocated"]))
            && self.old.predicate().iter().any(|word| word.has(Role::PLACE))
            && subject.shared > 0;
        let is_other_denial = self.new.is_negative() && !new.is_most() && !old.is_most();
        // A person has many sides, and a thing such as "the rent" has few.
        let is_same_measure = subject.is_half()
            && (self.new.has_subject() || subject.own == 0)
            && (!self.old.has_named_subject() || subject.shared > 2)
            && has_value(self.old)
            && has_value(self.new);
        !is_other_denial
            && (has_moved
                || is_same_measure
                || is_about_subject && predicate.shared > 0 && (old.is_most() || new.is_half())
                || old.shared > 1 && old.is_half() && !self.old.has_named_subject()
                || !self.old.has_named_subject() && subject.is_most() && new.own <= 2)
    }

    fn is_near_matter(&self) -> bool {
        let old = self.of_old(&self.old.words);
        let predicate = self.old.predicate();
        // A name that the old sentence gives as its value, as in "Mail goes out through Relay".
        let is_named_value = |word: &Word| word.is_capital && word.names_matter();
        // Two shared words may be no more than a person's name.
        let is_beyond_name = !self.old.has_named_subject() || self.of_old(predicate).shared > 0;
        old.shared > 2
            || old.shared > 1 && is_beyond_name
            || predicate.iter().skip(1).any(|word| is_named_value(word) && self.new.holds(word))
    }
}
