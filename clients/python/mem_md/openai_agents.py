"""Memory for the OpenAI Agents SDK: context for each call of the model, logged turns, and tools.

chat = Conversation(memory, "ticket-812")
agent = Agent(name="Support", tools=await memory_tools(memory))
await Runner.run(agent, message, hooks=chat, run_config=chat.run_config())
"""

import json
from collections.abc import Collection
from typing import Any

from agents import FunctionTool, RunConfig, RunHooks, Tool
from agents.run_config import CallModelData, ModelInputData

from ._client import AsyncMemory
from .types import ModelTool


class Conversation(RunHooks[Any]):
    """One conversation with a customer. Its last turns are in the context, so it needs no session."""

    def __init__(self, memory: AsyncMemory, id: str, *, budget: int | None = None) -> None:
        self._memory, self._id, self._budget = memory, id, budget

    def run_config(self, **settings: Any) -> RunConfig:
        """Returns a `RunConfig` with `add_context` as its filter, and any other settings."""
        return RunConfig(call_model_input_filter=self.add_context, **settings)

    async def add_context(self, call: CallModelData[Any]) -> ModelInputData:
        """Adds memory to the instructions, and logs the user's message if it is new."""
        items, instructions = call.model_data.input, call.model_data.instructions
        asked = [item for item in items if item.get("role") == "user"]
        message = _text(asked[-1].get("content")) if asked else ""
        context = await self._memory.context(message, conversation=self._id, budget=self._budget)
        # The later calls of a run end with the result of a tool.
        if message.strip() and items[-1] is asked[-1]:
            await self._memory.log(message, conversation=self._id, role="user")
        return ModelInputData(items, "\n\n".join(filter(None, [instructions, context["text"]])))

    async def on_agent_end(self, context: Any, agent: Any, output: Any) -> None:
        if output is not None and str(output).strip():
            await self._memory.log(str(output), conversation=self._id, role="assistant")


def _text(content: Any) -> str:
    if isinstance(content, str):
        return content
    return "\n".join(part["text"] for part in content or [] if "text" in part)


async def memory_tools(
    memory: AsyncMemory, names: Collection[str] = ("recall", "write", "forget", "search")
) -> list[Tool]:
    """Returns these tools of mem's MCP server. There are also `pin` and `consolidate`."""

    def tool(offered: ModelTool) -> Tool:
        async def run(_: Any, arguments: str) -> str:
            try:
                given = dict(json.loads(arguments or "{}"))
            except (TypeError, ValueError):
                return "The arguments are not a JSON object; call the tool again."
            return (await memory.run_tool(offered["name"], given))["content"]

        name, description, parameters = (
            offered["name"],
            offered["description"],
            offered["parameters"],
        )
        return FunctionTool(name, description, parameters, run, strict_json_schema=False)

    return [tool(it) for it in (await memory.list_tools())["tools"] if it["name"] in names]
