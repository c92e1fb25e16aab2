//! The search index of the transcripts, brought up to date before each use.
//!
//! A file whose stat changed is hashed again, so a hand edit counts at once and an append costs
//! only its new lines. A short tail is indexed in memory each time; a longer one is saved.

use std::io;

use foldhash::HashMap;

use super::manifest::{FULL, IndexedPart, Manifest, Run, segment_path};
use super::place::{self, Conversation};
use super::transcript::{self, TranscriptReader};
use crate::error::{Error, ErrorKind, Result, Warning, WarningKind};
use crate::search::{
    self, IndexPart, ReadAt, RunPlace, Segment, SegmentBuilder, SegmentError, TurnHit, TurnPlace,
    TurnRequest,
};
use crate::snapshot::{QueryText, Snapshot, StoredTurn, Vectors};
use crate::store::{Listed, platform};
use crate::text::names;
use crate::text::visible::counted;

/// Fewer bytes than this are indexed faster than a segment is worth keeping.
const WORTH_SAVING: u64 = 32 * 1024;
/// Stands for the segment that is being built.
const UNFINISHED: u64 = 0;

/// The index of one conversation's transcript, or of all.
pub(crate) struct Index<'a> {
    snapshot: &'a Snapshot<'a>,
    is_whole: bool,
    pub(super) files: Vec<Listed>,
    manifest: Manifest,
    segments: Vec<(u64, Segment)>,
}

/// A turn that a query found: the number of its file, and the hit.
pub(crate) type FoundTurn = (usize, TurnHit);

impl<'a> Index<'a> {
    pub fn open(snapshot: &'a Snapshot<'a>, conversation: Option<&Conversation>) -> Result<Self> {
        let files = place::transcripts(snapshot, conversation)?;
        let mut index = Self {
            snapshot,
            is_whole: conversation.is_none(),
            files,
            manifest: Manifest::default(),
            segments: Vec::new(),
        };
        if !index.files.is_empty() {
            index.refresh(Manifest::load(snapshot));
        }
        Ok(index)
    }

    pub fn turn_count(&self) -> usize {
        self.runs().map(|(_, run)| run.turns).sum()
    }

    /// Ranks the turns, by meaning too if a model is switched on.
    pub fn rank(&mut self, request: &TurnRequest<'_>) -> Result<Vec<FoundTurn>> {
        self.try_rank(request).or_else(|_| {
            self.refresh(Manifest::default());
            self.try_rank(request).map_err(|fault| {
                Error::new(ErrorKind::Io, fault.to_string(), "check the disk, then try again")
            })
        })
    }

    /// Embeds turns that have no vector yet, and returns how many are still without.
    #[cfg(feature = "semantic")]
    pub fn embed(&self) -> usize {
        self.cosines("").map_or(0, |(_, missing)| missing)
    }

    fn try_rank(&self, request: &TurnRequest<'_>) -> Result<Vec<FoundTurn>, SegmentError> {
        let part_of: HashMap<u64, usize> =
            self.segments.iter().zip(0..).map(|((id, _), part)| (*id, part)).collect();
        let mut places: Vec<Vec<Option<RunPlace>>> = vec![Vec::new(); self.segments.len()];
        // For each run, its file and the number of turns in all runs before it.
        let mut origins: HashMap<(usize, usize), (usize, usize)> = HashMap::default();
        let mut before = 0;
        for (file, run) in self.runs() {
            let (part, path) =
                (*part_of.get(&run.segment).ok_or(SegmentError::Damaged)?, &self.files[file].path);
            let length = places[part].len().max(run.number + 1);
            places[part].resize(length, None);
            let conversation = names::hash_parts([place::name_in(path)]);
            places[part][run.number] =
                Some(RunPlace { conversation, order: (file as u64, run.start) });
            origins.insert((part, run.number), (file, before));
            before += run.turns;
        }
        let parts = self
            .segments
            .iter()
            .zip(&places)
            .map(|((_, segment), runs)| IndexPart { segment, runs });
        let parts: Vec<IndexPart<'_>> = parts.collect();
        let origin = |place: TurnPlace| origins.get(&(place.part, place.run)).copied();
        let has_meaning = before > 0 && self.snapshot.agent.settings.semantic.is_some();
        let query =
            has_meaning.then(|| search::turn_query_to_embed(&parts, request)).transpose()?;
        let hits = match query.and_then(|query| self.cosines(&query)) {
            Some((cosines, _)) => search::rank_turns_with_meaning(&parts, request, |place| {
                *cosines.get(origin(place)?.1 + place.turn)?
            })?,
            None => search::rank_turns(&parts, request)?,
        };
        Ok(hits.into_iter().filter_map(|hit| Some((origin(hit.place)?.0, hit))).collect())
    }

    /// Returns the cosine of each turn with a query, in the order of the runs, and how many have
    /// none.
    fn cosines(&self, query: &str) -> Option<(Vec<Option<f32>>, usize)> {
        let vectors = Vectors::open(self.snapshot, "turns", self.is_whole)?;
        let (mut keys, mut places) = (Vec::new(), Vec::new());
        for (file, run) in self.runs() {
            let read = TranscriptReader::open(self.snapshot, &self.files[file].path).and_then(
                |mut reader| {
                    reader.each_line(run.start, |offset, line| {
                        let is_turn = if run.torn == 0 {
                            !line.trim_ascii().is_empty()
                        } else {
                            StoredTurn::parse(line).is_some()
                        };
                        if offset < run.end && is_turn {
                            keys.push(xxhash_rust::xxh3::xxh3_64(line.trim_ascii()));
                            places.push((file, offset));
                        }
                        offset < run.end
                    })
                },
            );
            read.ok()?;
        }
        let text_of = |at: usize| {
            let (file, offset) = places[at];
            let turn = TranscriptReader::open(self.snapshot, &self.files[file].path)
                .and_then(|mut reader| reader.after(offset, 1));
            turn.ok()
                .and_then(|mut turns| turns.pop())
                .map(|turn| search::turn_to_embed(&turn.text).to_owned())
                .unwrap_or_default()
        };
        // A transcript is named for its day.
        let day_of = |at: usize| self.files[places[at].0].path.rsplit('/').next();
        let cosines = vectors.cosines(&QueryText::new(query), &keys, day_of, text_of)?;
        let missing = cosines.iter().filter(|cosine| cosine.is_none()).count();
        Some((cosines, missing))
    }

    /// Returns the runs of the files in scope, each with the number of its file.
    fn runs(&self) -> impl Iterator<Item = (usize, &Run)> {
        let runs_of = |(number, file): (usize, &Listed)| {
            Some(self.manifest.files.get(&file.path)?.runs.iter().map(move |run| (number, run)))
        };
        self.files.iter().enumerate().filter_map(runs_of).flatten()
    }

    fn refresh(&mut self, mut manifest: Manifest) {
        let (snapshot, segments_before, files_before) =
            (self.snapshot, manifest.segments.len(), manifest.files.len());
        self.segments.clear();
        if self.is_whole {
            manifest
                .files
                .retain(|path, _| self.files.binary_search_by(|file| file.path.cmp(path)).is_ok());
        }
        let mut has_news = manifest.files.len() != files_before;
        for file in &self.files {
            has_news |= manifest
                .files
                .get_mut(&file.path)
                .is_some_and(|indexed| verify(snapshot, file, indexed));
        }
        manifest.compact();
        manifest.retain(|id| {
            let file = snapshot
                .cache_folder()
                .and_then(|folder| folder.open_to_read(&segment_path(id)).ok().flatten());
            let segment = file
                .and_then(|(file, stat)| Segment::open(SegmentFile { file, size: stat.size }).ok());
            segment.map(|segment| self.segments.push((id, segment))).is_some()
        });
        has_news |= manifest.segments.len() != segments_before;
        let unindexed = |file: &Listed| {
            file.stat
                .size
                .saturating_sub(manifest.files.get(&file.path).map_or(0, IndexedPart::end))
        };
        let is_saved = self.files.iter().map(unindexed).sum::<u64>() >= WORTH_SAVING;
        if let Some(folder) = snapshot.cache_folder().filter(|_| has_news && !is_saved) {
            manifest.save(snapshot, folder);
        }
        self.manifest = manifest;
        self.index_tails(is_saved);
        if let Some(folder) = snapshot.cache_folder().filter(|_| is_saved) {
            self.manifest.save(snapshot, folder);
        }
        self.warn_of_torn_lines();
    }

    /// Indexes what follows the last run of each file.
    fn index_tails(&mut self, is_saved: bool) {
        let mut builder = SegmentBuilder::default();
        for number in 0..self.files.len() {
            loop {
                let file = &self.files[number];
                let start = self.manifest.files.get(&file.path).map_or(0, IndexedPart::end);
                let run = (start < file.stat.size)
                    .then(|| read_run(self.snapshot, &file.path, start, &mut builder))
                    .transpose();
                let run = run.unwrap_or_else(|error| {
                    self.snapshot.warn_of_skipped(&error);
                    None
                });
                let Some(run) = run.filter(|run| run.end > start) else { break };
                let indexed = self.manifest.files.entry(file.path.clone()).or_default();
                indexed.verified = self.snapshot.view.is_settled(file).then_some(file.stat);
                indexed.runs.push(run);
                if builder.len() >= FULL {
                    self.finish(std::mem::take(&mut builder), is_saved);
                }
            }
        }
        self.finish(builder, is_saved);
    }

    fn finish(&mut self, builder: SegmentBuilder, is_saved: bool) {
        let mut runs = self
            .manifest
            .files
            .values_mut()
            .flat_map(|file| &mut file.runs)
            .filter(|run| run.segment == UNFINISHED)
            .peekable();
        if runs.peek().is_none() {
            return;
        }
        let (turns, bytes) = (builder.len(), builder.finish());
        // Two runs of the same words make the same bytes, and are two segments all the same.
        let mut id = xxhash_rust::xxh3::xxh3_64(&bytes);
        while id == UNFINISHED || self.segments.iter().any(|(taken, _)| *taken == id) {
            id = id.wrapping_add(1);
        }
        runs.for_each(|run| run.segment = id);
        if let Some(folder) = self.snapshot.cache_folder().filter(|_| is_saved) {
            let _ = folder.overwrite(&segment_path(id), &bytes);
        }
        self.manifest.segments.push((id, turns));
        self.segments.extend(Segment::open(bytes).ok().map(|segment| (id, segment)));
    }

    fn warn_of_torn_lines(&self) {
        for file in &self.files {
            let indexed = self.manifest.files.get(&file.path);
            let unfinished = usize::from(indexed.map_or(0, IndexedPart::end) < file.stat.size);
            let torn = unfinished
                + indexed.iter().flat_map(|file| &file.runs).map(|run| run.torn).sum::<usize>();
            if torn > 0 {
                let message = format!(
                    "{}: passed over {} that cannot be read; `mem check` locates them",
                    file.path,
                    counted(torn, "line")
                );
                self.snapshot.warn(Warning::new(WarningKind::Damaged, message));
            }
        }
    }
}

/// Drops the runs of a file from the first whose bytes have changed. Returns whether anything is
/// now known that was not.
fn verify(snapshot: &Snapshot<'_>, file: &Listed, indexed: &mut IndexedPart) -> bool {
    let stat = snapshot.view.is_settled(file).then_some(file.stat);
    if stat.is_some() && indexed.verified == stat {
        return false;
    }
    let mut reader = TranscriptReader::open(snapshot, &file.path).ok();
    let holds = |run: &&Run| {
        reader.as_mut().is_some_and(|reader| {
            reader.hash(run.start..run.end).is_ok_and(|hash| hash == run.hash)
        })
    };
    let sound = indexed.runs.iter().take_while(holds).count();
    let has_news = sound < indexed.runs.len() || indexed.verified != stat;
    indexed.runs.truncate(sound);
    indexed.verified = stat;
    has_news
}

/// Adds the turns of a file from `start` on to a segment, until the file ends or the segment is full.
fn read_run(
    snapshot: &Snapshot<'_>,
    path: &str,
    start: u64,
    builder: &mut SegmentBuilder,
) -> Result<Run> {
    let guard = &snapshot.agent.guard;
    let mut run = Run {
        segment: UNFINISHED,
        number: builder.start_run(),
        start,
        end: start,
        hash: 0,
        turns: 0,
        torn: 0,
    };
    let mut hasher = xxhash_rust::xxh3::Xxh3::new();
    TranscriptReader::open(snapshot, path)?.each_line(start, |locator, bytes| {
        match StoredTurn::parse(bytes) {
            Some(line) => {
                let (role, text) = (guard.redact(&line.role), guard.redact(&line.text));
                builder.push(&search::Turn {
                    role: &role,
                    text: &text,
                    at: transcript::time_of(&line, path),
                    locator,
                });
                run.turns += 1;
            }
            None if bytes.trim_ascii().is_empty() => {}
            // The rest of a last line may yet be written.
            None if !bytes.ends_with(b"\n") => return false,
            None => run.torn += 1,
        }
        hasher.update(bytes);
        run.end += bytes.len() as u64;
        builder.len() < FULL
    })?;
    Ok(Run { hash: hasher.digest(), ..run })
}

struct SegmentFile {
    file: std::fs::File,
    size: u64,
}

impl ReadAt for SegmentFile {
    fn size(&self) -> io::Result<u64> {
        Ok(self.size)
    }

    fn read_exact_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        platform::read_exact_at(&self.file, buffer, offset)
    }
}
