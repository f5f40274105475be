"""What the names of a JavaScript program stand for, as far as its source shows."""

from collections import defaultdict
from collections.abc import Callable
from typing import TYPE_CHECKING

from coatcheck.masking.syntax.source.trees import operands

if TYPE_CHECKING:
    from tree_sitter import Node

_FUNCTIONS = ("arrow_function", "function_expression", "function_declaration")
_ITERATES = ("map", "flatMap", "forEach")


class Bindings:
    """Scopes are ignored, so a name that is bound twice has the values of both."""

    def __init__(self, nodes: list["Node"], source_of: Callable[["Node"], str]) -> None:
        self._text = source_of
        self.values: dict[str, list[Node]] = defaultdict(list)
        self.understood: set[int] = set()
        """The ids of the names whose use is known."""
        self._functions: dict[str, Node] = {}
        for node in nodes:
            if node.type == "variable_declarator" and len(parts := operands(node)) == 2:
                self._bind(parts[0], [parts[1]])
            elif node.type == "function_declaration":
                self._functions[self._text(operands(node)[0])] = node
        for node in nodes:
            if node.type == "for_in_statement" and any(child.type == "of" for child in node.children):
                self._bind(operands(node)[0], self._elements(operands(node)[1]))
            elif node.type == "call_expression":
                self._call(operands(node)[0], operands(operands(node)[-1]))

    def _bind(self, name: "Node", values: list["Node"]) -> None:
        if name.type == "identifier" and values:
            self.values[self._text(name)] += values
            self.understood.add(name.id)

    def _resolved(self, node: "Node") -> "Node":
        if node.type != "identifier":
            return node
        values = self.values.get(self._text(node), [])
        return values[0] if len(values) == 1 else self._functions.get(self._text(node), node)

    def _elements(self, node: "Node") -> list["Node"]:
        array = self._resolved(node)
        if array.type != "array":
            return []
        self.understood.add(node.id)
        return operands(array)

    def _parameters(self, node: "Node") -> list["Node"]:
        function = self._resolved(node)
        if function.type not in _FUNCTIONS:
            return []
        self.understood.add(node.id)
        listed, alone = function.child_by_field_name("parameters"), function.child_by_field_name("parameter")
        return operands(listed) if listed else [alone] if alone else []

    def _call(self, callee: "Node", arguments: list["Node"]) -> None:
        if callee.type == "member_expression" and arguments and self._text(operands(callee)[-1]) in _ITERATES:
            # An array's elements are understood only if the function that gets them is.
            for parameter in self._parameters(arguments[0])[:1]:
                if parameter.type == "identifier":
                    self._bind(parameter, self._elements(operands(callee)[0]))
        else:
            for parameter, argument in zip(self._parameters(callee), arguments, strict=False):
                self._bind(parameter, [argument])
