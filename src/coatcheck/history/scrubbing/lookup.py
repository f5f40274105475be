"""The look-up: finding a new secret's usual spellings through the search index. The sweep finds the others."""

import re
from collections.abc import Iterable, Iterator

from coatcheck.detect.known.blobs import base64_core
from coatcheck.history.scrubbing.schedule import queue_sessions
from coatcheck.history.scrubbing.sieve import TextSieve
from coatcheck.model.text import storable, to_bytes
from coatcheck.store import index
from coatcheck.store.database import Store
from coatcheck.store.texts import batches

_SHORTEST, _LONGEST = 4, 20
_SHORTEST_ENCODED = 6
_NEVER_ESCAPED = re.compile("[A-Za-z0-9]+")
_VALUES_A_STEP = 10


def look_up(store: Store, sieve: TextSieve, values: Iterable[str], first_text: int = 0) -> Iterator[None]:
    """Queues the sessions that hold one of the values, in a text from that id on. The index must be up to date."""
    distinct = list(dict.fromkeys(values))
    for some in batches(distinct, len(distinct) if store.is_shared else _VALUES_A_STEP):
        with store.reading() as db:
            candidates = index.may_hold_any(db, {each for value in some for each in _literals(value)}, first_text)
        for text_ids in batches(candidates):
            below = max(text_ids) + 1
            while below:
                with store.reading() as db:
                    session_ids, _, below = sieve.read_bodies(db, text_ids, below)
                if session_ids:
                    with store.writing() as db:
                        queue_sessions(db, session_ids)
                yield
        yield


def _literals(value: str) -> list[str]:
    """A text has one of these if it holds the value as it is, cut at one end, escaped, in base64 or in hex."""
    data, plain = to_bytes(value), storable(value)
    literals = [plain[:_LONGEST], plain[-_LONGEST:], _longest_run(plain)]
    if len(data) >= _SHORTEST_ENCODED:
        literals += [_longest_run(base64_core(data, alignment).decode()) for alignment in range(3)]
        literals.append(data[-_LONGEST:].hex())
    return [each for each in literals if len(each) >= _SHORTEST]


def _longest_run(text: str) -> str:
    """Its end, since a value starts with a vendor's prefix more often than it ends with one."""
    return max(_NEVER_ESCAPED.findall(text), key=len, default="")[-_LONGEST:]
