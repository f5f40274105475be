"""Following the text of a shell's commands to the programs and files that get it."""

import re
from dataclasses import replace

from coatcheck.masking.syntax.files.names import syntax_of_file
from coatcheck.masking.syntax.files.patches import read_patch
from coatcheck.masking.syntax.holes import EXPANSION, HOLE, RUN_TIME, Unparsable
from coatcheck.masking.syntax.layers import refusing, unknown
from coatcheck.masking.syntax.reader import FileChange, Syntax, TextReader
from coatcheck.masking.syntax.shell import quotes
from coatcheck.masking.syntax.shell.groups import MAX_NESTING
from coatcheck.masking.syntax.shell.interpreters import read_code
from coatcheck.masking.syntax.shell.parser import parse_script
from coatcheck.masking.syntax.shell.printing import printed, push_printing
from coatcheck.masking.syntax.shell.programs import PATCHERS, read_arguments, syntax_of_input
from coatcheck.masking.syntax.shell.variables import Variables
from coatcheck.masking.syntax.shell.wrappers import unwrap
from coatcheck.masking.syntax.steps import Command, Script, Step, ToolField, Unread, Variable
from coatcheck.masking.syntax.values.urls import keep_encoding_in_urls

_ANSWER = re.compile(rf"{HOLE.pattern}\r?")
_NOT_A_COMMAND = re.compile(r"\s*(?:(?:const |let |var )?[\w.]+ +=|(?i:select|insert|update|alter|create|grant) |\\)")
_BETWEEN_QUOTES = re.compile(r"""(["'])(?:(?!\1).)*+\1?""")
_COPIERS = frozenset({"tee", "sponge"})
_ENDS_WITH_FILE = _COPIERS | {"sed", "gsed", "cat", "grep"}
_READS_NO_INPUT = frozenset({"", "cd", "mkdir", "umask", "set", "export", "source", ".", "touch", "rm", "chmod"})
_SPLITS_INPUT = re.compile(r"(?!.* -(?:0|d|-null|-delimiter))(?:.* )?xargs(?: .*)?")

_UNPARSED = unknown("a command that could not be parsed", advice="check its quotes, or split it into simpler commands")
_LONG_PIPELINE = unknown("so long a pipeline", advice="shorten it")
_XARGS = refusing("the input of xargs", r"""[\s'"\\]""", "use printf '%s\\0' and xargs -0")
_READ = refusing("the input of read", r"\\|\n|\A\s|\s\Z", "assign the placeholder to the variable")
_RAW_READ = refusing("the input of read -r", r"\n|\A\s|\s\Z", "assign the placeholder to the variable")
_ENVSUBST = refusing("the input of envsubst", r"\$", "export the value, and name its variable in the text")
_LOGIN_SHELL = refusing("the command of sudo -i or -s", r"\$|\n", "use sudo without -i or -s")


def read_shell(text: str, reader: TextReader, *, typed: bool = False, keeps_variables: bool = False) -> list[Step]:
    """`keeps_variables` says that others may read the variables which the text sets, as when a file is sourced."""
    reader.holes.push(text, quotes.COMMAND)
    try:
        commands = parse_script(text, reader.holes, typed=typed)
    except Unparsable:
        return [Unread(reader.holes.push(text, _UNPARSED))]
    _Flow(reader, keeps_variables or typed).run(commands)
    return [Script(commands)]


def read_argv(argv: list[str], reader: TextReader) -> list[Step]:
    """For a program that is started without a shell."""
    command = Command(list(argv))
    unwrap(command, reader.holes)
    reader.holes.push("".join(argv), quotes.COMMAND)
    if command.program == "echo":
        reader.value(" ".join(argv))
    else:
        _Flow(reader, False).run([command])
    return [Script([command])]


def read_typed(text: str, reader: TextReader) -> list[Step]:
    """For a running terminal. A value on a line of its own answers a prompt; the rest is taken for commands."""
    lines = reader.holes.push(text, quotes.TERMINAL).split("\n")
    commands = "\n".join(line for line in lines if not _ANSWER.fullmatch(line))
    if "<<" in commands:
        return read_shell(text, reader, typed=True)
    answers: list[Step] = [ToolField("chars", line) for line in lines if _ANSWER.fullmatch(line)]
    if HOLE.search(commands) and any(map(_NOT_A_COMMAND.match, lines)):
        return [*answers, *read_code(Syntax.OTHER_CODE, commands, reader)]
    return [*answers, *read_shell(commands, reader, typed=True)]


class _Flow:
    def __init__(self, reader: TextReader, keeps_variables: bool) -> None:
        self._reader, self._holes = reader, reader.holes
        self._variables = Variables(reader.holes, outlive_script=keeps_variables)
        self._expanded: dict[Command, Command] = {}
        self._piped_files: dict[Command, str] = {}
        """The file whose text comes down the pipe to a command."""
        self._new_names: dict[str, str] = {}
        """What each file is renamed or copied to."""

    def run(self, commands: list[Command]) -> None:
        # Input comes second, since it may go to a command that an argument holds: `ssh host 'cat > file'`.
        waiting: list[tuple[Command, TextReader]] = []
        for command in commands:
            self._arguments(command)
            waiting.append((command, self._reader))
            if command.program in ("cd", "pushd") and not RUN_TIME.search(folder := command.argv[-1]):
                self._reader = self._reader.in_folder(folder)
        for command, self._reader in waiting:
            if not command.captured:
                self._streams(command)
        for value in self._variables.values_read_elsewhere():
            self._reader.value(value)

    def _arguments(self, command: Command) -> None:
        if command.captured:
            push_printing(command, self._holes)
            return
        words = list(map(self._variables.expanded, command.words))
        if command.program in _ENDS_WITH_FILE:
            words[-1] = self._variables.file_name(words[-1])
        start = len(words) - len(command.argv)
        inputs = list(map(self._variables.expanded, command.inputs))
        seen = self._expanded[command] = replace(command, words=words, argv=words[start:], inputs=inputs)
        seen.file = seen.file and self._variables.file_name(seen.file)
        seen.input_file = seen.input_file or self._piped_files.get(command)
        if command.pipe and command.program in ("cat", "sed"):
            self._piped_files[command.pipe] = seen.input_file or words[-1]
        if command.program in ("mv", "cp") and len(command.argv) > 2:
            source, target = map(self._variables.file_name, command.argv[-2:])
            self._new_names[self._with_variable_names(source)] = target
        if self._variables.declared_by(seen):
            return
        for word in words[:start]:
            self._reader.value(word)
        if "sudo" in command.wrappers and {"-i", "-s", "-iu"} & set(command.wrappers):
            self._holes.push("".join(seen.argv), _LOGIN_SHELL)
        if command.program in ("echo", "printf"):
            push_printing(seen, self._holes)
        else:
            command.inner += read_arguments(seen, self._reader)
            command.passes_input_to = _first_to_read_input(command)

    def _streams(self, command: Command) -> None:
        seen = self._expanded[command]
        if (text := printed(seen)) is not None:
            self._output(text, command, 0, printed_by_shell=True)
        for text in seen.inputs:
            self._input(text, command, 0)

    def _input(self, text: str, command: Command, hops: int, *, printed_by_shell: bool = False) -> None:
        seen = self._expanded.get(command, command)
        name, words = command.program, seen.argv[1:]
        operands = [word for word in words if not word.startswith("-")]
        if _SPLITS_INPUT.fullmatch(" ".join(command.wrappers or command.argv[:1])):
            self._holes.push(text, _XARGS)
        elif name == "cat":
            self._output(text, command, hops, printed_by_shell=printed_by_shell)
        elif name in _COPIERS and operands and not operands[0].startswith("/dev/"):
            self._write(text, operands[0], bool({"-a", "--append"} & set(words)), printed_by_shell)
        elif name in PATCHERS or (name == "git" and "apply" in words):
            command.inner += read_patch(text, self._reader)
        elif name == "read":
            self._holes.push(text, _RAW_READ if any(re.fullmatch(r"-\w*r\w*", word) for word in words) else _READ)
        elif name == "envsubst":
            self._output(self._holes.push(text, _ENVSUBST), command, hops)
        elif command.passes_input_to:
            self._input(text, command.passes_input_to, hops + 1, printed_by_shell=printed_by_shell)
        else:
            command.inner += read_code(syntax_of_input(seen, text), text, self._reader)

    def _output(self, text: str, command: Command, hops: int, *, printed_by_shell: bool = False) -> None:
        while command.file is None and command.pipe is None and command.group:
            command = command.group
        if hops > MAX_NESTING:
            self._holes.push(text, _LONG_PIPELINE)
        elif command.file is not None and not command.file.startswith("/dev/"):
            self._write(text, self._expanded.get(command, command).file or "", command.appends, printed_by_shell)
        elif command.pipe:
            self._input(text, command.pipe, hops + 1, printed_by_shell=printed_by_shell)
        else:
            self._reader.value(text)

    def _write(self, text: str, file: str, appends: bool, printed_by_shell: bool) -> None:
        if printed_by_shell:
            keep_encoding_in_urls(text, self._holes)
            # An argument stands for the value even in a plain file, unless it keeps the quotes that it was escaped for.
            for hole in self._holes.within(_BETWEEN_QUOTES.sub("", text)):
                hole.stand_for_value()
        # A temporary file has the syntax of the file that it becomes.
        becomes = "" if syntax_of_file(file) else self._new_names.get(self._with_variable_names(file), "")
        self._reader.change(FileChange(file, text, "" if appends else None, written_to=becomes))

    def _with_variable_names(self, file: str) -> str:
        """Each use of a variable has a marker of its own."""

        def name(marker: re.Match[str]) -> str:
            expansion = self._holes.expansion(marker[0])
            return f"${{{expansion.name}}}" if isinstance(expansion, Variable) else marker[0]

        return EXPANSION.sub(name, file)


def _first_to_read_input(command: Command) -> Command | None:
    """Of the commands that a command's arguments hold, the one that gets its input."""
    commands = [inner for step in command.inner if isinstance(step, Script) for inner in step.commands]
    return next((inner for inner in commands if inner.program not in _READS_NO_INPUT), None)
