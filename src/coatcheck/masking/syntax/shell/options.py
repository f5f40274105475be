"""Dividing a program's arguments into options and operands."""

import re
from collections.abc import Iterator

OPERAND = ""


def options(words: list[str], valued: str, *, until_operand: bool = False) -> Iterator[tuple[str, str]]:
    """Each option with its value, and each operand after `OPERAND`.

    `valued` is a pattern for the options that take a value, which may be attached or the next word. With
    `until_operand`, all that follows the first operand belongs to that script or command.
    """
    remaining = iter(words)
    for word in remaining:
        if word == "--" or (until_operand and not _is_option(word)):
            yield from ((OPERAND, each) for each in ([] if word == "--" else [word]))
            yield from ((OPERAND, each) for each in remaining)
        elif not _is_option(word):
            yield OPERAND, word
        elif word.startswith("--"):
            name, has_value, value = word.partition("=")
            yield name, next(remaining, "") if not has_value and re.fullmatch(valued, name) else value
        else:
            for at, letter in enumerate(word[1:], 2):
                if re.fullmatch(valued, "-" + letter):
                    yield "-" + letter, word[at:] or next(remaining, "")
                    break
                if not letter.isalnum():
                    yield "-", word[at - 1 :]
                    break
                yield "-" + letter, ""


def _is_option(word: str) -> bool:
    return word.startswith("-") and word != "-"
