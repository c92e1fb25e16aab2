//! The checks that each operation of a plan has to pass.

use std::collections::BTreeSet;

use chrono::NaiveDate;
use foldhash::{HashMap, HashSet};

use super::Operation;
use super::edits::Successor;
use super::evidence::Evidence;
use crate::agent::TopicName;
use crate::agent::topic_name::Spellings;
use crate::commands::{self, Draft};
use crate::consolidate::wording::cover::{self, Fault};
use crate::consolidate::wording::{ContentWords, labels, meaning, replacement, tokens};
use crate::error::{Error, Result};
use crate::snapshot::{Fact, FileSet};
use crate::text::names;
use crate::text::relative;
use crate::text::terms::Analyzer;
use crate::transaction::Transaction;

/// Who stands behind a plan.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Author {
    /// The model in the settings, with nobody watching.
    Model,
    /// The caller.
    Agent,
    /// Somebody who has reviewed it, and whose word stands in for proof.
    Person,
}

/// What a sound operation comes to.
pub(crate) enum Effect {
    Supersede(Fact, Option<Successor>),
    Retire(Fact),
    Move(Fact, TopicName),
    Add(Draft),
}

/// Checks the operations of one plan, in order.
pub(crate) struct Checker<'t, 'a> {
    transaction: &'t Transaction<'a>,
    live: &'t FileSet,
    author: Author,
    /// The live facts by id, each with the best guess at when it was stated.
    facts: HashMap<String, (Fact, Option<NaiveDate>)>,
    /// The ids of the facts that a cap archived.
    capped: HashSet<String>,
    evidence: Evidence,
    analyzer: Analyzer,
    /// The facts that an accepted operation changes, and those that one relies on.
    changed: HashSet<String>,
    relied_on: HashSet<String>,
    /// The keys that there are or will be, each between its topic and its section, all folded.
    keys: BTreeSet<[String; 3]>,
    /// How the topics are spelled, with those that the plan makes.
    spellings: Option<Spellings>,
    retired: usize,
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self::Wrong(error.to_string())
    }
}

fn wrong<T>(reason: impl Into<String>) -> Result<T, Fault> {
    Err(Fault::Wrong(reason.into()))
}

const APART: &str = "its facts are under different headings or lead-ins, in a numbered list or in sibling topics, which may be what they are about";

/// Tells whether two facts are filed as being about different things, as under `## Acme` and
/// `## Globex`, or in `clients/acme` and `clients/globex`.
fn are_apart(a: &Fact, b: &Fact) -> bool {
    let [own, other] = [a, b].map(|fact| fact.topic.rsplit_once('/').map(|(folder, _)| folder));
    match a.topic == b.topic {
        _ if a.id != b.id && a.stands_apart_from(b) => true,
        true => a.section.is_some() && b.section.is_some() && a.section != b.section,
        false => own.is_some() && own == other,
    }
}

const SHIFTED: &str = "a relative date in it would come to mean another day";

/// Tells whether a text with a new date keeps a relative date of a fact.
fn shifts(fact: &Fact, text: &str, date: Option<NaiveDate>) -> bool {
    fact.date != date
        && relative::find(&fact.text).is_some_and(|phrase| text.contains(&fact.text[phrase.span]))
}

/// Takes off the key, which a model may copy from the brief with the text.
fn without_key<'t>(text: &'t str, key: Option<&String>) -> &'t str {
    let text = text.trim();
    key.and_then(|key| text.strip_prefix(&format!("**{key}**: "))).unwrap_or(text)
}

fn words_of(label: &str) -> String {
    label.to_lowercase().replace(['-', '_', '/'], " ")
}

fn place_of_key(topic: &str, section: Option<&str>, key: &str) -> [String; 3] {
    [topic, key, section.unwrap_or_default()].map(names::fold)
}

impl<'t, 'a> Checker<'t, 'a> {
    pub fn new(
        transaction: &'t Transaction<'a>,
        live: &'t FileSet,
        author: Author,
        operations: &[&Operation],
    ) -> Result<Self> {
        let dated = live
            .files
            .iter()
            .flat_map(|file| file.facts().zip(file.rows().map(|row| row.entry().date)));
        let facts: HashMap<_, _> =
            dated.map(|(fact, date)| (fact.id.clone(), (fact, date))).collect();
        // A fact that a cap archived still holds, and one with its key would take its place.
        let capped = transaction.snapshot.archive().files.iter().filter(|file| file.is_capped());
        let capped: Vec<Fact> = capped.flat_map(|file| file.facts()).collect();
        let keys = facts.values().map(|(fact, _)| fact).chain(&capped).filter_map(|fact| {
            Some(place_of_key(&fact.topic, fact.section.as_deref(), fact.key.as_ref()?))
        });
        let (keys, capped) = (keys.collect(), capped.into_iter().map(|fact| fact.id).collect());
        let evidence = Evidence::gather(transaction.snapshot, live, operations)?;
        let (changed, relied_on) = Default::default();
        Ok(Self {
            transaction,
            live,
            author,
            facts,
            capped,
            evidence,
            analyzer: Analyzer::default(),
            changed,
            relied_on,
            keys,
            spellings: None,
            retired: 0,
        })
    }

    /// Returns what an operation does, if it is sound beside those accepted before it.
    pub fn check(&mut self, operation: &Operation) -> Result<Vec<Effect>, Fault> {
        let targets =
            operation.targets().iter().map(|id| self.target(id)).collect::<Result<Vec<_>, _>>()?;
        let effects = match (operation, targets.as_slice()) {
            (Operation::Merge { text, .. }, [_, _, ..]) => self.merge(&targets, text)?,
            (Operation::Rewrite { text, key, until, .. }, [fact]) => {
                self.rewrite(fact, text.as_deref().unwrap_or(&fact.text), key.as_ref(), *until)?
            }
            (Operation::Update { text, evidence, .. }, [fact]) => {
                self.update(fact, text, evidence)?
            }
            (Operation::Supersede { by, .. }, [fact]) => self.supersede(fact, by)?,
            (Operation::Retire { .. }, [fact]) => self.retire(fact)?,
            (Operation::Move { topic, .. }, [fact]) => self.move_to(fact, topic)?,
            (Operation::Add { topic, key, text, evidence }, _) => {
                self.add(topic.as_deref(), key.as_deref(), text, evidence)?
            }
            _ => return wrong("a merge needs two facts or more"),
        };
        self.changed.extend(targets.into_iter().map(|fact| fact.id));
        Ok(effects)
    }

    fn live_fact(&self, id: &str) -> Result<&(Fact, Option<NaiveDate>), Fault> {
        match self.facts.get(id) {
            Some(_) if self.changed.contains(id) => {
                wrong(format!("fact {id} is used by an earlier operation"))
            }
            Some(found) => Ok(found),
            None if self.capped.contains(id) => wrong(format!(
                "fact {id} is in the archive, which plans do not change; `forget` and `update` reach it"
            )),
            None => wrong(
                "it names an id that no live fact has; the fact may have changed since the plan was made",
            ),
        }
    }

    /// Returns a fact that an operation may change.
    fn target(&self, id: &str) -> Result<Fact, Fault> {
        let (fact, _) = self.live_fact(id)?;
        let file = self.live.get(&fact.path).map(|file| &file.info);
        let is_marked =
            [Some(&fact.text), fact.key.as_ref(), fact.section.as_ref(), fact.source.as_ref()]
                .iter()
                .flatten()
                .any(|part| part.contains("[redacted: "));
        let lines = fact.line..=fact.line + fact.text.lines().count();
        let is_suspect = file.is_some_and(|file| {
            let is_near = is_marked || fact.text.trim_end_matches('*').ends_with([':', '：']);
            file.secret_in_name.is_some()
                || file
                    .secrets
                    .iter()
                    .any(|(line, _)| is_near || lines.start() <= line && line < lines.end())
        });
        let is_under_pin = self
            .live
            .get(&fact.path)
            .is_some_and(|file| file.info.pinned.iter().any(|at| file.row(*at).line == fact.line));
        match () {
            () if fact.pinned => wrong(format!("fact {id} is pinned")),
            () if is_under_pin => wrong(format!("the line that introduces fact {id} is pinned")),
            () if is_suspect => {
                wrong(format!("fact {id} holds or marks a suspected secret; run `mem check`"))
            }
            () if fact.introduces => {
                wrong(format!("fact {id} introduces others, which depend on its words"))
            }
            () if self.relied_on.contains(id) => {
                wrong(format!("fact {id} is used by an earlier operation"))
            }
            () => Ok(fact.clone()),
        }
    }

    /// Lets a person's word stand in for proof.
    fn proven(&self, verdict: Result<(), Fault>) -> Result<(), Fault> {
        match verdict {
            Err(Fault::Unproven(_)) if self.author == Author::Person => Ok(()),
            verdict => verdict,
        }
    }

    fn unless(&self, is_proven: bool, reason: &str) -> Result<(), Fault> {
        self.proven(if is_proven { Ok(()) } else { Err(Fault::Unproven(reason.to_owned())) })
    }

    /// Puts a text through the guard and the cap on facts, as it would stand in a topic.
    fn draft(
        &self,
        text: &str,
        topic: &str,
        section: Option<&String>,
        key: Option<&String>,
    ) -> Result<Draft, Fault> {
        let mut draft = Draft::new(text);
        (draft.topic, draft.section, draft.key) =
            (Some(topic.to_owned()), section.cloned(), key.cloned());
        Ok(commands::checked(self.transaction.snapshot.agent, &draft)?)
    }

    /// Returns the best guess at when a fact was stated.
    fn stated(&self, fact: &Fact) -> Option<NaiveDate> {
        self.facts.get(&fact.id).and_then(|(_, date)| *date)
    }

    /// Checks that a text means what its sources mean.
    fn compare(&mut self, sources: &[Fact], text: &str) -> Result<(), Fault> {
        sources.iter().try_for_each(|fact| meaning::keeps_case(text, &fact.text))?;
        let reading = ContentWords::of(&mut self.analyzer, text);
        let spelled = |fact: &Fact| reading.with_days_spelled(&fact.text, text, self.stated(fact));
        let sources: Vec<String> = sources.iter().map(spelled).collect();
        let analyzer = &mut self.analyzer;
        let clauses =
            sources.iter().flat_map(|it| ContentWords::of(analyzer, it).clauses).collect();
        cover::covers(&reading, &ContentWords { clauses })?;
        let sources = tokens::read(analyzer, sources.iter().map(String::as_str));
        meaning::is_kept(&tokens::read(analyzer, [text]), &sources)
    }

    fn rewrite(
        &mut self,
        fact: &Fact,
        text: &str,
        key: Option<&String>,
        until: Option<NaiveDate>,
    ) -> Result<Vec<Effect>, Fault> {
        let key = key.filter(|key| !key.trim().is_empty()).or(fact.key.as_ref());
        let text = without_key(text, key);
        let key = self.draft(text, &fact.topic, fact.section.as_ref(), key)?.key;
        let new_key = key.as_ref().filter(|_| key != fact.key);
        let new_until = until.filter(|_| until != fact.until);
        if fact.text == text && new_key.is_none() && new_until.is_none() {
            return wrong("it changes nothing");
        }
        let place = new_key
            .filter(|key| !fact.key.as_ref().is_some_and(|own| names::same(own, key)))
            .map(|key| place_of_key(&fact.topic, fact.section.as_deref(), key));
        if place.as_ref().is_some_and(|place| self.keys.contains(place)) {
            return wrong("its topic has a fact with that key already");
        }
        let (sources, mut whole) = (std::slice::from_ref(fact), text.to_owned());
        let mut verdict = self.compare(sources, text);
        // The last day may have left the text for the field.
        let endings = new_until.map(|day| [day.format("%-d %B").to_string(), day.to_string()]);
        for ending in endings.into_iter().flatten() {
            let longer = format!("{} until {ending}", text.trim_end_matches('.'));
            if verdict.is_err() && self.compare(sources, &longer).is_ok() {
                (verdict, whole) = (Ok(()), longer);
            }
        }
        self.proven(verdict)?;
        let said = tokens::read(&mut self.analyzer, [whole.as_str()]);
        if let Some(until) = new_until {
            let stated =
                self.stated(fact).unwrap_or(self.transaction.snapshot.agent.clock().today());
            self.proven(labels::fits_until(until, &whole, &said, stated))?;
        }
        if let Some(key) = new_key.filter(|_| place.is_some()) {
            // Whoever chose the old key writes to it again, and would then leave this fact behind.
            self.unless(fact.key.is_none(), "the fact has another key")?;
            let key = tokens::read(&mut self.analyzer, [words_of(key).as_str()]);
            let known = [whole, words_of(&fact.topic), fact.section.clone().unwrap_or_default()];
            let known = tokens::read(&mut self.analyzer, known.iter().map(String::as_str));
            self.proven(labels::fits_key(&key, &known))?;
        }
        self.keys.extend(place);
        let (text, until) = (text.to_owned(), until.or(fact.until));
        let successor = Successor { key, text, date: fact.date, until };
        Ok(vec![Effect::Supersede(fact.clone(), Some(successor))])
    }

    fn update(
        &mut self,
        fact: &Fact,
        text: &str,
        evidence: &[String],
    ) -> Result<Vec<Effect>, Fault> {
        let text = without_key(text, fact.key.as_ref());
        self.draft(text, &fact.topic, fact.section.as_ref(), fact.key.as_ref())?;
        if fact.text == text {
            return wrong("it changes nothing");
        } else if evidence.contains(&fact.id) {
            return wrong("a fact is no evidence of its own change");
        }
        let stated = self.stated(fact);
        let verdict =
            self.evidence.supports_update(&mut self.analyzer, (fact, stated), text, evidence);
        self.proven(verdict)?;
        for (other, day) in evidence.iter().filter_map(|id| self.facts.get(id)) {
            self.unless(!are_apart(fact, other), APART)?;
            let is_above = other.path == fact.path && other.line < fact.line;
            self.unless(*day != stated || !is_above, "its evidence seems older than the fact")?;
        }
        let date = self.evidence.last_day(evidence).max(fact.date);
        self.unless(!shifts(fact, text, date), SHIFTED)?;
        let today = self.transaction.snapshot.agent.clock().today();
        let until = fact.until.filter(|until| *until >= today);
        let successor = Successor { key: fact.key.clone(), text: text.to_owned(), date, until };
        Ok(vec![Effect::Supersede(fact.clone(), Some(successor))])
    }

    fn merge(&mut self, sources: &[Fact], text: &str) -> Result<Vec<Effect>, Fault> {
        if sources.iter().map(|fact| &fact.id).collect::<HashSet<_>>().len() < sources.len() {
            return wrong("it names one fact twice");
        }
        let keyed: Vec<&Fact> = sources.iter().filter(|fact| fact.key.is_some()).collect();
        let home = keyed
            .first()
            .copied()
            .or(sources.iter().find(|fact| fact.text == text.trim()))
            .unwrap_or(&sources[0]);
        let text = without_key(text, home.key.as_ref());
        self.draft(text, &home.topic, home.section.as_ref(), home.key.as_ref())?;
        let verdict = self.compare(sources, text);
        self.proven(verdict)?;
        let is_same = |a: &Option<String>, b: &Option<String>| {
            a.as_deref().map(names::fold) == b.as_deref().map(names::fold)
        };
        self.unless(
            keyed.iter().all(|fact| is_same(&fact.key, &home.key)),
            "its facts have different keys",
        )?;
        self.unless(
            sources.iter().all(|fact| fact.until == home.until),
            "its facts hold until different days",
        )?;
        self.unless(!sources.iter().any(|fact| are_apart(fact, home)), APART)?;
        let date = sources.iter().filter_map(|fact| fact.date).max();
        self.unless(!sources.iter().any(|fact| shifts(fact, text, date)), SHIFTED)?;
        let successor =
            Successor { key: home.key.clone(), text: text.to_owned(), date, until: home.until };
        Ok(sources
            .iter()
            .map(|fact| {
                Effect::Supersede(fact.clone(), (fact.id == home.id).then(|| successor.clone()))
            })
            .collect())
    }

    fn supersede(&mut self, fact: &Fact, by: &str) -> Result<Vec<Effect>, Fault> {
        let ((survivor, stated), (_, old)) =
            (self.live_fact(by)?.clone(), self.live_fact(&fact.id)?.clone());
        if survivor.id == fact.id {
            return wrong("a fact cannot supersede itself");
        } else if stated.is_some() && stated < old {
            return wrong(format!("fact {by} is older than the fact that it would supersede"));
        } else if survivor
            .until
            .is_some_and(|until| until < self.transaction.snapshot.agent.clock().today())
        {
            return wrong(format!("fact {by} has expired"));
        }
        let is_above = survivor.path == fact.path && survivor.line < fact.line;
        self.unless(
            stated > old || (stated == old && !is_above),
            "the survivor seems older than the fact that it would supersede",
        )?;
        self.unless(
            survivor.until.is_none() || survivor.until >= fact.until && fact.until.is_some(),
            "the survivor expires and the other does not",
        )?;
        let is_same_topic = fact.topic == survivor.topic;
        self.unless(!are_apart(fact, &survivor), APART)?;
        let has_same_key = is_same_topic
            && fact.key.as_ref().zip(survivor.key.as_ref()).is_some_and(|(a, b)| names::same(a, b));
        // In another topic, the same key is the same property of something else.
        let [old, new] = [fact, &survivor].map(|fact| {
            let key = fact.key.as_deref().filter(|_| is_same_topic).map(words_of);
            tokens::read(
                &mut self.analyzer,
                [&*format!("{} {}", key.unwrap_or_default(), fact.text)],
            )
        });
        if !has_same_key {
            self.proven(replacement::replaces(&old, &new))?;
        }
        self.relied_on.insert(survivor.id);
        Ok(vec![Effect::Supersede(fact.clone(), None)])
    }

    fn retire(&mut self, fact: &Fact) -> Result<Vec<Effect>, Fault> {
        if self.author == Author::Model {
            let caps = self.transaction.snapshot.agent.settings.caps;
            let is_over = self.live.bytes() > caps.agent.soft
                || self.live.get(&fact.path).is_some_and(|file| file.info.bytes > caps.topic.soft);
            self.unless(is_over, "a model may retire facts only over a soft cap")?;
            self.unless(
                self.retired < self.facts.len() / 4,
                "a model may retire at most a quarter of the facts in a run",
            )?;
        }
        self.retired += 1;
        Ok(vec![Effect::Retire(fact.clone())])
    }

    fn move_to(&mut self, fact: &Fact, topic: &str) -> Result<Vec<Effect>, Fault> {
        let topic = self.transaction.topic_among(topic, &mut self.spellings)?;
        if *topic == fact.topic {
            return wrong("the fact is in that topic already");
        }
        self.unless(topic.contains(char::is_alphabetic), "that topic's name has no word in it")?;
        self.draft(&fact.text, &topic, fact.section.as_ref(), fact.key.as_ref())?;
        self.claim_key(&topic, fact.section.as_deref(), fact.key.as_deref())?;
        Ok(vec![Effect::Move(fact.clone(), topic)])
    }

    fn add(
        &mut self,
        topic: Option<&str>,
        key: Option<&str>,
        text: &str,
        evidence: &[String],
    ) -> Result<Vec<Effect>, Fault> {
        let topic =
            self.transaction.topic_among(topic.unwrap_or("general"), &mut self.spellings)?;
        let mut draft = self.draft(
            text,
            &topic,
            None,
            key.filter(|key| !key.trim().is_empty()).map(str::to_owned).as_ref(),
        )?;
        let is_taken = |key: &String| {
            let first = place_of_key(&topic, None, key);
            self.keys.range(first.clone()..).next().is_some_and(|own| own[..2] == first[..2])
        };
        if draft.key.as_ref().is_some_and(is_taken) {
            return wrong("its topic has a fact with that key already");
        }
        let verdict =
            self.evidence.supports(&mut self.analyzer, draft.key.as_deref(), &draft.text, evidence);
        self.proven(verdict)?;
        draft.on = self.evidence.accept(&mut self.analyzer, &draft.text, evidence);
        self.claim_key(&topic, None, draft.key.as_deref())?;
        Ok(vec![Effect::Add(draft)])
    }

    fn claim_key(
        &mut self,
        topic: &str,
        section: Option<&str>,
        key: Option<&str>,
    ) -> Result<(), Fault> {
        match key.is_some_and(|key| !self.keys.insert(place_of_key(topic, section, key))) {
            true => wrong("that topic has a fact with the same key"),
            false => Ok(()),
        }
    }
}
