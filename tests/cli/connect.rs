//! `mem connect`, on made-up hosts' settings in a temporary home.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use serde_json::{Value, json};

use crate::store::{Ran, Store, put, run, token, tree};

fn project(store: &Store, path: &str) -> PathBuf {
    fs::create_dir_all(store.home().join(path).join(".git")).unwrap();
    store.home().join(path)
}

fn run_in(store: &Store, folder: &str, line: &str) -> Ran {
    run(store.command(line).current_dir(store.home().join(folder)), "")
}

fn parsed(path: PathBuf) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

#[test]
fn claude_code_gets_commands_that_work_and_the_terminal_means_the_same_agent() {
    let store = Store::new();
    let shop = project(&store, "my shop: \"v2\" #1");
    fs::create_dir(shop.join("src")).unwrap();
    let said = run_in(&store, "my shop: \"v2\" #1/src", "connect claude-code").ok();
    assert!(said.contains("transcripts") && said.contains("for 90 days"), "{said}");
    run_in(&store, "my shop: \"v2\" #1", "write --pin 'Prices are in euros.'").ok();

    let settings = parsed(shop.join(".claude/settings.local.json"));
    let mut shell = Command::new("sh");
    store.enter(shell.args([
        "-c",
        settings["hooks"]["SessionStart"][0]["hooks"][0]["command"].as_str().unwrap(),
    ]));
    let start = json!({"hook_event_name": "SessionStart", "session_id": "s"}).to_string();
    assert!(run(shell.env_remove("MEM_ROOT"), start).ok().contains("Prices are in euros."));
    let server = &parsed(shop.join(".mcp.json"))["mcpServers"]["mem"];
    assert_eq!(
        *server,
        json!({"command": "mem", "args": ["mcp", "--root", store.root(), "--agent", "local/my-shop:-\"v2\"-#1"], "alwaysLoad": true})
    );
}

#[test]
fn every_host_keeps_its_other_settings_byte_for_byte() {
    let servers = format!(
        "{{\r\n\t\"z\": 1.50,\r\n\t\"mcpServers\": {{\r\n\t\t\"other\": {{\"command\": \"x\", \"env\": {{\"K\": \"{}\"}}}}\r\n\t}}\r\n}}",
        token()
    );
    let hooks = "{\n  \"hooks\": {\n    \"Stop\": [\n      {\"hooks\": [{\"type\": \"command\", \"command\": \"say done\"}]}\n    ]\n  }\n}\n";
    let toml = "# mine\r\nmodel = 'o'  # why\r\n\r\n[mcp_servers.other]\r\ncommand = \"x\"\r\n";
    for (line, path, text) in [
        ("claude-code", "p/.mcp.json", servers.as_str()),
        ("claude-code", "p/.claude/settings.local.json", hooks),
        ("claude-code --global", ".claude/settings.json", hooks),
        ("claude-code --global", ".claude.json", &servers),
        ("cursor", "p/.cursor/mcp.json", &servers),
        (
            "cursor",
            "p/.cursor/hooks.json",
            "{\n  \"version\": 1,\n  \"hooks\": {\n    \"stop\": [{\"command\": \"x\"}]\n  }\n}\n",
        ),
        ("codex", "p/.codex/hooks.json", hooks),
        ("copilot", "p/.github/mcp.json", &servers),
        ("copilot --global", ".copilot/mcp-config.json", &servers),
        ("opencode", "p/opencode.jsonc", "{\n  // mine\n  \"theme\": \"dark\",\n}\n"),
        ("gemini", "p/.gemini/settings.json", "\u{feff}{\n  // mine\n  \"theme\": \"dark\"\n}\n"),
        ("codex", "p/.codex/config.toml", toml),
        ("codex --global", ".codex/config.toml", "mcp_servers = { other = { command = \"x\" } }\n"),
        #[cfg(target_os = "linux")]
        ("claude-desktop", ".config/Claude/claude_desktop_config.json", &servers),
    ] {
        let store = Store::new();
        project(&store, "p");
        put(&store.home().join(path), text);
        let connect = |flags: &str| run_in(&store, "p", &format!("connect {line} {flags}")).ok();
        let before = tree(store.home());
        assert!(connect("--dry-run").contains("would be changed"));
        assert_eq!(tree(store.home()), before);
        assert!(!connect("--json").contains(&token()));
        let connected = tree(store.home());
        assert!(String::from_utf8_lossy(&connected[path]).contains("mem"), "{path}");
        assert!(connect("").contains("connected already"));
        assert_eq!(tree(store.home()), connected);
        connect("--remove");
        let mut after = tree(store.home());
        after.retain(|path, _| !path.starts_with("store/"));
        assert_eq!(String::from_utf8_lossy(&after[path]), text);
        assert_eq!(after, before);
        assert!(!store.home().join("p/.opencode").exists());
    }
}

#[test]
fn a_file_that_cannot_be_edited_stops_the_whole() {
    for (host, path, text) in [
        ("claude-code", ".claude/settings.local.json", "{\"hooks\": {},}"),
        ("claude-code", ".claude/settings.local.json", "{\"hooks\": []}"),
        ("claude-code", ".mcp.json", "[]"),
        (
            "cursor",
            ".cursor/mcp.json",
            "{\"mcpServers\": {\"mem\": {\"url\": \"https://example.org\"}}}",
        ),
        ("gemini", ".gemini/settings.json", "{a: 1}"),
        ("cursor", ".cursor/mcp.json", &"[".repeat(100_000)),
        ("codex", ".codex/config.toml", &format!("key = \"{}", token())),
        ("codex", ".codex/config.toml", "mcp_servers = 5"),
    ] {
        let store = Store::new();
        put(&project(&store, "p").join(path), text);
        let before = tree(store.home());
        let ran = run_in(&store, "p", &format!("connect {host}"));
        assert!(ran.code == 1 && ran.err.contains(path) && !ran.err.contains(&token()), "{ran:?}");
        assert_eq!(tree(store.home()), before);
    }
}

#[test]
fn projects_with_one_name_get_agents_of_their_own_and_keep_them() {
    let store = Store::new();
    store.settings("projects.yaml", "# mine\n");
    let agent = |path: &str, flags: &str| {
        project(&store, path);
        run_in(&store, path, &format!("connect cursor --json {flags}")).json()["agent"].clone()
    };
    assert_eq!(
        [agent("a/api", ""), agent("b/API", ""), agent("c/main", "")],
        ["local/api", "local/api-2", "local/main-2"]
    );
    assert_eq!([agent("b/API", "--remove"), agent("b/API", "")], ["local/api-2"; 2]);
    assert_eq!([agent("a/api", "-a acme/shop"), agent("a/api", "")], ["acme/shop"; 2]);
    let recorded = fs::read_to_string(store.root().join("projects.yaml")).unwrap();
    assert!(recorded.starts_with("# mine\n") && recorded.lines().count() == 4, "{recorded}");
}

#[test]
fn the_crontab_line_runs_in_a_bare_environment() {
    let store = Store::new();
    store.put("a.md", "- Twice.\n- Twice.\n");
    let line = store.ok("connect cron");
    let command = line.strip_prefix("17 3 * * * ").unwrap();
    assert_eq!(run(Command::new("/bin/sh").env_clear().args(["-c", command]), "").ok(), "");
    assert_eq!(store.texts("a"), ["Twice."]);
    assert!(store.ok("connect instructions").contains("mem recall"));
}

#[test]
fn a_projects_hook_comes_before_the_global_one() {
    let store = Store::new();
    let (client, other) = (project(&store, "client"), project(&store, "other"));
    store.ok("connect claude-code --global -a work");
    run_in(&store, "client", "connect claude-code").ok();
    let settings = parsed(store.home().join(".claude/settings.json"));
    let line = settings["hooks"]["Stop"][0]["hooks"][0]["command"].as_str().unwrap();
    for (cwd, text) in [(client, "A merger plan."), (other, "A lunch plan.")] {
        let event = json!({"hook_event_name": "Stop", "session_id": "s", "cwd": cwd, "last_assistant_message": text});
        store.pipe(line.split_once(' ').unwrap().1, event.to_string()).ok();
    }
    assert_eq!(store.hits("search -a work plan"), ["A lunch plan."]);
    assert!(run_in(&store, "client", "connect claude-code --remove").err.contains("--global"));
}

#[test]
fn a_host_that_is_turned_to_another_agent_says_which_it_had() {
    for host in ["codex", "claude-code"] {
        let store = Store::new();
        project(&store, "app");
        assert_eq!(run_in(&store, "app", &format!("connect {host}")).err, "");
        let turned = run_in(&store, "app", &format!("connect {host} -a other"));
        assert!(turned.err.contains("`-a local/app`"));
    }
}

#[test]
fn claude_codes_own_memory_goes_to_the_agent_and_its_notes_are_offered() {
    let store = Store::new();
    let shop = project(&store, "shop");
    let name = shop.to_str().unwrap().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    let notes = store.home().join(format!(".claude/projects/{name}/memory"));
    put(&notes.join("MEMORY.md"), "- Prices are in euros.\n");
    let said = run_in(&store, "shop", "connect claude-code").ok();
    assert!(said.contains(&format!("mem import {}", notes.display())) && said.contains("Allowed"));
    let file = shop.join(".claude/settings.local.json");
    assert_eq!(parsed(file.clone())["autoMemoryDirectory"], json!(store.root().join("local/shop")));
    assert_eq!(parsed(file.clone())["permissions"]["allow"], json!(["mcp__mem"]));

    // A folder that the user has chosen stays theirs, and is guarded.
    put(&file, "{\"autoMemoryDirectory\": \"~/notes\"}");
    assert!(run_in(&store, "shop", "connect claude-code").err.contains("mem adopt"));
    for path in ["notes/a.md", "shop/.claude/agent-memory/tester/a.md"] {
        let input = json!({"file_path": store.home().join(path), "content": token()});
        let event = json!({"hook_event_name": "PreToolUse", "cwd": shop, "tool_name": "Write", "tool_input": input});
        assert!(store.pipe("hook", event.to_string()).ok().contains("deny"), "{path}");
    }
    put(&store.home().join("notes/a.md"), "- Opens at 9.\n");
    store.ok("adopt notes -a notes");
    run_in(&store, "shop", "connect claude-code -a notes").ok();
    run_in(&store, "shop", "connect claude-code --remove").ok();
    assert_eq!(parsed(file), json!({"autoMemoryDirectory": "~/notes"}));
}

#[test]
fn connecting_again_brings_older_entries_up_to_date_and_keeps_the_users_flags() {
    let store = Store::new();
    let shop = project(&store, "shop");
    let server = json!({"mcpServers": {"mem": {"command": "mem", "args": ["mcp", "--read-only"]}}});
    let hooks = json!({"hooks": {"SessionEnd": [{"hooks": [{"command": "mem hook"}]}]}});
    put(&shop.join(".mcp.json"), server.to_string());
    put(&shop.join(".claude/settings.local.json"), hooks.to_string());
    let desktop = store.home().join(".config/Claude/claude_desktop_config.json");
    put(&desktop, server.to_string());
    let ran = run_in(&store, "shop", "connect claude-code");
    assert!(parsed(shop.join(".mcp.json")).to_string().contains("--read-only"));
    assert!(parsed(shop.join(".claude/settings.local.json"))["hooks"]["SessionEnd"].is_null());
    if cfg!(target_os = "linux") {
        assert!(ran.err.contains("Code tab"));
        store.ok("connect claude-desktop");
        let servers = parsed(desktop)["mcpServers"].take();
        assert!(
            servers["mem"].is_null() && servers["mem-desktop"].to_string().contains("--read-only")
        );
    }
}

#[test]
fn a_hosts_own_variable_moves_its_settings() {
    for (host, variable, file) in [
        ("gemini", "GEMINI_CLI_HOME", ".gemini/settings.json"),
        ("codex", "CODEX_HOME", "hooks.json"),
        ("copilot", "COPILOT_HOME", "hooks/mem.json"),
    ] {
        let store = Store::new();
        let moved = store.home().join("moved");
        run(store.command(&format!("connect {host} --global")).env(variable, &moved), "").ok();
        assert!(parsed(moved.join(file))["hooks"].is_object());
    }
}

#[test]
fn the_plugin_has_the_hooks_of_a_connection() {
    let store = Store::new();
    store.ok("connect claude-code --global");
    let events = |path: PathBuf| {
        let hooks = parsed(path)["hooks"].as_object().unwrap().clone();
        Vec::from_iter(hooks.into_iter().map(|(name, groups)| (name, groups[0]["matcher"].clone())))
    };
    let plugin = concat!(env!("CARGO_MANIFEST_DIR"), "/plugin/hooks/hooks.json");
    assert_eq!(events(plugin.into()), events(store.home().join(".claude/settings.json")));
}

#[test]
fn a_projects_notes_stay_out_of_the_memory_that_other_projects_share() {
    let store = Store::new();
    let shop = project(&store, "shop");
    store.ok("connect claude-code --global");
    run_in(&store, "shop", "connect codex").ok();
    let input = json!({"file_path": store.path("a.md"), "content": "- Opens at 9."});
    for (cwd, is_denied) in [(shop.as_path(), true), (store.home(), false)] {
        let event = json!({"hook_event_name": "PreToolUse", "cwd": cwd, "tool_name": "Write", "tool_input": input});
        assert_eq!(store.pipe("hook --global", event.to_string()).ok().contains("deny"), is_denied);
    }
}
