//! Recall: the pinned facts, then what bears on a query or else what is newest, within a budget.

pub mod choice;
mod overview;

use std::cmp::Reverse;

use foldhash::HashSet;
use serde::Serialize;

use self::choice::{ChosenFact, by_need};
use crate::agent::Agent;
use crate::error::{Outcome, Result, Warning, WarningKind};
use crate::search::score::explanation;
use crate::search::{self, Place, Request, Signal};
use crate::snapshot::{self, Fact, FactList, FileFacts, FileSet, Snapshot, Topic, meaning};
use crate::text::budget::Budget;
use crate::text::tokens::estimate;
use crate::text::visible::{counted, passage, visible};
use crate::transaction::caps;

const DEFAULT_LIMIT: usize = 5;
const LONGEST_NAME: usize = 300;
/// How many characters are shown of a block that is too long to show whole.
const EXCERPT: usize = 400;

/// What to recall.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Query {
    /// Any text. With none, the answer is the whole memory or as much as fits.
    pub text: String,
    /// The one topic to look in. Pinned facts come from all.
    pub topic: Option<String>,
    /// The most hits to return. Unless given, it is 5 for a query, with the rest of a list that
    /// one of them needs, and there is no limit without a query.
    pub limit: Option<usize>,
    /// The most tokens that [`Recalled::text`] may have.
    pub budget: usize,
    /// Whether to look in the archive too.
    pub archived: bool,
    /// Whether to say why each hit ranks where it does.
    pub explain: bool,
}

/// The answer to a [`Query`].
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct Recalled {
    /// The pinned facts, and those that they introduce.
    pub pinned: Vec<Fact>,
    /// The best hits, pinned or not; without a query, the facts that are not pinned.
    pub hits: Vec<Hit>,
    /// The topics to try if nothing matched, or the index if there was no query.
    pub topics: Vec<Topic>,
    /// How many facts the limit or the budget left out.
    pub omitted: usize,
    /// How many facts in the archive match.
    pub archived_matches: usize,
    /// The estimated number of tokens in `text`.
    pub tokens: usize,
    /// All of this for a prompt or a terminal. It opens with the soft-cap warning if there is one.
    #[serde(skip)]
    pub text: String,
}

/// A fact that a recall found.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Hit {
    /// The fact.
    #[serde(flatten)]
    pub fact: Fact,
    /// Whether the text is only a passage, of a hand-written block that is over the cap on facts
    /// and does not fit the budget.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub excerpt: bool,
    /// With [`Query::explain`], its score.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub score: Option<f32>,
    /// With [`Query::explain`], the parts of that score.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub signals: Vec<Signal>,
}

impl Query {
    /// Returns a query with the default limit and a budget of 2,000 tokens.
    pub fn new(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            topic: None,
            limit: None,
            budget: 2000,
            archived: false,
            explain: false,
        }
    }
}

pub(crate) fn recall(agent: &Agent, query: &Query) -> Result<Outcome<Recalled>> {
    snapshot::read(agent, |snapshot| recall_in(snapshot, query))
}

pub(crate) fn recall_in(snapshot: &Snapshot<'_>, query: &Query) -> Result<Recalled> {
    let found = Candidates::for_query(snapshot, query, true)?;
    let warning = caps::soft_warning(&snapshot.agent.settings.caps, snapshot.live()?);
    let opening = warning.as_ref().map(|warning| format!("{}\n", visible(&warning.message)));
    warning.into_iter().for_each(|warning| snapshot.warn(warning));
    let fill = |tokens: usize| {
        let mut budget = Budget::new(tokens);
        opening.iter().for_each(|opening| _ = budget.push(opening));
        found.fill(query, budget)
    };
    let (mut answer, mut note) = fill(query.budget)?;
    // What is left out is named, at the cost of a fact if need be, or else in a warning. The
    // margin is for a count in the note that gains a digit.
    let room = estimate(&note) + 8;
    let fits = |answer: &Recalled, note: &str| answer.tokens + estimate(note) <= query.budget;
    if !fits(&answer, &note) && room <= query.budget / 2 {
        (answer, note) = fill(query.budget - room)?;
    }
    if fits(&answer, &note) {
        answer.text.push_str(&note);
    } else {
        snapshot.warn(Warning::new(WarningKind::Omitted, note.trim().replace('\n', " ")));
    }
    answer.tokens = estimate(&answer.text);
    Ok(answer)
}

/// What could be in an answer, before limit and budget.
pub(crate) struct Candidates<'a> {
    pub(crate) snapshot: &'a Snapshot<'a>,
    /// The files looked in: the live ones, then from `first_archived` on those of the archive.
    pub(crate) files: Vec<(usize, &'a FileFacts)>,
    pub(crate) first_archived: usize,
    pub pinned: Vec<Fact>,
    /// Best first; without a query, newest first.
    pub ranked: Vec<search::Hit>,
    archived_matches: usize,
    today: chrono::NaiveDate,
    /// The text of the query, unless it is too long to be the name of anything.
    pub(crate) query: String,
}

impl<'a> Candidates<'a> {
    /// Without `is_recall`, the archive's matches are not counted, a blank query finds nothing,
    /// and a fact has to be closer in meaning.
    pub fn for_query(snapshot: &'a Snapshot<'a>, query: &Query, is_recall: bool) -> Result<Self> {
        let today = snapshot.agent.clock().today();
        let topic = query.topic.as_deref().map(|name| snapshot.topic_to_read(name)).transpose()?;
        let meant = |file_set: &'a FileSet| -> Vec<(usize, &'a FileFacts)> {
            let files = file_set.files.iter().map(|file| &**file).enumerate();
            files
                .filter(|(_, file)| topic.as_ref().is_none_or(|topic| file.topic() == topic))
                .collect()
        };
        let live = snapshot.live()?;
        let pins =
            live.files.iter().flat_map(|file| file.info.pinned.iter().map(move |at| (file, *at)));
        let pinned = pins
            .filter(|(file, at)| !file.row(*at).has_expired(today))
            .map(|(file, at)| file.fact(at));
        let mut files = meant(live);
        let first_archived = files.len();
        files.extend(if query.archived { meant(snapshot.archive()) } else { Vec::new() });
        let mut found = Self {
            snapshot,
            files,
            first_archived,
            pinned: pinned.collect(),
            ranked: Vec::new(),
            archived_matches: 0,
            today,
            query: if query.text.len() <= LONGEST_NAME {
                query.text.clone()
            } else {
                String::new()
            },
        };

        if query.text.trim().is_empty() {
            found.ranked = if is_recall { found.newest_first(topic.is_some()) } else { Vec::new() };
        } else {
            let explain = if query.explain { usize::MAX } else { 0 };
            let request =
                Request { query: &query.text, today, include_expired: query.archived, explain };
            let files: Vec<&FileFacts> = found.files.iter().map(|(_, file)| *file).collect();
            found.ranked = meaning::rank(snapshot, &files, topic.is_none(), &request, !is_recall);
            if is_recall && !query.archived {
                let archive = meant(snapshot.archive());
                let term_tables: Vec<_> =
                    archive.iter().map(|(_, file)| file.term_table()).collect();
                let hits = search::rank(
                    &term_tables,
                    &Request { include_expired: true, explain: 0, ..request },
                );
                let is_label = |at: Place| {
                    archive[at.term_table].1.info.labels.binary_search(&at.fact).is_ok()
                };
                found.archived_matches = hits.iter().filter(|hit| !is_label(hit.place)).count();
            }
        }
        if query.archived || query.text.trim().is_empty() {
            let ranked = std::mem::take(&mut found.ranked);
            found.ranked = ranked.into_iter().filter(|hit| found.holds(hit.place)).collect();
            let is_archived = |at: Place| at.term_table >= first_archived && !found.is_label(at);
            found.archived_matches =
                found.ranked.iter().filter(|hit| is_archived(hit.place)).count();
        }
        Ok(found)
    }

    pub fn fact(&self, place: Place) -> Result<Fact> {
        let (number, file) = self.files[place.term_table];
        match place.term_table < self.first_archived {
            true => Ok(file.fact(place.fact)),
            false => self.snapshot.archived_fact(number, place.fact),
        }
    }

    pub(crate) fn file(&self, place: Place) -> &'a FileFacts {
        self.files[place.term_table].1
    }

    pub fn is_pinned(&self, place: Place) -> bool {
        place.term_table < self.first_archived
            && self.file(place).info.pinned.binary_search(&place.fact).is_ok()
    }

    /// Tells whether a fact is a lead-in that is given with its facts, and never by itself.
    pub(crate) fn is_label(&self, place: Place) -> bool {
        self.file(place).info.labels.binary_search(&place.fact).is_ok()
    }

    /// Tells whether a fact is archived or else not past its last day.
    pub(crate) fn holds(&self, place: Place) -> bool {
        place.term_table >= self.first_archived
            || !self.file(place).row(place.fact).has_expired(self.today)
    }

    /// Returns the answer that fits a budget, and the note on what it leaves out.
    fn fill(&self, query: &Query, mut budget: Budget) -> Result<(Recalled, String)> {
        let mut answer =
            Recalled { archived_matches: self.archived_matches, ..Recalled::default() };
        let mut listing = FactList::default();
        let fits = |fact: &&Fact| listing.add(fact, "", |lines| budget.reserve(lines));
        answer.pinned = self.pinned.iter().filter(fits).cloned().collect();
        let mut note = String::new();
        if query.text.trim().is_empty() {
            budget.place(&listing.text());
            self.fill_overview(query, &mut budget, &mut answer)?;
        } else {
            note = self.fill_hits(query, listing, &mut budget, &mut answer)?;
        }
        let missing_pins = self.pinned.iter().filter(|fact| !answer.pinned.contains(fact));
        let shown: HashSet<&str> = answer.hits.iter().map(|hit| hit.fact.id.as_str()).collect();
        answer.omitted += missing_pins.filter(|fact| !shown.contains(fact.id.as_str())).count();
        if answer.omitted > 0 {
            let remedy = if query.text.trim().is_empty() {
                "give a query or -t TOPIC"
            } else {
                "raise -n or --budget"
            };
            note.push_str(&format!(
                "({} not shown: {remedy})\n",
                counted(answer.omitted, "more fact")
            ));
        }
        if answer.archived_matches > 0 && !query.archived {
            note.push_str(&format!(
                "({} in the archive: add --archived)\n",
                answer.archived_matches
            ));
        }
        (answer.tokens, answer.text) = (budget.spent(), budget.into_text());
        Ok((answer, note))
    }

    fn fill_hits(
        &self,
        query: &Query,
        mut listing: FactList,
        budget: &mut Budget,
        answer: &mut Recalled,
    ) -> Result<String> {
        let mut note = String::new();
        let choices = self.choose(query.limit.unwrap_or(DEFAULT_LIMIT), |_| true);
        let mut hits = Vec::new();
        for (number, choice @ ChosenFact { place, hit, is_first, .. }) in
            by_need(&choices[..query.limit.unwrap_or(usize::MAX).min(choices.len())])
        {
            let mut fact = self.chosen(choice)?;
            let why = if *is_first { explanation(&hit.signals) } else { String::new() };
            let mut add = |fact: &Fact| listing.add(fact, &why, |lines| budget.reserve(lines));
            let is_shown = (self.is_pinned(*place)
                && answer.pinned.iter().any(|own| own.id == fact.id))
                || add(&fact);
            // A table or a run of lines that outgrew the cap on facts is a document: no budget
            // holds it, so it would never be found.
            let is_excerpt =
                !is_shown && fact.text.len() as u64 > self.snapshot.agent.settings.caps.fact;
            if is_excerpt {
                fact.text = passage(&fact.text, &query.text, EXCERPT).into_owned();
            }
            if is_shown || (is_excerpt && add(&fact)) {
                let (score, signals) = (query.explain.then_some(hit.score), hit.signals.clone());
                hits.push((number, Hit { fact, excerpt: is_excerpt, score, signals }));
            } else if note.is_empty() && estimate(&fact.text) > query.budget / 2 {
                note = format!(
                    "(a match at {}:{} is too long to show)\n",
                    visible(&fact.path),
                    fact.line
                );
            }
        }
        budget.place(&listing.text());
        let shown = hits.iter().map(|(number, _)| choices[*number].place).collect();
        answer.omitted = self.count_left_out(&choices, &shown);
        hits.sort_by_key(|(number, _)| *number);
        answer.hits = hits.into_iter().map(|(_, hit)| hit).collect();
        if self.ranked.is_empty() {
            let topics = self.snapshot.topics()?;
            budget.push(if topics.is_empty() {
                "No match.\n"
            } else {
                "No match. Topics to try:\n"
            });
            answer.topics = list_topics(topics, budget.left().min(query.budget / 3), budget);
        }
        Ok(note)
    }
}

/// Lists the most recently changed topics that fit in `room`, and says how many more there are.
pub(crate) fn list_topics(mut topics: Vec<Topic>, room: usize, budget: &mut Budget) -> Vec<Topic> {
    let total = topics.len();
    let more =
        |count: usize| format!("({}: `mem status` lists all)\n", counted(count, "more topic"));
    if topics.iter().map(|topic| estimate(&topic.item())).sum::<usize>() > room {
        let mut part = Budget::new(room.saturating_sub(estimate(&more(total))));
        topics.sort_by_key(|topic| Reverse(topic.updated));
        topics.retain(|topic| part.push(&topic.item()));
        topics.sort_by(|a, b| a.name.cmp(&b.name));
    }
    topics.retain(|topic| budget.push(&topic.item()));
    if topics.len() < total {
        budget.push(&more(total - topics.len()));
    }
    topics
}
