//! Keeping memory small: a warning over a soft cap, and the archive over a hard one.

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::Transaction;
use super::archive::{self, Cut};
use super::open_file::OpenFile;
use super::policy::CapRule;
use crate::config::Caps;
use crate::document::Document;
use crate::error::{Error, ErrorKind, Result, Warning, WarningKind};
use crate::snapshot::{
    ArchiveReason, FileFacts, FileSet, Priority, Snapshot, Worth, priorities, stub,
};
use crate::store;
use crate::text::visible::{size, some_of};

/// How far a topic is cut down.
#[derive(Clone, Copy, PartialEq, Eq)]
enum CutDepth {
    /// The facts that are worth less than this go.
    Under(Worth),
    /// What is worth most stays, in a part of the soft cap.
    Best,
    Pinned,
    /// The file goes, unless it has a pinned fact.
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
    let topics: Vec<&FileFacts> = topics.map(|file| &**file).collect();
    // The others must not pay for a file that cannot be cut.
    let mut plan = PlannedCuts {
        topics: &topics,
        priorities: OnceCell::new(),
        cuts: BTreeMap::new(),
        total: topics.iter().map(|file| file.info.bytes).sum(),
    };
    for file in topics.iter().filter(|file| file.info.bytes > caps.topic.hard) {
        let was =
            before.get(&file.info.path).filter(|_| !transaction.grown.contains(&file.info.path));
        let was = was.map_or(0, |file| file.info.bytes);
        if is_due(file.info.bytes, was, caps.topic.hard) {
            plan.deepen(transaction, file, CutDepth::Best)?;
        }
    }
    // An agent that was over its cap already has grown if the write did, whatever was cut since.
    let was = if transaction.grown.is_empty() { before.bytes() } else { 0 };
    if plan.total > caps.agent.hard && is_due(now.bytes(), was, caps.agent.hard) {
        plan.fit_agent(transaction)?;
    }
    for (path, (cut, _)) in plan.cuts {
        archive::apply(transaction, &path, cut, ArchiveReason::Cap)?;
    }
    Ok(())
}

/// The cuts chosen so far, each with the size that it leaves.
struct PlannedCuts<'a> {
    topics: &'a [&'a FileFacts],
    /// By path. Most writes cut nothing, and never work these out.
    priorities: OnceCell<BTreeMap<&'a str, Vec<Priority>>>,
    cuts: BTreeMap<String, (Cut, u64)>,
    total: u64,
}

impl PlannedCuts<'_> {
    fn priorities_of(&self, file: &FileFacts) -> &[Priority] {
        let paths = self.topics.iter().map(|file| file.info.path.as_str());
        let all = self.priorities.get_or_init(|| paths.zip(priorities(self.topics)).collect());
        &all[file.info.path.as_str()][..file.info.facts]
    }

    fn is_mostly_curated(&self, file: &FileFacts) -> bool {
        let curated = self.priorities_of(file).iter().filter(|it| it.worth == Worth::Curated);
        2 * curated.count() > file.info.facts
    }

    fn size_of(&self, file: &FileFacts) -> u64 {
        self.cuts.get(&file.info.path).map_or(file.info.bytes, |(_, bytes)| *bytes)
    }

    /// Plans cuts until the agent is under its soft cap. What is worth least goes first.
    fn fit_agent(&mut self, transaction: &mut Transaction<'_>) -> Result<()> {
        use CutDepth::{Best, Mention, Pinned, Under};

        let soft = transaction.snapshot.agent.settings.caps.agent.soft;
        let mut topics = self.topics.to_vec();
        topics.sort_by_key(|file| file.info.newest);
        // Each depth, and whether it also applies to a topic that is mostly curated.
        let stages = [
            (Under(Worth::Event), true),
            (Under(Worth::Formula), true),
            (Best, false),
            (Under(Worth::Curated), true),
            (Best, true),
            (Pinned, true),
            (Mention, true),
        ];
        for (depth, cuts_curated) in stages {
            if !matches!(depth, Under(Worth::Event | Worth::Formula)) {
                topics.sort_by_cached_key(|file| (Reverse(self.size_of(file)), file.info.newest));
            }
            for file in &topics {
                if self.total > soft && (cuts_curated || !self.is_mostly_curated(file)) {
                    self.deepen(transaction, file, depth)?;
                }
            }
        }
        Ok(())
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
        let priorities = self.priorities_of(file);
        let has_nothing_to_cut = match depth {
            CutDepth::Under(least) => priorities.iter().all(|it| it.worth >= least),
            CutDepth::Best => file.info.bytes <= caps.topic.soft / 2,
            CutDepth::Pinned | CutDepth::Mention => false,
        };
        if has_nothing_to_cut {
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
        let rated = || facts().zip(priorities.iter().copied());
        match depth {
            CutDepth::Under(least) => {
                let staying = rated().filter(|(_, priority)| priority.worth >= least);
                kept.extend(
                    staying.map(|(((at, _), _), _)| at).filter(|at| !document.is_lead_in(*at)),
                );
            }
            CutDepth::Best => {
                let ranked = rated()
                    .zip(document.recency(open_file.dating.day()))
                    .map(|((((at, _), order), priority), date)| (priority, *order, date, at));
                let mut ranked: Vec<_> = ranked.collect();
                ranked.sort_unstable_by(|a, b| b.cmp(a));
                let ranked: Vec<_> =
                    ranked.into_iter().map(|(priority, .., at)| (priority.worth, at)).collect();
                keep_best(open_file, &mut kept, &ranked, &caps);
            }
            CutDepth::Pinned | CutDepth::Mention => {}
        }
        // A stub for each past day would soon fill the cap by itself.
        let may_go = depth == CutDepth::Mention || open_file.dating.day().is_some();
        let cut = if may_go && kept.is_empty() && path != store::INDEX {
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
/// stays under it. Facts that are worth more than some others of the topic may fill seven eighths.
/// A lead-in is kept for its facts, and a short numbered list whole or not at all.
fn keep_best(
    open_file: &OpenFile,
    kept: &mut BTreeSet<usize>,
    best_first: &[(Worth, usize)],
    caps: &Caps,
) {
    let document: &Document = open_file.document();
    // Two bytes stand for the blank line that may set a block apart.
    let size_of = |at: usize| open_file.size_of(document.lines_of(at)) + 2;
    let mut counted =
        document.with_context(kept.iter().copied().filter(|at| document.is_pinned(*at)));
    let fixed: u64 = counted.iter().copied().chain(document.head()).map(size_of).sum();
    let stub_line = open_file.size_of(&stub::stub_line(&open_file.path, &open_file.path)) + 64;
    let room = |eighths: u64| {
        (caps.topic.soft * eighths / 8).min(caps.topic.soft.saturating_sub(fixed + stub_line))
    };
    let (longest, least) = (room(4) / 2, best_first.last().map(|(worth, _)| *worth));
    let mut used = 0;
    let mut procedures: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
    let lists: BTreeMap<usize, usize> =
        document.facts().map(|(at, _)| at).zip(document.lists()).collect();
    lists.iter().for_each(|(at, list)| procedures.entry(*list).or_default().push(*at));
    procedures.retain(|_, facts| {
        let is_step =
            |at: &usize| document.reading(*at).is_some_and(|fact| fact.wording.step.is_some());
        facts.iter().any(is_step) && facts.iter().copied().map(size_of).sum::<u64>() <= longest
    });
    for &(worth, at) in best_first.iter().filter(|(_, at)| !document.is_lead_in(*at)) {
        let facts = procedures.get(&lists[&at]).map_or(std::slice::from_ref(&at), Vec::as_slice);
        let blocks = &document.with_context(facts.iter().copied()) - &counted;
        let size: u64 = blocks.iter().copied().map(size_of).sum();
        if used + size <= room(if Some(worth) > least { 7 } else { 4 }) {
            used += size;
            counted.extend(blocks);
            kept.extend(facts);
        } else if size <= longest || kept.contains(&at) {
            // One long fact does not end the run of facts; a full stub does.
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
