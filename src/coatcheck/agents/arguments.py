"""Finding a few options among an agent's arguments, without knowing its whole grammar."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Option:
    """One option on a command line."""

    value: str
    start: int
    end: int
    """The arguments from `start` up to `end` spell the option and its value."""


def find_options(arguments: Sequence[str], *names: str) -> list[Option]:
    """Each `--name value`, `--name=value`, `-n value` and `-nvalue`."""
    words, found = _before_separator(arguments), []
    for index, word in enumerate(words):
        for name in names:
            if word == name:
                value = "".join(words[index + 1 : index + 2])
                found.append(Option(value, index, min(index + 2, len(words))))
            elif word.startswith(f"{name}=" if name.startswith("--") else name):
                found.append(Option(word.removeprefix(name).removeprefix("="), index, index + 1))
    return found


def option_value(arguments: Sequence[str], *names: str) -> str | None:
    found = find_options(arguments, *names)
    return found[-1].value if found else None


def find_flag(arguments: Sequence[str], *names: str) -> str | None:
    """The first of the names that is there, with or without a value."""
    words = {word.partition("=")[0] for word in _before_separator(arguments)}
    return next((name for name in names if name in words), None)


def first_operand(arguments: Sequence[str], *valued_options: str) -> str | None:
    """The first word that is neither an option nor the value of one of these."""
    values = {option.end - 1 for option in find_options(arguments, *valued_options)}
    words = enumerate(_before_separator(arguments))
    return next((word for index, word in words if index not in values and not word.startswith("-")), None)


def _before_separator(arguments: Sequence[str]) -> Sequence[str]:
    return arguments[: arguments.index("--")] if "--" in arguments else arguments
