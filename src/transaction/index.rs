//! `MEMORY.md`: a link line for each topic, and whatever else a person put there.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use super::archive::{self, Cut};
use super::policy::IndexRule;
use super::{Transaction, open_file};
use crate::document::{Body, Document, FOLD_MARK, Link, SEPARATOR, Unplaceable};
use crate::error::{Result, Warning, WarningKind};
use crate::snapshot::dating::Day;
use crate::snapshot::index::{MENTION, MOST_BYTES, MOST_LINES, SLACK, fingerprint, links};
use crate::snapshot::{ArchiveReason, FileFacts, FileSet};
use crate::store::{INDEX, layout};
use crate::text::visible::counted;
use crate::text::{lines, names};

const TEMPLATE: &str = include_str!("../../memory-template/MEMORY.md");

/// A topic that should have a line.
struct WantedTopic {
    link: Link,
    /// Orders topics by how much they deserve a line when not all can have one.
    rank: (bool, Option<Day>, bool),
}

/// Brings the stubs up to date, and adds and removes link lines until they match the files.
pub(crate) fn refresh(transaction: &mut Transaction<'_>) -> Result<()> {
    archive::repair_stubs(transaction)?;
    let snapshot = transaction.snapshot;
    if snapshot.view.folder().is_none() {
        return Ok(());
    }
    let live = transaction.live()?;
    if live.skipped.iter().any(|(path, _)| path == INDEX) {
        return Ok(());
    }
    let wanted = wanted(transaction, &live);
    // Nearly every change leaves the index as it is, and then it need not even be read.
    let is_described_anew = |path: &str| transaction.old_descriptions.contains_key(path);
    let has_these = |file: &Rc<FileFacts>| {
        file.info.links == Some(fingerprint(wanted.iter().map(|topic| &topic.link)))
    };
    if live.get(INDEX).is_some_and(has_these)
        && !wanted.iter().any(|topic| is_described_anew(&topic.link.target))
    {
        return Ok(());
    }
    let deleted: HashSet<String> = transaction
        .open_files
        .values()
        .filter(|open_file| !open_file.exists())
        .map(|open_file| open_file.path.clone())
        .collect();
    let old_descriptions = std::mem::take(&mut transaction.old_descriptions);
    let (keeps_dead_links, destroys) =
        (transaction.policy.index == IndexRule::KeepDeadLinks, transaction.policy.erases());
    let exists = |path: &str| {
        let is_unreadable =
            live.skipped.iter().any(|(skipped, _)| path.starts_with(skipped.as_str()));
        let is_to_come = keeps_dead_links && !old_descriptions.contains_key(path);
        is_unreadable || (!deleted.contains(path) && (is_to_come || snapshot.view.exists(path)))
    };
    let made: HashMap<String, Link> =
        wanted.iter().map(|topic| (topic.link.target.clone(), topic.link.clone())).collect();
    // A line that says no more than mem would have said can be made again.
    let is_typed = |link: &Link| match made.get(&link.target) {
        Some(made) => {
            link.title != made.title
                || (link.description.is_some() && link.description != made.description)
        }
        None if deleted.contains(&link.target) || link.description.as_deref() == Some(MENTION) => {
            false
        }
        None => {
            link.description.is_some()
                && old_descriptions.get(&link.target) != Some(&link.description)
        }
    };
    let open_file = transaction.open(INDEX)?;
    if !open_file.exists() {
        open_file.set_text(TEMPLATE.to_owned());
    } else if open_file.document().has_entries() {
        // Hermes would take a link line for a part of its last entry.
        return Ok(());
    }
    let is_outdated = |link: &Link, wanted: &Link| {
        let was_ours =
            old_descriptions.get(&wanted.target).is_some_and(|old| *old == link.description);
        link.description != wanted.description && (link.description.is_none() || was_ours)
    };
    let mut edits = Edits::for_index(open_file.document(), wanted, exists, is_outdated);
    // No automatic step may destroy a suspect value, so a line with one stays as it is.
    edits.removed.retain(|at| !open_file.is_suspect(&snapshot.scanner, *at));
    edits.respelled.retain(|(at, _)| !open_file.is_suspect(&snapshot.scanner, *at));
    if edits.is_empty(open_file.document()) {
        return Ok(());
    }
    let typed = links(open_file.document())
        .filter(|(at, link)| !destroys && edits.removed.contains(at) && is_typed(link));
    let typed: BTreeSet<usize> = typed.map(|(at, _)| at).collect();
    let mut repaired = open_file.document().clone();
    match edits.apply(&mut repaired) {
        Ok(()) if typed.is_empty() => open_file.set_text(repaired.source().to_owned()),
        Ok(()) => retire(transaction, typed, repaired)?,
        // The index is only a guide to the files, and must not keep them from being written.
        Err(fault) => {
            let error = open_file::unplaceable(INDEX, &fault);
            snapshot.warn(Warning::new(
                WarningKind::Index,
                format!("the index is out of date: {error}; {}", error.hint()),
            ));
        }
    }
    Ok(())
}

/// Saves the repaired index, and keeps the lines that it lost and a person had worded in the archive.
fn retire(
    transaction: &mut Transaction<'_>,
    lines: BTreeSet<usize>,
    repaired: Document,
) -> Result<()> {
    let count = counted(lines.len(), "hand-written line");
    archive::apply(transaction, INDEX, Cut::leaving(lines, repaired), ArchiveReason::Retired)?;
    // That list is of what the caps moved.
    let path = transaction.archived.pop().unwrap_or_default();
    let message = format!("the index has no file or no room for {count}, now in {path}");
    transaction.snapshot.warn(Warning::new(WarningKind::IndexLines, message));
    Ok(())
}

fn wanted(transaction: &Transaction<'_>, live: &FileSet) -> Vec<WantedTopic> {
    let touched: HashSet<&str> =
        transaction.changed().map(|open_file| open_file.path.as_str()).collect();
    let files = live
        .files
        .iter()
        .filter(|file| file.info.path != INDEX && file.info.secret_in_name.is_none());
    let line = |file: &Rc<FileFacts>| WantedTopic {
        link: Link {
            title: file
                .info
                .title
                .clone()
                .filter(|title| !title.is_empty())
                .unwrap_or_else(|| layout::title_for(file.topic())),
            target: file.info.path.clone(),
            description: file.info.description.clone(),
        },
        rank: (true, file.info.newest, touched.contains(file.info.path.as_str())),
    };
    let mut wanted: Vec<WantedTopic> = files.map(line).collect();
    let paths = live
        .files
        .iter()
        .map(|file| &file.info.path)
        .chain(live.skipped.iter().map(|(path, _)| path));
    let topics: HashSet<&str> = paths.filter_map(|path| layout::topic_of(path)).collect();
    for (topic, mut paths) in transaction.archives(|topic| !topics.contains(topic)) {
        if let Some(target) =
            paths.pop().filter(|path| transaction.snapshot.scanner.in_path(path).is_none())
        {
            let link = Link {
                title: layout::title_for(&topic),
                target,
                description: Some(MENTION.to_owned()),
            };
            wanted.push(WantedTopic { link, rank: (false, None, false) });
        }
    }
    wanted
}

/// What has to change in the index.
#[derive(Default)]
struct Edits {
    respelled: Vec<(usize, String)>,
    removed: BTreeSet<usize>,
    added: Vec<String>,
    fold_line: Option<String>,
}

/// A topic's line: the block that has it now, if any, and its new spelling, if it needs one.
struct LineEdit {
    block: Option<usize>,
    spelling: Option<String>,
    bytes: usize,
    rank: (bool, Option<Day>, bool),
}

impl Edits {
    fn for_index(
        index: &Document,
        wanted: Vec<WantedTopic>,
        exists: impl Fn(&str) -> bool,
        is_outdated: impl Fn(&Link, &Link) -> bool,
    ) -> Self {
        let mut edits = Self::default();
        let numbers: HashMap<&str, usize> =
            wanted.iter().zip(0..).map(|(topic, at)| (topic.link.target.as_str(), at)).collect();
        let by_folded_name = std::cell::OnceCell::new();
        let mut listed: Vec<Option<(usize, &Link)>> = vec![None; wanted.len()];
        for (at, link) in links(index) {
            let exact = numbers.get(link.target.as_str()).copied();
            let alike = || {
                let fold =
                    |(topic, at): (&WantedTopic, usize)| (names::fold(&topic.link.target), at);
                let folded: &HashMap<_, _> =
                    by_folded_name.get_or_init(|| wanted.iter().zip(0..).map(fold).collect());
                folded.get(&names::fold(&link.target)).copied()
            };
            match exact.or_else(alike) {
                Some(number) => _ = listed[number].get_or_insert((at, link)),
                None if link.description.as_deref() != Some(MENTION) && exists(&link.target) => {}
                None => _ = edits.removed.insert(at),
            }
        }
        let line = |(topic, listed): (&WantedTopic, Option<(usize, &Link)>)| {
            let spelling = match listed {
                Some((_, link)) if is_outdated(link, &topic.link) => Some(
                    Link { description: topic.link.description.clone(), ..link.clone() }
                        .to_string(),
                ),
                Some(_) => None,
                None => Some(topic.link.to_string()),
            };
            let block = listed.map(|(at, _)| at);
            let bytes = spelling
                .as_ref()
                .map(|line| line.len() + 2)
                .or(block.map(|at| index.lines_of(at).len()));
            LineEdit { block, spelling, bytes: bytes.unwrap_or_default(), rank: topic.rank }
        };
        let lines: Vec<LineEdit> = wanted.iter().zip(listed).map(line).collect();
        let folded = edits.folded(index, &lines);
        if !folded.is_empty() {
            let count = folded.len();
            edits.fold_line =
                Some(format!("- {count} more topics; `mem status` lists them all. {FOLD_MARK}"));
        }
        for (number, line) in lines.into_iter().enumerate() {
            match (line.block, line.spelling) {
                (block, _) if folded.contains(&number) => edits.removed.extend(block),
                (Some(block), Some(spelling)) => edits.respelled.push((block, spelling)),
                (None, spelling) => edits.added.extend(spelling),
                (Some(_), None) => {}
            }
        }
        edits
    }

    /// Returns the numbers of the lines for which there is no room, the oldest topics' first.
    fn folded(&self, index: &Document, lines: &[LineEdit]) -> HashSet<usize> {
        let ours = lines.iter().filter_map(|line| line.block).chain(self.removed.iter().copied());
        let ours: Vec<usize> = ours.chain(index.find(|body| *body == Body::Fold)).collect();
        let other_lines = lines::split(index.source()).count() - ours.len();
        let other_bytes =
            index.source().len() - ours.iter().map(|at| index.lines_of(*at).len()).sum::<usize>();
        let all_bytes: usize = lines.iter().map(|line| line.bytes).sum();
        let blank = usize::from(ours.is_empty());
        let fits = other_lines + lines.len() + blank <= MOST_LINES
            && other_bytes + all_bytes + 2 <= MOST_BYTES;
        // Where a person's own text fills the file, folding would lose the links and gain nothing.
        if fits || other_lines + SLACK.0 >= MOST_LINES || other_bytes + SLACK.1 >= MOST_BYTES {
            return HashSet::default();
        }
        let mut order: Vec<usize> = (0..lines.len()).collect();
        order.sort_by_key(|at| Reverse((lines[*at].rank, lines[*at].block.is_some())));
        // A list that is there already has its blank lines, and needs room for the fold line only.
        let (mut count, mut bytes) = (other_lines + 1 + blank, other_bytes + SLACK.1);
        let has_room = |at: &usize| {
            (count, bytes) = (count + 1, bytes + lines[*at].bytes);
            count <= MOST_LINES && bytes <= MOST_BYTES
        };
        order.into_iter().skip_while(has_room).collect()
    }

    fn is_empty(&self, index: &Document) -> bool {
        let folds = index.find(|body| *body == Body::Fold).map(|at| index.lines_of(at).trim_end());
        self.respelled.is_empty()
            && self.removed.is_empty()
            && self.added.is_empty()
            && folds.eq(self.fold_line.as_deref())
    }

    fn apply(mut self, index: &mut Document) -> Result<(), Unplaceable> {
        for (block, line) in &self.respelled {
            index.replace_lines(*block, line)?;
        }
        self.removed.extend(index.find(|body| *body == Body::Fold));
        let coming: Vec<String> = self.added.into_iter().chain(self.fold_line).collect();
        // New lines go in before the old ones leave, so that the list keeps its place.
        if !coming.is_empty() {
            let last_link =
                index.find(|body| matches!(body, Body::Link(_) | Body::Fold)).next_back();
            let text = coming.join("\n");
            let end = last_link.or(index.blocks().len().checked_sub(1));
            // A new list of links must not read as more items under somebody's lead-in.
            let is_under_lead_in = end.is_some_and(|at| {
                index.blocks()[at].is_item() && index.blocks()[at].lead_in.is_some()
            });
            let text = if is_under_lead_in { format!("{SEPARATOR}\n\n{text}") } else { text };
            index.insert_lines(end, &text).or_else(|fault| match last_link {
                None => index.insert_lines(index.head().pop(), &text),
                Some(_) => Err(fault),
            })?;
        }
        index.remove(&self.removed)
    }
}
