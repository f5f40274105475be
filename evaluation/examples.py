"""Labelled examples, made from the templates.

A template file has a `## section` heading, then one template a line. In a snippet, `«name»` is the secret, named
after its generator, and `⏎` is a line break. In a token's shape, the secret begins at `^`, or else at the first hole.
"""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from random import Random

from evaluation.personal import PERSONAL
from evaluation.values import SECRETS, fill

TOKENS, CONTEXTUAL = "vendor tokens", "contextual secrets"
OPEN, HELD_OUT = "open", "held-out"
_GENERATORS = SECRETS | PERSONAL


@dataclass(frozen=True, slots=True)
class Example:
    family: str
    template: str
    text: str
    start: int
    """`text[start:end]` must be covered."""
    end: int
    command: str = ""

    def passes(self, masked: set[int]) -> bool:
        return masked.issuperset(range(self.start, self.end))

    @property
    def half(self) -> str:
        return HELD_OUT if hashlib.sha256(self.template.encode()).digest()[0] % 2 else OPEN


def all_examples() -> list[Example]:
    examples = list(_tokens())
    for section, snippet in _templates("contextual"):
        examples += _snippets(CONTEXTUAL, section, snippet, 3)
    for section, snippet in _templates("personal"):
        examples += _snippets(section, section, snippet, 12)
    return examples


def _templates(name: str) -> Iterator[tuple[str, str]]:
    section = ""
    for line in (Path(__file__).parent / "templates" / f"{name}.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("## "):
            section = line.removeprefix("## ")
        else:
            yield section, line


def _parts(snippet: str) -> list[str]:
    return re.split("[«»]", snippet.replace("⏎", "\n") + "\n")


def _snippets(family: str, section: str, snippet: str, count: int) -> Iterator[Example]:
    random = Random(snippet)
    before, generator, after = _parts(snippet)
    for _ in range(count):
        value = _GENERATORS[generator](random)
        yield Example(family, f"{section}: {snippet}", before + value + after, len(before), len(before + value))


def _tokens() -> Iterator[Example]:
    surroundings = list(_templates("surroundings"))
    for section, line in _templates("tokens"):
        name, shape = line.split(" = ")
        secret_at = shape.index("^" if "^" in shape else "{")
        random = Random(name)
        for snippet in random.sample([snippet for fits, snippet in surroundings if fits == section], 5):
            before, _, after = _parts(_with_name(snippet, name))
            before += fill(shape[:secret_at], random)
            secret = fill(shape[secret_at:].removeprefix("^"), random)
            yield Example(TOKENS, f"{section}: {name}", before + secret + after, len(before), len(before + secret))


def _with_name(snippet: str, name: str) -> str:
    vendor, *rest = words = name.split()
    spellings = {
        "@UPPER": "_".join(words).upper(),
        "@snake": "_".join(words),
        "@kebab": "-".join(words),
        "@camel": vendor + "".join(map(str.title, rest)),
        "@Header": "-".join(words).title(),
        "@Title": " ".join([vendor.title(), *rest]),
        "@vendor": vendor,
        "@field": "_".join(rest),
    }
    for mark, spelling in spellings.items():
        snippet = snippet.replace(mark, spelling)
    return snippet
