//! `mem completions` and `mem man`. These, and `docs/reference.md`, are made from the definitions.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::{Arg, Command, CommandFactory};
use clap_complete::Shell;
use clap_mangen::Man;
use clap_mangen::roff::{Roff, roman};
use mem::{Error, ErrorKind, Result};

use super::examples::{self, EXIT_CODES, documented};
use super::reply::Reply;

#[derive(clap::Args)]
pub struct CompletionsArgs {
    /// The shell
    shell: Shell,
}

#[derive(clap::Args)]
pub struct ManArgs {
    /// The folder, which is created if need be
    folder: Option<PathBuf>,
}

pub fn completions(args: &CompletionsArgs) -> Reply {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut documented(), "mem", &mut script);
    Reply::of_text(String::from_utf8_lossy(&script).into_owned())
}

pub fn man(args: &ManArgs) -> Result<Reply> {
    let mut command = super::Cli::command().disable_help_subcommand(true);
    command.build();
    let write = || match &args.folder {
        Some(folder) => {
            std::fs::create_dir_all(folder)?;
            write_pages(&command, folder)?;
            Ok(format!("wrote the man pages to {}\n", folder.display()))
        }
        None => {
            let mut page = Vec::new();
            write_page(&command, &mut page)?;
            io::Result::Ok(String::from_utf8_lossy(&page).into_owned())
        }
    };
    write().map(Reply::of_text).map_err(|cause| {
        Error::new(
            ErrorKind::Io,
            format!("cannot write the man pages: {cause}"),
            "give a folder that you may write to",
        )
    })
}

fn write_pages(command: &Command, folder: &Path) -> io::Result<()> {
    let name = command.get_display_name().unwrap_or(command.get_name());
    write_page(command, &mut File::create(folder.join(format!("{name}.1")))?)?;
    command.get_subcommands().try_for_each(|inner| write_pages(inner, folder))
}

fn write_page(command: &Command, page: &mut dyn Write) -> io::Result<()> {
    let name = command.get_bin_name().unwrap_or(command.get_name());
    let path = name.split_once(' ').map_or("", |(_, path)| path);
    let man = Man::new(command.clone().override_usage(synopsis(command, name)));
    // An empty date would be left out of the title line, and the source taken for it.
    man.date("\"\"").source(concat!("mem ", env!("CARGO_PKG_VERSION"))).render(page)?;
    let mut closing = Roff::new();
    if path.is_empty() {
        closing.control("SH", ["EXIT STATUS"]).text([roman(EXIT_CODES)]);
    }
    closing.control("SH", ["EXAMPLES"]).control("nf", []);
    for example in examples::of(path) {
        closing.text([roman(example)]);
    }
    closing.control("fi", []).to_writer(page)
}

/// Spells out each option with its value, which `clap_mangen` leaves out.
fn synopsis(command: &Command, name: &str) -> String {
    let spelled = |argument: &Arg| match (argument.is_positional(), argument.is_required_set()) {
        (false, false) => format!(" [{argument}]"),
        _ => format!(" {argument}"),
    };
    let options = command.get_arguments().filter(|argument| !argument.is_positional());
    let arguments = options.chain(command.get_positionals()).filter(|it| !it.is_hide_set());
    let inner = match (command.has_subcommands(), command.is_subcommand_required_set()) {
        (false, _) => "",
        (true, false) => " [COMMAND]",
        (true, true) => " <COMMAND>",
    };
    format!("{name}{}{inner}", arguments.map(spelled).collect::<String>())
}

#[cfg(all(test, feature = "default"))]
mod tests {
    use super::*;

    const HEAD: &str = "# Reference\n\n\
        Every command and flag, generated from the definitions by `MEM_BLESS=1 cargo test --bin mem`.\n\
        [Commands](commands.md) has what they mean, their JSON and the exit codes.\n";

    fn row(argument: &Arg) -> String {
        let values = argument.get_value_names().filter(|_| argument.get_action().takes_values());
        let names = [
            argument.get_short().map(|short| format!("-{short},")),
            argument.get_long().map(|long| format!("--{long}")),
        ];
        let names: Vec<String> =
            names.into_iter().flatten().chain(values.map(|values| values[0].to_string())).collect();
        let mut help = argument.get_help().map(ToString::to_string).unwrap_or_default();
        if argument.get_action().takes_values() {
            let choices: Vec<String> = argument
                .get_possible_values()
                .iter()
                .map(|value| format!("`{}`", value.get_name()))
                .collect();
            help.extend((!choices.is_empty()).then(|| format!(": {}", choices.join(", "))));
            help.extend(
                argument
                    .get_default_values()
                    .iter()
                    .map(|value| format!(" [default: {}]", value.display())),
            );
        }
        format!("| `{}` | {} |\n", names.join(" "), help.replace('|', "\\|"))
    }

    fn section(command: &Command, path: &[&str]) -> String {
        let own = |argument: &&Arg| {
            (path.is_empty() || !argument.is_global_set()) && argument.get_id() != "help"
        };
        let rows: String = command.get_arguments().filter(own).map(row).collect();
        let name = [&["mem"], path].concat().join(" ");
        let mut text = format!("\n## {name}\n\n{}.\n", command.get_about().unwrap());
        text.extend(
            (!rows.is_empty()).then(|| format!("\n| Argument | Meaning |\n|---|---|\n{rows}")),
        );
        text.extend(
            (path.len() < 2)
                .then(|| format!("\n```sh\n{}\n```\n", examples::of(&path.join(" ")).join("\n"))),
        );
        let inner = command.get_subcommands().filter(|inner| inner.get_name() != "help");
        text + &inner
            .map(|inner| section(inner, &[path, &[inner.get_name()]].concat()))
            .collect::<String>()
    }

    #[test]
    fn the_reference_is_what_the_definitions_give() {
        let command = documented();
        let (path, text) = (
            concat!(env!("CARGO_MANIFEST_DIR"), "/docs/reference.md"),
            HEAD.to_owned() + &section(&command, &[]),
        );
        if std::env::var_os("MEM_BLESS").is_some() {
            std::fs::write(path, &text).unwrap();
        }
        assert!(
            std::fs::read_to_string(path).unwrap() == text,
            "run: MEM_BLESS=1 cargo test --bin mem"
        );
    }
}
