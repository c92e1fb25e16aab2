"""The guide's booking assistants, with the real frameworks, on packages installed outside the checkout."""

import json
import shutil
import subprocess
import sysconfig
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

TOP = Path(__file__).parents[3]
MODULES = TOP / "tests/extended/node_modules"
ANA, BEN = "+1 415 555 0134", "+1 415 555 0135"


class Model(BaseHTTPRequestHandler):
    """The Responses API. It writes down a message that starts with "I prefer", and then says "Noted."."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.prompts.append(json.dumps([request.get("instructions"), request["input"]]))
        content = request["input"][-1].get("content", "")
        message = content if isinstance(content, str) else content[0]["text"]
        if message.startswith("I prefer"):
            arguments = json.dumps({"text": message.replace("I prefer", "Prefers"), "pin": True})
            item = {
                "type": "function_call",
                "call_id": "c",
                "name": "write",
                "arguments": arguments,
            }
        else:
            text = {"type": "output_text", "text": "Noted.", "annotations": []}
            item = {"type": "message", "role": "assistant", "content": [text]}
        usage = {
            "input_tokens": 1,
            "output_tokens": 1,
            "total_tokens": 2,
            "input_tokens_details": {"cached_tokens": 0},
            "output_tokens_details": {"reasoning_tokens": 0},
        }
        output = [item | {"id": "i", "status": "completed"}]
        answer = {
            "id": "r",
            "created_at": 1,
            "model": "m",
            "status": "completed",
            "output": output,
            "usage": usage,
        }
        body = json.dumps(answer).encode()
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


@pytest.fixture
def model():
    with HTTPServer(("127.0.0.1", 0), Model) as server:
        server.prompts = []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="module")
def project(wheel_folder, tmp_path_factory):
    """A project with the npm tarball installed. The frameworks are lent to it, and to the wheel."""
    folder, source = tmp_path_factory.mktemp("project"), tmp_path_factory.mktemp("npm") / "source"
    shutil.copytree(
        TOP / "clients/typescript", source, ignore=shutil.ignore_patterns("dist", "node_modules")
    )
    (source / "node_modules").symlink_to(MODULES)
    subprocess.run(["npm", "pack", "--pack-destination", folder], cwd=source, check=True)
    (folder / "package.json").write_text('{"type": "module"}')
    install = ["npm", "install", "--offline", "--no-audit", "--no-fund", *folder.glob("*.tgz")]
    subprocess.run(install, cwd=folder, check=True)
    for name in "ai", "@ai-sdk", "@types":
        (folder / "node_modules" / name).symlink_to(MODULES / name)
    [packages] = wheel_folder.glob("lib/python*/site-packages")
    (packages / "frameworks.pth").write_text(sysconfig.get_path("purelib"))
    for file in (
        TOP / "examples/booking.py",
        TOP / "examples/booking.ts",
        Path(__file__).with_name("streaming.ts"),
    ):
        shutil.copy(file, folder)
    return folder


class Salon:
    def __init__(self, wheel_folder, project, home):
        self.programs, self.project = wheel_folder / "bin", project
        self.root = home / "store"
        self.root.mkdir()
        (self.root / "mem.yaml").write_text("reads: [shared]\n")
        self.environment = {
            "HOME": str(home),
            "MEM_ROOT": str(self.root),
            "PATH": str(Path(shutil.which("node")).parent),
        }
        self.mem("-a", "salon/shared", "write", "--pin", "Open from 9 to 18.")
        self.environment["MEM_TOKEN"] = self.mem("token", "create", "--tenant", "salon")

    def run(self, *command):
        return subprocess.check_output(
            command, env=self.environment, cwd=self.project, text=True, timeout=120
        ).strip()

    def mem(self, *arguments):
        return self.run(self.programs / "mem", *arguments)

    @contextmanager
    def served(self):
        command = [self.programs / "mem", "serve", "--listen", "0"]
        with subprocess.Popen(
            command, env=self.environment, stdout=subprocess.PIPE, text=True
        ) as server:
            try:
                self.environment["MEM_URL"] = server.stdout.readline().strip()
                yield
            finally:
                server.terminate()

    def holds(self, text):
        paths = self.root.rglob("*")
        return any(
            text in it.name or (it.is_file() and text.encode() in it.read_bytes()) for it in paths
        )


@pytest.mark.parametrize("example", ["booking.py", "booking.ts"])
def test_the_booking_assistant(wheel_folder, project, tmp_path, model, example):
    source = (TOP / "examples" / example).read_text()
    assert source in (TOP / "docs/guide/your-product.md").read_text() and source.count("\n") < 40
    salon = Salon(wheel_folder, project, tmp_path)
    salon.environment |= {
        "OPENAI_BASE_URL": f"http://127.0.0.1:{model.server_port}/v1",
        "OPENAI_API_KEY": "unused",
        "OPENAI_AGENTS_DISABLE_TRACING": "1",
    }
    runner = salon.programs / "python" if example.endswith(".py") else MODULES / ".bin/tsx"

    def say(phone, message):
        """Returns the model's last prompt. Each message has a new process and a new server."""
        with salon.served():
            assert salon.run(runner, example, phone, message) == (
                "" if message == "--erase" else "Noted."
            )
        return model.prompts[-1]

    assert "Open from 9 to 18." in say(ANA, "I prefer mornings.")
    prompt = say(BEN, "I prefer evenings.")
    assert "Open from 9 to 18." in prompt and "mornings" not in prompt
    prompt = say(ANA, "Can I book a cut?")
    assert "Prefers mornings." in prompt and "evenings" not in prompt
    assert prompt.count("user: I prefer mornings.") == prompt.count("assistant: Noted.") == 1
    assert salon.holds("mornings") and not salon.holds("555 0134")

    say(ANA, "--erase")
    assert not salon.holds("mornings") and not salon.holds("book a cut")
    assert "Prefers evenings." in say(BEN, "Hello again.")


def test_the_tarball_has_types_and_logs_a_stream(wheel_folder, project, tmp_path):
    salon = Salon(wheel_folder, project, tmp_path)
    flags = ["--noEmit", "--strict", "--skipLibCheck", "--module", "nodenext", "--types", "node"]
    salon.run(MODULES / ".bin/tsc", *flags, "booking.ts")
    with salon.served():
        salon.run(MODULES / ".bin/tsx", "streaming.ts")
