//! Keeping memory small: a warning over a soft cap, and the archive over a hard one.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::Transaction;
use super::archive::{self, Cut};
use super::open_file::OpenFile;
use super::policy::CapRule;
use crate::config::Caps;
use crate::document::Document;
use crate::error::{Error, ErrorKind, Result, Warning, WarningKind};
use crate::snapshot::{ArchiveReason, FileFacts, FileSet, Snapshot, stub};
use crate::store;
use crate::text::visible::{size, some_of};

/// How far a topic is cut down.
#[derive(Clone, Copy, PartialEq, Eq)]
enum CutDepth {
    Newest,
    Pinned,
    Mention,
}

/// Refuses a change that takes the pinned facts over their cap: they cannot be archived.
pub(crate) fn refuse_excess_pins(transaction: &Transaction<'_>) -> Result<()> {
    let has_pins = |open_file: &OpenFile| {
        open_file.document().facts().any(|(_, fact)| fact.wording.stamp.pinned)
    };
    if transaction.policy.caps == CapRule::Nowhere || !transaction.changed().any(has_pins) {
        return Ok(());
    }
    let cap = transaction.snapshot.agent.settings.caps.pinned;
    let bytes = transaction.live()?.pinned_bytes();
    if bytes <= cap || bytes <= transaction.snapshot.live()?.pinned_bytes() {
        return Ok(());
    }
    let message = format!("pinned facts would have {bytes} bytes, over their cap of {}", size(cap));
    Err(Error::new(
        ErrorKind::Limit,
        message,
        "unpin or shorten one; `mem recall` lists them first",
    ))
}

/// Moves to the archive what is over a hard cap. Each topic is cut once, however deep.
pub(crate) fn apply(transaction: &mut Transaction<'_>) -> Result<()> {
    let (rule, caps) = (transaction.policy.caps, transaction.snapshot.agent.settings.caps);
    let (before, now) = (transaction.snapshot.live()?, transaction.live()?);
    let is_due = |bytes: u64, before: u64, hard: u64| {
        bytes > hard
            && (rule == CapRule::Everywhere || (rule == CapRule::WhereGrown && bytes > before))
    };

    let topics = now.topics().filter(|file| file.info.secret_in_name.is_none());
    let mut topics: Vec<&FileFacts> = topics.map(|file| &**file).collect();
    // The others must not pay for a file that cannot be cut.
    let mut plan = PlannedCuts {
        cuts: BTreeMap::new(),
        total: topics.iter().map(|file| file.info.bytes).sum(),
    };
    for file in topics.iter().filter(|file| file.info.bytes > caps.topic.hard) {
        let was =
            before.get(&file.info.path).filter(|_| !transaction.grown.contains(&file.info.path));
        let was = was.map_or(0, |file| file.info.bytes);
        if is_due(file.info.bytes, was, caps.topic.hard) {
            plan.deepen(transaction, file, CutDepth::Newest)?;
        }
    }
    // An agent that was over its cap already has grown if the write did, whatever was cut since.
    let was = if transaction.grown.is_empty() { before.bytes() } else { 0 };
    if plan.total > caps.agent.hard && is_due(now.bytes(), was, caps.agent.hard) {
        for depth in [CutDepth::Newest, CutDepth::Pinned, CutDepth::Mention] {
            topics.sort_by_cached_key(|file| (Reverse(plan.size_of(file)), file.info.newest));
            for file in &topics {
                if plan.total > caps.agent.soft {
                    plan.deepen(transaction, file, depth)?;
                }
            }
        }
    }
    for (path, (cut, _)) in plan.cuts {
        archive::apply(transaction, &path, cut, ArchiveReason::Cap)?;
    }
    Ok(())
}

/// The cuts chosen so far, each with the size that it leaves.
struct PlannedCuts {
    cuts: BTreeMap<String, (Cut, u64)>,
    total: u64,
}

impl PlannedCuts {
    fn size_of(&self, file: &FileFacts) -> u64 {
        self.cuts.get(&file.info.path).map_or(file.info.bytes, |(_, bytes)| *bytes)
    }

    /// Plans to cut a topic to `depth`, if that makes it smaller.
    fn deepen(
        &mut self,
        transaction: &mut Transaction<'_>,
        file: &FileFacts,
        depth: CutDepth,
    ) -> Result<()> {
        let (path, snapshot) = (&file.info.path, transaction.snapshot);
        let caps = snapshot.agent.settings.caps;
        if depth == CutDepth::Newest && file.info.bytes <= caps.topic.soft / 2 {
            return Ok(());
        }
        let order: Vec<usize> = file
            .rows()
            .map(|row| transaction.fresh.get(&row.identity).copied().unwrap_or(0))
            .collect();
        let (last_written, link) =
            (transaction.written, archive::next_path(transaction, file.topic()));
        let open_file = transaction.open(path)?;
        let document = open_file.document();
        let facts = || document.facts().zip(&order);
        let stays = facts().filter(|((at, _), order)| {
            document.is_pinned(*at)
                || (**order > 0 && **order == last_written)
                || open_file.is_tied(&snapshot.scanner, *at)
        });
        let mut kept: BTreeSet<usize> = stays.map(|((at, _), _)| at).collect();
        if depth == CutDepth::Newest {
            let ranked = facts()
                .zip(document.recency(open_file.dating.day()))
                .map(|(((at, _), order), date)| (*order, date, at));
            let mut ranked: Vec<_> = ranked.collect();
            ranked.sort_unstable();
            keep_newest(open_file, &mut kept, ranked.iter().rev().map(|(.., at)| *at), &caps);
        }
        let cut = if depth == CutDepth::Mention && kept.is_empty() && path != store::INDEX {
            Ok(Some(Cut::whole(document)))
        } else {
            Cut::to_stub(open_file, &kept, &link)
        };
        match cut {
            Ok(Some(cut)) => {
                let (was, bytes) = (self.size_of(file), cut.size_left(open_file));
                if bytes < was {
                    self.total -= was - bytes;
                    self.cuts.insert(path.clone(), (cut, bytes));
                }
            }
            Ok(None) => {}
            // A write never fails for a cap.
            Err(error) => snapshot.warn(Warning::new(
                WarningKind::HardCap,
                format!("not archived: {error}; {}", error.hint()),
            )),
        }
        Ok(())
    }
}

/// Adds facts to `kept`, in the order given, while they fit in half the soft cap and the whole stub
/// stays under it. A lead-in is kept for its facts, and a short numbered list whole or not at all.
fn keep_newest(
    open_file: &OpenFile,
    kept: &mut BTreeSet<usize>,
    newest_first: impl Iterator<Item = usize>,
    caps: &Caps,
) {
    let document: &Document = open_file.document();
    // Two bytes stand for the blank line that may set a block apart.
    let size_of = |at: usize| open_file.size_of(document.lines_of(at)) + 2;
    let mut counted =
        document.with_context(kept.iter().copied().filter(|at| document.is_pinned(*at)));
    let fixed: u64 = counted.iter().copied().chain(document.head()).map(size_of).sum();
    let stub_line = open_file.size_of(&stub::stub_line(&open_file.path, &open_file.path)) + 64;
    let mut room = (caps.topic.soft / 2).min(caps.topic.soft.saturating_sub(fixed + stub_line));
    let longest = room / 2;
    let mut procedures: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
    let lists: BTreeMap<usize, usize> =
        document.facts().map(|(at, _)| at).zip(document.lists()).collect();
    lists.iter().for_each(|(at, list)| procedures.entry(*list).or_default().push(*at));
    procedures.retain(|_, facts| {
        let is_step =
            |at: &usize| document.reading(*at).is_some_and(|fact| fact.wording.step.is_some());
        facts.iter().any(is_step) && facts.iter().copied().map(size_of).sum::<u64>() <= longest
    });
    for at in newest_first.filter(|at| !document.is_lead_in(*at)) {
        let facts = procedures.get(&lists[&at]).map_or(std::slice::from_ref(&at), Vec::as_slice);
        let blocks = &document.with_context(facts.iter().copied()) - &counted;
        let size: u64 = blocks.iter().copied().map(size_of).sum();
        if size <= room {
            room -= size;
            counted.extend(blocks);
            kept.extend(facts);
        } else if size <= longest || kept.contains(&at) {
            // One long fact does not end the run of newest facts; a full stub does.
            return;
        }
    }
}

/// Returns the warning that memory is over a soft cap, if it is.
pub(crate) fn soft_warning(caps: &Caps, live: &FileSet) -> Option<Warning> {
    let mut over: Vec<_> = live.topics().filter(|file| file.info.bytes > caps.topic.soft).collect();
    over.sort_by_key(|file| Reverse(file.info.bytes));
    let describe =
        |name: &str, bytes: u64, cap: u64| format!("{name} {} of {}", size(bytes), size(cap));
    let whole = (live.bytes() > caps.agent.soft)
        .then(|| describe("all topics", live.bytes(), caps.agent.soft));
    let topics = over.iter().map(|file| describe(file.topic(), file.info.bytes, caps.topic.soft));
    let over: Vec<String> = whole.into_iter().chain(topics).collect();
    let message = format!(
        "Memory is over its soft cap ({}). Run `mem consolidate --brief`. Memory is current state: \
         replace rather than append, and store no secrets.",
        some_of(&over, 2)
    );
    (!over.is_empty()).then(|| Warning::new(WarningKind::SoftCap, message))
}

/// Warns of the caps that memory is over.
pub(crate) fn warn(snapshot: &Snapshot<'_>, live: &FileSet) {
    let caps = &snapshot.agent.settings.caps;
    soft_warning(caps, live).into_iter().for_each(|warning| snapshot.warn(warning));
    let topics =
        live.topics().filter(|file| file.info.bytes > caps.topic.hard).map(|file| file.topic());
    let over: Vec<&str> = (live.bytes() > caps.agent.hard)
        .then_some("all topics")
        .into_iter()
        .chain(topics)
        .collect();
    if !over.is_empty() {
        let message = format!(
            "over the hard cap: {}; the next write there, or `mem consolidate`, archives what it can",
            some_of(&over, 3)
        );
        snapshot.warn(Warning::new(WarningKind::HardCap, message));
    }
}
