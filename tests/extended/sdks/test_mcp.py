"""MCP on standard input and over HTTP, under the official clients, in both generations of the protocol."""

import asyncio

import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client


async def converse(store, server, mode):
    async with Client(server, mode=mode) as client:

        async def call(tool, **arguments):
            result = await client.call_tool(tool, arguments)
            assert not result.is_error, result
            return result.structured_content

        names = {tool.name for tool in (await client.list_tools()).tools}
        assert {"recall", "write", "forget", "search", "consolidate"} <= names
        await asyncio.gather(*(call("write", text=f"Shelf {n} holds paper.") for n in range(25)))
        assert len(store.json("show")["facts"]) == 25

        (store.folder / "typed.md").write_text("- Dana signs the contracts.\n")
        [hit] = (await call("recall", query="who signs"))["hits"]
        resource = await client.read_resource("mem://topics/typed")
        assert resource.contents[0].text == "- Dana signs the contracts.\n"
        assert hit["id"] in (await client.get_prompt("consolidate")).messages[0].content.text
        await call("forget", refs=[hit["id"]])
        assert (await call("recall", query="who signs"))["hits"] == []
        assert (await client.call_tool("write", {"text": "The door code is 4821"})).is_error
        return client.protocol_version


GENERATIONS = [("legacy", "2025-11-25"), ("auto", "2026-07-28")]


@pytest.mark.parametrize(("mode", "version"), GENERATIONS)
def test_the_python_client(store, mode, version):
    server = StdioServerParameters(
        command=store.binary, args=["mcp", "--structured"], env=store.environment
    )
    assert asyncio.run(converse(store, server, mode)) == version


@pytest.mark.parametrize(("mode", "version"), GENERATIONS)
def test_the_python_client_over_http(store, mode, version):
    headers = {"Authorization": f"Bearer {store.token('-a', 'main')}"}
    with store.served() as url:
        http = httpx2.AsyncClient(headers=headers, trust_env=False)
        server = streamable_http_client(f"{url}/mcp/local/main?structured", http_client=http)
        assert asyncio.run(converse(store, server, mode)) == version


@pytest.mark.parametrize("over_http", [False, True])
@pytest.mark.parametrize("generation", ["handshake", "stateless"])
def test_the_typescript_clients(store, generation, over_http):
    with store.served() as url:
        address = [f"{url}/mcp/local/main?structured", store.token("-a", "main")]
        store.node("mcp-client.ts", generation, *(address if over_http else []))
    kinds = [operation["kind"] for operation in store.json("history", "-n", "50")["operations"]]
    assert kinds == ["forget"] + ["write"] * 26
