"""All that the viewer can reach. `app` provides it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Request

from coatcheck.history.native.paging import NativeHistory
from coatcheck.history.overview import Figures
from coatcheck.history.reader import History
from coatcheck.history.records.reader import Records
from coatcheck.model.settings import Settings


@dataclass(frozen=True, slots=True)
class Sources:
    settings: Settings
    history: History
    native: NativeHistory
    records: Records
    figures: Figures
    records_session: Callable[[str], str]
    """The whole id of a session that has history, records, or both."""
    clear_records: Callable[[str | None], int]


def _opened(request: Request) -> Sources:
    open_sources: Callable[[], Sources] = request.app.state.open_sources
    return open_sources()


Stored = Annotated[Sources, Depends(_opened)]
