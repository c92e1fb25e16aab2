//! Size over time, worked out backwards from today's size and the history's changed lines.

use chrono::{DateTime, Utc};

use crate::agent::Agent;
use crate::error::Result;
use crate::snapshot::{self, index};
use crate::store::{self, Patch, layout};
use crate::text::encoding;
use crate::transaction::past;

/// The size that memory had from some time on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct SizeAtTime {
    pub at: DateTime<Utc>,
    pub bytes: u64,
}

/// Returns the size of one live topic or of all: before the oldest change that the history
/// has, after each, and now. What a purge destroyed is not in it.
pub(crate) fn growth(agent: &Agent, topic: Option<&str>) -> Result<Vec<SizeAtTime>> {
    let is_counted = |path: &str| {
        let own = layout::topic_of(path).filter(|_| !layout::is_archived(path));
        own.is_some_and(|own| topic.is_none_or(|topic| own == topic))
    };
    let outcome = snapshot::read(agent, |snapshot| {
        let files = snapshot.live()?.files.iter().filter(|file| is_counted(&file.info.path));
        let mut size =
            SizeAtTime { at: agent.clock().now(), bytes: files.map(|file| file.info.bytes).sum() };
        let mut sizes = vec![size];
        for entry in past::entries(snapshot)? {
            let entry = entry?;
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

/// Returns by how many bytes a change made a file count for more against the caps.
fn gain_of(patch: &Patch) -> i64 {
    let Some(version) = patch.after.as_ref().or(patch.before.as_ref()) else {
        return 0;
    };
    let size = |lines: &[String]| match patch.path.as_str() {
        store::INDEX => index::own_size(&snapshot::parse(store::INDEX, lines.concat())) as i64,
        _ => encoding::size(&lines.concat(), version.encoding) as i64,
    };
    patch.hunks.iter().map(|hunk| size(&hunk.added) - size(&hunk.removed)).sum()
}

#[cfg(test)]
mod tests {
    use super::growth;
    use crate::agent::Agent;
    use crate::commands::{self, Draft};
    use crate::dashboard::data::summary;
    use crate::store::Root;
    use crate::text::Clock;

    #[test]
    fn the_sizes_are_those_that_memory_had() {
        let folder = tempfile::tempdir().unwrap();
        let root = Root::open(folder.path(), Clock::default()).unwrap();
        let agent = Agent::open(&root, &"main".parse().unwrap()).unwrap();
        let mut had = vec![0];
        let mut measure = || had.push(summary::summary(&agent, None).unwrap().status.bytes);
        let first =
            commands::write(&agent, &Draft::new("Invoices go out on the 5th.")).unwrap().value;
        measure();
        commands::write(&agent, &Draft::new("Zoë signs the contracts.")).unwrap();
        measure();
        commands::forget(&agent, &[first.fact.id]).unwrap();
        measure();
        commands::archive(&agent, "general").unwrap();
        measure();
        std::fs::write(agent.path().join("typed.md"), "- Typed by hand.\n").unwrap();
        measure();
        measure();

        let sizes = growth(&agent, None).unwrap();
        assert_eq!(sizes.iter().map(|size| size.bytes).collect::<Vec<_>>(), had);
        assert_eq!(growth(&agent, Some("typed")).unwrap().len(), 3);
    }
}
