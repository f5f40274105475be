"""Which session a request of Claude Code belongs to, and what it is for."""

from coatcheck.agents.requests import (
    Headers,
    dig,
    embedded_json,
    first_id,
    prompt_purpose,
    route_purpose,
    system_purpose,
)
from coatcheck.model.jsonio import Json
from coatcheck.model.sessions import Caller, Purpose

_SESSION_HEADER = "x-claude-code-session-id"
_PROMPTS = {
    "CRITICAL: Respond with TEXT ONLY": Purpose.COMPACTION,
    "Your task is to create a detailed summary of": Purpose.COMPACTION,
    "[SUGGESTION MODE:": Purpose.OTHER,
}
_SYSTEM_TEXTS = {"You are a helpful AI assistant tasked with summarizing conversations": Purpose.COMPACTION}


def recognises(headers: Headers) -> bool:
    # Not by its User-Agent, which Pi borrows under an Anthropic login.
    return _SESSION_HEADER in headers


def identify(headers: Headers, body: Json, path: str) -> Caller:
    session = first_id(headers.get(_SESSION_HEADER)) or first_id(
        dig(embedded_json(dig(body, "metadata", "user_id")), "session_id")
    )
    turn = first_id(headers.get("x-claude-code-prompt-id"))
    purpose = route_purpose(path) or _purpose(body)
    agent = first_id(headers.get("x-claude-code-agent-id"))
    if not (session and agent):
        return Caller("claude", session, None, turn, purpose)
    parent = first_id(headers.get("x-claude-code-parent-agent-id"))
    return Caller("claude", f"{session}:{agent}", f"{session}:{parent}" if parent else session, turn, purpose)


def _purpose(body: Json) -> Purpose:
    if not dig(body, "tools") and dig(body, "output_config", "format", "schema", "properties", "title"):
        return Purpose.TITLE
    if dig(body, "max_tokens") == 1:  # A probe of the quota or of a model's name.
        return Purpose.OTHER
    return prompt_purpose(body, _PROMPTS) or system_purpose(body, _SYSTEM_TEXTS) or Purpose.TURN
