"""The bridge as its users see it: who may call, what a tool is, and how an agent reaches it."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Protocol

from msgspec import Struct

SERVER_NAME = "coatcheck"
"""Agents put it before the name of each tool."""
TOKEN_VARIABLE = "COATCHECK_BRIDGE_TOKEN"
URL_VARIABLE = "COATCHECK_BRIDGE_URL"
HISTORY_TOOLS = ("history_list", "history_search", "history_read")


@dataclass(frozen=True, slots=True)
class Grant:
    """What one credential stands for."""

    adapter: str
    instance: str
    generation: str
    tools: frozenset[str]
    session_id: str | None = None
    """None until the agent has said which session it is."""


@dataclass(frozen=True, slots=True)
class Call:
    """One running call of a bridge tool, with what its caller may do."""

    grant: Grant
    ended: threading.Event = field(default_factory=threading.Event)
    """Set when the caller has hung up or its credential is revoked. A tool that waits must wait on this."""


class Arguments(Struct, forbid_unknown_fields=True):
    """A tool's input. The model is shown its docstring as the tool's description, and its fields as the schema."""


@dataclass(frozen=True, slots=True, repr=False)
class Result:
    """What a bridge tool answers."""

    data: Any
    """Sent as JSON, with `[hidden: LABEL]` for each placeholder."""
    verbatim: str = ""
    """Sent after it as plain text, unchanged and in one piece, so that the gateway finds each secret in it whole."""


@dataclass(frozen=True, slots=True)
class Tool:
    """One tool that the bridge offers to agents."""

    name: str
    arguments: type[Arguments]
    run: Callable[[Any, Call], Result]
    """Runs on a worker thread. The message of a `CoatcheckError` goes to the model."""
    read_only: bool = True


class Bridge(Protocol):
    """One generation's bridge."""

    @property
    def url(self) -> str: ...

    @property
    def token(self) -> str:
        """For the agent's environment alone, as `TOKEN_VARIABLE`."""

    def bind_session(self, session_id: str, leaving: str | None = None) -> None:
        """Once: another id after that is an error, unless `leaving` names the session that it replaces."""

    def revoke(self) -> None:
        """Refuses every later request and ends the running ones. Any thread may call it, any number of times."""
