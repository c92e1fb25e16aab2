//! Finding the later fact that probably replaces an earlier one. This only orders and marks facts.

use std::cell::{OnceCell, RefCell};

use chrono::NaiveDate;
use foldhash::HashMap;

use super::Snapshot;
use super::file_facts::{CachedFact, FileFacts};
use super::meaning::{StoredVector, StoredVectors};
use crate::search::{Neighbours, Place, Traits};
use crate::store::layout::{DEFAULT_TOPIC, INDEX_TOPIC};
use crate::text::sentence::{Change, Sentence};
use crate::text::terms::Analyzer;

/// From this cosine on, a fact that announces a change may be about the same matter as another.
const SAME_MATTER: f32 = 0.5;
/// From this cosine on, a later fact with another value restates a fact, if none is nearer.
const SAME_STATEMENT: f32 = 0.65;
/// From this cosine on, a later fact is worth reading beside another, if none is nearer.
const NEAR_MATTER: f32 = 0.4;

/// A later fact on the same matter as an earlier one.
#[derive(Clone, Copy)]
pub(crate) struct Update {
    pub place: Place,
    /// Whether it probably replaces the earlier one, and does not just bear on it.
    pub replaces: bool,
}

/// Looks for updates among the facts of some files, by which it numbers them.
pub(crate) struct Updates<'a> {
    files: &'a [&'a FileFacts],
    neighbours: Neighbours<'a>,
    today: NaiveDate,
    analyzer: RefCell<Analyzer>,
    /// Where the vectors are, if meaning counts too.
    snapshot: Option<&'a Snapshot<'a>>,
    announcements: OnceCell<Vec<Place>>,
    lasting: OnceCell<Embedded<'a>>,
    /// For each fact that will be asked about, the nearest one of a later day, and their cosine.
    nearest: HashMap<Place, (Place, f32)>,
}

/// The facts that last, each with its day number and its vector, and the caches of those.
type Embedded<'a> = (Vec<(Place, i32, StoredVector)>, StoredVectors<'a>);

impl<'a> Updates<'a> {
    /// Takes the neighbours among the same files.
    pub fn new(files: &'a [&'a FileFacts], neighbours: Neighbours<'a>, today: NaiveDate) -> Self {
        let (analyzer, snapshot, announcements, lasting, nearest) = Default::default();
        Self { files, neighbours, today, analyzer, snapshot, announcements, lasting, nearest }
    }

    /// Has questions about the facts at `places` use the vectors that are cached, if a model is on.
    pub fn with_meaning(mut self, snapshot: &'a Snapshot<'a>, places: &[Place]) -> Self {
        self.snapshot = snapshot.agent.settings.semantic.is_some().then_some(snapshot);
        self.nearest = self.nearest_later_to_each(places);
        self
    }

    /// Fetching a vector from memory takes longer than comparing it, so one pass serves all places.
    fn nearest_later_to_each(&self, places: &[Place]) -> HashMap<Place, (Place, f32)> {
        let Some((lasting, _)) = self.embedded() else { return HashMap::default() };
        let start = |old: &Place| {
            Some((*old, self.neighbours.day_number(*old), self.likeness_to(*old)?, None))
        };
        let mut searches: Vec<_> = places.iter().filter_map(start).collect();
        for (place, day, vector) in lasting {
            for (_, _, to_old, best) in searches.iter_mut().filter(|search| search.1 < *day) {
                let found = Some((to_old(*vector), *place));
                if found > *best {
                    *best = found;
                }
            }
        }
        let found = searches.into_iter().filter_map(|(old, .., best)| Some((old, best?)));
        found.map(|(old, (likeness, new))| (old, (new, likeness))).collect()
    }

    pub fn neighbours(&self) -> &Neighbours<'a> {
        &self.neighbours
    }

    /// Returns the latest update of a fact.
    pub fn of(&self, old: Place) -> Option<Update> {
        let mut later = self.neighbours.lasting_near(old);
        later.retain(|new| self.may_follow(old, *new));
        // Most facts have no such neighbour, and reading a sentence is the slow part.
        if later.is_empty() && self.snapshot.is_none() {
            return None;
        }
        let sentence = self.sentence(old)?;
        let changes = later.into_iter().filter_map(|new| {
            let change = self.change((old, &sentence), (new, &self.sentence(new)?))?;
            Some((change > Change::Possible, self.row(new).recency, new))
        });
        let reworded = self.announced_in_other_words(old, &sentence);
        let reworded = reworded.into_iter().chain(self.restated_in_other_words(old, &sentence));
        // Review cannot foresee these, so they must not weaken a rule that a person pinned.
        let reworded = reworded.filter(|_| !self.row(old).is_owners);
        let reworded = reworded.map(|new| (true, self.row(new).recency, new));
        changes.chain(reworded).max().map(|(replaces, _, place)| Update { place, replaces })
    }

    /// Returns the later facts that announce a change, and mean most nearly the same as `old` of all
    /// the facts before them.
    fn announced_in_other_words(&self, old: Place, sentence: &Sentence) -> Vec<Place> {
        if self.snapshot.is_none() {
            return Vec::new();
        }
        let announces = |traits: Traits| traits.contains(Traits::ANNOUNCES_CHANGE);
        let announcements = self.announcements.get_or_init(|| self.places(announces).collect());
        let later = announcements.iter().copied().filter(|new| self.may_follow(old, *new));
        let mut later: Vec<Place> = later.collect();
        let embedded = (!later.is_empty()).then(|| self.embedded()).flatten();
        let Some((_, vectors)) = embedded else { return Vec::new() };
        let Some(to_old) = self.likeness_to(old) else { return Vec::new() };
        later.retain(|new| {
            let likeness = vectors.find(self.row(*new).fingerprint()).map(&to_old);
            let Some(likeness) = likeness.filter(|it| *it >= SAME_MATTER) else { return false };
            self.sentence(*new).is_some_and(|own| {
                own.changes_same_matter(sentence) && self.may_bear_on((old, sentence), (*new, &own))
            }) && self.is_nearest_before(*new, (old, likeness))
        });
        later
    }

    fn restated_in_other_words(&self, old: Place, sentence: &Sentence) -> Option<Place> {
        let new = self.nearest_later(old, SAME_STATEMENT)?;
        let own = self.sentence(new)?;
        (own.restates_same_matter(sentence) && self.may_bear_on((old, sentence), (new, &own)))
            .then_some(new)
    }

    /// Returns a later fact that may change `old` or add to it. Only a reader can tell which.
    pub fn later_on_same_matter(&self, old: Place) -> Option<Update> {
        self.sentence(old)?;
        Some(Update { place: self.nearest_later(old, NEAR_MATTER)?, replaces: false })
    }

    /// Returns the fact of a later day that means most nearly the same as `old`, and the other way
    /// round, if their cosine is at `least` this.
    fn nearest_later(&self, old: Place, least: f32) -> Option<Place> {
        let (place, likeness) = *self.nearest.get(&old)?;
        (likeness >= least && self.is_nearest_before(place, (old, likeness))).then_some(place)
    }

    /// Tells whether no fact before `new` is more like it than `old` is.
    fn is_nearest_before(&self, new: Place, old: (Place, f32)) -> bool {
        let last_day =
            if self.is_undated(new) { i32::MAX } else { self.neighbours.day_number(new) };
        self.embedded().zip(self.likeness_to(new)).is_none_or(|((lasting, _), to_new)| {
            !lasting.iter().filter(|(_, day, _)| *day <= last_day).any(|(other, _, vector)| {
                *other != old.0 && to_new(*vector) > old.1 && self.may_follow(*other, new)
            })
        })
    }

    fn likeness_to(&self, place: Place) -> Option<impl Fn(StoredVector) -> f32> {
        let (_, vectors) = self.embedded()?;
        Some(vectors.likeness_to(vectors.find(self.row(place).fingerprint())?))
    }

    fn embedded(&self) -> Option<&Embedded<'a>> {
        let snapshot = self.snapshot?;
        Some(self.lasting.get_or_init(|| {
            let vectors = StoredVectors::of(snapshot);
            let lasting = self.places(|traits| !traits.is_passing()).filter_map(|at| {
                let vector = vectors.find(self.files[at.term_table].fingerprint(at.fact))?;
                Some((at, self.neighbours.day_number(at), vector))
            });
            // In the caches' order the CPU fetches ahead. No answer may depend on that order.
            let mut lasting: Vec<_> = lasting.collect();
            lasting.sort_unstable_by_key(|(.., vector)| *vector);
            (lasting, vectors)
        }))
    }

    fn places(&self, is_wanted: impl Fn(Traits) -> bool) -> impl Iterator<Item = Place> {
        let places = self.files.iter().enumerate().flat_map(|(term_table, file)| {
            (0..file.info.facts).map(move |fact| Place { term_table, fact })
        });
        places.filter(move |place| is_wanted(self.neighbours.traits(*place)))
    }

    /// Returns the earlier fact that a fact probably replaces.
    pub fn replaced_by(&self, new: Place) -> Option<Place> {
        let sentence = self.sentence(new)?;
        if self.neighbours.traits(new).is_passing() {
            return None;
        }
        let earlier = self.neighbours.lasting_near(new).into_iter();
        earlier.filter(|old| self.may_follow(*old, new)).find(|old| {
            let change =
                self.sentence(*old).and_then(|own| self.change((*old, &own), (new, &sentence)));
            change > Some(Change::Possible)
        })
    }

    fn row(&self, place: Place) -> CachedFact<'a> {
        self.files[place.term_table].row(place.fact)
    }

    /// Reads a fact, unless it is a task or a part of a procedure, or no longer holds.
    fn sentence(&self, place: Place) -> Option<Sentence> {
        let row = self.row(place);
        let stands_alone = !row.introduces && row.step.is_none() && row.done.is_none();
        (stands_alone && !row.has_expired(self.today) && !row.text.contains('\n'))
            .then(|| Sentence::new(row.key, row.text, &mut self.analyzer.borrow_mut()))
    }

    fn may_follow(&self, old: Place, new: Place) -> bool {
        let [before, after] = [old, new].map(|place| self.neighbours.day_number(place));
        if before == after && old.term_table == new.term_table {
            return old.fact < new.fact;
        }
        before <= after || self.is_undated(new)
    }

    /// A line that someone typed has no date, and may be of any day.
    fn is_undated(&self, place: Place) -> bool {
        let row = self.row(place);
        !row.is_stamped && row.date.is_none()
    }

    fn change(&self, old: (Place, &Sentence), new: (Place, &Sentence)) -> Option<Change> {
        new.1.change_to(old.1).filter(|_| self.may_bear_on(old, new))
    }

    /// Tells whether the places and dates of two facts allow one to be an update of the other.
    fn may_bear_on(&self, old: (Place, &Sentence), new: (Place, &Sentence)) -> bool {
        let (earlier, later) = (self.row(old.0), self.row(new.0));
        let [old_topic, new_topic] = [old.0, new.0].map(|at| self.files[at.term_table].topic());

        // "The port is 80" under one project says nothing of the port under another.
        let is_filed_alike = old_topic == new_topic && earlier.section == later.section;
        let is_unfiled = |topic: &str, section: Option<&str>| {
            section.is_none() && [DEFAULT_TOPIC, INDEX_TOPIC].contains(&topic)
        };
        let may_be_same_subject = is_filed_alike
            || old.1.has_named_subject()
            || old.1.has_subject()
                && (later.is_in_journal && !earlier.is_in_journal
                    || old_topic == new_topic && later.section.is_none()
                    || is_unfiled(old_topic, earlier.section)
                    || is_unfiled(new_topic, later.section)
                    || new.1.announces_change());
        // Like lines of one list, and the readings of a journal, mostly stand side by side.
        let is_in_order = match (earlier.is_stamped, later.is_stamped) {
            (true, true) => earlier.date < later.date || is_filed_alike,
            (true, false) => is_filed_alike || earlier.date < later.date,
            (false, _) => earlier.date < later.date,
        };
        let is_series = earlier.is_in_journal && later.is_in_journal;
        let is_meant = new.1.announces_change() || is_in_order && !is_series;
        let is_under_same_words = earlier.lead_in_hash == later.lead_in_hash
            || later.lead_ins.is_empty() && new.1.announces_change();
        // "Transferred a call to Priya", day after day, announces nothing about her.
        let is_formula = |place| self.neighbours.traits(place).contains(Traits::FORMULA);
        let is_chatter = is_formula(new.0) && !is_formula(old.0) && new.1.announces_change();
        may_be_same_subject && is_meant && is_under_same_words && !is_chatter
    }
}
