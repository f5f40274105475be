"""The texts of a task: their limits, and how they are masked."""

import re

from coatcheck.model.limits import KIB
from coatcheck.model.sessions import task_scope
from coatcheck.model.text import to_bytes
from coatcheck.project.protection import Protection
from coatcheck.project.storage import StorageMasker
from coatcheck.tasks.rounds import TaskError

LONGEST_TEXT = 64 * KIB
LONGEST_LINE = 240

_BREAKS = re.compile(r"[\s\x00-\x1f\x7f-\x9f]+")


def task_masker(protection: Protection, task_id: str) -> StorageMasker:
    return StorageMasker(protection, task_scope(task_id))


def check_size(text: str, what: str) -> None:
    if len(to_bytes(text)) > LONGEST_TEXT:
        raise TaskError(f"the {what} is over the limit of {LONGEST_TEXT // KIB} KiB")


def one_line(masked: str) -> str:
    """Only for showing, after masking. Stored like this, a secret could be cut or rewrapped, and never found."""
    return _BREAKS.sub(" ", masked).strip()[:LONGEST_LINE]


def counting_number(typed: str, what: str) -> int:
    if not re.fullmatch("[1-9][0-9]{0,8}", typed):
        raise TaskError(f"a {what} is a plain number from 1")
    return int(typed)
