"""JavaScript that calls tools: each string is followed to the call that gets it."""

import re
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from coatcheck.masking.syntax.holes import HOLE, UNKNOWN, Holes, Unparsable
from coatcheck.masking.syntax.layers import COMMENT, unknown
from coatcheck.masking.syntax.reader import Syntax, TextReader
from coatcheck.masking.syntax.source.bindings import Bindings
from coatcheck.masking.syntax.source.languages import LANGUAGES
from coatcheck.masking.syntax.source.trees import SourceTree, operands
from coatcheck.masking.syntax.steps import Step, Unread
from coatcheck.model.jsonio import Json

if TYPE_CHECKING:
    from tree_sitter import Node

_TOOL = re.compile(r"tools(?:\.([\w$]+)|\[[\"']([^\"']+)[\"']\])")
_PRINTERS = frozenset({"text", "notify", "console.log"})
_STRINGS = ("string", "template_string")
_NAMES = ("identifier", "shorthand_property_identifier")
_MAX_DEPTH = 150
_WORK_PER_CHARACTER = 16

_WRITE_DIRECTLY = "write it directly in the tool's argument"
_NOT_FOLLOWED = unknown("a script that could not be followed", advice=_WRITE_DIRECTLY)
_UNCLEAR = unknown("a string whose use is unclear", advice=_WRITE_DIRECTLY)
_OUTSIDE = unknown("JavaScript, outside a string", "", "put quotes around the placeholder")


def read_tool_script(code: str, reader: TextReader, read_call: Callable[[str, Json], list[Step]]) -> list[Step]:
    holes = reader.holes
    tree = SourceTree(code, LANGUAGES[Syntax.JAVASCRIPT], holes)
    try:
        if tree.root.has_error:
            raise Unparsable
        script = _ToolScript(tree, holes)
        calls = list(script.tool_calls())
    except Unparsable:
        for hole in holes.within(code):
            hole.uses.clear()
        return [Unread(holes.push(code, _NOT_FOLLOWED))]
    steps: list[Step] = []
    for number, (tool, arguments) in enumerate(calls, 1):
        for step in read_call(tool, arguments):
            step.call = number
            steps.append(step)
    unclear = script.unclear_holes()
    return [*steps, Unread(HOLE.sub(lambda marker: unclear.get(marker[0], UNKNOWN), code))] if unclear else steps


def _descendants(root: "Node") -> Iterator["Node"]:
    waiting = [root]
    while waiting:
        node = waiting.pop()
        yield node
        waiting += reversed(node.named_children)


class _ToolScript:
    def __init__(self, tree: SourceTree, holes: Holes) -> None:
        self._tree, self._holes, self._text = tree, holes, tree.source_of
        self._nodes = list(_descendants(tree.root))
        self._work_left = _WORK_PER_CHARACTER * len(tree.text)
        self._strings = {node.id: tree.read_literal(node) for node in self._nodes if node.type in _STRINGS}
        bindings = Bindings(self._nodes, self._text)
        self._definitions, self._understood = bindings.values, bindings.understood
        self._turn = self._turns = 0
        """A name with several values, such as a loop's, has another at each turn."""

    def _callee(self, call: "Node") -> str:
        function = operands(call)[0]
        return self._text(function) if function.end_byte - function.start_byte < 200 else ""

    def tool_calls(self) -> Iterator[tuple[str, Json]]:
        for node in self._nodes:
            if node.type == "call_expression":
                callee, arguments = self._callee(node), operands(operands(node)[-1])
                if tool := _TOOL.fullmatch(callee):
                    yield from ((tool[1] or tool[2], value) for each in arguments for value in self._values(each))
                elif callee in _PRINTERS:
                    yield from ((callee, [value]) for each in arguments for value in self._values(each))

    def _values(self, node: "Node") -> Iterator[Json]:
        self._turn, self._turns = 0, 1
        while self._turn < self._turns:
            yield self._value(node, 0)
            self._turn += 1

    def _value(self, node: "Node", depth: int) -> Json:
        """What an expression yields, as far as the source shows it."""
        self._work_left -= 1
        if depth > _MAX_DEPTH or self._work_left < 0:
            raise Unparsable
        parts, depth = operands(node), depth + 1
        match node.type:
            case "string" | "template_string":
                return self._string(node, depth)
            case "identifier" | "shorthand_property_identifier":
                if definitions := self._definitions.get(self._text(node)):
                    self._understood.add(node.id)
                    self._turns = max(self._turns, len(definitions))
                    return self._value(definitions[self._turn % len(definitions)], depth)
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
            case "true" | "false":
                return node.type == "true"
        return UNKNOWN

    def _is_sum(self, node: "Node") -> bool:
        return node.type == "binary_expression" and any(child.type == "+" for child in node.children)

    def _sum(self, node: "Node", depth: int) -> str:
        terms = []
        while self._is_sum(node):
            node, last = operands(node)
            terms.append(last)
        return "".join(self._as_text(self._value(term, depth)) for term in [node, *reversed(terms)])

    def _as_text(self, value: Json) -> str:
        if not isinstance(value, str | bool):
            raise Unparsable
        return str(value).lower() if isinstance(value, bool) else value

    def _property(self, node: "Node", depth: int) -> tuple[str, Json]:
        if node.type == "pair":
            key, value = operands(node)
            name = self._string(key, depth) if key.type == "string" else self._text(key)
            return name, self._value(value, depth)
        return self._text(node), self._value(node, depth)

    def _result(self, call: "Node", depth: int) -> Json:
        function, arguments = operands(call)[0], operands(call)[-1]
        if self._callee(call) == "String.raw" and arguments.type == "template_string":
            return self._string(arguments, depth)
        if function.type == "member_expression":
            subject, method = operands(function)[0], self._text(operands(function)[-1])
            if method in ("trim", "trimStart", "trimEnd"):
                return self._value(subject, depth)
            if method == "join" and len(separators := operands(arguments)) == 1:
                items = self._value(subject, depth)
                separator = self._as_text(self._value(separators[0], depth))
                if isinstance(items, list) and not HOLE.search(separator):
                    self._work_left -= len(separator) * len(items)
                    return separator.join(map(self._as_text, items)) if self._work_left > 0 else self._as_text(None)
                if items != UNKNOWN:
                    raise Unparsable
        return UNKNOWN

    def _string(self, literal: "Node", depth: int) -> str:
        first, *rest = pieces = self._holes.used(self._strings[literal.id]).split(UNKNOWN)
        self._work_left -= sum(map(len, pieces))
        substitutions = self._tree.interpolations(literal)
        if not substitutions or len(substitutions) != len(rest):
            return UNKNOWN.join(pieces)
        texts = (self._as_text(self._value(each, depth)) for each in substitutions)
        return first + "".join(text + piece for text, piece in zip(texts, rest, strict=True))

    def unclear_holes(self) -> dict[str, str]:
        """Restrict the holes that go elsewhere than to a tool. Returns a marker for that use of each."""
        holes, strayed, unclear = self._holes, self._strayed(), {}
        for marker, node in self._tree.nodes_at(HOLE):
            literal = self._tree.literal_around(node)
            if node.type == "comment":
                holes.push(marker, COMMENT)
            elif literal is None or literal.type not in _STRINGS:
                unclear[marker] = holes.push(marker, _OUTSIDE)
            elif literal.id in strayed or not holes[marker].uses:
                unclear[marker] = holes.push(holes.used(marker), _UNCLEAR)
        return unclear

    def _strayed(self) -> set[int]:
        """The ids of everything in a variable that is also changed, or used in a way that was not followed."""
        waiting = [node for node in self._nodes if node.type in _NAMES and node.id not in self._understood]
        waiting = [value for name in set(map(self._text, waiting)) for value in self._definitions.get(name, [])]
        strayed: set[int] = set()
        while waiting:
            node = waiting.pop()
            # What a tool returns is not what it was given.
            if node.id not in strayed and not (node.type == "call_expression" and _TOOL.fullmatch(self._callee(node))):
                strayed.add(node.id)
                waiting += self._definitions.get(self._text(node), []) if node.type in _NAMES else node.named_children
        return strayed
