"""Which session a request of opencode belongs to, and what it is for."""

from coatcheck.agents.requests import Headers, first_id, route_purpose, system_purpose
from coatcheck.model.jsonio import Json
from coatcheck.model.sessions import Caller, Purpose

_SESSION_HEADERS = ("x-opencode-session-id", "x-opencode-session")
_SYSTEM_TEXTS = {
    "You are a title generator": Purpose.TITLE,
    "You are a context summarization agent": Purpose.COMPACTION,
}


def recognises(headers: Headers) -> bool:
    return any(name in headers for name in _SESSION_HEADERS) or headers.get("user-agent", "").startswith("opencode/")


def identify(headers: Headers, body: Json, path: str) -> Caller:
    return Caller(
        "opencode",
        first_id(*map(headers.get, (*_SESSION_HEADERS, "x-session-id"))),
        first_id(headers.get("x-opencode-parent-session-id"), headers.get("x-parent-session-id")),
        purpose=route_purpose(path) or system_purpose(body, _SYSTEM_TEXTS) or Purpose.TURN,
    )
