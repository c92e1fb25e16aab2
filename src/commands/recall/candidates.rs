//! What could be in an answer, before limit and budget.

use std::collections::BTreeMap;

use chrono::NaiveDate;
use foldhash::{HashMap, HashSet};

use super::Query;
use crate::error::Result;
use crate::search::{self, Place, Request};
use crate::snapshot::updates::Updates;
use crate::snapshot::{Fact, FileFacts, FileSet, Snapshot, meaning};
use crate::text::prose;

const LONGEST_NAME: usize = 300;
/// How many hits past the limit are checked for a later fact that stands for them.
const SPARE_HITS: usize = 20;
/// How many facts are checked for an update. A default budget holds fewer.
const MOST_MARKED: usize = 250;

pub(crate) struct Candidates<'a> {
    pub(crate) snapshot: &'a Snapshot<'a>,
    /// The files looked in, each with its number in its set: the live ones, then from
    /// `first_archived` on those of the archive.
    pub(crate) files: Vec<(usize, &'a FileFacts)>,
    pub(crate) first_archived: usize,
    pub pinned: Vec<Fact>,
    /// Best first; without a query, most worth keeping first.
    pub ranked: Vec<search::Hit>,
    /// For a fact, the later one that probably replaces it.
    outdated: HashMap<Place, Place>,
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
        let topic = query.topic.as_deref().map(|name| snapshot.topic_to_read(name)).transpose()?;
        let meant = |file_set: &'a FileSet| -> Vec<(usize, &'a FileFacts)> {
            let files = file_set.files.iter().map(|file| &**file).enumerate();
            files
                .filter(|(_, file)| topic.as_ref().is_none_or(|topic| file.topic() == topic))
                .collect()
        };
        let mut files = meant(snapshot.live()?);
        let first_archived = files.len();
        let archive =
            if is_blank && !query.archived { Vec::new() } else { meant(snapshot.archive()) };
        let (searched, put_away): (Vec<_>, Vec<_>) =
            archive.into_iter().partition(|(_, file)| query.archived || file.is_capped());
        files.extend(searched);
        let mut found = Self {
            snapshot,
            files,
            first_archived,
            pinned: Vec::new(),
            ranked: Vec::new(),
            outdated: HashMap::default(),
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
            (false, _) => meaning::rank(snapshot, &found.searched(), topic.is_none(), &request),
        };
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
            let capped = meant(snapshot.archive()).into_iter().filter(|(_, file)| file.is_capped());
            found.files.extend(capped);
        }
        found.find_updates(if is_blank { MOST_MARKED } else { limit.min(MOST_MARKED) }, is_blank);
        found.pinned = found.pinned_facts()?;
        Ok(found)
    }

    /// Counts the facts that match anywhere in the archive.
    pub(super) fn archived_matches(&self) -> usize {
        let is_archived = |at: Place| at.term_table >= self.first_archived && !self.is_label(at);
        self.put_away_matches + self.ranked.iter().filter(|hit| is_archived(hit.place)).count()
    }

    pub(super) fn searched(&self) -> Vec<&'a FileFacts> {
        self.files.iter().map(|(_, file)| *file).collect()
    }

    /// Returns the pinned facts of every topic, be it looked in or not.
    fn pinned_facts(&self) -> Result<Vec<Fact>> {
        let mut pinned = Vec::new();
        for (number, file) in self.snapshot.live()?.files.iter().enumerate() {
            let searched =
                self.files[..self.first_archived].binary_search_by_key(&number, |it| it.0);
            for &fact in
                file.info.pinned.iter().filter(|at| !file.row(**at).has_expired(self.today))
            {
                pinned.push(match searched {
                    Ok(term_table) => self.fact(Place { term_table, fact })?,
                    Err(_) => file.fact(fact),
                });
            }
        }
        Ok(pinned)
    }

    /// Drops those of the first hits that are archived and that a later fact stands for.
    fn drop_overridden(&mut self, count: usize) -> Result<()> {
        let mut by_topic: BTreeMap<&str, Vec<_>> = BTreeMap::new();
        for place in self.ranked.iter().take(count).map(|hit| hit.place) {
            let (file, row) = (self.file(place), self.file(place).row(place.fact));
            if place.term_table >= self.first_archived && !row.introduces {
                by_topic.entry(file.topic()).or_default().push((place, file, row));
            }
        }
        for (topic, facts) in by_topic {
            let overridden: HashSet<Place> =
                HashSet::from_iter(self.snapshot.overridden(topic, &facts)?);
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
        let updates = if is_blank { updates } else { updates.with_meaning(self.snapshot) };
        for (rank, old) in places.into_iter().enumerate() {
            // What expired or was put away is no update, even where it is asked for.
            let is_known =
                |at: Place| at.term_table < self.first_archived || self.file(at).is_capped();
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

    /// Tells whether a fact is not past its last day, or is in an archive that was asked for.
    pub(crate) fn holds(&self, place: Place) -> bool {
        self.has_whole_archive && place.term_table >= self.first_archived
            || !self.file(place).row(place.fact).has_expired(self.today)
    }
}

fn count_matches(files: &[(usize, &FileFacts)], request: Request<'_>) -> usize {
    if files.is_empty() {
        return 0;
    }
    let term_tables: Vec<_> = files.iter().map(|(_, file)| file.term_table()).collect();
    let hits =
        search::rank(&term_tables, &Request { include_expired: true, explain: 0, ..request });
    let is_label = |at: Place| files[at.term_table].1.info.labels.binary_search(&at.fact).is_ok();
    hits.iter().filter(|hit| !is_label(hit.place)).count()
}
