//! The actions that take back, repair and erase.

use std::collections::BTreeSet;

use super::{Answer, done, id, required};
use crate::commands::{self, Change};
use crate::conversation;
use crate::dashboard::data::contents;
use crate::dashboard::diff::Diff;
use crate::dashboard::feedback::{self, Notice};
use crate::dashboard::link::Fields;
use crate::dashboard::pages::problems;
use crate::dashboard::purge::{PURGE, PurgeOrder};
use crate::dashboard::render::some_quoted;
use crate::dashboard::request::AgentRequest;
use crate::error::{Error, ErrorKind, Result, WarningKind};
use crate::text::visible::{counted, excerpt, some_of};

pub fn undo(request: &AgentRequest<'_>, form: &Fields) -> Result<Answer> {
    let outcome = commands::undo(&request.agent, Some(id(form)?))?;
    let is_partial = outcome.warnings.iter().any(|warning| warning.kind == WarningKind::Retention);
    let text = if is_partial {
        "The facts are back as they were, but retention is final."
    } else {
        "Undone."
    };
    let changes: Vec<&Change> = outcome.value.undone.iter().flat_map(|it| &it.changes).collect();
    let diffs: Vec<Diff> = changes
        .iter()
        .map(|it| Diff::of(it))
        .filter(|it| !it.is_bookkeeping() || changes.len() == 1)
        .collect();
    let [came, went] = [true, false]
        .map(|is_added| Vec::from_iter(diffs.iter().flat_map(|it| it.facts(is_added))));
    let quotes = |label: &str, own: &[&str], other: &[&str]| {
        let quotes =
            own.iter().filter(|it| !other.contains(it)).map(|it| format!("“{}”", excerpt(it, 120)));
        Some(Vec::from_iter(quotes))
            .filter(|all| !all.is_empty())
            .map(|all| format!("{label}: {}", some_of(&all, 3)))
    };
    let mut details = Vec::from_iter(
        [quotes("Back", &went, &came), quotes("Gone", &came, &went)].into_iter().flatten(),
    );
    // A pin or a move changes no words.
    if let Some(undone) = outcome.value.undone.as_ref().filter(|_| details.is_empty()) {
        details.extend(quotes(
            feedback::sentence(&undone.reason).trim_end_matches('.'),
            &came,
            &[],
        ));
    }
    // The topic that the page shows may have gone, or have its old name again.
    let (topics, _) = contents::contents(&request.agent, None)?.value;
    let exists = |name: &&str| topics.iter().any(|topic| topic.name == *name);
    let touched =
        changes.iter().filter(|it| !it.removed.is_empty()).filter_map(|it| it.topic.as_deref());
    let shown =
        request.query.given("topic").and_then(|own| [own].into_iter().chain(touched).find(exists));
    let page = request.view().with("topic", shown.unwrap_or_default());
    Ok(Answer::Done(Notice::of(&outcome, text).and(details).without_undo(), page))
}

pub fn set_state(request: &AgentRequest<'_>, form: &Fields) -> Result<Answer> {
    let (id, revision) = (id(form)?, required(form, "revision", "the revision")?);
    let old = conversation::thread(&request.agent, id, 0)?
        .value
        .map(|it| it.state.text)
        .filter(|it| !it.is_empty());
    match conversation::set_state(&request.agent, id, form.get("text"), Some(revision)) {
        Err(error) if error.kind() == ErrorKind::Conflict => Err(Error::new(
            ErrorKind::Conflict,
            "the state was changed while you were editing, and now reads as shown above",
            "save again to replace that with your text",
        )),
        outcome => done(
            request,
            Notice::of(&outcome?, "Saved.")
                .and(old.map(|it| format!("It read “{}”.", excerpt(&it, 120)))),
        ),
    }
}

pub fn fix(request: &AgentRequest<'_>, _: &Fields) -> Result<Answer> {
    let outcome = commands::fix(&request.agent)?;
    let fixed = &outcome.value.fixed;
    let paths = Vec::from_iter(BTreeSet::from_iter(
        fixed.iter().map(|it| &it.path).filter(|path| *path != "."),
    ));
    let places = (!paths.is_empty()).then(|| format!("In {}.", some_of(&paths, 3)));
    done(
        request,
        Notice::of(&outcome, format!("Repaired {}.", counted(fixed.len(), "problem")))
            .and(places)
            .without_undo(),
    )
}

pub fn accept_finding(request: &AgentRequest<'_>, form: &Fields) -> Result<Answer> {
    // A line's number does not say what is on that line now.
    let (place, found) = (id(form)?, commands::check(&request.agent)?.value.problems);
    if !found
        .iter()
        .any(|it| it.accept.as_deref() == Some(place) && problems::id_of(it) == form.get("seen"))
    {
        let message = "nothing was accepted, since that line has changed";
        return Err(Error::new(
            ErrorKind::Conflict,
            message,
            "look at the problems as they are now",
        ));
    }
    let outcome = commands::accept_finding(&request.agent, place)?;
    let quotes = outcome
        .value
        .fixed
        .iter()
        .map(|it| feedback::sentences(&it.message).replacen("This looks", "It looked", 1));
    done(
        request,
        Notice::of(&outcome, "Accepted as harmless. The agent now gets the value.").and(quotes),
    )
}

pub fn clear(request: &AgentRequest<'_>, form: &Fields) -> Result<Answer> {
    if form.given("confirm").is_none() {
        return Err(Error::usage("nothing was forgotten", "tick the box to confirm"));
    }
    let outcome = commands::forget_everything(&request.agent)?;
    let removed = &outcome.value.removed;
    let quotes = (!removed.is_empty()).then(|| some_quoted(removed));
    done(
        request,
        Notice::of(&outcome, format!("Forgot {}.", counted(removed.len(), "fact"))).and(quotes),
    )
}

pub fn purge(request: &AgentRequest<'_>, form: &Fields) -> Result<Answer> {
    let order = PurgeOrder::new(
        &request.shared.scope,
        &request.agent,
        required(form, "words", "what to purge")?,
        form,
    );
    let preview = order.preview(request.token())?;
    let is_seen = form.get("previewed") == preview.confirmation;
    if form.given("preview").is_some() || (!is_seen && form.given("confirm").is_none()) {
        return Ok(Answer::PurgePreview(preview, None));
    }
    if !is_seen {
        let message = "nothing was destroyed, since you had not seen this preview";
        let refusal = Error::new(ErrorKind::Conflict, message, "read it, and confirm again");
        return Ok(Answer::PurgePreview(preview, Some(refusal)));
    }
    if !form.get("confirm").trim().eq_ignore_ascii_case(PURGE) {
        let hint = format!("a purge cannot be undone, so type `{PURGE}` to confirm");
        return Ok(Answer::PurgePreview(
            preview,
            Some(Error::usage("nothing was destroyed", hint)),
        ));
    }
    let outcome = order.run(false)?;
    let (reach, failure) = (&outcome.value, outcome.value.error.as_ref().map(feedback::explain));
    let near = Vec::from_iter(reach.near.iter().map(|it| &it.words));
    let near = (!near.is_empty()).then(|| format!("Near matches stay: {}.", some_of(&near, 5)));
    let notice = Notice {
        is_failure: failure.is_some(),
        ..Notice::of(&outcome, format!("Destroyed {}.", reach.amount()))
    };
    done(request, notice.and(failure.into_iter().chain(near)).without_undo())
}
