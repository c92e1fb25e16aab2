//! What became of each fact between two versions of some files.
//!
//! A fact's id changes with its words, so a new wording is matched to the old one by what stayed:
//! its words, its key or its place.

use foldhash::{HashMap, HashSet};

use super::fact::{Fact, identity_of};
use crate::text::names;

/// One fact before and after. It lacks the first if it is new, and the second if it went.
#[derive(Clone)]
pub(crate) struct FactChange {
    pub before: Option<Fact>,
    pub after: Option<Fact>,
}

impl FactChange {
    pub fn sides(&self) -> impl Iterator<Item = &Fact> {
        self.before.iter().chain(&self.after)
    }

    /// Tells whether nothing but its date is new, as when it is confirmed.
    pub fn is_renewal(&self) -> bool {
        let both = self.before.as_ref().zip(self.after.as_ref());
        both.is_some_and(|(old, new)| state(old).0 == state(new).0)
    }
}

/// A fact that differs, with the number of unchanged facts above it in its file.
type Differing = (Fact, usize);

/// Returns the changes between the facts of some files. With `is_deliberate`, one command made them,
/// so a lone fact that came is the successor of a lone one that went.
pub(crate) fn between(before: Vec<Fact>, after: Vec<Fact>, is_deliberate: bool) -> Vec<FactChange> {
    let (mut gone, mut came) = (differing(&before, &after), differing(&after, &before));
    let mut changes = Vec::new();
    let words =
        |fact: &Fact| names::hash_parts([fact.key.as_deref().unwrap_or_default(), &fact.text]);
    let key = |fact: &Fact| {
        let parts =
            [&fact.topic, fact.section.as_deref().unwrap_or_default(), fact.key.as_deref()?];
        Some(names::hash_parts(parts.map(names::fold).iter().map(String::as_str)))
    };
    let place = |(fact, above): &Differing| {
        let section = fact.section.as_deref().unwrap_or_default();
        names::hash_parts([&fact.path, section, &above.to_string()])
    };
    // A plan puts the old wording in the archive and the new one in its place, and the latter counts.
    let stays_live = |fact: &Fact| Some(words(fact)).filter(|_| !fact.archived);
    pair_by(&mut gone, &mut came, &mut changes, false, |(fact, _)| stays_live(fact));
    pair_by(&mut gone, &mut came, &mut changes, false, |(fact, _)| {
        key(fact).filter(|_| !fact.archived)
    });
    let put_away: HashSet<u64> =
        came.iter().filter(|it| it.0.archived).map(|it| words(&it.0)).collect();
    let is_put_away = |fact: &Fact| put_away.contains(&words(fact));
    pair_by(&mut gone, &mut came, &mut changes, true, |it| {
        Some(place(it)).filter(|_| !is_put_away(&it.0))
    });
    pair_alike(&mut gone, &mut came, &mut changes);
    pair_by(&mut gone, &mut came, &mut changes, false, |(fact, _)| Some(words(fact)));
    pair_by(&mut gone, &mut came, &mut changes, false, |(fact, _)| key(fact));
    pair_by(&mut gone, &mut came, &mut changes, true, |_| is_deliberate.then_some(0));
    changes
        .extend(gone.into_iter().map(|(fact, _)| FactChange { before: Some(fact), after: None }));
    changes
        .extend(came.into_iter().map(|(fact, _)| FactChange { before: None, after: Some(fact) }));
    changes
}

/// Returns all that can change about a fact, with its date apart.
fn state(fact: &Fact) -> (u64, Option<chrono::NaiveDate>) {
    let Fact { path, lead_in, until, source, pinned, done, is_owners, .. } = fact;
    let all =
        format!("{:?}", (identity_of(fact), path, lead_in, until, source, pinned, done, is_owners));
    (names::hash_parts([all.as_str()]), fact.date)
}

/// Returns those of `facts` that `others` lacks.
fn differing(facts: &[Fact], others: &[Fact]) -> Vec<Differing> {
    let mut left: HashMap<_, usize> = HashMap::default();
    others.iter().for_each(|fact| *left.entry(state(fact)).or_default() += 1);
    let (mut above, mut differing): (HashMap<&str, usize>, _) = (HashMap::default(), Vec::new());
    for fact in facts {
        let above = above.entry(&fact.path).or_default();
        match left.get_mut(&state(fact)).filter(|count| **count > 0) {
            Some(count) => (*count, *above) = (*count - 1, *above + 1),
            None => differing.push((fact.clone(), *above)),
        }
    }
    differing
}

/// Pairs off the facts that have the same `mark`, in order. With `is_strict`, only where there is one
/// on each side.
fn pair_by(
    gone: &mut Vec<Differing>,
    came: &mut Vec<Differing>,
    changes: &mut Vec<FactChange>,
    is_strict: bool,
    mark: impl Fn(&Differing) -> Option<u64>,
) {
    let mut groups: HashMap<u64, [Vec<usize>; 2]> = HashMap::default();
    for (side, facts) in [&*gone, &*came].into_iter().enumerate() {
        for (at, mark) in facts.iter().enumerate().filter_map(|(at, it)| Some((at, mark(it)?))) {
            groups.entry(mark).or_default()[side].push(at);
        }
    }
    let groups = groups.into_values().filter(|[old, new]| !is_strict || old.len() * new.len() == 1);
    let mut pairs: Vec<_> = groups.flat_map(|[old, new]| old.into_iter().zip(new)).collect();
    pairs.sort_unstable();
    take_pairs(gone, came, changes, &pairs);
}

/// Pairs off the facts in one place that share half of their words.
fn pair_alike(gone: &mut Vec<Differing>, came: &mut Vec<Differing>, changes: &mut Vec<FactChange>) {
    /// Beyond this many pairs, a file was rewritten and not edited.
    const MOST_COMPARED: usize = 10_000;
    if gone.len() * came.len() > MOST_COMPARED {
        return;
    }
    let words = |(fact, _): &Differing| -> HashSet<String> {
        let words = fact.text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        words.map(str::to_lowercase).collect()
    };
    let (new_words, mut pairs): (Vec<_>, Vec<(usize, usize)>) =
        (came.iter().map(words).collect(), Vec::new());
    for (at, old) in gone.iter().enumerate() {
        let own = words(old);
        let is_free = |new: &usize| pairs.iter().all(|(_, taken)| taken != new);
        let beside = (0..came.len())
            .filter(|new| (&came[*new].0.path, came[*new].1) == (&old.0.path, old.1));
        let shared =
            beside.filter(is_free).map(|new| (own.intersection(&new_words[new]).count(), new));
        let best =
            shared.max().filter(|(count, new)| 2 * count >= own.len().max(new_words[*new].len()));
        pairs.extend(best.map(|(_, new)| (at, new)));
    }
    take_pairs(gone, came, changes, &pairs);
}

fn take_pairs(
    gone: &mut Vec<Differing>,
    came: &mut Vec<Differing>,
    changes: &mut Vec<FactChange>,
    pairs: &[(usize, usize)],
) {
    let [mut old, mut new] =
        [&mut *gone, &mut *came].map(|side| Vec::from_iter(side.drain(..).map(Some)));
    for (before, after) in pairs {
        let [before, after] = [old[*before].take(), new[*after].take()].map(|it| Some(it?.0));
        changes.push(FactChange { before, after });
    }
    gone.extend(old.into_iter().flatten());
    came.extend(new.into_iter().flatten());
}
