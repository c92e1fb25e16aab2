//! The entries that mem has in a host's settings.

use std::path::Path;

/// The name of the MCP server in every host's settings.
pub(crate) const SERVER: &str = "mem";

/// How a host is to start mem.
pub(crate) struct LaunchCommand {
    pub program: String,
    /// What goes after the command: the store and the agent.
    pub flags: Vec<String>,
    pub is_global: bool,
}

impl LaunchCommand {
    /// Returns the server's arguments. A `--read-only` among the `old` ones stays.
    pub fn server_arguments<'a>(&'a self, mut old: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
        let flags = self.flags.iter().map(String::as_str);
        ["mcp"].into_iter().chain(flags).chain(old.find(|flag| *flag == "--read-only")).collect()
    }

    pub fn shell_line(&self, command: &str) -> String {
        let words = [self.program.as_str(), command]
            .into_iter()
            .chain((self.is_global && command == "hook").then_some("--global"))
            .chain(self.flags.iter().map(String::as_str));
        shlex::try_join(words).unwrap_or_default()
    }

    /// Tells whether a program is mem, wherever it was installed when the entry was made.
    pub fn is_mem(&self, program: &str) -> bool {
        program == self.program || Path::new(program).file_name().is_some_and(|name| name == "mem")
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Content {
    Server,
    /// Gemini CLI allows comments in its JSON.
    ServerAmidComments,
    TomlServer,
    Hooks,
    /// Claude Code starts a project's server only once it is approved.
    HooksAndApproval,
}

pub(crate) fn taken_by_another() -> String {
    format!("it has another server called `{SERVER}`")
}
