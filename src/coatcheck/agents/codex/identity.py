"""Which thread a request of Codex belongs to, and what it is for."""

from coatcheck.agents.requests import Headers, dig, embedded_json, first_id, messages, route_purpose
from coatcheck.model.jsonio import Json
from coatcheck.model.sessions import Caller, Purpose

_METADATA = "x-codex-turn-metadata"


def recognises(headers: Headers) -> bool:
    return _METADATA in headers or headers.get("originator", "").lower().startswith("codex")


def identify(headers: Headers, body: Json, path: str) -> Caller:
    metadata = embedded_json(headers.get(_METADATA) or dig(body, "client_metadata", _METADATA))
    root = first_id(headers.get("session-id"), headers.get("session_id"))
    thread = first_id(headers.get("thread-id"), dig(metadata, "thread_id"), root)
    parent = first_id(headers.get("x-codex-parent-thread-id"), dig(metadata, "parent_thread_id"), root)
    return Caller(
        "codex",
        thread,
        parent if parent != thread else None,
        first_id(dig(metadata, "turn_id")),
        route_purpose(path) or _purpose(metadata, body),
    )


def _purpose(metadata: Json, body: Json) -> Purpose:
    if dig(metadata, "thread_source") == "thread_title":
        return Purpose.TITLE
    kind = dig(metadata, "request_kind")
    if kind == "compaction" or any(dig(item, "type") == "compaction_trigger" for item in messages(body)[-2:]):
        return Purpose.COMPACTION
    return Purpose.TURN if kind in (None, "turn") else Purpose.OTHER
