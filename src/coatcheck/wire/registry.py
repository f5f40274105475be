"""The APIs that coatcheck knows, and which of them a path belongs to."""

import re

from coatcheck.model.sessions import Purpose
from coatcheck.wire.anthropic import ANTHROPIC
from coatcheck.wire.api import Api, Endpoint, Route
from coatcheck.wire.chat import CHAT
from coatcheck.wire.gemini import GEMINI
from coatcheck.wire.responses import RESPONSES

APIS: dict[str, Api] = {api.name: api for api in (ANTHROPIC, CHAT, RESPONSES, GEMINI)}

_ROUTES = [
    (re.compile(f"(?:{pattern})$"), Route(api, endpoint, api))
    for api in APIS.values()
    for pattern, endpoint in api.endpoints.items()
]
_UNKNOWN = Endpoint(Purpose.OTHER, takes_note=False)


def route_for(path: str, upstream: str = "") -> Route:
    path = path.rstrip("/")
    for pattern, route in _ROUTES:
        if pattern.search(path):
            return route
    # Most providers copy OpenAI's errors.
    return Route(None, _UNKNOWN, next((api for api in APIS.values() if upstream and api.upstream == upstream), CHAT))
