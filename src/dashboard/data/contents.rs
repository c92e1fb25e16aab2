//! The facts that the agent has, for the page that lists them.

use foldhash::{HashMap, HashSet};

use crate::agent::Agent;
use crate::error::{Outcome, Result};
use crate::search::{Neighbours, Place};
use crate::snapshot::shared::{self, Overrides};
use crate::snapshot::updates::Updates;
use crate::snapshot::{self, Fact, FileFacts, Topic};

/// Returns the agent's own live topics, and the facts of one topic or of all. Those that it reads from
/// other agents come last, without the ones that its own take the place of.
pub(crate) fn contents(
    agent: &Agent,
    topic: Option<&str>,
) -> Result<Outcome<(Vec<Topic>, Vec<Fact>)>> {
    shared::read(agent, |snapshot| {
        let topics = topic.map(|name| snapshot.topic_in_each(name)).transpose()?;
        let (overrides, mut facts) = (Overrides::of(snapshot)?, Vec::new());
        for file in snapshot.live_files()? {
            if topics.as_ref().is_none_or(|names| names[file.memory] == file.facts.topic()) {
                let standing = file
                    .facts
                    .facts()
                    .filter(|it| overrides.of_fact(file.facts, it.position).is_none());
                facts.extend(standing.map(|fact| Fact { is_shared: file.memory > 0, ..fact }));
            }
        }
        Ok((snapshot.live()?.topics().map(|file| Topic::of(file)).collect(), facts))
    })
}

/// Returns, by id, the later fact that probably replaces each of some of the agent's own.
pub(crate) fn updates(agent: &Agent, facts: &[&Fact]) -> Result<HashMap<String, Fact>> {
    let outcome = snapshot::read(agent, |snapshot| {
        let files: Vec<&FileFacts> = snapshot.live()?.files.iter().map(|file| &**file).collect();
        let ids: HashSet<&str> = facts.iter().map(|fact| fact.id.as_str()).collect();
        let place_of = |fact: &&Fact| {
            let term_table = files.iter().position(|file| file.info.path == fact.path)?;
            (fact.position < files[term_table].info.facts)
                .then_some(Place { term_table, fact: fact.position })
        };
        let places: Vec<Place> = facts.iter().filter_map(place_of).collect();
        let term_tables: Vec<_> = files.iter().map(|file| file.term_table()).collect();
        let updates =
            Updates::new(&files, Neighbours::only_of(&term_tables, &places), agent.clock().today());
        let fact_at = |place: Place| files[place.term_table].fact(place.fact);
        let replaced = places.iter().filter_map(|old| {
            Some((fact_at(*old).id, updates.of(*old).filter(|it| it.replaces)?.place))
        });
        // The file may have changed since the facts were read.
        Ok(replaced
            .filter(|(id, _)| ids.contains(id.as_str()))
            .map(|(id, new)| (id, fact_at(new)))
            .collect())
    })?;
    Ok(outcome.value)
}
