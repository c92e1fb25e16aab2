//! The vectors of facts and turns, cached so that only what is new is embedded.

mod records;

use std::cell::{OnceCell, RefCell};
use std::cmp::Reverse;
use std::rc::Rc;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

pub(crate) use self::records::Probe;
use self::records::{Format, Records};
use super::Snapshot;
use crate::embedding::{self, Model};
use crate::error::{Error, Result, Warning, WarningKind};
use crate::store::{cache, layout};

/// The most texts that one command embeds, since writers wait while it does.
const MOST_EMBEDDED: usize = 4000;
/// How many texts are embedded between two saves.
const BATCH: usize = 256;

/// What a snapshot has opened, so that it does so once.
#[derive(Default)]
pub(super) struct Opened {
    /// `None` inside if the model cannot be opened.
    model: OnceCell<Option<Arc<Model>>>,
    caches: RefCell<HashMap<String, Rc<RefCell<Records>>>>,
}

/// A query that is embedded once, however many caches it is compared with.
pub(crate) struct QueryText<'a> {
    text: &'a str,
    /// By the identity of their model.
    vectors: RefCell<HashMap<u64, Vec<f32>>>,
}

impl<'a> QueryText<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, vectors: RefCell::default() }
    }

    fn probe(&self, model: &Model) -> Result<Probe> {
        let mut vectors = self.vectors.borrow_mut();
        let vector = vectors.entry(model.identity).or_default();
        if vector.is_empty() {
            *vector = model.embedder.embed(&[self.text])?.concat();
        }
        Ok(Probe::of(vector))
    }
}

/// One cache of vectors, and the model that fills it.
pub(crate) struct Vectors<'a> {
    snapshot: &'a Snapshot<'a>,
    model: &'a Model,
    path: String,
    records: Rc<RefCell<Records>>,
    /// Whether the caller asks for all that the cache should hold.
    is_whole: bool,
}

impl<'a> Vectors<'a> {
    /// Returns `None` if no model is switched on or, with a warning, if it cannot be opened.
    pub fn open(snapshot: &'a Snapshot<'a>, name: &str, is_whole: bool) -> Option<Self> {
        let name_of_model = snapshot.agent.settings.semantic.as_ref()?;
        let open = || {
            embedding::open(name_of_model, &snapshot.agent.root.models_path())
                .map_err(|error| fall_back(snapshot, &error.into()))
                .ok()
        };
        let model = snapshot.vectors.model.get_or_init(open).as_deref()?;
        let path = format!("{}/vectors-{name}{}", layout::CACHE_FOLDER, cache::MAPPED);
        let read = || {
            let seed = cache::seed(model.identity ^ snapshot.cache_fingerprint());
            let format = Format { dimensions: model.embedder.dimensions(), seed };
            Rc::new(Records::read(snapshot.cache_folder(), &path, format).into())
        };
        let records =
            snapshot.vectors.caches.borrow_mut().entry(path.clone()).or_insert_with(read).clone();
        Some(Self { snapshot, model, path, records, is_whole })
    }

    /// Returns the calibrated cosine of `query` with each text. A text is known by its key, and
    /// `text_of` is asked for it, by its position, only if it has no vector yet. The texts with the
    /// latest `time_of` are embedded first.
    pub fn cosines<T: Ord>(
        &self,
        query: &QueryText<'_>,
        keys: &[u64],
        time_of: impl Fn(usize) -> T,
        text_of: impl Fn(usize) -> String,
    ) -> Option<Vec<Option<f32>>> {
        let cosines = self
            .try_cosines(query, keys, time_of, text_of)
            .map_err(|error| fall_back(self.snapshot, &error))
            .ok()?;
        let missing = cosines.iter().filter(|cosine| cosine.is_none()).count();
        if missing > 0 {
            let message = format!(
                "{missing} texts are not embedded yet, and are matched by their words only; run `mem semantic index`"
            );
            self.snapshot.warn(Warning::new(WarningKind::Semantic, message));
        }
        Some(cosines)
    }

    /// Returns the number of the vector that is cached for a text. The model is not run.
    pub fn find(&self, key: u64) -> Option<u32> {
        self.records.borrow().find(key)
    }

    pub fn probe(&self, number: u32) -> Probe {
        self.records.borrow().probe(number)
    }

    /// Returns the calibrated cosine of a cached vector with another.
    pub fn likeness(&self, number: u32, probe: &Probe) -> f32 {
        self.model.calibration.standard(self.records.borrow().cosine(number, probe))
    }

    fn try_cosines<T: Ord>(
        &self,
        query: &QueryText<'_>,
        keys: &[u64],
        time_of: impl Fn(usize) -> T,
        text_of: impl Fn(usize) -> String,
    ) -> Result<Vec<Option<f32>>> {
        let query = query.probe(self.model)?;
        // In the file's order the CPU fetches ahead, which is several times as fast.
        let count = self.records.borrow().len() as u32;
        let all: Vec<f32> = (0..count).map(|number| self.likeness(number, &query)).collect();
        let known = |key: &u64| Some(all[self.find(*key)? as usize]);
        let mut cosines: Vec<_> = keys.iter().map(known).collect();
        let unknown: Vec<usize> = (0..keys.len()).filter(|at| cosines[*at].is_none()).collect();
        self.compact(keys, keys.len() - unknown.len());
        let mut seen = HashSet::default();
        let mut missing: Vec<usize> =
            unknown.iter().copied().rev().filter(|at| seen.insert(keys[*at])).collect();
        missing.sort_by_cached_key(|at| Reverse(time_of(*at)));
        missing.truncate(if self.snapshot.agent.is_hurried { BATCH } else { MOST_EMBEDDED });
        for batch in missing.chunks(BATCH) {
            let texts: Vec<String> = batch.iter().map(|at| text_of(*at)).collect();
            let texts: Vec<&str> = texts.iter().map(String::as_str).collect();
            let keys = batch.iter().map(|at| keys[*at]);
            let vectors: Vec<_> = keys.zip(self.model.embedder.embed(&texts)?).collect();
            self.records.borrow_mut().add(self.snapshot.cache_folder(), &self.path, &vectors);
        }
        for at in unknown {
            cosines[at] = self.find(keys[at]).map(|number| self.likeness(number, &query));
        }
        Ok(cosines)
    }

    /// Rids the file of its dead records once they are most of it. `found` of the `keys` have one.
    fn compact(&self, keys: &[u64], found: usize) {
        let records = self.records.borrow();
        if let Some(folder) = self.snapshot.cache_folder()
            && records.len() > 2 * found + BATCH
            && (self.is_whole || found == 0)
        {
            let keys: HashSet<u64> = keys.iter().copied().collect();
            records.compact(folder, &self.path, |key| !self.is_whole || keys.contains(&key));
        }
    }
}

fn fall_back(snapshot: &Snapshot<'_>, error: &Error) {
    snapshot.warn(Warning::new(
        WarningKind::Semantic,
        format!("matching by words only: {error}; {}", error.hint()),
    ));
}
