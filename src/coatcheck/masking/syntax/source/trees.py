"""A program's syntax tree, by its tree-sitter grammar, which is loaded on first use."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, cached_property
from importlib import import_module
from typing import TYPE_CHECKING

from coatcheck.masking.syntax.holes import ADJUSTMENT, UNKNOWN, Holes
from coatcheck.masking.syntax.source.languages import SourceLanguage
from coatcheck.model.text import to_bytes, to_text

if TYPE_CHECKING:
    from tree_sitter import Language, Node

# The names of nodes, which the grammars largely share.
_PART_OF_LITERAL = re.compile(r".*(?:content|fragment|_body|_start|_end|_quote)|escape_.*|nowdoc_string|regex_\w+")
_NO_INTERPOLATION = re.compile(rf"{_PART_OF_LITERAL.pattern}|string_literal_encoding")
_NAMES = frozenset({"identifier", "constant", "variable_name"})
_NEAR = 200


@cache
def _grammar(name: str) -> "Language":
    from tree_sitter import Language

    module, _, function = name.partition(".")
    return Language(getattr(import_module(module), function)())


def operands(node: "Node") -> list["Node"]:
    return [child for child in node.named_children if "comment" not in child.type]


class SourceTree:
    def __init__(self, text: str, language: SourceLanguage, holes: Holes) -> None:
        from tree_sitter import Parser

        self.text, self.language, self._holes = text, language, holes
        self._source = to_bytes(text)
        # The marker of an `echo` is as long as the word, which to PHP is a keyword.
        parsed = to_bytes(ADJUSTMENT.sub("echo", text))
        self.root = Parser(_grammar(language.grammar)).parse(parsed).root_node

    def between(self, start: int, end: int) -> str:
        return to_text(self._source[start:end])

    def source_of(self, node: "Node") -> str:
        return self.between(node.start_byte, node.end_byte)

    def before(self, position: int) -> str:
        return self._source[max(0, position - _NEAR) : position].decode(errors="ignore")

    def after(self, position: int) -> str:
        return self._source[position : position + _NEAR].decode(errors="ignore")

    def nodes_at(self, pattern: re.Pattern[str]) -> Iterator[tuple[str, "Node"]]:
        """Each match, with the smallest node around it."""
        position = at = 0
        for match in pattern.finditer(self.text):
            position, at = position + len(to_bytes(self.text[at : match.start()])), match.start()
            node = self.root.named_descendant_for_byte_range(position, position + len(to_bytes(match[0])))
            yield match[0], node or self.root

    def names(self, name: str) -> Iterator["Node"]:
        """The variables of this name."""
        for start, end in self._words.get(to_bytes(name), ()):
            node = self.root.named_descendant_for_byte_range(start, end)
            if node and node.type in _NAMES:
                yield node

    @cached_property
    def _words(self) -> dict[bytes, list[tuple[int, int]]]:
        spans = defaultdict(list)
        for word in re.finditer(rb"\$?\w+", self._source):
            spans[word[0]].append(word.span())
        return spans

    def literal_around(self, node: "Node") -> "Node | None":
        while node.type not in self.language.literals and _PART_OF_LITERAL.fullmatch(node.type) and node.parent:
            node = node.parent
        return node if self.is_literal(node) else None

    def is_literal(self, node: "Node") -> bool:
        is_markup = node.parent is not None and node.parent.type == "jsx_attribute"
        return node.type in self.language.literals and not node.has_error and not is_markup

    def interpolations(self, literal: "Node") -> list["Node"]:
        parts = [part for child in literal.named_children for part in _parts(child)]
        return [part for part in parts if not _NO_INTERPOLATION.fullmatch(part.type)]

    def read_literal(self, literal: "Node") -> str:
        """Push the literal's layer, and return its text with `UNKNOWN` for each interpolation."""
        edges = [edge for part in self.interpolations(literal) for edge in (part.start_byte, part.end_byte)]
        edges = [literal.start_byte, *edges, literal.end_byte]
        source = UNKNOWN.join(self.between(start, end) for start, end in zip(edges[::2], edges[1::2], strict=True))
        return self.language.style(source, self.before(literal.start_byte)).read(source, self._holes)


def _parts(child: "Node") -> list["Node"]:
    return child.named_children if child.type.endswith("doc_body") else [child]
