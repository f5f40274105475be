"""Which API a path belongs to, and how each provider words an error."""

import re
from dataclasses import dataclass
from http import HTTPStatus

from coatcheck.model.jsonio import JsonObject
from coatcheck.model.sessions import Purpose
from coatcheck.wire.anthropic import ANTHROPIC
from coatcheck.wire.api import Api
from coatcheck.wire.chat import CHAT
from coatcheck.wire.gemini import GEMINI
from coatcheck.wire.responses import RESPONSES


@dataclass(frozen=True, slots=True)
class Route:
    api: Api | None
    purpose: Purpose = Purpose.TURN
    takes_note: bool = True


UNKNOWN = Route(None, Purpose.OTHER, takes_note=False)

# By the end of the path, since providers and proxies put what they like before it.
_ROUTES = [
    (re.compile(pattern), route)
    for pattern, route in {
        r"/threads/[^/]+/messages$": UNKNOWN,
        r"/messages/count_tokens$|/count-tokens:rawPredict$": Route(ANTHROPIC, Purpose.COUNT),
        r"/messages$|/publishers/anthropic/.*:(streamR|r)awPredict$": Route(ANTHROPIC),
        r"/chat/completions$": Route(CHAT),
        r"/responses/input_tokens$": Route(RESPONSES, Purpose.COUNT),
        r"/responses/compact$": Route(RESPONSES, Purpose.COMPACTION),
        r"/responses$": Route(RESPONSES),
        r"/responses/resp[^/]*$": Route(RESPONSES, Purpose.OTHER, takes_note=False),
        r":countTokens$": Route(GEMINI, Purpose.COUNT, takes_note=False),
        r"/cachedContents$": Route(GEMINI, Purpose.OTHER),
        r":(streamG|g)enerateContent$": Route(GEMINI),
    }.items()
]

_ANTHROPIC_TYPES = {401: "authentication_error", 403: "permission_error", 413: "request_too_large"}
_GOOGLE_STATUSES = {401: "UNAUTHENTICATED", 403: "PERMISSION_DENIED", 404: "NOT_FOUND", 502: "UNAVAILABLE"}


def route_for(path: str) -> Route:
    path = path.rstrip("/")
    return next((route for pattern, route in _ROUTES if pattern.search(path)), UNKNOWN)


def error_body(route: Route, upstream: str, status: int, message: str) -> JsonObject:
    """An unknown route's error takes the shape that its upstream's name suggests."""
    provider = route.api.name if route.api else upstream
    message = f"coatcheck: {message}"
    is_ours = status >= HTTPStatus.INTERNAL_SERVER_ERROR
    kind = "api_error" if is_ours else "invalid_request_error"
    if provider == "anthropic":
        return {"type": "error", "error": {"type": _ANTHROPIC_TYPES.get(status, kind), "message": message}}
    if provider == "gemini":
        name = _GOOGLE_STATUSES.get(status, "INTERNAL" if is_ours else "INVALID_ARGUMENT")
        return {"error": {"code": status, "message": message, "status": name}}
    return {"error": {"message": message, "type": kind, "param": None, "code": None}}
