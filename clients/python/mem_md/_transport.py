"""The two ways to a store. Both take a command's JSON and give its JSON back."""

import json
import os
import subprocess
import sysconfig
from contextlib import closing, suppress
from dataclasses import dataclass, field
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

from .errors import failure, from_answer

# Longer than the server takes to give up by itself.
TIMEOUT = 60


@dataclass(frozen=True)
class Transport:
    root: str | os.PathLike[str] | None
    url: str | None
    token: str | None = field(repr=False)
    program: str | None

    def __post_init__(self) -> None:
        if (self.url is None) != (self.token is None) or (self.url is not None and self.root):
            hint = "give `url` and `token` for a server, or neither for a store on this machine"
            raise failure("usage", "`root`, `url` and `token` do not fit together", hint)
        if self.url is not None and urlsplit(self.url).scheme not in ("http", "https"):
            raise failure("usage", "`url` is no HTTP address", "give one such as http://mem:8420")

    def call(self, kind: str, name: str | None, command: str, fields: dict[str, Any]) -> Any:
        """Runs a command on the `kind` of thing, "agent" or "tenant", that has this name."""
        body = json.dumps(fields).encode()
        send = self._run if self.url is None else self._post
        output, fault = send(kind, name, command, body)
        try:
            answer = json.loads(output)
        except ValueError:
            answer = None
        if not (isinstance(answer, dict) and "warnings" in answer):
            raise failure("unreachable", fault, "check that it is `mem`, and is up to date")
        if "error" in answer:
            raise from_answer(answer)
        return answer

    def _run(self, kind: str, name: str | None, command: str, body: bytes) -> tuple[bytes, str]:
        program = self.program or _own_program()
        words = [program, "--json", "call", command]
        words += [] if name is None else [f"--{kind}={name}"]
        words += [] if self.root is None else [f"--root={os.fspath(self.root)}"]
        try:
            ran = subprocess.run(words, input=body, capture_output=True, check=False)
        except OSError as cause:
            raise failure("unreachable", f"cannot run {program}: {cause}", "install mem") from cause
        return ran.stdout, f"{program} exited with {ran.returncode} and no answer"

    def _post(self, kind: str, name: str | None, command: str, body: bytes) -> tuple[bytes, str]:
        if name is None:
            raise failure("usage", "no agent is named", "a server has no default; give TENANT/NAME")
        names = [name]
        if kind == "agent":
            names = name.split("/", 1) if "/" in name else ["local", name]
        url = urlsplit(self.url or "")
        parts = [url.path.rstrip("/"), "v1", f"{kind}s", *(quote(it, safe="") for it in names)]
        token = (self.token or "").strip()
        headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        # Unlike urllib, this follows no redirect, which would take the token along.
        connect = HTTPSConnection if url.scheme == "https" else HTTPConnection
        try:
            with closing(connect(url.hostname or "", url.port, timeout=TIMEOUT)) as connection:
                connection.connect()
                # A server that hangs up on a body has said why.
                with suppress(ConnectionError):
                    connection.request("POST", "/".join([*parts, command]), body, headers)
                response = connection.getresponse()
                return response.read(), f"{url.hostname} answered with status {response.status}"
        except (OSError, HTTPException) as cause:
            message = f"{url.hostname} gave no answer: {cause}"
            raise failure("unreachable", message, "check that `mem serve` runs there") from cause


def _own_program() -> str:
    """Returns the program that came with this package, which need not be on PATH."""
    # `pip install --target` puts the scripts beside the packages.
    folders = [Path(__file__).parent.parent / "bin", Path(sysconfig.get_path("scripts"))]
    folders.append(Path(sysconfig.get_path("scripts", sysconfig.get_preferred_scheme("user"))))
    return next((str(it / "mem") for it in folders if (it / "mem").is_file()), "mem")
