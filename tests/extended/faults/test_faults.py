"""Every kind of transaction, interrupted at every file operation. strace injects the faults.

A transaction is first traced undisturbed. Then, on a fresh copy of the store each time, one of its
calls is made to fail with an I/O error, or to find the disk full, or the process is killed there.
"""

import json
import os
import re
import shutil
import subprocess
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

MEM = os.environ["MEM_BINARY"]
THEN, NOW = "2025-11-01T09:00:00Z", "2026-03-31T09:00:00Z"
GROWING = {"write", "pwrite64", "mkdir", "mkdirat", "renameat", "renameat2", "fsync", "fdatasync"}
CHANGING = GROWING | {"ftruncate", "unlinkat", "fchmod", "utimensat"}
LOOKING = {"openat", "openat2", "read", "pread64", "getdents64", "flock", "faccessat"}
LOOKING |= {"statx", "newfstatat"}


def lines(*items):
    return "".join(json.dumps(item) + "\n" for item in items)


def turn(conversation, text):
    return {"conversation": conversation, "role": "user", "text": text}


def tool(**command):
    return ["tool"], json.dumps(command)


TRANSACTIONS = {
    "first write": (["write", "Hello.", "-a", "new"], ""),
    "write": (["write", "-t", "clients", "Pays late."], ""),
    "replace": (["write", "-t", "clients", "-k", "calls", "Prefers email."], ""),
    "propose": (["write", "--propose", "Pays late."], ""),
    "batch": (["write", "--batch"], lines({"text": "A."}, {"text": "B.", "topic": "sub/new"})),
    "hard cap": (["write", "-t", "rooms", "The hall has " + "a very long table, " * 12], ""),
    "forget": (["forget", "clients#calls"], ""),
    "forget everything": (["forget", "--everything", "--yes"], ""),
    "pin": (["pin", "clients#calls"], ""),
    "move": (["move", "clients#calls", "-t", "rooms"], ""),
    "rename": (["topic", "rename", "old", "older"], ""),
    "archive": (["archive", "clients"], ""),
    "restore": (["restore", "old"], ""),
    "consolidate": (["consolidate"], ""),
    "undo": (["undo"], ""),
    "fix": (["check", "--fix", "--yes"], ""),
    "purge": (["purge", "Dana", "--yes"], ""),
    "log": (["log", "Hello.", "-c", "chat", "--role", "user"], ""),
    "log batch": (["log", "--batch"], lines(turn("chat", "A."), turn("other", "B."))),
    "state": (["state", "Solved.", "-c", "chat"], ""),
    "import": (["import", "../export.jsonl"], ""),
    "tool": tool(command="insert", path="/memories/clients.md", insert_line=2, insert_text="- A."),
}


def mem(root, arguments, given="", now=NOW, under=()):
    environment = {"MEM_ROOT": ".", "MEM_NOW": now, "TZ": "UTC", "PATH": os.environ["PATH"]}
    command = [*under, MEM, *arguments]
    return subprocess.run(
        command, input=given, cwd=root, env=environment, capture_output=True, text=True, check=False
    )


@pytest.fixture(scope="module")
def template():
    """A store with something for each transaction to do, and a hand edit that is not recorded."""
    shared_memory = "/dev/shm" if Path("/dev/shm").is_dir() else None
    with tempfile.TemporaryDirectory(dir=shared_memory) as folder:
        root = Path(folder, "template")
        root.mkdir()
        (root / "mem.yaml").write_text("caps: {topic: {soft: 300, hard: 600}}\n")
        rooms = [{"topic": "rooms", "text": f"Room {n} has a projector."} for n in range(9)]
        for arguments, given, now in [
            (["write", "-t", "old", "Dana had the blue office."], "", THEN),
            (["log", "Dana called.", "-c", "ended", "--role", "user"], "", THEN),
            (["archive", "old"], "", THEN),
            (["write", "--batch"], lines(*rooms), NOW),
            (["log", "--batch"], lines(turn("chat", "Dana wrote."), turn("chat", "Thanks.")), NOW),
            (["state", "Waiting for Dana.", "-c", "chat"], "", NOW),
            (["write", "-t", "clients", "--until", "2026-01-01", "Dana is on leave."], "", NOW),
            (["write", "-t", "clients", "-k", "calls", "Prefers morning calls."], "", NOW),
            (["write", "-a", "source", "-t", "imported", "Ships on Fridays."], "", NOW),
            (["log", "-a", "source", "Imported.", "-c", "chat", "--role", "user"], "", NOW),
            (["export", "-a", "source", "-o", "../export.jsonl"], "", NOW),
        ]:
            assert mem(root, arguments, given, now).returncode == 0, arguments
        shutil.rmtree(root / "local/source")
        (root / "local/main/typed.md").write_text("- Twice.\n- Twice.\n- The door code is 4821\n")
        yield root


class Copy:
    def __init__(self, template, name):
        self.folder = tempfile.TemporaryDirectory(dir=template.parent)
        self.root = Path(self.folder.name)
        self.log = self.root.with_suffix(".trace")
        self.arguments, self.given = TRANSACTIONS[name]
        self.agent = "new" if "new" in self.arguments else "main"
        shutil.copytree(template, self.root, dirs_exist_ok=True)
        # A file that has only just changed is read more often, which would shift the calls.
        time.sleep(0.03)

    def run(self, *flags):
        calls = ",".join(f"?{name}" for name in CHANGING | LOOKING)
        under = ["strace", "-qq", "-y", "-o", self.log, "-e", f"trace={calls}", *flags]
        ran = mem(self.root, self.arguments, self.given, under=under)
        trace = self.log.read_text()
        self.log.unlink()
        return ran, trace

    def seen(self):
        """Returns all that a reader sees."""
        export = mem(self.root, ["export", "-a", self.agent])
        history = mem(self.root, ["history", "-a", self.agent, "--json", "-n", "99"])
        assert (export.returncode, history.returncode) == (0, 0), export.stderr + history.stdout
        operations = json.loads(history.stdout)["operations"]
        proposes = "--propose" in self.arguments
        waiting = proposes and mem(self.root, ["consolidate", "--review"]).stdout
        return export.stdout, waiting, [(one["kind"], one["changes"]) for one in operations]

    def after_the_next_write(self):
        """Returns every file that is not a cache or the history, whose ids depend on its length."""
        ran = mem(self.root, ["write", "-a", self.agent, "-t", "next", "Later."])
        assert ran.returncode == 0, ran.stderr
        folder = self.root / "local" / self.agent
        paths = {str(path.relative_to(folder)): path for path in folder.rglob("*")}
        passed = re.compile(r"\.mem/(cache/|history|consolidated|tidy|commit$)")
        kept = {name: path for name, path in paths.items() if not passed.match(name)}
        return {name: path.read_bytes() for name, path in kept.items() if path.is_file()}


def faults(trace, root):
    """Yields strace's flags for each fault, with the call that it hits."""
    counts = Counter()
    for call in trace.splitlines():
        name = call.split("(")[0]
        counts[name] += 1
        if str(root) not in call.replace(f"AT_FDCWD<{root}>", ""):
            continue
        at, creates = f"inject={name}:when={counts[name]}", "O_CREAT" in call
        yield ["-e", f"{at}:error=EIO"], call
        if name in CHANGING or creates:
            yield ["-e", f"{at}:signal=KILL"], call
        if name in GROWING or creates:
            # A disk that is full stays so.
            later = f"inject=write:when={counts['write'] + (name != 'write')}+:error=ENOSPC"
            yield ([] if name == "write" else ["-e", f"{at}:error=ENOSPC"]) + ["-e", later], call


@pytest.mark.parametrize("name", TRANSACTIONS)
def test_after_any_fault_the_store_is_as_before_or_as_after(template, name):
    untouched, finished = Copy(template, name), Copy(template, name)
    ran, trace = finished.run()
    assert ran.returncode == 0, ran.stderr + ran.stdout
    before, after = [(copy.seen(), copy.after_the_next_write()) for copy in (untouched, finished)]
    assert before[0] != after[0]

    def verdict(fault):
        flags, call = fault
        copy = Copy(template, name)
        ran, trace = copy.run(*flags)
        is_hit = "(INJECTED)" in trace or "killed by SIGKILL" in trace
        state = (copy.seen(), copy.after_the_next_write())
        # After its commit, consolidate reads the files that are still recent, so its calls vary.
        assert is_hit or (name == "consolidate" and state == after), fault
        copy.folder.cleanup()
        is_sound = state == after or (state == before and ran.returncode != 0)
        if not is_sound or ran.returncode == 101:
            return f"{flags[1]} at {call[:160]}: exit {ran.returncode}: {ran.stderr[:200]}"
        return "before" if state == before else "after"

    with ThreadPoolExecutor(os.cpu_count() + 1) as pool:
        verdicts = Counter(pool.map(verdict, list(faults(trace, finished.root))))
    print(f"{name}: {verdicts.total()} faults")
    assert verdicts.pop("before") and verdicts.pop("after")
    assert not verdicts, "\n".join(verdicts)


@pytest.mark.parametrize("name", ["write", "hard cap", "move", "purge"])
def test_each_step_is_durable_before_the_next_depends_on_it(template, name):
    copy = Copy(template, name)
    calls = copy.run()[1].replace(f"{copy.root}/local/main", "").splitlines()

    def places(pattern):
        found = [at for at, call in enumerate(calls) if re.match(pattern, call)]
        assert found, pattern
        return found

    def is_synced(path, start, end):
        synced = re.compile(rf"f(data)?sync\(\d+<{re.escape(path)}>")
        return any(synced.match(call) for call in calls[start:end])

    recorded, cleared = places(r"(write|pwrite64|ftruncate)\(\d+</\.mem/commit>")[:2]
    renames = places(r"renameat2?\(")
    assert recorded < renames[0] and renames[-1] < cleared
    assert is_synced("/.mem/commit", recorded, renames[0])
    for at in places(r"write\(\d+</\.mem/tmp/"):
        assert is_synced(re.search("<(.*?)>", calls[at])[1], at, renames[0]), calls[at]
    for at in renames:
        target = re.findall(r"\d+<(.*?)>", calls[at])[1]
        assert target == "/.mem/tmp" or is_synced(target, at, cleared), calls[at]
    appended = places(r"write\(\d+</\.mem/history\.jsonl>")[-1]
    assert recorded < appended and is_synced("/.mem/history.jsonl", appended, cleared)
    assert cleared < places(r"write\(1<")[0]
