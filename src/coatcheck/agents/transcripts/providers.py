"""Finding and reading transcripts, whichever agent wrote them."""

from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

from coatcheck.agents.registry import ADAPTERS, AGENT_NAMES
from coatcheck.agents.transcripts.discovery import search
from coatcheck.agents.transcripts.reader import Reader
from coatcheck.model.errors import NotFoundError
from coatcheck.model.native import Discovery, HistoryProvider


def history_provider(adapter: str) -> HistoryProvider:
    return _reader(adapter)


def discover_transcripts(
    environ: Mapping[str, str], paths: Sequence[Path] = (), adapter: str | None = None
) -> Discovery:
    """The sessions of one agent or of all: in `paths`, or else wherever `environ` has the agents keep them."""
    readers = [_reader(name) for name in ([adapter] if adapter else ADAPTERS)]
    if paths:
        return search(paths, [reader.recognise for reader in readers])
    found = [reader.discover(reader.default_places(environ)) for reader in readers]
    return Discovery(
        [transcript for each in found for transcript in each.transcripts],
        [skipped for each in found for skipped in each.skipped],
    )


@cache
def _reader(adapter: str) -> Reader:
    if adapter not in ADAPTERS:
        raise NotFoundError(f"History can be read for these agents only: {', '.join(AGENT_NAMES)}.")
    return ADAPTERS[adapter].new_reader()
