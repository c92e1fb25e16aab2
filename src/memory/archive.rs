//! Moving facts to the archive, and the stub that they leave behind.

use super::policy::IndexRule;
use crate::memory::OperationKind;
use std::collections::BTreeSet;
use strum::{EnumString, IntoStaticStr};

use serde::Serialize;

use super::layout::{self, ARCHIVE, SUFFIX};
use super::page::{self, Page, unplaceable};
use super::screen::{Screen, within};
use super::{Memory, Transaction, index};
use crate::document::{Addition, Body, COPY_MARK, Document, Form, Link, Piece, STUB_MARK, compose};
use crate::error::{Outcome, Result};
use crate::guard;
use crate::store::TextFile;
use crate::store::platform::FILE_MODE;
use crate::text::dates::rfc3339;
use crate::text::visible::counted;

pub(super) const TIME_IN_NAME: &str = "%Y-%m-%dT%H%M%SZ";
const STUB_OPENING: &str = "Older facts are in [the archive](";
const STUB_CLOSING: &str = "): `mem recall --archived`. ";

/// Why facts are in the archive.
#[derive(Debug, Clone, Copy, PartialEq, Eq, EnumString, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Reason {
    Cap,
    Manual,
    Expired,
    Superseded,
    Retired,
}

impl Reason {
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// The result of archiving a topic.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Archived {
    /// The topic.
    pub topic: String,
    /// How many facts moved.
    pub moved: usize,
    /// The archive file that holds them, if any moved.
    pub archived: Vec<String>,
}

/// A page divided into what goes to the archive and what stays.
pub(super) struct Cut {
    gone: BTreeSet<usize>,
    /// `None` if the file goes altogether.
    rest: Option<Document>,
}

impl Memory {
    /// Moves a topic's facts to the archive, and leaves a stub with only the pinned ones.
    pub fn archive(&self, topic: &str) -> Result<Outcome<Archived>> {
        let changed = self.change(OperationKind::Archive, |transaction| {
            let topic = transaction.existing_topic(topic)?;
            let (path, link) =
                (transaction.snapshot.live_path(&topic), next_path(transaction, &topic));
            let screen = &transaction.snapshot.screen;
            let page = transaction.page(&path)?;
            let facts = page.document().facts().map(|(at, _)| at);
            let (pinned, others): (BTreeSet<usize>, BTreeSet<usize>) =
                facts.partition(|at| page.document().is_pinned(*at) || page.is_tied(screen, *at));
            let moved = match Cut::to_stub(page, &pinned, &link)? {
                Some(cut) if others.iter().any(|at| cut.gone.contains(at)) => {
                    apply(transaction, &path, cut, Reason::Manual)?
                }
                _ => 0,
            };
            transaction.reason = format!("archived {} of {topic}", counted(moved, "fact"));
            Ok(Archived { topic, moved, archived: transaction.archived.clone() })
        })?;
        Ok(changed.outcome)
    }
}

impl Transaction<'_> {
    /// Puts facts that were never live in a new archive file of a topic.
    pub(super) fn archive_new(
        &mut self,
        topic: &str,
        facts: &[Addition],
        reason: Reason,
    ) -> Result<()> {
        let (path, now) = (next_path(self, topic), rfc3339(self.snapshot.memory.clock().now()));
        let (reason, title) = (reason.name(), layout::title_for(topic));
        let page = self.page(&path)?;
        page.set_text(format!("---\nreason: {reason}\narchived: {now}\n---\n# {title}\n"));
        page.edit(|document| document.append(&Vec::from_iter(facts)))?;
        self.archived.push(path);
        Ok(())
    }

    /// Moves some facts of a live file to the archive, with those that they introduce and that are
    /// not pinned, and returns how many went.
    pub(crate) fn shelve(
        &mut self,
        path: &str,
        facts: BTreeSet<usize>,
        reason: Reason,
    ) -> Result<usize> {
        let link = next_path(self, layout::topic_of(path).unwrap_or_default());
        let screen = &self.snapshot.screen;
        let page = self.page(path)?;
        let document = page.document();
        // A fact may have a later last day than its lead-in.
        let along = facts.iter().copied().filter(|_| reason != Reason::Expired);
        let mut leaving = &facts | &document.with_introduced(along);
        let is_pinned =
            |at: usize| document.reading(at).is_some_and(|fact| fact.wording.stamp.pinned);
        leaving.retain(|at| facts.contains(at) || !is_pinned(*at));
        leaving.retain(|at| !page.is_tied(screen, *at));
        if reason == Reason::Cap {
            leaving.extend(facts.iter().flat_map(|at| document.lead_ins(*at)));
        }
        let mut gone = document.departing(leaving);
        if gone.is_empty() {
            return Ok(0);
        }
        // What a cap takes can be restored, so it leaves a pointer and takes its emptied headings.
        let is_restorable = reason == Reason::Cap;
        if is_restorable {
            let staying = document
                .find(|body| !matches!(body, Body::Section(_)))
                .filter(|at| !gone.contains(at));
            let needed = document.with_context(staying.collect::<Vec<_>>());
            gone = &document.with_context(gone) - &needed;
        }
        let cut = Cut::new(page, gone, is_restorable.then_some(&link))?;
        apply(self, path, cut, reason)
    }
}

impl Cut {
    /// Archives the blocks `gone`, and leaves what the caller has made of the page.
    pub fn leaving(gone: BTreeSet<usize>, rest: Document) -> Self {
        Self { gone, rest: Some(rest) }
    }

    pub fn whole(document: &Document) -> Self {
        let gone =
            document.find(|body| !matches!(body, Body::FrontMatter | Body::Title(_) | Body::Stub));
        Self { gone: gone.collect(), rest: None }
    }

    /// Cuts a page down to its head, the facts `kept` with their lead-ins, and a line that links to `link`. Returns
    /// `None` if that would move nothing.
    pub fn to_stub(page: &Page, kept: &BTreeSet<usize>, link: &str) -> Result<Option<Self>> {
        let document = page.document();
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
        (!gone.is_empty()).then(|| Self::new(page, gone, Some(link))).transpose()
    }

    fn new(page: &Page, mut gone: BTreeSet<usize>, link: Option<&str>) -> Result<Self> {
        let document = page.document();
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
        let cut =
            rest.remove(&gone).and_then(|()| match link.map(|link| stub_line(&page.path, link)) {
                None => Ok(()),
                Some(line) => {
                    let old = rest.find(|body| *body == Body::Stub).next();
                    match old {
                        Some(old) => rest.replace_lines(old, &line),
                        None => rest.insert_lines(rest.head().pop(), &line),
                    }
                }
            });
        cut.map_err(|fault| unplaceable(&page.path, &fault))?;
        Ok(Self { gone, rest: Some(rest) })
    }

    /// Returns what would count against the caps after the cut.
    pub fn size_left(&self, page: &Page) -> u64 {
        match &self.rest {
            Some(rest) if page.path == layout::INDEX => index::own_size(rest),
            Some(rest) => page.size_of(rest.source()),
            None => 0,
        }
    }
}

/// Carries out a cut of the live file at `path`, and returns how many facts went.
pub(super) fn apply(
    transaction: &mut Transaction<'_>,
    path: &str,
    cut: Cut,
    reason: Reason,
) -> Result<usize> {
    let topic = layout::topic_of(path).unwrap_or_default();
    let target = next_path(transaction, topic);
    let (screen, now) = (&transaction.snapshot.screen, transaction.snapshot.memory.clock().now());
    let page = transaction.page(path)?;
    let moved = cut.gone.iter().filter(|at| page.document().reading(**at).is_some()).count();
    let leaving = cut.gone.iter().copied().filter(|at| !page.document().is_separator(*at));
    let blocks = page.document().with_context(leaving);
    let source = match cut.rest {
        Some(_) => with_copies_redacted(page, screen, &cut.gone),
        None => page.document().clone(),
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
    let file = TextFile { mode: FILE_MODE, ..page.with_text(archive.source().to_owned()) };
    page.set(cut.rest.map(|rest| page.with_text(rest.source().to_owned())));
    transaction.page(&target)?.set(Some(file));
    transaction.archived.push(target);
    Ok(moved)
}

/// Returns the page's document with its headings and lead-ins redacted where they stay in it, since
/// the archive gets a copy of those, and a suspect value must not be copied.
fn with_copies_redacted(page: &Page, screen: &Screen<'_>, gone: &BTreeSet<usize>) -> Document {
    let document = page.document();
    let staying = document
        .find(|_| true)
        .filter(|at| document.blocks()[*at].heading().is_some() || document.is_lead_in(*at))
        .filter(|at| !gone.contains(at));
    let copied: Vec<_> = staying
        .flat_map(|at| within(page.findings(screen), &document.blocks()[at].span))
        .cloned()
        .collect();
    if copied.is_empty() {
        document.clone()
    } else {
        page::parse(&page.path, guard::redact(document.source(), &copied))
    }
}

/// Returns the path for a topic's next archive file.
pub(super) fn next_path(transaction: &Transaction<'_>, topic: &str) -> String {
    let time = transaction.snapshot.memory.clock().now().format(TIME_IN_NAME);
    let stem = format!("{ARCHIVE}/{topic}/{time}");
    let listing = transaction.snapshot.archive_listing();
    let alike = &listing.files[listing.files.partition_point(|file| file.path < stem)..];
    let is_alike = |path: &&String| path.starts_with(&stem);
    let listed = alike.iter().map(|file| &file.path).take_while(is_alike);
    let opened = transaction.pages.range(stem.clone()..).map(|(path, _)| path).take_while(is_alike);
    let skipped = listing.skipped.iter().map(|(path, _)| path).filter(is_alike);
    let taken = listed.chain(opened).chain(skipped);
    match taken.map(|path| layout::archive_order(path).1).max() {
        Some(last) => format!("{stem}-{}{SUFFIX}", last.saturating_add(1)),
        None => format!("{stem}{SUFFIX}"),
    }
}

/// Spells the line by which the live file at `path` points at an archive file.
pub(super) fn stub_line(path: &str, archive: &str) -> String {
    let up = "../".repeat(path.matches('/').count());
    let link = Link::spell_target(archive);
    format!("{STUB_OPENING}{up}{link}{STUB_CLOSING}{STUB_MARK}")
}

/// Tells whether a stub line is as [`stub_line`] spells it, with nothing typed into it.
pub(super) fn is_plain_stub(line: &str) -> bool {
    let link = line
        .trim()
        .strip_prefix(STUB_OPENING)
        .and_then(|rest| rest.strip_suffix(STUB_MARK)?.strip_suffix(STUB_CLOSING));
    link.is_some_and(|link| {
        !link.contains(' ') && layout::is_archived(link.trim_start_matches("../"))
    })
}

/// Returns each stub line of a page whose link leads to none of `archives`.
pub(super) fn dead_stubs(path: &str, document: &Document, archives: &[String]) -> Vec<usize> {
    let up = "../".repeat(path.matches('/').count());
    let leads_to = |at: usize, archive: &String| {
        document.lines_of(at).contains(&format!("({up}{})", Link::spell_target(archive)))
    };
    document
        .find(|body| *body == Body::Stub)
        .filter(|at| !archives.iter().any(|archive| leads_to(*at, archive)))
        .collect()
}

/// Points stubs whose archive file is gone at the newest one left, or removes them. This is done
/// for topics whose archive the transaction changed, and in a consolidation for all.
pub(super) fn mend_stubs(transaction: &mut Transaction<'_>) -> Result<()> {
    let is_archive = |page: &&Page| layout::is_archived(&page.path);
    let touched =
        transaction.changed().filter(is_archive).filter_map(|page| layout::topic_of(&page.path));
    let touched: BTreeSet<String> = touched.map(str::to_owned).collect();
    let checks_all = transaction.policy.index == IndexRule::RepairAll;
    if touched.is_empty() && !checks_all {
        return Ok(());
    }
    let archives = transaction.archives();
    let is_readable = transaction.snapshot.archive_listing().skipped.is_empty();
    for file in transaction
        .live()?
        .files
        .iter()
        .filter(|file| file.head.has_stub && file.head.secret_in_name.is_none())
    {
        let is_due = touched.contains(file.topic()) || (checks_all && is_readable);
        if !is_due {
            continue;
        }
        let own = archives.get(file.topic()).map_or(&[][..], Vec::as_slice);
        let page = transaction.page(&file.head.path)?;
        for at in dead_stubs(&page.path, page.document(), own).into_iter().rev() {
            page.edit(|document| match own.last() {
                Some(newest) => document.replace_lines(at, &stub_line(&file.head.path, newest)),
                None => document.remove(&[at].into()),
            })?;
        }
    }
    Ok(())
}
