"""Writing an exchange into its session's history: first what the request adds, later the reply."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain

from sqlalchemy import Connection, select

from coatcheck.history import entries
from coatcheck.history.frozen import freeze
from coatcheck.history.recording.alignment import Alignment
from coatcheck.history.recording.annotations import Annotation, Happened, Opened, TurnOver
from coatcheck.history.recording.conversation import ConversationTree, calls_in, words_of
from coatcheck.history.views import Request
from coatcheck.history.writer import SessionWriter, write_session
from coatcheck.model import jsonio
from coatcheck.model.entries import Entry, TextPart, Usage
from coatcheck.model.exchange import HUNG_UP, Exchange
from coatcheck.model.sessions import Purpose, SessionRef
from coatcheck.project.storage import StorageMasker
from coatcheck.store.schema import sessions
from coatcheck.wire import normalize
from coatcheck.wire.normalize import Reply

_KEPT_CONVERSATIONS = 16
_LOADED_ENTRIES = 20_000


def is_conversation(exchange: Exchange) -> bool:
    return exchange.api != "unknown" and exchange.purpose in (Purpose.TURN, Purpose.COMPACTION)


class Journal:
    """Adds exchanges to their sessions. It keeps the latest conversations in memory, to see what is new."""

    def __init__(self) -> None:
        self._conversations: dict[str, ConversationTree] = {}

    def forget(self) -> None:
        """After a transaction that failed, what is in memory is ahead of the store."""
        self._conversations.clear()

    def release(self, session_id: str) -> None:
        self._conversations.pop(session_id, None)

    def add_request(self, db: Connection, exchange: Exchange, request: list[Entry], masker: StorageMasker) -> int:
        """Returns the entry that the reply will follow."""
        for entry in request:
            entry.time, entry.native_turn_id = exchange.started_at, exchange.native_turn_id
        with self._opened(db, exchange, masker) as (writer, known):
            start = known.by_native_id.get(normalize.continued_reply(exchange.api, exchange.request) or "", known.root)
            alignment = Alignment(known, writer, masker, start)
            alignment.add_request(request, compacting=exchange.purpose == Purpose.COMPACTION)
        return alignment.at.seq

    def add_reply(self, db: Connection, exchange: Exchange, reply: Reply, after: int, masker: StorageMasker) -> None:
        stored = select(sessions.c.id).where(sessions.c.id == exchange.session.id)
        if not (is_conversation(exchange) or reply.parts or db.scalar(stored)):
            return
        model = reply.model or normalize.requested_model(exchange.request, exchange.route)
        error, time = failure_of(exchange, reply), exchange.finished_at
        entry = Entry("assistant", reply.parts, time, native_id=reply.id, model=model, error=error or None)
        _mark_calls(entry, exchange)
        with self._opened(db, exchange, masker) as (writer, known):
            is_turn = is_conversation(exchange) and exchange.purpose == Purpose.TURN
            if is_turn and entry.parts:
                Alignment(known, writer, masker, known.at(after)).add_reply(entry)
            elif exchange.purpose == Purpose.COMPACTION and not error:
                Alignment(known, writer, masker, known.latest).add_summary(entry)
            elif exchange.purpose == Purpose.TITLE and not error and (title := _title(words_of(reply.parts))):
                writer.set_title(title)
            writer.add_request(_request(exchange, model, reply.usage), reply.id, reply.side_usage)
            if is_turn and error:
                writer.fail_turn(error, time, refused=exchange.request is None)
            elif is_turn:
                writer.settle_turn(time, called=any(call.status in ("pending", "blocked") for call in calls_in(entry)))

    def add_annotation(
        self, db: Connection, session: SessionRef, annotation: Annotation, masker: StorageMasker
    ) -> None:
        if isinstance(annotation, Opened):
            freeze(db, session, annotation.setup, masker)
            return
        with write_session(db, session, masker, 0.0) as writer:
            last_seq = writer.last_seq
            if isinstance(annotation, Happened):
                writer.add_event(annotation.event)
            else:
                _end_turn(writer, annotation)
        known = self._conversations.get(session.id)
        # An event does not change the conversation, which would be slow to load again.
        if known and known.revision == writer.revision and writer.last_seq == last_seq:
            known.revision += 1

    @contextmanager
    def _opened(
        self, db: Connection, exchange: Exchange, masker: StorageMasker
    ) -> Iterator[tuple[SessionWriter, ConversationTree]]:
        session_id = exchange.session.id
        with write_session(db, exchange.session, masker, exchange.started_at) as writer:
            known = self._conversations.pop(session_id, None)
            if known is None or known.revision != writer.revision:
                known = ConversationTree()
                first = max(writer.last_seq - _LOADED_ENTRIES, 1)
                pages = entries.pages(db, session_id, first, writer.last_seq, full=True, validate=False)
                for entry in chain.from_iterable(pages):
                    known.add(entry, entry.seq, known.at(entry.parent_seq))
            yield writer, known
        known.revision = writer.revision + 1
        self._conversations[session_id] = known
        if len(self._conversations) > _KEPT_CONVERSATIONS:
            del self._conversations[next(iter(self._conversations))]


def _end_turn(writer: SessionWriter, turn: TurnOver) -> None:
    """The gateway has the first word on how a turn ended, and this adds only what it could not see."""
    if writer.last_turn[0] < turn.started_at:
        writer.append(Entry("user", [TextPart(turn.prompt)], turn.started_at), writer.last_seq or None)
    _, status, error = writer.last_turn
    if turn.status == "completed" and status == "running":
        writer.settle_turn(turn.ended_at, called=False)
    elif (turn.status == "failed" and (status != "failed" or error == HUNG_UP)) or status == "running":
        writer.fail_turn(turn.error, turn.ended_at)


def failure_of(exchange: Exchange, reply: Reply) -> str:
    # Some agents hang up as soon as they have read the last event.
    if exchange.error and not (exchange.streamed and reply.finished):
        return exchange.error
    if not 200 <= exchange.http_status < 300:
        said = reply.error or "".join(
            item if isinstance(item, str) else jsonio.dumps_text(item) for item in exchange.reply
        )
        return f"HTTP {exchange.http_status}: {said}".removesuffix(": ")
    if reply.error or reply.finished:
        return reply.error
    if exchange.streamed:
        return "the reply ended early"
    is_empty = is_conversation(exchange) and not (reply.parts or reply.id or reply.usage)
    return "the reply holds no message" if is_empty else ""


def _mark_calls(entry: Entry, exchange: Exchange) -> None:
    blocked = [outcome for outcome in exchange.calls if outcome.status == "blocked"]
    for call in calls_in(entry):
        for outcome in blocked:
            if outcome.call.id == call.id and (call.id or outcome.call.arguments == call.arguments):
                call.status, call.error = "blocked", outcome.reason
        if entry.error and call.status == "pending":
            call.status = "failed"


def _title(answer: str) -> str:
    """Some agents ask for JSON."""
    try:
        title = jsonio.loads(answer.strip().removeprefix("```json").strip("`"))
    except (ValueError, RecursionError):
        title = answer.rpartition("</think>")[2].strip().partition("\n")[0]
    title = title.get("title") if isinstance(title, dict) else title
    return title if isinstance(title, str) else ""


def _request(exchange: Exchange, model: str | None, usage: Usage | None) -> Request:
    return Request(
        exchange.started_at,
        exchange.purpose.value,
        model,
        usage or Usage(),
        exchange.http_status or None,
        max(exchange.finished_at - exchange.started_at, 0.0),
        exchange.mask_seconds,
        exchange.restore_seconds,
    )
