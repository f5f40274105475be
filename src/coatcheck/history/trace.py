"""A session as a tree: turns hold messages and events, a message holds its calls, and a call its result."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Literal

from msgspec import Struct

from coatcheck.history.reader import SessionReader
from coatcheck.history.views import StoredEntry, StoredEvent, Turn, turn_id
from coatcheck.model import jsonio
from coatcheck.model.entries import ReasoningPart, TextPart, ToolCallPart
from coatcheck.model.text import shorten

_PREVIEW_CHARACTERS = 200
_SHOWN_AS_NODES = ("turn.accepted", "tool.called", "tool.finished")

NodeKind = Literal["turn", "message", "reasoning", "call", "result", "event"]


class Node(Struct, omit_defaults=True):
    id: str
    key: str
    """What the node stands for. Two nodes with one key say the same thing twice."""
    kind: NodeKind
    parent_id: str | None
    turn: int
    time: float
    name: str
    """The role, the tool or the event's type."""
    status: str | None = None
    call_id: str | None = None
    follows: str | None = None
    """The message before this one, on its branch."""
    text: str = ""
    abandoned: bool = False
    source: Literal["native", "both"] | None = None
    """In a merged trace, if the agent's own transcript holds it."""


class TraceProblem(Struct):
    problem: Literal["duplicate id", "duplicate key", "missing parent", "order goes backwards", "call without result"]
    node_id: str
    turn: int


def read(reader: SessionReader, last_entries: int | None, *, full: bool = False) -> list[Node]:
    """Of a session's end, or with None of all of it. A node whose parent is outside the page hangs on its turn."""
    counts = reader.session.counts
    first = max(counts.entries - last_entries + 1, 1) if last_entries else 1
    nodes = list(entry_nodes(reader.entries(first, full=full), first, full))
    first_turn, since = (nodes[0].turn, nodes[0].time) if first > 1 and nodes else (1, 0.0)
    first_event = max(counts.events - 4 * last_entries + 1, 1) if last_entries else 1
    for event in reader.events(first_event, counts.events - first_event + 1):
        if (
            event.type not in _SHOWN_AS_NODES
            and (event.time or 0) >= since
            and (event.turn >= first_turn or first == 1)
        ):
            nodes.append(_event_node(reader.session.id, event))
    return _in_order([_turn_node(turn) for turn in reader.turns(first_turn)], nodes)


def _in_order(turns: list[Node], nodes: list[Node]) -> list[Node]:
    """Entries keep their stored order, even a wrong one, for `check` to find. Events are placed by their time."""
    marks = sorted(turns + [node for node in nodes if node.kind == "event"], key=lambda node: node.turn)[::-1]
    ordered = []
    for node in (node for node in nodes if node.kind != "event"):
        while marks and _comes_before(marks[-1], node):
            ordered.append(marks.pop())
        ordered.append(node)
    return ordered + marks[::-1]


def _comes_before(mark: Node, node: Node) -> bool:
    return mark.turn < node.turn or (mark.turn == node.turn and (mark.kind == "turn" or mark.time < node.time))


def _turn_node(turn: Turn) -> Node:
    name = f"turn {turn.number}"
    return Node(turn.id, name, "turn", None, turn.number, turn.started_at, name, turn.status, text=turn.error or "")


def _event_node(session_id: str, event: StoredEvent) -> Node:
    key, parent = f"event {event.seq}", turn_id(session_id, event.turn) if event.turn else None
    time, text = event.time or 0.0, event_text(event)
    return Node(f"e{event.seq}", key, "event", parent, event.turn, time, event.type, call_id=event.call_id, text=text)


def event_text(event: StoredEvent) -> str:
    return " ".join(f"{name}={value}" for name, value in event.data.items() if value)


def call_text(call: ToolCallPart, role: str) -> str:
    if role == "tool":
        return call.error or call.result or ""
    return call.arguments if isinstance(call.arguments, str) else jsonio.dumps_text(call.arguments)


def entry_nodes(entries: Iterable[StoredEntry], first: int, full: bool) -> Iterator[Node]:
    calls: dict[str, str] = {}
    ids: dict[int, str] = {}

    def node(entry: StoredEntry, node_id: str, key: str, kind: NodeKind, parent: str, name: str, text: str) -> Node:
        text = text if full else shorten(text, _PREVIEW_CHARACTERS)
        return Node(
            node_id, key, kind, parent, entry.turn, entry.time or 0.0, name, text=text, abandoned=entry.abandoned
        )

    for entry in entries:
        before = entry.parent_seq or 0
        follows = ids.get(before, f"entry {before}") if before >= first else None
        ids[entry.seq] = entry.id
        if entry.role != "tool" or not entry.parts:
            texts = [part for part in entry.parts if isinstance(part, TextPart)]
            said = "\n".join(part.text for part in sorted(texts, key=lambda part: part.injected))
            message = node(entry, entry.id, f"entry {entry.seq}", "message", entry.turn_id, entry.role, said)
            message.follows, message.status = (
                follows,
                "failed" if entry.error else "summary" if entry.compaction else None,
            )
            yield message
        for position, part in enumerate(entry.parts):
            part_id = f"{entry.id}.{position}"
            if isinstance(part, ReasoningPart):
                yield node(entry, part_id, part_id, "reasoning", entry.id, "reasoning", part.text)
            elif isinstance(part, ToolCallPart):
                text = call_text(part, entry.role)
                if entry.role == "tool":
                    parent = calls.get(part.id, entry.turn_id if first > 1 else f"call {part.id}")
                    key = f"result of {parent}" if part.id in calls and not entry.abandoned else part_id
                    tool = node(entry, part_id if position else entry.id, key, "result", parent, part.name, text)
                    tool.follows = follows
                else:
                    calls[part.id] = part_id
                    tool = node(entry, part_id, f"call {part.id} in {entry.id}", "call", entry.id, part.name, text)
                tool.status, tool.call_id = part.status, part.id
                yield tool


def check(nodes: list[Node]) -> list[TraceProblem]:
    ids, keys = Counter(node.id for node in nodes), Counter(node.key for node in nodes)
    finished = {node.turn for node in nodes if node.kind == "turn" and node.status != "running"}
    findings = []
    for node in nodes:
        if ids[node.id] > 1:
            findings.append(TraceProblem("duplicate id", node.id, node.turn))
        elif keys[node.key] > 1:
            findings.append(TraceProblem("duplicate key", node.id, node.turn))
        if any(parent and parent not in ids for parent in (node.parent_id, node.follows)):
            findings.append(TraceProblem("missing parent", node.id, node.turn))
        if node.kind == "call" and node.status == "pending" and node.turn in finished and not node.abandoned:
            findings.append(TraceProblem("call without result", node.id, node.turn))
    for before, after in pairwise(node for node in nodes if node.kind not in ("turn", "event")):
        if after.time < before.time or after.turn < before.turn:
            findings.append(TraceProblem("order goes backwards", after.id, after.turn))
    return findings
