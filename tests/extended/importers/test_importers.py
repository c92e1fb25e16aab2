"""Imports of what the real MCP memory server writes, and an import on a terminal."""

import json
import os
import pty
import subprocess
from pathlib import Path

import pytest

SERVER = (
    Path(__file__).parents[1] / "node_modules/@modelcontextprotocol/server-memory/dist/index.js"
)
ENTITIES = [
    {"name": "Kiln", "entityType": "tool", "observations": ["Fires on Fridays"]},
    {"name": "東京 studio", "entityType": "place", "observations": ['Says "hi"\non two lines']},
    {"name": "Ann", "entityType": "person", "observations": ["Has left"]},
]
RELATIONS = [{"from": "Kiln", "to": "東京 studio", "relationType": "located_in"}]


@pytest.fixture
def command(tmp_path):
    return [os.environ["MEM_BINARY"], "--root", str(tmp_path / "store"), "-a", "main"]


def answer(command, *arguments):
    ran = subprocess.run([*command, "--json", *arguments], capture_output=True, check=True)
    return json.loads(ran.stdout)


def call_server(file, calls):
    """Calls the server's tools in turn, and returns the last one's result."""
    environment = {"PATH": os.environ["PATH"], "MEMORY_FILE_PATH": str(file)}
    with subprocess.Popen(
        ["node", SERVER], env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as server:

        def send(**message):
            print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)

        def request(number, method, **params):
            send(id=number, method=method, params=params)
            replies = map(json.loads, server.stdout)
            result = next(reply for reply in replies if reply.get("id") == number)["result"]
            assert not result.get("isError"), result
            return result

        client = {"name": "test", "version": "1"}
        request(0, "initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        send(method="notifications/initialized")
        results = [
            request(number, "tools/call", name=name, arguments=arguments)
            for number, (name, arguments) in enumerate(calls, 1)
        ]
    return results[-1]


def test_the_memory_servers_file_and_its_graph_are_imported(command, tmp_path):
    file, printed = tmp_path / "memory.jsonl", tmp_path / "graph.json"
    more = [{"entityName": "Kiln", "contents": ["Holds 12 pots"]}]
    graph = call_server(
        file,
        [
            ("create_entities", {"entities": ENTITIES}),
            ("create_relations", {"relations": RELATIONS}),
            ("add_observations", {"observations": more}),
            ("delete_entities", {"entityNames": ["Ann"]}),
            ("read_graph", {}),
        ],
    )
    imported = answer(command, "import", file)
    assert imported["formats"] == ["server-memory"]
    assert (imported["records"], imported["imported"]) == (4, 4)
    assert [
        (fact["topic"], fact["text"], fact["date"]) for fact in answer(command, "show")["facts"]
    ] == [
        ("Kiln", "Fires on Fridays", None),
        ("Kiln", "Holds 12 pots", None),
        ("Kiln", "Kiln located_in 東京 studio", None),
        ("東京 studio", 'Says "hi"\non two lines', None),
    ]

    printed.write_text(graph["content"][0]["text"], encoding="utf-8")
    again = answer(command, "import", printed)
    assert (again["records"], again["duplicate"]) == (4, 4)


def test_a_terminal_gets_a_progress_bar_and_the_answer_does_not(command, tmp_path):
    notes = tmp_path / "notes"
    notes.mkdir()
    for number in range(300):
        (notes / f"{number}.md").write_text(f"- Fact {number}\n")
    terminal, device = pty.openpty()
    environment = {**os.environ, "TERM": "xterm"}
    arguments = [*command, "--json", "import", notes, "--dry-run"]
    with (tmp_path / "answer.json").open("w+") as output:
        with subprocess.Popen(arguments, env=environment, stdout=output, stderr=device):
            os.close(device)
            drawn = read_to_end(terminal)
        output.seek(0)
        assert json.load(output)["imported"] == 300
    assert b"/300 files read" in drawn
    assert drawn.endswith(b"\x1b[2K"), "the bar is cleared"
    assert subprocess.run(arguments, env=environment, capture_output=True, check=True).stderr == b""


def read_to_end(terminal):
    drawn = b""
    with open(terminal, "rb", buffering=0) as stream:
        try:
            while chunk := stream.read(4096):
                drawn += chunk
        except OSError:
            # Linux reports the closing of a terminal's other side as an error.
            pass
    return drawn
