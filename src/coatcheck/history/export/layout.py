"""A session as people read it. The terminal, Markdown and HTML only dress this."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal

import msgspec

from coatcheck.history.endings import Endings
from coatcheck.history.exposure_marks import ExposureMarks
from coatcheck.history.reader import SessionReader
from coatcheck.history.views import StoredEntry, Turn
from coatcheck.model import jsonio
from coatcheck.model.entries import Part, ReasoningPart, TextPart, ToolCallPart
from coatcheck.model.text import without_escapes

_ENDINGS = {
    "refused": "was refused",
    "stopped": "was stopped",
    "never ran": "never ran",
    "never finished": "never finished",
}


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


@dataclass(frozen=True, slots=True)
class Chapter:
    """A session, or one of its sub-agents."""

    title: str
    facts: dict[str, str]
    sections: Iterator[Section]


def chapters(reader: SessionReader) -> Iterator[Chapter]:
    yield _chapter(reader, reader.session.title or "Untitled session")
    for child in reader.sub_agents():
        yield _chapter(child, f"Sub-agent: {child.session.title or 'untitled'}")


def _chapter(reader: SessionReader, title: str) -> Chapter:
    shown = sections(reader.entries(full=True), reader.turns(), reader.endings(), reader.exposures)
    return Chapter(title, facts(reader), shown)


def local_time(time: float | None) -> str:
    return datetime.fromtimestamp(time or 0).strftime("%Y-%m-%d %H:%M:%S")


def facts(reader: SessionReader) -> dict[str, str]:
    session, usage = reader.session, reader.session.usage
    exposed = (
        f"{each.label} {'went' if each.certain else 'may have gone'} to the provider in clear"
        for each in reader.exposures.secrets
    )
    given = {
        "Session": session.id,
        "Parent": session.parent_id,
        "Agent": session.adapter,
        "Model": session.model,
        "Project": session.project,
        "Started": local_time(session.started_at),
        "Tokens": f"{usage.input_tokens:,} in ({usage.cache_read_tokens:,} cached), {usage.output_tokens:,} out",
        "Exposed": "; ".join(exposed),
    }
    return {name: value for name, value in given.items() if value}


def sections(
    entries: Iterable[StoredEntry], turns: list[Turn], endings: Endings, exposures: ExposureMarks
) -> Iterator[Section]:
    """A turn that failed ends with its error."""
    failed = [turn for turn in reversed(turns) if turn.error]
    for entry in entries:
        while failed and failed[-1].number < entry.turn:
            yield _failure(failed.pop())
        notes = ["summary"] * entry.compaction + ["abandoned"] * entry.abandoned
        notes += ["cut short"] * bool(entry.error and entry.role != "user")
        heading = " · ".join([entry.role.title(), local_time(entry.time), *notes])
        blocks = (block for part in entry.parts for block in _blocks(entry, part, endings))
        marked = [replace(block, text=exposures.mark(without_escapes(block.text))) for block in blocks]
        yield Section(entry.role, heading, marked)
    yield from map(_failure, reversed(failed))


def _failure(turn: Turn) -> Section:
    if turn.stopped:
        return Section("stopped", f"Turn {turn.number} was stopped · {local_time(turn.finished_at)}", [])
    heading = f"Turn {turn.number} failed · {local_time(turn.finished_at)}"
    return Section("error", heading, [Block("error", "", turn.error or "")])


def _blocks(entry: StoredEntry, part: Part, endings: Endings) -> Iterator[Block]:
    if isinstance(part, ReasoningPart):
        yield Block("aside", "Reasoning", part.text)
    elif isinstance(part, TextPart) and (part.injected or entry.role == "system"):
        yield Block("aside", "Added by the agent" if part.injected else "Instructions", part.text)
    elif isinstance(part, TextPart):
        yield Block("prose" if entry.role == "assistant" else "prompt", "", part.text)
    else:
        yield from _call_blocks(entry, part, _ENDINGS.get(endings.of(entry, part) or ""))


def _call_blocks(entry: StoredEntry, call: ToolCallPart, ending: str | None) -> Iterator[Block]:
    name = call.name or "a tool"
    if entry.role != "tool":
        yield Block("tool", f"Call {name}, which {ending}" if ending else f"Call {name}", _arguments(call))
    if call.result is not None:
        yield Block("tool", f"{name} {ending}" if ending else f"Result of {name}", call.result)
    if call.error is not None and ending:
        yield Block("tool", f"{name} {ending}", call.error)
    elif call.error is not None:
        yield Block("error", f"{name} was blocked" if call.status == "blocked" else f"{name} failed", call.error)


def _arguments(call: ToolCallPart) -> str:
    """A field a line, with text as it is: a script or a file is unreadable as a JSON string."""
    if not isinstance(call.arguments, dict):
        return _plain(call.arguments)
    values = {name: _plain(value) for name, value in call.arguments.items()}
    return "\n".join(name + (":\n" if "\n" in value else ": ") + value for name, value in values.items())


def _plain(value: jsonio.Json) -> str:
    return value if isinstance(value, str) else msgspec.json.format(jsonio.dumps_text(value), indent=0)
