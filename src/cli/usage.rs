//! Command lines that do not parse. They are reported like any other error: as one line or as JSON.
//!
//! An argument such as TEXT accepts a leading hyphen, so that `mem write "-5 degrees"` works. clap
//! would therefore take a mistyped flag for that text; [`not_a_flag`] and [`unknown_flag`] undo this.

use std::env;
use std::ffi::OsString;
use std::process::ExitCode;

use clap::error::{ContextKind, ContextValue, ErrorKind};
use clap::{Arg, CommandFactory};

use super::reply::Reply;
use super::session::usage;
use super::{Cli, help, hook};

/// Prints the help, the version or the mistake that stopped the parser.
pub fn report(error: clap::Error) -> ExitCode {
    // The first parse lacked the groups and examples of the help.
    let error = help::command().try_get_matches().err().unwrap_or(error);
    let as_json = words_before_separator().any(|word| word == "--json");
    let lacks_command = error.kind() == ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand;
    if !error.use_stderr() || (lacks_command && !as_json) {
        let _ = error.print();
        return ExitCode::from(if lacks_command { 2 } else { 0 });
    }
    let error = describe(&unknown_flag().unwrap_or(error));
    if is_hook() { hook::report(&error).print(false) } else { Reply::failure(error).print(as_json) }
}

/// Makes a command's `text` one that `-` reads from standard input.
pub fn text_or_input(arg: Arg) -> Arg {
    let help = arg.get_help().map(ToString::to_string).unwrap_or_default();
    arg.help(format!("{help}; `-` reads standard input")).value_parser(not_a_flag)
}

/// Parses a text argument, and refuses a lone flag unless it comes after `--`.
pub fn not_a_flag(text: &str) -> Result<String, &'static str> {
    let is_flag = looks_like_a_flag(text)
        && !text.contains(char::is_whitespace)
        && words_before_separator().any(|word| word == text);
    if is_flag { Err("it looks like a flag") } else { Ok(text.to_owned()) }
}

/// Parses the line again with no hyphens allowed in text, so that clap names the flag that it does
/// not know and suggests a similar one. Real text with a leading hyphen is left out for this.
fn unknown_flag() -> Option<clap::Error> {
    let words = words_before_separator().filter(|word| {
        let word = word.to_string_lossy();
        !word.starts_with('-') || looks_like_a_flag(&word)
    });
    let strict = |arg: Arg| if arg.is_positional() { arg.allow_hyphen_values(false) } else { arg };
    let command = help::command().mut_subcommands(|command| command.mut_args(strict));
    let error = command.try_get_matches_from(words).err()?;
    let argument = context(&error, ContextKind::InvalidArg);
    (error.kind() == ErrorKind::UnknownArgument && looks_like_a_flag(argument)).then_some(error)
}

/// Makes a message and a hint of clap's error. A stray word or a value given to a switch may be a
/// secret that the guard cannot recognise on its own, so neither is quoted.
fn describe(error: &clap::Error) -> mem::Error {
    let rendered = error.render().to_string();
    let tip = rendered.lines().find_map(|line| line.trim().strip_prefix("tip: "));
    let hint = tip.unwrap_or("add --help to see the options");
    let argument = context(error, ContextKind::InvalidArg);
    let value = context(error, ContextKind::InvalidValue);
    match error.kind() {
        ErrorKind::MissingSubcommand | ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand => {
            usage("a command is missing", "add --help to see the commands")
        }
        ErrorKind::TooManyValues => usage(format!("`{argument}` takes no value"), hint),
        ErrorKind::UnknownArgument if looks_like_a_flag(argument) => {
            usage(format!("unknown flag `{argument}`"), hint)
        }
        // This comes from `not_a_flag`. clap's own message would quote what follows the `=`.
        ErrorKind::ValueValidation if looks_like_a_flag(value) => {
            let flag = value.split_once('=').map_or(value, |(flag, _)| flag);
            usage(format!("unknown flag `{flag}`"), "put `--` before it if it is the text")
        }
        ErrorKind::UnknownArgument if argument.starts_with('-') => usage(
            "an argument starts with `-` but is not a known flag",
            "add --help to see the options, or put `--` before text that starts with `-`",
        ),
        ErrorKind::UnknownArgument => usage(
            "there is an argument too many",
            "put quotes around text with spaces, and check the spelling of each flag",
        ),
        _ => {
            let cause = rendered.trim_start_matches("error: ").split("\n\n").next();
            let words: Vec<&str> = cause.unwrap_or_default().split_whitespace().collect();
            usage(words.join(" "), hint)
        }
    }
}

fn context(error: &clap::Error, kind: ContextKind) -> &str {
    match error.get(kind) {
        Some(ContextValue::String(text)) => text,
        _ => "",
    }
}

/// Tells whether a word has the form `-x`, `--name` or `--name=value`. A name with digits does not
/// count, since errors quote the name and it could be a password.
fn looks_like_a_flag(word: &str) -> bool {
    let flag = word.split_once('=').map_or(word, |(flag, _)| flag);
    let is_name = |name: &str| {
        name.starts_with(|c: char| c.is_ascii_alphabetic())
            && name.chars().all(|c| c.is_ascii_alphabetic() || c == '-' || c == '_')
    };
    match flag.strip_prefix("--") {
        Some(long) => is_name(long),
        None => word.len() == 2 && word.strip_prefix('-').is_some_and(is_name),
    }
}

fn words_before_separator() -> impl Iterator<Item = OsString> {
    env::args_os().take_while(|word| word != "--")
}

/// Tells whether the line that did not parse was meant for `mem hook`, which must never exit with 2.
fn is_hook() -> bool {
    let commands = Cli::command();
    let words: Vec<_> = env::args_os().collect();
    let is_value =
        |at: usize| ["-a", "--agent", "--root", "--dir"].iter().any(|flag| words[at - 1] == *flag);
    let mut named = (1..words.len()).filter(|at| commands.find_subcommand(&words[*at]).is_some());
    // `mem -a $UNSET hook` has lost its agent, and the command reads as that.
    let meant = named.clone().find(|at| !is_value(*at)).or(named.next());
    meant.is_some_and(|at| words[at] == "hook")
}
