"""A session as Markdown."""

import re
from collections.abc import Iterator

from coatcheck.history.export import layout
from coatcheck.history.reader import SessionReader

_FENCE = re.compile(r"^ {0,3}(`{3,}|~{3,})(.*)", re.MULTILINE)


def render(reader: SessionReader) -> Iterator[str]:
    yield f"# {_literal(reader.session.title or 'Untitled session')}\n\n"
    for name, value in layout.facts(reader.session).items():
        yield f"- **{name}:** {_literal(value)}\n"
    for section in layout.sections(reader.entries(full=True), reader.turns()):
        yield f"\n## {section.heading}\n"
        for block in section.blocks:
            if block.label:
                yield f"\n**{_literal(block.label)}**\n"
            flows = block.kind in ("prompt", "prose") and not _could_escape(block.text)
            yield f"\n{block.text}\n" if flows else f"\n{_fenced(block.text)}\n"


def _could_escape(text: str) -> bool:
    """HTML, an image or a fence left open would act on the page, or swallow what follows."""
    outside, position, opened = [], 0, ""
    for fence in _FENCE.finditer(text):
        if not opened:
            outside.append(text[position : fence.end()])
            opened = fence[1]
        elif fence[1].startswith(opened) and not fence[2].strip():
            position, opened = fence.end(), ""
    return bool(opened or re.search(r"<[A-Za-z!?/]|!\[", "".join(outside) + text[position:]))


def _fenced(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}\n{text.rstrip()}\n{fence}"


def _literal(text: str) -> str:
    return re.sub(r"([\\`*\[\]<&]|\b_|_\b)", r"\\\1", " ".join(text.split()))
