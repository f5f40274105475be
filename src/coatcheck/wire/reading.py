"""What the readers of the four APIs share."""

import re
from dataclasses import dataclass, field

from coatcheck.model import jsonio
from coatcheck.model.entries import Entry, Part, ReasoningPart, Role, SideUsage, TextPart, ToolCallPart, Usage
from coatcheck.model.jsonio import Json, JsonObject

# Agents wrap what they add to a prompt in a tag that says so, such as <system-reminder> or <environment_context>.
_TAG = re.compile(
    r"<(INSTRUCTIONS|current_datetime|(?:local-)?command-[a-z]{1,10}"
    r"|[a-z_-]{1,40}[ _-](?:reminder|context|instructions|notification|aborted))>"
)
_CONTEXT_TAG = re.compile(r"^(?:#[^\n]{1,300}\n\n(?=<INSTRUCTIONS>)| {0,20})" + _TAG.pattern, re.MULTILINE)
_INTERRUPTIONS = ("[Request interrupted by user]", "[Request interrupted by user for tool use]")
_MISSING_REPLY = "[The previous response was interrupted before it completed.]"
_LARGEST_COUNT = 2**31 - 1


@dataclass(slots=True)
class Reply:
    """A provider's reply in any API, as history reads it."""

    parts: list[Part] = field(default_factory=list)
    id: str | None = None
    model: str | None = None
    usage: Usage | None = None
    error: str = ""
    finished: bool = False
    """The provider marked the end. A stream without that was cut."""
    side_usage: tuple[SideUsage, ...] = ()


def table(value: Json) -> JsonObject:
    return value if isinstance(value, dict) else {}


def objects(value: Json) -> list[JsonObject]:
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, dict)]


def string(value: Json) -> str:
    return value if isinstance(value, str) else ""


def count(value: Json) -> int:
    return value if isinstance(value, int) and 0 <= value <= _LARGEST_COUNT else 0


def blocks(content: Json) -> list[JsonObject]:
    """Content is a string, a block, or a list of either."""
    items = content if isinstance(content, list) else (content,)
    return [item if type(item) is dict else {"text": item} for item in items if type(item) in (dict, str)]


def block_text(block: JsonObject) -> str:
    """A block without text, such as an image, is shown by its type."""
    if isinstance(text := block.get("text", block.get("refusal")), str):
        return text
    if (source := table(block.get("source"))).get("type") == "text":
        return string(source.get("data"))
    return f"[{string(block.get('type')).removeprefix('input_').removesuffix('_url') or 'data'}]"


def content_text(content: Json) -> str:
    if isinstance(content, str):
        return content
    if isinstance(content, dict) and "type" not in content:
        return jsonio.dumps_text(content)
    return "\n".join(map(block_text, blocks(content)))


def role_of(name: Json) -> Role:
    if name in ("assistant", "model"):
        return "assistant"
    return "system" if name in ("system", "developer") else "user"


def text_parts(role: Role, text: str) -> list[Part]:
    """A user's text is split into what was typed and what the agent added, which agents join in varying ways."""
    if role == "user" and text.startswith(_INTERRUPTIONS):
        marker, bracket, rest = text.partition("]")
        return [TextPart(marker + bracket, injected=True), *text_parts(role, rest.lstrip())]
    if role == "assistant" and text == _MISSING_REPLY:
        return [TextPart(text, injected=True)]
    # A pattern that begins with a fixed character is searched many times faster, and most texts have no tag.
    if role != "user" or "<" not in text or not _TAG.search(text):
        return [TextPart(text)] if text and not text.isspace() else []
    pieces, position = [], 0
    while (tag := _CONTEXT_TAG.search(text, position)) and (close := text.find(f"</{tag[1]}>", tag.end())) >= 0:
        end = close + len(f"</{tag[1]}>")
        pieces += [TextPart(text[position : tag.start()].strip()), TextPart(text[tag.start() : end], injected=True)]
        position = end
    pieces.append(TextPart(text[position:].strip() if position else text))
    return [piece for piece in pieces if piece.text]


def reasoning_parts(text: Json) -> list[Part]:
    return [ReasoningPart(text)] if string(text).strip() else []


def message(role: Role, content: Json) -> Entry:
    return Entry(role, [part for block in blocks(content) for part in text_parts(role, block_text(block))])


def call(call_id: Json, name: Json, arguments: Json) -> ToolCallPart:
    return ToolCallPart(string(call_id), string(name), "pending", arguments)


def parsed_arguments(text: Json) -> Json:
    """What is not valid JSON stays the text that it is."""
    try:
        return jsonio.loads(text or "{}") if isinstance(text, str) else text
    except (ValueError, RecursionError):
        return text


def result(call_id: Json, text: str, *, name: Json = "", failed: bool = False) -> Entry:
    if failed:
        return Entry("tool", [ToolCallPart(string(call_id), string(name), "failed", error=text)])
    return Entry("tool", [ToolCallPart(string(call_id), string(name), "completed", result=text)])


def error_text(body: JsonObject) -> str:
    error = body.get("error") or body
    return string(error) or string(table(error).get("message")) or jsonio.dumps_text(error)
