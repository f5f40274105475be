"""Values in JavaScript that calls tools: each string is followed to the call that gets it."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache
from typing import TYPE_CHECKING

from coatcheck.masking.quoting.holes import HARMLESS, MARKERS, UNKNOWN, Hole, Holes, Unreadable
from coatcheck.masking.quoting.javascript_strings import escape, unescape
from coatcheck.model.jsonio import Json
from coatcheck.model.text import to_bytes, to_text

if TYPE_CHECKING:
    from tree_sitter import Language, Node

_TOOL = re.compile(r"tools(?:\.([\w$]+)|\[[\"']([^\"']+)[\"']\])")
_PRINTERS = frozenset({"text", "notify", "console.log"})
_MAX_DEPTH = 150
_WORK_PER_BYTE = 16


def quote_javascript(code: str, holes: Holes, quote_call: Callable[[str, Json], None]) -> None:
    from tree_sitter import Parser

    source = to_bytes(code)
    root = Parser(_language()).parse(source).root_node
    try:
        if root.has_error:
            raise Unreadable
        program = _Program(source, root, holes)
        calls = list(program.tool_calls())
    except Unreadable:
        holes.allow_only(code, HARMLESS, "JavaScript, and the script could not be followed")
        return
    for tool, arguments in calls:
        quote_call(tool, arguments)
    program.write()


@cache
def _language() -> "Language":
    import tree_sitter_javascript
    from tree_sitter import Language

    return Language(tree_sitter_javascript.language())


def _descendants(root: "Node") -> Iterator["Node"]:
    waiting = [root]
    while waiting:
        node = waiting.pop()
        yield node
        waiting += reversed(node.named_children)


def _operands(node: "Node") -> list["Node"]:
    return [child for child in node.named_children if child.type != "comment"]


class _Program:
    def __init__(self, source: bytes, root: "Node", holes: Holes) -> None:
        self._source, self._holes = source, holes
        self._nodes = list(_descendants(root))
        self._work_left = _WORK_PER_BYTE * len(source)
        self._definitions: dict[str, list[Node]] = defaultdict(list)
        self._understood: set[int] = set()
        """The ids of the names whose use is known."""
        self._raw: set[int] = set()
        self._uses: dict[Hole, list[Hole]] = defaultdict(list)
        """A hole has a copy for each time that its string reaches a tool."""
        for node in self._nodes:
            if node.type == "variable_declarator" and len(parts := _operands(node)) == 2:
                self._definitions[self._text(parts[0])].append(parts[1])
                self._understood.add(parts[0].id)
            elif node.type == "call_expression" and self._callee(node) == "String.raw":
                self._raw.add(_operands(node)[-1].id)

    def _text(self, node: "Node") -> str:
        return to_text(self._source[node.start_byte : node.end_byte])

    def _callee(self, call: "Node") -> str:
        function = _operands(call)[0]
        return self._text(function) if function.end_byte - function.start_byte < 200 else ""

    def tool_calls(self) -> Iterator[tuple[str, Json]]:
        for node in self._nodes:
            if node.type == "call_expression":
                callee, arguments = self._callee(node), _operands(_operands(node)[-1])
                if tool := _TOOL.fullmatch(callee):
                    yield from ((tool[1] or tool[2], self._value(argument, 0)) for argument in arguments)
                elif callee in _PRINTERS:
                    yield from (("", [self._value(argument, 0)]) for argument in arguments)

    def _value(self, node: "Node", depth: int) -> Json:
        """What an expression yields, as far as the source shows it."""
        self._work_left -= 1
        if depth > _MAX_DEPTH or self._work_left < 0:
            raise Unreadable
        parts, depth = _operands(node), depth + 1
        match node.type:
            case "string" | "template_string":
                return self._string(node, depth)
            case "identifier" | "shorthand_property_identifier":
                definitions = self._definitions.get(self._text(node), [])
                if len(definitions) == 1:
                    self._understood.add(node.id)
                    return self._value(definitions[0], depth)
            case "parenthesized_expression" | "template_substitution":
                return self._value(parts[0], depth)
            case "binary_expression" if self._is_sum(node):
                return self._sum(node, depth)
            case "array":
                return [self._value(part, depth) for part in parts]
            case "object":
                return dict(self._property(part, depth) for part in parts)
            case "call_expression":
                return self._result(node, depth)
        return UNKNOWN

    def _is_sum(self, node: "Node") -> bool:
        return node.type == "binary_expression" and any(child.type == "+" for child in node.children)

    def _sum(self, node: "Node", depth: int) -> str:
        terms = []
        while self._is_sum(node):
            node, last = _operands(node)
            terms.append(last)
        return "".join(self._as_text(self._value(term, depth)) for term in [node, *reversed(terms)])

    def _as_text(self, value: Json) -> str:
        if not isinstance(value, str):
            raise Unreadable
        return value

    def _property(self, node: "Node", depth: int) -> tuple[str, Json]:
        if node.type == "pair":
            key, value = _operands(node)
            name = self._string(key, depth) if key.type == "string" else self._text(key)
            return name, self._value(value, depth)
        return self._text(node), self._value(node, depth)

    def _result(self, call: "Node", depth: int) -> Json:
        function, arguments = _operands(call)[0], _operands(call)[-1]
        if arguments.id in self._raw:
            return self._string(arguments, depth)
        if function.type == "member_expression":
            subject, method = _operands(function)[0], self._text(_operands(function)[-1])
            if method in ("trim", "trimStart", "trimEnd"):
                return self._value(subject, depth)
            if method == "join" and len(separators := _operands(arguments)) == 1:
                items = self._value(subject, depth)
                separator = self._as_text(self._value(separators[0], depth))
                if isinstance(items, list) and not MARKERS.search(separator):
                    self._work_left -= len(separator) * len(items)
                    return separator.join(map(self._as_text, items)) if self._work_left > 0 else self._as_text(None)
                if items != UNKNOWN:
                    raise Unreadable
        return UNKNOWN

    def _pieces(self, literal: "Node") -> Iterator["str | Node"]:
        """The source of a literal between its quotes, and its substitutions."""
        at = literal.start_byte + 1
        for child in literal.named_children:
            if child.type == "template_substitution":
                yield to_text(self._source[at : child.start_byte])
                yield child
                at = child.end_byte
        yield to_text(self._source[at : literal.end_byte - 1])

    def _string(self, literal: "Node", depth: int) -> str:
        parts = []
        for piece in self._pieces(literal):
            if isinstance(piece, str):
                self._work_left -= len(piece)
                text = piece if literal.id in self._raw else unescape(piece, self._holes)
                parts.append(MARKERS.sub(self._use, text))
            else:
                parts.append(self._as_text(self._value(piece, depth)))
        return "".join(parts)

    def _use(self, marker: re.Match[str]) -> str:
        copy = self._holes.copy(marker[0])
        self._uses[self._holes[marker[0]]].append(self._holes[copy])
        return copy

    def write(self) -> None:
        """Give each hole what its uses need, escaped for its literal."""
        strayed = self._strayed()
        for node in self._nodes:
            if node.type in ("string", "template_string"):
                quote = "raw" if node.id in self._raw else chr(self._source[node.start_byte])
                for piece in self._pieces(node):
                    if isinstance(piece, str):
                        for marker in MARKERS.finditer(piece):
                            hole = self._holes[marker[0]]
                            self._agree(hole, strayed=node.id in strayed)
                            hole.text = escape(hole, quote, piece[marker.start() - 1 : marker.start()])
            elif node.type in ("comment", "regex_pattern", "jsx_text", "hash_bang_line"):
                allowed = "@%=:," + "+ !#$&'\"()/" * (node.type == "comment")
                self._holes.allow_only(self._text(node), allowed, "a JavaScript comment or pattern")
            elif node.type.endswith("identifier"):
                self._holes.allow_only(self._text(node), "", "JavaScript outside a string")

    def _agree(self, hole: Hole, *, strayed: bool) -> None:
        texts = {use.text for use in self._uses[hole]}
        if strayed or not texts:
            hole.settle(as_value=True)
            hole.allow_only(HARMLESS, "a string whose use is unclear; write it directly in the tool's argument")
            texts.add(hole.text)
        if len(texts) > 1:
            hole.refuse("one string is used in places that need different quoting; write the placeholder in each")
        hole.text = texts.pop()

    def _strayed(self) -> set[int]:
        """The ids of everything in a variable that is also changed, or used in a way that was not followed."""
        names = ("identifier", "shorthand_property_identifier")
        waiting = [node for node in self._nodes if node.type in names and node.id not in self._understood]
        waiting = [value for name in set(map(self._text, waiting)) for value in self._definitions.get(name, [])]
        strayed: set[int] = set()
        while waiting:
            node = waiting.pop()
            # What a tool returns is not what it was given.
            if node.id not in strayed and not (node.type == "call_expression" and _TOOL.fullmatch(self._callee(node))):
                strayed.add(node.id)
                waiting += self._definitions.get(self._text(node), []) if node.type in names else node.named_children
        return strayed
