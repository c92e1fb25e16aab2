//! The facts that a cap archived. They are out of the files that load, and are still known.

use super::file_facts::CachedFact;
use super::{ArchiveReason, FileFacts, Snapshot};
use crate::error::Result;
use crate::store::layout;

impl FileFacts {
    /// Tells whether a cap or the log rule made this archive file.
    pub fn is_capped(&self) -> bool {
        self.info.reason.as_deref() == Some(ArchiveReason::Cap.name())
            && layout::is_archived(&self.info.path)
    }
}

impl CachedFact<'_> {
    /// Tells whether this fact, from a later file of the topic, repeats another or has its key.
    pub fn stands_for(&self, older: &CachedFact<'_>) -> bool {
        let is_alike = match (self.key, older.key) {
            (None, None) => self.text.len().abs_diff(older.text.len()) <= 1,
            (own, other) => own.is_some() && other.is_some(),
        };
        is_alike && {
            let (own, other) = (self.gist(), older.gist());
            // A label that a person repeats, such as `Why`, is no key of any one fact.
            let takes_key =
                |key| [other, other.anywhere()].iter().any(|it| it.of_key() == Some(key));
            own == other
                || self.is_stamped && self.date >= older.date && own.of_key().is_some_and(takes_key)
        }
    }
}

impl Snapshot<'_> {
    /// Returns the files of a topic that a cap made, newest first.
    pub fn capped_files(&self, topic: &str) -> Vec<&FileFacts> {
        let listed = &self.archive_listing().files;
        if !listed.iter().any(|file| layout::topic_of(&file.path) == Some(topic)) {
            return Vec::new();
        }
        let files = self.archive().files.iter().map(|file| &**file);
        let mut files: Vec<_> =
            files.filter(|file| file.is_capped() && file.topic() == topic).collect();
        files.sort_by_key(|file| std::cmp::Reverse(layout::archive_order(&file.info.path)));
        files
    }

    /// Returns those of some facts in one topic's archive for which a later file has a fact that
    /// [stands for](CachedFact::stands_for) them. An edit by hand or an import can bring that about.
    pub fn overridden<'f, T: Copy>(
        &self,
        topic: &str,
        facts: &[(T, &'f FileFacts, CachedFact<'f>)],
    ) -> Result<Vec<T>> {
        let order = |path| (!layout::is_archived(path), layout::archive_order(path));
        let files = self.live()?.files.iter().chain(&self.archive().files);
        let mut overridden = Vec::new();
        for file in files.filter(|file| file.topic() == topic) {
            let is_older = |own: &'f FileFacts| order(&own.info.path) < order(&file.info.path);
            let older: Vec<_> = facts.iter().filter(|(_, own, _)| is_older(own)).collect();
            for row in file.rows().take_while(|_| !older.is_empty()) {
                let taken = older.iter().filter(|(.., own)| row.stands_for(own));
                overridden.extend(taken.map(|(id, ..)| *id));
            }
        }
        Ok(overridden)
    }
}
