"""`/page`: what only the page needs. It is private, and changes with the page."""

from typing import Annotated

from fastapi import Body, Query
from msgspec import Struct

from coatcheck.history.activity import Activity
from coatcheck.history.overview import Choices, Overview, Pulse
from coatcheck.history.views import SessionFilter
from coatcheck.model.findings import PERSONAL_KINDS
from coatcheck.model.grammar import Grammar
from coatcheck.model.text import TERMINAL_ESCAPE
from coatcheck.sessions.foreground.claims import open_in_terminals
from coatcheck.viewer import markup
from coatcheck.viewer.chat import ChatView
from coatcheck.viewer.routing import LARGEST_PAGE, Routes
from coatcheck.viewer.sources import Stored

routes = Routes("/page", is_public=False)

_YEAR_SECONDS = 366 * 86_400
_LATEST_TIME = 2**35


class PageContext(Struct):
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
    activity: dict[str, Activity]
    escape_pattern: str


@routes.add("GET", "/setup")
def setup(stored: Stored) -> PageContext:
    settings, latest = stored.workspace.settings, stored.history.sessions(SessionFilter(), LARGEST_PAGE)
    return PageContext(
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
        stored.history.activity(),
        TERMINAL_ESCAPE.pattern,
    )


@routes.add("GET", "/pulse")
def pulse(stored: Stored) -> tuple[Pulse, list[int], list[str], dict[str, Activity]]:
    """Something in it changes whenever a page has to be read again."""
    workspace = stored.workspace
    of_secrets = workspace.protection.vault.version(), sum(workspace.open_exposures().values())
    counts = [*of_secrets, stored.secrets.changes_made, stored.chats.revision]
    return stored.figures.pulse(), counts, open_in_terminals(workspace.home), stored.history.activity()


@routes.add("GET", "/overview")
def overview(
    stored: Stored,
    since: Annotated[int, Query(ge=0, le=_LATEST_TIME)],
    step: Annotated[int, Query(ge=1, le=_YEAR_SECONDS)],
    count: Annotated[int, Query(ge=1, le=LARGEST_PAGE)],
    project: str | None = None,
) -> Overview:
    return stored.figures.overview(since, step, count, project)


@routes.add("POST", "/markup")
def render(texts: Annotated[list[markup.Text], Body(max_length=LARGEST_PAGE)]) -> list[list[markup.Node]]:
    return markup.render(texts)
