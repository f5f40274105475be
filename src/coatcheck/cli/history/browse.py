"""`history list`, `search` and `usage`."""

from itertools import groupby
from pathlib import Path
from typing import Annotated, Literal

import typer

from coatcheck.cli.common import JsonFlag, notice, print_json, print_table
from coatcheck.cli.reading import Limit, archive, one_line, parse_since, say, when
from coatcheck.history.views import SessionFilter
from coatcheck.model.entries import Role
from coatcheck.project.location import find_project

ProjectOption = Annotated[Path | None, typer.Option(metavar="FOLDER", help="Only this folder's project.")]
AgentOption = Annotated[str | None, typer.Option(metavar="NAME", help="Only this agent.")]
UserOption = Annotated[str | None, typer.Option(metavar="NAME", help="Only this user's sessions.")]
MachineOption = Annotated[str | None, typer.Option(metavar="NAME", help="Only sessions from this machine.")]
SinceOption = Annotated[
    str | None, typer.Option(metavar="WHEN", help="Only what was in use since then: 12h, 7d, 2w or 2026-12-01.")
]

_ROWS_FOR_PEOPLE, _ROWS_FOR_PROGRAMS = 40, 1000


def _filter(
    project: Path | None, agent: str | None, since: str | None, user: str | None, machine: str | None
) -> SessionFilter:
    path = str(find_project(project.expanduser()).path) if project else None
    return SessionFilter(
        path, agent and agent.lower(), parse_since(since) if since else None, user=user, machine=machine
    )


def list_sessions(
    project: ProjectOption = None,
    agent: AgentOption = None,
    since: SinceOption = None,
    user: UserOption = None,
    machine: MachineOption = None,
    limit: Annotated[
        int | None, typer.Option("--limit", "-n", min=1, max=1_000_000, metavar="N", help="Print at most N.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """List sessions, the most recently used first."""
    limit = limit or (_ROWS_FOR_PROGRAMS if as_json else _ROWS_FOR_PEOPLE)
    with archive() as stored:
        found = stored.history.sessions(_filter(project, agent, since, user, machine), limit + 1)
    if as_json:
        print_json(found[:limit])
    elif found:
        is_team = len({(session.user, session.machine) for session in found}) > 1
        rows = (
            (
                session.id,
                when(session.updated_at),
                *[f"{session.user}@{session.machine}"] * is_team,
                session.adapter or "-",
                Path(session.project).name,
                session.counts.turns,
                f"{session.usage.input_tokens + session.usage.output_tokens:,}",
                "↳ " * bool(session.parent_id) + one_line(session.title or "(untitled)", 60),
            )
            for session in found[:limit]
        )
        print_table(("ID", "LAST USED", *["WHO"] * is_team, "AGENT", "PROJECT", "TURNS", "TOKENS", "TITLE"), rows)
    elif project or agent or since or user or machine:
        notice("no session matches")
    else:
        notice("no sessions yet. Start one with `coatcheck run AGENT`")
    if len(found) > limit:
        notice(f"these are the latest {limit}; --limit shows more")


def search(
    words: Annotated[list[str], typer.Argument(metavar="TEXT", help="Found as it is typed, in any case.")],
    regex: Annotated[bool, typer.Option("--regex", help="TEXT is a regular expression (RE2).")] = False,
    session: Annotated[str | None, typer.Option(metavar="ID", help="Only this session.")] = None,
    role: Annotated[Role | None, typer.Option(help="Only this role. System text is searched only when named.")] = None,
    project: ProjectOption = None,
    agent: AgentOption = None,
    since: SinceOption = None,
    user: UserOption = None,
    machine: MachineOption = None,
    limit: Annotated[int, typer.Option(min=1, max=1_000_000, metavar="N", help="Print at most N.")] = 50,
    as_json: JsonFlag = False,
) -> None:
    """Find text in messages, tool calls and their results."""
    from coatcheck.history.search import Query

    with archive() as stored:
        session_id = stored.history.find(session).session.id if session else None
        query = Query(" ".join(words), regex, role, session_id, _filter(project, agent, since, user, machine))
        found = stored.history.search(query, limit + 1)
    if as_json:
        print_json(found[:limit])
    elif not found:
        notice("nothing found")
    else:
        for session_id, run in groupby(found[:limit], lambda match: match.session_id):
            first, *others = run
            about = f"{first.adapter or '-'} in {Path(first.project).name}"
            say(f"{session_id}  {first.title or '(untitled)'}  ({about})", bold=True)
            for match in (first, *others):
                say(f"  {'#' + str(match.seq):<5} {when(match.time)}  {match.role:<9}  {match.snippet}")
        notice(f"read around a match with `coatcheck history show {found[0].session_id} --from {found[0].seq}`")
    if len(found) > limit:
        notice(f"these are the latest {limit}; --limit shows more")


def usage(
    by: Annotated[
        Literal["day", "model", "session", "user", "project"], typer.Option(help="What each row sums.")
    ] = "day",
    project: ProjectOption = None,
    agent: AgentOption = None,
    since: SinceOption = None,
    user: UserOption = None,
    machine: MachineOption = None,
    limit: Limit = 100,
    as_json: JsonFlag = False,
) -> None:
    """Sum tokens by day, model, session, user or project."""
    with archive() as stored:
        totals = stored.history.usage(by, _filter(project, agent, since, user, machine), limit)
    if as_json:
        print_json(totals)
        return
    if not totals:
        notice("no request has been counted")
        return
    rows = (
        (
            total.key or "(unknown)",
            total.requests,
            *(f"{getattr(total.usage, name):,}" for name in total.usage.__struct_fields__),
        )
        for total in totals
    )
    print_table((by.upper(), "REQUESTS", "INPUT", "OUTPUT", "CACHE READ", "CACHE WRITE"), rows)
