//! What each command prints: its plain output, its typical errors and its help.
//!
//! Each test runs shell lines against an example store and compares the transcript with
//! `snapshots/NAME.snap`. To accept a change, run `INSTA_UPDATE=always cargo test --test cli
//! snapshots` and read the diff. The clock is fixed, the environment is empty and no stream is a
//! terminal, so the help is always wrapped at clap's default width.

use std::path::Path;
use std::process::Command;

use crate::store::{Store, run};

fn example_store() -> Store {
    let store = Store::new();
    for line in [
        "write -t clients -k contact-time 'Prefers afternoon calls.' --on 2026-03-01",
        "write -t clients --section Billing -k invoices 'Invoices go out on the 5th.'",
        "write -t style -k language --pin 'Answer in French.'",
        "log 'Where is my parcel?' -c ticket --role user --at '2026-03-30 10:00'",
        "log 'It left the depot today.' -c ticket --role assistant --at '2026-03-30 10:01'",
    ] {
        store.ok(line);
    }
    store
}

/// Runs each line of `script` in a shell, and returns the lines with what they printed.
fn transcript(store: &Store, script: &str) -> String {
    let mut text = String::new();
    for line in script.trim().lines().map(str::trim) {
        let mut shell = Command::new("sh");
        store.enter(shell.args(["-c", &format!("umask 077; {line}")]));
        let ran = run(&mut shell, "");
        text += &format!("$ {line}\n{}", ran.out);
        text.extend(ran.err.lines().map(|line| format!("[stderr] {line}\n")));
        text.extend((ran.code != 0).then(|| format!("[exit {}]\n", ran.code)));
        text.push('\n');
    }
    let paths = [(store.home(), "$HOME"), (Path::new(env!("CARGO_BIN_EXE_mem")), "$BIN/mem")];
    for (path, name) in paths {
        for form in [&path.canonicalize().unwrap(), path] {
            text = text.replace(form.to_str().unwrap(), name);
        }
    }
    text
}

fn assert_transcript(name: &str, script: &str) {
    let text = transcript(&example_store(), script);
    insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true }, {
        insta::assert_snapshot!(name, text);
    });
}

/// Compares the transcript of `script`, followed by the command's help.
fn assert_command(command: &str, script: &str) {
    assert_transcript(command, &format!("{}\nmem {command} --help", script.trim()));
}

#[test]
fn every_command_has_a_snapshot() {
    let source: String = include_str!("snapshots.rs").split_whitespace().collect();
    let commands = Store::new().commands("");
    assert!(commands.len() > 30);
    for command in commands {
        assert!(source.contains(&format!("assert_command(\"{command}\"")), "{command}");
    }
}

#[test]
#[cfg(feature = "default")]
fn main_help() {
    assert_transcript("main-help", "mem --help");
}

#[test]
fn usage_errors() {
    assert_transcript(
        "usage-errors",
        r#"
        mem write --topc x "Opens at nine."
        mem write "Opens at nine." --topc x
        mem write --topc=x "Opens at nine."
        mem write --sorce="an email" "Opens at nine."
        mem write --topc=x
        mem write --pinn
        mem write -x "Opens at nine."
        mem write "-5 degrees at night." --topc x
        mem write --colour red "Opens at nine."
        mem recall --limt 3 calls
        mem recall -5 degrees
        mem recall -n many
        mem purge --dry_run parcel
        mem update clients#invoices --untl 2027-01-01 "On the 6th."
        mem log --rol user -c ticket Hello
        mem log -c -1001 --code=4821 --role user
        mem write Opens at nine
        mem write --pin=4821 "The gym"
        mem wrte "Opens at nine."
        mem write --topc x "Opens at nine." --json
        mem --json
        mem show
        "#,
    );
}

#[test]
fn text_with_a_leading_hyphen() {
    assert_transcript(
        "leading-hyphen",
        r#"
        mem write "-5 degrees at night." -t weather
        mem write -t git "--force is never allowed."
        mem write -t git "--depth=1 is enough for CI."
        mem write -t git -- --no-verify
        mem log "- first item" -c -1001 --role user
        mem recall -t git -- --force
        mem show weather
        "#,
    );
}

#[test]
fn write() {
    assert_command(
        "write",
        r#"
        mem write "The office opens at nine."
        mem write "the office opens at nine"
        mem write "The office opens at ten."
        mem write -t clients -k contact-time "Prefers email."
        mem write -t clients -k contact-time "Prefers letters." --on 2026-01-01
        mem write -t clients -k invoices "Invoices go out on the 6th."
        echo "Dana is on leave." | mem write - -t team --section Leave --until 2026-04-06 --source email
        printf '{"text": "Has a dog."}\n{"text": "Has a cat."}\n' | mem write --batch -t team
        mem write "The door code is 4821"
        mem write -t ../outside "Opens at nine."
        mem write -t archive/old "Opens at nine." --json
        mem write
        "#,
    );
}

#[test]
fn recall() {
    assert_command(
        "recall",
        r"
        mem recall when should I call
        mem recall calls --explain
        mem recall capital of Peru
        mem recall
        mem recall --budget 60
        mem archive clients
        mem recall invoices
        mem recall invoices --archived -t clients -n 1
        mem recall -a nobody calls
        ",
    );
}

#[test]
fn show() {
    assert_command(
        "show",
        r"
        mem show
        mem show clients
        printf -- '---\nrequires: [budget, owner]\n---\n- **owner**: Ana\n' > store/local/main/deal.md
        mem show deal
        mem show client
        ",
    );
}

#[test]
fn update() {
    assert_command(
        "update",
        r#"
        mem update clients#contact-time "Prefers email." --until 2026-12-31
        mem update clients#contact-time "Prefers letters." --until never
        mem update clients#contact-time "Prefers calls." -t style
        mem update zzzzzzzz "Prefers calls."
        "#,
    );
}

#[test]
fn forget() {
    assert_command(
        "forget",
        r"
        mem forget clients#invoices
        mem forget clients#invoices
        mem forget --topic clients
        echo '- **door**: The door code is 4821' > store/local/main/office.md
        mem forget office#door
        mem forget office#door --yes
        mem forget --everything
        mem forget
        ",
    );
}

#[test]
fn undo() {
    assert_command(
        "undo",
        r"
        mem undo
        mem undo
        mem undo
        mem undo
        mem undo zzzzzzzz
        ",
    );
}

#[test]
fn history() {
    assert_command(
        "history",
        r"
        mem history
        mem history -t clients -n 1
        ",
    );
}

#[test]
fn status() {
    assert_command(
        "status",
        r"
        mem status
        mem status --all
        mkdir notes && printf -- '- Twice.\n- Twice.\n' > notes/a.md && mem --dir notes status
        mem status --all --dir notes
        ",
    );
}

#[test]
fn pin() {
    assert_command(
        "pin",
        r"
        mem pin clients#invoices
        mem pin clients#nothing
        ",
    );
}

#[test]
fn unpin() {
    assert_command(
        "unpin",
        r"
        mem unpin style#language
        mem unpin zzzzzzzz
        ",
    );
}

#[test]
fn move_facts() {
    assert_command(
        "move",
        r"
        mem move clients#invoices -t billing
        mem move clients#invoices -t billing
        mem move clients#contact-time
        ",
    );
}

#[test]
fn topic() {
    assert_command(
        "topic",
        r#"
        mem topic describe clients "How to reach them"
        mem topic rename clients customers
        mem topic rename customers style
        mem topic rename nowhere somewhere
        mem topic rename --help
        mem topic describe --help
        "#,
    );
}

#[test]
fn edit() {
    assert_command(
        "edit",
        r#"
        EDITOR='echo "- Pays by card." >>' mem edit clients
        EDITOR=true mem edit clients
        EDITOR=false mem edit clients
        mem edit clients
        "#,
    );
}

#[test]
fn archive() {
    assert_command(
        "archive",
        r"
        mem archive clients
        mem archive style
        mem archive nowhere
        ",
    );
}

#[test]
fn restore() {
    assert_command(
        "restore",
        r"
        mem archive clients
        mem restore clients
        mem restore nowhere
        ",
    );
}

#[test]
fn consolidate() {
    assert_command(
        "consolidate",
        r#"
        mem consolidate
        mem write -t team "Dana is on leave." --on 2026-03-01 --until 2026-03-15
        mem consolidate --dry-run
        mem consolidate
        mem consolidate --all
        mem consolidate --quiet
        mem consolidate --review
        echo '[{"op": "retire", "id": "zzzzzzzz", "reason": "Gone."}]' | mem consolidate --apply -
        mem consolidate --apply missing.json
        mem consolidate --brief --all
        "#,
    );
}

#[test]
fn check() {
    assert_command(
        "check",
        r"
        mem check
        echo '- The door code is 4821' >> store/local/main/clients.md; rm store/local/main/style.md
        mem check
        mem check --fix
        mem check --fix --yes
        mem check --yes
        ",
    );
}

#[test]
fn purge() {
    assert_command(
        "purge",
        r#"
        mem purge parcel
        mem purge parcel --dry-run
        mem purge parcel --yes
        mem purge "" --yes
        "#,
    );
}

#[test]
fn log() {
    assert_command(
        "log",
        r#"
        mem log "Thank you." -c ticket --role user
        mem log "The door code is 4821" -c ticket --role user
        mem log "Where is my parcel?" -c ticket --role user --at "2026-03-30 10:00"
        printf '{"text": "Hello."}\n{"text": "Hi.", "role": "assistant"}\n' | mem log --batch -c chat --role user
        mem log "Thank you." -c ticket
        "#,
    );
}

#[test]
fn search() {
    assert_command(
        "search",
        r"
        mem search parcel
        mem search parcel -c ticket --around 1
        mem search parcel --since 2026-03-31
        mem search --since 2026-03-01 -n 1
        mem search parcel --sources
        mem search
        ",
    );
}

#[test]
fn conversations() {
    assert_command("conversations", "mem conversations\nmem conversations -n 0");
}

#[test]
fn state() {
    assert_command(
        "state",
        r#"
        mem state -c ticket
        mem state -c ticket "Waiting for the parcel."
        mem state -c ticket
        mem state -c ticket "Delivered." --expect zzzzzzzz
        mem state -c ticket --refresh
        "#,
    );
}

#[test]
fn context() {
    assert_command(
        "context",
        r#"
        mem state -c ticket "Waiting for the parcel."
        mem context "When do invoices go out?" -c ticket
        mem context "When do invoices go out?" --budget 10
        "#,
    );
}

#[test]
fn import() {
    assert_command(
        "import",
        r"
        printf '# Deploys\n\n- Never on a Friday.\n- The door code is 4821\n' > CLAUDE.md
        mem import CLAUDE.md --dry-run
        mem import CLAUDE.md
        mem import CLAUDE.md
        mem import missing.md
        mem import CLAUDE.md --from nonsense
        ",
    );
}

#[test]
fn export() {
    assert_command(
        "export",
        r"
        mem export
        mem export -o backup.jsonl
        mem export -o store/backup.jsonl
        mem export -o missing/backup.jsonl
        ",
    );
}

#[test]
fn adopt() {
    assert_command(
        "adopt",
        r"
        mkdir notes && printf -- '- Twice.\n- Twice.\n' > notes/a.md
        mem adopt notes -a shop --dry-run
        mem adopt notes -a shop
        mem adopt missing -a other
        ",
    );
}

#[test]
#[cfg(feature = "watch")]
fn watch() {
    assert_command(
        "watch",
        r"
        mkfifo out; mem watch --poll 1 > out & head -n 1 out; kill $!
        mem watch --poll never
        mem watch --dir .
        ",
    );
}

#[test]
fn sync() {
    assert_command(
        "sync",
        r#"
        mem sync
        git init --quiet --bare remote.git
        mem sync --remote "$HOME/remote.git"
        mem sync
        mem sync --remote "$HOME/remote.git" --root laptop
        "#,
    );
}

#[test]
fn connect() {
    assert_command(
        "connect",
        r"
        mkdir shop && cd shop && mem connect claude-code --dry-run
        cd shop && mem connect claude-code
        cd shop && mem connect claude-code --remove
        mem connect instructions
        mem connect cron --remove
        mem connect claude
        ",
    );
}

#[test]
#[cfg(feature = "dashboard")]
fn ui() {
    assert_command(
        "ui",
        r"
        mkfifo out; mem ui --no-open > out 2>&1 & head -n 2 out | sed 's/1:.*/1:PORT-AND-TOKEN/'; kill $!
        mem ui --no-open -a acme/booker --tenant globex
        ",
    );
}

/// The output is the protocol's, which `mcp.rs` tests.
#[test]
#[cfg(feature = "mcp")]
fn mcp() {
    assert_command(
        "mcp",
        r"
        mem mcp -a ../outside
        ",
    );
}

#[test]
fn hook() {
    assert_command(
        "hook",
        r#"
        echo '{"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": "When do invoices go out?"}' | mem hook
        mem hook --globl
        "#,
    );
}

#[test]
fn tool() {
    assert_command(
        "tool",
        r#"
        echo '{"command": "view", "path": "/memories/clients.md"}' | mem tool
        echo '{"command": "view", "path": "/memories/style.md"}' | mem tool --json
        echo '{"command": "view", "path": "/memories/nowhere.md"}' | mem tool
        "#,
    );
}

/// A confined command depends on the kernel, so `confinement.rs` tests that.
#[test]
#[cfg(feature = "confine")]
fn run_confined() {
    assert_command(
        "run",
        r"
        mem run
        ",
    );
}

#[test]
fn setup() {
    assert_command("setup", "mem setup --no-model");
}

#[test]
fn init() {
    assert_command(
        "init",
        r"
        mem init -a acme/booker
        mem init -a acme/booker/extra
        ",
    );
}

#[test]
fn agents() {
    assert_command(
        "agents",
        r"
        mem init -a acme/booker
        mem agents
        mem agents --tenant acme
        mem agents remove acme/booker
        mem agents remove --tenant acme --dry-run
        mem agents remove acme/booker --yes
        mem agents remove acme/booker --yes
        mem agents remove --help
        mem agents name --tenant acme ''
        mem agents name --help
        ",
    );
}

#[test]
#[cfg(feature = "semantic")]
fn semantic() {
    assert_command(
        "semantic",
        r"
        mem semantic index
        mem semantic off
        mem semantic on --help
        mem semantic index --help
        ",
    );
}

#[test]
#[cfg(feature = "server")]
fn serve() {
    assert_command(
        "serve",
        "mem serve --listen 127.0.0.1\nmem serve --consolidate-at soon\nmem serve -a booker",
    );
}

#[test]
#[cfg(feature = "server")]
fn token() {
    assert_command(
        "token",
        r"
        mem token create
        mem token create -a acme/booker --read-only --name kiosk | wc -c | tr -d ' '
        mem token list | cut -d ' ' -f 2-
        mem token revoke kiosk | cut -d ' ' -f 1,3-
        mem token revoke kiosk
        mem token create --help
        ",
    );
}

#[test]
#[cfg(feature = "server")]
fn call() {
    assert_command(
        "call",
        r#"
        echo '{"query": "invoices"}' | mem call recall
        echo '{"qurey": "invoices"}' | mem call recall
        mem call agents --tenant local
        mem call import
        "#,
    );
}

#[test]
fn completions() {
    assert_command(
        "completions",
        r"
        mem completions bash | head -n 1
        mem completions dos
        ",
    );
}

#[test]
fn man() {
    assert_command(
        "man",
        r"
        mem man | grep '^.SH'
        mem man pages
        mem man pages/mem.1
        ",
    );
}
