"""The packages, built from what would be published. The builds are unoptimised, to be quick."""

import os
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

TOP = Path(__file__).parents[3]


@pytest.fixture(scope="session")
def unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("crate")
    subprocess.run(
        ["cargo", "package", "--locked", "--no-verify", "--allow-dirty"], cwd=TOP, check=True
    )
    archives = Path(os.environ["CARGO_TARGET_DIR"], "package").glob("mem-md-*.crate")
    with tarfile.open(max(archives, key=lambda path: path.stat().st_mtime)) as archive:
        archive.extractall(folder, filter="data")
    return next(folder.glob("mem-md-*"))


@pytest.fixture(scope="session")
def wheel_folder(unpacked, tmp_path_factory):
    """A new virtual environment with the wheel installed."""
    folder = tmp_path_factory.mktemp("wheel")
    subprocess.run(
        [sys.executable, "-m", "maturin", "build", "--out", folder], cwd=unpacked, check=True
    )
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    subprocess.run([folder / "bin/pip", "install", "--no-index", *folder.glob("*.whl")], check=True)
    return folder
