"""A pytest plugin that puts the adapters in the place of the SDK's file system back ends."""

import os
import tempfile
from pathlib import Path

from anthropic.lib.tools import _beta_builtin_memory_tool as sdk
from mem_md.anthropic import AsyncMemTool, MemTool


def in_folder(adapter):
    class Substitute(adapter):
        def __init__(self, base_path):
            self.base_path = Path(base_path)
            self.memory_root = self.base_path / "memories"
            if not self.memory_root.exists():
                self.memory_root.mkdir()
            self.root = tempfile.TemporaryDirectory()
            settings = Path(self.root.name, "local/main.yaml")
            settings.parent.mkdir()
            settings.write_text(f"path: {self.memory_root}\n")
            super().__init__("main", self.root.name, os.environ["MEM_BINARY"])

    return Substitute


sdk.BetaLocalFilesystemMemoryTool = in_folder(MemTool)
sdk.BetaAsyncLocalFilesystemMemoryTool = in_folder(AsyncMemTool)


def topics(base_path):
    """Lists the files as the model knows them, without the index and .mem."""
    found = Path(base_path).rglob("*.txt.md")
    own = (path for path in found if ".mem" not in path.parts)
    return {str(path.relative_to(base_path).with_suffix("")): path.read_text() for path in own}


def pytest_addoption(parser):
    parser.addoption("--topics-only", action="store_true")


def pytest_runtest_setup(item):
    if item.config.getoption("--topics-only"):
        item.module.get_directory_snapshot = topics
