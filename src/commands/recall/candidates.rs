//! What could be in an answer, before limit and budget.

use std::collections::BTreeMap;
use std::ptr;

use chrono::NaiveDate;
use foldhash::{HashMap, HashSet};

use super::Query;
use crate::error::Result;
use crate::search::{self, Place, Request};
use crate::snapshot::shared::{MemoryFile, Overrides};
use crate::snapshot::updates::Updates;
use crate::snapshot::{Fact, FileFacts, Snapshot, meaning};
use crate::text::prose;

const LONGEST_NAME: usize = 300;
/// How many hits past the limit are checked for a later fact that stands for them.
const SPARE_HITS: usize = 20;
/// How many facts are checked for an update. A default budget holds fewer.
const MOST_MARKED: usize = 250;

pub(crate) struct Candidates<'a> {
    pub(crate) snapshot: &'a Snapshot<'a>,
    /// The files looked in: the live ones, then from `first_archived` on those of the archive.
    files: Vec<MemoryFile<'a>>,
    pub(crate) first_archived: usize,
    pub pinned: Vec<Fact>,
    /// Best first; without a query, most worth keeping first.
    pub ranked: Vec<search::Hit>,
    /// For a fact, the later one that probably replaces it.
    outdated: HashMap<Place, Place>,
    overrides: Overrides<'a>,
    /// The facts that stand in for pinned ones of a shared memory.
    stand_ins: HashSet<Place>,
    /// With no query, the facts that are passing remarks.
    pub(super) passing: HashSet<Place>,
    /// How many facts match in the part of the archive that is not looked in.
    pub(super) put_away_matches: usize,
    has_whole_archive: bool,
    today: NaiveDate,
    /// The text of the query, unless it is too long to be the name of anything.
    pub(crate) query: String,
}

impl<'a> Candidates<'a> {
    /// Finds what a recall could give.
    pub fn asked(snapshot: &'a Snapshot<'a>, query: &Query) -> Result<Self> {
        Self::find(snapshot, query, false)
    }

    /// Finds what clearly bears on a message that need not be after any fact.
    pub fn unasked(snapshot: &'a Snapshot<'a>, message: &str) -> Result<Self> {
        Self::find(snapshot, &Query::new(prose::without_pasted(message)), true)
    }

    fn find(snapshot: &'a Snapshot<'a>, query: &Query, is_unasked: bool) -> Result<Self> {
        let (today, is_blank) = (snapshot.agent.clock().today(), query.text.trim().is_empty());
        let topic = query.topic.as_deref().map(|name| snapshot.topic_in_each(name)).transpose()?;
        let meant = |mut files: Vec<MemoryFile<'a>>| {
            files.retain(|file| {
                topic.as_ref().is_none_or(|it| file.facts.topic() == it[file.memory])
            });
            files
        };
        let mut files = meant(snapshot.live_files()?);
        let first_archived = files.len();
        let archive = if is_blank && !query.archived {
            Vec::new()
        } else {
            meant(snapshot.archived_files()?)
        };
        let (searched, put_away): (Vec<_>, Vec<_>) =
            archive.into_iter().partition(|file| query.archived || file.facts.is_capped());
        files.extend(searched);
        let mut found = Self {
            snapshot,
            files,
            first_archived,
            pinned: Vec::new(),
            ranked: Vec::new(),
            outdated: HashMap::default(),
            overrides: Overrides::of(snapshot)?,
            stand_ins: HashSet::default(),
            passing: HashSet::default(),
            put_away_matches: 0,
            has_whole_archive: query.archived,
            today,
            query: Some(&query.text)
                .filter(|it| it.len() <= LONGEST_NAME)
                .cloned()
                .unwrap_or_default(),
        };

        let explain = if query.explain { usize::MAX } else { 0 };
        let request = Request {
            query: &query.text,
            today,
            include_expired: query.archived,
            is_unasked,
            explain,
        };
        let ranked = match (is_blank, is_unasked) {
            (true, true) => Vec::new(),
            (true, false) => found.by_worth(topic.is_some()),
            (false, _) => meaning::rank(&found.files, topic.is_none(), &request),
        };
        let ranked = if is_blank { ranked } else { found.with_stand_ins(ranked) };
        found.ranked = match query.archived || is_blank {
            true => ranked.into_iter().filter(|hit| found.holds(hit.place)).collect(),
            false => ranked,
        };
        let limit = query.limit.unwrap_or(super::DEFAULT_LIMIT);
        if !query.archived && !is_blank {
            found.drop_overridden(limit.saturating_add(SPARE_HITS))?;
            found.put_away_matches = if is_unasked { 0 } else { count_matches(&put_away, request) };
        }
        if is_blank && !is_unasked && !query.archived && !found.ranked.is_empty() {
            // Only live facts load, but the update of one may have gone to the archive.
            let capped = meant(snapshot.archived_files()?);
            found.files.extend(capped.into_iter().filter(|file| file.facts.is_capped()));
        }
        found.find_updates(if is_blank { MOST_MARKED } else { limit.min(MOST_MARKED) }, is_blank);
        found.find_pinned()?;
        found.ranked.retain(|hit| !(is_blank && found.stand_ins.contains(&hit.place)));
        Ok(found)
    }

    /// Counts the facts that match anywhere in the archive.
    pub(super) fn archived_matches(&self) -> usize {
        let is_archived = |at: Place| at.term_table >= self.first_archived && !self.is_label(at);
        self.put_away_matches + self.ranked.iter().filter(|hit| is_archived(hit.place)).count()
    }

    pub(super) fn searched(&self) -> Vec<&'a FileFacts> {
        self.files.iter().map(|file| file.facts).collect()
    }

    fn place_of(&self, (file, fact): (MemoryFile<'_>, usize)) -> Option<Place> {
        let term_table = self.files.iter().position(|own| ptr::eq(own.facts, file.facts))?;
        Some(Place { term_table, fact })
    }

    /// Gives the rank of each shared fact that is overridden to the fact that overrides it.
    fn with_stand_ins(&self, mut hits: Vec<search::Hit>) -> Vec<search::Hit> {
        if !self.overrides.is_empty() {
            let mut seen = HashSet::default();
            hits.retain_mut(|hit| {
                let stand_in = self.overrides.of_fact(self.file(hit.place), hit.place.fact);
                let place = stand_in.map_or(Some(hit.place), |it| self.place_of(it));
                place.inspect(|place| hit.place = *place).is_some_and(|place| seen.insert(place))
            });
        }
        hits
    }

    /// Finds the pinned facts of every topic, be it looked in or not. The shared ones come first,
    /// since they are the owner's and the same for every agent.
    fn find_pinned(&mut self) -> Result<()> {
        let mut files = self.snapshot.live_files()?;
        files.sort_by_key(|file| file.memory == 0);
        let mut given = HashSet::default();
        for file in files {
            let pins = file.facts.info.pinned.iter().copied();
            for at in pins.filter(|at| !file.facts.row(*at).has_expired(self.today)) {
                let stand_in = self.overrides.of_fact(file.facts, at);
                let (file, at) = stand_in.unwrap_or((file, at));
                let place = self.place_of((file, at));
                self.stand_ins.extend(stand_in.and(place));
                if given.insert((ptr::from_ref(file.facts), at)) {
                    self.pinned.push(place.map_or_else(|| file.fact(at), |it| self.fact(it))?);
                }
            }
        }
        Ok(())
    }

    /// Drops those of the first hits that are archived and that a later fact stands for.
    fn drop_overridden(&mut self, count: usize) -> Result<()> {
        let mut by_topic: BTreeMap<(usize, &str), Vec<_>> = BTreeMap::new();
        for place in self.ranked.iter().take(count).map(|hit| hit.place) {
            let MemoryFile { memory, facts, .. } = self.files[place.term_table];
            let row = facts.row(place.fact);
            if place.term_table >= self.first_archived && !row.introduces {
                by_topic.entry((memory, facts.topic())).or_default().push((place, facts, row));
            }
        }
        for ((_, topic), facts) in by_topic {
            let snapshot = self.files[facts[0].0.term_table].snapshot;
            let overridden: HashSet<Place> =
                HashSet::from_iter(snapshot.overridden(topic, &facts)?);
            self.ranked.retain(|hit| !overridden.contains(&hit.place));
        }
        Ok(())
    }

    /// Notes which of the first `count` hits and of the pinned facts are outdated. With a query, the
    /// update of a hit goes ahead of it.
    fn find_updates(&mut self, count: usize, is_blank: bool) {
        let files = self.searched();
        let term_tables: Vec<_> = files.iter().map(|file| file.term_table()).collect();
        let pins =
            files[..self.first_archived].iter().enumerate().flat_map(|(term_table, file)| {
                file.info.pinned.iter().map(move |&fact| Place { term_table, fact })
            });
        let hits = self.ranked.iter().take(count).map(|hit| hit.place);
        let places: Vec<Place> = hits.chain(pins).collect();
        if places.is_empty() {
            return;
        }
        let updates =
            Updates::new(&files, search::Neighbours::only_of(&term_tables, &places), self.today);
        // Only a query brings the vectors up to date, and an answer must not depend on a cache.
        let updates = if is_blank { updates } else { updates.with_meaning(self.snapshot, &places) };
        for (rank, old) in places.into_iter().enumerate() {
            // What expired or was put away is no update, even where it is asked for.
            // Nor does a fact of one agent update that of another.
            let is_known = |at: Place| {
                (at.term_table < self.first_archived || self.file(at).is_capped())
                    && self.files[at.term_table].memory == self.files[old.term_table].memory
                    && self.overrides.of_fact(self.file(at), at.fact).is_none()
            };
            // A fact that only bears on a hit takes the place of an answer, so just one is served.
            let is_best = rank == 0 && !self.ranked.is_empty();
            let nearest = || is_best.then(|| updates.later_on_same_matter(old)).flatten();
            let update = updates.of(old).or_else(nearest);
            let Some(update) = update.filter(|it| is_known(it.place)) else { continue };
            self.outdated.extend(update.replaces.then_some((old, update.place)));
            if !is_blank && (update.replaces || is_best) {
                search::put_ahead(&mut self.ranked, update.place, old, update.replaces);
            }
        }
    }

    pub fn fact(&self, place: Place) -> Result<Fact> {
        let later = self.outdated.get(&place).map(|later| self.plain_fact(*later)).transpose()?;
        Ok(Fact { outdated_by: later.map(|later| later.id), ..self.plain_fact(place)? })
    }

    fn plain_fact(&self, place: Place) -> Result<Fact> {
        self.files[place.term_table].fact(place.fact)
    }

    pub(crate) fn file(&self, place: Place) -> &'a FileFacts {
        self.files[place.term_table].facts
    }

    pub fn is_pinned(&self, place: Place) -> bool {
        place.term_table < self.first_archived
            && self.file(place).info.pinned.binary_search(&place.fact).is_ok()
            || self.stand_ins.contains(&place)
    }

    /// Tells whether a fact is a lead-in that is given with its facts, and never by itself.
    pub(crate) fn is_label(&self, place: Place) -> bool {
        self.file(place).info.labels.binary_search(&place.fact).is_ok()
    }

    /// Tells whether a fact is neither overridden nor past its last day. In an archive that was asked
    /// for, the day does not count.
    pub(crate) fn holds(&self, place: Place) -> bool {
        (self.has_whole_archive && place.term_table >= self.first_archived
            || !self.file(place).row(place.fact).has_expired(self.today))
            && self.overrides.of_fact(self.file(place), place.fact).is_none()
    }
}

fn count_matches(files: &[MemoryFile<'_>], request: Request<'_>) -> usize {
    if files.is_empty() {
        return 0;
    }
    let term_tables: Vec<_> = files.iter().map(|file| file.facts.term_table()).collect();
    let hits =
        search::rank(&term_tables, &Request { include_expired: true, explain: 0, ..request });
    let is_label =
        |at: Place| files[at.term_table].facts.info.labels.binary_search(&at.fact).is_ok();
    hits.iter().filter(|hit| !is_label(hit.place)).count()
}
