//! `mem completions` and `mem man`. These, and `docs/reference.md`, are made from the definitions.

use std::path::PathBuf;

use clap_complete::Shell;
use mem::{Error, ErrorKind, Result};

use super::examples::documented;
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
    let write = || match &args.folder {
        Some(folder) => {
            std::fs::create_dir_all(folder)?;
            clap_mangen::generate_to(documented(), folder)?;
            Ok(format!("wrote the man pages to {}\n", folder.display()))
        }
        None => {
            let mut page = Vec::new();
            clap_mangen::Man::new(documented()).render(&mut page)?;
            std::io::Result::Ok(String::from_utf8_lossy(&page).into_owned())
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

#[cfg(all(test, feature = "default"))]
mod tests {
    use clap::{Arg, Command};

    use super::super::examples;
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
                .then(|| format!("\n```sh\n{}\n```\n", examples::of(&path.concat()).join("\n"))),
        );
        let inner = command.get_subcommands().filter(|inner| inner.get_name() != "help");
        text + &inner
            .map(|inner| section(inner, &[path, &[inner.get_name()]].concat()))
            .collect::<String>()
    }

    #[test]
    fn the_reference_is_what_the_definitions_give() {
        let mut command = documented();
        command.build();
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
