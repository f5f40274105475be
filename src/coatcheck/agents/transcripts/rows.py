"""Rows of JSON that no schema vouches for: a field of the wrong type reads as an empty one."""

import re
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any, TypeAlias, TypedDict

import msgspec

from coatcheck.model.jsonio import Decimal, Json, JsonObject

RowDecoder: TypeAlias = Callable[[bytes], JsonObject | None]

_YEAR_5000 = 10**11
_decode = msgspec.json.Decoder(float_hook=Decimal).decode
# The group holds what stays: an escaped backslash, or a whole pair.
_SURROGATE_ESCAPE = re.compile(rb"(\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w)|\\ud[89a-f]\w\w", re.IGNORECASE)


def mended(data: bytes) -> bytes:
    """JSON of the same length with U+FFFD for each lone surrogate, which no database or decoder takes."""
    return _SURROGATE_ESCAPE.sub(lambda found: found[1] or rb"\ufffd", data)


def whole_row(data: bytes) -> JsonObject | None:
    """None for anything but a JSON object."""
    try:
        try:
            row = _decode(data)
        except ValueError:
            row = _decode(mended(data).decode(errors="replace"))
    except (ValueError, RecursionError):
        return None
    return row if isinstance(row, dict) else None


def fields(names: str, **nested: Any) -> Any:
    """The type of an object of which only these fields are wanted."""
    wanted = dict.fromkeys(names.split(), Any) | nested
    return TypedDict("Fields", wanted, total=False)  # type: ignore[operator]


def skimmer(wanted: Any) -> RowDecoder:
    """A decoder that passes over all other fields without building them. An odd row is decoded whole."""
    decode: RowDecoder = msgspec.json.Decoder(wanted, float_hook=Decimal).decode

    def skim(data: bytes) -> JsonObject | None:
        try:
            return decode(data)
        except (ValueError, RecursionError):
            return whole_row(data)

    return skim


def string(value: Json) -> str:
    return value if isinstance(value, str) else ""


def record(value: Json) -> JsonObject:
    return value if isinstance(value, dict) else {}


def records(value: Json) -> list[JsonObject]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def count(value: Json) -> int:
    return int(value) if isinstance(value, int | float) and 0 < value < 2**53 else 0


def seconds(value: Json) -> float | None:
    """A time since the epoch, from ISO 8601 or from a number of seconds or milliseconds."""
    if isinstance(value, str):
        try:
            moment = datetime.fromisoformat(value)
        except ValueError:
            return None
        since_epoch = (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
        # Some programs write the year 1 for "no time", and that cannot be shown in every time zone.
        return since_epoch if 0 < since_epoch < _YEAR_5000 else None
    if not count(value) or value >= _YEAR_5000 * 1000:
        return None
    return float(value / 1000 if value >= _YEAR_5000 else value)
