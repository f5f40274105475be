"""Which adapters can read their agent's history. Each reader is imported on first use."""

from collections.abc import Mapping, Sequence
from functools import cache
from importlib import import_module
from pathlib import Path

from coatcheck.agents.transcripts.discovery import search
from coatcheck.agents.transcripts.reader import Reader
from coatcheck.model.errors import NotFoundError
from coatcheck.model.native import Discovery, HistoryProvider

# Tried in this order on a file of unknown origin: Claude Code's have no header, and take the most rows to rule out.
_READERS = {
    "opencode": "OpencodeReader",
    "gemini": "GeminiReader",
    "pi": "PiReader",
    "codex": "CodexReader",
    "claude": "ClaudeReader",
}
HISTORY_ADAPTERS = tuple(sorted(_READERS))


def history_provider(adapter: str) -> HistoryProvider:
    return _reader(adapter)


def discover_transcripts(
    environ: Mapping[str, str], paths: Sequence[Path] = (), adapter: str | None = None
) -> Discovery:
    """The sessions of one agent or of all: in `paths`, or else wherever `environ` has the agents keep them."""
    readers = [_reader(name) for name in ([adapter] if adapter else _READERS)]
    if paths:
        return search(paths, [reader.recognise for reader in readers])
    found = [reader.discover(reader.default_places(environ)) for reader in readers]
    return Discovery(
        [transcript for each in found for transcript in each.transcripts],
        [skipped for each in found for skipped in each.skipped],
    )


@cache
def _reader(adapter: str) -> Reader:
    if adapter not in _READERS:
        raise NotFoundError(f"History can be read for these agents only: {', '.join(HISTORY_ADAPTERS)}.")
    reader: Reader = getattr(import_module(f"coatcheck.agents.{adapter}.transcript"), _READERS[adapter])()
    return reader
