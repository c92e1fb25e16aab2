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
fn the_reference_has_every_command_and_flag() {
    let (store, reference) = (Store::new(), include_str!("../../docs/commands.md"));
    let help = store.ok("--help");
    let commands =
        help.split("Commands:\n").nth(1).unwrap().lines().take_while(|line| !line.is_empty());
    let commands: Vec<&str> = commands
        .filter(|line| !line.starts_with("   "))
        .filter_map(|line| line.split_whitespace().next())
        .collect();
    assert!(commands.len() > 20);
    for command in commands.into_iter().filter(|command| *command != "help") {
        assert!(reference.contains(&format!("`{command}")), "{command}");
        let help = store.ok(&format!("{command} --help"));
        for flag in
            help.split_whitespace().filter(|word| word.starts_with("--") && *word != "--help")
        {
            assert!(
                reference.contains(flag.trim_end_matches(|c: char| !c.is_alphabetic())),
                "{command} {flag}"
            );
        }
    }
}
