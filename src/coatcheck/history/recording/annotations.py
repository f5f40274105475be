"""Annotations: what an agent's driver knows of a session and the wire does not show.

Each is plain data, so that it can wait in the spool. Tags and field names are part of the spool's format.
"""

from typing import Literal

from msgspec import Struct, field

from coatcheck.model.entries import Event
from coatcheck.model.profiles import Setup
from coatcheck.model.sessions import SessionRef


class Happened(Struct, tag=True):
    """An event of a driven session, which the wire does not show."""

    event: Event


class TurnOver(Struct, tag=True):
    """The end of a driven turn, as its agent reported it."""

    prompt: str
    started_at: float
    ended_at: float
    status: Literal["completed", "failed", "aborted"]
    error: str


class Opened(Struct, tag=True):
    """The opening of a driven session, with its setup."""

    setup: Setup


Annotation = Happened | TurnOver | Opened


class Annotated(Struct, tag="Noted"):
    """An annotation on its way to its session."""

    session: SessionRef
    annotation: Annotation = field(name="note")
