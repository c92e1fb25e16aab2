//! What a purge would destroy. Nothing is purged before the person has seen this.

use super::link::Fields;
use super::scope::Scope;
use crate::agent::Agent;
use crate::commands::{self, Doomed, NearMatch, Purged};
use crate::error::{Error, Outcome, Result};
use crate::text::visible::counted;
use crate::text::{names, phrase};

/// What has to be typed to confirm a purge.
pub(super) const PURGE: &str = "purge";
/// The start of the name of a near match's box.
pub(super) const ALSO: &str = "also:";
/// How many of the things that go are listed.
const LISTED: usize = 2000;

/// What the form asks to have purged.
pub(super) struct PurgeOrder<'a> {
    agent: &'a Agent,
    /// The words, and then the near matches that were ticked.
    texts: Vec<&'a str>,
    /// The tenant, if all its agents are meant.
    tenant: Option<&'a str>,
}

/// What a purge reaches, over all its agents. A path has its agent in front if there are several.
#[derive(Default)]
pub(super) struct Reach {
    counts: [usize; 3],
    pub items: Vec<Doomed>,
    pub near: Vec<NearMatch>,
    pub unreached: Vec<String>,
    /// Names the agents for which it fails.
    pub error: Option<Error>,
}

pub(super) struct PurgePreview {
    /// The words, redacted.
    words: String,
    /// The near matches that go too.
    pub also: Vec<String>,
    /// Stands for the order and all that it reaches. The form that confirms sends it back.
    pub confirmation: String,
    pub reach: Reach,
}

/// Tells whether a dashboard reaches all agents of an agent's tenant.
pub(super) fn reaches_tenant(scope: &Scope) -> bool {
    matches!(scope, Scope::Store | Scope::Tenant(_))
}

impl<'a> PurgeOrder<'a> {
    pub fn new(scope: &Scope, agent: &'a Agent, words: &'a str, form: &'a Fields) -> Self {
        let is_wide = form.given("tenant").is_some() && reaches_tenant(scope);
        let tenant = agent.name().filter(|_| is_wide).map(|name| name.tenant());
        Self {
            agent,
            texts: [words.trim()].into_iter().chain(form.names_after(ALSO)).collect(),
            tenant,
        }
    }

    pub fn run(&self, dry_run: bool) -> Result<Outcome<Reach>> {
        let mut reach = Reach::default();
        let outcome = match self.tenant {
            None => commands::purge(self.agent, &self.texts, dry_run)?.map(|it| reach.add("", it)),
            Some(tenant) => {
                let sign = |agent: Agent| agent.with_actor(&self.agent.actor);
                commands::purge_tenant(&self.agent.root, tenant, &self.texts, sign, dry_run)?.map(
                    |all| {
                        reach.error = all.error();
                        all.agents
                            .into_iter()
                            .for_each(|it| reach.add(&format!("{}: ", it.agent), it.purged));
                    },
                )
            }
        };
        Ok(outcome.map(|()| reach))
    }

    pub fn preview(&self, token: &str) -> Result<PurgePreview> {
        let reach = self.run(true)?.value;
        let (amount, items) =
            (reach.amount(), reach.items.iter().flat_map(|it| [&*it.path, &*it.text]));
        let order = [token, self.tenant.unwrap_or_default(), &amount]
            .into_iter()
            .chain(self.texts.iter().copied());
        let confirmation = names::short_id(names::hash_parts(order.chain(items)));
        let mut texts = self.texts.iter().map(|text| self.agent.redact(text));
        Ok(PurgePreview {
            words: texts.next().unwrap_or_default(),
            also: texts.collect(),
            confirmation,
            reach,
        })
    }
}

impl Reach {
    fn add(&mut self, agent: &str, purged: Purged) {
        let Purged { facts, turns, records, items, near, unreached, .. } = purged;
        self.counts.iter_mut().zip([facts, turns, records]).for_each(|(sum, own)| *sum += own);
        self.items.extend(
            items.into_iter().map(|it| Doomed { path: format!("{agent}{}", it.path), ..it }),
        );
        self.unreached.extend(unreached.iter().map(|path| format!("{agent}{path}")));
        for own in near {
            match self
                .near
                .iter_mut()
                .find(|it| phrase::folded(&it.words) == phrase::folded(&own.words))
            {
                Some(known) => known.count += own.count,
                None => self.near.push(own),
            }
        }
    }

    /// Renders how much is destroyed.
    pub fn amount(&self) -> String {
        let [facts, turns, records] = self.counts;
        format!(
            "{}, {} and {}",
            counted(facts, "fact"),
            counted(turns, "message"),
            counted(records, "other record")
        )
    }
}

impl PurgePreview {
    pub fn summary(&self) -> String {
        let words = &self.words;
        match self.reach.counts {
            [0, 0, 0] => format!("Nothing holds “{words}”, so a purge would destroy nothing."),
            _ => format!(
                "A purge of “{words}” would destroy {}. Nothing is destroyed yet.",
                self.reach.amount()
            ),
        }
    }

    /// Returns what goes, file by file, and how much of it is beyond that list.
    pub fn listed(&self) -> (Vec<&[Doomed]>, usize) {
        let (listed, rest) = self.reach.items.split_at(self.reach.items.len().min(LISTED));
        (listed.chunk_by(|a, b| a.path == b.path).collect(), rest.len())
    }
}
