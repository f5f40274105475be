"""Reading a few facts off a request of any shape, in time that does not grow with the conversation."""

from collections.abc import Iterator, Mapping

from coatcheck.model import jsonio
from coatcheck.model.jsonio import Json
from coatcheck.model.sessions import Purpose

Headers = Mapping[str, str]
Openings = Mapping[str, Purpose]
"""Words from the start of a prompt that an agent writes by itself, and what that prompt is for."""

_OPENING_LENGTH = 600
_LONGEST_ID = 200
_LONGEST_METADATA = 64 * 1024
_CONVERSATION_ROUTES = (
    "/messages",
    "/responses",
    "/chat/completions",
    "generatecontent",
    "/invoke",
    "/invoke-with-response-stream",
)
_COUNT_ROUTES = ("/count_tokens", "/count-tokens", ":counttokens", "/input_tokens")


def dig(value: Json, *keys: str) -> Json:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def first_id(*candidates: Json) -> str | None:
    return next((text for text in candidates if isinstance(text, str) and 0 < len(text) <= _LONGEST_ID), None)


def embedded_json(text: Json) -> Json:
    if not isinstance(text, str) or len(text) > _LONGEST_METADATA:
        return None
    try:
        return jsonio.loads(text)
    except (ValueError, RecursionError):
        return None


def route_purpose(path: str) -> Purpose | None:
    """None on the routes of a conversation, where only the body tells."""
    route = path.partition("?")[0].rstrip("/").lower()
    if route.endswith(_CONVERSATION_ROUTES):
        return None
    if route.endswith(_COUNT_ROUTES):
        return Purpose.COUNT
    return Purpose.COMPACTION if route.endswith("/responses/compact") else Purpose.OTHER


def system_contents(body: Json) -> list[Json]:
    """The system text, wherever the API keeps it: each is a text or a list of parts."""
    contents = [dig(body, "system"), dig(body, "instructions"), dig(body, "systemInstruction", "parts")]
    leading = (item for item in messages(body)[:2] if dig(item, "role") in ("system", "developer"))
    return contents + [dig(item, "content") for item in leading]


def system_purpose(body: Json, openings: Openings) -> Purpose | None:
    """By the system text."""
    return _purpose(system_contents(body), openings)


def prompt_purpose(body: Json, openings: Openings) -> Purpose | None:
    """By the last user message."""
    prompt = next((item for item in reversed(messages(body)[-3:]) if dig(item, "role") == "user"), None)
    return _purpose([dig(prompt, "content"), dig(prompt, "parts")], openings)


def messages(body: Json) -> list[Json]:
    lists = (dig(body, key) for key in ("messages", "input", "contents"))
    return next((items for items in lists if isinstance(items, list)), [])


def _purpose(contents: list[Json], openings: Openings) -> Purpose | None:
    texts = (text.lstrip() for content in contents for text in _openings(content))
    return next((purpose for text in texts for words, purpose in openings.items() if text.startswith(words)), None)


def _openings(content: Json) -> Iterator[str]:
    texts = [dig(part, "text") for part in content[-4:]] if isinstance(content, list) else [content]
    return (text[:_OPENING_LENGTH] for text in texts if isinstance(text, str))
