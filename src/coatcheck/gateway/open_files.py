"""The limit on open files. Each stream takes two, and macOS starts a program with a limit of 256."""

import os
import resource
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from coatcheck.model.errors import RequestError

# macOS refuses more than 10,240, whatever its hard limit says.
_WANTED = 8192
# For the vault, the store, secret files and git.
_RESERVE = 24

_inherited, _hard = resource.getrlimit(resource.RLIMIT_NOFILE)


def raise_limit() -> None:
    if 0 <= _inherited < _WANTED:
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (_WANTED if _hard < 0 else min(_WANTED, _hard), _hard))


@contextmanager
def inherited_limit() -> Iterator[None]:
    """For starting the user's program with the limit that it would have had without coatcheck."""
    raised = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (_inherited, _hard))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, raised)


def check_room(requests: int) -> None:
    """Refuses one more request while it can still say why. At the limit, connections are dropped without a word."""
    limit = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    if limit < 0 or 4 * requests + _RESERVE < limit:
        return
    with suppress(OSError):
        # The requests that are still being masked will each need one more.
        if max(len(os.listdir("/dev/fd")), 2 * requests + _RESERVE) + _RESERVE < limit:  # noqa: PTH208
            return
    raise RequestError(503, f"too many requests at once for this process's limit of {limit} open files (`ulimit -n`)")
