"""`coatcheck records`."""

from itertools import zip_longest
from typing import TYPE_CHECKING, Annotated, Literal

import msgspec
import typer

from coatcheck.cli.common import JsonFlag, new_app, notice, print_json, print_table
from coatcheck.cli.reading import FullFlag, Limit, YesFlag, archive, confirm, counted, duration, one_line, say, when
from coatcheck.model import jsonio
from coatcheck.model.exchange import Status
from coatcheck.model.limits import MIB

if TYPE_CHECKING:
    from coatcheck.history.records.reader import FieldChange, Record, RecordSummary

app = new_app("See what each masking and restoring step did.")

SessionOption = Annotated[str | None, typer.Option(metavar="ID", help="Only this session.")]

_SOURCES = {
    "context": "the conversation in a request",
    "tool_result": "new tool results",
    "request": "the body, captured just before it was sent",
    "reply": "a restored reply",
    "tool_call": "a tool call",
}
_STATUSES = {
    "ok": "ok",
    "rules-only": "rules-only: the name model failed, so only the rules ran",
    "failed": "failed: nothing was sent",
    "blocked": "blocked",
}
_SHOWN_ROWS, _SHOWN_LINES, _LINE_CHARACTERS, _LEAD_CHARACTERS = 30, 6, 200, 60


@app.command("list")
def list_records(
    session: SessionOption = None,
    source: Annotated[
        Literal["context", "tool_result", "request", "reply", "tool_call"] | None, typer.Option(help="Only this step.")
    ] = None,
    status: Annotated[Status | None, typer.Option(help="Only this status.")] = None,
    kind: Annotated[str | None, typer.Option("--type", metavar="TYPE", help="Only with a hit of this type.")] = None,
    limit: Limit = 100,
    as_json: JsonFlag = False,
) -> None:
    """List records, the newest first."""
    from coatcheck.history.records.reader import RecordFilter

    with archive() as stored:
        which = RecordFilter(stored.records_session(session) if session else None, source, status, kind)
        found, state = stored.records.page(which, limit + 1), stored.records.status()
    if as_json:
        print_json(found[:limit])
    elif found:
        rows = (
            (r.id, when(r.time), r.session_id, r.source, r.status, one_line(r.subject, 40), _all_hits(r))
            for r in found[:limit]
        )
        print_table(("ID", "TIME", "SESSION", "SOURCE", "STATUS", "SUBJECT", "HITS"), rows)
        used = f"{state.disk_bytes / MIB:.1f} of {state.keep_bytes / MIB:.1f} MiB"
        notice(f"{counted(state.records, 'record')} in {used}. Open one with `coatcheck records show {found[0].id}`")
    else:
        notice("no record matches" if state.records else "no records")
    if len(found) > limit:
        notice(f"these are the latest {limit}; --limit shows more")
    if state.failed_to_persist:
        notice(f"{counted(state.failed_to_persist, 'request')} could not be recorded")


def _hits(counts: dict[str, int]) -> str:
    return ", ".join(f"{count} {kind}" for kind, count in counts.items()) or "-"


def _all_hits(record: "RecordSummary") -> str:
    if not record.unmasked_counts:
        return _hits(record.hit_counts)
    return f"{_hits(record.hit_counts)}; NOT MASKED: {_hits(record.unmasked_counts)}".removeprefix("-; ")


@app.command()
def show(
    record_id: Annotated[str, typer.Argument(metavar="ID", help="A record's id, or the start of it.")],
    reveal: Annotated[bool, typer.Option("--reveal", help="Print the real values.")] = False,
    full: FullFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Show what came in beside what went out. Real values stay hidden without --reveal."""
    with archive() as stored:
        record = stored.records.get(record_id, reveal=reveal)
    if as_json:
        print_json(record)
        return
    _print_facts(record)
    most = None if full else _SHOWN_ROWS
    for hits, last_column in ((record.unmasked, "NOT MASKED"), (record.hits, "PLACEHOLDER")):
        if hits:
            say()
            rows = ((h.path, f"{h.start}-{h.end}", h.type, h.detector, h.length, h.placeholder) for h in hits[:most])
            print_table(("FIELD", "AT", "TYPE", "DETECTOR", "LENGTH", last_column), rows)
    for change in record.fields[:most]:
        _print_change(change, full)
    sides = {"What came in": record.before, "What went out": record.after}
    for heading, side in sides.items() if full else ():
        if side:
            say(f"\n{heading}", bold=True)
            say(msgspec.json.format(jsonio.dumps_text(side).encode()).decode())
    if record.before and not full:
        notice("--full prints both sides whole" + "; --reveal shows the values" * (record.revealable and not reveal))


def _print_facts(record: "Record") -> None:
    was_sent = record.status != "failed"
    say(f"Record {record.id}: {_SOURCES[record.source]}", bold=True)
    facts = {
        "Session": record.session_id,
        "Project": ", ".join(filter(None, [record.project, record.agent])),
        "Subject": record.subject,
        "Time": f"{when(record.time)}, in {duration(record.seconds)}",
        "Status": _STATUSES[record.status],
        "Reason": record.reason,
        "Hits": _hits(record.hit_counts),
        "In clear": record.unmasked_counts
        and _hits(record.unmasked_counts) + ". The provider has these: see `coatcheck audit`" * was_sent,
        "Unknown": "an earlier release wrote it, so a hit may have been masked only after it was sent"
        * (not record.verified and bool(record.hits)),
        "Cut": "the snapshot was larger than record.max_record_bytes" * record.truncated,
        "Scrubbed": "a value in it was recognized only later" * record.scrubbed,
        "Body": "not kept: record.include_original is false" * (not record.revealable and not record.before),
    }
    for name, value in facts.items():
        if value:
            say(f"{name:<10}{value}")


def _print_change(change: "FieldChange", full: bool) -> None:
    say(f"\n{change.path}", bold=True)
    before, after = change.before.split("\n"), change.after.split("\n")
    kept = set(before) & set(after)
    pairs = list(zip_longest(*([line for line in side if line not in kept] for side in (before, after)), fillvalue=""))
    for old, new in pairs[: None if full else _SHOWN_LINES]:
        same = next((n for n, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), 0)
        start = 0 if full else max(same - _LEAD_CHARACTERS, 0)
        for label, line, color in (("in ", old, "red"), ("out", new, "green")):
            if line:
                say(
                    f"  {label}  " + (line if full else "…" * bool(start) + one_line(line[start:], _LINE_CHARACTERS)),
                    color,
                )
    if not full and len(pairs) > _SHOWN_LINES:
        say(f"  … {counted(len(pairs) - _SHOWN_LINES, 'more line')}", dim=True)


@app.command()
def clear(
    session: SessionOption = None,
    everything: Annotated[bool, typer.Option("--all", help="Every session's, which is the default.")] = False,
    yes: YesFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Delete records. History stays."""
    if session is not None and everything:
        raise typer.BadParameter("give --session or --all, not both")
    with archive() as stored:
        session_id = None if session is None else stored.records_session(session)
        confirm(f"Delete the records of {f'session {session_id}' if session_id else 'all sessions'}?", yes)
        cleared = stored.clear_records(session_id)
    if as_json:
        print_json({"cleared": cleared})
    else:
        print(f"Deleted {counted(cleared, 'record')}.")
