//! From a path under `/memories` to a topic, a folder of topics, or a file that is only read.

use super::{Answer, Refusal};
use crate::agent::Agent;
use crate::error::{Error, ErrorKind, Result};
use crate::snapshot::Snapshot;
use crate::store::layout::{self, ARCHIVE, CONVERSATIONS};
use crate::text::names;
use crate::text::visible::excerpt;

pub(super) const ROOT: &str = "/memories";
/// Models name files as they like. `notes.txt` is kept as the topic of that name, in
/// `notes.txt.md`, and is listed as the model spelled it.
const OTHER_SUFFIXES: [&str; 9] =
    [".txt", ".xml", ".json", ".jsonl", ".yaml", ".yml", ".toml", ".csv", ".log"];

/// A path that is known to stay inside the agent's directory.
pub(super) struct ToolPath {
    /// The path as it may be repeated to the model.
    pub shown: String,
    /// The path from the agent's directory; empty for the root.
    pub inner: String,
}

impl ToolPath {
    pub fn of(agent: &Agent, path: &str) -> Answer<Self> {
        let parts: Vec<String> = path.split('/').map(|part| agent.redact(part)).collect();
        let shown = parts.join("/");
        let refuse = |cause: &str| {
            Err(Refusal::Worded(
                ErrorKind::Name,
                format!("Error: {cause}, got: {}", excerpt(&shown, 200)),
            ))
        };
        let Some(rest) =
            path.strip_prefix(ROOT).filter(|rest| rest.is_empty() || rest.starts_with('/'))
        else {
            return refuse("Path must start with /memories");
        };
        let is_encoded = ["%2e", "%2f", "%5c", "%25", "%00"]
            .iter()
            .any(|code| rest.to_ascii_lowercase().contains(code));
        let parts: Vec<&str> = rest.split('/').filter(|part| !["", "."].contains(part)).collect();
        if is_encoded || rest.contains(['\\', '\0']) || parts.contains(&"..") {
            return refuse("Path must stay inside /memories");
        } else if parts.iter().any(|part| part.starts_with('.')) {
            return refuse("Hidden files are out of reach");
        }
        Ok(Self { shown, inner: parts.join("/") })
    }

    /// Returns the name of the topic that a file here is.
    pub fn topic(&self) -> &str {
        layout::stem(&self.inner).unwrap_or(&self.inner)
    }

    /// Tells whether this is in the archive or the conversations.
    pub fn is_kept_by_mem(&self) -> bool {
        let folder = self.inner.split('/').next().unwrap_or_default();
        folder == ARCHIVE || folder == CONVERSATIONS
    }

    pub fn refuse_if_kept_by_mem(&self) -> Answer<()> {
        if !self.is_kept_by_mem() {
            return Ok(());
        }
        let message = format!("{} can be viewed but not changed", self.shown);
        Err(Error::usage(
            message,
            "write what should be remembered to a file directly under /memories",
        )
        .into())
    }

    /// Returns the live file that this names. A folder of the very name comes first.
    pub fn file(&self, snapshot: &Snapshot<'_>) -> Result<Option<String>> {
        if self.inner.is_empty() || !self.files_under(snapshot)?.is_empty() {
            return Ok(None);
        }
        let file = snapshot.file_of(self.topic())?;
        let is_foreign =
            file.is_none() && snapshot.view.exists(&self.inner) && self.inner.contains('.');
        if is_foreign {
            let message = format!("{} is not a Markdown file, so mem leaves it alone", self.shown);
            return Err(Error::new(
                ErrorKind::Conflict,
                message,
                "use another name, or ask the user to add .md to its name",
            ));
        }
        Ok(file)
    }

    /// Returns the live files in the folder that this names, each with its path from there.
    pub fn files_under(&self, snapshot: &Snapshot<'_>) -> Result<Vec<(String, String)>> {
        let depth = self.inner.split('/').count();
        let inside = |path: &String| {
            let (at, _) = path.match_indices('/').nth(depth - 1)?;
            names::same(&path[..at], &self.inner).then(|| (path.clone(), path[at + 1..].to_owned()))
        };
        Ok(snapshot.live_listing()?.files.iter().filter_map(|file| inside(&file.path)).collect())
    }

    pub fn missing(&self, opening: &str, closing: &str) -> Refusal {
        Refusal::Worded(
            ErrorKind::NotFound,
            format!("{opening}The path {} does not exist{closing}", self.shown),
        )
    }
}

/// Returns the name under which the model knows a file.
pub(super) fn listed_name(path: &str) -> &str {
    let has_other = |stem: &&str| {
        OTHER_SUFFIXES.iter().any(|suffix| names::without_suffix(stem, suffix).is_some())
    };
    layout::stem(path).filter(|stem| !layout::is_archived(stem)).filter(has_other).unwrap_or(path)
}
