"""Conversations whose tool results are real source code, with 20 secrets planted in each."""

import json
import random
import sysconfig
import uuid
from functools import cache
from pathlib import Path

from tests.support.dialects import ANTHROPIC, Call, Reply, Result
from tests.support.secrets import github_token, random_text

SECRETS = 20
_LONGEST_RESULT = 50_000


def known_value(number: int) -> str:
    return random_text(f"known {number}", 12 + number % 20)


def env_file(values: int = SECRETS // 2) -> str:
    return "".join(f"SERVICE_{number}_SECRET={known_value(number)}\n" for number in range(values))


@cache
def _sources() -> list[str]:
    """Python's standard library, without its tests."""
    library = Path(sysconfig.get_path("stdlib"))
    left_out = {"test", "tests", "idle_test", "site-packages"}
    files = sorted(file for file in library.rglob("*.py") if not left_out & set(file.relative_to(library).parts))
    return [file.read_text(errors="replace")[:_LONGEST_RESULT] for file in files]


class Conversation:
    """Each text starts with a line of its own, so that no cache has seen it."""

    def __init__(self, size: int, seed: int, new_tokens: int = SECRETS // 2) -> None:
        self.session = str(uuid.uuid4())
        self._random = random.Random(seed)
        texts, left = [], size
        while left > 0:
            texts.append(self._source(left))
            left -= len(texts[-1])
        tokens = [github_token(f"{self.session}{number}") for number in range(new_tokens)]
        self.secrets = [*map(known_value, range(SECRETS // 2)), *tokens]
        for secret in self.secrets:
            at = self._random.randrange(len(texts))
            texts[at] = texts[at].replace("\n", f"\n# {secret}\n", 1)
        self._turns: list[object] = ["Review this project."]
        for text in texts:
            self._add(text)

    def extend(self, size: int = 2000) -> None:
        self._add(self._source(size))

    def body(self) -> bytes:
        request = ANTHROPIC.request(self._turns, stream=True)
        request["messages"][-1]["content"][-1]["cache_control"] = {"type": "ephemeral"}
        return json.dumps(request).encode()

    def _source(self, most: int) -> str:
        return f"# read {uuid.uuid4()}\n{self._random.choice(_sources())[:most]}"

    def _add(self, text: str) -> None:
        call = Call("Read", {"file_path": f"src/module_{len(self._turns)}.py"})
        self._turns += Reply("Reading the next file.", [call]), Result(call, text)
