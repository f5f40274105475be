"""What became of the images and PDFs of requests."""

from collections import Counter
from collections.abc import Iterable
from typing import Literal, NamedTuple

FileStatus = Literal["unchanged", "painted", "withheld", "unread"]


class FileOutcome(NamedTuple):
    """What was done with one file."""

    id: str
    """A keyed hash of its content."""
    status: FileStatus
    secrets: int = 0
    """How many places in it were painted over or removed."""


def describe_outcomes(outcomes: Iterable[FileOutcome]) -> str:
    """One line for people; empty if there was no file. Each counts as it first went out, which cannot be undone."""
    files = {(each.id, each.status == "withheld"): each for each in reversed(list(outcomes))}.values()
    statuses, secrets = Counter(each.status for each in files), sum(each.secrets for each in files)
    words: dict[FileStatus, str] = {
        "painted": f"had {secrets} secret{'s' * (secrets != 1)} painted over",
        "unchanged": "sent unchanged",
        "withheld": "not sent",
        "unread": "sent unread",
    }
    counts = [f"{statuses[status]} {text}" for status, text in words.items() if statuses[status]]
    return f"images and PDFs: {', '.join(counts)}" if counts else ""
