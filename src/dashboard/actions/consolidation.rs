//! Running a consolidation, and answering its suggestions and the proposals.

use super::{Answer, capped, done, id, required};
use crate::consolidate::{self, Decision};
use crate::dashboard::data::{contents, tidying};
use crate::dashboard::feedback::{self, Notice};
use crate::dashboard::link::Fields;
use crate::dashboard::proposed::Proposed;
use crate::dashboard::render::{quoted, some_quoted};
use crate::dashboard::request::AgentRequest;
use crate::error::{Error, ErrorKind, Result};
use crate::text::visible::{counted, excerpt, size};

/// How many lines a notice has for the steps of a run.
const MOST_STEPS: usize = 5;

pub fn run(request: &AgentRequest<'_>, form: &Fields) -> Result<Answer> {
    let preview = consolidate::rehearse_consolidation(&request.agent)?.value;
    if form.get("previewed") != tidying::confirmation(&preview) {
        let message = "nothing was run, since memory has changed after that preview";
        return Err(Error::new(
            ErrorKind::Conflict,
            message,
            "read the preview as it is now, and run it again",
        ));
    }
    if !tidying::conversations_lost(&preview).is_empty() && form.given("confirm").is_none() {
        return Err(Error::usage(
            "nothing was run",
            "tick the box to confirm that those messages are deleted",
        ));
    }
    let outcome = consolidate::consolidate(&request.agent)?;
    let result = &outcome.value;
    let [before, after] = [result.bytes_before, result.bytes_after].map(size);
    let text = match (&result.failure, result.applied.is_empty()) {
        (Some(_), _) => "The safe steps are done, but the model's part is not.".to_owned(),
        (None, true) if !result.rejected.is_empty() => {
            "Consolidated. Nothing was changed.".to_owned()
        }
        (None, true) => "Consolidated. There was nothing to tidy.".to_owned(),
        (None, false) if before == after => format!("Consolidated. Memory stays at {after}."),
        (None, false) => format!("Consolidated, from {before} to {after}."),
    };
    let notice = Notice { is_failure: result.failure.is_some(), ..Notice::of(&outcome, text) };
    let steps = result.applied.iter().map(|step| feedback::sentence(&step.reason));
    let mut steps: Vec<String> = steps.filter(|line| !notice.details.contains(line)).collect();
    if steps.len() > MOST_STEPS {
        let rest = steps.split_off(MOST_STEPS - 1);
        steps.push(format!("History has {}.", counted(rest.len(), "more step")));
    }
    let unapplied = counted(result.rejected.len(), "operation");
    steps.extend((!result.rejected.is_empty()).then(|| format!("The checks held back {unapplied} of the model's. Any that may be sound are under Proposals.")));
    done(request, notice.and(result.failure.iter().map(feedback::explain).chain(steps)))
}

pub fn accept_suggestion(request: &AgentRequest<'_>, form: &Fields) -> Result<Answer> {
    let (decision, text) = match form.get("how") {
        "keep" => (Decision::Keep(form.get("fact")), "Settled. What gave way is in the archive."),
        "retire" => (Decision::Retire, "Moved to the archive."),
        "reword" => (Decision::Reword(required(form, "text", "the fact's text")?), "Saved."),
        "move" => (Decision::Move(required(form, "topic", "the topic")?), "Moved."),
        _ => return Err(Error::usage("it is not said what to do", "use one of the buttons")),
    };
    let outcome = consolidate::decide(&request.agent, id(form)?, &decision)?;
    let facts = &outcome.value.facts;
    let quotes = match decision {
        Decision::Keep(id) => {
            let (kept, gone): (Vec<_>, Vec<_>) = facts.iter().partition(|fact| fact.id == id);
            vec![format!("Kept {}.", some_quoted(kept)), format!("Archived {}.", some_quoted(gone))]
        }
        Decision::Reword(new) => vec![
            format!("“{}”", excerpt(new, 120)),
            format!("It read {}.", some_quoted(facts.last())),
        ],
        _ => vec![some_quoted(facts)],
    };
    done(
        request,
        Notice::of(&outcome, text).and(quotes.into_iter().chain(capped(&outcome.value.archived))),
    )
}

pub fn dismiss_suggestion(request: &AgentRequest<'_>, form: &Fields) -> Result<Answer> {
    let notice = match consolidate::decide(&request.agent, id(form)?, &Decision::Dismiss) {
        // The person wants it gone, and it is.
        Err(error) if error.kind() == ErrorKind::NotFound => {
            Notice { text: "That suggestion is no longer made.".to_owned(), ..Notice::default() }
        }
        Err(error) => return Err(error),
        Ok(outcome) => Notice::of(&outcome, "Dismissed. It comes back only if these facts change.")
            .and([some_quoted(&outcome.value.facts)]),
    };
    done(request, notice)
}

pub fn reconsider(request: &AgentRequest<'_>, _: &Fields) -> Result<Answer> {
    done(
        request,
        Notice::of(
            &consolidate::reconsider(&request.agent)?,
            "The dismissed suggestions are back.",
        ),
    )
}

pub fn settle(request: &AgentRequest<'_>, form: &Fields) -> Result<Answer> {
    let (id, by) = (id(form)?, required(form, "by", "the later fact")?);
    let (_, facts) = contents::contents(&request.agent, None)?.value;
    let outcome = consolidate::settle(&request.agent, id, by)?;
    let quote = |(verb, id): (&str, &str)| {
        Some(format!("{verb} {}.", quoted(facts.iter().find(|it| it.id == id)?)))
    };
    done(
        request,
        Notice::of(&outcome, "Settled.")
            .and([("Archived", id), ("Kept", by)].into_iter().filter_map(quote)),
    )
}

pub fn accept_proposal(request: &AgentRequest<'_>, form: &Fields) -> Result<Answer> {
    let quotes = quotes_of_proposal(request, id(form)?)?;
    let outcome = consolidate::accept_or_explain(&request.agent, &[id(form)?.to_owned()])?;
    done(request, Notice::of(&outcome, "Accepted.").and(quotes))
}

pub fn dismiss_proposal(request: &AgentRequest<'_>, form: &Fields) -> Result<Answer> {
    let quotes = quotes_of_proposal(request, id(form)?)?;
    let outcome = consolidate::dismiss(&request.agent, &[id(form)?.to_owned()])?;
    done(request, Notice::of(&outcome, "Dismissed.").and(quotes))
}

fn quotes_of_proposal(request: &AgentRequest<'_>, id: &str) -> Result<Vec<String>> {
    let proposals = consolidate::review(&request.agent)?.value.proposals;
    Ok(proposals
        .into_iter()
        .filter(|it| it.id == id)
        .flat_map(|it| Proposed::of(it).quotes())
        .collect())
}
