"""Which session a request of Copilot CLI belongs to, and what it is for."""

import re

from coatcheck.agents.requests import Headers, dig, first_id, route_purpose, system_contents
from coatcheck.model.jsonio import Json
from coatcheck.model.sessions import Caller, Purpose

_KIND_HEADER = "x-interaction-type"
_PURPOSES = {"conversation-compaction": Purpose.COMPACTION, "conversation-background": Purpose.OTHER}
_SESSION_FOLDER = re.compile(r"Session folder: [^\n]*/session-state/([0-9a-f-]{36})")


def recognises(headers: Headers) -> bool:
    """With the user's own key it has no name in its headers. Pi and opencode send the same ones to GitHub."""
    return headers.get("user-agent", "").startswith("copilot/") or (
        "x-initiator" in headers and "copilot-integration-id" not in headers
    )


def identify(headers: Headers, body: Json, path: str) -> Caller:
    purpose = route_purpose(path) or _PURPOSES.get(headers.get(_KIND_HEADER, ""), Purpose.TURN)
    return Caller("copilot", first_id(headers.get("x-client-session-id")) or _session_in(body), purpose=purpose)


def _session_in(body: Json) -> str | None:
    """With the user's own key, only the system text names the session."""
    for content in system_contents(body):
        for text in [dig(part, "text") for part in content] if isinstance(content, list) else [content]:
            if isinstance(text, str) and (found := _SESSION_FOLDER.search(text)):
                return found[1]
    return None
