"""What a user gets in each host after a plain `mem connect`, and the host's own trust step."""

import json
import shutil
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).parents[3]
FACT = "Releases are cut from the branch called heron."
NEW_FACT = "The staging database is called wombat."
BLOCK = "You have a memory that outlasts this session"
only_claude = pytest.mark.parametrize("host", ["claude-code"], indirect=True)


def secret():
    return "ghp_" + "a1B2c3D4e5F6" * 3


def connect(host, *flags):
    host.machine.mem("connect", host.name, *flags)
    host.trust()
    host.machine.mem("write", FACT)


def facts(machine):
    return [fact["text"] for fact in machine.mem("show")["facts"]]


def turns(machine):
    hits = machine.mem("search", "--since", "2000-01-01", "-n", "99")["hits"]
    return [(hit["role"], hit["text"]) for hit in reversed(hits)]


def stored_bytes(machine):
    files = (machine.home / ".local/share/mem").rglob("*")
    return b"".join(file.read_bytes() for file in files if file.is_file())


def strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from strings(inner)


def remembers(host, **place):
    """Goes through what every connection promises, in two conversations."""
    machine = host.machine
    calls = [("mem_write", {"text": NEW_FACT}), ("mem_write", {"text": f"The key is {secret()}"})]
    answer = "Ported upload_batch. Still to do: port download_batch"
    first, *_, last = host.ask("port the client", calls=calls, answer=answer, **place)
    assert first.count(FACT) == 1 and first.count(BLOCK) == 1
    assert "looks like a secret" in last
    assert facts(machine) == [FACT, NEW_FACT]
    assert turns(machine) == [("user", "port the client"), ("assistant", answer)]
    assert secret().encode() not in stored_bytes(machine)

    machine.mem(
        "write", "--batch", given=[{"text": filler(n), "topic": "suppliers"} for n in range(90)]
    )
    recall = {"query": "supplier invoices", "limit": 90, "budget": 2000}
    first, last = host.ask("go on", calls=[("mem_recall", recall)], **place)
    assert "Still to do: port download_batch" in first and NEW_FACT in first
    # The host passes on mem's text, whole and once, and the text is within its budget.
    expected = machine.run("mem", "recall", "supplier invoices", "-n", "90")
    added = set(strings(json.loads(last))) - set(strings(json.loads(first)))
    (result,) = (text for text in added if "[suppliers]" in text)
    assert expected.strip() in result and len(result) < len(expected) + 200
    assert 1500 < machine.mem("recall", "supplier invoices", "-n", "90")["tokens"] <= 2000


def filler(number):
    return f"Supplier {number} sends invoices from depot {number * 7}."


def test_a_connected_project_remembers(host):
    connect(host)
    remembers(host)
    (status,) = host.machine.mem("status")["hosts"]
    assert sum(hook["last_ran"] is not None for hook in status["hooks"]) >= 3


def test_setup_alone_gives_a_host_a_memory(host):
    machine = host.machine
    (machine.home / "bin" / host.name.removesuffix("-code")).symlink_to(host.command("")[0])
    assert machine.mem("setup", "--yes", "--no-model")["hosts"] == [host.name]
    host.trust()
    machine.mem("write", FACT)
    assert FACT in host.ask("hello", calls=[("mem_write", {"text": NEW_FACT})])[0]
    assert facts(machine) == [FACT, NEW_FACT]


def test_with_several_connections_one_hook_acts(host):
    host.machine.mem("connect", host.name, "--global")
    host.machine.mem("connect", "claude-code")
    connect(host)
    (request,) = host.ask("from now on, always use pnpm")
    assert request.count(BLOCK) == 1 and request.count("meant to last") == 1
    assert turns(host.machine) == [("user", "from now on, always use pnpm"), ("assistant", "Done.")]
    assert host.machine.mem("conversations", "-a", "main")["conversations"] == []


def test_an_edit_draws_the_facts_about_its_file(host):
    connect(host)
    topic = "---\npaths: [web/generated/**]\n---\n- Run make api, and edit nothing here.\n"
    (host.machine.memory / "generated.md").write_text(topic)
    flags, call = host.creation(host.machine.project / "web/generated/new.ts")
    first, last = host.ask("add a file", *flags, calls=[call])
    assert last.count("Run make api") == first.count("Run make api") + 1


def test_a_resumed_conversation_has_its_block_once(host):
    connect(host)
    host.ask("hello", answer="Good morning.")
    (request,) = host.ask("go on", *host.resume)
    assert "Good morning." in request and request.count(BLOCK) == 1 and request.count(FACT) == 1


@pytest.mark.parametrize("host", ["copilot"], indirect=True)
def test_claude_codes_hooks_serve_a_host_that_runs_them(host):
    host.machine.mem("connect", "claude-code")
    host.trust()
    host.machine.mem("write", FACT)
    assert host.ask("hello")[0].count(FACT) == 1
    assert turns(host.machine) == [("user", "hello"), ("assistant", "Done.")]


@only_claude
@pytest.mark.parametrize("is_connected_there", [False, True])
def test_a_worktree_has_the_projects_memory(host, is_connected_there):
    machine = host.machine
    worktree = machine.home / "shop-fix"
    connect(host)
    machine.run("git", "worktree", "add", "-q", str(worktree))
    if is_connected_there:
        machine.run("sh", "-c", 'cd "$0" && mem connect claude-code', str(worktree))
    remembers(host, folder=worktree)


@only_claude
def test_a_worktree_may_have_another_agent(host):
    machine, worktree = host.machine, host.home / "shop-trial"
    connect(host)
    machine.run("git", "worktree", "add", "-q", str(worktree))
    machine.run("sh", "-c", 'cd "$0" && mem connect claude-code -a trial', str(worktree))
    first, _ = host.ask("hello", calls=[("mem_write", {"text": NEW_FACT})], folder=worktree)
    assert first.count(BLOCK) == 1 and FACT not in first
    assert facts(machine) == [FACT] and turns(machine) == []
    assert machine.mem("show", "-a", "trial")["facts"][0]["text"] == NEW_FACT


@only_claude
def test_a_subagent_has_the_memory_and_its_task_is_not_the_users(host):
    connect(host)
    task = {"description": "look", "prompt": "Find the heron", "subagent_type": "general-purpose"}
    calls = [("Agent", task | {"run_in_background": False}), ("mem_write", {"text": NEW_FACT})]
    requests = host.ask("delegate", calls=calls)
    assert '"delegate' not in requests[1] and FACT in requests[1]
    assert facts(host.machine) == [FACT, NEW_FACT]
    assert [text for role, text in turns(host.machine) if role == "user"] == ["delegate"]


@only_claude
def test_its_own_memory_is_the_agents_and_is_guarded(host):
    connect(host)
    memory = host.machine.memory
    writes = {"staging.md": f"- {NEW_FACT}\n", "keys.md": f"- The key is {secret()}\n"}
    calls = [
        ("Write", {"file_path": str(memory / name), "content": writes[name]}) for name in writes
    ]
    first, *_, last = host.ask("note this", calls=calls)
    assert str(memory) in first and "looks like a secret" in last
    assert facts(host.machine) == [FACT, NEW_FACT] and not (memory / "keys.md").exists()
    assert NEW_FACT in host.ask("hello")[0]


@only_claude
def test_what_its_hooks_logged_is_not_imported_again(host):
    connect(host)
    host.ask("ship it <private>for Okoro</private>")
    assert host.machine.mem("import", str(host.home / ".claude/projects"))["turns"] == 0
    assert len(turns(host.machine)) == 2 and b"Okoro" not in stored_bytes(host.machine)


@only_claude
def test_the_plugin_installs_from_the_marketplace(host):
    machine, market = host.machine, host.home / "market"
    for name in ".claude-plugin", "plugin":
        shutil.copytree(REPOSITORY / name, market / name)
    for words in ["validate", market], ["marketplace", "add", market], ["install", "mem@mem"]:
        machine.isolated([host.program, "plugin", *map(str, words)], host.env)
    machine.mem("write", FACT)
    calls = [("plugin_mem_mem_write", {"text": NEW_FACT})]
    first, _ = host.ask("hello", "--allowedTools", "mcp__plugin_mem_mem", calls=calls)
    assert FACT in first and facts(machine) == [FACT, NEW_FACT]
    machine.mem("connect", "claude-code", "--global")
    assert host.ask("hello again")[0].count(BLOCK) == 1
