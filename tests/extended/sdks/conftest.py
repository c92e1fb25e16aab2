"""The real binary on a temporary store, and a scripted stand-in for the Messages API."""

import json
import os
import shutil
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

HERE = Path(__file__).parent
ADAPTER = HERE / "../../../examples/memory-tool.ts"


class Store:
    def __init__(self, home):
        self.binary = os.environ["MEM_BINARY"]
        self.home = home
        self.folder = home / "store/local/main"
        self.environment = {
            "HOME": str(home),
            "MEM_ROOT": str(home / "store"),
            "PATH": f"{Path(self.binary).parent}:{os.environ['PATH']}",
        }

    def json(self, *arguments):
        command = [self.binary, "--json", *arguments]
        return json.loads(subprocess.check_output(command, env=self.environment))

    @contextmanager
    def served(self):
        """Runs the server, and gives its address."""
        command = [self.binary, "serve", "--listen", "0"]
        with subprocess.Popen(
            command,
            env=self.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        ) as server:
            try:
                yield server.stdout.readline().strip()
            finally:
                server.terminate()

    def token(self, *flags):
        return self.json("token", "create", *flags)["token"]

    def node(self, script, *arguments, **environment):
        """Runs a script in a project of its own, into which the adapter is copied."""
        project = self.home / "project"
        project.mkdir(exist_ok=True)
        for file in HERE / script, HERE.parent / "package.json", ADAPTER:
            shutil.copy(file, project)
        if not (project / "node_modules").exists():
            (project / "node_modules").symlink_to(HERE.parent / "node_modules")
        command = ["node_modules/.bin/tsx", script, *arguments]
        environment |= self.environment
        subprocess.run(command, env=environment, cwd=project, check=True, timeout=120)


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path)


class Model(BaseHTTPRequestHandler):
    """Calls the memory tool with each command of the server's script in turn, then says "Done."."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        turn = len(self.server.requests)
        self.server.requests.append(request)
        if turn < len(self.server.script):
            command = self.server.script[turn]
            block = {"type": "tool_use", "id": f"call_{turn}", "name": "memory", "input": command}
        else:
            block = {"type": "text", "text": "Done."}
        message = {
            "id": f"msg_{turn}",
            "type": "message",
            "role": "assistant",
            "model": request["model"],
            "content": [block],
            "stop_reason": "tool_use" if block["type"] == "tool_use" else "end_turn",
            "usage": {"input_tokens": 1, "output_tokens": 1},
        }
        body = json.dumps(message).encode()
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


@pytest.fixture
def model():
    with HTTPServer(("127.0.0.1", 0), Model) as server:
        server.requests = []
        server.environment = {
            "ANTHROPIC_BASE_URL": f"http://127.0.0.1:{server.server_port}",
            "ANTHROPIC_API_KEY": "unused",
        }
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(params=["local", "server"])
def place(request, store):
    if request.param == "local":
        yield {"root": store.environment["MEM_ROOT"], "program": store.binary}
    else:
        with store.served() as url:
            yield {"url": url, "token": store.token("--tenant", "salon")}
