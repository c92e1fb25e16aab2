//! Judging an arriving fact against what its topic has. Of two statements the newer stands, and
//! one that has been taken in is never newer than the topic, so a second import changes nothing.

use std::rc::Rc;

use chrono::NaiveDate;
use foldhash::HashMap;

use super::{Bundle, RecordOutcome};
use crate::document::{Addition, Gist, Wording};
use crate::snapshot::FileFacts;
use crate::snapshot::dating::Day;
use crate::store::layout;

const IN_MEMORY: &str = "already in memory";
const IN_ARCHIVE: &str = "already in the archive";
const REPEAT: &str = "repeats an earlier record";

/// What a topic held before, and what is arriving in it.
#[derive(Default)]
pub(super) struct ExistingFacts {
    pub exists: bool,
    today: NaiveDate,
    held: HashMap<Gist, SameWords>,
    keys: HashMap<Gist, SameKey>,
    /// The newest statement of each fact that is bound for the live file.
    arriving: HashMap<Gist, FactState>,
}

/// What can differ between two statements of the same words.
#[derive(Clone, Copy, Default)]
pub(super) struct FactState {
    date: Option<NaiveDate>,
    pub until: Option<NaiveDate>,
    pub done: Option<bool>,
}

/// The facts that have the same gist.
#[derive(Clone, Copy, Default)]
struct SameWords {
    /// How many no incoming fact has matched yet.
    count: usize,
    /// Where they were before the import, if anywhere.
    place: Option<&'static str>,
    live: Option<FactState>,
    is_pinned: bool,
    /// The newest of all, archived ones too, and whether a cap took that one.
    newest: FactState,
    is_capped: bool,
}

/// The facts that have one key in one place.
#[derive(Default)]
struct SameKey {
    live: usize,
    arriving: usize,
    /// The date of a live one.
    date: Option<NaiveDate>,
    /// The latest date of any, archived ones too.
    newest: Option<NaiveDate>,
}

/// What an incoming fact does to a live fact.
pub(super) enum Effect {
    None,
    /// The one with this gist takes its date.
    Redates(Gist),
    /// It supersedes the one with this [`Gist::of_key`].
    TakesKey(Gist),
    /// It supersedes the one with this gist, and stands so with what it inherits.
    Restates(Gist, FactState),
}

impl FactState {
    /// A day to come says nothing of when a fact was stated.
    fn of(wording: &Wording, today: NaiveDate) -> Self {
        let date = wording.stamp.date.filter(|date| *date <= today);
        Self { date, until: wording.stamp.until, done: wording.done }
    }

    /// Where the dates do not tell, a task was open before it was done.
    fn is_newer_than(self, other: Self) -> bool {
        (self.date, self.done == Some(true)) > (other.date, other.done == Some(true))
    }

    fn differs_from(self, other: Self) -> bool {
        (self.until, self.done) != (other.until, other.done)
    }

    /// Takes over what this does not say, as a `write` that confirms a fact does.
    fn after(self, old: Self, today: NaiveDate) -> Self {
        let until = self.until.or(old.until.filter(|until| *until >= today));
        Self { until, done: self.done.or(old.done), ..self }
    }
}

impl ExistingFacts {
    /// `files` are the topic's live file and then its archive files.
    pub fn of(files: &[&Rc<FileFacts>], bundles: &[&Bundle], today: NaiveDate) -> Self {
        let mut existing = Self { exists: !files.is_empty(), today, ..Self::default() };
        files.iter().for_each(|file| existing.count(file));
        let live = bundles.iter().filter(|bundle| bundle.archive_info.is_none());
        for fact in live.flat_map(|bundle| &bundle.facts).map(|incoming| &incoming.fact) {
            let (gist, own) = (fact.gist(), FactState::of(&fact.wording, today));
            let newest = existing.arriving.entry(gist).or_insert_with(|| {
                if let Some(key) = gist.of_key() {
                    existing.keys.entry(key).and_modify(|holders| holders.arriving += 1);
                }
                own
            });
            if own.is_newer_than(*newest) {
                *newest = own;
            }
        }
        existing
    }

    fn count(&mut self, file: &FileFacts) {
        let is_live = !layout::is_archived(&file.info.path);
        let is_capped = file.is_capped();
        for row in file.rows() {
            let gist = row.gist();
            let [date, until] = [row.date, row.until].map(|day| day.and_then(Day::date));
            let own = FactState { date, until, done: row.done };
            let held = self.held.entry(gist).or_default();
            if held.count == 0 || own.is_newer_than(held.newest) {
                (held.newest, held.is_capped) = (own, is_capped);
            }
            held.count += 1;
            held.place.get_or_insert(if is_live { IN_MEMORY } else { IN_ARCHIVE });
            if is_live {
                (held.live, held.is_pinned) = (Some(held.newest), held.is_pinned || row.pinned);
            }
            if let Some(key) = gist.of_key() {
                let holders = self.keys.entry(key).or_default();
                holders.newest = holders.newest.max(date);
                holders.date = if is_live { date } else { holders.date };
                holders.live += usize::from(is_live);
            }
        }
    }

    /// Returns the facts that an incoming fact repeats, if any. With `keeps_repeats`, each fact
    /// that the topic had stands for one incoming fact only, and incoming facts do not stand for
    /// each other.
    fn repeated(&mut self, gist: Gist, own: FactState, keeps_repeats: bool) -> Option<SameWords> {
        let held = self.held.entry(gist).or_default();
        let before = (held.count > 0).then_some(*held);
        held.count = if keeps_repeats { held.count.saturating_sub(1) } else { 1 };
        if before.is_none() || own.is_newer_than(held.newest) {
            held.newest = own;
        }
        before
    }

    /// Returns what becomes of a fact for the live file.
    pub fn judge(&mut self, fact: &Addition, keeps_repeats: bool) -> (RecordOutcome, Effect) {
        let (gist, wording) = (fact.gist(), &fact.wording);
        // The key of a label names a list, and has no value that a newer one could replace.
        let key = gist.of_key().filter(|_| !wording.text.is_empty());
        let own = FactState::of(wording, self.today);
        if !keeps_repeats && self.arriving.get(&gist).is_some_and(|new| new.is_newer_than(own)) {
            return (RecordOutcome::Duplicate("a newer record has the same words"), Effect::None);
        }
        let Some(held) = self.repeated(gist, own, keeps_repeats) else {
            return self.judge_key(key, own);
        };
        let is_newer = own.is_newer_than(held.newest);
        let reason = match held.live {
            Some(live) if is_newer && own.after(live, self.today).differs_from(live) => {
                let remark =
                    "supersedes the same words with another expiry or task box, now archived";
                return (
                    RecordOutcome::Added(Some(remark)),
                    Effect::Restates(gist, own.after(live, self.today)),
                );
            }
            // The date decides which fact keeps the key.
            Some(_) if is_newer && key.is_some() => {
                let reason = "already in memory, where it takes this later date";
                return (RecordOutcome::Duplicate(reason), Effect::Redates(gist));
            }
            Some(_) if is_newer => "already in memory, where it keeps its earlier date",
            None if is_newer && self.revives(held, key, own) => return self.judge_key(key, own),
            _ if !keeps_repeats && own.differs_from(held.live.unwrap_or(held.newest)) => {
                "the same words are there with another expiry or task box, and may be newer; those stay"
            }
            _ => held.place.unwrap_or(REPEAT),
        };
        (RecordOutcome::Duplicate(reason), Effect::None)
    }

    /// Tells whether a later statement of an archived fact is news. What a cap took is still held
    /// true, and must not come back whenever its file gets a new date.
    fn revives(&self, held: SameWords, key: Option<Gist>, own: FactState) -> bool {
        let is_known_newer = held.newest.date.is_some() || own.date.is_none();
        let has_rival = self.holders_of(key).is_some_and(|holders| holders.live == 1);
        is_known_newer && (!held.is_capped || has_rival || own.differs_from(held.newest))
    }

    /// A label that is repeated, such as `Why`, is the key of no one fact.
    fn holders_of(&self, key: Option<Gist>) -> Option<&SameKey> {
        self.keys.get(&key?).filter(|holders| holders.arriving == 1 && holders.live <= 1)
    }

    fn judge_key(&self, key: Option<Gist>, own: FactState) -> (RecordOutcome, Effect) {
        let outcome = match key.zip(self.holders_of(key)) {
            Some((_, SameKey { newest, .. })) if newest.is_some() && *newest >= own.date => {
                RecordOutcome::Skipped("a fact that may be newer has its key; that one stays")
            }
            Some((key, SameKey { date: Some(_), .. })) => {
                let remark = "supersedes an older fact with its key, now archived";
                return (RecordOutcome::Added(Some(remark)), Effect::TakesKey(key));
            }
            Some((_, SameKey { live: 1, .. })) => {
                RecordOutcome::Added(Some("an undated fact has its key too; both are kept"))
            }
            _ => RecordOutcome::Added(None),
        };
        (outcome, Effect::None)
    }

    /// Returns what becomes of a fact for the archive and, if its source `withdraws` it and a live
    /// fact is to go there in its stead, the gist of that.
    pub fn judge_archived(
        &mut self,
        fact: &Addition,
        keeps_repeats: bool,
        withdraws: bool,
    ) -> (RecordOutcome, Option<Gist>) {
        let gist = fact.gist();
        let own = FactState::of(&fact.wording, self.today);
        let Some(held) = self.repeated(gist, own, keeps_repeats) else {
            return (RecordOutcome::Added(None), None);
        };
        match held.live.filter(|_| !self.arriving.contains_key(&gist)) {
            Some(live) if withdraws && !held.is_pinned && live.date <= own.date => {
                let remark = "marked as superseded, so the fact in memory goes to the archive";
                (RecordOutcome::Added(Some(remark)), Some(gist))
            }
            Some(_) => (
                RecordOutcome::Duplicate("archived in its source, but live in memory; it stays"),
                None,
            ),
            None => (RecordOutcome::Duplicate(held.place.unwrap_or(REPEAT)), None),
        }
    }
}
