//! An agent's topics and facts, or those that match a search.

use askama::Template;
use foldhash::HashSet;

use super::shell::rendered;
use crate::commands::{self, Query};
use crate::dashboard::data::summary;
use crate::dashboard::feedback::ReturnedForm;
use crate::dashboard::link::{Fields, Link, Pager};
use crate::dashboard::render::{self, CapBar};
use crate::dashboard::request::AgentRequest;
use crate::dashboard::tab::Tab;
use crate::error::{ErrorKind, Result};
use crate::snapshot::{Fact, Topic};
use crate::text::names;
use crate::text::visible::some_of;

const PAGE: usize = 100;

#[derive(Template)]
#[template(path = "facts.html")]
struct Facts<'a> {
    v: &'a AgentRequest<'a>,
    view: Link,
    topics: &'a [Topic],
    /// The topic that the page is about, if it is about one.
    topic: Option<&'a Topic>,
    rows: Vec<Row>,
    pager: Pager,
    archived_matches: usize,
    editor: Option<Editor>,
    /// The form for a new fact.
    new: Editor,
}

struct Row {
    fact: Fact,
    /// The topic that starts with it, the section, or what a search found from here on.
    heading: Option<String>,
    subheading: Option<String>,
}

/// A fact's form, as it is to be shown.
#[derive(Default)]
struct Editor {
    id: String,
    text: String,
    key: String,
    until: String,
    source: String,
    topic: String,
    section: String,
    pin: bool,
    refusal: Option<String>,
    /// The field that the refusal is about.
    field: &'static str,
}

pub fn show(request: &AgentRequest<'_>) -> Result<String> {
    let name = request.query.given("topic");
    let (topics, mut facts) = request.take(summary::contents(&request.agent, name)?);
    let words = request.query.given("q").filter(|_| !request.seeks_secret());
    let (mut ranked, mut archived_matches, mut hits) = (None, 0, Vec::new());
    if let Some(words) = words {
        let mut query = Query::new(words);
        (query.topic, query.limit) = (name.map(str::to_owned), Some(facts.len() + PAGE));
        query.budget = u32::MAX as usize;
        let recalled = request.take(commands::recall(&request.agent, &query)?);
        hits.extend(recalled.hits.into_iter().map(|hit| hit.fact));
        (ranked, archived_matches) = (Some(hits.len()), recalled.archived_matches);
        // What a cap archived can be edited where it is found.
        facts.extend(hits.iter().filter(|fact: &&Fact| fact.archived).cloned());
    }
    let (editor, new) = editors(request, &facts);
    let focus = editor.as_ref().map_or(request.query.get("show"), |editor| &editor.id);
    if request.seeks_secret() {
        facts.retain(|fact| fact.id == focus);
    } else if let Some(words) = words {
        // Half a word, or an expired fact, is nothing that the agent finds; a person should.
        let (found, letters): (HashSet<&str>, _) =
            (hits.iter().map(|fact| fact.id.as_str()).collect(), words.trim().to_lowercase());
        facts.retain(|fact| {
            !found.contains(&*fact.id) && (holds(fact, &letters) || fact.id == focus)
        });
        facts.splice(..0, hits);
    }

    let number = facts.iter().position(|fact| fact.id == focus).map(|at| at / PAGE + 1);
    let pager =
        Pager::new(&request.view(), number.unwrap_or(request.page_number()), PAGE, facts.len());
    let mut rows: Vec<Row> = Vec::new();
    for (at, fact) in pager.take(facts.into_iter().enumerate()) {
        let above = rows.last().map(|row| &row.fact).filter(|above| above.topic == fact.topic);
        let (heading, subheading) = match ranked {
            Some(ranked) if at == ranked => (Some("Other facts with these letters".into()), None),
            Some(_) if at == 0 => (Some("Best matches, as the agent ranks them".into()), None),
            Some(_) => (None, None),
            None => (
                (above.is_none() && name.is_none()).then(|| fact.topic.clone()),
                fact.section
                    .clone()
                    .filter(|_| above.is_none_or(|above| above.section != fact.section)),
            ),
        };
        rows.push(Row { fact, heading, subheading });
    }
    Ok(rendered(&Facts {
        v: request,
        view: request.view().with("page", pager.number),
        topics: &topics,
        topic: topics.iter().find(|topic| Some(topic.name.as_str()) == name),
        rows,
        pager,
        archived_matches,
        editor,
        new,
    }))
}

pub(super) fn holds(fact: &Fact, letters: &str) -> bool {
    let parts = [Some(&fact.text), fact.key.as_ref(), fact.source.as_ref()];
    parts.into_iter().flatten().any(|part| part.to_lowercase().contains(letters))
}

/// Returns the form of the fact that is being edited, if one is, and the form for a new fact.
fn editors(request: &AgentRequest<'_>, facts: &[Fact]) -> (Option<Editor>, Editor) {
    let new = match request.returned_to("add", "") {
        Some(form) => Editor::typed(form, &form.message),
        None => Editor { topic: request.query.get("topic").to_owned(), ..Editor::default() },
    };
    let with_id = |id: &str| facts.iter().find(|fact| fact.id == id);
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
    match (with_id(typed.get("id")), successor(facts, typed)) {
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

/// Returns the one fact that now has the label which the edited one had. Without a label there is
/// no telling: a text that is much alike may be about someone else.
fn successor<'f>(facts: &'f [Fact], typed: &Fields) -> Option<&'f Fact> {
    let key = typed.given("seen-key")?;
    let mut holders = facts.iter().filter(|fact| {
        fact.topic == typed.get("topic")
            && fact.section.as_deref() == typed.given("section")
            && fact.key.as_deref().is_some_and(|own| names::same(own, key))
    });
    holders.next().filter(|_| holders.next().is_none())
}

impl Editor {
    fn of(fact: &Fact) -> Self {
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

    fn typed(ReturnedForm { typed, field, .. }: &ReturnedForm, refusal: &str) -> Self {
        let [text, key, until, source, topic, section] =
            ["text", "key", "until", "source", "topic", "section"]
                .map(|name| typed.get(name).into());
        let (pin, refusal) = (typed.given("pin").is_some(), Some(refusal.to_owned()));
        Self { id: String::new(), text, key, until, source, topic, section, pin, refusal, field }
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

    fn is_refused_at(&self, field: &str) -> bool {
        self.refusal.is_some() && self.field == field
    }
}

impl Facts<'_> {
    fn fill_of(&self, topic: &Topic) -> CapBar {
        CapBar { bytes: topic.bytes, cap: self.v.figures.summary.status.caps.topic }
    }

    /// Says what is over its soft cap.
    fn excess(&self) -> String {
        let summary = &self.v.figures.summary;
        let over = self.topics.iter().filter(|topic| topic.bytes > summary.status.caps.topic.soft);
        let names: Vec<String> = over.map(|topic| format!("“{}”", topic.name)).collect();
        let (list, cap) = (some_of(&names, 3), render::size(summary.status.caps.topic.soft));
        let topics = match names.len() {
            0 => return "Memory is over its soft cap.".to_owned(),
            1 => format!("The topic {list} is over its soft cap of {cap}"),
            _ => format!("The topics {list} are each over their soft cap of {cap}"),
        };
        match summary.status.bytes > summary.status.caps.agent.soft {
            true => format!("{topics}, and memory as a whole is over its own."),
            false => format!("{topics}."),
        }
    }

    fn editor_of(&self, fact: &Fact) -> Option<&Editor> {
        self.editor.as_ref().filter(|editor| editor.id == fact.id)
    }
}
