//! Which facts a ranking comes to. A fact that is part of a list may need the rest of it.

use foldhash::HashSet;

use super::Found;
use crate::search::{Hit, Place};

/// The most facts that one hit brings along from its list.
const LONGEST_LIST: usize = 20;

/// A fact to give.
pub(crate) struct Choice<'a> {
    pub place: Place,
    /// The hit that it is, or that brought it along.
    pub hit: &'a Hit,
    /// Whether it is the first for that hit. Where room is short, those come before all others.
    pub is_first: bool,
}

impl Found<'_> {
    /// Returns the facts for the best `count` of the hits that pass `is_wanted`, best first. A
    /// lead-in brings what it introduces, and the second step of a numbered list brings the others.
    pub fn choose(&self, count: usize, is_wanted: impl Fn(Place) -> bool) -> Vec<Choice<'_>> {
        let (mut choices, mut left) = (Vec::new(), count);
        let (mut chosen, mut procedures) = (HashSet::default(), HashSet::default());
        for hit in self.ranked.iter().filter(|hit| is_wanted(hit.place)) {
            if left == 0 {
                break;
            } else if chosen.contains(&hit.place) {
                continue;
            }
            let (file, position) = (self.file(hit.place), hit.place.fact);
            let row = file.row(position);
            let along: Vec<usize> =
                if row.step.is_some() && !procedures.insert((hit.place.sheet, row.list)) {
                    file.list_of(position).take(LONGEST_LIST).collect()
                } else {
                    file.introduced_by(position).take(LONGEST_LIST).collect()
                };
            let places =
                [position].into_iter().chain(along).map(|fact| Place { fact, ..hit.place });
            let is_new = |place: &Place| {
                !self.is_label(*place)
                    && self.holds(*place)
                    && is_wanted(*place)
                    && chosen.insert(*place)
            };
            let before = choices.len();
            choices.extend(places.filter(is_new).zip(0..).map(|(place, at)| Choice {
                place,
                hit,
                is_first: at == 0,
            }));
            left -= usize::from(choices.len() > before);
        }
        choices
    }

    /// Counts the facts that match or were chosen, and are neither pinned nor `shown`.
    pub fn count_left_out(&self, choices: &[Choice<'_>], shown: &HashSet<Place>) -> usize {
        let mut along: HashSet<Place> = choices
            .iter()
            .filter(|choice| choice.place != choice.hit.place)
            .map(|choice| choice.place)
            .collect();
        if !along.is_empty() {
            self.ranked.iter().for_each(|hit| _ = along.remove(&hit.place));
        }
        let places = self.ranked.iter().map(|hit| hit.place).chain(along);
        places
            .filter(|at| !self.is_pinned(*at) && !self.is_label(*at) && !shown.contains(at))
            .count()
    }
}

/// Returns the choices with their numbers, in the order in which they get room.
pub(crate) fn by_need<'c, 'a>(
    choices: &'c [Choice<'a>],
) -> impl Iterator<Item = (usize, &'c Choice<'a>)> {
    let those = |is_first: bool| {
        choices.iter().enumerate().filter(move |(_, choice)| choice.is_first == is_first)
    };
    those(true).chain(those(false))
}
