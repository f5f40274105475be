"""What a user sees of the gateway from inside an agent: a small file, which the agent's adapter shows.

Its first line counts the masked secrets. Each further line is an alert, with what to do. No line holds a value.
"""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from coatcheck.config.private_files import replace_file
from coatcheck.gateway.tally import Tally, counted, exposure_warning
from coatcheck.masking.destinations.permits import permit_command
from coatcheck.model.audit import AuditedSecret
from coatcheck.model.destinations import BlockCause
from coatcheck.model.errors import CoatcheckError
from coatcheck.model.exchange import CallOutcome

# Another process may find an exposure, as `vault add` does, or mark one as dealt with.
_SECONDS_BETWEEN_LOOKS = 1.0
_SECONDS_TO_SHOW_BLOCK = 300
_MOST_EXPOSURES = 3
_LONGEST_LINE = 400
_ADVICE = {
    BlockCause.LOOSENS_PROTECTION: "it would change what coatcheck protects. Run it yourself if you mean to",
    BlockCause.TOOL_POLICY: "that tool may not get secrets. The `tools` setting changes that",
    BlockCause.ONE_WAY: "`one_way` is on, so no secret is restored",
}


@contextmanager
def keep_status_file(path: Path, tally: Tally, exposed: Callable[[], list[AuditedSecret]]) -> Iterator[None]:
    """`exposed` reads the vault, so the file is kept by a thread of its own."""
    is_over = False

    def keep(written: bytes) -> None:
        while not is_over:
            tally.has_changed.wait(_SECONDS_BETWEEN_LOOKS)
            tally.has_changed.clear()
            # The line is a convenience: the next look tries again.
            with suppress(CoatcheckError, OSError):
                if not is_over and (text := _text(tally, exposed())) != written:
                    replace_file(path, text)
                    written = text

    replace_file(path, first := _text(tally, []))
    thread = threading.Thread(target=keep, args=(first,), name="status line", daemon=True)
    thread.start()
    try:
        yield
    finally:
        is_over = True
        tally.has_changed.set()
        thread.join()


def _text(tally: Tally, exposed: list[AuditedSecret]) -> bytes:
    lines = [f"{counted(tally.masked_values, 'secret')} hidden", *map(exposure_warning, exposed[:_MOST_EXPOSURES])]
    if len(exposed) > _MOST_EXPOSURES:
        lines.append(f"and {len(exposed) - _MOST_EXPOSURES} more. Run: coatcheck audit")
    if tally.last_blocked and time.monotonic() - tally.last_blocked[0] < _SECONDS_TO_SHOW_BLOCK:
        lines.append(_blocked(tally.last_blocked[1]))
    # The model chose the names of tools, hosts and files, and must not be able to send the terminal a command.
    shown = ("".join(each if each.isprintable() else "?" for each in line[:_LONGEST_LINE]) for line in lines)
    return "".join(f"coatcheck: {line}\n" for line in shown).encode()


def _blocked(outcome: CallOutcome) -> str:
    block = outcome.block
    if block and block.permit and block.destination:
        command = permit_command([block.secret_id], block.permit)
        return f"blocked {block.label} going to {block.destination.name}. To allow it, run in a terminal: {command}"
    advice = _ADVICE.get(block.cause) if block else None
    return f"blocked a call of {outcome.call.name}: {advice or 'the model was told why. See it in `coatcheck ui`'}"
