"""The `debug` commands that print a table."""

from typing import TYPE_CHECKING

from coatcheck.cli.common import JsonFlag
from coatcheck.cli.debug.report import SHOWN_ROWS, report_on
from coatcheck.cli.reading import FullFlag, SessionId, clock, duration
from coatcheck.model.entries import ReasoningPart, ToolCallPart

if TYPE_CHECKING:
    from coatcheck.history.views import StoredEntry


def messages(session_id: SessionId, full: FullFlag = False, as_json: JsonFlag = False) -> None:
    """The entries, one a line."""
    with report_on(session_id, full, as_json) as report:
        total = report.reader.session.counts.entries
        report.show_rows(
            "messages",
            list(report.reader.entries(1 if full else total - SHOWN_ROWS + 1, full=full)),
            ("#", "TURN", "TIME", "ROLE", "CONTENT"),
            lambda entry: (entry.seq, entry.turn, clock(entry.time), entry.role, report.clip(_content(entry))),
            "tools",
            total=total,
        )


def _content(entry: "StoredEntry") -> str:
    from coatcheck.history.trace import call_text

    leading, trailing = ["[abandoned]"] * entry.abandoned, []
    for part in entry.parts:
        if isinstance(part, ToolCallPart):
            leading.append(f"[{part.name}] {call_text(part, entry.role)}")
        elif isinstance(part, ReasoningPart):
            trailing.append(f"[reasoning] {part.text}")
        elif part.injected:
            trailing.append(f"[added] {part.text}")
        else:
            leading.append(part.text)
    return " ".join(leading + trailing)


def events(session_id: SessionId, full: FullFlag = False, as_json: JsonFlag = False) -> None:
    """What happened to turns and tools, in order."""
    from coatcheck.history.trace import event_text

    with report_on(session_id, full, as_json) as report:
        total = report.reader.session.counts.events
        report.show_rows(
            "events",
            report.reader.events(1 if full else total - SHOWN_ROWS + 1),
            ("#", "TURN", "TIME", "TYPE", "CALL", "DETAILS"),
            lambda e: (e.seq, e.turn, clock(e.time), e.type, e.call_id or "-", report.clip(event_text(e))),
            "trace --check",
            total=total,
        )


def tools(session_id: SessionId, full: FullFlag = False, as_json: JsonFlag = False) -> None:
    """Each tool call with its result."""
    from coatcheck.history import inspection, trace

    with report_on(session_id, full, as_json) as report:
        report.show_rows(
            "tools",
            inspection.tool_uses(trace.read(report.reader, None, full=full)),
            ("TURN", "TIME", "TOOL", "STATUS", "TOOK", "ARGUMENTS", "RESULT"),
            lambda use: (
                *(use.turn, clock(use.time), use.name, use.status, duration(use.seconds)),
                *(report.clip(text, 50) for text in (use.arguments, use.error or use.result)),
            ),
            "failures",
        )


def failures(session_id: SessionId, full: FullFlag = False, as_json: JsonFlag = False) -> None:
    """Failed requests, failed tools and blocked calls."""
    from coatcheck.history import inspection, trace

    with report_on(session_id, full, as_json) as report:
        report.show_rows(
            "failures",
            inspection.failures(report.reader, trace.read(report.reader, None, full=full)),
            ("TURN", "TIME", "KIND", "TOOL", "ERROR"),
            lambda f: (f.turn, clock(f.time), f.kind, f.name or "-", report.clip(f.error, 200)),
            "trace --check",
        )


def telemetry(session_id: SessionId, full: FullFlag = False, as_json: JsonFlag = False) -> None:
    """Each request to a model: its tokens, its time, and the time that the gateway added."""
    with report_on(session_id, full, as_json) as report:
        report.show_rows(
            "requests",
            report.reader.requests(None if full else SHOWN_ROWS + 1),
            ("TIME", "PURPOSE", "MODEL", "HTTP", "INPUT", "CACHED", "OUTPUT", "TOOK", "MASKING", "RESTORING"),
            lambda r: (
                *(clock(r.time), r.purpose, r.model or "-", r.http_status or "-"),
                *(f"{count:,}" for count in (r.usage.input_tokens, r.usage.cache_read_tokens, r.usage.output_tokens)),
                *map(duration, (r.seconds, r.mask_seconds, r.restore_seconds)),
            ),
            "summary",
        )
