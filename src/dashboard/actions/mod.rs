//! What the forms do. Each action is one call of the library, and a notice that quotes what it changed.

mod consolidation;
mod facts;
mod repair;
mod topics;

use axum::response::{IntoResponse, Redirect, Response};

use super::feedback::{Notice, ReturnedForm};
use super::link::{Fields, Link};
use super::pages::{self, shell};
use super::purge::PurgePreview;
use super::request::AgentRequest;
use crate::error::{Error, Result};

enum Answer {
    /// It is done, and the browser goes on to a page.
    Done(Notice, Link),
    /// The form comes back with what it would do, and why it was refused, if it was.
    PurgePreview(PurgePreview, Option<Error>),
}

/// Runs an action, and leads back to the page that its form was on.
pub(super) fn run(mut request: AgentRequest<'_>, action: &str, form: &Fields) -> Result<Response> {
    let act = match action {
        "add" => facts::add,
        "edit" => facts::edit,
        "pin" => facts::pin,
        "unpin" => facts::unpin,
        "move" => facts::move_to,
        "forget" => facts::forget,
        "forget-source" => facts::forget_source,
        "restore" => facts::restore,
        "rename" => topics::rename,
        "describe" => topics::describe,
        "archive" => topics::archive,
        "restore-topic" => topics::restore,
        "consolidate" => consolidation::run,
        "accept" => consolidation::accept_suggestion,
        "dismiss" => consolidation::dismiss_suggestion,
        "reconsider" => consolidation::reconsider,
        "settle" => consolidation::settle,
        "accept-proposal" => consolidation::accept_proposal,
        "dismiss-proposal" => consolidation::dismiss_proposal,
        "undo" => repair::undo,
        "state" => repair::set_state,
        "fix" => repair::fix,
        "accept-finding" => repair::accept_finding,
        "clear" => repair::clear,
        "purge" => repair::purge,
        _ => return Ok(shell::not_found(request.shared)),
    };
    if form.given("destroy").is_some() {
        request.agent = request.agent.destroying_secrets();
    }
    request.returned = Some(match act(&request, form) {
        Ok(Answer::Done(notice, page)) => {
            let page = page.with("notice", request.shared.post(&request.name, notice));
            return Ok(Redirect::to(&page.address()).into_response());
        }
        Ok(Answer::PurgePreview(preview, refusal)) => {
            let returned = match refusal {
                Some(error) => ReturnedForm::refused(&request.agent, action, form, &error),
                None => ReturnedForm::of(&request.agent, action, form),
            };
            ReturnedForm { preview: Some(preview), ..returned }
        }
        Err(error) => ReturnedForm::refused(&request.agent, action, form, &error),
    });
    Ok(pages::show(&request))
}

/// Leads back to the page as it was.
fn done(request: &AgentRequest<'_>, notice: Notice) -> Result<Answer> {
    Ok(Answer::Done(notice, request.view()))
}

fn required<'f>(form: &'f Fields, name: &str, what: &str) -> Result<&'f str> {
    let missing = || Error::usage(format!("{what} is missing"), "fill it in and try again");
    form.given(name).ok_or_else(missing)
}

fn id(form: &Fields) -> Result<&str> {
    required(form, "id", "the id")
}

/// Says that a hard cap made these archive files, if it made any.
fn capped(archived: &[String]) -> Option<String> {
    let text = "The hard cap was reached, so some facts moved to the archive.";
    (!archived.is_empty()).then(|| text.to_owned())
}
