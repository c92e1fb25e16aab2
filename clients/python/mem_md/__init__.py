"""An AI agent's memory, kept by `mem`: in a store on this machine, or behind `mem serve`.

from mem_md import Tenant

memory = Tenant("salon").customer("cus_AbC1")
memory.write("Prefers mornings.", key="time")
print(memory.context("Can I book a cut?")["text"])
"""

from ._client import AsyncMemory, AsyncTenant, Memory, Tenant
from .errors import (
    AmbiguousError,
    BusyError,
    ConflictError,
    ForbiddenError,
    InvalidNameError,
    LimitError,
    MemError,
    NotFoundError,
    SecretError,
    StoreError,
    UnauthorizedError,
    UnconfirmedError,
    UnreachableError,
    UsageError,
)

__all__ = [
    "AmbiguousError",
    "AsyncMemory",
    "AsyncTenant",
    "BusyError",
    "ConflictError",
    "ForbiddenError",
    "InvalidNameError",
    "LimitError",
    "MemError",
    "Memory",
    "NotFoundError",
    "SecretError",
    "StoreError",
    "Tenant",
    "UnauthorizedError",
    "UnconfirmedError",
    "UnreachableError",
    "UsageError",
]
