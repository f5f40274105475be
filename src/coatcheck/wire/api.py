"""What the gateway needs to know of a provider's API."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from coatcheck.masking.call_restorer import CallRestorer
from coatcheck.masking.text_restorer import TextRestorer
from coatcheck.model import jsonio
from coatcheck.model.exchange import ApiName, ToolCall
from coatcheck.model.jsonio import Json, JsonObject
from coatcheck.wire.structure import Shape, parse_arguments


@dataclass(slots=True)
class CallSite:
    """The object that holds a tool call's name and arguments."""

    holder: JsonObject
    call_id: Json
    arguments_key: str
    as_text: bool = False
    """The arguments are a string: JSON, unless the tool is free-form."""
    free_form: bool = False

    @property
    def id(self) -> str:
        return self.call_id if isinstance(self.call_id, str) else ""

    def read(self) -> ToolCall:
        name, value = str(self.holder.get("name", "")), self.holder.get(self.arguments_key)
        if isinstance(value, str) and not self.free_form and (parsed := parse_arguments(value)) is not None:
            return ToolCall(self.id, name, parsed, value)
        return ToolCall(self.id, name, value)

    def write(self, call: ToolCall) -> None:
        self.holder["name"] = call.name
        if self.as_text and not isinstance(call.arguments, str):
            self.holder[self.arguments_key] = call.source or jsonio.dumps_text(call.arguments)
        elif self.as_text or not isinstance(call.arguments, str):
            self.holder[self.arguments_key] = call.arguments
        else:
            # Arguments that were cut off cannot go back where the API takes only an object.
            self.holder[self.arguments_key] = {}


@dataclass(slots=True)
class ResultSite:
    """Where a tool's result stands."""

    call_id: Json
    explain: Callable[[str, str], None]
    """Replaces the result, given the blocked call's own name and the reason."""
    name: Json = None
    """The tool's name, where results are matched by that."""


@dataclass(frozen=True, slots=True)
class Restorer:
    """Restores one reply."""

    text: TextRestorer
    calls: CallRestorer

    def restore_text(self, holder: JsonObject, key: str) -> None:
        if isinstance(holder.get(key), str):
            holder[key] = self.text.restore(holder[key])

    def restore_call(self, site: CallSite, *, whole: bool = True) -> bool:
        """Whether the call changed."""
        call = site.read()
        parses = site.free_form or not isinstance(call.arguments, str)
        restored = self.calls.restore(call, whole=whole and parses)
        if restored is not call:
            site.write(restored)
        return restored is not call


class Stream(ABC):
    """Restores a reply event by event. It may edit the events that it is given."""

    def __init__(self, restorer: Restorer) -> None:
        self.restorer = restorer

    @abstractmethod
    def feed(self, event: JsonObject) -> list[JsonObject]: ...

    @abstractmethod
    def finish(self, *, cleanly: bool) -> list[JsonObject]:
        """What is still held when the stream ends: its text, but no call that may be incomplete."""

    def no_op(self) -> JsonObject | None:
        """While a call is held, an event that means nothing but shows that the stream is alive."""
        return None


@dataclass(frozen=True, slots=True)
class Api:
    name: ApiName
    request: Shape
    conversation: Callable[[JsonObject], list[JsonObject]]
    """The messages of a request, oldest first."""
    tool_sites: Callable[[JsonObject], Iterator[CallSite | ResultSite]]
    """The calls and results in one of those messages."""
    prepare: Callable[[JsonObject, str], None]
    """Adds the note after the agent's own system text."""
    wants_json: Callable[[JsonObject], bool]
    restore_whole: Callable[[JsonObject, Restorer], None]
    stream: Callable[[Restorer], Stream]
    is_continued: Callable[[JsonObject], bool] = lambda _: False
    """The provider keeps the earlier part of the conversation."""


def with_note(content: Json, note: str, part_type: str | None) -> Json:
    """Text, or a list of parts, with the note at its end."""
    if isinstance(content, list):
        return [*content, {"type": part_type, "text": note} if part_type else {"text": note}]
    if content and not isinstance(content, str):
        return content
    return f"{content}\n\n{note}" if content else note


def count_leading(items: Json, is_system: Callable[[JsonObject], bool]) -> int:
    if not isinstance(items, list):
        return 0
    return next((at for at, item in enumerate(items) if not (isinstance(item, dict) and is_system(item))), len(items))
