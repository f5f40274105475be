"""Remembering the masked form of the messages that a conversation's next request will repeat."""

from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass

from coatcheck.masking.placeholders import Placeholder
from coatcheck.model.limits import KIB, MIB
from coatcheck.wire.resent import MessageRun, find_run

SMALLEST_BODY = 16 * KIB
LARGEST_BODY = 16 * MIB
_MOST_RUNS = 8


@dataclass(frozen=True, slots=True, repr=False)
class Settled:
    """A run of messages, and what masking them gave besides."""

    run: MessageRun
    masked_for: tuple[object, ...]
    """The session, the provider and its API. With any other, the run is masked anew."""
    state: tuple[object, ...]
    """The masker's, which must be the same too."""
    placeholders: list[Placeholder]
    numbers: set[tuple[str, str]]
    parts: Counter[str]
    """How often each part that reasoning can be bound to stands in it."""


class SettledRuns:
    """One gateway's latest runs. They take a few times the size of their requests, so they go when it is idle."""

    def __init__(self) -> None:
        self._runs: list[tuple[str, Settled]] = []
        self._keeping: dict[str, Future[None]] = {}
        self._thread = ThreadPoolExecutor(1, "coatcheck-settling")

    def find(self, session: str, data: bytes | bytearray) -> Settled | None:
        """`session` is what the headers say, which is the same for an agent and its sub-agents."""
        if keeping := self._keeping.get(session):
            # Waiting for it is quicker than masking the whole conversation beside it.
            wait([keeping])
        return next((each for name, each in self._runs if name == session and find_run(data, each.run) >= 0), None)

    def keep(self, session: str, settle: Callable[[], Settled | None], replaced: Settled | None) -> None:
        """On the event loop. It returns at once."""
        self._keeping = {name: each for name, each in self._keeping.items() if not each.done()} | {
            session: self._thread.submit(self._keep, session, settle, replaced)
        }

    def _keep(self, session: str, settle: Callable[[], Settled | None], replaced: Settled | None) -> None:
        if settled := settle():
            runs = [(session, settled), *(each for each in self._runs if each[1] is not replaced)][:_MOST_RUNS]
            while sum(len(each.run.written) for _, each in runs) > LARGEST_BODY:
                runs.pop()
            self._runs = runs

    def clear(self) -> None:
        self._runs = []
