//! What a consolidation would tidy, and what it leaves for a person to decide.

use askama::Template;

use super::shell::rendered;
use crate::consolidate::{self, Consolidated, Question, Step};
use crate::dashboard::data::tidying;
use crate::dashboard::diff::Diff;
use crate::dashboard::link::Pager;
use crate::dashboard::proposed::Proposed;
use crate::dashboard::request::AgentRequest;
use crate::dashboard::tab::Tab;
use crate::dashboard::{feedback, render};
use crate::error::{Result, WarningKind};

const PAGE: usize = 20;

#[derive(Template)]
#[template(path = "consolidation.html")]
struct Consolidation<'a> {
    v: &'a AgentRequest<'a>,
    preview: Consolidated,
    diffs: Vec<Diff>,
    has_model: bool,
    proposals: Vec<Proposed>,
    questions: Vec<Question>,
    dismissed: usize,
    pager: Pager,
}

pub fn show(request: &AgentRequest<'_>) -> Result<String> {
    let mut preview = consolidate::rehearse_consolidation(&request.agent)?;
    // The page says that beside the button.
    preview.warnings.retain(|warning| warning.kind != WarningKind::Model);
    let preview = request.take(preview);
    let (dismissed, open): (Vec<_>, Vec<_>) = consolidate::questions(&request.agent)?
        .into_iter()
        .partition(|question| question.is_dismissed);
    let pager = request.pager(PAGE, open.len());
    let proposals = request.take(consolidate::review(&request.agent)?).proposals;
    Ok(rendered(&Consolidation {
        v: request,
        diffs: Diff::all_in(preview.diff.as_deref().unwrap_or_default()),
        preview,
        has_model: request.agent.settings.model.is_some(),
        proposals: proposals.into_iter().map(Proposed::of).collect(),
        questions: pager.take(open),
        dismissed: dismissed.len(),
        pager,
    }))
}

impl Question {
    /// Returns its heading, and what accepting it does.
    fn wording(&self) -> (&'static str, &'static str) {
        match self.suggestion.kind {
            "conflict" => (
                "These may contradict each other",
                "Keep the one that is true. The other goes to the archive.",
            ),
            "near-duplicate" => {
                ("These may say the same", "Keep the better one. The other goes to the archive.")
            }
            "relative-date" => (
                "This will not mean the same later",
                "Put the date in place of words such as “tomorrow” or “next week”.",
            ),
            "vague" => ("This says too little to act on", "Say who, what or when."),
            "split" => {
                ("This topic is over its soft cap", "These facts could have a topic of their own.")
            }
            "log" => (
                "These read like a diary",
                "Memory works best when it holds what is true now, not what happened.",
            ),
            _ => ("Not confirmed for half a year", "Archive them if they no longer hold."),
        }
    }
}

/// Renders a step, which the library reports as done, as one that is yet to be.
fn planned(step: &Step) -> String {
    let verbs = [
        ("archived ", "archives "),
        ("dropped ", "drops "),
        ("brought ", "brings "),
        ("deleted ", "deletes "),
        ("removed ", "removes "),
    ];
    let planned = verbs
        .iter()
        .find_map(|(past, present)| Some(format!("{present}{}", step.reason.strip_prefix(past)?)));
    let text = planned.as_ref().unwrap_or(&step.reason);
    feedback::sentence(&text.replace("past their until date", "whose last day has passed"))
}
