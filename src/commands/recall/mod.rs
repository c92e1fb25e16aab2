//! Recall: the pinned facts, then what bears on a query or else what is worth most, within a budget.

mod candidates;
pub mod choice;
mod overview;

use std::cmp::Reverse;

use chrono::NaiveDate;
use foldhash::HashSet;
use schemars::JsonSchema;
use serde::Serialize;

pub(crate) use self::candidates::Candidates;
use self::choice::{ChosenFact, by_need};
use crate::agent::Agent;
use crate::error::{Error, Outcome, Result, Warning, WarningKind};
use crate::search::Signal;
use crate::search::score::{self, explanation};
use crate::snapshot::{self, Fact, FactList, Snapshot, Topic};
use crate::text::Clock;
use crate::text::budget::Budget;
use crate::text::tokens::estimate;
use crate::text::visible::{counted, passage, visible};
use crate::transaction::caps;
use crate::transaction::past::Past;

const DEFAULT_LIMIT: usize = 5;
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
    /// Whether to look in all of the archive, and not only at what a cap moved there.
    pub archived: bool,
    /// Whether to say why each hit ranks where it does.
    pub explain: bool,
    /// A past day, to be answered as at its end. Shared memories are then left out.
    pub as_of: Option<NaiveDate>,
}

/// The answer to a [`Query`].
#[derive(Debug, Clone, Default, Serialize, JsonSchema)]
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
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Hit {
    /// The fact.
    #[serde(flatten)]
    pub fact: Fact,
    /// Whether the text is only a passage, of a hand-written block that is over the cap on facts
    /// and does not fit the budget.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub excerpt: bool,
    /// With a query, its score. Higher is better.
    #[serde(skip_serializing_if = "Option::is_none", serialize_with = "score::rounded")]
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
            as_of: None,
        }
    }
}

pub(crate) fn recall(agent: &Agent, query: &Query) -> Result<Outcome<Recalled>> {
    match query.as_of {
        None => snapshot::shared::read(agent, |snapshot| recall_in(snapshot, query)),
        Some(day) => snapshot::read(agent, |snapshot| recall_as_of(snapshot, query, day)),
    }
}

fn recall_as_of(snapshot: &Snapshot<'_>, query: &Query, day: NaiveDate) -> Result<Recalled> {
    let clock = snapshot.agent.clock();
    if day > clock.today() {
        return Err(Error::usage(
            format!("{day} is still to come"),
            "give today or an earlier day",
        ));
    }
    let files = Past::at_end_of(snapshot, day)?.files;
    let agent = snapshot.agent.at(Clock::fixed(clock.parse_span(&day.to_string())?.start));
    // This one is never closed, so the caches keep the present.
    let then = Snapshot::new(&agent, snapshot.view.with(files));
    let recalled = recall_in(&then, query)?;
    then.take_warnings().into_iter().for_each(|warning| snapshot.warn_verbatim(warning));
    if !agent.shared().is_empty() {
        let message = "shared facts are left out of a past day; ask the agent that has them";
        snapshot.warn(Warning::new(WarningKind::Shared, message));
    }
    Ok(recalled)
}

pub(crate) fn recall_in(snapshot: &Snapshot<'_>, query: &Query) -> Result<Recalled> {
    let found = Candidates::asked(snapshot, query)?;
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

impl Candidates<'_> {
    /// Returns the answer that fits a budget, and the note on what it leaves out.
    fn fill(&self, query: &Query, mut budget: Budget) -> Result<(Recalled, String)> {
        let mut answer =
            Recalled { archived_matches: self.archived_matches(), ..Recalled::default() };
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
        if self.put_away_matches > 0 {
            note.push_str(&format!("({} in the archive: add --archived)\n", self.put_away_matches));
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
                let (score, signals) = (Some(hit.score), hit.signals.clone());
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
