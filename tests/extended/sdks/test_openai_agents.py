"""The adapter for the OpenAI Agents SDK, with a model that only answers."""

import asyncio

import pytest
from agents import (
    Agent,
    GuardrailFunctionOutput,
    Model,
    ModelResponse,
    OutputGuardrailTripwireTriggered,
    RunConfig,
    Usage,
    output_guardrail,
)
from mem_md import AsyncTenant, Tenant
from mem_md.openai_agents import Conversation
from openai.types.responses import ResponseOutputMessage, ResponseOutputText


class Polite(Model):
    async def get_response(self, system_instructions, *rest, **more):
        self.instructions = system_instructions
        text = ResponseOutputText(type="output_text", text="Noted.", annotations=[])
        message = ResponseOutputMessage(
            id="m", type="message", role="assistant", status="completed", content=[text]
        )
        return ModelResponse([message], Usage(), None)

    def stream_response(self, *rest, **more):
        raise NotImplementedError


def run(place, agent, messages):
    async def talk():
        chat = Conversation(await AsyncTenant("salon", **place).customer("ana"), "sms")
        await chat.run(agent, messages, run_config=RunConfig(tracing_disabled=True))

    asyncio.run(talk())


def logged(memory):
    return sorted(
        hit["text"] for hit in memory.search(conversation="sms", since="2000-01-01")["hits"]
    )


def test_each_new_message_is_logged_and_earlier_ones_are_not(place):
    memory, model = Tenant("salon", **place).customer("ana"), Polite()
    memory.write("Prefers mornings.", pin=True)
    said = [
        ("user", "Hello."),
        ("assistant", "Hi."),
        ("user", "A cut, please."),
        ("user", "On Friday."),
    ]
    run(
        place,
        Agent("desk", instructions="Be brief.", model=model),
        [{"role": role, "content": text} for role, text in said],
    )
    assert model.instructions.startswith("Be brief.") and "Prefers mornings." in model.instructions
    assert logged(memory) == ["A cut, please.", "Noted.", "On Friday."]


def test_an_answer_that_a_guardrail_stops_is_not_logged(place):
    memory = Tenant("salon", **place).customer("ana")
    stop = output_guardrail(lambda context, agent, output: GuardrailFunctionOutput(None, True))
    with pytest.raises(OutputGuardrailTripwireTriggered):
        run(place, Agent("desk", model=Polite(), output_guardrails=[stop]), "Hello.")
    assert logged(memory) == []
