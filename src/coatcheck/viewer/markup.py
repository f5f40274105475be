"""Markdown, code and diffs as trees of a few known elements. No HTML is written, so none is parsed by the page."""

import difflib
import time
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from typing import Any, Literal, TypeAlias

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode
from pygments.lexers import get_lexer_by_name
from pygments.token import Token

from coatcheck.history.entries import LARGEST_CHUNK
from coatcheck.model.limits import KIB

Node: TypeAlias = str | tuple[str, dict[str, str], list[Any]]
"""Text; or a tag, its attributes and its children."""

# A regular expression holds the interpreter's lock, which the gateway needs. So what a lexer gets is small, and
# after the time is up the rest stays plain text.
_LONGEST_TEXT = 32 * KIB
_LONGEST_PROSE = 2 * LARGEST_CHUNK
"""Markdown is parsed in Python, which lets the gateway run. Masking may have made a chunk longer."""
_LONGEST_CODE_LINE = 500
_MOST_DIFF_LINES = 1000
_SECONDS_A_CALL = 1.5

_LANGUAGES = {
    "bash": "sh shell zsh console",
    "c": "h",
    "cpp": "cc hpp c++",
    "csharp": "cs",
    "css": "",
    "docker": "dockerfile",
    "go": "golang",
    "html": "vue svelte",
    "ini": "env dotenv cfg properties",
    "java": "",
    "javascript": "js mjs cjs jsx",
    "json": "jsonc jsonl",
    "kotlin": "kt",
    "make": "makefile",
    "php": "",
    "python": "py pyi",
    "ruby": "rb",
    "rust": "rs",
    "sql": "",
    "swift": "",
    "terraform": "tf hcl",
    "toml": "",
    "typescript": "ts tsx",
    "xml": "svg",
    "yaml": "yml",
}
_LEXER_NAMES = {alias: name for name, aliases in _LANGUAGES.items() for alias in (name, *aliases.split())}
_TOKEN_CLASSES = (
    (Token.Comment, "comment"),
    (Token.Keyword, "keyword"),
    (Token.Operator.Word, "keyword"),
    (Token.String, "string"),
    (Token.Number, "number"),
    *((Token.Name.__getattr__(kind), "name") for kind in ("Function", "Class", "Tag", "Attribute", "Builtin")),
)
_LINE_CLASSES = (
    (("+++ ", "--- ", "@@", "*** ", "diff ", "index "), "line hunk"),
    (("+",), "line added"),
    (("-",), "line removed"),
)

_markdown = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])


@dataclass(frozen=True, slots=True)
class Text:
    kind: Literal["markdown", "code", "diff"]
    text: str
    language: str = ""
    """Of code: a name, or a file's name."""
    before: str | None = None
    """Of a diff: what `text` replaces. Without it, `text` is a patch."""


def render(texts: list[Text]) -> list[list[Node]]:
    renderer = _Renderer()
    return [renderer.render(text) for text in texts]


class _Renderer:
    def __init__(self) -> None:
        self._deadline = time.thread_time() + _SECONDS_A_CALL

    def _affords(self, text: str, longest: int = _LONGEST_TEXT) -> bool:
        return len(text) <= longest and time.thread_time() < self._deadline

    def render(self, given: Text) -> list[Node]:
        if given.kind == "code":
            return [self._code(given.text, given.language)]
        if given.kind == "diff":
            return [_patch(given.text.splitlines() if given.before is None else self._diff(given.before, given.text))]
        if self._affords(given.text, _LONGEST_PROSE):
            try:
                return self._children(SyntaxTreeNode(_markdown.parse(given.text)), 0)
            except RecursionError:
                pass
        return [("p", {"class": "plain"}, [given.text])]

    def _children(self, parent: SyntaxTreeNode, depth: int) -> list[Node]:
        if depth > _markdown.options["maxNesting"] * 2:
            raise RecursionError
        return [node for child in parent.children for node in self._prose(child, depth + 1)]

    def _prose(self, node: SyntaxTreeNode, depth: int) -> list[Node]:
        if node.type in ("fence", "code_block"):
            return [self._code(node.content.removesuffix("\n"), "".join(node.info.split()[:1]))]
        if node.type == "code_inline":
            return [("code", {}, [node.content])]
        if node.type in ("softbreak", "hardbreak"):
            return [("br", {}, [])]
        if not node.tag and not node.children:
            return [node.content]
        children = self._children(node, depth)
        if node.type in ("link", "image"):
            # An image is never loaded: it becomes a link, which shows where it leads.
            address = str(node.attrs.get("href") or node.attrs.get("src") or "")
            if address.lower().startswith(("http://", "https://")):
                return [("a", {"href": address, "title": address}, children or [address])]
            return [("span", {"class": "local-link", "title": address}, children)]
        if not node.tag or node.hidden:
            return children
        return [(node.tag, {"start": str(node.attrs["start"])} if "start" in node.attrs else {}, children)]

    def _code(self, text: str, language: str) -> Node:
        language = language.lower().rpartition("/")[2].rpartition(".")[2]
        if language in ("diff", "patch"):
            return _patch(text.splitlines())
        name = _LEXER_NAMES.get(language)
        if not (name and self._affords(text)) or max(map(len, text.split("\n"))) > _LONGEST_CODE_LINE:
            return "pre", {"class": "code"}, [text]
        tokens = []
        for _, token, value in _lexer(name).get_tokens_unprocessed(text + "\n"):
            if not self._affords(""):
                break
            tokens.append((_token_class(token), value))
        if "".join(value for _, value in tokens) != text + "\n":
            return "pre", {"class": "code"}, [text]
        tokens[-1] = tokens[-1][0], tokens[-1][1].removesuffix("\n")
        runs = ((kind, "".join(value for _, value in run)) for kind, run in groupby(tokens, lambda each: each[0]))
        return "pre", {"class": "code"}, [("span", {"class": kind}, [run]) if kind else run for kind, run in runs]

    def _diff(self, before: str, after: str) -> list[str]:
        old, new = before.splitlines(), after.splitlines()
        if len(old) + len(new) > _MOST_DIFF_LINES or not self._affords(before + after):
            return [*(f"-{line}" for line in old), *(f"+{line}" for line in new)]
        # Line numbers would count from the start of the excerpt, not of the file, so one hunk holds it all.
        return list(difflib.unified_diff(old, new, n=_MOST_DIFF_LINES))[3:] or [f" {line}" for line in new]


def _patch(lines: list[str]) -> Node:
    def kind_of(line: str) -> str:
        return next((kind for starts, kind in _LINE_CLASSES if line.startswith(starts)), "line")

    runs = groupby(lines, kind_of)
    return "pre", {"class": "diff"}, [("span", {"class": kind}, ["\n".join(run) + "\n"]) for kind, run in runs]


@cache
def _lexer(name: str) -> Any:
    return get_lexer_by_name(name, startinline=True)


@cache
def _token_class(token: Any) -> str:
    return next((kind for family, kind in _TOKEN_CLASSES if token in family), "")
