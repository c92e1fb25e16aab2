//! An agent's topics and facts, or those that match a search.

use askama::Template;
use chrono::NaiveDate;
use foldhash::HashSet;

use super::editor::{Editor, editors};
use super::shell::rendered;
use crate::commands::{self, Query};
use crate::dashboard::data::{archive_files, contents};
use crate::dashboard::feedback;
use crate::dashboard::link::{Link, Pager};
use crate::dashboard::render::{self, CapBar};
use crate::dashboard::request::AgentRequest;
use crate::dashboard::tab::Tab;
use crate::error::Result;
use crate::snapshot::{Fact, Topic};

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
    /// The past day that the page shows, if it shows one, and why that cannot be told.
    as_of: Option<NaiveDate>,
    untold: Option<String>,
    editor: Option<Editor>,
    /// The form for a new fact.
    new: Editor,
}

struct Row {
    fact: Fact,
    /// The topic that starts with it, the section, or what a search found from here on.
    heading: Option<String>,
    subheading: Option<String>,
    /// The later fact that probably replaces it.
    update: Option<Fact>,
}

pub fn show(request: &AgentRequest<'_>) -> Result<String> {
    let name = request.query.given("topic");
    let (topics, mut facts) = request.take(contents::contents(&request.agent, name)?);
    let as_of =
        request.query.given("as-of").map(|day| request.agent.clock().parse_day(day)).transpose()?;
    let recall = |words: &str, limit| {
        let query = Query {
            topic: name.map(str::to_owned),
            limit,
            budget: u32::MAX as usize,
            as_of,
            ..Query::new(words)
        };
        commands::recall(&request.agent, &query).map(|recalled| request.take(recalled))
    };
    let mut untold = None;
    if as_of.is_some() {
        let then = recall("", None)
            .inspect_err(|error| untold = Some(feedback::explain(error)))
            .unwrap_or_default();
        facts = then.pinned.into_iter().chain(then.hits.into_iter().map(|hit| hit.fact)).collect();
        facts.retain(|fact| name.is_none_or(|name| name == fact.topic));
        facts.sort_by(|a, b| (&a.topic, a.archived, a.line).cmp(&(&b.topic, b.archived, b.line)));
    }
    let source = request.query.given("source");
    if source.is_some() && as_of.is_none() {
        // Forgetting a source reaches the archive too.
        let files = request.take(archive_files::archive_files(&request.agent)?);
        facts.extend(files.into_iter().flat_map(|file| file.facts));
    }
    let words = request.query.given("q").filter(|_| !request.seeks_secret() && untold.is_none());
    let (mut ranked, mut archived_matches, mut hits) = (None, 0, Vec::new());
    if let Some(words) = words {
        let recalled = recall(words, Some(facts.len() + PAGE))?;
        hits.extend(recalled.hits.into_iter().map(|hit| hit.fact));
        (ranked, archived_matches) = (Some(hits.len()), recalled.archived_matches);
        // What a cap archived can be edited where it is found.
        facts.extend(hits.iter().filter(|fact: &&Fact| fact.archived).cloned());
    }
    let later: HashSet<&String> =
        hits.iter().filter_map(|fact| fact.outdated_by.as_ref()).collect();
    let later: Vec<Fact> = facts
        .iter()
        .chain(&hits)
        .filter(|it| later.contains(&it.id) && !it.archived)
        .cloned()
        .collect();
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
    facts.retain(|fact| source.is_none_or(|source| fact.is_from(source)));

    let number = facts.iter().position(|fact| fact.id == focus).map(|at| at / PAGE + 1);
    let pager =
        Pager::new(&request.view(), number.unwrap_or(request.page_number()), PAGE, facts.len());
    let mut rows: Vec<Row> = Vec::new();
    for (at, fact) in pager.take(facts.into_iter().enumerate()) {
        let above = rows
            .last()
            .map(|row| &row.fact)
            .filter(|above| (&above.topic, &above.agent) == (&fact.topic, &fact.agent));
        let (heading, subheading) = match ranked {
            Some(ranked) if at == ranked && source.is_none() => {
                (Some("Other facts with these letters".into()), None)
            }
            Some(_) if at == 0 => (Some("Best matches, as the agent ranks them".into()), None),
            Some(_) => (None, None),
            None => (
                match fact.agent.as_ref().filter(|_| fact.is_shared) {
                    Some(agent) => {
                        above.is_none().then(|| format!("{}, shared by {agent}", fact.topic))
                    }
                    None => (above.is_none() && name.is_none()).then(|| fact.topic.clone()),
                },
                fact.section
                    .clone()
                    .filter(|_| above.is_none_or(|above| above.section != fact.section)),
            ),
        };
        rows.push(Row { fact, heading, subheading, update: None });
    }
    let is_own = |fact: &Fact| as_of.is_none() && !fact.is_shared && !fact.archived;
    let own: Vec<&Fact> = rows.iter().map(|row| &row.fact).filter(|fact| is_own(fact)).collect();
    let mut updates = contents::updates(&request.agent, &own)?;
    for row in rows.iter_mut().filter(|row| is_own(&row.fact)) {
        // A search knows more, where it goes by meaning too.
        let found = later.iter().find(|it| row.fact.outdated_by.as_ref() == Some(&it.id)).cloned();
        row.update = found.or(updates.remove(&row.fact.id));
        row.fact.outdated_by = row.update.as_ref().map(|it| it.id.clone());
    }
    Ok(rendered(&Facts {
        v: request,
        view: request.view().with("page", pager.number),
        topics: &topics,
        topic: topics.iter().find(|topic| Some(topic.name.as_str()) == name),
        rows,
        pager,
        archived_matches,
        as_of,
        untold,
        editor,
        new,
    }))
}

pub(super) fn holds(fact: &Fact, letters: &str) -> bool {
    let parts = [Some(&fact.text), fact.key.as_ref(), fact.source.as_ref()];
    parts.into_iter().flatten().any(|part| part.to_lowercase().contains(letters))
}

impl Facts<'_> {
    fn fill_of(&self, topic: &Topic) -> CapBar {
        CapBar {
            bytes: topic.bytes,
            cap: self.v.figures.summary.status.caps.topic,
            has_full_part: false,
        }
    }

    /// Tells whether the page shows the present, and that may be changed.
    fn may_change(&self) -> bool {
        self.v.may_change() && self.as_of.is_none()
    }

    fn editor_of(&self, fact: &Fact) -> Option<&Editor> {
        self.editor
            .as_ref()
            .filter(|editor| editor.id == fact.id && !fact.is_shared && self.as_of.is_none())
    }
}
