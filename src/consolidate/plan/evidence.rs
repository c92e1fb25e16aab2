//! What a new fact has to rest on, and what it must not bring back.

use chrono::NaiveDate;
use foldhash::HashMap;

use super::{Operation, edits};
use crate::consolidate::tidy::series;
use crate::consolidate::wording::cover::{self, Fault};
use crate::consolidate::wording::relation::{self, Relation};
use crate::consolidate::wording::{ContentWords, Role, Word, words_of_day};
use crate::conversation::{self, Turn};
use crate::document::Gist;
use crate::error::Result;
use crate::snapshot::removals::Removals;
use crate::snapshot::{FileSet, Snapshot};
use crate::text::dates::{self, local_day};
use crate::text::names;
use crate::text::relative;
use crate::text::terms::Analyzer;

/// The facts and turns that a plan cites, and what memory has and has given up.
#[derive(Default)]
pub(crate) struct Evidence {
    cited: HashMap<String, (String, Option<NaiveDate>)>,
    live: Vec<ContentWords>,
    discarded: Vec<ContentWords>,
    /// This knows only the very words, but outlasts the history.
    removals: Removals,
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

impl Evidence {
    pub fn gather(
        snapshot: &Snapshot<'_>,
        live: &FileSet,
        operations: &[&Operation],
    ) -> Result<Self> {
        let lists = operations.iter().filter_map(|operation| {
            if let Operation::Add { evidence, .. } = operation { Some(evidence) } else { None }
        });
        let ids: Vec<&str> = lists.flatten().map(String::as_str).collect();
        let mut evidence = Self::default();
        if ids.is_empty() {
            return Ok(evidence);
        }
        let mut analyzer = Analyzer::default();
        for fact in live.files.iter().chain(&snapshot.archive().files).flat_map(|file| file.facts())
        {
            evidence
                .live
                .extend((!fact.archived).then(|| ContentWords::of(&mut analyzer, &fact.text)));
            if ids.contains(&fact.id.as_str()) {
                // In one clause with its lead-in, a fact is under that line's negation.
                let lead_in = fact.lead_in.unwrap_or_default().replace([':', '：', '*', '\n'], " ");
                let text = format!("{lead_in} {}", fact.text).trim_start().to_owned();
                let labels = [Some(fact.topic), fact.section, fact.key, Some(text)];
                evidence.cited.entry(fact.id).or_insert((
                    labels.into_iter().flatten().collect::<Vec<_>>().join(". "),
                    fact.date,
                ));
            }
        }
        let turn_ids: Vec<&str> =
            ids.into_iter().filter(|id| !evidence.cited.contains_key(*id)).collect();
        for turn in conversation::turns_with_ids(snapshot, &turn_ids)? {
            let said = if is_speech(&turn) {
                format!("{}. {}", turn.role, turn.text)
            } else {
                String::new()
            };
            evidence.cited.insert(turn.id, (said, Some(local_day(turn.at))));
        }
        evidence.discarded = edits::discarded(snapshot)?
            .iter()
            .map(|text| ContentWords::of(&mut analyzer, text))
            .collect();
        evidence.removals = snapshot.read_removals()?;
        Ok(evidence)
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
        let cited: Vec<_> = ids.iter().filter_map(|id| self.cited.get(id)).collect();
        let (reading, mut said) = (ContentWords::of(analyzer, text), ContentWords::default());
        for (evidence, day) in &cited {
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
        if ids.is_empty() || cited.len() < ids.len() {
            return wrong("it cites no evidence, or evidence that does not exist");
        } else if cited.iter().all(|(evidence, _)| evidence.is_empty()) {
            return wrong("its evidence is only a program's output");
        } else if self.live.iter().any(repeats) {
            return wrong("memory has this already");
        } else if self.discarded.iter().any(restates)
            || self.removals.is_removed_anywhere(Gist::new(None, 0, key, text))
        {
            return wrong("it would bring back a fact that was forgotten, replaced or retired");
        }
        cover::invents_nothing(&reading, &said)?;
        cover::invents_nothing(
            &ContentWords::of(
                analyzer,
                &key.unwrap_or_default().replace(['-', '_'], " ").to_lowercase(),
            ),
            &said,
        )?;
        cover::keeps_subjects(&reading, &said)?;
        let unproven = |reason: &str| Err(Fault::Unproven(reason.to_owned()));
        let is_negated_there = said
            .clauses
            .iter()
            .max_by_key(|clause| clause.iter().filter(|word| reading.has(word)).count())
            .is_some_and(|clause| clause.iter().any(|word| word.role == Role::Negation));
        if reading.words().count() < 2
            || !reading.words().any(|word| is_specific(word) && said.has(word))
            || series::reports_an_event(text)
        {
            unproven("it is not a lasting, specific fact")
        } else if reading.share_in(&said, |word| word.role == Role::Subject) < 0.5 {
            unproven("most of its words are not in its evidence")
        } else if (reading.is_negated() && !said.is_negated())
            || (is_negated_there && !reading.is_negated())
        {
            unproven("it does not negate what its evidence does")
        } else {
            Ok(())
        }
    }

    /// Notes that a text will be added, and returns the day on which its evidence was last stated.
    pub fn accept(
        &mut self,
        analyzer: &mut Analyzer,
        text: &str,
        ids: &[String],
    ) -> Option<NaiveDate> {
        self.live.push(ContentWords::of(analyzer, text));
        ids.iter().filter_map(|id| self.cited.get(id)?.1).max()
    }
}
