//! One line of the record: `KIND MILLISECONDS WORDS PLACE`, the last two as hashes.

use crate::document::Gist;
use crate::store::layout;
use crate::text::names;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Event {
    pub kind: EventKind,
    /// Milliseconds since 1970.
    pub time: i64,
    pub key: RemovalKey,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum EventKind {
    /// It was forgotten, replaced, purged or deleted from its file.
    Removed,
    /// It went by an undo. That travels, but does not stand in an import's way.
    Dropped,
    /// It went to another topic, section or list, or to the archive or back.
    Moved,
    /// It moved back. That undoes a move, and not another machine's removal.
    Returned,
    /// It is there again, though nobody stated it anew.
    Restored,
    /// Someone wrote it, for the first time or again.
    Stated,
    /// Someone pinned it, which counts against an earlier removal on another machine.
    Pinned,
    /// Some words were purged. The key is [`RemovalKey::of_phrase`].
    Purged,
}

/// Stands for a fact, turn or state in one place. These hashes are stored, so they must not change.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct RemovalKey {
    pub words: u64,
    pub(super) place: u32,
}

impl EventKind {
    pub(super) const OF_FACTS: [Self; 7] = [
        Self::Removed,
        Self::Dropped,
        Self::Moved,
        Self::Returned,
        Self::Restored,
        Self::Stated,
        Self::Pinned,
    ];

    fn name(self) -> &'static str {
        match self {
            Self::Removed => "removed",
            Self::Dropped => "dropped",
            Self::Moved => "moved",
            Self::Returned => "returned",
            Self::Restored => "restored",
            Self::Stated => "stated",
            Self::Pinned => "pinned",
            Self::Purged => "purged",
        }
    }

    pub(super) fn is_arrival(self) -> bool {
        matches!(self, Self::Returned | Self::Restored | Self::Stated)
    }
}

impl RemovalKey {
    pub fn of_fact(topic: &str, is_archived: bool, gist: Gist) -> Self {
        let topic = names::hash_parts([
            names::fold(topic).as_str(),
            if is_archived { layout::ARCHIVE } else { "" },
        ]);
        Self {
            words: gist.anywhere().under_any_lead_in().number(),
            place: (topic ^ gist.number()) as u32,
        }
    }

    /// Returns the key of a fact in a live or archive file.
    pub fn in_file(path: &str, gist: Gist) -> Self {
        Self::of_fact(layout::topic_of(path).unwrap_or_default(), layout::is_archived(path), gist)
    }

    pub fn of_turn(path: &str, id: &str) -> Self {
        Self { words: names::hash_parts([path, id]), place: 0 }
    }

    /// Returns the key of a line of a title or of front matter.
    pub fn of_head_line(line: &str) -> Self {
        Self::of_turn("", line.trim())
    }

    pub fn of_state(path: &str) -> Self {
        Self::of_turn(path, "")
    }
}

impl Event {
    pub(super) fn parse(line: &str) -> Option<Self> {
        let mut parts = line.split_whitespace();
        let name = parts.next()?;
        let kind = EventKind::OF_FACTS
            .into_iter()
            .chain([EventKind::Purged])
            .find(|kind| kind.name() == name)?;
        let time = parts.next()?.parse().ok()?;
        let mut hash = |digits: usize| {
            u64::from_str_radix(parts.next().filter(|part| part.len() == digits)?, 16).ok()
        };
        Some(Self { kind, time, key: RemovalKey { words: hash(16)?, place: hash(8)? as u32 } })
    }

    pub fn render_all(events: &[Self]) -> String {
        let line = |Self { kind, time, key }: &Self| {
            format!("{} {time} {:016x} {:08x}\n", kind.name(), key.words, key.place)
        };
        events.iter().map(line).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_hashes_are_those_in_users_records() {
        let gist = Gist::new(Some("Leave"), 0, Some("dana"), "Is away.");
        let keys = [
            RemovalKey::in_file("archive/Team/1.md", gist),
            RemovalKey::of_turn("conversations/c/2026-03-31.jsonl", "0sj4kq2mve7a"),
            RemovalKey::of_phrase("Marta  Kowalski"),
        ];
        assert_eq!(
            Event::render_all(&keys.map(|key| Event { kind: EventKind::Removed, time: 1, key })),
            "removed 1 54858f2cc0139c20 0faf65e4\n\
             removed 1 64df40b1fe80bb35 00000000\n\
             removed 1 358b3a7037aca264 0000000e\n"
        );
    }
}
