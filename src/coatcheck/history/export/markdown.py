"""A session as Markdown. Only the model's answers are rendered: all else is set as code, so it shows as it was."""

import re
from collections.abc import Iterator
from itertools import pairwise

from markdown_it import MarkdownIt
from markdown_it.token import Token

from coatcheck.history.export import layout
from coatcheck.history.reader import SessionReader

_LINE_END = re.compile(r"\r\n?|\n")
# What stays (an escape, a code span, an autolink), or in the last group the start of HTML or of an image.
_INLINE = re.compile(
    r"\\.|(`+)(?!`)(?:.{1,2000}?(?<!`)\1(?!`))?|<https?://[^\s<>]+>|(<(?=[A-Za-z!?/])|!(?=\[))", re.DOTALL
)
# Underscores inside a word are no markup.
_MARKUP = re.compile(r"[\\`*\[\]<&~#$]|\b_+|_+\b")
_ACTIVE_TOKENS = ("html_block", "html_inline", "image")
_OWN_HEADING_LEVELS = 2

_blocks = MarkdownIt("commonmark", {"html": False}).disable("inline")
_READERS = (MarkdownIt("commonmark"), MarkdownIt("commonmark").enable("table"))


def render(reader: SessionReader) -> Iterator[str]:
    for number, chapter in enumerate(layout.chapters(reader)):
        yield "\n" * bool(number) + f"# {_literal(chapter.title)}\n\n"
        for name, value in chapter.facts.items():
            yield f"- **{name}:** {_literal(value)}\n"
        for section in chapter.sections:
            yield f"\n## {section.heading}\n"
            for block in section.blocks:
                if block.label:
                    yield f"\n**{_literal(block.label)}**\n"
                yield f"\n{_prose(block.text) if block.kind == 'prose' else _fenced(block.text)}\n"


def _prose(text: str) -> str:
    """An answer, with its HTML and images as text, and its headings below those of the messages."""
    lines = _LINE_END.split(text.strip("\r\n").removeprefix(" "))
    tokens = _blocks.parse("\n".join(lines))
    for opening, inline in pairwise(tokens):
        if inline.type == "inline" and inline.map:
            first, end = inline.map
            escaped = _INLINE.sub(lambda found: "\\" * bool(found[2]) + found[0], "\n".join(lines[first:end]))
            lines[first:end] = escaped.split("\n")
            if opening.type == "heading_open":
                _lower_heading(lines, opening)
    prose = "\n".join(lines)
    return prose if _stays_within(prose) else _fenced(text)


def _lower_heading(lines: list[str], opening: Token) -> None:
    first, end = opening.map or (0, 0)
    marks = "#" * min(int(opening.tag[1:]) + _OWN_HEADING_LEVELS, 6)
    if opening.markup.startswith("#"):
        lines[first] = lines[first].replace(opening.markup, marks, 1)
    elif opening.level == 0:  # It is underlined.
        lines[first:end] = [f"{marks} {' '.join(lines[first : end - 1])}", *[""] * (end - first - 1)]


def _stays_within(prose: str) -> bool:
    """HTML or an image would act on the page, and a fence left open would swallow what follows."""
    # An indented start could go on with a list that the text before it ends in.
    if prose.startswith((" ", "\t")):
        return False
    if not any(mark in prose for mark in ("```", "~~~", "<", "![")):
        return True
    for reader in _READERS:
        tokens = reader.parse(f"{prose}\n\n# Next")
        kinds = {each.type for token in tokens for each in (token, *(token.children or ()))}
        if tokens[-1].type != "heading_close" or not kinds.isdisjoint(_ACTIVE_TOKENS):
            return False
    return True


def _fenced(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}\n{text.rstrip()}\n{fence}"


def _literal(text: str) -> str:
    return _MARKUP.sub(lambda found: "".join(f"\\{mark}" for mark in found[0]), " ".join(text.split()))
