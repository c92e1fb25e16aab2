//! The layout of `--help`: the commands in groups, with examples and exit codes below.

use clap::{Command, CommandFactory};

use super::{Cli, examples};

/// Each heading of the main help with its commands, in the order of `command::Command`.
pub const GROUPS: &[(&str, &[&str])] = &[
    ("Everyday", &["write", "recall", "show", "update", "forget", "undo", "history", "status"]),
    ("Organise facts", &["pin", "unpin", "move", "topic", "edit", "archive", "restore"]),
    ("Keep memory small and private", &["consolidate", "check", "purge"]),
    ("Conversations", &["log", "conversations", "search", "state", "context"]),
    ("Other files and machines", &["import", "export", "adopt", "watch", "sync"]),
    ("Interfaces", &["connect", "ui", "mcp", "hook", "tool", "run"]),
    ("For a product", &["serve", "token", "call"]),
    ("Set up", &["setup", "init", "agents", "semantic", "completions", "man"]),
];

pub const EXIT_CODES: &str = "\
0 done, 1 failed or problems found, 2 bad usage or name, 3 refused as a secret,
4 conflict, 5 over a limit.";

/// Returns the argument definitions with their full help. This builds every command's arguments,
/// which an ordinary run does not need.
pub fn command() -> Command {
    let mut command = Cli::command();
    command.build();
    let groups: String =
        GROUPS.iter().map(|(heading, names)| group(&command, heading, names)).collect();
    let style = *command.get_styles().get_header();
    command
        .help_template(format!(
            "{{about}}\n\n{{usage-heading}} {{usage}}\n\n{groups}\
             {style}Options:{style:#}\n{{options}}{{after-help}}"
        ))
        .after_help(format!(
            "{}\n`mem COMMAND --help` shows a command's flags and examples.\n\nExit codes: {EXIT_CODES}",
            examples_section(&examples::of(""))
        ))
        .mut_subcommands(|command| with_examples(command, ""))
}

/// clap has only one heading for subcommands, so each group is rendered as a command of its own.
fn group(mem: &Command, heading: &str, names: &[&str]) -> String {
    // A command is missing if its Cargo feature is off.
    let members = names.iter().filter_map(|name| mem.find_subcommand(name)).cloned();
    let mut group = Command::new("mem")
        .subcommands(members)
        .disable_help_subcommand(true)
        .help_template("{subcommands}");
    let style = mem.get_styles().get_header();
    format!("{style}{heading}:{style:#}\n{}\n", group.render_help().ansi())
}

fn with_examples(command: Command, parent: &str) -> Command {
    let path = format!("{parent} {}", command.get_name());
    match examples::of(path.trim()).as_slice() {
        [] => command,
        examples => command
            .after_help(examples_section(examples))
            .mut_subcommands(|inner| with_examples(inner, &path)),
    }
}

fn examples_section(examples: &[&str]) -> String {
    let lines: String = examples.iter().map(|line| format!("  {line}\n")).collect();
    format!("Examples:\n{lines}")
}

#[cfg(all(test, feature = "default"))]
mod tests {
    use super::*;

    #[test]
    fn every_command_is_in_exactly_one_group() {
        let grouped: Vec<&str> = GROUPS.iter().flat_map(|(_, names)| *names).copied().collect();
        let mem = Cli::command();
        assert_eq!(grouped, Vec::from_iter(mem.get_subcommands().map(Command::get_name)));
    }
}
