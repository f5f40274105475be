"""Settings of the whole process for `history import`, which owns its process."""

import gc

from coatcheck.model import allocator
from coatcheck.model.limits import KIB, MIB

_YOUNG_OBJECTS = 20_000


def tune_for_importing() -> None:
    # The indexer runs outside the interpreter's lock, and would wait for a heap that it shared.
    allocator.limit_heaps(2)
    # Once glibc has freed a buffer of up to 32 MiB, it keeps later ones of that size, in each thread's own heap.
    allocator.keep_freed(512 * KIB, 6 * MIB)
    # A batch's objects live until it is written, and a module's for good, so most collections would find nothing.
    gc.freeze()
    gc.set_threshold(_YOUNG_OBJECTS)
