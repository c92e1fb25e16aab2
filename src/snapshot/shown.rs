//! Whole files as they may be shown, with suspect values redacted.

use super::Snapshot;
use super::transcript::TranscriptFile;
use crate::agent::topic_name;
use crate::error::Result;
use crate::store::layout;
use crate::text::encoding::readable;

impl Snapshot<'_> {
    /// Returns a Markdown file or a transcript as it may be shown, if it exists.
    pub(crate) fn shown_file(&self, path: &str) -> Result<Option<String>> {
        if path.ends_with(layout::TRANSCRIPT) {
            let Some(bytes) = self.view.read(path)? else { return Ok(None) };
            let redacted =
                TranscriptFile::read(&self.view, path)?.with_texts(|text| self.agent.redact(text));
            return Ok(Some(String::from_utf8_lossy(&redacted.unwrap_or(bytes)).into_owned()));
        }
        let file = self.view.read_text(path)?;
        Ok(file.map(|file| readable(&self.scanner.redact_file(path, &file.text)).into_owned()))
    }

    /// Returns the path of the live file that a topic's name means, if there is one.
    pub(crate) fn file_of(&self, name: &str) -> Result<Option<String>> {
        let listing = self.live_listing()?;
        let skipped = listing.skipped.iter().map(|(path, _)| path);
        let paths = listing.files.iter().map(|file| &file.path).chain(skipped);
        let topics = paths.filter_map(|path| layout::stem(path)).collect();
        let topic = topic_name::spelled_as_existing(name, &topics);
        Ok(topics.contains(topic.as_str()).then(|| self.live_path(&topic)))
    }
}
