//! A recall with no query: the facts most worth keeping that fit, in the order of their files.

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};

use super::{Candidates, Hit, Query, Recalled, list_topics};
use crate::error::Result;
use crate::search::{self, Place};
use crate::snapshot::fact_list::{self, Detail};
use crate::snapshot::{Fact, priorities};
use crate::text::budget::Budget;
use crate::text::tokens::estimate;

impl Candidates<'_> {
    /// Returns all facts, by their priority and then newest first, and notes the passing remarks.
    pub(crate) fn by_worth(&mut self, with_properties: bool) -> Vec<search::Hit> {
        let (files, mut all) = (self.searched(), Vec::new());
        for (term_table, (file, priorities)) in files.iter().zip(priorities(&files)).enumerate() {
            let is_live = term_table < self.first_archived;
            let count = if with_properties { file.searched() } else { file.info.facts };
            let places = (0..count).map(|fact| Place { term_table, fact });
            let is_passing = |at: &Place| priorities[at.fact].worth.is_passing();
            self.passing.extend(places.clone().filter(is_passing));
            // Among facts of one day, each topic's last comes before any topic's last but one.
            all.extend(places.filter(|at| !self.is_pinned(*at) && !self.is_label(*at)).map(|at| {
                (
                    Reverse((is_live, priorities[at.fact], file.row(at.fact).recency)),
                    count - at.fact,
                    at,
                )
            }));
        }
        all.sort_unstable();
        all.into_iter()
            .map(|(.., place)| search::Hit { place, score: 0.0, signals: Vec::new() })
            .collect()
    }

    pub(crate) fn fill_overview(
        &self,
        query: &Query,
        budget: &mut Budget,
        answer: &mut Recalled,
    ) -> Result<()> {
        let ranked = &self.ranked[..query.limit.unwrap_or(usize::MAX).min(self.ranked.len())];
        answer.topics = self.snapshot.topics()?;
        let within = |tokens: usize, is_plain: bool| {
            self.first_within(ranked, tokens, query.limit.is_some(), is_plain)
        };
        let mut chosen = within(budget.left(), false)?;
        let count =
            |chosen: &[(Place, Fact)]| chosen.iter().filter(|(at, _)| !self.is_label(*at)).count();
        // Ids and dates take a third of the room, and more facts are of more use.
        let is_plain = count(&chosen) < ranked.len();
        if is_plain {
            chosen = within(budget.left(), true)?;
        }
        if count(&chosen) < ranked.len() {
            if query.topic.is_none() && budget.push("## Topics\n") {
                let room =
                    budget.left().min((query.budget / 3).saturating_sub(estimate("## Topics\n")));
                answer.topics = list_topics(std::mem::take(&mut answer.topics), room, budget);
            }
            chosen = within(budget.left(), true)?;
        }
        answer.omitted = self.ranked.len();
        let shown = count(&chosen);
        // Facts stand in the order of their files, with each section in one piece.
        chosen.sort_unstable_by_key(|(place, fact)| (place.term_table, fact.line));
        let mut starts: HashMap<String, usize> = HashMap::default();
        let start_of = |(number, (place, fact)): (usize, (Place, Fact))| {
            (
                *starts.entry(fact_list::heading(&fact)).or_insert(number),
                (fact, self.detail(place, is_plain)),
            )
        };
        let mut chosen: Vec<_> = chosen.into_iter().enumerate().map(start_of).collect();
        chosen.sort_by_key(|(start, _)| *start);
        if budget.push(&fact_list::outline_with(
            chosen.iter().map(|(_, (fact, detail))| (fact, *detail)),
        )) {
            answer.hits = chosen
                .into_iter()
                .map(|(_, (fact, _))| Hit {
                    fact,
                    excerpt: false,
                    score: None,
                    signals: Vec::new(),
                })
                .collect();
            answer.omitted = answer.omitted.saturating_sub(shown);
        }
        Ok(())
    }

    /// A passing remark keeps its date even in a plain line, or it would read as true today.
    fn detail(&self, place: Place, is_plain: bool) -> Detail {
        let file = self.file(place);
        match is_plain {
            false => Detail::Full,
            true if self.passing.contains(&place) && file.row(place.fact).is_stamped => {
                Detail::Date
            }
            true => Detail::None,
        }
    }

    /// Returns the first facts that fit in `tokens`, with their headings. Their lead-ins are among
    /// them, unless there is a limit on their number.
    fn first_within(
        &self,
        ranked: &[search::Hit],
        tokens: usize,
        is_counted: bool,
        is_plain: bool,
    ) -> Result<Vec<(Place, Fact)>> {
        let (mut chosen, mut headings, mut left) = (Vec::new(), HashSet::default(), tokens);
        let mut given = HashSet::default();
        for hit in ranked {
            let lead_ins = self.file(hit.place).row(hit.place.fact).lead_ins;
            let lead_ins = lead_ins.iter().map(|(fact, _)| Place { fact: *fact, ..hit.place });
            let places =
                lead_ins.filter(|at| !is_counted && !self.is_pinned(*at)).chain([hit.place]);
            let facts = places.filter(|at| !given.contains(at)).map(|at| Ok((at, self.fact(at)?)));
            let facts = facts.collect::<Result<Vec<_>>>()?;
            let Some(heading) = facts.first().map(|(_, fact)| fact_list::heading(fact)) else {
                continue;
            };
            let text: String = facts
                .iter()
                .map(|(at, fact)| {
                    fact_list::render(fact, "", self.detail(*at, is_plain), |_| !is_counted)
                })
                .collect();
            let cost =
                estimate(&text) + if headings.contains(&heading) { 0 } else { estimate(&heading) };
            if cost <= left {
                left -= cost;
                headings.insert(heading);
                given.extend(facts.iter().map(|(at, _)| *at));
                chosen.extend(facts);
            } else if cost <= tokens / 4 {
                // One long fact does not end the list; a full budget does.
                break;
            }
        }
        Ok(chosen)
    }
}
