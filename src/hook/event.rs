//! An event as any host spells it, and the answer as that host takes it.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::{Value, json};

use crate::conversation::own_words;
use crate::error::{Error, Result};
use crate::hosts::{Host, HostScope, Moment};
use crate::text::json::without_lone_surrogates;

/// One event, as a host gives it to a hook.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct HookEvent {
    /// The directory whose agent is meant, unless one is named.
    pub cwd: Option<PathBuf>,
    /// The host whose settings have the hook. Without it, the event's fields tell the host.
    pub host: Option<Host>,
    /// Where the hook is set.
    pub scope: HostScope,
    pub(super) name: String,
    fields: Value,
}

impl HookEvent {
    /// Reads the JSON that a host puts on a hook's standard input.
    pub fn parse(input: &str) -> Result<Self> {
        let fields: Value =
            serde_json::from_str(&without_lone_surrogates(input)).unwrap_or_default();
        let name = text_in(&fields, &["hook_event_name", "hookEventName"]);
        let name = name.or_else(|| copilots_name(&fields)).ok_or_else(|| {
            Error::usage("the input is not a hook event", "have a host run this; see `mem connect`")
        })?;
        let cwd = fields["workspace_roots"][0].as_str().or(fields["cwd"].as_str());
        let (name, cwd) = (name.to_owned(), cwd.map(PathBuf::from));
        Ok(Self { cwd, host: None, scope: HostScope::Project, name, fields })
    }

    /// Returns the host that sent it.
    pub fn sender(&self) -> Host {
        let has = |name: &str| !self.fields[name].is_null();
        let transcript = self.text(&["transcript_path"]).unwrap_or_default();
        let is_own_name = |host: Host| {
            moment_in(host, &self.name).is_some()
                && moment_in(Host::ClaudeCode, &self.name).is_none()
        };
        match self.host {
            Some(host) => host,
            None if has("conversation_id") || has("cursor_version") => Host::Cursor,
            None if is_own_name(Host::Gemini) || transcript.contains("/.gemini/") => Host::Gemini,
            None if has("sessionId") || has("timestamp") => Host::Copilot,
            None if has("turn_id") || transcript.contains("/rollout-") => Host::Codex,
            None => Host::ClaudeCode,
        }
    }

    /// Returns what the event means. Other hosts send Claude Code's events to its hooks.
    pub(super) fn moment(&self) -> Option<Moment> {
        moment_in(self.sender(), &self.name).or_else(|| moment_in(Host::ClaudeCode, &self.name))
    }

    /// Returns the directory from which the event's tool takes a relative path.
    pub(super) fn working_directory(&self) -> &Path {
        self.text(&["cwd"]).map(Path::new).or(self.cwd.as_deref()).unwrap_or(Path::new(""))
    }

    pub(super) fn session(&self) -> Option<&str> {
        self.text(&["conversation_id", "session_id", "sessionId"])
    }

    pub(super) fn subagent(&self) -> Option<&str> {
        self.text(&["agent_id"])
    }

    pub(super) fn source(&self) -> Option<&str> {
        self.text(&["source"])
    }

    pub(super) fn transcript(&self) -> Option<&Path> {
        self.text(&["transcript_path", "transcriptPath"]).map(Path::new)
    }

    /// Returns the lines of the host's own transcript, if it can be read.
    pub(super) fn transcript_lines(&self) -> Option<impl Iterator<Item = Vec<u8>>> {
        let file = File::open(self.transcript().filter(|path| path.is_file())?).ok()?;
        Some(BufReader::new(file).split(b'\n').map_while(std::io::Result::ok))
    }

    /// Returns what a person said in the prompt. A timer, a task or another agent may have sent it.
    pub(super) fn prompt(&self) -> Option<String> {
        let is_persons = matches!(self.source(), None | Some("user" | "sdk"));
        let prompt = self.text(&["prompt"]).filter(|_| is_persons && self.subagent().is_none())?;
        Some(own_words(prompt)).filter(|words| !words.is_empty())
    }

    pub(super) fn final_answer(&self) -> Option<String> {
        let given = self.text(&["last_assistant_message", "prompt_response", "text"]);
        if given.is_some() || self.sender() != Host::Copilot {
            return given.map(str::to_owned);
        }
        // Copilot's answer is only in its transcript, which it may still be writing.
        self.transcript()?;
        (0..8).find_map(|attempt| {
            std::thread::sleep(Duration::from_millis(50) * attempt);
            self.copilots_answer()
        })
    }

    /// Returns the last message of the transcript, if that is an answer.
    fn copilots_answer(&self) -> Option<String> {
        let is_message = |line: &Vec<u8>| memchr::memmem::find(line, b".message\"").is_some();
        let last = self.transcript_lines()?.filter(is_message).last()?;
        let last: Value = serde_json::from_slice(&last).ok()?;
        let calls_tool = !last["data"]["toolRequests"][0].is_null();
        let answer = text_in(&last["data"], &["content"]).map(str::to_owned);
        answer.filter(|_| last["type"] == "assistant.message" && !calls_tool)
    }

    pub(super) fn tool_input(&self) -> &Value {
        Some(&self.fields["toolArgs"])
            .filter(|it| !it.is_null())
            .unwrap_or(&self.fields["tool_input"])
    }

    /// Returns the files that the event's tool changes, as it names them.
    pub(super) fn edited_files(&self) -> Vec<&str> {
        const TOOLS: [&str; 7] =
            ["write", "edit", "multiedit", "create", "write_file", "replace", "apply_patch"];
        const MARKS: [&str; 4] =
            ["*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: "];

        let tool = self.text(&["tool_name", "toolName"]).unwrap_or_default().to_lowercase();
        let input = self.tool_input();
        let patch = text_in(input, &["command", "patchText", "input"]).or(input.as_str());
        let patched = patch.unwrap_or_default().lines().filter_map(|line| {
            MARKS.iter().find_map(|mark| line.strip_prefix(mark)).map(str::trim)
        });
        let named = text_in(input, &["file_path", "filePath", "path"]);
        named.into_iter().chain(patched).filter(|_| TOOLS.contains(&tool.as_str())).collect()
    }

    /// Tells whether the host gives the model what the hook answers to this event.
    pub(super) fn takes_context(&self) -> bool {
        match self.sender() {
            Host::Cursor => !matches!(self.moment(), Some(Moment::Prompt | Moment::BeforeEdit)),
            Host::Copilot => self.moment() != Some(Moment::BeforeEdit),
            _ => true,
        }
    }

    /// Returns the answer that gives the model a text.
    pub(super) fn context(&self, text: &str) -> Value {
        let inner = json!({"hookEventName": self.name, "additionalContext": text});
        match (self.sender(), self.text(&["transformedPrompt"])) {
            (Host::Cursor, _) if self.name.starts_with(char::is_lowercase) => {
                json!({"additional_context": text})
            }
            (Host::Copilot, Some(prompt)) => {
                json!({"modifiedTransformedPrompt": format!("{prompt}\n\n{text}")})
            }
            // The CLI takes the first of these, and Copilot in VS Code the second.
            (Host::Copilot, None) => {
                json!({"additionalContext": text, "hookSpecificOutput": inner})
            }
            _ => json!({"hookSpecificOutput": inner}),
        }
    }

    fn text(&self, names: &[&str]) -> Option<&str> {
        text_in(&self.fields, names)
    }
}

/// Returns the first of these fields that has text.
pub(super) fn text_in<'v>(fields: &'v Value, names: &[&str]) -> Option<&'v str> {
    names.iter().filter_map(|name| fields[name].as_str()).find(|text| !text.trim().is_empty())
}

fn moment_in(host: Host, name: &str) -> Option<Moment> {
    host.profile().events.iter().find(|event| event.name == name).map(|event| event.moment)
}

/// Copilot does not name its events, but each has a field of its own.
fn copilots_name(fields: &Value) -> Option<&'static str> {
    const NAMES: [(&str, &str); 5] = [
        ("transformedPrompt", "userPromptTransformed"),
        ("toolResult", "postToolUse"),
        ("stopReason", "agentStop"),
        ("trigger", "preCompact"),
        ("source", "sessionStart"),
    ];
    fields["sessionId"].as_str()?;
    Some(NAMES.iter().find(|(field, _)| !fields[field].is_null()).map_or("", |(_, name)| name))
}
