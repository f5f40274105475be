"""What waits in the spool. An item is masked before it is written, and again when a secret is learned."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct, structs

from coatcheck.history.recording.annotations import Annotated, Happened, TurnOver
from coatcheck.model.entries import Entry
from coatcheck.model.errors import RejectedError
from coatcheck.model.exchange import CallOutcome, Exchange, ToolCall
from coatcheck.model.jsonio import Decimal
from coatcheck.model.sessions import Project, SessionRef
from coatcheck.model.text import storable
from coatcheck.project.storage import StorageMasker
from coatcheck.wire.normalize import Reply


class Asked(Struct, tag=True):
    """A request, with the entries that history reads in it."""

    exchange: Exchange
    entries: list[Entry]


class Answered(Struct, tag=True):
    """A reply."""

    exchange: Exchange
    reply: Reply
    asked: str
    """The name of the item that holds the request."""
    had_placeholders: bool
    """Before it was masked here. Only then was its text restored."""


class Learned(Struct, tag=True):
    """A project has a new secret, so its rows on the server are to be scrubbed."""

    project: Project


SessionItem = Asked | Answered | Annotated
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
    return item.session if isinstance(item, Annotated) else item.exchange.session


def masked(item: SessionItem, masker: StorageMasker, *, known_only: bool) -> SessionItem:
    """`known_only` is as for `StorageMasker`. The rules have always run on a request."""

    def mask(value: Any) -> Any:
        return masker.mask(value, known_only=known_only)

    session = session_of(item)
    session = replace(session, native_id=mask(session.native_id), instance=mask(session.instance))
    if isinstance(item, Annotated):
        annotation = item.annotation
        if isinstance(annotation, Happened):
            annotation = Happened(
                structs.replace(
                    annotation.event, call_id=mask(annotation.event.call_id), data=mask(annotation.event.data)
                )
            )
        elif isinstance(annotation, TurnOver):
            annotation = structs.replace(annotation, prompt=mask(annotation.prompt), error=mask(annotation.error))
        return Annotated(session, annotation)
    old = item.exchange
    calls = [
        CallOutcome(
            ToolCall(*mask([each.call.id, each.call.name, each.call.arguments])),
            each.status,
            mask(each.delivered),
            mask(each.reason),
            each.uses,
            each.block,
        )
        for each in old.calls
    ]
    texts = {name: mask(getattr(old, name)) for name in ("route", "native_turn_id", "reply", "error")}
    exchange = replace(old, session=session, request=masker.mask(old.request, known_only=True), calls=calls, **texts)
    if isinstance(item, Asked):
        return Asked(exchange, masker.entries(item.entries, known_only=True))
    parts = masker.entry(Entry("assistant", item.reply.parts), known_only=known_only).parts
    texts = {name: mask(getattr(item.reply, name)) for name in ("id", "model", "error")}
    return Answered(exchange, replace(item.reply, parts=parts, **texts), item.asked, item.had_placeholders)
