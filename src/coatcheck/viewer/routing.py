"""Routes that return msgspec structs, as the commands' `--json` does.

A handler is a plain function. It runs, and its result is encoded, on a worker thread: the event loop is the gateway's.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import wraps
from typing import Annotated, Any, Generic, TypeVar, get_type_hints

import msgspec
from fastapi import FastAPI, Query, Response
from msgspec import inspect

from coatcheck.model import jsonio
from coatcheck.model.jsonio import JsonObject

T = TypeVar("T")
Handler = TypeVar("Handler", bound=Callable[..., Any])

LARGEST_PAGE = 200
LARGEST_NUMBER = 2**31 - LARGEST_PAGE - 2

Limit = Annotated[int, Query(ge=1, le=LARGEST_PAGE)]
Offset = Annotated[int, Query(ge=0, le=LARGEST_NUMBER, description="0, or the `next_offset` of another page.")]
SessionId = Annotated[str | None, Query(min_length=1, description="A session's id.")]


class Page(msgspec.Struct, Generic[T]):
    items: list[T]
    next_offset: int | None
    """Null on the last page."""


class Failure(msgspec.Struct):
    error: str


def page_of(one_more: Sequence[T], limit: int, offset: int) -> Page[T]:
    """From up to `limit + 1` items."""
    return Page(list(one_more[:limit]), offset + limit if len(one_more) > limit else None)


def json_response(value: object, status: int = 200) -> Response:
    return Response(jsonio.dumps(msgspec.to_builtins(value, enc_hook=float)), status, media_type="application/json")


@dataclass(slots=True)
class Routes:
    prefix: str
    is_public: bool
    _handlers: list[tuple[str, str, Callable[..., Any]]] = field(default_factory=list)

    def add(self, method: str, path: str) -> Callable[[Handler], Handler]:
        def register(handler: Handler) -> Handler:
            self._handlers.append((method, self.prefix + path, handler))
            return handler

        return register

    def install(self, app: FastAPI, schemas: JsonObject, *, describe: bool) -> None:
        """With `describe`, the routes are in the OpenAPI description, and what they refer to is added to `schemas`."""
        for method, path, handler in self._handlers:
            result, responses = get_type_hints(handler)["return"], dict[int | str, JsonObject]()
            if describe:
                responses["4XX"] = _described("The cause.", Failure, schemas)
                if result is not Response:
                    responses[200] = _described("The result.", result, schemas)
            app.add_api_route(
                path,
                handler if result is Response else _encoding(handler),
                methods=[method],
                operation_id=handler.__name__,
                response_model=None,
                response_class=Response,
                responses=responses,
                include_in_schema=describe,
            )


def _described(description: str, kind: Any, schemas: JsonObject) -> JsonObject:
    [schema], components = msgspec.json.schema_components([kind], ref_template="#/components/schemas/{name}")
    # msgspec describes what may be read. In what is written, a field with a default is there too.
    for struct in _structs_in(inspect.type_info(kind)):
        if (described := components.get(struct.cls.__name__)) and not struct.cls.__struct_config__.omit_defaults:
            defaulted = [each.encode_name for each in struct.fields if _has_default(each)]
            described["required"] = list(dict.fromkeys([*described["required"], *defaulted]))
    schemas.update(components)
    return {"description": description, "content": {"application/json": {"schema": schema}}}


def _structs_in(info: object) -> Iterator[inspect.StructType]:
    """No result's type contains itself."""
    if isinstance(info, inspect.StructType):
        yield info
    inner = msgspec.structs.astuple(info) if isinstance(info, msgspec.Struct) else info
    for each in inner if isinstance(inner, tuple) else ():
        yield from _structs_in(each)


def _has_default(described: inspect.Field) -> bool:
    return described.default is not msgspec.NODEFAULT or described.default_factory is not msgspec.NODEFAULT


def _encoding(handler: Callable[..., Any]) -> Callable[..., Response]:
    @wraps(handler)
    def endpoint(**arguments: Any) -> Response:
        return json_response(handler(**arguments))

    return endpoint
