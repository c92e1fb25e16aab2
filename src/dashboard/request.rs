//! One request about one agent.

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use super::feedback::{self, Notice, ReturnedForm};
use super::link::{Fields, Link, Pager};
use super::scope::Scope;
use super::shared::{CachedSummary, SharedState};
use super::tab::Tab;
use crate::agent::Agent;
use crate::error::{Outcome, Result};
use crate::guard;
use crate::snapshot::Fact;
use crate::snapshot::memo::{self, Coverage};
use crate::store::{AgentName, alias};

/// The fields of a query that say what a page shows, and so last from one request to the next.
const VIEW: [&str; 8] = ["topic", "q", "page", "conversation", "budget", "source", "as-of", "fact"];

pub(super) struct AgentRequest<'a> {
    pub shared: &'a SharedState,
    pub name: AgentName,
    pub agent: Agent,
    pub tab: Tab,
    /// The query, redacted, since the page repeats it.
    pub query: Fields,
    /// The query as it came, for an answer that must be the one that the agent would get.
    pub unredacted: &'a Fields,
    pub figures: Arc<CachedSummary>,
    /// The version of the files that the page is made from.
    pub version: Option<u64>,
    /// The form that was sent, if it comes back.
    pub returned: Option<ReturnedForm>,
    is_returned_shown: Cell<bool>,
    warnings: RefCell<Vec<String>>,
}

impl<'a> AgentRequest<'a> {
    pub fn new(
        shared: &'a SharedState,
        name: AgentName,
        agent: Agent,
        tab: Tab,
        unredacted: &'a Fields,
    ) -> Result<Self> {
        let figures = shared.figures(&name, &agent)?;
        let version = match tab.coverage() {
            Coverage::WithoutConversations => figures.version,
            // It must be no newer than the standing, which the page shows too.
            coverage => memo::version(&agent, coverage)
                .zip(figures.version)
                .map(|(all, own)| all.wrapping_add(own)),
        };
        let mut others = agent.shared().into_iter().filter_map(|(_, shared)| shared.ok());
        let version = version.and_then(|own| {
            others.try_fold(own, |sum, it| {
                Some(sum.rotate_left(1) ^ memo::version(&it, Coverage::WithoutConversations)?)
            })
        });
        let query = unredacted.converted(|name, value| match name {
            "conversation" if alias::is_alias(value) => Some(value.to_owned()),
            // With a mark in place of its id, it would be another conversation.
            "conversation" if tab == Tab::Context => {
                (agent.redact(value) == value).then(|| value.to_owned())
            }
            "edit" | "show" | "turn" | "notice" => Some(agent.redact(value)),
            _ => VIEW.contains(&name).then(|| agent.redact(value)),
        });
        let (returned, is_returned_shown, warnings) = Default::default();
        Ok(Self {
            shared,
            name,
            agent,
            tab,
            query,
            unredacted,
            figures,
            version,
            returned,
            is_returned_shown,
            warnings,
        })
    }

    /// Returns the agent's name or the folder's path, as the page shows it.
    pub fn title(&self) -> String {
        match &self.shared.scope {
            Scope::Folder(path) => self.agent.redact(&path.display().to_string()),
            _ => self.name.to_string(),
        }
    }

    pub fn may_change(&self) -> bool {
        !self.shared.is_read_only
    }

    pub fn token(&self) -> &str {
        &self.shared.access.token
    }

    /// Returns the address of one of the agent's pages.
    pub fn to(&self, tab: Tab) -> Link {
        Link::to_agent(&self.name, self.token()).join(tab.slug())
    }

    /// Returns the address of what this page shows. An action is one step below it.
    pub fn view(&self) -> Link {
        let view = self.query.converted(|name, value| VIEW.contains(&name).then(|| value.into()));
        self.to(self.tab).with_all(&view)
    }

    /// Returns the address at which the script finds this very page again.
    pub fn here(&self) -> Link {
        self.to(self.tab).with_all(&self.query).with("notice", "")
    }

    /// Tells whether the search is for a suspect value. What is left of that is its mark, which
    /// would match everyone else's.
    pub fn seeks_secret(&self) -> bool {
        self.query.get("q").contains(guard::REDACTION)
    }

    pub fn page_number(&self) -> usize {
        self.query.get("page").parse().unwrap_or(1)
    }

    pub fn pager(&self, size: usize, total: usize) -> Pager {
        Pager::new(&self.view(), self.page_number(), size, total)
    }

    pub fn has_expired(&self, fact: &Fact) -> bool {
        let (clock, as_of) = (self.agent.clock(), self.query.get("as-of"));
        fact.until.is_some_and(|until| until < clock.parse_day(as_of).unwrap_or(clock.today()))
    }

    /// Returns an answer of the library, and keeps its warnings for the top of the page.
    pub fn take<T>(&self, outcome: Outcome<T>) -> T {
        let mut warnings = self.warnings.borrow_mut();
        for warning in outcome.warnings.iter().filter_map(feedback::mention) {
            if !warnings.contains(&warning) {
                warnings.push(warning);
            }
        }
        outcome.value
    }

    pub fn warnings(&self) -> Vec<String> {
        self.warnings.take()
    }

    /// Returns what came back, if it is the form for `action` on the thing with `id`. The caller
    /// is to show it there.
    pub fn returned_to(&self, action: &str, id: &str) -> Option<&ReturnedForm> {
        let is_meant = |form: &&ReturnedForm| form.action == action && form.typed.get("id") == id;
        self.returned.as_ref().filter(is_meant).inspect(|_| self.is_returned_shown.set(true))
    }

    /// Returns what the page has to announce, once its forms have been rendered.
    pub fn notice(&self) -> Option<Notice> {
        match &self.returned {
            Some(returned) if !self.is_returned_shown.get() => Some(Notice::failure(returned)),
            Some(_) => None,
            None => self.shared.take_notice(&self.name, self.query.get("notice").parse().ok()?),
        }
    }
}
