"""The tools that read one project's history."""

from collections.abc import Callable
from contextlib import suppress
from typing import Annotated

import msgspec
from msgspec import Meta

from coatcheck.history.reader import History, SessionReader
from coatcheck.history.search import Query
from coatcheck.history.views import Session, SessionFilter
from coatcheck.model.bridge import Arguments, Call, Result, Tool
from coatcheck.model.errors import NotFoundError
from coatcheck.model.jsonio import JsonObject
from coatcheck.model.limits import KIB
from coatcheck.model.sessions import Project

# Agents cut a longer result in the middle.
_PAGE_BYTES = 32 * KIB

Limit = Annotated[int, Meta(ge=1, le=50, description="How many to return at most.")]


class ListSessions(Arguments):
    """Lists this project's coding-agent sessions, the most recently used first."""

    limit: Limit = 20
    offset: Annotated[int, Meta(ge=0, le=1_000_000, description="How many to skip.")] = 0


class Search(Arguments):
    """Searches the messages, tool calls and tool results of this project's coding-agent sessions, newest first."""

    query: Annotated[str, Meta(description="Text to find, in any case.")]
    regex: Annotated[bool, Meta(description="The query is a regular expression in RE2's syntax.")] = False
    session: Annotated[str, Meta(description="Search only the session with this id.")] = ""
    limit: Limit = 20


class Read(Arguments):
    """Reads the entries of one of this project's sessions, in order. Go on from `next` until it is null."""

    session: Annotated[str, Meta(description="A session's id.")]
    first: Annotated[int, Meta(ge=1, le=1_000_000_000, description="The seq of the first entry to read.")] = 1
    limit: Limit = 20


class HistoryTools:
    def __init__(self, history: Callable[[], History], project: Project) -> None:
        self._history = history
        self._here = SessionFilter(project=str(project.path))
        self.tools = [
            Tool("history_list", ListSessions, self._list),
            Tool("history_search", Search, self._search),
            Tool("history_read", Read, self._read),
        ]

    def _list(self, arguments: ListSessions, call: Call) -> Result:
        sessions = self._history().sessions(self._here, arguments.limit, arguments.offset)
        return Result({"sessions": [_described(session, call) for session in sessions]})

    def _search(self, arguments: Search, _: Call) -> Result:
        session_id = self._find(arguments.session).session.id if arguments.session else None
        query = Query(arguments.query, arguments.regex, session_id=session_id, sessions=self._here)
        return Result({"matches": self._history().search(query, arguments.limit)})

    def _read(self, arguments: Read, call: Call) -> Result:
        reader = self._find(arguments.session)
        last = reader.session.counts.entries
        entries: list[JsonObject] = []
        seq, size = arguments.first, 0
        while seq <= last and len(entries) < arguments.limit and size < _PAGE_BYTES:
            for entry in reader.entries(seq, seq, full=True):
                shown = {"seq": seq, "role": entry.role, "time": entry.time, "parts": entry.parts}
                entries.append(
                    shown | {key: getattr(entry, key) for key in ("error", "abandoned") if getattr(entry, key)}
                )
                size += len(msgspec.json.encode(entry.parts))
            seq += 1
        session = _described(reader.session, call)
        return Result({"session": session, "entries": entries, "next": seq if seq <= last else None})

    def _find(self, typed: str) -> SessionReader:
        # One message for every miss, since the usual ones would tell of other projects' sessions.
        with suppress(NotFoundError):
            reader = self._history().find(typed)
            if self._history().is_among(self._here, reader.session.id):
                return reader
        raise NotFoundError("this project has no session with that id. Give the whole id")


def _described(session: Session, call: Call) -> JsonObject:
    return {
        "id": session.id,
        "title": session.title,
        "agent": session.adapter,
        "parent_id": session.parent_id,
        "updated_at": session.updated_at,
        "entries": session.counts.entries,
        "is_yours": session.id == call.grant.session_id,
    }
