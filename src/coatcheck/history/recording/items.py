"""What waits in the spool. An item is masked before it is written, and again when a secret is learned."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar, cast

import msgspec
from msgspec import Struct, structs

from coatcheck.history.recording.annotations import Annotated, Happened, TurnOver
from coatcheck.model.destinations import CallBlock, SecretUse
from coatcheck.model.entries import Entry
from coatcheck.model.errors import RejectedError
from coatcheck.model.exchange import CallOutcome, Exchange, ToolCall
from coatcheck.model.jsonio import Decimal
from coatcheck.model.sessions import Project, SessionRef
from coatcheck.model.text import storable
from coatcheck.project.storage import FLAG, StorageMasker
from coatcheck.wire.normalize import Reply


class Asked(Struct, tag=True):
    """A request, with the entries that history reads in it."""

    exchange: Exchange
    entries: list[Entry]
    is_flagged: bool = False
    """What is masked here is followed by `FLAG`. The first release did not do that."""


class Answered(Struct, tag=True):
    """A reply."""

    exchange: Exchange
    reply: Reply
    asked: str
    """The name of the item that holds the request."""
    had_placeholders: bool
    """Before it was masked here. Only then was its text restored."""
    is_flagged: bool = False


class Learned(Struct, tag=True):
    """A project has a new secret, so its rows on the server are to be scrubbed."""

    project: Project


SessionItem = Asked | Answered | Annotated
Item = SessionItem | Learned

T = TypeVar("T", Asked, Answered)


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


def without_flags(item: T) -> T:
    """For history, which does not say what was sent in clear. Only records do."""
    data = encode(item)
    return cast("T", decode(data.replace(FLAG.encode(), b""))) if FLAG.encode() in data else item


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
    old, flagging = item.exchange, masker.flagging()
    exchange = replace(
        old,
        session=session,
        calls=[_masked_call(each, masker, known_only) for each in old.calls],
        **{name: mask(getattr(old, name)) for name in ("route", "native_turn_id", "reply", "error")},
        **{name: flagging.mask(getattr(old, name), known_only=True) for name in ("request", "second_request", "head")},
    )
    if isinstance(item, Asked):
        return structs.replace(item, exchange=exchange, entries=flagging.entries(item.entries, known_only=True))
    parts = flagging.entry(Entry("assistant", item.reply.parts), known_only=known_only).parts
    texts = {name: mask(getattr(item.reply, name)) for name in ("id", "model", "error")}
    return structs.replace(item, exchange=exchange, reply=replace(item.reply, parts=parts, **texts))


def _masked_call(outcome: CallOutcome, masker: StorageMasker, known_only: bool) -> CallOutcome:
    written = [outcome.call.id, outcome.call.name, outcome.call.arguments, outcome.delivered]
    call_id, name, arguments, delivered = masker.flagging().mask(written, known_only=known_only)
    # A destination is the model's text, and may hold a secret that is learned later.
    judged = masker.mask(msgspec.to_builtins([outcome.uses, outcome.block]), known_only=True)
    uses, block = msgspec.convert(judged, tuple[tuple[SecretUse, ...], CallBlock | None])
    reason = masker.mask(outcome.reason, known_only=known_only)
    call = ToolCall(call_id, name, arguments)
    return replace(outcome, call=call, delivered=delivered, reason=reason, uses=uses, block=block)
