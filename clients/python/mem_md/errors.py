"""An exception for each kind of failure."""

from typing import Any


class MemError(Exception):
    """Any failure. `answer` is the whole JSON object, with any part that succeeded."""

    def __init__(self, answer: dict[str, Any]) -> None:
        super().__init__(answer)
        self.answer = answer
        self.kind: str = answer["error"]["kind"]
        self.message: str = answer["error"]["message"]
        self.hint: str = answer["error"]["hint"]

    def __str__(self) -> str:
        return f"{self.message}; {self.hint}"


class UsageError(MemError):
    """The request makes no sense as given."""


class InvalidNameError(MemError):
    """A tenant, agent, topic, key or section cannot have this name."""


class SecretError(MemError):
    """The guard refused a secret."""


class NotFoundError(MemError):
    """The fact, topic, operation or agent does not exist."""


class AmbiguousError(MemError):
    """The request could mean more than one thing."""


class ConflictError(MemError):
    """Memory changed in a way that the request did not expect."""


class UnconfirmedError(MemError):
    """The change would destroy a suspected secret, which takes `yes=True`."""


class LimitError(MemError):
    """The text is over a cap or a limit."""


class UnauthorizedError(MemError):
    """The token is missing, wrong or revoked."""


class ForbiddenError(MemError):
    """The token does not reach this agent or command."""


class BusyError(MemError):
    """The server has no room or time for the request just now."""


class UnreachableError(MemError):
    """The server or the `mem` program gave no answer."""


class StoreError(MemError):
    """The store's settings, files, disk or model failed. `kind` says which."""


_BY_KIND: dict[str, type[MemError]] = {
    "usage": UsageError,
    "name": InvalidNameError,
    "secret": SecretError,
    "not-found": NotFoundError,
    "ambiguous": AmbiguousError,
    "conflict": ConflictError,
    "unconfirmed": UnconfirmedError,
    "limit": LimitError,
    "unauthorized": UnauthorizedError,
    "forbidden": ForbiddenError,
    "busy": BusyError,
    "unreachable": UnreachableError,
}


def from_answer(answer: dict[str, Any]) -> MemError:
    return _BY_KIND.get(answer["error"]["kind"], StoreError)(answer)


def failure(kind: str, message: str, hint: str) -> MemError:
    return from_answer({"warnings": [], "error": {"kind": kind, "message": message, "hint": hint}})
