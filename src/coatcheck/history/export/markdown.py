"""A session as Markdown."""

import re
from collections.abc import Iterator

from markdown_it import MarkdownIt

from coatcheck.history.export import layout
from coatcheck.history.reader import SessionReader

_ACTIVE = re.compile(r"<[A-Za-z!?/]|!\[")
_blocks = MarkdownIt("commonmark").disable("inline")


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
    # An indented start could go on with a list that the text before it ends in.
    if text.lstrip("\r\n").startswith((" ", "\t")):
        return True
    if "```" not in text and "~~~" not in text:
        return bool(_ACTIVE.search(text))
    *tokens, last = _blocks.parse(f"{text}\n\n# Next")
    spans = (token.map for token in tokens if token.type == "fence" and token.map)
    fenced = {number for span in spans for number in range(span[0] + 1, span[1])}
    outside = (line for number, line in enumerate(re.split(r"\r\n?|\n", text)) if number not in fenced)
    return last.type != "heading_close" or any(map(_ACTIVE.search, outside))


def _fenced(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}\n{text.rstrip()}\n{fence}"


def _literal(text: str) -> str:
    return re.sub(r"([\\`*\[\]<&]|\b_|_\b)", r"\\\1", " ".join(text.split()))
