"""Anthropic's memory tool, kept by `mem`. Copy this file into your project.

    tool = MemTool(agent="acme/booker")
    client.beta.messages.tool_runner(model=..., max_tokens=..., messages=..., tools=[tool]).until_done()

Run as a script, it sends one message: python memory_tool.py MODEL "Remember that I like tea"
"""

import asyncio
import json
import subprocess
import sys

from anthropic import Anthropic, BaseModel
from anthropic.lib.tools import ToolError
from anthropic.tools.memory import BetaAbstractMemoryTool, BetaAsyncAbstractMemoryTool


class MemTool(BetaAbstractMemoryTool):
    """Hands each command to `mem tool`. Agent and root default as they do on the command line."""

    def __init__(
        self, agent: str | None = None, root: str | None = None, program: str = "mem"
    ) -> None:
        super().__init__()
        self._program = [program, "--json"]
        self._program += [] if agent is None else [f"--agent={agent}"]
        self._program += [] if root is None else [f"--root={root}"]

    def send(self, command: BaseModel) -> str:
        given = command.model_dump_json(warnings=False).encode()
        ran = subprocess.run(
            [*self._program, "tool"], input=given, stdout=subprocess.PIPE, check=False
        )
        result = json.loads(ran.stdout)
        if result["is_error"]:
            raise ToolError(result["content"])
        return str(result["content"])

    view = create = str_replace = insert = delete = rename = send

    def clear_all_memory(self) -> str:
        """Forgets every fact. `mem undo` brings them back."""
        subprocess.run([*self._program, "forget", "--everything"], capture_output=True, check=True)
        return "All memory cleared"


class AsyncMemTool(BetaAsyncAbstractMemoryTool):
    """The same, for `AsyncAnthropic`."""

    def __init__(
        self, agent: str | None = None, root: str | None = None, program: str = "mem"
    ) -> None:
        super().__init__()
        self._tool = MemTool(agent, root, program)

    async def send(self, command: BaseModel) -> str:
        return await asyncio.to_thread(self._tool.send, command)

    view = create = str_replace = insert = delete = rename = send

    async def clear_all_memory(self) -> str:
        return await asyncio.to_thread(self._tool.clear_all_memory)


def main(model: str, message: str) -> None:
    runner = Anthropic().beta.messages.tool_runner(
        model=model,
        max_tokens=1024,
        messages=[{"role": "user", "content": message}],
        tools=[MemTool()],
    )
    print("".join(block.text for block in runner.until_done().content if block.type == "text"))


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit("usage: memory_tool.py MODEL MESSAGE")
    main(sys.argv[1], sys.argv[2])
