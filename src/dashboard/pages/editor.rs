//! The form of a fact that is new or is being corrected.

use crate::commands;
use crate::dashboard::feedback::ReturnedForm;
use crate::dashboard::link::Fields;
use crate::dashboard::request::AgentRequest;
use crate::error::ErrorKind;
use crate::snapshot::Fact;
use crate::text::names;

/// A fact's form, as it is to be shown.
#[derive(Default)]
pub(super) struct Editor {
    pub id: String,
    pub text: String,
    pub key: String,
    pub until: String,
    pub source: String,
    pub topic: String,
    pub section: String,
    pub pin: bool,
    pub refusal: Option<String>,
    /// The field that the refusal is about.
    pub field: &'static str,
    /// Whether the guard refused its text, which the owner may overrule.
    pub is_suspect: bool,
}

/// Returns the form of the fact that is being edited, if one is, and the form for a new fact.
pub(super) fn editors(request: &AgentRequest<'_>, facts: &[Fact]) -> (Option<Editor>, Editor) {
    let new = match request.returned_to("add", "") {
        Some(form) => Editor::typed(form, &form.message),
        None => Editor { topic: request.query.get("topic").to_owned(), ..Editor::default() },
    };
    let with_id = |id: &str| facts.iter().find(|fact| fact.id == id && !fact.is_shared);
    let sent = request
        .returned
        .as_ref()
        .and_then(|form| request.returned_to("edit", form.typed.get("id")));
    let Some(form @ ReturnedForm { typed, message, refusal, .. }) = sent else {
        let moved = request.returned.as_ref().filter(|form| form.action == "move");
        let id = moved.map_or(request.query.get("edit"), |form| form.typed.get("id"));
        return (with_id(id).map(Editor::of), new);
    };
    let on = |fact: &Fact, message: &str| Editor::typed(form, message).over(fact, typed);
    let is_stale = matches!(refusal, Some(ErrorKind::NotFound | ErrorKind::Conflict));
    let reworded = || {
        let history = commands::history_of(&request.agent, typed.get("id"), 1).ok()?.value;
        with_id(&history.operations.first()?.after.as_ref()?.id)
    };
    match (with_id(typed.get("id")), successor(facts, typed).or_else(reworded)) {
        (Some(fact), _) => (Some(on(fact, message)), new),
        (None, _) if !is_stale => (None, Editor::typed(form, message)),
        (None, Some(fact)) => {
            let message = "Not saved: this fact was changed while you were editing, and now reads \
                           as shown above. Save again to replace that with your text.";
            (Some(on(fact, message)), new)
        }
        (None, None) => {
            let message = "Not saved: the fact was changed or removed while you were editing. Your \
                           text is kept here, so that you can add it as a new fact.";
            (None, Editor::typed(form, message))
        }
    }
}

/// Returns the one fact that now has the label which the edited one had.
fn successor<'f>(facts: &'f [Fact], typed: &Fields) -> Option<&'f Fact> {
    let key = typed.given("seen-key")?;
    let mut holders = facts.iter().filter(|fact| {
        !fact.is_shared
            && fact.topic == typed.get("topic")
            && fact.section.as_deref() == typed.given("section")
            && fact.key.as_deref().is_some_and(|own| names::same(own, key))
    });
    holders.next().filter(|_| holders.next().is_none())
}

impl Editor {
    pub fn of(fact: &Fact) -> Self {
        let Fact { id, text, key, source, topic, section, .. } = fact.clone();
        Self {
            id,
            text,
            key: key.unwrap_or_default(),
            until: fact.until.map(|day| day.to_string()).unwrap_or_default(),
            source: source.unwrap_or_default(),
            topic,
            section: section.unwrap_or_default(),
            ..Self::default()
        }
    }

    fn typed(
        ReturnedForm { typed, field, refusal: kind, .. }: &ReturnedForm,
        refusal: &str,
    ) -> Self {
        let is_suspect = *kind == Some(ErrorKind::Secret) && *field == "text";
        let [text, key, until, source, topic, section] =
            ["text", "key", "until", "source", "topic", "section"]
                .map(|name| typed.get(name).into());
        let (pin, refusal) = (typed.given("pin").is_some(), Some(refusal.to_owned()));
        Self {
            id: String::new(),
            text,
            key,
            until,
            source,
            topic,
            section,
            pin,
            refusal,
            field,
            is_suspect,
        }
    }

    /// Makes this the form of `fact`, with the fact's own values where the person changed none.
    fn over(self, fact: &Fact, typed: &Fields) -> Self {
        let now = Self::of(fact);
        let is_untouched = |name: &str| typed.get(name) == typed.get(&format!("seen-{name}"));
        Self {
            id: now.id,
            topic: now.topic,
            until: if is_untouched("until") { now.until } else { self.until },
            source: if is_untouched("source") { now.source } else { self.source },
            ..self
        }
    }

    pub fn is_refused_at(&self, field: &str) -> bool {
        self.refusal.is_some() && self.field == field
    }
}
