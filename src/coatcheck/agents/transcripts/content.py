"""Pieces of a message that look alike in every agent's format."""

import re

from coatcheck.agents.transcripts.rows import records, string
from coatcheck.model.entries import Part, TextPart, ToolCallPart
from coatcheck.model.jsonio import Json, JsonObject, dumps_text

_MEDIA = {
    "image": "[image]",
    "input_image": "[image]",
    "input_audio": "[audio]",
    "document": "[file]",
    "file": "[file]",
    "input_file": "[file]",
}


def blocks(content: Json) -> list[JsonObject]:
    """Content as a list of blocks, whether it is stored as that, as one block or as a string."""
    if isinstance(content, str):
        return [{"type": "text", "text": content}]
    if isinstance(content, list):
        return records([{"type": "text", "text": item} if isinstance(item, str) else item for item in content])
    return records([content])


def block_text(block: JsonObject) -> str:
    """A block's text. Media is named, and its bytes are left out."""
    return _MEDIA.get(string(block.get("type"))) or string(block.get("text"))


def output_text(output: Json) -> str:
    """A tool's output as one text. What is not text or media stays JSON."""
    if output is None or isinstance(output, str):
        return output or ""
    return "\n".join(
        block_text(block) or ("" if "text" in block else dumps_text(block)) for block in blocks(output)
    ) or ("" if blocks(output) or output == [] else dumps_text(output))


def call_part(call_id: str, name: str, arguments: Json) -> ToolCallPart:
    """How a call ended is told by its result alone, so that the call's entry need not change."""
    return ToolCallPart(call_id, name, "pending", arguments)


def result_part(call_id: str, name: str, text: str, *, failed: bool) -> ToolCallPart:
    if failed:
        return ToolCallPart(call_id, name, "failed", error=text)
    return ToolCallPart(call_id, name, "completed", result=text)


def typed_texts(parts: list[Part]) -> list[str]:
    return [part.text for part in parts if isinstance(part, TextPart) and not part.injected]


class InjectedContext:
    """Tells what an agent put into a user's message from what the user typed."""

    def __init__(self, tags: str, openings: tuple[str, ...] = ()) -> None:
        """`tags` wrap context that may come before typed text. One of `openings` starts a text that is all context."""
        self._tag = re.compile(rf"\s*<({'|'.join(tags.split())})(?:\s[^<>]{{0,500}})?>")
        self._openings = openings

    def split(self, text: str, *, injected: bool = False) -> list[Part]:
        if not text:
            return []
        if injected or text.startswith(self._openings):
            return [TextPart(text, injected=True)]
        end = 0
        while opened := self._tag.match(text, end):
            closing = f"</{opened[1]}>"
            closed = text.find(closing, opened.end())
            end = closed + len(closing) if closed >= 0 else len(text)
        if not end:
            return [TextPart(text)]
        if typed := text[end:].lstrip():
            return [TextPart(text[:end], injected=True), TextPart(typed)]
        return [TextPart(text, injected=True)]
