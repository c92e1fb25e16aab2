//! Whole files as text, for the doors that edit memory as a person does.
//!
//! Such a door is shown a file with its suspect values redacted, and hands back what it made of
//! that. The lines that it left alone keep their own bytes.

use std::collections::VecDeque;

use foldhash::{HashMap, HashSet};
use similar::DiffTag;

use super::page::{self, Page};
use super::records::Records;
use super::screen::Screen;
use super::{Memory, Snapshot, Transaction, input, layout};
use crate::document::Document;
use crate::error::{Error, Result};
use crate::guard;
use crate::store::LARGEST_TOPIC;
use crate::text::encoding::{readable, spelled_like};
use crate::text::lines;

impl Snapshot<'_> {
    /// Returns a Markdown file or a transcript as it may be shown, if it exists.
    pub(crate) fn shown_file(&self, path: &str) -> Result<Option<String>> {
        if path.ends_with(layout::TRANSCRIPT) {
            let Some(bytes) = self.view.read(path)? else { return Ok(None) };
            let redacted =
                Records::read(&self.view, path)?.with_texts(|text| self.memory.redact(text));
            return Ok(Some(String::from_utf8_lossy(&redacted.unwrap_or(bytes)).into_owned()));
        }
        let file = self.view.read_text(path)?;
        Ok(file.map(|file| readable(&self.screen.redact_file(path, &file.text)).into_owned()))
    }

    /// Returns the path of the live file that a topic's name means, if there is one.
    pub(crate) fn file_of(&self, name: &str) -> Result<Option<String>> {
        let listing = self.live_listing()?;
        let skipped = listing.skipped.iter().map(|(path, _)| path);
        let paths = listing.files.iter().map(|file| &file.path).chain(skipped);
        let topics = paths.filter_map(|path| layout::stem(path)).collect();
        let topic = super::topic_name::spelled_as_existing(name, &topics);
        Ok(topics.contains(topic.as_str()).then(|| self.live_path(&topic)))
    }
}

impl Transaction<'_> {
    /// Returns a live file as it may be shown; empty if it does not exist.
    pub(crate) fn shown_text(&mut self, path: &str) -> Result<String> {
        let screen = &self.snapshot.screen;
        Ok(shown(self.page(path)?, screen))
    }

    /// Saves what was made of [`Self::shown_text`].
    pub(crate) fn save_text(&mut self, path: &str, edited: &str) -> Result<()> {
        input::refuse_excess("file", edited.len(), LARGEST_TOPIC, "use several topics")?;
        if edited.contains('\0') {
            return Err(Error::usage("the text holds a NUL character", "give plain text"));
        }
        let (screen, caps) = (&self.snapshot.screen, self.snapshot.memory.settings.caps);
        let page = self.page(path)?;
        let old = page.document().clone();
        let identities = |page: &Page| -> Vec<u64> {
            page.digest(screen)
                .iter()
                .flat_map(|file| file.rows())
                .map(|row| row.identity)
                .collect()
        };
        let known: HashSet<u64> = identities(page).into_iter().collect();
        page.set_text(with_own_bytes(old.source(), &shown(page, screen), edited));
        refuse_new_secrets(screen, path, &old, page.document())?;
        refuse_new_documents(&old, page.document(), caps.fact)?;
        for identity in identities(page).into_iter().filter(|identity| !known.contains(identity)) {
            self.mark_fresh(identity);
        }
        // The index line follows a description that came from the front matter.
        let description = old.front_matter().and_then(|front| front.text("description"));
        self.old_descriptions.entry(path.to_owned()).or_insert(description);
        Ok(())
    }

    /// Gives a topic, with its archive, a name that no topic has.
    pub(crate) fn rename_topic(&mut self, old: &str, new: &str) -> Result<()> {
        super::topics::rename(self, old, new)
    }
}

impl Memory {
    /// Refuses a secret that another program is about to put in the file at `path`, by turning its
    /// text from `old` into `new`.
    pub(crate) fn vet_edit(&self, path: &str, old: Option<&str>, new: &str) -> Result<()> {
        let screen = Screen::new(&self.guard);
        if let Some(kind) = screen.in_path(path).filter(|_| old.is_none()) {
            return Err(input::refusal("file's name", kind, "in it"));
        }
        let [old, new] =
            [old.unwrap_or_default(), new].map(|text| page::parse(path, text.to_owned()));
        refuse_new_secrets(&screen, path, &old, &new)
    }
}

fn shown(page: &Page, screen: &Screen<'_>) -> String {
    readable(&guard::redact(page.document().source(), page.findings(screen))).into_owned()
}

/// Returns `edited` with each line that it still has of `shown` spelled as in `raw`, of which
/// `shown` is a copy line for line.
fn with_own_bytes(raw: &str, shown: &str, edited: &str) -> String {
    if raw == shown {
        return edited.to_owned();
    }
    let contents = |text| lines::split(text).map(lines::content).collect::<Vec<_>>();
    let [own, old, new] = [raw, shown, edited].map(contents);
    let mut origins = vec![None; new.len()];
    let mut left: HashMap<&str, VecDeque<usize>> = HashMap::default();
    for step in lines::diff(&old, &new) {
        match step.as_tag_tuple() {
            (DiffTag::Equal, from, to) => {
                from.zip(to).for_each(|(from, to)| origins[to] = Some(from))
            }
            (_, from, _) => from.for_each(|at| left.entry(old[at]).or_default().push_back(at)),
        }
    }
    let mut text = String::with_capacity(edited.len());
    for ((line, content), origin) in lines::split(edited).zip(new).zip(origins) {
        // A line that was moved is still the same line.
        let origin = origin.or_else(|| left.get_mut(content)?.pop_front());
        match origin.and_then(|at| own.get(at)) {
            Some(own) => text.extend([own, &line[content.len()..]]),
            None => text.push_str(&spelled_like(raw, line)),
        }
    }
    text
}

/// Names the line of a new suspect value, which the gate's own check could not.
fn refuse_new_secrets(
    screen: &Screen<'_>,
    path: &str,
    old: &Document,
    new: &Document,
) -> Result<()> {
    let topic = layout::topic_of(path).unwrap_or_default();
    let mut known: HashMap<&str, usize> = HashMap::default();
    for found in screen.findings(topic, old) {
        *known.entry(&old.source()[found.span]).or_default() += 1;
    }
    for found in screen.findings(topic, new) {
        match known.get_mut(&new.source()[found.span.clone()]) {
            Some(count) if *count > 0 => *count -= 1,
            _ => {
                let line = lines::number_at(new.source(), found.span.start);
                return Err(input::refusal(
                    "text",
                    found.kind,
                    &format!("on line {line} of the file"),
                ));
            }
        }
    }
    Ok(())
}

/// Refuses a block that is over the cap on facts, unless the file had as much in such blocks.
fn refuse_new_documents(old: &Document, new: &Document, cap: u64) -> Result<()> {
    let over = |document: &Document| -> Vec<(usize, usize)> {
        let sizes = document
            .facts()
            .map(|(at, fact)| (fact.wording.text.len(), document.blocks()[at].line));
        sizes.filter(|(size, _)| *size as u64 > cap).collect()
    };
    let [old, new] = [old, new].map(over);
    let total = |blocks: &[(usize, usize)]| blocks.iter().map(|(size, _)| size).sum::<usize>();
    let grown = new.iter().find(|(size, _)| old.iter().all(|(was, _)| was != size));
    match grown.or(new.last()).filter(|_| total(&new) > total(&old)) {
        Some((size, line)) => {
            let hint = "split it into list items or paragraphs, or keep the document elsewhere and store where it is";
            input::refuse_excess(&format!("block on line {line}"), *size, cap, hint)
        }
        None => Ok(()),
    }
}
