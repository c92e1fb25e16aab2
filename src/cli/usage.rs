//! Mistakes on the command line, as one line or as JSON, like any other error.

use std::process::ExitCode;

use clap::error::{ContextKind, ContextValue, ErrorKind};

use super::reply::Reply;
use super::session::usage;

pub fn report(error: &clap::Error) -> ExitCode {
    let as_json = std::env::args_os().take_while(|arg| arg != "--").any(|arg| arg == "--json");
    let is_help = error.kind() == ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand;
    if !error.use_stderr() || (is_help && !as_json) {
        let _ = error.print();
        return ExitCode::from(if is_help { 2 } else { 0 });
    }
    let rendered = error.render().to_string();
    let one_line = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    let cause =
        one_line(rendered.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default());
    let tip = rendered.lines().find_map(|line| line.trim().strip_prefix("tip: "));
    let failure = match (error.kind(), error.get(ContextKind::InvalidArg)) {
        // A stray word may be the very secret that the rest of the line names, so it is not quoted.
        (ErrorKind::UnknownArgument, Some(ContextValue::String(word)))
            if !looks_like_a_flag(word) =>
        {
            usage(
                "there is an argument too many",
                "put quotes around text with spaces, and `--` before text that starts with `-`",
            )
        }
        _ if is_help => usage("a command is missing", "see `mem --help`"),
        _ => usage(cause, tip.unwrap_or("add --help to see the options")),
    };
    match is_hook() {
        true => super::hook::report(&failure).print(false),
        false => Reply::failure(failure).print(as_json),
    }
}

/// Tells whether the line that did not parse was meant for `mem hook`, which must never exit with 2.
fn is_hook() -> bool {
    let commands = <super::Cli as clap::CommandFactory>::command();
    let words: Vec<_> = std::env::args_os().collect();
    let is_value =
        |at: usize| ["-a", "--agent", "--root", "--dir"].iter().any(|flag| words[at - 1] == *flag);
    let mut named = (1..words.len()).filter(|at| commands.find_subcommand(&words[*at]).is_some());
    // `mem -a $UNSET hook` has lost its agent, and the command reads as that.
    let meant = named.clone().find(|at| !is_value(*at)).or(named.next());
    meant.is_some_and(|at| words[at] == "hook")
}

/// Tells whether a word is more likely a mistyped flag than text.
pub fn looks_like_a_flag(word: &str) -> bool {
    let name = word.trim_start_matches('-');
    let is_name = name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.chars().all(|c| c.is_ascii_alphabetic() || c == '-');
    is_name && (word.len() == name.len() + 2 || (word.len() == 2 && name.len() == 1))
}
