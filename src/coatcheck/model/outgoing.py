"""A request on its way to a provider."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass


@dataclass(frozen=True, slots=True, repr=False)
class Outgoing:
    """A masked request, as it leaves. Header names are in lower case."""

    method: str
    url: str
    headers: list[tuple[str, str]]
    body: bytes | bytearray
    amend: "Amend | None" = None
    on_login_refused: Callable[[int, Mapping[bytes, bytes]], None] | None = None
    """Told the status and headers of a 401 or 403."""

    def header(self, name: str) -> str | None:
        return next((value for each, value in self.headers if each == name), None)

    def headers_without(self, *names: str) -> list[tuple[str, str]]:
        return [(name, value) for name, value in self.headers if name not in names]


Fetch = Callable[[Outgoing], Awaitable[tuple[int, bytes]]]
"""Sends a small request of the gateway's own, and gives the reply's status and body."""

Amend = Callable[[Outgoing, Fetch], Awaitable[Outgoing]]
"""What an agent would have done to a request had it talked to the provider itself, such as signing it or looking up
the account's own host. It runs after masking, and raises `RequestError` to refuse the request."""
