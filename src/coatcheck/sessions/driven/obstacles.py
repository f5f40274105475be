"""What keeps a stored session from being continued."""

from typing import Literal

from coatcheck.sessions.driven.live import SessionError

ObstacleKind = Literal[
    "history-off",
    "not-an-agents",  # A sub-agent's session, or one that no agent knows by an id.
    "other-project",
    "other-folder",
    "open",
    "in-terminal",
    "no-transcript",
    "no-agent",
    "other",
]


class NotContinuableError(SessionError):
    """A stored session cannot be opened again. `kind` says why."""

    def __init__(self, kind: ObstacleKind, message: str) -> None:
        super().__init__(message)
        self.kind = kind
