//! The manual's examples are run, and its reference is checked against the binary.

use std::path::Path;
use std::process::Command;

use crate::store::{Store, run, tree};

/// Runs each `$` line of a page's `console` blocks in one store, and compares what it prints.
fn run_examples(path: &Path) -> usize {
    let (store, page) = (Store::new(), std::fs::read_to_string(path).unwrap());
    let blocks = page.split("```console\n").skip(1).map(|rest| rest.split("```").next().unwrap());
    let mut count = 0;
    for block in blocks {
        for example in format!("\n{block}").split("\n$ ").skip(1) {
            let (line, expected) = example.split_once('\n').unwrap_or((example, ""));
            let mut shell = Command::new("sh");
            store.enter(shell.args(["-c", &format!("exec 2>&1; {line}")]));
            let printed = run(shell.env_remove("MEM_ROOT"), "").out;
            assert_eq!(printed.trim_end(), expected.trim_end(), "{}: {line}", path.display());
            count += 1;
        }
    }
    count
}

#[test]
fn the_examples_print_what_the_manual_shows() {
    let top = Path::new(env!("CARGO_MANIFEST_DIR"));
    let docs = top.join("docs");
    let pages = tree(&docs).into_keys().filter(|name| name.ends_with(".md"));
    let paths = pages.map(|name| docs.join(name)).chain([top.join("README.md")]);
    let count: usize = paths.map(|path| run_examples(&path)).sum();
    assert!(count >= 40, "only {count} examples were found");
}

#[test]
fn every_command_has_its_meaning_an_example_a_man_page_and_completions() {
    let (store, meanings) =
        (Store::with_settings("broken: ["), include_str!("../../docs/reference/commands.md"));
    let commands = store.commands("");
    let inner: Vec<String> = commands.iter().flat_map(|command| store.commands(command)).collect();
    assert!(commands.len() > 30 && inner.len() >= 3);
    let scripts = ["bash", "zsh", "fish"].map(|shell| store.ok(&format!("completions {shell}")));
    for command in &commands {
        assert!(meanings.contains(&format!("`{command}")), "{command}");
        assert!(scripts.iter().all(|script| script.contains(command)), "{command}");
    }
    store.ok("man pages");
    let page_of = |command: &str| {
        let name = format!("pages/mem-{}.1", command.replace(' ', "-"));
        std::fs::read_to_string(store.home().join(name)).unwrap()
    };
    for command in commands.iter().chain(&inner) {
        let (help, page) = (store.ok(&format!("{command} --help")), page_of(command));
        for examples in [help.split_once("Examples:\n"), page.split_once(".SH EXAMPLES\n")] {
            assert!(
                examples.is_some_and(|(_, lines)| lines.contains(&format!("mem {command}"))),
                "{command}"
            );
        }
        assert!(page.contains(concat!(" 1 \"\" \"mem ", env!("CARGO_PKG_VERSION"))), "{command}");
    }
    assert!(page_of("write").contains(r"[\-\-until <DATE>]"));
    assert!(scripts.iter().all(|script| script.contains("fit-caps")));
}

#[test]
fn the_lines_that_install_completions_work_in_an_empty_home() {
    let page = include_str!("../../docs/reference/install.md");
    let section = page.split("## Completions").nth(1).unwrap();
    let in_page = section.split("```sh\n").nth(1).unwrap().split("```").next().unwrap();
    let help = Store::new().ok("completions --help");
    for lines in [in_page, help.split("Examples:\n").nth(1).unwrap()] {
        let (store, mut shell) = (Store::new(), Command::new("sh"));
        store.enter(shell.args(["-ec", lines]));
        run(&mut shell, "").ok();
        assert!(store.home().join(".local/share/bash-completion/completions/mem").is_file());
    }
}

#[test]
fn no_color_is_obeyed() {
    let store = Store::new();
    let help = |variables: &[&str]| {
        run(store.command("--help").envs(variables.iter().map(|name| (name, "1"))), "").out
    };
    assert!(help(&["CLICOLOR_FORCE"]).contains('\x1b'));
    assert!(!help(&["CLICOLOR_FORCE", "NO_COLOR"]).contains('\x1b'));
}
