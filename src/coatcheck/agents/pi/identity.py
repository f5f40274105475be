"""Which session a request of Pi belongs to, and what it is for."""

from coatcheck.agents.requests import Headers, first_id, route_purpose, system_purpose
from coatcheck.model.jsonio import Json
from coatcheck.model.sessions import Caller, Purpose

# Set by our extension: on most APIs Pi itself sends no id.
_SESSION_HEADER = "x-coatcheck-pi-session"
_SYSTEM_TEXTS = {"You are a context summarization assistant": Purpose.COMPACTION}


def recognises(headers: Headers) -> bool:
    return (
        _SESSION_HEADER in headers
        or headers.get("originator") == "pi"
        or headers.get("user-agent", "").startswith(("pi/", "pi ("))
    )


def identify(headers: Headers, body: Json, path: str) -> Caller:
    return Caller(
        "pi",
        first_id(headers.get(_SESSION_HEADER), headers.get("session-id")),
        purpose=route_purpose(path) or system_purpose(body, _SYSTEM_TEXTS) or Purpose.TURN,
    )
