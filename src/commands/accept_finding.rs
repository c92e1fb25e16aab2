//! The owner's word that one of the guard's findings is no secret.

use std::collections::BTreeSet;

use super::check::{self, Checked};
use super::follow_up::record_hand_edits;
use crate::agent::Agent;
use crate::error::{Error, ErrorKind, Outcome, Result};
use crate::guard::Kind;
use crate::snapshot::{self, Snapshot, TranscriptFile};
use crate::store::{base, layout};
use crate::text::lines;
use crate::text::visible::excerpt;
use crate::transaction::{self, OperationKind};

const HINT: &str = "give a place as `mem check` names it, such as notes.md:12";

/// `place` is `PATH:LINE`, or `PATH:LINE:N` for one of several findings on a line.
pub(crate) fn accept_finding(agent: &Agent, place: &str) -> Result<Outcome<Checked>> {
    let before = check::check(agent)?.value.problems;
    let named = before.iter().find(|problem| problem.accept.as_deref() == Some(place.trim()));
    let problem = named.ok_or_else(|| {
        let place = excerpt(&agent.redact(place), 80);
        let several = before
            .iter()
            .filter_map(|it| it.accept.as_ref())
            .any(|it| it.starts_with(&format!("{place}:")));
        match several {
            true => Error::new(
                ErrorKind::Ambiguous,
                format!("{place} has several findings"),
                format!("name one, as in {place}:1"),
            ),
            false => Error::new(
                ErrorKind::NotFound,
                format!("`{place}` has no finding that can be accepted"),
                HINT,
            ),
        }
    })?;
    let on_line = before.iter().filter(|it| {
        it.kind == problem.kind && (&it.path, it.line) == (&problem.path, problem.line)
    });
    let number = on_line.take_while(|other| *other != problem).count();
    let line = problem.line.unwrap_or_default();
    let hashes =
        snapshot::read(agent, |snapshot| hashes_at(snapshot, &problem.path, line, number))?.value;
    let mut outcome = check::check(&keep_accepted(agent, hashes)?)?;
    outcome.value.fixed.push(problem.clone());
    Ok(outcome)
}

/// Returns the hashes of the finding with this number, from 0, among those on a line.
fn hashes_at(
    snapshot: &Snapshot<'_>,
    path: &str,
    line: usize,
    number: usize,
) -> Result<Vec<Option<String>>> {
    if path.ends_with(layout::TRANSCRIPT) {
        let transcript = TranscriptFile::read(&snapshot.view, path)?;
        let texts = transcript.iter().nth(line - 1).map(|turn| turn.texts()).unwrap_or_default();
        let first = texts
            .iter()
            .find_map(|text| Some(snapshot.agent.guard.scan(text).first()?.hash_in(text)));
        return Ok(Vec::from_iter(first));
    }
    let text = snapshot.view.read_text(path)?.map(|file| file.text).unwrap_or_default();
    let (topic, document) =
        (layout::topic_of(path).unwrap_or_default(), snapshot::parse(path, text));
    let findings = snapshot.scanner.findings(topic, &document).into_iter();
    let finding = findings
        .filter(|it| lines::number_at(document.source(), it.span.start) == line)
        .nth(number);
    Ok(finding.map(|it| snapshot.scanner.hashes_of(topic, &document, &it)).unwrap_or_default())
}

/// Adds findings to the agent's settings, and returns the agent with those.
pub(crate) fn keep_accepted(agent: &Agent, hashes: Vec<Option<String>>) -> Result<Agent> {
    if agent.is_model {
        return Err(Error::new(
            ErrorKind::Forbidden,
            "only the owner can accept a finding",
            "ask the owner",
        ));
    }
    let hashes = hashes.into_iter().collect::<Option<Vec<_>>>().filter(|all| !all.is_empty());
    let hashes = hashes.ok_or_else(|| {
        let message = format!(
            "that finding cannot be accepted: it has changed, or is of the kind {} or {}",
            Kind::Denied,
            Kind::Private
        );
        Error::new(ErrorKind::Conflict, message, "change the text, or your own pattern")
    })?;
    let all =
        BTreeSet::from_iter(agent.reopen()?.settings.guard.accepted.iter().cloned().chain(hashes));
    let name = agent.writable_name()?;
    record_hand_edits(agent)?;
    agent.root.set_for(name, &[("accepted", &serde_json::json!(all).to_string())])?;
    // The history has the line redacted so far, and has to be told of the difference.
    let agent = agent.reopen()?;
    agent.folder()?.iter().for_each(base::forget_stats);
    transaction::run(&agent, OperationKind::RecordEdits, |transaction| {
        if let Some(entry) = &mut transaction.hand_edit {
            (entry.actor, entry.reason) =
                (agent.actor.clone(), "accepted a finding of the guard".to_owned());
        }
        Ok(())
    })?;
    Ok(agent)
}
