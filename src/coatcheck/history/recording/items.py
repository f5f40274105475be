"""What waits in the spool. An item is masked before it is written, and again when a secret is learned."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct, structs

from coatcheck.history.boundary import Boundary
from coatcheck.history.recording.notes import Happened, Note, TurnOver
from coatcheck.model.entries import Entry
from coatcheck.model.errors import RejectedError
from coatcheck.model.exchange import CallOutcome, Exchange, ToolCall
from coatcheck.model.jsonio import Decimal
from coatcheck.model.sessions import Project, SessionRef
from coatcheck.store.texts import storable
from coatcheck.wire.normalize import Reply


class Asked(Struct, tag=True):
    exchange: Exchange
    entries: list[Entry]


class Answered(Struct, tag=True):
    exchange: Exchange
    reply: Reply
    asked: str
    """The name of the item that holds the request."""
    had_placeholders: bool
    """Before it was masked here. Only then was its text restored."""


class Noted(Struct, tag=True):
    session: SessionRef
    note: Note


class Learned(Struct, tag=True):
    project: Project


SessionItem = Asked | Answered | Noted
Item = SessionItem | Learned


def _write_other(value: Decimal | Path) -> object:
    return msgspec.Raw(value.digits) if isinstance(value, Decimal) else str(value)


_encoder = msgspec.json.Encoder(enc_hook=_write_other)
_decoder = msgspec.json.Decoder(Item, float_hook=Decimal, dec_hook=lambda _, path: Path(path))


def encode(item: Item) -> bytes:
    try:
        return _encoder.encode(item)
    except UnicodeEncodeError:
        plain = msgspec.to_builtins(item, enc_hook=lambda it: float(it) if isinstance(it, float) else str(it))
        return storable(json.dumps(plain, ensure_ascii=False)).encode()


def decode(data: bytes) -> Item:
    try:
        item: Item = _decoder.decode(data)
    except msgspec.DecodeError:
        raise RejectedError("an item of the spool cannot be read") from None
    return item


def session_of(item: SessionItem) -> SessionRef:
    return item.session if isinstance(item, Noted) else item.exchange.session


def masked(item: SessionItem, boundary: Boundary, *, scanned: bool) -> SessionItem:
    """`scanned` is as for `Boundary`. The rules have always run on a request."""

    def mask(value: Any) -> Any:
        return boundary.value(value, scanned=scanned)

    session = session_of(item)
    session = replace(session, native_id=mask(session.native_id), instance=mask(session.instance))
    if isinstance(item, Noted):
        note = item.note
        if isinstance(note, Happened):
            note = Happened(structs.replace(note.event, call_id=mask(note.event.call_id), data=mask(note.event.data)))
        elif isinstance(note, TurnOver):
            note = structs.replace(note, prompt=mask(note.prompt), error=mask(note.error))
        return Noted(session, note)
    old = item.exchange
    calls = [
        CallOutcome(
            ToolCall(*mask([each.call.id, each.call.name, each.call.arguments])),
            each.status,
            *mask([each.delivered, each.reason]),
            each.uses,
            each.block,
        )
        for each in old.calls
    ]
    texts = {name: mask(getattr(old, name)) for name in ("route", "native_turn_id", "reply", "error")}
    exchange = replace(old, session=session, request=boundary.value(old.request, scanned=True), calls=calls, **texts)
    if isinstance(item, Asked):
        return Asked(exchange, boundary.entries(item.entries, scanned=True))
    parts = boundary.entry(Entry("assistant", item.reply.parts), scanned=scanned).parts
    texts = {name: mask(getattr(item.reply, name)) for name in ("id", "model", "error")}
    return Answered(exchange, replace(item.reply, parts=parts, **texts), item.asked, item.had_placeholders)
