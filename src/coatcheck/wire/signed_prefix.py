"""What an API must tell if its signed reasoning is valid only after the exact text that it followed."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

from coatcheck.model.jsonio import Json, JsonObject


@dataclass(frozen=True, slots=True, repr=False)
class PrefixPart:
    """A piece of a request that reasoning can be bound to: a block of system text, a tool, or a run of a message."""

    kind: str
    """`system`, `tools`, or the message's role."""
    blocks: list[Json]
    """Without what the agent changes from turn to turn and the provider does not compare, such as cache markers."""
    is_bound: bool
    """Signed reasoning follows it."""
    replace: Callable[[list[Json]], None]
    """Puts other blocks in its place in the request."""


@dataclass(frozen=True, slots=True, kw_only=True)
class SignedPrefix:
    """The part of an API's registration that lets earlier text go out as it did before."""

    parts: Callable[[JsonObject], list[PrefixPart]]
    """Masking a request changes neither their number nor their order."""
    produced: Callable[[list[Json]], JsonObject]
    """The message that a stream's events, or a list that holds the whole body, add up to."""
    reasoning: Callable[[JsonObject], dict[str, str]]
    """The text of each signed block of a request, by its signature."""
    refused: Callable[[JsonObject, Json], list[str]]
    """Given a request and the provider's error, the signatures that it found stale."""
    without: Callable[[JsonObject, Collection[str]], list[Json]]
    """A request's messages without the blocks that have these signatures. The request is left as it is."""
