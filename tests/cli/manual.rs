//! The manual's examples are run, and its reference is checked against the binary.

use std::process::Command;

use crate::store::{Store, run};

/// Runs each `$` line of a page's `console` blocks in one store, and compares what it prints.
fn run_examples(page: &str) -> usize {
    let store = Store::new();
    let blocks = page.split("```console\n").skip(1).map(|rest| rest.split("```").next().unwrap());
    let mut count = 0;
    for block in blocks {
        for example in format!("\n{block}").split("\n$ ").skip(1) {
            let (line, expected) = example.split_once('\n').unwrap_or((example, ""));
            let mut shell = Command::new("sh");
            store.enter(shell.args(["-c", &format!("exec 2>&1; {line}")]));
            let printed = run(shell.env_remove("MEM_ROOT"), "").out;
            assert_eq!(printed.trim_end(), expected.trim_end(), "{line}");
            count += 1;
        }
    }
    count
}

#[test]
fn the_readmes_examples_print_what_it_shows() {
    assert!(run_examples(include_str!("../../README.md")) >= 8);
}

#[test]
fn the_examples_on_conversations_print_what_they_show() {
    assert!(run_examples(include_str!("../../docs/conversations.md")) >= 4);
}

#[test]
fn the_examples_on_imports_and_inputs_print_what_they_show() {
    assert!(run_examples(include_str!("../../docs/import.md")) >= 4);
    assert_eq!(run_examples(include_str!("../../docs/inputs.md")), 1);
}

#[test]
fn the_examples_on_the_memory_tool_print_what_they_show() {
    assert!(run_examples(include_str!("../../docs/memory-tool.md")) >= 3);
}

#[test]
fn every_command_has_its_meaning_an_example_a_man_page_and_completions() {
    let (store, meanings) =
        (Store::with_settings("broken: ["), include_str!("../../docs/commands.md"));
    let help = store.ok("--help");
    let listed =
        help.split("Commands:\n").nth(1).unwrap().lines().take_while(|line| !line.is_empty());
    let commands = listed
        .filter(|line| !line.starts_with("   "))
        .filter_map(|line| line.split_whitespace().next());
    let commands: Vec<&str> = commands.filter(|command| *command != "help").collect();
    assert!(commands.len() > 30);
    let scripts = ["bash", "zsh", "fish"].map(|shell| store.ok(&format!("completions {shell}")));
    store.ok("man pages");
    for command in commands {
        assert!(meanings.contains(&format!("`{command}")), "{command}");
        assert!(store.ok(&format!("{command} --help")).contains("Examples:\n  mem "), "{command}");
        let page =
            std::fs::read_to_string(store.home().join(format!("pages/mem-{command}.1"))).unwrap();
        assert!(
            page.contains("Examples:") && scripts.iter().all(|script| script.contains(command)),
            "{command}"
        );
    }
    assert!(scripts.iter().all(|script| script.contains("fit-caps")));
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
