//! What stands in for the vectors in a build without the `semantic` feature.

use std::convert::Infallible;

use super::Snapshot;
use crate::error::{Warning, WarningKind};

pub(crate) struct QueryText<'a>(#[expect(dead_code)] &'a str);

impl<'a> QueryText<'a> {
    pub fn new(text: &'a str) -> Self {
        Self(text)
    }
}

/// There never is one.
pub(crate) struct Vectors<'a>(&'a Infallible);

impl Vectors<'_> {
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
        match *self.0 {}
    }

    pub fn find(&self, _key: u64) -> Option<u32> {
        match *self.0 {}
    }

    pub fn probe(&self, _number: u32) -> Probe {
        match *self.0 {}
    }

    pub fn likeness(&self, _number: u32, _probe: &Probe) -> f32 {
        match *self.0 {}
    }
}

pub(crate) struct Probe;
