"""Memory for the OpenAI Agents SDK: context for each call of the model, logged turns, and tools.

chat = Conversation(memory, "ticket-812")
agent = Agent(name="Support", tools=await memory_tools(memory))
result = await chat.run(agent, message)
"""

import json
from collections.abc import Collection
from dataclasses import replace
from itertools import dropwhile, takewhile
from typing import Any

from agents import (
    Agent,
    FunctionTool,
    ItemHelpers,
    RunConfig,
    Runner,
    RunResult,
    Tool,
    TResponseInputItem,
)
from agents.result import RunResultBase
from agents.run_config import CallModelData, ModelInputData
from pydantic_core import to_json

from ._client import AsyncMemory
from .errors import failure
from .types import ModelTool, Utterance


class Conversation:
    """One conversation with a customer. Its last turns are in the context, so it needs no session."""

    def __init__(self, memory: AsyncMemory, id: str, *, budget: int | None = None) -> None:
        self._memory, self._id, self._budget = memory, id, budget

    async def run(
        self,
        agent: Agent[Any],
        input: str | list[TResponseInputItem],
        *,
        run_config: RunConfig | None = None,
        **more: Any,
    ) -> RunResult:
        """Does what `Runner.run` does, with memory, and logs both sides if the run succeeds."""
        result = await Runner.run(agent, input, run_config=self.run_config(run_config), **more)
        await self._log(input, result.final_output)
        return result

    def run_config(self, base: RunConfig | None = None) -> RunConfig:
        """Returns a `RunConfig` that adds memory to the instructions, as for `Runner.run_streamed`."""
        config = base or RunConfig()
        earlier = config.call_model_input_filter

        async def add_context(call: CallModelData[Any]) -> ModelInputData:
            filtered = earlier(call) if earlier else call.model_data
            data = filtered if isinstance(filtered, ModelInputData) else await filtered
            message = "\n".join(_new_messages(data.input))
            context = await self._memory.context(
                message, conversation=self._id, budget=self._budget
            )
            return ModelInputData(
                data.input, "\n\n".join(filter(None, [data.instructions, context["text"]]))
            )

        return replace(config, call_model_input_filter=add_context)

    async def log(self, result: RunResultBase) -> None:
        """Logs both sides of a run that you made yourself, once it has ended."""
        await self._log(result.input, result.final_output)

    async def _log(self, input: str | list[TResponseInputItem], output: Any) -> None:
        messages = _new_messages(ItemHelpers.input_to_new_input_list(input))
        turns: list[Utterance] = [{"role": "user", "text": text} for text in messages]
        if output is not None:
            text = output if isinstance(output, str) else to_json(output, fallback=str).decode()
            turns.append({"role": "assistant", "text": text})
        if turns := [turn for turn in turns if turn["text"].strip()]:
            await self._memory.log_batch(turns, conversation=self._id)


def _new_messages(items: list[TResponseInputItem]) -> list[str]:
    """Returns the user's last messages, back to the answer before them."""
    spoken = [item for item in items if item.get("role") in ("user", "assistant")]
    latest = dropwhile(lambda item: item.get("role") != "user", reversed(spoken))
    own = takewhile(lambda item: item.get("role") == "user", latest)
    return [_text(item.get("content")) for item in own][::-1]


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

    offered = {it["name"]: it for it in (await memory.list_tools())["tools"]}
    if unknown := set(names) - set(offered):
        raise failure("usage", f"there is no tool `{unknown.pop()}`", f"use: {', '.join(offered)}")
    return [tool(offered[name]) for name in names]
