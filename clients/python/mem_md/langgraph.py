"""A LangGraph store whose items are facts.

graph = builder.compile(store=MemStore(Tenant("salon"), customer=1))
store.put(("memories", customer_id), "time", {"text": "Prefers mornings."})
"""

import asyncio
import json
import operator
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from datetime import datetime, timezone
from typing import Any
from urllib.parse import unquote

from langgraph.store.base import (
    BaseStore,
    GetOp,
    InvalidNamespaceError,
    Item,
    ListNamespacesOp,
    MatchCondition,
    Op,
    PutOp,
    Result,
    SearchItem,
    SearchOp,
)

from ._client import Memory, Tenant
from .errors import NotFoundError, failure
from .types import Fact

Namespace = tuple[str, ...]

DEFAULT_TOPIC = "general"
# A label that is one of these would mean something else as the start of a topic.
TAKEN = (DEFAULT_TOPIC, "archive", "conversations", "memory")
UNLIMITED = 10**9
COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "$eq": operator.eq,
    "$ne": operator.ne,
    "$gt": operator.gt,
    "$gte": operator.ge,
    "$lt": operator.lt,
    "$lte": operator.le,
}


class MemStore(BaseStore):
    """With a `Tenant`, the label at position `customer` of a namespace picks the agent, and the
    other labels are the topic. With a `Memory`, the whole namespace is a topic of that agent."""

    def __init__(self, place: Tenant | Memory, *, customer: int | None = None) -> None:
        # A wrong guess would put all customers in one agent, and nothing would fail.
        if isinstance(place, Tenant) and customer is None:
            hint = 'pass customer=0 for namespaces such as (id, "notes"), or 1 for ("memories", id)'
            raise failure("usage", "it is not said which label is the customer's id", hint)
        self._place, self._at = place, customer or 0

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        return [self._run(op) for op in ops]

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        return await asyncio.to_thread(self.batch, list(ops))

    def _run(self, op: Op) -> Result:
        if isinstance(op, GetOp):
            return self._get(op)
        if isinstance(op, SearchOp):
            return self._search(op)
        if isinstance(op, ListNamespacesOp):
            return self._list(op)
        self._put(op)
        return None

    def _open(self, namespace: Namespace) -> tuple[Memory, str]:
        """Returns the memory and the topic of a namespace."""
        if isinstance(self._place, Memory):
            return self._place, _topic(namespace)
        if len(namespace) <= self._at:
            raise InvalidNamespaceError(
                f"label {self._at} of a namespace names the customer, and is missing; "
                "ids are not stored, so no operation spans customers"
            )
        rest = namespace[: self._at] + namespace[self._at + 1 :]
        return self._place.customer(namespace[self._at]), _topic(rest)

    def _namespace(self, fact: Fact, asked: Namespace) -> Namespace:
        """Returns the namespace of a fact that was found through `asked`."""
        labels = (
            () if fact["topic"] == DEFAULT_TOPIC else tuple(map(unquote, fact["topic"].split("/")))
        )
        if isinstance(self._place, Memory):
            return labels
        return (*labels[: self._at], asked[self._at], *labels[self._at :])

    def _find(self, memory: Memory, op: GetOp | PutOp) -> list[Fact]:
        """A topic that a person or a model named is not encoded, so all topics are looked at."""
        facts = (fact for fact in _facts(memory) if _key(fact) == op.key)
        return [fact for fact in facts if self._namespace(fact, op.namespace) == op.namespace]

    def _get(self, op: GetOp) -> Item | None:
        found = self._find(self._open(op.namespace)[0], op)
        return Item(**_fields(found[-1], op.namespace)) if found else None

    def _put(self, op: PutOp) -> None:
        memory, topic = self._open(op.namespace)
        # A fact with no key goes by its id, so that a put or a delete can reach it too.
        old = self._find(memory, op)
        topic = old[-1]["topic"] if old else topic
        if op.value is None:
            with suppress(NotFoundError):
                if old:
                    memory.forget([fact["id"] for fact in old])
            return
        key = old[-1]["key"] if old and old[-1]["key"] else _label(op.key)
        keyless = old[-1]["id"] if old and not old[-1]["key"] else None
        text = _text(op.value)
        if memory.write(text, topic=topic, key=key, replace=keyless)["fact"]["text"] != text:
            # mem took it for the old text with other spacing or another first letter, and kept that.
            exact = json.dumps(dict(op.value), ensure_ascii=False, separators=(",", ":"))
            memory.write(exact.replace("  ", " \\u0020"), topic=topic, key=key)

    def _search(self, op: SearchOp) -> list[SearchItem]:
        prefix = op.namespace_prefix
        memory, _ = self._open(prefix)
        found: list[tuple[Fact, float | None]]
        if op.query:
            hits = memory.recall(op.query, limit=UNLIMITED, budget=UNLIMITED)["hits"]
            found = [(hit, hit.get("score")) for hit in hits]
        else:
            found = [(fact, None) for fact in _facts(memory)]

        def namespace_of(fact: Fact) -> Namespace:
            # A shared fact is in none of the customer's namespaces, and is found from any.
            is_shared = own is not None and fact["agent"] not in (own, f"local/{own}")
            return prefix if is_shared else self._namespace(fact, prefix)

        own = memory._name
        items = (SearchItem(**_fields(it, namespace_of(it)), score=score) for it, score in found)
        wanted = [
            it
            for it in items
            if it.namespace[: len(prefix)] == prefix and _passes(it.value, op.filter or {})
        ]
        return wanted[op.offset : op.offset + op.limit]

    def _list(self, op: ListNamespacesOp) -> list[Namespace]:
        conditions = op.match_conditions or ()
        prefix = next((tuple(it.path) for it in conditions if it.match_type == "prefix"), ())
        if prefix[self._at : self._at + 1] == ("*",):
            prefix = prefix[: self._at]
        memory, _ = self._open(prefix)
        namespaces = {self._namespace(fact, prefix) for fact in _facts(memory)}
        matching = {
            it[: op.max_depth] for it in namespaces if all(_matches(it, c) for c in conditions)
        }
        return sorted(matching)[op.offset : op.offset + op.limit]


def _facts(memory: Memory) -> list[Fact]:
    today = datetime.now().astimezone().date().isoformat()
    return [it for it in memory.show(capped=True)["facts"] if (it["until"] or today) >= today]


def _label(text: str) -> str:
    """Percent-encodes all that a name in mem cannot hold or tell apart, capital letters included."""

    def is_kept(c: str) -> bool:
        return c in "-_@" or (c.isalnum() and c == unicodedata.normalize("NFKC", c).casefold())

    return "".join(c if is_kept(c) else "".join(f"%{b:02X}" for b in c.encode()) for c in text)


def _topic(labels: Namespace) -> str:
    topic = "/".join(map(_label, labels))
    if labels and labels[0] in TAKEN:
        return f"%{ord(topic[0]):02X}{topic[1:]}"
    return topic or DEFAULT_TOPIC


def _key(fact: Fact) -> str:
    return unquote(fact["key"]) if fact["key"] else fact["id"]


def _text(value: Mapping[str, Any]) -> str:
    """A value that is only a line of `text` is stored as that, for people to read."""
    text = value.get("text")
    is_plain = (
        isinstance(text, str) and text.strip() and text.isprintable() and _value(text) == value
    )
    return str(text) if is_plain else json.dumps(dict(value), ensure_ascii=False)


def _value(text: str) -> dict[str, Any]:
    with suppress(ValueError):
        if isinstance(value := json.loads(text), dict):
            return value
    return {"text": text}


def _fields(fact: Fact, namespace: Namespace) -> dict[str, Any]:
    day = datetime.fromisoformat(fact["date"] or "1970-01-01").replace(tzinfo=timezone.utc)
    value = _value(fact["text"])
    if fact["lead_in"]:
        value = {"text": f"{fact['lead_in']}\n{fact['text']}"}
    return {
        "namespace": namespace,
        "key": _key(fact),
        "value": value,
        "created_at": day,
        "updated_at": day,
    }


def _passes(value: Any, wanted: Any) -> bool:
    if not isinstance(wanted, dict):
        return bool(value == wanted)
    try:
        return all(
            COMPARISONS[name](value, it) if name.startswith("$") else _passes(value.get(name), it)
            for name, it in wanted.items()
        )
    except (AttributeError, TypeError):
        return False


def _matches(namespace: Namespace, condition: MatchCondition) -> bool:
    count = len(condition.path)
    part = (
        namespace[:count]
        if condition.match_type == "prefix"
        else namespace[len(namespace) - count :]
    )
    return count <= len(namespace) and all(
        it in ("*", own) for it, own in zip(condition.path, part)
    )
