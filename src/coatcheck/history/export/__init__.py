"""A whole session as a file. Each format yields its text in pieces, so that a large session needs little memory."""

from collections.abc import Iterator
from typing import Literal

from msgspec import to_builtins

from coatcheck.history.export import markdown
from coatcheck.history.reader import SessionReader
from coatcheck.model import jsonio

Format = Literal["markdown", "html", "jsonl"]


def export(reader: SessionReader, form: Format) -> Iterator[str]:
    if form == "jsonl":
        return (jsonio.dumps_text(to_builtins(entry, enc_hook=float)) + "\n" for entry in reader.entries(full=True))
    if form == "markdown":
        return markdown.render(reader)
    from coatcheck.history.export import html

    return html.render(reader)
