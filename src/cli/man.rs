//! `mem man`. The pages are generated from the argument definitions.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::Context;
use clap::{Arg, Command, CommandFactory};
use clap_mangen::Man;
use clap_mangen::roff::{Roff, roman};
use mem::Result;

use super::examples;
use super::help::EXIT_CODES;
use super::reply::{Reply, WithHint};

#[derive(clap::Args)]
pub struct Args {
    /// The folder, which is created if need be
    folder: Option<PathBuf>,
}

pub fn run(args: &Args) -> Result<Reply> {
    generate(args.folder.as_deref())
        .map(Reply::of_text)
        .context("cannot write the man pages")
        .hint("give a folder that you may write to")
}

/// Writes every page into `folder` and says so, or with no folder returns the main page.
fn generate(folder: Option<&Path>) -> anyhow::Result<String> {
    let mut command = super::Cli::command().disable_help_subcommand(true);
    command.build();
    let Some(folder) = folder else {
        let mut page = Vec::new();
        write_page(&command, &mut page)?;
        return Ok(String::from_utf8(page)?);
    };
    fs::create_dir_all(folder).with_context(|| folder.display().to_string())?;
    write_pages(&command, folder)?;
    Ok(format!("wrote the man pages to {}\n", folder.display()))
}

fn write_pages(command: &Command, folder: &Path) -> anyhow::Result<()> {
    let name = command.get_display_name().unwrap_or(command.get_name());
    let path = folder.join(format!("{name}.1"));
    File::create(&path)
        .and_then(|mut page| write_page(command, &mut page))
        .with_context(|| path.display().to_string())?;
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

/// Lists each option with its value, which `clap_mangen` leaves out.
fn synopsis(command: &Command, name: &str) -> String {
    let rendered = |argument: &Arg| match (argument.is_positional(), argument.is_required_set()) {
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
    format!("{name}{}{inner}", arguments.map(rendered).collect::<String>())
}
