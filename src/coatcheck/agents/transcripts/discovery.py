"""Finding sessions in files and folders of any name, by what the files hold."""

import os
import re
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path

from coatcheck.agents.transcripts.lines import read_lines
from coatcheck.agents.transcripts.rows import whole_row
from coatcheck.model.errors import describe
from coatcheck.model.jsonio import JsonObject, dumps_text
from coatcheck.model.limits import KIB, MIB
from coatcheck.model.native import Discovery, Skipped, Transcript, TranscriptError
from coatcheck.model.sessions import stable_id

UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")

READER_VERSION = 2
"""Part of every fingerprint. Raise it when the readers give something else for the same file."""

_HEAD_LINES = 1000
_UNSEARCHED_FOLDERS = {".git", "node_modules"}
_LOGIN_FILES = {"auth.json", "mcp-auth.json", ".credentials.json", "oauth_creds.json", "mcp-oauth-tokens.json"}


class FileHead:
    """The start of a file, read once for all the readers that look at it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.stat = path.stat()
        with path.open("rb") as file:
            self.start = file.read(4 * KIB)
        self._rows: list[JsonObject] = []
        self._unread = self._read_rows()

    @cached_property
    def is_document(self) -> bool:
        """Whether it is one JSON object, spread over many lines."""
        return re.match(rb'(?:\xef\xbb\xbf)?\s*\{\s*\n\s+"', self.start) is not None

    def rows(self) -> Iterator[JsonObject]:
        yield from self._rows
        for row in self._unread:
            self._rows.append(row)
            yield row

    def content_id(self) -> str:
        """An id for a session that names none, which stays when its file grows or moves."""
        return stable_id(dumps_text(next(self.rows(), None)))

    def close(self) -> None:
        self._unread.close()

    def _read_rows(self) -> Generator[JsonObject, None, None]:
        if self.is_document or self.start.startswith(b"SQLite"):
            return
        for number, (offset, line) in enumerate(islice(read_lines(self.path), _HEAD_LINES)):
            if offset > MIB and number > 10:
                return
            if line.lstrip().startswith(b"{") and (row := whole_row(line)):
                yield row


@dataclass(frozen=True, slots=True)
class FoundTranscript:
    """One copy of a session that a search has found."""

    transcript: Transcript
    rank: tuple[float, ...]
    """Of several copies of a session, the highest is read."""


Recognise = Callable[[FileHead], list[FoundTranscript] | None]
"""Gives the sessions in a file, or None if the file is another agent's."""


def file_fingerprint(stat: os.stat_result) -> str:
    return f"{READER_VERSION}:{stat.st_size}:{stat.st_mtime_ns}"


def file_candidate(adapter: str, native_id: str, head: FileHead, precedence: float = 0) -> FoundTranscript:
    transcript = Transcript(adapter, native_id, str(head.path), file_fingerprint(head.stat), head.stat.st_size)
    # Transcripts only grow, and copying one changes its time, so the longest is the newest.
    return FoundTranscript(transcript, (precedence, head.stat.st_size, head.stat.st_mtime))


def folder_from(environ: Mapping[str, str], variable: str, under_home: str) -> Path | None:
    """The folder that a variable names, or else its default. Only the given environment is consulted."""
    value = environ.get(variable) or f"~/{under_home}"
    if value != "~" and not value.startswith("~/"):
        return Path(value)
    return Path(environ["HOME"], value[2:]) if environ.get("HOME") else None


def existing(folder: Path | None, *patterns: str) -> list[Path]:
    return [path for pattern in patterns for path in sorted(folder.glob(pattern))] if folder else []


def search(places: Iterable[Path], recognisers: Sequence[Recognise]) -> Discovery:
    best: dict[tuple[str, str], FoundTranscript] = {}
    skipped: list[Skipped] = []
    for path, expected in _files(places, skipped):
        try:
            candidates = _recognise(path, recognisers)
        except (OSError, TranscriptError) as error:
            skipped.append(Skipped(path, describe(error)))
            continue
        if candidates is None and expected:
            skipped.append(Skipped(path, "no messages in a known format"))
        for candidate in candidates or ():
            key = candidate.transcript.adapter, candidate.transcript.native_id
            if key not in best or candidate.rank > best[key].rank:
                best[key] = candidate
    return Discovery([candidate.transcript for candidate in best.values()], skipped)


def _recognise(path: Path, recognisers: Sequence[Recognise]) -> list[FoundTranscript] | None:
    if path.exists() and not path.is_file():
        raise TranscriptError("not a regular file")
    head = FileHead(path)
    try:
        return next((found for recognise in recognisers if (found := recognise(head)) is not None), None)
    finally:
        head.close()


def _files(places: Iterable[Path], skipped: list[Skipped]) -> Iterator[tuple[Path, bool]]:
    """Each file, and whether the user should hear of it if it is no transcript."""
    visited: set[Path] = set()

    def report(error: OSError) -> None:
        skipped.append(Skipped(Path(error.filename), describe(error)))

    for place in (place.absolute() for place in places):
        if not os.path.isdir(place):  # noqa: PTH112 (Path.is_dir raises where it may not look)
            yield place, True
            continue
        for parent, folders, names in os.walk(place, onerror=report, followlinks=True):
            real = Path(parent).resolve()
            if real in visited:
                folders.clear()
                continue
            visited.add(real)
            folders[:] = sorted(set(folders) - _UNSEARCHED_FOLDERS)
            for path in (Path(parent, name) for name in sorted(set(names) - _LOGIN_FILES)):
                if os.path.isfile(path):  # noqa: PTH113
                    yield path, path.name.endswith((".jsonl", ".jsonl.zst"))
