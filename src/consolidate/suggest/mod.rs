//! What consolidation noticed but may not decide.

pub mod dismissed;

use std::collections::BTreeSet;

use chrono::NaiveDate;
use foldhash::HashMap;
use schemars::JsonSchema;
use serde::Serialize;

use super::tidy::series;
use super::wording::relation::{self, Relation};
use super::wording::{ContentWords, Role};
use crate::agent::Agent;
use crate::search::{Neighbours, Place};
use crate::snapshot::{Fact, FileSet};
use crate::text::names;
use crate::text::relative;
use crate::text::sentence::Sentence;
use crate::text::terms::Analyzer;
use crate::text::visible::{counted, excerpt, size};

/// Every kind of suggestion, the most pressing first.
pub(super) const KINDS: [&str; 8] =
    ["conflict", "near-duplicate", "split", "log", "relative-date", "vague", "stale", "related"];
pub(super) const STALE_DAYS: i64 = 180;
/// Fewer events than this are not worth a mention.
const SHORTEST_LOG: usize = 3;
const HEDGES: [&str; 8] =
    ["maybe", "somehow", "someone", "something", "sometime", "stuff", "things", "whatever"];

/// Something for an agent or a person to decide.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Suggestion {
    /// `conflict`, `near-duplicate`, `log`, `relative-date`, `vague`, `stale` or `split`; in a
    /// brief also `related`.
    pub kind: &'static str,
    /// The topic that it concerns.
    pub topic: String,
    /// The facts that it concerns, oldest first.
    pub ids: Vec<String>,
    /// What was noticed.
    pub message: String,
    /// The command that would act on it.
    pub command: String,
}

impl Suggestion {
    fn new(kind: &'static str, facts: &[&Fact], message: String, command: String) -> Self {
        let topic = facts.last().map(|fact| fact.topic.clone()).unwrap_or_default();
        Self {
            kind,
            topic,
            ids: facts.iter().map(|fact| fact.id.clone()).collect(),
            message,
            command,
        }
    }
}

fn quoted(fact: &Fact) -> String {
    format!("\"{}\"", excerpt(&fact.text, 70))
}

fn ids(facts: &[&Fact]) -> String {
    facts.iter().map(|fact| fact.id.as_str()).collect::<Vec<_>>().join(" ")
}

/// Returns those of [`all`] the suggestions that no person has dismissed.
pub(super) fn for_files(agent: &Agent, live: &FileSet, is_wide: bool) -> Vec<Suggestion> {
    let mut suggestions = all(agent, live, is_wide);
    if !suggestions.is_empty() {
        let dismissed = dismissed::read(agent);
        suggestions.retain(|suggestion| !dismissed.contains(&dismissed::id_of(suggestion)));
    }
    suggestions
}

/// Returns the suggestions, the most pressing kinds first. With `is_wide`, it adds every pair of
/// facts that may bear on one another, for a model to judge.
pub(super) fn all(agent: &Agent, live: &FileSet, is_wide: bool) -> Vec<Suggestion> {
    let (today, mut analyzer) = (agent.clock().today(), Analyzer::default());
    let facts: Vec<Vec<Fact>> = live.files.iter().map(|file| file.facts().collect()).collect();
    let readings: Vec<Vec<ContentWords>> = facts
        .iter()
        .map(|facts| facts.iter().map(|fact| ContentWords::of(&mut analyzer, &fact.text)).collect())
        .collect();
    let is_event = |fact: &Fact| series::reports_an_event(&fact.text);
    let events: Vec<Vec<bool>> =
        facts.iter().map(|facts| facts.iter().map(is_event).collect()).collect();
    let mut suggestions: Vec<Suggestion> = live
        .files
        .iter()
        .zip(&facts)
        .flat_map(|(file, facts)| repeated_keys(facts, |day| file.info.calendar.has(day)))
        .collect();
    suggestions.extend(pairs(live, &facts, &readings, &events, is_wide));
    for (((file, facts), readings), events) in
        live.files.iter().zip(&facts).zip(&readings).zip(&events)
    {
        suggestions.extend(
            facts.iter().zip(readings).filter_map(|(fact, reading)| wording(fact, reading)),
        );
        suggestions.extend(groups(facts, events, today));
        let soft = agent.settings.caps.topic.soft;
        if file.info.bytes > soft {
            let message = format!(
                "it has {}, over its soft cap of {}: prune it or split it",
                size(file.info.bytes),
                size(soft)
            );
            let section = facts.iter().rev().find_map(|fact| fact.section.as_ref());
            let half = facts.iter().skip(facts.len() / 2).filter(|_| section.is_none());
            let part: Vec<&Fact> = facts
                .iter()
                .filter(|fact| section.is_some() && fact.section.as_ref() == section)
                .chain(half)
                .collect();
            let suggestion = Suggestion::new(
                "split",
                &part,
                message,
                format!("mem move {} -t TOPIC", ids(&part)),
            );
            suggestions.push(Suggestion { topic: file.topic().to_owned(), ..suggestion });
        }
    }
    suggestions.sort_by_key(|suggestion| KINDS.iter().position(|kind| *kind == suggestion.kind));
    suggestions
}

/// Labels that a person repeats are not stamped, and are no conflict. A date that they have from
/// their file's name is no stamp.
fn repeated_keys(facts: &[Fact], is_of_file: impl Fn(NaiveDate) -> bool) -> Vec<Suggestion> {
    let mut keyed: HashMap<_, Vec<&Fact>> = HashMap::default();
    let is_stamped = |fact: &Fact| fact.date.is_some_and(|day| !is_of_file(day));
    for fact in
        facts.iter().filter(|fact| is_stamped(fact) && fact.key.is_some() && !fact.introduces)
    {
        keyed
            .entry((&fact.section, fact.lead_ins.last(), fact.key.as_deref().map(names::fold)))
            .or_default()
            .push(fact);
    }
    let mut repeated: Vec<Vec<&Fact>> =
        keyed.into_values().filter(|facts| facts.len() > 1).collect();
    repeated.sort_by_key(|facts| facts[0].line);
    let suggestion = |mut facts: Vec<&Fact>| {
        facts.sort_by_key(|fact| fact.date);
        let message = format!(
            "{} facts have the key `{}`",
            facts.len(),
            facts[0].key.as_deref().unwrap_or_default()
        );
        Suggestion::new(
            "conflict",
            &facts,
            message,
            format!("mem forget {}", ids(&facts[..facts.len() - 1])),
        )
    };
    repeated.into_iter().map(suggestion).collect()
}

/// Pairs each fact with the older one that it most likely repeats or contradicts.
fn pairs(
    live: &FileSet,
    facts: &[Vec<Fact>],
    readings: &[Vec<ContentWords>],
    events: &[Vec<bool>],
    is_wide: bool,
) -> Vec<Suggestion> {
    let term_tables = live.term_tables();
    let neighbours = Neighbours::new(&term_tables, live.fact_count());
    let (fact, reading) =
        (|at: Place| &facts[at.term_table][at.fact], |at: Place| &readings[at.term_table][at.fact]);
    let age =
        |at: Place| (live.files[at.term_table].row(at.fact).entry().date, at.fact, at.term_table);
    let (mut suggestions, mut related) = (Vec::new(), BTreeSet::new());
    let places = facts.iter().enumerate().flat_map(|(term_table, facts)| {
        (0..facts.len()).map(move |fact| Place { term_table, fact })
    });
    let mut analyzer = Analyzer::default();
    // One event does not outdate another.
    for new in places.filter(|at| !events[at.term_table][at.fact]) {
        let mut near = neighbours.of(new);
        // A note's properties are ranked after its facts, and are none of them.
        near.retain(|other| {
            facts[other.term_table]
                .get(other.fact)
                .is_some_and(|other| !other.stands_apart_from(fact(new)))
        });
        related.extend(
            near.iter()
                .filter(|_| is_wide)
                .map(|other| if age(*other) < age(new) { (*other, new) } else { (new, *other) }),
        );
        let relation = |(rank, old): (usize, Place)| {
            let (a, b) = (fact(old), fact(new));
            // Two keys, or two sections of a topic, are two subjects.
            let is_apart = a.topic == b.topic
                && (a.section != b.section || (a.key.is_some() && b.key.is_some()));
            let announces =
                || rank == 0 && relation::announces_change(reading(old), reading(new), &b.text);
            let relation = relation::between(reading(old), reading(new))
                .or_else(|| announces().then_some(Relation::Contradicts));
            // Recall reads the grammar too, and the two must not disagree.
            let mut may_change = || {
                let [old, new] =
                    [a, b].map(|it| Sentence::new(it.key.as_deref(), &it.text, &mut analyzer));
                !new.leaves_standing(&old)
            };
            let relation = relation.filter(|it| *it == Relation::Repeats || may_change());
            relation.filter(|_| !is_apart).map(|relation| (old, relation))
        };
        let Some((old, relation)) =
            near.iter().copied().filter(|old| age(*old) < age(new)).enumerate().find_map(relation)
        else {
            continue;
        };
        let (kind, verb) = if relation == Relation::Repeats {
            ("near-duplicate", "repeat")
        } else {
            ("conflict", "replace")
        };
        let message = format!("{} may {verb} {}", quoted(fact(new)), quoted(fact(old)));
        suggestions.push(Suggestion::new(
            kind,
            &[fact(old), fact(new)],
            message,
            format!("mem forget {}", fact(old).id),
        ));
    }
    let is_new = |pair: &[&Fact; 2]| {
        !suggestions.iter().any(|known| known.ids.iter().eq(pair.map(|fact| &fact.id)))
    };
    let related = related.into_iter().map(|(old, new)| [fact(old), fact(new)]).filter(is_new);
    let related: Vec<_> = related
        .map(|pair| {
            Suggestion::new(
                "related",
                &pair,
                "these share words".to_owned(),
                format!("mem forget {}", pair[0].id),
            )
        })
        .collect();
    [suggestions, related].concat()
}

fn wording(fact: &Fact, reading: &ContentWords) -> Option<Suggestion> {
    let command = format!("mem update {} \"…\"", fact.id);
    if let Some(phrase) = relative::find(&fact.text) {
        let message = format!(
            "\"{}\" in {} will not mean the same later",
            &fact.text[phrase.span],
            quoted(fact)
        );
        return Some(Suggestion::new("relative-date", &[fact], message, command));
    }
    let hedges = || {
        fact.text
            .split(|c: char| !c.is_alphabetic())
            .any(|word| HEDGES.contains(&word.to_lowercase().as_str()))
    };
    let specifics =
        reading.words().filter(|word| !matches!(word.role, Role::Common | Role::Negation)).count();
    let has_value = reading.words().any(|word| word.role.is_value());
    let stands_alone =
        fact.key.is_none() && fact.lead_in.is_none() && !fact.introduces && fact.step.is_none();
    let is_vague = stands_alone && !has_value && (specifics == 0 || (specifics <= 2 && hedges()));
    is_vague.then(|| {
        Suggestion::new(
            "vague",
            &[fact],
            format!("{} says too little to act on", quoted(fact)),
            command,
        )
    })
}

/// Returns what concerns many facts of one topic at once.
fn groups(
    facts: &[Fact],
    are_events: &[bool],
    today: NaiveDate,
) -> impl Iterator<Item = Suggestion> {
    let unpinned = |is_event: bool| {
        let facts = facts
            .iter()
            .zip(are_events)
            .filter(move |(fact, it)| !fact.pinned && !fact.introduces && **it == is_event);
        facts.map(|(fact, _)| fact)
    };
    let events: Vec<&Fact> = unpinned(true).collect();
    let stale: Vec<&Fact> = unpinned(false)
        .filter(|fact| fact.date.is_some_and(|date| (today - date).num_days() > STALE_DAYS))
        .collect();
    let group = |kind: &'static str, facts: &[&Fact], what: &str| {
        Suggestion::new(
            kind,
            facts,
            format!("{} {what}", counted(facts.len(), "fact")),
            format!("mem forget {}", ids(facts)),
        )
    };
    let log = (events.len() >= SHORTEST_LOG)
        .then(|| group("log", &events, "report events; keep what they show instead"));
    let stale = (!stale.is_empty()).then(|| {
        group("stale", &stale, "not stated for half a year; write again what still holds")
    });
    log.into_iter().chain(stale)
}
