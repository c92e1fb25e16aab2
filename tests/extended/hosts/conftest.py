"""Real hosts, each run headless with an empty environment, a new home and a scripted model."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent.resolve()
PACKAGES = HERE / "node_modules"
MODEL = "http://127.0.0.1:8089"
KEY = "dummy"


def native(pattern):
    """Finds a host's program in its package for this platform, so that no install script runs."""
    return str(min(PACKAGES.glob(pattern)))


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))


class Machine:
    """A new home with `mem` installed, and a git repository called shop."""

    def __init__(self, home):
        self.home, self.project = home, home / "shop"
        self.memory = home / ".local/share/mem/local/shop"
        (home / "bin").mkdir()
        (home / "bin/mem").symlink_to(os.environ["MEM_BINARY"])
        (home / "bin/node").symlink_to(shutil.which("node"))
        put(home / "bin/crontab", "#!/bin/sh\nexit 0\n")
        (home / "bin/crontab").chmod(0o755)
        self.env = {"HOME": str(home), "PATH": f"{home}/bin:/usr/bin:/bin"}
        put(self.project / "web/generated/api.ts", "export {};\n")
        self.run("git", "init", "-q")
        self.run("git", "add", ".")
        self.run("git", "-c", "user.name=a", "-c", "user.email=a@example.org", "commit", "-qm", "a")

    def run(self, *command, given=""):
        return subprocess.check_output(
            command, env=self.env, cwd=self.project, input=given, text=True
        )

    def mem(self, *arguments, given=()):
        lines = "".join(json.dumps(record) + "\n" for record in given)
        return json.loads(self.run("mem", "--json", *arguments, given=lines))

    def isolated(self, command, env, folder=None, calls=(), answer="Done.", given=""):
        script = {"command": command, "env": self.env | env, "input": given}
        script |= {"calls": calls, "answer": answer}
        inside = ["unshare", "--map-root-user", "--net", sys.executable, HERE / "mock_model.py"]
        printed = subprocess.check_output(
            inside, input=json.dumps(script), cwd=folder or self.project, env=self.env, text=True
        )
        ran = json.loads(printed)
        assert ran["code"] == 0 and not ran["unmade"], (ran["unmade"], ran["printed"])
        return ran


class Host:
    resume = ("--continue",)

    def __init__(self, machine):
        self.machine, self.home = machine, machine.home

    def trust(self):
        """Does what the user does when the host asks whether to trust a folder or a hook."""

    def ask(self, prompt, *flags, **script):
        """Holds one conversation, and returns each request to the model as JSON text."""
        ran = self.machine.isolated([*self.command(prompt), *flags], self.env, **script)
        assert ran["requests"], ran["printed"]
        return [json.dumps(request, ensure_ascii=False) for request in ran["requests"]]


class ClaudeCode(Host):
    name = "claude-code"

    def __init__(self, machine):
        super().__init__(machine)
        self.program = native("@anthropic-ai/claude-code-*/claude")
        self.env = {"ANTHROPIC_BASE_URL": MODEL, "ANTHROPIC_API_KEY": KEY}
        self.env["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"] = "1"

    def command(self, prompt):
        return [self.program, "-p", prompt]

    def creation(self, path):
        """Returns the flags that let the model create a file, and the call that does it."""
        call = "Write", {"file_path": str(path), "content": "x"}
        return ["--permission-mode", "acceptEdits"], call


class Codex(Host):
    name, resume = "codex", ("resume", "--last")

    def __init__(self, machine):
        super().__init__(machine)
        self.program, self.env = native("@openai/codex-*/vendor/*/bin/codex"), {"MOCK_KEY": KEY}
        self.settings = self.home / ".codex/config.toml"
        provider = f'name = "mock"\nbase_url = "{MODEL}/v1"\nwire_api = "responses"\n'
        choice = 'model = "gpt-5.5"\nmodel_provider = "mock"\nsandbox_mode = "workspace-write"\n'
        put(self.settings, f'{choice}[model_providers.mock]\n{provider}env_key = "MOCK_KEY"\n')

    def trust(self):
        with self.settings.open("a") as settings:
            settings.write(f'[projects."{self.machine.project}"]\ntrust_level = "trusted"\n')
        # `/hooks` lists the hooks in this way, and records the hash of each that the user trusts.
        client = {"clientInfo": {"name": "test", "version": "1"}}
        messages = [
            {"id": 1, "method": "initialize", "params": client},
            {"method": "initialized"},
            {"id": 2, "method": "hooks/list", "params": {"cwds": [str(self.machine.project)]}},
        ]
        pipeline = '(cat; while [ ! -s "$1" ]; do sleep 0.1; done) | "$0" app-server | '
        pipeline += 'grep --line-buffered \'"id":2\' >"$1"'
        listed = self.home / "hooks.json"
        given = "".join(json.dumps(message) + "\n" for message in messages)
        self.machine.isolated(["sh", "-c", pipeline, self.program, str(listed)], {}, given=given)
        hooks = json.loads(listed.read_text())["result"]["data"][0]["hooks"]
        assert {hook["trustStatus"] for hook in hooks} == {"untrusted"}
        with self.settings.open("a") as settings:
            for hook in hooks:
                settings.write(f'[hooks.state."{hook["key"]}"]\n')
                settings.write(f'trusted_hash = "{hook["currentHash"]}"\n')

    def command(self, prompt):
        return [self.program, "exec", prompt]

    def ask(self, prompt, *flags, **script):
        # The prompt comes after a subcommand.
        first, *rest = *flags, prompt
        return super().ask(first, *rest, **script)

    def creation(self, path):
        return [], ("apply_patch", f"*** Begin Patch\n*** Add File: {path}\n+x\n*** End Patch\n")


class Gemini(Host):
    name, resume = "gemini", ("--resume", "latest")

    def __init__(self, machine):
        super().__init__(machine)
        self.env = {"GOOGLE_GEMINI_BASE_URL": MODEL, "GEMINI_API_KEY": KEY}
        auth = {"security": {"auth": {"selectedType": "gemini-api-key"}}}
        put(
            self.home / ".gemini/settings.json",
            auth | {"privacy": {"usageStatisticsEnabled": False}},
        )

    def trust(self):
        put(self.home / ".gemini/trustedFolders.json", {str(self.machine.project): "TRUST_FOLDER"})

    def command(self, prompt):
        return [str(PACKAGES / ".bin/gemini"), "-m", "gemini-2.5-pro", "-p", prompt]

    def creation(self, path):
        call = "write_file", {"file_path": str(path), "content": "x"}
        return ["--approval-mode", "auto_edit"], call


class Opencode(Host):
    name = "opencode"

    def __init__(self, machine):
        super().__init__(machine)
        offline = "MODELS_FETCH", "AUTOUPDATE", "DEFAULT_PLUGINS"
        self.env = {f"OPENCODE_DISABLE_{name}": "1" for name in offline}
        self.env["npm_config_fetch_retries"] = "0"
        options = {"baseURL": f"{MODEL}/v1", "apiKey": KEY}
        mock = {"npm": "@ai-sdk/openai-compatible", "options": options, "models": {"mock": {}}}
        settings = {"provider": {"mock": mock}, "model": "mock/mock"}
        put(self.home / ".config/opencode/opencode.json", settings)

    def command(self, prompt):
        # This host would put an argument that has spaces in quotes.
        return [native("opencode-*-*/bin/opencode"), "run", *prompt.split()]

    def creation(self, path):
        return [], ("write", {"filePath": str(path), "content": "x"})


class Copilot(Host):
    name = "copilot"

    def __init__(self, machine):
        super().__init__(machine)
        self.env = {"COPILOT_PROVIDER_BASE_URL": f"{MODEL}/v1", "COPILOT_PROVIDER_API_KEY": KEY}
        self.env |= {"COPILOT_MODEL": "mock", "COPILOT_OFFLINE": "true"}
        (self.home / ".copilot").mkdir()

    def trust(self):
        put(self.home / ".copilot/config.json", {"trustedFolders": [str(self.machine.project)]})

    def command(self, prompt):
        return [native("@github/copilot-*/copilot"), "--allow-tool", "mem", "-p", prompt]

    def creation(self, path):
        return ["--allow-tool", "write"], ("create", {"path": str(path), "file_text": "x"})


HOSTS = {host.name: host for host in (ClaudeCode, Codex, Gemini, Opencode, Copilot)}


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path.resolve())


@pytest.fixture(params=HOSTS)
def host(request, machine):
    return HOSTS[request.param](machine)
