"""Adding to one session, within one transaction. The gateway's recording and an import both write through this."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from typing import Any

from msgspec import structs
from sqlalchemy import Connection, Row, bindparam, insert, select, update

from coatcheck.history.entries import load, part_rows
from coatcheck.history.teammates import require_own
from coatcheck.history.turns import TurnLog, typed_text
from coatcheck.history.views import Counts, Request
from coatcheck.model.entries import OVERTAKEN, STOPPED, Entry, Event, Part, SideUsage, ToolCallPart
from coatcheck.model.jsonio import JsonObject
from coatcheck.model.sessions import SessionRef, stable_id
from coatcheck.model.text import shorten, storable
from coatcheck.project.storage import StorageMasker
from coatcheck.store import texts
from coatcheck.store.database import insert_rows
from coatcheck.store.schema import entries, parts, requests, sessions

_LONGEST_TITLE = 100
_RECENT_ENTRIES = 500
_ENTRY_COLUMNS = ("role", "native_id", "native_parent_id", "model", "error", "compaction", "abandoned")

# Building a statement costs more than running it, so those of every write are built once.
_SESSION = select(sessions).where(sessions.c.id == bindparam("session"))
_UPDATE_SESSION = update(sessions).where(sessions.c.id == bindparam("session"))
_ENTRY = select(entries).where(entries.c.session_id == bindparam("session"), entries.c.seq == bindparam("seq"))
_OPEN_CALLS = (
    select(parts)
    .where(parts.c.session_id == bindparam("session"), parts.c.seq > bindparam("after"))
    .where(parts.c.field == "arguments", (parts.c.status == "pending") | (parts.c.status == "blocked"))
    .order_by(parts.c.seq)
)
_SET_CALL_STATUS = (
    update(parts)
    .where(parts.c.session_id == bindparam("session"))
    .where(parts.c.seq == bindparam("entry"), parts.c.position == bindparam("place"))
)


def title_from(text: str) -> str:
    return shorten(" ".join(text[: 10 * _LONGEST_TITLE].split()), _LONGEST_TITLE)


def _made_up_id(seq: int, position: int) -> str:
    return f"call_{seq}_{position}"


def without_made_up_id(part: Part, seq: int, position: int) -> Part:
    """A stored part as it came, if it was a call that its provider gave no id."""
    is_made_up = isinstance(part, ToolCallPart) and part.id == _made_up_id(seq, position)
    return structs.replace(part, id="") if is_made_up else part


@contextmanager
def write_session(db: Connection, session: SessionRef, masker: StorageMasker, time: float) -> Iterator["SessionWriter"]:
    """Creates the session, as of `time`, if it is new. Search is quick on the new text after `index.catch_up`."""
    if (row := db.execute(_SESSION, {"session": session.id}).first()) is None:
        row = db.execute(insert(sessions).returning(sessions), _new_session(session, masker, time)).one()
    require_own(db, row)
    writer = SessionWriter(db, row, masker)
    yield writer
    writer.flush()


def _new_session(session: SessionRef, masker: StorageMasker, time: float) -> JsonObject:
    return {
        "id": session.id,
        "scope": session.scope,
        "parent_id": session.parent_id,
        "project_root": storable(str(session.project.root)),
        "project_path": storable(str(session.project.path)),
        "adapter": session.adapter,
        "instance": masker.name(session.instance or session.adapter),
        "native_id": masker.name(session.native_id),
        "binding_state": "bound" if session.native_id else "unbound",
        "binding_revision": 1 if session.native_id else 0,
        "metadata": {},
        "started_at": time,
        "updated_at": time,
        **dict.fromkeys(("revision", "turn_count", "entry_count", "event_count", "size"), 0),
    }


@dataclass(slots=True)
class _OpenCall:
    seq: int
    position: int
    name: str
    status: str


class SessionWriter:
    def __init__(self, db: Connection, row: Row[Any], masker: StorageMasker) -> None:
        self._db, self._row, self._masker = db, row, masker
        self._label = cache(masker.name)
        self.revision: int = row.revision
        """As it was before this write."""
        self.last_seq: int = row.entry_count
        self._changes: JsonObject = {"updated_at": row.updated_at, "title": row.title, "size": row.size}
        self._turns = TurnLog(db, row.id, row.turn_count, row.event_count)
        self._entries: list[JsonObject] = []
        self._parts: list[JsonObject] = []
        self._bodies: list[str] = []
        self._requests: list[JsonObject] = []
        self._statuses: list[JsonObject] = []
        self._abandoned: dict[int, bool] = {}
        last = db.execute(_ENTRY, {"session": row.id, "seq": self.last_seq}).first()
        self._last_role: str = last.role if last else "system"
        self._last_time: float = last.time if last else 0.0
        self._compacting: bool = last.compaction if last else False
        self._open_calls = {
            part.call_id: _OpenCall(part.seq, part.position, part.name, part.status)
            for part in db.execute(_OPEN_CALLS, {"session": row.id, "after": self.last_seq - _RECENT_ENTRIES})
        }
        self._awaits_result = any(call.seq == self.last_seq for call in self._open_calls.values())

    @property
    def last_turn(self) -> tuple[float, str, str | None]:
        """When it began, its status and its error."""
        turn = self._turns.current
        return turn.started_at, turn.status, turn.error

    def append(self, entry: Entry, parent_seq: int | None, *, known_only: bool = False) -> Entry:
        """Returns the entry as it is stored, under `last_seq`. Its usage is for `add_request`."""
        return self.append_masked(self._masker.entry(entry, known_only=known_only), parent_seq)

    def extend(self, entries: list[Entry], *, known_only: bool = False) -> None:
        """Each follows the one before it."""
        for entry in self._masker.entries(entries, known_only=known_only):
            self.append_masked(entry, self.last_seq or None)

    @property
    def counts(self) -> Counts:
        return Counts(self._turns.current.number, self.last_seq, self._turns.event_count)

    def append_masked(self, entry: Entry, parent_seq: int | None) -> Entry:
        """For a copy from `StorageMasker.entries`, which can be made before the store is locked."""
        time = self._last_time = max(self._clock(entry.time), self._last_time)
        self._enter_turn(entry, time)
        self.last_seq += 1
        place = {"session_id": self._row.id, "seq": self.last_seq}
        for position, part in enumerate(entry.parts):
            if isinstance(part, ToolCallPart):
                (self._answer_call if entry.role == "tool" else self._open_call)(part, position, time)
            for columns, body in part_rows(part):
                self._parts.append({**place, **columns, "position": position})
                self._bodies.append(body)
        order = {"time": time, "parent_seq": parent_seq, "turn": self._turns.current.number}
        self._entries.append({name: getattr(entry, name) for name in _ENTRY_COLUMNS} | place | order)
        if entry.compaction and not self._compacting:
            self._turns.event(Event("compaction", time))
        if entry.model:
            self._changes["model"] = entry.model
        if not self._changes["title"] and (prompt := typed_text(entry)):
            self._changes |= {"title": title_from(prompt), "title_seq": self.last_seq}
        if entry.role in ("assistant", "tool"):
            self._awaits_result = any(call.seq == self.last_seq for call in self._open_calls.values())
        if entry.role != "system":
            self._last_role, self._compacting = entry.role, entry.compaction
        return entry

    def _enter_turn(self, entry: Entry, time: float) -> None:
        turn = self._turns.current
        if not turn.number:
            self._turns.begin(time, entry.native_turn_id)
        elif typed_text(entry):
            if entry.native_turn_id and entry.native_turn_id == turn.native_id:
                self._turns.resume()
                if self._last_role in ("assistant", "tool"):
                    self._turns.event(Event("input", time))
            elif turn.status != "running" or self._awaits_result or self._answered():
                if turn.status == "running":
                    self._turns.end(time, OVERTAKEN if self._awaits_result else None)
                self._turns.begin(time, entry.native_turn_id)
                self._awaits_result = False
        # What an agent adds to close a stopped turn comes only with the next prompt, and does not take the turn up.
        elif entry.role in ("assistant", "tool") and not entry.compaction and turn.error != STOPPED:
            self._turns.resume()
        self._turns.current.native_id = self._turns.current.native_id or entry.native_turn_id

    def _answered(self) -> bool:
        """Whether the model has spoken in this turn. Until then, more prompts join it."""
        number = self._turns.current.number
        for row in reversed(self._entries):
            if row["turn"] != number or row["role"] == "assistant":
                return bool(row["turn"] == number)
        recent = entries.c.seq > self._row.entry_count - _RECENT_ENTRIES
        spoken = (entries.c.session_id == self._row.id, recent, entries.c.turn == number, entries.c.role == "assistant")
        return self._db.scalar(select(entries.c.seq).where(*spoken).limit(1)) is not None

    def _open_call(self, call: ToolCallPart, position: int, time: float) -> None:
        call.id = call.id or _made_up_id(self.last_seq, position)
        self._turns.event(Event("tool.called", time, call.id, {"name": call.name}))
        if call.status == "blocked":
            self._turns.event(Event("tool.blocked", time, call.id, {"name": call.name, "reason": call.error}))
        if call.status in ("pending", "blocked"):
            self._open_calls[call.id] = _OpenCall(self.last_seq, position, call.name, call.status)
        else:
            self._turns.event(Event("tool.finished", time, call.id, {"name": call.name, "status": call.status}))

    def _answer_call(self, result: ToolCallPart, position: int, time: float) -> None:
        result.id = result.id or _made_up_id(self.last_seq, position)
        if call := self._open_calls.pop(result.id, None):
            result.name = call.name
            if call.status == "blocked":
                result.status, result.result, result.error = "blocked", None, result.error or result.result
            place = {"session": self._row.id, "entry": call.seq, "place": call.position}
            self._statuses.append({**place, "status": result.status})
        if result.status != "blocked":
            self._turns.event(Event("tool.finished", time, result.id, {"name": result.name, "status": result.status}))

    def settle_turn(self, time: float | None, *, called: bool) -> None:
        """The model has answered. That completes the turn, unless it has `called` a tool of the agent's."""
        if called:
            self._turns.resume()
        elif self._turns.current.status != "completed":
            self._turns.end(self._clock(time))

    def fail_turn(self, error: str, time: float | None = None, *, refused: bool = False) -> None:
        """A request that was `refused` left no entry, so after a complete turn it stands for a new one."""
        if not self._turns.current.number or (refused and self._turns.current.status == "completed"):
            self._turns.begin(self._clock(time), None)
        self._turns.end(self._clock(time), self._masker.error(error))

    def add_event(self, event: Event) -> None:
        data, call_id = self._masker.mask(event.data), self._masker.name(event.call_id)
        self._turns.event(Event(event.type, self._clock(event.time), call_id, data))

    def add_request(self, request: Request, reply_id: str | None = None, side: Sequence[SideUsage] = ()) -> None:
        """What was spent on the `side` is a call of its own, which took no further time."""
        untimed = structs.replace(request, seconds=request.seconds and 0.0, mask_seconds=None, restore_seconds=None)
        others = (
            structs.replace(untimed, purpose=each.purpose, model=each.model or request.model, usage=each.usage)
            for each in side
        )
        for number, call in enumerate((request, *others)):
            self._add_call(call, reply_id and stable_id("reply", storable(reply_id), str(number)))

    def _add_call(self, request: Request, reply_key: str | None) -> None:
        model, tokens = self._label(request.model), structs.asdict(request.usage)
        columns = {name: value for name, value in structs.asdict(request).items() if name != "usage"}
        day = datetime.fromtimestamp(request.time).date().isoformat()
        own = {"session_id": self._row.id, "day": day, "model": model, "reply_key": reply_key}
        self._requests.append(columns | tokens | own)
        if any(tokens.values()):
            time = self._clock(request.time + (request.seconds or 0))
            self._turns.event(Event("usage", time, data={"model": model, "purpose": request.purpose, **tokens}))

    def set_title(self, title: str) -> None:
        self._changes |= {"title": title_from(self._masker.text(title)), "title_seq": None}

    def set_abandoned(self, seqs: Collection[int], abandoned: bool) -> None:
        self._abandoned |= dict.fromkeys(seqs, abandoned)

    def stored_prompt(self, seq: int) -> str:
        return "".join(map(typed_text, load(self._db, self._row.id, seq, seq, full=True, validate=False)))

    def _clock(self, time: float | None) -> float:
        self._changes["updated_at"] = max(self._changes["updated_at"], time or 0.0)
        return time or float(self._changes["updated_at"])

    def flush(self) -> None:
        db, session_id = self._db, self._row.id
        for part, text_id in zip(self._parts, texts.put(db, self._bodies), strict=True):
            part["text_id"] = text_id
        for table, rows in ((entries, self._entries), (parts, self._parts), (requests, self._requests)):
            insert_rows(db, table, rows)
        if self._statuses:
            db.execute(_SET_CALL_STATUS, self._statuses)
        if self._abandoned:
            mark = update(entries).where(entries.c.session_id == session_id, entries.c.seq == bindparam("entry"))
            db.execute(mark, [{"entry": seq, "abandoned": state} for seq, state in self._abandoned.items()])
        self._turns.flush()
        self._changes["size"] += sum(map(len, self._bodies))
        counts = {
            "revision": self.revision + 1,
            "entry_count": self.last_seq,
            "turn_count": self._turns.current.number,
            "event_count": self._turns.event_count,
        }
        db.execute(_UPDATE_SESSION, {"session": session_id, **self._changes, **counts})
