//! What the page says in answer, in words for someone who has no terminal.

use axum::http::StatusCode;
use regex::{Captures, Regex};

use super::link::Fields;
use super::purge::PurgePreview;
use super::render;
use crate::agent::Agent;
use crate::commands::{self, Draft};
use crate::error::{Error, ErrorKind, Outcome, Warning, WarningKind};
use crate::guard::{self, Labels};

/// What the library calls a key, the form calls a label.
const LABEL: [(&str, &str); 4] = [
    ("the key holds", "the label holds"),
    ("cannot name a key", "cannot be a label"),
    ("has the key", "has the label"),
    ("another key", "another label"),
];

/// What an action did, shown once on the page that follows.
#[derive(Clone, Default)]
pub(super) struct Notice {
    pub text: String,
    pub details: Vec<String>,
    /// The operation that its button undoes.
    pub operation: Option<String>,
    pub is_failure: bool,
}

/// A form that comes back as it was filled in, with a refusal or a preview.
pub(super) struct ReturnedForm {
    pub action: String,
    /// What was typed, but for suspect values. The script keeps those in the browser.
    pub typed: Fields,
    pub message: String,
    /// Why it was refused, if it was.
    pub refusal: Option<ErrorKind>,
    /// The field that a refusal is about.
    pub field: &'static str,
    pub preview: Option<PurgePreview>,
    pub status: StatusCode,
}

impl Notice {
    pub fn of<T>(outcome: &Outcome<T>, text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            details: outcome.warnings.iter().filter_map(mention).collect(),
            operation: outcome.operation.clone(),
            ..Self::default()
        }
    }

    /// Returns it without its button, for a change that cannot be undone from here.
    pub fn without_undo(self) -> Self {
        Self { operation: None, ..self }
    }

    pub fn failure(returned: &ReturnedForm) -> Self {
        Self { text: returned.message.clone(), is_failure: true, ..Self::default() }
    }

    /// Adds details, ahead of those that it has.
    pub fn and(mut self, details: impl IntoIterator<Item = String>) -> Self {
        self.details.splice(..0, details);
        self
    }
}

impl ReturnedForm {
    pub fn refused(agent: &Agent, action: &str, form: &Fields, error: &Error) -> Self {
        let (field, mut message) =
            (field_at_fault(agent, form, error), without_ids(agent, &explain(error)));
        if field == "key" {
            message = LABEL.iter().fold(message, |text, (key, label)| text.replace(key, label));
        }
        let mut returned = Self { field, message, ..Self::of(agent, action, form) };
        // The cue may be a heading in the file, and then there is no telling which part to hide.
        if error.kind() == ErrorKind::Secret && returned.typed.values().eq(form.values()) {
            returned.typed = form.converted(|name, value| (name != "text").then(|| value.into()));
        }
        Self { refusal: Some(error.kind()), status: status_of(error), ..returned }
    }

    pub fn of(agent: &Agent, action: &str, form: &Fields) -> Self {
        let headings: Vec<&str> =
            ["topic", "section"].iter().filter_map(|name| form.given(name)).collect();
        let labels = Labels { headings: &headings, key: form.given("key") };
        let typed = form.converted(|name, value| match name {
            "text" => Some(guard::redact(value, &agent.guard.scan_under(labels, value))),
            // With a mark in place of the value, it would be other words that are purged.
            "words" => agent.guard.scan(value).is_empty().then(|| value.to_owned()),
            _ => Some(agent.redact(value)),
        });
        Self {
            action: action.to_owned(),
            typed,
            message: String::new(),
            refusal: None,
            field: "text",
            preview: None,
            status: StatusCode::OK,
        }
    }
}

/// Puts words in place of the ids in a refusal, since no page shows ids.
fn without_ids(agent: &Agent, message: &str) -> String {
    const ID: &str = r"“?\b([0-9a-z]{8}(?:-[0-9]+)?)\b”?";
    let pattern = |text: &str| Regex::new(&text.replace("ID", ID)).expect("the pattern is valid");
    let phrases = [
        (r"^\S+ ID (cannot be undone|is undone|is a purge|is retention)", "That change $2"),
        (r"^(?:There is no|No) (operation|proposal) ID", "That $1 is gone"),
        (r"^No fact ID: it (was changed or removed), or never existed", "That fact $2"),
        (r"^Fact ID", "That fact"),
        (r"“(?:- )?\*\*(.+?)\*\*", "“$1"),
        (r"“- ", "“"),
    ];
    let message = phrases.iter().fold(message.to_owned(), |text, (old, new)| {
        pattern(old).replace(&text, *new).into_owned()
    });
    let facts =
        commands::show(agent, None, false).map(|shown| shown.value.facts).unwrap_or_default();
    let quote = |found: &Captures<'_>| {
        facts.iter().find(|it| it.id == found[1]).map_or(found[0].to_owned(), render::quoted)
    };
    pattern("ID").replace_all(&message, quote).into_owned()
}

/// Returns the field of a fact's form that by itself gives this error, or else the text's.
fn field_at_fault(agent: &Agent, form: &Fields, error: &Error) -> &'static str {
    let alone = |field: &str| {
        let (value, mut draft) = (form.given(field)?, Draft::new("-"));
        match field {
            "until" => return agent.clock().parse_day(value).err(),
            "topic" => draft.topic = Some(value.to_owned()),
            "key" => draft.key = Some(value.to_owned()),
            _ => draft.source = Some(value.to_owned()),
        }
        commands::checked(agent, &draft).err()
    };
    let message = error.to_string();
    let is_at_fault = |field: &&str| {
        alone(field).is_some_and(|own| agent.without_secrets(own).to_string() == message)
    };
    let otherwise = if message.contains("has the key") { "key" } else { "text" };
    ["until", "topic", "key", "source"].into_iter().find(is_at_fault).unwrap_or(otherwise)
}

pub(super) fn status_of(error: &Error) -> StatusCode {
    match error.kind() {
        ErrorKind::Usage | ErrorKind::Name | ErrorKind::Secret | ErrorKind::Limit => {
            StatusCode::UNPROCESSABLE_ENTITY
        }
        ErrorKind::NotFound
        | ErrorKind::Ambiguous
        | ErrorKind::Conflict
        | ErrorKind::Unconfirmed => StatusCode::CONFLICT,
        _ => StatusCode::INTERNAL_SERVER_ERROR,
    }
}

/// Renders an error with its next step.
pub(super) fn explain(error: &Error) -> String {
    let mut step = sentences(error.hint());
    if error.kind() == ErrorKind::Unconfirmed {
        step = "Nothing was changed. To go ahead, confirm that it may be destroyed, here or under Problems.".to_owned();
    } else if step.is_empty() && error.kind() == ErrorKind::NotFound {
        step = "The page now shows how things stand.".to_owned();
    }
    format!("{} {step}", sentences(&error.to_string())).trim_end().to_owned()
}

/// Renders a warning, unless the page shows that anyway.
pub(super) fn mention(warning: &Warning) -> Option<String> {
    match warning.kind {
        WarningKind::SoftCap
        | WarningKind::HardCap
        | WarningKind::NoAgent
        | WarningKind::NoTopic
        | WarningKind::NearMatch
        | WarningKind::Unindexed => None,
        WarningKind::Expired => {
            Some("Its last day has passed, so the agent is not given this fact.".into())
        }
        WarningKind::TranscriptsRemain => Some(
            "Transcripts and states remain, and the history keeps these facts for undo.".into(),
        ),
        _ => Some(sentences(&warning.message)).filter(|text| !text.is_empty()),
    }
}

/// Makes sentences of the library's clauses, without those that are meant for a terminal or a model.
pub(super) fn sentences(message: &str) -> String {
    let is_for_others = |clause: &str| {
        // What is quoted may be someone's own words, with dashes of their own.
        let unquoted: String = clause.split('`').step_by(2).collect();
        clause.contains("`mem ")
            || [": mem ", " --", "retrying or rewording"].iter().any(|mark| unquoted.contains(mark))
    };
    let mut is_quoting = false;
    let clauses = message.split(|c| {
        is_quoting ^= c == '`';
        c == ';' && !is_quoting
    });
    let clauses = clauses.filter(|clause| !is_for_others(clause));
    clauses.map(|clause| sentence(clause.trim())).collect::<Vec<_>>().join(" ")
}

/// Gives a clause its capital, its full stop, and quotation marks for its backticks.
pub(super) fn sentence(clause: &str) -> String {
    let mut marks = ['“', '”'].into_iter().cycle();
    let quoted = clause.chars().map(|c| if c == '`' { marks.next().unwrap_or(c) } else { c });
    let mut text: String = quoted.collect();
    let opens_with_a_path = text.split(' ').next().is_some_and(|word| word.contains(['.', '/']));
    if let Some(first) = text.get_mut(..1).filter(|_| !opens_with_a_path) {
        first.make_ascii_uppercase();
    }
    if !text.is_empty() && !text.ends_with(['.', '?']) {
        text.push('.');
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn advice_for_a_terminal_is_left_out() {
        let hint = "undo the later change first; `mem history` lists it; or give its --section";
        let error = Error::new(ErrorKind::Conflict, "`a; --b` in b.md has changed since", hint);
        assert_eq!(
            explain(&error),
            "“a; --b” in b.md has changed since. Undo the later change first."
        );
        assert_eq!(sentences("b.md is gone; `mem check --fix` repairs it"), "b.md is gone.");
    }
}
