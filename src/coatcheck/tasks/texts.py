"""The texts of a task: their limits, and how they are masked."""

import re
from typing import Protocol

from coatcheck.model.limits import KIB
from coatcheck.model.text import to_bytes
from coatcheck.tasks.rounds import TaskError

LONGEST_TEXT = 64 * KIB
LONGEST_LINE = 240

_BREAKS = re.compile(r"[\s\x00-\x1f\x7f-\x9f]+")


class TaskMasking(Protocol):
    """A task has its own guesses, as a session has."""

    def mask(self, task_id: str, texts: list[str], scopes: tuple[str, ...] = ()) -> list[str]:
        """For storing. What the author's sessions know to be secret is hidden too."""

    def mask_again(self, task_id: str, masked: list[str]) -> list[str]:
        """For showing: hides what has been learned since."""

    def deliver(self, masked: str) -> str:
        """The text as its author wrote it, for an agent behind this process's gateway."""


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
