"""One trace from two sources: what is stored, and a page of the agent's own transcript.

What both hold is shown once. Nothing stored is dropped for a page that lacks it, and no node loses its parent.
"""

from collections import defaultdict
from difflib import SequenceMatcher
from typing import NamedTuple

from msgspec.structs import replace

from coatcheck.history import trace
from coatcheck.history.native.paging import NativeHistory, NativeInspection
from coatcheck.history.reader import SessionReader
from coatcheck.history.trace import Node
from coatcheck.history.turns import typed_text
from coatcheck.history.views import StoredEntry

_COMPARED_CHARACTERS = 80
_CLOCK_SLACK_SECONDS = 5
_PAGE_ENTRIES = 500
_TOOL_KINDS = ("call", "result")

_Key = tuple[str, ...]


class MergedTrace(NamedTuple):
    nodes: list[Node]
    inspection: NativeInspection


def read(reader: SessionReader, native: NativeHistory, last_entries: int | None, *, full: bool = False) -> MergedTrace:
    """Of a session's end, or with None of all of it."""
    page = native.page(reader.session.id, None, last_entries or _PAGE_ENTRIES, full=full)
    entries = page.entries
    while page.has_more and not last_entries:
        page = native.page(reader.session.id, page.cursor, _PAGE_ENTRIES, full=full)
        entries += page.entries
    # The two sources cut a conversation into entries differently, and the page must not outreach what is compared.
    stored = trace.read(reader, last_entries and 2 * last_entries, full=full)
    return MergedTrace(merge(stored, entries[::-1], full=full), page.inspection)


def merge(stored: list[Node], page: list[StoredEntry], *, full: bool = False) -> list[Node]:
    """`page` is oldest first."""
    # As if the page were not the first: then a result whose call lies outside it hangs on its turn.
    native = list(trace.entry_nodes(page, 2, full))
    outcomes = {node.parent_id: node.status for node in native if node.kind == "result"}
    native = [
        replace(node, status=outcomes.get(node.id, node.status)) if node.kind == "call" else node for node in native
    ]
    twins = _twins(stored, native)
    prompts = {entry.id for entry in page if typed_text(entry)}
    ids = {native_id: stored[at].id for native_id, at in twins.items()}

    merged = list(stored)
    following: dict[int, list[Node]] = defaultdict(list)
    at = _start(stored, native, twins)
    for node in native:
        if node.id in twins:
            twin = merged[twins[node.id]]
            status = node.status if twin.status == "pending" else twin.status
            merged[twins[node.id]] = replace(twin, source="both", status=status)
            at = max(at, twins[node.id])
        else:
            while node.id in prompts and _goes_on(stored, at, twins):
                at += 1
            parent_id = ids.get(node.parent_id or "", node.parent_id)
            following[at].append(replace(node, key=node.id, source="native", parent_id=parent_id))
    nodes = _placed(following[-1], stored, -1, prompts)
    for at, node in enumerate(merged):
        nodes += [node, *_placed(following[at], stored, at, prompts)] if at in following else [node]
    return _with_covered_turns(nodes)


def _twins(stored: list[Node], native: list[Node]) -> dict[str, int]:
    """For each native node that is stored too, its place there. Compared from the end, which is where a page lies."""
    call_ids = {node.call_id or "" for node in stored} & {node.call_id or "" for node in native}
    places = [at for at, node in enumerate(stored) if node.kind not in ("turn", "event")][::-1]
    stored_keys, native_keys = _keys(stored, call_ids), _keys(native, call_ids)
    ours, theirs = [stored_keys[stored[at].id] for at in places], [native_keys[node.id] for node in native[::-1]]
    blocks = SequenceMatcher(None, ours, theirs).get_matching_blocks()
    twins = {native[-1 - b - step].id: places[a + step] for a, b, size in blocks for step in range(size)}
    # The same words, said again after the stored ones, are another message.
    later = {node.id: node.time - _CLOCK_SLACK_SECONDS for node in native if node.kind not in _TOOL_KINDS}
    twins = {native_id: at for native_id, at in twins.items() if stored[at].time >= later.get(native_id, 0)}
    # Parallel calls finish in any order.
    taken = set(twins.values())
    tools = {stored_keys[stored[at].id]: at for at in places if stored[at].kind in _TOOL_KINDS and at not in taken}
    return twins | {
        node.id: tools.pop(native_keys[node.id])
        for node in native
        if node.id not in twins and native_keys[node.id] in tools
    }


def _keys(nodes: list[Node], shared_call_ids: set[str]) -> dict[str, _Key]:
    """Some agents give a call another id than the provider did. A message without words is known by its first call."""
    keys: dict[str, _Key] = {}
    for node in nodes:
        words = " ".join(node.text.split())[:_COMPARED_CHARACTERS]
        if node.kind in _TOOL_KINDS and node.call_id in shared_call_ids:
            keys[node.id] = node.kind, node.call_id
        elif node.kind == "result":
            keys[node.id] = node.kind, *keys.get(node.parent_id or "", (node.name, words))
        else:
            keys[node.id] = node.kind, node.name, words
        if node.kind == "call" and keys.get(node.parent_id or "") == ("message", "assistant", ""):
            keys[node.parent_id or ""] = "message", *keys[node.id]
    return keys


def _start(stored: list[Node], native: list[Node], twins: dict[str, int]) -> int:
    """The stored node that the page's head comes after, or -1."""
    if first := next((node for node in native if node.id in twins), None):
        at = twins[first.id] - 1
        if first is native[0] or at < 0 or stored[at].kind != "turn" or first.name != "user":
            return at
        return at - 1
    began = native[0].time if native else 0.0
    return max((at for at, node in enumerate(stored) if node.time <= began), default=-1)


def _goes_on(stored: list[Node], at: int, twins: dict[str, int]) -> bool:
    """Whether the next stored node is the same turn's and the page lacks it, so that a new turn must wait for it."""
    return 0 <= at < len(stored) - 1 and stored[at + 1].kind != "turn" and at + 1 not in twins.values()


def _placed(nodes: list[Node], stored: list[Node], at: int, prompts: set[str]) -> list[Node]:
    """Gives the native nodes that follow a stored one their turn, and times that keep the order."""
    number, earliest = (stored[at].turn, stored[at].time) if at >= 0 else (0, 0.0)
    turn_id = next((node.id for node in reversed(stored[: at + 1]) if node.kind == "turn"), None)
    latest = next((node.time for node in stored[at + 1 :] if node.kind not in ("turn", "event")), float("inf"))
    ends_turn = at + 1 == len(stored) or stored[at + 1].kind == "turn"
    placed = []
    for node in nodes:
        earliest = min(max(node.time, earliest), latest)
        if turn_id is None or (node.id in prompts and ends_turn):
            turn_id = f"turn of {node.id}"
            placed.append(Node(turn_id, turn_id, "turn", None, number, earliest, "turn", "completed", source="native"))
        placed.append(replace(node, turn=number, time=earliest, parent_id=node.parent_id or turn_id))
    return placed


def _with_covered_turns(nodes: list[Node]) -> list[Node]:
    """The page covers a turn only if it holds all of its messages and calls, the agent's system text aside."""
    said = [node for node in nodes if node.kind in ("message", *_TOOL_KINDS) and node.name != "system"]
    covered = {node.turn for node in said if node.source == "both"} - {node.turn for node in said if not node.source}
    return [
        replace(node, source="both") if node.kind == "turn" and not node.source and node.turn in covered else node
        for node in nodes
    ]
