"""Collecting a script's words into commands, pipelines and groups."""

from coatcheck.masking.syntax.holes import Holes, Unparsable
from coatcheck.masking.syntax.shell.wrappers import unwrap
from coatcheck.masking.syntax.steps import Command

MAX_NESTING = 24

_OPENERS = frozenset({"{", "if", "while", "until", "for", "select", "case"})
_CLOSERS = {"}": "{", "fi": "if", "done": "while until for select", "esac": "case"}
_CONNECTIVES = frozenset({"then", "else", "elif", "do", "!"})


class CommandList:
    """The commands of a script or of one substitution, and the groups that are open in it."""

    def __init__(self, holes: Holes, script: list[Command]) -> None:
        self._holes, self._script = holes, script
        self.commands: list[Command] = []
        self.groups: list[tuple[str, Command]] = []
        self.command = Command()
        self.in_test = False

    def end_command(self, *, piped: bool = False) -> None:
        ended = self.command
        if not (ended.words or ended.inputs or ended.file or ended.input_file or piped):
            return
        unwrap(ended, self._holes)
        self.commands.append(ended)
        self._script.append(ended)
        self.command = Command(group=self.groups[-1][1] if self.groups else None)
        ended.pipe = self.command if piped else None

    def add_word(self, word: str, source: str) -> None:
        first = not self.command.words and not self.in_test
        if source == "{" and self.command.words[:1] == ["function"]:
            self.end_command()
            first = True
        if first and source in _OPENERS:
            self._open(source)
            if source in ("for", "select", "case"):
                self.command.words.append(word)
        elif first and source in _CLOSERS:
            self._close(_CLOSERS[source])
        elif not (first and source in _CONNECTIVES):
            self.in_test = source == "[[" if first else self.in_test and source != "]]"
            self.command.words.append(word)

    def open_parenthesis(self) -> None:
        words = self.command.words
        follows_a_word = words and not words[-1].endswith(("=", "@", "!", "+", "*", "?")) and words[-1] != "in"
        if follows_a_word and not self.in_test and words != ["time"]:
            raise Unparsable
        self._open("(")

    def close_parenthesis(self) -> None:
        if self.groups and self.groups[-1][0] == "case":
            self.end_command()
        else:
            self._close("(")

    def _open(self, opener: str) -> None:
        if len(self.groups) > MAX_NESTING:
            raise Unparsable
        self.command.opener = opener
        self.groups.append((opener, self.command))
        self.command = Command(group=self.command)

    def _close(self, openers: str) -> None:
        self.end_command()
        if not self.groups or self.groups[-1][0] not in openers.split():
            raise Unparsable
        self.command = self.groups.pop()[1]
