"""Recording for a server. All of it goes through the spool, so no turn waits for the network to be safe on disk."""

from contextlib import suppress
from dataclasses import replace

from coatcheck.history.boundary import Boundary, Redactors
from coatcheck.history.recording import items
from coatcheck.history.recording.courier import Courier
from coatcheck.history.recording.items import Answered, Asked, Learned, Noted, SessionItem
from coatcheck.history.recording.notes import Note
from coatcheck.history.recording.recorder import InFlight, request_of
from coatcheck.history.recording.spool import Spool
from coatcheck.history.records.snapshot import without_opaque
from coatcheck.model.entries import ReasoningPart, TextPart
from coatcheck.model.errors import RejectedError
from coatcheck.model.exchange import Exchange
from coatcheck.model.sessions import Project, SessionRef
from coatcheck.wire import normalize


class Spooler:
    """Stands in for a `Recorder` on the recording thread."""

    def __init__(self, spool: Spool, redactors: Redactors, courier: Courier) -> None:
        self._spool, self._redactors, self._courier = spool, redactors, courier
        self._asked = InFlight[str]()

    def begin(self, exchange: Exchange) -> None:
        self._asked.put(exchange, self._add_request(exchange))

    def finish(self, exchange: Exchange) -> None:
        asked = self._asked.take(exchange) or self._add_request(exchange)
        # A secret may be split between events, so only the whole reply can be masked. A refusal is not a stream.
        reply = normalize.read_reply(exchange.api, exchange.reply)
        refusal = [] if 200 <= exchange.http_status < 300 or reply.error else exchange.reply
        model = None if exchange.request is None else {"model": normalize.requested_model(exchange.request, "")}
        hits = self._boundary(exchange.session).hits
        had_placeholders = any(hits(part.text) for part in reply.parts if isinstance(part, TextPart))
        self._add(Answered(replace(exchange, request=model, reply=refusal), reply, asked, had_placeholders))

    def annotate(self, session: SessionRef, note: Note) -> None:
        self._add(Noted(session, note))

    def owe_scrub(self, project: Project) -> None:
        scrub(self._spool, self._redactors, project)
        self._courier.owe_scrub(project)

    def count_lost(self, exchanges: int) -> None:
        self._courier.count_lost(exchanges)

    def do_chore(self) -> bool:
        return False

    def close(self) -> None:
        self._courier.close()

    def _add_request(self, exchange: Exchange) -> str:
        boundary, entries = self._boundary(exchange.session), request_of(exchange)
        # The gateway passes reasoning and media unread.
        for part in (part for entry in entries for part in entry.parts if isinstance(part, ReasoningPart)):
            part.text = boundary.value(part.text)
        body = without_opaque(exchange.request, boundary)
        return self._add(Asked(replace(exchange, request=body, reply=[], calls=[]), entries))

    def _add(self, item: SessionItem) -> str:
        masked = items.masked(item, self._boundary(items.session_of(item)), scanned=False)
        name = self._spool.add(items.encode(masked))
        self._courier.wake()
        return name

    def _boundary(self, session: SessionRef) -> Boundary:
        return Boundary(self._redactors(session.project, session.scope))


def scrub(spool: Spool, redactors: Redactors, project: Project | None = None) -> int:
    """Masks what waits with what is known now. Returns how many items changed."""

    def remasked(data: bytes) -> bytes:
        item = items.decode(data)
        if isinstance(item, Learned):
            return data
        session = items.session_of(item)
        if project and project.path != session.project.path:
            return data
        new = items.masked(item, Boundary(redactors(session.project, session.scope)), scanned=True)
        return data if new == item else items.encode(new)

    changed = 0
    for name in spool.names():
        # Delivery reports a damaged one.
        with suppress(RejectedError):
            changed += spool.rewrite(name, remasked)
    return changed
