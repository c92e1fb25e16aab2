//! The conversations, one of them, or the turns that match a search.

use askama::Template;

use super::Tab;
use super::shell::rendered;
use crate::conversation::{Search, Searched, Thread};
use crate::dashboard::link::{Link, Pager};
use crate::dashboard::spell;
use crate::dashboard::visit::Visit;
use crate::error::Result;
use crate::store::alias;
use crate::text::visible;

const THREADS: usize = 25;
const TURNS: usize = 100;
const HITS: usize = 30;

#[derive(Template)]
#[template(path = "conversations.html")]
struct Conversations<'a> {
    v: &'a Visit<'a>,
    /// The conversation that the page is about, with this page's turns, oldest first.
    thread: Option<Thread>,
    earlier: Option<Link>,
    later: Option<Link>,
    found: Option<Searched>,
    threads: Vec<Thread>,
    pager: Pager,
}

pub fn show(visit: &Visit<'_>) -> Result<String> {
    let (memory, id) = (&visit.memory, visit.query.given("conversation"));
    let sought = id.zip(visit.query.given("turn")).map(|(id, turn)| page_of(visit, id, turn));
    let number = sought.transpose()?.flatten().unwrap_or(visit.page_number().max(1));
    let end = number.saturating_mul(TURNS);
    let mut thread = match id {
        Some(id) => visit.take(memory.thread(id, end.saturating_add(1))?),
        None => None,
    };
    let has_earlier = thread.as_ref().is_some_and(|thread| thread.turns.len() > end);
    if let Some(Thread { turns, .. }) = &mut thread {
        *turns = turns.drain(..).take(end).skip(end - TURNS).rev().collect();
    }
    let search = |words: &str| {
        let conversation = thread.as_ref().map(|thread| thread.id.clone());
        memory.search(&Search { conversation, limit: HITS, ..Search::new(words) })
    };
    let found = match visit.seeks_secret() {
        true => Some(Searched { hits: Vec::new(), more: false }),
        false => visit.query.given("q").map(search).transpose()?.map(|found| visit.take(found)),
    };
    let (total, threads) = match thread.is_none() && found.is_none() {
        true => visit.take(memory.threads(|total| visit.pager(THREADS, total).range)?),
        false => (0, Vec::new()),
    };
    Ok(rendered(&Conversations {
        v: visit,
        earlier: has_earlier.then(|| visit.view().with("page", number + 1)),
        later: (number > 1).then(|| visit.view().with("page", number - 1)),
        thread,
        found,
        threads,
        pager: visit.pager(THREADS, total),
    }))
}

/// Returns the number of the page that has a turn, reading little further back than that.
fn page_of(visit: &Visit<'_>, conversation: &str, turn: &str) -> Result<Option<usize>> {
    let mut count = TURNS;
    while let Some(thread) = visit.memory.thread(conversation, count)?.value {
        let place = thread.turns.iter().position(|own| own.id == turn);
        if place.is_some() || thread.turns.len() < count {
            return Ok(place.map(|at| at / TURNS + 1));
        }
        count = count.saturating_mul(4);
    }
    Ok(None)
}

impl Conversations<'_> {
    fn expiry(&self, thread: &Thread) -> String {
        let today = self.v.memory.clock().today();
        match thread.expiry {
            None => "Kept for good".to_owned(),
            Some((_, last)) if last < today => "Expired; goes at the next consolidation".to_owned(),
            Some((first, last)) if first == last => format!("Expires after {}", spell::day(&last)),
            Some((first, last)) => {
                format!(
                    "Expires after {} (its oldest messages after {})",
                    spell::day(&last),
                    spell::day(&first)
                )
            }
        }
    }
}
