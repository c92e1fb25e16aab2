//! A file that is open in a transaction.

use std::cell::OnceCell;
use std::rc::Rc;

use chrono::NaiveDate;
use foldhash::HashMap;

use crate::document::{Document, Placement, PlannedFact, Revision, Unplaceable};
use crate::error::{Error, ErrorKind, Result};
use crate::guard::{self, Finding};
use crate::snapshot::dating::Dating;
use crate::snapshot::scanner::within;
use crate::snapshot::{FileFacts, Scanner, parse};
use crate::store::{TextFile, layout};
use crate::text::{encoding, names};

/// A file as it was read, and as it will be written.
pub(crate) struct OpenFile {
    pub path: String,
    /// `None` if the file did not exist.
    pub before: Option<TextFile>,
    /// The suspect values in `before`.
    pub secrets_before: Vec<Finding>,
    pub dating: Dating,
    document: Document,
    /// The encoding and mode to save with; `None` if the file is not to exist.
    form: Option<TextFile>,
    findings: OnceCell<Vec<Finding>>,
    file_facts: OnceCell<Rc<FileFacts>>,
    /// The block of each fact.
    fact_blocks: OnceCell<Vec<usize>>,
    /// The blocks of the facts that have each key, folded.
    keys: OnceCell<HashMap<String, Vec<usize>>>,
    /// Whether it may differ from `before`.
    is_touched: bool,
    /// The facts of `before`.
    known: Option<Rc<FileFacts>>,
}

impl OpenFile {
    /// Opens a file. If its `known` facts have no suspect value, it is not scanned.
    pub(crate) fn open(
        scanner: &Scanner<'_>,
        path: &str,
        before: Option<TextFile>,
        known: Option<Rc<FileFacts>>,
        today: NaiveDate,
    ) -> Self {
        let is_clean = known.as_ref().is_some_and(|known| known.info.secrets.is_empty());
        let document =
            parse(path, before.as_ref().map(|file| file.text.clone()).unwrap_or_default());
        let topic = layout::topic_of(path).unwrap_or_default();
        if is_clean {
            scanner.vouch_for(topic, &document);
        }
        let secrets_before = if is_clean { Vec::new() } else { scanner.findings(topic, &document) };
        Self {
            path: path.to_owned(),
            dating: Dating::new(path, today),
            form: before.as_ref().map(|file| file.with_text(String::new())),
            before,
            findings: secrets_before.clone().into(),
            secrets_before,
            document,
            file_facts: OnceCell::new(),
            fact_blocks: OnceCell::new(),
            keys: OnceCell::new(),
            is_touched: false,
            known,
        }
    }

    /// Returns the facts of the file as it was, if the snapshot had them.
    pub(crate) fn known(&self) -> Option<&FileFacts> {
        self.known.as_deref()
    }

    pub fn exists(&self) -> bool {
        self.form.is_some()
    }

    /// Returns the content, which is empty if the file does not exist.
    pub fn document(&self) -> &Document {
        &self.document
    }

    fn fact_blocks(&self) -> &[usize] {
        self.fact_blocks.get_or_init(|| self.document.facts().map(|(at, _)| at).collect())
    }

    /// Returns the block of the fact that has `position` others above it.
    pub(crate) fn fact_block(&self, position: usize) -> Option<usize> {
        self.fact_blocks().get(position).copied()
    }

    /// Returns how many facts are above the one in a block.
    pub(crate) fn fact_position(&self, block: usize) -> Option<usize> {
        self.fact_blocks().binary_search(&block).ok()
    }

    /// Returns the blocks of the facts that have a key, however it is spelled.
    pub(crate) fn holders(&self, key: &str) -> &[usize] {
        let keys = self.keys.get_or_init(|| {
            let mut keys: HashMap<String, Vec<usize>> = HashMap::default();
            for (at, fact) in self.document.facts() {
                if let Some(key) = &fact.wording.key {
                    keys.entry(names::fold(key)).or_default().push(at);
                }
            }
            keys
        });
        keys.get(&names::fold(key)).map_or(&[], Vec::as_slice)
    }

    /// Drops all that was worked out from the content.
    fn touch(&mut self) {
        (self.findings, self.file_facts, self.fact_blocks, self.keys) = Default::default();
        self.is_touched = true;
    }

    /// Makes gathered edits. An error comes with the fact at fault.
    pub(crate) fn revise(&mut self, revision: Revision) -> Result<Placement, (PlannedFact, Error)> {
        self.touch();
        let applied = revision.apply(&mut self.document);
        applied.map_err(|(spot, fault)| (spot, unplaceable(&self.path, &fault)))
    }

    /// Changes the content.
    pub fn edit<T>(
        &mut self,
        change: impl FnOnce(&mut Document) -> Result<T, Unplaceable>,
    ) -> Result<T> {
        self.touch();
        change(&mut self.document).map_err(|fault| unplaceable(&self.path, &fault))
    }

    /// Replaces or creates the whole file, or with `None` deletes it.
    pub fn set(&mut self, file: Option<TextFile>) {
        self.touch();
        self.form = file.as_ref().map(|file| file.with_text(String::new()));
        self.document = parse(&self.path, file.map(|file| file.text).unwrap_or_default());
    }

    /// Replaces or creates the text, keeping encoding and mode.
    pub fn set_text(&mut self, text: String) {
        self.set(Some(self.with_text(text)));
    }

    /// Returns a file with this one's encoding and mode.
    pub fn with_text(&self, text: String) -> TextFile {
        match &self.form {
            Some(form) => form.with_text(text),
            None => TextFile::new(text),
        }
    }

    /// Returns how many bytes a text would take in this file.
    pub fn size_of(&self, text: &str) -> u64 {
        encoding::size(text, self.form.as_ref().map(|form| form.encoding).unwrap_or_default())
    }

    /// Returns the file as it will be written.
    pub fn after(&self) -> Option<TextFile> {
        Some(self.form.as_ref()?.with_text(self.document.source().to_owned()))
    }

    pub fn is_changed(&self) -> bool {
        let after = self.form.as_ref().map(|form| (self.document.source(), form.encoding));
        self.is_touched
            && self.before.as_ref().map(|file| (file.text.as_str(), file.encoding)) != after
    }

    pub fn findings(&self, scanner: &Scanner<'_>) -> &[Finding] {
        let topic = layout::topic_of(&self.path).unwrap_or_default();
        self.findings.get_or_init(|| scanner.findings(topic, &self.document))
    }

    /// Tells whether a block holds a suspect value.
    pub fn is_suspect(&self, scanner: &Scanner<'_>, block: usize) -> bool {
        !within(self.findings(scanner), &self.document.blocks()[block].span).is_empty()
    }

    /// Tells whether a block and its neighbour make a suspect value together, so that parting them
    /// would uncover it: the lines of a private key, or one of Hermes's entries and the one before.
    pub fn is_tied(&self, scanner: &Scanner<'_>, block: usize) -> bool {
        let (blocks, findings) = (self.document.blocks(), self.findings(scanner));
        let span = &blocks[block].span;
        let is_entry_near = || {
            self.document.has_entries()
                && blocks[block..].iter().take(2).any(|it| !within(findings, &it.span).is_empty())
        };
        let reaches_out =
            |found: &Finding| found.span.start < span.start || found.span.end > span.end;
        within(findings, span).iter().any(reaches_out) || is_entry_near()
    }

    /// Returns the file before and after the change, as the history may hold it.
    pub(crate) fn redacted(&self, scanner: &Scanner<'_>) -> (Option<TextFile>, Option<TextFile>) {
        let redact =
            |file: &TextFile, findings| file.with_text(guard::redact(&file.text, findings));
        let before = self.before.as_ref().map(|file| redact(file, &self.secrets_before));
        (before, self.after().map(|file| redact(&file, self.findings(scanner))))
    }

    pub fn file_facts(&self, scanner: &Scanner<'_>) -> Option<Rc<FileFacts>> {
        if let Some(known) = self.known.as_ref().filter(|_| !self.is_touched) {
            return Some(known.clone());
        }
        let build = || {
            let size = self.size_of(self.document.source());
            let file_facts = FileFacts::build(
                scanner,
                (&self.path, size, self.dating),
                &self.document,
                self.findings(scanner),
            );
            Rc::new(file_facts.following(self.known.clone()))
        };
        self.exists().then(|| self.file_facts.get_or_init(build).clone())
    }
}

pub(crate) fn unplaceable(path: &str, fault: &Unplaceable) -> Error {
    Error::new(
        ErrorKind::Damaged,
        format!("{path}:{}: this change would alter how the lines around it read", fault.line),
        "close any open code fence or comment there, keep the colon of a line that introduces others, or make the change in an editor",
    )
}
