//! What stands in for the vectors in a build without the `semantic` feature.

use super::Snapshot;
use crate::error::{Warning, WarningKind};

pub(crate) struct QueryText<'a>(#[expect(dead_code)] &'a str);

impl<'a> QueryText<'a> {
    pub fn new(text: &'a str) -> Self {
        Self(text)
    }
}

/// There never is one.
pub(crate) enum Vectors {}

impl Vectors {
    pub fn open(snapshot: &Snapshot<'_>, _name: &str, _is_whole: bool) -> Option<Self> {
        if snapshot.agent.settings.semantic.is_some() {
            let message =
                "matching by words only: this mem was built without the `semantic` feature";
            snapshot.warn(Warning::new(WarningKind::Semantic, message));
        }
        None
    }

    pub fn cosines<T: Ord>(
        &self,
        _query: &QueryText<'_>,
        _keys: &[u64],
        _time_of: impl Fn(usize) -> T,
        _text_of: impl Fn(usize) -> String,
    ) -> Option<Vec<Option<f32>>> {
        match *self {}
    }

    pub fn stored(&self, _keys: &[u64]) -> StoredVectors {
        match *self {}
    }
}

pub(crate) struct StoredVectors;

impl StoredVectors {
    pub fn joined(self, _: Self) -> Self {
        self
    }

    pub fn likeness_to(&self, _key: u64) -> impl Fn(u64) -> Option<f32> {
        |_| None
    }
}
