"""A placeholder is a string, but the argument that it stands for may be a number."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from coatcheck.model import jsonio
from coatcheck.model.exchange import ToolCall
from coatcheck.model.jsonio import Json, JsonObject, member, objects

_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,99})(\.[0-9]+)?")
_SCHEMA_KEYS = ("input_schema", "parameters", "parametersJsonSchema", "parameters_json_schema")


@dataclass(frozen=True, slots=True, repr=False)
class Numbers:
    """The tool's schema decides. Where it says nothing, what was a number under a key is one again."""

    request: Json = None
    masked: Collection[tuple[str, str]] = ()
    """The key and the placeholder of each number that was masked in the request."""

    def typed(self, call: ToolCall, filled: Json) -> Json:
        def walk(written: Json, value: Json, path: tuple[str | None, ...]) -> Json:
            if isinstance(value, dict):
                pairs = zip(written.values(), value.items(), strict=True)
                return {key: walk(before, item, (*path, key)) for before, (key, item) in pairs}
            if isinstance(value, list):
                return [walk(before, item, (*path, None)) for before, item in zip(written, value, strict=True)]
            if not (path and isinstance(value, str) and value != written and _NUMBER.fullmatch(value)):
                return value
            if not schemas:
                schemas.append(next(_schemas(self.request, call.name), {}))
            if types := set(_types(schemas[0], path)):
                is_number = "string" not in types and not types.isdisjoint(("integer", "number"))
            else:
                is_number = (next(filter(None, reversed(path)), ""), written) in self.masked
            return jsonio.loads(value) if is_number else value

        schemas: list[JsonObject] = []
        return walk(call.arguments, filled, ())


def _schemas(value: Json, tool: str) -> Iterator[JsonObject]:
    """At any depth, since the APIs group their tools in several ways."""
    if isinstance(value, dict):
        if value.get("name") == tool:
            yield from filter(None, (member(value, key) for key in _SCHEMA_KEYS))
        value = list(value.values())
    for item in value if isinstance(value, list) else ():
        yield from _schemas(item, tool)


def _types(schema: JsonObject, path: tuple[str | None, ...]) -> Iterator[str]:
    """None in the path is an item of a list."""
    for option in (*objects(schema.get("anyOf")), *objects(schema.get("oneOf"))):
        yield from _types(option, path)
    if path:
        yield from _types(
            member(schema, "items") if path[0] is None else member(schema, "properties", path[0]), path[1:]
        )
    elif declared := schema.get("type"):
        yield from (str(each).lower() for each in (declared if isinstance(declared, list) else [declared]))
