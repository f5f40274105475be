"""JSON that keeps every value: big integers, the digits of a decimal, and lone surrogates."""

import json
from typing import Any, TypeAlias

import msgspec

Json: TypeAlias = Any
JsonObject: TypeAlias = dict[str, Any]


class Decimal(float):
    """A number with a fraction or an exponent, which is written back with the digits that it came with."""

    __slots__ = ("digits",)

    def __init__(self, digits: str) -> None:
        self.digits = digits


def _write_decimal(value: Decimal) -> msgspec.Raw:
    return msgspec.Raw(value.digits)


_decoder = msgspec.json.Decoder(float_hook=Decimal)
_encoder = msgspec.json.Encoder(enc_hook=_write_decimal)


def loads(data: bytes | bytearray | str) -> Json:
    """Raises `ValueError` for anything but JSON, and `RecursionError` for very deep nesting."""
    try:
        return _decoder.decode(data)
    except ValueError:
        # msgspec is several times faster, but it rejects the lone surrogates that agents do send.
        return json.loads(data, parse_float=Decimal, parse_constant=Decimal)


def dumps(value: Json) -> bytes:
    try:
        return _encoder.encode(value)
    except UnicodeEncodeError:
        return json.dumps(value, separators=(",", ":")).encode()


def dumps_text(value: Json) -> str:
    return dumps(value).decode()
