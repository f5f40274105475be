"""A whole session as a file. Each format yields its text in pieces, so that a large session needs little memory."""

from collections.abc import Iterator
from typing import Literal

from msgspec import to_builtins

from coatcheck.history.reader import SessionReader
from coatcheck.history.views import StoredEntry
from coatcheck.model import jsonio

Format = Literal["markdown", "html", "jsonl"]


def export(reader: SessionReader, form: Format) -> Iterator[str]:
    if form == "jsonl":
        return map(_line, reader.entries(full=True))
    from coatcheck.history.export import html, markdown

    return markdown.render(reader) if form == "markdown" else html.render(reader)


def _line(entry: StoredEntry) -> str:
    line = jsonio.dumps_text(to_builtins(entry, enc_hook=float))
    # JSON allows these in a string, but many readers end a line at them.
    for separator in "\x85\u2028\u2029":
        line = line.replace(separator, f"\\u{ord(separator):04x}")
    return line + "\n"
