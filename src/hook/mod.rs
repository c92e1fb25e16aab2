//! Claude Code's hooks: memory goes into a session, its turns come out, and its own writes to
//! memory files are held to the guard and the caps.

mod shown;
mod writes;

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Value, json};

use self::shown::GivenFacts;
use crate::agent::Agent;
use crate::context;
use crate::conversation::{self, LONGEST_TURN, Utterance};
use crate::error::{Error, Result, Warning, WarningKind};
use crate::hosts;
use crate::instructions::WHAT_TO_KEEP;
use crate::store::{AgentName, Root};
use crate::text::Clock;
use crate::text::json::without_lone_surrogates;
use crate::text::visible::{self, passage, visible};

/// The host takes 10,000 characters, and shows only a preview of more. Counted in UTF-16, as it
/// counts, this leaves room for the lines around the facts.
const LONGEST_CONTEXT: usize = 8_800;

/// One event, as Claude Code gives it to a hook.
#[derive(Debug, Clone, Deserialize)]
#[non_exhaustive]
pub struct HookEvent {
    /// The directory whose agent is meant, unless one is named.
    pub cwd: Option<PathBuf>,
    hook_event_name: String,
    session_id: Option<String>,
    transcript_path: Option<PathBuf>,
    prompt: Option<String>,
    last_assistant_message: Option<String>,
    tool_name: Option<String>,
    #[serde(default)]
    tool_input: Value,
}

impl HookEvent {
    /// Reads the JSON that the host puts on a hook's standard input.
    pub fn parse(input: &str) -> Result<Self> {
        serde_json::from_str(&without_lone_surrogates(input)).map_err(|_| {
            Error::usage(
                "the input is not a hook event",
                "have Claude Code run this; `mem connect claude-code` sets that up",
            )
        })
    }

    /// Tells whether the project has mem's hooks in its own settings. The host runs those beside
    /// the user's, which then have to stand back, or a turn would be logged twice, to two agents.
    pub fn has_project_hooks(&self) -> bool {
        self.cwd.as_deref().is_some_and(hosts::has_hooks)
    }

    /// Acts on the event, in the store at `root`, and returns the JSON to print, if any. The store
    /// is opened here, so that secrets are refused even when its settings are broken.
    pub fn answer(
        &self,
        root: &Path,
        clock: Clock,
        agent_name: Option<&AgentName>,
    ) -> Result<Option<Value>> {
        let open = || {
            let root = Root::open(root, clock)?;
            let here =
                self.cwd.as_ref().map(|cwd| cwd.canonicalize().unwrap_or_else(|_| cwd.clone()));
            let agent_name =
                agent_name.cloned().map_or_else(|| root.default_agent(here.as_deref()), Ok)?;
            Ok(Agent::open(&root, &agent_name)?.with_actor("hook"))
        };
        match self.hook_event_name.as_str() {
            "SessionStart" => self.start(&open()?),
            "UserPromptSubmit" => self.prompt(&open()?),
            "Stop" => self
                .log(&open()?, "assistant", self.last_assistant_message.as_deref())
                .map(|()| None),
            "PreCompact" | "SessionEnd" => {
                GivenFacts::nothing(&open()?, self.session()).save();
                Ok(None)
            }
            "PreToolUse" => writes::before(self, root, clock, open),
            "PostToolUse" => Ok(writes::after(self, root, clock)?.map(|note| self.context(&note))),
            _ => Ok(None),
        }
    }

    fn start(&self, agent: &Agent) -> Result<Option<Value>> {
        let opening = context::opening(agent, LONGEST_CONTEXT)?;
        let mut shown = GivenFacts::nothing(agent, self.session());
        shown.ids = opening.value.ids.into_iter().collect();
        shown.save();
        shown.drop_ended_sessions();
        let text = format!(
            "You have a memory that outlasts this session; the `mem` tools recall, write and forget it. {WHAT_TO_KEEP}\n{}",
            opening.value.text
        );
        let mut answer = self.context(&text);
        tell_user(&mut answer, &opening.warnings);
        Ok(Some(answer))
    }

    fn prompt(&self, agent: &Agent) -> Result<Option<Value>> {
        let logged = self.log(agent, "user", self.prompt.as_deref());
        let mut shown = GivenFacts::load(agent, self.session());
        let prompt = self.prompt.as_deref().unwrap_or_default();
        let reminder = context::reminder(agent, prompt, &shown.ids, LONGEST_CONTEXT)?.value;
        if reminder.ids.is_empty() {
            return logged.map(|()| None);
        }
        shown.ids.extend(reminder.ids);
        shown.save();
        let mut answer = self.context(&reminder.text);
        // A store that cannot be written still answers.
        let unlogged = logged
            .err()
            .map(|error| Warning::new(WarningKind::Log, format!("{error}; {}", error.hint())));
        tell_user(&mut answer, unlogged.as_slice());
        Ok(Some(answer))
    }

    fn log(&self, agent: &Agent, role: &str, text: Option<&str>) -> Result<()> {
        let (Some(session), Some(text)) =
            (self.session(), text.filter(|text| !text.trim().is_empty()))
        else {
            return Ok(());
        };
        let text = match text.len() as u64 > LONGEST_TURN {
            // A cut could part a value from its cue, so the guard comes first.
            true => passage(&agent.redact(text), "", LONGEST_TURN as usize / 5).into_owned(),
            false => text.to_owned(),
        };
        let turn = [Utterance::new(session, role, text)];
        // The user waits for a prompt. Its line reaches the disk with the answer's at the latest.
        conversation::log_with(agent, &turn, role != "user").map(drop)
    }

    fn session(&self) -> Option<&str> {
        self.session_id.as_deref().filter(|id| !id.trim().is_empty())
    }

    fn context(&self, text: &str) -> Value {
        json!({"hookSpecificOutput": {"hookEventName": self.hook_event_name, "additionalContext": text}})
    }
}

/// Adds what only a person can fix, such as a file that is left out, as a message to them.
fn tell_user(answer: &mut Value, warnings: &[Warning]) {
    let theirs = warnings.iter().filter(|warning| {
        ![
            WarningKind::NoAgent,
            WarningKind::Omitted,
            WarningKind::SoftCap,
            WarningKind::FrontMatter,
        ]
        .contains(&warning.kind)
    });
    let lines: Vec<String> =
        theirs.map(|warning| format!("mem: {}", visible(&warning.message))).collect();
    if !lines.is_empty() {
        answer["systemMessage"] = visible::some_of(&lines, 3).into();
    }
}
