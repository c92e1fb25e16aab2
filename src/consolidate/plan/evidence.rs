//! What a new fact or value has to rest on, and what it must not bring back.

use aho_corasick::AhoCorasick;
use chrono::{DateTime, NaiveDate, Utc};
use foldhash::{HashMap, HashSet};

use super::{Operation, edits};
use crate::consolidate::tidy::series;
use crate::consolidate::wording::alike::Texts;
use crate::consolidate::wording::cover::{self, Fault, doubt};
use crate::consolidate::wording::relation::{self, Relation};
use crate::consolidate::wording::{ContentWords, Role, Word, words_of_day};
use crate::consolidate::wording::{meaning, replacement, tokens};
use crate::conversation::{self, Turn};
use crate::document::Gist;
use crate::error::{Error, Result};
use crate::snapshot::removals::Removals;
use crate::snapshot::{Fact, FileSet, Snapshot};
use crate::text::dates::{self, local_day};
use crate::text::names;
use crate::text::relative;
use crate::text::terms::Analyzer;
use crate::transaction::history::newest_first;

/// The facts and turns that a plan cites, and what memory has and has given up.
#[derive(Default)]
pub(crate) struct Evidence {
    cited: HashMap<String, Cited>,
    live: Texts,
    discarded: Texts,
    /// When each fact that is to be updated was last written, as far as the history tells.
    written: HashMap<String, DateTime<Utc>>,
    /// This knows only the very words, but outlasts the history.
    removals: Removals,
}

/// A fact or turn that an operation cites.
struct Cited {
    /// The speaker, or the topic and section.
    labels: String,
    /// Empty for a program's output.
    text: String,
    day: Option<NaiveDate>,
    /// When a turn was said.
    at: Option<DateTime<Utc>>,
    /// Whether it is a fact that was put away or holds only for a time.
    is_passing: bool,
}

/// Tells whether a turn is something that somebody said, and not a program's output or mem's own.
pub(crate) fn is_speech(turn: &Turn) -> bool {
    let lines: Vec<&str> = turn.text.lines().filter(|line| !line.trim().is_empty()).collect();
    let is_output = |line: &&&str| {
        let letters = line.chars().filter(|c| c.is_alphabetic() || *c == ' ').count();
        line.contains(|c: char| c.is_ascii_digit()) && !line.ends_with(['.', '?', '!'])
            || letters * 4 < line.chars().count() * 3
    };
    let is_a_fact = |line: &&str| {
        let mut words = line.trim_start_matches("- ").split(' ');
        words.next().is_some_and(|id| names::hash_in(id).is_some())
            && words.next().is_some_and(|date| date == "undated" || dates::iso_day(date).is_some())
    };
    !["tool", "system", "function"].contains(&turn.role.to_lowercase().as_str())
        && !turn.text.contains("<mem-context>")
        && !lines.iter().any(is_a_fact)
        && (lines.len() < 4 || lines.iter().filter(is_output).count() * 3 < lines.len() * 2)
}

/// Tells whether a word could be the point of a fact, as a greeting or a speaker's role cannot.
pub(crate) fn is_specific(word: &Word) -> bool {
    const PLEASANTRIES: &str = "afternoon assistant bye cheers evening goodbye hello hey hi morning ok okay thank thanks today user welcome";
    !matches!(word.role, Role::Common | Role::Negation)
        && !PLEASANTRIES.split(' ').any(|own| word.spelling.eq_ignore_ascii_case(own))
}

/// Returns, by id, when the history last added a line with each fact's opening to its file.
fn last_written(snapshot: &Snapshot<'_>, facts: &[Fact]) -> Result<HashMap<String, DateTime<Utc>>> {
    let openings = facts.iter().map(|fact| fact.text.lines().next().unwrap_or_default());
    let openings = AhoCorasick::new(openings)
        .map_err(|_| Error::usage("the plan updates too many facts", "split it"))?;
    let (mut written, mut entries) = (HashMap::default(), newest_first(snapshot, None)?);
    while written.len() < facts.len()
        && let Some(entry) = entries.next().transpose()?
    {
        for patch in &entry.patches {
            let lines = patch.hunks.iter().flat_map(|hunk| &hunk.added);
            let found = lines.flat_map(|line| openings.find_overlapping_iter(line));
            for fact in found.map(|it| &facts[it.pattern()]).filter(|it| it.path == patch.path) {
                written.entry(fact.id.clone()).or_insert(entry.at);
            }
        }
    }
    Ok(written)
}

/// Checks that evidence still holds, and that its speaker did not go back on it.
fn are_lasting(cited: &[&Cited]) -> Result<(), Fault> {
    const SECOND_THOUGHTS: &str = "actually no, do not remember, dont remember, for example, \
        for instance, i mean, i meant, it back, just kidding, never mind, no wait, reverted, \
        rolled back, scratch that, wrongly";
    for Cited { text, at, is_passing, .. } in cited {
        let words = text.to_lowercase().replace(['\'', '’'], "");
        let words = words.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        let words = format!(" {} ", Vec::from_iter(words).join(" "));
        let phrase = SECOND_THOUGHTS.split(", ").find(|it| words.contains(&format!(" {it} ")));
        if *is_passing {
            return doubt("its evidence is archived, or holds only for a time");
        } else if let Some(phrase) = phrase.filter(|_| at.is_some()) {
            return doubt(format!("it rests on what was said with `{phrase}`"));
        }
    }
    Ok(())
}

impl Evidence {
    pub fn gather(
        snapshot: &Snapshot<'_>,
        live: &FileSet,
        operations: &[&Operation],
    ) -> Result<Self> {
        let ids: HashSet<&str> =
            operations.iter().flat_map(|it| it.evidence()).map(String::as_str).collect();
        let mut evidence = Self::default();
        if ids.is_empty() {
            return Ok(evidence);
        }
        let mut analyzer = Analyzer::default();
        let has_additions = operations.iter().any(|it| matches!(it, Operation::Add { .. }));
        let updates = operations.iter().filter(|it| matches!(it, Operation::Update { .. }));
        let targets: HashSet<&String> = updates.flat_map(|it| it.targets()).collect();
        let mut updated = Vec::new();
        let files = live.files.iter().chain(&snapshot.archive().files);
        for (file, fact) in files.flat_map(|file| file.facts().map(move |fact| (file, fact))) {
            updated.extend(targets.contains(&fact.id).then(|| fact.clone()));
            if has_additions && !fact.archived {
                evidence.live.push(ContentWords::of(&mut analyzer, &fact.text));
            }
            if ids.contains(&fact.id.as_str()) {
                // In one clause with its lead-in, a fact is under that line's negation.
                let lead_in = fact.lead_in.unwrap_or_default().replace([':', '：', '*', '\n'], " ");
                let key = fact.key.map(|key| key.replace(['-', '_'], " ")).unwrap_or_default();
                evidence.cited.entry(fact.id).or_insert(Cited {
                    labels: format!("{}. {}", fact.topic, fact.section.unwrap_or_default()),
                    text: format!("{lead_in} {key} {}", fact.text).trim_start().to_owned(),
                    day: fact.date,
                    at: None,
                    is_passing: fact.archived && !file.is_capped() || fact.until.is_some(),
                });
            }
        }
        evidence.written = last_written(snapshot, &updated)?;
        let turn_ids: Vec<&str> =
            ids.into_iter().filter(|id| !evidence.cited.contains_key(*id)).collect();
        for turn in conversation::turns_with_ids(snapshot, &turn_ids)? {
            let text = if is_speech(&turn) { turn.text } else { String::new() };
            let day = Some(local_day(turn.at));
            evidence.cited.insert(
                turn.id,
                Cited { labels: turn.role, text, day, at: Some(turn.at), is_passing: false },
            );
        }
        for text in if has_additions { edits::discarded(snapshot)? } else { Vec::new() } {
            evidence.discarded.push(ContentWords::of(&mut analyzer, &text));
        }
        evidence.removals = snapshot.read_removals()?;
        Ok(evidence)
    }

    /// Returns what was said in the facts and turns with these ids.
    fn cited(&self, ids: &[String]) -> Result<Vec<&Cited>, Fault> {
        let wrong = |reason: &str| Err(Fault::Wrong(reason.to_owned()));
        let mut cited: Vec<&Cited> = ids.iter().filter_map(|id| self.cited.get(id)).collect();
        if ids.is_empty() || cited.len() < ids.len() {
            return wrong("it cites no evidence, or evidence that does not exist");
        }
        cited.retain(|it| !it.text.is_empty());
        if cited.is_empty() { wrong("its evidence is only a program's output") } else { Ok(cited) }
    }

    /// Checks that evidence which is no older than a fact, `stated` on a day, changes one value in
    /// it to what `text` has.
    pub fn supports_update(
        &self,
        analyzer: &mut Analyzer,
        (fact, stated): (&Fact, Option<NaiveDate>),
        text: &str,
        ids: &[String],
    ) -> Result<(), Fault> {
        let mut cited = self.cited(ids)?;
        cited.retain(|it| it.day.is_none() || it.day >= stated);
        if cited.is_empty() {
            return Err(Fault::Wrong("its evidence is older than the fact".to_owned()));
        }
        let reading = ContentWords::of(analyzer, text);
        let said: Vec<String> =
            cited.iter().map(|it| reading.with_days_spelled(&it.text, text, it.day)).collect();
        let key = fact.key.as_deref().unwrap_or_default().replace(['-', '_'], " ");
        let [old, new] =
            [&fact.text, text].map(|it| tokens::read(analyzer, [&*format!("{key} {it}")]));
        replacement::updates(&old, &new, &tokens::read(analyzer, said.iter().map(String::as_str)))?;
        are_lasting(&cited)?;
        let written = self.written.get(&fact.id).copied();
        if cited.iter().any(|it| it.day == stated && it.at.is_some() && it.at < written) {
            doubt("its evidence was said before the fact was written")
        } else if cited.iter().any(|it| it.day.is_none()) && stated.is_some() {
            doubt("its evidence has no date")
        } else if self.removals.is_removed_anywhere(Gist::new(None, 0, fact.key.as_deref(), text)) {
            doubt("it would bring back a fact that was forgotten")
        } else {
            Ok(())
        }
    }

    /// Checks that a text is new, worth keeping, and borne out by the evidence with these ids.
    pub fn supports(
        &self,
        analyzer: &mut Analyzer,
        key: Option<&str>,
        text: &str,
        ids: &[String],
    ) -> Result<(), Fault> {
        let wrong = |reason: &str| Err(Fault::Wrong(reason.to_owned()));
        let cited = self.cited(ids)?;
        let (reading, mut said) = (ContentWords::of(analyzer, text), ContentWords::default());
        for Cited { labels, text: evidence, day, .. } in &cited {
            said.clauses.extend(ContentWords::of(analyzer, labels).clauses);
            said.clauses.extend(ContentWords::of(analyzer, evidence).clauses);
            said.clauses.extend(day.map(|day| words_of_day(day).to_vec()));
            said.clauses.extend(
                relative::find(evidence)
                    .zip(*day)
                    .and_then(|(phrase, day)| phrase.resolved_in(&reading, day)),
            );
        }
        let repeats = |other: &ContentWords| {
            relation::between(other, &reading) == Some(Relation::Repeats)
                && reading.share_in(other, |_| true) >= 0.8
        };
        // A wording of its own must not be enough to get a forgotten fact past this.
        let restates = |old: &ContentWords| {
            let is_alike =
                reading.share_in(old, |_| true) >= 0.7 || old.share_in(&reading, |_| true) >= 0.7;
            let has_news = old.words().any(|word| word.role.is_value() && !reading.has(word))
                && reading.words().any(|word| word.role.is_value() && !old.has(word));
            is_alike
                && !has_news
                && old.words().next().is_some()
                && old.is_negated() == reading.is_negated()
        };
        if self.live.near(&reading).any(repeats) {
            return wrong("memory has this already");
        } else if self.discarded.near(&reading).any(restates)
            || self.removals.is_removed_anywhere(Gist::new(None, 0, key, text))
        {
            return wrong("it would bring back a fact that was forgotten, replaced or retired");
        }
        cover::invents_no_exact_value(&reading, &said)?;
        cover::invents_nothing(
            &ContentWords::of(
                analyzer,
                &key.unwrap_or_default().replace(['-', '_'], " ").to_lowercase(),
            ),
            &said,
        )?;
        cover::keeps_subjects(&reading, &said)?;
        are_lasting(&cited)?;
        if reading.words().count() < 2
            || !reading.words().any(|word| is_specific(word) && said.has(word))
            || series::reports_an_event(text)
        {
            return doubt("it is not a lasting, specific fact");
        }
        let spelled = cited.iter().map(|it| reading.with_days_spelled(&it.text, text, it.day));
        let spelled: Vec<String> = spelled.collect();
        // A fact may say who said it, and when.
        let labels = cited
            .iter()
            .flat_map(|it| [Some(it.labels.clone()), it.day.map(|day| day.to_string())]);
        let labels: Vec<String> = labels.flatten().collect();
        meaning::follows_from(
            &tokens::read(analyzer, [text]),
            &tokens::read(analyzer, spelled.iter().map(String::as_str)),
            &tokens::read(analyzer, labels.iter().map(String::as_str)),
        )
    }

    /// Notes that a text will be added, and returns the day on which its evidence was last stated.
    pub fn accept(
        &mut self,
        analyzer: &mut Analyzer,
        text: &str,
        ids: &[String],
    ) -> Option<NaiveDate> {
        self.live.push(ContentWords::of(analyzer, text));
        self.last_day(ids)
    }

    /// Returns the day on which the evidence with these ids was last stated.
    pub fn last_day(&self, ids: &[String]) -> Option<NaiveDate> {
        ids.iter().filter_map(|id| self.cited.get(id)?.day).max()
    }
}
