"""What the audit says of a secret. These are the shapes of `coatcheck audit --json`. No field holds a value."""

from typing import Literal

from msgspec import Struct, field

UNKNOWN_UPSTREAM = "unknown"


class Exposure(Struct):
    """A provider received the secret in clear. However often a session sends it again, that is one exposure."""

    time: float
    session: str
    upstream: str
    """Its name; `unknown` for a session that is known only from a transcript."""
    host: str = ""
    certain: bool = True
    """False if it only may have been sent."""
    dealt_with: bool = False


class SessionUse(Struct):
    """One session's calls of one tool that took the secret to one destination, or were blocked on the way there."""

    time: float
    """Of the latest."""
    session: str
    tool: str
    destination: str
    destination_kind: str
    outcome: Literal["restored", "blocked"]
    count: int = 1


class ExposedSecret(Struct):
    """A secret that went out in clear in one session. History shows it as a placeholder all the same."""

    id: str
    label: str
    certain: bool
    placeholder_ids: list[str]
    """Of all its spellings."""


class HoldingTranscript(Struct):
    """An agent's own transcript that holds the secret in clear."""

    session: str
    agent: str


class AuditedSecret(Struct):
    """One secret, with where it comes from and where it went. Its lists begin with the latest."""

    id: str
    label: str
    type: str
    project: str = ""
    sources: list[str] = field(default_factory=list)
    exposures: list[Exposure] = field(default_factory=list)
    uses: list[SessionUse] = field(default_factory=list)
    transcripts: list[HoldingTranscript] = field(default_factory=list)

    @property
    def open_exposures(self) -> list[Exposure]:
        return [each for each in self.exposures if not each.dealt_with]
