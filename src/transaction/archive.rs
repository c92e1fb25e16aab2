//! Moving facts to the archive, and the stub that they leave behind.

use std::collections::BTreeSet;

use super::Transaction;
use super::open_file::{OpenFile, unplaceable};
use super::policy::IndexRule;
use crate::document::{Addition, Body, COPY_MARK, Document, Form, Piece, compose};
use crate::error::Result;
use crate::guard;
use crate::snapshot::scanner::within;
use crate::snapshot::stub::{TIME_IN_NAME, dead_stubs, stub_line};
use crate::snapshot::{self, ArchiveReason, Scanner, index};
use crate::store::layout::{self, ARCHIVE, SUFFIX};
use crate::store::platform::FILE_MODE;
use crate::store::{self, TextFile};
use crate::text::dates::rfc3339;

/// A file divided into what goes to the archive and what stays.
pub(crate) struct Cut {
    pub(crate) gone: BTreeSet<usize>,
    /// `None` if the file goes altogether.
    rest: Option<Document>,
}

impl Transaction<'_> {
    /// Puts facts that were never live in a new archive file of a topic.
    pub(crate) fn archive_new(
        &mut self,
        topic: &str,
        facts: &[Addition],
        reason: ArchiveReason,
    ) -> Result<()> {
        let (path, now) = (next_path(self, topic), rfc3339(self.snapshot.agent.clock().now()));
        let (reason, title) = (reason.name(), layout::title_for(topic));
        let open_file = self.open(&path)?;
        open_file.set_text(format!("---\nreason: {reason}\narchived: {now}\n---\n# {title}\n"));
        open_file.edit(|document| document.append(&Vec::from_iter(facts)))?;
        self.archived.push(path);
        Ok(())
    }

    /// Moves some facts of a live file to the archive, with those that they introduce and that are
    /// not pinned, and returns how many went.
    pub(crate) fn move_to_archive(
        &mut self,
        path: &str,
        facts: BTreeSet<usize>,
        reason: ArchiveReason,
    ) -> Result<usize> {
        let link = next_path(self, layout::topic_of(path).unwrap_or_default());
        let scanner = &self.snapshot.scanner;
        let open_file = self.open(path)?;
        let document = open_file.document();
        // A fact may have a later last day than its lead-in.
        let along = facts.iter().copied().filter(|_| reason != ArchiveReason::Expired);
        let mut leaving = &facts | &document.with_introduced(along);
        let is_pinned =
            |at: usize| document.reading(at).is_some_and(|fact| fact.wording.stamp.pinned);
        leaving.retain(|at| facts.contains(at) || !is_pinned(*at));
        leaving.retain(|at| !open_file.is_tied(scanner, *at));
        if reason == ArchiveReason::Cap {
            leaving.extend(facts.iter().flat_map(|at| document.lead_ins(*at)));
        }
        let mut gone = document.departing(leaving);
        if gone.is_empty() {
            return Ok(0);
        }
        // What a cap takes can be restored, so it leaves a pointer and takes its emptied headings.
        let is_restorable = reason == ArchiveReason::Cap;
        if is_restorable {
            let staying = document
                .find(|body| !matches!(body, Body::Section(_)))
                .filter(|at| !gone.contains(at));
            let needed = document.with_context(staying.collect::<Vec<_>>());
            gone = &document.with_context(gone) - &needed;
        }
        let cut = Cut::new(open_file, gone, is_restorable.then_some(&link))?;
        apply(self, path, cut, reason)
    }
}

impl Cut {
    /// Archives the blocks `gone`, and leaves what the caller has made of the file.
    pub fn leaving(gone: BTreeSet<usize>, rest: Document) -> Self {
        Self { gone, rest: Some(rest) }
    }

    pub fn whole(document: &Document) -> Self {
        let gone =
            document.find(|body| !matches!(body, Body::FrontMatter | Body::Title(_) | Body::Stub));
        Self { gone: gone.collect(), rest: None }
    }

    /// Cuts a file down to its head, the facts `kept` with their lead-ins, and a line that links to
    /// `link`. Returns `None` if that would move nothing.
    pub fn to_stub(
        open_file: &OpenFile,
        kept: &BTreeSet<usize>,
        link: &str,
    ) -> Result<Option<Self>> {
        let document = open_file.document();
        let is_own = |body: &Body| {
            matches!(
                body,
                Body::FrontMatter | Body::Title(_) | Body::Stub | Body::Link(_) | Body::Fold
            )
        };
        let mut stays = document.with_context(kept.iter().copied());
        // The separator that keeps a fact out of the list above it stays with it.
        let above =
            stays.iter().filter_map(|at| at.checked_sub(1).filter(|at| document.is_separator(*at)));
        let needed: Vec<usize> =
            above.filter(|at| at.checked_sub(1).is_some_and(|at| stays.contains(&at))).collect();
        stays.extend(needed);
        stays.extend(document.with_context(document.find(|body| matches!(body, Body::Link(_)))));
        stays.extend(document.find(is_own));
        let gone: BTreeSet<usize> =
            document.find(|_| true).filter(|at| !stays.contains(at)).collect();
        (!gone.is_empty()).then(|| Self::new(open_file, gone, Some(link))).transpose()
    }

    fn new(open_file: &OpenFile, mut gone: BTreeSet<usize>, link: Option<&str>) -> Result<Self> {
        let document = open_file.document();
        // With no title, a later heading of level one would become it, and cease to be a section.
        let mut sections = document.find(|body| matches!(body, Body::Section(_)));
        let is_top =
            |at: usize| document.blocks()[at].heading().is_some_and(|heading| heading.level == 1);
        if let Some(first) = sections.next().filter(|_| document.title().is_none())
            && sections.any(is_top)
        {
            gone.remove(&first);
        }
        let mut rest = document.clone();
        let cut = rest.remove(&gone).and_then(|()| {
            match link.map(|link| stub_line(&open_file.path, link)) {
                None => Ok(()),
                Some(line) => {
                    let old = rest.find(|body| *body == Body::Stub).next();
                    match old {
                        Some(old) => rest.replace_lines(old, &line),
                        None => rest.insert_lines(rest.head().pop(), &line),
                    }
                }
            }
        });
        cut.map_err(|fault| unplaceable(&open_file.path, &fault))?;
        Ok(Self { gone, rest: Some(rest) })
    }

    /// Returns what would count against the caps after the cut.
    pub fn size_left(&self, open_file: &OpenFile) -> u64 {
        match &self.rest {
            Some(rest) if open_file.path == store::INDEX => index::own_size(rest),
            Some(rest) => open_file.size_of(rest.source()),
            None => 0,
        }
    }
}

/// Carries out a cut of the live file at `path`, and returns how many facts went.
pub(crate) fn apply(
    transaction: &mut Transaction<'_>,
    path: &str,
    cut: Cut,
    reason: ArchiveReason,
) -> Result<usize> {
    let topic = layout::topic_of(path).unwrap_or_default();
    let target = next_path(transaction, topic);
    let (scanner, now) = (&transaction.snapshot.scanner, transaction.snapshot.agent.clock().now());
    let open_file = transaction.open(path)?;
    let moved = cut.gone.iter().filter(|at| open_file.document().reading(**at).is_some()).count();
    let leaving = cut.gone.iter().copied().filter(|at| !open_file.document().is_separator(*at));
    let blocks = open_file.document().with_context(leaving);
    let source = match cut.rest {
        Some(_) => with_copies_redacted(open_file, scanner, &cut.gone),
        None => open_file.document().clone(),
    };
    // When the file goes, its front matter is kept here for the day it is restored.
    let fields =
        source.front_matter().filter(|_| cut.rest.is_none()).map_or("", |front| front.fields());
    let front = format!("---\nreason: {}\narchived: {}\n{fields}---", reason.name(), rfc3339(now));
    let title = match source.title() {
        Some(title) => Piece::Block(&source, title),
        None => Piece::Lines(format!("# {}", layout::title_for(topic))),
    };
    let content = blocks.iter().flat_map(|at| {
        let is_paragraph =
            source.blocks()[*at].statement().is_some_and(|fact| fact.form == Form::Paragraph);
        let mark =
            (is_paragraph && !cut.gone.contains(at)).then(|| Piece::Lines(COPY_MARK.to_owned()));
        mark.into_iter().chain([Piece::Block(&source, *at)])
    });
    let pieces: Vec<_> = [Piece::Lines(front), title].into_iter().chain(content).collect();
    let archive = compose(&source, &pieces).map_err(|fault| unplaceable(path, &fault))?;
    let file = TextFile { mode: FILE_MODE, ..open_file.with_text(archive.source().to_owned()) };
    open_file.set(cut.rest.map(|rest| open_file.with_text(rest.source().to_owned())));
    transaction.open(&target)?.set(Some(file));
    transaction.archived.push(target);
    Ok(moved)
}

/// Returns the file's document with its headings and lead-ins redacted where they stay in it, since
/// the archive gets a copy of those, and a suspect value must not be copied.
fn with_copies_redacted(
    open_file: &OpenFile,
    scanner: &Scanner<'_>,
    gone: &BTreeSet<usize>,
) -> Document {
    let document = open_file.document();
    let staying = document
        .find(|_| true)
        .filter(|at| document.blocks()[*at].heading().is_some() || document.is_lead_in(*at))
        .filter(|at| !gone.contains(at));
    let copied: Vec<_> = staying
        .flat_map(|at| within(open_file.findings(scanner), &document.blocks()[at].span))
        .cloned()
        .collect();
    if copied.is_empty() {
        document.clone()
    } else {
        snapshot::parse(&open_file.path, guard::redact(document.source(), &copied))
    }
}

/// Returns the path for a topic's next archive file.
pub(crate) fn next_path(transaction: &Transaction<'_>, topic: &str) -> String {
    let time = transaction.snapshot.agent.clock().now().format(TIME_IN_NAME);
    let stem = format!("{ARCHIVE}/{topic}/{time}");
    let listing = transaction.snapshot.archive_listing();
    let alike = &listing.files[listing.files.partition_point(|file| file.path < stem)..];
    let is_alike = |path: &&String| path.starts_with(&stem);
    let listed = alike.iter().map(|file| &file.path).take_while(is_alike);
    let opened =
        transaction.open_files.range(stem.clone()..).map(|(path, _)| path).take_while(is_alike);
    let skipped = listing.skipped.iter().map(|(path, _)| path).filter(is_alike);
    let taken = listed.chain(opened).chain(skipped);
    match taken.map(|path| layout::archive_order(path).1).max() {
        Some(last) => format!("{stem}-{}{SUFFIX}", last.saturating_add(1)),
        None => format!("{stem}{SUFFIX}"),
    }
}

/// Points stubs whose archive file is gone at the newest one left, or removes them. This is done
/// for topics whose archive the transaction changed, and in a consolidation for all.
pub(crate) fn repair_stubs(transaction: &mut Transaction<'_>) -> Result<()> {
    let is_archive = |open_file: &&OpenFile| layout::is_archived(&open_file.path);
    let touched = transaction
        .changed()
        .filter(is_archive)
        .filter_map(|open_file| layout::topic_of(&open_file.path));
    let touched: BTreeSet<String> = touched.map(str::to_owned).collect();
    let checks_all = transaction.policy.index == IndexRule::RepairAll;
    if touched.is_empty() && !checks_all {
        return Ok(());
    }
    let archives = transaction.archives(|topic| checks_all || touched.contains(topic));
    let is_readable = transaction.snapshot.archive_listing().skipped.is_empty();
    for file in transaction
        .live()?
        .files
        .iter()
        .filter(|file| file.info.has_stub && file.info.secret_in_name.is_none())
    {
        let is_due = touched.contains(file.topic()) || (checks_all && is_readable);
        if !is_due {
            continue;
        }
        let own = archives.get(file.topic()).map_or(&[][..], Vec::as_slice);
        let open_file = transaction.open(&file.info.path)?;
        for at in dead_stubs(&open_file.path, open_file.document(), own).into_iter().rev() {
            open_file.edit(|document| match own.last() {
                Some(newest) => document.replace_lines(at, &stub_line(&file.info.path, newest)),
                None => document.remove(&[at].into()),
            })?;
        }
    }
    Ok(())
}
