"""Handles on an agent and on a tenant. They hold no connection, so any thread may share them."""

import asyncio
import os
from dataclasses import asdict
from typing import Any, ClassVar

from ._commands import AgentCommands, AsyncAgentCommands, AsyncTenantCommands, TenantCommands
from ._transport import Transport
from .errors import failure


class _Handle:
    _kind: ClassVar[str] = "agent"

    def __init__(
        self,
        name: str | None = None,
        *,
        root: str | os.PathLike[str] | None = None,
        url: str | None = None,
        token: str | None = None,
        program: str | None = None,
    ) -> None:
        """Give `url` and `token` for a server. Otherwise the store is on this machine, and `root`
        and an agent's name default as they do on the command line."""
        if self._kind == "tenant" and not name:
            raise failure("usage", "no tenant is named", "give its name, such as acme")
        self._name = name
        self._transport = Transport(root, url, token, program)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._name!r})"

    def _send(self, command: str, fields: dict[str, Any]) -> Any:
        return self._transport.call(self._kind, self._name, command, fields)


class _Blocking(_Handle):
    def _call(self, command: str, fields: dict[str, Any]) -> Any:
        return self._send(command, fields)


class _Async(_Handle):
    async def _call(self, command: str, fields: dict[str, Any]) -> Any:
        return await asyncio.to_thread(self._send, command, fields)


class Memory(_Blocking, AgentCommands):
    """One agent's memory, named `TENANT/NAME`. The first write creates it."""


class AsyncMemory(_Async, AsyncAgentCommands):
    """A `Memory` whose methods are awaited."""


class Tenant(_Blocking, TenantCommands):
    """The agents of one organisation."""

    _kind = "tenant"

    def agent(self, name: str) -> Memory:
        """Returns the agent of this name. For a name that a customer chose, use `customer`."""
        return Memory(f"{self._name}/{name}", **asdict(self._transport))

    def customer(self, id: str) -> Memory:
        """Returns the agent for any id, such as a phone number. The id is not stored."""
        return Memory(self.name(id)["agent"], **asdict(self._transport))


class AsyncTenant(_Async, AsyncTenantCommands):
    """A `Tenant` whose methods are awaited."""

    _kind = "tenant"

    def agent(self, name: str) -> AsyncMemory:
        """Returns the agent of this name. For a name that a customer chose, use `customer`."""
        return AsyncMemory(f"{self._name}/{name}", **asdict(self._transport))

    async def customer(self, id: str) -> AsyncMemory:
        """Returns the agent for any id, such as a phone number. The id is not stored."""
        return AsyncMemory((await self.name(id))["agent"], **asdict(self._transport))
