"""Programs that read their arguments or their input as more than data."""

import re
from collections.abc import Callable
from typing import TypeAlias

from coatcheck.masking.syntax import patterns
from coatcheck.masking.syntax.escapes import DOUBLE_QUOTED
from coatcheck.masking.syntax.files.patches import is_patch, read_patch
from coatcheck.masking.syntax.holes import HOLE
from coatcheck.masking.syntax.layers import backslashed, escaping, refusing, unknown
from coatcheck.masking.syntax.reader import Syntax, TextReader
from coatcheck.masking.syntax.shell import filters, http_clients, sed
from coatcheck.masking.syntax.shell.interpreters import (
    INTERPRETERS,
    language_of_input,
    read_code,
    read_interpreter,
    takes_code,
)
from coatcheck.masking.syntax.shell.options import OPERAND, options
from coatcheck.masking.syntax.shell.wrappers import ASSIGNMENT, COMMAND_OPTION, SHELLS
from coatcheck.masking.syntax.steps import Command, Step, Unread
from coatcheck.masking.syntax.values.sql import is_statement

_Arguments: TypeAlias = Callable[[list[str], TextReader], list[Step] | None]

PATCHERS = frozenset({"apply_patch", "applypatch", "patch"})
_REMOTE_SHELLS = frozenset({"ssh", "autossh", "mosh"})
_SSH_OPTIONS = r"-[BbcDEeFIiJLlMmOopQRSWw]"
_READS_YAML = {"kubectl": Syntax.YAML, "oc": Syntax.YAML, "helm": Syntax.YAML, "docker-compose": Syntax.COMPOSE}
_READS_OWN_COMMANDS = frozenset({"crontab", "ed", "ex", "sftp", "ftp", "lftp", "redis-cli", "fish", "pwsh", "parallel"})
# The words after which the next is code, and the options that hold a command, in programs that do much else.
_CODE_AFTER = {
    ("deno", "eval"): Syntax.TYPESCRIPT,
    ("node", "-p"): Syntax.JAVASCRIPT,
    ("rails", "runner"): Syntax.RUBY,
    ("rails", "r"): Syntax.RUBY,
    ("python", "-c"): Syntax.PYTHON,
    ("django-admin", "-c"): Syntax.PYTHON,
    ("php", "--execute"): Syntax.PHP_CODE,
    ("wrangler", "--command"): Syntax.STANDARD_SQL,
    ("wp", "eval"): Syntax.PHP_CODE,
    ("wp", "query"): Syntax.MYSQL,
    ("clickhouse", "--query"): Syntax.MYSQL,
    ("mix", "-e"): Syntax.OTHER_CODE,
    ("nodemon", "--exec"): Syntax.SHELL,
    ("git", "--exec"): Syntax.SHELL,
    ("gcloud", "--command"): Syntax.SHELL,
    ("nix-shell", "--run"): Syntax.SHELL,
    ("nix-shell", "--command"): Syntax.SHELL,
    **{(name, "--health-cmd"): Syntax.SHELL for name in ("docker", "podman")},
    **{(name, option): Syntax.SHELL for name in ("su", "runuser", "script") for option in ("-c", "-lc", "--command")},
    **{(name, "-c"): Syntax.SHELL for name in ("vagrant", "flock", "sg")},
}
_RUNS_COMMAND = frozenset({"-S", "--split-string", "-c", "-C", "--command", "--cmd", "--eval", "--exec", "--execute"})


def read_arguments(command: Command, reader: TextReader) -> list[Step]:
    name, words = command.program, command.argv[1:]
    if command.argv and command.argv[0].startswith("./") and name not in INTERPRETERS:
        name = ""
    steps: list[Step] = []
    if name in ("sed", "gsed"):
        sed.read_sed(command, reader)
        return steps
    if not takes_code(name, words):
        words = _without_code(name, words, reader, steps)
    if name in INTERPRETERS:
        return steps + read_interpreter(command, words, reader)
    return steps + (_PROGRAMS.get(name, _read_data)(words, reader) or [])


def syntax_of_input(command: Command, text: str) -> Syntax:
    name, words = command.program, command.argv[1:]
    operands = [word for word in words if not word.startswith("-")]
    if HOLE.fullmatch(text.strip()):
        return Syntax.VALUE
    if name in SHELLS and _script_operand(words) is None and (not operands or "-s" in words):
        return Syntax.SHELL
    if name in _REMOTE_SHELLS or name in ("su", "sudo", "at", "batch", "source", "."):
        return Syntax.SHELL
    if name in INTERPRETERS:
        return language_of_input(name, words)
    if ": " in text and (name in _READS_YAML or words[:1] == ["compose"]):
        return _READS_YAML.get(name, Syntax.COMPOSE)
    if name in _READS_OWN_COMMANDS or (name == "curl" and {"-K", "--config"} & set(words)):
        return Syntax.OTHER_CODE
    return Syntax.VALUE


def _without_code(name: str, words: list[str], reader: TextReader, steps: list[Step]) -> list[str]:
    """Read the words that `_CODE_AFTER` announces, and return the others."""
    others: list[str] = []
    for before, word in zip(["", *words], words, strict=False):
        option, _, value = word.partition("=")
        if (syntax := _CODE_AFTER.get((name, before))) and (name != "python" or "shell" in words):
            steps += read_code(syntax, word, reader)
        elif value and (syntax := _CODE_AFTER.get((name, option))):
            steps += read_code(syntax, value, reader)
        else:
            others.append(word)
    return others


def _read_data(words: list[str], reader: TextReader) -> None:
    for before, word in zip(["", *words], words, strict=False):
        if " " in word and before == "-c" and "--entrypoint" in " ".join(words):
            reader.read(Syntax.SHELL, word)
        elif " " in word and {before, word.partition("=")[0]} & _RUNS_COMMAND and not is_statement(word):
            reader.holes.push(word, unknown("a command that is read a second time"))
        else:
            reader.value(word)


def _script_operand(words: list[str]) -> int | None:
    """Which of a shell's arguments is the script that `-c` announces."""
    takes_script = False
    for at, (before, word) in enumerate(zip(["", *words], words, strict=False)):
        if word[:1] in ("-", "+"):
            takes_script |= bool(COMMAND_OPTION.fullmatch(word))
        elif not re.fullmatch(r"[-+]\w*[oO]", before):
            return at if takes_script else None
    return None


def _read_shell(words: list[str], reader: TextReader) -> list[Step]:
    script = _script_operand(words)
    if script is None:
        return _read_sourced(words, reader)
    _read_data(words[:script] + words[script + 1 :], reader)
    return reader.read(Syntax.SHELL, words[script])


def _read_sourced(words: list[str], reader: TextReader) -> list[Step]:
    """A script's name with a hole in it is the text of a `<(echo …)`."""
    script = words[0] if words and HOLE.search(words[0]) else ""
    _read_data(words[1:], reader)
    return reader.read(Syntax.SHELL_FILE, script)


def _joined_after(valued: str, operands: int = 0) -> _Arguments:
    """For a program that joins its last arguments with spaces, and hands them to a shell."""

    def read(words: list[str], reader: TextReader) -> list[Step]:
        for skips in [True] * operands + [False]:
            parsed = list(options(words, valued, until_operand=True))
            words = [value for option, value in parsed if option == OPERAND]
            own = [value for option, value in parsed if option != OPERAND] + words[: int(skips)]
            for word in own:
                reader.read(Syntax.OTHER_CODE if " " in word else Syntax.VALUE, word)
            words = words[int(skips) :]
        return reader.read(Syntax.SHELL, " ".join(words)) if words else []

    return read


def _after_subcommand(subcommand: str, read: _Arguments) -> _Arguments:
    def read_rest(words: list[str], reader: TextReader) -> list[Step] | None:
        start = words.index(subcommand) + 1 if subcommand in words[:5] else len(words)
        _read_data(words[:start], reader)
        return read(words[start:], reader) if start < len(words) else None

    return read_rest


def _read_again(name: str) -> _Arguments:
    def read(words: list[str], reader: TextReader) -> list[Step]:
        text = reader.holes.push(" ".join(words), unknown(f"what {name} reads a second time"))
        return [Unread(text)] if HOLE.search(text) else []

    return read


def _read_each_as_command(words: list[str], reader: TextReader) -> list[Step]:
    commands = [word for word in words if " " in word]
    _read_data([word for word in words if " " not in word], reader)
    return [step for command in commands for step in reader.read(Syntax.SHELL, command)]


def _read_patch(words: list[str], reader: TextReader) -> list[Step]:
    return [step for word in words if is_patch(word) for step in read_patch(word, reader)]


def _read_git(words: list[str], reader: TextReader) -> None:
    if "grep" in words[:5]:
        filters.SEARCHERS["grep"](words[words.index("grep") + 1 :], reader)
        return
    for option, value in options(words, "-[GSmc]|--grep"):
        if option in ("-G", "--grep"):
            patterns.read_pattern(value, reader.holes, patterns.EXTENDED if option == "-G" else patterns.BASIC)
        else:
            reader.value(value)


def _read_helm(words: list[str], reader: TextReader) -> None:
    for option, value in options(words, "--set|--set-string"):
        if option in ("--set", "--set-string"):
            reader.holes.push(value, escaping("a value of helm --set", backslashed("\\,{")))
        reader.value(value)


def _read_playbook(words: list[str], reader: TextReader) -> None:
    for option, value in options(words, "-e|--extra-vars"):
        if option in ("-e", "--extra-vars"):
            reader.holes.push(value, refusing("a variable that Ansible expands", r"\{[{%#]"))
            if not value.lstrip().startswith("{"):
                advice = """pass JSON, as in -e '{"name": "…"}'"""
                reader.holes.push(value, refusing("Ansible's name=value pairs", r"""[\s"'\\]""", advice))
        reader.value(value)


def _read_npm(words: list[str], reader: TextReader) -> None:
    """`npm pkg set scripts.NAME=…` stores a command."""
    for word in words:
        if word.startswith("scripts."):
            reader.read(Syntax.SHELL, word.partition("=")[2])
    _read_data([word for word in words if not word.startswith("scripts.")], reader)


def _read_terraform(words: list[str], reader: TextReader) -> None:
    """A variable that is a list or a map is written in HCL."""
    for word in words:
        variable = re.fullmatch(r"(?:--?var=)?[\w-]+=([\[{].*)", word, re.DOTALL)
        reader.read(*((Syntax.HCL, variable[1]) if variable else (Syntax.VALUE, word)))


def _read_cypher(words: list[str], reader: TextReader) -> None:
    """Cypher looks like SQL, but escapes a quote with a backslash."""
    for word in words:
        for literal in re.findall(rf"{DOUBLE_QUOTED}|'(?:[^'\\]|\\.)*+'", word):
            reader.holes.push(literal, escaping("a string of Cypher", backslashed("\\" + literal[0])))


def _read_make(words: list[str], reader: TextReader) -> None:
    for word in filter(ASSIGNMENT.match, words):
        reader.value(reader.holes.push(word, escaping("a variable of make", {"$": "$$"})))


def _read_tmux(words: list[str], reader: TextReader) -> list[Step]:
    reader.holes.push("".join(words), refusing("an argument of tmux", r";\Z|[\x00-\x1f]"))
    if "send-keys" in words or "send" in words:
        typed = "".join(word for word in words if " " in word)
        return reader.read(Syntax.TERMINAL, typed)
    return _read_each_as_command(words, reader)


_PROGRAMS: dict[str, _Arguments] = {
    **dict.fromkeys(SHELLS, _read_shell),
    **dict.fromkeys(["source", "."], _read_sourced),
    **dict.fromkeys(_REMOTE_SHELLS, _joined_after(_SSH_OPTIONS, operands=1)),
    "eval": _joined_after("(?!)"),
    "watch": _joined_after("-n|--interval"),
    "adb": _after_subcommand("shell", _joined_after("(?!)")),
    "heroku": _after_subcommand("run", _joined_after("-[are]|--app")),
    **dict.fromkeys(["trap", "concurrently", "hyperfine"], _read_each_as_command),
    "tmux": _read_tmux,
    **{
        name: _read_again(name)
        for name in ("alias", "parallel", "screen", "let", "fish", "csh", "tcsh", "nu", "pwsh", "powershell", "cmd")
    },
    **{name: _read_again(name) for name in ("ansible", "sqlplus", "lftp")},
    **dict.fromkeys(["apply_patch", "applypatch"], _read_patch),
    **dict.fromkeys(["awk", "gawk", "mawk", "nawk"], filters.read_awk_arguments),
    **dict.fromkeys(["jq", "gojq"], filters.read_jq_arguments),
    "yq": filters.read_yq_arguments,
    **filters.SEARCHERS,
    "git": _read_git,
    "curl": http_clients.read_curl,
    "wget": http_clients.read_wget,
    **dict.fromkeys(["http", "https", "xh"], http_clients.read_httpie),
    "helm": _read_helm,
    **dict.fromkeys(["terraform", "tofu", "terragrunt", "packer"], _read_terraform),
    **dict.fromkeys(["npm", "pnpm"], _read_npm),
    "cypher-shell": _read_cypher,
    "ansible-playbook": _read_playbook,
    **dict.fromkeys(["make", "gmake"], _read_make),
}
