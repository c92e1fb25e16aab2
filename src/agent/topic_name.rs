//! A topic's name: checking it, and finding the existing topic that it means.

use std::collections::BTreeSet;
use std::fmt;
use std::ops::Deref;

use foldhash::{HashMap, HashSet};
use unicode_normalization::UnicodeNormalization;

use super::input::{refuse_secrets, unfit};
use crate::error::Result;
use crate::guard::Guard;
use crate::store::layout::{self, ARCHIVE, CONVERSATIONS};
use crate::text::names;

pub(crate) const DEEPEST_TOPIC: usize = 8;

/// A name that mem may give a topic's file: it holds no secret and stays inside the directory.
/// Files that a person named are read under plain strings, since they need not follow these rules.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct TopicName(String);

impl TopicName {
    /// Checks a name, and puts it in the form in which a new file would get it.
    pub fn new(guard: &Guard, name: &str) -> Result<Self> {
        for part in name.split('/') {
            refuse_secrets("topic", part, &guard.scan(part))?;
        }
        let topic: String = layout::stem(name.trim()).unwrap_or(name.trim()).nfc().collect();
        let folder = topic.split_once('/').map(|(folder, _)| folder);
        let is_reserved =
            |folder: &str| names::same(folder, ARCHIVE) || names::same(folder, CONVERSATIONS);
        let mut folders = topic.split('/').rev().skip(1);
        let fault = (topic.split('/').find_map(names::unfit_for_a_file))
            .or(folder.is_some_and(is_reserved).then_some("that folder is mem's own"))
            .or(folders
                .any(|folder| layout::stem(folder).is_some())
                .then_some("a folder's name ends in .md"))
            .or((topic.split('/').count() > DEEPEST_TOPIC).then_some("it is nested too deeply"));
        match fault {
            Some(fault) => {
                Err(unfit(name, "topic", fault, "use a name such as clients or clients/acme"))
            }
            None => Ok(Self(topic)),
        }
    }

    /// Returns the topic of a file that exists, whose name need not follow the rules for new ones.
    pub fn of_file(path: &str) -> Self {
        Self(layout::topic_of(path).unwrap_or_default().to_owned())
    }

    /// Returns the name as an existing topic spells it.
    pub fn as_in(&self, spellings: &mut Spellings) -> Self {
        Self(spellings.settle(self))
    }

    pub fn into_string(self) -> String {
        self.0
    }
}

impl Deref for TopicName {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for TopicName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self)
    }
}

/// Respells a name, and each of its folders, as an existing topic spells it.
pub(crate) fn spelled_as_existing(name: &str, topics: &BTreeSet<&str>) -> String {
    if topics.contains(name) { name.to_owned() } else { Spellings::of(topics).settle(name) }
}

/// How the topics, and their folders, are spelled. It takes no longer to ask as they grow in number.
pub(crate) struct Spellings {
    existing: HashSet<String>,
    /// By folded name; a folder's ends in a slash.
    known: HashMap<String, String>,
}

impl Spellings {
    pub fn of(topics: &BTreeSet<&str>) -> Self {
        let mut known = HashMap::default();
        for topic in topics {
            for name in topic.match_indices('/').map(|(at, _)| &topic[..=at]).chain([*topic]) {
                known.entry(names::fold(name)).or_insert_with(|| name.to_owned());
            }
        }
        Self { existing: topics.iter().map(|topic| (*topic).to_owned()).collect(), known }
    }

    /// Returns the topic that a name means, and remembers it if it is new.
    pub fn settle(&mut self, name: &str) -> String {
        if self.existing.contains(name) {
            return name.to_owned();
        }
        name.split_inclusive('/').fold(String::new(), |above, part| {
            let path = above + part;
            self.known.entry(names::fold(&path)).or_insert(path).clone()
        })
    }
}
