"""`debug session` and `summary`."""

from coatcheck.cli.common import JsonFlag
from coatcheck.cli.debug.report import SHOWN_ROWS, report_on
from coatcheck.cli.reading import FullFlag, SessionId, say, when


def _print_facts(facts: dict[str, object]) -> None:
    for name, value in facts.items():
        say(f"{name:<13}{'-' if value in (None, '') else value}")


def _tally(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.items())


def session(session_id: SessionId, full: FullFlag = False, as_json: JsonFlag = False) -> None:
    """What the session is, and what it was last doing."""
    from msgspec import structs

    from coatcheck.config import state_folder
    from coatcheck.history import inspection
    from coatcheck.sessions.generation import live_generations

    with report_on(session_id, full, as_json) as report:
        about, runtime = report.reader.session, inspection.runtime(report.reader)
        live = next(iter(live_generations(state_folder(), [about.id]).values()), None)
        generation = live and {name: getattr(live, name) for name in ("id", "state", "pid", "started_at")}
        children = [child.id for child in report.archive.history.children(about.id, 1_000_000 if full else SHOWN_ROWS)]
        facts: dict[str, object] = {
            "Title": about.title,
            "Project": about.project,
            "Parent": about.parent_id,
            "Sub-agents": " ".join(children),
            "Started": when(about.started_at),
            "Runtime": f"{runtime.state}, since {when(runtime.last_activity)}",
            "Generation": live and f"{live.id}, {live.state}, process {live.pid}, since {when(live.started_at)}",
            "Last turn": runtime.turn and f"{runtime.turn}, {runtime.turn_status}",
            "Model": runtime.model,
        }
        report.show(
            {"session": about, "runtime": {**structs.asdict(runtime), "generation": generation}, "children": children},
            lambda: _print_facts(facts),
            "summary",
        )


def summary(session_id: SessionId, full: FullFlag = False, as_json: JsonFlag = False) -> None:
    """Turns, messages, tools, failures and tokens, counted."""
    from coatcheck.history import inspection

    with report_on(session_id, full, as_json) as report:
        counted = inspection.summary(report.reader)
        tokens = (
            f"{m.key or 'unknown model'}: {m.usage.input_tokens:,} in, {m.usage.output_tokens:,} out"
            for m in counted.models
        )
        facts: dict[str, object] = {
            "Title": report.reader.session.title,
            "Turns": _tally(counted.turns),
            "Messages": _tally(counted.messages),
            "Tools": _tally(counted.tools),
            "Failures": counted.failures,
            "Compactions": counted.compactions,
            "Tokens": "; ".join(tokens),
        }
        report.show(
            {"summary": counted}, lambda: _print_facts(facts), "failures" if counted.failures else "trace --check"
        )
