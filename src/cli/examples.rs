//! The examples at the end of each command's help and man page.

/// Returns the examples of a command, such as `topic` or `topic rename`, or for no name those of
/// the whole.
pub fn of(path: &str) -> Vec<&'static str> {
    let (command, inner) = path.split_once(' ').unwrap_or((path, ""));
    let is_meant = |example: &&str| inner.is_empty() || example.starts_with(&format!("mem {path}"));
    listed(command).iter().copied().filter(is_meant).collect()
}

fn listed(command: &str) -> &'static [&'static str] {
    match command {
        "" => &[
            "mem setup",
            "mem write -t clients -k contact-time \"Prefers afternoon calls.\"",
            "mem recall when should I call",
            "mem undo",
            "mem connect claude-code",
        ],
        "write" => &[
            "mem write \"Invoices go out on the 5th.\"",
            "mem write -t clients -k contact-time \"Prefers afternoon calls.\"",
            "mem write --until 2027-01-06 \"Dana is on leave.\"",
        ],
        "update" => &["mem update clients#contact-time \"Prefers email.\""],
        "recall" => &[
            "mem recall when should I call",
            "mem recall -t clients --archived invoice",
            "mem recall --as-of 2026-03-01 refunds",
        ],
        "show" => &["mem show clients"],
        "forget" => &[
            "mem forget k4ka2nsj",
            "mem forget --topic drafts",
            "mem forget --source \"inbound e-mail\"",
        ],
        "pin" => &["mem pin clients#contact-time"],
        "unpin" => &["mem unpin k4ka2nsj"],
        "move" => &["mem move k4ka2nsj j0tn7zq5 -t billing"],
        "topic" => &[
            "mem topic rename clients customers",
            "mem topic describe clients \"How to reach them\"",
        ],
        "edit" => &["mem edit clients"],
        "archive" => &["mem archive launch-2025"],
        "restore" => &["mem restore launch-2025"],
        "consolidate" => &[
            "mem consolidate --dry-run",
            "mem consolidate --all --quiet",
            "mem consolidate --brief",
            "mem consolidate --apply plan.json",
        ],
        "history" => &[
            "mem history -t clients -n 5",
            "mem history clients#contact-time",
            "mem history --search refund",
        ],
        "undo" => &["mem undo", "mem undo 1b9nb5t6"],
        "status" => &["mem status", "mem --dir notes status"],
        "check" => &["mem check --all", "mem check --fix", "mem check --accept notes.md:12"],
        "purge" => &[
            "mem purge \"Dana Weiss\" --dry-run",
            "mem purge \"Dana Weiss\" --also Weiss --tenant acme --yes",
        ],
        "adopt" => &["mem adopt ~/.claude/projects/-code-shop/memory -a shop --fit-caps"],
        "watch" => &["mem watch --all", "mem watch --poll 5"],
        "import" => &["mem import CLAUDE.md --dry-run", "mem import memory.jsonl"],
        "export" => &["mem export -o backup.jsonl"],
        "sync" => &["mem sync --remote git@example.org:me/memory.git", "mem sync --all --quiet"],
        "log" => &["mem log \"Where is my parcel?\" -c ticket-812 --role user"],
        "conversations" => &["mem conversations -n 5"],
        "search" => &["mem search parcel --since 2026-03-01", "mem search --since yesterday"],
        "state" => &["mem state \"Waiting for the order number.\" -c ticket-812"],
        "context" => &["mem context \"Any news?\" -c ticket-812 --budget 800"],
        "semantic" => &["mem semantic on", "mem semantic index --all", "mem semantic off"],
        "run" => &["mem run -a acme/booker -- python agent.py"],
        "ui" => &["mem ui", "mem ui --tenant acme --read-only --no-open"],
        "connect" => &[
            "mem connect claude-code",
            "mem connect codex --global --reads me",
            "mem connect claude-code --team docs/memory",
            "mem connect cursor --remove",
            "mem connect cron",
        ],
        "mcp" => &["mem mcp -a booker --read-only"],
        "hook" => &["mem hook < event.json"],
        "tool" => &["mem tool --json < input.json"],
        "serve" => &["mem serve", "mem serve --listen 0.0.0.0:8420 --consolidate-at 03:17"],
        "token" => &[
            "mem token create --tenant acme --name booking-app",
            "mem token create -a acme/booker --read-only",
            "mem token list",
            "mem token revoke booking-app",
        ],
        "call" => &["mem call recall -a acme/booker < query.json"],
        "setup" => &["mem setup", "mem setup --yes --no-model"],
        "init" => &["mem init -a acme/booker"],
        "agents" => &[
            "mem agents --tenant acme",
            "mem agents name --tenant acme cus_AbC1",
            "mem agents remove acme/booker --yes",
        ],
        "completions" => &[
            "mkdir -p ~/.local/share/bash-completion/completions",
            "mem completions bash > ~/.local/share/bash-completion/completions/mem",
        ],
        "man" => &["mem man ~/.local/share/man/man1"],
        _ => &[],
    }
}

#[cfg(test)]
mod tests {
    use clap::{Command, Parser};

    use super::*;

    fn check(command: &Command, path: &str) {
        let mut examples = of(path);
        examples.retain(|example| !example.starts_with("mkdir "));
        assert!(!examples.is_empty(), "{path}");
        for example in examples {
            let words = shlex::split(example)
                .unwrap()
                .into_iter()
                .take_while(|word| !["<", ">"].contains(&&**word));
            assert!(
                example.contains(path) && super::super::Cli::try_parse_from(words).is_ok(),
                "{example}"
            );
        }
        for inner in command.get_subcommands().filter(|inner| inner.get_name() != "help") {
            check(inner, format!("{path} {}", inner.get_name()).trim());
        }
    }

    #[test]
    fn every_command_and_subcommand_has_examples_that_parse() {
        check(&super::super::help::command(), "");
    }
}
