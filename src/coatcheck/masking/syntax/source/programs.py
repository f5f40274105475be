"""Reading the strings of a program, each for what the program does with it."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING

from coatcheck.masking.syntax import patterns
from coatcheck.masking.syntax.escapes import unescape
from coatcheck.masking.syntax.holes import HOLE, UNKNOWN
from coatcheck.masking.syntax.layers import COMMENT, Layer, escaping, refusing, unknown
from coatcheck.masking.syntax.reader import FileChange, Syntax, TextReader
from coatcheck.masking.syntax.shell.flow import read_argv
from coatcheck.masking.syntax.source import consumers
from coatcheck.masking.syntax.source.consumers import CallArgument
from coatcheck.masking.syntax.source.languages import SourceLanguage
from coatcheck.masking.syntax.source.trees import SourceTree, operands
from coatcheck.masking.syntax.values.sql import dialect_named_in, is_statement

if TYPE_CHECKING:
    from tree_sitter import Node

# The names of nodes, which the grammars largely share.
_JOINS = frozenset({"concatenated_string", "chained_string", "parenthesized_expression"})
_SUMS = frozenset({"binary_expression", "binary_operator", "binary"})
_ARGUMENT = frozenset({"argument", "value_argument"})
_ARGUMENTS = frozenset({"argument_list", "arguments", "value_arguments", "token_tree"})
_ASSIGNS = re.compile(r"assignment.*|.*declarator|(?:let|short_var|property)_declaration|(?:var|const)_spec")
_MOST_USES = 50
# Around a name that is interpolated or joined as it is, with no call that could encode it.
_BEFORE_URL_PASSWORD = re.compile(r"""://[^\n/@]*:(?:[$#]?\{|\$|["'`]\s*[+.]\s*)?\Z""")
_AFTER_URL_PASSWORD = re.compile(r"""(?:\}|\s*[+.]\s*["'`])?@""")
_PASTED_INTO_URL = refusing(
    "a variable that the program pastes into a URL",
    r"(?a)[^\w.~!$&'()*+,;=-]",
    "have the program percent-encode it there, or write the placeholder itself in the URL",
)

_UNKNOWN_LANGUAGE = "a language whose strings coatcheck does not know"
_IN_OTHER_CODE = unknown(_UNKNOWN_LANGUAGE, "@+=:,/")
_IN_OTHER_STRING = unknown(_UNKNOWN_LANGUAGE, "@+=:,/ !#&()*;<>?^|~")
_OTHER_STRING = re.compile(r"""((["'])(?:(?!\2)[^\\\n]|\\.)*+\2)|([^"']+|.)""")
_MARKUP = escaping("JSX", {character: f"&#{ord(character)};" for character in "&<>{}\"'"}, r"\A\s|\s\Z|[^\S ]")
_IN_F_STRING = refusing("a string inside an f-string", r"""[\\'"#\n]""", "put the placeholder in a variable first")


def read_other_code(text: str, reader: TextReader) -> None:
    """A value goes in only if none of its characters is likely to matter."""
    for string, _, outside in _OTHER_STRING.findall(text):
        reader.holes.push(outside, _IN_OTHER_CODE)
        reader.value(unescape(reader.holes.push(string[1:-1], _IN_OTHER_STRING), reader.holes))


def read_source(text: str, reader: TextReader, language: SourceLanguage) -> None:
    if reader.holes.need_care(text):
        _Program(SourceTree(text, language, reader.holes), reader).read()


class _Program:
    def __init__(self, tree: SourceTree, reader: TextReader) -> None:
        self._tree, self._reader, self._holes = tree, reader, reader.holes
        self._language = tree.language.name
        self._dialect = dialect_named_in(tree.text)
        self._done: set[int] = set()

    def read(self) -> None:
        tree = self._tree
        for marker, node in tree.nodes_at(HOLE):
            literal = tree.literal_around(node)
            if (literal or node).id in self._done:
                continue
            if literal:
                whole = self._joined(literal)
                if self._language == "Python" and _has_ancestor(whole, "interpolation"):
                    self._holes.push(tree.source_of(whole), _IN_F_STRING)
                if argv := self._argv_around(whole):
                    read_argv(["".join(self._texts(word)) for word in operands(argv)], self._reader)
                else:
                    self._follow("".join(self._texts(whole)), whole, literal.type)
            elif node.type == "preproc_arg":
                # The grammar of C does not look into a macro's body.
                self._done.add(node.id)
                self._reader.read(Syntax.C, f"char *body = {tree.source_of(node)}\n;")
            else:
                self._holes.push(marker, self._outside(node))

    def _outside(self, node: "Node") -> Layer:
        if "comment" in node.type:
            return COMMENT
        if node.type == "jsx_text" or _has_ancestor(node, "jsx_attribute", 2):
            return _MARKUP
        advice = "put quotes around the placeholder; in an edit, include the whole line"
        return unknown(f"{self._language}, outside a string", "", advice)

    def _argv_around(self, node: "Node") -> "Node | None":
        """The list that holds this string, if a program is started with it."""
        listed = node.parent if node.parent and node.parent.type == "list" else None
        argument = self._as_argument(listed) if listed else None
        return listed if argument and consumers.takes_argv(argument) else None

    def _is_join(self, node: "Node") -> bool:
        return node.type in _JOINS or (node.type in _SUMS and any(child.type in ("+", ".") for child in node.children))

    def _joined(self, node: "Node") -> "Node":
        """The whole expression that joins this string with others."""
        while node.parent and self._is_join(node.parent):
            node = node.parent
        return node

    def _texts(self, whole: "Node") -> Iterator[str]:
        waiting = [whole]
        while waiting:
            node = waiting.pop()
            if self._is_join(node):
                waiting += reversed(operands(node))
            elif self._tree.is_literal(node):
                self._done.add(node.id)
                yield self._tree.read_literal(node)
            else:
                yield UNKNOWN

    def _follow(self, text: str, node: "Node", kind: str) -> None:
        """Read a string's text for what the program does with it."""
        if kind == "regex":
            patterns.read_pattern(text, self._holes, patterns.PERL)
        elif kind in ("subshell", "shell_command_expression"):
            self._reader.read(Syntax.SHELL, text)
        else:
            uses = self._uses(node)
            if HOLE.fullmatch(text) and any(map(self._is_pasted_into_url, uses)):
                self._holes[text].keep_percent_encoding()
                if not self._holes[text].is_percent_encoded:
                    self._holes.push(text, _PASTED_INTO_URL)
            if any(map(self._consumer, uses)):
                for use in uses:
                    self._consume(self._holes.used(text), use)
            else:
                self._consume(text, node)

    def _is_pasted_into_url(self, use: "Node") -> bool:
        before, after = self._tree.before(use.start_byte), self._tree.after(use.end_byte)
        return bool(_BEFORE_URL_PASSWORD.search(before) and _AFTER_URL_PASSWORD.match(after))

    def _uses(self, value: "Node") -> list["Node"]:
        """Where the variable is used that gets this value."""
        statement = value.parent
        statement = statement.parent if statement and statement.type == "expression_list" else statement
        if statement is None or not _ASSIGNS.fullmatch(statement.type):
            return []
        target = re.search(r"(\$?\w+)\s*(?::[^=]*)?=\s*\Z", self._tree.between(statement.start_byte, value.start_byte))
        if not target:
            return []
        uses = (node for node in self._tree.names(target[1]) if node.start_byte >= statement.end_byte)
        return list(islice(uses, _MOST_USES))

    def _consumer(self, node: "Node") -> Syntax | Layer | str | None:
        """A syntax, the layer of a pattern or a format, or the name of a file."""
        if layer := consumers.format_after(self._language, self._tree.after(node.end_byte)):
            return layer
        if consumers.follows_shell(self._tree.before(node.start_byte)):
            return Syntax.SHELL
        if argument := self._as_argument(node):
            return consumers.consumer_of(self._language, argument) or consumers.file_written_by(
                argument, self._tree.text
            )
        return None

    def _consume(self, text: str, node: "Node") -> None:
        consumer = self._consumer(node)
        if isinstance(consumer, Syntax):
            self._reader.read(consumer, text)
        elif isinstance(consumer, str):
            self._reader.change(FileChange(consumer, text))
        elif consumer is patterns.PERL:
            patterns.read_pattern(text, self._holes, consumer)
        elif consumer:
            self._holes.push(text, consumer)
            is_in_braces = consumer is patterns.BRACE_FORMAT
            self._consume(patterns.without_doubled_braces(text) if is_in_braces else text, self._result_of(node))
        elif edit := self._edit(text, node):
            self._reader.change(edit)
        elif is_statement(text):
            self._reader.read(self._dialect, self._for_driver(text, node))
        else:
            self._reader.value(text)

    def _edit(self, text: str, node: "Node") -> FileChange | None:
        """What `path.write_text(path.read_text().replace(old, text))` does to the file."""
        argument = self._as_argument(node)
        file = consumers.file_edited_by(argument, self._tree.text) if argument else None
        first = node.prev_named_sibling
        if file is None or first is None or not self._tree.is_literal(first):
            return None
        # An old text with a hole is read in its own turn.
        has_hole = HOLE.search(self._tree.source_of(first))
        return FileChange(file, text, UNKNOWN if has_hole else self._tree.read_literal(first))

    def _for_driver(self, statement: str, node: "Node") -> str:
        """Most of Python's database drivers read a statement as a format, if it comes with parameters."""
        argument = self._as_argument(node)
        if self._language == "Python" and argument and len(argument.arguments) > 1 and re.search("%[s(]", statement):
            self._holes.push(statement, patterns.PERCENT_FORMAT)
        return statement

    def _result_of(self, node: "Node") -> "Node":
        """The call or the operation that formats this string."""
        result = node.parent
        while result and result.parent and (result.type in _ARGUMENT | _ARGUMENTS or result.type == "attribute"):
            result = result.parent
        return self._joined(result or node)

    def _as_argument(self, node: "Node") -> CallArgument | None:
        node = node.parent if node.parent and node.parent.type in _ARGUMENT else node
        listed = node.parent
        if listed is None or listed.type not in _ARGUMENTS:
            return None
        siblings = operands(listed)[:_MOST_USES]
        if node not in siblings:
            return None
        sources = [self._tree.after(each.start_byte)[: each.end_byte - each.start_byte] for each in siblings]
        return CallArgument(self._tree.before(listed.start_byte).rstrip(), siblings.index(node), sources)


def _has_ancestor(node: "Node", kind: str, within: int = 100) -> bool:
    for _ in range(within):
        if node.parent is None:
            return False
        node = node.parent
        if node.type == kind:
            return True
    return False
