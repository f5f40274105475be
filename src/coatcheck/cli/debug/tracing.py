"""`debug trace` and `signals`."""

import math
import sys
import time
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated

import typer

from coatcheck.cli.common import JsonFlag, notice, print_json
from coatcheck.cli.debug.report import SHOWN_ROWS, Report, report_on
from coatcheck.cli.reading import FullFlag, SessionId, clock, counted, say

if TYPE_CHECKING:
    from coatcheck.history.native.merging import MergedTrace
    from coatcheck.history.trace import Node, TraceProblem

_DEPTHS = {"turn": 0, "message": 1, "event": 1, "reasoning": 2, "call": 2, "result": 3}
_ROUTINE_EVENTS = ("usage", "turn.completed")
_RECENT_SIGNALS = 10
_POLL_SECONDS = 0.1
_PIPED_SECONDS = 10.0


def trace(
    session_id: SessionId,
    check: Annotated[bool, typer.Option("--check", help="Check the whole trace, and exit 1 on a finding.")] = False,
    native: Annotated[bool, typer.Option("--native-history", help="Merge in the agent's own transcript.")] = False,
    full: FullFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Turns, messages, calls and events as a tree."""
    from coatcheck.history import trace as tracing

    with report_on(session_id, full, as_json) as report:
        merged = _merged(report, None if full else SHOWN_ROWS, full) if native else None
        nodes = merged.nodes if merged else tracing.read(report.reader, None if full else SHOWN_ROWS, full=full)
        findings = []
        if check:
            findings = tracing.check(
                _merged(report, None, False).nodes if native else tracing.read(report.reader, None)
            )
        native_entries = merged.inspection.entry_count if merged else 0
        shown = findings if full else findings[:SHOWN_ROWS]

        def print_body() -> None:
            if merged:
                say(" · ".join([f"transcript {merged.inspection.availability}", *merged.inspection.diagnostics]) + "\n")
            for node in nodes:
                if full or node.kind != "event" or node.name not in _ROUTINE_EVENTS:
                    _print_node(report, node)
            if check:
                _print_findings(shown, len(findings))

        report.show(
            {"nodes": nodes}
            | ({"native_history": merged.inspection} if merged else {})
            | ({"check": {"ok": not findings, "count": len(findings), "findings": shown}} if check else {}),
            print_body,
            "events --full" if findings else "telemetry" if check else "trace --check",
            has_more=not full and max(report.reader.session.counts.entries, native_entries) > SHOWN_ROWS,
        )
    if findings:
        raise typer.Exit(1)


def _merged(report: Report, last_entries: int | None, full: bool) -> "MergedTrace":
    from coatcheck.history.native import merging
    from coatcheck.history.native.repairing import locate

    locate(report.archive, report.reader.session)
    return merging.read(report.reader, report.archive.native, last_entries, full=full)


def _print_node(report: Report, node: "Node") -> None:
    states = (node.status, node.abandoned and "abandoned", node.source == "native" and "native")
    marks = "".join(f" [{mark}]" for mark in states if mark)
    name = {"call": f"→ {node.name}", "result": f"← {node.name}"}.get(node.kind, node.name)
    line = f"{clock(node.time)}  {'  ' * _DEPTHS[node.kind]}{name}{marks}  {report.clip(node.text)}"
    is_bad = node.status in ("failed", "blocked") or node.name in ("turn.failed", "tool.blocked")
    say(line.rstrip(), "red" if is_bad else None, bold=node.kind == "turn", dim=node.kind in ("event", "reasoning"))


def _print_findings(findings: list["TraceProblem"], total: int) -> None:
    say(f"\nCheck: {counted(total, 'finding')}" if total else "\nCheck: passed", "red" if total else "green", bold=True)
    for finding in findings:
        say(f"  turn {finding.turn}: {finding.problem} ({finding.node_id})")


def signals(
    session_id: SessionId,
    seconds: Annotated[
        float | None, typer.Option(min=0, metavar="N", help="Stop after N seconds. In a pipe the default is 10.")
    ] = None,
    full: Annotated[bool, typer.Option("--full", help="Begin with the first event, and print each whole.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Follow the events as they happen, until Ctrl-C. With --json, one object a line."""
    from coatcheck.history.trace import event_text

    if seconds is None:
        seconds = math.inf if sys.stdout.isatty() else _PIPED_SECONDS
    with report_on(session_id, full, as_json) as report, suppress(KeyboardInterrupt):
        session, deadline = report.reader.session, time.monotonic() + seconds
        suggestion = f"coatcheck debug trace {session.id}"
        if as_json:
            print_json({"session": report.header(), "next": suggestion})
        else:
            report.print_header()
            notice(f"following; Ctrl-C stops. Next: {suggestion}")
        first = 1 if full else session.counts.events - _RECENT_SIGNALS + 1
        while True:
            for event in report.reader.events(first):
                first = event.seq + 1
                if as_json:
                    print_json(event)
                else:
                    details = report.clip(event_text(event))
                    say(f"{clock(event.time)}  turn {event.turn}  {event.type:<14}  {details}".rstrip())
            if time.monotonic() >= deadline:
                return
            time.sleep(_POLL_SECONDS)
