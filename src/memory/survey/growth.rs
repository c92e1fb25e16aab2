//! Size over time, worked out backwards from today's size and the history's changed lines.

use chrono::{DateTime, Utc};

use crate::error::Result;
use crate::memory::hand_edits::HandEdits;
use crate::memory::{Memory, history, index, layout, page};
use crate::store::Patch;
use crate::store::history::History;
use crate::text::encoding;

/// The size that memory had from some time on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Size {
    pub at: DateTime<Utc>,
    pub bytes: u64,
}

impl Memory {
    /// Returns the size of one live topic or of all: before the oldest change that the history
    /// has, after each, and now. What a purge destroyed is not in it.
    pub(crate) fn growth(&self, topic: Option<&str>) -> Result<Vec<Size>> {
        let is_counted = |path: &str| {
            let own = layout::topic_of(path).filter(|_| !layout::is_archived(path));
            own.is_some_and(|own| topic.is_none_or(|topic| own == topic))
        };
        let outcome = self.read(|snapshot| {
            let files = snapshot.live()?.files.iter().filter(|file| is_counted(&file.head.path));
            let mut size =
                Size { at: self.clock().now(), bytes: files.map(|file| file.head.bytes).sum() };
            let mut sizes = vec![size];
            let history = History::read(&snapshot.view)?;
            let by_hand = HandEdits::find(snapshot)?.entry(snapshot);
            for entry in by_hand.into_iter().chain(history::newest_first(snapshot, &history)) {
                let patches = entry.patches.iter().filter(|patch| is_counted(&patch.path));
                let gain: i64 = patches.map(gain_of).sum();
                if gain != 0 {
                    // A clock that was set back must not turn the line around.
                    size.at = size.at.min(entry.at);
                    sizes.push(size);
                    size.bytes = size.bytes.saturating_add_signed(-gain);
                }
            }
            sizes.push(size);
            sizes.reverse();
            Ok(sizes)
        })?;
        Ok(outcome.value)
    }
}

/// Returns by how many bytes a change made a file count for more against the caps.
fn gain_of(patch: &Patch) -> i64 {
    let Some(version) = patch.after.as_ref().or(patch.before.as_ref()) else {
        return 0;
    };
    let size = |lines: &[String]| match patch.path.as_str() {
        layout::INDEX => index::own_size(&page::parse(layout::INDEX, lines.concat())) as i64,
        _ => encoding::size(&lines.concat(), version.encoding) as i64,
    };
    patch.hunks.iter().map(|hunk| size(&hunk.added) - size(&hunk.removed)).sum()
}

#[cfg(test)]
mod tests {
    use crate::memory::{Draft, Memory};
    use crate::store::Root;
    use crate::text::dates::Clock;

    #[test]
    fn the_sizes_are_those_that_memory_had() {
        let folder = tempfile::tempdir().unwrap();
        let root = Root::open(folder.path(), Clock::default()).unwrap();
        let memory = Memory::open(&root, &"main".parse().unwrap()).unwrap();
        let mut had = vec![0];
        let mut measure = || had.push(memory.summary(None).unwrap().status.bytes);
        let first = memory.write(&Draft::new("Invoices go out on the 5th.")).unwrap().value;
        measure();
        memory.write(&Draft::new("Zoë signs the contracts.")).unwrap();
        measure();
        memory.forget(&[first.fact.id]).unwrap();
        measure();
        memory.archive("general").unwrap();
        measure();
        std::fs::write(memory.path().join("typed.md"), "- Typed by hand.\n").unwrap();
        measure();
        measure();

        let sizes = memory.growth(None).unwrap();
        assert_eq!(sizes.iter().map(|size| size.bytes).collect::<Vec<_>>(), had);
        assert_eq!(memory.growth(Some("typed")).unwrap().len(), 3);
    }
}
