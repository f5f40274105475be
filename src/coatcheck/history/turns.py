"""A session's turns and events, as its entries imply them. A turn runs from a prompt to the answer."""

from msgspec import Struct, structs
from sqlalchemy import Connection, bindparam, select

from coatcheck.history.views import TurnStatus
from coatcheck.model.entries import Entry, Event, TextPart
from coatcheck.model.jsonio import JsonObject
from coatcheck.store.database import insert_rows, upsert
from coatcheck.store.schema import events, turns

_TURN = select(turns).where(turns.c.session_id == bindparam("session"), turns.c.number == bindparam("number"))


def typed_text(entry: Entry) -> str:
    """What a person wrote in this entry, if anything."""
    if entry.role != "user" or entry.compaction:
        return ""
    return "\n".join(part.text for part in entry.parts if isinstance(part, TextPart) and not part.injected)


class _Turn(Struct):
    session_id: str
    number: int
    native_id: str | None
    status: TurnStatus
    started_at: float
    finished_at: float | None = None
    error: str | None = None


class TurnLog:
    """Holds its changes until `flush`. Before the first turn, events belong to turn 0."""

    def __init__(self, db: Connection, session_id: str, turn_count: int, event_count: int) -> None:
        self._db, self._session_id = db, session_id
        self.event_count = event_count
        row = db.execute(_TURN, {"session": session_id, "number": turn_count}).first()
        self.current = _Turn(*row) if row else _Turn(session_id, 0, None, "completed", 0.0)
        self._turns = [self.current] if row else []
        self._events: list[JsonObject] = []

    def begin(self, time: float, native_id: str | None) -> None:
        self.current = _Turn(self._session_id, self.current.number + 1, native_id, "running", time)
        self._turns.append(self.current)
        self.event(Event("turn.accepted", time))

    def resume(self) -> None:
        """A retry, or a hook that makes the agent go on, takes up a turn that had ended."""
        self.current.status, self.current.finished_at, self.current.error = "running", None, None

    def end(self, time: float, error: str | None = None) -> None:
        self.current.status = "failed" if error else "completed"
        self.current.finished_at, self.current.error = time, error
        self.event(Event("turn.failed", time, data={"error": error}) if error else Event("turn.completed", time))

    def event(self, event: Event) -> None:
        self.event_count += 1
        place = {"session_id": self._session_id, "seq": self.event_count, "turn": self.current.number}
        self._events.append(structs.asdict(event) | place)

    def flush(self) -> None:
        if self._turns:
            write = upsert(self._db, turns, "native_id", "status", "finished_at", "error")
            self._db.execute(write, [structs.asdict(turn) for turn in self._turns])
        insert_rows(self._db, events, self._events)
