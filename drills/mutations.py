"""Damage to a text, or to the shape of a JSON value."""

from collections.abc import Sequence
from random import Random
from typing import Any

_ODD_VALUES = (
    None,
    True,
    0,
    -1,
    2**63,
    10**400,
    1e308,
    -0.5,
    "",
    "0",
    "\ud800",
    "\0",
    "x" * 5000,
    [],
    {},
    [[]],
    [None],
)


def mutated(text: str, tokens: Sequence[str], random: Random) -> str:
    for _ in range(random.randint(1, 5)):
        start = random.randint(0, len(text))
        end = min(start + random.choice([0, 0, 1, 3, 20]), len(text))
        piece = random.choice([random.choice(tokens)] * 4 + ["", text[start:end] * 2, chr(random.randrange(0x250))])
        # Long runs bring out deep recursion and quadratic time.
        text = text[:start] + piece * (random.choice([30, 3000]) if random.random() < 0.02 else 1) + text[end:]
    return text


def reshaped(value: Any, random: Random) -> Any:
    """A copy in which one member is missing, of another type, or taken from elsewhere in it."""
    if not isinstance(value, dict | list) or not value or random.random() < 0.1:
        return random.choice(_ODD_VALUES)
    copy = value.copy()
    keys = list(copy if isinstance(copy, dict) else range(len(copy)))
    key, chance = random.choice(keys), random.random()
    if chance < 0.1:
        del copy[key]
    else:
        copy[key] = copy[random.choice(keys)] if chance < 0.2 else reshaped(copy[key], random)
    return copy
