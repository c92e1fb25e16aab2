//! The record of what was removed, so that it does not come back by sync, import or a stale editor.
//!
//! `.mem/removals` has a line for each `event`, with a time and hashes but no text.
//! `transaction::events` works them out from a change, and the commit appends them. Of two events
//! about one fact the later stands, so the records of two machines can be joined in any order. A
//! purge leaves a hash of its words, by which `phrases` finds them in any text.

mod event;
mod phrases;

use std::collections::BTreeMap;

use chrono::{DateTime, NaiveDate};

pub(crate) use self::event::{Event, EventKind, RemovalKey};
use super::Snapshot;
use crate::document::Gist;
use crate::error::Result;
use crate::store::SYNC_FILE;
use crate::text::dates::local_day;

pub(crate) const REMOVALS: &str = ".mem/removals";

/// The events of a record, with only the latest of each kind for each key.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Removals {
    facts: BTreeMap<RemovalKey, EventTimes>,
    /// The time of each purge.
    purges: BTreeMap<RemovalKey, i64>,
}

/// When each kind of event last happened to a fact, in milliseconds; zero for never.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct EventTimes([i64; EventKind::OF_FACTS.len()]);

impl EventTimes {
    fn of(self, kind: EventKind) -> i64 {
        self.0[kind as usize]
    }

    /// Returns when it last left memory altogether.
    fn gone(self) -> i64 {
        self.of(EventKind::Removed).max(self.of(EventKind::Dropped))
    }

    pub fn left(self) -> i64 {
        self.gone().max(self.of(EventKind::Moved))
    }

    /// Returns when it last came into memory.
    fn came(self) -> i64 {
        self.of(EventKind::Restored).max(self.of(EventKind::Stated))
    }

    /// Returns when it last came to this place, from outside or from another one.
    pub fn arrived(self) -> i64 {
        self.came().max(self.of(EventKind::Returned))
    }

    fn is_gone(self) -> bool {
        self.gone() > self.came()
    }

    fn has_moved(self) -> bool {
        self.of(EventKind::Moved) > self.arrived()
    }

    pub fn is_removed(self) -> bool {
        self.of(EventKind::Removed) > self.came()
    }

    pub fn has_left(self) -> bool {
        self.is_gone() || self.has_moved()
    }
}

impl Removals {
    /// Reads a record. A line that is no event is passed over.
    pub fn parse(text: &str) -> Self {
        let mut removals = Self::default();
        text.lines().filter_map(Event::parse).for_each(|event| removals.follow(event));
        removals
    }

    pub fn render(&self) -> String {
        let mut events: Vec<Event> = self.events().collect();
        events.sort_by_key(|event| (event.time, event.kind.is_arrival(), event.key));
        Event::render_all(&events)
    }

    fn events(&self) -> impl Iterator<Item = Event> {
        let of_facts = self.facts.iter().flat_map(|(key, times)| {
            EventKind::OF_FACTS.map(|kind| Event { kind, time: times.of(kind), key: *key })
        });
        let purge = |(key, time): (&RemovalKey, &i64)| Event {
            kind: EventKind::Purged,
            time: *time,
            key: *key,
        };
        of_facts.chain(self.purges.iter().map(purge)).filter(|event| event.time > 0)
    }

    /// Takes in an event that happened after all that are here, whatever the clocks say.
    pub fn follow(&mut self, event: Event) {
        let times = self.times(event.key);
        let before = match event.kind {
            EventKind::Purged => self.purges.get(&event.key).copied().unwrap_or(0),
            EventKind::Returned => times.of(EventKind::Moved),
            EventKind::Restored | EventKind::Stated | EventKind::Pinned => times.left(),
            EventKind::Removed | EventKind::Dropped | EventKind::Moved => times.arrived(),
        };
        self.take(Event { time: event.time.max(before.saturating_add(1)), ..event });
    }

    /// Takes in an event by its time alone.
    pub fn take(&mut self, Event { kind, time, key }: Event) {
        let own = match kind {
            EventKind::Purged => self.purges.entry(key).or_default(),
            _ => &mut self.facts.entry(key).or_default().0[kind as usize],
        };
        *own = time.max(*own);
    }

    /// Takes in another machine's record.
    pub fn join(&mut self, other: &Self) {
        other.events().for_each(|event| self.take(event));
    }

    /// Takes note that something is there. If it had left, it must have been let in since.
    pub fn vouch_for(&mut self, key: RemovalKey) {
        let times = self.times(key);
        if times.is_gone() {
            self.take(Event {
                kind: EventKind::Restored,
                time: times.gone().saturating_add(1),
                key,
            });
        }
        if self.times(key).has_moved() {
            self.follow(Event { kind: EventKind::Returned, time: 0, key });
        }
    }

    pub fn times(&self, key: RemovalKey) -> EventTimes {
        self.facts.get(&key).copied().unwrap_or_default()
    }

    /// Returns the times of the same words in every place.
    fn anywhere(&self, key: RemovalKey) -> impl Iterator<Item = EventTimes> {
        self.facts
            .range(RemovalKey { place: 0, ..key }..=RemovalKey { place: u32::MAX, ..key })
            .map(|(_, times)| *times)
    }

    /// Tells whether a copy of a fact that another machine still has is out of date. Where the fact
    /// has only moved, it is so if the fact `is_elsewhere` or has gone from there too.
    pub fn is_stale(&self, key: RemovalKey, is_elsewhere: bool) -> bool {
        let own = self.times(key);
        let has_gone_since =
            || self.anywhere(key).any(|it| it.is_gone() && it.gone() >= own.left());
        own.has_left() && (is_elsewhere || has_gone_since())
    }

    /// Tells whether someone removed a fact of a topic on purpose, live or archived, here or where
    /// it was moved to.
    pub fn is_removed(&self, topic: &str, gist: Gist) -> bool {
        let is_removed = |times: EventTimes| {
            times.has_left() && times.of(EventKind::Removed) > times.of(EventKind::Restored)
        };
        [false, true]
            .map(|is_archived| RemovalKey::of_fact(topic, is_archived, gist))
            .into_iter()
            .any(|key| {
                let own = self.times(key);
                let is_since =
                    |other: &EventTimes| other.of(EventKind::Removed) >= own.of(EventKind::Moved);
                is_removed(own)
                    || (own.has_moved() && self.anywhere(key).filter(is_since).any(is_removed))
            })
    }

    /// Tells whether someone removed these words from any topic.
    pub fn is_removed_anywhere(&self, gist: Gist) -> bool {
        self.anywhere(RemovalKey::of_fact("", false, gist)).any(EventTimes::is_removed)
    }

    /// Tells whether some words were removed after they were last stated or pinned.
    pub fn was_removed_last(&self, gist: Gist) -> bool {
        let last = |time: fn(EventTimes) -> i64| {
            self.anywhere(RemovalKey::of_fact("", false, gist)).map(time).max()
        };
        last(|it| it.of(EventKind::Removed)) > last(|it| it.came().max(it.of(EventKind::Pinned)))
    }

    /// Tells whether a line of a title or of front matter was written after a `time`.
    pub fn is_later_line(&self, line: &str, time: i64) -> bool {
        self.times(RemovalKey::of_head_line(line)).of(EventKind::Stated) > time
    }

    /// Returns when some words were last stated in any place: zero if never, and `None` if the
    /// record has nothing on them at all.
    pub fn last_stated(&self, gist: Gist) -> Option<i64> {
        self.anywhere(RemovalKey::of_fact("", false, gist))
            .map(|times| times.of(EventKind::Stated))
            .max()
    }

    /// Tells whether a fact was stated after a `time`, by this record or else by its `date`. `None`
    /// means that nothing tells.
    pub fn is_later(&self, gist: Gist, date: Option<NaiveDate>, time: i64) -> Option<bool> {
        match self.last_stated(gist) {
            // Its removal, or a move, shows that it was there.
            Some(stated) => Some(stated > time),
            None => date.map(|date| date > day_of(time)),
        }
    }

    /// Returns the purges that another record lacks.
    pub fn purges_new_to(&self, other: &Self) -> Self {
        let is_new =
            |(key, time): &(&RemovalKey, &i64)| other.purges.get(key).is_none_or(|own| own < time);
        let purges = self.purges.iter().filter(is_new).map(|(key, time)| (*key, *time));
        Self { purges: purges.collect(), ..Self::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.facts.is_empty() && self.purges.is_empty()
    }

    /// Returns the words of each purge that a text holds, with the purge's time.
    pub fn purged_in(&self, text: &str) -> Vec<(String, i64)> {
        phrases::find(&self.purges, text)
    }

    /// Tells whether a text holds words that were purged on or after the day that it is of.
    pub fn is_purged(&self, text: &str, date: Option<NaiveDate>) -> bool {
        self.purged_in(text).iter().any(|(_, time)| date.is_none_or(|date| date <= day_of(*time)))
    }
}

fn day_of(time: i64) -> NaiveDate {
    local_day(DateTime::from_timestamp_millis(time).unwrap_or_default())
}

impl Snapshot<'_> {
    pub(crate) fn read_removals(&self) -> Result<Removals> {
        Ok(Removals::parse(&String::from_utf8_lossy(
            &self.view.read(REMOVALS)?.unwrap_or_default(),
        )))
    }

    /// Tells whether other machines may have copies of this agent's memory.
    pub(crate) fn is_synced(&self) -> bool {
        self.agent.settings.remote.is_some() || self.view.exists(SYNC_FILE)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn record() -> impl Strategy<Value = Removals> {
        let event = (prop::sample::select(&EventKind::OF_FACTS[..]), 1..6_i64, 0..2_u32);
        prop::collection::vec(event, 0..8).prop_map(|events| {
            let mut removals = Removals::default();
            for (kind, time, place) in events {
                removals.follow(Event { kind, time, key: RemovalKey { words: 1, place } });
            }
            removals
        })
    }

    #[test]
    fn of_two_events_at_one_time_the_later_line_stands() {
        let key = RemovalKey { words: 1, place: 2 };
        for (kinds, has_left) in [
            ([EventKind::Stated, EventKind::Removed], true),
            ([EventKind::Removed, EventKind::Stated], false),
        ] {
            let text = Event::render_all(&kinds.map(|kind| Event { kind, time: 5, key }));
            assert_eq!(Removals::parse(&text).times(key).has_left(), has_left);
        }
    }

    proptest! {
        #[test]
        fn records_join_in_any_order_and_say_the_same_when_read_back(one in record(), other in record()) {
            let (mut first, mut second) = (one.clone(), other.clone());
            first.join(&other);
            second.join(&one);
            prop_assert_eq!(&first, &second);
            let read = Removals::parse(&first.render());
            for key in first.facts.keys() {
                prop_assert_eq!(read.times(*key).has_left(), first.times(*key).has_left());
            }
        }
    }
}
