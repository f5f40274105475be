"""Claude's signed thinking, which newer models bind to the system text, the tools and all earlier messages.

https://platform.claude.com/docs/build-with-claude/preserved-thinking
"""

import re
from collections.abc import Collection, Iterator
from functools import partial

from coatcheck.model import jsonio
from coatcheck.model.jsonio import Json, JsonObject, member, objects
from coatcheck.wire.signed_prefix import PrefixPart, SignedPrefix

_MARKER = "cache_control"
_SIGNATURE_FIELDS = {"thinking": "signature", "redacted_thinking": "data"}
_STALE = re.compile(r"invalid\W+signature\W+in\W+(redacted_)?thinking|bound to a different conversation", re.IGNORECASE)
_BLOCK_PATH = re.compile(r"messages\.(\d{1,9})\.content\.(\d{1,9})")


def _signature(block: Json) -> str:
    """Empty for any block but signed thinking."""
    signature = block.get(_SIGNATURE_FIELDS.get(str(block.get("type")))) if isinstance(block, dict) else None
    return signature if isinstance(signature, str) else ""


def _blocks(holder: JsonObject, key: str) -> list[Json]:
    """Agents write a text as a string or as a block, by whether it has a cache marker in that turn."""
    value = holder.get(key)
    return [{"text": value, "type": "text"}] if isinstance(value, str) else value if isinstance(value, list) else []


def _compared(block: Json) -> Json:
    if not isinstance(block, dict):
        return block
    return {key: block[key] for key in sorted(block) if key != _MARKER and block[key] is not None}


def _runs(blocks: list[Json]) -> list[tuple[int, int]]:
    """The ranges between signed blocks, empty ones too. Agents may drop old thinking and keep the rest."""
    signed = [at for at, block in enumerate(blocks) if _signature(block)]
    return list(zip([0, *(at + 1 for at in signed)], [*signed, len(blocks)], strict=True))


def _replace(holder: JsonObject, key: str, start: int, end: int, blocks: list[Json]) -> None:
    if isinstance(holder[key], str) and len(blocks) == 1:
        holder[key] = blocks[0]["text"]
        return
    current = _blocks(holder, key)
    if len(blocks) == end - start:
        blocks = list(map(_written_like, current[start:end], blocks))
    elif markers := [block[_MARKER] for block in objects(current[start:end]) if _MARKER in block]:
        blocks[-1][_MARKER] = markers[-1]
    holder[key] = [*current[:start], *blocks, *current[end:]]


def _written_like(current: Json, block: Json) -> Json:
    """The block with what `_compared` took from it, as the agent has that now."""
    if not isinstance(current, dict) or not isinstance(block, dict):
        return block
    return {key: value for key, value in current.items() if key in block or key == _MARKER or value is None} | block


def _parts(request: JsonObject) -> list[PrefixPart]:
    parts: list[PrefixPart] = []
    is_bound = False

    def add(kind: str, holder: JsonObject, key: str, start: int, end: int) -> None:
        blocks = [_compared(block) for block in _blocks(holder, key)[start:end]]
        parts.append(PrefixPart(kind, blocks, is_bound, partial(_replace, holder, key, start, end)))

    # From the end, since a part is bound by what follows it.
    for message in reversed(objects(request.get("messages"))):
        for start, end in reversed(_runs(_blocks(message, "content"))):
            if start < end:
                add(str(message.get("role")), message, "content", start, end)
            is_bound = is_bound or start > 0
    for key in ("tools", "system"):
        for at in reversed(range(len(_blocks(request, key)))):
            add(key, request, key, at, at + 1)
    return parts[::-1]


def _produced(reply: list[Json]) -> JsonObject:
    events = objects(reply)
    if len(events) == 1 and "content" in events[0]:
        return {"role": "assistant", "content": events[0]["content"]}
    blocks: dict[Json, JsonObject] = {}
    pieces: dict[tuple[Json, str], list[str]] = {}
    for event in events:
        index, delta = event.get("index"), member(event, "delta")
        if event.get("type") == "content_block_start":
            blocks[index] = dict(member(event, "content_block"))
        elif event.get("type") == "content_block_delta" and index in blocks:
            if "citation" in delta:
                blocks[index]["citations"] = [*objects(blocks[index].get("citations")), delta["citation"]]
            for field in ("text", "signature", "partial_json"):
                if isinstance(delta.get(field), str):
                    pieces.setdefault((index, field), []).append(delta[field])
    for (index, field), texts in pieces.items():
        if field == "partial_json":
            blocks[index]["input"] = jsonio.loads_or_none("".join(texts)) or {}
        else:
            blocks[index][field] = str(blocks[index].get(field) or "") + "".join(texts)
    return {"role": "assistant", "content": list(blocks.values())}


def _signed_blocks(request: JsonObject) -> Iterator[tuple[tuple[int, int], JsonObject]]:
    for message_at, message in enumerate(objects(request.get("messages"))):
        for block_at, block in enumerate(_blocks(message, "content")):
            if _signature(block):
                yield (message_at, block_at), block


def _reasoning(request: JsonObject) -> dict[str, str]:
    return {_signature(block): str(block.get("thinking") or "") for _, block in _signed_blocks(request)}


def _refused(request: JsonObject, error: Json) -> list[str]:
    """The error names the first stale block, and every later one is stale with it."""
    # Clouds and proxies wrap the message in errors of their own.
    message = jsonio.dumps_text(error)
    if not _STALE.search(message):
        return []
    path = _BLOCK_PATH.search(message)
    first = (int(path[1]), int(path[2])) if path else (0, 0)
    signed = {place: _signature(block) for place, block in _signed_blocks(request)}
    return [signature for place, signature in signed.items() if place >= first or first not in signed]


def _without(request: JsonObject, signatures: Collection[str]) -> list[Json]:
    messages = []
    for message in request["messages"]:
        blocks = _blocks(message, "content") if isinstance(message, dict) else []
        kept = [block for block in blocks if _signature(block) not in signatures]
        if len(kept) == len(blocks):
            messages.append(message)
        elif kept:
            messages.append({**message, "content": kept})
    return messages


SIGNED_PREFIX = SignedPrefix(parts=_parts, produced=_produced, reasoning=_reasoning, refused=_refused, without=_without)
