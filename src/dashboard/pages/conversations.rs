//! The conversations, one of them, or the turns that match a search.

use std::borrow::Borrow;

use askama::Template;

use super::shell::rendered;
use crate::conversation::{self, ConversationSummary, Search, Searched};
use crate::dashboard::link::{Link, Pager};
use crate::dashboard::render;
use crate::dashboard::request::AgentRequest;
use crate::dashboard::tab::Tab;
use crate::error::Result;
use crate::store::alias;
use crate::text::visible;

const THREADS: usize = 25;
const TURNS: usize = 100;
const HITS: usize = 30;

#[derive(Template)]
#[template(path = "conversations.html")]
struct Conversations<'a> {
    v: &'a AgentRequest<'a>,
    /// The conversation that the page is about, with this page's turns, oldest first.
    thread: Option<ConversationSummary>,
    earlier: Option<Link>,
    later: Option<Link>,
    found: Option<Searched>,
    threads: Vec<ConversationSummary>,
    pager: Pager,
}

pub fn show(request: &AgentRequest<'_>) -> Result<String> {
    let (agent, id) = (&request.agent, request.query.given("conversation"));
    let sought = id.zip(request.query.given("turn")).map(|(id, turn)| page_of(request, id, turn));
    let number = sought.transpose()?.flatten().unwrap_or(request.page_number().max(1));
    let end = number.saturating_mul(TURNS);
    let mut thread = match id {
        Some(id) => request.take(conversation::thread(agent, id, end.saturating_add(1))?),
        None => None,
    };
    let has_earlier = thread.as_ref().is_some_and(|thread| thread.turns.len() > end);
    if let Some(ConversationSummary { turns, .. }) = &mut thread {
        *turns = turns.drain(..).take(end).skip(end - TURNS).rev().collect();
    }
    let search = |words: &str| {
        let conversation = thread.as_ref().map(|thread| thread.id.clone());
        conversation::search(agent, &Search { conversation, limit: HITS, ..Search::new(words) })
    };
    let mut found = match request.seeks_secret() {
        true => Some(Searched { hits: Vec::new(), more: false }),
        false => request.query.given("q").map(search).transpose()?.map(|found| request.take(found)),
    };
    found.iter_mut().for_each(|found| found.hits.sort_by_key(|hit| !hit.direct));
    let (total, threads) = match thread.is_none() && found.is_none() {
        true => {
            request.take(conversation::threads(agent, |total| request.pager(THREADS, total).range)?)
        }
        false => (0, Vec::new()),
    };
    Ok(rendered(&Conversations {
        v: request,
        earlier: has_earlier.then(|| request.view().with("page", number + 1)),
        later: (number > 1).then(|| request.view().with("page", number - 1)),
        thread,
        found,
        threads,
        pager: request.pager(THREADS, total),
    }))
}

/// Returns the number of the page that has a turn, reading little further back than that.
fn page_of(request: &AgentRequest<'_>, conversation: &str, turn: &str) -> Result<Option<usize>> {
    let mut count = TURNS;
    while let Some(thread) = conversation::thread(&request.agent, conversation, count)?.value {
        let place = thread.turns.iter().position(|own| own.id == turn);
        if place.is_some() || thread.turns.len() < count {
            return Ok(place.map(|at| at / TURNS + 1));
        }
        count = count.saturating_mul(4);
    }
    Ok(None)
}

impl Conversations<'_> {
    /// Tells whether the hit with this number is the first that does not itself match.
    fn opens_the_rest(&self, number: impl Borrow<usize>) -> bool {
        self.found.as_ref().and_then(|it| it.hits.iter().position(|hit| !hit.direct))
            == Some(*number.borrow())
    }

    fn expiry(&self, thread: &ConversationSummary) -> String {
        let today = self.v.agent.clock().today();
        match thread.expiry {
            None => "Kept for good".to_owned(),
            Some((_, last)) if last < today => "Expired; goes at the next consolidation".to_owned(),
            Some((first, last)) if first == last => format!("Expires after {}", render::day(&last)),
            Some((first, last)) => {
                format!(
                    "Expires after {} (its oldest messages after {})",
                    render::day(&last),
                    render::day(&first)
                )
            }
        }
    }
}
