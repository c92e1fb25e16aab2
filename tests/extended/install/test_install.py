"""Each way of installing, from outside the checkout. The builds are unoptimised, to be quick."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

TOP = Path(__file__).parents[3]
OFFLINE = [shutil.which("unshare"), "--map-root-user", "--net"]


def install(folder, *source):
    command = ["cargo", "install", "--locked", "--debug", "--root", folder, *source]
    subprocess.run(command, cwd=folder, check=True)
    return folder


@pytest.fixture
def from_the_archive(tmp_path, unpacked):
    return install(tmp_path, "--path", unpacked)


@pytest.fixture
def the_core_from_git(tmp_path):
    return install(tmp_path, "--git", TOP.as_uri(), "mem-md", "--no-default-features")


@pytest.mark.parametrize("way", ["from_the_archive", "the_core_from_git", "wheel_folder"])
def test_the_installed_binary_works_with_no_network(request, tmp_path, way):
    folder = request.getfixturevalue(way)

    def mem(*arguments):
        # With nothing on its PATH, `setup` finds no host and no crontab.
        command = [*OFFLINE, folder / "bin/mem", "--json", *arguments]
        environment = {"HOME": str(tmp_path), "PATH": str(tmp_path)}
        return json.loads(subprocess.check_output(command, env=environment, cwd=tmp_path))

    assert "words alone" in mem("setup")["notes"][0]
    assert mem("write", "Invoices go out on the 5th.")["action"] == "added"
    assert mem("write", "--until", "2020-01-01", "Invoices are late.")["action"] == "added"
    assert [hit["text"] for hit in mem("recall", "invoices")["hits"]] == [
        "Invoices go out on the 5th."
    ]
    assert mem("consolidate")["applied"][0]["op"] == "expired"
