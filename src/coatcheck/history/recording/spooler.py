"""Recording for a server. All of it goes through the spool, so no turn waits for the network to be safe on disk."""

from contextlib import suppress
from dataclasses import replace

from coatcheck.history import exposures
from coatcheck.history.recording import items
from coatcheck.history.recording.annotations import Annotated, Annotation
from coatcheck.history.recording.courier import Courier
from coatcheck.history.recording.items import Answered, Asked, Learned, SessionItem
from coatcheck.history.recording.recorder import InFlight, request_of
from coatcheck.history.recording.spool import Spool
from coatcheck.history.records.snapshot import without_opaque
from coatcheck.model.entries import ReasoningPart, TextPart
from coatcheck.model.errors import RejectedError
from coatcheck.model.exchange import Exchange
from coatcheck.model.findings import Secret
from coatcheck.model.sessions import Project, SessionRef
from coatcheck.project.storage import StorageMasker
from coatcheck.project.workspace import Workspace
from coatcheck.wire import normalize


class Spooler:
    """Takes the place of a `Recorder` on the recording thread: it masks each item and writes it to the spool."""

    is_scrub_pending = False
    """The courier does the upkeep."""

    def __init__(self, spool: Spool, workspace: Workspace, courier: Courier) -> None:
        self._spool, self._workspace, self._courier = spool, workspace, courier
        self._asked = InFlight[tuple[str, list[Secret]]]()

    def begin(self, exchange: Exchange) -> None:
        self._asked.put(exchange, self._add_request(exchange))

    def finish(self, exchange: Exchange) -> None:
        asked, in_clear = self._asked.take(exchange) or self._add_request(exchange)
        exposures.add_from_request(self._workspace.protection_of(exchange.session.project), exchange, in_clear)
        # A secret may be split between events, so only the whole reply can be masked. A refusal is not a stream.
        reply = normalize.read_reply(exchange.api, exchange.reply)
        refusal = [] if 200 <= exchange.http_status < 300 or reply.error else exchange.reply
        model = None if exchange.request is None else {"model": normalize.requested_model(exchange.request, "")}
        masker = self._masker(exchange.session)
        had_placeholders = any(masker.hits(part.text) for part in reply.parts if isinstance(part, TextPart))
        second = without_opaque(exchange.second_request, masker.flagging())
        ended = replace(exchange, request=model, second_request=second, reply=refusal)
        self._add(Answered(ended, reply, asked, had_placeholders, is_flagged=True), masker)

    def annotate(self, session: SessionRef, annotation: Annotation) -> None:
        self._add(Annotated(session, annotation), self._masker(session))

    def schedule_scrub(self, project: Project) -> None:
        scrub(self._spool, self._workspace, project)
        self._courier.schedule_scrub(project)

    def count_lost(self, exchanges: int) -> None:
        self._courier.count_lost(exchanges)

    def upkeep_step(self) -> bool:
        return False

    def prepare_to_close(self) -> None:
        pass

    def close(self) -> None:
        self._courier.close()

    def _add_request(self, exchange: Exchange) -> tuple[str, list[Secret]]:
        """Returns the name of the item, and the secrets that the request held in clear."""
        masker, entries = self._masker(exchange.session), request_of(exchange)
        # The gateway passes reasoning and media unread.
        for part in (part for entry in entries for part in entry.parts if isinstance(part, ReasoningPart)):
            part.text = masker.mask(part.text)
        body = without_opaque(exchange.request, masker.flagging())
        asked = replace(exchange, request=body, second_request=None, reply=[], calls=[])
        return self._add(Asked(asked, entries, is_flagged=True), masker), list(masker.newly_masked.values())

    def _add(self, item: SessionItem, masker: StorageMasker) -> str:
        masked = items.masked(item, masker, known_only=False)
        name = self._spool.add(items.encode(masked))
        self._courier.wake()
        return name

    def _masker(self, session: SessionRef) -> StorageMasker:
        return self._workspace.storage_masker(session.project, session.scope)


def scrub(spool: Spool, workspace: Workspace, project: Project | None = None) -> int:
    """Masks what waits with what is known now. Returns how many items changed."""

    def remasked(data: bytes) -> bytes:
        item = items.decode(data)
        if isinstance(item, Learned):
            return data
        session = items.session_of(item)
        if project and project.path != session.project.path:
            return data
        masker = workspace.storage_masker(session.project, session.scope)
        new = items.masked(item, masker, known_only=True)
        if isinstance(item, Asked):
            protection = workspace.protection_of(session.project)
            exposures.add_from_request(protection, item.exchange, masker.newly_masked.values())
        return data if new == item else items.encode(new)

    changed = 0
    for name in spool.names():
        # Delivery reports a damaged one.
        with suppress(RejectedError):
            changed += spool.rewrite(name, remasked)
    return changed
