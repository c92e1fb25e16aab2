"""Each way of installing, from outside the checkout. The builds are unoptimised, to be quick."""

import json
import os
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

TOP = Path(__file__).parents[3]


def run(*command, cwd):
    subprocess.run(command, cwd=cwd, check=True)


def install(folder, *source):
    run("cargo", "install", "--locked", "--debug", "--root", folder, *source, cwd=folder)


def unpacked(folder):
    run("cargo", "package", "--locked", "--no-verify", "--allow-dirty", cwd=TOP)
    archives = Path(os.environ["CARGO_TARGET_DIR"], "package").glob("mem-md-*.crate")
    with tarfile.open(max(archives, key=lambda path: path.stat().st_mtime)) as archive:
        archive.extractall(folder, filter="data")
    return next(folder.glob("mem-md-*"))


def from_the_archive(folder):
    install(folder, "--path", unpacked(folder))


def the_core_from_git(folder):
    install(folder, "--git", TOP.as_uri(), "mem-md", "--no-default-features")


def from_a_wheel(folder):
    run(sys.executable, "-m", "maturin", "build", "--out", folder, cwd=unpacked(folder))
    run(sys.executable, "-m", "venv", folder, cwd=folder)
    run(folder / "bin/pip", "install", "--no-index", *folder.glob("*.whl"), cwd=folder)


@pytest.mark.parametrize("way", [from_the_archive, the_core_from_git, from_a_wheel])
def test_the_installed_binary_writes_recalls_and_consolidates(tmp_path, way):
    way(tmp_path)

    def mem(*arguments):
        command = [tmp_path / "bin/mem", "--json", *arguments]
        return json.loads(subprocess.check_output(command, env={"HOME": str(tmp_path)}))

    assert mem("write", "Invoices go out on the 5th.")["action"] == "added"
    assert mem("write", "--until", "2020-01-01", "Invoices are late.")["action"] == "added"
    assert [hit["text"] for hit in mem("recall", "invoices")["hits"]] == [
        "Invoices go out on the 5th."
    ]
    assert mem("consolidate")["applied"][0]["op"] == "expired"
