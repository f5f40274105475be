"""Answers to the first questions about a session: what is it doing, which tools ran, what went wrong."""

from collections import Counter
from typing import Literal

from msgspec import Struct

from coatcheck.history import trace
from coatcheck.history.reader import SessionReader
from coatcheck.history.usage import UsageTotal


class Runtime(Struct):
    state: Literal["idle", "waiting for the model", "waiting for a tool"]
    """As last recorded. An agent that was killed stays in the state that it was in."""
    turn: int | None
    turn_status: str | None
    model: str | None
    last_activity: float


class ToolUse(Struct):
    id: str | None
    name: str
    status: str | None
    turn: int
    time: float
    arguments: str
    seconds: float | None = None
    result: str | None = None
    error: str | None = None


class FailedStep(Struct):
    kind: Literal["turn", "tool", "blocked"]
    turn: int
    time: float
    name: str
    error: str


class Summary(Struct):
    turns: dict[str, int]
    messages: dict[str, int]
    tools: dict[str, int]
    failures: int
    compactions: int
    models: list[UsageTotal]


def runtime(reader: SessionReader) -> Runtime:
    session = reader.session
    turn = next(iter(reader.turns(session.counts.turns)), None)
    if turn is None:
        return Runtime("idle", None, None, session.model, session.updated_at)
    result = Runtime("idle", turn.number, turn.status, session.model, session.updated_at)
    if turn.status == "running":
        calls = [node for node in trace.read(reader, 50) if node.kind == "call" and node.turn == turn.number]
        is_pending = any(call.status == "pending" and not call.abandoned for call in calls)
        result.state = "waiting for a tool" if is_pending else "waiting for the model"
    return result


def tool_uses(nodes: list[trace.Node]) -> list[ToolUse]:
    uses = {n.id: ToolUse(n.call_id, n.name, n.status, n.turn, n.time, n.text) for n in nodes if n.kind == "call"}
    for node in nodes:
        if node.kind == "result" and (use := uses.get(node.parent_id or "")):
            use.seconds = node.time - use.time
            use.result, use.error = (node.text, None) if node.status == "completed" else (None, node.text)
    return list(uses.values())


def failures(reader: SessionReader, nodes: list[trace.Node]) -> list[FailedStep]:
    """Each failed request counts, also one that a retry made good."""
    found = [
        FailedStep("tool", u.turn, u.time, u.name, u.error or "") for u in tool_uses(nodes) if u.status == "failed"
    ]
    for event in reader.events():
        time, data = event.time or 0.0, event.data
        if event.type == "turn.failed":
            found.append(FailedStep("turn", event.turn, time, "", data.get("error") or ""))
        elif event.type == "tool.blocked":
            found.append(FailedStep("blocked", event.turn, time, data.get("name") or "", data.get("reason") or ""))
    return sorted(found, key=lambda failure: failure.time)


def summary(reader: SessionReader) -> Summary:
    nodes = trace.read(reader, None)
    return Summary(
        turns=Counter(str(node.status) for node in nodes if node.kind == "turn"),
        messages=Counter("tool" if n.kind == "result" else n.name for n in nodes if n.kind in ("message", "result")),
        tools=dict(Counter(node.name for node in nodes if node.kind == "call").most_common(20)),
        failures=len(failures(reader, nodes)),
        compactions=sum(node.kind == "event" and node.name == "compaction" for node in nodes),
        models=reader.usage("model"),
    )
