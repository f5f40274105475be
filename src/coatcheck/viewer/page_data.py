"""`/page`: what only the page needs. It is private, and changes with the page."""

from typing import Annotated

from fastapi import Body, Query
from msgspec import Struct

from coatcheck.history.native.paging import NativePage
from coatcheck.history.overview import Choices, Overview, Pulse
from coatcheck.history.views import Session, SessionFilter, Turn
from coatcheck.model.findings import PERSONAL_KINDS
from coatcheck.model.grammar import Grammar
from coatcheck.sessions.driven.turn_recorder import STOPPED
from coatcheck.sessions.foreground.claims import open_in_terminals
from coatcheck.viewer import markup
from coatcheck.viewer.chat import ChatView
from coatcheck.viewer.routing import LARGEST_PAGE, Limit, Offset, Page, Routes, page_of
from coatcheck.viewer.sources import Stored

routes = Routes("/page", is_public=False)

_YEAR_SECONDS = 366 * 86_400
_LATEST_TIME = 2**35


class PageSetup(Struct):
    choices: Choices
    titles: dict[str, str | None]
    placeholder_pattern: str
    keeps_history: bool
    keeps_records: bool
    project: str
    chats: list[ChatView]
    open_in_terminals: list[str]
    personal_types: list[str]
    own_patterns: list[str]
    """The names of the user's own."""
    stopped: str
    """The error of a turn that the user stopped."""


@routes.add("GET", "/setup")
def setup(stored: Stored) -> PageSetup:
    settings, latest = stored.workspace.settings, stored.history.sessions(SessionFilter(), LARGEST_PAGE)
    return PageSetup(
        stored.figures.choices(),
        {session.id: session.title for session in latest},
        Grammar(settings.placeholder_prefix).source,
        settings.history.enabled,
        settings.record.enabled,
        str(stored.workspace.project.path),
        stored.background.call(stored.chats.listed()),
        open_in_terminals(stored.workspace.home),
        sorted(PERSONAL_KINDS),
        [pattern.name for pattern in settings.custom_patterns],
        STOPPED,
    )


@routes.add("GET", "/pulse")
def pulse(stored: Stored) -> tuple[Pulse, list[int], list[str]]:
    """Something in it changes whenever a page has to be read again."""
    workspace = stored.workspace
    of_secrets = workspace.protection.vault.version(), sum(workspace.open_exposures().values())
    counts = [*of_secrets, stored.secrets.changes_made, stored.chats.revision]
    return stored.figures.pulse(), counts, open_in_terminals(workspace.home)


@routes.add("GET", "/overview")
def overview(
    stored: Stored,
    since: Annotated[int, Query(ge=0, le=_LATEST_TIME)],
    step: Annotated[int, Query(ge=1, le=_YEAR_SECONDS)],
    count: Annotated[int, Query(ge=1, le=LARGEST_PAGE)],
    project: str | None = None,
) -> Overview:
    return stored.figures.overview(since, step, count, project)


@routes.add("GET", "/sessions/{session_id}/children")
def list_children(stored: Stored, session_id: str, limit: Limit = 50, offset: Offset = 0) -> Page[Session]:
    """Its sub-agents, the oldest first."""
    parent = stored.history.find(session_id).session
    return page_of(stored.history.children(parent.id, offset + limit + 1)[offset:], limit, offset)


@routes.add("GET", "/sessions/{session_id}/turns")
def list_turns(stored: Stored, session_id: str, limit: Limit = 50, offset: Offset = 0) -> Page[Turn]:
    """The oldest first."""
    return page_of(stored.history.find(session_id).turns(offset + 1, offset + limit + 1), limit, offset)


@routes.add("GET", "/native/{session_id}/cursor")
def native_cursor(stored: Stored, session_id: str) -> str | None:
    return stored.native.older_cursor(stored.history.find(session_id).session.id)


@routes.add("GET", "/native/{session_id}")
def native_page(stored: Stored, session_id: str, cursor: str) -> NativePage:
    return stored.native.page(stored.history.find(session_id).session.id, cursor)


@routes.add("POST", "/markup")
def render(texts: Annotated[list[markup.Text], Body(max_length=LARGEST_PAGE)]) -> list[list[markup.Node]]:
    return markup.render(texts)
