"""The agents that coatcheck knows: how to start each, and which of them made a request."""

from importlib import import_module
from typing import Protocol, cast

from coatcheck.agents.claude import identity as claude
from coatcheck.agents.codex import identity as codex
from coatcheck.agents.contract import Adapter
from coatcheck.agents.gemini import identity as gemini
from coatcheck.agents.opencode import identity as opencode
from coatcheck.agents.pi import identity as pi
from coatcheck.agents.requests import Headers
from coatcheck.agents.resources import Resources
from coatcheck.model.jsonio import Json
from coatcheck.model.sessions import Caller


class _Identity(Protocol):
    def recognises(self, headers: Headers) -> bool: ...

    def identify(self, headers: Headers, body: Json, path: str) -> Caller: ...


# Pi and opencode come first: under a subscription login they borrow headers of Claude Code and Codex.
_IDENTITIES: dict[str, _Identity] = {"pi": pi, "opencode": opencode, "claude": claude, "codex": codex, "gemini": gemini}

AGENT_NAMES = tuple(sorted(_IDENTITIES))


def load_adapter(name: str | None) -> Adapter:
    """Without a name, the adapter for any other program."""
    return cast(Adapter, import_module(f"coatcheck.agents.{name}.launch" if name else "coatcheck.agents.program"))


def load_resources(name: str) -> Resources:
    return cast(Resources, import_module(f"coatcheck.agents.{name}.resources"))


def identify(headers: Headers, body: Json, path: str, adapter: str | None) -> Caller | None:
    """Header names are in lower case. `adapter` is the launch's; without one the headers tell the agent."""
    identity = _IDENTITIES.get(adapter or "") or next(
        (identity for identity in _IDENTITIES.values() if identity.recognises(headers)), None
    )
    return identity.identify(headers, body, path) if identity else None
