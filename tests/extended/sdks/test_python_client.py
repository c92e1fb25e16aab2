"""The Python package, on a store of this machine and against a server."""

import asyncio
import json
import pickle
import subprocess
import sys
from http.client import HTTPConnection
from pathlib import Path
from typing import TypedDict

import jsonschema
import mem_md
import openapi_spec_validator
import pytest
from langgraph.graph import START, StateGraph
from langgraph.store.base import BaseStore, InvalidNamespaceError
from langgraph.store.memory import InMemoryStore
from mem_md import AsyncTenant, Memory, Tenant
from mem_md.langgraph import MemStore

TOP = Path(__file__).parents[3]


@pytest.fixture
def document(store):
    with store.served() as url:
        connection = HTTPConnection(url.removeprefix("http://"))
        connection.request("GET", "/openapi.json")
        return json.load(connection.getresponse())


def test_the_generated_files_are_current(store):
    subprocess.run(
        [sys.executable, TOP / "scripts/generate_clients.py", store.binary, "--check"], check=True
    )


def test_each_answer_is_as_the_openapi_document_says(place, document):
    openapi_spec_validator.validate(document)
    memory, seen = Tenant("salon", **place).customer("+1 415 555 0134"), set()
    send = memory._call

    def checked(command, fields):
        operation = document["paths"][f"/v1/agents/{{tenant}}/{{agent}}/{command}"]["post"]
        given = {name: value for name, value in fields.items() if value is not None}
        answer = send(command, fields)
        for value, part in (
            (given, operation["requestBody"]),
            (answer, operation["responses"]["200"]),
        ):
            schema = part["content"]["application/json"]["schema"]
            jsonschema.validate(value, schema | {"components": document["components"]})
        seen.add(command)
        return answer

    memory._call = checked
    memory.write_batch(
        [{"text": "Likes tea.", "key": "drink"}, {"text": "Tea at four."}], topic="t"
    )
    assert memory.update("t#drink", "Likes green tea.")["replaced"]["text"] == "Likes tea."
    fact = memory.write("-5 degrees is cold. 🥶")["fact"]
    assert (
        memory.pin(fact["id"])["fact"]["pinned"] and not memory.unpin(fact["id"])["fact"]["pinned"]
    )
    assert memory.recall("green", explain=True)["hits"][0]["key"] == "drink"
    assert memory.show("t")["fields"] == {"drink": "Likes green tea."}
    memory.log("Any tea?", conversation="c", role="user")
    memory.set_state("c", "Asked for tea.", expect=memory.state("c")["revision"])
    assert "Asked for tea." in memory.context("Hello", conversation="c")["text"]
    assert memory.search("tea")["hits"][0]["text"] == "Any tea?"
    assert memory.conversations()["conversations"][0]["id"] == "c"
    assert "green" in memory.run_tool(memory.list_tools()["tools"][0]["name"], {})["content"]
    assert "t.md" in memory.tool({"command": "view", "path": "/memories"})["content"]
    memory.move([fact["id"]], "weather")
    assert memory.archive("weather")["moved"] == memory.restore("weather")["restored"] == 1
    assert memory.consolidate()["rejected"] == memory.review()["proposals"] == []
    assert "green" in memory.brief()["brief"]
    memory.forget(["t#drink"])
    assert memory.history(limit=1)["operations"][0]["id"] == memory.undo()["undone"]["id"]
    assert memory.export()["facts"] == memory.status()["facts"] == 3
    assert memory.purge("green", yes=True)["facts"] == 1
    assert memory.remove(yes=True)["removed"] == [fact["agent"]]
    assert seen == {it.rsplit("/", 1)[1] for it in document["paths"] if "{agent}" in it}


def test_errors_are_exceptions_by_kind(place):
    salon = Tenant("salon", **place)
    memory = salon.agent("ana")
    for error, fail in [
        (mem_md.SecretError, lambda: memory.write("The door code is 4821")),
        (mem_md.NotFoundError, lambda: memory.forget(["aaaaaaaa"])),
        (mem_md.ConflictError, lambda: memory.set_state("c", "New.", expect="aaaaaaaa")),
        (mem_md.LimitError, lambda: memory.write("word " * 2_000_000)),
        (mem_md.UsageError, lambda: memory.remove()),
        (mem_md.UsageError, lambda: MemStore(salon)),
        (mem_md.UsageError, lambda: Tenant(None)),
        (mem_md.InvalidNameError, lambda: salon.agent("../other/bob").recall()),
        (mem_md.UnreachableError, lambda: Memory("a", program="/nowhere/mem").recall()),
    ]:
        with pytest.raises(error) as raised:
            fail()
        assert pickle.loads(pickle.dumps(raised.value)).hint in str(raised.value)
    if "url" in place:
        with pytest.raises(mem_md.ForbiddenError):
            Memory("other/bob", **place).recall()
        with pytest.raises(mem_md.UnauthorizedError):
            Memory("salon/ana", url=place["url"], token="wrong").recall()


def test_the_async_client_writes_side_by_side(place):
    async def run():
        memory = await AsyncTenant("salon", **place).customer("cus_AbC1")
        await asyncio.gather(*(memory.write(f"Shelf {n} holds paper.") for n in range(25)))
        return await memory.show()

    assert len(asyncio.run(run())["facts"]) == 25


VALUES = [
    {"text": "Likes tea."},
    {"text": "likes  tea"},
    {"text": " two\n\nlines "},
    {"text": "**bold**: <!-- 2020-01-01 pinned --> %%aside%% ^block"},
    {"text": '{"looks": "like JSON"}'},
    {"text": "[ ] not a task"},
    {"text": "- not a list:"},
    {"text": "# No heading"},
    {"text": ""},
    {},
    {"n": 1, "nested": {"list": [1.5, None, True]}, "名": "a  b <!-- c -->"},
    {"n": 1, "nested": {"list": [1.5, None, True]}, "名": "a b <!-- c -->"},
]


def test_the_langgraph_store_gives_back_what_it_was_given(place):
    store = MemStore(Tenant("salon", **place), customer=0)
    for value in VALUES:
        store.put(("ana", "notes"), "k", value)
        assert store.get(("ana", "notes"), "k").value == value
    assert len(store.search(("ana",))) == 1

    Tenant("salon", **place).customer("ben").write("Likes jazz.", topic="Music Taste")
    [item] = store.search(("ben",))
    assert store.get(item.namespace, item.key).value == {"text": "Likes jazz."}
    store.delete(item.namespace, item.key)
    assert store.search(("ben",)) == []


@pytest.mark.parametrize("customer", [0, 1, None])
def test_the_langgraph_store_answers_as_the_reference_store_does(place, customer):
    salon = Tenant("salon", **place)
    own = MemStore(salon.agent("all")) if customer is None else MemStore(salon, customer=customer)
    ana, other = [("users",) * (customer or 0) + (name,) for name in ("cus_AbC1", "cus_abc1")]

    def answers(store):
        spaces = [ana, other] + [
            (*ana, *it) for it in [["general"], ["archive", "a/b"], ["Notes"], ["notes", "é"]]
        ]
        for number, namespace in enumerate(spaces):
            for key in "Key", "key", "a b#*:":
                store.put(namespace, key, {"n": number, "key": key})
        store.delete(ana, "key")
        store.delete(ana, "absent")

        def found(prefix, **more):
            return sorted(
                (it.namespace, it.key, it.value["n"])
                for it in store.search(prefix, limit=99, **more)
            )

        return [
            store.get(ana, "key"),
            store.get(ana, "Key").value,
            found(ana),
            found((*ana, "notes")),
            found(ana, filter={"n": {"$gte": 3}, "key": "key"}),
            len(store.search(ana, limit=5, offset=12)),
            store.list_namespaces(prefix=ana),
            store.list_namespaces(prefix=ana, max_depth=len(ana) + 1, offset=1),
            store.list_namespaces(prefix=ana, suffix=("*", "é")),
        ]

    assert answers(own) == answers(InMemoryStore())
    if customer is not None:
        with pytest.raises(InvalidNamespaceError):
            own.list_namespaces()


def test_a_graph_finds_shared_and_capped_facts_and_no_other_customers(store, place):
    class Visit(TypedDict):
        phone: str
        question: str
        found: list

    async def look(state: Visit, *, store: BaseStore):
        items = await store.asearch((state["phone"], "notes"), query=state["question"], limit=2)
        return {"found": sorted(item.value["text"] for item in items)}

    salon = Tenant("salon", **place)
    salon.agent("shared").write("Saturday hours are 9 to 13.")
    (store.home / "store/mem.yaml").write_text("reads: [shared]\ncaps: {topic: {hard: 600}}\n")
    items = MemStore(salon, customer=0)
    items.put(("+14155550134", "notes"), "day", {"text": "Prefers Saturday."})
    for number in range(20):
        items.put(("+14155550134", "notes"), f"k{number}", {"text": f"Locker {number} is taken."})
    assert items.get(("+14155550134", "notes"), "day").value == {"text": "Prefers Saturday."}
    assert len(items.search(("+14155550134",), limit=99)) == 21
    graph = StateGraph(Visit).add_node(look).add_edge(START, "look").compile(store=items)

    def found(phone):
        return asyncio.run(graph.ainvoke({"phone": phone, "question": "saturday"}))["found"]

    assert found("+14155550134") == ["Prefers Saturday.", "Saturday hours are 9 to 13."]
    assert found("+14155550135") == ["Saturday hours are 9 to 13."]
