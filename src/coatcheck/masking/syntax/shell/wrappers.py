"""Programs that run another program, and finding that one among their arguments."""

import re
from dataclasses import dataclass

from coatcheck.masking.syntax.holes import Holes
from coatcheck.masking.syntax.steps import Command

ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)(?:\[[^]]*\])?\+?=")
SHELLS = frozenset({"sh", "bash", "zsh", "dash", "ash", "ksh"})
COMMAND_OPTION = re.compile(r"-[a-zA-Z]*c[a-zA-Z]*|--command")

_VERSION = re.compile(r"(?<=[a-z])[0-9.]{1,6}\Z|\.exe\Z")
_VERSIONED = frozenset({"python", "pypy", "ipython", "sqlite", "php", "ruby", "perl", "lua", "node", "pip", "bash"})


@dataclass(frozen=True, slots=True)
class _Wrapper:
    valued: str = ""
    """A pattern for its options that take the next word."""
    subcommand: str = ""
    """A pattern for the word that must come before the program, as in `uv run`."""
    operands: int = 0
    """How many other words come before the program: a duration, a container."""
    after_dashes: bool = False
    """The program follows `--`."""


# Nearly all of Docker's options take a value, so the pattern names those that do not.
_CONTAINER = _Wrapper(
    r"(?!-[itdTPq]+\Z|--(?:rm|init|detach|interactive|tty|no-TTY|privileged|read-only|no-deps|build|quiet"
    r"|service-ports|remove-orphans|publish-all)\Z)(?:-\w|--[\w-]+|-[itd]+[euvwp])",
    "exec|run",
    1,
)
_WRAPPERS = {
    **dict.fromkeys(["nohup", "command", "builtin", "setsid", "busybox", "winpty", "unbuffer"], _Wrapper()),
    **dict.fromkeys(["sudo", "doas"], _Wrapper(r"-[a-zA-Z]*[ugChpDRT]|--user|--group")),
    "env": _Wrapper(r"-[uC]|--unset|--chdir"),
    "time": _Wrapper(r"-[fo]"),
    "exec": _Wrapper("-a"),
    **dict.fromkeys(["nice", "ionice", "stdbuf"], _Wrapper(r"-[ncioe]")),
    **dict.fromkeys(["timeout", "gtimeout"], _Wrapper(r"-[sk]|--signal|--kill-after", operands=1)),
    **dict.fromkeys(["chroot", "gosu", "su-exec", "flock"], _Wrapper(r"-[wE]", operands=1)),
    "xargs": _Wrapper(r"-[IdEnLPsa]"),
    "sshpass": _Wrapper(r"-[pfdP]"),
    "wsl": _Wrapper(r"-[du]"),
    **dict.fromkeys(["npx", "bunx", "uvx", "cross-env"], _Wrapper(r"-p|--package|--from|--with|--python")),
    "uv": _Wrapper(r"-p|--(?:with|python|project|directory|env-file|group|extra|package)", "run"),
    **dict.fromkeys(["poetry", "pipenv", "pdm", "hatch", "pipx"], _Wrapper("", "run")),
    **dict.fromkeys(["conda", "mamba", "micromamba"], _Wrapper(r"-[np]|--name|--prefix", "run")),
    **dict.fromkeys(["bundle", "pnpm", "yarn", "npm"], _Wrapper("--filter", "exec|dlx")),
    "direnv": _Wrapper("", "exec", 1),
    **dict.fromkeys(["docker", "podman", "nerdctl", "docker-compose"], _CONTAINER),
    **dict.fromkeys(
        ["kubectl", "oc", "dotenv", "dotenvx", "mise", "doppler", "op", "aws-vault", "nsenter", "runuser"],
        _Wrapper(after_dashes=True),
    ),
}
_BEFORE_SUBCOMMAND = ("compose", "container")
_NOT_A_WRAPPER = frozenset({"echo", "printf", "ssh", "autossh", "mosh", "eval", "watch", "git", "gh", "grep", "adb"})


def unwrap(command: Command, holes: Holes) -> None:
    """Divide a command's words into its assignments, its wrappers and the program that runs in the end."""
    words = command.words
    first = start = next((at for at, word in enumerate(words) if not ASSIGNMENT.match(word)), len(words))
    while start < len(words) and (inner := _wrapped(words, start, holes)) is not None:
        start = inner
    command.assignments, command.wrappers, command.argv = words[:first], words[first:start], words[start:]
    command.program = _program_name(words[start], holes) if command.argv else ""


def _program_name(word: str, holes: Holes) -> str:
    name = adjustment.text if (adjustment := holes.adjustment(word)) else word.rpartition("/")[2]
    bare = _VERSION.sub("", name)
    return bare if bare in _VERSIONED else name.removesuffix(".exe")


def _wrapped(words: list[str], start: int, holes: Holes) -> int | None:
    """Where the program begins that the one at `start` runs."""
    name = _program_name(words[start], holes)
    wrapper = _WRAPPERS.get(name)
    if name == "find":
        return next((at + 1 for at in range(start, len(words) - 1) if words[at] in ("-exec", "-execdir")), None)
    if wrapper is None:
        return None if name in _NOT_A_WRAPPER or name in SHELLS else _shell_among(words, start + 1)
    if wrapper.after_dashes:
        return words.index("--", start) + 1 if "--" in words[start:-1] else _shell_among(words, start + 1)
    at, subcommand, operands = start + 1, wrapper.subcommand, wrapper.operands
    while at < len(words):
        word = words[at]
        if word in ("-S", "--split-string") or (name, word) in (("command", "-v"), ("flock", "-c")):
            return None
        if word.startswith("-"):
            at += bool(re.fullmatch(wrapper.valued, word))
        elif subcommand:
            if word not in _BEFORE_SUBCOMMAND and not re.fullmatch(subcommand, word):
                return None
            subcommand = subcommand if word in _BEFORE_SUBCOMMAND else ""
        elif operands:
            operands -= 1
            # After a container's name, an option is one for its own program.
            if wrapper is _CONTAINER and "".join(words[at + 1 : at + 2]).startswith("-"):
                return None
        elif not ASSIGNMENT.match(word):
            return at
        at += 1
    return None


def _shell_among(words: list[str], start: int) -> int | None:
    """An unknown program with `sh -c` among its arguments runs that shell."""
    shells = (at for at in range(start, len(words)) if words[at].rpartition("/")[2] in SHELLS)
    return next((at for at in shells if any(map(COMMAND_OPTION.fullmatch, words[at + 1 : at + 3]))), None)
