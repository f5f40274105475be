"""Files of one JSON row a line, plain or compressed with zstd."""

import io
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TypeAlias

import zstandard

from coatcheck.agents.transcripts.rows import whole_row
from coatcheck.model.jsonio import JsonObject
from coatcheck.model.limits import KIB, MAX_BODY_BYTES, MIB

Span: TypeAlias = tuple[int, int]
"""An offset and a length, in the bytes after decompression."""

MAX_LINE_BYTES = MAX_BODY_BYTES
UNREADABLE = b"?"
"""Stands for a line that is too long, or for the rest of a damaged archive: it is no row, and so counts as broken."""

_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"


@contextmanager
def open_plain(path: Path) -> Iterator[BinaryIO]:
    """The file's bytes, decompressed if need be. Then they can only be read forwards."""
    with path.open("rb", buffering=64 * KIB) as file:
        compressed = file.read(len(_ZSTD_MAGIC)) == _ZSTD_MAGIC
        file.seek(0)
        if compressed:
            yield io.BufferedReader(zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True))
        else:
            yield file


def read_lines(path: Path) -> Iterator[tuple[int, bytes]]:
    """Each line that is not blank, with its offset. Only LF ends a line."""
    with open_plain(path) as file:
        offset = 0
        try:
            while line := file.readline(MAX_LINE_BYTES):
                start = offset
                offset += len(line)
                if len(line) == MAX_LINE_BYTES and not line.endswith(b"\n"):
                    while (line := file.readline(MIB)) and not line.endswith(b"\n"):
                        offset += len(line)
                    offset += len(line)
                    line = UNREADABLE
                elif line.startswith(BOM_UTF8):
                    start, line = start + len(BOM_UTF8), line[len(BOM_UTF8) :]
                if line and not line.isspace():
                    yield start, line
        except zstandard.ZstdError:
            yield offset, UNREADABLE


class SpanReader:
    """Reads spans of an open file. In a compressed one they must come in order."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._position = 0

    def reaches(self, offset: int) -> bool:
        return self._file.seekable() or offset >= self._position

    def read(self, offset: int, length: int) -> bytes:
        if self._file.seekable():
            self._file.seek(offset)
        else:
            while skipped := len(self._file.read(min(offset - self._position, MIB))):
                self._position += skipped
        self._position = offset + length
        return self._file.read(length)


def rows_mentioning(paths: Iterable[Path], word: str) -> Iterator[JsonObject]:
    """Rows of other sessions' files that hold an id. A file that cannot be read has none."""
    wanted = word.encode(errors="replace")
    for path in paths:
        try:
            yield from (row for _, line in read_lines(path) if wanted in line and (row := whole_row(line)))
        except OSError:
            continue
