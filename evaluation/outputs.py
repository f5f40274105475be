"""Tool output with the command that gave it. A case passes if exactly its secrets are masked.

A file has a `## kind` heading, then one `command ⇒ output` a line. `«name»` is a secret, named after its generator,
and `⟦encoding text⟧` is that text in one of the encodings below. `⏎`, `⇥` and `␀` are a line break, a tab and a NUL.
"""

import base64
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from random import Random

from evaluation.examples import HELD_OUT, OPEN
from evaluation.values import SECRETS

IN_OUTPUT, ORDINARY_OUTPUT = "secrets in tool output", "ordinary tool output"
_FILLINGS = 3
_MARKS = str.maketrans("⏎⇥␀", "\n\t\0")
_BLOBS: dict[str, Callable[[str], bytes]] = {
    "base64": lambda text: base64.b64encode(text.encode()),
    "wrapped64": lambda text: base64.encodebytes(text.encode()).rstrip(),
    "wide64": lambda text: base64.b64encode(text.encode("utf-16-le")),
}
_FILLERS = {"wide": "\0", "spaced": " "}

_Piece = tuple[str, bool]
"""Some text, and whether it is a secret."""


@dataclass(frozen=True, slots=True)
class Case:
    half: str
    template: str
    command: str
    text: str
    secrets: frozenset[int]
    """The offsets of the characters that must be masked."""

    @property
    def family(self) -> str:
        return IN_OUTPUT if self.secrets else ORDINARY_OUTPUT

    def passes(self, masked: set[int]) -> bool:
        """Punctuation and spaces beside a secret may go with it, but no letter or digit."""
        missed, extra = self.secrets - masked, masked - self.secrets
        return not any(self.text[at] not in "\n\0 " for at in missed) and not any(
            self.text[at].isalnum() for at in extra
        )


def all_cases() -> list[Case]:
    return [*_cases(OPEN), *_cases(HELD_OUT)]


def _cases(half: str) -> Iterator[Case]:
    for line in (Path(__file__).parent / "templates" / "outputs" / f"{half}.txt").read_text("utf-8").splitlines():
        if line.startswith("## "):
            continue
        command, output = line.translate(_MARKS).split(" ⇒ ", 1)
        random = Random(line)
        for _ in range(_FILLINGS):
            pieces = list(_pieces(output + "\n", random))
            flags = (is_secret for text, is_secret in pieces for _ in text)
            secrets = frozenset(at for at, is_secret in enumerate(flags) if is_secret)
            yield Case(half, line, command, "".join(text for text, _ in pieces), secrets)


def _pieces(template: str, random: Random) -> Iterator[_Piece]:
    for part in re.split("(⟦.*?⟧|«.*?»)", template, flags=re.DOTALL):
        if part.startswith("«"):
            yield SECRETS[part[1:-1]](random), True
        elif part.startswith("⟦"):
            encoding, inner = part[1:-1].split(" ", 1)
            yield from _encoded(encoding, list(_pieces(inner, random)))
        else:
            yield part, False


def _encoded(encoding: str, pieces: list[_Piece]) -> list[_Piece]:
    if encoding in _FILLERS:
        return [("".join(each + _FILLERS[encoding] for each in text), is_secret) for text, is_secret in pieces]
    return [(_BLOBS[encoding]("".join(text for text, _ in pieces)).decode(), any(secret for _, secret in pieces))]
