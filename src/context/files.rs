//! The facts about a file: those of the topics whose `paths` name it.

use std::path::PathBuf;

use globset::GlobBuilder;

use super::block::framed;
use super::session::SessionBlock;
use crate::agent::Agent;
use crate::error::{Outcome, Result};
use crate::snapshot::shared::Overrides;
use crate::snapshot::{self, FactList};
use crate::text::visible::counted;

/// Returns the facts about any of `files` that are not known, in at most `room` UTF-16 units.
pub(crate) fn about_files(
    agent: &Agent,
    files: &[PathBuf],
    is_known: impl Fn(&str) -> bool,
    room: usize,
) -> Result<Outcome<SessionBlock>> {
    snapshot::shared::read(agent, |snapshot| {
        let (mut listing, mut ids) = (FactList::default(), Vec::new());
        let (mut left, mut left_out, today) = (room, 0, agent.clock().today());
        let overrides = Overrides::of(snapshot)?;
        for file in snapshot.live_files()? {
            let topic = file.facts;
            let last =
                topic.info.paths.iter().rfind(|it| names_any(it.trim_start_matches('!'), files));
            if last.is_none_or(|pattern| pattern.starts_with('!')) {
                continue;
            }
            let holding = (0..topic.info.facts)
                .filter(|at| !topic.info.labels.contains(at) && !topic.row(*at).has_expired(today));
            for at in holding {
                let (file, at) = overrides.of_fact(topic, at).unwrap_or((file, at));
                let fact = file.fact(at)?;
                if is_known(&fact.id) || ids.contains(&fact.id) {
                    continue;
                }
                let fits = |lines: &str| {
                    let rest = left.checked_sub(lines.encode_utf16().count());
                    rest.inspect(|rest| left = *rest).is_some()
                };
                left_out += usize::from(!listing.add(&fact, "", fits));
                ids.push(fact.id);
            }
        }
        let mut lines = format!("## About the files that you are editing\n{}", listing.text());
        if left_out > 0 {
            lines += &format!("({}: recall their topic)\n", counted(left_out, "more fact"));
        }
        Ok(SessionBlock { text: if ids.is_empty() { String::new() } else { framed(&lines) }, ids })
    })
}

/// Matches as `.gitignore` does: a pattern with no slash holds at any depth, and one that names a
/// folder holds for all in it. One that is no valid pattern is taken as it is spelled.
fn names_any(pattern: &str, files: &[PathBuf]) -> bool {
    let pattern = pattern.trim().trim_end_matches('/');
    let depth = if pattern.contains('/') { "" } else { "**/" };
    let plain = pattern.trim_start_matches("./").trim_start_matches('/');
    let glob = GlobBuilder::new(&format!("{depth}{plain}")).literal_separator(true).build();
    let glob = glob.ok().map(|glob| glob.compile_matcher());
    let mut paths = files.iter().flat_map(|file| file.ancestors());
    !plain.is_empty()
        && paths.any(|path| {
            path.as_os_str() == plain || glob.as_ref().is_some_and(|it| it.is_match(path))
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_match_as_in_gitignore() {
        let files = [PathBuf::from("web/src/[id]/api.ts")];
        for pattern in ["web/src/**", "./web/", "/web", "*.{ts,tsx}", "src", "web/src/[id]/api.ts"]
        {
            assert!(names_any(pattern, &files), "{pattern}");
        }
        for pattern in ["web/*.ts", "src/**", "/src", "*.js", "", "["] {
            assert!(!names_any(pattern, &files), "{pattern}");
        }
    }
}
