"""Values in shell commands: first for the program or file that gets them, then for their place in the command."""

import re
from functools import partial
from itertools import pairwise

from coatcheck.masking.quoting import programs
from coatcheck.masking.quoting.code import Language, check_code, check_substitutions
from coatcheck.masking.quoting.files import quote_file, quote_if_json
from coatcheck.masking.quoting.holes import HARMLESS, MARKER, MARKERS, MAX_NESTING, Holes, Unreadable
from coatcheck.masking.quoting.patches import quote_patch
from coatcheck.masking.quoting.shell_commands import ASSIGNMENT, Command, printed, program_name, protect_from_printing
from coatcheck.masking.quoting.shell_syntax import read_script
from coatcheck.model.findings import Encoding

_COMMAND_OPTION = re.compile(r"-[a-zA-Z]*c[a-zA-Z]*|--command")
_FORM_OPTION = re.compile(r"-[a-zA-Z]*d|--data(?:-raw|-binary|-ascii)?|--post-data")
_OPTION_WITH_VALUE = re.compile(r"(-d(?=\w+=)|--?[\w-]+=|-[a-zA-Z](?=[{\[]))?(.*)", re.DOTALL)
_BETWEEN_QUOTES = re.compile(r"""(["'])(?:(?!\1).)*+\1?""")
_WRITES_INPUT = re.compile(r"(?:\bcat\s*>>?|\btee(?: -a)?)\s*(\S+)")
_ANSWER = re.compile(rf"{MARKER}\r?")
_NOT_A_COMMAND = re.compile(r"\s*(?:(?:const |let |var )?[\w.]+ +=|(?i:select|insert|update|alter|create|grant) |\\)")
# Each shell within a shell multiplies the length of a value's quotes.
_NESTED_SHELL_COST = 5
_MOST_OPTIONS = 100
_SCRIPT_FILE = re.compile(r"[\w./-]+\.(?:py|[cm]?[jt]s|rb|pl|php|lua)|-m")
_CONTROL_KEYS = "".join(map(chr, [*range(10), *range(11, 32), 127]))


def quote_shell(text: str, holes: Holes) -> None:
    _Shell(holes, 0).script(text)


def quote_argv(argv: list[str], holes: Holes) -> None:
    """For a program that is started without a shell."""
    _Shell(holes, 0).run([Command(argv)], "".join(argv))


def quote_typed(text: str, holes: Holes) -> None:
    """For a running terminal. A value on a line of its own answers a prompt; the rest is taken for commands."""
    lines = text.split("\n")
    commands = "\n".join(line for line in lines if not _ANSWER.fullmatch(line))
    if MARKERS.search(commands) and any(map(_NOT_A_COMMAND.match, lines)):
        check_code(commands, Language.OTHER, holes)
    elif len(commands) < len(text) and "<<" in commands:
        _Shell(holes, 0).script(text, typed=True)
    else:
        _Shell(holes, 0).script(commands, typed=True)
    for hole in holes.within(text):
        hole.settle(as_value=True)
        hole.forbid(_CONTROL_KEYS, "a terminal")


class _Shell:
    def __init__(self, holes: Holes, depth: int) -> None:
        self.holes, self.depth = holes, depth
        self._programs: dict[Command, tuple[str, list[str]]] = {}

    def script(self, text: str, *, typed: bool = False) -> None:
        if not MARKERS.search(text):
            return
        try:
            script = read_script(text, self.holes, self.depth, typed=typed)
        except Unreadable:
            self.holes.allow_only(text, HARMLESS, "a shell, and the command could not be parsed")
            return
        echoes = self.run(script.commands, text)
        for step in script.steps:
            step()
        for command in echoes:
            self._use_echo_program(command)

    def _use_echo_program(self, command: Command) -> None:
        """The `echo` of zsh and sh reads backslashes as escapes, and that of bash does not. The program never does."""
        argv = self._program(command)[1]
        if MARKERS.fullmatch(argv[0]) and "builtin" not in command.words:
            self.holes[argv[0]].text = self.holes[argv[0]].text.replace("echo", "env echo")
        else:
            self._forbid("".join(argv), "\\", "echo; use printf %s")

    def run(self, commands: list[Command], text: str) -> list[Command]:
        """Settle the holes of `text` for the programs that get them. Returns the `echo`s that would spoil one."""
        for command in commands:
            if not command.captured:
                self._command(command)
        for hole in self.holes.within(text):
            hole.settle(as_value=True)
            hole.forbid("\0", "a command")
        outermost_first = reversed(commands)
        return [command for command in outermost_first if protect_from_printing(self._program(command)[1], self.holes)]

    def _program(self, command: Command) -> tuple[str, list[str]]:
        """The name and the words of the program that runs in the end, behind `sudo`, `docker exec` and the like."""
        if command not in self._programs:
            argv = command.argv()
            names = [programs.without_version(program_name(word, self.holes)) for word in argv] or [""]
            start = next((at for at in range(1, len(argv)) if _is_wrapped(names, argv, at)), 0)
            is_users_own = names[start] in programs.READS_INPUT_AGAIN and argv[start].startswith("./")
            self._programs[command] = ("" if is_users_own else names[start], argv[start:])
        return self._programs[command]

    def _command(self, command: Command) -> None:
        name, argv = self._program(command)
        for word in command.words[: len(command.words) - len(argv)]:
            self._data(word)
        if (text := printed(argv, self.holes)) is not None:
            self._prefer_values_outside_quotes(text)
            self._output(text, command, 0)
        else:
            self._arguments(name, argv[1:])
        for text in command.inputs:
            self._input(text, command, 0)

    def _arguments(self, name: str, words: list[str]) -> None:
        if name in programs.SHELLS or name in programs.SWITCHES_USER:
            script = _script_operand(name, words)
            for at, word in enumerate(words):
                (self._nested if at == script else self._data)(word)
        elif name in programs.READS_ARGUMENTS_AGAIN or name in programs.REMOTE_SHELLS:
            self.holes.allow_only("".join(words), HARMLESS, f"what {name} reads a second time")
        elif name in programs.SOURCES:
            self.holes.allow_only("".join(words[:1]), HARMLESS, "a script that is sourced")
        elif name in programs.STREAM_EDITORS:
            for word in words:
                check_substitutions(word, "a sed script", "", self.holes)
        else:
            for before, word in pairwise(["", "", *words]):
                self._argument(name, before, word)

    def _argument(self, name: str, before: str, word: str) -> None:
        if not MARKERS.search(word):
            return
        option, value = _split_option(word)
        option = option or before
        if interpreter := programs.INTERPRETERS.get(name):
            if interpreter.language is Language.AWK and ASSIGNMENT.match(word):
                self._forbid(word, "\\\n", "an awk variable; use ENVIRON")
            elif _is_code(interpreter, option, value):
                self._code(value, name, interpreter.language)
            else:
                self._data(word)
        elif name in ("curl", "wget") and _FORM_OPTION.fullmatch(option) and "=" in value and value[0] not in "{[":
            for hole in self.holes.within(value):
                if hole.spelling and hole.spelling.encoding is not Encoding.URL:
                    hole.settle(as_value=True)
                    hole.forbid("&+%", "form data; use --data-urlencode")
        elif option in ("-S", "--split-string", "--command") and " " in value:
            self.holes.allow_only(value, HARMLESS, "a command that is read a second time")
        else:
            self._data(word)

    def _code(self, code: str, name: str, language: Language) -> None:
        if name == "perl" and re.match(r"\s*s\W", code):
            check_substitutions(code, "a Perl script", "$@", self.holes)
        else:
            check_code(code, language, self.holes)

    def _input(self, text: str, command: Command, hops: int) -> None:
        name, argv = self._program(command)
        words = argv[1:_MOST_OPTIONS]
        operands = [word for word in words if not word.startswith("-")]
        if name == "cat":
            self._output(text, command, hops)
        elif name in programs.COPIERS and operands:
            quote_file(text, operands[0], self.holes)
        elif name in programs.PATCHERS or (name == "git" and "apply" in words):
            quote_patch(text, self.holes)
        elif name in programs.SHELLS and (script := _script_operand(name, words)) is not None:
            self._input_of_script(text, words[script])
        elif name in programs.SHELLS and (not operands or "-s" in words):
            self._nested(text)
        elif name in programs.REMOTE_SHELLS and len(operands) > 1 and MARKERS.fullmatch(text.strip()):
            self._data(text)
        elif name in programs.REMOTE_SHELLS and _WRITES_INPUT.search(remote := " ".join(words)):
            self._input_of_script(text, remote)
        elif name in programs.READS_INPUT_AGAIN or command.words[:1] == ["xargs"]:
            self.holes.allow_only(text, HARMLESS, "input that is read as commands")
        elif name in programs.INTERPRETERS and _reads_code(programs.INTERPRETERS[name], words, text):
            check_code(text, programs.INTERPRETERS[name].language, self.holes)
        elif name in programs.READS_YAML and ": " in text:
            quote_file(text, "input.yaml", self.holes)
        elif name == "read" and not any(word.startswith("-") and "r" in word for word in words):
            self._forbid(text, "\\", "read without -r")
        elif name == "envsubst":
            self._output(text, command, hops)
            self._forbid(text, "$", "envsubst")
        else:
            self._data(text)

    def _input_of_script(self, text: str, script: str) -> None:
        names = {programs.without_version(name) for name in re.findall(r"[\w.-]+", script)}
        if match := _WRITES_INPUT.search(script):
            quote_file(text, match[1].strip("'\""), self.holes)
        elif names & (programs.SHELLS | programs.INTERPRETERS.keys()):
            self.holes.allow_only(text, HARMLESS, "input that is read as commands")
        else:
            self._data(text)

    def _output(self, text: str, command: Command, hops: int) -> None:
        if not MARKERS.search(text):
            return
        while command.file is None and command.pipe is None and command.group:
            command = command.group
        if hops > MAX_NESTING:
            self.holes.allow_only(text, HARMLESS, "so long a pipeline")
        elif command.file is not None and not command.file.startswith("/dev/"):
            quote_file(text, command.file, self.holes)
        elif command.pipe:
            self._input(text, command.pipe, hops + 1)
        else:
            self._data(text)

    def _nested(self, text: str) -> None:
        _Shell(self.holes, self.depth + _NESTED_SHELL_COST).script(text)

    def _data(self, word: str) -> None:
        if MARKERS.search(word):
            assignment = ASSIGNMENT.match(word)
            quote_if_json(word[assignment.end() :] if assignment else _split_option(word)[1], self.holes)

    def _forbid(self, text: str, characters: str, where: str) -> None:
        for hole in self.holes.within(text):
            hole.settle(as_value=True)
            hole.forbid(characters, where)

    def _prefer_values_outside_quotes(self, text: str) -> None:
        """What `echo` prints between quotes may be a file's text, which the spelling was escaped for."""
        for hole in self.holes.within(_BETWEEN_QUOTES.sub("", text)):
            hole.settle(as_value=True)


def _is_wrapped(names: list[str], argv: list[str], at: int) -> bool:
    if names[0] in programs.WRAPPERS:
        return names[at] in programs.KNOWN and "=" not in argv[at] and argv[at - 1] not in programs.NAMING_OPTIONS
    runs_a_script = names[at] in programs.SHELLS and any(map(_COMMAND_OPTION.fullmatch, argv[at + 1 : at + 3]))
    return runs_a_script and names[0] not in programs.KNOWN


def _script_operand(name: str, words: list[str]) -> int | None:
    """Which of a shell's arguments is the script that `-c` announces."""
    option = next((at for at, word in enumerate(words) if _COMMAND_OPTION.fullmatch(word)), len(words))
    # After a script's file, options are that script's own.
    is_file = (word[:1] not in "-+" and not before.endswith("o") for before, word in pairwise(["", *words[:option]]))
    if name in programs.SHELLS and any(is_file):
        return None
    operands = (at for at in range(option + 1, len(words)) if words[at - 1] != "-o" and words[at][:1] != "-")
    return next(operands, None)


def _split_option(word: str) -> tuple[str, str]:
    match = _OPTION_WITH_VALUE.fullmatch(word)
    return (match[1].rstrip("="), match[2]) if match and match[1] else ("", word)


def _is_code(interpreter: programs.Interpreter, option: str, value: str) -> bool:
    if MARKERS.fullmatch(value):
        return False
    if not interpreter.code_option:
        return True
    attached = re.match(r"-[ce][^\s\"'(]*[\s\"'(]", value)
    return bool(attached or re.fullmatch(interpreter.code_option, option))


def _reads_code(interpreter: programs.Interpreter, words: list[str], text: str) -> bool:
    if interpreter.language in (Language.AWK, Language.FILTER) or MARKERS.fullmatch(text.strip()):
        return False
    has_code = interpreter.code_option and any(map(partial(re.fullmatch, interpreter.code_option), words))
    return not has_code and ("-" in words or not any(map(_SCRIPT_FILE.fullmatch, words)))
