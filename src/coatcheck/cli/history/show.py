"""`history show`."""

from textwrap import indent
from typing import TYPE_CHECKING, Annotated

import typer

from coatcheck.cli.common import JsonFlag, notice, print_json
from coatcheck.cli.reading import FullFlag, Limit, SessionId, archive, counted, say

if TYPE_CHECKING:
    from coatcheck.history.export.layout import Block

_COLORS = {"user": "blue", "assistant": "green", "tool": "yellow", "error": "red"}
_SHOWN_LINES = {"prompt": 60, "prose": 60, "tool": 8, "error": 8, "aside": 1}
_LINE_CHARACTERS = 110


def show(
    session_id: SessionId,
    start: Annotated[
        int | None, typer.Option("--from", min=1, max=2**31, metavar="N", help="Begin at entry N, not near the end.")
    ] = None,
    limit: Limit = 100,
    full: FullFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Read a session: its latest entries, with long bodies cut."""
    from coatcheck.history.export import layout

    with archive() as stored:
        reader = stored.history.find(session_id)
        session, total = reader.session, reader.session.counts.entries
        first = start or (1 if full else max(total - limit + 1, 1))
        last = total if full else min(first + limit - 1, total)
        entries, children = list(reader.entries(first, last, full=full)), stored.history.children(session.id)
        turns = reader.turns(
            entries[0].turn if entries and first > 1 else 1, entries[-1].turn if last < total else None
        )
        facts, exposed = layout.facts(reader), reader.exposures.secrets
        sections = [] if as_json else list(layout.sections(entries, turns, reader.endings(), reader.exposures))
    has_more = len(entries) < total
    if as_json:
        contents = {"session": session, "turns": turns, "entries": entries, "children": children}
        print_json(contents | {"has_more": has_more, "exposed": exposed})
        return
    say(session.title or "Untitled session", bold=True)
    for name, value in facts.items():
        say(f"{name:<10}{value}", "red" if name == "Exposed" else None, dim=name != "Exposed")
    for child in children:
        say(f"{'Sub-agent':<10}{child.id}  {child.title or ''}", dim=True)
    is_cut = any(entry.payloads for entry in entries)
    for section in sections:
        say()
        say(section.heading, _COLORS.get(section.role), bold=True)
        for block in section.blocks:
            is_cut |= _print_block(block, full)
    if has_more:
        notice(f"these are entries {first} to {last} of {total}; --from N shows others, and --full all")
    elif is_cut:
        notice("long bodies are cut; --full shows them whole")


def _print_block(block: "Block", full: bool) -> bool:
    """True if it was cut."""
    lines = block.text.strip("\n").split("\n")
    most = len(lines) if full else _SHOWN_LINES[block.kind]
    text = shown = "\n".join(lines[:most])
    if not full and len(text) > most * _LINE_CHARACTERS:
        shown = text[: most * _LINE_CHARACTERS] + " …"
    elif len(lines) > most:
        shown += f"{' ' if most == 1 else chr(10)}… {counted(len(lines) - most, 'more line')}"
    if block.label:
        say(f"  {block.label}", "red" if block.kind == "error" else None, dim=block.kind == "aside")
    say(indent(shown, "    " if block.label else "  "), dim=block.kind in ("aside", "tool"))
    return shown != "\n".join(lines)
