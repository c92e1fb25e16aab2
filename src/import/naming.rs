//! Topics for things that are distinct in their source, though their names may be spelled or
//! redacted alike.

use foldhash::{HashMap, HashSet};

use crate::text::names;

#[derive(Default)]
pub(super) struct TopicNamer {
    topics: HashMap<String, String>,
    /// The topics given out, folded, and how often each name was asked for.
    taken: HashSet<String>,
    asked: HashMap<String, usize>,
}

impl TopicNamer {
    /// Returns the topic of the thing with this id: its `name`, with a number if another has that.
    pub fn topic_of(&mut self, id: String, name: impl FnOnce(&str) -> String) -> String {
        let topic = self.topics.entry(id).or_insert_with_key(|id| {
            let name = name(id);
            let asked = self.asked.entry(names::fold(&name)).or_default();
            loop {
                *asked += 1;
                let topic = if *asked == 1 { name.clone() } else { format!("{name}-{asked}") };
                if self.taken.insert(names::fold(&topic)) {
                    return topic;
                }
            }
        });
        topic.clone()
    }

    pub fn ids(&self) -> impl Iterator<Item = &String> {
        self.topics.keys()
    }
}
