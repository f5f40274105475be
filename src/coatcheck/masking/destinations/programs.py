"""What programs do with their arguments, as `programs.toml` gives it, and reading a command line by that."""

import re
import tomllib
from dataclasses import dataclass, field
from functools import cache, cached_property
from importlib.resources import files
from typing import Literal

import msgspec

_LONGEST_SUBCOMMAND = 3


class Program(msgspec.Struct, frozen=True, forbid_unknown_fields=True, dict=True):
    """Lists of names and options are written with spaces between them. Each option listed takes a value."""

    names: str
    """By default, the table's name."""
    examples: tuple[tuple[str, str], ...] = ()
    subcommand: str = ""
    """A pattern for the leading operands."""
    only_with: str = ""
    """The table counts only with one of these flags."""
    unless: str = ""
    """The table does not count with one of these flags."""

    is_local: bool = False
    """It reaches no network, so a URL among its arguments is only text."""
    is_remote: bool = False
    """The command that it is given runs on the host."""
    host_operands: Literal["", "all", "first", "dotted", "dotted first", "urls", "remotes", "copy"] = ""
    """Which operands are addresses. `remotes` are URLs and `host:path`; `copy` is the same, with the target last."""
    not_hosts: str = ""
    """A pattern for operands that may come before the address."""
    host_options: str = ""
    url_options: str = ""
    """Their value is an address only if it is a URL."""
    host_pattern: str = ""
    """Its group finds an address in an operand, or in an option and its value with a space between them."""
    host_variables: str = ""
    uploads_to: str = ""
    """The host that gets its input and files if its last operand is remote and no host is named. `{}` is the bucket,
    and `?` a host that only its own configuration tells."""
    bucket_options: str = ""
    """They name the bucket, in a program that always uploads."""
    needs_host: bool = False
    """If no host is named, it gets one in a way that cannot be followed."""
    reads: str = ""
    """The variables that it sends to its host."""
    publishes: bool = False
    """Its input, and its arguments after the subcommand, become published text."""
    private_options: str = ""
    """Their values are not published."""
    posts: bool = False
    """It sends fields, and one such as `body` or `message` is published text."""

    file_operands: Literal["", "all", "sources", "after script", "at"] = ""
    """Which operands are files whose content it sends or prints. `sources` are all but the last."""
    file_options: str = ""
    file_pattern: str = ""
    """Its group finds the files that a command in its input or arguments sends."""
    at_options: str = ""
    """Their value may name a file to send, as in `@file` and `name=@file`."""
    exclude_options: str = ""
    folder_options: str = ""
    """They name the folder that its files are in."""
    prints: Literal["", "input", "arguments", "replacements"] = ""
    """What reaches its output besides its input and files: nothing, its arguments, or the new text in its script."""
    selects: bool = False
    """Of a file, it prints the lines that its script names."""
    passes_lines: Literal["", "matching", "not matching", "edited", "unknown"] = ""
    """Which lines it prints, going by its script. By default all, as they are."""
    keeps_names: str = ""
    """A pattern for the options and script with which it prints a file's variables without their values."""
    script_options: str = ""
    in_place_options: str = ""
    """Flags with which its output replaces its files."""
    writes: Literal["", "operands", "last operand", "of=", "archive"] = ""
    target_options: str = ""
    """They name the folder that it writes into, in place of the last operand."""
    force_adds: bool = False
    """Git will commit its operands, even those that it ignores."""
    stores_in: str = ""
    """The file that it writes its arguments into. Of a program that reaches a network, only the addresses."""
    store_options: str = ""
    """They name another such file."""

    global_options: str = ""
    """They stand before the subcommand."""
    attached_options: str = ""
    """They take a value only in the same word."""
    list_options: str = ""
    """They take each word up to the next option."""
    other_options: str = ""

    @cached_property
    def valued_options(self) -> frozenset[str]:
        addresses = (self.host_options, self.url_options, self.bucket_options)
        paths = (self.file_options, self.at_options, self.exclude_options, self.folder_options, self.store_options)
        others = (self.target_options, self.private_options, self.script_options, self.other_options)
        return frozenset(" ".join([*addresses, *paths, *others]).split())

    @property
    def sends(self) -> bool:
        return bool(self.host_operands or self.host_options or self.host_pattern or self.uploads_to or self.publishes)


UNKNOWN_PROGRAM = Program(
    names="",
    host_operands="urls",
    host_options="--host --hostname --server --url --uri --endpoint --endpoint-url --base-url --api-url --registry "
    "--addr -addr -host -server --bootstrap-server --broker --brokers",
)


@dataclass(slots=True, repr=False)
class ProgramCall:
    """A command line, read by its program's table."""

    program: Program
    name: str
    """With its subcommand, as in `git commit`."""
    options: list[tuple[str, str]] = field(default_factory=list)
    """Each with its value, which is empty for a flag."""
    operands: list[str] = field(default_factory=list)

    def values(self, options: str) -> list[str]:
        listed = options.split()
        return [value for option, value in self.options if option in listed]

    def has(self, options: str) -> bool:
        """An option may be listed with the value that it must have, as in `--location=project`."""
        listed = options.split()
        return any(option in listed or f"{option}={value}" in listed for option, value in self.options)


def read_invocation(name: str, arguments: list[str]) -> ProgramCall:
    for program in programs_by_name().get(name, ()):
        invocation = _read(program, name, arguments)
        if (
            invocation
            and not invocation.has(program.unless)
            and (not program.only_with or invocation.has(program.only_with))
        ):
            return invocation
    return _with_arguments(ProgramCall(UNKNOWN_PROGRAM, name), arguments)


@cache
def programs_by_name() -> dict[str, list[Program]]:
    tables = tomllib.loads(files(__package__).joinpath("programs.toml").read_text(encoding="utf-8"))
    by_name: dict[str, list[Program]] = {}
    for title, table in tables.items():
        program = msgspec.convert({"names": title, **table}, Program)
        for name in program.names.split():
            by_name.setdefault(name, []).append(program)
    return by_name


def _read(program: Program, name: str, arguments: list[str]) -> ProgramCall | None:
    if not program.subcommand:
        return _with_arguments(ProgramCall(program, name), arguments)
    leading: list[str] = []
    for at, word in enumerate(arguments):
        if word.startswith("-") or (at and arguments[at - 1] in program.global_options.split()):
            continue
        leading.append(word)
        if re.fullmatch(program.subcommand, " ".join(leading)):
            keeps_earlier = program.store_options or program.uploads_to or program.folder_options
            before = _with_arguments(ProgramCall(program, name), arguments[:at]).options if keeps_earlier else []
            return _with_arguments(ProgramCall(program, " ".join([name, *leading]), before), arguments[at + 1 :])
        if len(leading) == _LONGEST_SUBCOMMAND:
            break
    return None


def _with_arguments(invocation: ProgramCall, arguments: list[str]) -> ProgramCall:
    valued, attached = invocation.program.valued_options, invocation.program.attached_options.split()
    rest = iter(arguments)
    for word in rest:
        if word == "--":
            invocation.operands += rest
        elif word == "-" or not word.startswith("-"):
            if invocation.options and (last := invocation.options[-1][0]) in invocation.program.list_options.split():
                invocation.options.append((last, word))
            else:
                invocation.operands.append(word)
        elif word in valued:
            invocation.options.append((word, next(rest, "")))
        elif word.startswith("--") or (invocation.program is UNKNOWN_PROGRAM and "=" in word):
            option, _, value = word.partition("=")
            invocation.options.append((option, value))
        else:
            for at, letter in enumerate(word[1:], 2):
                option = f"-{letter}"
                if option in valued or option in attached:
                    invocation.options.append((option, word[at:] or (next(rest, "") if option in valued else "")))
                    break
                if not letter.isalnum():
                    invocation.options.append(("-", word[at - 1 :]))
                    break
                invocation.options.append((option, ""))
    return invocation
