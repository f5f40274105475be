"""Checks parsed data against a struct's annotations. msgspec's own messages quote values and omit a table's keys."""

import difflib
import re
from collections.abc import Iterable, Iterator
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import msgspec

from coatcheck.config.source import Source, join
from coatcheck.model.jsonio import Json, JsonObject

_PLAIN = {bool: "true or false", str: "a string"}


def check_shape(value: Json, shape: Any, source: Source, field: str = "") -> None:
    origin, arguments = get_origin(shape), get_args(shape)
    if origin in (Union, UnionType):
        if value is not None or NoneType not in arguments:
            tables = [option for option in arguments if _is_struct(option) and isinstance(value, dict)]
            check_shape(value, (tables or arguments)[0], source, field)
    elif origin is tuple:
        if not isinstance(value, list):
            raise source.error(field, "must be a list, in [square brackets]")
        for index, item in enumerate(value):
            check_shape(item, arguments[0], source, f"{field}[{index}]")
    elif origin is dict or _is_struct(shape):
        if not isinstance(value, dict):
            raise source.error(field, "must be a table of keys and values")
        if origin is dict:
            for key, item in value.items():
                check_shape(key, arguments[0], source, f"the key {join(field, key)}")
                check_shape(item, arguments[1], source, join(field, key))
        else:
            _check_struct(value, shape, source, field)
    else:
        try:
            msgspec.convert(value, shape)
        except (msgspec.ValidationError, UnicodeError):
            raise source.error(field, f"must be {_expected(shape)}") from None


def suggestion(word: str, choices: Iterable[str]) -> str:
    """The end of a message, which offers the nearest choice if one is near."""
    by_letters = {_letters(choice): choice for choice in choices}
    if in_a_table := [choice for choice in by_letters.values() if choice.endswith(f".{word}")]:
        return f"; did you mean {' or '.join(in_a_table)}?"
    nearest = difflib.get_close_matches(_letters(word[:100]), by_letters, n=1)
    return f"; did you mean {by_letters[nearest[0]]}?" if nearest else ""


def _check_struct(table: JsonObject, shape: Any, source: Source, field: str) -> None:
    members = {member.encode_name: member for member in msgspec.structs.fields(shape)}
    for key, item in table.items():
        if key not in members:
            # In TOML, a key that is added at the end of a file falls into the last table.
            hint = suggestion(key, _dotted_keys(shape)) or (
                f"; {field} takes only {', '.join(members)}" if field else ""
            )
            raise source.error(join(field, key), f"is not a setting{hint}")
        check_shape(item, members[key].type, source, join(field, key))
    for key, member in members.items():
        if member.required and key not in table:
            raise source.error(join(field, key), "is missing")


def _dotted_keys(shape: Any) -> Iterator[str]:
    for member in msgspec.structs.fields(shape):
        yield member.encode_name
        if _is_struct(member.type):
            yield from (f"{member.encode_name}.{key}" for key in _dotted_keys(member.type))


def _is_struct(shape: Any) -> bool:
    return isinstance(shape, type) and issubclass(shape, msgspec.Struct)


def _letters(name: str) -> str:
    return re.sub(r"[-_ ]", "", name.lower())


def _expected(shape: Any) -> str:
    if get_origin(shape) is Annotated:
        return str(get_args(shape)[1].description)
    if get_origin(shape) is Literal:
        return "one of " + ", ".join(f'"{choice}"' for choice in get_args(shape))
    return _PLAIN[shape]
