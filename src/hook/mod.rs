//! The hosts' hooks: memory goes into a conversation, its turns come out, and a host's own writes
//! to memory files are held to the guard and the caps.

mod event;
mod prompt;
mod shown;
mod start;
mod writes;

use std::path::Path;

use serde_json::{Value, json};

pub use self::event::HookEvent;
use self::shown::GivenFacts;
use crate::agent::Agent;
use crate::conversation::{self, LONGEST_TURN, Utterance};
use crate::error::{Error, Result, Warning, WarningKind};
use crate::hosts::{Host, HostScope, Moment, agent_in, runs};
use crate::store::{AgentName, Checkout, Root};
use crate::text::Clock;
use crate::text::visible::{self, passage, visible};

/// Claude Code takes 10,000 characters, and shows only a preview of more. Counted in UTF-16, as it
/// counts, this leaves room for the lines around the facts.
const LONGEST_CONTEXT: usize = 8_800;

/// What the hook has to say.
#[derive(Default)]
struct Answer {
    for_model: String,
    /// What only a person can fix, such as a file that is left out.
    for_user: Vec<Warning>,
}

impl HookEvent {
    /// Acts on the event, in the store at `root`, and returns the JSON to print, if any. The store
    /// is opened here, so that secrets are refused even when its settings are broken.
    pub fn answer(
        &self,
        root: &Path,
        clock: Clock,
        agent_name: Option<&AgentName>,
    ) -> Result<Option<Value>> {
        let Some(moment) = self.moment().filter(|_| !self.is_left_to_another_hook()) else {
            return Ok(None);
        };
        let worktrees =
            agent_name.and_then(|named| self.worktrees_agent().filter(|own| own != named));
        if worktrees.as_ref().is_some_and(|own| self.has_hook_for(own)) {
            return Ok(None);
        }
        let agent_name = worktrees.as_ref().or(agent_name);
        let agent = Root::open(root, clock).and_then(|root| {
            let here = || root.default_agent(Some(&self.directory()));
            let agent_name = agent_name.cloned().map_or_else(here, Ok)?;
            Ok(Agent::open(&root, &agent_name)?.with_actor("hook").hurried())
        });
        if moment == Moment::BeforeEdit
            && let Some(decision) = writes::before(self, root, clock, &agent)?
        {
            return Ok(Some(decision));
        }
        let mut answer = Answer::default();
        if moment == Moment::AfterEdit {
            answer.for_model = writes::after(self, root, clock)?;
        }
        let agent = match agent {
            // The start and each prompt tell of this fault; each edit need not.
            Err(_) if matches!(moment, Moment::BeforeEdit | Moment::AfterEdit) => {
                return Ok(self.spell(answer));
            }
            agent => agent?,
        };
        match moment {
            Moment::Start => answer = start::conversation(self, &agent)?,
            Moment::SubagentStart => answer = start::subagent(self, &agent)?,
            Moment::Prompt => answer = prompt::answer(self, &agent)?,
            Moment::BeforeEdit | Moment::AfterEdit => {
                answer.for_model += &writes::facts_for(self, &agent)?;
            }
            Moment::Answer if self.subagent().is_some() => {}
            Moment::Answer => self.log(&agent, "assistant", self.final_answer().as_deref())?,
            Moment::Compact => GivenFacts::nothing(&agent, self).save(),
        }
        let conversation =
            self.session().filter(|_| matches!(moment, Moment::Prompt | Moment::Answer));
        runs::note(&agent, &self.directory(), (self.sender(), &self.name), conversation);
        Ok(self.spell(answer))
    }

    /// A host runs the hooks of a project, of the user and of plugins side by side, and some run
    /// Claude Code's as well. Only one may act, or a turn would be logged twice, to two agents.
    fn is_left_to_another_hook(&self) -> bool {
        let (directory, scopes) = (self.directory(), [HostScope::Project, HostScope::Global]);
        let owner = self.owner();
        let has_own = |scope: &HostScope| {
            self.sender().hooks(*scope, &directory).concat().iter().any(|word| word == "--host")
        };
        (self.sender() != owner && scopes.iter().any(has_own))
            || scopes.iter().any(|it| *it < self.scope && !owner.hooks(*it, &directory).is_empty())
    }

    /// A worktree gets the hooks of its main checkout, and may be connected to another agent.
    fn worktrees_agent(&self) -> Option<AgentName> {
        let checkout = Checkout::around(&self.directory());
        (self.scope == HostScope::Project && checkout.main() != checkout.top)
            .then(|| self.owner().named_agent(HostScope::Project, &self.directory()))?
    }

    fn has_hook_for(&self, agent: &AgentName) -> bool {
        let hooks = self.owner().hooks(HostScope::Project, &self.directory());
        hooks.iter().any(|words| agent_in(words).as_ref() == Some(agent))
    }

    /// Returns the host in whose settings this hook is.
    fn owner(&self) -> Host {
        self.host.unwrap_or(Host::ClaudeCode)
    }

    fn directory(&self) -> std::path::PathBuf {
        let cwd = self.cwd.clone().unwrap_or_default();
        cwd.canonicalize().unwrap_or(cwd)
    }

    fn log(&self, agent: &Agent, role: &str, text: Option<&str>) -> Result<()> {
        let (Some(session), Some(text)) = (self.session(), text) else { return Ok(()) };
        let text = match text.len() as u64 > LONGEST_TURN {
            // A cut could part a value from its cue, so the guard comes first.
            true => passage(&agent.redact(text), "", LONGEST_TURN as usize / 5).into_owned(),
            false => text.to_owned(),
        };
        let turn = [Utterance::new(session, role, text)];
        // The user waits for a prompt. Its line reaches the disk with the answer's at the latest.
        conversation::log_with(agent, &turn, role != "user").map(drop)
    }

    fn spell(&self, Answer { for_model, for_user }: Answer) -> Option<Value> {
        const MODELS: [WarningKind; 4] = [
            WarningKind::NoAgent,
            WarningKind::Omitted,
            WarningKind::SoftCap,
            WarningKind::FrontMatter,
        ];
        let theirs = for_user.iter().filter(|warning| !MODELS.contains(&warning.kind));
        let lines: Vec<String> =
            theirs.map(|warning| format!("mem: {}", visible(&warning.message))).collect();
        let mut answer = (!for_model.is_empty()).then(|| self.context(&for_model));
        if !lines.is_empty() {
            answer.get_or_insert(json!({}))["systemMessage"] = visible::some_of(&lines, 3).into();
        }
        answer
    }
}

fn as_warning(kind: WarningKind, error: &Error) -> Warning {
    Warning::new(kind, format!("{error}; {}", error.hint()))
}
