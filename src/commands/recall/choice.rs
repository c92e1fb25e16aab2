//! Which facts a ranking comes to. A fact that is part of a list may need the rest of it.

use std::ops::Range;

use foldhash::HashSet;

use super::Candidates;
use crate::document::SECTION_SEPARATOR;
use crate::error::Result;
use crate::search::{Hit, Place};
use crate::snapshot::{Fact, FileFacts};
use crate::text::terms::{Analyzer, Kind};

/// The most facts that one hit brings along.
const LONGEST_LIST: usize = 20;
/// A hit with less than this share of the best score is an afterthought, and brings only a few.
const STRONG: f32 = 0.7;
const FEW: usize = 3;
const TIED: f32 = 0.99;

/// A fact to give.
pub(crate) struct ChosenFact<'a> {
    pub place: Place,
    /// The hit that it is, or that brought it along.
    pub hit: &'a Hit,
    /// Whether it is the first for that hit. Where room is short, those come before all others.
    pub is_first: bool,
    /// The line at which its section starts, if that is given whole.
    section: Option<usize>,
}

impl Candidates<'_> {
    /// Returns the facts for the best `count` of the hits that pass `is_wanted`, best first. A
    /// lead-in brings what it introduces, and the second step of a numbered list brings the others,
    /// and a fact of a section that the query asks for by name brings the section.
    pub fn choose(&self, count: usize, is_wanted: impl Fn(Place) -> bool) -> Vec<ChosenFact<'_>> {
        let (mut choices, mut sections, mut left) = (Vec::new(), Vec::new(), count);
        let (mut chosen, mut procedures) = (HashSet::default(), HashSet::default());
        let (longest, mut cut) = (LONGEST_LIST.max(count), HashSet::default());
        for hit in self.ranked.iter().filter(|hit| is_wanted(hit.place)) {
            let is_tied = choices.last().is_some_and(|last| self.are_tied(last, hit));
            if left == 0 && !(is_tied && choices.len() < count.saturating_add(LONGEST_LIST)) {
                break;
            } else if chosen.contains(&hit.place) {
                continue;
            }
            let (file, position) = (self.file(hit.place), hit.place.fact);
            let row = file.row(position);
            // More of a list that is cut short would leave a hole in it.
            if cut.contains(&(hit.place.term_table, row.list)) {
                continue;
            }
            let is_strong = hit.score >= STRONG * self.ranked[0].score;
            let is_second_step =
                row.step.is_some() && !procedures.insert((hit.place.term_table, row.list));
            let along: Vec<usize> =
                match is_strong.then(|| section_asked_for(&self.query, file, position)).flatten() {
                    Some(section) => {
                        sections.push((hit.place.term_table, section.clone()));
                        section.collect()
                    }
                    None if is_strong && is_second_step => {
                        file.list_of(position).take(longest).collect()
                    }
                    None => file
                        .introduced_by(position)
                        .take(if is_strong { longest } else { FEW })
                        .collect(),
                };
            cut.extend((along.len() == longest).then_some((hit.place.term_table, row.list)));
            let places =
                [position].into_iter().chain(along).map(|fact| Place { fact, ..hit.place });
            let is_new = |place: &Place| {
                !self.is_label(*place)
                    && self.holds(*place)
                    && is_wanted(*place)
                    && chosen.insert(*place)
            };
            let before = choices.len();
            choices.extend(places.filter(is_new).zip(0..).map(|(place, at)| ChosenFact {
                place,
                hit,
                is_first: at == 0,
                section: None,
            }));
            left = left.saturating_sub((choices.len() > before).into());
        }
        for choice in choices.iter_mut().filter(|_| !sections.is_empty()) {
            let Place { term_table, fact } = choice.place;
            let section =
                sections.iter().find(|(own, facts)| *own == term_table && facts.contains(&fact));
            choice.section =
                section.map(|(_, facts)| self.file(choice.place).row(facts.start).line);
        }
        choices
    }

    /// Tells whether a hit is as good as the last one chosen and in its section, as six lines of
    /// `TODO` are. To stop between them would pass a part off as the whole.
    fn are_tied(&self, last: &ChosenFact<'_>, hit: &Hit) -> bool {
        let section =
            |place: Place| Some((place.term_table, self.file(place).row(place.fact).section?));
        hit.score >= TIED * last.hit.score
            && hit.score >= STRONG * self.ranked[0].score
            && section(hit.place).is_some_and(|own| Some(own) == section(last.place))
    }

    /// Returns a chosen fact. Those of a section that is given whole are listed as one list.
    pub fn chosen(&self, choice: &ChosenFact<'_>) -> Result<Fact> {
        let fact = self.fact(choice.place)?;
        Ok(Fact { list: choice.section.unwrap_or(fact.list), ..fact })
    }

    /// Counts the facts that match or were chosen, and are neither pinned nor `shown`.
    pub fn count_left_out(&self, choices: &[ChosenFact<'_>], shown: &HashSet<Place>) -> usize {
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

/// Returns the facts under one of a fact's headings, if they are few and the query names nothing but
/// that heading and what is above it, as `ingredients of the tart` does.
fn section_asked_for(query: &str, file: &FileFacts, position: usize) -> Option<Range<usize>> {
    let (section, mut analyzer) = (file.row(position).section?, Analyzer::default());
    let mut subjects = |text: &str| {
        let mut terms = HashSet::default();
        analyzer.terms(text, |term| {
            terms.extend((term.kind >= Kind::Word).then(|| term.text.to_owned()))
        });
        terms
    };
    let named = &subjects(file.topic()) | &subjects(file.info.title.as_deref().unwrap_or_default());
    let wanted = Some(&subjects(query) - &named).filter(|wanted| !wanted.is_empty())?;
    let ends = section.match_indices(SECTION_SEPARATOR).map(|(at, _)| at).chain([section.len()]);
    let path = ends.map(|end| &section[..end]).find(|path| wanted.is_subset(&subjects(path)))?;
    let is_under = |at: &usize| {
        let rest = file.row(*at).section.and_then(|own| own.strip_prefix(path));
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(SECTION_SEPARATOR))
    };
    let first =
        (0..position).rev().take(LONGEST_LIST).take_while(is_under).last().unwrap_or(position);
    let count = (first..file.info.facts).take(LONGEST_LIST + 1).take_while(is_under).count();
    (count <= LONGEST_LIST).then_some(first..first + count)
}

/// Returns the choices with their numbers, in the order in which they get room.
pub(crate) fn by_need<'c, 'a>(
    choices: &'c [ChosenFact<'a>],
) -> impl Iterator<Item = (usize, &'c ChosenFact<'a>)> {
    let those = |is_first: bool| {
        choices.iter().enumerate().filter(move |(_, choice)| choice.is_first == is_first)
    };
    those(true).chain(those(false))
}
