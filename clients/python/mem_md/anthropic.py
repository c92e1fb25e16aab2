"""Anthropic's memory tool, kept by `mem`.

tool = MemTool("acme/booker")
client.beta.messages.tool_runner(model=..., max_tokens=..., messages=..., tools=[tool]).until_done()
"""

from anthropic import BaseModel
from anthropic.lib.tools import ToolError
from anthropic.tools.memory import BetaAbstractMemoryTool, BetaAsyncAbstractMemoryTool

from ._client import AsyncMemory, Memory
from .errors import MemError


def _for_the_model(error: MemError) -> Exception:
    """A refusal is for the model to read. Any other failure is the program's."""
    return ToolError(error.answer["content"]) if "content" in error.answer else error


class MemTool(BetaAbstractMemoryTool):
    """The tool for a `Memory`, or for the agent of that name in a store on this machine."""

    def __init__(
        self, agent: Memory | str | None = None, root: str | None = None, program: str | None = None
    ) -> None:
        super().__init__()
        self._memory = (
            agent if isinstance(agent, Memory) else Memory(agent, root=root, program=program)
        )

    def send(self, command: BaseModel) -> str:
        try:
            return self._memory.tool(command.model_dump(mode="json", warnings=False))["content"]
        except MemError as error:
            raise _for_the_model(error) from None

    view = create = str_replace = insert = delete = rename = send

    def clear_all_memory(self) -> str:
        """Forgets every fact. `mem undo` brings them back."""
        self._memory.forget_everything()
        return "All memory cleared"


class AsyncMemTool(BetaAsyncAbstractMemoryTool):
    """The same, for `AsyncAnthropic`."""

    def __init__(
        self,
        agent: AsyncMemory | str | None = None,
        root: str | None = None,
        program: str | None = None,
    ) -> None:
        super().__init__()
        self._memory = (
            agent
            if isinstance(agent, AsyncMemory)
            else AsyncMemory(agent, root=root, program=program)
        )

    async def send(self, command: BaseModel) -> str:
        try:
            return (await self._memory.tool(command.model_dump(mode="json", warnings=False)))[
                "content"
            ]
        except MemError as error:
            raise _for_the_model(error) from None

    view = create = str_replace = insert = delete = rename = send

    async def clear_all_memory(self) -> str:
        await self._memory.forget_everything()
        return "All memory cleared"
