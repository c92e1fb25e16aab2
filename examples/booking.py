"""A booking assistant. Usage: booking.py PHONE MESSAGE, or booking.py PHONE --erase."""

import asyncio
import sys

from agents import Agent
from mem_md import AsyncTenant
from mem_md.openai_agents import Conversation, memory_tools

salon = AsyncTenant("salon")  # For a server, add url=... and token=...


async def main(phone: str, message: str) -> None:
    memory = await salon.customer(phone)
    if message == "--erase":
        await memory.remove(yes=True)
        return
    agent = Agent(
        name="Bookings",
        instructions="You take bookings for a salon. Write down what customers prefer.",
        tools=await memory_tools(memory),
    )
    result = await Conversation(memory, "sms").run(agent, message)
    print(result.final_output)


asyncio.run(main(*sys.argv[1:]))
