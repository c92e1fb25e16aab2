"""Five hundred real kills, among eight writers, a consolidator and a reader."""

import itertools
import json
import os
import random
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor

KILLS = 500


def test_no_acknowledged_write_is_lost_and_no_batch_is_torn(tmp_path):
    (tmp_path / "mem.yaml").write_text("caps: {topic: {soft: 2KiB, hard: 4KiB}}\n")
    mem = [os.environ["MEM_BINARY"], "--root", tmp_path, "--json"]
    running, acknowledged, kills, done = {}, set(), [], threading.Event()

    def run(*arguments, given=""):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen([*mem, *arguments], text=True, **pipes) as process:
            running[threading.get_ident()] = process
            output = process.communicate(given)[0]
        if process.returncode == -9:
            kills.append(arguments[0])
            return None
        assert process.returncode == 0, output
        return json.loads(output)

    def whole_batches(answer):
        """Each batch is one fact in each of two topics."""
        facts = [record for record in answer["records"] if "text" in record]
        left, right = ([f["text"] for f in facts if f["topic"] == t] for t in ("left", "right"))
        assert sorted(left) == sorted(right) == sorted(set(left))
        return set(left)

    def write(writer):
        for number in itertools.takewhile(lambda _: not done.is_set(), itertools.count()):
            text = f"Shelf w{writer}n{number} holds paper."
            batch = [json.dumps({"topic": topic, "text": text}) for topic in ("left", "right")]
            if run("write", "--batch", given="\n".join(batch)):
                acknowledged.add(text)

    def consolidate():
        while not done.is_set():
            run("consolidate")

    def read():
        while not done.is_set():
            known = set(acknowledged)
            if answer := run("export"):
                assert known <= whole_batches(answer)

    def kill_one():
        time.sleep(chance.uniform(0, 0.04))
        # Most of them only wait for the lock, so the one that holds it is the first choice.
        with open("/proc/locks") as locks:
            holders = {line.split()[4] for line in locks if "->" not in line}
        processes = list(running.values())
        holding = [process for process in processes if str(process.pid) in holders]
        if processes:
            chance.choice(holding or processes).kill()

    chance, deadline = random.Random(1), time.monotonic() + 900
    with ThreadPoolExecutor(10) as pool:
        work = [pool.submit(write, writer) for writer in range(8)]
        work += [pool.submit(consolidate), pool.submit(read)]
        try:
            while len(kills) < KILLS and not any(job.done() for job in work):
                assert time.monotonic() < deadline
                kill_one()
        finally:
            done.set()
    for job in work:
        job.result()

    run("write", "Last.")
    assert len(kills) >= KILLS and len(acknowledged) > 20
    assert acknowledged <= whole_batches(run("export"))
    assert run("check")["problems"] == []
    assert not list((tmp_path / "local/main/.mem/tmp").iterdir())
