//! Whole files as text, for the interfaces that edit memory as a person does.
//!
//! Such an interface is shown a file with its suspect values redacted, and hands back what it made of
//! that. The lines that it left alone keep their own bytes.

use std::collections::VecDeque;

use foldhash::{HashMap, HashSet};
use similar::DiffTag;

use super::Transaction;
use super::open_file::OpenFile;
use crate::agent::{Agent, input};
use crate::document::Document;
use crate::error::{Error, Result};
use crate::guard;
use crate::snapshot::{self, Scanner};
use crate::store::{LARGEST_TOPIC, layout};
use crate::text::encoding::{readable, spelled_like};
use crate::text::lines;

impl Transaction<'_> {
    /// Returns a live file as it may be shown; empty if it does not exist.
    pub(crate) fn shown_text(&mut self, path: &str) -> Result<String> {
        let scanner = &self.snapshot.scanner;
        Ok(shown(self.open(path)?, scanner))
    }

    /// Saves what was made of [`Self::shown_text`].
    pub(crate) fn save_text(&mut self, path: &str, edited: &str) -> Result<()> {
        input::refuse_excess("file", edited.len(), LARGEST_TOPIC, "use several topics")?;
        if edited.contains('\0') {
            return Err(Error::usage("the text holds a NUL character", "give plain text"));
        }
        let (scanner, caps) = (&self.snapshot.scanner, self.snapshot.agent.settings.caps);
        let open_file = self.open(path)?;
        let old = open_file.document().clone();
        let identities = |open_file: &OpenFile| -> Vec<u64> {
            open_file
                .file_facts(scanner)
                .iter()
                .flat_map(|file| file.rows())
                .map(|row| row.identity)
                .collect()
        };
        let known: HashSet<u64> = identities(open_file).into_iter().collect();
        open_file.set_text(with_own_bytes(old.source(), &shown(open_file, scanner), edited));
        refuse_new_secrets(scanner, path, &old, open_file.document())?;
        refuse_new_documents(&old, open_file.document(), caps.fact)?;
        for identity in
            identities(open_file).into_iter().filter(|identity| !known.contains(identity))
        {
            self.mark_fresh(identity);
        }
        // The index line follows a description that came from the front matter.
        let description = old.front_matter().and_then(|front| front.text("description"));
        self.old_descriptions.entry(path.to_owned()).or_insert(description);
        Ok(())
    }
}

/// Refuses a secret that another program is about to put in the file at `path`, by turning its
/// text from `old` into `new`.
pub(crate) fn vet_edit(agent: &Agent, path: &str, old: Option<&str>, new: &str) -> Result<()> {
    let scanner = Scanner::new(agent);
    if let Some(kind) = scanner.in_path(path).filter(|_| old.is_none()) {
        return Err(input::refusal("file's name", kind, "in it"));
    }
    let [old, new] =
        [old.unwrap_or_default(), new].map(|text| snapshot::parse(path, text.to_owned()));
    refuse_new_secrets(&scanner, path, &old, &new)
}

fn shown(open_file: &OpenFile, scanner: &Scanner<'_>) -> String {
    readable(&guard::redact(open_file.document().source(), open_file.findings(scanner)))
        .into_owned()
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

/// Names the line of a new suspect value, which the transaction's own check could not.
fn refuse_new_secrets(
    scanner: &Scanner<'_>,
    path: &str,
    old: &Document,
    new: &Document,
) -> Result<()> {
    let topic = layout::topic_of(path).unwrap_or_default();
    let mut known: HashMap<&str, usize> = HashMap::default();
    for found in scanner.findings(topic, old) {
        *known.entry(&old.source()[found.span]).or_default() += 1;
    }
    for found in scanner.findings(topic, new) {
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
