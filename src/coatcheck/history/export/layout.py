"""A session as people read it. The terminal, Markdown and HTML only dress this."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

import msgspec

from coatcheck.history.views import Session, StoredEntry, Turn
from coatcheck.model import jsonio
from coatcheck.model.entries import Part, ReasoningPart, TextPart, ToolCallPart


@dataclass(frozen=True, slots=True)
class Block:
    kind: Literal["prompt", "prose", "aside", "tool", "error"]
    """Prose is the model's Markdown. An aside is folded away."""
    label: str
    text: str


@dataclass(frozen=True, slots=True)
class Section:
    role: str
    heading: str
    blocks: list[Block]


def local_time(time: float | None) -> str:
    return datetime.fromtimestamp(time or 0).strftime("%Y-%m-%d %H:%M:%S")


def facts(session: Session) -> dict[str, str]:
    usage = session.usage
    given = {
        "Session": session.id,
        "Parent": session.parent_id,
        "Agent": session.adapter,
        "Model": session.model,
        "Project": session.project,
        "Started": local_time(session.started_at),
        "Tokens": f"{usage.input_tokens:,} in ({usage.cache_read_tokens:,} cached), {usage.output_tokens:,} out",
    }
    return {name: value for name, value in given.items() if value}


def sections(entries: Iterable[StoredEntry], turns: list[Turn]) -> Iterator[Section]:
    """A turn that failed ends with its error."""
    failed = [turn for turn in reversed(turns) if turn.error]
    for entry in entries:
        while failed and failed[-1].number < entry.turn:
            yield _failure(failed.pop())
        notes = ["summary"] * entry.compaction + ["abandoned"] * entry.abandoned + ["cut short"] * bool(entry.error)
        heading = " · ".join([entry.role.title(), local_time(entry.time), *notes])
        yield Section(entry.role, heading, [block for part in entry.parts for block in _blocks(entry, part)])
    yield from map(_failure, reversed(failed))


def _failure(turn: Turn) -> Section:
    heading = f"Turn {turn.number} failed · {local_time(turn.finished_at)}"
    return Section("error", heading, [Block("error", "", turn.error or "")])


def _blocks(entry: StoredEntry, part: Part) -> Iterator[Block]:
    if isinstance(part, ReasoningPart):
        yield Block("aside", "Reasoning", part.text)
    elif isinstance(part, TextPart) and (part.injected or entry.role == "system"):
        yield Block("aside", "Added by the agent" if part.injected else "Instructions", part.text)
    elif isinstance(part, TextPart):
        yield Block("prose" if entry.role == "assistant" else "prompt", "", part.text)
    else:
        name = part.name or "a tool"
        if entry.role != "tool":
            yield Block("tool", f"Call {name}", _arguments(part))
        if part.result is not None:
            yield Block("tool", f"Result of {name}", part.result)
        if part.error is not None:
            yield Block("error", f"{name} was blocked" if part.status == "blocked" else f"{name} failed", part.error)


def _arguments(call: ToolCallPart) -> str:
    """A field a line, with text as it is: a script or a file is unreadable as a JSON string."""
    if not isinstance(call.arguments, dict):
        return _plain(call.arguments)
    values = {name: _plain(value) for name, value in call.arguments.items()}
    return "\n".join(name + (":\n" if "\n" in value else ": ") + value for name, value in values.items())


def _plain(value: jsonio.Json) -> str:
    return value if isinstance(value, str) else msgspec.json.format(jsonio.dumps_text(value), indent=0)
