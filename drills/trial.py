"""One run of a drill: its seed, its size, and what did not hold."""

import traceback
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from random import Random


@dataclass
class Trial:
    seed: int
    short: bool
    failures: list[str] = field(default_factory=list)

    def random(self, *part: object) -> Random:
        """Each part draws its own numbers, so that neither threads nor a drill's size change a case."""
        return Random(repr((self.seed, *part)))

    def size(self, short: int, full: int) -> int:
        return short if self.short else full

    def expect(self, holds: object, otherwise: str) -> None:
        if not holds:
            self.failures.append(otherwise)

    @contextmanager
    def surviving(self, case: str) -> Iterator[None]:
        """An exception fails this case, and the others still run."""
        try:
            yield
        except Exception as error:
            frame = traceback.extract_tb(error.__traceback__)[-1]
            place = f"{Path(frame.filename).name}:{frame.lineno}"
            self.failures.append(f"{case}: {type(error).__name__} at {place}: {str(error)[:300]!r}")

    def side_by_side(self, cases: Mapping[str, Callable[[], object]], at_once: int) -> None:
        def attempt(name: str) -> None:
            with self.surviving(name):
                cases[name]()

        with ThreadPoolExecutor(at_once) as pool:
            list(pool.map(attempt, cases))
