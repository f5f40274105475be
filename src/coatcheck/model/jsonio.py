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


def loads_or_none(data: bytes | str) -> Json:
    try:
        return loads(data)
    except (ValueError, RecursionError):
        return None


def dumps(value: Json) -> bytes:
    try:
        return _encoder.encode(value)
    except UnicodeEncodeError:
        return _dumps_escaped(value).encode()


def _dumps_escaped(value: Json) -> str:
    """The standard encoder escapes a lone surrogate, but would round a decimal's digits."""
    if isinstance(value, dict):
        return "{" + ",".join([f"{json.dumps(key)}:{_dumps_escaped(item)}" for key, item in value.items()]) + "}"
    if isinstance(value, list | tuple):
        return "[" + ",".join([_dumps_escaped(item) for item in value]) + "]"
    return json.dumps(value) if isinstance(value, str) else _encoder.encode(value).decode()


def dumps_text(value: Json) -> str:
    return dumps(value).decode()


def is_deeper_than(value: Json, limit: int) -> bool:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(limit):
        level = [
            inner
            for outer in level
            for inner in (outer.values() if type(outer) is dict else outer)
            if type(inner) is dict or type(inner) is list
        ]
        if not level:
            break
    return bool(level)


def objects(value: Json) -> list[JsonObject]:
    """The objects in what should be a list of them."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def member(value: Json, *path: str) -> JsonObject:
    """The object at a path of keys, or an empty one."""
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}
