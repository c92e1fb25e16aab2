//! Looking for secrets, damage, caps, permissions and dead links, and repairing what is safe to fix.

use foldhash::HashSet;
use serde::Serialize;

use crate::agent::Agent;
use crate::document::Body;
use crate::error::{Error, Outcome, Result, Warning, WarningKind};
use crate::guard::{self, Kind};
use crate::snapshot::{self, LeftOut, Snapshot, TranscriptFile, index, stub};
use crate::store::history::{History, NOTHING, PATH as HISTORY, probe};
use crate::store::layout::{self, CONVERSATIONS};
use crate::store::platform::{FILE_MODE, FOLDER_MODE};
use crate::store::{Folder, INDEX, alias, base};
use crate::text::visible::{size, some_of};
use crate::text::{lines, names};
use crate::transaction::secrets::words_around;
use crate::transaction::{self, OperationKind, Transaction, caps, hand_edits, history};

/// The result of a check.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Checked {
    /// What is wrong now.
    pub problems: Vec<Problem>,
    /// What was wrong and has been repaired.
    pub fixed: Vec<Problem>,
}

/// Something that is wrong in an agent's directory.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Problem {
    /// A stable name, such as `secret` or `dead-link`.
    pub kind: &'static str,
    /// The file, relative to the agent's directory.
    pub path: String,
    /// The line, from 1, if the problem has one.
    pub line: Option<usize>,
    /// What is wrong and what to do. It never quotes a suspect value.
    pub message: String,
    /// For a suspected secret that the owner may accept, what [`crate::Memory::accept_finding`] takes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub accept: Option<String>,
}

pub(crate) fn check(agent: &Agent) -> Result<Outcome<Checked>> {
    let mut outcome = snapshot::read(agent, |snapshot| {
        let mut checker = Checker { snapshot, problems: Vec::new() };
        checker.files()?;
        checker.caps()?;
        checker.links()?;
        checker.history();
        checker.conversations();
        checker.permissions()?;
        // A history that cannot be read is among the problems already.
        let _ = hand_edits::pending(snapshot);
        checker.own_files();
        // Damage is in the problems, and need not be said twice.
        let warnings = snapshot.take_warnings().into_iter();
        warnings
            .filter(|warning| {
                [
                    WarningKind::NoAgent,
                    WarningKind::Unindexed,
                    WarningKind::Deleted,
                    WarningKind::Overwritten,
                    WarningKind::Base,
                    WarningKind::Encoding,
                    WarningKind::Revived,
                ]
                .contains(&warning.kind)
            })
            .for_each(|warning| snapshot.warn(warning));
        snapshot.warn_of_instructions()?;
        caps::soft_warning(&agent.settings.caps, snapshot.live()?)
            .into_iter()
            .for_each(|warning| snapshot.warn(warning));
        Ok(Checked { problems: checker.problems, fixed: Vec::new() })
    })?;
    outcome.warnings.retain(|warning| warning.kind != WarningKind::WrongEntryKind);
    Ok(outcome)
}

pub(crate) fn fix(agent: &Agent) -> Result<Outcome<Checked>> {
    let before = check(agent)?.value.problems;
    let changed = transaction::run(agent, OperationKind::Fix, |transaction| {
        transaction.reason = "repaired what check found".to_owned();
        // The commit sets aside those that have been found.
        transaction.snapshot.view.folder().map(Folder::find_wrong_kinds);
        if has_lost_history(transaction.snapshot) {
            transaction.erasures.insert(HISTORY.to_owned(), Some(NOTHING.into()));
        }
        transaction.rewrite_history(|_| true, |_| false)?;
        if agent.destroys_secrets { destroy_secrets(transaction) } else { Ok(()) }
    })?;
    if let Some(folder) = agent.folder()? {
        for problem in before.iter().filter(|problem| problem.kind == "permissions") {
            let mode = if problem.path == "." { FOLDER_MODE } else { FILE_MODE };
            folder
                .set_mode(&problem.path, mode)
                .map_err(|cause| folder.error("make private", &problem.path, &cause))?;
        }
    }
    let mut outcome = check(agent)?;
    let remains =
        |old: &Problem| {
            outcome.value.problems.iter().any(|new| {
                (new.kind, &new.path, &new.message) == (old.kind, &old.path, &old.message)
            })
        };
    outcome.value.fixed = before.into_iter().filter(|old| !remains(old)).collect();
    outcome.operation = changed.outcome.operation;
    outcome.warnings.extend(changed.outcome.warnings.into_iter().filter(|warning| {
        [
            WarningKind::SecretDestroyed,
            WarningKind::Unfinished,
            WarningKind::Deleted,
            WarningKind::Base,
            WarningKind::WrongEntryKind,
        ]
        .contains(&warning.kind)
    }));
    Ok(outcome)
}

/// Returns the problems that are found without reading through the history and the conversations.
#[cfg(feature = "dashboard")]
pub(crate) fn of_facts(snapshot: &Snapshot<'_>) -> Result<Vec<Problem>> {
    let mut checker = Checker { snapshot, problems: Vec::new() };
    checker.files()?;
    checker.caps()?;
    checker.links()?;
    checker.permissions()?;
    Ok(checker.problems)
}

/// Tells whether the history is empty or gone, though mem has changed the directory.
fn has_lost_history(snapshot: &Snapshot<'_>) -> bool {
    probe(&snapshot.view).is_ok_and(|(length, _)| length == 0)
        && base::seen(&snapshot.view).is_ok_and(|seen| seen.is_some())
}

fn destroy_secrets(transaction: &mut Transaction<'_>) -> Result<()> {
    let snapshot = transaction.snapshot;
    let (scanner, agent) = (&snapshot.scanner, snapshot.agent);
    let files = snapshot.live()?.files.iter().chain(&snapshot.archive().files);
    let suspect =
        files.filter(|file| !file.info.secrets.is_empty() && file.info.secret_in_name.is_none());
    let states =
        snapshot.view.list(CONVERSATIONS, layout::SUFFIX, &|_| true).unwrap_or_default().files;
    for path in suspect.map(|file| &file.info.path).chain(states.iter().map(|file| &file.path)) {
        // A file that cannot be read stays a problem, and the check after this says so.
        if let Ok(open_file) = transaction.open(path) {
            open_file.set_text(guard::redact(
                open_file.document().source(),
                open_file.findings(scanner),
            ));
        }
    }
    for file in
        snapshot.view.list(CONVERSATIONS, layout::TRANSCRIPT, &|_| true).unwrap_or_default().files
    {
        let Ok(transcript) = TranscriptFile::read(&snapshot.view, &file.path) else { continue };
        if let Some(bytes) = transcript.with_texts(|text| agent.redact(text)) {
            transaction.erasures.insert(file.path, Some(bytes));
        }
    }
    transaction.rewrite_history(
        |entry| {
            history::redact(scanner, entry);
            true
        },
        |_| true,
    )?;
    transaction.clears_caches = !transaction.erasures.is_empty();
    Ok(())
}

struct Checker<'a> {
    snapshot: &'a Snapshot<'a>,
    problems: Vec<Problem>,
}

impl Checker<'_> {
    fn report(&mut self, kind: &'static str, path: &str, line: Option<usize>, message: &str) {
        let (path, message) =
            (self.snapshot.scanner.redact_path(path), self.snapshot.agent.redact(message));
        self.problems.push(Problem { kind, path, line, message, accept: None });
    }

    /// Reports a suspect value with the words around it, which `shown` has redacted. `number` tells it
    /// from others on its line.
    fn secret(
        &mut self,
        path: &str,
        (line, number): (usize, Option<usize>),
        kind: Kind,
        shown: &str,
    ) {
        let shown_path = self.snapshot.scanner.redact_path(path);
        let is_acceptable = shown_path == path
            && self.snapshot.agent.name().is_some()
            && !matches!(kind, Kind::Denied | Kind::Private);
        let which =
            number.map(|number| format!(", number {number} on its line")).unwrap_or_default();
        let number = number.map(|number| format!(":{number}")).unwrap_or_default();
        let accept = is_acceptable.then(|| format!("{path}:{line}{number}"));
        let message = format!(
            "this looks like a secret ({kind}{which}) in {}; `mem check --fix --yes` destroys the value for good{}",
            words_around(shown),
            accept
                .as_ref()
                .map(|place| format!(
                    ", and `mem check --accept {}` marks it as harmless",
                    shlex::try_quote(place).unwrap_or_default()
                ))
                .unwrap_or_default()
        );
        self.problems.push(Problem {
            kind: "secret",
            path: shown_path,
            line: Some(line),
            message,
            accept,
        });
    }

    fn secrets_in(&mut self, path: &str, secrets: &[(usize, Kind)]) {
        let shown = (!secrets.is_empty()).then(|| self.snapshot.shown_file(path).ok().flatten());
        let shown: Vec<&str> = shown.iter().flatten().flat_map(|text| lines::split(text)).collect();
        for on_line in secrets.chunk_by(|a, b| a.0 == b.0) {
            for ((line, kind), number) in on_line.iter().zip(1..) {
                let place = (*line, (on_line.len() > 1).then_some(number));
                self.secret(path, place, *kind, shown.get(line - 1).unwrap_or(&guard::REDACTION));
            }
        }
    }

    fn unreadable(&mut self, path: &str, error: &Error) {
        let text = error.to_string();
        let place = text.strip_prefix(path).and_then(|rest| rest.split_once(' '));
        let line = place.and_then(|(line, _)| line.trim_matches(':').parse().ok());
        self.report(
            "damaged",
            path,
            line,
            &format!("{}; {}", place.map_or(&*text, |(_, cause)| cause), error.hint()),
        );
    }

    fn files(&mut self) -> Result<()> {
        for file_set in [self.snapshot.live()?, self.snapshot.archive()] {
            file_set.skipped.iter().for_each(|(path, error)| self.unreadable(path, error));
            for (path, why) in
                file_set.left_out.iter().filter(|(_, why)| *why != LeftOut::Instructions)
            {
                let (cause, hint) = why.reason();
                self.report(
                    "conflict-copy",
                    path,
                    None,
                    &format!("{cause}, and is not served; {hint}"),
                );
            }
            for file in &file_set.files {
                let path = &file.info.path;
                if let Some(kind) = file.info.secret_in_name {
                    self.report(
                        "secret",
                        path,
                        None,
                        &format!("its name looks like a secret ({kind}); rename the file"),
                    );
                }
                self.secrets_in(path, &file.info.secrets);
                file.info
                    .flaws()
                    // Windows-1252 is read rightly, and only a person can tell whether it is that.
                    .filter(|(kind, ..)| *kind != WarningKind::Encoding)
                    .for_each(|(kind, line, message)| {
                        self.report(kind.name(), path, Some(line), message)
                    });
            }
        }
        Ok(())
    }

    fn caps(&mut self) -> Result<()> {
        let (live, caps) = (self.snapshot.live()?, self.snapshot.agent.settings.caps);
        let topics = live.topics().map(|file| {
            ("the topic has", file.info.path.as_str(), file.info.bytes, caps.topic.hard)
        });
        for (subject, path, bytes, cap) in
            topics.chain([("all topics have", ".", live.bytes(), caps.agent.hard)])
        {
            if bytes > cap {
                let message = format!(
                    "{subject} {}, over the hard cap of {}; run `mem consolidate`",
                    size(bytes),
                    size(cap)
                );
                self.report("hard-cap", path, None, &message);
            }
        }
        if live.pinned_bytes() > caps.pinned {
            let message = format!(
                "pinned facts have {}, over their cap of {}; unpin some",
                size(live.pinned_bytes()),
                size(caps.pinned)
            );
            self.report("pinned-cap", ".", None, &message);
        }
        Ok(())
    }

    fn links(&mut self) -> Result<()> {
        let (snapshot, live) = (self.snapshot, self.snapshot.live()?);
        let text_of = |path: &str| {
            snapshot
                .view
                .read_text(path)
                .ok()
                .flatten()
                .map(|file| snapshot::parse(path, file.text))
        };
        let archives: Vec<String> =
            snapshot.archive_listing().files.iter().map(|file| file.path.clone()).collect();
        for path in live.files.iter().filter(|file| file.info.has_stub).map(|file| &file.info.path)
        {
            let Some(document) = text_of(path) else { continue };
            for at in stub::dead_stubs(path, &document, &archives) {
                self.report(
                    "dead-link",
                    path,
                    Some(document.blocks()[at].line),
                    "its archive file is gone; `mem check --fix` repairs the line",
                );
            }
        }
        let Some(index) = text_of(INDEX).filter(|index| !index.has_entries()) else {
            return Ok(());
        };
        let paths: HashSet<String> =
            live.files.iter().map(|file| names::fold(&file.info.path)).collect();
        for (at, link) in index::links(&index) {
            if !paths.contains(&names::fold(&link.target)) && !snapshot.view.exists(&link.target) {
                let message = format!(
                    "{} does not exist; `mem check --fix` removes the line",
                    snapshot.scanner.redact_path(&link.target)
                );
                self.report("dead-link", INDEX, Some(index.blocks()[at].line), &message);
            }
        }
        if lines::split(index.source()).count() > index::MOST_LINES
            || index.source().len() > index::MOST_BYTES
        {
            self.report(
                "index-size",
                INDEX,
                None,
                "a host silently cuts off what is past its first 200 lines or about 24 KB; move its own text to topics, and `mem check --fix` folds the links",
            );
        }
        let listed: HashSet<String> =
            index::links(&index).map(|(_, link)| names::fold(&link.target)).collect();
        let unlisted = live.files.iter().map(|file| file.info.path.as_str());
        let unlisted: Vec<&str> = unlisted
            .filter(|path| *path != INDEX && !listed.contains(&names::fold(path)))
            .collect();
        if !unlisted.is_empty() && index.find(|body| *body == Body::Fold).next().is_none() {
            let message = format!(
                "not in the index: {}; the next change through mem adds them",
                some_of(&unlisted, 5)
            );
            snapshot.warn(Warning::new(WarningKind::Unindexed, message));
        }
        Ok(())
    }

    fn history(&mut self) {
        let history = match History::read(&self.snapshot.view) {
            Ok(history) => history,
            Err(error) => return self.unreadable(HISTORY, &error),
        };
        for ((_, entry), line) in history.lines().zip(history.first_line()..) {
            match entry {
                None => self.report(
                    "damaged",
                    HISTORY,
                    Some(line),
                    "this entry cannot be read or undone; `mem check --fix` drops it",
                ),
                Some(mut entry) => {
                    if history::redact(&self.snapshot.scanner, &mut entry) {
                        self.report("secret", HISTORY, Some(line), "this entry holds what looks like a secret; `mem check --fix --yes` destroys the value");
                    }
                }
            }
        }
    }

    fn own_files(&mut self) {
        let view = &self.snapshot.view;
        let Some(folder) = view.folder() else { return };
        for (path, kind) in folder.find_wrong_kinds() {
            let message =
                format!("it is not a {}; `mem check --fix` sets it aside in .mem", kind.name());
            self.report("damaged", &path, None, &message);
        }
        if has_lost_history(self.snapshot) {
            let message = "it is empty or gone, so earlier changes cannot be undone; restore it from a backup, or `mem check --fix` starts a new one";
            self.report("damaged", HISTORY, None, message);
        }
        match alias::Keys::read(view) {
            Err(error) => self.unreadable(alias::KEY, &error),
            Ok(keys) if keys.is_empty() => alias::warn_of_missing_key(folder, CONVERSATIONS),
            Ok(_) => {}
        }
    }

    fn conversations(&mut self) {
        let snapshot = self.snapshot;
        let listing = match snapshot.view.list(CONVERSATIONS, "", &|_| true) {
            Ok(listing) => listing,
            Err(error) => return self.unreadable(CONVERSATIONS, &error),
        };
        listing.skipped.iter().for_each(|(path, error)| self.unreadable(path, error));
        for path in listing.files.iter().map(|file| &file.path) {
            let checked = if path.ends_with(layout::TRANSCRIPT) {
                TranscriptFile::read(&snapshot.view, path)
                    .map(|transcript| self.transcript(path, &transcript))
            } else if layout::stem(path).is_some() {
                snapshot.view.read_text(path).map(|file| {
                    let document =
                        snapshot::parse(path, file.map(|file| file.text).unwrap_or_default());
                    let findings = snapshot.scanner.findings("", &document).into_iter();
                    let line_at = |at: usize| lines::number_at(document.source(), at);
                    let secrets = findings.map(|found| (line_at(found.span.start), found.kind));
                    self.secrets_in(path, &secrets.collect::<Vec<_>>());
                })
            } else {
                Ok(())
            };
            checked.unwrap_or_else(|error| self.unreadable(path, &error));
        }
    }

    fn transcript(&mut self, path: &str, transcript: &TranscriptFile) {
        for (record, line) in transcript.iter().zip(1..) {
            if record.is_torn() {
                self.report(
                    "damaged",
                    path,
                    Some(line),
                    "this line is not JSON with a `text`, so search passes over it; fix or delete it",
                );
            }
            for text in record.texts() {
                let findings = self.snapshot.agent.guard.scan(&text);
                if let Some(found) = findings.first() {
                    self.secret(path, (line, None), found.kind, &guard::redact(&text, &findings));
                    break;
                }
            }
        }
    }

    /// A file that others could read is safe for as long as they cannot enter the directory.
    /// Folders that are only looked at are their owner's business.
    fn permissions(&mut self) -> Result<()> {
        let Some(mode) =
            self.snapshot.cache_folder().and_then(|folder| folder.stat(".")).map(|stat| stat.mode)
        else {
            return Ok(());
        };
        let is_open = mode & 0o077 != 0;
        if is_open {
            self.report("permissions", ".", None, &format!("other users may enter the directory (mode {mode:o}); `mem check --fix` makes it private"));
        }
        let exposing = if is_open { 0o066 } else { 0o002 };
        let files = self
            .snapshot
            .live_listing()?
            .files
            .iter()
            .chain(&self.snapshot.archive_listing().files);
        for file in files.filter(|file| file.stat.mode & exposing != 0) {
            let message = format!(
                "the file is open to other users (mode {:o}); `mem check --fix` makes it private",
                file.stat.mode
            );
            self.report("permissions", &file.path, None, &message);
        }
        Ok(())
    }
}
