//! A recall with no query: the newest facts that fit, in the order of their files.

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};

use super::{Candidates, Hit, Query, Recalled, list_topics};
use crate::error::Result;
use crate::search::{self, Place};
use crate::snapshot::{Fact, fact_list};
use crate::text::budget::Budget;
use crate::text::tokens::estimate;

impl Candidates<'_> {
    pub(crate) fn newest_first(&self, with_properties: bool) -> Vec<search::Hit> {
        let mut all = Vec::new();
        for (term_table, (_, file)) in self.files.iter().enumerate() {
            let is_live = term_table < self.first_archived;
            let count = if with_properties { file.searched() } else { file.info.facts };
            let places = (0..count).map(|fact| Place { term_table, fact });
            // Among facts of one day, each topic's last comes before any topic's last but one.
            all.extend(
                places
                    .filter(|at| !self.is_pinned(*at) && !self.is_label(*at))
                    .map(|at| (Reverse((is_live, file.row(at.fact).recency)), count - at.fact, at)),
            );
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
        let mut chosen = self.newest_within(ranked, budget.left(), query.limit.is_some())?;
        let count =
            |chosen: &[(Place, Fact)]| chosen.iter().filter(|(at, _)| !self.is_label(*at)).count();
        if count(&chosen) < ranked.len() {
            if query.topic.is_none() && budget.push("## Topics\n") {
                let room =
                    budget.left().min((query.budget / 3).saturating_sub(estimate("## Topics\n")));
                answer.topics = list_topics(std::mem::take(&mut answer.topics), room, budget);
            }
            chosen = self.newest_within(ranked, budget.left(), query.limit.is_some())?;
        }
        answer.omitted = self.ranked.len();
        let shown = count(&chosen);
        // Facts stand in the order of their files, with each section in one piece.
        chosen.sort_unstable_by_key(|(place, fact)| (place.term_table, fact.line));
        let mut starts: HashMap<String, usize> = HashMap::default();
        let start_of = |(number, (_, fact)): (usize, (Place, Fact))| {
            (*starts.entry(fact_list::heading(&fact)).or_insert(number), fact)
        };
        let mut chosen: Vec<_> = chosen.into_iter().enumerate().map(start_of).collect();
        chosen.sort_by_key(|(start, _)| *start);
        if budget.push(&fact_list::outline(chosen.iter().map(|(_, fact)| fact))) {
            answer.hits = chosen
                .into_iter()
                .map(|(_, fact)| Hit { fact, excerpt: false, score: None, signals: Vec::new() })
                .collect();
            answer.omitted = answer.omitted.saturating_sub(shown);
        }
        Ok(())
    }

    /// Returns the first facts that fit in `tokens`, with their headings. Their lead-ins are among
    /// them, unless there is a limit on their number.
    fn newest_within(
        &self,
        ranked: &[search::Hit],
        tokens: usize,
        is_counted: bool,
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
                .map(|(_, fact)| fact_list::render(fact, "", |_| !is_counted))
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
